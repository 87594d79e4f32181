"""Parsing of the text before the cursor into the current word's prefix and the preceding tokens."""

import re
from collections.abc import Container
from dataclasses import dataclass

from foreword.text.tokenizer import (
    APOSTROPHES,
    BOUNDARY,
    HYPHENS,
    LEXEME_PATTERN,
    LINE_ENDS,
    MAX_WORD_LENGTH,
    SYMBOL,
    WORD_KINDS,
    tokenize_chunk,
)

MAX_CURSOR_CONTEXT_CHARS = 2000
"""Maximum number of characters before the cursor that are parsed."""

MAX_SENTENCE_TOKENS = 100

_MAX_PRECEDING_TOKENS = 6
_QUOTATION_START_PATTERN = re.compile(
    r"(?:[,:]|\b(?:said|says|asked|replied|shouted|whispered))\s+[\"“„«‘']\Z"
)
_QUOTATION_START_CONTEXT_CHARS = 20
_LEADING_MARKERS = frozenset(('"', "(", "-", SYMBOL))
"""Markers that may precede the first word of a sentence."""
_LOWERCASE_AFTER_GREETING_LANGUAGES = ("de_DE",)
_NON_COMPLETABLE_KINDS = ("email", "url", "handle", "hashtag", "other", "number")


@dataclass(frozen=True)
class CursorContext:
    """The tokenized text before the cursor."""

    preceding_tokens: tuple[str, ...]
    """The sentence's last tokens, starting with BOUNDARY if its start is within the window."""
    prefix: str
    """The part of the current word that is before the cursor."""
    is_after_greeting: bool = False
    """Whether the line follows a salutation and starts in lowercase, as in a German letter."""
    sentence_tokens: tuple[str, ...] = ()
    """The tokens of this sentence before the current word, up to MAX_SENTENCE_TOKENS."""
    is_quotation_start: bool = False
    """Whether the current word is the first of a quotation within the sentence."""

    def append_words(self, *words: str) -> CursorContext:
        """Return the context after `words`, with an empty prefix."""
        return CursorContext(
            preceding_tokens=(*self.preceding_tokens, *words),
            prefix="",
            sentence_tokens=(*self.sentence_tokens, *words),
        )

    def replace_prefix(self, prefix: str) -> CursorContext:
        return CursorContext(
            self.preceding_tokens,
            prefix,
            self.is_after_greeting,
            self.sentence_tokens,
            self.is_quotation_start,
        )

    @property
    def is_first_in_sentence(self) -> bool:
        tokens = self.preceding_tokens
        return tokens[0] == BOUNDARY and _LEADING_MARKERS.issuperset(tokens[1:])

    @property
    def is_capital_required(self) -> bool:
        """Whether every word must be capitalized at this position."""
        return self.is_quotation_start or (self.is_first_in_sentence and not self.is_after_greeting)


def parse_cursor_context(
    text_before: str, abbreviations: Container[str], language: str = ""
) -> CursorContext:
    """Return the context at the end of `text_before`, which must end at a word boundary."""
    text_before = text_before[-MAX_CURSOR_CONTEXT_CHARS:]
    line_start = max(map(text_before.rfind, LINE_ENDS)) + 1
    tokens = list[str]()
    for chunk in reversed(text_before[line_start:].rsplit(None, MAX_SENTENCE_TOKENS)):
        chunk_tokens = tokenize_chunk(chunk, abbreviations)
        tokens[:0] = chunk_tokens
        if BOUNDARY in chunk_tokens or len(tokens) >= MAX_SENTENCE_TOKENS:
            break
    is_after_greeting = (
        language in _LOWERCASE_AFTER_GREETING_LANGUAGES
        and not tokens
        and text_before[:line_start].rstrip().endswith(",")
    )
    tokens = [BOUNDARY, *tokens]
    boundary_index = len(tokens) - 1 - tokens[::-1].index(BOUNDARY)
    sentence_tokens = tuple(tokens[boundary_index + 1 :][-MAX_SENTENCE_TOKENS:])
    preceding_tokens = (BOUNDARY, *sentence_tokens)[-_MAX_PRECEDING_TOKENS:]
    quote_match = _QUOTATION_START_PATTERN.search(text_before[-_QUOTATION_START_CONTEXT_CHARS:])
    # After an earlier quotation mark, the quotation resumes, as in: "Yes," she said, "but ...
    is_quotation_start = quote_match is not None and '"' not in sentence_tokens[:-1]
    return CursorContext(
        preceding_tokens, "", is_after_greeting, sentence_tokens, is_quotation_start
    )


def extract_prefix(text_before: str) -> str | None:
    """Return the incomplete word at the end of `text_before`, or "" at a word boundary.

    Return None inside a token that cannot be completed, such as a URL or a number.
    """
    if not text_before or text_before[-1].isspace():
        return ""
    chunk = text_before[-MAX_CURSOR_CONTEXT_CHARS:].rsplit(None, 1)[-1]
    if chunk.isascii() and chunk.isalpha():
        return chunk if len(chunk) <= MAX_WORD_LENGTH else None
    lexemes = list(LEXEME_PATTERN.finditer(chunk))
    if not lexemes:
        return ""
    last_lexeme = lexemes[-1]
    if last_lexeme.lastgroup in _NON_COMPLETABLE_KINDS or any(
        lexeme.lastgroup in ("url", "email") for lexeme in lexemes
    ):
        return None
    if len(lexemes) > 1 and last_lexeme[0] in (*HYPHENS, "&"):
        last_lexeme = lexemes[-2]  # A word may continue after a hyphen or an ampersand.
    word = last_lexeme[0]
    suffix = chunk[last_lexeme.end() :]
    can_continue = suffix in ("", *APOSTROPHES, *HYPHENS) or (suffix == "&" and word[-1].isupper())
    # A period terminates the word, except after an initial such as "U.".
    is_terminated = word[-1] == "." and not (len(word) == 2 and word.isupper())
    if last_lexeme.lastgroup not in WORD_KINDS or is_terminated or not can_continue:
        return ""
    return word + suffix if len(word) <= MAX_WORD_LENGTH else None
