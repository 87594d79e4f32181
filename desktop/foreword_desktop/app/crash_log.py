"""Logging of uncaught exceptions, without any user text."""

import logging
import traceback
from pathlib import Path

from foreword.storage.log_file import append_log_entry


def log_exception(error: BaseException) -> None:
    """Log the type and stack of `error`, but not its message, which may quote user text.

    It works before logging is configured, and raises OSError if the log cannot be written.
    """
    lines = [type(error).__name__]
    for frame in traceback.extract_tb(error.__traceback__):
        lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}")
    append_log_entry(logging.ERROR, "\n".join(lines))
