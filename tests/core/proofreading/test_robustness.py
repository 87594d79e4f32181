"""Tests that arbitrary text raises no exception, and that findings have valid spans."""

import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword import Predictor
from foreword.proofreading.detector import ErrorDetector
from foreword.text.tokenizer import APOSTROPHES
from support.logs import read_log
from support.proofreading import apply_top_replacements

FRAGMENTS = [
    *("the", "a", "I", "i", "see", "you", "morrow", "dogs", "frend", "teh", "don", "t", "s"),
    *("ing", "Tadhg", "USA", "et", "al", "ft", "her", "42"),
    *"0238éßİﬁЖя你😀ʼع\u0301\u200d\xad\0\x92",
    *".,;:!?'’\"“()[]{}<>-–/\\@#$%&*_`~+=",
    *[" "] * 30,
    *["\n", "\r\n", "\t", "\xa0", "\u2028"],
]
mixed_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


class RaisingHandler(logging.Handler):
    def emit(self, record):
        raise AssertionError(record.getMessage())


@pytest.fixture
def strict_predictor(tmp_path):
    """Yield a predictor with a user dictionary. A logged proofreading error fails the test."""
    logger = logging.getLogger("foreword.proofreading")
    handler = RaisingHandler()
    logger.addHandler(handler)
    with Predictor.open(personal=tmp_path / "personal.db") as predictor:
        yield predictor
    logger.removeHandler(handler)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("See you 2morrow.", "See you tomorrow."), ("I have 3dogs.", "I have 3 dogs.")],
)
def test_word_with_leading_digit_is_corrected(strict_predictor, text, expected):
    assert apply_top_replacements(strict_predictor, text) == expected
    strict_predictor.learn(text)


@settings(max_examples=300)
@given(mixed_texts)
def test_mixed_text_raises_no_exception_and_spans_cover_whole_words(strict_predictor, text):
    strict_predictor.suggest(text)
    strict_predictor.learn(text)
    previous_end = 0
    for finding in strict_predictor.check(text):
        assert previous_end <= finding.start < finding.end <= len(text)
        written = text[finding.start : finding.end]
        assert written == written.strip()
        assert written not in finding.fixes
        # If a span split a word, its replacement would be joined to the remaining letters.
        for neighbor in (
            text[finding.start - 1 : finding.start],
            text[finding.end : finding.end + 1],
        ):
            assert not neighbor.strip(APOSTROPHES).isalpha()
        previous_end = finding.end


def test_failure_in_one_sentence_is_logged_without_text(
    default_predictor, monkeypatch, file_logging, home_directory
):
    detect_errors = ErrorDetector.detect_errors

    def fail_on_marker(self, tokens, *arguments):
        if tokens[0].text == "Zebras":
            raise ValueError(tokens[0].text)
        return detect_errors(self, tokens, *arguments)

    monkeypatch.setattr(ErrorDetector, "detect_errors", fail_on_marker)
    text = "It is nesesery. Zebras are wierd. He is my frend."
    assert [finding.fixes[0] for finding in default_predictor.check(text)] == [
        "necessary",
        "friend",
    ]
    assert "ERROR: Skipped a sentence after ValueError" in read_log(home_directory)
    assert "Zebras" not in read_log(home_directory)
