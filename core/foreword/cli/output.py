"""Progress and error output on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from foreword.concurrency.progress import JobStage, ProgressCallback
from foreword.documents.encoding import ENCODINGS, AmbiguousEncodingError
from foreword.errors import ForewordError

_ERASE_LINE_SEQUENCE = "\r" + " " * 40 + "\r"


@contextmanager
def open_progress_line() -> Iterator[ProgressCallback]:
    """Yield a callback that shows progress in the status line, which is erased on exit."""
    try:
        yield _show_progress
    finally:
        show_status("")


def _show_progress(stage: JobStage, fraction: float) -> None:
    show_status(f"{stage.get_overall_progress(fraction):4.0%}  {stage.value}")


def show_status(status: str) -> None:
    """Replace the status line on a terminal. An empty `status` erases it."""
    if sys.stderr.isatty():
        print(_ERASE_LINE_SEQUENCE + status, end="", file=sys.stderr, flush=True)


def print_error(error: ForewordError, prefix: str = "") -> None:
    hint = ""
    if isinstance(error, AmbiguousEncodingError):
        codec = ENCODINGS[error.detected_encoding].codec
        hint = f" Name it with --encoding, as in --encoding {codec}"
    print(f"foreword: {prefix}{error}{hint}", file=sys.stderr)


def print_skipped_files(errors: Iterable[ForewordError]) -> None:
    for error in errors:
        print_error(error, "skipped: ")
