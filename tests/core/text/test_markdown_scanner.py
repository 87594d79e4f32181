import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.documents.markdown_reader import parse_markdown
from foreword.text.cursor_context import extract_prefix
from foreword.text.markdown_scanner import (
    count_words,
    create_plain_text_map,
    strip_markdown_before_cursor,
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("% A *title*\n## One\n- a\n    12. **b** c", "A title\nOne\na\nb c"),
        ("see [the *site*](http://a.b/c_(d)_e) or `x*y*`", "see the site or x*y*"),
        (r"2 * 3 * 4, snake_case_name, #tag, \*x\*", "2 * 3 * 4, snake_case_name, #tag, *x*"),
        ("**still typing **", "still typing "),
    ],
)
def test_plain_text_omits_delimiters(source, expected):
    assert create_plain_text_map(source).text == expected


@pytest.mark.parametrize(
    ("text_before", "expected"),
    [("one of **", "one of "), ("# The _impor", "The impor"), ("a **b**\n- **c**", "a b\nc ")],
)
def test_unpaired_delimiters_before_cursor_are_stripped(text_before, expected):
    assert strip_markdown_before_cursor(text_before) == expected


MARKDOWN_STRATEGY = st.text("ab *_`[]()#-\\.\n😀", max_size=30)


@given(MARKDOWN_STRATEGY)
def test_offsets_map_between_plain_text_and_source(source):
    text_map = create_plain_text_map(source)
    spans = [text_map.to_source_span(offset, offset + 1) for offset in range(len(text_map.text))]
    assert "".join(source[start:end] for start, end in spans) == text_map.text
    assert spans == sorted(set(spans))
    for offset in range(len(source) + 1):
        assert text_map.to_plain_offset(offset) == sum(start < offset for start, _ in spans)


def test_word_count_excludes_block_markers():
    assert list(map(count_words, ["# A b", "- **a**", "12. a", "---", "a b"])) == [2, 1, 1, 0, 2]


@given(MARKDOWN_STRATEGY)
def test_stripping_markdown_preserves_word_prefix(text_before):
    assert extract_prefix(strip_markdown_before_cursor(text_before)) == extract_prefix(text_before)


@given(st.lists(st.sampled_from(["a", "b c", "*", "**", "_", ",", " d"]), max_size=9))
def test_scanner_and_markdown_parser_yield_same_plain_text(fragments):
    line = f"x {''.join(fragments)}"
    assert create_plain_text_map(line).text.split() == parse_markdown(line)[0].text.split()
