"""Tables of model statistics. The Explorer and `foreword stats` only format them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from foreword.analysis.ngram_queries import NgramFilter, NgramQueries
from foreword.analysis.table import CellValue, Table
from foreword.ngram.model import NgramModel
from foreword.utils.arrays import Integers


class _SourceColumn(NamedTuple):
    json_key: str
    heading: str
    sql: str
    """An SQL aggregate expression over the table `sources`."""


_SOURCE_COLUMNS = (
    _SourceColumn("bytes", "Bytes", "sum(size)"),
    _SourceColumn("lines", "Lines", "sum(lines)"),
    _SourceColumn("words", "Words", "sum(words)"),
    _SourceColumn("words_a_line", "Words a line", "total(words) / max(sum(lines), 1)"),
    _SourceColumn("characters", "Characters", "sum(characters)"),
    _SourceColumn("longest_line", "Longest line", "max(longest_line)"),
    _SourceColumn("sentences", "Sentences", "sum(sentences)"),
    _SourceColumn("profanity", "Profanity", "sum(profanity)"),
    _SourceColumn("urls", "URLs", "sum(urls)"),
    _SourceColumn("email_addresses", "Email addresses", "sum(emails)"),
    _SourceColumn("handles", "Handles", "sum(handles)"),
    _SourceColumn("hashtags", "Hashtags", "sum(hashtags)"),
    _SourceColumn("numbers", "Numbers", "sum(numbers)"),
    _SourceColumn("symbols", "Symbols", "sum(symbols)"),
    _SourceColumn("other", "Other", "sum(others)"),
)
_DISTRIBUTION_HEADINGS = {
    "order": "Order",
    "terms": "Terms",
    "mean": "Mean",
    "minimum": "Minimum",
    "first_quartile": "First quartile",
    "median": "Median",
    "third_quartile": "Third quartile",
    "99th_percentile": "99th percentile",
    "maximum": "Maximum",
}
"""Column headings of the distribution table, by JSON key."""
_QUANTILE_LEVELS = (0, 0.25, 0.5, 0.75, 0.99, 1)
_COVERAGE_POINT_COUNT = 200


class ModelStatistics:
    def __init__(self, model: NgramModel) -> None:
        self.model = model
        self.ngram_queries = NgramQueries(model)

    def get_source_table(self) -> Table:
        aggregates = ", ".join(column.sql for column in _SOURCE_COLUMNS)
        rows = self.model.execute_query(
            f"SELECT name, {aggregates} FROM sources GROUP BY rowid ORDER BY rowid"
        )
        rows += self.model.execute_query(f"SELECT 'total', {aggregates} FROM sources")
        return Table(
            ["Source", *(column.heading for column in _SOURCE_COLUMNS)],
            rows,
            "Words are counted between spaces. From Profanity on, the figures are what cleaning "
            "took out of the suggestions.",
            ["source", *(column.json_key for column in _SOURCE_COLUMNS)],
        )

    def get_top_ngram_table(self, ngram_filter: NgramFilter, limit: int = 200) -> Table:
        note = "For one source, the 1,000 commonest are searched." if ngram_filter.source else ""
        rows = self.ngram_queries.find_top_ngrams(ngram_filter, limit)
        return Table(["N-gram", "Count"], rows, note)

    def get_distribution_table(self) -> Table:
        """Return the mean and quantiles of the n-gram counts, with one row per order."""
        rows: list[list[CellValue]] = []
        for order in range(1, self.model.info.order + 1):
            counts, type_counts = self._read_count_histogram(order)
            if total := int(type_counts.sum()):
                ranks = np.ceil(np.array(_QUANTILE_LEVELS) * total)
                quantiles = counts[np.cumsum(type_counts).searchsorted(ranks)].tolist()
                rows.append([order, total, float(counts @ type_counts / total), *quantiles])
        note = "Counts of n-grams that hold only words, before any pruning."
        return Table(
            list(_DISTRIBUTION_HEADINGS.values()), rows, note, list(_DISTRIBUTION_HEADINGS)
        )

    def get_rank_frequency_table(self) -> Table:
        """Return one row per order and unique count, with the highest rank that has that count."""
        rows: list[tuple[int, int, int]] = []
        for order in range(1, self.model.info.order + 1):
            counts, type_counts = self._read_count_histogram(order)
            points = zip(np.cumsum(type_counts[::-1]).tolist(), counts[::-1].tolist(), strict=True)
            rows += [(order, rank, count) for rank, count in points]
        return Table(["Order", "Rank", "Count"], rows)

    def count_words_for_coverage(self, percent: int) -> int:
        """Return the minimum number of word types that cover `percent` of the corpus's words."""
        token_count = int(self._cumulative_counts[-1])
        required_count = -(-token_count * percent // 100)  # Ceiling division.
        return int(self._cumulative_counts.searchsorted(required_count)) + 1

    def get_coverage_table(self) -> Table:
        """Return the corpus coverage of the top-ranked words, at logarithmically spaced ranks."""
        rank_50 = self.count_words_for_coverage(50)
        rank_90 = self.count_words_for_coverage(90)
        cumulative = self._cumulative_counts
        spaced_ranks = np.geomspace(1, len(cumulative), _COVERAGE_POINT_COUNT).round().astype(int)
        ranks = sorted({rank_50, rank_90, *spaced_ranks.tolist()})
        return Table(
            ["Words", "Per cent of the text"],
            [(rank, float(100 * cumulative[rank - 1] / cumulative[-1])) for rank in ranks],
            f"The commonest {rank_50:,} words cover 50% of the text, and {rank_90:,} cover 90%, "
            f"of {len(cumulative):,} different words.",
        )

    @cached_property
    def _cumulative_counts(self) -> Integers:
        """The cumulative sum of the unigram counts, sorted in descending order."""
        counts, type_counts = self._read_count_histogram(1)
        return np.cumsum(np.repeat(counts[::-1], type_counts[::-1]))

    def _read_count_histogram(self, order: int) -> tuple[Integers, Integers]:
        """Return the unique counts in ascending order, and the number of n-grams with each."""
        rows = self.model.execute_query(
            "SELECT count, ngrams FROM count_tallies WHERE n = ? ORDER BY 1", order
        )
        counts, type_counts = np.array(rows, np.int64).reshape(-1, 2).T
        return counts, type_counts
