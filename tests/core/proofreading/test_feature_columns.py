"""Tests that the feature names match the feature matrices and the bundled weights."""

from foreword.proofreading.features import FEATURE_NAMES
from foreword.proofreading.neural_features import RESCORING_FEATURE_NAMES
from foreword.proofreading.spelling_analysis import ErrorClassifiers
from foreword.proofreading.tagger_features import TAGGER_FEATURE_NAMES
from foreword_resources import PROOFREADER_MODEL_PATH


def test_each_classifier_input_has_a_unique_name():
    classifiers = ErrorClassifiers.from_file(PROOFREADER_MODEL_PATH)
    assert len(set(FEATURE_NAMES)) == len(classifiers.ngram.hidden_weights)
    assert len({*FEATURE_NAMES, *TAGGER_FEATURE_NAMES}) == len(classifiers.tagger.hidden_weights)
    assert len(set(RESCORING_FEATURE_NAMES)) == len(classifiers.neural.hidden_weights)


def test_named_columns_hold_the_expected_values(default_predictor):
    proofreader = default_predictor.components.proofreader
    [(_, analysis)] = proofreader.iter_analyses("He is my frend.", is_thorough=False)
    [error] = [error for error in analysis.spelling.suspected_errors if not error.is_real_word]
    row = 1 + [correction.text for correction in error.corrections].index("friend")
    features = dict(zip((*FEATURE_NAMES, *TAGGER_FEATURE_NAMES), error.features[row], strict=True))
    assert features["length"] == len("frend")
    assert features["is_listed_correction"] == 1
    assert features["edit_distance"] == 1
    assert features["common_prefix_length"] == len("fr")
    assert features["is_join"] == 0
    assert features["tagger_log_prob_vs_best"] == 0
