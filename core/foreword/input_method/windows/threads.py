"""Runs blocking operations on background threads, which wake the hook thread with each result."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from foreword.input_method.client import MessagePipe
from foreword.input_method.windows.field_snapshot import FieldSnapshot

SnapshotReader = Callable[[], FieldSnapshot]


class ThreadedPipe:
    """A `NonBlockingPipe` that wraps `pipe` with a receiver thread and a sender thread.

    Sending can block too: a Windows pipe buffers 8 kB, and an InputState can be larger.
    """

    def __init__(
        self,
        pipe: MessagePipe,
        wait_for_events: Callable[[float], None],
        wake_thread: Callable[[], None],
    ) -> None:
        self._pipe = pipe
        self._wait_for_events = wait_for_events
        self._wake_thread = wake_thread
        self._receive_queue: deque[object] = deque()
        self._send_queue: SimpleQueue[object] = SimpleQueue()
        for target in (self._receive_messages, self._send_messages):
            threading.Thread(target=target, daemon=True).start()

    @property
    def pending_messages(self) -> list[object]:
        return list(self._receive_queue.copy())

    def send(self, message: object) -> None:
        self._send_queue.put(message)

    def recv(self) -> object:
        return self._receive_queue.popleft()

    def poll(self, timeout: float = 0) -> bool:
        deadline = time.monotonic() + timeout
        while not self._receive_queue and (remaining_seconds := deadline - time.monotonic()) > 0:
            self._wait_for_events(remaining_seconds)
        return bool(self._receive_queue)

    def _receive_messages(self) -> None:
        """Queue each received message, and then None when the pipe closes."""
        with suppress(EOFError, OSError):
            while True:
                self._receive_queue.append(self._pipe.recv())
                self._wake_thread()
        self._receive_queue.append(None)
        self._wake_thread()

    def _send_messages(self) -> None:
        with suppress(OSError):  # The receiver thread reports a closed pipe.
            while True:
                self._pipe.send(self._send_queue.get())


class ThreadedFieldPoller:
    """A `FieldPoller` that reads snapshots on a background thread."""

    def __init__(
        self, create_reader: Callable[[], SnapshotReader], wake_thread: Callable[[], None]
    ) -> None:
        """Start the thread, and block until `create_reader` has returned on that thread."""
        self._request_delays: SimpleQueue[float] = SimpleQueue()
        self._responses: SimpleQueue[FieldSnapshot | Exception] = SimpleQueue()
        threading.Thread(
            target=self._serve_requests, args=(create_reader, wake_thread), daemon=True
        ).start()
        self._receive_response()

    def request_snapshot(self, delay_seconds: float) -> None:
        self._request_delays.put(delay_seconds)

    def poll_snapshot(self) -> FieldSnapshot | None:
        return None if self._responses.empty() else self._receive_response()

    def _receive_response(self) -> FieldSnapshot:
        if isinstance(response := self._responses.get(), Exception):
            raise response
        return response

    def _serve_requests(
        self, create_reader: Callable[[], SnapshotReader], wake_thread: Callable[[], None]
    ) -> None:
        try:
            read_snapshot = create_reader()
            self._responses.put(FieldSnapshot())
            while True:
                time.sleep(self._request_delays.get())
                self._responses.put(read_snapshot())
                wake_thread()
        except Exception as error:
            # The hook thread re-raises `error` and exits, and the supervisor restarts the relay.
            self._responses.put(error)
