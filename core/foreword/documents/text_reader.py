"""Streaming decoder for plain text. Its memory use does not depend on the file size."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import IO

from foreword.documents.encoding import (
    ENCODINGS,
    AmbiguousEncodingError,
    detect_encoding,
    extract_sample,
)
from foreword.documents.file_types import reject_non_text_signature
from foreword.errors import SourceError
from foreword.utils.units import format_size

MAX_LINE_BYTES = 50 * 10**6

_BLOCK_BYTES = 2**20
"""Number of bytes read from the stream at a time."""
_LOOKAHEAD_BYTES = 4096
_CORRUPT_WORD_PATTERN = re.compile(r"(?<![\w'’])[\w'’]*+\ufffd[\w'’\ufffd]*")


def iter_text_blocks(
    stream: IO[bytes], name: str, encoding: str | None = None, replace_errors: bool = False
) -> Iterator[tuple[str, int]]:
    """Yield (text, source byte count) for each block of complete lines in `stream`.

    `encoding` is the user's override, which is ignored only if a Unicode encoding is detected with
    confidence. With `encoding` or `replace_errors`, an invalid byte is decoded as U+FFFD. `name`
    is for error messages.
    """
    error_handler = "replace" if encoding or replace_errors else "strict"
    blocks = _decode_blocks(stream, name, encoding, error_handler)
    for text, byte_count in _align_to_lines(blocks, name):
        if encoding and "\ufffd" in text:
            # Replace the entire word, or its valid characters would be learned as a misspelling.
            text = _CORRUPT_WORD_PATTERN.sub("\ufffd", text)
        yield text, byte_count


def read_plain_text(stream: IO[bytes], name: str, encoding: str | None = None) -> str:
    return "".join(text for text, _ in iter_text_blocks(stream, name, encoding))


def _decode_blocks(
    stream: IO[bytes], name: str, encoding_override: str | None, error_handler: str
) -> Iterator[tuple[str, int]]:
    """Yield (text, source byte count) for each block. A block may end in the middle of a line."""
    decoder = None
    encoding = ""
    last_block = b""
    while block := stream.read(_BLOCK_BYTES):
        is_first_block = stream.tell() == len(block)
        if is_first_block:
            reject_non_text_signature(block, name)
        if decoder is None and (is_first_block or not block.isascii()):
            block += stream.read(_LOOKAHEAD_BYTES)
            encoding = _select_encoding(block, name, encoding_override)
            codec = ENCODINGS[encoding].codec
            # After an ASCII block, detection is repeated at the first non-ASCII block.
            if not block.isascii() or codec.startswith("utf-16"):
                decoder = codecs.getincrementaldecoder(codec)(error_handler)
        try:
            text = decoder.decode(block) if decoder else block.decode("ascii")
        except UnicodeDecodeError as error:
            sample = extract_sample(error.object, error.start)
            raise AmbiguousEncodingError(name, encoding, sample) from error
        yield text.removeprefix("\ufeff"), len(block)
        last_block = block
    try:
        yield decoder.decode(b"", final=True) if decoder else "", 0
    except UnicodeDecodeError as error:  # The file ends with a truncated multibyte sequence.
        sample = extract_sample(last_block, len(last_block))
        raise AmbiguousEncodingError(name, encoding, sample) from error


def _select_encoding(block: bytes, name: str, encoding_override: str | None) -> str:
    detection = detect_encoding(block)
    if not detection.is_text:
        raise SourceError(f"{name} is not a plain-text file.")
    is_unicode = detection.is_confident and detection.encoding.startswith("UTF")
    if encoding_override and not is_unicode:
        return encoding_override
    if not detection.is_confident:
        raise AmbiguousEncodingError(name, detection.encoding, extract_sample(block))
    return detection.encoding


def _align_to_lines(blocks: Iterable[tuple[str, int]], name: str) -> Iterator[tuple[str, int]]:
    """Yield `blocks` split at line endings. The last block gets an additional newline."""
    pending_texts: list[str] = []
    pending_byte_count = 0
    for text, byte_count in blocks:
        pending_byte_count += byte_count
        split_offset = max(text.rfind("\n"), text.rfind("\r")) + 1
        if split_offset:
            yield "".join([*pending_texts, text[:split_offset]]), pending_byte_count
            pending_texts = []
            pending_byte_count = 0
        elif pending_byte_count > MAX_LINE_BYTES:
            raise SourceError(f"{name} has a line of more than {format_size(MAX_LINE_BYTES)}.")
        pending_texts.append(text[split_offset:])
    yield "".join([*pending_texts, "\n"]), pending_byte_count
