"""Discounted probability distributions over the successors of one context."""

from bisect import bisect_left

import numpy as np

from foreword.ngram.block_codec import Successors
from foreword.utils.arrays import Floats, Integers, find_top_k_indices

CAPITALIZATION_PRIOR_COUNT = np.float32(1.5)
"""Pseudo-count of the shorter context's capitalization estimate. float32 avoids type promotion."""
_TOP_K_CACHE_WORD_COUNT = 2000
"""Word count above which a top-k selection is slow enough to cache."""
_RARE_COUNT_LIMIT = 8
"""Raw count below which a successor is rare."""
_RARE_ROW_COUNT = _RARE_COUNT_LIMIT**3
_RARE_COUNT_TABLE = np.indices((_RARE_COUNT_LIMIT,) * 3).reshape(3, -1)
"""Every (adjusted, cased, capitalized) count of a rare successor. Shape: (3, _RARE_ROW_COUNT)."""

ArrayIndex = Integers | slice | int


class DiscountedDistribution:
    """Discounted word probabilities, and the backoff weight, which is the remaining mass."""

    __slots__ = ("_ranking_probs", "_top_k_cache", "backoff_weight", "discounted_probs")

    def __init__(
        self,
        counts: Integers,
        pruned_count: int,
        discounts: Floats,
        multiplicities: Integers | None = None,
    ) -> None:
        """Discount `counts`, and add the mass of `pruned_count` to the backoff weight.

        `discounts` is indexed by count, and its last value applies to all higher counts.
        `multiplicities` is the number of words that share each row of `counts` (default: 1).
        """
        weighted_counts = _apply_multiplicities(counts, multiplicities)
        total_count = int(np.add.reduce(weighted_counts, dtype=np.int64)) + pruned_count
        if not pruned_count and not discounts[-1] and counts.min() >= len(discounts) - 1:
            # Katz discounts none of these counts, which would leave no mass for unseen words.
            total_count += 1
        self.discounted_probs: Floats = counts.astype(np.float32)
        self.discounted_probs -= discounts.take(counts, mode="clip")
        self.discounted_probs /= total_count
        weighted_probs = _apply_multiplicities(self.discounted_probs, multiplicities)
        self.backoff_weight = 1 - float(np.add.reduce(weighted_probs, dtype=np.float64))
        self._ranking_probs = self.discounted_probs
        """The probabilities before any Katz adjustment, which would distort the ranking."""
        self._top_k_cache: dict[tuple[range, int, bool], Integers] = {}

    def find_top_k(self, id_range: range, count: int, word_weights: Floats | None) -> Integers:
        """Return the ids of the `count` most probable words in `id_range`, in ascending order.

        `word_weights` is indexed by word id, and multiplies the probabilities. The cache assumes
        that it is always the same array or None.
        """
        cache_key = id_range, count, word_weights is None
        if cache_key in self._top_k_cache:
            return self._top_k_cache[cache_key]
        word_ids, probabilities = self._select_range(id_range)
        should_cache = len(word_ids) > _TOP_K_CACHE_WORD_COUNT
        if len(word_ids) > count:
            if word_weights is not None:
                probabilities = probabilities * word_weights[word_ids]
            word_ids = word_ids[find_top_k_indices(probabilities, count)]
        if should_cache:
            self._top_k_cache[cache_key] = word_ids
        return word_ids

    def _select_range(self, id_range: range) -> tuple[Integers, Floats]:
        """Return the word ids in `id_range` and their probabilities. Here, a row index is an id."""
        word_ids = np.arange(id_range.start, id_range.stop, dtype=np.uint32)
        return word_ids, self.discounted_probs[id_range.start : id_range.stop]


