"""The unique n-grams in an array of sorted keys, with their counts."""

from collections.abc import Callable

import numpy as np

from foreword.ngram.block_codec import ContextTable, Successors
from foreword.ngram.format import BOUNDARY_ID
from foreword.text.tokenizer import MARKERS
from foreword.training.row_layout import BitField, RowLayout
from foreword.utils.arrays import (
    Booleans,
    Integers,
    compute_prefix_sums,
    compute_run_offsets,
    compute_run_sums,
    find_run_starts,
)


class UniqueNgrams:
    """The unique n-grams of one order, sorted by context and then by word.

    `extract_context` maps keys to one word id array per context position, nearest word first.
    """

    def __init__(
        self,
        keys: Integers,
        layout: RowLayout,
        extract_context: Callable[[Integers], list[Integers]],
    ) -> None:
        self._keys = keys
        self._layout = layout
        self.is_first_row = find_run_starts(layout.word.drop_lower_bits(keys))
        self._row_offsets = compute_run_offsets(self.is_first_row)
        first_keys = keys.take(self._row_offsets[:-1])
        self._starts_context = find_run_starts(layout.third_last_word.drop_lower_bits(first_keys))

        self.context_ids = extract_context(first_keys)
        self.word_ids = layout.word.extract_values(first_keys)
        self.order = len(self.context_ids) + 1
        self.raw_counts = np.diff(self._row_offsets).astype(np.uint32)
        is_distinct = layout.is_distinct.is_set(keys)
        self.adjusted_counts = (
            self.raw_counts
            if is_distinct.all()
            else compute_run_sums(is_distinct, self._row_offsets)
        )

        self.is_within_sentence: Booleans = np.ones(len(self.word_ids), bool)
        for column in self.context_ids[:-1]:
            self.is_within_sentence &= column != BOUNDARY_ID
        self.has_only_words: Booleans = self.word_ids >= len(MARKERS)
        for column in self.context_ids:
            self.has_only_words &= column >= len(MARKERS)

    def get_word_ids(self, indices: Integers) -> Integers:
        """Return the selected n-grams' word ids in text order, with shape (order, len(indices))."""
        return np.array(
            [column.take(indices) for column in (*reversed(self.context_ids), self.word_ids)]
        )

    def get_counts_by_source(self, indices: Integers) -> Integers:
        """Return the selected n-grams' raw counts, with shape (source_count, len(indices))."""
        layout = self._layout
        first_keys = self._keys.take(self._row_offsets.take(indices))
        ngram_keys = layout.word.pack_values(layout.word.drop_lower_bits(first_keys))
        # The rows of one n-gram are sorted by source, so binary search finds each source's run.
        source_keys = layout.source.pack_values(np.arange(layout.source_count + 1))
        return np.diff(self._keys.searchsorted(ngram_keys + source_keys[:, np.newaxis]), axis=0)

    def prune_ngrams(self, min_count: int, max_unpruned_total: int) -> ContextTable:
        """Return the n-grams with a raw count of at least `min_count`, grouped by context.

        Each context records the sum of its pruned adjusted counts. A context whose adjusted counts
        sum to at most `max_unpruned_total` is not pruned.
        """
        totals = compute_run_sums(self.adjusted_counts, compute_run_offsets(self._starts_context))
        context_indices = np.cumsum(self._starts_context) - 1
        is_retained = self.raw_counts >= min_count
        if max_unpruned_total:
            is_retained |= (totals <= max_unpruned_total).take(context_indices)
        indices = np.flatnonzero(is_retained & self.is_within_sentence)

        successors = Successors(
            word_ids=self.word_ids.take(indices),
            raw_counts=self.raw_counts.take(indices),
            adjusted_counts=self.adjusted_counts.take(indices),
            capitalized_counts=self._count_flagged_rows(self._layout.is_capitalized, indices),
            uncased_counts=self._count_flagged_rows(self._layout.is_uncased, indices),
        )
        offsets = compute_run_offsets(find_run_starts(context_indices.take(indices)))
        first_indices = indices.take(offsets[:-1])
        retained_totals = compute_run_sums(successors.adjusted_counts, offsets)
        pruned_totals = totals.take(context_indices.take(first_indices)) - retained_totals
        word_columns = [column.take(first_indices) for column in self.context_ids]
        return ContextTable(word_columns, offsets, pruned_totals, successors)

    def _count_flagged_rows(self, flag: BitField, indices: Integers) -> Integers:
        """Return the number of rows with `flag` set for each n-gram in `indices`."""
        prefix_sums = compute_prefix_sums(flag.is_set(self._keys))
        starts = self._row_offsets.take(indices)
        ends = self._row_offsets[1:].take(indices)
        return prefix_sums.take(ends) - prefix_sums.take(starts)
