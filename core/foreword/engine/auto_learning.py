"""Debounced learning of the sentences that the user completes, and unlearning of deleted ones."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from foreword.concurrency.event_loop import EventLoop, Timer
from foreword.engine.model_selection import ModelSelection
from foreword.engine.typed_ranges import TextChange, TypedRangeTracker
from foreword.prediction.predictor import Predictor
from foreword.settings import SettingsStore

_DEBOUNCE_SECONDS = 2.0
_CUE_PARAGRAPH_COUNT = 3
"""Number of earlier paragraphs that are searched for a password cue. Some may be blank."""


class _SentenceDiff(NamedTuple):
    """The completed sentences that edits have added and removed since the last learning pass."""

    sentences_by_paragraph: dict[int, list[str]]
    """Maps the index of each edited paragraph to its current sentences."""
    added: Counter[str]
    removed: Counter[str]


class _AnalysisTask(NamedTuple):
    """An incremental proofreading pass, and the predictor that it was started with."""

    predictor: Predictor
    steps: Iterator[None]


class AutoLearner:
    """Synchronizes the user dictionary with the typed sentences of one document."""

    def __init__(
        self, model_selection: ModelSelection, settings: SettingsStore, loop: EventLoop
    ) -> None:
        self._model_selection = model_selection
        self._settings = settings
        self._timer = Timer(loop, self._run_step)
        self._analysis_task: _AnalysisTask | None = None
        self._language = model_selection.language
        self._cursor_paragraph_index = 0
        self._reset_paragraphs(1)

    def handle_edit(self, change: TextChange) -> None:
        """Invalidate the paragraphs of `change`, and restart the debounce timer."""
        if not self._settings.values.learning_enabled:
            change = change._replace(typed_range=None)
        for sentences in self._learned_sentences[change.paragraph_slice]:
            self._invalidated_sentences.update(sentences)
        paragraph_count = self._range_tracker.handle_edit(change)
        self._learned_sentences[change.paragraph_slice] = [None] * paragraph_count
        self._analysis_task = None
        self._timer.start(_DEBOUNCE_SECONDS)

    def set_cursor_paragraph(self, paragraph_index: int) -> None:
        self._cursor_paragraph_index = paragraph_index

    def flush_learning(self) -> None:
        """Submit the pending changes to the user dictionary, without the debounce delay."""
        self._timer.stop()
        if self._invalidated_sentences or None in self._learned_sentences:
            self._model_selection.call_with_fallback(self._submit_changes)

    def reset_state(self, paragraph_count: int | None = None) -> None:
        """Exclude all current text from learning and unlearning.

        `paragraph_count` defaults to the current number of paragraphs.
        """
        self._timer.stop()
        self._reset_paragraphs(paragraph_count or len(self._range_tracker))

    def sync_language(self) -> None:
        """Reset the state if the language has changed, because learned words are per language."""
        if (language := self._model_selection.language) != self._language:
            self._language = language
            self.reset_state()

    def _reset_paragraphs(self, paragraph_count: int) -> None:
        self._range_tracker = TypedRangeTracker(paragraph_count)
        self._learned_sentences: list[list[str] | None] = [[]] * paragraph_count
        """The sentences learned from each paragraph; None if it has been edited since."""
        self._invalidated_sentences: Counter[str] = Counter()
        """Learned sentences of edited paragraphs. Those that no longer occur are unlearned."""

    def _run_step(self) -> None:
        """Run one analysis step, or submit the changes if the analysis is complete.

        The learner proofreads its input. Running that in advance, in short steps, avoids blocking
        keystrokes.
        """
        if self._model_selection.call_with_fallback(self._advance_analysis):
            self._timer.start(0)
        else:
            self.flush_learning()

    def _advance_analysis(self, predictor: Predictor) -> bool:
        """Run the next step of the analysis task. Return False if no step was left."""
        if self._analysis_task is None or self._analysis_task.predictor is not predictor:
            self._analysis_task = _AnalysisTask(predictor, self._analyze_changes(predictor))
        return next(self._analysis_task.steps, False) is None

    def _analyze_changes(self, predictor: Predictor) -> Iterator[None]:
        proofreader = predictor.components.proofreader
        diff = self._compute_diff(predictor)
        if not predictor.user_dictionary:
            return
        for text in diff.added + diff.removed:
            for start, end in proofreader.iter_sentence_spans(text):
                yield from proofreader.analyze_sentence(text[start:end])

    def _compute_diff(self, predictor: Predictor) -> _SentenceDiff:
        sentences_by_paragraph = {
            index: self._extract_completed_sentences(index, predictor)
            for index, sentences in enumerate(self._learned_sentences)
            if sentences is None
        }
        current_sentences = Counter(chain.from_iterable(sentences_by_paragraph.values()))
        return _SentenceDiff(
            sentences_by_paragraph,
            added=current_sentences - self._invalidated_sentences,
            removed=self._invalidated_sentences - current_sentences,
        )

    def _submit_changes(self, predictor: Predictor) -> None:
        diff = self._compute_diff(predictor)
        if predictor.user_dictionary:
            predictor.learner.learn_text_async(
                "\n".join(diff.added.elements()), "\n".join(diff.removed.elements())
            )
        self._invalidated_sentences.clear()
        for index, sentences in diff.sentences_by_paragraph.items():
            self._learned_sentences[index] = sentences

    def _extract_completed_sentences(self, paragraph_index: int, predictor: Predictor) -> list[str]:
        text = self._range_tracker.get_typed_text(paragraph_index)
        # A paragraph without final punctuation is complete if it is neither the cursor's nor the
        # last paragraph, and its last word is spelled correctly.
        last_index = len(self._range_tracker) - 1
        if paragraph_index not in (self._cursor_paragraph_index, last_index):
            last_word = "".join(text.split()[-1:])
            if not any(predictor.checker.iter_misspelled_spans(last_word)):
                text += "\n"
        previous_indices = range(max(paragraph_index - _CUE_PARAGRAPH_COUNT, 0), paragraph_index)
        previous_text = "\n".join(map(self._range_tracker.get_typed_text, previous_indices))
        return list(predictor.learner.iter_completed_sentences(text, previous_text))
