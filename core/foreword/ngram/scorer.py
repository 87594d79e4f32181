"""Next-word and capitalization probabilities, computed from a model's n-gram counts."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foreword.ngram.context_cache import LARGE_CONTEXT_SUCCESSOR_COUNT, ContextCache, ContextIds
from foreword.ngram.distributions import (
    CAPITALIZATION_PRIOR_COUNT,
    CompactDistribution,
    ContextDistribution,
    DiscountedDistribution,
)
from foreword.ngram.format import KATZ
from foreword.ngram.model import NgramModel
from foreword.utils.arrays import Floats, IdSet, Integers


class NgramScores(NamedTuple):
    """Scores of words after one context, as parallel arrays."""

    word_ids: Integers
    probabilities: Floats
    capitalization_probs: Floats
    """Probability that each word is capitalized after the context."""


class NgramScorer:
    """Scorer that interpolates the n-gram orders. A context is a sequence of normalized tokens.

    P(w | context) = discounted_prob(w) + backoff_weight × P(w | shorter context)
    """

    def __init__(
        self, model: NgramModel, find_word_id: Callable[[str], int | None], pseudo_count: int = 0
    ) -> None:
        """Read the unigrams of `model`.

        `pseudo_count` is added to each context's total count, which shifts probability mass from
        a rare context to the shorter one.
        """
        self._pseudo_count = pseudo_count
        self._model = model
        self._discounts = [np.array(discounts, np.float32) for discounts in model.info.discounts]
        unigrams = model.read_unigrams()
        self.unigram_counts = unigrams.raw_counts
        self._unigrams = DiscountedDistribution(unigrams.adjusted_counts, 0, self._discounts[0])
        self._uniform_prob = self._unigrams.backoff_weight / len(unigrams.adjusted_counts)
        self.often_capitalized_ids = IdSet(unigrams.capitalized_counts > 1)
        self.known_case_ids = IdSet(unigrams.raw_counts > unigrams.uncased_counts)
        # A word without informative occurrences gets a prior of 1/3, and so defaults to lowercase.
        priors = np.add(unigrams.capitalized_counts, 0.1, dtype=np.float32)
        priors /= np.add(unigrams.raw_counts - unigrams.uncased_counts, 0.3, dtype=np.float32)
        self._capitalization_priors = priors.astype(np.float16)
        self._find_word_id = find_word_id
        self._get_cached_distributions = lru_cache(maxsize=16)(self._find_distributions)
        self._get_distribution = ContextCache(self._read_distribution).get

    def get_capitalization_prior(self, word_ids: Integers | int) -> Floats:
        """Return each word's context-independent probability of a capital in mid-sentence."""
        return np.asarray(self._capitalization_priors.take(word_ids), np.float32)

    def find_candidates(
        self, context: Sequence[str], id_range: range, count: int, prefer_capitalized: bool
    ) -> Integers:
        """Return the top `count` word ids in `id_range` for each order, including duplicates.

        With `prefer_capitalized`, each word is weighted by its capitalization prior.
        """
        word_weights = self._capitalization_priors if prefer_capitalized else None
        distributions = [self._unigrams, *self._get_distributions(context)]
        top_ids = [
            distribution.find_top_k(id_range, count, word_weights) for distribution in distributions
        ]
        return np.concatenate(top_ids)

    def score_words(
        self, context: Sequence[str], word_ids: Integers, include_capitalization: bool = True
    ) -> NgramScores:
        """Return the scores of `word_ids`, a uint32 array, after `context`.

        Without `include_capitalization`, the words' case counts after `context` are ignored.
        """
        probabilities = self._unigrams.discounted_probs.take(word_ids) + self._uniform_prob
        capitalization_probs = self.get_capitalization_prior(word_ids)
        distributions = self._get_distributions(context)
        if (
            distributions
            and context[-1].endswith(".")
            and (capitalization_rate := distributions[0].compute_capitalization_rate()) > 0.5
        ):
            # After an honorific such as "Dr.", any word is probably a proper noun.
            capitalization_probs = np.maximum(capitalization_probs, capitalization_rate)
        for distribution in distributions:
            indices = distribution.word_ids.searchsorted(word_ids)
            matches = (distribution.word_ids.take(indices, mode="clip") == word_ids).nonzero()[0]
            probabilities *= distribution.backoff_weight
            if len(matches):
                rows = distribution.get_rows(indices[matches])
                probabilities[matches] += distribution.discounted_probs[rows]
                if include_capitalization:
                    smoothed_counts = (
                        capitalization_probs[matches] * CAPITALIZATION_PRIOR_COUNT
                        + distribution.capitalized_counts[rows]
                    )
                    capitalization_probs[matches] = smoothed_counts / (
                        distribution.cased_counts[rows] + CAPITALIZATION_PRIOR_COUNT
                    )
        return NgramScores(word_ids, probabilities, capitalization_probs)

    def compute_probability(self, context: Sequence[str], word_id: int) -> float:
        """Return P(`word_id` | `context`), without the array overhead of `score_words`."""
        probability = self._unigrams.discounted_probs.item(word_id) + self._uniform_prob
        for distribution in self._get_distributions(context):
            row = distribution.find_row(word_id)
            probability *= distribution.backoff_weight
            if row is not None:
                probability += float(distribution.discounted_probs[row])
        return probability

    def get_bigram_count(self, previous_token: str, word_id: int) -> int:
        """Return the bigram's occurrences with informative case, which in most corpora is all."""
        for distribution in self._get_distributions([previous_token]):
            if (row := distribution.find_row(word_id)) is not None:
                return int(distribution.cased_counts[row])
        return 0

    def _get_distributions(self, context: Sequence[str]) -> list[ContextDistribution]:
        """Return the model's distributions for the suffixes of `context`, shortest first."""
        return self._get_cached_distributions(*context[1 - self._model.info.order :])

    def _find_distributions(self, *context: str) -> list[ContextDistribution]:
        distributions: list[ContextDistribution] = []
        context_ids: ContextIds = ()
        for token in reversed(context):
            word_id = self._find_word_id(token)
            if word_id is None:
                break
            context_ids = (word_id, *context_ids)
            distribution = self._get_distribution(context_ids)
            if distribution is None:
                break
            distributions.append(distribution)
        return distributions

    def _read_distribution(self, context: ContextIds) -> ContextDistribution | None:
        entry = self._model.read_successors(context)
        if entry is None:
            return None
        successors, pruned_count = entry
        is_katz = self._model.info.smoothing == KATZ
        # With Katz smoothing, words with equal counts have different probabilities, so they
        # cannot share a row.
        is_compact = len(successors.word_ids) > LARGE_CONTEXT_SUCCESSOR_COUNT and not is_katz
        distribution_class = CompactDistribution if is_compact else ContextDistribution
        distribution = distribution_class(
            successors, pruned_count + self._pseudo_count, self._discounts[len(context)]
        )
        if is_katz:
            shorter_context = [self._model.read_word_entry(word_id)[0] for word_id in context[1:]]
            lower_order_scores = self.score_words(shorter_context, distribution.word_ids)
            distribution.apply_katz_backoff(lower_order_scores.probabilities)
        return distribution
