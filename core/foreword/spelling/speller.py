"""Search and scoring of English spelling corrections, independent of the n-gram model."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.lib.npyio import NpzFile

from foreword.spelling.error_model import (
    COST_UNITS_PER_NAT,
    ErrorModel,
    LogLikelihoods,
    encode_symbols,
)
from foreword.spelling.fingerprints import (
    compute_orthographic_fingerprint,
    compute_phonetic_fingerprint,
    extract_consonant_classes,
)
from foreword.text.tokenizer import strip_diacritics
from foreword.utils.arrays import Floats, Integers, find_top_k_indices
from foreword_resources import SPELLING_MODEL_PATH

CHARACTER_LM_ORDER = 4
CHARACTER_LM_ALPHABET_SIZE = 28
_LENGTH_WINDOW_CHARS = 4
VOWEL_CODES = "0123456789AEIOU@#"
"""The symbols of the vowel phonemes in spelling.npz."""
_UNLISTED_WORD_LOG_FREQUENCY = -19.0
_CHANNEL_COUNT = 3
"""Symbol sequences per word: its letters, its US phonemes and its UK phonemes."""


class CorrectionCandidates(NamedTuple):
    """Candidate corrections of a misspelling, as parallel arrays. Logarithms are natural."""

    word_indices: Integers
    log_frequencies: Floats
    orthographic_log_probs: Floats
    phonetic_log_probs: Floats


def normalize_letters(word: str) -> str:
    """Return `word` in lowercase and without diacritics. Apostrophes are retained."""
    return (
        word.lower() if word.isascii() else "'".join(map(strip_diacritics, word.lower().split("'")))
    )


def encode_letters(letters: str) -> list[int]:
    """Return the character model's codes: 1 to 26 for a to z, and 27 for any other character.

    Code 0 is reserved for word boundaries.
    """
    return [
        ord(letter) - ord("a") + 1 if "a" <= letter <= "z" else CHARACTER_LM_ALPHABET_SIZE - 1
        for letter in letters
    ]


def open_spelling_arrays() -> NpzFile:
    """Open spelling.npz, whose arrays are read on access. The caller must close it."""
    arrays: NpzFile = np.load(SPELLING_MODEL_PATH)
    return arrays


@cache
def get_english_speller() -> EnglishSpeller:
    with open_spelling_arrays() as arrays:
        return EnglishSpeller(arrays)


def read_word_frequencies() -> Iterable[tuple[str, float]]:
    """Return (cased word, relative frequency) pairs, without loading the other arrays."""
    with np.load(SPELLING_MODEL_PATH) as arrays:
        frequencies = np.exp(arrays["rarity"] / -COST_UNITS_PER_NAT).tolist()
        return zip(arrays["words"].tobytes().decode().split(), frequencies, strict=True)


class HashedWordSet:
    """A set of words stored as CRC-32 hashes. Its false positive rate is about 1 in 50,000."""

    def __init__(self, hashes: Integers) -> None:
        self.hashes = hashes

    @classmethod
    def from_words(cls, words: Iterable[str]) -> Self:
        return cls(np.unique(np.fromiter(map(cls._hash_word, words), np.uint32)))

    def __contains__(self, word: object) -> bool:
        key = np.uint32(self._hash_word(str(word)))
        return bool(self.hashes.take(self.hashes.searchsorted(key), mode="clip") == key)

    @staticmethod
    def _hash_word(word: str) -> int:
        return crc32(word.encode(errors="replace"))


class EnglishSpeller:
    """The English lexicon, with its frequencies, pronunciations and error model.

    A word's index is its row in each array. Words are sorted by length, then alphabetically.
    """

    def __init__(self, arrays: Mapping[str, Integers]) -> None:
        self._error_model = ErrorModel(arrays)
        words = arrays["words"]
        self._words = words.tobytes()
        self._word_offsets = np.flatnonzero(words == ord("\n")).astype(np.uint32).data
        self._symbols = arrays["symbols"]
        """Encoded symbols, with shape (word count, _CHANNEL_COUNT, maximum length)."""
        self._frequency_costs = arrays["rarity"]
        self._fingerprints = arrays["features"]
        """Four rows: letters, letter bigrams, spelled consonants and pronounced consonants."""
        self._frequency_costs_in_nats = self._frequency_costs // COST_UNITS_PER_NAT
        self._length_start_indices = arrays["first_of_length"].tolist()
        self.find_word_index = lru_cache(maxsize=10_000)(self._find_word_index)
        self._character_lm_costs = arrays["novelty"]
        self.rare_words = HashedWordSet(arrays["rare_words"])
        """Words of a larger dictionary, many of which are also common misspellings."""
        self.known_misspellings = HashedWordSet(arrays["misspellings"])

    def get_word(self, index: int) -> str:
        """Return the word at `index`, capitalized if it always is."""
        return self._words[self._word_offsets[index] + 1 : self._word_offsets[index + 1]].decode()

    def restore_case(self, word: str) -> str:
        """Return the lexicon's cased form of `word`, or `word` if the lexicon lacks it."""
        if word == "i":
            return "I"
        index = self.find_word_index(word)
        return word if index is None else self.get_word(index)

    def get_log_frequency(self, word: str) -> float:
        index = self.find_word_index(word)
        return (
            _UNLISTED_WORD_LOG_FREQUENCY
            if index is None
            else self._frequency_costs.item(index) / -COST_UNITS_PER_NAT
        )

    def are_homophones(self, word: str, other: str) -> bool:
        """Return whether `word` and `other` have the same US or the same UK pronunciation."""
        index = self.find_word_index(word)
        other_index = self.find_word_index(other)
        if index is None or other_index is None:
            return False
        phonemes = self._symbols[index, 1:]
        other_phonemes = self._symbols[other_index, 1:]
        has_pronunciation = phonemes[0, 2]  # An empty one has only the start and end symbols.
        return bool(has_pronunciation and (phonemes == other_phonemes).all(axis=1).any())

    def starts_with_vowel_sound(self, word: str) -> bool | None:
        """Return whether the first US phoneme of `word` is a vowel, or None if it is unknown."""
        index = self.find_word_index(word)
        if index is None or not self._symbols[index, 1, 2]:
            return None
        return chr(self._symbols[index, 1, 1]) in VOWEL_CODES

    def find_candidates(
        self, letters: str, count: int, required_words: Iterable[str] = ()
    ) -> CorrectionCandidates:
        """Return about `count` words that resemble `letters`, and the listed `required_words`."""
        required_indices = (
            index for index in map(self.find_word_index, required_words) if index is not None
        )
        indices = np.array(sorted({*self._find_similar_words(letters, count), *required_indices}))
        orthographic_log_probs, phonetic_log_probs = _split_channels(
            self._score_symbols(letters, self._symbols[indices]).full_word
        )
        return CorrectionCandidates(
            indices,
            self._frequency_costs[indices] / -COST_UNITS_PER_NAT,
            orthographic_log_probs,
            phonetic_log_probs,
        )

    def score_corrections(
        self, letters: str, words: Sequence[str]
    ) -> tuple[Floats, Floats, Floats]:
        """Return the log-frequency of each of `words`, and two log-likelihoods of `letters`.

        These are the orthographic and the phonetic one. `words` are lowercase, and may be unlisted.
        """
        log_likelihoods = (
            self.compute_log_likelihoods(letters, words).full_word
            if words
            else np.zeros((0, _CHANNEL_COUNT))
        )
        return np.array(list(map(self.get_log_frequency, words))), *_split_channels(log_likelihoods)

    def compute_log_likelihoods(self, letters: str, words: Sequence[str]) -> LogLikelihoods:
        """Return log P(`letters` | word) for lowercase `words`, shaped (words, _CHANNEL_COUNT)."""
        indices = [self.find_word_index(word) for word in words]
        symbols = self._symbols.take([index or 0 for index in indices], axis=0)
        if unlisted_rows := [row for row, index in enumerate(indices) if index is None]:
            max_length = symbols.shape[-1] - 2
            letter_symbols = encode_symbols(
                [normalize_letters(words[row])[:max_length] for row in unlisted_rows]
            )
            symbols[unlisted_rows] = 0
            symbols[unlisted_rows, 0, : letter_symbols.shape[1]] = letter_symbols
        return self._score_symbols(letters, symbols)

    def score_character_lm(self, letters: str, is_proper_noun: bool) -> float:
        """Return the log-probability of `letters` in the character model of words or of names."""
        codes = [0] * (CHARACTER_LM_ORDER - 1) + encode_letters(letters) + [0]
        ngrams = tuple(
            codes[start : start + len(letters) + 1] for start in range(CHARACTER_LM_ORDER)
        )
        costs = self._character_lm_costs[1 if is_proper_noun else 0]
        return int(costs[ngrams].sum()) / -COST_UNITS_PER_NAT

    def _score_symbols(self, letters: str, symbols: Integers) -> LogLikelihoods:
        log_likelihoods = self._error_model.compute_log_likelihoods(
            letters, symbols.reshape(-1, symbols.shape[-1])
        )
        return LogLikelihoods(
            log_likelihoods.full_word.reshape(-1, _CHANNEL_COUNT),
            log_likelihoods.prefix.reshape(-1, _CHANNEL_COUNT),
        )

    def _find_word_index(self, word: str) -> int | None:
        start_indices = self._length_start_indices
        letter_count = len(normalize_letters(word))
        if letter_count + 1 >= len(start_indices):
            return None
        indices = range(start_indices[letter_count], start_indices[letter_count + 1])
        position = bisect_left(indices, word, key=lambda index: self.get_word(index).lower())
        return (
            indices[position]
            if position < len(indices) and self.get_word(indices[position]).lower() == word
            else None
        )

    def _find_similar_words(self, letters: str, count: int) -> list[int]:
        """Return `count` word indices, with duplicates: half nearest in spelling, half in sound."""
        start_indices = self._length_start_indices
        letter_count = min(len(letters), len(start_indices) - 2)
        lengths = (
            max(letter_count - _LENGTH_WINDOW_CHARS + 1, 0),
            letter_count + _LENGTH_WINDOW_CHARS + 1,
        )
        low, high = (start_indices[min(length, len(start_indices) - 1)] for length in lengths)
        phonetic_fingerprint = compute_phonetic_fingerprint(extract_consonant_classes(letters))
        query = np.array(
            [
                *compute_orthographic_fingerprint(letters),
                phonetic_fingerprint,
                phonetic_fingerprint,
            ],
            np.uint64,
        )
        letter_distances, bigram_distances, spelled_distances, pronounced_distances = (
            np.bitwise_count(fingerprints ^ fingerprint)
            for fingerprints, fingerprint in zip(
                self._fingerprints[:, low:high], query, strict=True
            )
        )
        consonant_distances = np.minimum(spelled_distances, pronounced_distances)
        base_costs = (
            letter_distances + consonant_distances + self._frequency_costs_in_nats[low:high]
        )
        orthographic_costs = base_costs + letter_distances + bigram_distances + bigram_distances
        phonetic_costs = (
            base_costs + (bigram_distances >> 1) + consonant_distances + consonant_distances
        )
        # The costs are unsigned, so the bitwise complement reverses their order.
        nearest = (
            find_top_k_indices(~costs, count // 2) for costs in (orthographic_costs, phonetic_costs)
        )
        return [low + index for indices in nearest for index in indices.tolist()]


def _split_channels(log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """Return the orthographic column, and the maximum of the two phonetic columns."""
    return log_likelihoods[:, 0], np.maximum(log_likelihoods[:, 1], log_likelihoods[:, 2])
