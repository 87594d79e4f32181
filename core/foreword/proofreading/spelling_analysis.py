"""Classification of a sentence's suspected errors into findings, with optional neural rescoring.

An array of log-odds or probabilities has one value per row of `SuspectedError.features`: index 0
is for an unlisted correction, and index 1 + i is for correction i.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from foreword.neural.distribution import ScoringRequest
from foreword.proofreading.detector import Correction, SuspectedError
from foreword.proofreading.edit_categories import REPLACEMENT_CATEGORIES
from foreword.proofreading.features import FEATURE_NAMES
from foreword.proofreading.finding import MIN_SURE_PROBABILITY, Finding, FindingKind
from foreword.proofreading.neural_features import RescoredError, iter_rescoring_features
from foreword.proofreading.tagger_features import TaggerEvidence
from foreword.proofreading.tokens import Token
from foreword.spelling.mlp import Mlp
from foreword.text.casing import capitalize_word, detect_apostrophe_style
from foreword.text.replacement_filter import ReplacementFilter
from foreword.utils.arrays import Floats
from foreword_resources import PROOFREADER_MODEL_PATH

MAX_REPLACEMENT_COUNT = 5
_MIN_REAL_WORD_CORRECTION_PROBABILITY = 0.45
"""Threshold on a real word's top correction. A finding without a clear correction is not useful."""
_MIN_NON_WORD_ERROR_PROBABILITY = 0.6
"""Threshold on the total probability that a non-word is an error."""
_MIN_RELATIVE_REPLACEMENT_PROBABILITY = 0.01
"""Minimum probability of a real word's replacement, relative to the top correction."""
_SPLIT_LOG_ODDS_BONUS = 0.5
"""A split keeps every letter that the user typed, so it wins a near tie."""

_RESCORING_PROBABILITY_MARGIN = 0.025
"""An error is rescored only if the first classifier is further than this from 0 and from 1."""
_MIN_RESCORED_CORRECTION_PROBABILITY = 0.004
_MAX_RESCORED_CORRECTION_COUNT = 6
_RESCORING_RIGHT_CONTEXT_TOKENS = 3
# A correction above its threshold is applied to the context in which other errors are rescored.
_CONFIDENT_REAL_WORD_PROBABILITY = 0.8
_CONFIDENT_NON_WORD_PROBABILITY = 0.4


