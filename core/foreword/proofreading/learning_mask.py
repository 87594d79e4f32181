"""Masking of probable errors in a sentence, so that the user dictionary does not learn them."""

import re

from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.sentence_analysis import SentenceAnalysis
from foreword.text.tokenizer import UNKNOWN_TEXT

_MIN_CORRECTION_PROBABILITY = 0.15
"""A real word with a more probable correction is not learned. This is below the threshold for
a finding, because the surrounding sentences would often raise the probability."""
_MARKS = ".,?"
_WHITESPACE_PATTERN = re.compile(r"\s")


def find_real_word_errors(analysis: SentenceAnalysis) -> list[Finding]:
    """Return the probable errors other than non-words and capitals, which the learner handles."""
    findings = analysis.spelling.compute_findings(min_probability=_MIN_CORRECTION_PROBABILITY)
    if any(finding.kind == FindingKind.GRAMMAR for finding in findings):
        # An inflection of most words is a little probable, so it counts only if it is reported.
        reported = analysis.spelling.compute_findings()
        findings = [
            finding
            for finding in findings
            if finding.kind != FindingKind.GRAMMAR or finding in reported
        ]
    findings += analysis.grammar.find_suspected_errors()
    ignored_kinds = FindingKind.MISSPELLING, FindingKind.CAPITAL
    return [finding for finding in findings if finding.kind not in ignored_kinds]


def mask_sentence(sentence: str, analysis: SentenceAnalysis) -> str:
    """Return `sentence` with UNKNOWN_TEXT over each wrong word. The length is unchanged.

    The words beside a missing mark are valid, so they are kept. A line break replaces the space
    at a missing full stop, so that no n-gram crosses it.
    """
    characters = list(sentence)
    for finding in find_real_word_errors(analysis):
        source_text = sentence[finding.start : finding.end]
        if finding.kind == FindingKind.PUNCTUATION and _has_same_words(source_text, finding):
            masked_text = _WHITESPACE_PATTERN.sub("\n", source_text)
        else:
            masked_text = UNKNOWN_TEXT * len(source_text)
        for offset, character in enumerate(masked_text, finding.start):
            if character != sentence[offset]:
                characters[offset] = character
    return "".join(characters)


def _has_same_words(source_text: str, finding: Finding) -> bool:
    source_words, fix_words = (
        [word.rstrip(_MARKS) for word in text.lower().split()]
        for text in (source_text, finding.fixes[0])
    )
    return source_words == fix_words
