"""The application log. Entries must not contain user text, so exception messages are omitted."""

import logging
from contextlib import suppress
from datetime import datetime

from foreword.storage import paths
from foreword.storage.atomic_write import create_private_file
from foreword.version import __version__

MAX_LOG_BYTES = 10**6
"""File size at which the log is truncated before the next entry is written."""


def append_log_entry(level: int, message: str) -> None:
    """Write `message` to the log, which only the user can read. Raises OSError on failure.

    The file is opened for each entry, because several processes share it. RotatingFileHandler keeps
    it open, which prevents another process from rotating it on Windows.
    """
    path = paths.get_log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        create_private_file(path)
    header = f"{datetime.now():%Y-%m-%d %H:%M:%S} Foreword {__version__}"
    mode = "a" if path.stat().st_size < MAX_LOG_BYTES else "w"
    with path.open(mode, encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{header} {logging.getLevelName(level)}: {message.rstrip()}\n")


class _LogFileHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A full or read-only disk must not fail the logged operation.
            append_log_entry(record.levelno, record.getMessage())


_LOG_HANDLER = _LogFileHandler()


def enable_file_logging(level: int) -> None:
    """Send the `foreword` logger's records of `level` and above to the log file.

    Other libraries' records are excluded, since they may quote user text.
    """
    logger = logging.getLogger("foreword")
    logger.setLevel(level)
    logger.addHandler(_LOG_HANDLER)
