"""Preserves the order of typed text in a client that handles key events re-entrantly.

Such a client dispatches later keys while it waits for the reply to one, and applies the unhandled
keys in reverse order as its stack unwinds. Committed text is applied on arrival, so every character
is committed instead of forwarded. Keys such as Tab and Backspace must be forwarded, so subsequent
characters are queued until the client reports that key's effect.
"""

import math
from collections import deque
from collections.abc import Callable

from foreword.concurrency.event_loop import EventLoop, Timer
from foreword.input_method.key_bindings import KeyPress

_POLL_INTERVAL_SECONDS = 0.02
_EFFECT_TIMEOUT_SECONDS = 0.5
"""Maximum queueing delay after a forwarded key that has no reported effect, such as Ctrl+C."""


class KeySequencer:
    """Queues character keys while a forwarded key is in progress.

    `commit_key` commits one character key. `request_report` makes the client report its text.
    """

    def __init__(
        self,
        loop: EventLoop,
        commit_key: Callable[[KeyPress], None],
        request_report: Callable[[], None],
    ) -> None:
        self._clock = loop.time
        self._commit_key = commit_key
        self._request_report = request_report
        self._timer = Timer(loop, self._poll_client)
        self._queue: deque[KeyPress] = deque()
        self._blocked_until = -math.inf
        self._unreported_commit_count = 0

    def submit_key(self, key: KeyPress) -> None:
        """Commit `key` immediately, or after the last forwarded key has taken effect."""
        self._queue.append(key)
        if self._clock() >= self._blocked_until:
            self.flush_keys()
        elif len(self._queue) == 1:
            self._timer.start(_POLL_INTERVAL_SECONDS)

    def flush_keys(self) -> None:
        self._timer.stop()
        while self._queue:
            self._commit_key(self._queue.popleft())

    def record_forwarded_key(self) -> None:
        self._blocked_until = self._clock() + _EFFECT_TIMEOUT_SECONDS

    def record_commit(self) -> None:
        self._unreported_commit_count += 1

    def record_text_report(self) -> None:
        """Attribute a text report to an unreported commit, or else to the forwarded key.

        The client sends one report after each commit.
        """
        if self._unreported_commit_count:
            self._unreported_commit_count -= 1
        else:
            self._blocked_until = -math.inf

    def record_focus_in(self) -> None:
        self._blocked_until = -math.inf
        self._unreported_commit_count = 0

    def _poll_client(self) -> None:
        if self._clock() < self._blocked_until:
            self._request_report()
            self._timer.start(_POLL_INTERVAL_SECONDS)
            return
        if self._blocked_until != -math.inf:
            # The wait timed out. A field with a length limit or a filter can ignore a commit.
            self._unreported_commit_count = 0
        self.flush_keys()
