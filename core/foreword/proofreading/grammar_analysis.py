"""Selection of a sentence's grammar and punctuation findings from its candidate edits."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from foreword.neural.distribution import ScoringRequest
from foreword.proofreading import edit_categories as categories
from foreword.proofreading.edit_rescoring import to_log_odds, to_probability
from foreword.proofreading.finding import MIN_SURE_PROBABILITY, Finding, FindingKind
from foreword.proofreading.grammar_edits import GrammarEdit
from foreword.utils.arrays import Floats

_SENTENCE_BREAKS = (categories.SENTENCE_BREAK, categories.COMMA_SPLICE)
_RIVAL_DISTANCE_WORDS = 2
"""Edits this close together are usually alternative fixes for one error."""
# With the neural model, an edit's score is a weighted sum of the tagger's log-odds and of the
# neural model's gain in log-probability.
_TAGGER_WEIGHT = 0.4
_NEURAL_WEIGHT = 0.4
_MAX_NEURAL_GAIN = 10
_FOLLOWING_WORDS_PATTERN = re.compile(r"\S*(?:\s+\S+){0,3}")
"""Matches the right context that the neural model scores together with an edit."""


class LocatedEdit(NamedTuple):
    edit: GrammarEdit
    shift: int = 0
    """The distance from the edit's offsets in the corrected text to those in the original."""
    is_exempt: bool = False
    """Whether the layout exempts it, as in a quotation. It still keeps words from being learned."""


class GrammarAnalysis:
    """The candidate edits of one sentence, which are judged with or without the neural model."""

    def __init__(
        self,
        corrected_text: str = "",
        preceding_text: str = "",
        edits: Sequence[LocatedEdit] = (),
        is_rejected: Callable[[Finding], bool] = lambda _: False,
    ) -> None:
        """`is_rejected` is a filter that is too slow to apply to every candidate edit."""
        self._is_rejected = is_rejected
        self._corrected_text = corrected_text
        self._preceding_text = preceding_text
        # Text order lets the neural model extend the context of the previous request.
        self._edits = sorted(edits, key=lambda located: located.edit.start)
        self._reportable_edits = [located for located in self._edits if not located.is_exempt]

    @cached_property
    def scoring_requests(self) -> list[ScoringRequest]:
        return [self._create_scoring_request(located.edit) for located in self._reportable_edits]

    def compute_findings(self, scores: Sequence[Floats] | None = None) -> list[Finding]:
        """Return the findings. `scores` are the neural model's results for `scoring_requests`."""
        if scores:
            probabilities = {
                located: probability
                for located, log_probs in zip(self._reportable_edits, scores, strict=True)
                if (probability := _apply_neural_gain(located.edit, log_probs[1] - log_probs[0]))
                > located.edit.category.min_verified_probability
            }
        else:
            probabilities = _apply_thresholds(self._reportable_edits)
        return list(filterfalse(self._is_rejected, _select_findings(probabilities)))

    def find_suspected_errors(self) -> list[Finding]:
        """Return the findings for learning, which include those of exempt edits."""
        return _select_findings(_apply_thresholds(self._edits))

    def _create_scoring_request(self, edit: GrammarEdit) -> ScoringRequest:
        text = self._corrected_text
        context = self._preceding_text + text[: edit.start]
        separator = " " if context.endswith(" ") and context.strip() else ""
        following = _FOLLOWING_WORDS_PATTERN.findall(text, edit.end)[0]
        alternatives = text[edit.start : edit.end], edit.fixes[0]
        continuations = [separator + alternative + following for alternative in alternatives]
        return ScoringRequest(context.rstrip(" "), continuations)


def _apply_thresholds(edits: Sequence[LocatedEdit]) -> dict[LocatedEdit, float]:
    """Return the probability of each edit that exceeds its category's threshold."""
    return {
        located: located.edit.probability
        for located in edits
        if located.edit.probability > located.edit.category.min_probability
    }


def _select_findings(probabilities: dict[LocatedEdit, float]) -> list[Finding]:
    """Return a finding for each edit that has no more probable rival."""
    selected: list[LocatedEdit] = []
    for located in sorted(probabilities, key=probabilities.__getitem__, reverse=True):
        if not any(_are_rivals(located.edit, other.edit) for other in selected):
            selected.append(located)
    return [
        Finding(
            located.edit.start + located.shift,
            located.edit.end + located.shift,
            located.edit.fixes,
            located.edit.category.kind,
            located.edit.category.reason,
            is_sure=min(probabilities[located], located.edit.probability) > MIN_SURE_PROBABILITY,
        )
        for located in selected
    ]


def _are_rivals(edit: GrammarEdit, other: GrammarEdit) -> bool:
    """Return whether two edits overlap, or may be alternative fixes for the same error."""
    if edit.start < other.end and other.start < edit.end:
        return True
    are_related = edit.category.kind == other.category.kind == FindingKind.GRAMMAR or (
        edit.category in _SENTENCE_BREAKS and other.category in _SENTENCE_BREAKS
    )
    return are_related and abs(edit.word_index - other.word_index) <= _RIVAL_DISTANCE_WORDS


def _apply_neural_gain(edit: GrammarEdit, gain: float) -> float:
    """Return the edit's probability, given its `gain` in log-probability from the neural model."""
    gain = min(max(gain, -_MAX_NEURAL_GAIN), _MAX_NEURAL_GAIN)
    return to_probability(_TAGGER_WEIGHT * to_log_odds(edit.probability) + _NEURAL_WEIGHT * gain)
