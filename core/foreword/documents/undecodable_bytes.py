"""Lossless decoding: each byte that is invalid in the file's encoding becomes a placeholder."""

import codecs
import re

# Qt drops the lone surrogates that Python uses for invalid bytes, so the placeholders are
# private-use characters.
_PLACEHOLDER_BASE = 0x10FE00
_SURROGATE_BASE = 0xDC00
_PLACEHOLDER_PATTERN = re.compile("([\U0010fe00-\U0010feff]+)")
_SURROGATE_TO_PLACEHOLDER = {
    _SURROGATE_BASE + byte: _PLACEHOLDER_BASE + byte for byte in range(256)
}


def decode_with_placeholders(data: bytes, codec: str) -> str:
    """Return the text of `data`, with one placeholder character for each invalid byte."""
    text = data.decode(codec, "foreword-surrogates")
    # Escape literal characters in the placeholder range too, or they would be ambiguous.
    text = _PLACEHOLDER_PATTERN.sub(
        lambda match: _convert_to_surrogates(match[0].encode(codec)), text
    )
    return re.sub(
        "[\udc00-\udcff]+", lambda match: match[0].translate(_SURROGATE_TO_PLACEHOLDER), text
    )


def encode_with_placeholders(text: str, codec: str) -> bytes:
    """Return `text` encoded with `codec`, with each placeholder restored to its original byte."""
    # The pattern has a capturing group, so the parts at odd indices are the placeholder runs.
    return b"".join(
        _restore_bytes(part) if index % 2 == 1 else part.encode(codec)
        for index, part in enumerate(_PLACEHOLDER_PATTERN.split(text))
    )


def count_undecodable_bytes(text: str) -> int:
    return sum(map(len, _PLACEHOLDER_PATTERN.findall(text)))


def _restore_bytes(placeholders: str) -> bytes:
    return bytes(ord(placeholder) - _PLACEHOLDER_BASE for placeholder in placeholders)


def _convert_to_surrogates(data: bytes) -> str:
    return "".join(chr(_SURROGATE_BASE + byte) for byte in data)


def _escape_invalid_bytes(error: UnicodeError) -> tuple[str, int]:
    """Return surrogates for the invalid bytes, and the offset at which decoding resumes.

    Python's surrogateescape error handler is not used, because it fails on UTF-16.
    """
    assert isinstance(error, UnicodeDecodeError)
    return _convert_to_surrogates(error.object[error.start : error.end]), error.end


codecs.register_error("foreword-surrogates", _escape_invalid_bytes)
