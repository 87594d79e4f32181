"""The tagger's evidence about each token: whether to search for a correction, and which ones fit.

The weights depend on the column order. After a change, run recipes.proofreader.train again.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foreword.grammar.labels import SPELLING_EDITS, WordEdit
from foreword.grammar.tagger import TaggedSentence
from foreword.proofreading.tokens import Token
from foreword.utils.arrays import Floats

# A word is searched if it exceeds either threshold, as about 3% of words in edited prose do.
_MIN_SEARCH_SPELLING_PROB = 0.004
_MIN_SEARCH_EDIT_PROB = 0.08
_MIN_CANDIDATE_PROB = 0.01
_MIN_IRREGULAR_FORM_PROB = 0.7
_MAX_INTENDED_REPETITION_DELETION_PROB = 0.05
_MIN_PROB = 1e-5


class _WordColumns(NamedTuple):
    """Log-probabilities that have the same value in every row."""

    keep: float
    any_edit: float
    spelling_edit: float
    deletion: float
    join: float
    insertion_before: float
    insertion_after: float
    previous_word_edit: float
    next_word_edit: float
    best_replacement: float


class _CorrectionColumns(NamedTuple):
    tagger_log_prob: float
    tagger_log_odds: float
    """Against keeping the word."""
    tagger_log_prob_vs_best: float
    is_tagger_candidate: bool
    is_grammar_edit: bool


TAGGER_FEATURE_NAMES = (*_WordColumns._fields, *_CorrectionColumns._fields)


class TaggerEvidence:
    """A tagged sentence, indexed by the spelling checker's tokens."""

    def __init__(self, tagged: TaggedSentence) -> None:
        self._tagged = tagged
        self._indices_by_offset = {word.start: index for index, word in enumerate(tagged.words)}
        self._edit_probs: list[float] = (1 - tagged.word_probs[:, WordEdit.KEEP]).tolist()
        spelling_probs = tagged.word_probs[:, [*SPELLING_EDITS, WordEdit.JOIN_WITH_NEXT]]
        self._spelling_probs: list[float] = spelling_probs.sum(axis=1).tolist()

    def is_suspicious(self, token: Token) -> bool:
        index = self._indices_by_offset.get(token.start)
        return (
            index is None
            or self._spelling_probs[index] > _MIN_SEARCH_SPELLING_PROB
            or self._edit_probs[index] > _MIN_SEARCH_EDIT_PROB
        )

    def list_candidates(self, token: Token, is_non_word: bool) -> list[str]:
        """Return probable corrections. For a valid word, grammar edits are omitted."""
        return [
            replacement
            for replacement, probability in self._get_replacement_probs(token).items()
            if probability > _MIN_CANDIDATE_PROB
            and (is_non_word or self.classify_correction(token, replacement) in SPELLING_EDITS)
        ]

    def find_irregular_form(self, token: Token) -> str | None:
        """Return the word of which the non-word `token` is a wrong inflection: "teached"."""
        replacement, probability = next(iter(self._get_replacement_probs(token).items()), ("", 0))
        if probability < _MIN_IRREGULAR_FORM_PROB:
            return None
        is_inflection = self.classify_correction(token, replacement) not in SPELLING_EDITS
        return replacement if is_inflection else None

    def is_intended_repetition(self, start: int) -> bool:
        """Return whether the word at offset `start` and the next one are both probably needed."""
        if (index := self._indices_by_offset.get(start)) is None:
            return False
        deletion_probs = self._tagged.word_probs[index : index + 2, WordEdit.DELETE]
        return bool(deletion_probs.sum() < _MAX_INTENDED_REPETITION_DELETION_PROB)

    def classify_correction(self, token: Token, correction: str) -> WordEdit:
        index = self._indices_by_offset.get(token.start)
        return (
            WordEdit.SPELLING
            if index is None
            else self._tagged.classify_edit(index, correction.lower())
        )

    def compute_features(
        self, token: Token, corrections: Sequence[str], is_join: Sequence[bool]
    ) -> Floats:
        """Return a row for an unlisted correction, and then one for each of `corrections`.

        The columns are TAGGER_FEATURE_NAMES. All are 0 for a token that the tagger reads as part
        of another word.
        """
        word_column_count = len(_WordColumns._fields)
        features = np.zeros((1 + len(corrections), len(TAGGER_FEATURE_NAMES)), np.float32)
        if (index := self._indices_by_offset.get(token.start)) is None:
            return features
        replacement_probs = self._get_replacement_probs(token)
        word_columns = self._compute_word_columns(index, max(replacement_probs.values(), default=0))
        features[:, :word_column_count] = word_columns
        for row, correction in enumerate(corrections):
            probability = replacement_probs.get(correction.lower(), 0)
            log_prob = word_columns.join if is_join[row] else _to_log_prob(probability)
            features[1 + row, word_column_count:] = _CorrectionColumns(
                tagger_log_prob=log_prob,
                tagger_log_odds=log_prob - word_columns.keep,
                tagger_log_prob_vs_best=log_prob - word_columns.best_replacement,
                is_tagger_candidate=probability > 0,
                is_grammar_edit=self.classify_correction(token, correction) not in SPELLING_EDITS,
            )
        return features

    def _compute_word_columns(self, index: int, best_replacement_prob: float) -> _WordColumns:
        word_probs = self._tagged.word_probs[index]
        insertion_probs = 1 - self._tagged.insertion_probs[index : index + 2, 0]
        probabilities = _WordColumns(
            keep=word_probs[WordEdit.KEEP],
            any_edit=self._edit_probs[index],
            spelling_edit=word_probs[SPELLING_EDITS].sum(),
            deletion=word_probs[WordEdit.DELETE],
            join=word_probs[WordEdit.JOIN_WITH_NEXT],
            insertion_before=insertion_probs[0],
            insertion_after=insertion_probs[1:].sum().item(),
            previous_word_edit=self._edit_probs[index - 1] if index else 0,
            next_word_edit=sum(self._edit_probs[index + 1 : index + 2]),
            best_replacement=best_replacement_prob,
        )
        return _WordColumns(*map(_to_log_prob, probabilities))

    def _get_replacement_probs(self, token: Token) -> dict[str, float]:
        index = self._indices_by_offset.get(token.start)
        return {} if index is None else self._tagged.get_replacement_probs(index)


def _to_log_prob(probability: float) -> float:
    return math.log(max(probability, _MIN_PROB))
