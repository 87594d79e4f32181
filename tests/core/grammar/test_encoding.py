"""Tests for the tagger's input encoding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.grammar.encoding import NGRAM_COUNT, WordFlag, encode_ngrams, encode_sentence


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dogs bark.", [("dogs", WordFlag.CAPITALIZED), ("bark", WordFlag.PERIOD)]),
        (
            "BBC, iPad?",
            [
                ("bbc", WordFlag.ALL_CAPS | WordFlag.COMMA),
                ("ipad", WordFlag.INNER_CAPITAL | WordFlag.QUESTION_MARK),
            ],
        ),
        ("“don’t”", [("don't", WordFlag.QUOTE_BEFORE | WordFlag.QUOTE_AFTER)]),
        (
            "well-known",
            [
                ("well", WordFlag.HYPHEN | WordFlag.JOINED_TO_NEXT),
                ("known", WordFlag.JOINED_TO_PREVIOUS),
            ],
        ),
        ("(42)", [("<number>", WordFlag.BRACKET_BEFORE | WordFlag.BRACKET_AFTER)]),
    ],
)
def test_case_and_punctuation_become_flags(text, expected):
    assert [(word.form, word.flags) for word in encode_sentence(text)] == expected


@given(st.text("ab AB.,'’-1é😀\n\"", max_size=40))
def test_word_spans_are_ordered_and_ngram_ids_are_in_range(text):
    words = encode_sentence(text)
    assert bool(words) == bool(text.strip())
    previous_end = 0
    for word in words:
        assert previous_end <= word.start < word.end <= len(text)
        previous_end = word.end
        assert 0 < encode_ngrams([word.form]).max() < NGRAM_COUNT
