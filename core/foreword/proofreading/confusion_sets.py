"""Confusion sets: the candidate corrections of a word, independent of its context."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from foreword.ngram.vocabulary import Vocabulary
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.speller import get_english_speller, normalize_letters
from foreword.spelling.word_splits import iter_splits
from foreword.text.casing import capitalize_word
from foreword.utils.arrays import Floats, Integers

_REAL_WORD_CANDIDATE_COUNT = 44
_NON_WORD_CANDIDATE_COUNT = 110
_REAL_WORD_RETAINED_COUNT = 16
_NON_WORD_RETAINED_COUNT = 32
_MIN_REAL_WORD_SPLIT_LENGTH = 7
_MIN_NON_WORD_SPLIT_LENGTH = 3
_MAX_JOIN_COUNT = 4
_FREQUENCY_WEIGHT = 0.6
"""Weight of a candidate's log-frequency in the ranking that precedes context scoring."""

# Log-probabilities that a suffix, a space or a possessive is missing or wrong. They are fixed,
# because the error model's training data has too few such errors.
_SUFFIX_ERROR_LOG_PROB = -6.0
_SPACE_ERROR_LOG_PROB = -4.0
_POSSESSIVE_ERROR_LOG_PROB = -3.5

_MIN_SHORT_WORD_LOG_FREQUENCY = -11.5
"""Minimum for a short word in a split. Rarer ones are substrings of too many other words."""
_MIN_CAPITALIZED_FRACTION = 0.9
"""Fraction of a word's mid-sentence occurrences that must be capitalized for a proper noun."""
_DIGIT_HOMOPHONES = {"2": ("to",), "4": ("for", "fore")}
_SUFFIX_PATTERN = re.compile(r"(ing|ied|ies|ed|es|er|en|'s|s|d|e|y)$")
_SUFFIXES = ("", "s", "es", "'s", "d", "ed", "ing", "er", "r", "ly", "n", "e", "y", "ies", "ied")


class ConfusionSet(NamedTuple):
    """Candidate corrections as parallel columns. All logarithms are natural."""

    texts: list[str]
    """Capitalized if the word always is. A text may consist of two words."""
    word_ids: Integers
    """N-gram model id of each text's first word, or 0 if it is out of vocabulary."""
    log_frequencies: Floats
    orthographic_log_probs: Floats
    phonetic_log_probs: Floats
    channel_log_probs: Floats
    """log P(observed word | text), combining the orthographic and phonetic channels."""

    def select_rows(self, indices: Sequence[int]) -> ConfusionSet:
        rows = np.array(indices, np.intp)
        return ConfusionSet(
            [self.texts[index] for index in indices],
            self.word_ids[rows],
            self.log_frequencies[rows],
            self.orthographic_log_probs[rows],
            self.phonetic_log_probs[rows],
            self.channel_log_probs[rows],
        )

    def merge_entries(self, other: ConfusionSet) -> ConfusionSet:
        """Return this set followed by the entries of `other` that it does not contain."""
        added = other.select_rows(
            [index for index, text in enumerate(other.texts) if text not in self.texts]
        )
        return ConfusionSet(
            self.texts + added.texts,
            np.concatenate((self.word_ids, added.word_ids)),
            np.concatenate((self.log_frequencies, added.log_frequencies)),
            np.concatenate((self.orthographic_log_probs, added.orthographic_log_probs)),
            np.concatenate((self.phonetic_log_probs, added.phonetic_log_probs)),
            np.concatenate((self.channel_log_probs, added.channel_log_probs)),
        )