class ContextDistribution(DiscountedDistribution):
    """The distribution after one context. `get_rows` indexes its probability and count arrays."""

    __slots__ = ("capitalized_counts", "cased_counts", "word_ids")

    def __init__(self, successors: Successors, pruned_count: int, discounts: Floats) -> None:
        super().__init__(successors.adjusted_counts, pruned_count, discounts)
        self.word_ids = successors.word_ids
        cased_counts = successors.raw_counts - successors.uncased_counts
        self.cased_counts: Floats = cased_counts.astype(np.float32)
        self.capitalized_counts: Floats = successors.capitalized_counts.astype(np.float32)

    def get_rows(self, indices: ArrayIndex) -> ArrayIndex:
        """Return the row indices of the successors at `indices` in `word_ids`."""
        return indices

    def compute_capitalization_rate(self) -> float:
        """Return the smoothed fraction of all successor occurrences that are capitalized."""
        rows = self.get_rows(slice(None))
        return float(
            self.capitalized_counts[rows].sum()
            / (self.cased_counts[rows].sum() + CAPITALIZATION_PRIOR_COUNT)
        )

    def find_row(self, word_id: int) -> ArrayIndex | None:
        """Return the row index of `word_id`, or None if it is not a successor."""
        index = bisect_left(self.word_ids.data, word_id)
        is_successor = index < len(self.word_ids) and self.word_ids.item(index) == word_id
        return self.get_rows(index) if is_successor else None

    def apply_katz_backoff(self, lower_order_probs: Floats) -> None:
        """Assign the backoff mass to unseen words only, as Katz smoothing requires.

        `lower_order_probs` has each successor's probability after the shorter context. The term
        that the interpolation formula adds for a seen word is subtracted here in advance.
        """
        self.backoff_weight /= max(1 - float(lower_order_probs.sum(dtype=np.float64)), 1e-9)
        backoff_terms = self.backoff_weight * lower_order_probs.astype(np.float64)
        self.discounted_probs = self.discounted_probs - backoff_terms

    def _select_range(self, id_range: range) -> tuple[Integers, Floats]:
        word_ids = self.word_ids.data
        span = slice(bisect_left(word_ids, id_range.start), bisect_left(word_ids, id_range.stop))
        return self.word_ids[span], self._ranking_probs[self.get_rows(span)]


class CompactDistribution(ContextDistribution):
    """A context distribution in which rare successors with equal counts share one row.

    Most successors are rare, so this halves the memory.
    """

    __slots__ = ("_rows",)

    def __init__(self, successors: Successors, pruned_count: int, discounts: Floats) -> None:
        count_columns = (
            successors.adjusted_counts,
            successors.raw_counts - successors.uncased_counts,
            successors.capitalized_counts,
        )
        frequent_indices = (successors.raw_counts >= _RARE_COUNT_LIMIT).nonzero()[0]
        row_count = _RARE_ROW_COUNT + len(frequent_indices)
        row_dtype = np.min_scalar_type(row_count)
        adjusted, cased, capitalized = (column.astype(row_dtype) for column in count_columns)
        self._rows: Integers = (
            adjusted * _RARE_COUNT_LIMIT + cased
        ) * _RARE_COUNT_LIMIT + capitalized
        self._rows[frequent_indices] = np.arange(_RARE_ROW_COUNT, row_count)
        adjusted_counts, cased_counts, capitalized_counts = np.hstack(
            [_RARE_COUNT_TABLE, [column[frequent_indices] for column in count_columns]]
        )
        multiplicities = np.bincount(self._rows, minlength=row_count)
        DiscountedDistribution.__init__(
            self, adjusted_counts, pruned_count, discounts, multiplicities
        )
        self.word_ids = successors.word_ids
        self.cased_counts = cased_counts.astype(np.float32)
        self.capitalized_counts = capitalized_counts.astype(np.float32)

    def get_rows(self, indices: ArrayIndex) -> ArrayIndex:
        rows: ArrayIndex = self._rows[indices]
        return rows


def _apply_multiplicities(
    values: Floats | Integers, multiplicities: Integers | None
) -> Floats | Integers:
    return values if multiplicities is None else values * multiplicities
