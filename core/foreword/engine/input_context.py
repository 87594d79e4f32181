"""Input state of one document. A front end reports events to it, and applies its edits."""

from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from foreword.actions import KeyAction
from foreword.concurrency.event_loop import CallbackSignal, EventLoop
from foreword.editing.auto_space import BACKSPACE, AutoSpace
from foreword.editing.commit import TextEdit, create_commit_edit
from foreword.editing.word_boundary import WordBoundaryTracker
from foreword.engine.auto_learning import AutoLearner
from foreword.engine.candidate_list import CandidateList, CandidateListController, PredictionResult
from foreword.engine.key_bindings import (
    ACTION_BY_SLOT,
    ActivationCondition,
    get_activation_condition,
)
from foreword.engine.model_selection import ModelSelection
from foreword.engine.neural_controller import NeuralModelController
from foreword.engine.prefetch import Prefetcher
from foreword.engine.typed_ranges import TextChange
from foreword.prediction.predictor import Predictor
from foreword.prediction.session import PredictionSession
from foreword.settings import SettingsStore
from foreword.text.cursor_context import extract_prefix
from foreword.text.markdown_scanner import strip_markdown_before_cursor
from foreword.text.tokenizer import normalize_word

MAX_CHARS_AFTER_CURSOR = 100
"""Length of `text_after` that an input context needs. For `text_before`, see MAX_INPUT_CHARS."""

_SLOT_BY_ACTION = {action: slot for slot, action in ACTION_BY_SLOT.items()}
_ANCHOR_CHARS = 200
"""Number of characters before a word that identify its position across cursor updates."""


class SurroundingText(NamedTuple):
    """The text on both sides of the cursor, and the cursor's state."""

    text_before: str = ""
    text_after: str = ""
    has_selection: bool = False
    is_composing: bool = False
    """Whether an input method has uncommitted preedit text."""
    paragraph_index: int = 0


class KeyResult(NamedTuple):
    """The result of pressing a key that is bound to an action."""

    is_handled: bool
    """If False, the front end must apply the key's default behaviour."""
    edit: TextEdit | None = None


class InsertionEvent(NamedTuple):
    """An inserted character or candidate. `old_text` and `new_text` end at the cursor."""

    old_text: str
    new_text: str
    candidate: str = ""
    """The committed candidate; empty if a character was typed."""


