"""Distinguishes English misspellings from names and new words, in the corpus and in user text.

Suggesting a misspelling teaches it, whereas the user can add a new word that is suppressed. The
thresholds for lowercase words are therefore low, and corpus counts cannot override them.
"""

import re
from collections.abc import Container
from functools import cache

from foreword.ngram.vocabulary import Vocabulary
from foreword.spelling.checker import (
    DEFAULT_THRESHOLDS,
    LENIENT_THRESHOLDS,
    STRICT_THRESHOLDS,
    DictionaryStatus,
    MisspellingThresholds,
    SpellingChecker,
)
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.extended_lexicon import has_high_misspelling_rate, is_rare_word_or_name
from foreword.spelling.missing_space import has_missing_space
from foreword.spelling.oov_classifier import compute_oov_scores
from foreword.spelling.speller import get_english_speller
from foreword.spelling.word_splits import iter_splits
from foreword.text.tokenizer import normalize_characters, strip_diacritics
from foreword_resources import read_word_list

_CORPUS_THRESHOLDS = DEFAULT_THRESHOLDS._replace(lowercase_word=-2.5, min_correction_log_prob=-25)
"""Stricter, because most out-of-dictionary corpus words are respellings, such as "goin"."""
_RARE_WORD_LOG_ODDS_MARGIN = 1.5
"""Added to the log-odds threshold for a word in `EnglishSpeller.rare_words`."""

_MIN_OCCURRENCES_PER_MILLION = 0.15
"""A corpus word with a lower frequency may be a single author's typo."""
_MIN_BIGRAMS_PER_MILLION = 1
_FREQUENT_NAME_PER_MILLION = 10
_MIN_ATTESTED_COUNT = 3
_MAX_ACRONYM_LENGTH = 5
_MIN_UNAMBIGUOUS_NAME_LENGTH = 6
_ELONGATION_PATTERN = re.compile(r"(..?)\1\1")
_INNER_CAPITAL_PATTERN = re.compile(r"[a-z][A-Z]")
_PREFIX_PATTERN = re.compile(
    "anti|bi|bio|co|cyber|de|eco|geo|hyper|inter|intra|mega|micro|mid|multi|nano|neo|non|pre"
    "|pseudo|quasi|re|semi|socio|tri|uber|ultra|un"
)


