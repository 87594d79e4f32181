"""The session file, which restores the open tabs at the next launch. It has no document text."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from foreword.storage.atomic_write import write_atomically
from foreword.storage.records import StoredKey, decode_record, encode_record, filter_valid_entries


@dataclass(frozen=True)
class TabState:
    path: Annotated[str, StoredKey("path")] = ""
    cursor_position: Annotated[int, StoredKey("cursor")] = 0
    autosave_name: Annotated[str, StoredKey("draft")] = ""
    """The name of the tab's autosave file, which exists only if there are unsaved changes."""
    model_name: Annotated[str, StoredKey("model")] = ""
    spelling: Annotated[str, StoredKey("spelling")] = ""
    """The spelling variant. Like `model_name`, it is empty if the tab uses the user's default."""
    encoding: Annotated[str, StoredKey("encoding")] = ""
    digest: Annotated[str, StoredKey("digest")] = ""
    """The digest of the file contents to which `encoding` applies."""
    is_current: Annotated[bool, StoredKey("is_current")] = False


def write_session(path: Path, tabs: list[TabState]) -> None:
    """Write `tabs` to `path` as JSON.

    OSError is ignored, because a failure loses no text and autosave already reports a full disk.
    """
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path, is_private=True) as temporary_path:
            entries = list(map(encode_record, tabs))
            temporary_path.write_text(json.dumps(entries, indent=1), encoding="utf-8")


def read_session(path: Path) -> list[TabState] | None:
    """Return the tabs stored at `path`, or None if the file is missing or malformed."""
    try:
        return [
            decode_record(TabState, filter_valid_entries(TabState, entry))
            for entry in json.loads(path.read_bytes())
        ]
    except OSError, ValueError, TypeError, AttributeError:
        return None
