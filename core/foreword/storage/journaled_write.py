"""In-place writes, for files that must keep their inode.

An in-place write is not atomic, so a journal directory holds the old contents, the new contents
and the target's path until the write is complete.
"""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from itertools import zip_longest
from pathlib import Path

from foreword.errors import format_error_cause
from foreword.storage import paths
from foreword.storage.atomic_write import (
    create_private_file,
    fsync_directory,
    has_process_exited,
    rename_with_retry,
)

_JOURNAL_NAME_PATTERN = re.compile(r"foreword-saving-(?P<pid>\d{1,9})-\w+")
_OLD_FILE_NAME = "old"
_NEW_FILE_NAME = "new"
_TARGET_FILE_NAME = "target"
_MAX_SAVE_SECONDS = 15


def overwrite_file(path: Path, data: bytes) -> None:
    """Write `data` to `path` in place, and roll back if the write fails.

    If the process is killed, `recover_interrupted_saves` completes the write.
    """
    with FileIO(path, "r+") as file:
        old_data = file.readall()
        journal_directory = _create_journal(path, old_data, data)
        try:
            _replace_contents(file, data)
        except OSError as error:
            try:
                _restore_contents(file, old_data)
            except OSError:
                location = _format_journal_location(journal_directory)
                raise OSError(f"{format_error_cause(error)}. {location}") from error
            _delete_journal(journal_directory)
            raise
    _delete_journal(journal_directory)


def recover_interrupted_saves() -> Iterator[str]:
    """Complete the saves that a kill or a power failure interrupted, and yield user messages."""
    for journal_directory in _find_orphaned_journals():
        try:
            path = Path(os.fsdecode((journal_directory / _TARGET_FILE_NAME).read_bytes()))
            old_data = (journal_directory / _OLD_FILE_NAME).read_bytes()
            new_data = (journal_directory / _NEW_FILE_NAME).read_bytes()
        except FileNotFoundError:  # The journal is incomplete, so the target was not modified.
            _delete_journal(journal_directory)
            continue
        except OSError:
            continue
        message = f"Foreword stopped while it was saving {path}."
        try:
            was_repaired = _repair_torn_write(path, old_data, new_data)
        except OSError as error:
            with suppress(OSError):  # Renaming the journal prevents a report at every launch.
                archive_name = journal_directory.name.replace("saving", "kept", 1)
                journal_directory = journal_directory.rename(
                    journal_directory.with_name(archive_name)
                )
            location = _format_journal_location(journal_directory)
            yield f"{message} It cannot finish: {format_error_cause(error)}. {location}"
        else:
            _delete_journal(journal_directory)
            if was_repaired:
                yield f"{message} It has now finished."


def _repair_torn_write(path: Path, old_data: bytes, new_data: bytes) -> bool:
    """Write `new_data` if `path` holds a mixture of both versions, and return whether it did.

    Raises OSError if any byte matches neither version.
    """
    current_data = path.read_bytes()
    if current_data in (old_data, new_data):
        return False
    if not all(
        current_byte in (old_byte, new_byte)
        for current_byte, old_byte, new_byte in zip_longest(current_data, old_data, new_data)
    ):
        raise OSError("the file has been changed since")
    with FileIO(path, "r+") as file:
        _replace_contents(file, new_data)
    return True


def _replace_contents(file: FileIO, data: bytes) -> None:
    # Extend the file first, so that a full disk raises before any old byte is overwritten.
    old_size = file.seek(0, os.SEEK_END)
    _write_and_fsync(file, data[old_size:])
    file.seek(0)
    _write_and_fsync(file, data[:old_size])
    file.truncate(len(data))
    os.fsync(file.fileno())


def _restore_contents(file: FileIO, old_data: bytes) -> None:
    # Try truncation alone first, because on some file systems overwriting needs free space.
    file.truncate(len(old_data))
    file.seek(0)
    if file.readall() != old_data:
        _replace_contents(file, old_data)


def _write_and_fsync(file: FileIO, data: bytes) -> None:
    remaining_data = memoryview(data)
    while remaining_data:
        remaining_data = remaining_data[file.write(remaining_data) :]
    os.fsync(file.fileno())


def _iter_journal_roots() -> Iterator[Path]:
    """Yield the directories in which a journal may be created, in order of preference."""
    yield paths.get_autosave_directory()
    with suppress(OSError):  # A full home directory must not prevent a save to another disk.
        yield Path(tempfile.gettempdir())


def _create_journal(path: Path, old_data: bytes, new_data: bytes) -> Path:
    """Write a journal for `path` under the first usable root, and return its directory."""
    contents_by_name = {
        _OLD_FILE_NAME: old_data,
        _NEW_FILE_NAME: new_data,
        _TARGET_FILE_NAME: os.fsencode(path.resolve()),
    }
    error_messages = []
    for root_directory in _iter_journal_roots():
        try:
            return _write_journal(root_directory, contents_by_name)
        except OSError as error:
            error_messages.append(
                f"a safety copy cannot be kept in {root_directory} ({format_error_cause(error)})"
            )
    raise OSError(error_messages[0])


def _write_journal(root_directory: Path, contents_by_name: dict[str, bytes]) -> Path:
    root_directory.mkdir(0o700, parents=True, exist_ok=True)
    prefix = f"foreword-saving-{os.getpid()}-"
    journal_directory = Path(tempfile.mkdtemp(prefix=prefix, dir=root_directory))
    temporary_path = journal_directory / "partial"
    try:
        for name, data in contents_by_name.items():
            create_private_file(temporary_path)
            with FileIO(temporary_path, "r+") as file:
                _write_and_fsync(file, data)
            rename_with_retry(temporary_path, journal_directory / name)
    except OSError:
        _delete_journal(journal_directory)
        raise
    fsync_directory(journal_directory)
    fsync_directory(root_directory)
    return journal_directory


def _find_orphaned_journals() -> list[Path]:
    return [
        journal_directory
        for root_directory in _iter_journal_roots()
        for journal_directory in root_directory.glob("foreword-saving-*")
        if _is_orphaned_journal(journal_directory)
    ]


def _is_orphaned_journal(journal_directory: Path) -> bool:
    try:
        status = journal_directory.lstat()
    except OSError:
        return False
    match = _JOURNAL_NAME_PATTERN.fullmatch(journal_directory.name)
    # Check the owner, because any user can write to the system's temporary directory.
    if not match or (hasattr(os, "geteuid") and status.st_uid != os.geteuid()):
        return False
    # Check the age too, because the pid may have been reused after a reboot.
    age_seconds = time.time() - status.st_mtime
    return age_seconds > _MAX_SAVE_SECONDS or has_process_exited(int(match["pid"]))


def _delete_journal(journal_directory: Path) -> None:
    shutil.rmtree(journal_directory, ignore_errors=True)


def _format_journal_location(journal_directory: Path) -> str:
    return f"The old and the new text are in {journal_directory}"
