"""A cancellable background thread for a long-running job, with progress and a time estimate."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from foreword.concurrency.event_loop import CallbackSignal, EventLoop
from foreword.concurrency.progress import JobStage, ProgressCallback
from foreword.errors import ForewordError, format_error_cause
from foreword.utils.units import format_duration

JobFunction = Callable[[ProgressCallback, Callable[[], bool]], object]
"""A job's body. It is called with a progress callback and an `is_cancelled` predicate."""

_MIN_ESTIMATION_SECONDS = 1.5
"""Minimum elapsed time before the remaining time is estimated."""


class _ProgressBaseline(NamedTuple):
    """The point from which the rate of progress is measured."""

    monotonic_seconds: float
    fraction: float


class BackgroundJob:
    """Runs one JobFunction at a time in a thread, and emits its signals in the loop's thread."""

    def __init__(self, loop: EventLoop, initial_stage: JobStage) -> None:
        self.progress_changed = CallbackSignal[[]]()
        self.finished = CallbackSignal[Any]()
        """Emitted with the job's result, a ForewordError, or None if the job was cancelled."""
        self.stage = initial_stage
        self.progress_fraction = 0.0
        self._loop = loop
        self._thread: threading.Thread | None = None
        self._cancel_event = threading.Event()
        self._baseline: _ProgressBaseline | None = None

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    @property
    def stage_label(self) -> str:
        return str(self.stage.value)

    def start_job(self, job_function: JobFunction, initial_stage: JobStage) -> None:
        """Cancel any running job, and start `job_function` in a new thread."""
        self.cancel()
        self._cancel_event.clear()
        self.stage = initial_stage
        self.progress_fraction = 0.0
        self._baseline = None
        self._thread = threading.Thread(target=self._run_job, args=(job_function,))
        self._thread.start()
        self.progress_changed.emit()

    def finalize_result(self, result: object) -> object:
        """Return the argument for `finished`. This subclass hook runs in the loop's thread."""
        return result

    def cancel(self) -> None:
        """Cancel the running job, and block until it has stopped and cleaned up."""
        if thread := self._thread:
            self._cancel_event.set()
            thread.join()
            self._handle_completion(thread, None)

    def format_remaining_time(self) -> str:
        """Return the time estimate to append to the percentage, or "" if there is none yet.

        The estimate covers the current progress bar, which all stages of a build share.
        """
        if self._baseline is None:
            return ""
        elapsed_seconds = time.monotonic() - self._baseline.monotonic_seconds
        fraction_delta = self.progress_fraction - self._baseline.fraction
        if elapsed_seconds < _MIN_ESTIMATION_SECONDS or fraction_delta <= 0:
            return ""
        remaining_seconds = elapsed_seconds / fraction_delta * (1 - self.progress_fraction)
        return f" · {format_duration(remaining_seconds)} left"

    def _run_job(self, job_function: JobFunction) -> None:
        thread = threading.current_thread()

        def report_progress(stage: JobStage, fraction: float) -> None:
            self._loop.call_soon_threadsafe(self._handle_progress, thread, stage, fraction)

        try:
            result = job_function(report_progress, self._cancel_event.is_set)
        except ForewordError as error:
            result = error
        except OSError as error:
            result = ForewordError(f"The work could not be started: {format_error_cause(error)}.")
        self._loop.call_soon_threadsafe(self._handle_completion, thread, result)

    def _handle_progress(self, thread: threading.Thread, stage: JobStage, fraction: float) -> None:
        if thread is not self._thread:
            return
        is_new_progress_bar = stage != self.stage and (
            stage.has_own_progress_bar or self.stage.has_own_progress_bar
        )
        self.stage = stage
        self.progress_fraction = stage.get_overall_progress(fraction)
        # A resumed download jumps from 0 to its previous offset, which must not count as speed.
        if (
            is_new_progress_bar
            or self._baseline is None
            or (stage.is_resumable and self._baseline.fraction == 0)
        ):
            self._baseline = _ProgressBaseline(time.monotonic(), self.progress_fraction)
        self.progress_changed.emit()

    def _handle_completion(self, thread: threading.Thread, result: object) -> None:
        if thread is self._thread:
            self._thread = None
            self.finished.emit(self.finalize_result(result))
