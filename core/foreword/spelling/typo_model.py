"""Fuzzy lookup of the words that a typed prefix may misspell, with typo likelihoods."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from foreword.ngram.fuzzy_index import FuzzyIndex, compute_phonetic_key
from foreword.ngram.model import NgramModel
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.speller import get_english_speller, normalize_letters
from foreword.text.tokenizer import MAX_CODE_POINT, strip_diacritics
from foreword.utils.arrays import Floats, Integers, find_top_k_indices

# Values of P(typed letters | word), which is 1 for an exact prefix.
EDIT_PROBABILITY = 0.0005
OMITTED_DIACRITIC_PROBABILITY = 0.3
_MAX_TYPO_LIKELIHOOD = 0.15
# Factors for the error model's likelihoods. Fuzzy lookup runs only where a typo is probable.
_FULL_WORD_TYPO_FACTOR = 1.5
_PREFIX_TYPO_FACTOR = 0.04
_SHORT_WORD_LENGTH = 4
"""Below this length the likelihood is scaled down, because short words are seldom misspelled."""
_MAX_EDITS = 3
_CANDIDATE_COUNT = 50
_RETAINED_CANDIDATE_COUNT = 14


class TypoModel(ABC):
    """Finds and scores the n-gram model's words that approximately match typed letters."""

    def __init__(self, model: NgramModel, dictionary: Dictionary) -> None:
        self._model = model
        self._dictionary = dictionary
        self._get_next_letters = lru_cache(maxsize=10_000)(self._find_next_letters)

    @cached_property
    def _fuzzy_index(self) -> FuzzyIndex:
        return self._model.read_fuzzy_index(self._dictionary.all_words)

    def find_diacritic_matches(self, typed: str) -> Integers:
        """Return ids of the words that start with `typed`, ignoring diacritics and apostrophes."""
        diacritic_index = self._fuzzy_index.diacritic_index
        return diacritic_index.word_ids[diacritic_index.find_prefix_range(strip_diacritics(typed))]

    def find_fuzzy_matches(self, typed: str) -> tuple[Integers, Floats]:
        """Return ids of the words whose prefix `typed` may misspell, and estimated likelihoods."""
        letters = strip_diacritics(typed)
        letter_index = self._fuzzy_index.letter_index
        phonetic_index = self._fuzzy_index.phonetic_index
        spans = map(letter_index.find_prefix_range, set(self._iter_edited_prefixes(letters)))
        groups = [(letter_index.word_ids[span], EDIT_PROBABILITY) for span in spans if span.stop]
        key = compute_phonetic_key(letters)
        phonetic_span = phonetic_index.find_prefix_range(key) if len(key) > 1 else slice(0, 0)
        groups.append((phonetic_index.word_ids[phonetic_span], EDIT_PROBABILITY / 10))
        groups += self._find_full_word_matches(letters, key, phonetic_span)
        id_arrays = [word_ids for word_ids, _ in groups]
        likelihoods = np.repeat([likelihood for _, likelihood in groups], list(map(len, id_arrays)))
        return np.concatenate(id_arrays), likelihoods

    def find_words_by_distance(self, letters: str, max_edits: int) -> list[Integers]:
        """Return word ids per edit distance from `letters`, from 0 to `max_edits`.

        Only words with the same first letter are searched. The distance is capped at _MAX_EDITS.
        """
        index = self._fuzzy_index.letter_index
        max_edits = min(max_edits, _MAX_EDITS)
        span = index.find_prefix_range(letters[:1])
        [distances] = process.cdist(
            [letters], index.keys[span], scorer=OSA.distance, score_cutoff=max_edits
        )
        return [index.word_ids[span][distances == distance] for distance in range(max_edits + 1)]

    def find_intended_words(self, typed: str) -> list[str]:
        """Return dictionary words of which `typed` may be a complete misspelling."""
        return []

    def compute_likelihoods(
        self, typed: str, words: Sequence[str], full_word_only: bool = False
    ) -> Floats:
        """Return P(`typed` | word) for each of `words`.

        `typed` may be a prefix of the word, unless `full_word_only` is set.
        """
        letters = strip_diacritics(typed)
        likelihoods = np.array(
            [_compute_diacritic_likelihood(typed, letters, word, full_word_only) for word in words]
        )
        typo_indices = np.isnan(likelihoods).nonzero()[0]
        if len(typo_indices):
            typo_likelihoods = self._compute_typo_likelihoods(
                typed, [words[index] for index in typo_indices.tolist()], full_word_only
            )
            likelihoods[typo_indices] = np.minimum(typo_likelihoods, _MAX_TYPO_LIKELIHOOD)
        return likelihoods

    @abstractmethod
    def _compute_typo_likelihoods(
        self, typed: str, words: list[str], full_word_only: bool
    ) -> Floats:
        """Return P(`typed` | word) for `words` that differ from it by more than diacritics."""

    def _find_full_word_matches(
        self, letters: str, phonetic_key: str, phonetic_span: slice
    ) -> list[tuple[Integers, float]]:
        """Return ids of whole words that `letters` may misspell, each group with a probability."""
        return []

    def _iter_edited_prefixes(self, letters: str) -> Iterator[str]:
        """Yield the prefixes one edit from `letters`, inserting only letters that the index has."""
        for offset, letter in enumerate(letters):
            head = letters[:offset]
            tail = letters[offset + 1 :]
            yield from (head + tail, head + tail[:1] + letter + tail[1:])
            if not tail or not (next_letters := self._get_next_letters(head)):
                break
            for next_letter in next_letters:
                prefix = head + next_letter
                following_letters = self._get_next_letters(prefix)
                if letter in following_letters:
                    yield prefix + letter + tail
                if tail[0] in following_letters:
                    yield prefix + tail

    def _find_next_letters(self, head: str) -> str:
        """Return the distinct letters that follow the prefix `head` in the indexed words."""
        keys = self._fuzzy_index.letter_index.keys
        span = self._fuzzy_index.letter_index.find_prefix_range(head)
        letters = ""
        index = bisect_right(keys, head, span.start, span.stop)
        while index < span.stop:
            letters += keys[index][len(head)]
            index = bisect_right(keys, head + letters[-1] + MAX_CODE_POINT, index, span.stop)
        return letters


