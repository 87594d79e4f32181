"""File format identification by suffix and by signature (the leading bytes)."""

import codecs
from pathlib import PurePath

from foreword.errors import SourceError

PLAIN_TEXT_SUFFIXES = (".txt", ".text")
MARKDOWN_SUFFIXES = (".md", ".markdown")
DOCX_SUFFIX = ".docx"
WORD_SUFFIXES = (DOCX_SUFFIX, ".docm", ".dotx")
HTML_SUFFIXES = (".html", ".htm", ".xhtml")
EML_SUFFIX = ".eml"
MBOX_SUFFIX = ".mbox"
CONVERTED_SUFFIXES = (*WORD_SUFFIXES, *HTML_SUFFIXES, EML_SUFFIX, MBOX_SUFFIX)
"""Suffixes of the formats that are converted in memory. Plain text and Markdown are streamed."""
SUPPORTED_SUFFIXES = (*PLAIN_TEXT_SUFFIXES, *MARKDOWN_SUFFIXES, *CONVERTED_SUFFIXES)
SUPPORTED_SUFFIXES_LABEL = ".txt, .md, .docx, .html, .eml, .mbox"

_RTF_LABEL = "a Rich Text file"
_PDF_LABEL = "a PDF"
# The next three tables map a format's user-facing label to its space-separated suffixes.
_UNSUPPORTED_FORMATS = {
    _RTF_LABEL: ".rtf .rtfd",
    _PDF_LABEL: ".pdf",
    "an old Word document": ".doc .dot",
    "an OpenDocument file": ".odt .ott .fodt .ods .odp",
    "a document of another word processor": ".pages .wpd .wps .abw .gdoc .xps",
    "an e-book": ".epub .mobi",
    "an Outlook file": ".msg .pst .ost",
    "a spreadsheet": ".xlsx .xls .numbers",
    "a presentation": ".pptx .ppt",
}
_NON_TEXT_FORMATS = {
    **_UNSUPPORTED_FORMATS,
    "a Word document": " ".join(WORD_SUFFIXES),
    "a picture": ".png .jpg .jpeg .gif .bmp .tif .tiff .webp",
    "a recording": ".mp3 .wav .mp4",
    "an archive": ".zip .gz .7z .rar .tar",
    "a Foreword model": ".foreword",
}
_MARKUP_FORMATS = {
    "a web page": " ".join((*HTML_SUFFIXES, ".mht", ".mhtml")),
    "an XML file": ".xml .svg",
    "a mail file": f"{EML_SUFFIX} {MBOX_SUFFIX}",
}
_LABELS_BY_SIGNATURE = {
    b"{\\rtf": _RTF_LABEL,
    b"%PDF-": _PDF_LABEL,
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "an old or password-locked Office file",
    b"PK\3\4": "a zip, or a word processor’s document",
}


def get_suffix(name: str) -> str:
    """Return the lowercase suffix of the file name `name`, including the dot."""
    return PurePath(name).suffix.lower()


def reject_unsupported_suffix(suffix: str, name: str) -> None:
    """Raise SourceError if `suffix` belongs to a document format that has no reader."""
    if label := _find_format_label(_UNSUPPORTED_FORMATS, suffix):
        raise _create_format_error(name, label)


def reject_non_text_signature(data: bytes, name: str) -> None:
    """Raise SourceError if `data` starts with the signature of a format other than plain text."""
    for signature, label in _LABELS_BY_SIGNATURE.items():
        if data.startswith((signature, codecs.BOM_UTF8 + signature)):
            raise _create_format_error(name, label)


def get_non_text_format(suffix: str, allow_markup: bool = False) -> str | None:
    """Return the label of the format of `suffix`, or None if plain text is valid for it.

    With `allow_markup`, HTML, XML and email count as plain text, since their source is editable.
    """
    if label := _find_format_label(_NON_TEXT_FORMATS, suffix):
        return label
    return None if allow_markup else _find_format_label(_MARKUP_FORMATS, suffix)


def _find_format_label(formats: dict[str, str], suffix: str) -> str | None:
    labels = (label for label, suffixes in formats.items() if suffix.lower() in suffixes.split())
    return next(labels, None)


def _create_format_error(name: str, label: str) -> SourceError:
    return SourceError(f"{name} is {label}, not plain text. Save a copy as .txt, and use that.")