class ConfusionSetGenerator:
    """Builds and caches confusion sets. Each `word` parameter is normalized and lowercase."""

    def __init__(self, vocabulary: Vocabulary, dictionary: Dictionary) -> None:
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self.get_word_set = lru_cache(maxsize=2500)(self._build_word_set)
        self.get_model_word_id = lru_cache(maxsize=10_000)(self._find_model_word_id)
        self._capitalize_proper_noun = lru_cache(maxsize=10_000)(self._find_proper_form)
        self.get_joined_word_set = lru_cache(maxsize=200)(self._build_joined_word_set)

    def create_set(self, word: str, corrections: Iterable[str]) -> ConfusionSet:
        """Return `corrections` scored against `word`. They need not be dictionary words."""
        texts = [text for text in dict.fromkeys(corrections) if text.lower() != word]
        speller = get_english_speller()
        log_frequencies, orthographic_log_probs, phonetic_log_probs = speller.score_corrections(
            normalize_letters(word), [text.lower() for text in texts]
        )
        cased_texts = list(map(speller.restore_case, texts))
        return self._assemble_set(
            cased_texts, log_frequencies, orthographic_log_probs, phonetic_log_probs
        )

    def _find_model_word_id(self, word: str) -> int:
        """Return the id of the corpus's spelling variant of `word`, or 0 if it has none."""
        variant = self._dictionary.to_corpus_variant(word, self._vocabulary.get_word_count)
        return self._vocabulary.find_word_id(variant) or 0

    def _build_word_set(self, word: str) -> ConfusionSet:
        if not word.replace("'", "").isalpha():
            return self._build_non_letter_typo_set(word)
        if word.endswith("'s") and word[:-2].isalpha() and word not in self._dictionary:
            stems = self.get_word_set(word[:-2])
            stems = stems.select_rows(
                [index for index, text in enumerate(stems.texts) if text.isalpha()]
            )
            return stems._replace(texts=[f"{text}'s" for text in stems.texts])
        if word in self._dictionary and get_english_speller().restore_case(word) == word:
            candidate_count = _REAL_WORD_CANDIDATE_COUNT
            retained_count = _REAL_WORD_RETAINED_COUNT
            min_split_length = _MIN_REAL_WORD_SPLIT_LENGTH
        else:
            candidate_count = _NON_WORD_CANDIDATE_COUNT
            retained_count = _NON_WORD_RETAINED_COUNT
            min_split_length = _MIN_NON_WORD_SPLIT_LENGTH
        inflections = self._find_inflections(word)
        candidates = self._build_neighbor_set(word, candidate_count, retained_count, inflections)
        is_inflection = np.array([text.lower() in inflections for text in candidates.texts], bool)
        log_probs = candidates.channel_log_probs
        np.maximum(log_probs, _SUFFIX_ERROR_LOG_PROB, out=log_probs, where=is_inflection)
        candidates = candidates.merge_entries(self._build_possessive_set(word))
        splits = self._build_split_set(word) if len(word) >= min_split_length else None
        return candidates.merge_entries(splits) if splits else candidates

    def _build_joined_word_set(self, joined: str, is_misspelled: bool) -> ConfusionSet | None:
        """Return the words that can replace two tokens whose concatenation is `joined`.

        If `is_misspelled`, words at edit distance 1 from `joined` also qualify.
        """
        if joined in self._dictionary:
            speller = get_english_speller()
            log_frequencies = np.array([speller.get_log_frequency(joined)])
            candidates = self._assemble_set(
                [speller.restore_case(joined)], log_frequencies, *np.zeros((2, 1))
            )
        elif is_misspelled and (neighbors := self._dictionary.find_single_edit_words(joined)):
            candidates = self.create_set(joined, sorted(neighbors)[:_MAX_JOIN_COUNT])
        else:
            return None
        log_probs = candidates.channel_log_probs + _SPACE_ERROR_LOG_PROB
        return candidates._replace(channel_log_probs=log_probs)

    def _build_neighbor_set(
        self, word: str, candidate_count: int, retained_count: int, required_words: Sequence[str]
    ) -> ConfusionSet:
        """Return the top `retained_count` of `candidate_count` neighbors, and `required_words`."""
        speller = get_english_speller()
        letters = normalize_letters(word)
        candidates = speller.find_candidates(letters, candidate_count, required_words)
        scores = np.logaddexp(candidates.orthographic_log_probs, candidates.phonetic_log_probs)
        scores += _FREQUENCY_WEIGHT * candidates.log_frequencies
        required_indices = set(map(speller.find_word_index, required_words))
        word_indices = candidates.word_indices.tolist()
        observed_variants = (letters, self._dictionary.other_variants.get(letters))
        rows_by_text: dict[str, int] = {}
        for rank, row in enumerate((-scores).argsort().tolist()):
            if rank < retained_count or word_indices[row] in required_indices:
                text = self._dictionary.to_preferred_variant(speller.get_word(word_indices[row]))
                if normalize_letters(text) not in observed_variants:
                    rows_by_text.setdefault(text, row)
        rows = np.array(list(rows_by_text.values()), np.intp)
        return self._assemble_set(
            list(rows_by_text),
            candidates.log_frequencies[rows],
            candidates.orthographic_log_probs[rows],
            candidates.phonetic_log_probs[rows],
        )

    def _find_inflections(self, word: str) -> list[str]:
        """Return the dictionary words that differ from `word` only in their suffix."""
        stems = {word, word + word[-1], word.rstrip("ey"), _SUFFIX_PATTERN.sub("", word)}
        forms = {stem + suffix for stem in stems for suffix in _SUFFIXES if len(stem) > 1}
        return sorted((forms - {word}) & self._dictionary.all_words)

    def _build_possessive_set(self, word: str) -> ConfusionSet:
        """Return the possessives of `word` in the n-gram model. The dictionary lists few."""
        stems = [word, word[:-1]] if word.endswith("s") else [word]
        stems = [
            stem
            for stem in stems
            if stem in self._dictionary and self.get_model_word_id(f"{stem}'s")
        ]
        speller = get_english_speller()
        log_frequencies = np.array(list(map(speller.get_log_frequency, stems)), float)
        log_frequencies += _POSSESSIVE_ERROR_LOG_PROB
        texts = [f"{speller.restore_case(stem)}'s" for stem in stems]
        candidates = self._assemble_set(texts, log_frequencies, *np.zeros((2, len(stems))))
        log_probs = np.full(len(stems), _POSSESSIVE_ERROR_LOG_PROB)
        return candidates._replace(channel_log_probs=log_probs)

    def _build_split_set(self, word: str) -> ConfusionSet | None:
        """Return the splits of `word` into two words, or None if there are none."""
        pairs = [pair for pair in iter_splits(word) if all(map(self._is_valid_split_part, pair))]
        if not pairs:
            return None
        speller = get_english_speller()
        texts = [" ".join(map(speller.restore_case, pair)) for pair in pairs]
        log_frequencies = np.array(
            [sum(map(speller.get_log_frequency, pair)) for pair in pairs], float
        )
        candidates = self._assemble_set(texts, log_frequencies, *np.zeros((2, len(pairs))))
        return candidates._replace(channel_log_probs=np.full(len(pairs), _SPACE_ERROR_LOG_PROB))

    def _is_valid_split_part(self, word: str) -> bool:
        if len(word) < 2:
            return word in "ai"
        return word in self._dictionary and (
            len(word) > 3
            or get_english_speller().get_log_frequency(word) > _MIN_SHORT_WORD_LOG_FREQUENCY
        )

    def _build_non_letter_typo_set(self, word: str) -> ConfusionSet:
        """Return corrections for a `word` that contains a digit or punctuation, as "po8nt"."""
        substitutes = (*ascii_lowercase, "'", "")
        forms = (re.sub("[^a-z]", substitute, word) for substitute in substitutes)
        corrections = {form for form in forms if form in self._dictionary}
        if word[0].isdigit():
            homophones = {prefix + word[1:] for prefix in _DIGIT_HOMOPHONES.get(word[0], ())}
            # Deleting the digit of "3dogs" would lose the number.
            splits = {f"{word[0]} {word[1:]}"} if word[1:] in corrections else set()
            corrections = (homophones & self._dictionary.all_words) or splits or corrections
        candidates = self.create_set(word, sorted(corrections))
        log_probs = np.full(len(corrections), _SPACE_ERROR_LOG_PROB)
        return candidates._replace(channel_log_probs=log_probs)

    def _find_proper_form(self, text: str) -> str:
        """Return `text` capitalized if the corpus nearly always capitalizes it, as "French"."""
        word_id = self.get_model_word_id(text) if text.islower() and text.isalpha() else 0
        is_proper_noun = (
            word_id
            and self._vocabulary.scorer.get_capitalization_prior(word_id)
            > _MIN_CAPITALIZED_FRACTION
            and self._vocabulary.is_proper_noun(text)
        )
        return capitalize_word(text) if is_proper_noun else text

    def _assemble_set(
        self,
        texts: list[str],
        log_frequencies: Floats,
        orthographic_log_probs: Floats,
        phonetic_log_probs: Floats,
    ) -> ConfusionSet:
        word_ids = [self.get_model_word_id(text.lower().partition(" ")[0]) for text in texts]
        return ConfusionSet(
            list(map(self._capitalize_proper_noun, texts)),
            np.array(word_ids, np.uint32),
            log_frequencies,
            orthographic_log_probs,
            phonetic_log_probs,
            np.logaddexp(orthographic_log_probs, phonetic_log_probs),
        )
