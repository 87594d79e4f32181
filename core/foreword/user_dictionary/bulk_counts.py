"""Vectorized counting of n-grams and surface forms, equivalent to `counts.extract_occurrences`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from foreword.text.tokenizer import BOUNDARY, OTHER, is_word, normalize_word
from foreword.user_dictionary.counts import has_informative_case
from foreword.utils.arrays import Integers, find_run_starts, sort_keys_with_indices

GAP_TOKEN = "<gap>"
"""Represents unknown or redacted text. Unlike other placeholder tokens, it is in no context."""
MISSPELLING_TOKEN = "<slip>"
"""Replaces a misspelling that the user typed. The misspelling itself is not stored."""
RESERVED_TOKENS = (BOUNDARY, GAP_TOKEN, OTHER, MISSPELLING_TOKEN)
BOUNDARY_ID, GAP_ID, OTHER_ID, MISSPELLING_ID = range(len(RESERVED_TOKENS))

_BATCH_TOKEN_COUNT = 1_500_000


class CountRows(NamedTuple):
    """Rows for one table as parallel lists, in primary key order, which is the fastest to insert.

    `keys` and `values` are contexts and words for `counts`, and words and forms for `forms`.
    """

    table: str
    keys: list[str]
    values: list[str]
    counts: list[int]


class UnknownWord(NamedTuple):
    """The occurrences of an out-of-vocabulary word in one text."""

    occurrence_count: int
    form: str | None
    """A surface form in the text whose case is informative, if there is one."""


class EncodedText:
    """A text as an array of token ids."""

    def __init__(
        self, tokens: Sequence[str], token_ids: Integers, is_known: Callable[[str], bool]
    ) -> None:
        """`tokens` are the distinct tokens, and start with RESERVED_TOKENS.

        `token_ids` are indices into `tokens`, and start and end with BOUNDARY_ID.
        """
        self.tokens = tokens
        self.token_ids = token_ids
        self.normalized_tokens = [
            normalize_word(token) if is_word(token) else token for token in tokens
        ]
        self._has_informative_case = np.array(
            [has_informative_case(token, is_known) for token in tokens]
        )
        self.is_word = np.array([is_word(token) for token in tokens])
        """Boolean mask indexed by token id."""
        self.unknown_words: dict[str, UnknownWord] = {}

    def find_unknown_words(self, is_known: Callable[[str], bool]) -> None:
        """Populate `unknown_words`. Call this after the last change to `token_ids`."""
        token_counts = np.zeros(len(self.tokens), int)
        for batch_ids in self.iter_batches():
            token_counts += np.bincount(batch_ids, minlength=len(token_counts))
        word_counts: Counter[str] = Counter()
        is_unknown = np.zeros(len(self.tokens), bool)
        for token_id in np.flatnonzero((token_counts > 0) & self.is_word).tolist():
            if not is_known(word := self.normalized_tokens[token_id]):
                word_counts[word] += token_counts.item(token_id)
                is_unknown[token_id] = True
        forms: dict[str, str] = {}
        if word_counts:
            for batch_ids in self.iter_batches():
                rows = self._count_forms(batch_ids, np.flatnonzero(is_unknown[batch_ids]))
                forms.update(zip(rows.keys, rows.values, strict=True))
        self.unknown_words = {
            word: UnknownWord(count, forms.get(word)) for word, count in word_counts.items()
        }

    def iter_batches(self) -> Iterator[Integers]:
        """Yield views of `token_ids` that start and end with a boundary, to bound memory use."""
        boundary_indices = np.flatnonzero(self.token_ids == BOUNDARY_ID)
        nominal_starts = range(0, len(self.token_ids), _BATCH_TOKEN_COUNT)
        batch_starts = boundary_indices[boundary_indices.searchsorted(nominal_starts)]
        for start, end in pairwise(sorted({*batch_starts.tolist(), len(self.token_ids) - 1})):
            yield self.token_ids[start : end + 1]

    def iter_rows(self, excluded_words: Collection[str] = ()) -> Iterator[CountRows]:
        """Yield the table rows, except those with one of the normalized `excluded_words`."""
        vocabulary = ["", *sorted(set(self.normalized_tokens))]
        ranks_by_word = {word: rank for rank, word in enumerate(vocabulary)}
        ranks_by_word |= dict.fromkeys([GAP_TOKEN, *excluded_words], 0)
        ranks_by_id = np.array([ranks_by_word[word] for word in self.normalized_tokens])
        is_counted = self.is_word & (ranks_by_id > 0)
        for batch_ids in self.iter_batches():
            indices = np.flatnonzero(is_counted[batch_ids])
            yield _count_ngrams(
                vocabulary, ranks_by_id[batch_ids], indices, ranks_by_word[BOUNDARY]
            )
            yield self._count_forms(batch_ids, indices)

    def _count_forms(self, batch_ids: Integers, indices: Integers) -> CountRows:
        """Return the `forms` rows for the tokens at `indices` whose case is informative."""
        is_comma = np.array([token == "," for token in self.tokens])
        is_upper = np.array([token.isupper() for token in self.tokens])
        previous_ids = batch_ids[indices - 1]
        word_ids = batch_ids[indices]
        follows_comma = is_comma[previous_ids] & ~is_upper[word_ids]
        follows_word = (self.is_word & ~is_upper)[previous_ids]
        is_informative = follows_comma | follows_word | self._has_informative_case[word_ids]
        counts = np.bincount(word_ids[is_informative]).tolist()
        counted_ids = sorted(
            (token_id for token_id, count in enumerate(counts) if count),
            key=self.normalized_tokens.__getitem__,
        )
        return CountRows(
            "forms",
            [self.normalized_tokens[token_id] for token_id in counted_ids],
            [self.tokens[token_id] for token_id in counted_ids],
            [counts[token_id] for token_id in counted_ids],
        )


def _count_ngrams(
    vocabulary: list[str], ranks: Integers, indices: Integers, boundary_rank: int
) -> CountRows:
    """Return the `counts` rows for the unigrams, bigrams and trigrams that end at `indices`.

    `ranks` has each token's index in the sorted `vocabulary`. Rank 0 is the empty string, so a
    pair of ranks, packed into one integer, encodes a context of zero, one or two tokens.
    """
    radix = len(vocabulary)
    word_ranks = ranks[indices]
    previous_ranks = ranks[indices - 1]
    second_previous_ranks = ranks[indices - 2]
    has_bigram = previous_ranks > 0
    has_trigram = has_bigram & (previous_ranks != boundary_rank) & (second_previous_ranks > 0)
    context_keys = np.concatenate(
        [
            np.zeros_like(word_ranks),
            previous_ranks[has_bigram] * radix,
            (second_previous_ranks * radix + previous_ranks)[has_trigram],
        ]
    )
    if len(context_keys):
        context_keys, order = sort_keys_with_indices(context_keys)
    else:
        order = np.zeros_like(context_keys)
    successors = np.concatenate([word_ranks, word_ranks[has_bigram], word_ranks[has_trigram]])[
        order
    ]
    is_run_start = find_run_starts(context_keys)
    context_keys = context_keys[is_run_start]
    context_ids = is_run_start.cumsum() - 1
    ngram_keys, counts = np.unique(context_ids * radix + successors, return_counts=True)
    words = np.array(vocabulary, object)
    space_prefixed_words = np.array([f" {word}" if word else "" for word in vocabulary], object)
    contexts = words[context_keys // radix] + space_prefixed_words[context_keys % radix]
    return CountRows(
        "counts",
        contexts[ngram_keys // radix].tolist(),
        words[ngram_keys % radix].tolist(),
        counts.tolist(),
    )
