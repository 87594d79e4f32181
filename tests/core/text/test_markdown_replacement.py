import random
import re

import pytest
from markdown_it import MarkdownIt

from foreword.text.markdown_replacement import create_markdown_edit
from foreword.text.markdown_scanner import create_plain_text_map

PARSER = MarkdownIt()
WORDS = ["to", "go", "the", "the", "shop", "it", "a", "home,", "(end)", r"2\*3"]
TEMPLATES = ["*{}*", "**{}**", "_{}_", "__{}__", "***{}***", "[{}](x)"]


@pytest.mark.parametrize(
    ("line", "original", "replacement", "expected"),
    [
        ("a **frend** b", "frend", "friend", "a **friend** b"),
        ("**fr**end", "frend", "friend", "**fri**end"),
        ("be **hind** us", "be hind", "behind", "be**hind** us"),
        ("in the **the end**", "the the", "the", "in **the end**"),
        ("*over the* the hill", "the the", "the", "*over the* hill"),
        ("[see the](http://a.b) the sea", "the the", "the", "[see the](http://a.b) sea"),
        ("*You must to* **go home**.", "to go", "go", "*You must* **go home**."),
        ("[shop](x) [it](y)", "shop it", "shop. It", "[shop](x). [It](y)"),
        ("must *to* go", "to go", "go", "must go"),
        ("see *to* **the** sea", "to the", "the", "see **the** sea"),
        ("# **go** home", "go", "to go", "# to **go** home"),
        ("**ouse** ![](x) `a`", "ouse", "houses", "**houses** ![](x) `a`"),
        ("be _hind_ *us*", "be hind", "behind", "behind *us*"),
    ],
)
def test_replacement_keeps_delimiters_valid(line, original, replacement, expected):
    start = create_plain_text_map(line).text.index(original)
    edit = create_markdown_edit(line, start, start + len(original), replacement)
    assert edit.apply_to(line) == expected


def generate_markdown(generator, depth=0):
    if depth == 2 or (depth and generator.random() < 0.6):
        return " ".join(generator.choices(WORDS, k=generator.randint(1, 2)))
    return " ".join(
        generator.choice([*TEMPLATES, "{}", "{}"]).format(generate_markdown(generator, depth + 1))
        for _ in range(generator.randint(2 - depth, 3))
    )


def render_plain_text(line):
    return "".join(token.content for token in PARSER.parseInline(line)[0].children)


def test_commonmark_renders_the_expected_text_after_a_fix():
    generator = random.Random(0)
    checked_count = 0
    for _ in range(1500):
        line = generate_markdown(generator)
        text = create_plain_text_map(line).text
        if text != render_plain_text(line) or re.search(r"[_\[]|(?<!2)\*", text):
            continue  # The generated nesting is invalid before the fix.
        match = generator.choice(list(re.finditer(r"(?<!\S)(?=((\S+) (\S+)))", text)))
        _, first, second = match.groups()
        replacement = generator.choice(
            [
                first,
                second,
                first + second,
                f"{first}. {second.capitalize()}",
                f"{first}, {second}",
                f"{first} of {second}",
                f"{second} {first}",
                f"{first}s {second}.",
                "were",
            ]
        )
        if "*" in match[1] and not re.match(rf"{re.escape(first)}[.,s ]", replacement):
            continue  # A fix does not move or insert markup characters.
        start, end = match.span(1)
        new_line = create_markdown_edit(line, start, end, replacement).apply_to(line)
        expected = text[:start] + replacement + text[end:]
        assert render_plain_text(new_line) == expected, (line, match[1], replacement, new_line)
        checked_count += 1
    assert checked_count > 700
