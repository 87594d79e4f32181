"""Interpolation of the n-gram, embedding, cache and neural models into one score per candidate.

The functions are pure, and every array has shape (candidate_count,), so the weights can be fitted
by calling them directly. Scores approximate probabilities, but are not normalized.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foreword.prediction.weights import (
    CacheWeights,
    GeneralWeights,
    InterpolationWeights,
    NeuralWeights,
)
from foreword.utils.arrays import Booleans, Floats, Integers

_REFERENCE_FREQUENCY = 1e-3
"""Relative frequency in the corpus at which a word's rarity factor is 1."""
_MIN_CONTEXT_FIT = 0.15
_SHORT_CONTEXT_TOKENS = 8
"""Context length at which `short_context_boost` has half of its effect."""


class SuccessorCounts(NamedTuple):
    """Counts of the words that the user wrote after a context of one or two tokens."""

    counts: Floats
    total_count: Floats | float
    type_count: Floats | float


class CacheFeatures(NamedTuple):
    """The candidates' counts in one cache model: the document or the user dictionary."""

    counts: Floats
    total_count: Floats | float
    successor_counts: Sequence[SuccessorCounts]
    stem_counts: Floats | None = None
    recent_counts: Floats | None = None


class NeuralFeatures(NamedTuple):
    """The neural model's output for the candidates."""

    probabilities: Floats
    token_groups: Integers
    """Zero-based group ids. The neural model does not distinguish the words within a group."""
    is_in_vocabulary: Booleans
    capitalization_probs: Floats
    """Probability that each word is capitalized."""
    context_token_count: Floats | float
    """Number of context tokens that the neural model received."""
    candidate_set_ids: Integers
    """Zero-based ids. Candidates with the same id are ranked against each other."""


class CandidateFeatures(NamedTuple):
    """The inputs of `interpolate_scores`. A field is None if its model has no data."""

    ngram_probs: Floats
    """P(word | context) from the n-gram model."""
    frequencies: Floats
    """Relative frequency of each word in the corpus."""
    embedding_pmi: Floats | None
    """Pointwise mutual information of word and context, from the embedding model."""
    repetition_counts: Floats | None
    document_cache: CacheFeatures | None
    user_dictionary: CacheFeatures | None
    neural: NeuralFeatures | None


class InterpolatedScores(NamedTuple):
    scores: Floats
    general_fractions: Floats
    """Ratio of each score without the cache models to the score with them."""


def interpolate_scores(
    features: CandidateFeatures, weights: InterpolationWeights
) -> InterpolatedScores:
    """Return the candidates' scores, given their `features`."""
    general_scores, context_fit = _compute_general_scores(features, weights.general)
    scaled_scores = general_scores
    document_term: Floats | float = 0
    user_term: Floats | float = 0
    if features.document_cache:
        factor, document_term = _compute_cache_terms(
            features.document_cache, features.frequencies, context_fit, weights.document_cache
        )
        scaled_scores = scaled_scores * factor
    if features.user_dictionary:
        factor, user_term = _compute_cache_terms(
            features.user_dictionary, features.frequencies, context_fit, weights.user_dictionary
        )
        scaled_scores = scaled_scores * factor
    scores = scaled_scores + (document_term + user_term)
    general_fractions = general_scores / scores
    if features.repetition_counts is not None:
        scores *= weights.general.repetition_penalty**features.repetition_counts
    if features.neural:
        scores = _interpolate_neural_scores(scores, features.neural, weights.neural)
        scores += weights.neural.user_dictionary_weight * user_term
    return InterpolatedScores(scores, general_fractions)


def _compute_general_scores(
    features: CandidateFeatures, weights: GeneralWeights
) -> tuple[Floats, Floats]:
    """Return each word's user-independent score and its context fit.

    The context fit is P(word | context) / P(word), raised to `context_fit_exponent`.
    """
    ngram_probs = features.ngram_probs
    ngram_ratios = ngram_probs / features.frequencies
    if features.embedding_pmi is None:
        return ngram_probs, np.maximum(ngram_ratios**weights.context_fit_exponent, _MIN_CONTEXT_FIT)
    embedding_ratios = np.exp(features.embedding_pmi)
    embedding_factors = (embedding_ratios / ngram_ratios) ** weights.embedding_exponent
    mixture_factors = weights.ngram_weight + weights.embedding_weight * embedding_factors
    rarity_factors = (_REFERENCE_FREQUENCY / features.frequencies) ** weights.rarity_exponent
    scores = ngram_probs * mixture_factors * rarity_factors
    return scores, embedding_ratios**weights.context_fit_exponent


def _compute_cache_terms(
    cache: CacheFeatures, frequencies: Floats, context_fit: Floats, weights: CacheWeights
) -> tuple[Floats, Floats]:
    """Return the factor and the additive term that `cache` applies to the general scores."""
    counts = cache.counts
    if cache.stem_counts is not None and cache.recent_counts is not None:
        counts = counts + weights.stem_weight * (cache.stem_counts - counts)
        counts += weights.recency_weight * cache.recent_counts
    expected_counts = cache.total_count * frequencies
    count_ratios = (counts + weights.prior_count) / (expected_counts + weights.prior_count)
    unigram_scale = weights.unigram_weight / (cache.total_count + weights.unigram_prior)
    additive_term = counts * context_fit * unigram_scale
    smoothing = (
        (weights.bigram_prior, weights.bigram_type_weight),
        (weights.trigram_prior, weights.trigram_type_weight),
    )
    for successors, (prior, type_weight) in zip(cache.successor_counts, smoothing, strict=False):
        discounted_counts = np.maximum(successors.counts - weights.discount, 0)
        denominator = successors.total_count + prior + type_weight * successors.type_count
        additive_term += discounted_counts / denominator
    return count_ratios**weights.scaling_exponent, additive_term


def _interpolate_neural_scores(
    scores: Floats, neural: NeuralFeatures, weights: NeuralWeights
) -> Floats:
    """Return `scores` rescaled per token group by the neural model.

    The ranking within a group is unchanged.
    """

    def compute_group_ratios(group_ids: Integers) -> Floats:
        """Return, for each candidate, its group's neural probability over its group's score."""
        group_probs = np.bincount(group_ids, neural.probabilities)[group_ids]
        group_ratios: Floats = group_probs / np.bincount(group_ids, scores)[group_ids]
        return group_ratios

    oov_ratios = weights.oov_factor * np.minimum(compute_group_ratios(neural.candidate_set_ids), 1)
    ratios = np.where(
        neural.is_in_vocabulary, compute_group_ratios(neural.token_groups), oov_ratios
    )
    geometric_term = weights.geometric_mean_weight * ratios**weights.neural_exponent
    boost = 1 + weights.short_context_boost / (
        1 + neural.context_token_count / _SHORT_CONTEXT_TOKENS
    )
    factors = (weights.ngram_weight + geometric_term) * boost + weights.neural_weight * ratios
    interpolated_scores: Floats = scores * factors
    return interpolated_scores
