"""A scanner that locates Markdown delimiters and maps offsets between source and plain text.

Markdown libraries report no offsets within a line, and take too long to import before the first
keystroke. Emphasis follows the CommonMark rules, but may also close after a space, which occurs
while the user types between the delimiters.
"""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from foreword.text.cursor_context import extract_prefix

MAX_STYLED_LINE_CHARS = 20_000

TITLE = "title"
HEADING = "heading"
BULLET = "bullet"
NUMBERED = "numbered"
QUOTE = "quote"
RULE = "rule"
BLOCK_KINDS = (TITLE, HEADING, BULLET, NUMBERED, QUOTE, RULE)

BOLD = "bold"
ITALIC = "italic"
CODE = "code"
LINK = "link"

_MAX_OPENER_COUNT = 20
"""Maximum depth of the opener stack. It prevents quadratic time on many unpaired delimiters."""

_BLOCK_MARKER_PATTERN = re.compile(
    r"(?P<rule> {0,3}(?:(?:\* *){3,}|(?:- *){3,}|(?:_ *){3,})$)|(?P<title>%[ \xa0]+)"
    r"| {0,3}(?P<heading>#{1,6})[ \xa0]+|(?P<quote> {0,3}(?:> ?)+)"
    r"|(?P<indent>[ \t]*)(?:(?P<bullet>[-*+])|(?P<numbered>[0-9]{1,9})[.)])[ \t\xa0]+"
)
_INLINE_MARKUP_PATTERN = re.compile(
    r"(?P<escape>\\[!-/:-@\[-`{-~])"
    r"|(?<!`)(?P<backticks>`{1,9})(?!`).+?(?<!`)(?P=backticks)(?!`)"
    r"|(?P<open>\[)|(?P<destination>\]\((?:[^\s()]|\([^\s()]*\))*\))|(?P<close>\])|(?P<run>\*+|_+)"
)
_PREFILTER_PATTERN = re.compile(r"[*_`\\\[]|^[ \t]*(?:[-+#>%]|[0-9]+[.)])", re.MULTILINE)


class InlineSpan(NamedTuple):
    """Styled text from offset `start` to `end`, with the lengths of its enclosing delimiters."""

    kind: str
    start: int
    end: int
    opening_length: int
    closing_length: int


class MarkdownLine(NamedTuple):
    """The block kind and inline markup of one line. Offsets are relative to the line."""

    kind: str = ""
    level: int = 0
    """Level of a heading, or indentation of a list item in columns."""
    body_start: int = 0
    """Offset of the first character after the block marker."""
    spans: tuple[InlineSpan, ...] = ()
    escape_offsets: tuple[int, ...] = ()
    unpaired_delimiters: tuple[tuple[int, int], ...] = ()
    """The (start, end) offsets of emphasis delimiters at a word boundary that have no match."""

    @property
    def delimiters(self) -> list[tuple[int, int]]:
        """The sorted (start, end) offsets of the block marker, escapes and paired delimiters."""
        delimiters = [(offset, offset + 1) for offset in self.escape_offsets]
        if self.body_start:
            delimiters.append((0, self.body_start))
        for span in self.spans:
            delimiters += (
                (span.start - span.opening_length, span.start),
                (span.end, span.end + span.closing_length),
            )
        return sorted(delimiters)


