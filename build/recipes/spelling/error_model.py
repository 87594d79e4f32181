"""Trains the substitution table of the noisy-channel error model by expectation-maximization.

A symbol is a letter or a phoneme code. A unit is one or two symbols of the intended word, and a
segment is the string of letters that is observed for a unit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from foreword.spelling.error_model import (
    COST_UNITS_PER_NAT,
    END_SYMBOL,
    MAX_SEGMENT_LENGTH,
    START_SYMBOL,
)
from foreword.spelling.speller import VOWEL_CODES
from foreword.utils.arrays import Integers
from recipes.spelling.pronunciations import PHONEME_CODES, encode_phonemes

SubstitutionRules = defaultdict[str, defaultdict[str, float]]
"""`rules[unit][segment]` is a count or, after normalization, P(segment | unit)."""
EmissionModel = Callable[[str, str], float]
"""Maps `(symbol, segment)` to a probability."""
Alignment = list[tuple[str, str]]
"""The `(symbol, segment)` pairs of one word, in order."""

LETTERS = ascii_lowercase + "'"
_EM_ITERATION_COUNT = 5
_MIN_LONG_SEGMENT_PROBABILITY = 5e-4
_ABSOLUTE_DISCOUNT = 0.6
_TWO_SYMBOL_PRIOR_COUNT = 6
"""Added to a two-symbol unit's total, so its rules need more evidence than one-symbol rules."""

# Per-symbol probabilities of the error types that the training lists underrepresent.
_SUBSTITUTION_PROBABILITY = 1e-4
_INSERTION_PROBABILITY = 3e-4
_DELETION_PROBABILITY = 4e-3
_TRANSPOSITION_PROBABILITY = 4e-3
_ADJACENT_KEY_PROBABILITY = 8e-4
_SIMILAR_PHONEME_PROBABILITY = 0.02
_VOWEL_SUBSTITUTION_PROBABILITY = 0.006
_LETTER_REVERSALS = {"b": ("d", 0.03), "d": ("b", 0.03), "p": ("q", 0.002), "q": ("p", 0.01)}
"""Maps a letter to its mirror image and the probability of that substitution."""
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SIMILAR_PHONEMES = "TH F,DH V,DH D,NG N,M N,T D,P B,K G,S Z,F V,CH SH,CH JH,SH S,ZH SH,R W,L W"


class SpellingExample(NamedTuple):
    source_symbols: str
    """The intended word's letters or phoneme codes."""
    observed_spelling: str
    weight: float

    @property
    def final_state(self) -> tuple[int, int]:
        """The last state of the alignment lattice: both lengths, including start and end."""
        return len(self.source_symbols) + 2, len(self.observed_spelling) + 2


def fit_error_model(
    orthographic_examples: Sequence[SpellingExample], phonetic_examples: Sequence[SpellingExample]
) -> dict[str, Integers]:
    """Return the arrays that `ErrorModel` reads from spelling.npz."""
    rules = _fit_rules(orthographic_examples, _compute_orthographic_prior)
    _add_keyboard_errors(rules)
    phonetic_rules = _fit_rules(phonetic_examples, _compute_phonetic_prior)
    _add_phoneme_confusions(phonetic_rules)
    rules |= {unit: segments for unit, segments in phonetic_rules.items() if unit not in rules}
    _add_generic_edits(rules)
    return _encode_rules(rules)


def _compute_orthographic_prior(symbol: str, segment: str) -> float:
    edit_count = len(segment) - 1 if symbol in segment else len(segment)
    return 1 if segment == symbol else 0.01 ** max(edit_count, 1)


def _compute_phonetic_prior(_symbol: str, segment: str) -> float:
    return 0.1 ** abs(len(segment) - 1)


def _create_empty_rules() -> SubstitutionRules:
    return defaultdict(lambda: defaultdict(float))


