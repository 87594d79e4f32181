"""Reconciles forwarded keys with subsequent snapshots of the focused field.

A hook receives every key, but not its target field. A key is therefore reported to `KeyProcessor`
only after its text appears in a known non-password field. All other keys are discarded.
"""

import math
from collections.abc import Callable
from typing import Protocol

from foreword.engine.input_context import SurroundingText
from foreword.input_method.key_processor import KeyProcessor
from foreword.input_method.windows.field_snapshot import READ_TIMEOUT_SECONDS, FieldSnapshot

_DEBOUNCE_SECONDS = 0.1
"""Time after an input during which unexpected text may be a partially applied edit."""
_MIN_POLL_DELAY_SECONDS = 0.002
_MIN_IDLE_POLL_INTERVAL_SECONDS = 0.05
_MAX_IDLE_POLL_INTERVAL_SECONDS = 0.25


class FieldPoller(Protocol):
    """Reads snapshots of the focused field asynchronously."""

    def request_snapshot(self, delay_seconds: float) -> None: ...

    def poll_snapshot(self) -> FieldSnapshot | None:
        """Return the requested snapshot, or None if it is not ready."""


class TextTracker:
    """Schedules snapshots, and reports their text and the confirmed keys to `KeyProcessor`."""

    def __init__(
        self, key_processor: KeyProcessor, field_poller: FieldPoller, clock: Callable[[], float]
    ) -> None:
        self._key_processor = key_processor
        self._field_poller = field_poller
        self._clock = clock
        self._field_identity = FieldSnapshot()
        """The last snapshot, without its text and caret rectangle."""
        self._text_hash = 0
        self._pending_keys: list[str] = []
        """The text of each forwarded key that no snapshot has confirmed yet."""
        self._pending_since: float | None = None
        """Start time of the wait for an expected text change, or None if none is expected."""
        self._last_input_time = -math.inf
        self._last_read_time = -math.inf
        self._last_response_time = -math.inf
        self._is_request_in_flight = False
        self._is_snapshot_stale = False

    @property
    def is_synchronized(self) -> bool:
        """Whether a snapshot taken after the last `invalidate_snapshot` confirmed every key."""
        return not (
            self._is_snapshot_stale or self._is_request_in_flight or self._pending_since is not None
        )

    @property
    def poll_delay_seconds(self) -> float:
        """Time until the next idle poll, or infinity if none is scheduled.

        A click or a closed window raises no event, so polling continues while there are candidates.
        """
        if self._is_request_in_flight or not self._key_processor.is_tracking_cursor:
            return math.inf
        idle_seconds = self._last_response_time - self._last_input_time
        interval_seconds = min(
            max(idle_seconds, _MIN_IDLE_POLL_INTERVAL_SECONDS), _MAX_IDLE_POLL_INTERVAL_SECONDS
        )
        return self._last_response_time + interval_seconds - self._clock()

    def invalidate_snapshot(self) -> None:
        self._is_snapshot_stale = True

    def record_forwarded_key(self, text: str) -> None:
        """Record a forwarded key that types `text`. If `text` is empty, reset the state."""
        if text:
            self._pending_keys.append(text)
            self.expect_change()
        else:
            self.reset_state()
        self.invalidate_snapshot()

    def expect_change(self) -> None:
        """Record that input was sent to the field, so that its text is expected to change."""
        self._last_input_time = self._clock()
        if self._pending_since is None:
            self._pending_since = self._last_input_time

    def reset_state(self) -> None:
        """Discard the pending keys, and invalidate the key processor's cursor position."""
        self._pending_keys.clear()
        self._pending_since = None
        self._key_processor.handle_click()

    def poll_field(self) -> None:
        """Process a completed snapshot, if any, and request the next one if it is due."""
        if snapshot := self._field_poller.poll_snapshot():
            self._is_request_in_flight = False
            self._last_response_time = self._clock()
            self._process_snapshot(snapshot)
        now = self._clock()
        if self._pending_since is not None and now - self._pending_since > READ_TIMEOUT_SECONDS:
            self.reset_state()
        if not self._is_request_in_flight and (
            not self.is_synchronized or self.poll_delay_seconds <= 0
        ):
            delay_seconds = 0.0
            if self._pending_since is not None:
                delay_seconds = max((now - self._last_input_time) / 4, _MIN_POLL_DELAY_SECONDS)
            self._is_request_in_flight = True
            self._is_snapshot_stale = False
            self._last_read_time = now + delay_seconds
            self._field_poller.request_snapshot(delay_seconds)

    def _process_snapshot(self, snapshot: FieldSnapshot) -> None:
        field_identity = FieldSnapshot(snapshot.field_id, snapshot.field)
        if field_identity != self._field_identity:
            self._field_identity = field_identity
            self._text_hash = 0
            del self._pending_keys[:-1]  # Earlier keys may have been typed in another field.
            self._key_processor.handle_focus(snapshot.field)
        text = snapshot.surrounding_text
        if text is None or not self._key_processor.is_enabled:
            self.reset_state()
        elif self._pending_since is None or self._confirm_pending_keys(text):
            self._key_processor.handle_caret_move(snapshot.caret_rect, is_only_feedback=False)
            self._key_processor.handle_text_report(
                text.text_before, text.text_after, text.has_selection
            )
            self._text_hash = hash(text)

    def _confirm_pending_keys(self, surrounding_text: SurroundingText) -> bool:
        """Report the pending keys that `surrounding_text` reflects to the key processor.

        Returns False if `surrounding_text` is stale or transient, and so must not be reported.
        """
        keys = self._pending_keys
        matching_counts = (
            count
            for count in reversed(range(len(keys) + 1))
            if self._key_processor.is_expected_text(surrounding_text.text_before, keys[:count])
        )
        confirmed_count = next(matching_counts, None)
        if confirmed_count is None:
            is_stable = self._last_read_time - self._last_input_time >= _DEBOUNCE_SECONDS
            if hash(surrounding_text) == self._text_hash or not is_stable:
                return False
            # The application has transformed the input, for example by autocorrection.
            confirmed_count = len(keys)
        elif keys and not confirmed_count:
            return False
        for text in keys[:confirmed_count]:
            self._key_processor.record_forwarded_key(text)
        del keys[:confirmed_count]
        self._key_processor.record_delivery()
        self._pending_since = self._clock() if keys else None
        return True
