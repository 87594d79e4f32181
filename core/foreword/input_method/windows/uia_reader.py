"""Reads the focused field through UI Automation, which browsers, Office and modern apps require."""

import re
from typing import Any

from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.protocol import Rect
from foreword.input_method.windows.field_snapshot import (
    MAX_SNAPSHOT_CHARS_BEFORE,
    FieldSnapshot,
    create_surrounding_text,
)

IS_PASSWORD_PROPERTY_ID = 30019
TEXT_PATTERN_ID = 10014
IS_READ_ONLY_ATTRIBUTE_ID = 40015
COMBO_BOX_CONTROL_TYPE = 50003
EDIT_CONTROL_TYPE = 50004
CUSTOM_CONTROL_TYPE = 50025
GROUP_CONTROL_TYPE = 50026
DOCUMENT_CONTROL_TYPE = 50030
ENDPOINT_START = 0
ENDPOINT_END = 1
TEXT_UNIT_CHARACTER = 0

_ADDRESS_BAR_PATTERN = re.compile(r"Omnibox|urlbar")
"""Matches the class name of Chromium's address bar, and the automation ID of Firefox's."""
_TERMINAL_PATTERN = re.compile(r"xterm|TermControl")
"""Matches the embedded terminals of VS Code and Visual Studio."""
_PROBE_CHARS = 10_000
"""Length limit of the first read of the text before the caret."""


class UiaReader:
    """Reads the focused element through its UI Automation text pattern."""

    def __init__(self, client: Any, text_interface: object) -> None:
        """`client` is an IUIAutomation. `text_interface` is the IUIAutomationTextPattern type."""
        self._client = client
        self._text_interface = text_interface

    def read_snapshot(self, application_names: tuple[str, ...]) -> FieldSnapshot:
        """Return a snapshot of the focused element. COM errors propagate to the caller."""
        if not (element := self._client.GetFocusedElement()):  # A null COM pointer is falsy.
            return FieldSnapshot()
        snapshot = FieldSnapshot(
            tuple(element.GetRuntimeId()),
            InputField(_get_input_purpose(element), application_names),
        )
        is_free_text = snapshot.field.purpose is InputPurpose.FREE_TEXT
        if not (is_free_text and (pattern := element.GetCurrentPattern(TEXT_PATTERN_ID))):
            return snapshot
        text_pattern = pattern.QueryInterface(self._text_interface)
        selections = text_pattern.GetSelection()
        if not selections or selections.Length != 1:
            return snapshot
        selection = selections.GetElement(0)
        field_range = text_pattern.DocumentRange
        if _is_read_only(selection, field_range):
            return snapshot
        surrounding_text = create_surrounding_text(
            _read_text_before(selection, field_range),
            _read_text_after(selection, field_range),
            has_selection=_is_nonempty_range(selection),
        )
        caret_rect = _get_caret_rect(element, selection, field_range)
        return snapshot._replace(surrounding_text=surrounding_text, caret_rect=caret_rect)


def _get_input_purpose(element: Any) -> InputPurpose:
    """Return the purpose of `element`, which is SECRET unless it is known to be a text field."""
    # Set ignoreDefaultValue, or IsPassword would be False for a provider that does not support it.
    is_password = element.GetCurrentPropertyValueEx(IS_PASSWORD_PROPERTY_ID, True)
    control_type = element.CurrentControlType
    is_non_password = is_password is False or (
        control_type == DOCUMENT_CONTROL_TYPE and not isinstance(is_password, int)
    )
    if not (is_non_password and _is_text_control(element, control_type)):
        return InputPurpose.SECRET
    identifiers = f"{element.CurrentClassName} {element.CurrentAutomationId}"
    if _TERMINAL_PATTERN.search(identifiers):
        return InputPurpose.SECRET
    if _ADDRESS_BAR_PATTERN.search(identifiers):
        return InputPurpose.STRUCTURED_DATA
    return InputPurpose.FREE_TEXT


def _is_text_control(element: Any, control_type: int) -> bool:
    # A `contenteditable` without an ARIA role is a Group or Custom control with a text pattern.
    if control_type in (GROUP_CONTROL_TYPE, CUSTOM_CONTROL_TYPE):
        return bool(element.GetCurrentPattern(TEXT_PATTERN_ID))
    return control_type in (COMBO_BOX_CONTROL_TYPE, EDIT_CONTROL_TYPE, DOCUMENT_CONTROL_TYPE)


