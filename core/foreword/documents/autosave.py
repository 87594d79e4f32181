"""Autosave files, which hold unsaved text: one line of JSON as a header, then the text."""

import json
from dataclasses import dataclass
from pathlib import Path

from foreword.documents.encoding import ENCODINGS
from foreword.documents.file_io import FileFormat
from foreword.errors import wrap_os_error
from foreword.storage.atomic_write import write_atomically
from foreword.storage.records import decode_record, encode_record

AUTOSAVE_SUFFIX = ".draft"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class AutosaveRecord:
    text: str
    cursor_position: int
    path: Path | None
    file_format: FileFormat
    digest: str
    """The digest of the document's file when it was opened, to detect external modification."""


def write_autosave(autosave_path: Path, record: AutosaveRecord) -> None:
    header = {
        "version": _FORMAT_VERSION,
        "cursor": record.cursor_position,
        "path": record.path and str(record.path),
        "format": encode_record(record.file_format),
        "digest": record.digest,
    }
    with (
        wrap_os_error(f"keep a draft in {autosave_path.parent}"),
        write_atomically(autosave_path, is_private=True) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        file.write(json.dumps(header).encode() + b"\n")
        file.write(record.text.encode(errors="surrogatepass"))


def read_autosave(autosave_path: Path) -> AutosaveRecord:
    """Return the record at `autosave_path`.

    If the header is corrupt, the entire file becomes the text of an untitled document.
    """
    with wrap_os_error(f"read the draft {autosave_path}"):
        data = autosave_path.read_bytes()
    header_line, _, body = data.partition(b"\n")
    try:
        header = json.loads(header_line)
        file_format = decode_record(FileFormat, header["format"])
        if file_format.encoding not in ENCODINGS:
            raise ValueError(f"Unknown encoding {file_format.encoding!r}.")
        path = header["path"] and Path(header["path"])
        text = body.decode(errors="surrogatepass")
        return AutosaveRecord(text, int(header["cursor"]), path, file_format, header["digest"])
    except ValueError, TypeError, KeyError:
        text = data.decode(errors="replace")
        return AutosaveRecord(
            text, cursor_position=0, path=None, file_format=FileFormat(), digest=""
        )
