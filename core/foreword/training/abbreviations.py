"""Detection of abbreviations, whose period does not end a sentence, with NLTK's Punkt."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nltk.tokenize.punkt import PunktTrainer

from foreword.text.tokenizer import APOSTROPHES, QUOTES
from foreword.training.pretokenization import PretokenizedCorpus
from foreword_resources import read_word_list

_CANDIDATE_PATTERN = r"^\pL{2,6}\.$"
_MIN_CANDIDATE_COUNT = 5
_MIN_PERIOD_FRACTION = 0.85
"""Minimum fraction of a word's occurrences that have the period.

Punkt's test assumes edited prose. In tweets it misclassifies words that are often sentence-final,
such as "too" and "ago", as abbreviations.
"""
_MIN_NON_TERMINAL_FRACTION = 0.2
"""Minimum fraction of a candidate's occurrences after which the sentence continues.

In a small corpus, any word may be sentence-final in every occurrence.
"""


class _CountBasedPunktTrainer(PunktTrainer):  # type: ignore[misc]
    """A Punkt trainer that takes precomputed counts, so it need not tokenize the corpus."""

    # The penalty is exponential in the count without a period: a large corpus would lose "Dr."
    IGNORE_ABBREV_PENALTY = True

    def find_abbreviations(
        self, type_counts: Mapping[str, int], token_count: int, period_count: int
    ) -> set[str]:
        """Return the keys of `type_counts` that pass Punkt's log-likelihood test.

        `token_count` is the corpus size, and `period_count` its tokens that end in a period.
        """
        self._type_fdist.update(type_counts)
        self._type_fdist[""] = token_count - sum(type_counts.values())
        self._num_period_toks = period_count
        self.find_abbrev_types()
        return {f"{word}." for word in self.get_params().abbrev_types}


def learn_abbreviations(corpus: PretokenizedCorpus, language: str) -> frozenset[str]:
    """Return the abbreviations in `corpus` plus the bundled ones for `language`.

    Each is lowercase and includes its period.
    """
    words = pc.utf8_lower(pc.utf8_trim(corpus.chunks, f"()[],;:!?{QUOTES}{APOSTROPHES}"))
    has_comma = pc.ends_with(corpus.chunks, ",").to_numpy(zero_copy_only=False)
    non_terminal = corpus.non_terminal_counts + np.where(has_comma, corpus.chunk_counts, 0)
    table = pa.table({"word": words, "count": corpus.chunk_counts, "non_terminal": non_terminal})
    period_rows = table.filter(pc.ends_with(words, "."))
    candidate_rows = period_rows.filter(
        pc.match_substring_regex(period_rows["word"], _CANDIDATE_PATTERN)
    )
    counts = {
        word: count
        for word, count in _sum_by_word(candidate_rows, "count").items()
        if count >= _MIN_CANDIDATE_COUNT
    }
    stems = pa.array([word[:-1] for word in counts], words.type)
    stem_counts = _sum_by_word(table.filter(pc.is_in(words, stems)), "count")
    period_count = pc.sum(period_rows["count"], min_count=0).as_py()
    punkt_abbreviations = _CountBasedPunktTrainer().find_abbreviations(
        counts | stem_counts, int(corpus.chunk_counts.sum()), period_count
    )
    non_terminal_counts = _sum_by_word(candidate_rows, "non_terminal")
    abbreviations = {
        word
        for word in punkt_abbreviations
        if counts[word] >= _MIN_PERIOD_FRACTION * (counts[word] + stem_counts.get(word[:-1], 0))
        and non_terminal_counts[word] >= _MIN_NON_TERMINAL_FRACTION * counts[word]
    }
    return frozenset(abbreviations | set(read_word_list("abbreviations", language)))


def _sum_by_word(table: pa.Table, column: str) -> dict[str, int]:
    totals = table.group_by("word", use_threads=False).aggregate([(column, "sum")])
    return dict(zip(totals["word"].to_pylist(), totals[f"{column}_sum"].to_pylist(), strict=True))
