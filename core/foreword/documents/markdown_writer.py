"""Styled paragraphs as Markdown, with no more marks than it takes."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from foreword.documents.rich_text import (
    LIST_ITEM_KINDS,
    RichParagraph,
    TextRun,
    format_list_marker,
    join_paragraphs,
    merge_runs,
)
from foreword.text.markdown_scanner import (
    BOLD,
    HEADING,
    ITALIC,
    QUOTE,
    TITLE,
    create_plain_text_map,
    scan_line,
)

_SPECIAL = re.compile(
    r"(?P<blank>(?<=\s)__+)"  # after a space it closes nothing, so it stays as it looks
    r"|[*`]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|<(?=[^\s<>]*[:@])|(?<=\])\("
)
_LOOKS_LIKE_A_START = re.compile(r"(?=(?:#{1,6}|[-+%])(?:\s|$)|>|~~~|[-=\s]+$)|\d+(?=[.)](?:\s|$))")
_ANSWER_LINE = re.compile("_+")
_EDGES = re.compile(r"([\W_]*)(.*?)([\W_]*)")


def serialize_markdown(paragraphs: list[RichParagraph]) -> str:
    paragraphs = list(_without_gaps(paragraphs))
    return join_paragraphs(paragraphs, map(_source, paragraphs))


def _without_gaps(paragraphs: list[RichParagraph]) -> Iterator[RichParagraph]:
    """No empty paragraphs, and no item more than one step deeper than the one before."""
    levels: list[int] = []
    for each in (each for each in paragraphs if each.text.strip()):
        is_item = each.kind in LIST_ITEM_KINDS
        levels = [*(n for n in levels if n < each.level), each.level] if is_item else []
        yield each._replace(level=len(levels) - 1) if is_item else each


def _source(paragraph: RichParagraph) -> str:
    starts = {TITLE: "% ", HEADING: "#" * paragraph.level + " ", QUOTE: "> "}
    start = starts.get(paragraph.kind) or format_list_marker(paragraph)
    lines = list(filter(None, (_inline(line) for line in _lines(paragraph.runs))))
    if paragraph.kind in (TITLE, HEADING):
        return start + re.sub(r"(?<!\S)(#+)$", r"\\\1", " ".join(lines))
    escaped = (
        f"{line[: found.end()]}\\{line[found.end() :]}"
        if (found := _LOOKS_LIKE_A_START.match(line))
        else line
        for line in lines
    )
    return start + f"  \n{' ' * len(start)}".join(escaped)


def _lines(runs: list[TextRun]) -> list[list[TextRun]]:
    lines: list[list[TextRun]] = [[]]
    for run in runs:
        first, *others = (run._replace(text=text) for text in run.text.split("\n"))
        lines[-1].append(first)
        lines += ([other] for other in others)
    return lines


def _inline(runs: list[TextRun]) -> str:
    """Markdown cannot say every mixture, so each way is read back, and the words come first."""
    runs = merge_runs(runs)
    if _ANSWER_LINE.fullmatch(text := "".join(run.text for run in runs).strip()):
        return f"\\{text}"
    if not any(run.is_bold or run.is_italic for run in runs):
        return _marked(runs)
    for attempt in _ever_plainer(runs):
        if _reads_back(line := _marked(attempt), attempt):
            break
    return line


def _ever_plainer(runs: list[TextRun]) -> Iterator[list[TextRun]]:
    yield runs
    yield merge_runs(part for run in runs for part in _edges_plain(run))
    runs = merge_runs(run._replace(is_italic=run.is_italic and not run.is_bold) for run in runs)
    yield merge_runs(part for run in runs for part in _edges_plain(run))
    yield merge_runs(run._replace(is_bold=False, is_italic=False) for run in runs)


def _edges_plain(run: TextRun) -> list[TextRun]:
    edges = _EDGES.fullmatch(run.text)
    if run.is_code or run.link_url or not edges:
        return [run]
    return [TextRun(edges[1]), run._replace(text=edges[2]), TextRun(edges[3])]


def _marked(runs: list[TextRun]) -> str:
    parts = []
    for link, group in groupby(runs, lambda run: run.link_url):
        text = _emphasised(list(group), is_linked=bool(link))
        address = quote(link, safe="%/:?#@!$&'+,;=")
        parts.append(f"[{text}]({address})" if link and text.strip() else text)
    return "".join(parts).strip()


def _emphasised(runs: list[TextRun], is_linked: bool) -> str:
    parts, open_marks, space = list[str](), list[str](), ""
    for run in runs:
        if not (words := run.text.strip()):
            space += run.text
            continue
        lead, _, trail = run.text.partition(words)
        wanted = ["**"] * run.is_bold + ["*"] * run.is_italic
        while not set(open_marks) <= set(wanted):
            parts.append(open_marks.pop())
        opening = [mark for mark in wanted if mark not in open_marks]
        parts += space, lead, *opening, _code(words) if run.is_code else _escaped(words, is_linked)
        open_marks, space = open_marks + opening, trail
    return "".join((*parts, *reversed(open_marks), space))


def _escaped(words: str, is_linked: bool) -> str:
    words = _SPECIAL.sub(lambda found: found["blank"] or f"\\{found[0]}", words)
    return re.sub(r"[\[\]]", r"\\\g<0>", words) if is_linked else words


def _code(words: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"


def _reads_back(line: str, runs: list[TextRun]) -> bool:
    line = f"x {line}"  # so that no start of a block is looked for
    prose, spans = create_plain_text_map(line), scan_line(line).spans
    if prose.text[2:].split() != "".join(run.text for run in runs).split():
        return False
    at = 2
    for run in (run for run in runs if run.text.strip()):
        words = run.text.split()
        first = at = prose.text.index(words[0], at)
        for word in words:
            at = prose.text.index(word, at) + len(word)
        for place, _ in (prose.to_source_span(first, first + 1), prose.to_source_span(at - 1, at)):
            kinds = {span.kind for span in spans if span.start <= place < span.end}
            if (BOLD in kinds, ITALIC in kinds) != (run.is_bold, run.is_italic):
                return False
    return True
