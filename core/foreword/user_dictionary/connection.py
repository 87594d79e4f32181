"""Connections to the user database: validation, schema migration, and retries while it is busy."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from foreword.errors import UserDictionaryError
from foreword.storage.paths import format_read_only_uri
from foreword.user_dictionary import database_files

APPLICATION_ID = int.from_bytes(b"FWME")
SCHEMA_VERSION = 3
"""The number of migrations in schema.py."""
BUSY_TIMEOUT_SECONDS = 300.0
"""Maximum wait for a database lock. It exceeds the time to write the largest topic."""

_RETRY_DELAY_SECONDS = 0.005

BusyHandler = Callable[[float], None]
"""Called on the waiting thread between retries, with the elapsed time in seconds.

It may raise DatabaseBusyError to cancel the wait.
"""


class DatabaseBusyError(UserDictionaryError):
    """Another process holds a lock on the database. The operation can be retried."""

    def __init__(self) -> None:
        super().__init__("Another program is busy with your words. Try again when it has finished.")


class DatabaseCorruptError(UserDictionaryError):
    """A write detected corruption. The file is quarantined; the next write creates a new one."""


def get_sqlite_error_code(error: Exception) -> int:
    """Return the primary SQLite result code of `error`, or 0 if it has none."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def retry_while_busy[Result](
    operation: Callable[[], Result],
    timeout_seconds: float | None = None,
    busy_handler: BusyHandler | None = None,
) -> Result:
    """Call `operation` until the database is no longer locked, and return its result.

    Raises DatabaseBusyError after `timeout_seconds` (default: BUSY_TIMEOUT_SECONDS). SQLite's
    busy_timeout is not used, because it skips some locks and Ctrl+C cannot interrupt it.
    """
    start_time = time.monotonic()
    while True:
        try:
            return operation()
        except (sqlite3.OperationalError, DatabaseBusyError) as error:
            is_busy = get_sqlite_error_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
            if not is_busy and not isinstance(error, DatabaseBusyError):
                raise
            elapsed_seconds = time.monotonic() - start_time
            max_seconds = BUSY_TIMEOUT_SECONDS if timeout_seconds is None else timeout_seconds
            if elapsed_seconds >= max_seconds:
                raise DatabaseBusyError from error
        if busy_handler:
            busy_handler(elapsed_seconds)
        time.sleep(_RETRY_DELAY_SECONDS)


def open_connection(path: Path, busy_handler: BusyHandler | None) -> sqlite3.Connection:
    """Return a writable connection to the database at `path`, validated and migrated."""
    if not os.access(path, os.W_OK):  # Otherwise SQLite would create read-only sidecar files.
        raise UserDictionaryError(f"Cannot change your words: {path} is read-only.")
    database_files.create_private_wal(path)
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(closing(_connect_sqlite(str(path))))
        retry_while_busy(
            lambda: _initialize_connection(connection, path), busy_handler=busy_handler
        )
        cleanup.pop_all()
    return connection


def open_in_memory_copy(path: Path, busy_handler: BusyHandler | None) -> sqlite3.Connection:
    """Return a connection to a migrated in-memory copy of the database at `path`.

    This is for a read-only or full disk, where SQLite cannot create the sidecar files that even a
    reader needs.
    """
    uri = format_read_only_uri(path, is_immutable=not database_files.has_journal(path))
    with ExitStack() as cleanup, closing(_connect_sqlite(uri, is_uri=True)) as file_connection:
        memory_connection = cleanup.enter_context(closing(_connect_sqlite(":memory:")))
        retry_while_busy(
            lambda: _validate_database(file_connection, path), busy_handler=busy_handler
        )
        file_connection.backup(memory_connection)
        _migrate_schema(memory_connection)
        cleanup.pop_all()
    return memory_connection


def _connect_sqlite(name: str, is_uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        name, timeout=0, isolation_level=None, check_same_thread=False, uri=is_uri
    )


def _initialize_connection(connection: sqlite3.Connection, path: Path) -> None:
    # These pragmas overwrite deleted words, and keep all words out of temporary files.
    connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
    _validate_database(connection, path)
    if _fetch_scalar(connection, "PRAGMA journal_mode") != "wal":
        # In WAL mode a write does not block readers, but the WAL cannot be shared between hosts.
        if database_files.is_on_network_drive(path):
            connection.execute("PRAGMA cache_spill = OFF")  # Then only a commit blocks readers.
        else:
            _fetch_scalar(connection, "PRAGMA journal_mode = WAL")
            database_files.create_private_wal(path)
    _migrate_schema(connection)


def _validate_database(connection: sqlite3.Connection, path: Path) -> None:
    """Raise UserDictionaryError for another application's database or a newer schema version."""
    is_empty = not _fetch_scalar(connection, "SELECT count(*) FROM sqlite_schema")
    if not is_empty and _fetch_scalar(connection, "PRAGMA application_id") != APPLICATION_ID:
        raise UserDictionaryError(f"{path} is not a Foreword personal database.")
    if int(_fetch_scalar(connection, "PRAGMA user_version")) > SCHEMA_VERSION:
        raise UserDictionaryError(f"{path} was made by a newer Foreword. Update to use it.")


def _migrate_schema(connection: sqlite3.Connection) -> None:
    if _fetch_scalar(connection, "PRAGMA user_version") == SCHEMA_VERSION:
        return
    from sqlite_utils import Database  # Deferred import: it is slow to load and rarely needed.

    from foreword.user_dictionary.schema import migrations

    database = Database(connection, execute_plugins=False)
    with connection:
        database.execute("BEGIN IMMEDIATE")  # Another process may be migrating concurrently.
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        try:
            migrations.apply(database)
        except (LookupError, TypeError, ValueError) as error:  # _sqlite_migrations is corrupt.
            raise UserDictionaryError(
                "Your words are too damaged to be brought up to date."
            ) from error
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _fetch_scalar(connection: sqlite3.Connection, sql: str) -> int | str:
    value: int | str = connection.execute(sql).fetchall()[0][0]
    return value
