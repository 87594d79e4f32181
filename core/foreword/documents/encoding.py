"""Encoding detection with chardet. If the result is ambiguous, the user selects the encoding."""

import codecs
import re
from typing import NamedTuple

from foreword.errors import SourceError


class Encoding(NamedTuple):
    codec: str
    bom: bytes = b""


UTF_8 = "UTF-8"
WINDOWS_1252 = "Windows-1252"
ENCODINGS = {
    UTF_8: Encoding("utf-8"),
    "UTF-8 with BOM": Encoding("utf-8", codecs.BOM_UTF8),
    "UTF-16 LE": Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    "UTF-16 BE": Encoding("utf-16-be", codecs.BOM_UTF16_BE),
    "UTF-16 LE without BOM": Encoding("utf-16-le"),
    "UTF-16 BE without BOM": Encoding("utf-16-be"),
    WINDOWS_1252: Encoding("cp1252"),
    "Windows-1250": Encoding("cp1250"),
    "Windows-1251": Encoding("cp1251"),
    "Windows-1253": Encoding("cp1253"),
    "Windows-1254": Encoding("cp1254"),
    "Windows-1255": Encoding("cp1255"),
    "Windows-1256": Encoding("cp1256"),
    "Windows-1257": Encoding("cp1257"),
    "Windows-1258": Encoding("cp1258"),
    "Windows-874": Encoding("cp874"),
    "Shift JIS": Encoding("cp932"),
    "GB 18030": Encoding("gb18030"),
    "Windows-949": Encoding("cp949"),
    "Big5": Encoding("big5hkscs"),
    "ISO-8859-1": Encoding("iso8859-1"),
    "KOI8-R": Encoding("koi8-r"),
    "Mac Roman": Encoding("mac-roman"),
}
"""The supported encodings by name. Autosave files store the names, so they must not change."""
SELECTABLE_ENCODINGS = [name for name in ENCODINGS if "BOM" not in name]
"""The encodings that the user can select for reading. The BOM is detected from the file."""

_SUPPORTED_CODECS = {encoding.codec for encoding in ENCODINGS.values()}
_DETECTABLE_CODECS = {"ascii", "utf-8-sig", "utf-16", *_SUPPORTED_CODECS} - {"iso8859-1"}
_NON_ASCII_BYTE_PATTERN = re.compile(rb"[\x80-\xff]")
_CONTEXT_BYTES = 20
_NON_ASCII_RUN_PATTERN = re.compile(
    rb"[\x80-\xff](?:[\0-\x7f]{0,%d}+[\x80-\xff])*+" % (2 * _CONTEXT_BYTES)
)
_MAX_EVIDENCE_BYTES = 2**20
_SAMPLE_LEADING_BYTES = 200
_SAMPLE_BYTES = 4000


class DetectedEncoding(NamedTuple):
    encoding: str
    is_confident: bool
    is_text: bool = True


class AmbiguousEncodingError(SourceError):
    """The user must select the encoding. `sample` is an excerpt whose decoding depends on it."""

    def __init__(self, file_name: str, detected_encoding: str, sample: bytes) -> None:
        super().__init__(file_name, detected_encoding, sample)
        self.file_name = file_name
        self.detected_encoding = detected_encoding
        self.sample = sample

    def __str__(self) -> str:
        return f"The encoding of {self.file_name} is unclear; it may be {self.detected_encoding}."


