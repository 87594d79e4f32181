"""The choice between "a" and "an". It depends on a sound, which the tagger's input lacks."""

from functools import cache

from foreword.languages import ENGLISH
from foreword.spelling.speller import get_english_speller
from foreword_resources import read_word_list

INDEFINITE_ARTICLES = ("a", "an")
_VARIABLE_PREFIXES = ("herb", "histor", "homage")
"""Words whose first sound depends on the accent, so that both articles are correct."""
_NOUN_PHRASE_STOP_WORDS = frozenset(("only", "own", "very", "few", "more", "most", "other"))
"""The stop words that can follow an article."""


def select_indefinite_article(word: str) -> str | None:
    """Return the article that fits before `word`, or None if it is unknown or either may.

    The result is None for capitals, which may be initials, and for a function word, before which
    "a" is the name of a letter: "a is 3".
    """
    if not word.islower() or len(word) < 2 or word.startswith(_VARIABLE_PREFIXES):
        return None
    if word in _load_function_words():
        return None
    starts_with_vowel = get_english_speller().starts_with_vowel_sound(word)
    if starts_with_vowel is None:
        return None
    return "an" if starts_with_vowel else "a"


@cache
def _load_function_words() -> frozenset[str]:
    return frozenset(read_word_list("stop_words", ENGLISH)) - _NOUN_PHRASE_STOP_WORDS