class InputContext:
    """Computes the candidates and edits for one document, and learns from its typed text."""

    def __init__(
        self,
        model_selection: ModelSelection,
        settings: SettingsStore,
        neural_controller: NeuralModelController,
        loop: EventLoop,
    ) -> None:
        self.candidates_changed = CallbackSignal[CandidateList]()
        self.text_inserted = CallbackSignal[InsertionEvent]()
        self.model_selection = model_selection
        self._settings = settings
        self._neural_controller = neural_controller
        self._session = PredictionSession(model_selection.predictor.components)
        self._list_controller = CandidateListController(loop)
        self._learner = AutoLearner(model_selection, settings, loop)
        self._prefetcher = Prefetcher(model_selection, loop)
        self._boundary_tracker = WordBoundaryTracker()
        self._auto_space = AutoSpace()
        self._surrounding_text = SurroundingText()
        self._word_anchor: str | None = None
        """The text that precedes the current word. None forces a new slot assignment."""
        self._is_hidden = False
        self._is_stale = False
        self._was_last_input_typed = False
        self._pending_input: str | None = None
        """The character or candidate that the front end is about to insert."""
        self._is_commit_pending = False
        self._subscriptions = ExitStack()
        for signal, listener in (
            (model_selection.changed, self._on_model_selection_changed),
            (model_selection.words_deleted, self._learner.reset_state),
            (settings.changed, self._reset_candidates),
        ):
            self._subscriptions.enter_context(signal.subscribe_listener(listener))

    @property
    def candidates(self) -> CandidateList:
        return self._list_controller.candidates

    def reset_document(self, paragraph_count: int = 1) -> None:
        """Reset the state after the whole text is replaced. Call `flush_learning` beforehand."""
        self._learner.reset_state(paragraph_count)
        self._boundary_tracker = WordBoundaryTracker()
        self._auto_space = AutoSpace()
        self._word_anchor = None

    def handle_edit(self, change: TextChange) -> None:
        """Record `change` for learning. Call it for every edit, before `update_cursor`."""
        self._learner.handle_edit(change)

    def update_cursor(self, surrounding_text: SurroundingText) -> CandidateList:
        """Return the candidates for `surrounding_text`. Call it after each key, edit or click."""
        if surrounding_text != self._surrounding_text:
            self._consume_pending_input(surrounding_text)
        elif self.candidates.is_navigating and self._word_anchor is not None:
            return self.candidates  # Some applications report an unchanged position repeatedly.
        self._surrounding_text = surrounding_text
        text_before = surrounding_text.text_before
        self._learner.set_cursor_paragraph(surrounding_text.paragraph_index)
        self._boundary_tracker.update_cursor(text_before, surrounding_text.text_after)
        self._auto_space.update_cursor(text_before)
        self._neural_controller.set_listener(self._refine_candidates)
        self._update_candidates()
        self._prefetch_distributions()
        return self.candidates

    def set_hover(self, is_hovered: bool, slot: int | None = None) -> None:
        """Record whether the pointer is over the candidates. An open context menu counts too."""
        self._list_controller.set_hover(is_hovered, slot)
        if self._is_stale and not self._list_controller.is_user_selecting:
            self._reset_candidates()
        self._prefetch_distributions()

    def handle_character(self, key: str) -> TextEdit | None:
        """Return the edit that replaces the default effect of `key`, or None if there is none.

        `key` is a character, "\\n" or BACKSPACE. Call this before the key modifies the text.
        """
        self._pending_input = key
        self._is_commit_pending = False
        if len(key) != 1 or self._surrounding_text.has_selection:
            return None
        edit = self._auto_space.get_edit(key, self._surrounding_text.text_before)
        if edit:
            self._auto_space.record_pending_edit(edit)
        return edit

    def handle_action(
        self, action: KeyAction, is_character: bool = False, is_repeat: bool = False
    ) -> KeyResult:
        """Handle a press of the key that is bound to `action`.

        `is_character` is True if the key normally inserts a printable character, and `is_repeat`
        is True for an auto-repeat event.
        """
        if self._surrounding_text.is_composing or not self._is_action_enabled(action, is_character):
            return KeyResult(is_handled=False)
        if action == KeyAction.HIDE:
            self._is_hidden = not self._is_hidden
            self._update_candidates()
            return KeyResult(is_handled=True)
        if action in (KeyAction.SELECT_NEXT, KeyAction.SELECT_PREVIOUS, KeyAction.SHOW_MORE):
            has_candidates = bool(self.candidates.words)
            if has_candidates and not is_repeat:
                self._navigate_candidates(action)
            return KeyResult(is_handled=has_candidates)
        if (slot := self.get_action_slot(action)) is None:
            # Consume COMMIT_BEST, because an unhandled Tab would replace the selected text.
            has_selection = self._surrounding_text.has_selection
            return KeyResult(is_handled=action == KeyAction.COMMIT_BEST and has_selection)
        # Auto-repeat is consumed without an edit, so one key press commits one candidate.
        return KeyResult(is_handled=True, edit=None if is_repeat else self.commit_candidate(slot))

    def show_next_page(self) -> None:
        if self.candidates.words:
            self._list_controller.show_next_page(self._get_top_words, self._settings.values)
            self.candidates_changed.emit(self.candidates)

    def get_action_slot(self, action: KeyAction) -> int | None:
        """Return the slot of the visible candidate that `action` commits, or None."""
        candidates = self._list_controller.visible_candidates
        if action in (KeyAction.COMMIT_BEST, KeyAction.COMMIT_SELECTED):
            slot = candidates.best_slot
        else:
            slot = _SLOT_BY_ACTION.get(action)
        return slot if slot in candidates.words else None

    def commit_candidate(self, slot: int | None) -> TextEdit | None:
        """Return the edit that inserts the visible candidate in `slot`, or None if it is empty."""
        candidates = self._list_controller.visible_candidates
        if slot is None or slot not in candidates.words:
            return None
        edit = self._create_candidate_edit(candidates, slot)
        self._pending_input = candidates.words[slot]
        self._is_commit_pending = True
        # If the edit is a no-op, `update_cursor` would not end the navigation.
        self._list_controller.end_navigation()
        self._auto_space.record_pending_edit(edit)
        return edit

    def flush_learning(self) -> None:
        """Learn the completed sentences immediately, without the debounce delay."""
        self._learner.flush_learning()

    def close(self) -> None:
        self.flush_learning()
        self._prefetcher.stop()
        self._neural_controller.remove_listener(self._refine_candidates)
        self._subscriptions.close()

    def _consume_pending_input(self, surrounding_text: SurroundingText) -> None:
        """Clear `_pending_input`, and emit `text_inserted` if it was an insertion."""
        pending_input = self._pending_input
        self._pending_input = None
        self._was_last_input_typed = pending_input is not None
        if pending_input and pending_input != BACKSPACE:
            old_text = self._surrounding_text.text_before
            candidate = pending_input if self._is_commit_pending else ""
            self.text_inserted.emit(
                InsertionEvent(old_text, surrounding_text.text_before, candidate)
            )

    def _is_action_enabled(self, action: KeyAction, is_character: bool) -> bool:
        """Return whether the current state meets the `ActivationCondition` of `action`."""
        if self.candidates.is_navigating:
            return True
        key = self._settings.values.get_key_binding(action)
        text_after = self._surrounding_text.text_after
        match get_activation_condition(action, key, is_character):
            case ActivationCondition.AFTER_LETTER:
                return bool(extract_prefix(self._surrounding_text.text_before))
            case ActivationCondition.AFTER_TYPING:
                return self._was_last_input_typed or not text_after
            case ActivationCondition.AFTER_TYPING_AT_LINE_END:
                return self._was_last_input_typed and text_after[:1] in ("", "\n")
            case condition:
                return condition == ActivationCondition.ALWAYS

    def _navigate_candidates(self, action: KeyAction) -> None:
        step = 1 if action == KeyAction.SELECT_NEXT else -1
        if action != KeyAction.SHOW_MORE and self._list_controller.move_selection(step):
            self.candidates_changed.emit(self.candidates)
        else:
            self.show_next_page()

    def _get_top_words(self, limit: int) -> list[str]:
        def suggest_words(predictor: Predictor) -> list[str]:
            self._sync_session(predictor)
            plain_text = strip_markdown_before_cursor(self._surrounding_text.text_before)
            return self._session.suggest_words(plain_text, limit)

        return self.model_selection.call_with_fallback(suggest_words)

    def _update_candidates(self) -> None:
        text_before = self._surrounding_text.text_before
        prefix = extract_prefix(text_before) or ""
        anchor = text_before[-len(prefix) - _ANCHOR_CHARS : len(text_before) - len(prefix)]
        is_same_word = anchor == self._word_anchor
        self._word_anchor = anchor
        if not is_same_word:
            self._is_hidden = False
        self._is_stale = False
        self._list_controller.show_prediction(
            self._get_prediction(), prefix, self._settings.values, is_same_word
        )
        self.candidates_changed.emit(self.candidates)

    def _reset_candidates(self) -> None:
        """Update the candidates without preserving the previous slot assignment."""
        self._word_anchor = None
        self._update_candidates()

    def _on_model_selection_changed(self) -> None:
        """Reset the candidates. While the user is selecting, defer that unless one is blocked."""
        self._learner.sync_language()
        displayed_words = (
            normalize_word(word)
            for candidate in self.candidates.words.values()
            for word in candidate.split()
        )
        if self._list_controller.is_user_selecting and not any(
            map(self.model_selection.is_blocked, displayed_words)
        ):
            self._is_stale = True
        else:
            self._reset_candidates()

    def _refine_candidates(self) -> None:
        """Rank the candidates again after a response from the neural model."""
        old_candidates = self.candidates
        if self._list_controller.is_replaceable or self._list_controller.can_add_phrase:
            self._list_controller.refine_candidates(self._get_prediction(), self._settings.values)
        if self.candidates != old_candidates:
            self.candidates_changed.emit(self.candidates)

    def _prefetch_distributions(self) -> None:
        """Request the neural distributions for the probable next inputs during a hover.

        Hovered candidates are never refined, so a distribution must be cached before it is needed.
        """
        provider = self._neural_controller.get_provider(self._refine_candidates)
        if not (provider and self._list_controller.is_hovered):
            return
        text_before = self._surrounding_text.text_before
        for slot in (self._list_controller.hovered_slot, self.candidates.best_slot):
            if slot is not None and slot in self.candidates.words:
                edit = self._create_candidate_edit(self.candidates, slot)
                edited_text = text_before[: len(text_before) - edit.before_length] + edit.text
                provider.get_distribution(strip_markdown_before_cursor(edited_text))
        if self.candidates.prefix:
            provider.get_distribution(strip_markdown_before_cursor(text_before + " "))

    def _get_prediction(self) -> PredictionResult:
        surrounding_text = self._surrounding_text
        if self._is_hidden or surrounding_text.has_selection or surrounding_text.is_composing:
            return PredictionResult([])
        return self.model_selection.call_with_fallback(self._compute_prediction)

    def _sync_session(self, predictor: Predictor) -> None:
        """Bind the prediction session to `predictor` and to the current distribution provider."""
        if self._session.components is not predictor.components:
            self._session = PredictionSession(predictor.components)
        provider = self._neural_controller.get_provider(self._refine_candidates)
        self._session.distribution_provider = provider

    def _compute_prediction(self, predictor: Predictor) -> PredictionResult:
        self._sync_session(predictor)
        text_before = self._surrounding_text.text_before
        text_after = self._surrounding_text.text_after
        preferences = self._settings.values
        plain_text = strip_markdown_before_cursor(text_before)
        words = self._session.suggest_words(plain_text, preferences.candidate_count)
        self._prefetcher.start(self._session, plain_text, words)
        is_at_line_end = not text_after.partition("\n")[0].strip()
        is_at_word_end = not text_after[: self._boundary_tracker.boundary_offset][:1].isalnum()
        # Before the end of a line, a phrase could duplicate `text_after`.
        is_phrase_allowed = preferences.phrases_enabled and is_at_line_end
        return PredictionResult(
            words,
            self._session.suggest_phrase(plain_text) if is_phrase_allowed else None,
            self._session.find_expansion(text_before) if is_at_word_end else None,
        )

    def _create_candidate_edit(self, candidates: CandidateList, slot: int) -> TextEdit:
        word = candidates.words[slot]
        expansion = candidates.expansion
        abbreviation = expansion.abbreviation if expansion and word == expansion.text else None
        edit = create_commit_edit(
            word,
            self._surrounding_text.text_before,
            self._surrounding_text.text_after,
            prefix=abbreviation,
            boundary_offset=self._boundary_tracker.boundary_offset,
            auto_space=self._settings.values.auto_space,
        )
        # Like pasted text, a text expansion is excluded from learning.
        return replace(edit, is_typed=abbreviation is None)
