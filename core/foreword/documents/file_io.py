"""Loading and saving documents. Unedited text round-trips byte for byte."""

import hashlib
import os
import re
import stat
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

import regex

from foreword.documents.encoding import (
    ENCODINGS,
    UTF_8,
    AmbiguousEncodingError,
    detect_encoding,
    extract_sample,
    resolve_encoding_name,
)
from foreword.documents.file_types import (
    DOCX_SUFFIX,
    MARKDOWN_SUFFIXES,
    WORD_SUFFIXES,
    reject_non_text_signature,
)
from foreword.documents.undecodable_bytes import (
    count_undecodable_bytes,
    decode_with_placeholders,
    encode_with_placeholders,
)
from foreword.errors import ForewordError, wrap_os_error
from foreword.storage.records import StoredKey
from foreword.storage.save import save_bytes
from foreword.text.markdown_scanner import HEADING, TITLE, create_plain_text_map, scan_line
from foreword.utils.units import format_distinct_size, format_size

MAX_DOCUMENT_BYTES = 50 * 10**6

# Qt also treats U+2029, U+FDD0 and U+FDD1 as paragraph separators, so saving must restore them.
_LINE_ENDING_PATTERN = re.compile("(\r\n|[\r\n\u2029\ufdd0\ufdd1])")
_FILE_STEM_WORD_PATTERN = regex.compile(r"\w[\w'’-]*")
_MAX_FILE_STEM_CHARS = 60


class UnencodableError(ForewordError):
    """The file's encoding cannot represent the text, although UTF-8 can."""


@dataclass(frozen=True)
class FileFormat:
    """The encoding and line endings with which a text file is saved."""

    encoding: Annotated[str, StoredKey("encoding")] = UTF_8
    line_ending: Annotated[str, StoredKey("line_end")] = os.linesep
    line_ending_overrides: Annotated[list[tuple[int, int, str]], StoredKey("odd_ends")] = field(
        default_factory=list
    )
    """(line index, CRC-32 of the line, ending) for each line that does not use `line_ending`."""


class LoadedDocument(NamedTuple):
    text: str
    """The text, with its line endings normalized to "\\n"."""
    file_format: FileFormat
    digest: str
    """The SHA-256 hex digest of the file."""
    loss_message: str = ""
    """A user message that lists the file's content that `text` does not represent."""


def is_markdown(path: Path | None) -> bool:
    """Return whether the document at `path` is edited as Markdown. None means untitled."""
    return path is None or path.suffix.lower() in (*MARKDOWN_SUFFIXES, *WORD_SUFFIXES)


def derive_file_stem(first_line: str) -> str:
    """Return a file name without suffix if `first_line` is a title or heading, otherwise ""."""
    if scan_line(first_line).kind not in (TITLE, HEADING):
        return ""
    words = _FILE_STEM_WORD_PATTERN.findall(create_plain_text_map(first_line).text)
    return " ".join(words)[:_MAX_FILE_STEM_CHARS].strip()


def open_document(path: Path, encoding: str | None = None) -> LoadedDocument:
    """Load the text or Word file at `path`. If `encoding` is None, it is detected."""
    with wrap_os_error(f"open {path}"):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ForewordError(f"{path} is not a file.")
        if path.suffix.lower() in WORD_SUFFIXES:
            return _open_word_document(path)
        if status.st_size > MAX_DOCUMENT_BYTES:
            raise ForewordError(
                f"{path.name} is {format_distinct_size(status.st_size, MAX_DOCUMENT_BYTES)}. "
                f"Foreword opens files of up to {format_size(MAX_DOCUMENT_BYTES)}."
            )
        data = path.read_bytes()
    text, file_format = decode_document(data, path.name, encoding)
    return LoadedDocument(text, file_format, _compute_digest(data))


def decode_document(data: bytes, name: str, encoding: str | None = None) -> tuple[str, FileFormat]:
    """Return the text of `data` with "\\n" line endings, and the format that re-encodes it.

    With an explicit `encoding`, invalid bytes become placeholders, so decoding always succeeds.
    `name` is for error messages.
    """
    if encoding:
        encoding = resolve_encoding_name(encoding, data)
    else:
        encoding = _detect_unambiguous_encoding(data, name)
    codec, bom = ENCODINGS[encoding]
    text = decode_with_placeholders(data.removeprefix(bom), codec)
    parts = _LINE_ENDING_PATTERN.split(text)
    lines, endings = parts[::2], parts[1::2]
    ending_counts = Counter(ending for ending in endings if ending.isascii())
    default_ending = max(ending_counts, key=ending_counts.__getitem__, default=os.linesep)
    overrides = [
        (index, _compute_crc(lines[index]), ending)
        for index, ending in enumerate(endings)
        if ending != default_ending
    ]
    return "\n".join(lines), FileFormat(encoding, default_ending, overrides)


