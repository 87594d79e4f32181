"""A text with the styles that Foreword keeps. Every conversion goes through this."""

from collections.abc import Iterable
from html import escape
from itertools import groupby
from typing import NamedTuple

from foreword.text.markdown_scanner import BULLET, HEADING, NUMBERED, QUOTE, TITLE

LIST_ITEM_KINDS = (BULLET, NUMBERED)
MAX_LIST_LEVEL = 8


class TextRun(NamedTuple):
    text: str
    """With "\\n" for a line break."""
    is_bold: bool = False
    is_italic: bool = False
    is_code: bool = False
    link_url: str = ""


class RichParagraph(NamedTuple):
    runs: list[TextRun]
    kind: str = ""
    level: int = 0
    """Of a heading, from 1; of an item, from 0."""
    item_number: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


def merge_runs(runs: Iterable[TextRun]) -> list[TextRun]:
    alike = groupby((run for run in runs if run.text), lambda run: run._replace(text=""))
    return [style._replace(text="".join(run.text for run in each)) for style, each in alike]


def parse_plain_text(text: str) -> list[RichParagraph]:
    return [RichParagraph([TextRun(line)]) for line in text.removesuffix("\n").split("\n")]


def join_paragraphs(paragraphs: list[RichParagraph], texts: Iterable[str]) -> str:
    """With an empty line between paragraphs, but none within a list."""
    parts, last = list[str](), RichParagraph([])
    for each, text in zip(paragraphs, texts, strict=True):
        is_same_list = each.kind == last.kind or each.level or last.level
        parts += (
            "\n" if {each.kind, last.kind} <= {*LIST_ITEM_KINDS} and is_same_list else "\n\n",
            text,
        )
        last = each
    return "".join(parts[1:]) + "\n" * bool(parts)


def format_list_marker(paragraph: RichParagraph) -> str:
    mark = {BULLET: "- ", NUMBERED: f"{paragraph.item_number}. "}.get(paragraph.kind)
    return "    " * paragraph.level + mark if mark else ""


def serialize_plain_text(paragraphs: list[RichParagraph]) -> str:
    return join_paragraphs(
        paragraphs, (format_list_marker(each) + each.text for each in paragraphs)
    )


def serialize_html(paragraphs: list[RichParagraph]) -> str:
    parts, lists, numbers = list[str](), list[str](), dict[int, int]()
    has_title = any(each.kind == TITLE for each in paragraphs)  # it stands above the headings
    for each in (*paragraphs, None):
        depth = each.level + 1 if each and each.kind in LIST_ITEM_KINDS else 0
        tag = "ol" if each and each.kind == NUMBERED else "ul"
        skips = each and tag == "ol" and each.item_number != numbers.get(depth, 0) + 1
        while len(lists) > depth or (0 < depth == len(lists) and (lists[-1] != tag or skips)):
            parts.append(f"</li></{lists.pop()}>")
        if each is None:
            break
        numbers[depth] = each.item_number
        inner = "".join(map(_run_html, each.runs))
        if not depth:
            heading = f"h{min(each.level + has_title, 6)}"
            tag = {TITLE: "h1", HEADING: heading, QUOTE: "blockquote"}.get(each.kind, "p")
            parts.append(f"<{tag}>{inner}</{tag}>")
        elif depth > len(lists):
            lists.append(tag)
            start = f' start="{each.item_number}"' * (tag == "ol")
            parts.append(f"<{tag}{start}><li>{inner}")
        else:
            parts.append(f"</li><li>{inner}")
    return "".join(parts)


def _run_html(run: TextRun) -> str:
    html = escape(run.text).replace("\n", "<br>")
    for tag, is_on in (("code", run.is_code), ("i", run.is_italic), ("b", run.is_bold)):
        html = f"<{tag}>{html}</{tag}>" if is_on else html
    return f'<a href="{escape(run.link_url)}">{html}</a>' if run.link_url else html
