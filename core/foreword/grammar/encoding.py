"""The tagger's input: one position for each word, with its case and punctuation as flag bits.

The weights are trained on exactly this encoding. After a change, run the tagger's recipe again.
"""

import re
from collections.abc import Sequence
from enum import IntFlag, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foreword.text.tokenizer import (
    APOSTROPHES,
    LEXEME_PATTERN,
    OTHER,
    QUOTES,
    normalize_word,
    tokenize_chunk,
)
from foreword.utils.arrays import Integers


class WordFlag(IntFlag):
    """A word's case, the punctuation that touches it, and its dictionary membership."""

    CAPITALIZED = auto()
    ALL_CAPS = auto()
    INNER_CAPITAL = auto()
    IN_DICTIONARY = auto()
    QUOTE_BEFORE = auto()
    BRACKET_BEFORE = auto()
    JOINED_TO_PREVIOUS = auto()
    JOINED_TO_NEXT = auto()
    PERIOD = auto()
    QUESTION_MARK = auto()
    EXCLAMATION_MARK = auto()
    COMMA = auto()
    SEMICOLON = auto()
    COLON = auto()
    ELLIPSIS = auto()
    HYPHEN = auto()
    DASH = auto()
    SLASH = auto()
    APOSTROPHE = auto()
    QUOTE_AFTER = auto()
    BRACKET_AFTER = auto()


CASE_FLAGS = int(WordFlag.CAPITALIZED | WordFlag.ALL_CAPS | WordFlag.INNER_CAPITAL)
LEADING_FLAGS = int(WordFlag.QUOTE_BEFORE | WordFlag.BRACKET_BEFORE | WordFlag.JOINED_TO_PREVIOUS)
TRAILING_FLAGS = (1 << len(WordFlag)) - int(WordFlag.JOINED_TO_NEXT)
"""JOINED_TO_NEXT and all later flags, which describe the text after the word."""


class EncodedWord(NamedTuple):
    form: str
    """The lowercase word, or the marker of a number, an address or isolated punctuation."""
    flags: int
    start: int
    end: int


MAX_WINDOW_LENGTH = 80
"""Maximum number of words that the tagger reads at once."""
MAX_CHARACTER_COUNT = 18
"""Number of character codes for each word, including one at each end."""
ALPHABET_SIZE = 30
"""Padding, word start, word end, the 26 letters, and one code for any other character."""
NGRAM_COUNT = ALPHABET_SIZE**2 + ALPHABET_SIZE**3

_PUNCTUATION_KINDS = ("ellipsis", "end", "quote", "open", "close", "dash", "pause")
_CHUNK_PATTERN = re.compile(r"\S+")
_COMPOUND_PART_PATTERN = re.compile("[^-‐‑]+")
_FLAGS_BEFORE = {
    WordFlag.QUOTE_BEFORE: re.compile(f"[{QUOTES}{APOSTROPHES}]"),
    WordFlag.BRACKET_BEFORE: re.compile(r"[(\[{]"),
}
_FLAGS_AFTER = {
    WordFlag.PERIOD: re.compile(r"(?<!\.)\.(?!\.)"),
    WordFlag.QUESTION_MARK: re.compile(r"\?"),
    WordFlag.EXCLAMATION_MARK: re.compile("!"),
    WordFlag.COMMA: re.compile(","),
    WordFlag.SEMICOLON: re.compile(";"),
    WordFlag.COLON: re.compile(":"),
    WordFlag.ELLIPSIS: re.compile(r"\.\.|…"),
    WordFlag.HYPHEN: re.compile("^[-‐‑]$"),
    WordFlag.DASH: re.compile("--|[–—―]"),
    WordFlag.SLASH: re.compile("[/&]"),
    WordFlag.APOSTROPHE: re.compile(f"[{APOSTROPHES}]"),
    WordFlag.QUOTE_AFTER: re.compile(f"[{QUOTES}]"),
    WordFlag.BRACKET_AFTER: re.compile(r"[)\]}]"),
}
_CHARACTER_CODES = np.full(256, ALPHABET_SIZE - 1, np.uint8)
_CHARACTER_CODES[list(b"\0^$abcdefghijklmnopqrstuvwxyz")] = range(ALPHABET_SIZE - 1)


