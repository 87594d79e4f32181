"""Saving a file with its metadata intact, since the user may share it with other users."""

import errno
import os
import stat
from pathlib import Path

from foreword.errors import wrap_os_error
from foreword.storage.atomic_write import write_atomically
from foreword.storage.journaled_write import overwrite_file

_DISK_ERROR_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def save_bytes(path: Path, data: bytes, is_private: bool = False) -> None:
    """Write `data` to `path`, or raise ForewordError and leave the file unchanged.

    An existing file keeps its owner, permissions, links and extended attributes. `is_private`
    applies only to a new file, which only the user can then read.
    """
    with wrap_os_error(f"save {path}"):
        if not path.parent.exists():
            raise FileNotFoundError("its folder is gone")
        if not path.exists():
            with write_atomically(path, is_private) as temporary_path:
                temporary_path.write_bytes(data)
            return
        if not path.is_file():
            raise OSError("it is not a file")
        # Check the permissions explicitly, because renaming over a read-only file would succeed.
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError("the file is read-only")
        if not _try_replace_atomically(path, data):
            overwrite_file(path, data)


def _try_replace_atomically(path: Path, data: bytes) -> bool:
    """Replace `path` by a rename, which is safer than an in-place write.

    Returns False if a new file cannot get the same links and metadata.
    """
    # Python can read extended attributes and ACLs only on Linux.
    if path.stat().st_nlink > 1 or not hasattr(os, "listxattr"):
        return False
    try:
        with write_atomically(path, is_private=True) as temporary_path:
            _copy_metadata(path, temporary_path)
            temporary_path.write_bytes(data)
    except OSError as error:
        if error.errno in _DISK_ERROR_CODES:
            raise
        return False
    return True


def _copy_metadata(source_path: Path, target_path: Path) -> None:
    """Copy the owner, group, extended attributes and mode of `source_path` to `target_path`."""
    status = source_path.stat()
    os.chown(target_path, status.st_uid, status.st_gid)
    source_attributes = _read_extended_attributes(source_path)
    inherited_attributes = _read_extended_attributes(target_path)
    for name in inherited_attributes.keys() - source_attributes.keys():
        os.removexattr(target_path, name)
    for name, value in source_attributes.items() - inherited_attributes.items():
        os.setxattr(target_path, name, value)
    target_path.chmod(stat.S_IMODE(status.st_mode))
    # Some network file systems report success for chown and chmod without applying them.
    if _read_owner_and_mode(target_path) != _read_owner_and_mode(source_path):
        raise PermissionError(f"The owner or mode of {target_path} differs from {source_path}.")


def _read_owner_and_mode(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode


def _read_extended_attributes(path: Path) -> dict[str, bytes]:
    """Return the extended attributes of `path` by name. They include its POSIX ACL."""
    try:
        names = os.listxattr(path)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        names = []
    return {name: os.getxattr(path, name) for name in names}
