"""The event loop protocol of the engine, with timers and signals. asyncio's loop satisfies it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol


class TimerHandle(Protocol):
    def cancel(self) -> None: ...


class EventLoop(Protocol):
    def time(self) -> float: ...

    def call_later(self, delay: float, callback: Callable[[], object], /) -> TimerHandle: ...

    def call_soon_threadsafe(self, callback: Callable[..., object], /, *arguments: Any) -> object:
        """Schedule `callback(*arguments)`. This is the only thread-safe method."""


class ScopedEventLoop:
    """An EventLoop that schedules on `loop`, and discards its pending callbacks once closed."""

    def __init__(self, loop: EventLoop) -> None:
        self._loop = loop
        self._is_closed = False

    def time(self) -> float:
        return self._loop.time()

    def call_later(self, delay: float, callback: Callable[[], object], /) -> TimerHandle:
        return self._loop.call_later(delay, partial(self._run_callback, callback))

    def call_soon_threadsafe(self, callback: Callable[..., object], /, *arguments: Any) -> object:
        return self._loop.call_soon_threadsafe(self._run_callback, callback, *arguments)

    def close(self) -> None:
        self._is_closed = True

    def _run_callback(self, callback: Callable[..., object], *arguments: Any) -> None:
        if not self._is_closed:
            callback(*arguments)


class Timer:
    """A single-shot timer that calls `callback`. Restarting it cancels the pending call."""

    def __init__(self, loop: EventLoop, callback: Callable[[], object]) -> None:
        self._loop = loop
        self._callback = callback
        self._handle: TimerHandle | None = None

    def start(self, delay_seconds: float) -> None:
        self.stop()
        self._handle = self._loop.call_later(delay_seconds, self._callback)

    def stop(self) -> None:
        if self._handle:
            self._handle.cancel()
            self._handle = None


class CallbackSignal[**Arguments]:
    """Calls its listeners synchronously, in connection order, in the event loop's thread."""

    def __init__(self) -> None:
        self._listeners: list[Callable[Arguments, object]] = []

    def connect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.append(listener)

    def disconnect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.remove(listener)

    @contextmanager
    def subscribe_listener(self, listener: Callable[Arguments, object]) -> Iterator[None]:
        """Keep `listener` connected until the context exits."""
        self.connect(listener)
        try:
            yield
        finally:
            self.disconnect(listener)

    def emit(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        for listener in self._listeners.copy():
            if listener in self._listeners:
                listener(*arguments, **keywords)
