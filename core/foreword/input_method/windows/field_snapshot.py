"""The result of one read of the focused field."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from foreword.engine.input_context import SurroundingText
from foreword.input_method.content_type import InputField
from foreword.input_method.protocol import Rect

MAX_SNAPSHOT_CHARS_BEFORE = 2000
"""Maximum length of the text before the caret, which is read again after every keystroke.

`KeyProcessor` retains typed text beyond this limit.
"""
READ_TIMEOUT_SECONDS = 1.0
"""Timeout of one request to an application. A slower one gets no candidates until it responds."""

_LINE_END_PATTERN = re.compile(r"\r[\n\a]?|[\v\a]")
"""Matches a line terminator, including U+0007, which terminates a table cell in Word."""
_OBJECT_REPLACEMENT_CHARACTER = "\ufffc"


class FieldSnapshot(NamedTuple):
    """The state of the focused field. The default instance means that no field is readable."""

    field_id: Hashable = None
    """The window handle or UI Automation runtime ID of the field."""
    field: InputField = InputField()
    surrounding_text: SurroundingText | None = None
    """None if reading the text was not permitted, or failed."""
    caret_rect: Rect = Rect()


def create_surrounding_text(
    text_before: str, text_after: str, has_selection: bool
) -> SurroundingText:
    """Return a SurroundingText with LF line ends, and with whitespace for each embedded object.

    In `text_after` an object, such as an image, becomes a tab. A commit replaces a following space,
    which would delete the object.
    """
    text_before = text_before.replace(_OBJECT_REPLACEMENT_CHARACTER, " ")
    text_after = text_after.replace(_OBJECT_REPLACEMENT_CHARACTER, "\t")
    return SurroundingText(
        _LINE_END_PATTERN.sub("\n", text_before),
        _LINE_END_PATTERN.sub("\n", text_after),
        has_selection,
    )
