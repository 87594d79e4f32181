"""Encoding and decoding of the compressed blocks in which a model stores its n-grams."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import zstandard

from foreword.utils.arrays import Booleans, Integers, compute_run_offsets, find_run_starts

_LARGE_RUN_SUCCESSOR_COUNT = 6000
"""Minimum successor count at which a context's columns are decoded into separate arrays."""
_TRANSPOSE_LIMIT_BYTES = 2000
"""Size below which byte planes are merged by one transposed copy."""


class _ZstdContexts(threading.local):
    """Reusable Zstandard contexts, one set per thread.

    The standard library's `compression.zstd` writes the same bytes, but it needs a new context for
    each frame, and takes 28 µs to decompress a typical block against 24 µs.
    """

    def __init__(self) -> None:
        # Creating a decompressor takes as long as decompressing one block.
        self.decompressor = zstandard.ZstdDecompressor()
        self.get_compressor = cache(
            lambda level: zstandard.ZstdCompressor(level, write_checksum=True)
        )


_ZSTD_CONTEXTS = _ZstdContexts()


class Successors(NamedTuple):
    """The words observed after one or more contexts, as parallel arrays with one row per n-gram."""

    word_ids: Integers
    raw_counts: Integers
    """Number of occurrences of the n-gram in the corpus."""
    adjusted_counts: Integers
    """Count used for smoothing: the Kneser-Ney continuation count, or the raw count."""
    capitalized_counts: Integers
    """Number of occurrences in which the word was capitalized."""
    uncased_counts: Integers
    """Number of occurrences in which the case is uninformative, as at a sentence start."""

    def select_rows(self, indices: Integers | slice) -> Successors:
        return Successors(*(column[indices] for column in self))


class ContextTable(NamedTuple):
    """Sorted contexts of one length, each with a contiguous run of successors."""

    word_columns: Sequence[Integers]
    """One array of word ids per context position, starting with the word nearest the successor."""
    offsets: Integers
    """Start index of each context's successors, followed by the total successor count."""
    pruned_counts: Integers
    """Sum of the adjusted counts of each context's pruned successors."""
    successors: Successors


def encode_context_key(reversed_context: Sequence[int]) -> bytes:
    """Return a key that sorts like `reversed_context`, the word ids from last to first."""
    return b"".join(word_id.to_bytes(4) for word_id in reversed_context)


