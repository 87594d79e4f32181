"""Classifier features for a suspected error and its corrections.

The weights depend on the column order, FEATURE_NAMES. After a change, run
recipes.proofreader.train again. All logarithms are natural.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from foreword.proofreading.confusion_sets import ConfusionSet
from foreword.spelling.english_checker import EnglishSpellingChecker
from foreword.spelling.oov_classifier import OovScores, compute_oov_scores
from foreword.spelling.speller import get_english_speller
from foreword.utils.arrays import Floats

_PRIOR_NON_WORD_RATE = 0.015
_PRIOR_WORD_COUNT = 20
"""Weight of _PRIOR_NON_WORD_RATE, as a pseudo-count of words."""
_MIN_LOG_PROB = -25
_MAX_TOTAL_GAIN = 15
_MIN_OOV_SCORES = OovScores(correction_log_prob=-35, log_odds_vs_word=-6, log_odds_vs_name=-6)
_MAX_OOV_SCORE = 6


class ContextFeatures(NamedTuple):
    """Unscaled properties of a token's context, from which `_ContextColumns` is computed."""

    is_sentence_initial: bool
    occurrence_count: int
    non_word_rate: float
    non_word_neighbor_count: int
    capitalized_neighbor_count: int
    following_token_count: int


class _TokenColumns(NamedTuple):
    """Features of the observed token that are independent of its context."""

    is_non_word: bool
    is_in_dictionary: bool
    is_rare_word: bool
    is_attested: bool
    oov_correction_log_prob: float
    oov_log_odds_vs_word: float
    oov_log_odds_vs_name: float
    log_frequency: float
    length: int
    is_all_caps: bool
    is_capitalized: bool
    has_apostrophe: bool


class _ContextColumns(NamedTuple):
    is_capitalized_mid_sentence: bool
    log_occurrence_count: float
    log_non_word_rate: float
    non_word_neighbor_count: int
    capitalized_neighbor_count: int
    following_token_count: int
    log_corpus_size: float


class _SimilarityColumns(NamedTuple):
    """Features that compare a correction's spelling with the observed word's."""

    edit_distance: int
    common_prefix_length: int
    length_difference: int
    is_extension: bool
    is_truncation: bool
    adds_verb_suffix: bool
    is_equal_without_apostrophes: bool
    is_anagram: bool
    """The letters b and d count as equal."""
    is_homophone: bool
    is_proper_noun: bool
    is_split: bool
    is_possessive: bool


class UsageFeatures(NamedTuple):
    """Features of a correction that depend on the text."""

    is_join: bool
    correction_log_count: float
    """log(1 + occurrences of the correction in the sentence and its left context)."""


_PAIR_FEATURE_NAMES = (*_SimilarityColumns._fields, *UsageFeatures._fields)
_SHARED_FEATURE_NAMES = (
    *_TokenColumns._fields,
    *_ContextColumns._fields,
    "word_log_prob",
    "next_token_log_prob",
    "first_token_pmi",
    "second_token_pmi",
    "third_token_pmi",
    "max_total_gain",
)
"""Columns that have the same value in every row."""
FEATURE_NAMES = (
    *_SHARED_FEATURE_NAMES,
    "is_listed_correction",
    "orthographic_log_prob",
    "phonetic_log_prob",
    "channel_log_prob",
    "correction_log_frequency",
    "word_log_prob_gain",
    "next_token_log_prob_gain",
    "first_token_pmi_gain",
    "second_token_pmi_gain",
    "third_token_pmi_gain",
    "total_gain",
    "total_gain_vs_best",
    *_PAIR_FEATURE_NAMES,
)
"""The columns, in order. A gain is a correction's score minus the observed word's."""


