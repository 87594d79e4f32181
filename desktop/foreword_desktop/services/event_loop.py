"""Adapter from Qt's event loop to the engine's EventLoop protocol."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimerEvent, Signal

from foreword.concurrency.event_loop import CallbackSignal


class _ScheduledCall:
    """Cancellable handle for a callback scheduled with `QtEventLoop.call_later`."""

    def __init__(self, loop: QtEventLoop, timer_id: int, callback: Callable[[], object]) -> None:
        self._loop = loop
        self._timer_id = timer_id
        self.callback = callback

    def cancel(self) -> None:
        # Qt reuses timer IDs, so the ID may now belong to another call.
        if self._loop.pending_calls.get(self._timer_id) is self:
            self._loop.killTimer(self._timer_id)
            del self._loop.pending_calls[self._timer_id]


class QtEventLoop(QObject):
    _callback_posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.pending_calls: dict[int, _ScheduledCall] = {}
        self._is_open = True
        self._callback_posted.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)

    def time(self) -> float:
        return time.monotonic()

    def call_later(self, delay: float, callback: Callable[[], object], /) -> _ScheduledCall:
        """Schedule `callback` to run after `delay` seconds, and return a handle to cancel it."""
        timer_id = self.startTimer(round(1000 * delay))
        self.pending_calls[timer_id] = _ScheduledCall(self, timer_id, callback)
        return self.pending_calls[timer_id]

    def call_soon_threadsafe(self, callback: Callable[..., object], /, *arguments: Any) -> None:
        self._callback_posted.emit(partial(callback, *arguments))

    def close(self) -> None:
        """Cancel all pending timers, and discard callbacks that are still queued."""
        self._is_open = False
        for call in list(self.pending_calls.values()):
            call.cancel()

    def timerEvent(self, event: QTimerEvent) -> None:
        if call := self.pending_calls.get(event.timerId()):
            call.cancel()
            call.callback()

    def _run_callback(self, callback: Callable[[], object]) -> None:
        if self._is_open:
            callback()


def connect_scoped[**Arguments](
    owner: QObject, signal: CallbackSignal[Arguments], listener: Callable[Arguments, object]
) -> None:
    """Connect `listener` to the engine's `signal`, and disconnect it when `owner` is destroyed."""
    signal.connect(listener)
    owner.destroyed.connect(lambda: signal.disconnect(listener))
