"""Line-level Markdown edits for the formatting commands, Enter and Backspace."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from foreword.editing.commit import TextEdit
from foreword.text.markdown_scanner import (
    BOLD,
    BULLET,
    HEADING,
    ITALIC,
    NUMBERED,
    QUOTE,
    TITLE,
    InlineSpan,
    scan_line,
)

INDENT_WIDTH = 4
_DELIMITER_BY_KIND = {BOLD: "**", ITALIC: "*"}
_NUMBER_PATTERN = re.compile("[0-9]+")
_WORD_PATTERN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")


class LineSelection(NamedTuple):
    """A line and its selected character range. If `start` equals `end`, it is the cursor."""

    line: str
    start: int
    end: int


def find_emphasis_span(line: str, start: int, end: int, kind: str) -> InlineSpan | None:
    """Return the span of type `kind` that contains the range [`start`, `end`), or None."""
    for span in scan_line(line).spans:
        # A non-empty selection may include the delimiters.
        margin = span.opening_length if start < end else 0
        if span.kind == kind and span.start - margin <= start and end <= span.end + margin:
            return span
    return None


def toggle_emphasis(selection: LineSelection, kind: str) -> LineSelection:
    """Return `selection` with the emphasis `kind` (BOLD or ITALIC) added or removed.

    An empty selection applies to the word at the cursor, or else toggles an empty delimiter pair.
    """
    line, start, end = selection
    delimiter = _DELIMITER_BY_KIND[kind]
    if span := find_emphasis_span(line, start, end, kind):
        if start == end and not line[end : span.end].strip("*_"):
            return _move_cursor_after_span(line, end, span)
        return _remove_emphasis(selection, span)
    if start == end:
        words = _WORD_PATTERN.finditer(line)
        word = next((match for match in words if match.start() < start < match.end()), None)
        if word is None:
            return _toggle_empty_pair(line, start, delimiter)
        line = _add_emphasis(LineSelection(line, *word.span()), kind).line
        return _create_empty_selection(line, start + len(delimiter))
    return _add_emphasis(LineSelection(line, max(start, scan_line(line).body_start), end), kind)


def toggle_block_kind(lines: Sequence[str], kind: str, level: int = 0) -> list[str]:
    """Return `lines` converted to the block `kind`, or to plain text if all already have it.

    `level` is the heading level. Blank lines are skipped, unless all lines are blank.
    """
    indices = [index for index, line in enumerate(lines) if line.strip()] or [0]
    should_remove = all(is_block_kind(lines[index], kind, level) for index in indices)
    new_lines = list(lines)
    for item_number, index in enumerate(indices, 1):
        parsed_line = scan_line(lines[index])
        marker_by_kind = {
            TITLE: "% ",
            HEADING: "#" * level + " ",
            BULLET: "- ",
            NUMBERED: f"{item_number}. ",
        }
        indent = " " * parsed_line.level if {kind, parsed_line.kind} <= {BULLET, NUMBERED} else ""
        marker = "" if should_remove else indent + marker_by_kind[kind]
        new_lines[index] = marker + lines[index][parsed_line.body_start :].lstrip()
    return new_lines


def is_block_kind(line: str, kind: str, level: int = 0) -> bool:
    parsed_line = scan_line(line)
    return parsed_line.kind == kind and (kind != HEADING or parsed_line.level == level)


def indent_list_item(line: str, level_delta: int) -> str:
    """Return `line` indented by `level_delta` levels, or unchanged if it is not a list item."""
    parsed_line = scan_line(line)
    if parsed_line.kind not in (BULLET, NUMBERED):
        return line
    return " " * max(parsed_line.level + level_delta * INDENT_WIDTH, 0) + line.lstrip()


def create_line_break_edit(text_before: str, text_after: str) -> TextEdit | None:
    """Return the edit for Enter, which continues a list, quote or emphasis on the new line.

    `text_before` and `text_after` are the current line, split at the cursor. Returns None if a
    plain newline is sufficient.
    """
    line = text_before + text_after
    parsed_line = scan_line(line)
    body_start = parsed_line.body_start
    opening, closing = get_enclosing_delimiters(line, len(text_before))
    if length := _get_empty_delimiter_length(text_before, text_after):
        # Delete the empty delimiter pair as part of the line break.
        edit = create_line_break_edit(text_before[:-length], text_after[length:])
        edit = edit or TextEdit(0, 0, "\n")
        return TextEdit(edit.before_length + length, edit.after_length + length, edit.text)
    if len(text_before) < body_start:
        return None
    marker = line[:body_start] if parsed_line.kind in (BULLET, NUMBERED, QUOTE) else ""
    if marker and not line[body_start:].strip():
        # An empty item is outdented, or terminates the list if it is at the top level.
        replacement = indent_list_item(marker, -1) if parsed_line.level else "\n"
        return TextEdit(len(text_before), len(text_after), replacement)
    marker = _NUMBER_PATTERN.sub(lambda match: str(int(match[0]) + 1), marker)
    if not (marker or closing):
        return None
    body_before = text_before[body_start:]
    if closing and not body_before.strip("*_ "):  # The cursor precedes the first word.
        return TextEdit(len(body_before), 0, f"\n{marker}{body_before}")
    spaces_before = len(text_before) - max(len(text_before.rstrip()), body_start)
    if text_after.rstrip() == closing:
        return TextEdit(spaces_before, len(text_after), f"{closing}\n{marker}")
    spaces_after = len(text_after) - len(text_after.lstrip())
    return TextEdit(spaces_before, spaces_after, f"{closing}\n{marker}{opening}")


def delete_empty_delimiters(
    previous_line: str, text_before: str, text_after: str
) -> TextEdit | None:
    """Return the Backspace edit that deletes an empty delimiter pair or list marker, or None.

    `text_before` and `text_after` are the current line, split at the cursor. A list marker is
    deleted only if `previous_line` is a list item, which means that Enter inserted it.
    """
    if length := _get_empty_delimiter_length(text_before, text_after):
        return TextEdit(length, length, "")
    is_empty_item = (
        not text_after
        and is_list_item(text_before)
        and scan_line(text_before).body_start == len(text_before)
    )
    if is_empty_item and is_list_item(previous_line):
        return TextEdit(len(text_before), 0, "")
    return None


def is_list_item(line: str) -> bool:
    return scan_line(line).kind in (BULLET, NUMBERED)


def renumber_list_items(lines: Sequence[str], removed_line: str = "") -> list[str]:
    """Return `lines` numbered consecutively at each indentation level.

    Numbering starts at the first item's number, or at that of `removed_line`, a deleted item that
    preceded `lines`. A nested list starts at 1.
    """
    new_lines: list[str] = []
    number_by_level: dict[int, int] = {}
    parsed_removed_line = scan_line(removed_line)
    if parsed_removed_line.kind == NUMBERED:
        number_by_level[parsed_removed_line.level] = _parse_item_number(removed_line) - 1
    for line in lines:
        parsed_line = scan_line(line)
        level = parsed_line.level
        previous_line = new_lines[-1] if new_lines else removed_line
        has_previous_item = bool(number_by_level or new_lines)
        starts_nested_list = has_previous_item and level > scan_line(previous_line).level
        previous_number = number_by_level.get(level, 0 if starts_nested_list else None)
        number_by_level = {
            outer_level: number
            for outer_level, number in number_by_level.items()
            if outer_level <= level
        }
        if parsed_line.kind == NUMBERED:
            number = _parse_item_number(line) if previous_number is None else previous_number + 1
            number_by_level[level] = number
            line = _NUMBER_PATTERN.sub(str(number), line, 1)
        new_lines.append(line)
    return new_lines


def get_enclosing_delimiters(line: str, offset: int) -> tuple[str, str]:
    """Return the opening and closing delimiters of the emphasis spans that contain `offset`."""
    spans = sorted(
        span
        for span in scan_line(line).spans
        if span.kind in _DELIMITER_BY_KIND and span.start <= offset <= span.end
    )
    spans.sort(key=lambda span: span.start)
    opening = "".join(line[span.start - span.opening_length : span.start] for span in spans)
    return opening, opening[::-1]


def _parse_item_number(line: str) -> int:
    return int(_NUMBER_PATTERN.findall(line)[0])


def _create_empty_selection(line: str, offset: int) -> LineSelection:
    return LineSelection(line, offset, offset)


def _count_adjacent_asterisks(text_before: str, text_after: str) -> tuple[int, int]:
    """Return the lengths of the asterisk runs directly before and directly after the cursor."""
    return (
        len(text_before) - len(text_before.rstrip("*")),
        len(text_after) - len(text_after.lstrip("*")),
    )


def _get_empty_delimiter_length(text_before: str, text_after: str) -> int:
    """Return the asterisk count on each side of the cursor if they form an empty pair, else 0.

    Asterisks that are part of an existing span are not an empty pair.
    """
    count_before, count_after = _count_adjacent_asterisks(text_before, text_after)
    is_pair = count_before == count_after <= 3
    is_in_span = any(
        span.start - span.opening_length <= len(text_before) <= span.end + span.closing_length
        for span in scan_line(text_before + text_after).spans
    )
    return count_before if is_pair and not is_in_span else 0


def _move_cursor_after_span(line: str, offset: int, span: InlineSpan) -> LineSelection:
    """Move the cursor at `offset`, and any whitespace before it, past the closing delimiter.

    Toggling at the end of `span` therefore continues in plain text, and preserves the emphasis.
    """
    stripped_text = line[:offset].rstrip()
    whitespace = line[len(stripped_text) : offset]
    outer_end = span.end + span.closing_length
    new_line = stripped_text + line[offset:outer_end] + whitespace + line[outer_end:]
    return _create_empty_selection(new_line, outer_end)


def _toggle_empty_pair(line: str, offset: int, delimiter: str) -> LineSelection:
    text_before = line[:offset]
    text_after = line[offset:]
    length = len(delimiter)
    # The asterisk count is a bit mask: 1 is italic, 2 is bold, and 3 is both.
    style_mask = min(_count_adjacent_asterisks(text_before, text_after))
    if style_mask & length:
        return _create_empty_selection(text_before[:-length] + text_after[length:], offset - length)
    return _create_empty_selection(text_before + delimiter * 2 + text_after, offset + length)


def _add_emphasis(selection: LineSelection, kind: str) -> LineSelection:
    """Enclose `selection` in delimiters, merging it with the overlapping spans of type `kind`."""
    line, start, end = selection
    overlapping_spans = [
        span
        for span in scan_line(line).spans
        if span.kind == kind and span.start < end and start < span.end
    ]
    delimiter_offsets: set[int] = set()
    for span in overlapping_spans:
        outer_start = span.start - span.opening_length
        outer_end = span.end + span.closing_length
        delimiter_offsets.update(range(outer_start, span.start), range(span.end, outer_end))
        start = min(start, outer_start)
        end = max(end, outer_end)
    text = "".join(line[offset] for offset in range(start, end) if offset not in delimiter_offsets)
    if not text.strip():
        return selection
    delimiter = _DELIMITER_BY_KIND[kind]
    new_line = line[:start] + _enclose_text(text, delimiter) + line[end:]
    new_start = start + len(text) - len(text.lstrip()) + len(delimiter)
    return LineSelection(new_line, new_start, new_start + len(text.strip()))


def _remove_emphasis(selection: LineSelection, span: InlineSpan) -> LineSelection:
    """Remove the emphasis from the selected part of `span`, or from all of it if none is."""
    line, start, end = selection
    text_before = line[: span.start - span.opening_length]
    text_after = line[span.end + span.closing_length :]
    if start == end:
        new_line = text_before + line[span.start : span.end] + text_after
        return _create_empty_selection(new_line, start - span.opening_length)
    start = max(start, span.start)
    end = min(end, span.end)
    delimiter = _DELIMITER_BY_KIND[span.kind]
    text_before += _enclose_text(line[span.start : start], delimiter)
    text_after = _enclose_text(line[end : span.end], delimiter) + text_after
    new_line = text_before + line[start:end] + text_after
    return LineSelection(new_line, len(text_before), len(text_before) + end - start)


def _enclose_text(text: str, delimiter: str) -> str:
    """Return `text` enclosed in `delimiter`, with its outer whitespace outside the delimiters."""
    content = text.strip()
    return text.replace(content, delimiter + content + delimiter, 1) if content.strip("*") else text