def encode_document(text: str, file_format: FileFormat) -> bytes:
    """Return the bytes of `text` in `file_format`, or raise UnencodableError."""
    codec, bom = ENCODINGS[file_format.encoding]
    text = _restore_line_endings(text, file_format)
    try:
        data = encode_with_placeholders(text, codec)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        label = character if character.isprintable() else f"U+{ord(character):04X}"
        raise UnencodableError(f"“{label}” cannot be written in {file_format.encoding}.") from error
    # In UTF-16, an unpaired byte would misalign all subsequent code units.
    if (
        codec.startswith("utf-16")
        and count_undecodable_bytes(text)
        and decode_with_placeholders(data, codec) != text
    ):
        raise UnencodableError(f"The unreadable bytes cannot be kept in {file_format.encoding}.")
    return bom + data


def save_document(
    path: Path, text: str, file_format: FileFormat, language: str = "en-US", is_update: bool = False
) -> str:
    """Save `text` to `path` and return the file's digest. A failure leaves the file unchanged.

    `language` and `is_update` apply only to .docx files, and are passed to `save_docx`.
    """
    if path.suffix.lower() == DOCX_SUFFIX:
        from foreword.documents.docx_file import save_docx
        from foreword.documents.markdown_reader import parse_markdown

        return _compute_digest(save_docx(path, parse_markdown(text), language, is_update))
    data = encode_document(text, file_format)
    save_bytes(path, data)
    return _compute_digest(data)


def has_changed_on_disk(path: Path, digest: str) -> bool:
    """Return whether `path` is a file whose contents no longer match `digest`."""
    with wrap_os_error(f"read {path}"):
        return path.is_file() and _compute_file_digest(path) != digest


def _open_word_document(path: Path) -> LoadedDocument:
    # Deferred import: the module is slow to load.
    from foreword.documents.docx_file import format_loss_message, read_docx_as_markdown

    # A file manager's "New Word document" command may create a zero-byte file.
    text, losses = read_docx_as_markdown(path) if path.stat().st_size else ("", [])
    return LoadedDocument(
        text, FileFormat(), _compute_file_digest(path), format_loss_message(path, losses)
    )


def _detect_unambiguous_encoding(data: bytes, name: str) -> str:
    """Return the encoding of `data`, or raise AmbiguousEncodingError if it is uncertain."""
    reject_non_text_signature(data, name)
    detection = detect_encoding(data)
    if not detection.is_text:
        raise ForewordError(f"{name} is not a plain-text file.")
    try:
        data.decode(ENCODINGS[detection.encoding].codec)
    except UnicodeDecodeError as error:
        sample = extract_sample(data, error.start)
        raise AmbiguousEncodingError(name, detection.encoding, sample) from error
    if not detection.is_confident:
        raise AmbiguousEncodingError(name, detection.encoding, extract_sample(data))
    return detection.encoding


def _restore_line_endings(text: str, file_format: FileFormat) -> str:
    """Return `text` with each "\\n" replaced by that line's ending in `file_format`."""
    if not file_format.line_ending_overrides:
        return text.replace("\n", file_format.line_ending)
    *lines, last_line = text.split("\n")
    indices_by_crc = defaultdict(list)
    for index, line in enumerate(lines):
        indices_by_crc[_compute_crc(line)].append(index)
    endings = [file_format.line_ending] * len(lines)
    index_shift = 0
    for original_index, crc, ending in file_format.line_ending_overrides:
        # Edits may have moved the line, so the override applies to the nearest line with its CRC.
        expected_index = original_index + index_shift
        insertion_point = bisect_left(indices_by_crc[crc], expected_index)
        if neighbors := indices_by_crc[crc][max(insertion_point - 1, 0) : insertion_point + 1]:
            _, nearest_index = min((abs(index - expected_index), index) for index in neighbors)
            endings[nearest_index] = ending
            index_shift = nearest_index - original_index
    for index in range(1, len(lines)):
        if not lines[index] and endings[index - 1] == "\r" and endings[index] == "\n":
            endings[index] = "\r\n"  # Otherwise the CR and the LF would be read as one CRLF.
    return "".join(line + ending for line, ending in zip(lines, endings, strict=True)) + last_line


def _compute_crc(line: str) -> int:
    return zlib.crc32(line.encode(errors="surrogatepass"))


def _compute_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
