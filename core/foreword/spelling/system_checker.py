"""Spelling checks for languages other than English, by system dictionary and corpus counts."""

import re
from collections.abc import Container
from functools import cached_property, lru_cache

from foreword.ngram.vocabulary import Vocabulary
from foreword.spelling.checker import (
    DEFAULT_THRESHOLDS,
    LENIENT_THRESHOLDS,
    DictionaryStatus,
    MisspellingThresholds,
    SpellingChecker,
)
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.system_dictionary import SystemDictionary, load_system_dictionary
from foreword.spelling.typo_model import TypoModel
from foreword.text.casing import capitalize_word
from foreword.text.tokenizer import normalize_characters, strip_diacritics

_MIN_ATTESTED_COUNT = 3
_MAX_ACRONYM_LENGTH = 5
_MIN_FUZZY_MATCH_LENGTH = 5
"""A shorter name is often one edit from an unrelated noun."""
_SUFFIX_START_PATTERN = re.compile(r"(?<=\w:)|(?<=\d-)")
"""Matches before a suffix, as in the Finnish "EU:ssa" and the German "3-fach"."""


class SystemSpellingChecker(SpellingChecker):
    """Checks words with the system dictionary. If there is none, it accepts every word."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        dictionary: Dictionary,
        user_words: Container[str],
        typo_model: TypoModel,
    ) -> None:
        super().__init__(vocabulary, dictionary, user_words)
        self._language = vocabulary.model.language
        self._typo_model = typo_model
        self._is_rejected = lru_cache(maxsize=10_000)(self._is_invalid_token)
        self._has_frequent_neighbor = lru_cache(maxsize=10_000)(self._check_neighbor_frequencies)

    def is_known_word(self, word: str) -> bool:
        return self._vocabulary.get_word_count(word) > 0

    def is_misspelled(self, token: str) -> bool:
        normalized = normalize_characters(token).rstrip(".")
        if self.is_user_word(normalized.lower()) or not self._is_rejected(token):
            return False
        return "-" not in normalized or any(map(self.is_misspelled, normalized.split("-")))

    def get_status(self, word: str, token: str) -> DictionaryStatus:
        if self._is_accepted(token):
            return DictionaryStatus.VALID
        if self._is_accepted(capitalize_word(word)):
            return DictionaryStatus.WRONG_CASE
        is_rejected = self._is_rejected(token)
        return DictionaryStatus.MISSPELLED if is_rejected else DictionaryStatus.UNLISTED

    def find_corrections(self, raw_token: str) -> list[str]:
        """Return corrections for `raw_token`, in-vocabulary words first. Slow: call on demand."""
        if not self._system_dictionary:
            return []
        corrections = self._system_dictionary.find_corrections(normalize_characters(raw_token))
        # A leading or trailing hyphen marks a fragment of a compound.
        words = [word for word in corrections if word.strip("-") == word]
        return sorted(words, key=lambda word: not self._vocabulary.get_word_count(word.lower()))

    @cached_property
    def _system_dictionary(self) -> SystemDictionary | None:
        return load_system_dictionary(self._language)

    def _is_likely_typo(
        self,
        token: str,
        is_sentence_initial: bool,
        thresholds: MisspellingThresholds = DEFAULT_THRESHOLDS,
    ) -> bool:
        if not self._is_rejected(token):
            return False
        # German capitalizes every noun, so a capital does not indicate a name.
        is_name = token[0].isupper() and not is_sentence_initial and self._language != "de_DE"
        return not (is_name or thresholds is LENIENT_THRESHOLDS) or self._has_frequent_neighbor(
            token.lower()
        )

    def _is_suggestible(self, word: str, is_typed_lowercase: bool = False) -> bool:
        return self.is_known_word(word)

    def _is_suffix(self, text: str, offset: int) -> bool:
        return bool(_SUFFIX_START_PATTERN.match(text, offset))

    def _is_accepted(self, token: str) -> bool:
        return bool(self._system_dictionary and self._system_dictionary.is_valid_word(token))

    def _is_invalid_token(self, raw_token: str) -> bool:
        """Return whether `raw_token` is invalid both with and without its final period."""
        token = normalize_characters(raw_token)
        stem = token.rstrip(".").removesuffix("'s")  # as in "geht's"
        if not self._system_dictionary or any(map(self._is_accepted, (token, stem))):
            return False
        if len(stem) == 1 or (stem.isupper() and len(stem) <= _MAX_ACRONYM_LENGTH):
            return False
        if "-" in stem:
            return any(map(self._is_rejected, stem.split("-")))
        return not self._is_attested_name(stem)

    def _is_attested_name(self, token: str) -> bool:
        word = token.lower()
        vocabulary = self._vocabulary
        if token == word or vocabulary.get_word_count(word) < _MIN_ATTESTED_COUNT:
            return False
        return vocabulary.is_proper_noun(word) and not self._has_frequent_neighbor(word)

    def _check_neighbor_frequencies(self, word: str) -> bool:
        """Return whether a valid word near `word` is at least as frequent in the corpus.

        For example, "Standard" is near "Standart", and "Straße" is near "Strasse".
        """
        vocabulary = self._vocabulary
        letters = strip_diacritics(word)
        max_edits = 1 if len(letters) >= _MIN_FUZZY_MATCH_LENGTH else 0
        word_count = vocabulary.get_word_count(word)
        id_groups = self._typo_model.find_words_by_distance(letters, max_edits)
        neighbors = (
            vocabulary.get_word(word_id) for group in id_groups for word_id in group.tolist()
        )
        return any(
            self._is_accepted(capitalize_word(neighbor))
            and vocabulary.get_word_count(neighbor) >= word_count
            for neighbor in neighbors
        )
