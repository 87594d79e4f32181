"""Per-paragraph cache of findings. Edits remap their offsets until the text is checked again."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple, Protocol

from rapidfuzz.distance import Postfix, Prefix

from foreword.proofreading.finding import Finding, FindingKind
from foreword.proofreading.proofreader import MAX_LEFT_CONTEXT_CHARS
from foreword.text.line_wrapping import MAX_LINE_WIDTH, unwrap_lines
from foreword.text.sentences import MAX_SENTENCE_CHARS

_PAGE_CHARS = 2000
"""Length of a page, the unit of checking. It bounds the cost of a very long paragraph."""
_MAX_CONTEXT_PARAGRAPHS = 20
_WRAPPED_LINE_RADIUS = 12
"""Number of lines on each side that are read to detect whether a line is hard-wrapped."""
_NEIGHBORHOOD_RADIUS = 100
"""Number of paragraphs on each side that are searched for other occurrences of a word."""
_PARAGRAPH_CACHE_SIZE = 400
_MAX_REMAPPED_PARAGRAPHS = 50
"""An edit of more paragraphs than this discards their findings instead of remapping them."""


class ParagraphSource(Protocol):
    """Read access to a document as a sequence of paragraphs."""

    def __len__(self) -> int:
        """Return the number of paragraphs."""

    def __getitem__(self, index: int, /) -> str:
        """Return the plain text of the paragraph at `index`."""


class TextPosition(NamedTuple):
    """A paragraph index, and a character offset in the plain text of that paragraph."""

    paragraph_index: int
    offset: int


class DocumentFinding(NamedTuple):
    """A finding together with its paragraph index and the text of its span."""

    paragraph_index: int
    finding: Finding
    """Its offsets are relative to the start of the paragraph."""
    source_text: str

    @property
    def start(self) -> TextPosition:
        return TextPosition(self.paragraph_index, self.finding.start)

    @property
    def end(self) -> TextPosition:
        return TextPosition(self.paragraph_index, self.finding.end)


@dataclass
class ParagraphFindings:
    """The cache entry of one paragraph."""

    text: str
    findings: list[Finding] = field(default_factory=list)
    checked_pages: set[int] = field(default_factory=set)
    """Start offsets of the pages whose findings are up to date."""

    def replace_findings(self, start: int, end: int, new_findings: list[Finding]) -> bool:
        """Replace the findings that overlap [`start`, `end`) with `new_findings`.

        Returns whether any span or kind has changed, which requires a repaint.
        """
        old_findings = self.findings
        retained_findings = [
            finding for finding in old_findings if finding.end <= start or finding.start >= end
        ]
        self.findings = sorted(retained_findings + new_findings, key=lambda finding: finding.start)
        return _list_spans_and_kinds(old_findings) != _list_spans_and_kinds(self.findings)


class FindingStore:
    """LRU cache of `ParagraphFindings`, keyed by paragraph index."""

    def __init__(self, paragraphs: ParagraphSource) -> None:
        self._paragraphs = paragraphs
        self.cached_paragraphs: dict[int, ParagraphFindings] = {}
        self._is_eviction_enabled = True

    def __getitem__(self, index: int) -> ParagraphFindings:
        paragraph = self.cached_paragraphs.pop(index, None)
        if paragraph is None:
            paragraph = ParagraphFindings(self._paragraphs[index])
        self.cached_paragraphs[index] = paragraph
        if self._is_eviction_enabled and len(self.cached_paragraphs) > _PARAGRAPH_CACHE_SIZE:
            del self.cached_paragraphs[next(iter(self.cached_paragraphs))]
        return paragraph

    def set_eviction_enabled(self, is_enabled: bool) -> None:
        """Enable or disable the limit of _PARAGRAPH_CACHE_SIZE entries."""
        self._is_eviction_enabled = is_enabled
        if is_enabled:
            entries = list(self.cached_paragraphs.items())
            self.cached_paragraphs = dict(entries[-_PARAGRAPH_CACHE_SIZE:])

    def iter_pages(self, first: TextPosition, last: TextPosition) -> Iterator[TextPosition]:
        """Yield the start of each page that overlaps the inclusive range from `first` to `last`."""
        stop_index = min(last.paragraph_index + 1, len(self._paragraphs))
        for index in range(first.paragraph_index, stop_index):
            for offset in range(0, len(self[index].text) + 1, _PAGE_CHARS):
                page = TextPosition(index, offset)
                if first < get_page_end(page) and page <= last:
                    yield page

    def iter_pages_reversed(
        self, last: TextPosition, first_paragraph_index: int
    ) -> Iterator[TextPosition]:
        """Yield the start of each page from `last` back to paragraph `first_paragraph_index`."""
        for index in range(last.paragraph_index, first_paragraph_index - 1, -1):
            paragraph_end = TextPosition(index + 1, -1)  # It sorts after every offset in `index`.
            pages = list(self.iter_pages(TextPosition(index, 0), min(last, paragraph_end)))
            yield from reversed(pages)

    def get_preceding_text(self, index: int) -> str:
        """Return the proofreader's left context from the paragraphs before paragraph `index`."""
        text = ""
        for previous_index in reversed(range(max(index - _MAX_CONTEXT_PARAGRAPHS, 0), index)):
            text = f"{self[previous_index].text[-MAX_LEFT_CONTEXT_CHARS:]}\n{text}"
            if len(text) >= MAX_LEFT_CONTEXT_CHARS:
                break
        return text

    def get_wrapped_context(self, index: int) -> tuple[str, str]:
        """Return the text that hard wrapping joins to paragraph `index`: before it, and after."""
        line = self[index].text
        if len(line) > MAX_LINE_WIDTH:
            return "", ""
        first_index = max(index - _WRAPPED_LINE_RADIUS, 0)
        stop_index = min(index + _WRAPPED_LINE_RADIUS + 1, len(self._paragraphs))
        lines = [
            self[line_index].text[: MAX_LINE_WIDTH + 1]
            for line_index in range(first_index, stop_index)
        ]
        line_start = sum(len(previous_line) + 1 for previous_line in lines[: index - first_index])
        unwrapped_text = unwrap_lines("\n".join(lines))
        text_before = unwrapped_text[:line_start]
        text_after = unwrapped_text[line_start + len(line) :]
        return text_before.rpartition("\n")[2], text_after.partition("\n")[0]

    def get_earliest_sentence_start(self, position: TextPosition) -> TextPosition:
        """Return a lower bound for the start of the sentence at `position`."""
        index, offset = position
        wrapped_before, _ = self.get_wrapped_context(index)
        offset = max(offset - MAX_SENTENCE_CHARS, -len(wrapped_before))
        while offset < 0 < index:
            index -= 1
            offset += len(self[index].text) + 1
        return TextPosition(index, max(offset, 0))

    def read_neighborhood(self, index: int) -> str:
        """Return the text of the paragraphs within _NEIGHBORHOOD_RADIUS of paragraph `index`."""
        first_index = max(index - _NEIGHBORHOOD_RADIUS, 0)
        stop_index = min(index + _NEIGHBORHOOD_RADIUS + 1, len(self._paragraphs))
        return "\n".join(self[other_index].text for other_index in range(first_index, stop_index))

    def handle_edit(self, old_slice: slice, new_count: int) -> None:
        """Update the cache after `new_count` paragraphs have replaced those in `old_slice`."""
        start, stop = old_slice.start, old_slice.stop
        old_indices = range(start, stop)
        index_shift = new_count - (stop - start)
        old_paragraphs = []
        if max(len(old_indices), new_count) <= _MAX_REMAPPED_PARAGRAPHS:
            old_paragraphs = [self.cached_paragraphs.get(index) for index in old_indices]
        if index_shift or len(old_indices) > 1:
            self.cached_paragraphs = {
                index + index_shift if index >= stop else index: paragraph
                for index, paragraph in self.cached_paragraphs.items()
                if index not in old_indices
            }
        else:
            self.cached_paragraphs.pop(start, None)
        # Invalidate adjacent lines, because a hard-wrapped sentence may extend into the edit.
        for index in range(start - _WRAPPED_LINE_RADIUS, stop + _WRAPPED_LINE_RADIUS):
            if (line := self.cached_paragraphs.get(index)) and len(line.text) <= MAX_LINE_WIDTH:
                line.checked_pages.clear()
        if old_paragraphs and all(old_paragraphs):
            new_paragraphs = [self[index] for index in range(start, start + new_count)]
            _remap_findings(list(filter(None, old_paragraphs)), new_paragraphs)


