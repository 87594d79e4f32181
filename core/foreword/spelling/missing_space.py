"""Detection of a missing space in a lowercase token, as in "becuasehe".

Such a token is far from every dictionary word, so the OOV classifier would accept it as a new word.
"""

from collections.abc import Callable

from foreword.spelling.oov_classifier import compute_oov_scores
from foreword.spelling.speller import get_english_speller, normalize_letters
from foreword.spelling.word_splits import iter_splits

_MIN_COMMON_WORD_LOG_FREQUENCY = -8
"""Minimum for one of the two parts. New compounds mostly consist of rarer words."""
_MIN_COMMON_WORD_LENGTH = 2
_MIN_REMAINDER_LENGTH = 3
_MISSPELLING_LOG_PROB_BONUS = 2
"""A user who omits spaces also has an above-average misspelling rate."""
_MIN_LOG_ODDS = 7.5
"""Up to 5% of a newspaper's new words exceed this, and many of those do lack a space."""


def has_missing_space(word: str, is_in_dictionary: Callable[[str], bool]) -> bool:
    """Return whether `word` is far more probable as two words than as one new word.

    One part must be a frequent dictionary word. The other may be misspelled.
    """
    speller = get_english_speller()
    if word in speller.rare_words:
        return False
    min_log_prob = (
        speller.score_character_lm(normalize_letters(word), is_proper_noun=False) + _MIN_LOG_ODDS
    )
    splits = list(iter_splits(word, min_tail_length=1))
    for common_word, remainder in (*splits, *(pair[::-1] for pair in splits)):
        is_long_enough = (
            len(common_word) >= _MIN_COMMON_WORD_LENGTH and len(remainder) >= _MIN_REMAINDER_LENGTH
        )
        if (
            is_long_enough
            and is_in_dictionary(common_word)
            and speller.get_log_frequency(common_word) >= _MIN_COMMON_WORD_LOG_FREQUENCY
        ):
            if is_in_dictionary(remainder):
                remainder_log_prob = speller.get_log_frequency(remainder)
            else:
                remainder_log_prob = (
                    compute_oov_scores(remainder).correction_log_prob + _MISSPELLING_LOG_PROB_BONUS
                )
            if speller.get_log_frequency(common_word) + remainder_log_prob > min_log_prob:
                return True
    return False
