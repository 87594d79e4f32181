"""NumPy type aliases, and array helpers for run-length encoding, sorting and top-k selection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Booleans = NDArray[np.bool_]

_MAX_FULL_SORT_LENGTH = 300
"""Array length up to which a full sort is faster than selection by sampling."""
_SAMPLE_STRIDE = 16


class IdSet:
    """A bitset of the indices at which the boolean array `mask` is true."""

    def __init__(self, mask: Booleans) -> None:
        self._bits = np.packbits(mask, bitorder="little").tobytes()

    def __contains__(self, index: int) -> bool:
        return bool(self._bits[index // 8] >> index % 8 & 1)


def find_run_starts(values: Integers) -> Booleans:
    """Return a mask that is true at index 0 and wherever a value differs from the previous one."""
    run_starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=run_starts[1:])
    return run_starts


def compute_prefix_sums(values: Integers | Booleans) -> Integers:
    """Return the exclusive prefix sums of `values`, followed by the total, as uint32."""
    sums = np.zeros(len(values) + 1, np.uint32)
    sums[1:] = values
    return np.cumsum(sums, out=sums)


def compute_run_sums(values: Integers | Booleans, offsets: Integers) -> Integers:
    """Return the sum of `values[offsets[i] : offsets[i + 1]]` for each run i.

    This is much faster than `np.add.reduceat` on short runs.
    """
    return np.diff(compute_prefix_sums(values).take(offsets))


def compute_run_offsets(run_starts: Booleans) -> Integers:
    """Return the indices at which `run_starts` is true, followed by its length."""
    return np.flatnonzero(np.append(run_starts, True))


def sort_keys_with_indices(keys: Integers) -> tuple[Integers, Integers]:
    """Return the sorted `keys` and their original indices.

    `keys` must be non-negative int64 values, and may be overwritten.
    """
    index_bit_count = len(keys).bit_length()
    min_key = int(keys.min())
    if (int(keys.max()) - min_key).bit_length() + index_bit_count > 64:
        indices = np.argsort(keys)
        return keys[indices], indices
    # `sort` is several times as fast as `argsort`, so each index is packed into its key's low bits.
    packed = keys.view(np.uint64)
    packed -= min_key
    packed <<= index_bit_count
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    indices = (packed & (1 << index_bit_count) - 1).view(np.int64)
    packed >>= index_bit_count
    packed += min_key
    return keys, indices


def find_top_k_indices(values: Floats | Integers, count: int) -> Integers:
    """Return the ascending indices of the `count` largest `values`. Ties go to the lower index."""
    if len(values) <= count:
        return np.arange(len(values))
    if len(values) <= max(_MAX_FULL_SORT_LENGTH, count * _SAMPLE_STRIDE):
        indices = np.negative(values, dtype=float).argsort(kind="stable")[:count]
    else:
        # The k-th largest value of a sample is a lower bound for the top k of the whole array.
        # The sample is cast because `partition` is several times as fast for floats as for bytes.
        sample = values[::_SAMPLE_STRIDE].astype(np.promote_types(values.dtype, np.float32))
        sample.partition(-count)
        lower_bound = values.dtype.type(sample[-count])
        greater_indices = (values > lower_bound).nonzero()[0]
        if len(greater_indices) >= count:
            indices = greater_indices[find_top_k_indices(values[greater_indices], count)]
        else:
            equal_indices = (values == lower_bound).nonzero()[0]
            indices = np.append(greater_indices, equal_indices[: count - len(greater_indices)])
    indices.sort()
    return indices
