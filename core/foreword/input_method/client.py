"""The relay's IPC client for the main process, which may be busy, unresponsive or terminated."""

import time
from collections.abc import Callable
from typing import Protocol

from foreword.input_method.protocol import HEARTBEAT, CandidateUpdate, InputState

RESPONSE_TIMEOUT_SECONDS = 0.1
"""Maximum time that a commit key blocks on the main process. No other key blocks."""


class MessagePipe(Protocol):
    """The subset of `multiprocessing.connection.Connection` that the relay uses."""

    def send(self, message: object, /) -> None: ...

    def recv(self) -> object: ...

    def poll(self, timeout: float = 0, /) -> bool: ...


class EngineClient:
    """Sends input states to the main process, and passes each received message to `on_message`.

    A queued state is sent only when no response is pending, so the pipe never fills and blocks.
    """

    def __init__(self, pipe: MessagePipe, on_message: Callable[[object], None]) -> None:
        self._pipe = pipe
        self._on_message = on_message
        self._sent_state = self._queued_state = InputState()
        self._pending_response_count = 0
        self._has_timed_out = False

    def queue_state(self, state: InputState) -> None:
        """Store `state` for the next `flush_state` call, replacing any queued state."""
        self._queued_state = state

    def flush_state(self) -> None:
        """Send the queued state if it has changed and no response is pending.

        The backend calls this after forwarding a key, because prediction could delay that key.
        """
        if not self._pending_response_count and self._queued_state != self._sent_state:
            self._send_state(self._queued_state)

    def send_request(self, state: InputState) -> CandidateUpdate | None:
        """Send `state` and return its response, or None after RESPONSE_TIMEOUT_SECONDS.

        After a timeout, returns None immediately until all pending responses have arrived.
        """
        if self._has_timed_out:
            return None
        self._send_state(state)
        deadline = time.monotonic() + RESPONSE_TIMEOUT_SECONDS
        while self._pipe.poll(max(deadline - time.monotonic(), 0)):
            message = self.receive_message()
            if not self._pending_response_count and isinstance(message, CandidateUpdate):
                return message
        self._has_timed_out = True
        return None

    def read_messages(self) -> None:
        """Dispatch all available messages, then flush the queued state.

        Raises EOFError or OSError if the main process has exited.
        """
        while self._pipe.poll():
            self.receive_message()
        self.flush_state()

    def send_heartbeat(self) -> None:
        self._pipe.send(HEARTBEAT)

    def receive_message(self) -> object:
        """Receive, dispatch and return one message. Raises EOFError on an exit request."""
        message = self._pipe.recv()
        if message is None:
            raise EOFError
        if message == HEARTBEAT:
            self.send_heartbeat()
        elif isinstance(message, CandidateUpdate) and message.is_response:
            self._pending_response_count -= 1
            if self._pending_response_count <= 0:
                self._has_timed_out = False
        self._on_message(message)
        return message

    def _send_state(self, state: InputState) -> None:
        self._sent_state = state._replace(commit_request=None)
        self._pending_response_count += 1
        self._pipe.send(state)
