"""Top-k n-gram lists for the Explorer, updated incrementally as partitions are counted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foreword.training.unique_ngrams import UniqueNgrams
from foreword.utils.arrays import Booleans, Integers, find_top_k_indices

TOP_NGRAM_COUNT = 1000
"""Maximum length of a top-k list."""
ALL_SOURCES = -1


class TopListKey(NamedTuple):
    source: int
    """A source id, or ALL_SOURCES."""
    excludes_stop_words: bool

    def get_max_length(self, order: int) -> int:
        """Return the list's capacity. Corpus-wide bigram lists are longer, for collocations."""
        is_collocation_list = self.source == ALL_SOURCES and order == 2
        return 5 * TOP_NGRAM_COUNT if is_collocation_list else TOP_NGRAM_COUNT


class NgramCandidates(NamedTuple):
    """N-grams without marker tokens that may enter a top-k list."""

    word_ids: Integers
    """Shape: (order, n-gram count)."""
    counts_by_source: Integers
    """Shape: (source count, n-gram count)."""


class TopNgrams:
    """The top-k lists of one order. Ties are broken by insertion order."""

    def __init__(self, order: int, is_stop_word: Booleans) -> None:
        self._order = order
        self._is_stop_word = is_stop_word
        self._lists: dict[TopListKey, tuple[Integers, Integers]] = {}
        self._initial_threshold = 0 if order == 1 else 1
        # To enter any list of the given kind, a count must exceed the threshold.
        self._threshold_with_stop_words = self._initial_threshold
        self._threshold_without_stop_words = self._initial_threshold

    def select_candidates(self, ngrams: UniqueNgrams) -> NgramCandidates:
        """Return the `ngrams` whose counts exceed the current thresholds.

        Thread-safe without a lock: thresholds only increase, so a stale value merely selects
        extra candidates.
        """
        counts = ngrams.raw_counts
        min_threshold = min(self._threshold_with_stop_words, self._threshold_without_stop_words)
        indices = np.flatnonzero((counts > min_threshold) & ngrams.has_only_words)
        has_stop_word = self._has_stop_word(ngrams.get_word_ids(indices))
        indices = indices[(counts.take(indices) > self._threshold_with_stop_words) | ~has_stop_word]
        return NgramCandidates(ngrams.get_word_ids(indices), ngrams.get_counts_by_source(indices))

    def add_candidates(self, candidates: Sequence[NgramCandidates]) -> None:
        word_ids = np.hstack([chunk.word_ids for chunk in candidates])
        source_counts = np.hstack([chunk.counts_by_source for chunk in candidates])
        has_stop_word = self._has_stop_word(word_ids)
        for source, counts in [(ALL_SOURCES, source_counts.sum(axis=0)), *enumerate(source_counts)]:
            is_eligible = counts > self._initial_threshold
            key = TopListKey(source, excludes_stop_words=False)
            self._update_list(key, word_ids, counts, is_eligible)
            key = TopListKey(source, excludes_stop_words=True)
            self._update_list(key, word_ids, counts, is_eligible & ~has_stop_word)
        self._threshold_with_stop_words = self._compute_threshold(excludes_stop_words=False)
        self._threshold_without_stop_words = self._compute_threshold(excludes_stop_words=True)

    def iter_top_lists(self) -> Iterator[tuple[TopListKey, Integers, Integers]]:
        """Yield `(key, word_ids, counts)` for each list, sorted by descending count."""
        for key, (word_ids, counts) in self._lists.items():
            sort_indices = np.argsort(-counts, kind="stable")
            yield key, word_ids[:, sort_indices], counts[sort_indices]

    def _has_stop_word(self, word_ids: Integers) -> Booleans:
        mask: Booleans = np.logical_or.reduce(self._is_stop_word.take(word_ids))
        return mask

    def _update_list(
        self, key: TopListKey, word_ids: Integers, counts: Integers, mask: Booleans
    ) -> None:
        """Merge the n-grams that `mask` selects into the list `key`, and retain the top k."""
        old_word_ids, old_counts = self._lists.get(key, (word_ids[:, :0], counts[:0]))
        word_ids = np.hstack([old_word_ids, word_ids.compress(mask, axis=1)])
        counts = np.hstack([old_counts, counts.compress(mask)])
        top_indices = find_top_k_indices(counts, key.get_max_length(self._order))
        self._lists[key] = word_ids[:, top_indices], counts[top_indices]

    def _compute_threshold(self, *, excludes_stop_words: bool) -> int:
        return min(
            int(counts.min())
            if len(counts) == key.get_max_length(self._order)
            else self._initial_threshold
            for key, (_, counts) in self._lists.items()
            if key.excludes_stop_words == excludes_stop_words
        )
