"""Periodic autosave of one document, and recovery of autosave files that no process owns."""

import secrets
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from foreword.documents.autosave import (
    AUTOSAVE_SUFFIX,
    AutosaveRecord,
    read_autosave,
    write_autosave,
)
from foreword.errors import ForewordError, wrap_os_error
from foreword.storage.atomic_write import delete_orphaned_temporary_files

_DELAY_MS = 800
"""Autosave delay from the first unsaved edit, not the last, so continuous typing is saved too."""


class AutosaveFile:
    """The path of an autosave file, with a lock that excludes other windows and processes."""

    def __init__(self, path: Path, original_name: str = "") -> None:
        self.path = path
        self.original_name = original_name or path.name
        """The file name before `take_ownership` renamed the file."""
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # A lock is stale only after its process has exited.

    @classmethod
    def create_unique(cls, directory: Path, original_name: str = "") -> AutosaveFile:
        """Return an instance with a random name in `directory`. No file is created yet."""
        return cls(directory / f"{secrets.token_hex(8)}{AUTOSAVE_SUFFIX}", original_name)

    def acquire_lock(self) -> bool:
        """Try to acquire the lock without blocking, and return whether it is held."""
        return self._lock.isLocked() or self._lock.tryLock(0)

    def take_ownership(self) -> AutosaveFile:
        """Lock and rename this orphaned file. Return the renamed file, or `self` if that fails.

        Raises ForewordError if another process holds the lock.
        """
        # Qt never reports a lock file as stale if it is empty or names another host. Removing it
        # is safe, because `removeStaleLockFile` fails while a process holds the OS-level lock.
        is_locked = self.acquire_lock() or (
            self._lock.removeStaleLockFile() and self.acquire_lock()
        )
        if not is_locked and self._lock.error() == QLockFile.LockError.LockFailedError:
            raise ForewordError(
                f"Another copy of Foreword, perhaps on another computer, has unsaved text open. "
                f"Its draft is {self.path}"
            )
        # Rename the file: on a network file system without locks, its owner may still write to it.
        renamed_file = AutosaveFile.create_unique(self.path.parent, self.original_name)
        renamed_file.acquire_lock()
        try:
            self.path.rename(renamed_file.path)
        except OSError:
            renamed_file.release_lock()
            return self
        self.release_lock()
        return renamed_file

    def release_lock(self) -> None:
        self._lock.unlock()

    def write_record(self, record: AutosaveRecord) -> None:
        with wrap_os_error(f"keep a draft in {self.path.parent}"):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.acquire_lock()
        write_autosave(self.path, record)

    def delete_file(self) -> None:
        with wrap_os_error(f"delete the draft {self.path}"):
            self.path.unlink(missing_ok=True)
        self.release_lock()


def claim_orphaned_autosaves(
    directory: Path, owned_paths: Container[Path], on_error: Callable[[str], object]
) -> Iterator[tuple[AutosaveFile, AutosaveRecord]]:
    """Claim and yield each orphaned autosave in `directory`, skipping `owned_paths`.

    `on_error` receives a user-facing message for each file that is locked or unreadable.
    """
    delete_orphaned_temporary_files(directory)
    autosave_paths = directory.glob(f"*{AUTOSAVE_SUFFIX}")
    for path in sorted(path for path in autosave_paths if path not in owned_paths):
        try:
            file = AutosaveFile(path).take_ownership()
            if file.path.exists():  # Another process may have claimed the file first.
                yield file, read_autosave(file.path)
        except ForewordError as error:
            on_error(str(error))


class AutosaveManager(QObject):
    """Writes the result of `create_record` to an autosave file, on a background thread."""

    save_failed = Signal(str)

    def __init__(
        self, file: AutosaveFile, create_record: Callable[[], AutosaveRecord], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._file = file
        self._create_record = create_record
        # Disk I/O must not block the GUI thread. A single worker preserves the order of writes.
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._pending_write: Future[bool] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._start_background_write)

    @property
    def path(self) -> Path:
        return self._file.path

    def schedule_save(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def save_immediately(self) -> bool:
        """Write the autosave file synchronously, and return whether the write succeeded."""
        self._timer.stop()
        return self._executor.submit(self._write_record, self._create_record()).result()

    def discard_file(self) -> None:
        self._timer.stop()
        with suppress(ForewordError):
            self._executor.submit(self._file.delete_file).result()

    def stop(self) -> None:
        """Cancel the scheduled save and release the lock, without deleting the file."""
        self._timer.stop()
        self._executor.submit(self._file.release_lock).result()

    def _start_background_write(self) -> None:
        if self._pending_write and not self._pending_write.done():
            self._timer.start(_DELAY_MS // 4)
        else:
            self._timer.setInterval(_DELAY_MS)
            self._pending_write = self._executor.submit(self._write_record, self._create_record())

    def _write_record(self, record: AutosaveRecord) -> bool:
        try:
            self._file.write_record(record)
        except ForewordError as error:
            self.save_failed.emit(f"{error} Save your work.")
            return False
        return True