class EnglishSpellingChecker(SpellingChecker):
    """Decides by the bundled dictionary, the error model and the n-gram model's counts."""

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, user_words: Container[str]
    ) -> None:
        super().__init__(vocabulary, dictionary, user_words)
        # The lower bound scales down, so that a very small corpus retains all of its words.
        lower_bound = min(_MIN_ATTESTED_COUNT, vocabulary.corpus_word_count / 1e6)
        self._min_word_count = max(self._to_corpus_count(_MIN_OCCURRENCES_PER_MILLION), lower_bound)

    def is_known_word(self, word: str) -> bool:
        return self.is_in_dictionary(word)

    def is_misspelled(self, token: str) -> bool:
        normalized = normalize_characters(token).rstrip(".")
        word = normalized.lower()
        if word in self._dictionary or self.is_user_word(word):
            return False
        if "-" in word:
            return any(map(self.is_misspelled, normalized.split("-")))
        if self.is_in_dictionary(word):
            return True  # It is valid only in the other spelling variant.
        is_acronym = normalized.removesuffix("s").isupper() and len(word) <= _MAX_ACRONYM_LENGTH
        is_attested = self.is_attested(normalized) or self.is_attested(normalize_characters(token))
        return not (self._has_optional_accents(word) or is_acronym or is_attested)

    def get_status(self, word: str, token: str) -> DictionaryStatus:
        if not self.is_in_dictionary(word):
            return DictionaryStatus.UNLISTED
        is_preferred = self._dictionary.to_preferred_variant(word) == word
        return DictionaryStatus.VALID if is_preferred else DictionaryStatus.OTHER_VARIANT

    def is_non_word(self, token: str) -> bool:
        """Return whether the dictionary lacks `token` in this case: it has "THC", but not "thc"."""
        word = token.lower()
        if not self.is_in_dictionary(word):
            return not self._has_optional_accents(word)
        is_short_lowercase = token == word and len(word) < _MIN_UNAMBIGUOUS_NAME_LENGTH
        is_pronoun = word[:2] in ("i", "i'")
        return (
            is_short_lowercase
            and not is_pronoun
            and not get_english_speller().restore_case(word).islower()
        )

    def is_rare_word_or_name(self, token: str, is_sentence_initial: bool, context: str) -> bool:
        """Return whether the unlisted `token` is correct. `context` is the text around it."""
        word = token.lower()
        return is_rare_word_or_name(token, is_sentence_initial=is_sentence_initial) and not (
            self.is_known_misspelling(word)
            or self.find_word_split(word)
            or (token == word and has_high_misspelling_rate(context, self.is_in_dictionary))
        )

    def _has_optional_accents(self, word: str) -> bool:
        """Return whether `word` is a listed word with diacritics that the user chose to add."""
        return not word.isascii() and self.is_in_dictionary(
            strip_diacritics(word.removesuffix("'s"))
        )

    def is_attested(self, token: str) -> bool:
        """Return whether the n-gram model validates the unlisted `token` in this case."""
        word = token.lower()
        min_count = max(_MIN_ATTESTED_COUNT, self._min_word_count)
        return self._vocabulary.get_word_count(word) >= min_count and self.is_suggestible(
            word, token == word
        )

    def find_word_split(self, word: str) -> str | None:
        pairs = [pair for pair in iter_splits(word) if all(map(self.is_in_dictionary, pair))]
        counts = [self._vocabulary.get_bigram_count(*pair) for pair in pairs]
        if max(counts, default=0) < max(self._to_corpus_count(_MIN_BIGRAMS_PER_MILLION), 1):
            return None
        return " ".join(map(get_english_speller().restore_case, pairs[counts.index(max(counts))]))

    def _is_likely_typo(
        self,
        token: str,
        is_sentence_initial: bool,
        thresholds: MisspellingThresholds = DEFAULT_THRESHOLDS,
    ) -> bool:
        word = token.lower()
        if self.is_in_dictionary(word) or "." in word or "&" in word:
            return False
        if "-" in word:
            parts = (
                part for part in token.split("-") if not _PREFIX_PATTERN.fullmatch(part.lower())
            )
            return any(
                self.is_likely_typo(part, is_sentence_initial, thresholds) for part in parts if part
            )
        if self._has_optional_accents(word):
            return False
        if _INNER_CAPITAL_PATTERN.search(token) or self.is_attested(token):
            return False
        if token == word:
            return self._is_likely_misspelled_word(word, thresholds) or (
                thresholds is not LENIENT_THRESHOLDS
                and has_missing_space(word, self.is_in_dictionary)
            )
        if token.removesuffix("s").isupper() and len(token) <= _MAX_ACRONYM_LENGTH:
            return self._is_likely_misspelled_name(word, thresholds.acronym)
        max_log_odds = (
            thresholds.sentence_initial if is_sentence_initial else thresholds.proper_noun
        )
        return self._is_likely_misspelled_name(word, max_log_odds)

    def _is_suggestible(self, word: str, is_typed_lowercase: bool = False) -> bool:
        if self.is_in_dictionary(word):
            return True
        count = self._vocabulary.get_word_count(word)
        if not count:
            return False
        is_rare = count < self._min_word_count
        if "-" in word:
            return not is_rare and self._is_valid_compound(word.split("-"), count)
        if "." in word or "&" in word:
            return not is_rare
        if not self._vocabulary.is_proper_noun(word):
            may_be_name = self._min_word_count > 1 and not self._vocabulary.has_known_case(word)
            return not (
                is_rare or may_be_name or self._is_likely_misspelled_word(word, _CORPUS_THRESHOLDS)
            )
        if is_typed_lowercase and count < self._to_corpus_count(_FREQUENT_NAME_PER_MILLION):
            return not (is_rare or self._is_likely_misspelled_word(word, DEFAULT_THRESHOLDS))
        if is_rare:
            is_concatenation = "'" in word.removesuffix("'s")[2:] or self.find_word_split(word)
            return not (
                is_concatenation
                or self._is_likely_misspelled_name(word, STRICT_THRESHOLDS.proper_noun)
            )
        return not self.is_known_misspelling(word.removesuffix("'s"))

    def _is_valid_compound(self, parts: list[str], count: int) -> bool:
        """Return whether the hyphenated word of `parts`, with corpus frequency `count`, is valid.

        A longer compound needs a higher count, because it is more likely a one-off coinage.
        """
        is_common = count >= self._min_word_count * max(len(parts) - 2, 1) ** 2
        is_stutter = parts[0] == parts[1][:1]
        are_words = all(
            _PREFIX_PATTERN.fullmatch(part) or self.is_suggestible(part) for part in parts
        )
        return is_common and are_words and not is_stutter

    def _is_likely_misspelled_word(self, word: str, thresholds: MisspellingThresholds) -> bool:
        stem = word.removesuffix("'s")
        max_log_odds = thresholds.lowercase_word
        is_g_dropped = stem.endswith("in") and self.is_in_dictionary(f"{stem}g")
        if self.is_known_misspelling(stem) or is_g_dropped or _ELONGATION_PATTERN.search(stem):
            return True
        if stem in get_english_speller().rare_words:
            max_log_odds += _RARE_WORD_LOG_ODDS_MARGIN
        elif self.find_word_split(stem):
            return True
        scores = compute_oov_scores(stem)
        return (
            scores.correction_log_prob > thresholds.min_correction_log_prob
            and scores.log_odds_vs_word > max_log_odds
        )

    def _is_likely_misspelled_name(self, word: str, max_log_odds: float) -> bool:
        stem = word.removesuffix("'s")
        if self.is_known_misspelling(stem):
            return True
        scores = compute_oov_scores(stem)
        return (
            scores.correction_log_prob > DEFAULT_THRESHOLDS.min_correction_log_prob
            and scores.log_odds_vs_name > max_log_odds
        )

    def is_known_misspelling(self, word: str) -> bool:
        """Return whether `word` is a listed misspelling, or a contraction with no apostrophe."""
        contractions = (f"{word[:index]}'{word[index:]}" for index in (-1, -2))
        dictionary_words = self._dictionary.all_words
        return (
            word in get_english_speller().known_misspellings
            or word in _load_respellings()
            or not dictionary_words.isdisjoint(contractions)
        )

    def _to_corpus_count(self, rate: float) -> float:
        """Return the corpus count that corresponds to `rate` occurrences per million words."""
        return rate * self._vocabulary.corpus_word_count / 1e6


@cache
def _load_respellings() -> frozenset[str]:
    return frozenset(read_word_list("respellings", "en_US"))