def get_page_end(page: TextPosition) -> TextPosition:
    """Return the exclusive end of the page that starts at `page`. It may exceed the paragraph."""
    return TextPosition(page.paragraph_index, page.offset + _PAGE_CHARS)


def _remap_findings(
    old_paragraphs: list[ParagraphFindings], new_paragraphs: list[ParagraphFindings]
) -> None:
    """Copy each finding whose word is unchanged to its new offset in `new_paragraphs`."""
    if not any(paragraph.findings for paragraph in old_paragraphs):
        return
    old_text, old_starts = _join_paragraphs(old_paragraphs)
    new_text, new_starts = _join_paragraphs(new_paragraphs)
    prefix_length = Prefix.similarity(old_text, new_text)
    suffix_length = min(
        Postfix.similarity(old_text, new_text),
        len(old_text) - prefix_length,
        len(new_text) - prefix_length,
    )
    for paragraph, paragraph_start in zip(old_paragraphs, old_starts, strict=False):
        for finding in paragraph.findings:
            start = paragraph_start + finding.start
            end = paragraph_start + finding.end
            if end > prefix_length and start < len(old_text) - suffix_length:
                continue
            is_before_edit = end <= prefix_length and not old_text[end:prefix_length].strip(" ")
            if finding.kind == FindingKind.PUNCTUATION and is_before_edit and old_text != new_text:
                continue  # The edit may have added the mark, or continued the sentence.
            shift = len(new_text) - len(old_text) if end > prefix_length else 0
            start += shift
            end += shift
            if not (new_text[start - 1 : start].isalnum() or new_text[end : end + 1].isalnum()):
                index = bisect_right(new_starts, start) - 1
                new_paragraphs[index].findings.append(
                    finding.shift_offsets(paragraph_start + shift - new_starts[index])
                )


def _join_paragraphs(paragraphs: list[ParagraphFindings]) -> tuple[str, list[int]]:
    """Return the newline-joined text, and each paragraph's start offset plus an end sentinel."""
    text = "\n".join(paragraph.text for paragraph in paragraphs)
    starts = list(accumulate((len(paragraph.text) + 1 for paragraph in paragraphs), initial=0))
    return text, starts


def _list_spans_and_kinds(findings: list[Finding]) -> list[tuple[int, int, FindingKind]]:
    return [(finding.start, finding.end, finding.kind) for finding in findings]
