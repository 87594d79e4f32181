"""Extraction of words and sentences for text-to-speech.

A cursor between two words or sentences selects the preceding one.
"""

from collections.abc import Container, Iterator

import regex

from foreword.text.cursor_context import extract_prefix
from foreword.text.sentences import MAX_SENTENCE_CHARS, is_sentence_end, split_sentences
from foreword.text.tokenizer import LEXEME_PATTERN, WORD_KINDS

_CHUNK_PATTERN = regex.compile(r"\S+|\n")
_ALPHANUMERIC_PATTERN = regex.compile(r"[\p{L}\p{N}]")
_INCOMPLETE_DECIMAL_PATTERN = regex.compile(r"\d\.\Z")


def get_word_at_cursor(text_before: str, text_after: str) -> str:
    """Return the last word that starts at or before the cursor, or else the first word."""
    lexemes = LEXEME_PATTERN.finditer(text_before + text_after)
    words = [lexeme for lexeme in lexemes if lexeme.lastgroup in WORD_KINDS]
    if not words:
        return ""
    preceding_words = [word for word in words if word.start() <= len(text_before)]
    word = preceding_words[-1] if preceding_words else words[0]
    return word.group().rstrip(".")


def iter_speakable_sentences(text: str, abbreviations: Container[str]) -> Iterator[range]:
    """Yield the span of each sentence that has a letter or digit, without outer whitespace."""
    for start, end, _ in split_sentences(text, abbreviations):
        if _ALPHANUMERIC_PATTERN.search(text, start, end):
            yield range(start, end)


def get_sentence_at_cursor(text_before: str, text_after: str, abbreviations: Container[str]) -> str:
    """Return the last sentence that starts at or before the cursor, or else the first sentence."""
    text = text_before + text_after
    spans = list(iter_speakable_sentences(text, abbreviations))
    if not spans:
        return ""
    preceding_spans = [span for span in spans if span.start <= len(text_before)]
    span = preceding_spans[-1] if preceding_spans else spans[0]
    return text[span.start : span.stop]


def get_completed_word(old_text: str, new_text: str) -> str:
    """Return the word that a keystroke completed, or "" if it completed none.

    `old_text` and `new_text` are the text up to the cursor, before and after the keystroke.
    """
    return "" if extract_prefix(new_text) != "" else (extract_prefix(old_text) or "").rstrip(".")


def get_completed_sentence(old_text: str, new_text: str, abbreviations: Container[str]) -> str:
    """Return the sentence that a keystroke completed, or "" if it completed none.

    `old_text` and `new_text` are the text up to the cursor, before and after the keystroke.
    """

    def is_between_sentences(text: str) -> bool:
        last_chunk = _CHUNK_PATTERN.findall("\n" + text[-MAX_SENTENCE_CHARS:])[-1]
        if not is_sentence_end(last_chunk, abbreviations):
            return False
        return not _INCOMPLETE_DECIMAL_PATTERN.search(text[-2:])

    if is_between_sentences(old_text) or not is_between_sentences(new_text):
        return ""
    return get_sentence_at_cursor(new_text[-2 * MAX_SENTENCE_CHARS :], "", abbreviations)