def encode_sentence(sentence: str) -> list[EncodedWord]:
    """Return the words of `sentence` with their offsets in it, without the IN_DICTIONARY flag."""
    return [
        EncodedWord(form, flags, chunk.start() + start, chunk.start() + end)
        for chunk in _CHUNK_PATTERN.finditer(sentence)
        for form, flags, start, end in encode_chunk(chunk[0])
    ]


@lru_cache(maxsize=4000)
def encode_chunk(chunk: str) -> tuple[EncodedWord, ...]:
    """Return the words of a whitespace-delimited `chunk`, without the IN_DICTIONARY flag."""
    if chunk.isascii() and chunk.isalpha():
        return (EncodedWord(chunk.lower(), int(_get_case_flags(chunk)), 0, len(chunk)),)
    spans = _find_word_spans(chunk)
    if not spans:
        marker, *_ = *tokenize_chunk(chunk, ()), OTHER
        return (EncodedWord(marker, 0, 0, len(chunk)),)
    words = []
    for index, (form, start, end) in enumerate(spans):
        is_last = index == len(spans) - 1
        suffix = chunk[end : len(chunk) if is_last else spans[index + 1][1]]
        flags = _get_case_flags(chunk[start:end]) | _match_flags(_FLAGS_AFTER, suffix)
        flags |= (
            WordFlag.JOINED_TO_PREVIOUS if index else _match_flags(_FLAGS_BEFORE, chunk[:start])
        )
        if not is_last:
            flags |= WordFlag.JOINED_TO_NEXT
        words.append(EncodedWord(form, int(flags), start, end))
    return tuple(words)


def encode_ngrams(forms: Sequence[str]) -> Integers:
    """Return the character bigram and trigram ids of each form, padded with zeros.

    The shape is (len(forms), 2 * MAX_CHARACTER_COUNT - 3).
    """
    marked = [f"^{form[2 - MAX_CHARACTER_COUNT :]}$".encode("ascii", "replace") for form in forms]
    characters = np.array(marked, f"S{MAX_CHARACTER_COUNT}").view(np.uint8)
    codes = _CHARACTER_CODES[characters].reshape(len(forms), -1).astype(np.int32)
    bigrams = codes[:, :-1] * ALPHABET_SIZE + codes[:, 1:]
    trigrams = ALPHABET_SIZE**2 + bigrams[:, :-1] * ALPHABET_SIZE + codes[:, 2:]
    return np.hstack([np.where(codes[:, 1:], bigrams, 0), np.where(codes[:, 2:], trigrams, 0)])


def _find_word_spans(chunk: str) -> list[tuple[str, int, int]]:
    """Return the form, start and end of each word. A compound yields each of its parts."""
    spans: list[tuple[str, int, int]] = []
    for lexeme in LEXEME_PATTERN.finditer(chunk):
        if lexeme.lastgroup == "word":
            parts = _COMPOUND_PART_PATTERN.finditer(
                chunk, lexeme.start(), lexeme.end() - (lexeme[0][-1] == ".")
            )
            spans += ((normalize_word(part[0]), *part.span()) for part in parts)
        elif lexeme.lastgroup not in _PUNCTUATION_KINDS:
            spans.append((normalize_word(tokenize_chunk(lexeme[0], ())[0]), *lexeme.span()))
    return spans


def _get_case_flags(word: str) -> int:
    if len(word) > 1 and word.isupper():
        return WordFlag.ALL_CAPS
    flags = WordFlag.CAPITALIZED if word[0].isupper() else 0
    return flags if word[1:] == word[1:].lower() else flags | WordFlag.INNER_CAPITAL


def _match_flags(patterns: dict[WordFlag, re.Pattern[str]], text: str) -> int:
    return sum(flag for flag, pattern in patterns.items() if pattern.search(text)) if text else 0
