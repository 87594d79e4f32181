"""Forwards or queues each key event without blocking, and orders injected edits among the events.

An event that Foreword may consume is queued, and so is every event after it. Outside the hook
procedure, the field is read again and `KeyProcessor` handles the queued events. Those that it does
not consume are re-injected in their original order.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from foreword.editing.commit import TextEdit
from foreword.input_method.client import MessagePipe
from foreword.input_method.key_bindings import KeyPress
from foreword.input_method.key_processor import KeyProcessor
from foreword.input_method.protocol import CandidateUpdate, RelayConfig
from foreword.input_method.windows.key_events import (
    VK_PACKET,
    VirtualKeyEvent,
    create_edit_events,
    create_menu_mask_events,
    decode_key_event,
    is_non_modifier_press,
)
from foreword.input_method.windows.text_tracker import FieldPoller, TextTracker

SYNC_TIMEOUT_SECONDS = 0.7
"""Maximum time that a queued key waits for up-to-date field text. Some applications take 0.3 s."""
_CHARACTER_INTERVAL_SECONDS = {"RichEditD2DPT": 0.02}
"""Minimum interval between VK_PACKET events, by window class.

Windows 11's Notepad corrupts characters that arrive faster.
"""


class KeyboardBackend(Protocol):
    """The keyboard operations that `KeyFilter` requires from the operating system."""

    def get_pressed_modifiers(self) -> Sequence[int]:
        """Return the modifier keys that are down for the application, ignoring queued events."""

    def translate_key(self, event: VirtualKeyEvent, pressed_modifiers: Collection[int], /) -> str:
        """Return the text that `event` types in the active layout, or "" for a dead key."""

    def get_focused_window(self) -> tuple[int | None, str]:
        """Return the handle and the class name of the window that has the keyboard focus."""

    def send_events(self, events: Sequence[VirtualKeyEvent], /) -> None:
        """Inject `events`. They bypass `KeyFilter.intercept_key`."""

    def wait_for_events(self, timeout_seconds: float, /) -> None:
        """Dispatch key events to the filter for at most `timeout_seconds`.

        It may return early, and does so when a snapshot or a pipe message arrives.
        """


class NonBlockingPipe(MessagePipe, Protocol):
    """A pipe whose operations never block the hook procedure."""

    @property
    def pending_messages(self) -> Sequence[object]: ...


class KeyFilter:
    """Connects the keyboard hook to `KeyProcessor`, for which it implements `PlatformBackend`."""

    def __init__(
        self,
        keyboard: KeyboardBackend,
        field_poller: FieldPoller,
        pipe: NonBlockingPipe,
        config: RelayConfig,
        clock: Callable[[], float],
    ) -> None:
        self._keyboard = keyboard
        self._pipe = pipe
        self._clock = clock
        self.key_processor = KeyProcessor(self, pipe, config, clock)
        self.engine_client = self.key_processor.engine_client
        self._text_tracker = TextTracker(self.key_processor, field_poller, clock)
        self._event_queue: deque[VirtualKeyEvent] = deque()
        self._is_queuing = False
        self._last_pressed_key: int | None = None
        self._last_character_time = -math.inf

    def intercept_key(self, event: VirtualKeyEvent, is_late: bool = False) -> bool:
        """Return True if `event` was queued, in which case the hook must suppress it.

        `is_late` means that the hook may have timed out, so that Windows has forwarded the event.
        """
        is_repeat = not event.is_up and event.virtual_key == self._last_pressed_key
        event = event._replace(is_repeat=is_repeat)
        self._last_pressed_key = None if event.is_up else event.virtual_key
        if not self._is_queuing:
            key = self._decode_key_press(event)
            if key is None or is_late or not self.key_processor.may_consume_key(key):
                self._record_forwarded_event(event, key)
                return False
            self._is_queuing = True
        self._event_queue.append(event)
        return True

    def run_iteration(self) -> None:
        """Run one iteration of the event loop. Raises EOFError if the parent process has exited."""
        has_work = self._event_queue or self._pipe.pending_messages
        self._keyboard.wait_for_events(0 if has_work else self._text_tracker.poll_delay_seconds)
        try:
            self._process_messages()
            while self._event_queue:
                self._process_event(self._event_queue[0])
                self._event_queue.popleft()
                # A relay that misses its heartbeats is killed, which would lose the queued events.
                self._process_messages()
        finally:
            while self._event_queue:
                self._keyboard.send_events([self._event_queue.popleft()])
            self._is_queuing = False
        self._text_tracker.poll_field()
        self.engine_client.flush_state()

    def apply_edit(self, edit: TextEdit, by_count: bool) -> None:
        self._is_queuing = True
        self._send_events(create_edit_events(edit, self._keyboard.get_pressed_modifiers()))
        self._text_tracker.expect_change()

    def request_text_report(self) -> None:
        self._text_tracker.invalidate_snapshot()

    def show_lookup_table(self, rows: Sequence[tuple[str, str]], best_index: int | None) -> None:
        """Do nothing: Windows has no lookup table, so `uses_lookup_table` is always False."""

    def _process_messages(self) -> None:
        for message in self._pipe.pending_messages:
            if isinstance(message, CandidateUpdate) and message.is_click:
                self._is_queuing = True
                if not self._synchronize_text():
                    self._text_tracker.reset_state()
            self.engine_client.receive_message()

    def _process_event(self, event: VirtualKeyEvent) -> None:
        """Pass the queued `event` to the key processor, and re-inject it unless it is consumed."""
        key = self._decode_key_press(event)
        if key is None or not self.key_processor.may_consume_key(key):
            self._record_forwarded_event(event, key)
            is_consumed = False
        # An auto-repeated shortcut commits no candidate, so it needs no synchronization.
        elif (key.is_repeat and not key.text) or self._synchronize_text():
            is_consumed = self.key_processor.process_key(key)
            if key.text and not is_consumed:
                self._text_tracker.expect_change()
        else:
            # On a timeout, discard a commit shortcut so that it triggers no application command.
            is_consumed = self.key_processor.is_tracking_cursor and not key.text
            self._text_tracker.reset_state()
        if is_consumed:
            self._send_events(create_menu_mask_events(self._keyboard.get_pressed_modifiers()))
        else:
            self._send_events([event])

    def _send_events(self, events: Sequence[VirtualKeyEvent]) -> None:
        """Inject `events` in one batch, or at the interval that the focused window requires.

        If the focus moves between two characters, only the remaining modifier and key-up events
        are injected.
        """
        window, window_class = self._keyboard.get_focused_window()
        if not (interval_seconds := _CHARACTER_INTERVAL_SECONDS.get(window_class)):
            self._keyboard.send_events(events)
            return
        for index, event in enumerate(events):
            if event.virtual_key == VK_PACKET and not event.is_up:
                send_time = self._last_character_time + interval_seconds
                while (delay_seconds := send_time - self._clock()) > 0:
                    self._keyboard.wait_for_events(delay_seconds)
                if self._keyboard.get_focused_window() != (window, window_class):
                    self._keyboard.send_events(
                        [unsent for unsent in events[index:] if not is_non_modifier_press(unsent)]
                    )
                    return
                # Injecting a long expansion takes longer than the heartbeat timeout.
                self.engine_client.send_heartbeat()
                self._keyboard.send_events([event])
                self._last_character_time = self._clock()
            else:
                self._keyboard.send_events([event])

    def _synchronize_text(self) -> bool:
        """Poll until a new snapshot reflects every forwarded key. Return False on a timeout."""
        deadline = self._clock() + SYNC_TIMEOUT_SECONDS
        tracker = self._text_tracker
        tracker.invalidate_snapshot()
        tracker.poll_field()
        while not tracker.is_synchronized and (remaining_seconds := deadline - self._clock()) > 0:
            self._keyboard.wait_for_events(remaining_seconds)
            tracker.poll_field()
        return tracker.is_synchronized

    def _decode_key_press(self, event: VirtualKeyEvent) -> KeyPress | None:
        """Return the KeyPress for `event`, or None for a modifier or key-up event."""
        if not is_non_modifier_press(event):
            return None
        return decode_key_event(
            event, self._keyboard.get_pressed_modifiers(), self._keyboard.translate_key
        )

    def _record_forwarded_event(self, event: VirtualKeyEvent, key: KeyPress | None) -> None:
        if key:
            self._text_tracker.record_forwarded_key(key.text)
        elif not (event.is_up or event.is_repeat):
            # This modifier may start the pause shortcut in a field that has not been read yet.
            self._text_tracker.invalidate_snapshot()