def detect_encoding(data: bytes) -> DetectedEncoding:
    """Return the most probable encoding of `data`. Even if it is confident, decoding may fail."""
    import chardet  # Deferred import: a launch that opens no file does not need it.

    evidence = _extract_evidence(data)
    result = chardet.detect(evidence, include_encodings=_DETECTABLE_CODECS, compat_names=False)
    bom_encoding = _detect_bom_encoding(data)
    if (codec := result["encoding"]) is None:
        # chardet reports binary both for a known signature and for a short text with two NULs.
        has_signature = result["mime_type"] != "application/octet-stream"
        is_text = not has_signature and data.count(0) <= 3 + len(data) // 100
        return DetectedEncoding(bom_encoding or UTF_8, is_confident=is_text, is_text=is_text)
    if bom_encoding:
        return DetectedEncoding(bom_encoding, is_confident=True)
    if codec.startswith(("ascii", "utf")):
        return DetectedEncoding(resolve_encoding_name(codec, data), is_confident=True)
    if _is_corrupt_utf_8(evidence):
        return DetectedEncoding(UTF_8, is_confident=False)
    # The code pages share most punctuation, so chardet may report any of them for English.
    if evidence.decode(codec, "replace") == evidence.decode("cp1252", "replace"):
        return DetectedEncoding(WINDOWS_1252, is_confident=True)
    is_confident = result["confidence"] >= chardet.MINIMUM_THRESHOLD
    return DetectedEncoding(resolve_encoding_name(codec), is_confident=is_confident)


def resolve_encoding_name(name: str, data: bytes | None = None) -> str:
    """Return the key in ENCODINGS for `name`, which may be any alias of its codec.

    If `data` is given, the key is the variant with a BOM exactly if `data` starts with that BOM.
    """
    keys_by_lowercase = {key.lower(): key for key in ENCODINGS}
    try:
        key = keys_by_lowercase.get(name.lower())
        codec = ENCODINGS[key].codec if key else codecs.lookup(name).name
        codec = {"ascii": "utf-8", "utf-8-sig": "utf-8", "utf-16": "utf-16-le"}.get(codec, codec)
        variant_keys = [key for key, encoding in ENCODINGS.items() if encoding.codec == codec]
        if data is None:
            return variant_keys[0]
    except (LookupError, ValueError) as error:
        raise SourceError(
            f"The encoding must be one of {', '.join(SELECTABLE_ENCODINGS)}."
        ) from error
    matching_keys = (key for key in variant_keys if data.startswith(ENCODINGS[key].bom))
    return max(matching_keys, key=lambda key: len(ENCODINGS[key].bom))


def extract_sample(data: bytes, offset: int | None = None) -> bytes:
    """Return an excerpt of `data` around the byte `offset` (default: the first non-ASCII byte)."""
    start = _find_sample_start(data, offset)
    return data[start : start + _SAMPLE_BYTES]


def _find_sample_start(data: bytes, offset: int | None = None) -> int:
    """Return the start of a sample: `_SAMPLE_LEADING_BYTES` before `offset`.

    `offset` defaults to the first non-ASCII byte, since ASCII does not distinguish the encodings.
    """
    if offset is None:
        offset = match.start() if (match := _NON_ASCII_BYTE_PATTERN.search(data)) else 0
    return max(offset - _SAMPLE_LEADING_BYTES, 0) // 2 * 2  # An even offset keeps UTF-16 aligned.


def _detect_bom_encoding(data: bytes) -> str | None:
    """Return the name of the encoding whose BOM starts `data`, if any."""
    for name, encoding in ENCODINGS.items():
        if encoding.bom and data.startswith(encoding.bom):
            return name
    return None


def _extract_evidence(data: bytes) -> bytes:
    """Return the non-ASCII runs of `data`, each with `_CONTEXT_BYTES` on both sides.

    The ASCII between them is omitted, because it would dominate the detection: for example, of a
    few Polish names in an English letter.
    """
    if b"\0" in data[:_SAMPLE_BYTES] or data.isascii():  # UTF-16 must stay aligned.
        return data
    start = _find_sample_start(data)
    runs = _NON_ASCII_RUN_PATTERN.finditer(data, start, start + _MAX_EVIDENCE_BYTES)
    return b" ".join(
        data[max(run.start() - _CONTEXT_BYTES, 0) : run.end() + _CONTEXT_BYTES] for run in runs
    )


def _is_corrupt_utf_8(data: bytes) -> bool:
    """Return whether `data` is UTF-8 with a few invalid bytes. chardet never reports that."""
    text = data.decode(errors="ignore")
    multibyte_count = len(text) - len(text.encode("ascii", "ignore"))
    return 4 * multibyte_count > len(data) - len(text.encode())
