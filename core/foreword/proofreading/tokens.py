"""Sentence tokenization that records each token's offsets."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from foreword.proofreading.exemptions import (
    find_exempt_spans,
    find_loanwords,
    has_inner_capital,
)
from foreword.text.tokenizer import (
    LEXEME_PATTERN,
    MAX_WORD_LENGTH,
    OTHER,
    is_word,
    normalize_characters,
    tokenize_chunk,
)

_CHUNK_PATTERN = re.compile(r"\S+")
_NON_LETTER_TYPO_PATTERN = re.compile(
    r"[(\"“]?((?:[A-Za-z]*[a-z](?!\ds\b)[\d;\[\]\\]|I;)[a-z]+|\d[a-z]{4,})[.,;:!?)\"”]*"
)
_HTML_ENTITY_PATTERN = re.compile(r"&\w+;")


class Token(NamedTuple):
    text: str
    """A word with normalized apostrophes, or a marker token."""
    start: int
    end: int
    is_checked: bool = False
    """False for marker tokens, abbreviations and words in exempt spans."""
    is_in_compound: bool = False
    """Whether a hyphen joins the token to another word."""

    @property
    def has_non_letter_typo(self) -> bool:
        """Whether a digit or punctuation mark was typed for a letter, as in "po8nt"."""
        return self.is_checked and bool(_NON_LETTER_TYPO_PATTERN.fullmatch(self.text))


def tokenize_sentence(sentence: str, abbreviations: Container[str]) -> list[Token]:
    """Return the n-gram model's tokens for `sentence`, with compounds split into their parts."""
    chunk_matches = _CHUNK_PATTERN.finditer(sentence)
    tokens = [
        token
        for match in chunk_matches
        for token in _iter_chunk_tokens(match[0], match.start(), abbreviations)
    ]
    for index in _find_exempt_tokens(sentence, tokens):
        tokens[index] = tokens[index]._replace(is_checked=False)
    return tokens


def _find_exempt_tokens(sentence: str, tokens: list[Token]) -> set[int]:
    """Return the indices of the `tokens` that are not English prose."""
    indices = set(find_loanwords([token.text for token in tokens]))
    indices.update(index for index, token in enumerate(tokens) if has_inner_capital(token.text))
    for start, end in find_exempt_spans(sentence):
        indices.update(
            index for index, token in enumerate(tokens) if start < token.end and token.start < end
        )
    return indices


def _iter_chunk_tokens(chunk: str, offset: int, abbreviations: Container[str]) -> Iterator[Token]:
    """Yield the tokens of the whitespace-delimited `chunk`, which starts at `offset`."""
    if chunk.isascii() and chunk.isalpha() and len(chunk) <= MAX_WORD_LENGTH:
        yield Token(chunk, offset, offset + len(chunk), is_checked=True)
        return
    if len(chunk) > 2 * MAX_WORD_LENGTH or _HTML_ENTITY_PATTERN.search(chunk):
        yield Token(OTHER, offset, offset + len(chunk))
        return
    if typo := _NON_LETTER_TYPO_PATTERN.fullmatch(chunk):
        yield Token(typo[1], offset + typo.start(1), offset + typo.end(1), is_checked=True)
        yield from _iter_chunk_tokens(chunk[typo.end(1) :], offset + typo.end(1), abbreviations)
        return
    for lexeme in LEXEME_PATTERN.finditer(chunk):
        start = offset + lexeme.start()
        end = offset + lexeme.end()
        for text in tokenize_chunk(lexeme[0], abbreviations):
            if lexeme.lastgroup == "word" and is_word(text) and set(text).isdisjoint(".&"):
                for part in re.finditer("[^-‐‑.]+", lexeme[0]):
                    word = normalize_characters(part[0])
                    span = start + part.start(), start + part.end()
                    yield Token(word, *span, is_checked=True, is_in_compound="-" in text)
            else:
                yield Token(text, start, end)
