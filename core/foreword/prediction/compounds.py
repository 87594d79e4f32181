"""Merging of hyphenated candidates: compounds attested in the corpus, and generated ones."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from foreword.prediction.ranking import Candidate
from foreword_resources import read_word_list

_ATTESTED_WEIGHT = 0.4
"""Interpolation weight of the attested compounds. The neural model has the remaining weight."""
_MIN_NEURAL_PROBABILITY = 0.05
_MIN_PREFIX_LENGTH = 3


def merge_compounds(
    attested: list[Candidate], generated: Iterable[Candidate], part_prefix: str, is_neural: bool
) -> Iterator[Candidate]:
    """Yield the `attested` compounds and the plausible `generated` ones, in rank order.

    `part_prefix` is the input after the last hyphen. A generated compound is plausible if the
    neural model gives it _MIN_NEURAL_PROBABILITY. If `attested` is empty, it is also plausible if
    its last part is a productive suffix, or if `part_prefix` has _MIN_PREFIX_LENGTH letters.
    """
    attested_words = {candidate.word for candidate in attested}
    if is_neural:
        merged: Iterable[Candidate] = _interpolate_candidates(attested, generated)
    else:
        merged = chain(attested, generated)
    for candidate in merged:
        suffix = candidate.word.rpartition("-")[2]
        is_requested = len(part_prefix) >= _MIN_PREFIX_LENGTH or suffix in _load_compound_suffixes()
        if (
            candidate.word in attested_words
            or (is_neural and candidate.probability >= _MIN_NEURAL_PROBABILITY)
            or (is_requested and not attested)
        ):
            yield candidate


def _interpolate_candidates(
    attested: list[Candidate], generated: Iterable[Candidate]
) -> list[Candidate]:
    """Return the union, sorted by interpolated probability. Duplicates keep the attested text."""
    merged = {
        candidate.word: candidate._replace(probability=candidate.probability * _ATTESTED_WEIGHT)
        for candidate in attested
    }
    for candidate in generated:
        # Add the probability of a partial compound ("mother-in") to "mother-in-law".
        longer = (other for word, other in merged.items() if word.startswith(f"{candidate.word}-"))
        target = merged.get(candidate.word) or next(longer, candidate._replace(probability=0))
        probability = target.probability + candidate.probability * (1 - _ATTESTED_WEIGHT)
        merged[target.word] = target._replace(probability=probability)
    return sorted(merged.values(), key=lambda candidate: -candidate.probability)


@cache
def _load_compound_suffixes() -> frozenset[str]:
    return frozenset(read_word_list("compound_endings", "en_US"))
