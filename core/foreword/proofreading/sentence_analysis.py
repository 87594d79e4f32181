"""The combined spelling and grammar analysis of one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from foreword.neural.distribution import ScoringRequest
from foreword.proofreading.edit_categories import AGREEMENT
from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.grammar_analysis import GrammarAnalysis
from foreword.proofreading.spelling_analysis import SpellingAnalysis
from foreword.utils.arrays import Floats


@dataclass(frozen=True)
class SentenceAnalysis:
    spelling: SpellingAnalysis
    grammar: GrammarAnalysis = field(default_factory=GrammarAnalysis)

    @classmethod
    def from_findings(cls, findings: list[Finding]) -> Self:
        """Return an analysis that reports `findings` and needs no neural scores."""
        return cls(SpellingAnalysis("", "", [], [], findings))

    @property
    def scoring_requests(self) -> list[ScoringRequest]:
        return self.spelling.scoring_requests + self.grammar.scoring_requests

    def compute_findings(self, neural_scores: Sequence[Floats] | None = None) -> list[Finding]:
        """Return non-overlapping findings in order, with offsets relative to the sentence.

        `neural_scores` holds the neural model's log-probabilities for `scoring_requests`.
        """
        spelling_scores = grammar_scores = None
        if neural_scores:
            spelling_count = len(self.spelling.scoring_requests)
            spelling_scores = neural_scores[:spelling_count]
            grammar_scores = neural_scores[spelling_count:]
        spelling_findings = self.spelling.compute_findings(spelling_scores)
        grammar_findings = [
            finding
            for finding in self.grammar.compute_findings(grammar_scores)
            if not any(map(finding.overlaps_finding, spelling_findings))
        ]
        findings = _remove_rival_subjects(spelling_findings + grammar_findings)
        return sorted(findings, key=lambda finding: finding.start)


def _remove_rival_subjects(findings: list[Finding]) -> list[Finding]:
    """Omit each grammar finding that directly precedes an agreement finding.

    The two analyses can each blame one word of "they was". Changing the verb keeps the meaning.
    If the other word is still wrong, the next check reports it.
    """
    verb_starts = {finding.start for finding in findings if finding.reason == AGREEMENT.reason}
    return [
        finding
        for finding in findings
        if not (finding.kind == FindingKind.GRAMMAR and finding.end + 1 in verb_starts)
    ]
