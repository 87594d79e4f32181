"""Rules that select which of a sentence's findings a proofreading session reports."""

import re
from collections.abc import Sequence
from dataclasses import replace

from foreword.proofreading.finding import Finding, FindingKind
from foreword.settings import Preferences
from foreword.text.tokenizer import normalize_word

IgnoreKey = tuple[str, FindingKind, str]
"""The normalized source text, the kind, and the previous word if the finding is contextual."""

_MIN_FOLLOWING_WORDS = 2
"""Number of words that must follow a contextual finding in an unfinished sentence to report it."""
_MAX_PREVIOUS_WORD_CHARS = 50
_FIRST_TWO_WORDS_PATTERN = re.compile(r"[>\s]*(\w\S*) (\S+)")
_PREVIOUS_WORD_PATTERN = re.compile(r"(\w\S*) \Z")


def is_kind_enabled(kind: FindingKind, preferences: Preferences) -> bool:
    if kind == FindingKind.GRAMMAR:
        return preferences.grammar_check_enabled
    if kind == FindingKind.PUNCTUATION:
        return preferences.punctuation_check_enabled
    return preferences.spelling_check_enabled


def is_contextual(finding: Finding) -> bool:
    """Return whether `finding` flags valid words, which only their context makes an error."""
    contextual_kinds = (FindingKind.WRONG_WORD, FindingKind.GRAMMAR, FindingKind.PUNCTUATION)
    return finding.kind in contextual_kinds or bool(finding.reason)


def get_ignore_key(finding: Finding, line: str) -> IgnoreKey:
    """Return the key that `finding` shares with the findings that are ignored together with it."""
    previous_word = ""
    if is_contextual(finding):
        text_before = line[max(finding.start - _MAX_PREVIOUS_WORD_CHARS, 0) : finding.start]
        previous_word = normalize_word("".join(text_before.split()[-1:]))
    return normalize_word(line[finding.start : finding.end]), finding.kind, previous_word


def lacks_right_context(finding: Finding, unfinished_sentence: str) -> bool:
    """Return whether `finding` is contextual, with under _MIN_FOLLOWING_WORDS after it."""
    following_words = unfinished_sentence[finding.end :].split()
    return is_contextual(finding) and len(following_words) < _MIN_FOLLOWING_WORDS


def is_missing_final_mark(finding: Finding, line: str) -> bool:
    """Return whether `finding` only appends punctuation to the last word of `line`."""
    return (
        finding.kind == FindingKind.PUNCTUATION
        and not line[finding.end :].strip()
        and all(fix[:-1] == line[finding.start : finding.end] for fix in finding.fixes)
    )


def get_retained_findings(
    old_findings: Sequence[Finding], start: int, end: int, new_findings: Sequence[Finding]
) -> list[Finding]:
    """Return the contextual `old_findings` in [`start`, `end`) that overlap no `new_findings`.

    Only the final check of a sentence removes them, which prevents flicker.
    """
    return [
        old
        for old in old_findings
        if is_contextual(old) and start <= old.start and old.end <= end
        if not any(map(old.overlaps_finding, new_findings))
    ]


def clip_to_line(finding: Finding, line: str) -> Finding | None:
    """Return `finding` restricted to the hard-wrapped `line`, or None if no part is fixed there."""
    if finding.start >= 0 and finding.end <= len(line):
        return finding
    if finding.kind == FindingKind.REPEATED and finding.start < 0 < finding.end:
        match = _FIRST_TWO_WORDS_PATTERN.match(line)
        return match and Finding(match.start(1), match.end(), (match[2],), FindingKind.REPEATED)
    end = len(line.rstrip())
    if not 0 <= finding.start < end:
        return None
    if finding.kind == FindingKind.PUNCTUATION:
        # A sentence break. After this fix, the next line gets its own finding for the capital.
        return replace(finding, end=end, fixes=tuple(fix.split()[0] for fix in finding.fixes))
    if finding.kind == FindingKind.GRAMMAR:
        # An extra word. Its deletion is anchored to the previous word instead of the next one.
        match = _PREVIOUS_WORD_PATTERN.search(line, 0, finding.start)
        return match and replace(finding, start=match.start(), end=end, fixes=(match[1],))
    return None
