"""The words that the neural model can predict, and the tokenization of each cased form."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tokenizers import CompiledTokenizer

from foreword.languages import ENGLISH
from foreword.ngram.model import NgramModel
from foreword.spelling.dictionary import read_english_words
from foreword.spelling.speller import read_word_frequencies
from foreword.text.casing import capitalize_word
from foreword.text.tokenizer import MARKERS, is_word, normalize_word, tokenize_chunk
from foreword.utils.arrays import Booleans, Floats, Integers, find_top_k_indices

_MAX_CORPUS_WORDS = 80_000
_SENTENCE_START_PROBABILITY = 0.05
_DOCUMENT_OCCURRENCE_WEIGHT = 3e-4
"""Weight of one occurrence in the document, as a relative frequency in the corpus."""
_DEFAULT_FREQUENCY = 5e-9
_ENCODING_BATCH_SIZE = 10_000
_PUNCTUATED_SUFFIX = re.compile(r"[-.&].*")
"""The part of a form that is not tokenized: "well-known" is scored as "well", "Mr." as "Mr"."""
_SPACE_SYMBOL = "Ġ"
"""The character that represents a space in byte-level BPE tokens."""


class TokenizedForms(NamedTuple):
    """Cased forms of words. Every array but `tokens` has shape (form_count,)."""

    word_index: Integers
    """Index of each form's normalized word."""
    is_capitalized: Booleans
    weight: Floats
    """Prior weight of each form, as a relative frequency."""
    first_token: Integers
    token_offset: Integers
    tokens: Integers
    """The concatenated tokens. Each form starts at its `token_offset` and ends with a newline."""

    def concatenate_forms(self, other: TokenizedForms) -> TokenizedForms:
        other = other._replace(token_offset=other.token_offset + len(self.tokens))
        return TokenizedForms._make(map(np.concatenate, zip(self, other, strict=True)))


class NeuralLexicon:
    """The frequent corpus words and all dictionary words. The model never generates new words."""

    def __init__(self, model: NgramModel, tokenizer: CompiledTokenizer, newline_token: int) -> None:
        self._tokenizer = tokenizer
        self._newline_token = newline_token
        self._abbreviations = model.abbreviations
        joined_words, self.forms_by_separator = self._build_form_tables(model)
        """The forms tokenized after each separator: a space, and the empty string."""
        self.words = joined_words.split("\n")
        """The normalized words, sorted alphabetically. The forms are in the same order."""
        self._get_chunk_forms = lru_cache(maxsize=10_000)(self._extract_chunk_forms)

    def extract_document_forms(
        self, text: str, separator: str
    ) -> tuple[TokenizedForms, dict[str, int]]:
        """Return the forms in `text`, and new word indices for its out-of-vocabulary words."""
        counts = Counter(entry for chunk in text.split() for entry in self._get_chunk_forms(chunk))
        oov_indices: dict[str, int] = {}
        word_indices = [
            oov_indices.setdefault(word, len(self.words) + len(oov_indices))
            if index is None
            else index
            for _, word, index in counts
        ]
        document_forms = TokenizedForms(
            np.array(word_indices, np.int32),
            np.array([form != word for form, word, _ in counts], bool),
            np.fromiter(counts.values(), np.float32) * _DOCUMENT_OCCURRENCE_WEIGHT,
            *self._tokenize_forms([form for form, _, _ in counts], separator),
        )
        return document_forms, oov_indices

    def _build_form_tables(self, model: NgramModel) -> tuple[str, dict[str, TokenizedForms]]:
        """Return the words joined by newlines, and the forms for each separator.

        Separate word strings would fragment the heap and pin the temporary objects' memory.
        """
        weights = _compute_form_weights(
            model, {token[1:] for token in self._tokenizer.get_vocab() if token[0] == _SPACE_SYMBOL}
        )
        forms = sorted(filter(_is_predictable_form, weights), key=str.lower)
        indices_by_word: dict[str, int] = {}
        word_indices = np.array(
            [indices_by_word.setdefault(form.lower(), len(indices_by_word)) for form in forms],
            np.int32,
        )
        is_capitalized = np.array([form != form.lower() for form in forms])
        form_weights = np.array([weights[form] for form in forms], np.float32)
        tables = {
            separator: TokenizedForms(
                word_indices, is_capitalized, form_weights, *self._tokenize_forms(forms, separator)
            )
            for separator in (" ", "")
        }
        return "\n".join(indices_by_word), tables

    def _extract_chunk_forms(self, chunk: str) -> list[tuple[str, str, int | None]]:
        """Return (form, normalized word, index in `words` or None) for each form in `chunk`."""
        entries = []
        for form in filter(_is_predictable_form, tokenize_chunk(chunk, self._abbreviations)):
            word = normalize_word(form)
            index = bisect_left(self.words, word)
            entries.append((form, word, index if self.words[index : index + 1] == [word] else None))
        return entries

    def _tokenize_forms(
        self, forms: Sequence[str], separator: str
    ) -> tuple[Integers, Integers, Integers]:
        """Return the `first_token`, `token_offset` and `tokens` arrays of TokenizedForms.

        Encoding a batch as the lines of one string is five times as fast as encoding each form.
        """
        batches = [np.zeros(0, np.int32)]
        for start in range(0, len(forms), _ENCODING_BATCH_SIZE):
            batch_forms = forms[start : start + _ENCODING_BATCH_SIZE]
            lines = "".join(f"{separator}{form}\n" for form in batch_forms)
            batches.append(
                np.array(self._tokenizer.encode(_PUNCTUATED_SUFFIX.sub("", lines)).ids, np.int32)
            )
        tokens = np.concatenate(batches)
        line_ends = np.flatnonzero(tokens == self._newline_token) + 1
        offsets = np.append(0, line_ends)[:-1].astype(np.int32)
        return tokens[offsets], offsets, tokens


