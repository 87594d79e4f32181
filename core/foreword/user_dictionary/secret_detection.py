"""Detection of passwords, codes and addresses by their characters, so that they are not learned."""

import re
from collections.abc import Callable, Sequence

import regex

from foreword.text.tokenizer import APOSTROPHES, QUOTES, is_word, normalize_word

VocabularyPredicate = Callable[[str], bool]
"""Returns whether a normalized word is in the dictionary or the model's vocabulary."""

_SECRET_PATTERN = re.compile(r"[\d@#$%^*_=+|~\\]|\w[!?:;]+\w|[./]\w+/|[a-z][A-Z].{0,40}[a-z][A-Z]")
"""Digits, symbols, inner punctuation, paths and repeated case changes, none of which words have."""
_QUOTE_CHARACTERS = re.escape(QUOTES + APOSTROPHES)
_LETTERS = r"[\p{L}\p{M}\p{Cf}]++"
_WORDS = rf"{_LETTERS}(?:(?:[\p{{Pd}}…{APOSTROPHES}]++|\.\.\.){_LETTERS})*+"
_INITIALS = r"(?:\p{L}{1,2}\.){1,5}\p{L}|\p{Lu}{1,3}&\p{Lu}{1,3}(?:['’]?s)?"
_CLOSING_PUNCTUATION = rf"[{_QUOTE_CHARACTERS})\]\p{{Pd}}]*+"
_PUNCTUATED_WORD_PATTERN = regex.compile(
    rf"[{_QUOTE_CHARACTERS}(\[¿¡…\p{{Pd}}]*+(?:\.\.\.)?(?:{_INITIALS}|{_WORDS})"
    rf"{_CLOSING_PUNCTUATION}(?:\.{{1,4}}+|…)?{_CLOSING_PUNCTUATION}"
    rf"[.,;:!?]?{_CLOSING_PUNCTUATION}[.,;]?"
)
"""Words or initials with conventional punctuation around them."""


def is_likely_secret(chunk: str, tokens: Sequence[str], is_known: VocabularyPredicate) -> bool:
    """Return whether the whitespace-delimited `chunk`, tokenized as `tokens`, may be a secret.

    Unconventional punctuation is accepted only around known words: `Really!!`, but not `Zorblat!!`.
    """
    if _SECRET_PATTERN.search(chunk):
        return True
    if chunk.isalpha() or _PUNCTUATED_WORD_PATTERN.fullmatch(chunk):
        return False
    return "&" in chunk or not all(
        is_known(normalize_word(token)) for token in tokens if is_word(token)
    )
