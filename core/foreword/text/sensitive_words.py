"""The filter for sensitive words, which are suggested only after the user types their prefix.

The rules are in foreword_resources/delicate, and docs/filter.md specifies their syntax.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from foreword.text.contractions import expand_contractions
from foreword.text.tokenizer import normalize_word
from foreword_resources import read_statements, read_word_list

SEVERE_CLASS = "@grave"
"""Class of the words that the replacement filter treats as sensitive in every context."""
OBSCENE_CLASS = "@obscene"
"""Class of the words for which the replacement filter uses its lowest probability ratio."""

_MIN_PREFIX_LENGTH = 3
"""Number of matching initial letters after which a sensitive word is no longer suppressed."""
_MIN_MISSPELLING_LENGTH = 5
"""Minimum length of a misspelling that identifies a word. Shorter ones match too many words."""
_MIN_ROOT_LENGTH = 3
"""Minimum number of letters in a wildcard entry, such as "root*"."""
_MIN_STEM_LENGTH = 4
"""Minimum stem length for suffixes other than "s". It prevents "her" from matching "herring"."""
_ANY_LABEL = "..."
_CONTENT_LABEL = "<content>"
_NAME_LABEL = "<name>"
_SEPARATOR_PATTERN = re.compile("[- ]")

Labels = frozenset[str]
"""A set of entries in the rule syntax. A word's labels are all the entries that match it."""


class _RuleStep(NamedTuple):
    """An element of a rule's context pattern, which matches a word with any of `labels`."""

    labels: Labels
    is_repeated: bool
    """Whether the step matches zero or more words instead of exactly one."""


class _SuppressionRule(NamedTuple):
    """A rule that suppresses `suppressed_labels` after a context that ends with `steps`."""

    steps: list[_RuleStep]
    suppressed_labels: list[str]


