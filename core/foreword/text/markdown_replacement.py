"""Replaces a span of a Markdown line's plain text, and keeps the line's delimiters valid."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from foreword.text.markdown_scanner import (
    MAX_STYLED_LINE_CHARS,
    create_plain_text_map,
    find_delimiters,
    scan_line,
)

_TOKEN_PATTERN = re.compile(r"\w+|.", re.DOTALL)


class SourceEdit(NamedTuple):
    """Replaces the source offsets [`start`, `end`) with `text`."""

    start: int
    end: int
    text: str

    def apply_to(self, line: str) -> str:
        return line[: self.start] + self.text + line[self.end :]


class _Change(NamedTuple):
    """A range of the old plain text, and the range of the new plain text that replaces it."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Delimiter(NamedTuple):
    offset: int
    """Offset in the new plain text."""
    source_start: int
    """Offset in the old line. It orders the delimiters that have the same `offset`."""
    text: str


def create_markdown_edit(line: str, start: int, end: int, replacement: str) -> SourceEdit:
    """Return the edit that replaces the plain-text span [`start`, `end`) of `line`.

    The edit covers the span's source, and any delimiter outside it that is moved or removed.
    """
    text_map = create_plain_text_map(line)
    source_start, source_end = text_map.to_source_span(start, end)
    if text_map.text == line:
        return SourceEdit(start, end, replacement)
    new_text = text_map.text[:start] + replacement + text_map.text[end:]
    offsets = [text_map.to_plain_offset(offset) for offset, _ in find_delimiters(line)]
    changes = _align_texts(text_map.text[start:end], replacement, start, offsets)
    new_line = _render_line(new_text, list(_map_delimiters(line, new_text, changes)))
    prefix_length = min(Prefix.similarity(line, new_line), source_start)
    suffix_length = Postfix.similarity(line[source_end:], new_line[prefix_length:])
    return SourceEdit(
        prefix_length,
        len(line) - suffix_length,
        new_line[prefix_length : len(new_line) - suffix_length],
    )


def _align_texts(old: str, new: str, start: int, delimiter_offsets: list[int]) -> list[_Change]:
    """Return the sorted changes from `old` to `new`, both of which begin at offset `start`.

    A repeated word has two alignments. The one that encloses fewer `delimiter_offsets` is used.
    """
    forward = [
        _Change(*(start + offset for offset in change)) for change in _iter_changes(old, new)
    ]
    old_end, new_end = start + len(old), start + len(new)
    backward = sorted(
        _Change(
            old_end - change.old_end,
            old_end - change.old_start,
            new_end - change.new_end,
            new_end - change.new_start,
        )
        for change in _iter_changes(old[::-1], new[::-1])
    )

    def count_enclosed_delimiters(changes: list[_Change]) -> int:
        return sum(
            change.old_start < offset < change.old_end
            for change in changes
            for offset in delimiter_offsets
        )

    return min(forward, backward, key=count_enclosed_delimiters)


def _iter_changes(old: str, new: str) -> Iterator[_Change]:
    """Align whole words first, and then the characters of the words that differ."""
    for words in _diff_tokens(_TOKEN_PATTERN.findall(old), _TOKEN_PATTERN.findall(new)):
        old_words = old[words.old_start : words.old_end]
        new_words = new[words.new_start : words.new_end]
        for change in _diff_tokens(old_words, new_words):
            yield _Change(
                words.old_start + change.old_start,
                words.old_start + change.old_end,
                words.new_start + change.new_start,
                words.new_start + change.new_end,
            )


def _diff_tokens(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """Yield the ranges in which the tokens `old` and `new` differ, as character offsets."""
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(a=old, b=new).get_opcodes():
        if tag != "equal":
            prefixes = old[:old_start], old[:old_end], new[:new_start], new[:new_end]
            yield _Change(*(sum(map(len, prefix)) for prefix in prefixes))


def _map_offset(offset: int, changes: list[_Change], new_text: str, is_opening: bool) -> int:
    """Return the offset in `new_text` of a delimiter at the old plain-text `offset`."""
    shift = 0
    for old_start, old_end, new_start, new_end in changes:
        if offset == old_start == old_end:
            # Inserted letters join the adjacent word. Other text stays outside the delimiters.
            new_offset = new_start
            while 0 < new_offset < new_end and new_text[new_offset - 1 : new_offset + 1].isalnum():
                new_offset += 1
            if not is_opening:
                return new_offset
            word_start = new_end
            while word_start > new_offset and new_text[word_start - 1 : word_start + 1].isalnum():
                word_start -= 1
            return word_start
        if offset < old_start:
            break
        if offset < old_end:
            return min(new_start + offset - old_start, new_end)
        shift = new_end - old_end
    return offset + shift


def _map_delimiters(line: str, new_text: str, changes: list[_Change]) -> Iterator[list[_Delimiter]]:
    """Yield the block marker, each escape and each delimiter pair of `line` that still applies."""
    markup = scan_line(line)
    text_map = create_plain_text_map(line)
    yield [_Delimiter(0, -1, line[: markup.body_start])]
    for source_offset in markup.escape_offsets:
        offset = text_map.to_plain_offset(source_offset)
        if not any(change.old_start <= offset < change.old_end for change in changes):
            new_end = _map_offset(offset + 1, changes, new_text, is_opening=False)
            yield [_Delimiter(new_end - 1, source_offset, "\\")]
    for span in markup.spans:
        old_start, old_end = map(text_map.to_plain_offset, (span.start, span.end))
        start = _map_offset(old_start, changes, new_text, is_opening=old_start < old_end)
        end = _map_offset(old_end, changes, new_text, is_opening=False)
        old_content, content = text_map.text[old_start:old_end], new_text[start:end]
        if content != old_content:
            if not content.strip():
                continue
            start += len(content) - len(content.lstrip())
            end = start + len(content.strip())
        opening_start = span.start - span.opening_length
        yield [
            _Delimiter(start, opening_start, line[opening_start : span.start]),
            _Delimiter(end, span.end, line[span.end : span.end + span.closing_length]),
        ]


def _render_line(text: str, groups: list[list[_Delimiter]]) -> str:
    """Return `text` with the delimiters of `groups`, except the pairs that would not parse.

    For example, underscores do not parse once a fix has joined their word to the previous one.
    """
    while True:
        line = ""
        text_offset = 0
        source_ranges = {}
        for delimiter in sorted(delimiter for group in groups for delimiter in group):
            line += text[text_offset : delimiter.offset]
            source_ranges[delimiter] = range(len(line), len(line) + len(delimiter.text))
            line += delimiter.text
            text_offset = delimiter.offset
        line += text[text_offset:]
        parsed_offsets = {offset for span in find_delimiters(line) for offset in range(*span)}
        invalid_pairs = [
            group
            for group in groups
            if len(group) == 2
            and not all(parsed_offsets.issuperset(source_ranges[member]) for member in group)
        ]
        if not invalid_pairs or len(line) > MAX_STYLED_LINE_CHARS:
            return line
        groups.remove(invalid_pairs[0])
