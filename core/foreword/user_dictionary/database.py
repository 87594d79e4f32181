"""The user database, which is shared between processes, and quarantined if it is corrupt.

One connection stays open for reading. Each write opens a separate connection on the calling
thread, so that writes never block reads.
"""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from foreword.errors import UserDictionaryError, wrap_os_error
from foreword.user_dictionary import database_files
from foreword.user_dictionary.connection import (
    BusyHandler,
    DatabaseBusyError,
    DatabaseCorruptError,
    get_sqlite_error_code,
    open_connection,
    open_in_memory_copy,
    retry_while_busy,
)
from foreword.user_dictionary.write_queue import WriteQueue

RevisionScope = Literal["everything", "typing", "shortcuts", "choices"]
"""The data that a transaction modifies. All values but "choices" are columns of `revisions`."""

_CORRUPTION_ERROR_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CHECKPOINT_TIMEOUT_SECONDS = 0.1


class DatabaseRevision(NamedTuple):
    """Revision counters. Each changes when any process modifies the corresponding data."""

    file_generation: int
    global_revision: int
    typing_revision: int
    expansions_revision: int
    last_entry_id: int
    """The largest rowid in `choices`. Entries are appended; deletions change `global_revision`."""


class UserDatabase:
    """Queries and transactions on the file at `path`. `on_error` gets queued writes' errors."""

    def __init__(
        self, path: Path, on_error: Callable[[str], object], busy_handler: BusyHandler | None
    ) -> None:
        self.path = path
        self._busy_handler = busy_handler
        self.corrupt_file_path: Path | None = None
        """The path to which a corrupt database was moved, if any."""
        self.write_queue = WriteQueue(on_error)
        self.large_write_count = 0
        """Number of this process's writes that were too large for an incremental cache update."""
        self._lock = threading.RLock()
        self._read_connection: sqlite3.Connection | None = None
        self._file_identity: object = None
        self.file_generation = 0
        """Number of times that the read connection has been opened."""
        self._is_in_memory_copy = False
        self._is_closed = False
        self.fetch_rows("SELECT 1")

    def close(self) -> None:
        self.write_queue.close()
        self._is_closed = True
        self._close_read_connection()

    def read_revision(self) -> DatabaseRevision:
        """Return the current revision. Like `fetch_rows_nowait`, this does not wait for locks."""
        self._close_if_file_changed()
        [counters] = self.fetch_rows_nowait(
            """SELECT max(everything + 0), max(typing + 0), max(shortcuts + 0),
                (SELECT max(rowid) FROM choices) FROM revisions"""
        )
        return DatabaseRevision(self.file_generation, *(int(counter or 0) for counter in counters))

    def pop_corrupt_file_path(self) -> Path | None:
        """Return `corrupt_file_path` and clear it, so that each corrupt file is reported once."""
        path, self.corrupt_file_path = self.corrupt_file_path, None
        return path

    def record_large_write(self) -> None:
        """Make this process's caches reload all counts at their next refresh."""
        self.large_write_count += 1

    def flush_writes(self) -> None:
        """Wait for the queued writes."""
        self.write_queue.flush_writes(self._busy_handler)

    def retry_while_busy[Result](
        self, operation: Callable[[], Result], timeout_seconds: float | None = None
    ) -> Result:
        """Retry `operation` with this database's busy handler, and return its result."""
        return retry_while_busy(operation, timeout_seconds, self._busy_handler)

    def fetch_rows(
        self, sql: str, *parameters: object, busy_handler: BusyHandler | None = None
    ) -> list[Any]:
        """Return the rows of `sql`, waiting for any lock. `busy_handler` overrides the default."""
        self._close_if_file_changed()
        return retry_while_busy(
            lambda: self.fetch_rows_nowait(sql, *parameters),
            busy_handler=busy_handler or self._busy_handler,
        )

    def fetch_rows_nowait(self, sql: str, *parameters: object) -> list[Any]:
        """Return the rows of `sql`, or raise DatabaseBusyError if the database is locked.

        On a network drive, it is locked during every commit.
        """
        with self._lock:
            try:
                return self._execute_query(sql, parameters)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                self._quarantine_or_raise(error, self._file_identity)
            try:
                return self._execute_query(sql, parameters)
            except sqlite3.DatabaseError as error:
                raise self._wrap_database_error(error) from error

    @contextmanager
    def begin_transaction(
        self, scope: RevisionScope = "everything"
    ) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction that advances the revision of `scope`.

        The transaction starts after all queued writes, and is rolled back if the block raises.
        """
        self.flush_writes()
        with self._open_write_connection() as connection:
            self.retry_while_busy(lambda: connection.execute("BEGIN IMMEDIATE"))
            if scope != "choices":
                connection.execute(f"UPDATE revisions SET {scope} = {scope} + 1")
            if scope == "everything":  # The change log may contain words that will be deleted.
                connection.execute("DELETE FROM typing_notes")
            yield connection
            self.retry_while_busy(connection.commit)
            if scope == "everything":
                self.record_large_write()
            # The commit is durable. If this checkpoint fails, the next write or the last
            # connection to close will run one.
            with suppress(DatabaseBusyError, sqlite3.OperationalError):
                self._truncate_wal(connection, _CHECKPOINT_TIMEOUT_SECONDS)

    def purge_deleted_data(self, words: Collection[str] | None) -> None:
        """Erase deleted rows from the database's free pages and WAL.

        `words` are also erased from the quarantined copies. None deletes those copies entirely.
        """
        with wrap_os_error(f"erase the damaged copies of {self.path}", UserDictionaryError):
            database_files.purge_corrupt_copies(self.path, words)
        with self._open_write_connection() as connection:
            self.retry_while_busy(lambda: connection.execute("VACUUM"))
            # VACUUM may have changed the rowids in `choices`, so caches must reload.
            self.retry_while_busy(
                lambda: connection.execute("UPDATE revisions SET everything = everything + 1")
            )
            self._truncate_wal(connection)

    def _execute_query(self, sql: str, parameters: tuple[object, ...]) -> list[Any]:
        connection = self._read_connection or self._open_read_connection()
        return retry_while_busy(
            lambda: connection.execute(sql, parameters).fetchall(), timeout_seconds=0
        )

    def _open_read_connection(self) -> sqlite3.Connection:
        if self._is_closed:
            raise UserDictionaryError(f"{self.path} has been closed.")
        self._file_identity = self._ensure_file_exists()
        self._is_in_memory_copy = False
        try:
            self._read_connection = open_connection(self.path, self._busy_handler)
        except sqlite3.OperationalError, UserDictionaryError:
            self._file_identity = database_files.get_file_identity(self.path, include_mtime=True)
            self._is_in_memory_copy = True
            self._read_connection = open_in_memory_copy(self.path, self._busy_handler)
        self.file_generation += 1
        return self._read_connection

    def _close_read_connection(self) -> None:
        with self._lock:
            if self._read_connection:
                self._read_connection.close()
            self._read_connection = None

    def _close_if_file_changed(self) -> None:
        """Close the read connection if the file was replaced, or its in-memory copy is stale."""
        identity = database_files.get_file_identity(
            self.path, include_mtime=self._is_in_memory_copy
        )
        if identity != self._file_identity:
            self._close_read_connection()

    def _ensure_file_exists(self) -> object:
        """Create the database file if it is missing, and return its identity."""
        with wrap_os_error(f"open your words in {self.path}", UserDictionaryError):
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                database_files.try_create_private_file(self.path)
        return database_files.get_file_identity(self.path)

    @contextmanager
    def _open_write_connection(self) -> Iterator[sqlite3.Connection]:
        file_identity = self._ensure_file_exists()
        try:
            # Closing the connection rolls back an uncommitted transaction.
            with closing(open_connection(self.path, self._busy_handler)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            self._quarantine_or_raise(error, file_identity)
            quarantine_path = self.corrupt_file_path or self.path.parent
            raise DatabaseCorruptError(
                f"Your words were damaged, and are now in {quarantine_path}."
            ) from error

    def _quarantine_or_raise(self, error: Exception, file_identity: object) -> None:
        """Quarantine the file if `error` indicates corruption, else raise UserDictionaryError."""
        is_decode_error = isinstance(error, UnicodeDecodeError) or "decode to UTF-8" in str(error)
        if get_sqlite_error_code(error) not in _CORRUPTION_ERROR_CODES and not is_decode_error:
            raise self._wrap_database_error(error) from error
        with self._lock, wrap_os_error(f"set the damaged {self.path} aside", UserDictionaryError):
            is_same_file = file_identity in (
                database_files.get_file_identity(self.path),
                database_files.get_file_identity(self.path, include_mtime=True),
            )
            self._close_read_connection()
            if is_same_file:  # Otherwise another process has already quarantined it.
                with suppress(FileNotFoundError):
                    self.corrupt_file_path = database_files.quarantine_database(self.path)

    def _wrap_database_error(self, error: Exception) -> UserDictionaryError:
        return UserDictionaryError(f"Cannot use your words in {self.path}: {error}.")

    def _truncate_wal(
        self, connection: sqlite3.Connection, timeout_seconds: float | None = None
    ) -> None:
        """Checkpoint and truncate the WAL, whose old pages may contain deleted words."""

        def run_checkpoint() -> None:
            [(is_busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if is_busy:
                raise DatabaseBusyError

        self.retry_while_busy(run_checkpoint, timeout_seconds)
