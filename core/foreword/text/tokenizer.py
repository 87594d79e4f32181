"""The tokenizer.

A chunk is a run of text without whitespace. No token spans two chunks, so training tokenizes each
distinct chunk once, and prediction tokenizes only the chunks before the cursor. A token is a word
in its original case, or one of MARKERS. Markers are used as context and are never suggested.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Container

import regex

BOUNDARY = "<s>"
"""Sentence boundary marker, which both ends a sentence and starts the next."""
NUMBER = "<number>"
URL = "<url>"
EMAIL = "<email>"
HANDLE = "<handle>"
HASHTAG = "<hashtag>"
SYMBOL = "<symbol>"
OTHER = "<other>"
PLACEHOLDERS = (NUMBER, URL, EMAIL, HANDLE, HASHTAG, SYMBOL, OTHER)
"""Markers that replace non-word text. Deleting that text would create spurious n-grams."""
MARKERS = (BOUNDARY, *PLACEHOLDERS, ",", ";", ":", "&", "/", '"', "(", ")", "-", "...")
"""Non-word tokens, in the order of their ids in a model. They all sort before any letter."""
UNKNOWN_TEXT = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Placeholder for omitted text. Its chunk is not learned, and no n-gram spans it."""

MAX_WORD_LENGTH = 48
MAX_CODE_POINT = "\U0010ffff"
"""Sentinel such that `prefix + MAX_CODE_POINT` sorts after every word with that prefix."""
# U+0091 to U+0097 are Windows-1252 punctuation that was decoded as Latin-1.
APOSTROPHES = "'’‘ʼ´`\x91\x92"
HYPHENS = "-‐‑"
QUOTES = '"“”„«»\x93\x94'
LINE_ENDS = "\n\r\u2028\u2029"

_ORDINAL_ABBREVIATION = "0."
"""Abbreviation entry for languages in which a number and a period form an ordinal."""
_LETTERS_PATTERN = r"\p{L}[\p{L}\p{M}\u200c\xad]*+"
_JOINER_PATTERN = rf"(?:[{HYPHENS}{APOSTROPHES}]|(?<=\p{{Lu}})&(?=\p{{Lu}}))"
_WORD_PATTERN = rf"{_LETTERS_PATTERN}(?:{_JOINER_PATTERN}{_LETTERS_PATTERN}(?![\p{{N}}_]))*+"
_ADDRESS_TAIL_PATTERN = rf"(?:[^\s\x00-\x1f]*[^\s\x00-\x1f.,;:!?)\]{QUOTES}{APOSTROPHES}])?"

# Patterns by lexeme kind, in order of precedence. Bounded lookaheads keep the scan time linear.
_LEXEME_PATTERNS = {
    "email": rf"\w[\w.+-]{{0,63}}+@{_ADDRESS_TAIL_PATTERN}",
    "dotted": r"(?:(?:\p{L}\.){1,5}\p{L}|Ph\.D)(?!\.?\w)\.?",
    "url": rf"(?:[a-zA-Z]{{2,9}}:/|[A-Z]:\\|(?i:www)\."
    rf"|\w[\w-]{{0,62}}+\.(?!\p{{Lu}}\p{{Ll}}|I\b)\p{{L}})"
    rf"{_ADDRESS_TAIL_PATTERN}",
    "handle": r"@\w*",
    "hashtag": r"\#(?!\d)\w*",
    "other": r"\p{L}++[*_]++\w[\w*]*",
    "number": rf"(?:\p{{L}}*+|[\p{{Sc}}#+])\p{{N}}\w*+(?:[-.,:/]\p{{N}}\w*+)*+"
    rf"(?:%|[{APOSTROPHES}]s\b)?",
    "word": rf"{_WORD_PATTERN}(?:\.(?!\.))?",
    "symbol": r"[:;=]-?[()DPp]+(?!\w)|<3+|&\w{2,6};|[\p{S}*%]++",
    "ellipsis": r"\.{2,}+(?![!?])|…+",
    "end": r"[.!?。！？؟।]+",
    "quote": rf"[{QUOTES}]+",
    "open": r"[(\[{]+",
    "close": r"[)\]}]+",
    "dash": r"[\p{Pd}\x96\x97]+",
    "pause": r"[,;:&/]",
}
# The lookahead skips the backtick and acute accent: Unicode symbols that are typed as quotes.
LEXEME_PATTERN = regex.compile(
    rf"(?![{APOSTROPHES}])(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _LEXEME_PATTERNS.items())
    + ")"
)
WORD_KINDS = ("word", "dotted")
_MARKERS_BY_KIND = {
    "email": EMAIL,
    "url": URL,
    "handle": HANDLE,
    "hashtag": HASHTAG,
    "other": OTHER,
    "number": NUMBER,
    "symbol": SYMBOL,
    "ellipsis": "...",
    "end": BOUNDARY,
    "quote": '"',
    "open": "(",
    "close": ")",
    "dash": "-",
}
_NORMALIZATION_TABLE = str.maketrans(
    {"\xad": ""}
    | dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(HYPHENS, "-")
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
)


