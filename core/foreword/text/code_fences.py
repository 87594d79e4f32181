"""Tracks which lines of a Markdown document are in fenced code blocks, while it is edited."""

import re
from itertools import accumulate
from typing import NamedTuple

_FENCE_PATTERN = re.compile(
    r"(?P<prefix>[ \t>]*+(?P<list_marker>(?:[-*+]|[0-9]{1,9}[.)])[ \t]+)?)"
    r"(?P<marker>`{3,}+(?!.*`)|~{3,}+)[ \t]*+(?P<info>.)?"
)
_MAX_CLOSING_INDENT = 3
"""Number of columns by which a closing fence may be indented beyond its opening fence."""


class _Fence(NamedTuple):
    marker: str
    column: int
    quote_depth: int
    can_close: bool


class CodeFenceIndex:
    """The fence state of each line. After an edit of a fence, later lines are updated on demand."""

    def __init__(self, text: str) -> None:
        self._fences = _parse_fences(text)
        self._open_fences: list[_Fence | None] = [None]
        """The fence that is open before each line, for a prefix of the document."""

    def replace_lines(self, old_slice: slice, text: str) -> bool:
        """Replace the lines in `old_slice` with `text`. Return whether any fence has changed."""
        start, stop = old_slice.start, old_slice.stop
        fences = _parse_fences(text)
        has_changed = list(filter(None, self._fences[old_slice])) != list(filter(None, fences))
        self._fences[old_slice] = fences
        if has_changed or stop >= len(self._open_fences):
            del self._open_fences[start + 1 :]
        else:
            self._open_fences[start : stop + 1] = accumulate(
                [self._open_fences[start], *fences], _advance_state
            )
        return has_changed

    def is_code_line(self, line_index: int) -> bool:
        """Return whether line `line_index` is a fence or is inside a fenced block."""
        for fence in self._fences[len(self._open_fences) - 1 : line_index]:
            self._open_fences.append(_advance_state(self._open_fences[-1], fence))
        return bool(self._open_fences[line_index] or self._fences[line_index])


def _parse_fences(text: str) -> list[_Fence | None]:
    return [
        _parse_fence(line) if "```" in line or "~~~" in line else None for line in text.split("\n")
    ]


def _parse_fence(line: str) -> _Fence | None:
    if not (match := _FENCE_PATTERN.match(line)):
        return None
    prefix = match["prefix"].expandtabs(4)
    can_close = not (match["info"] or match["list_marker"])
    return _Fence(match["marker"], len(prefix), prefix.count(">"), can_close)


def _advance_state(open_fence: _Fence | None, fence: _Fence | None) -> _Fence | None:
    """Return the fence that is open after a line, given the line's own `fence`."""
    if not (open_fence and fence):
        return open_fence or fence
    is_closing = (
        fence.can_close
        and fence.marker.startswith(open_fence.marker)
        and fence.quote_depth == open_fence.quote_depth
        and fence.column <= open_fence.column + _MAX_CLOSING_INDENT
    )
    return None if is_closing else open_fence
