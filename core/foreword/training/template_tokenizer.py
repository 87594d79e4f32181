"""Tokenizes millions of chunks with few calls to the tokenizer.

Most chunks are regular words inside a punctuation template: `(apples),` and `(pears),` have the
same tokens except for the word. Each template is tokenized once with placeholders, which are then
replaced by the words. Any other chunk is its own template, with its digits normalized to 0, since
no token preserves digits.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreword.text.tokenizer import MAX_WORD_LENGTH
from foreword.utils.arrays import Booleans

_PLACEHOLDER = "standin"
_LETTER_PATTERN = "[A-Za-zÀ-ÖØ-öø-ÿЀ-џ]"
"""Letters that character normalization leaves unchanged."""
_LEADING_PUNCTUATION = "\"“„«'‘’([*….-"
_TRAILING_PUNCTUATION = "\"“”»'’)]*….,;:!?-"
_SEPARATOR_PATTERN = r'(?:\.{2,}|-{2,}|[,/…–—!?"“”()])+'
_DIGIT_PATTERN = "[124-9]"
"""The digits to normalize. 3 is excluded because `<3` is an emoticon."""
_URL_PREFIX = "www."


class TemplatedChunks(NamedTuple):
    templates: pa.DictionaryArray
    """The template of each chunk."""
    has_placeholders: Booleans
    """Whether each chunk's placeholders are to be replaced by `words`."""
    words: pa.Array
    """The word for each such placeholder, in order."""

    def tokenize_chunks(self, tokenize: Callable[[str], list[str]]) -> pa.ListArray:
        """Return each chunk's token list. `tokenize` is called once per unique template."""
        template_tokens = list(map(tokenize, self.templates.dictionary.to_pylist()))
        token_lists = pa.array(template_tokens, pa.list_(pa.large_string())).take(
            self.templates.indices
        )
        tokens = token_lists.flatten()
        is_placeholder = self.has_placeholders[pc.list_parent_indices(token_lists).to_numpy()]
        is_placeholder &= _to_numpy_mask(pc.equal(tokens, _PLACEHOLDER))
        substituted_tokens = pc.replace_with_mask(tokens, is_placeholder, self.words)
        return pa.ListArray.from_arrays(token_lists.offsets, substituted_tokens)


class TemplateTokenizer:
    def __init__(self, abbreviations: Iterable[str], expands_contractions: bool) -> None:
        joiner = "-" if expands_contractions else "['’-]"
        # A word needs at least two letters, because a single letter may be an initial.
        word_pattern = f"{_LETTER_PATTERN}{{2,}}(?:{joiner}{_LETTER_PATTERN}+)*"
        self._word_pattern = word_pattern
        self._regular_chunk_pattern = _create_chunk_pattern(
            f"{word_pattern}(?:{_SEPARATOR_PATTERN}{word_pattern})*"
        )
        self._tag_chunk_pattern = _create_chunk_pattern(f"[#@]{_LETTER_PATTERN}+")
        stems = [word.removesuffix(".") for word in (*abbreviations, _URL_PREFIX)]
        self._abbreviation_stems = pa.array(stems, pa.large_string())

    def extract_templates(self, chunks: pa.Array) -> TemplatedChunks:
        trimmed_chunks = pc.replace_substring(
            pc.utf8_trim(chunks, _LEADING_PUNCTUATION + _TRAILING_PUNCTUATION), "’", "'"
        )
        words = pc.split_pattern_regex(trimmed_chunks, _SEPARATOR_PATTERN)
        is_abbreviation = pc.is_in(pc.utf8_lower(words.flatten()), self._abbreviation_stems)

        is_regular = _to_numpy_mask(pc.match_substring_regex(chunks, self._regular_chunk_pattern))
        is_regular &= pc.utf8_length(chunks).to_numpy() <= MAX_WORD_LENGTH
        is_regular[pc.list_parent_indices(words).filter(is_abbreviation).to_numpy()] = False
        is_tag = _to_numpy_mask(pc.match_substring_regex(chunks, self._tag_chunk_pattern))
        templates = pc.if_else(
            is_regular | is_tag,
            pc.replace_substring_regex(chunks, self._word_pattern, _PLACEHOLDER),
            pc.replace_substring_regex(chunks, _DIGIT_PATTERN, "0"),
        )
        return TemplatedChunks(
            pc.dictionary_encode(templates), is_regular, words.filter(is_regular).flatten()
        )


def _create_chunk_pattern(body_pattern: str) -> str:
    """Return an anchored regex for `body_pattern` with optional surrounding punctuation."""
    leading = _LEADING_PUNCTUATION.replace("]", r"\]")
    trailing = _TRAILING_PUNCTUATION.replace("]", r"\]")
    return f"^[{leading}]*{body_pattern}[{trailing}]*$"


def _to_numpy_mask(array: pa.BooleanArray) -> Booleans:
    return np.asarray(array, bool)
