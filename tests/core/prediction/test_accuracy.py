"""Accuracy regression tests. Each threshold is about 0.5 points below the measured percentage."""

from typing import NamedTuple

import pytest

from foreword import Predictor
from foreword.analysis.evaluation import evaluate_predictor
from foreword.prediction import components
from support.corpora import SAMPLE_PARAGRAPHS


class AccuracyThresholds(NamedTuple):
    """Minimum values of the evaluation metrics, in percent."""

    top3_accuracy: float
    keystroke_savings: float
    case_accuracy: float


NOVEL_THRESHOLDS = AccuracyThresholds(29.4, 52.1, 98.7)


def assert_thresholds_met(result, thresholds):
    assert result.top3_accuracy >= thresholds.top3_accuracy, result
    assert result.keystroke_savings >= thresholds.keystroke_savings, result
    assert result.case_accuracy >= thresholds.case_accuracy, result


def test_accuracy_on_a_novel_meets_the_thresholds(default_predictor):
    result = evaluate_predictor(default_predictor, SAMPLE_PARAGRAPHS, max_words=5000)
    assert_thresholds_met(result, NOVEL_THRESHOLDS)


def test_accuracy_without_the_embedding_model_is_below_the_thresholds(monkeypatch):
    monkeypatch.setattr(components, "load_embedding_model", lambda *_: None)
    with Predictor.open() as predictor:
        result = evaluate_predictor(predictor, SAMPLE_PARAGRAPHS, max_words=5000)
    assert result.top3_accuracy < NOVEL_THRESHOLDS.top3_accuracy
    assert result.keystroke_savings < NOVEL_THRESHOLDS.keystroke_savings


@pytest.mark.parametrize(
    ("dataset_name", "default_model_thresholds", "sample_model_thresholds"),
    [
        ("lines", AccuracyThresholds(25.3, 48.7, 98.5), AccuracyThresholds(29.0, 52.3, 98.1)),
        ("articles", AccuracyThresholds(30.1, 56.3, 98.8), AccuracyThresholds(30.7, 56.7, 98.7)),
    ],
    ids=["lines", "articles"],
)
def test_accuracy_on_held_out_text_meets_the_thresholds(
    corpus_directory, predictor, dataset_name, default_model_thresholds, sample_model_thresholds
):
    lines = (corpus_directory / f"dev-{dataset_name}.txt").read_text(encoding="utf-8").split("\n")
    is_default_model = predictor.model.info.words < 10**7
    thresholds = default_model_thresholds if is_default_model else sample_model_thresholds
    assert_thresholds_met(evaluate_predictor(predictor, lines, max_words=10_000), thresholds)
