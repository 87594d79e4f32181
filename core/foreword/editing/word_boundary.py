"""Tracking of the boundary between a typed word and an existing word directly after it.

In "bi|cat", "cat" may be the suffix of the current word or a separate word. To distinguish the
two, the next word is recorded before the typed text becomes adjacent to it.
"""

import re

from cachetools import LRUCache

from foreword.text.cursor_context import extract_prefix

_BOUNDARY_CACHE_SIZE = 32
_ANCHOR_CHARS = 30
"""Number of characters that identify the start of the next word across cursor updates."""
_WORD_START_PATTERN = re.compile(r"(?<![\w'’-])\w")
_WORD_SUFFIX_PATTERN = re.compile(r"[\w'’-]*")


class WordBoundaryTracker:
    def __init__(self) -> None:
        self._anchor = ""
        """The text at the start of the next word, as of the last cursor update."""
        self._second_word_lengths: LRUCache[str, int] = LRUCache(_BOUNDARY_CACHE_SIZE)
        """Maps the concatenation of two adjacent words to the length of the second word."""
        self.boundary_offset: int | None = None
        """Number of characters from the cursor to the boundary; None if there is no boundary."""

    def update_cursor(self, text_before: str, text_after: str) -> None:
        """Update `boundary_offset`. Call it after every edit and cursor move."""
        prefix = extract_prefix(text_before) or ""
        suffix = match[0] if (match := _WORD_SUFFIX_PATTERN.match(text_after)) else ""
        anchor_offset = text_after.find(self._anchor) if self._anchor else -1
        if 0 <= anchor_offset < len(suffix) and (prefix or anchor_offset):
            self._second_word_lengths[prefix + suffix] = len(suffix) - anchor_offset
        second_word_length = self._second_word_lengths.get(prefix + suffix, 0) if suffix else 0
        has_boundary = 0 < second_word_length <= len(suffix)
        self.boundary_offset = len(suffix) - second_word_length if has_boundary else None
        start = self.boundary_offset
        if start is None:
            # The sentinel is the lookbehind context: a letter if the cursor is inside a word.
            sentinel = "x" if prefix else " "
            if next_word := _WORD_START_PATTERN.search(sentinel + text_after, 1):
                start = next_word.start() - 1
        self._anchor = "" if start is None else text_after[start : start + _ANCHOR_CHARS]