class FeatureExtractor:
    """Computes the features of observed tokens. Each `token` parameter has its original case."""

    def __init__(self, checker: EnglishSpellingChecker, corpus_word_count: int) -> None:
        self._log_corpus_size = min(max(math.log(corpus_word_count / 1e7), -1), 1)
        """An unseen n-gram is stronger evidence of an error when the corpus is larger."""
        self._checker = checker
        self.is_in_dictionary = checker.is_in_dictionary
        self.is_non_word = lru_cache(maxsize=10_000)(checker.is_non_word)
        self._get_token_columns = lru_cache(maxsize=2000)(self._compute_token_columns)

    def estimate_non_word_rate(self, tokens: Sequence[str]) -> float:
        """Return the smoothed fraction of `tokens` that are lowercase non-words.

        It is by far the best predictor of a user who misspells often.
        """
        non_word_count = sum(token.islower() and self.is_non_word(token) for token in tokens)
        prior_count = _PRIOR_NON_WORD_RATE * _PRIOR_WORD_COUNT
        return (non_word_count + prior_count) / (len(tokens) + _PRIOR_WORD_COUNT)

    def extract_features(self, token: str, context: ContextFeatures) -> list[float]:
        """Return the values of `_TokenColumns`, then those of `_ContextColumns`."""
        context_columns = _ContextColumns(
            is_capitalized_mid_sentence=token[0].isupper() and not context.is_sentence_initial,
            log_occurrence_count=math.log(max(context.occurrence_count, 1)),
            log_non_word_rate=math.log(context.non_word_rate),
            non_word_neighbor_count=context.non_word_neighbor_count,
            capitalized_neighbor_count=context.capitalized_neighbor_count,
            following_token_count=context.following_token_count,
            log_corpus_size=self._log_corpus_size,
        )
        return [*self._get_token_columns(token), *context_columns]

    def is_known_misspelling(self, token: str) -> bool:
        word = token.lower()
        is_acronym = len(token) > 1 and token.isupper()
        if is_acronym or self.is_in_dictionary(word):
            return False
        return self._checker.is_known_misspelling(word.removesuffix("'s"))

    def _compute_token_columns(self, token: str) -> _TokenColumns:
        speller = get_english_speller()
        word = token.lower()
        stem = word.removesuffix("'s")
        is_in_dictionary = self.is_in_dictionary(word)
        if is_in_dictionary:
            oov_scores = OovScores(0, 0, 0)
        else:
            clipped_scores = np.clip(compute_oov_scores(stem), _MIN_OOV_SCORES, _MAX_OOV_SCORE)
            oov_scores = OovScores(*clipped_scores)
        return _TokenColumns(
            is_non_word=self.is_non_word(token),
            is_in_dictionary=is_in_dictionary,
            is_rare_word=not is_in_dictionary and stem in speller.rare_words,
            is_attested=not is_in_dictionary and self._checker.is_attested(token),
            oov_correction_log_prob=oov_scores.correction_log_prob,
            oov_log_odds_vs_word=oov_scores.log_odds_vs_word,
            oov_log_odds_vs_name=oov_scores.log_odds_vs_name,
            log_frequency=speller.get_log_frequency(word),
            length=min(len(word), 14),
            is_all_caps=len(token) > 1 and token.isupper(),
            is_capitalized=token[0].isupper(),
            has_apostrophe="'" in word,
        )


def compute_correction_features(
    word: str,
    word_features: list[float],
    candidates: ConfusionSet,
    usage_features: list[UsageFeatures],
    ngram_log_probs: Floats,
    embedding_pmi: Floats,
) -> Floats:
    """Return a float32 matrix of shape (1 + candidate count, len(FEATURE_NAMES)).

    Row 0 is the hypothesis that the intended word is not among `candidates`; only its shared
    columns are set. `ngram_log_probs` has columns for a word and the next token, and
    `embedding_pmi` for one token more. In both, row 0 is for the observed `word`.
    """
    candidate_count = len(candidates.texts)
    log_prob_gains = ngram_log_probs[1:] - ngram_log_probs[0]
    pmi_gains = embedding_pmi[1:] - embedding_pmi[0]
    total_gains = candidates.channel_log_probs + log_prob_gains.sum(axis=1)
    max_total_gain = total_gains.max(initial=-np.inf)
    candidate_log_probs = [
        candidates.orthographic_log_probs,
        candidates.phonetic_log_probs,
        candidates.channel_log_probs,
        candidates.log_frequencies,
    ]
    pair_features = [
        (*_compute_similarity_columns(word, text), *usage)
        for text, usage in zip(candidates.texts, usage_features, strict=True)
    ]
    shared_count = len(_SHARED_FEATURE_NAMES)
    features = np.zeros((1 + candidate_count, len(FEATURE_NAMES)), np.float32)
    features[:, :shared_count] = (
        *word_features,
        *ngram_log_probs[0],
        *embedding_pmi[0],
        np.clip(max_total_gain, -_MAX_TOTAL_GAIN, _MAX_TOTAL_GAIN),
    )
    features[1:, shared_count:] = np.column_stack(
        [
            np.ones(candidate_count),
            *np.maximum(candidate_log_probs, _MIN_LOG_PROB),
            log_prob_gains,
            pmi_gains,
            total_gains.clip(-_MAX_TOTAL_GAIN, _MAX_TOTAL_GAIN),
            np.maximum(total_gains - max_total_gain, -_MAX_TOTAL_GAIN),
            np.reshape(pair_features, (candidate_count, len(_PAIR_FEATURE_NAMES))),
        ]
    )
    return features


@lru_cache(maxsize=5000)
def _compute_similarity_columns(word: str, correction: str) -> _SimilarityColumns:
    intended = correction.lower()
    prefix_length = Prefix.similarity(word, intended)
    return _SimilarityColumns(
        edit_distance=OSA.distance(word, intended, score_cutoff=4),
        common_prefix_length=min(prefix_length, 5),
        length_difference=max(min(len(intended) - len(word), 3), -3),
        is_extension=prefix_length == len(word),
        is_truncation=prefix_length == len(intended),
        adds_verb_suffix=intended.endswith(("ed", "ing")) and not word.endswith(("ed", "ing")),
        is_equal_without_apostrophes=intended.replace("'", "") == word.replace("'", ""),
        is_anagram=sorted(intended.replace("d", "b")) == sorted(word.replace("d", "b")),
        is_homophone=get_english_speller().are_homophones(word, intended),
        is_proper_noun=correction != intended and not intended.startswith("i'"),
        is_split=" " in correction,
        is_possessive=intended.endswith("'s"),
    )