def _is_predictable_form(form: str) -> bool:
    """Return whether `form` is a word, excluding the single letters other than "a", "A" and "I".

    The token of a single letter is usually the start of a longer word.
    """
    return is_word(form) and (len(form) > 1 or form in "aAI")


def _compute_form_weights(
    model: NgramModel, single_token_forms: Container[str]
) -> dict[str, float]:
    """Return the estimated relative frequency of each cased form."""
    _, counts, _, capitalized_counts, uncased_counts = model.read_unigrams()
    ids = find_top_k_indices(counts[len(MARKERS) :], _MAX_CORPUS_WORDS) + len(MARKERS)
    capitalization_rates = capitalized_counts[ids] / (counts[ids] - uncased_counts[ids] + 0.3)
    frequencies = counts[ids] / model.info.words
    weights = {}
    if model.language == ENGLISH:
        weights = _compute_dictionary_weights(float(frequencies.min(initial=1)))
    for word_id, frequency, capitalization_rate in zip(
        ids.tolist(), frequencies.tolist(), capitalization_rates.tolist(), strict=True
    ):
        word, cased_form = model.read_word_entry(word_id)
        weights[capitalize_word(word)] = frequency * (
            _SENTENCE_START_PROBABILITY + capitalization_rate
        )
        if cased_form:
            weights[cased_form] = frequency * capitalization_rate
        # Omit a multi-token name in lowercase: "donald" would get probability from "don't".
        if capitalization_rate < 0.5 or word in single_token_forms:
            weights[word] = frequency * (1 - capitalization_rate)
    return weights


def _compute_dictionary_weights(max_frequency: float) -> dict[str, float]:
    """Return the relative frequencies of the English dictionary's forms, up to `max_frequency`.

    Forms such as "UNESCO" are omitted, because the truecaser can restore them only from the corpus.
    """
    weights = {}
    entries = {form.lower(): (form, frequency) for form, frequency in read_word_frequencies()}
    for word in read_english_words():
        form, frequency = entries.get(word, (word, _DEFAULT_FREQUENCY))
        weight = min(frequency, max_frequency)
        if form == word:
            # A word without a frequency entry may be a proper noun, so both cases weigh the same.
            capitalized_ratio = _SENTENCE_START_PROBABILITY if word in entries else 1
            weights[capitalize_word(word)] = weight * capitalized_ratio
        if form in (word, capitalize_word(word)):
            weights[form] = weight
    return weights
