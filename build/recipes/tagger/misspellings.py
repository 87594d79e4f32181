"""Synthetic misspellings: from the fitted error model, and from weak spellers' habits."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from rapidfuzz.distance import OSA

from foreword.spelling.dictionary import EnglishDictionary
from foreword.spelling.error_model import COST_UNITS_PER_NAT, END_SYMBOL, START_SYMBOL
from foreword.spelling.speller import get_english_speller, open_spelling_arrays

_TEMPERATURE = 1.15
"""Above 1, it flattens adults' error probabilities towards those of weak spellers."""
_MIN_SAMPLE_COUNT = 14
_MAX_SAMPLE_COUNT = 700
_HOMOPHONE_PROB = 0.07
_REAL_WORD_WEIGHT = 2.5
_VOWELS = "aeiou"
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_CONFUSED_LETTERS = dict(zip("bdpqmnckszgjtfvuw", "dbqpnmkczcjgdvfnm", strict=True))


class MisspellingSampler:
    def __init__(
        self, dictionary: EnglishDictionary, real_pairs: Iterable[tuple[str, str]]
    ) -> None:
        """`real_pairs` are (correct word, misspelling) pairs that people wrote."""
        self._dictionary, self._speller = dictionary, get_english_speller()
        self._random, self._generator = random.Random(0), np.random.default_rng(0)
        self._real_misspellings = defaultdict(list)
        for correct, wrong in real_pairs:
            self._real_misspellings[correct].append(wrong)
        with open_spelling_arrays() as stored:
            self._symbols, self._units = stored["symbols"], stored["units"][0]
            self._segments = np.array(
                ["", *stored["pieces"].tobytes().decode().split("\n")], object
            )
            self._costs = stored["costs"]
        self._cumulative_probs: dict[int, np.ndarray] = {}
        self._homophones = defaultdict(set)
        for index, symbols in enumerate(self._symbols):
            for accent in (1, 2) if symbols[1, 2] else ():
                self._homophones[accent, symbols[accent].tobytes()].add(
                    self._speller.get_word(index)
                )

    def sample_confusions(self, word: str) -> Iterator[tuple[str, str, str, float]]:
        """Yield (family, `word`, wrong form, probability for a typical weak speller)."""
        index = self._speller.find_word_index(word)
        if index is None or not word.isascii() or len(word) < 2:
            return
        log_frequency = self._speller.get_log_frequency(word)
        sample_count = int(
            np.clip(2e4 * math.exp(log_frequency * 0.55), _MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT)
        )
        samples = [
            *self._sample_from_error_model(word, index, sample_count // 2),
            *(self._apply_habits(word) for _ in range(sample_count // 2)),
            *self._real_misspellings[word] * 2,
        ]
        counts = Counter(wrong for wrong in samples if wrong != word and wrong.isalpha())
        counts.pop(word.replace("'", ""), None)
        counts.pop(self._dictionary.other_variants.get(word, ""), None)
        error_rate = min(0.012 * (len(word) - 1) ** 1.5, 0.3) * (1 if log_frequency < -6.5 else 0.6)
        for wrong, count in counts.items():
            probability = error_rate * count / counts.total()
            if wrong not in self._dictionary.all_words:
                yield "non_word", word, wrong, probability
            else:
                yield "real_word", word, wrong, probability * self._get_familiarity(wrong)
        homophones = {
            other
            for accent in (1, 2)
            for other in self._homophones[accent, self._symbols[index, accent].tobytes()]
            if other.isalpha() and other.islower() and other in self._dictionary
        }
        for other in sorted(homophones - {word}):
            ratio = math.exp(0.5 * min(self._speller.get_log_frequency(other) - log_frequency, 0))
            yield "real_word", word, other, _HOMOPHONE_PROB * ratio

    def _get_familiarity(self, word: str) -> float:
        """Return a weight that favors common words, which a writer's hand produces more often."""
        return _REAL_WORD_WEIGHT if self._speller.get_log_frequency(word) > -10 else 1

    def _sample_from_error_model(self, word: str, index: int, count: int) -> list[str]:
        """Return up to `count` misspellings, written out from the word's letters or its sounds."""
        samples = []
        for symbols in self._symbols[index]:
            if symbols[2]:
                columns = [
                    self._sample_segments(unit, 2 * count)
                    for unit in self._units[symbols[symbols > 0]]
                ]
                samples += [
                    "".join(parts).strip(START_SYMBOL + END_SYMBOL)
                    for parts in zip(*columns, strict=True)
                ]
        max_distance = max(len(word) // 2, 2)
        samples = [wrong for wrong in samples if 0 < OSA.distance(wrong, word) <= max_distance]
        return self._random.sample(samples, min(count, len(samples)))

    def _sample_segments(self, unit: int, count: int) -> np.ndarray:
        if unit not in self._cumulative_probs:
            weights = np.exp(self._costs[:, unit] / -COST_UNITS_PER_NAT / _TEMPERATURE)
            self._cumulative_probs[unit] = weights.cumsum() / weights.sum()
        rows = self._cumulative_probs[unit].searchsorted(self._generator.random(count))
        return self._segments.take(rows, mode="clip")

    def _apply_habits(self, word: str) -> str:
        """Return `word` after one or more random edits; longer words get more."""
        word = self._apply_one_habit(word)
        while len(word) > 3 and self._random.random() < 0.05 * min(len(word), 9):
            word = self._apply_one_habit(word)
        return word

    def _apply_one_habit(self, word: str) -> str:
        generator = self._random
        index = generator.randrange(generator.random() < 0.8, len(word))
        head, letter, tail = word[:index], word[index], word[index + 1 :]
        row = next((row for row in _KEYBOARD_ROWS if letter in row), letter)
        neighbor = row[np.clip(row.index(letter) + generator.choice((-1, 1)), 0, len(row) - 1)]
        similar = (
            generator.choice(_VOWELS)
            if letter in _VOWELS
            else _CONFUSED_LETTERS.get(letter, neighbor)
        )
        weights = {
            head + tail: 8,
            word[:-1]: 3,
            word[: max(len(word) - generator.randint(2, 4), 3)]: 1.5,
            head + tail[:1] + letter + tail[1:]: 3,
            head + tail[:2] + letter + tail[2:]: 0.7,
            head + similar + tail: 5,
            head + neighbor + tail: 1.5,
            head + letter + letter + tail: 1,
            head + letter + generator.choice(_VOWELS + "rnhtls") + tail: 2.5,
            word + "e": 1,
        }
        return generator.choices(list(weights), list(weights.values()))[0]
