"""Atomic file writes: the data goes to a temporary file, which is then renamed to the target."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foreword.errors import ForewordError
from foreword.utils.units import format_distinct_size

_TEMPORARY_NAME_PATTERN = re.compile(r"\.foreword-(?P<pid>\d{1,9})-[0-9a-f]+\.partial")
_FILE_IN_USE_ERROR_CODES = (5, 32)
"""The Windows error codes ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION."""
_RETRY_DELAYS_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6, 1)


def generate_temporary_path(directory: Path) -> Path:
    """Return a unique path in `directory`. Its name contains the pid, to identify orphans."""
    return directory / f".foreword-{os.getpid()}-{os.urandom(4).hex()}.partial"


def delete_orphaned_temporary_files(directory: Path) -> None:
    """Delete the temporary files in `directory` whose process has exited."""
    _delete_temporary_files(directory, has_process_exited)


def delete_process_temporary_files(directory: Path) -> None:
    """Delete the temporary files in `directory` that the current process created."""
    _delete_temporary_files(directory, lambda pid: pid == os.getpid())


@contextmanager
def write_atomically(target_path: Path, is_private: bool = False) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `target_path` unless the block raises.

    With `is_private`, only the user can access the file. Otherwise it gets the mode of the file
    that it replaces, if there is one.
    """
    target_path = target_path.resolve()  # Replace a symlink's target, not the symlink.
    delete_orphaned_temporary_files(target_path.parent)
    temporary_path = generate_temporary_path(target_path.parent)
    try:
        if is_private:
            create_private_file(temporary_path)
        else:
            temporary_path.touch(exist_ok=False)
            if target_path.exists():
                shutil.copymode(target_path, temporary_path)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        rename_with_retry(temporary_path, target_path)
        fsync_directory(target_path.parent)
    finally:
        temporary_path.unlink(missing_ok=True)


def rename_with_retry(source_path: Path, target_path: Path) -> Path:
    """Rename `source_path` to `target_path`, replacing any existing file, and return the new path.

    Sharing violations are retried, because a Windows virus scanner may briefly open either file.
    """
    for delay_seconds in _RETRY_DELAYS_SECONDS:
        try:
            return source_path.replace(target_path)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _FILE_IN_USE_ERROR_CODES:
                raise
        time.sleep(delay_seconds)
    return source_path.replace(target_path)


def get_free_disk_bytes(directory: Path) -> int:
    """Return the free bytes on the file system of `directory`, which need not exist yet."""
    directory = directory.absolute()
    existing_path = next(path for path in (directory, *directory.parents) if path.exists())
    return shutil.disk_usage(existing_path).free


def require_disk_space(directory: Path, required_bytes: int, purpose: str) -> None:
    """Raise a ForewordError that names `purpose` if fewer than `required_bytes` are free."""
    free_bytes = get_free_disk_bytes(directory)
    if free_bytes < required_bytes:
        required_size = format_distinct_size(required_bytes, free_bytes)
        free_size = format_distinct_size(free_bytes, required_bytes)
        raise ForewordError(
            f"Not enough disk space: {purpose} needs {required_size} "
            f"in {directory}, and {free_size} is free."
        )


def has_process_exited(pid: int) -> bool:
    import psutil  # Deferred import: it is slow to load and rarely needed.

    return not psutil.pid_exists(pid)


def _delete_temporary_files(directory: Path, matches_pid: Callable[[int], bool]) -> None:
    for path in directory.glob(".foreword-*.partial"):
        match = _TEMPORARY_NAME_PATTERN.fullmatch(path.name)
        if match and matches_pid(int(match["pid"])):
            with suppress(OSError):
                path.unlink()


def fsync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, so that they survive a power failure.

    Errors are ignored, because Windows and some file systems do not support the operation.
    """
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def create_private_file(path: Path) -> None:
    """Create an empty file that only the user can access.

    Raises FileExistsError if `path` exists, without opening it.
    """
    if sys.platform == "win32":
        from foreword.storage.windows_acl import create_file_with_user_acl

        create_file_with_user_acl(path)
    else:
        path.touch(0o600, exist_ok=False)
