"""The candidate list of one document: slot assignment, navigation and update policy."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from foreword.concurrency.event_loop import EventLoop
from foreword.prediction.text_expansion import TextExpansion
from foreword.settings import MAX_CANDIDATE_COUNT, Preferences
from foreword.text.tokenizer import normalize_word

PHRASE_SLOT = MAX_CANDIDATE_COUNT
"""Index of the slot that holds a phrase or a text expansion."""

REACTION_TIME_SECONDS = 0.1
"""Time after display during which the user cannot have read the candidates."""
_DISPLAY_LATENCY_SECONDS = 0.025
"""Assumed delay between a change of the candidates and its appearance on screen."""
_MAX_PAGING_OFFSET = 45
"""Maximum rank at which a page starts. Beyond it, typing a letter is faster than paging."""


@dataclass(frozen=True)
class SlotAssignment:
    """The word in each slot (None if the slot is empty) for one typed prefix."""

    words: tuple[str | None, ...] = ()
    best_slot: int | None = None
    prefix: str = ""

    def get_word(self, slot: int | None) -> str | None:
        return self.words[slot] if slot is not None and slot < len(self.words) else None


def assign_slots(
    ranked_words: Sequence[str],
    slot_count: int,
    prefix: str,
    previous: SlotAssignment | None = None,
) -> SlotAssignment:
    """Return an assignment of `ranked_words` to `slot_count` slots.

    `previous` is the last assignment for the same word, if any. Each of its words retains its slot
    if it is still among the top `slot_count`, or if `prefix` has grown and still matches it.
    """
    words: list[str | None] = [None] * slot_count
    top_words = ranked_words[:slot_count]
    unassigned = {normalize_word(word): word for word in top_words}
    for slot, old_word in enumerate(previous.words[:slot_count] if previous else ()):
        if old_word is None:
            continue
        if normalize_word(old_word) in unassigned:
            words[slot] = unassigned.pop(normalize_word(old_word))
        elif previous and len(prefix) > len(previous.prefix) and old_word.startswith(prefix):
            words[slot] = old_word
    if ranked_words and normalize_word(ranked_words[0]) in unassigned and None not in words:
        # Evict a retained word, because COMMIT_BEST requires a slot for the top-ranked word.
        evictable_slots = [slot for slot, word in enumerate(words) if word not in top_words]
        words[evictable_slots[-1]] = None
    new_words = iter(unassigned.values())
    words = [word or next(new_words, None) for word in words]
    best_word = next(filter(None, (*ranked_words[:1], *words)), None)
    return SlotAssignment(tuple(words), words.index(best_word) if best_word else None, prefix)


class PredictionResult(NamedTuple):
    """Ranked words, phrase and text expansion for one cursor position."""

    words: list[str]
    phrase: str | None = None
    expansion: TextExpansion | None = None


@dataclass(frozen=True)
class CandidateList:
    """Immutable snapshot of the candidates that a front end displays."""

    words: Mapping[int, str] = field(default_factory=dict)
    """Maps the index of each non-empty slot to its candidate."""
    best_slot: int | None = None
    prefix: str = ""
    expansion: TextExpansion | None = None
    """The text expansion whose text is one of `words`, if any."""
    is_navigating: bool = False
    """Whether the user has moved the highlight or paged, so that `best_slot` is their selection."""
    has_more: bool = False
    """Whether another page of candidates may exist."""

    def get_word(self, slot: int | None) -> str | None:
        return None if slot is None else self.words.get(slot)

    def list_slots_from(self, first_slot: int) -> list[int]:
        """Return the non-empty slots in cyclic ascending order, starting at `first_slot`."""
        slots = sorted(self.words)
        index = bisect_left(slots, first_slot)
        return slots[index:] + slots[:index]

    @property
    def ghost_text(self) -> str:
        """The suffix that the highlighted word adds to `prefix`; empty if it is no completion."""
        if self.best_slot is None or self.best_slot == PHRASE_SLOT:
            return ""
        word = self.words.get(self.best_slot, "")
        return word[len(self.prefix) :] if word.lower().startswith(self.prefix.lower()) else ""


class CandidateListController:
    """Owns the current `CandidateList`, and decides when it may change.

    An asynchronous update replaces a candidate only if the user cannot have read it yet and is
    not selecting one.
    """

    def __init__(self, loop: EventLoop) -> None:
        self._loop = loop
        self.candidates = CandidateList()
        self.is_hovered = False
        self.hovered_slot: int | None = None
        self._assignment = SlotAssignment()
        self._previous_prefix = ""
        self._navigation_start_slot = 0
        self._skipped_words: set[str] = set()
        """Normalized candidates of the earlier pages."""
        self._display_time = 0.0
        self._superseded_candidates = self.candidates
        self._repaint_deadline = 0.0
        """Event loop time until which `_superseded_candidates` is assumed to be on screen."""

    @property
    def visible_candidates(self) -> CandidateList:
        """The list that a key commits from: the superseded one until its update is on screen."""
        if self._loop.time() < self._repaint_deadline:
            return self._superseded_candidates
        return self.candidates

    @property
    def is_replaceable(self) -> bool:
        """Whether an asynchronous update may replace the candidates."""
        return (
            self._loop.time() - self._display_time < REACTION_TIME_SECONDS
            and not self.is_user_selecting
        )

    @property
    def is_user_selecting(self) -> bool:
        return self.is_hovered or self.candidates.is_navigating

    @property
    def can_add_phrase(self) -> bool:
        is_slot_free = PHRASE_SLOT not in self.candidates.words and self.hovered_slot != PHRASE_SLOT
        return is_slot_free and not self.candidates.is_navigating

    def show_prediction(
        self,
        prediction: PredictionResult,
        prefix: str,
        preferences: Preferences,
        is_same_word: bool,
    ) -> None:
        """Replace the candidates after user input. If `is_same_word`, words retain their slots."""
        self._display_time = self._loop.time()
        self._repaint_deadline = 0
        self._previous_prefix = self._assignment.prefix if is_same_word else prefix
        self._skipped_words.clear()
        previous = self._assignment if is_same_word else None
        self._fill_slots(prediction, prefix, preferences, previous)

    def set_hover(self, is_hovered: bool, slot: int | None) -> None:
        self.is_hovered = is_hovered
        self.hovered_slot = slot

    def end_navigation(self) -> None:
        """Clear `is_navigating`, so that the next cursor update may replace the candidates."""
        self.candidates = replace(self.candidates, is_navigating=False)

    def move_selection(self, step: int) -> bool:
        """Move the highlight by `step` candidates. At the page end, only return False."""
        candidates = self.visible_candidates
        self._repaint_deadline = 0
        if candidates.best_slot is None:
            return False
        if not candidates.is_navigating:
            self._navigation_start_slot = candidates.best_slot
        slots = candidates.list_slots_from(self._navigation_start_slot)
        index = max(slots.index(candidates.best_slot) + step, 0)
        if index >= len(slots):
            return False
        self.candidates = replace(candidates, best_slot=slots[index], is_navigating=True)
        return True

    def show_next_page(
        self, get_top_words: Callable[[int], list[str]], preferences: Preferences
    ) -> None:
        """Show the top-ranked words that no earlier page contained, or wrap to the first page.

        `get_top_words(limit)` returns at most `limit` words in rank order.
        """
        self._skipped_words.update(map(normalize_word, self.candidates.words.values()))
        offset = min(len(self._skipped_words), _MAX_PAGING_OFFSET)
        ranked_words = get_top_words(offset + preferences.candidate_count)
        new_words = [
            word for word in ranked_words if normalize_word(word) not in self._skipped_words
        ]
        if not new_words:
            self._skipped_words.clear()
        prediction = PredictionResult(new_words or ranked_words)
        self._fill_slots(prediction, self.candidates.prefix, preferences, previous=None)
        self.candidates = replace(self.candidates, is_navigating=bool(ranked_words), has_more=True)
        self._navigation_start_slot = 0
        self._repaint_deadline = 0

    def refine_candidates(self, prediction: PredictionResult, preferences: Preferences) -> None:
        """Apply an asynchronous `prediction`. Unless `is_replaceable`, it can only add a phrase."""
        old_candidates = self.candidates
        if self.is_replaceable:
            previous = replace(self._assignment, prefix=self._previous_prefix)
            self._fill_slots(prediction, old_candidates.prefix, preferences, previous)
        elif prediction.phrase and self.can_add_phrase:
            words = {**old_candidates.words, PHRASE_SLOT: prediction.phrase}
            self.candidates = replace(old_candidates, words=words)
        if self.candidates != old_candidates and self._loop.time() >= self._repaint_deadline:
            self._superseded_candidates = old_candidates
            self._repaint_deadline = self._loop.time() + _DISPLAY_LATENCY_SECONDS

    def _fill_slots(
        self,
        prediction: PredictionResult,
        prefix: str,
        preferences: Preferences,
        previous: SlotAssignment | None,
    ) -> None:
        ranked_words, phrase, expansion = prediction
        if expansion and preferences.phrases_enabled:
            phrase = expansion.text
        elif expansion:
            ranked_words = [expansion.text, *ranked_words]
        self._assignment = assign_slots(
            ranked_words, preferences.candidate_count, prefix, previous if ranked_words else None
        )
        words = {slot: word for slot, word in enumerate(self._assignment.words) if word}
        if phrase:
            words[PHRASE_SLOT] = phrase
        best_slot = PHRASE_SLOT if phrase and expansion else self._assignment.best_slot
        has_more = len(ranked_words) >= preferences.candidate_count
        self.candidates = CandidateList(words, best_slot, prefix, expansion, has_more=has_more)
