"""Worker processes that communicate with their parent through a pipe.

WorkerProcess manages one child, and logs its starts, restarts, exits and timeouts.
`run_in_subprocess` uses it to run one cancellable job with progress reporting.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import psutil

from foreword.concurrency.progress import JobStage, ProgressCallback
from foreword.errors import ForewordError, format_error_cause
from foreword.storage.atomic_write import (
    delete_orphaned_temporary_files,
    delete_process_temporary_files,
)

if sys.platform == "win32":
    PipeEndpoint = multiprocessing.connection.PipeConnection
else:
    PipeEndpoint = multiprocessing.connection.Connection

_LOGGER = logging.getLogger(__name__)
_POLL_INTERVAL_SECONDS = 0.05
"""Interval between cancellation checks, and minimum interval between progress messages."""
_EXIT_CODE_TIMEOUT_SECONDS = 0.5
"""Maximum wait for a child that has closed its pipe, so that its own exit code is logged."""

_failed_worker_names: set[str] = set()
"""Workers whose last process exited unexpectedly or timed out. Their next start is a restart."""


class WorkerProcess:
    """The parent's handle to a child process and its pipe."""

    def __init__[*Arguments](
        self,
        name: str,
        target: Callable[[PipeEndpoint, *Arguments], object],
        *arguments: *Arguments,
    ) -> None:
        """Spawn a daemon process that calls `target(pipe, *arguments)`.

        `name` is logged, so it must not contain user text. Arguments and messages are never logged.
        """
        context = multiprocessing.get_context("spawn")
        self._name = name
        self.pipe, child_pipe = context.Pipe()
        self.process = context.Process(target=target, args=(child_pipe, *arguments), daemon=True)
        self.process.start()
        child_pipe.close()
        self._listener: threading.Thread | None = None
        self._is_exit_expected = False
        self._has_crashed = False
        self._log_event(logging.INFO, "restarted" if name in _failed_worker_names else "started")
        _failed_worker_names.discard(name)

    def send_message(self, message: object) -> None:
        """Send `message`, or drop it if the child has exited. `receive_message` reports exits."""
        with suppress(OSError):
            self.pipe.send(message)

    def wait_for_message(self, timeout_seconds: float | None) -> bool:
        """Wait until `receive_message` would not block. Return False after `timeout_seconds`."""
        # Also wait on the sentinel: on Windows, the pipe stays open if the child exits at startup.
        return bool(wait([self.pipe, self.process.sentinel], timeout_seconds))

    def receive_message(self) -> Any:
        """Wait for the next message and return it. Raises EOFError if the child has exited."""
        with suppress(EOFError, OSError):
            if self.wait_for_message(None) and self.pipe.poll():
                return self.pipe.recv()
        if not self._is_exit_expected:
            self._has_crashed = True
            wait([self.process.sentinel], _EXIT_CODE_TIMEOUT_SECONDS)
        raise EOFError

    def start_listener(
        self, on_message: Callable[[Any], object], on_exit: Callable[[], object]
    ) -> None:
        """Start a thread that calls `on_message` with each message, and finally `on_exit`."""

        def forward_messages() -> None:
            with suppress(EOFError):
                while True:
                    on_message(self.receive_message())
            on_exit()

        self._listener = threading.Thread(target=forward_messages, daemon=True)
        self._listener.start()

    def request_exit(self) -> None:
        """Send None, which tells the child to clean up and exit."""
        self._is_exit_expected = True
        self.send_message(None)

    def kill_after_timeout(self, reason: str) -> None:
        """Log a timeout once, and kill the child. `reason` must not contain user text."""
        if not self._is_exit_expected:
            self._is_exit_expected = True
            self._log_failure(f"timed out: {reason}")
        self.process.kill()

    def stop(self, exit_timeout_seconds: float = 0) -> None:
        """Wait up to `exit_timeout_seconds` for the child to exit, then kill it."""
        self._is_exit_expected = True
        self.process.join(exit_timeout_seconds)
        self.process.kill()
        self.process.join()

    def close(self, exit_timeout_seconds: float = 0) -> None:
        """Stop the child as `stop` does, join the listener thread, and close the pipe."""
        self.stop(exit_timeout_seconds)
        if self._listener:
            self._listener.join()
        self.pipe.close()
        if self._has_crashed:
            self._log_failure(f"exited unexpectedly with code {self.process.exitcode}")

    def _log_failure(self, event: str) -> None:
        _failed_worker_names.add(self._name)
        self._log_event(logging.WARNING, event)

    def _log_event(self, level: int, event: str) -> None:
        _LOGGER.log(level, 'Worker "%s" (pid %s) %s', self._name, self.process.pid, event)


def run_in_subprocess[Result](
    name: str,
    job_function: Callable[[ProgressCallback], Result],
    output_directory: Path,
    report_progress: ProgressCallback,
    is_cancelled: Callable[[], bool],
) -> Result | None:
    """Run `job_function` in a child process. Return its result, or None if it was cancelled.

    The job's leftover temporary files are deleted from `output_directory`.
    """
    worker = WorkerProcess(name, _run_job_in_child, name, job_function, output_directory)
    try:
        while not is_cancelled():
            if worker.wait_for_message(_POLL_INTERVAL_SECONDS):
                stage, value = worker.receive_message()
                if isinstance(value, ForewordError):
                    raise value
                if stage is None:
                    result: Result = value
                    return result
                report_progress(stage, value)
    except EOFError as error:
        raise ForewordError(f"{name} was stopped by the system; it may lack memory.") from error
    finally:
        worker.close()
        delete_orphaned_temporary_files(output_directory)
    return None


def configure_child_process() -> None:
    """Lower this process's priority to keep typing responsive, and leave SIGINT to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))


def _run_job_in_child(
    pipe: PipeEndpoint,
    name: str,
    job_function: Callable[[ProgressCallback], object],
    output_directory: Path,
) -> None:
    """Send (stage, fraction) for each progress report, and finally (None, result or error)."""
    configure_child_process()
    threading.Thread(target=_exit_with_parent, args=(output_directory,), daemon=True).start()
    try:
        result = job_function(
            _throttle_progress(lambda stage, fraction: pipe.send((stage, fraction)))
        )
    except ForewordError as error:
        result = error
    except Exception as error:
        result = ForewordError(
            f"{name} failed: {type(error).__name__}: {format_error_cause(error)}."
        )
    with suppress(ConnectionError):
        pipe.send((None, result))


def _throttle_progress(report_progress: ProgressCallback) -> ProgressCallback:
    """Return a rate-limited `report_progress`. A stage's start and completion are never dropped."""
    last_stage = None
    last_report_time = 0.0

    def report_if_due(stage: JobStage, fraction: float) -> None:
        nonlocal last_stage, last_report_time
        if (
            stage != last_stage
            or fraction == 1
            or time.monotonic() > last_report_time + _POLL_INTERVAL_SECONDS
        ):
            last_stage = stage
            last_report_time = time.monotonic()
            report_progress(stage, fraction)

    return report_if_due


def _exit_with_parent(output_directory: Path) -> None:
    """Block until the parent exits, then delete this process's temporary files and exit."""
    if parent := multiprocessing.parent_process():
        parent.join()
        delete_process_temporary_files(output_directory)
        os._exit(1)
