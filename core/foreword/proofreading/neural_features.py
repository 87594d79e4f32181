"""Classifier features for a suspected error whose corrections the neural model has scored.

The weights depend on the column order, RESCORING_FEATURE_NAMES. After a change, run
recipes.proofreader.train again.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foreword.neural.distribution import ScoringRequest
from foreword.proofreading.detector import SuspectedError
from foreword.proofreading.features import FEATURE_NAMES
from foreword.proofreading.tagger_features import TAGGER_FEATURE_NAMES
from foreword.utils.arrays import Floats

_MIN_ERROR_SCORE = -5.0
"""Lower bound on a neighbor's error score, and the score of a token that was not rescored."""
_PRIOR_ERROR_COUNT = 0.3
_PRIOR_TOKEN_COUNT = 5


class _RowColumns(NamedTuple):
    """Features that have one value per row of `SuspectedError.features`."""

    ngram_log_odds: Floats
    is_unlisted_correction: Floats
    is_rescored: Floats
    neural_gain: Floats
    neural_gain_vs_best: Floats
    neural_log_prob: Floats
    neural_log_prob_per_word: Floats


class _ErrorColumns(NamedTuple):
    """Features that have the same value in every row."""

    is_real_word: bool
    max_neural_gain: float
    best_log_prob_per_word: float
    previous_error_score: float
    next_error_score: float
    second_neighbor_error_score: float
    sentence_error_rate: float


RESCORING_FEATURE_NAMES = (
    *_RowColumns._fields,
    *_ErrorColumns._fields,
    *FEATURE_NAMES,
    *TAGGER_FEATURE_NAMES,
)


class RescoredError(NamedTuple):
    suspected_error: SuspectedError
    log_odds: Floats
    """The first classifier's output for each row of `suspected_error.features`."""
    correction_indices: list[int]
    """Indices of the corrections that the neural model scored."""
    request: ScoringRequest
    neural_log_probs: Floats
    """One value for the observed word, then one for each of `correction_indices`."""

    @property
    def log_prob_gains(self) -> Floats:
        return np.array((self.neural_log_probs[1:] - self.neural_log_probs[0]).clip(-20, 25))

    def create_column(self, rescored_values: Floats | float, default: float = 0) -> Floats:
        """Return a column with `rescored_values` in the rescored rows and `default` elsewhere."""
        column = np.full(len(self.log_odds), default, float)
        column[1:][self.correction_indices] = rescored_values
        return column


def iter_rescoring_features(errors: Sequence[RescoredError], token_count: int) -> Iterator[Floats]:
    """Yield a float32 matrix for each of a sentence's `errors`, with a row per `log_odds` value.

    An error also lowers the probability of adjacent words, so the features include the error
    scores of the neighboring tokens.
    """
    error_scores = {
        error.suspected_error.token_index: _compute_error_score(error) for error in errors
    }

    def get_error_score(token_index: int) -> float:
        return max(error_scores.get(token_index, _MIN_ERROR_SCORE), _MIN_ERROR_SCORE)

    for error in errors:
        index = error.suspected_error.token_index
        row_count = len(error.log_odds)
        gains = error.log_prob_gains
        log_probs = error.neural_log_probs
        word_counts = [len(text.split()) for text in error.request.continuations]
        log_probs_per_word = (log_probs / word_counts).clip(-20, 0)
        other_error_count = sum(
            score > 0 for other_index, score in error_scores.items() if other_index != index
        )
        row_columns = _RowColumns(
            ngram_log_odds=error.log_odds.clip(-12, 12),
            is_unlisted_correction=(np.arange(row_count) == 0).astype(float),
            is_rescored=error.create_column(1),
            neural_gain=error.create_column(gains),
            neural_gain_vs_best=error.create_column(gains - gains.max()),
            neural_log_prob=error.create_column(log_probs[1:], log_probs[0]).clip(-60, 0),
            neural_log_prob_per_word=error.create_column(
                log_probs_per_word[1:], log_probs_per_word[0]
            ),
        )
        error_columns = _ErrorColumns(
            is_real_word=error.suspected_error.is_real_word,
            max_neural_gain=float(gains.max()),
            best_log_prob_per_word=log_probs_per_word[log_probs.argmax()],
            previous_error_score=get_error_score(index - 1),
            next_error_score=get_error_score(index + 1),
            second_neighbor_error_score=max(get_error_score(index - 2), get_error_score(index + 2)),
            sentence_error_rate=(other_error_count + _PRIOR_ERROR_COUNT)
            / (token_count + _PRIOR_TOKEN_COUNT),
        )
        yield np.column_stack(
            [*row_columns, np.tile(error_columns, (row_count, 1)), error.suspected_error.features]
        ).astype(np.float32)


def _compute_error_score(error: RescoredError) -> float:
    """Return the best correction's mean of n-gram log-odds and neural log-probability gain."""
    return float((error.log_odds[1:][error.correction_indices] + error.log_prob_gains).max()) / 2
