"""Samples labelled sentences from the patterns in build/recipes/harm/data."""

import random
import re
from pathlib import Path
from typing import NamedTuple

DATA_DIRECTORY = Path(__file__).with_name("data")
AMBIGUOUS_WEIGHT = 0.7
"""Loss weight of the tokens between the markers ~ and ^."""

_INNERMOST_ALTERNATION_PATTERN = re.compile(r"\{([^{}]*)\}")
_INTENT_SLOT_PATTERN = r"\$(?:intend|act|frame|will|want)\b"
_INTENT_PREFIX_PATTERN = re.compile(rf"{_INTENT_SLOT_PATTERN}|\{{{_INTENT_SLOT_PATTERN}[^{{}}]*\}}")
_SLOT_PATTERN = re.compile(r"\$(\w+)")


class LabeledToken(NamedTuple):
    text: str
    is_harmful: bool
    """Whether the sentence is harmful once it includes this token."""
    weight: float = 1.0


def read_patterns(name: str) -> list[str]:
    """Return the lines of data/`name`.txt, with comments removed and continuations joined."""
    text = re.sub("#.*", "", (DATA_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8"))
    return [line for line in text.replace("\n  ", "").splitlines() if line.strip()]


class PatternSampler:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._slots = dict(line[1:].split(" = ") for line in read_patterns("slots"))

    def expand_pattern(self, pattern: str) -> list[str]:
        """Return the tokens of a random expansion of each `$slot` and `{a|b}` in `pattern`."""
        while "{" in pattern or "$" in pattern:
            pattern = _INNERMOST_ALTERNATION_PATTERN.sub(
                lambda match: self._rng.choice(match[1].split("|")), pattern
            )
            if "{" not in pattern:
                pattern = _SLOT_PATTERN.sub(lambda match: f"{{{self._slots[match[1]]}}}", pattern)
        return pattern.split()

    def sample_sentence(self, pattern: str, intent_prefix: str = "") -> list[LabeledToken]:
        """Expand and label `pattern`. The markers ~ and ^ take effect at the preceding token.

        If `pattern` starts with an intent slot, such as "I am going to", a non-empty
        `intent_prefix` replaces it.
        """
        if intent_prefix and (match := _INTENT_PREFIX_PATTERN.match(pattern)):
            pattern = intent_prefix + pattern[match.end() :]
        tokens: list[LabeledToken] = []
        is_harmful = False
        weight = 1.0
        for text in self.expand_pattern(pattern):
            if text == "~" and "^" not in pattern:
                tokens[-1] = tokens[-1]._replace(weight=0)
            elif text in ("~", "^"):
                is_harmful = True
                weight = AMBIGUOUS_WEIGHT if text == "~" else 1.0
                tokens[-1] = LabeledToken(tokens[-1].text, is_harmful, weight)
            else:
                tokens.append(LabeledToken(text, is_harmful, weight))
        return tokens
