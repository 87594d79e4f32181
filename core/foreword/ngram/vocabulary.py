"""Cached lookups of a model's words, by id and by normalized form."""

from collections.abc import Iterable
from functools import lru_cache

from foreword.ngram.format import KATZ
from foreword.ngram.model import NgramModel
from foreword.ngram.scorer import NgramScorer
from foreword.text.tokenizer import MARKERS
from foreword.utils.arrays import Integers

_WORD_CACHE_SIZE = 8_000
_MAX_PSEUDO_COUNT = 5
"""Limit of the scorer's pseudo-count, which is 1 per million corpus words.

The user's text differs from the corpus, so in a large corpus a rare context is less reliable than
a shorter one.
"""


class Vocabulary:
    """A model's words, with their counts, case statistics and scorer. Arguments are normalized."""

    def __init__(self, model: NgramModel) -> None:
        self.model = model
        self.corpus_word_count = model.info.words
        self.all_word_ids = range(len(MARKERS), len(MARKERS) + model.info.vocabulary_size)
        self.find_word_id = lru_cache(maxsize=_WORD_CACHE_SIZE)(model.find_word_id)
        self.find_prefix_ids = lru_cache(maxsize=4096)(model.find_prefix_ids)
        self._get_word_entry = lru_cache(maxsize=1024)(model.read_word_entry)
        self.get_word = lru_cache(maxsize=_WORD_CACHE_SIZE)(
            lambda word_id: model.read_word_entry(word_id)[0]
        )
        if model.info.smoothing == KATZ:
            # Katz gives a seen word no lower-order mass, so a pseudo-count would only penalize it.
            pseudo_count = 0
        else:
            pseudo_count = min(self.corpus_word_count // 10**6, _MAX_PSEUDO_COUNT)
        self.scorer = NgramScorer(model, self.find_word_id, pseudo_count)

    def resolve_ids(self, word_ids: Integers) -> dict[str, int]:
        """Return a mapping from word to id for the distinct values of `word_ids`."""
        unique_ids = set(word_ids.tolist())
        return dict(zip(map(self.get_word, unique_ids), unique_ids, strict=True))

    def resolve_words(self, words: Iterable[str]) -> dict[str, int]:
        """Return a mapping from each of `words` to its id, or to 0 if it is out of vocabulary."""
        return {word: self.find_word_id(word) or 0 for word in words}

    def get_cased_form(self, word_id: int) -> str | None:
        """Return the word's cased form if it has a capital after the first letter, else None."""
        _, cased_form = self._get_word_entry(word_id)
        return cased_form

    def get_word_count(self, word: str) -> int:
        word_id = self.find_word_id(word)
        return 0 if word_id is None else int(self.scorer.unigram_counts[word_id])

    def get_bigram_count(self, first_word: str, second_word: str) -> int:
        word_id = self.find_word_id(second_word)
        return 0 if word_id is None else self.scorer.get_bigram_count(first_word, word_id)

    def has_known_case(self, word: str) -> bool:
        """Return whether `word` occurs in mid-sentence in corpus text that uses capitals."""
        word_id = self.find_word_id(word)
        return word_id is not None and word_id in self.scorer.known_case_ids

    def is_proper_noun(self, word: str) -> bool:
        word_id = self.find_word_id(word)
        if word_id is None or self.scorer.get_capitalization_prior(word_id) < 0.6:
            return False
        # A single capitalized occurrence among four or more occurrences may be noise.
        return word_id in self.scorer.often_capitalized_ids or self.get_word_count(word) < 4