def _fit_rules(
    examples: Sequence[SpellingExample], compute_prior: EmissionModel
) -> SubstitutionRules:
    """Run EM for one-symbol units, then count all rules in the resulting Viterbi alignments."""
    compute_probability = compute_prior
    for _ in range(_EM_ITERATION_COUNT):
        symbol_rules = _create_empty_rules()
        for example in examples:
            for symbol, segment, posterior in _iter_posteriors(example, compute_probability):
                symbol_rules[symbol][segment] += posterior * example.weight
        _normalize_rules(symbol_rules, discount=0, prior_count=0)

        def compute_probability(
            symbol: str, segment: str, rules: SubstitutionRules = symbol_rules
        ) -> float:
            return rules[symbol].get(segment, 0) + 1e-4 * compute_prior(symbol, segment)

    symbol_rules = _create_empty_rules()
    pair_rules = _create_empty_rules()
    for example in examples:
        alignment = _find_viterbi_alignment(example, compute_probability)
        for symbol, segment in alignment:
            symbol_rules[symbol][segment] += example.weight
        for (symbol, segment), (next_symbol, next_segment) in pairwise(alignment):
            pair_rules[symbol + next_symbol][segment + next_segment] += example.weight
    _normalize_rules(symbol_rules, _ABSOLUTE_DISCOUNT, prior_count=0)
    _normalize_rules(pair_rules, _ABSOLUTE_DISCOUNT, _TWO_SYMBOL_PRIOR_COUNT)
    return symbol_rules | pair_rules


def _normalize_rules(rules: SubstitutionRules, discount: float, prior_count: float) -> None:
    """Convert counts to probabilities in place, with absolute discounting."""
    for unit, counts in rules.items():
        total = sum(counts.values()) + prior_count
        probabilities = {
            segment: (count - discount) / total
            for segment, count in counts.items()
            if count > discount and len(segment) <= MAX_SEGMENT_LENGTH
        }
        rules[unit] = defaultdict(float, probabilities)


def _iter_lattice_edges(example: SpellingExample) -> Iterator[tuple[int, str, int, int, str]]:
    """Yield the alignment lattice's edges as `(symbol_index, symbol, start, end, segment)`.

    An edge leads from state `(symbol_index, start)` to `(symbol_index + 1, end)`, where `start` and
    `end` are the segment's offsets in the observed spelling.
    """
    source = f"{START_SYMBOL}{example.source_symbols}{END_SYMBOL}"
    observed = f"{START_SYMBOL}{example.observed_spelling}{END_SYMBOL}"
    for index, symbol in enumerate(source):
        is_first = symbol == START_SYMBOL
        is_last = symbol == END_SYMBOL
        for end in range(1, len(observed) + 1):
            for start in range(max(end - MAX_SEGMENT_LENGTH, 0), end + 1):
                if (start == 0) == is_first and (end == len(observed)) == is_last:
                    yield index, symbol, start, end, observed[start:end]


def _iter_posteriors(
    example: SpellingExample, compute_probability: EmissionModel
) -> Iterator[tuple[str, str, float]]:
    """Yield `(symbol, segment, posterior)` for each edge above 1e-4, by forward-backward."""
    edges = [
        (index, symbol, start, end, segment, compute_probability(symbol, segment))
        for index, symbol, start, end, segment in _iter_lattice_edges(example)
    ]
    final_state = example.final_state
    forward = defaultdict(float, {(0, 0): 1.0})
    backward = defaultdict(float, {final_state: 1.0})
    for index, _, start, end, _, probability in edges:
        forward[index + 1, end] += forward[index, start] * probability
    for index, symbol, start, end, segment, probability in reversed(edges):
        suffix_probability = backward[index + 1, end] * probability
        backward[index, start] += suffix_probability
        joint_probability = forward[index, start] * suffix_probability
        if joint_probability > 1e-4 * forward[final_state]:
            yield symbol, segment, joint_probability / forward[final_state]


def _find_viterbi_alignment(
    example: SpellingExample, compute_probability: EmissionModel
) -> Alignment:
    """Return the most probable alignment of `example`, or [] if it has none."""
    probabilities: dict[tuple[int, int], float] = {(0, 0): 1}
    alignments: dict[tuple[int, int], Alignment] = {(0, 0): []}
    for index, symbol, start, end, segment in _iter_lattice_edges(example):
        if (index, start) in probabilities:
            probability = probabilities[index, start] * compute_probability(symbol, segment)
            if probability > probabilities.get((index + 1, end), 0):
                probabilities[index + 1, end] = probability
                alignments[index + 1, end] = [*alignments[index, start], (symbol, segment)]
    return alignments.get(example.final_state, [])


def _add_keyboard_errors(rules: SubstitutionRules) -> None:
    """Add transpositions, and substitutions and insertions of adjacent QWERTY keys."""
    coordinates = {
        key: (y, x + y / 2) for y, row in enumerate(_KEYBOARD_ROWS) for x, key in enumerate(row)
    }
    for (key, (y, x)), (other_key, (other_y, other_x)) in product(coordinates.items(), repeat=2):
        probability = _TRANSPOSITION_PROBABILITY if key != other_key else 0
        rules[key + other_key][other_key + key] += probability
        # A key is adjacent to itself, which covers doubled letters.
        if abs(y - other_y) <= 1 and abs(x - other_x) <= 1:
            for segment in {other_key, key + other_key, other_key + key}:
                rules[key][segment] += _ADJACENT_KEY_PROBABILITY


