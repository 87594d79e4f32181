"""Tests for the recognition of headings, lists, verse and quotations."""

import pytest

from foreword.proofreading.text_layout import LeftContext


@pytest.mark.parametrize(
    ("preceding_text", "sentence", "expected"),
    [
        ("", "It rained.", True),
        ("It rained. ", "we went home", True),
        ("", "we went to the park and then we went home to eat our tea", True),
        ("It rained.\r\n", "We left.", True),
        ("Dear Sam,\n\n", "We left.", True),
        ("", "Causes of the war", False),
        ("", "Dear Sam,", False),
        ("The wind was in the trees\n", "And night came down.", False),
        ("", "- Buy milk.", False),
        ("", "2) one two three four five six seven eight nine ten eleven twelve", False),
        ("• Milk. ", "Eggs", False),
    ],
)
def test_prose_is_distinguished_from_other_lines(preceding_text, sentence, expected):
    assert LeftContext.from_text(preceding_text).is_prose(sentence) == expected


@pytest.mark.parametrize(
    ("preceding_text", "sentence", "expected"),
    [
        ("", 'He said "go on" and “stop”.', ['"go on"', "“stop”"]),
        ("", "She said 'I can't go' to the boys' mother.", ["'I can't go'"]),
        ("", "The boys' dog isn't 6\" tall.", []),
        ('"Stop. ', 'Come back," he said.', ['Come back,"']),
        ('"Stop." ', "He left.", []),
        ('"Stop\n', "He left.", []),
        ("", 'He said "...3 dogs" and "3 cats".', ['"...3 dogs"', '"3 cats"']),
        ("", 'He said "wait.', ['"wait.']),
    ],
)
def test_quotations_are_found_across_sentences(preceding_text, sentence, expected):
    quotations = LeftContext.from_text(preceding_text).find_quotations(sentence)
    assert [sentence[quotation.start : quotation.stop] for quotation in quotations] == expected
