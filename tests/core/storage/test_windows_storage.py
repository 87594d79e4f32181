"""UNC paths and sharing violations. The violations are real on Windows, and simulated elsewhere."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest

from foreword.storage import atomic_write
from foreword.storage.paths import format_read_only_uri

ERROR_SHARING_VIOLATION = 32


def test_unc_server_is_encoded_in_the_uri_path():
    path = PureWindowsPath(r"\\server\share\my model.foreword")
    uri_parts = urlsplit(format_read_only_uri(path, is_immutable=True))
    assert uri_parts.netloc == ""
    assert unquote(uri_parts.path) == str(path)


def test_path_with_two_leading_separators_opens_read_only(tmp_path):
    path = tmp_path / "50%41 #1 & é.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE words (word)")
    prefixed_path = Path(f"\\\\?\\{path}" if os.name == "nt" else f"/{path}")
    uri = format_read_only_uri(prefixed_path, is_immutable=True)
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        assert connection.execute("SELECT * FROM words").fetchall() == []
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("DROP TABLE words")


@pytest.fixture
def lock_file(monkeypatch):
    """A function that keeps `path` open for `retry_count` retries, as a virus scanner would.

    It returns the list to which the retry delays are appended, in seconds.
    """
    delays = []
    open_files = []
    original_replace = Path.replace

    def replace_unless_open(source_path, target_path):
        if open_files and not open_files[0].closed:
            error = PermissionError("in use")
            error.winerror = ERROR_SHARING_VIOLATION
            raise error
        return original_replace(source_path, target_path)

    def lock_file(path, retry_count):
        def record_delay(seconds):
            delays.append(seconds)
            if len(delays) == retry_count:
                open_files[0].close()

        open_files.append(path.open("rb"))
        monkeypatch.setattr(atomic_write, "time", SimpleNamespace(sleep=record_delay))
        return delays

    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", replace_unless_open)
    yield lock_file
    open_files[0].close()


def test_rename_is_retried_until_the_temporary_file_is_unlocked(lock_file, tmp_path):
    with atomic_write.write_atomically(tmp_path / "letter.txt") as temporary_path:
        temporary_path.write_text("new")
        delays = lock_file(temporary_path, retry_count=3)
    assert (tmp_path / "letter.txt").read_text() == "new"
    assert len(delays) == 3


def test_rename_times_out_if_the_target_stays_locked(lock_file, tmp_path):
    target_path = tmp_path / "letter.txt"
    target_path.write_text("old")
    delays = lock_file(target_path, retry_count=1000)
    with (
        pytest.raises(PermissionError),
        atomic_write.write_atomically(target_path) as temporary_path,
    ):
        temporary_path.write_text("new")
    assert 1 < sum(delays) < 3
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target_path, "old")]