def _add_phoneme_confusions(rules: SubstitutionRules) -> None:
    """Add to each phoneme the spellings of similar phonemes, scaled by a confusion probability."""
    original_rules = {phoneme: dict(rules[phoneme]) for phoneme in PHONEME_CODES.values()}
    confusions = [
        (pair[0], pair[1], _SIMILAR_PHONEME_PROBABILITY)
        for pair in map(encode_phonemes, _SIMILAR_PHONEMES.split(","))
    ]
    confusions += [(second, first, probability) for first, second, probability in confusions]
    confusions += [
        (first, second, _VOWEL_SUBSTITUTION_PROBABILITY)
        for first, second in product(VOWEL_CODES, repeat=2)
    ]
    for phoneme, confused_phoneme, confusion_probability in confusions:
        for segment, probability in original_rules[confused_phoneme].items():
            rules[phoneme][segment] += confusion_probability * probability


def _add_generic_edits(rules: SubstitutionRules) -> None:
    """Add the substitution, deletion and insertion of any letter, and letter reversals."""
    for unit in (*LETTERS, *PHONEME_CODES.values(), START_SYMBOL, END_SYMBOL):
        segments = rules[unit]
        if unit not in (START_SYMBOL, END_SYMBOL):
            segments[""] += _DELETION_PROBABILITY
            for letter in LETTERS:
                segments[letter] += _SUBSTITUTION_PROBABILITY
        for (segment, probability), letter in product(list(segments.items()), LETTERS):
            if len(segment) == 1 or (len(segment) == 2 and probability > 0.2):
                extended_segment = letter + segment if unit == END_SYMBOL else segment + letter
                segments[extended_segment] += probability * _INSERTION_PROBABILITY
    for segments in rules.values():
        for (segment, probability), letter in product(list(segments.items()), _LETTER_REVERSALS):
            if letter in segment and (probability > 0.01 or len(segment) == 1):
                mirrored_letter, reversal_probability = _LETTER_REVERSALS[letter]
                reversed_segment = segment.replace(letter, mirrored_letter)
                segments[reversed_segment] += probability * reversal_probability


def _encode_rules(rules: SubstitutionRules) -> dict[str, Integers]:
    """Return `rules` as three arrays.

    "costs" has one row per segment in "pieces" and one column per unit, both starting at index 1.
    "units" maps a unit's two ASCII codes to its column; the first is 0 for a one-symbol unit.
    """
    rules["\0"][""] = 1  # The NUL padding after a word always emits the empty segment.
    retained_segments = {
        segment
        for segments in rules.values()
        for segment, probability in segments.items()
        if len(segment) < 3 or probability > _MIN_LONG_SEGMENT_PROBABILITY
    }
    rows_by_segment = {segment: row for row, segment in enumerate(sorted(retained_segments), 1)}
    unit_columns = np.zeros((128, 128), np.uint16)
    probabilities = np.zeros((len(rows_by_segment) + 1, len(rules) + 1), np.float32)
    for column, (unit, segments) in enumerate(sorted(rules.items()), 1):
        unit_columns[tuple(unit.rjust(2, "\0").encode())] = column
        for segment in segments.keys() & retained_segments:
            probabilities[rows_by_segment[segment], column] = segments[segment]
    unit_columns[1:, 0] = 0
    return {
        "pieces": encode_lines(list(rows_by_segment)),
        "units": unit_columns,
        "costs": quantize_probabilities(probabilities),
    }


def quantize_probabilities(probabilities: np.ndarray) -> Integers:
    """Return negative log-probabilities as uint8, in units of 1 / COST_UNITS_PER_NAT nats."""
    log_probs = np.log(probabilities.clip(1e-30, 1))
    costs: Integers = np.rint(-COST_UNITS_PER_NAT * log_probs).clip(0, 255)
    return costs.astype(np.uint8)


def encode_lines(lines: Sequence[str]) -> Integers:
    """Return `lines` joined by newlines, as a uint8 array of UTF-8 bytes."""
    return np.frombuffer("\n".join(lines).encode(), np.uint8)