def pack_blocks(contexts: ContextTable, block_size: int) -> Iterator[tuple[bytes, bytes]]:
    """Yield (key of the first context, compressed block) for about `block_size` successors each.

    Sorted columns are delta-encoded, because their differences are mostly small or zero.
    """
    word_columns, offsets, pruned_counts, successors = contexts
    run_lengths = np.diff(offsets)
    # A large context starts a new block, so that lookups of its neighbours do not decompress it.
    starts_block = find_run_starts(offsets[:-1] // block_size) | (run_lengths > block_size)
    word_deltas = []
    restarts = starts_block
    for column in word_columns:
        word_deltas.append(_encode_deltas(column, restarts))
        restarts = restarts | find_run_starts(column)
    starts_context = np.zeros(len(successors.word_ids), bool)
    starts_context[offsets[:-1]] = True
    context_columns = np.array([*word_deltas, run_lengths, pruned_counts], np.uint32)
    successor_columns = np.array(
        [
            _encode_deltas(successors.word_ids, starts_context),
            successors.raw_counts,
            successors.raw_counts - successors.adjusted_counts,
            successors.capitalized_counts,
            successors.uncased_counts,
        ]
    )
    for start, end in pairwise(compute_run_offsets(starts_block).tolist()):
        first_key = encode_context_key([int(column[start]) for column in word_columns])
        block = pack_integers(
            np.array([end - start]),
            context_columns[:, start:end],
            successor_columns[:, offsets[start] : offsets[end]],
        )
        yield first_key, block


def find_successors_in_block(
    block: bytes, reversed_context: Sequence[int]
) -> tuple[Successors, int] | None:
    """Return the successors and pruned count of `reversed_context`, or None if `block` lacks it."""
    context_columns, successor_planes = _decode_block(block, len(reversed_context))
    *word_deltas, run_lengths, pruned_counts = context_columns
    low, high = 0, len(run_lengths)
    for deltas, word_id in zip(word_deltas, reversed_context, strict=True):
        word_ids = np.add.accumulate(deltas[low:high]).data
        low, high = low + bisect_left(word_ids, word_id), low + bisect_right(word_ids, word_id)
        if low == high:
            return None
    start = int(np.add.reduce(run_lengths[:low]))
    run_planes = successor_planes[:, :, start : start + int(run_lengths[low])]
    # A large run gets one array per column, so that retaining one does not retain the others.
    columns = (
        _merge_byte_planes(run_planes)
        if run_planes.shape[2] < _LARGE_RUN_SUCCESSOR_COUNT
        else map(_decode_large_column, run_planes.swapaxes(0, 1))
    )
    id_deltas, raw_counts, count_differences, capitalized_counts, uncased_counts = columns
    successors = Successors(
        np.add.accumulate(id_deltas, dtype=np.uint32),
        raw_counts,
        raw_counts - count_differences,
        capitalized_counts,
        uncased_counts,
    )
    return successors, int(pruned_counts[low])


def unpack_block(block: bytes, order: int) -> tuple[Integers, Integers]:
    """Return the word ids, of shape (`order`, n-gram count), and the raw counts in `block`."""
    context_columns, successor_planes = _decode_block(block, order - 1)
    *word_deltas, run_lengths, _ = context_columns
    id_deltas, raw_counts = _merge_byte_planes(successor_planes[:, :2])
    restarts = np.arange(len(run_lengths)) == 0
    context_rows = []
    for deltas in word_deltas:
        context_rows.append(np.repeat(_decode_deltas(deltas, restarts), run_lengths))
        restarts |= deltas > 0
    starts_context = np.zeros(len(id_deltas), bool)
    starts_context[np.cumsum(run_lengths) - run_lengths] = True
    successor_ids = _decode_deltas(id_deltas, starts_context)
    return np.array([*reversed(context_rows), successor_ids]), raw_counts


def encode_byte_planes(*columns: Integers) -> bytes:
    """Return `columns` as 32-bit integers modulo 2**32, in four byte planes, lowest first.

    This byte order compresses well.
    """
    integers = np.concatenate(columns, axis=None, dtype="<u4", casting="unsafe")
    return integers.view(np.uint8).reshape(-1, 4).T.tobytes()


def decode_byte_planes(data: bytes) -> Integers:
    """Invert `encode_byte_planes`, and return one flat uint32 array."""
    return _merge_byte_planes(_split_byte_planes(data))


def pack_integers(*columns: Integers) -> bytes:
    return compress_bytes(encode_byte_planes(*columns))


def unpack_integers(data: bytes) -> Integers:
    return decode_byte_planes(decompress_bytes(data))


def compress_bytes(data: bytes, level: int = 1) -> bytes:
    return _ZSTD_CONTEXTS.get_compressor(level).compress(data)


def decompress_bytes(data: bytes) -> bytes:
    return _ZSTD_CONTEXTS.decompressor.decompress(data)


def _split_byte_planes(data: bytes) -> Integers:
    """Return a uint8 view of `data`, of shape (4, integer count)."""
    return np.frombuffer(data, np.uint8).reshape(4, -1)


def _merge_byte_planes(planes: Integers) -> Integers:
    """Return the uint32 array whose bytes lie along axis 0 of `planes`, which has length 4."""
    if planes.size < _TRANSPOSE_LIMIT_BYTES:
        integers: Integers = planes.T.copy().view("<u4").T[0]
        return integers
    interleaved = np.empty((*planes.shape[1:], 4), np.uint8)
    # For large arrays, this loop is several times as fast as copying the transpose.
    for byte_index in range(4):
        interleaved[..., byte_index] = planes[byte_index]
    return interleaved.view("<u4")[..., 0]


def _decode_large_column(planes: Integers) -> Integers:
    """Return the uint32 column for `planes`, skipping the high planes, which are usually zero."""
    plane_count = next((count for count in (4, 3, 2) if planes[count - 1].max()), 1)
    integers: Integers = planes[plane_count - 1].astype(np.uint32)
    for plane in planes[: plane_count - 1][::-1]:
        integers <<= 8
        integers |= plane
    return integers


def _decode_block(block: bytes, context_length: int) -> tuple[Integers, Integers]:
    """Return the context columns and the successor byte planes of `block`.

    Their shapes are (`context_length` + 2, context count) and (4, 5, successor count). The
    successor planes stay unmerged, because a lookup reads only a few of them.
    """
    planes = _split_byte_planes(decompress_bytes(block))
    context_count = int.from_bytes(planes[:, 0].tobytes(), "little")
    contexts_end = 1 + context_count * (context_length + 2)
    context_columns = _merge_byte_planes(planes[:, 1:contexts_end]).reshape(context_length + 2, -1)
    return context_columns, planes[:, contexts_end:].reshape(4, 5, -1)


def _encode_deltas(column: Integers, restarts: Booleans) -> Integers:
    """Return the successive differences of `column`, or its value where `restarts` is true."""
    deltas = column.copy()
    deltas[1:] -= np.where(restarts[1:], 0, column[:-1])
    return deltas


def _decode_deltas(deltas: Integers, restarts: Booleans) -> Integers:
    """Invert `_encode_deltas`, and return the column as uint32."""
    sums = deltas.cumsum(dtype=np.uint32)
    sums -= (sums - deltas)[restarts][restarts.cumsum() - 1]
    return sums
