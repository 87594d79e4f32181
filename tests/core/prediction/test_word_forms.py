"""Tests of candidates for hyphenated compounds, quoted speech and hashtags."""

import pytest

from foreword.prediction import hashtags
from support.corpora import suggest_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my father-in-l", {"father-in-law"}),
        ("my sister-in-", {"sister-in-law", "sister-in-law's", "sister-in-laws"}),
        ("It is up-to-d", {"up-to-date"}),
        ("a well-kno", {"well-known"}),
        ("a walrus-li", {"walrus-like"}),
    ],
)
def test_only_valid_compounds_are_suggested(predictor, text, expected):
    suggestions = set(suggest_words(predictor, text, 9))
    assert suggestions
    assert suggestions <= expected | {f"{word}'s" for word in expected}


def test_unseen_compound_requires_a_three_letter_prefix(default_predictor):
    assert "walrus-hunting" not in suggest_words(default_predictor, "a walrus-hu", 9)
    assert "walrus-hunting" in suggest_words(default_predictor, "a walrus-hun", 9)


@pytest.mark.parametrize(
    "text", ["She asked, “", 'Then Tom shouted, "', "He said: ‘", 'My mum said "', "She asked, “w"]
)
def test_first_word_of_quoted_speech_is_capitalized(predictor, text):
    suggestions = suggest_words(predictor, text)
    assert len(suggestions) == 5
    assert all(word[0].isupper() for word in suggestions)
    assert {"Said", "Asked"}.isdisjoint(suggestions)


@pytest.mark.parametrize("text", ["“Yes,” ", '"Yes," ', "“Yes,” she said, “b", "It is called a “s"])
def test_other_quotation_contexts_do_not_force_capitalization(default_predictor, text):
    assert suggest_words(default_predictor, text)[0].islower()


def test_rare_concatenated_phrases_are_not_suggested(build_predictor, monkeypatch):
    monkeypatch.setattr(hashtags, "_MIN_BRAND_FREQUENCY", 0.01)
    rare_words = ["SaturdayStudySkills", "FridayFollow", "Thingsilove", "McQuorvix"]
    text = "We like the things I love in QuorvixWorks.\n" * 100
    predictor = build_predictor(text + "".join(f"We like {word} now.\n" * 3 for word in rare_words))
    suggested_words = [
        word
        for word in [*rare_words, "QuorvixWorks"]
        if word in suggest_words(predictor, f"We like {word[:6]}")
    ]
    assert suggested_words == ["McQuorvix", "QuorvixWorks"]


@pytest.mark.parametrize("text", ["Saturday", "FridayF", "iloveyo"])
def test_hashtags_are_not_suggested_as_completions(predictor, text):
    hashtag_words = {"saturdaystudyskills", "fridayfollow", "iloveyou"}
    assert hashtag_words.isdisjoint(map(str.lower, suggest_words(predictor, text, 30)))
