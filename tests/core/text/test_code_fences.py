import random

import pytest
from markdown_it import MarkdownIt

from foreword.text import code_fences
from foreword.text.code_fences import CodeFenceIndex

LINES = ["a", "b", "", "```", "```py", "````", "~~~", "```a```", "``` "]


def assert_matches_commonmark(index, lines):
    tokens = MarkdownIt().parse("\n".join(lines) + "\n")
    expected = [line for token in tokens if token.type == "fence" for line in range(*token.map)]
    assert list(filter(index.is_code_line, range(len(lines)))) == expected


@pytest.mark.parametrize(
    "text", ["- ```\n  a\n  ```\nb", "> ```\n> a\n> ```\nb", "```\n> ```\n    ```\n- ```\n```\nb"]
)
def test_fences_in_lists_and_quotes(text):
    assert_matches_commonmark(CodeFenceIndex(text), text.split("\n"))


def test_index_matches_commonmark_after_random_edits():
    generator = random.Random(0)
    lines = generator.choices(LINES, k=10)
    index = CodeFenceIndex("\n".join(lines))
    for _ in range(500):
        start = generator.randrange(len(lines))
        old_slice = slice(start, min(start + generator.randint(1, 4), len(lines)))
        lines[old_slice] = new_lines = generator.choices(LINES, k=generator.randint(1, 3))
        index.replace_lines(old_slice, "\n".join(new_lines))
        index.is_code_line(generator.randrange(len(lines)))
        if generator.random() < 0.5:
            assert_matches_commonmark(index, lines)


def test_edit_does_not_rescan_the_document(monkeypatch):
    index = CodeFenceIndex("```\na\n```\nb\n" * 1000)
    assert not index.is_code_line(3999)
    calls = []
    advance_state = code_fences._advance_state
    monkeypatch.setattr(
        code_fences, "_advance_state", lambda *args: calls.append(args) or advance_state(*args)
    )
    index.replace_lines(slice(3, 4), "b\nc")
    assert index.is_code_line(3999)
    index.replace_lines(slice(3, 4), "```")
    assert index.is_code_line(4)
    assert len(calls) == 3
