"""A size-bounded cache of decoded context distributions."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import islice

from foreword.ngram.distributions import ContextDistribution

ContextIds = tuple[int, ...]

LARGE_CONTEXT_SUCCESSOR_COUNT = 12_000
"""Successor count above which a context is large."""
_PINNED_CAPACITY_SUCCESSORS = 1_500_000
"""Capacity for large contexts, which take about 8 bytes per successor."""
_LRU_CAPACITY_SUCCESSORS = 200_000
"""Capacity for other contexts, which take about 16 bytes per successor."""
_ENTRY_OVERHEAD_SUCCESSORS = 70
"""Memory overhead of an entry's Python objects, as an equivalent successor count."""


class ContextCache:
    """Cache that pins the largest contexts and evicts the others in least recently used order.

    The largest contexts are both the most frequent and the slowest to decode.
    """

    def __init__(
        self, read_distribution: Callable[[ContextIds], ContextDistribution | None]
    ) -> None:
        self._read_distribution = read_distribution
        self._pinned: dict[ContextIds, ContextDistribution] = {}
        self._pinned_heap: list[tuple[int, ContextIds]] = []
        """Min-heap of (entry size, context) for the pinned entries."""
        self._lru: dict[ContextIds, ContextDistribution | None] = {}
        """Entries by last access, oldest first. A general cache is several times as slow."""
        self._pinned_free_capacity = _PINNED_CAPACITY_SUCCESSORS
        self._lru_free_capacity = _LRU_CAPACITY_SUCCESSORS

    def get(self, context: ContextIds) -> ContextDistribution | None:
        """Return the distribution after `context`, or None if the model lacks that context."""
        if context in self._pinned:
            return self._pinned[context]
        if context in self._lru:
            distribution = self._lru[context] = self._lru.pop(context)
            return distribution
        distribution = self._read_distribution(context)
        if distribution and len(distribution.word_ids) > LARGE_CONTEXT_SUCCESSOR_COUNT:
            self._add_pinned_entry(context, distribution)
        else:
            self._add_lru_entry(context, distribution)
        return distribution

    def _add_pinned_entry(self, context: ContextIds, distribution: ContextDistribution) -> None:
        """Pin `distribution`, and move the smallest pinned entries to the LRU cache on overflow."""
        entry_size = _get_entry_size(distribution)
        self._pinned[context] = distribution
        heappush(self._pinned_heap, (entry_size, context))
        self._pinned_free_capacity -= entry_size
        while self._pinned_free_capacity < 0:
            smallest_size, smallest_context = heappop(self._pinned_heap)
            self._pinned_free_capacity += smallest_size
            self._add_lru_entry(smallest_context, self._pinned.pop(smallest_context))

    def _add_lru_entry(self, context: ContextIds, distribution: ContextDistribution | None) -> None:
        entries = self._lru
        self._lru_free_capacity -= _get_entry_size(distribution)
        while self._lru_free_capacity < 0 and entries:
            # Evict in batches, because finding a dict's first key is slow after many deletions.
            for oldest_context in list(islice(entries, len(entries) // 8 + 1)):
                self._lru_free_capacity += _get_entry_size(entries.pop(oldest_context))
        entries[context] = distribution


def _get_entry_size(distribution: ContextDistribution | None) -> int:
    """Return the size of the cache entry for `distribution`, in successors."""
    return _ENTRY_OVERHEAD_SUCCESSORS + (len(distribution.word_ids) if distribution else 0)