class ErrorClassifiers(NamedTuple):
    """The MLPs that map features to log-odds. recipes.proofreader.train fits them."""

    ngram: Mlp
    """For features without the tagger's columns: on the keystroke path, or without ONNX Runtime."""
    tagger: Mlp
    neural: Mlp

    @classmethod
    @cache
    def from_file(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(*(Mlp.from_arrays(name, arrays) for name in cls._fields))

    def save_to_file(self, path: Path) -> None:
        arrays: dict[str, Floats] = {}
        for name, mlp in self._asdict().items():
            arrays |= mlp.to_arrays(name)
        np.savez(path, allow_pickle=False, **arrays)


def to_probabilities(log_odds: Floats) -> Floats:
    """Return the softmax of `log_odds`, with an implicit 0 for "the observed word is correct"."""
    odds = np.exp(np.minimum(log_odds, 30))
    return np.array(odds / (1 + odds.sum()))


class SpellingAnalysis:
    """The suspected errors and the rule-based findings of one sentence."""

    def __init__(
        self,
        sentence: str,
        left_context: str,
        tokens: list[Token],
        suspected_errors: list[SuspectedError],
        rule_findings: list[Finding],
        replacement_filter: ReplacementFilter | None = None,
        evidence: TaggerEvidence | None = None,
    ) -> None:
        """`rule_findings` are reported without classification.

        `evidence` is given if the features of `suspected_errors` include the tagger's columns.
        """
        self._evidence = evidence
        self._sentence = sentence
        self._left_context = left_context
        self.tokens = tokens
        self.suspected_errors = suspected_errors
        self._rule_findings = rule_findings
        self._replacement_filter = replacement_filter

    @cached_property
    def log_odds(self) -> list[Floats]:
        """The log-odds against the observed word, per suspected error, before neural rescoring."""
        return list(map(self._classify_error, self.suspected_errors))

    @cached_property
    def classifiers(self) -> ErrorClassifiers:
        return ErrorClassifiers.from_file(PROOFREADER_MODEL_PATH)

    def compute_findings(
        self,
        neural_scores: Sequence[Floats] | None = None,
        min_probability: float = _MIN_REAL_WORD_CORRECTION_PROBABILITY,
    ) -> list[Finding]:
        """Return non-overlapping findings in order, with offsets relative to the sentence.

        `neural_scores` holds the neural model's log-probabilities for `scoring_requests`.
        `min_probability` is the threshold on the top correction of a real word.
        """
        log_odds = list(self.log_odds)
        if neural_scores:
            for index, features in self.compute_rescoring_features(neural_scores).items():
                log_odds[index] = self.classifiers.neural(features)
        filtered_errors = (
            self._filter_corrections(error, probabilities)
            for error, probabilities in zip(
                self.suspected_errors, map(to_probabilities, log_odds), strict=True
            )
            if error.is_certain or _is_likely_error(error, probabilities, min_probability)
        )
        findings = (
            self._create_finding(error, probabilities)
            for error, probabilities in filtered_errors
            if error.is_certain
            or not error.is_real_word
            or _is_likely_error(error, probabilities, min_probability)
        )
        return _remove_overlaps([*findings, *self._rule_findings])

    def compute_rescoring_features(self, neural_scores: Sequence[Floats]) -> dict[int, Floats]:
        """Return the neural classifier's features, keyed by index in `suspected_errors`."""
        errors = [
            RescoredError(
                self.suspected_errors[index], self.log_odds[index], corrections, request, scores
            )
            for (index, corrections), request, scores in zip(
                self.corrections_to_rescore.items(),
                self.scoring_requests,
                neural_scores,
                strict=True,
            )
        ]
        feature_matrices = iter_rescoring_features(errors, len(self.tokens))
        return dict(zip(self.corrections_to_rescore, feature_matrices, strict=True))

    @cached_property
    def corrections_to_rescore(self) -> dict[int, list[int]]:
        """Correction indices for the neural model, keyed by index in `suspected_errors`."""
        selected: dict[int, list[int]] = {}
        if self._evidence is None:  # The neural classifier's inputs include the tagger's columns.
            return selected
        for error_index, log_odds in enumerate(self.log_odds):
            probabilities = to_probabilities(log_odds)
            top_indices = (-probabilities[1:]).argsort()[:_MAX_RESCORED_CORRECTION_COUNT].tolist()
            correction_indices = [
                index
                for index in top_indices
                if probabilities[1 + index] > _MIN_RESCORED_CORRECTION_PROBABILITY
            ]
            if (
                correction_indices
                and probabilities.sum() > _RESCORING_PROBABILITY_MARGIN
                and probabilities[1:].max() < 1 - _RESCORING_PROBABILITY_MARGIN
            ):
                selected[error_index] = correction_indices
        return selected

    @cached_property
    def scoring_requests(self) -> list[ScoringRequest]:
        """One request per entry of `corrections_to_rescore`, with confident corrections applied."""
        findings = [
            self._create_finding(error, probabilities)
            for error, probabilities in zip(
                self.suspected_errors, map(to_probabilities, self.log_odds), strict=True
            )
            if _has_confident_correction(error, probabilities)
        ]
        confident_findings = _remove_overlaps(findings + self._rule_findings)
        return [
            self._create_request(self.suspected_errors[index], corrections, confident_findings)
            for index, corrections in self.corrections_to_rescore.items()
        ]

    def _classify_error(self, error: SuspectedError) -> Floats:
        if self._evidence is None:
            return self.classifiers.ngram(error.features)
        # The tagger cannot replace one word by two, so the n-gram classifier decides where its
        # best correction of a non-word is a split.
        is_split = [" " in correction.text for correction in error.corrections]
        if any(is_split) and not error.is_real_word:
            log_odds = self.classifiers.ngram(error.features[:, : len(FEATURE_NAMES)])
            log_odds[1:][is_split] += _SPLIT_LOG_ODDS_BONUS
            if is_split[log_odds[1:].argmax()]:
                return log_odds
        return self.classifiers.tagger(error.features)

    def _filter_corrections(
        self, error: SuspectedError, probabilities: Floats
    ) -> tuple[SuspectedError, Floats]:
        """Return `error` and `probabilities` without the corrections that the filter rejects."""
        if self._replacement_filter is None:
            return error, probabilities
        words = [token.text for token in self.tokens]
        texts = [correction.text for correction in error.corrections]
        allowed_texts = self._replacement_filter.filter_replacements(
            words[: error.token_index],
            words[error.token_index],
            dict(zip(texts, probabilities[1:].tolist(), strict=True)),
            words[error.token_index + 1 :],
            error.is_real_word,
        )
        indices = [index for index, text in enumerate(texts) if text in allowed_texts]
        corrections = [error.corrections[index] for index in indices]
        rows = [0, *(index + 1 for index in indices)]
        return error._replace(corrections=corrections), probabilities[rows]

    def _create_request(
        self, error: SuspectedError, correction_indices: list[int], findings: list[Finding]
    ) -> ScoringRequest:
        """Return a request for the observed token and its corrections, with `findings` applied."""
        token = self.tokens[error.token_index]
        last_index = min(error.token_index + _RESCORING_RIGHT_CONTEXT_TOKENS, len(self.tokens) - 1)
        end = self.tokens[last_index].end
        context = self._left_context + self._apply_corrections(0, token.start, findings)
        separator = " " if context.endswith(" ") and context.strip() else ""
        alternatives = [Correction(self._sentence[token.start : token.end], 1)]
        alternatives += [error.corrections[index] for index in correction_indices]
        continuations = [
            separator
            + self._match_style(alternative.text, token)
            + self._apply_corrections(self._get_end_offset(error, alternative), end, findings)
            for alternative in alternatives
        ]
        return ScoringRequest(context.rstrip(" "), continuations)

    def _apply_corrections(self, start: int, end: int, findings: list[Finding]) -> str:
        """Return the sentence from `start` to `end`, with each finding's top replacement."""
        parts: list[str] = []
        for finding in findings:
            if start <= finding.start and finding.end <= end and finding.fixes:
                parts += self._sentence[start : finding.start], finding.fixes[0]
                start = finding.end
        return "".join(parts) + self._sentence[start:end]

    def _create_finding(self, error: SuspectedError, probabilities: Floats) -> Finding:
        token = self.tokens[error.token_index]
        ranked_indices = (-probabilities[1:]).argsort().tolist()
        if not ranked_indices:
            return Finding(token.start, token.end, (), FindingKind.MISSPELLING)
        best = error.corrections[ranked_indices[0]]
        if error.is_real_word:
            kind = FindingKind.WRONG_WORD
            min_probability = float(_MIN_RELATIVE_REPLACEMENT_PROBABILITY * probabilities[1:].max())
        else:
            kind = FindingKind.MISSPELLING
            min_probability = 0
        corrections = (
            error.corrections[index]
            for index in ranked_indices
            if probabilities[1 + index] >= min_probability
        )
        replacements = dict.fromkeys(
            self._match_style(correction.text, token)
            for correction in corrections
            if correction.source_token_count == best.source_token_count
        )
        end = self._get_end_offset(error, best)
        observed_letters = "".join(self._sentence[token.start : end].lower().split())
        if observed_letters == best.text.lower().replace(" ", ""):
            kind = FindingKind.SPACING
        reason = ""
        if kind == FindingKind.WRONG_WORD and self._evidence and end == token.end:
            edit = self._evidence.classify_correction(token, best.text)
            if category := REPLACEMENT_CATEGORIES.get(edit):
                kind, reason = category.kind, category.reason
        fixes = tuple(replacements)[:MAX_REPLACEMENT_COUNT]
        is_sure = bool(probabilities[1:].max() > MIN_SURE_PROBABILITY)
        return Finding(token.start, end, fixes, kind, reason, is_sure)

    def _get_end_offset(self, error: SuspectedError, correction: Correction) -> int:
        return self.tokens[error.token_index + correction.source_token_count - 1].end

    def _match_style(self, replacement: str, token: Token) -> str:
        """Return `replacement` with the case of `token` and the text's apostrophe character."""
        observed = self._sentence[token.start : token.end]
        if observed.isupper() and (len(observed) > 1 or self._sentence.isupper()):
            replacement = replacement.upper()
        elif observed[0].isupper() and (observed != "I" or token.start == 0):
            replacement = capitalize_word(replacement)
        return replacement.replace("'", self._apostrophe)

    @cached_property
    def _apostrophe(self) -> str:
        return detect_apostrophe_style(f"{self._left_context} {self._sentence}.")


def _is_likely_error(error: SuspectedError, probabilities: Floats, min_probability: float) -> bool:
    if error.is_real_word:
        return bool(probabilities[1:].max(initial=0) > min_probability)
    return bool(probabilities.sum() > _MIN_NON_WORD_ERROR_PROBABILITY)


def _has_confident_correction(error: SuspectedError, probabilities: Floats) -> bool:
    threshold = (
        _CONFIDENT_REAL_WORD_PROBABILITY if error.is_real_word else _CONFIDENT_NON_WORD_PROBABILITY
    )
    return bool(probabilities[1:].max(initial=0) > threshold)


def _remove_overlaps(findings: list[Finding]) -> list[Finding]:
    """Return `findings` sorted by offset, omitting each one that overlaps a retained one.

    Among findings with the same start, the longest is retained, and then the first in the list.
    """
    retained = []
    end = 0
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.start >= end:
            end = finding.end
            retained.append(finding)
    return retained
