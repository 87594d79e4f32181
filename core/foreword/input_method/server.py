"""The main process's side of the input method, which computes candidates for the relay."""

from collections.abc import Callable

from foreword.concurrency.event_loop import CallbackSignal
from foreword.editing.commit import TextEdit
from foreword.engine.candidate_list import CandidateList
from foreword.engine.engine import Engine
from foreword.engine.input_context import InputContext, KeyResult, SurroundingText
from foreword.engine.key_bindings import ACTION_BY_SLOT
from foreword.engine.typed_ranges import TextChange
from foreword.input_method.protocol import CandidateUpdate, CommitRequest, InputState
from foreword.text.cursor_context import extract_prefix


def _rewind_to_run_start(surrounding_text: SurroundingText, typed_length: int) -> SurroundingText:
    """Return `surrounding_text` as it was before the last `typed_length` characters were typed.

    The input context uses it to decide whether letters after the cursor belong to another word.
    If `typed_length` is 0, the word prefix is removed, so that they count as another word.
    """
    text_before = surrounding_text.text_before
    removed_length = typed_length or len(extract_prefix(text_before) or "")
    return surrounding_text._replace(
        text_before=text_before[: max(len(text_before) - removed_length, 0)]
    )


def _execute_commit_request(input_context: InputContext, request: CommitRequest) -> KeyResult:
    """Commit the candidate of `request.action`, regardless of the editor's key bindings.

    An auto-repeat is reported as handled, but commits nothing.
    """
    slot = input_context.get_action_slot(request.action)
    edit = None if request.is_repeat else input_context.commit_candidate(slot)
    return KeyResult(is_handled=slot is not None, edit=edit)


class CandidateServer:
    """Owns the InputContext of the focused external field, and responds to each InputState.

    `has_local_focus` returns whether a Foreword window has the focus. The server then provides no
    candidates, because the editor displays its own.
    """

    def __init__(
        self,
        engine: Engine,
        send_update: Callable[[CandidateUpdate], None],
        has_local_focus: Callable[[], bool],
    ) -> None:
        self.changed = CallbackSignal[[]]()
        self.input_state = InputState()
        self._engine = engine
        self._send_update = send_update
        self._has_local_focus = has_local_focus
        self._input_context: InputContext | None = None
        self._run_id: int | None = None
        self._paragraph_count = 1
        self._is_handling_request = False

    @property
    def candidates(self) -> CandidateList:
        if self._input_context and self.input_state.surrounding_text:
            return self._input_context.candidates
        return CandidateList()

    def handle_input_state(self, state: InputState) -> None:
        """Apply `state`, execute its commit request if it has one, and send the response."""
        result = KeyResult(is_handled=False)
        self._is_handling_request = True
        try:
            if self._has_local_focus():
                state = state._replace(surrounding_text=None)
            self._apply_state(state)
            if state.commit_request and self._input_context and self.input_state.surrounding_text:
                result = _execute_commit_request(self._input_context, state.commit_request)
        finally:  # The relay sends no further state until it receives the response.
            self._is_handling_request = False
            self._send_candidates(result.edit, is_response=True, is_handled=result.is_handled)
        self.changed.emit()

    def commit_candidate(self, slot: int) -> None:
        if self._input_context and self.input_state.surrounding_text:
            self._send_candidates(self._input_context.commit_candidate(slot))

    def set_hover(self, is_hovered: bool, slot: int | None = None) -> None:
        if self._input_context:
            self._input_context.set_hover(is_hovered, slot)

    def reset_state(self) -> None:
        """Discard the field's text and input context. Learned words are retained."""
        self._close_input_context()
        self.input_state = InputState(is_paused=self.input_state.is_paused)
        self.changed.emit()

    def _apply_state(self, state: InputState) -> None:
        previous_state = self.input_state
        self.input_state = state
        surrounding_text = state.surrounding_text
        is_new_field = state.field_id != previous_state.field_id
        if is_new_field:
            self._close_input_context()
        if surrounding_text is None:
            return
        if not is_new_field and surrounding_text == previous_state.surrounding_text:
            return
        if self._input_context is None:
            self._input_context = self._engine.create_input_context()
            self._run_id = None
            self._input_context.candidates_changed.connect(self._on_candidates_changed)
        input_context = self._input_context
        if state.run_id != self._run_id:
            input_context.flush_learning()
            input_context.reset_document()
            self._run_id = state.run_id
            self._paragraph_count = 1
            input_context.update_cursor(_rewind_to_run_start(surrounding_text, state.typed_length))
        if state.allows_learning:
            self._report_typed_text(input_context, surrounding_text.text_before, state.typed_length)
        input_context.update_cursor(
            surrounding_text._replace(paragraph_index=self._paragraph_count - 1)
        )

    def _report_typed_text(
        self, input_context: InputContext, text_before: str, typed_length: int
    ) -> None:
        """Report the last `typed_length` characters of `text_before` as typed, for learning.

        The document of `input_context` starts at the beginning of the run's first line.
        """
        run_start = max(len(text_before) - typed_length, 0)
        line_start = text_before.rfind("\n", 0, run_start) + 1
        text = text_before[line_start:]
        typed_range = range(run_start - line_start, len(text))
        input_context.handle_edit(TextChange(slice(0, self._paragraph_count), text, typed_range))
        self._paragraph_count = text.count("\n") + 1

    def _close_input_context(self) -> None:
        if self._input_context:
            self._input_context.close()
            self._input_context = None

    def _on_candidates_changed(self, _: CandidateList) -> None:
        if not self._is_handling_request:
            self._send_candidates()
            self.changed.emit()

    def _send_candidates(
        self, edit: TextEdit | None = None, *, is_response: bool = False, is_handled: bool = False
    ) -> None:
        candidates = self.candidates
        words = {ACTION_BY_SLOT[slot]: word for slot, word in sorted(candidates.words.items())}
        best_action = None if candidates.best_slot is None else ACTION_BY_SLOT[candidates.best_slot]
        serial = self.input_state.serial
        self._send_update(
            CandidateUpdate(serial, words, best_action, is_response, is_handled, edit)
        )
