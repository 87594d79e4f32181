"""Build options and their validation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from foreword.errors import ForewordError
from foreword.languages import DEFAULT_LANGUAGE, LANGUAGES
from foreword.ngram.format import KATZ, KNESER_NEY, MAX_ORDER
from foreword.text.tokenizer import normalize_word
from foreword.user_dictionary.word_list_parser import format_skipped_entries, read_word_list

SMOOTHING_METHODS = (KNESER_NEY, KATZ)
MODEL_ORDERS = range(2, MAX_ORDER + 1)
_MAX_PROFANITY_LIST_BYTES = 10**6


class _PruningTier(NamedTuple):
    max_token_count: float
    min_counts: tuple[int, int, int, int]
    max_unpruned_total: int


_PRUNING_TIERS = (
    _PruningTier(35_000_000, (1, 1, 1, 1), 0),
    _PruningTier(70_000_000, (1, 1, 1, 2), 0),
    _PruningTier(140_000_000, (1, 1, 2, 2), 8),
    _PruningTier(300_000_000, (1, 1, 2, 2), 0),
    _PruningTier(math.inf, (1, 2, 3, 3), 0),
)
"""Default pruning thresholds by corpus size. Each tier keeps the model under 300 MB."""


@dataclass(frozen=True)
class Options:
    """The parameters of a build. Invalid values raise ForewordError."""

    language: str = DEFAULT_LANGUAGE
    sample: float = 1.0
    """Fraction of the lines to use."""
    seed: int = 1
    least_counts: tuple[int, int, int, int] | None = None
    """Minimum n-gram count for each order. If None, the corpus size selects a pruning tier."""
    spared_total: int = 0
    """With `least_counts`: a trigram context whose total is at most this value is not pruned."""
    smoothing: str = KNESER_NEY
    order: int = MAX_ORDER
    expand_contractions: bool = False
    profanity: tuple[str, ...] = ()
    """Words to filter from suggestions, in addition to the language's bundled list."""
    known_words: Mapping[str, int] = field(default_factory=dict)
    """Cased dictionary words, each mapped to a pseudo-count that its unigram weight gains."""
    block_size: int = 1024
    """Successors per block. Larger blocks compress better, and smaller ones decode faster."""
    threads: int | None = None
    """Thread count, or None for one per core. It does not affect the output."""

    def __post_init__(self) -> None:
        if self.language not in LANGUAGES:
            raise ForewordError(f"The language must be one of {', '.join(LANGUAGES)}.")
        if not 0 < self.sample <= 1:
            raise ForewordError("The sample must be more than 0 and at most 1.")
        if self.seed < 0:
            raise ForewordError("The seed must not be negative.")
        if self.smoothing not in SMOOTHING_METHODS:
            raise ForewordError(f"The smoothing must be {KNESER_NEY} or {KATZ}.")
        if self.order not in MODEL_ORDERS:
            raise ForewordError(f"The highest order must be from 2 to {MAX_ORDER}.")
        if self.expand_contractions and self.language != DEFAULT_LANGUAGE:
            raise ForewordError("Contractions can be expanded in English only.")
        counts = self.least_counts
        if counts and (
            len(counts) != MAX_ORDER or counts[0] != 1 or list(counts) != sorted(counts)
        ):
            raise ForewordError(
                f"least_counts must be {MAX_ORDER} non-decreasing integers that start at 1, "
                f"not {counts}."
            )

    def get_pruning_thresholds(self, token_count: int) -> tuple[tuple[int, ...], int]:
        """Return `(min_counts, max_unpruned_total)` for a corpus of `token_count` tokens."""
        if self.least_counts:
            return self.least_counts[: self.order], self.spared_total
        tier = next(tier for tier in _PRUNING_TIERS if token_count <= tier.max_token_count)
        return tier.min_counts[: self.order], tier.max_unpruned_total


def expand_min_count(min_count: int | None) -> tuple[int, int, int, int] | None:
    """Return `Options.least_counts` for a single threshold. Unigrams are never pruned."""
    return (1, min_count, min_count, min_count) if min_count else None


def read_profanity_list(path: Path, encoding: str | None = None) -> tuple[tuple[str, ...], str]:
    """Return the words for `Options.profanity`, and a warning about skipped entries or ""."""
    words, skipped_entries = read_word_list(path, encoding, _MAX_PROFANITY_LIST_BYTES)
    return tuple(sorted(set(map(normalize_word, words)))), format_skipped_entries(skipped_entries)
