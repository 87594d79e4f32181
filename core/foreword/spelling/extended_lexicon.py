"""Rare words and personal names that the dictionary omits, because many equal a misspelling.

An entry counts as correct only if it is an improbable misspelling of every dictionary word.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from foreword.spelling.oov_classifier import compute_oov_scores
from foreword.spelling.speller import (
    HashedWordSet,
    get_english_speller,
    normalize_letters,
    open_spelling_arrays,
)

# Upper bounds on the natural log of the probability that a word of text is this misspelling.
_MAX_LOG_PROB_FOR_TERM = -14.0
_MAX_LOG_PROB_FOR_NAME = -10.5
_MAX_LOG_PROB_FOR_INITIAL_NAME = -12.0
"""The bound at the start of a sentence, where a capital is no evidence of a name."""

_MIN_TERM_LENGTH = 4
_LOWERCASE_WORD_PATTERN = re.compile(r"(?<![\w'’-])[a-z]+(?![\w'’-])")
_MIN_UNLISTED_WORD_RATE = 0.015
_MIN_UNLISTED_WORD_COUNT = 2
_MIN_LOG_PROB_FOR_MISSPELLING = -18.0


def has_high_misspelling_rate(text: str, is_in_dictionary: Callable[[str], bool]) -> bool:
    """Return whether `text` has many distinct unlisted words, and a likely misspelling."""
    words = _LOWERCASE_WORD_PATTERN.findall(text)
    unlisted_words = {word for word in set(words) if not is_in_dictionary(word)}
    min_count = max(_MIN_UNLISTED_WORD_RATE * len(words), _MIN_UNLISTED_WORD_COUNT)
    return len(unlisted_words) >= min_count and any(
        compute_oov_scores(word).correction_log_prob > _MIN_LOG_PROB_FOR_MISSPELLING
        and not is_rare_word_or_name(word, is_sentence_initial=False)
        for word in unlisted_words
    )


@lru_cache(maxsize=5000)
def is_rare_word_or_name(token: str, is_sentence_initial: bool) -> bool:
    """Return whether `token`, as written, is a correct rare word or a capitalized name."""
    stem = normalize_letters(token).removesuffix("'s")
    if stem in get_english_speller().known_misspellings:
        return False
    if token[0].isupper() and stem in _load_word_set("names"):
        max_log_prob = (
            _MAX_LOG_PROB_FOR_INITIAL_NAME if is_sentence_initial else _MAX_LOG_PROB_FOR_NAME
        )
    elif len(stem) >= _MIN_TERM_LENGTH and stem in _load_word_set("rare_terms"):
        max_log_prob = _MAX_LOG_PROB_FOR_TERM
    else:
        return False
    return compute_oov_scores(stem).correction_log_prob < max_log_prob


@cache
def _load_word_set(array_name: str) -> HashedWordSet:
    with open_spelling_arrays() as arrays:
        return HashedWordSet(arrays[array_name])
