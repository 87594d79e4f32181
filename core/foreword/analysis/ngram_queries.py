"""Top-k queries and full scans over the n-grams that contain no marker token."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from foreword.errors import ForewordError
from foreword.ngram.model import NgramModel
from foreword.text.profanity import ProfanityFilter
from foreword.text.tokenizer import MARKERS
from foreword.utils.arrays import Booleans, Integers, find_top_k_indices
from foreword_resources import read_word_list

_MAX_UINT32 = 2**32 - 1


@dataclass(frozen=True)
class NgramFilter:
    order: int = 1
    source: str | None = None
    """A source name, or None for all sources."""
    hide_stop_words: bool = False
    show_filtered: bool = False
    """Whether to include n-grams that contain profanity."""
    min_count: int = 1
    max_count: int = sys.maxsize


class NgramQueries:
    def __init__(self, model: NgramModel) -> None:
        self._model = model
        self.profanity_filter = ProfanityFilter(model.info.language, model.info.extra_profanity)
        self.stop_words = frozenset(read_word_list("stop_words", model.info.language))

    def find_top_ngrams(self, ngram_filter: NgramFilter, limit: int) -> list[tuple[str, int]]:
        """Return up to `limit` pairs of `(ngram, count)`, by descending count.

        The precomputed top-k list is used if it suffices. Otherwise all blocks are scanned, unless
        the filter names a source: the blocks have no per-source counts.
        """
        self.validate_filter(ngram_filter)
        top_list = self._model.read_top_ngrams(
            ngram_filter.source, ngram_filter.order, ngram_filter.hide_stop_words
        )
        matches = [
            (ngram, count)
            for ngram, count in top_list
            if ngram_filter.min_count <= count <= ngram_filter.max_count
            and self.is_allowed(ngram, ngram_filter)
        ]
        covers_count_range = any(count < ngram_filter.min_count for _, count in top_list[-1:])
        if len(matches) >= limit or covers_count_range or ngram_filter.source:
            return matches[:limit]
        return self._scan_top_ngrams(ngram_filter, limit)

    def iter_ngrams(self, ngram_filter: NgramFilter) -> Iterator[tuple[str, int]]:
        """Yield `(ngram, count)` for each match of `ngram_filter`, in storage order."""
        self.validate_filter(ngram_filter)
        query = "SELECT word FROM words ORDER BY id"
        words = np.array([word for (word,) in self._model.execute_query(query)], object)
        for word_ids, counts in self._iter_filtered_blocks(ngram_filter):
            ngrams = map(" ".join, zip(*words[word_ids].tolist(), strict=True))
            yield from zip(ngrams, counts.tolist(), strict=True)

    def is_allowed(self, ngram: str, ngram_filter: NgramFilter) -> bool:
        """Return whether `ngram` passes the profanity condition of `ngram_filter`."""
        return ngram_filter.show_filtered or not any(
            map(self.profanity_filter.is_profane, ngram.split())
        )

    def validate_filter(self, ngram_filter: NgramFilter) -> None:
        if not 1 <= ngram_filter.order <= self._model.info.order:
            raise ForewordError(f"This model has orders 1 to {self._model.info.order}.")

    def _scan_top_ngrams(self, ngram_filter: NgramFilter, limit: int) -> list[tuple[str, int]]:
        # Each array has one column per n-gram: `order` rows of word ids, then a row of counts.
        buffered: list[Integers] = [np.empty((ngram_filter.order + 1, 0), np.uint32)]
        buffered_count = 0
        threshold = 0
        for word_ids, counts in self._iter_filtered_blocks(ngram_filter):
            buffered.append(np.vstack([word_ids, counts])[:, counts > threshold])
            buffered_count += buffered[-1].shape[1]
            if buffered_count > 2 * limit:
                merged = np.hstack(buffered)
                top_columns = merged[:, find_top_k_indices(merged[-1], limit)]
                buffered = [top_columns]
                buffered_count = limit
                threshold = int(top_columns[-1].min())
                if threshold == ngram_filter.max_count:
                    break  # No later n-gram can exceed `threshold` and still match.
        merged = np.hstack(buffered)
        top_columns = merged[:, np.argsort(-merged[-1].astype(np.int64), kind="stable")[:limit]]

        @cache
        def read_word(word_id: int) -> str:
            word, _ = self._model.read_word_entry(word_id)
            return word

        return [(" ".join(map(read_word, ids)), count) for *ids, count in top_columns.T.tolist()]

    def _iter_filtered_blocks(
        self, ngram_filter: NgramFilter
    ) -> Iterator[tuple[Integers, Integers]]:
        """Yield each block's matching word ids, with shape (order, n), and their n counts."""
        is_word_allowed = self._compute_allowed_word_mask(ngram_filter)
        max_count = min(ngram_filter.max_count, _MAX_UINT32)
        for word_ids, counts in self._model.iter_ngram_blocks(ngram_filter.order):
            is_in_range = (counts >= ngram_filter.min_count) & (counts <= max_count)
            word_ids = word_ids[:, is_in_range]
            counts = counts[is_in_range]
            is_allowed = is_word_allowed[word_ids].all(axis=0)
            yield word_ids[:, is_allowed], counts[is_allowed]

    def _compute_allowed_word_mask(self, ngram_filter: NgramFilter) -> Booleans:
        mask = np.arange(len(MARKERS) + self._model.info.vocabulary_size) >= len(MARKERS)
        if ngram_filter.hide_stop_words:
            mask[[self._model.find_word_id(word) or 0 for word in self.stop_words]] = False
        if not ngram_filter.show_filtered:
            mask[self._model.read_profane_word_ids()] = False
        return mask
