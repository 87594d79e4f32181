"""File operations for the user database: sidecar files, quarantine and network drive detection."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from foreword.storage.atomic_write import create_private_file, rename_with_retry

_SIDECAR_SUFFIXES = ("-wal", "-shm", "-journal")
_WRITE_VERSION_OFFSET = 18
"""Offset of the byte in SQLite's header that is 2 if the database is in WAL mode."""
_UNC_SHARE_PATTERN = re.compile(r"\\\\(?![?.]\\[A-Za-z]:)")
_NETWORK_FILE_SYSTEM_PATTERN = re.compile(
    r"nfs|cifs|smb|afp|afs|ncp|dav|sshfs|9p|ceph|gluster|lustre|gpfs|vboxsf"
)


def try_create_private_file(path: Path) -> bool:
    """Create an empty owner-only file. Return False if `path` already exists."""
    try:
        # An existing file must not be opened: closing it would release this process's locks on it.
        create_private_file(path)
    except FileExistsError:
        return False
    return True


def create_private_wal(path: Path) -> None:
    """On Windows, create the WAL file of the database at `path` with a private ACL.

    Otherwise it would inherit the directory's ACL. On other systems, SQLite gives it the database's
    mode.
    """
    if sys.platform == "win32":
        with suppress(OSError), path.open("rb") as file:  # SQLite will report any I/O error.
            if file.read(_WRITE_VERSION_OFFSET + 1)[_WRITE_VERSION_OFFSET:] == b"\2":
                try_create_private_file(Path(f"{path.resolve()}-wal"))


def get_file_identity(path: Path, include_mtime: bool = False) -> tuple[int, ...] | None:
    """Return (device, inode, mtime or 0), which changes if `path` is replaced, or None on error."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns if include_mtime else 0


def has_journal(path: Path) -> bool:
    """Return whether `path` has a non-empty WAL or rollback journal.

    If so, the database file alone may lack commits, or contain a partial transaction.
    """
    journal_paths = (Path(f"{path.resolve()}{suffix}") for suffix in ("-wal", "-journal"))
    return any(journal.exists() and journal.stat().st_size for journal in journal_paths)


def is_on_network_drive(path: Path) -> bool:
    path = path.resolve()
    if sys.platform == "win32":
        # Listing the drives would block on an unreachable share. `resolve` has already expanded a
        # mapped drive letter to its UNC path.
        return _UNC_SHARE_PATTERN.match(path.drive) is not None
    import psutil  # Deferred import: it is slow to load and rarely needed.

    mounts = [
        mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)
    ]
    if not mounts:
        return False
    # Of several mounts at one mount point, the last shadows the others.
    innermost_mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    return bool(_NETWORK_FILE_SYSTEM_PATTERN.search(innermost_mount.fstype))


def quarantine_database(path: Path) -> Path:
    """Rename the database at `path` to `<name>.damaged-<number>`, and return the new path.

    The sidecar files are renamed too: they contain words, and would corrupt a new file at `path`.
    """
    candidate_paths = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    quarantine_path = next(filter(try_create_private_file, candidate_paths))
    try:
        for suffix in _SIDECAR_SUFFIXES:
            with suppress(FileNotFoundError):
                rename_with_retry(Path(f"{path}{suffix}"), Path(f"{quarantine_path}{suffix}"))
        return rename_with_retry(path, quarantine_path)
    except OSError:
        quarantine_path.unlink()
        raise


def purge_corrupt_copies(path: Path, words: Collection[str] | None) -> None:
    """Overwrite the normalized `words` with zeros in the quarantined copies of `path`.

    If `words` is None, the copies are overwritten entirely and deleted.
    """
    for copy_path in path.parent.iterdir():
        if copy_path.name.startswith(f"{path.name}.damaged-"):
            # A shared-memory file contains no words, and may still be mapped by another process.
            if not copy_path.name.endswith("-shm"):
                with copy_path.open("rb+") as file:
                    data = file.read()
                    file.seek(0)
                    file.write(bytes(len(data)) if words is None else _erase_words(data, words))
                    file.flush()
                    os.fsync(file.fileno())
            if words is None:
                copy_path.unlink()


def _erase_words(data: bytes, words: Collection[str]) -> bytes:
    if not words:
        return data
    return re.sub(_build_trie_pattern(words), lambda match: bytes(len(match[0])), data)


def _build_trie_pattern(words: Collection[str]) -> bytes:
    """Return a case-insensitive pattern for `words`. As a trie, it is fast even for 1,000 words."""
    suffixes_by_initial: dict[str, list[str]] = {}
    for word in filter(None, words):
        suffixes_by_initial.setdefault(word[0], []).append(word[1:])
    branches = []
    for initial, suffixes in suffixes_by_initial.items():
        lowercase = re.escape(initial.encode())
        uppercase = re.escape(initial.upper().encode())
        branches.append(b"(?:%b|%b)%b" % (lowercase, uppercase, _build_trie_pattern(suffixes)))
    if "" in words:
        branches.append(b"")
    return b"(?:%b)" % b"|".join(branches)