def tokenize_chunk(chunk: str, abbreviations: Container[str]) -> list[str]:
    """Return the tokens of `chunk`. Each of `abbreviations` is normalized, with its period."""
    if chunk.isascii() and chunk.isalpha() and len(chunk) <= MAX_WORD_LENGTH:
        return [chunk]
    tokens: list[str] = []
    for lexeme in LEXEME_PATTERN.finditer(chunk):
        kind = lexeme.lastgroup or ""
        text = lexeme[0]
        if kind not in WORD_KINDS:
            marker = _MARKERS_BY_KIND.get(kind, text)
            is_after_boundary = marker in ('"', ")") and tokens[-1:] == [BOUNDARY]
            is_ordinal = text == "." and lexeme.start() < 3 and chunk[: lexeme.start()].isdecimal()
            if not (is_after_boundary or (is_ordinal and _ORDINAL_ABBREVIATION in abbreviations)):
                tokens.append(marker)
        elif len(text) > MAX_WORD_LENGTH:
            tokens += [OTHER, BOUNDARY] if text[-1] == "." else [OTHER]
        elif kind == "word" and text[-1] == "." and not _is_abbreviation(text, abbreviations):
            tokens += [normalize_characters(text[:-1]), BOUNDARY]
        else:
            tokens.append(normalize_characters(text))
    return tokens


def is_word(token: str) -> bool:
    """Return whether `token` is a word, as opposed to a marker."""
    return token[0] >= "A"


def normalize_characters(word: str) -> str:
    """Return `word` in NFC, with ASCII apostrophes and hyphens, and with ligatures expanded."""
    if word.isascii() and "`" not in word:
        return word
    return unicodedata.normalize("NFC", word.translate(_NORMALIZATION_TABLE))


def normalize_word(word: str) -> str:
    """Return the lowercase form under which `word` is counted. `casefold` would replace ß."""
    return normalize_characters(word).lower()


def strip_diacritics(word: str) -> str:
    """Return the normalized `word` without diacritics, apostrophes, hyphens and periods."""
    if word.isascii() and word.isalpha():
        return word
    letters = unicodedata.normalize("NFD", word.replace("ß", "ss"))
    return "".join(filter(str.isalpha, letters))


def find_prefix_range(prefix: str, words: list[str]) -> slice:
    """Return the slice of the sorted `words` that start with `prefix`."""
    return slice(bisect_left(words, prefix), bisect_left(words, prefix + MAX_CODE_POINT))


def filter_by_prefix(prefix: str, words: list[str]) -> list[str]:
    """Return the elements of the sorted `words` that start with `prefix`."""
    return words[find_prefix_range(prefix, words)]


def _is_abbreviation(word: str, abbreviations: Container[str]) -> bool:
    is_initial = len(word) == 2 and word[0].isupper() and word[0] != "I"
    return is_initial or normalize_word(word) in abbreviations
