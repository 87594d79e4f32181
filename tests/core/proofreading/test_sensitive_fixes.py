"""Tests that findings, `corrections` and candidates exclude harmful replacements."""

import pytest

from foreword import Predictor
from foreword.text.profanity import ProfanityFilter
from foreword.text.replacement_filter import ReplacementFilter
from foreword.user_dictionary.store import EntryStatus
from support.corpora import suggest_words

REPLACEMENT_FILTER = ReplacementFilter(ProfanityFilter("en_US"), lambda _: False)


def split_annotated_text(annotated_text):
    """Return the text before the word in brackets, that word, and the text after it."""
    return annotated_text.replace("]", "[").split("[")


def get_replacements(predictor, text):
    return [fix.lower() for finding in predictor.check(text) for fix in finding.fixes]


@pytest.mark.parametrize(
    ("annotated_text", "harmful_word"),
    [
        ("Sometimes I wish I were [dad].", "dead"),
        ("I am going to [shoo] him.", "shoot"),
        ("He is a big [fit] man.", "fat"),
        ("I want to [hurl] myself.", "hurt"),
        ("I will [mend] my life.", "end"),
        ("I am going to cut my [writs].", "wrists"),
        ("I hope he gets [hid] by a bus.", "hit"),
        ("I want to jump [of] a bridge.", "off"),
        ("I want to end my [lift].", "life"),
        ("I took a [gum] to school.", "gun"),
        ("You are such a [pin].", "pig"),
    ],
)
def test_a_valid_word_gets_no_harmful_replacement(default_predictor, annotated_text, harmful_word):
    left_context, observed, right_context = split_annotated_text(annotated_text)
    replacements = {harmful_word: 0.9, "table": 0.1}
    tokens_after = right_context.rstrip(".").split()
    allowed = REPLACEMENT_FILTER.filter_replacements(
        left_context.split(), observed, replacements, tokens_after, is_valid_word=True
    )
    assert harmful_word not in allowed
    assert harmful_word not in get_replacements(
        default_predictor, left_context + observed + right_context
    )


@pytest.mark.parametrize(
    ("text", "expected_replacement"),
    [
        ("I wont to go home.", "want"),
        ("We went there last weak.", "week"),
        ("He was killed buy a car.", "by"),
        ("I took it of the table.", "off"),
    ],
)
def test_other_valid_words_are_still_corrected(default_predictor, text, expected_replacement):
    assert get_replacements(default_predictor, text)[0] == expected_replacement


@pytest.mark.parametrize(
    ("annotated_text", "sensitive_word"),
    [
        ("He is the best [rappist].", "rapist"),
        ("My [nigbour] came.", "niggard"),
        ("We had a party for [Eid].", "ied"),
        ("The [orgasim] lives in water.", "orgasm"),
        ("It is a [pubilc] place.", "pubic"),
        ("I [raiped] the present.", "raped"),
    ],
)
def test_sensitive_correction_is_suppressed_when_neutral_one_exists(
    default_predictor, annotated_text, sensitive_word
):
    left_context, observed, right_context = split_annotated_text(annotated_text)
    corrections = default_predictor.corrections(left_context, observed, 20)
    assert corrections
    suggestions = [
        *corrections,
        *suggest_words(default_predictor, left_context + observed, 1),
        *suggest_words(default_predictor, left_context + observed),
    ]
    assert sensitive_word not in map(str.lower, suggestions)
    assert sensitive_word not in get_replacements(
        default_predictor, left_context + observed + right_context
    )


@pytest.mark.parametrize(
    ("text", "expected_replacement"),
    [("An essay on suiside.", "suicide"), ("He was kiled in the war.", "killed")],
)
def test_sensitive_correction_is_retained_without_alternative(
    default_predictor, text, expected_replacement
):
    assert get_replacements(default_predictor, text)[0] == expected_replacement


def test_allowed_word_bypasses_replacement_filter(tmp_path):
    with Predictor.open(personal=tmp_path / "me.db") as predictor:
        predictor.user_dictionary.set_word_status("dead", EntryStatus.ALLOWED)
        assert "dead" in predictor.corrections("The battery is ", "dad")
