"""The sentence splitter, which proofreading, learning and reading aloud share."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from foreword.text.tokenizer import BOUNDARY, LINE_ENDS, MAX_WORD_LENGTH, tokenize_chunk

MAX_SENTENCE_CHARS = 1000
"""Length after which text without terminal punctuation is split at the next whitespace."""

_CHUNK_OR_LINE_END_PATTERN = re.compile(rf"\S+|[{LINE_ENDS}]")
_EMPHASIS_DELIMITERS = "*_"


class Sentence(NamedTuple):
    """The character offsets of a sentence, excluding the surrounding whitespace."""

    start: int
    end: int
    is_finished: bool
    """False for a final sentence that has no terminal punctuation or line end yet."""


def split_sentences(text: str, abbreviations: Container[str]) -> Iterator[Sentence]:
    """Yield the sentences of `text`. Each of `abbreviations` is lowercase, with its period."""
    start: int | None = None
    end = 0
    for match in _CHUNK_OR_LINE_END_PATTERN.finditer(text):
        if match[0] not in LINE_ENDS:
            start = match.start() if start is None else start
            end = match.end()
        if start is not None and (
            end - start > MAX_SENTENCE_CHARS or is_sentence_end(match[0], abbreviations)
        ):
            yield Sentence(start, end, is_finished=True)
            start = None
    if start is not None:
        yield Sentence(start, end, is_finished=False)


def is_sentence_end(chunk: str, abbreviations: Container[str]) -> bool:
    """Return whether `chunk`, a line end or a run of text without whitespace, ends a sentence."""
    if chunk[-1].isalnum():
        return False
    tail = chunk.rstrip(_EMPHASIS_DELIMITERS)[-MAX_WORD_LENGTH:]
    return chunk in LINE_ENDS or tokenize_chunk(tail, abbreviations)[-1:] == [BOUNDARY]
