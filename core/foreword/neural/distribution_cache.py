"""A cache of word distributions, which also determines the next request that would refine one.

The first request for a word returns its coarse distribution. Each later request may return an
update: there is one for the empty prefix, and one for each typed letter.
"""

from typing import NamedTuple

from cachetools import LRUCache

from foreword.neural.distribution import (
    MAX_NEURAL_CONTEXT_CHARS,
    CoarseDistribution,
    DistributionUpdate,
    NeuralVocabulary,
    WordDistribution,
)

_MAX_CACHED_WORDS = 8
"""Cache capacity. It covers the current word, its phrase, and the words after a top candidate."""
_MAX_PREFIX_LENGTH = 12


class InferenceRequest(NamedTuple):
    preceding_text: str
    prefix: str | None
    """The prefix for which to refine the distribution, or None to request the coarse one."""


class DistributionLookup(NamedTuple):
    distribution: WordDistribution | None
    """The most refined distribution in the cache, or None on a cache miss."""
    next_request: InferenceRequest | None


class _DistributionEntry(NamedTuple):
    coarse: WordDistribution
    updates: LRUCache[str, DistributionUpdate | None]
    """Cumulative updates to `coarse`, keyed by prefix."""


class DistributionCache:
    def __init__(self, vocabulary: NeuralVocabulary) -> None:
        self._vocabulary = vocabulary
        self._entries: LRUCache[str, _DistributionEntry] = LRUCache(_MAX_CACHED_WORDS)
        self._refined: LRUCache[int, tuple[DistributionUpdate, WordDistribution]] = LRUCache(
            _MAX_CACHED_WORDS // 2
        )
        """Keyed by `id(update)`. Each value references its update, so the id is not reused."""

    def find_distribution(self, preceding_text: str, prefix: str) -> DistributionLookup:
        """Return the cached distribution for `prefix`, and the next refinement request, if any."""
        preceding_text = preceding_text[-MAX_NEURAL_CONTEXT_CHARS:]
        if (entry := self._entries.get(preceding_text)) is None:
            return DistributionLookup(None, InferenceRequest(preceding_text, None))
        latest_update = None
        min_length = 1 if entry.coarse.is_complete else 0
        for length in range(min_length, min(len(prefix), _MAX_PREFIX_LENGTH) + 1):
            if prefix[:length] not in entry.updates:
                return DistributionLookup(
                    self._get_refined_distribution(entry, latest_update),
                    InferenceRequest(preceding_text, prefix[:length]),
                )
            latest_update = entry.updates[prefix[:length]] or latest_update
        return DistributionLookup(self._get_refined_distribution(entry, latest_update), None)

    def add_response(
        self, request: InferenceRequest, response: CoarseDistribution | DistributionUpdate | None
    ) -> None:
        """Store the `response` to `request`. None means that the distribution did not change."""
        if isinstance(response, CoarseDistribution):
            coarse = WordDistribution.from_coarse_distribution(self._vocabulary, response)
            self._entries[request.preceding_text] = _DistributionEntry(
                coarse, LRUCache(4 * _MAX_PREFIX_LENGTH)
            )
        elif request.prefix is not None and (entry := self._entries.get(request.preceding_text)):
            entry.updates[request.prefix] = response

    def _get_refined_distribution(
        self, entry: _DistributionEntry, update: DistributionUpdate | None
    ) -> WordDistribution:
        """Return `entry.coarse` with `update` applied.

        The result is memoized, because callers key their own caches by its identity.
        """
        if update is None:
            return entry.coarse
        if id(update) not in self._refined:
            self._refined[id(update)] = update, entry.coarse.apply_update(update)
        _, distribution = self._refined[id(update)]
        return distribution