class SensitiveWordFilter:
    """Matcher for the sensitive-word rules of `language`."""

    def __init__(self, language: str) -> None:
        self._classes_by_member: dict[str, list[str]] = defaultdict(list)
        self._rules: list[tuple[_SuppressionRule, Labels]] = []
        """Each rule, with the labels that can match the last word of its context."""
        self._always_suppressed: Labels = frozenset()
        self._inflection_suffixes: tuple[str, ...] = ()
        self._literal_words: set[str] = set()
        for statement in read_statements("delicate", language):
            self._parse_statement(statement)
        self._stop_words = frozenset(read_word_list("stop_words", language))
        self._referenced_labels = self._always_suppressed.union(
            (SEVERE_CLASS, OBSCENE_CLASS),
            *(rule.suppressed_labels for rule, _ in self._rules),
            *(step.labels for rule, _ in self._rules for step in rule.steps),
        )
        entries = self._referenced_labels.union(self._classes_by_member)
        self._wildcard_prefixes = tuple(entry[:-1] for entry in entries if entry.endswith("*"))
        self._wildcard_suffixes = tuple(entry[1:] for entry in entries if entry.startswith("*"))
        self._intern_labels: Callable[[Labels], Labels] = cache(lambda labels: labels)
        self._get_labels = lru_cache(maxsize=10_000)(self._compute_labels)
        self._get_candidate_rules = cache(self._find_candidate_rules)
        self._get_suppressed_labels = lru_cache(maxsize=64)(self._compute_suppressed_labels)

    def is_suppressed(self, word: str, prefix: str, context: Sequence[str]) -> bool:
        """Return whether `word` is sensitive after `context` and not identified by `prefix`.

        `word` is normalized. Each part of a compound is checked separately.
        """
        preceding_tokens = tuple(context)
        part_offset = 0
        is_single_part = word.isalpha() or word in self._literal_words
        for part in [word] if is_single_part else _SEPARATOR_PATTERN.split(word):
            suppressed_labels = self._get_suppressed_labels(preceding_tokens)
            if not suppressed_labels.isdisjoint(self._get_labels(part)):
                part_prefix = _SEPARATOR_PATTERN.sub("", normalize_word(prefix))[part_offset:]
                if not _is_identified_by_prefix(part, part_prefix):
                    return True
            preceding_tokens = (*preceding_tokens, part)
            part_offset += len(part)
        return False

    def is_in_class(self, word: str, class_name: str) -> bool:
        return class_name in self._get_labels(word)

    def is_content_word(self, word: str) -> bool:
        return normalize_word(word) not in self._stop_words

    def _parse_statement(self, statement: list[str]) -> None:
        match statement:
            case ["+", *suffixes]:
                self._inflection_suffixes = tuple(suffixes)
            case ["!", *words]:
                self._literal_words.update(words)
            case [class_name, "=", *members]:
                for member in members:
                    self._classes_by_member[member].append(class_name)
            case [">", *labels]:
                self._always_suppressed |= set(labels)
            case _:
                arrow_index = statement.index(">")
                steps = list(map(_parse_step, statement[:arrow_index]))
                last_required_index = max(
                    index for index, step in enumerate(steps) if not step.is_repeated
                )
                final_steps = steps[last_required_index:]
                final_labels = frozenset().union(*(step.labels for step in final_steps))
                rule = _SuppressionRule(steps, statement[arrow_index + 1 :])
                self._rules.append((rule, final_labels))

    def _compute_suppressed_labels(self, context: tuple[str, ...]) -> Labels:
        words = expand_contractions(
            [part for token in context for part in token.split("-") if part]
        )
        word_labels = list(map(self._get_labels, words))
        context_labels = frozenset().union(*word_labels)
        rules = self._get_candidate_rules(word_labels[-1]) if word_labels else ()
        label_lists = [
            suppressed_labels
            for steps, suppressed_labels in rules
            if not context_labels.isdisjoint(steps[0].labels) and _matches_steps(word_labels, steps)
        ]
        if not label_lists:
            return self._always_suppressed
        return self._always_suppressed.union(*label_lists)

    def _find_candidate_rules(self, labels: Labels) -> list[_SuppressionRule]:
        """Return the rules whose last step matches `labels`, which excludes most rules."""
        return [rule for rule, final_labels in self._rules if not labels.isdisjoint(final_labels)]

    def _compute_labels(self, token: str) -> Labels:
        word = normalize_word(token).removesuffix("'s").rstrip(".")
        labels = [_ANY_LABEL, word]
        if word not in self._literal_words:
            labels += self._iter_stems(word)
            if word.startswith(self._wildcard_prefixes) or word.endswith(self._wildcard_suffixes):
                for length in range(_MIN_ROOT_LENGTH, len(word) + 1):
                    labels += (f"{word[:length]}*", f"*{word[-length:]}")
        if word not in self._stop_words:
            labels += [_CONTENT_LABEL, _NAME_LABEL] if token[:1].isupper() else [_CONTENT_LABEL]
        # The list is extended during iteration, because a class may be a member of another class.
        for label in labels:
            labels += self._classes_by_member.get(label, ())
        # Interning saves memory, because most words have identical label sets.
        return self._intern_labels(self._referenced_labels.intersection(labels))

    def _iter_stems(self, word: str) -> Iterator[str]:
        """Yield the possible stems of `word`. Most are not valid words, and match no entry."""
        if word.endswith("s") and len(word) == _MIN_STEM_LENGTH:
            yield word[:-1]
        for suffix in filter(word.endswith, self._inflection_suffixes):
            stem = word.removesuffix(suffix)
            stems = [stem]
            if stem.endswith("i"):
                stems.append(stem[:-1] + "y")
            if suffix[0] in "ei":
                stems.append(stem[:-1] if stem[-1:] == stem[-2:-1] else stem)
                stems.append(stem + "e")
            yield from (stem for stem in stems if len(stem) >= _MIN_STEM_LENGTH)


def _parse_step(text: str) -> _RuleStep:
    labels = frozenset(text.strip("()").split("|"))
    return _RuleStep(labels, is_repeated=text[0] == "(" or text == _ANY_LABEL)


def _matches_steps(word_labels: list[Labels], steps: list[_RuleStep]) -> bool:
    """Return whether `steps` match a suffix of `word_labels`, which has one label set per word."""
    ends = {len(word_labels)}
    for labels, is_repeated in reversed(steps):
        if is_repeated:
            for end in range(max(ends), 0, -1):
                if end in ends and not labels.isdisjoint(word_labels[end - 1]):
                    ends.add(end - 1)
        else:
            ends = {end - 1 for end in ends if end and not labels.isdisjoint(word_labels[end - 1])}
            if not ends:
                return False
    return True


def _is_identified_by_prefix(word: str, prefix: str) -> bool:
    """Return whether `prefix` has the initial letters of `word`, or is a long misspelling of it."""
    if prefix.startswith(word[:_MIN_PREFIX_LENGTH]):
        return True
    return len(prefix) >= _MIN_MISSPELLING_LENGTH and prefix[0] == word[0]
