"""Stage 4: count the 4-grams, trigrams and bigrams of one partition by sorting its rows.

Kneser and Ney (1995) weight a lower-order n-gram by its continuation count, the number of its
distinct predecessors. The orders are therefore processed from highest to lowest. After each sort,
the `is_distinct` flag is set on one row of every unique n-gram and the first word is dropped; the
flags then sum to the next order's *adjusted counts*. An n-gram that starts a sentence has no
predecessor, so it keeps its raw count, as do the n-grams of the highest order.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from foreword.ngram.format import BOUNDARY_ID
from foreword.training.row_layout import RowLayout
from foreword.training.unique_ngrams import UniqueNgrams
from foreword.utils.arrays import (
    Booleans,
    Integers,
    compute_run_offsets,
    find_run_starts,
    sort_keys_with_indices,
)

CHUNK_ROWS = 2**17
"""Orders 3 and 4 are counted in chunks of about this many rows, which fit in the CPU cache."""
BYTES_PER_ROW = 50
"""Estimated peak memory per row while a partition is counted."""


class PartitionCounter:
    def __init__(self, layout: RowLayout, max_order: int, uses_continuation_counts: bool) -> None:
        self._layout = layout
        self._max_order = max_order
        self._uses_continuation_counts = uses_continuation_counts

    def iter_ngrams(self, pairs: Integers, keys: Integers) -> Iterator[UniqueNgrams]:
        """Yield the n-grams of each order in one or more sorted chunks.

        `pairs` and `keys` are the partition's columns and are overwritten, so each result is
        valid only until the iterator advances.
        """
        layout = self._layout
        offsets, last_ids, second_last_ids = self._sort_by_pair(pairs, keys)
        del pairs
        for start, end in self._iter_pair_ranges(offsets):
            chunk = keys[offsets[start] : offsets[end]]
            run_lengths = np.diff(offsets[start : end + 1])
            # No trigram or 4-gram extends across a sentence boundary.
            if last_ids[end - 1] != BOUNDARY_ID:
                yield from self._iter_higher_order_ngrams(
                    chunk, run_lengths, last_ids[start:end], second_last_ids[start:end]
                )
            # For bigrams, the context word is stored in the `third_last_word` field.
            chunk &= ~(layout.pair_index.mask | layout.third_last_word.mask)
            chunk |= np.repeat(layout.third_last_word.pack_values(last_ids[start:end]), run_lengths)
        keys.sort()
        yield UniqueNgrams(keys, layout, lambda keys: [layout.third_last_word.extract_values(keys)])

    def _sort_by_pair(self, pairs: Integers, keys: Integers) -> tuple[Integers, Integers, Integers]:
        """Sort `keys` in place by `pairs`.

        Return the unique pairs' row offsets, last word ids and second-last word ids.
        """
        pairs, sort_indices = sort_keys_with_indices(pairs)
        keys[:] = keys.take(sort_indices)
        offsets = compute_run_offsets(find_run_starts(pairs))
        unique_pairs = pairs.take(offsets[:-1])
        return (
            offsets,
            self._layout.last_word.extract_values(unique_pairs),
            self._layout.second_last_word.extract_values(unique_pairs),
        )

    def _iter_pair_ranges(self, offsets: Integers) -> Iterator[tuple[int, int]]:
        """Return `(start, end)` ranges of unique pairs, each within `pair_index.capacity`."""
        is_range_start = find_run_starts(offsets[:-1] // CHUNK_ROWS)
        is_range_start[:: self._layout.pair_index.capacity] = True
        return pairwise(compute_run_offsets(is_range_start).tolist())

    def _iter_higher_order_ngrams(
        self, keys: Integers, run_lengths: Integers, last_ids: Integers, second_last_ids: Integers
    ) -> Iterator[UniqueNgrams]:
        """Yield the 4-grams and then the trigrams of one chunk of `keys`.

        The other arguments have one element per unique pair. `pair_index` is the most significant
        field, so sorting keeps each row within its pair's run.
        """
        layout = self._layout

        def extract_pair_ids(keys: Integers) -> list[Integers]:
            pair_indices = layout.pair_index.drop_lower_bits(keys)
            return [last_ids.take(pair_indices), second_last_ids.take(pair_indices)]

        def extract_fourgram_context(keys: Integers) -> list[Integers]:
            return [*extract_pair_ids(keys), layout.third_last_word.extract_values(keys)]

        keys |= np.repeat(layout.pair_index.pack_values(np.arange(len(run_lengths))), run_lengths)
        if self._max_order >= 4:
            keys.sort()
            fourgrams = UniqueNgrams(keys, layout, extract_fourgram_context)
            yield fourgrams
            self._set_distinct_flags(
                keys, fourgrams, np.repeat(second_last_ids == BOUNDARY_ID, run_lengths)
            )
        if self._max_order >= 3:
            keys &= ~layout.third_last_word.mask
            keys.sort()
            trigrams = UniqueNgrams(keys, layout, extract_pair_ids)
            yield trigrams
            self._set_distinct_flags(
                keys, trigrams, np.repeat(last_ids == BOUNDARY_ID, run_lengths)
            )

    def _set_distinct_flags(
        self, keys: Integers, ngrams: UniqueNgrams, starts_sentence: Booleans
    ) -> None:
        """Flag the rows that contribute to the adjusted counts of the order below `ngrams`."""
        if self._uses_continuation_counts:
            keys &= ~self._layout.is_distinct.mask
            keys |= self._layout.is_distinct.pack_values(ngrams.is_first_row | starts_sentence)
