"""The relay's platform-independent logic: consumes or forwards keys, and validates edits."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from rapidfuzz.distance import Prefix

from foreword.actions import KeyAction
from foreword.editing.auto_space import BACKSPACE, AutoSpace
from foreword.editing.commit import TextEdit
from foreword.engine.candidate_list import REACTION_TIME_SECONDS
from foreword.input_method.client import EngineClient, MessagePipe
from foreword.input_method.content_type import InputField, InputPurpose, is_masked_text
from foreword.input_method.deferred_space import infer_space_hint
from foreword.input_method.key_bindings import KeyPress, find_key_action, is_key_active
from foreword.input_method.protocol import (
    CandidateUpdate,
    CommitRequest,
    InputState,
    Rect,
    RelayConfig,
)
from foreword.input_method.surrounding_text import SurroundingTextTracker
from foreword.text.cursor_context import extract_prefix

_PENDING_COMMIT_TIMEOUT_SECONDS = 2


class PlatformBackend(Protocol):
    """The operations that KeyProcessor performs on the focused application."""

    def apply_edit(self, edit: TextEdit, by_count: bool) -> None:
        """Apply `edit`. Delete by character count if `by_count`, or else with Backspace events."""

    def request_text_report(self) -> None:
        """Trigger a text report without changing the text. Some clients report only on a key."""

    def show_lookup_table(self, rows: Sequence[tuple[str, str]], best_index: int | None) -> None:
        """Show `rows` of (key label, word). Called only if `RelayConfig.uses_lookup_table`."""


class _PendingCommit(NamedTuple):
    """A commit that is deferred until the application echoes the characters that it replaces."""

    edit: TextEdit
    serial: int
    deadline: float


class KeyProcessor:
    """Converts the backend's events into InputState messages, and commits into safe edits."""

    def __init__(
        self,
        backend: PlatformBackend,
        pipe: MessagePipe,
        config: RelayConfig,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._backend = backend
        self._config = config
        self._clock = clock
        self.engine_client = EngineClient(pipe, self._on_message)
        self._state = InputState(is_paused=config.is_paused)
        self._last_update = CandidateUpdate(0, {})
        self._lookup_table: tuple[list[tuple[str, str]], int | None] = [], None
        """The arguments of the last `PlatformBackend.show_lookup_table` call."""
        self._field = InputField()
        self._caret_rect = Rect()
        self._last_mismatch_time = -math.inf
        """Timestamp of the application's last report that differed from the expected text."""
        self._pending_commit: _PendingCommit | None = None
        self._space_hint: bool | None = None
        self._held_action: str | None = None
        """The action of the last consumed key, whose auto-repeat events are discarded."""
        self._reset_field_state()

    @property
    def is_enabled(self) -> bool:
        """Whether the field is eligible and the relay is not paused. If False, skip reading it."""
        return self._allows_candidates and not self._state.is_paused

    @property
    def is_tracking_cursor(self) -> bool:
        """Whether the text around the cursor is known, so that candidates can be shown."""
        return self._state.surrounding_text is not None

    @property
    def is_holding_key(self) -> bool:
        """Whether the last key committed or toggled pause, so that its repeats are discarded."""
        return self._held_action is not None

    def can_read_field(self, field: InputField) -> bool:
        """Return the value that `is_enabled` would have if `field` had the focus."""
        return (
            field.allows_candidates(self._config.excluded_applications)
            and not self._state.is_paused
        )

    def handle_focus(self, field: InputField) -> None:
        """Start tracking `field`. Pass the default InputField() on focus-out."""
        self._field = field
        self._reset_field_state()

    def process_key(self, key: KeyPress) -> bool:
        """Return whether `key` is consumed. If not, the backend forwards it to the application."""
        action = find_key_action(key, self._config.key_bindings)
        if action and action == self._held_action and key.is_repeat:
            return True
        if action == KeyAction.PAUSE and self._allows_candidates:
            self._state = self._state._replace(is_paused=not self._state.is_paused)
            self._reset_field_state()
        elif not self.is_enabled:
            return False
        elif not (action and self._handle_commit_key(action, key)):
            self._held_action = None
            return self._handle_regular_key(key)
        self._held_action = action
        return True

    def may_consume_key(self, key: KeyPress) -> bool:
        """Return, without blocking, whether `process_key` must be called for `key`.

        If False, a backend that cannot block forwards `key` and calls `record_forwarded_key`.
        """
        if action := find_key_action(key, self._config.key_bindings):
            return self._allows_candidates if action == KeyAction.PAUSE else self.is_enabled
        needs_space = bool(key.text) and self._tracker.deferred_space.is_pending
        return needs_space or self._get_auto_space_edit(key.text) is not None

    def record_forwarded_key(self, text: str) -> None:
        """Record that a key whose input is `text` was forwarded to the application."""
        self._tracker.record_edit(TextEdit(1, 0, "") if text == BACKSPACE else TextEdit(0, 0, text))
        self._tracker.deferred_space.record_key(text, self._space_hint)
        self._space_hint = None
        self._update_state()

    def record_delivery(self) -> None:
        """Restart the echo timeout, because the application has just received the last edit."""
        self._tracker.record_delivery()

    def select_candidate(self, index: int) -> None:
        """Commit the candidate in row `index`, after a click in the platform's lookup table."""
        for action in list(self._last_update.candidates)[index : index + 1]:
            self._request_commit(CommitRequest(action), is_click=True)

    def is_expected_text(self, text_before: str, pending_keys: Iterable[str] = ()) -> bool:
        """Return whether `text_before` matches the recorded keys followed by `pending_keys`."""
        return self._tracker.is_expected_text(text_before, pending_keys)

    def handle_text_report(
        self, text_before: str, text_after: str, has_selection: bool = False
    ) -> None:
        """Process the text around the cursor, as reported by the application."""
        if not self.is_enabled:
            return
        if is_masked_text(text_before + text_after):
            self.handle_focus(self._field._replace(purpose=InputPurpose.SECRET))
            return
        if self._tracker.handle_text_report(text_before, text_after, has_selection):
            self._last_mismatch_time = self._clock()
        self._on_echo()

    def handle_caret_move(self, caret_rect: Rect, is_only_feedback: bool) -> None:
        """Process a caret move. `is_only_feedback` means that the application reports no text."""
        if caret_rect != self._caret_rect:
            self._caret_rect = caret_rect
            self._tracker.handle_caret_move(is_only_feedback)
            self._on_echo()

    def handle_reset(self) -> None:
        self._tracker.handle_reset()
        self._update_state()

    def handle_click(self, space_hint: bool | None = None) -> None:
        """Process a click or a wheel event in the application as a cursor jump.

        `space_hint` has the same meaning as the result of `infer_space_hint`.
        """
        self._space_hint = space_hint
        self._tracker.handle_cursor_jump()
        self._update_state()

    def _reset_field_state(self) -> None:
        self._allows_candidates = self._field.allows_candidates(self._config.excluded_applications)
        self._tracker = SurroundingTextTracker(self._clock, self._field.reports_clicks)
        self._auto_space = AutoSpace()
        self._update_state(is_new_field=True)

    def _on_echo(self) -> None:
        """Update the state after a text or caret report, and retry any pending commit."""
        self._update_state()
        if commit := self._pending_commit:
            has_expired = commit.serial != self._state.serial or self._clock() > commit.deadline
            # The retry counts as a click, because no key event has just triggered a text report.
            if has_expired or self._try_apply_edit(commit.edit, is_click=True):
                self._pending_commit = None

    def _apply_or_defer_commit(self, edit: TextEdit, *, is_click: bool) -> None:
        if not self._try_apply_edit(edit, is_click=is_click):
            deadline = self._clock() + _PENDING_COMMIT_TIMEOUT_SECONDS
            self._pending_commit = _PendingCommit(edit, self._state.serial, deadline)
            self._backend.request_text_report()

    def _handle_commit_key(self, action: KeyAction, key: KeyPress) -> bool:
        """Request the commit of `action` if its binding is active. Return whether `key` is used."""
        if not self._is_binding_active(action):
            return False
        request = CommitRequest(action, key.is_repeat)
        return self._request_commit(request, is_character=bool(key.text))

    def _is_binding_active(self, action: KeyAction) -> bool:
        surrounding_text = self._state.surrounding_text
        prefix = surrounding_text and extract_prefix(surrounding_text.text_before)
        return is_key_active(self._config.key_bindings[action], prefix)

    def _request_commit(
        self, request: CommitRequest, *, is_click: bool = False, is_character: bool = False
    ) -> bool:
        """Send `request` and apply the resulting edit. Return whether the event is consumed.

        After a timeout, a key that types a character (`is_character`) is forwarded.
        """
        update = self._last_update
        action = update.best_action if request.action == KeyAction.COMMIT_BEST else request.action
        is_displayed = action in update.candidates
        is_current = update.serial == self._state.serial
        if self._state.surrounding_text is None or (is_current and not is_displayed):
            return False
        if self._clock() - self._last_mismatch_time < REACTION_TIME_SECONDS:
            return is_displayed  # The user selected a candidate that was computed for stale text.
        response = self.engine_client.send_request(self._state._replace(commit_request=request))
        if response is None:
            return is_displayed and not is_character
        if response.edit:
            self._apply_or_defer_commit(response.edit, is_click=is_click)
        return response.is_handled

    def _handle_regular_key(self, key: KeyPress) -> bool:
        """Process a `key` that commits no candidate, and return whether it is consumed."""
        if not (text := key.text):
            # A navigation key or a shortcut can move the cursor, like a click.
            self.handle_click(infer_space_hint(key))
            return False
        edit = self._get_auto_space_edit(text)
        if edit and text == "\n":  # Enter is always forwarded, because it may submit a form.
            self._try_apply_edit(replace(edit, text=""))
        elif edit and self._try_apply_edit(edit):
            return True
        self._resolve_deferred_space(text)
        self.record_forwarded_key(text)
        return False

    def _resolve_deferred_space(self, text: str) -> None:
        """Insert a pending space before a key that types `text`. Backspace discards it."""
        was_pending = self._tracker.deferred_space.pop_pending()
        if was_pending and text != BACKSPACE:
            edit = TextEdit(0, 0, " ")
            self._tracker.record_edit(edit)
            self._backend.apply_edit(edit, by_count=False)

    def _get_auto_space_edit(self, text: str) -> TextEdit | None:
        """Return the edit that replaces the input `text` after an automatic space, or None."""
        surrounding_text = self._tracker.surrounding_text
        if surrounding_text is None or surrounding_text.has_selection or len(text) != 1:
            return None
        return self._auto_space.get_edit(text, surrounding_text.text_before)

    def _try_apply_edit(self, edit: TextEdit, *, is_click: bool = False) -> bool:
        """Apply `edit` if the text that it deletes is confirmed. Return whether it was applied."""
        tracker = self._tracker
        if (surrounding_text := tracker.surrounding_text) is None:
            return False
        text_before = surrounding_text.text_before
        deleted_text = (
            text_before[len(text_before) - edit.before_length :]
            + surrounding_text.text_after[: edit.after_length]
        )
        by_count = tracker.deletes_by_count and (
            deleted_text.isascii() or not self._field.may_count_bytes
        )
        deferred_space = tracker.deferred_space
        may_delete_after = tracker.can_delete_text(
            deferred_space.translate_edit(edit, is_deferring=False), is_click
        )
        if not (by_count and may_delete_after):
            edit = replace(edit, after_length=0)
        is_deferring = edit.adds_space and not edit.after_length and tracker.is_space_next
        actual_text_before = text_before[:-1] if deferred_space.is_pending else text_before
        minimal_edit = _minimize_edit(
            deferred_space.translate_edit(edit, is_deferring), actual_text_before
        )
        if not tracker.can_delete_text(minimal_edit, is_click):
            return False
        self._auto_space.record_pending_edit(edit)
        changes_text = minimal_edit.text or minimal_edit.before_length or minimal_edit.after_length
        if changes_text:
            tracker.record_edit(minimal_edit)
        deferred_space.set_pending(is_deferring)
        self._update_state()
        # Flush first, so that prediction runs while the application applies the edit.
        self.engine_client.flush_state()
        if changes_text:
            self._backend.apply_edit(minimal_edit, by_count)
            tracker.record_delivery()
        return True

    def _update_state(self, *, is_new_field: bool = False) -> None:
        """Rebuild the InputState from the tracker, and queue it for the main process."""
        tracker = self._tracker
        previous_state = self._state
        surrounding_text = tracker.surrounding_text
        has_changed = is_new_field or surrounding_text != previous_state.surrounding_text
        typed_length = tracker.typed_length + (1 if tracker.deferred_space.is_pending else 0)
        self._auto_space.update_cursor(tracker.text_before)
        self._state = InputState(
            serial=previous_state.serial + (1 if has_changed else 0),
            field_id=previous_state.field_id + (1 if is_new_field else 0),
            surrounding_text=surrounding_text,
            run_id=tracker.run_id if surrounding_text else previous_state.run_id,
            typed_length=typed_length if surrounding_text else 0,
            allows_learning=self._config.is_learning_enabled and self._field.allows_learning,
            application_name="".join(self._field.application_names[:1]) if surrounding_text else "",
            caret_rect=self._caret_rect if surrounding_text else Rect(),
            is_paused=previous_state.is_paused,
            limitation=self._field.limitation,
        )
        if surrounding_text is None and self._last_update.candidates:
            self._show_candidates(CandidateUpdate(self._state.serial, {}))
        self.engine_client.queue_state(self._state)

    def _on_message(self, message: object) -> None:
        if isinstance(message, RelayConfig):
            self._config = message
            self._state = self._state._replace(is_paused=message.is_paused)
            self._reset_field_state()
        elif isinstance(message, CandidateUpdate) and message.serial == self._state.serial:
            self._show_candidates(message)
            if message.edit and message.is_click:
                self._apply_or_defer_commit(message.edit, is_click=True)

    def _show_candidates(self, update: CandidateUpdate) -> None:
        self._last_update = update
        if not self._config.uses_lookup_table:
            return
        rows = [
            (self._config.key_bindings[action] if self._is_binding_active(action) else "", word)
            for action, word in update.candidates.items()
        ]
        best_action = update.best_action
        best_index = list(update.candidates).index(best_action) if best_action else None
        if (rows, best_index) != self._lookup_table:
            self._lookup_table = rows, best_index
            self._backend.show_lookup_table(rows, best_index)


def _minimize_edit(edit: TextEdit, text_before: str) -> TextEdit:
    """Return `edit` without the common prefix of its deleted text and its inserted text."""
    deleted_text = text_before[len(text_before) - edit.before_length :]
    common_length = Prefix.similarity(deleted_text, edit.text)
    return replace(
        edit, before_length=edit.before_length - common_length, text=edit.text[common_length:]
    )
