"""Heuristic typo likelihoods, for languages that have no fitted error model."""

import re
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from foreword.ngram.fuzzy_index import compute_phonetic_key
from foreword.spelling.typo_model import EDIT_PROBABILITY, TypoModel
from foreword.text.tokenizer import strip_diacritics
from foreword.utils.arrays import Floats, Integers

# Factors of P(typed letters | word), which is 1 for an exact prefix.
_FULL_WORD_FACTOR = 12
"""A match with a complete word is more probable than a match with a prefix."""
_SAME_PHONETIC_KEY_FACTOR = 3
_SAME_VOWELS_FACTOR = 12
_UNSTRESSED_VOWEL_FACTOR = 8
"""In a long word, one vowel is often spelled as another."""
_SAME_LETTERS_FACTOR = 10
"""Transposed and wrongly doubled letters are the most frequent typos."""
_DIFFERENT_INITIAL_FACTOR = 0.15
_ADDITIONAL_EDIT_FACTOR = 0.02

_CONSONANT_PATTERN = re.compile(r"[^aeiouy]")
_REPEAT_PATTERN = re.compile(r"(.)\1+")


class HeuristicTypoModel(TypoModel):
    """Uses edit distance and Metaphone keys, with fixed factors."""

    def _compute_typo_likelihoods(
        self, typed: str, words: list[str], full_word_only: bool
    ) -> Floats:
        return np.array(
            [
                _estimate_typo_likelihood(
                    strip_diacritics(typed), strip_diacritics(word), full_word_only
                )
                for word in words
            ]
        )

    def _find_full_word_matches(
        self, letters: str, phonetic_key: str, phonetic_span: slice
    ) -> list[tuple[Integers, float]]:
        phonetic_index = self._fuzzy_index.phonetic_index
        homophone_count = phonetic_index.keys[phonetic_span].count(phonetic_key)
        groups = [
            (
                phonetic_index.word_ids[phonetic_span][:homophone_count],
                EDIT_PROBABILITY * _FULL_WORD_FACTOR,
            )
        ]
        for edit_count, word_ids in enumerate(
            self.find_words_by_distance(letters, 1 + len(letters) // 4)
        ):
            groups.append(
                (
                    word_ids,
                    EDIT_PROBABILITY
                    * _FULL_WORD_FACTOR
                    * _ADDITIONAL_EDIT_FACTOR ** (edit_count - 1),
                )
            )
        return groups


@lru_cache(maxsize=8)
def _extract_features(letters: str) -> tuple[str, str, list[str]]:
    """Return the phonetic key, the vowels, and the sorted letters with repeats collapsed."""
    return (
        compute_phonetic_key(letters),
        _CONSONANT_PATTERN.sub("", letters),
        sorted(_REPEAT_PATTERN.sub(r"\1", letters)),
    )


def _estimate_typo_likelihood(letters: str, intended: str, full_word_only: bool) -> float:
    """Return the likelihood of `letters` for `intended` or a prefix. Neither has diacritics."""
    phonetic_key, vowels, sorted_letters = _extract_features(letters)
    length = len(letters)
    max_likelihood = 0.0
    prefixes = {intended}
    if not full_word_only:
        prefixes.update(intended[:end] for end in range(length - 1, length + 2))
    for prefix in prefixes:
        edit_count: float = OSA.distance(letters, prefix)
        factor = _FULL_WORD_FACTOR if prefix == intended and letters[:-1] != intended else 1.0
        is_homophone = bool(phonetic_key) and compute_phonetic_key(prefix) == phonetic_key
        if is_homophone:
            has_same_vowels = _CONSONANT_PATTERN.sub("", prefix) == vowels
            if edit_count == 1 and len(prefix) == length > 4 and not has_same_vowels:
                factor *= _UNSTRESSED_VOWEL_FACTOR
            # A phonetic misspelling can change several letters in one error.
            edit_count = min(edit_count, 1 if has_same_vowels else 1 + edit_count / 5)
            factor *= _SAME_PHONETIC_KEY_FACTOR * (_SAME_VOWELS_FACTOR if has_same_vowels else 1)
        if sorted(_REPEAT_PATTERN.sub(r"\1", prefix)) == sorted_letters:
            factor *= _SAME_LETTERS_FACTOR
        if prefix[:1] != letters[:1] and not is_homophone:
            factor *= _DIFFERENT_INITIAL_FACTOR
        max_likelihood = max(max_likelihood, factor * EDIT_PROBABILITY**edit_count)
    return max_likelihood
