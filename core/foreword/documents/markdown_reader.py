"""Markdown as styled paragraphs, through markdown-it-py, and as the editor shows it."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from foreword.documents.rich_text import MAX_LIST_LEVEL, RichParagraph, TextRun, merge_runs
from foreword.text.markdown_scanner import (
    BOLD,
    BULLET,
    HEADING,
    ITALIC,
    NUMBERED,
    QUOTE,
    TITLE,
    normalize_block_marker,
    scan_line,
)

# What these rules would swallow stays text: an indented paragraph, <words>, "[1]: a source".
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 200})
_PARSER.disable(["code", "reference", "image"])
_FENCE = re.compile(
    r"^( {0,3}(?:```[^`\n]*|~~~.*)\n(?s:.*?)^ {0,3}(?:```|~~~)[`~ ]*$)", re.MULTILINE
)
_UNDERLINE = re.compile("={3,} *|-{3,} *")
_WRAPPED_WIDTHS = range(50, 101)
_DEEPEST_START = 60


def parse_markdown(source: str) -> list[RichParagraph]:
    parts = _FENCE.split(source)
    parts[::2] = (f"\n{_as_shown(part)}\n" for part in parts[::2])
    paragraphs: list[RichParagraph] = []
    numbers: list[int | None] = []
    """For each list that is open, its last number; None if it has bullets."""
    kind, level, quotes, written = "", 0, 0, ""
    for token in _PARSER.parse("".join(parts)):
        if token.type.endswith("list_open"):
            numbers.append(0 if token.tag == "ol" else None)
        elif token.type.endswith("list_close"):
            numbers.pop()
        elif token.type == "list_item_open":
            kind, level = BULLET, min(len(numbers) - 1, MAX_LIST_LEVEL)
            if numbers[-1] is not None:
                # As written, since it may be a date; but "1. 1. 1." asks to be counted.
                is_lazy = token.info == written == "1" and numbers[-1] > 0
                written = token.info
                kind, numbers[-1] = NUMBERED, numbers[-1] + 1 if is_lazy else int(token.info)
        elif token.type == "list_item_close":
            kind, level = "", 0
        elif token.type == "heading_open":
            kind, level = HEADING, int(token.tag[1])
        elif token.tag == "blockquote":
            quotes += token.nesting
        elif token.type == "hr":
            paragraphs.append(RichParagraph([TextRun("* * *")]))
        elif token.type == "fence":
            paragraphs.append(RichParagraph([TextRun(token.content.rstrip("\n"), is_code=True)]))
        elif token.type == "inline":
            runs, number = merge_runs(_runs(token)), numbers[-1] if kind == NUMBERED else 0
            if not (kind or quotes) and scan_line(token.content).kind == TITLE:
                kind, runs[0] = TITLE, runs[0]._replace(text=runs[0].text[1:].lstrip(" "))
            paragraphs.append(
                RichParagraph(merge_runs(runs), kind or QUOTE * bool(quotes), level, number or 0)
            )
            kind, level = "", 0
    return [paragraph for paragraph in paragraphs if paragraph.text.strip()]


def _as_shown(source: str) -> str:
    """In the editor each line is a paragraph, while Markdown would run such lines together."""
    blocks = []
    for has_text, group in groupby(map(_tidied, source.split("\n")), lambda s: bool(s.strip())):
        lines = list(group)
        if has_text:
            is_wrapped = _is_wrapped(lines)
            blocks.append("\n" + lines[0])
            for line, following in pairwise(lines):
                goes_on = is_wrapped or line.endswith("  ")
                is_apart = not goes_on or scan_line(line).kind == TITLE or scan_line(following).kind
                is_quote = is_wrapped and scan_line(line).kind == scan_line(following).kind == QUOTE
                is_joined = not is_apart or is_quote or _UNDERLINE.fullmatch(following)
                blocks.append("\n" * (not is_joined) + following)
    return "\n".join(blocks)


def _is_wrapped(lines: list[str]) -> bool:
    """Whether another editor broke these lines at a fixed width, in the middle of sentences."""
    return max(map(len, lines)) < _WRAPPED_WIDTHS.stop and any(
        len(line) in _WRAPPED_WIDTHS
        and line[-1] not in ".!?"
        and following.lstrip("> ")[:1].islower()
        for line, following in pairwise(lines)
    )


def _tidied(line: str) -> str:
    """Markdown wants a closing mark next to its word, and the editor does not."""
    line = normalize_block_marker(line)
    for span in scan_line(line).spans:
        if span.kind in (BOLD, ITALIC) and line[span.end - 1].isspace():
            kept, rest = line[: span.end].rstrip(), line[span.end :].lstrip("*")
            stars = line[span.end : len(line) - len(rest)]
            line = kept + stars + line[len(kept) : span.end] + rest
    indent = len(line) - len(line.lstrip("> \t"))
    return line[max(indent - _DEEPEST_START, 0) :]  # the parser drops what is nested too deeply


def _runs(inline: Token) -> Iterator[TextRun]:
    depths, link = {"strong": 0, "em": 0}, ""
    for token in inline.children or ():
        if token.tag in depths:
            depths[token.tag] += token.nesting
        elif token.tag == "a":
            link = str(token.attrs.get("href", ""))
        else:
            text = {"softbreak": " ", "hardbreak": "\n"}.get(token.type, token.content)
            yield TextRun(text, depths["strong"] > 0, depths["em"] > 0, token.tag == "code", link)
