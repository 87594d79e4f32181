"""The spelling checker interface, which has one implementation per dictionary type.

A parameter named `word` is normalized and lowercase; a `token` has its original case.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from foreword.ngram.vocabulary import Vocabulary
from foreword.spelling.dictionary import Dictionary
from foreword.text.tokenizer import LEXEME_PATTERN


class MisspellingThresholds(NamedTuple):
    """Log-odds above which an unlisted word is classified as a misspelling, by its case."""

    lowercase_word: float
    sentence_initial: float
    proper_noun: float
    acronym: float
    min_correction_log_prob: float = -22
    """A lowercase word whose corrections have a lower log-probability is a new word."""


DEFAULT_THRESHOLDS = MisspellingThresholds(
    lowercase_word=-1.75, sentence_initial=-0.5, proper_noun=1.5, acronym=4.5
)
STRICT_THRESHOLDS = MisspellingThresholds(
    lowercase_word=-3,
    sentence_initial=-2,
    proper_noun=-2,
    acronym=4.5,
    min_correction_log_prob=-math.inf,
)
"""Thresholds for a user who misspells often, whose unknown words are nearly all misspellings."""
LENIENT_THRESHOLDS = MisspellingThresholds(
    lowercase_word=0,
    sentence_initial=2.5,
    proper_noun=4.5,
    acronym=math.inf,
    min_correction_log_prob=-19,
)
"""Thresholds for documents that the user selected for learning."""


class DictionaryStatus(Enum):
    """Result of a case-sensitive dictionary lookup."""

    VALID = auto()
    OTHER_VARIANT = auto()
    """Valid only in the spelling variant that the user did not choose."""
    WRONG_CASE = auto()
    MISSPELLED = auto()
    UNLISTED = auto()
    """Absent, but possibly a name or a new word."""


class SpellingChecker(ABC):
    """Classifies words as valid or misspelled, without using their context."""

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, user_words: Container[str]
    ) -> None:
        """`user_words` holds the words that the user has added or allowed."""
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self._user_words = user_words
        self.is_likely_typo = lru_cache(maxsize=10_000)(self._is_likely_typo)
        self.is_suggestible = lru_cache(maxsize=10_000)(self._is_suggestible)

    def is_in_dictionary(self, word: str) -> bool:
        """Return whether the bundled dictionary has `word`, in any spelling variant."""
        dictionary_words = self._dictionary.all_words
        return word in dictionary_words or word.removesuffix("'s").rstrip(".") in dictionary_words

    def is_user_word(self, word: str) -> bool:
        """Return whether the user has added `word`, its possessive, or its abbreviation."""
        stem = word.removesuffix("'s")
        return any(form in self._user_words for form in (stem, f"{stem}'s", f"{word}."))

    def iter_misspelled_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the span of each misspelled word of `text`. Addresses and numbers are skipped."""
        for lexeme in LEXEME_PATTERN.finditer(text):
            is_word = lexeme.lastgroup == "word" and not self._is_suffix(text, lexeme.start())
            if is_word and self.is_misspelled(lexeme[0]):
                yield lexeme.start(), lexeme.start() + len(lexeme[0].rstrip("."))

    def find_word_split(self, word: str) -> str | None:
        """Return the frequent bigram that equals `word` without its space, cased, or None."""
        return None

    @abstractmethod
    def is_known_word(self, word: str) -> bool:
        """Return whether `word` is an ordinary word, and not a name or a new term."""

    @abstractmethod
    def is_misspelled(self, token: str) -> bool:
        """Return whether a check without context flags `token`, which may end in a period."""

    @abstractmethod
    def get_status(self, word: str, token: str) -> DictionaryStatus:
        """Return the dictionary's status for `word` when it is written as `token`."""

    @abstractmethod
    def _is_likely_typo(
        self,
        token: str,
        is_sentence_initial: bool,
        thresholds: MisspellingThresholds = DEFAULT_THRESHOLDS,
    ) -> bool:
        """Return whether the user's own `token` is a misspelling, and not a name or a term."""

    @abstractmethod
    def _is_suggestible(self, word: str, is_typed_lowercase: bool = False) -> bool:
        """Return whether the dictionary or the n-gram model validates `word` as a suggestion.

        `is_typed_lowercase` gives the case of the typed prefix: "Gass" is a name, but "gass" is
        a misspelling.
        """

    def _is_suffix(self, text: str, offset: int) -> bool:
        """Return whether the letters at `offset` only inflect the token before them."""
        return False
