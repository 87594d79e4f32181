"""Word association queries: successors, bigram collocations and line co-occurrence."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from foreword.analysis.ngram_queries import NgramFilter, NgramQueries
from foreword.analysis.table import CellValue, Table
from foreword.ngram.format import BOUNDARY_ID
from foreword.ngram.model import NgramModel
from foreword.ngram.scorer import NgramScorer
from foreword.text.tokenizer import MARKERS, normalize_word
from foreword.utils.arrays import Floats, Integers

ASSOCIATION_MEASURES: dict[str, Callable[[Any], Callable[..., float]]] = {
    "Likelihood ratio": lambda measures: measures.likelihood_ratio,
    "Mutual information": lambda measures: measures.pmi,
    "Student’s t": lambda measures: measures.student_t,
    "Chi-squared": lambda measures: measures.chi_sq,
    "Dice": lambda measures: measures.dice,
}
"""Maps a label to a function that selects the measure from NLTK's `BigramAssocMeasures`."""
_MAX_ROW_COUNT = 100
_MAX_PHRASE_CHARS = 2000
_MIN_SHARED_LINE_COUNT = 3


class CollocationAnalyzer:
    def __init__(self, model: NgramModel) -> None:
        self._model = model
        self._ngram_queries = NgramQueries(model)

    @cached_property
    def _scorer(self) -> NgramScorer:
        return NgramScorer(self._model, self._model.find_word_id)

    def find_successors(self, phrase: str, show_filtered: bool = False) -> Table:
        """Return the most probable words after `phrase`, by smoothed n-gram probability only.

        The document cache and the user dictionary are not applied.
        """
        info = self._model.info
        context = self._model.tokenize_line(phrase[-_MAX_PHRASE_CHARS:])[1 - info.order :]
        id_range = range(len(MARKERS), len(MARKERS) + info.vocabulary_size)
        word_ids = np.unique(
            self._scorer.find_candidates(context, id_range, 2 * _MAX_ROW_COUNT, False)
        )
        probabilities = self._scorer.score_words(context, word_ids).probabilities
        counts = self._scorer.unigram_counts[word_ids]
        orders = np.ones(len(word_ids), int)
        context_ids = [self._model.find_word_id(token) for token in context]
        for length in range(1, len(context_ids) + 1):
            suffix_ids = [word_id for word_id in context_ids[-length:] if word_id is not None]
            if len(suffix_ids) == length and (entry := self._model.read_successors(suffix_ids)):
                successors, _ = entry
                _, indices, successor_indices = np.intersect1d(
                    word_ids, successors.word_ids, return_indices=True
                )
                counts[indices] = successors.raw_counts[successor_indices]
                orders[indices] = length + 1
        rows = (
            (word, int(counts[index]), float(probabilities[index]), int(orders[index]))
            for index, word in self._iter_ranked_words(word_ids, probabilities, show_filtered)
        )
        note = "The count is that of the longest n-gram that the model has for the word."
        columns = ["Word", "Count", "Probability", "Order"]
        return Table(columns, list(islice(rows, _MAX_ROW_COUNT)), note)

    def find_collocations(self, measure: str, ngram_filter: NgramFilter) -> Table:
        """Return the most frequent bigrams, ranked by `ASSOCIATION_MEASURES[measure]`."""
        from nltk.metrics import BigramAssocMeasures  # Deferred import: NLTK loads slowly.

        compute_score = ASSOCIATION_MEASURES[measure](BigramAssocMeasures)
        bigram_counts = dict(self._model.read_top_ngrams(None, 2, True))
        if not ngram_filter.hide_stop_words:
            bigram_counts.update(self._model.read_top_ngrams(None, 2, False))
        rows: list[tuple[CellValue, int, float]] = []
        for bigram, count in bigram_counts.items():
            unigram_counts = [
                int(self._scorer.unigram_counts[self._model.find_word_id(word)])
                for word in bigram.split()
            ]
            # The lower bound keeps every cell of the contingency table non-negative.
            total = max(self._model.info.words, sum(unigram_counts) + 1)
            if self._ngram_queries.is_allowed(bigram, ngram_filter):
                rows.append((bigram, count, float(compute_score(count, unigram_counts, total))))
        rows.sort(key=lambda row: -row[2])
        note = f"Among the {len(bigram_counts):,} commonest pairs."
        return Table(["Pair", "Count", measure], rows[:_MAX_ROW_COUNT], note)

    def find_cooccurrences(self, word: str, show_filtered: bool = False) -> Table:
        """Return the words that share sampled lines with `word`, ranked by the phi coefficient."""
        token_ids = self._model.read_sampled_lines()
        is_line_end = token_ids == BOUNDARY_ID
        line_indices = np.cumsum(is_line_end)
        line_count = int(is_line_end.sum())
        word = word.strip()
        query_id = self._model.find_word_id(normalize_word(word)) if word[:1].isalpha() else None
        has_query = np.zeros(line_count + 1, bool)
        has_query[line_indices[token_ids == query_id]] = True
        query_count = int(has_query.sum())
        shared_counts = np.bincount(
            token_ids[has_query[line_indices] & ~is_line_end & (token_ids != query_id)]
        )
        word_ids = np.flatnonzero(shared_counts >= _MIN_SHARED_LINE_COUNT)
        word_counts = np.bincount(token_ids)[word_ids].astype(float)
        numerators = line_count * shared_counts[word_ids] - query_count * word_counts
        denominators = np.sqrt(
            query_count * (line_count - query_count) * word_counts * (line_count - word_counts)
        )
        phi = numerators / np.maximum(denominators, 1)
        rows = (
            (other_word, int(shared_counts[word_ids[index]]), float(phi[index]))
            for index, other_word in self._iter_ranked_words(word_ids, phi, show_filtered)
        )
        note = (
            f"In a sample of {line_count:,} evenly spaced lines, "
            f"of which {query_count:,} have the word."
        )
        columns = ["Word", "Shared lines", "Correlation"]
        return Table(columns, list(islice(rows, _MAX_ROW_COUNT)), note)

    def _iter_ranked_words(
        self, word_ids: Integers, scores: Floats, show_filtered: bool
    ) -> Iterator[tuple[int, str]]:
        """Yield `(index, word)` by descending score, omitting profanity unless `show_filtered`."""
        for index in np.argsort(-scores, kind="stable").tolist():
            word, _ = self._model.read_word_entry(int(word_ids[index]))
            if show_filtered or not self._ngram_queries.profanity_filter.is_profane(word):
                yield index, word
