"""Replaces the proofreader's analysis with regular expressions, so that no test needs weights."""

import re
from typing import NamedTuple

import numpy as np

from foreword.neural.distribution import ScoringRequest
from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.proofreader import Proofreader


class FindingRule(NamedTuple):
    """Each match of `pattern` is a finding, whose only fix is `fix`."""

    pattern: str
    fix: str
    kind: FindingKind = FindingKind.GRAMMAR
    is_sure: bool = False


class _FakeAnalysis(NamedTuple):
    findings: list[Finding]
    scoring_requests: list[ScoringRequest]

    def compute_findings(self, neural_scores=None):
        return self.findings


class FakeScoringClient:
    """Holds each scoring request until `send_responses` is called."""

    def __init__(self):
        self._callbacks = []

    def request_scores(self, requests, on_scores):
        self._callbacks.append(on_scores)

    def send_responses(self):
        callbacks, self._callbacks = self._callbacks, []
        for on_scores in callbacks:
            on_scores([np.zeros(2)])


def install_finding_rules(monkeypatch, *rules):
    def analyze_sentence(self, sentence, left_context="", is_thorough=False):
        yield
        findings = [
            Finding(*match.span(), (rule.fix,), rule.kind, _get_reason(rule.kind), rule.is_sure)
            for rule in rules
            for match in re.finditer(rule.pattern, sentence)
        ]
        findings.sort(key=lambda finding: finding.start)
        return _FakeAnalysis(findings, [ScoringRequest("", [sentence])])

    monkeypatch.setattr(Proofreader, "analyze_sentence", analyze_sentence)


def _get_reason(kind):
    return "A reason." if kind in (FindingKind.GRAMMAR, FindingKind.PUNCTUATION) else ""