def _is_nonempty_range(text_range: Any) -> bool:
    return bool(text_range.CompareEndpoints(ENDPOINT_START, text_range, ENDPOINT_END) != 0)


def _is_read_only(selection: Any, field_range: Any) -> bool:
    """Return whether `selection` and an adjacent character in `field_range` are both read-only.

    Chromium reports an empty range's attributes from the next character, which at the end of a
    `contenteditable` belongs to the page. An empty field counts as editable.
    """
    if selection.GetAttributeValue(IS_READ_ONLY_ATTRIBUTE_ID) is not True:
        return False
    for endpoint in (ENDPOINT_START, ENDPOINT_END):
        if selection.CompareEndpoints(endpoint, field_range, endpoint) != 0:
            character_range = _get_adjacent_range(selection, field_range, endpoint, 1)
            return character_range.GetAttributeValue(IS_READ_ONLY_ATTRIBUTE_ID) is True
    return _is_nonempty_range(selection)


def _read_text_before(selection: Any, field_range: Any) -> str:
    """Return the last MAX_SNAPSHOT_CHARS_BEFORE characters before `selection`.

    Chromium moves an endpoint one character at a time, through the page too, so only a long field
    is read that way. GetText counts UTF-16 units: half of _PROBE_CHARS rules out truncation.
    """
    text_range = _extend_to_field_boundary(selection, field_range, ENDPOINT_START)
    text: str = text_range.GetText(_PROBE_CHARS) or ""
    if len(text) >= _PROBE_CHARS // 2:
        text_range = _get_adjacent_range(
            selection, field_range, ENDPOINT_START, MAX_SNAPSHOT_CHARS_BEFORE
        )
        text = text_range.GetText(-1) or ""
    return text[-MAX_SNAPSHOT_CHARS_BEFORE:]


def _read_text_after(selection: Any, field_range: Any) -> str:
    text_range = _extend_to_field_boundary(selection, field_range, ENDPOINT_END)
    return text_range.GetText(MAX_CHARS_AFTER_CURSOR) or ""


def _extend_to_field_boundary(selection: Any, field_range: Any, endpoint: int) -> Any:
    """Return the range between the `endpoint` of `selection` and that of `field_range`."""
    text_range = field_range.Clone()
    text_range.MoveEndpointByRange(_get_opposite_endpoint(endpoint), selection, endpoint)
    return text_range


def _get_adjacent_range(selection: Any, field_range: Any, endpoint: int, max_chars: int) -> Any:
    """Return the range of up to `max_chars` characters beyond the `endpoint` of `selection`.

    It is clamped to `field_range`, because in a browser it could extend into the page.
    """
    direction = -1 if endpoint == ENDPOINT_START else 1
    text_range = selection.Clone()
    text_range.MoveEndpointByRange(_get_opposite_endpoint(endpoint), selection, endpoint)
    text_range.MoveEndpointByUnit(endpoint, TEXT_UNIT_CHARACTER, direction * max_chars)
    if direction * text_range.CompareEndpoints(endpoint, field_range, endpoint) > 0:
        text_range.MoveEndpointByRange(endpoint, field_range, endpoint)
    return text_range


def _get_opposite_endpoint(endpoint: int) -> int:
    return ENDPOINT_END if endpoint == ENDPOINT_START else ENDPOINT_START


def _get_caret_rect(element: Any, selection: Any, field_range: Any) -> Rect:
    """Return the caret rectangle in screen pixels.

    An empty range may have no bounding rectangle. The fallbacks are the rectangle of the preceding
    character, and then that of `element`.
    """
    # The array has four values (left, top, width, height) for each line of the range.
    coordinates = selection.GetBoundingRectangles()
    if not coordinates:
        character_range = _get_adjacent_range(selection, field_range, ENDPOINT_START, 1)
        coordinates = character_range.GetBoundingRectangles()
    if coordinates:
        left, top, width, height = map(round, coordinates[-4:])
        return Rect(left + width, top, 1, height)
    field_rect = element.CurrentBoundingRectangle
    return Rect(field_rect.left, field_rect.top, 1, field_rect.bottom - field_rect.top)