class EnglishTypoModel(TypoModel):
    """Uses the fitted English error model, for letters and for phonemes."""

    def find_intended_words(self, typed: str) -> list[str]:
        candidates = get_english_speller().find_candidates(
            normalize_letters(typed), _CANDIDATE_COUNT
        )
        scores = (
            np.logaddexp(candidates.orthographic_log_probs, candidates.phonetic_log_probs)
            + candidates.log_frequencies / 2
        )
        word_indices = candidates.word_indices[
            find_top_k_indices(scores, _RETAINED_CANDIDATE_COUNT)
        ].tolist()
        return [get_english_speller().get_word(index).lower() for index in word_indices]

    def _compute_typo_likelihoods(
        self, typed: str, words: list[str], full_word_only: bool
    ) -> Floats:
        speller = get_english_speller()
        log_likelihoods = speller.compute_log_likelihoods(normalize_letters(typed), words)
        likelihoods = np.exp(log_likelihoods.full_word).max(axis=1)
        likelihoods *= np.minimum([len(word) / _SHORT_WORD_LENGTH for word in words], 1)
        likelihoods *= _FULL_WORD_TYPO_FACTOR
        if not full_word_only:
            likelihoods += np.exp(log_likelihoods.prefix).max(axis=1) * _PREFIX_TYPO_FACTOR
        return np.array(likelihoods)


def _compute_diacritic_likelihood(
    typed: str, letters: str, word: str, full_word_only: bool
) -> float:
    """Return P(`typed` | `word`) if only diacritics and apostrophes differ, and otherwise NaN.

    `letters` is `typed` without them.
    """
    word_letters = strip_diacritics(word)
    if not word_letters.startswith(letters):
        return np.nan
    if typed != letters and (word == word_letters or ("'" in typed and "'" not in word)):
        return 0  # A diacritic or apostrophe that the user typed is assumed to be intentional.
    if word_letters == letters:
        return 1
    return np.nan if full_word_only else OMITTED_DIACRITIC_PROBABILITY
