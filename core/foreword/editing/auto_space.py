"""The automatic space after a committed candidate, and how later keys move or remove it."""

import re

from foreword.editing.address_space import AddressSpaceRemover
from foreword.editing.commit import CLOSING_PUNCTUATION, JOINING_PUNCTUATION, TextEdit
from foreword.text.tokenizer import LINE_ENDS

BACKSPACE = "\b"

_PAIRED_DELIMITERS = '"*_`~'
_DELIMITER_RUN_PATTERN = re.compile(
    r"(?P<opening>(?<![^\s(\[{“‘])[\"*_`~]+(?=\S))|(?<=\S)[\"*_`~]+(?![\w])"
)
_ANCHOR_CHARS = 40


class AutoSpace:
    """Tracks whether the cursor directly follows an automatically inserted space."""

    def __init__(self) -> None:
        self._is_space_pending = False
        self._is_period_pending = False
        self._is_after_auto_space = False
        self._anchor = ""
        """The last _ANCHOR_CHARS characters before the cursor when the space was inserted."""
        self._address_space_remover = AddressSpaceRemover()

    def record_pending_edit(self, edit: TextEdit) -> None:
        """Record `edit`, which the front end applies before the next `update_cursor` call."""
        self._is_space_pending = edit.adds_space
        self._is_period_pending = edit.text == ". "
        self._is_after_auto_space = False
        self._anchor = ""
        if not edit.text:  # An empty edit means that the user typed the space explicitly.
            self._address_space_remover.stop_tracking()

    def update_cursor(self, text_before: str) -> None:
        """Update the state from `text_before`. Call it after every edit and cursor move."""
        if self._is_space_pending:
            self._anchor = text_before[-_ANCHOR_CHARS:]
            self._is_after_auto_space = text_before.endswith(" ")
        if not text_before.endswith(self._anchor):
            self._is_after_auto_space = False
        if self._is_period_pending:
            self._address_space_remover.start_tracking(text_before)
        self._address_space_remover.update_cursor(text_before)
        self._is_space_pending = False
        self._is_period_pending = False

    def get_edit(self, key: str, text_before: str) -> TextEdit | None:
        """Return the edit that replaces the default effect of `key`, or None if there is none."""
        if self._is_after_auto_space:
            return get_edit_after_auto_space(key, text_before)
        return self._address_space_remover.get_edit(key, text_before)


def get_edit_after_auto_space(key: str, text_before: str) -> TextEdit | None:
    """Return the edit for `key` when `text_before` ends in an automatic space.

    Returns None if `key` has its default effect.
    """
    line = text_before[max(map(text_before.rfind, LINE_ENDS)) + 1 :]
    if key == " ":
        return TextEdit(0, 0, "")  # A no-op edit suppresses the duplicate space.
    if key == "\n" or key in JOINING_PUNCTUATION or (key == "(" and line.endswith("] ")):
        return TextEdit(1, 0, key)
    if key.isdecimal() and line.endswith(". ") and line[-3:-2].isalpha():
        return TextEdit(2, 0, f" .{key}")  # Reinterpret the period as a decimal point.
    if key in CLOSING_PUNCTUATION or (
        key in _PAIRED_DELIMITERS and _has_unclosed_delimiter(line, key)
    ):
        return TextEdit(1, 0, key + " ", adds_space=True)
    return None


def _has_unclosed_delimiter(line: str, delimiter: str) -> bool:
    """Return whether `line` has an unclosed `delimiter`: a quote or a Markdown delimiter."""
    depth = 0
    for run in _DELIMITER_RUN_PATTERN.finditer(line):
        count = run[0].count(delimiter)
        depth = depth + count if run["opening"] else max(depth - count, 0)
    return depth > 0