@dataclass(frozen=True)
class PlainTextMap:
    """Text without its Markdown delimiters, with a mapping to the offsets of the source."""

    text: str
    _segment_starts: tuple[int, ...] = (0,)
    """Plain-text offset of each segment between delimiters."""
    _shifts: tuple[int, ...] = (0,)
    """Number of delimiter characters before each segment."""

    def to_source_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the source offsets of `text[start:end]`, excluding the adjacent delimiters."""
        start_segment = bisect_right(self._segment_starts, start) - 1
        end_segment = bisect_right(self._segment_starts, max(end - 1, start)) - 1
        return start + self._shifts[start_segment], end + self._shifts[end_segment]

    def to_plain_offset(self, source_offset: int) -> int:
        """Return the number of plain-text characters before `source_offset`."""
        starts = self._segment_starts
        next_segment = bisect_right(
            range(len(starts)), source_offset, key=lambda index: starts[index] + self._shifts[index]
        )
        offset = source_offset - self._shifts[next_segment - 1]
        return min(offset, starts[next_segment]) if next_segment < len(starts) else offset


def scan_line(line: str) -> MarkdownLine:
    """Return the markup of `line`. A line longer than MAX_STYLED_LINE_CHARS is plain text."""
    if len(line) > MAX_STYLED_LINE_CHARS or not may_contain_markdown(line):
        return MarkdownLine()
    return _parse_line(line)


@lru_cache(maxsize=300)  # The cache is small because each keystroke adds a whole paragraph.
def _parse_line(line: str) -> MarkdownLine:
    match = _BLOCK_MARKER_PATTERN.match(line)
    if match is None:
        return MarkdownLine("", 0, 0, *_parse_inline_markup(line, 0))
    kind = next(filter(match.group, BLOCK_KINDS))
    level = len(match[HEADING] or (match["indent"] or "").expandtabs(4))
    return MarkdownLine(kind, level, match.end(), *_parse_inline_markup(line, match.end()))


def may_contain_markdown(text: str) -> bool:
    """Return whether `text` may have markup. This fast prefilter has false positives."""
    return bool(_PREFILTER_PATTERN.search(text))


def normalize_block_marker(line: str) -> str:
    """Return `line` with spaces for no-break spaces in its block marker, as CommonMark requires."""
    body_start = scan_line(line).body_start if "\xa0" in line else 0
    return line[:body_start].replace("\xa0", " ") + line[body_start:]


def find_delimiters(line: str) -> list[tuple[int, int]]:
    """Return the sorted (start, end) offsets of the Markdown delimiters in `line`."""
    return scan_line(line).delimiters


def create_plain_text_map(text: str) -> PlainTextMap:
    segments = []
    segment_starts = [0]
    shifts = [0]
    previous_end = 0
    line_offset = 0
    for line in text.replace("\u2029", "\n").split("\n"):
        for start, end in find_delimiters(line):
            segments.append(text[previous_end : line_offset + start])
            segment_starts.append(line_offset + start - shifts[-1])
            shifts.append(shifts[-1] + end - start)
            previous_end = line_offset + end
        line_offset += len(line) + 1
    segments.append(text[previous_end:])
    return PlainTextMap("".join(segments), tuple(segment_starts), tuple(shifts))


def count_words(line: str) -> int:
    """Return the number of whitespace-delimited words in `line`, excluding its block marker."""
    match = _BLOCK_MARKER_PATTERN.match(line)
    return len(line[match.end() if match else 0 :].split())


@lru_cache(maxsize=4)
def strip_markdown_before_cursor(text_before: str) -> str:
    """Return `text_before` without paired or unpaired delimiters.

    `extract_prefix` returns the same value for the result as for `text_before`.
    """
    *previous_lines, source_line = text_before.split("\n")
    # Bypass the cache for the last line, which changes with each keystroke.
    plain_line = _strip_delimiters.__wrapped__(source_line)
    if plain_line != source_line:
        plain_line = _restore_prefix(plain_line, source_line)
    return "\n".join([*map(_strip_delimiters, previous_lines), plain_line])


def _restore_prefix(plain_line: str, source_line: str) -> str:
    """Return `plain_line`, adjusted to end with the same word prefix as `source_line`.

    A delimiter inside a word splits it, because a candidate replaces only the text after it.
    """
    source_prefix = extract_prefix(source_line)
    plain_prefix = extract_prefix(plain_line)
    if source_prefix == plain_prefix:
        return plain_line
    if source_prefix is None:
        return source_line
    if not source_prefix:
        return f"{plain_line} "
    prefix_start = len(plain_line) - len(plain_prefix or source_prefix)
    return f"{plain_line[:prefix_start]} {source_prefix}"


@lru_cache(maxsize=2000)
def _strip_delimiters(line: str) -> str:
    """Return `line` without its paired and unpaired delimiters."""
    markup = scan_line(line)
    for start, end in sorted((*markup.delimiters, *markup.unpaired_delimiters), reverse=True):
        line = line[:start] + line[end:]
    return line


@dataclass
class _DelimiterRun:
    """A run of asterisks or underscores. `start` and `end` bound the part that is unpaired."""

    character: str
    start: int
    end: int
    original_length: int
    can_open: bool
    can_close: bool

    def matches_opener(self, opener: _DelimiterRun) -> bool:
        """Return whether this run closes the emphasis that `opener` starts."""
        if opener.character != self.character:
            return False
        if not self.can_close:
            return not (self.can_open or opener.can_close) and self.character == "*"
        # This is the CommonMark "multiple of 3" rule for runs that can both open and close.
        is_ambiguous = opener.can_close or self.can_open
        total_length = opener.original_length + self.original_length
        return not (is_ambiguous and total_length % 3 == 0 and self.original_length % 3 != 0)


def _parse_inline_markup(
    line: str, body_start: int
) -> tuple[tuple[InlineSpan, ...], tuple[int, ...], tuple[tuple[int, int], ...]]:
    """Return the spans, escape offsets and unpaired delimiters of `line` after `body_start`."""
    spans: list[InlineSpan] = []
    escape_offsets: list[int] = []
    label_starts: list[int] = []
    pending_runs: list[_DelimiterRun] = []
    all_runs: list[_DelimiterRun] = []
    for match in _INLINE_MARKUP_PATTERN.finditer(line, body_start):
        start, end = match.span()
        if match["escape"]:
            escape_offsets.append(start)
        elif length := len(match["backticks"] or ""):
            spans.append(InlineSpan(CODE, start + length, end - length, length, length))
        elif match["open"]:
            label_starts.append(end)
        elif match["run"]:
            pending_runs.append(_create_delimiter_run(line, start, end))
            all_runs.append(pending_runs[-1])
        elif label_starts:
            label_start = label_starts.pop()
            if match["destination"]:
                spans.append(InlineSpan(LINK, label_start, start, 1, end - start))
                spans += _pair_runs([run for run in pending_runs if run.start >= label_start])
                pending_runs = [run for run in pending_runs if run.start < label_start]
                label_starts.clear()
    spans += _pair_runs(pending_runs)
    unpaired_delimiters = (
        (run.start, run.end)
        for run in all_runs
        if run.start < run.end and (run.can_open != run.can_close or run.end == len(line))
    )
    return tuple(spans), tuple(escape_offsets), tuple(unpaired_delimiters)


def _create_delimiter_run(line: str, start: int, end: int) -> _DelimiterRun:
    previous_character = line[start - 1 : start] or " "
    next_character = line[end : end + 1] or " "
    can_open = _is_flanking(next_character, previous_character)
    can_close = _is_flanking(previous_character, next_character)
    if line[start] == "_" and can_open and can_close:
        # An underscore inside a word is not a delimiter.
        can_open = is_punctuation(previous_character)
        can_close = is_punctuation(next_character)
    return _DelimiterRun(line[start], start, end, end - start, can_open, can_close)


def _is_flanking(inner_character: str, outer_character: str) -> bool:
    """Return whether a run is flanking, as CommonMark defines it, towards `inner_character`."""
    is_at_word_boundary = outer_character.isspace() or is_punctuation(outer_character)
    return not inner_character.isspace() and (
        is_at_word_boundary or not is_punctuation(inner_character)
    )


def is_punctuation(character: str) -> bool:
    """Return whether `character` is in a Unicode punctuation or symbol category."""
    return unicodedata.category(character)[0] in "PS"


def _pair_runs(runs: list[_DelimiterRun]) -> list[InlineSpan]:
    """Return the emphasis spans of `runs`, and remove the paired characters from each run."""
    spans = []
    openers: list[_DelimiterRun] = []
    for run in runs:
        while run.start < run.end:
            indices = reversed(range(len(openers)))
            opener_index = next(
                (index for index in indices if run.matches_opener(openers[index])), None
            )
            if opener_index is None:
                break
            opener = openers[opener_index]
            length = min(opener.end - opener.start, run.end - run.start, 2)
            kind = BOLD if length == 2 else ITALIC
            spans.append(InlineSpan(kind, opener.end, run.start, length, length))
            opener.end -= length
            run.start += length
            del openers[opener_index + 1 :]
            if opener.start == opener.end:
                openers.pop()
        if run.can_open and run.start < run.end:
            openers.append(run)
            del openers[:-_MAX_OPENER_COUNT]
    return spans
