"""Findings: the errors that the proofreader reports, with their spans and replacements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self, overload

MIN_SURE_PROBABILITY = 0.9


class LazyReplacements(Sequence[str]):
    """Replacements computed on first access, which takes tens of milliseconds and is rare."""

    def __init__(self, compute_replacements: Callable[[], list[str]]) -> None:
        self._compute_replacements = compute_replacements

    @cached_property
    def _replacements(self) -> list[str]:
        return self._compute_replacements()

    def __len__(self) -> int:
        return len(self._replacements)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._replacements[index]


class FindingKind(StrEnum):
    MISSPELLING = "misspelling"
    WRONG_WORD = "wrong word"
    SPACING = "spacing"
    REPEATED = "repeated"
    CAPITAL = "capital"
    GRAMMAR = "grammar"
    PUNCTUATION = "punctuation"


_MESSAGES = {
    FindingKind.MISSPELLING: "This may be misspelled.",
    FindingKind.WRONG_WORD: "This is a word, but probably not the one that you mean.",
    FindingKind.SPACING: "A space may be missing, or in the wrong place.",
    FindingKind.REPEATED: "This word is here twice.",
    FindingKind.CAPITAL: "This needs a capital letter.",
}


@dataclass(frozen=True)
class Finding:
    """An error in the span from `start` to `end` of a text."""

    start: int
    end: int
    """Exclusive. Both offsets count Unicode code points."""
    fixes: Sequence[str]
    """Replacements in rank order, cased for insertion. The sequence may be empty."""
    kind: FindingKind
    reason: str = ""
    """An explanation that replaces the default message of `kind`. Grammar edits all have one."""
    is_sure: bool = False
    """Whether the first fix is probable enough to be applied together with others."""

    @property
    def message(self) -> str:
        return self.reason or _MESSAGES[self.kind]

    def overlaps_finding(self, other: Finding) -> bool:
        return self.start < other.end and other.start < self.end

    def shift_offsets(self, delta: int) -> Self:
        return replace(self, start=self.start + delta, end=self.end + delta)
