"""Asynchronous database writes. One thread runs them in order, and retries while it is busy."""

import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from foreword.errors import ForewordError
from foreword.user_dictionary.connection import (
    BusyHandler,
    DatabaseBusyError,
    DatabaseCorruptError,
    retry_while_busy,
)

_POLL_TIMEOUT_SECONDS = 0.02


class WriteQueue:
    """A FIFO queue of writes. Its worker thread calls `on_error` with each failure's message."""

    def __init__(self, on_error: Callable[[str], object]) -> None:
        self._on_error = on_error
        self._executor = ThreadPoolExecutor(
            max_workers=1, thread_name_prefix="user_dictionary", initializer=self._register_thread
        )
        self._worker_thread: threading.Thread | None = None
        self._last_future: Future[None] | None = None
        self._is_closing = False

    def submit_write(
        self, write: Callable[[], object], on_complete: Callable[[bool], None] = lambda _: None
    ) -> Future[None]:
        """Queue `write`, and return its future.

        `on_complete` is called with whether the write succeeded, before the future completes.
        """
        self._last_future = future = self._executor.submit(self._run_write, write, on_complete)
        return future

    def flush_writes(self, busy_handler: BusyHandler | None) -> None:
        """Wait for all submitted writes.

        On the worker thread this returns immediately, because all earlier writes have completed.
        """
        future = self._last_future

        def raise_if_pending() -> None:
            if future and not future.done() and wait([future], _POLL_TIMEOUT_SECONDS).not_done:
                raise DatabaseBusyError

        if threading.current_thread() is not self._worker_thread:
            retry_while_busy(raise_if_pending, busy_handler=busy_handler)

    def close(self) -> None:
        """Wait for the queued writes. If one of them times out, the remainder are cancelled."""
        self._is_closing = True
        self._executor.shutdown()

    def _register_thread(self) -> None:
        self._worker_thread = threading.current_thread()

    def _run_write(self, write: Callable[[], object], on_complete: Callable[[bool], None]) -> None:
        has_succeeded = False
        try:
            try:
                self._retry_write(write)
            except DatabaseCorruptError as error:
                self._on_error(str(error))
                self._retry_write(write)
            has_succeeded = True
        except ForewordError as error:
            self._on_error(str(error))
            raise
        except Exception as error:  # Report bugs here, because the future would hide them.
            sys.excepthook(type(error), error, error.__traceback__)
            raise
        finally:
            on_complete(has_succeeded)

    def _retry_write(self, write: Callable[[], object]) -> None:
        """Call `write` again after each busy timeout, unless the queue is closing."""
        while True:
            try:
                write()
                return
            except DatabaseBusyError:
                if self._is_closing:
                    self._executor.shutdown(wait=False, cancel_futures=True)
                    raise


class PendingEntries[Entry]:
    """Dictionary entries by word that are not on disk, because their write is queued or failed.

    `all_entries` and `failed_entries` are replaced and never mutated, so any thread may read them.
    """

    def __init__(self) -> None:
        self.all_entries: dict[str, Entry] = {}
        self.failed_entries: dict[str, Entry] = {}
        self._queued_batches: list[dict[str, Entry]] = []
        self._lock = threading.Lock()

    def enqueue_entries(self, entries: dict[str, Entry]) -> None:
        with self._lock:
            self._queued_batches.append(entries)
            self._publish_entries(self.failed_entries)

    def complete_write(self, is_saved: bool) -> None:
        """Dequeue the oldest batch, and add it to `failed_entries` unless it `is_saved`."""
        with self._lock:
            batch = self._queued_batches.pop(0)
            self._publish_entries(self.failed_entries if is_saved else self.failed_entries | batch)

    def discard_failed_entries(self, words: Iterable[str]) -> None:
        with self._lock:
            remaining_words = self.failed_entries.keys() - words
            self._publish_entries({word: self.failed_entries[word] for word in remaining_words})

    def _publish_entries(self, failed_entries: dict[str, Entry]) -> None:
        self.failed_entries = failed_entries
        self.all_entries = {
            word: entry
            for batch in (failed_entries, *self._queued_batches)
            for word, entry in batch.items()
        }
