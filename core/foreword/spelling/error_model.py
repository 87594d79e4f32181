"""The noisy channel error model: P(observed letters | intended word).

Each unit of the word (one symbol, or two adjacent ones) emits a segment of up to four letters
(Brill and Moore, 2000). The symbols are letters or phonemes (Toutanova and Moore, 2002), so one
table covers typos and phonetic misspellings. recipes.spelling.train fits it.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foreword.utils.arrays import Floats, Integers

START_SYMBOL = "^"
END_SYMBOL = "$"
MAX_SEGMENT_LENGTH = 4
COST_UNITS_PER_NAT = 6
"""A cost is a negative log-probability, multiplied by this and rounded to fit in a byte."""
_UNREACHABLE_COST = 2000
_UNSEEN_COST = 255
_ROW_CACHE_SIZE = 500
_SEGMENT_LENGTH_COUNT = MAX_SEGMENT_LENGTH + 1


class LogLikelihoods(NamedTuple):
    """Natural logarithms of P(observed letters | word)."""

    full_word: Floats
    prefix: Floats
    """The log-likelihood if the letters are for only a prefix of the word."""


def encode_symbols(sources: Sequence[str]) -> Integers:
    """Return a zero-padded uint8 row per source: START_SYMBOL, its symbols, and END_SYMBOL."""
    delimited = np.array(
        [f"{START_SYMBOL}{source}{END_SYMBOL}".encode("ascii", "replace") for source in sources],
        np.bytes_,
    )
    return delimited.view(np.uint8).reshape(len(sources), -1)


class ErrorModel:
    """Scores alignments with the cost table of spelling.npz."""

    def __init__(self, arrays: Mapping[str, Integers]) -> None:
        segments = arrays["pieces"].tobytes().decode().split("\n")
        self._segment_rows = {segment: row for row, segment in enumerate(segments, 1)}
        self._unit_ids = arrays["units"]
        """The unit id at [symbol, next symbol], or at [0, symbol] for a single symbol."""
        # The shape is (segments, units). Row 0 and column 0 are for unseen segments and units.
        costs = arrays["costs"]
        # Fewer than 1% of the pairs occurred in training, so the table is stored sparsely.
        seen_indices = np.flatnonzero(costs != _UNSEEN_COST)
        self._unit_count = costs.shape[1]
        self._row_offsets = seen_indices.searchsorted(
            np.arange(len(costs) + 1) * self._unit_count
        ).tolist()
        self._sparse_units = (seen_indices % self._unit_count).astype(np.uint16).data
        self._sparse_costs = costs.take(seen_indices).data
        self._get_dense_row = lru_cache(maxsize=_ROW_CACHE_SIZE)(self._build_dense_row)

    def compute_log_likelihoods(self, observed: str, symbols: Integers) -> LogLikelihoods:
        """Return the Viterbi log-likelihood of `observed` for each row of `symbols`."""
        delimited = f"{START_SYMBOL}{observed}{END_SYMBOL}"
        columns = symbols.T[: np.count_nonzero(symbols.any(axis=0))]
        units = np.zeros((len(columns), 2, len(symbols)), np.intp)
        units[1:, 0] = self._unit_ids[columns[:-1], columns[1:]]
        units[:, 1] = self._unit_ids[0, columns]
        distinct_rows, segment_indices = self._get_segment_costs(delimited)
        costs = (
            distinct_rows.take(units, axis=1).transpose(1, 2, 0, 3).take(segment_indices, axis=2)
        )
        costs = costs.reshape(len(columns), 2, _SEGMENT_LENGTH_COUNT, -1)
        # min_costs[2 + j, MAX_SEGMENT_LENGTH + i] is the cost of i letters from j + 1 symbols.
        min_costs = np.full(
            (2 + len(columns), _SEGMENT_LENGTH_COUNT + len(delimited), len(symbols)),
            _UNREACHABLE_COST,
            np.int16,
        )
        min_costs[1, MAX_SEGMENT_LENGTH] = 0
        # One overlapping view per segment length lets each step operate on whole rows.
        shifted_costs = np.ndarray(
            (len(min_costs), *costs.shape[2:]), np.int16, min_costs, 0, min_costs.strides
        )
        for step, step_costs in enumerate(costs):
            path_costs = (shifted_costs[step : step + 2] + step_costs).reshape(
                2 * _SEGMENT_LENGTH_COUNT, -1
            )
            np.minimum.reduce(path_costs, out=shifted_costs[step + 2, MAX_SEGMENT_LENGTH])
        return LogLikelihoods(
            full_word=min_costs[-1, -1] / -COST_UNITS_PER_NAT,
            prefix=min_costs[:, -2].min(axis=0) / -COST_UNITS_PER_NAT,
        )

    def _get_segment_costs(self, delimited: str) -> tuple[Integers, list[int]]:
        """Return the distinct cost rows for the segments of `delimited`, and each segment's index.

        Segments are ordered by descending length, and then by end offset.
        """
        get_row = self._segment_rows.get
        rows = [
            get_row(delimited[end - length : end], 0) if length <= end else 0
            for length in reversed(range(_SEGMENT_LENGTH_COUNT))
            for end in range(len(delimited) + 1)
        ]
        row_indices = {row: index for index, row in enumerate(set(rows))}
        table = np.frombuffer(b"".join(map(self._get_dense_row, row_indices)), np.uint8)
        costs = table.reshape(len(row_indices), -1).astype(np.int16)
        return costs, [row_indices[row] for row in rows]

    def _build_dense_row(self, row: int) -> bytearray:
        costs: bytearray = bytearray([_UNSEEN_COST]) * self._unit_count
        span = slice(*self._row_offsets[row : row + 2])
        for unit, cost in zip(self._sparse_units[span], self._sparse_costs[span], strict=True):
            costs[unit] = cost
        return costs
