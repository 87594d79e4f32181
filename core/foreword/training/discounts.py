"""Discount estimation for each smoothing method. The scorer applies the discounts."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from foreword.ngram.format import KATZ, KNESER_NEY
from foreword.utils.arrays import Booleans, Integers

MAX_HISTOGRAM_WEIGHT = 7
"""Adjusted counts are clipped to this value, since no estimator distinguishes larger ones."""
_MAX_DISCOUNTED_KATZ_COUNT = 5
_FALLBACK_DISCOUNTS = [0.0, 0.5, 1.0, 1.5]


def compute_count_histogram(counts: Integers, mask: Booleans) -> Counter[int]:
    """Return the counts of counts of `counts[mask]`, omitting the count 0."""
    # Most counts are 1, and count_nonzero is faster than bincount for those.
    singleton_count = int(np.count_nonzero(mask & (counts == 1)))
    histogram = np.bincount(counts.compress(mask & (counts > 1)), minlength=2)
    histogram[1] = singleton_count
    nonzero_bins = np.flatnonzero(histogram > 0)
    return Counter(dict(zip(nonzero_bins.tolist(), histogram[nonzero_bins].tolist(), strict=True)))


def compute_kneser_ney_discounts(histogram: Mapping[int, int]) -> list[float]:
    """Return the discounts for adjusted counts of 0, 1, 2, and 3 or more.

    `histogram` maps an adjusted count to its number of n-grams. The formula and its symbols are
    from Chen and Goodman (1998).
    """
    n1, n2, n3, n4 = (histogram.get(count, 0) for count in (1, 2, 3, 4))
    if not (n1 and n2 and n3 and n4):
        return _FALLBACK_DISCOUNTS
    y = n1 / (n1 + 2 * n2)
    discounts = [1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3]
    # A tiny or repetitive corpus can give a discount <= 0, leaving no mass for unseen words.
    return [0.0, *discounts] if min(discounts) > 0 else _FALLBACK_DISCOUNTS


def compute_good_turing_discounts(histogram: Mapping[int, int]) -> list[float]:
    """Return the discounts for counts of 0 to 5, followed by 0.0 for all larger counts.

    `histogram` maps a count r to its number of n-grams, n[r]. The formula is from Katz (1987).
    """
    n = [histogram.get(count, 0) for count in range(_MAX_DISCOUNTED_KATZ_COUNT + 2)]
    if not all(n[1:]):
        return _FALLBACK_DISCOUNTS
    cutoff_ratio = (_MAX_DISCOUNTED_KATZ_COUNT + 1) * n[-1] / n[1]
    if cutoff_ratio >= 1:
        return _FALLBACK_DISCOUNTS
    counts = range(1, _MAX_DISCOUNTED_KATZ_COUNT + 1)
    ratios = [((r + 1) * n[r + 1] / (r * n[r]) - cutoff_ratio) / (1 - cutoff_ratio) for r in counts]
    if not all(0 < ratio < 1 for ratio in ratios):
        return _FALLBACK_DISCOUNTS
    return [0.0, *(r * (1 - ratio) for r, ratio in zip(counts, ratios, strict=True)), 0.0]


DISCOUNT_ESTIMATORS = {
    KNESER_NEY: compute_kneser_ney_discounts,
    KATZ: compute_good_turing_discounts,
}
