"""Tests of `UiaReader` against a UI Automation fake that follows Microsoft's API reference."""

from types import SimpleNamespace

import pytest

from foreword.editing.commit import create_commit_edit
from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR, SurroundingText
from foreword.input_method.content_type import InputPurpose
from foreword.input_method.protocol import Rect
from foreword.input_method.windows.field_snapshot import MAX_SNAPSHOT_CHARS_BEFORE, FieldSnapshot
from foreword.input_method.windows.uia_reader import UiaReader

# These values are not imported from `uia_reader`, so that the tests verify its constants.
BUTTON_TYPE = 50000
EDIT_TYPE = 50004
CUSTOM_TYPE = 50025
GROUP_TYPE = 50026
DOCUMENT_TYPE = 50030
TEXT_PATTERN_ID = 10014
IS_PASSWORD_PROPERTY_ID = 30019
IS_READ_ONLY_ATTRIBUTE_ID = 40015
ENDPOINT_START = 0
TEXT_UNIT_CHARACTER = 0

NOT_SUPPORTED = object()
TEXT_INTERFACE = object()
PAGE_PREFIX = "Label"
PAGE_SUFFIX = "Footer"


class FakeTextRange:
    """An IUIAutomationTextRange. As in a browser, it can extend beyond its field into the page."""

    def __init__(self, element, start, end):
        self.element = element
        self.start = start
        self.end = end

    def Clone(self):
        return FakeTextRange(self.element, self.start, self.end)

    def CompareEndpoints(self, endpoint, other_range, other_endpoint):
        return self._get_offset(endpoint) - other_range._get_offset(other_endpoint)

    def MoveEndpointByRange(self, endpoint, other_range, other_endpoint):
        self._move_endpoint(endpoint, other_range._get_offset(other_endpoint))

    def MoveEndpointByUnit(self, endpoint, unit, count):
        assert unit == TEXT_UNIT_CHARACTER
        self.element.move_count += abs(count)
        offset = self._get_offset(endpoint) + count
        self._move_endpoint(endpoint, min(max(offset, 0), len(self.element.page_text)))

    def GetText(self, max_length):
        """Return at most `max_length` UTF-16 code units, or all of the text if it is -1."""
        self.element.was_read = True
        utf16_bytes = self.element.page_text[self.start : self.end].encode("utf-16-le")
        if max_length != -1:
            utf16_bytes = utf16_bytes[: 2 * max_length]
        return utf16_bytes.decode("utf-16-le", "ignore") or None

    def GetAttributeValue(self, attribute_id):
        """Return the attribute at `start`. As in Chromium, this applies to an empty range too."""
        assert attribute_id == IS_READ_ONLY_ATTRIBUTE_ID
        field_range = self.element.DocumentRange
        is_in_field = field_range.start <= self.start < field_range.end
        return self.element.is_read_only if is_in_field else True

    def GetBoundingRectangles(self):
        length = self.end - self.start
        return (10.0 * self.start, 50.0, 10.0 * length, 20.0) if length > 0 else ()

    def _get_offset(self, endpoint):
        return self.start if endpoint == ENDPOINT_START else self.end

    def _move_endpoint(self, endpoint, offset):
        """Move `endpoint` to `offset`. If it crosses the other endpoint, the range collapses."""
        if endpoint == ENDPOINT_START:
            self.start = offset
            self.end = max(self.end, offset)
        else:
            self.start = min(self.start, offset)
            self.end = offset


class FakeUiaElement:
    """An IUIAutomationElement and its text pattern. `overrides` replaces class attribute values."""

    CurrentControlType = EDIT_TYPE
    CurrentClassName = None
    CurrentAutomationId = None
    CurrentBoundingRectangle = SimpleNamespace(left=5, top=40, right=300, bottom=80)
    is_password = False
    is_read_only = NOT_SUPPORTED
    has_text_pattern = True
    selection_count = 1
    was_read = False
    move_count = 0

    def __init__(self, text_before="", selected_text="", text_after="", **overrides):
        assert overrides.keys() <= vars(FakeUiaElement).keys()
        vars(self).update(overrides)
        self.page_text = PAGE_PREFIX + text_before + selected_text + text_after + PAGE_SUFFIX
        field_end = len(self.page_text) - len(PAGE_SUFFIX)
        self.DocumentRange = FakeTextRange(self, len(PAGE_PREFIX), field_end)
        selection_start = len(PAGE_PREFIX + text_before)
        self._selection = FakeTextRange(self, selection_start, selection_start + len(selected_text))

    def GetRuntimeId(self):
        return 42, id(self)

    def GetCurrentPropertyValueEx(self, property_id, ignore_default_value):
        assert property_id == IS_PASSWORD_PROPERTY_ID
        if self.is_password is NOT_SUPPORTED and not ignore_default_value:
            return False
        return self.is_password

    def GetCurrentPattern(self, pattern_id):
        pattern = SimpleNamespace(QueryInterface={TEXT_INTERFACE: self}.__getitem__)
        return pattern if self.has_text_pattern and pattern_id == TEXT_PATTERN_ID else None

    def GetSelection(self):
        if not self.selection_count:
            return None
        return SimpleNamespace(
            Length=self.selection_count, GetElement=[self._selection].__getitem__
        )


def read_snapshot(focused_element):
    client = SimpleNamespace(GetFocusedElement=lambda: focused_element)
    return UiaReader(client, TEXT_INTERFACE).read_snapshot(("mail",))


def test_snapshot_contains_field_text_and_excludes_page_text():
    snapshot = read_snapshot(FakeUiaElement("Dear Ada,\r\nSo\vbec", "", " it\ris"))
    assert snapshot.surrounding_text == SurroundingText("Dear Ada,\nSo\nbec", " it\nis")
    assert snapshot.field.purpose == InputPurpose.FREE_TEXT
    assert snapshot.caret_rect == Rect(220, 50, 1, 20)
    snapshot = read_snapshot(FakeUiaElement("exa", "mple.com", "/"))
    assert snapshot.surrounding_text == SurroundingText("exa", "/", has_selection=True)


def test_empty_field_uses_element_bounds_for_caret_rect():
    snapshot = read_snapshot(FakeUiaElement())
    assert snapshot.surrounding_text == SurroundingText()
    assert snapshot.caret_rect == Rect(5, 40, 1, 40)


def test_long_field_is_truncated_around_the_caret():
    snapshot = read_snapshot(FakeUiaElement("a" * 9000 + "b", "", "c" + "d" * 9000))
    assert snapshot.surrounding_text == SurroundingText(
        "a" * (MAX_SNAPSHOT_CHARS_BEFORE - 1) + "b", "c" + "d" * (MAX_CHARS_AFTER_CURSOR - 1)
    )


def test_document_control_without_is_password_property_is_read():
    element = FakeUiaElement("So", CurrentControlType=DOCUMENT_TYPE, is_password=NOT_SUPPORTED)
    assert read_snapshot(element).surrounding_text


@pytest.mark.parametrize(
    "overrides",
    [
        {"is_password": True},
        {"is_password": True, "CurrentControlType": DOCUMENT_TYPE},
        {"is_password": NOT_SUPPORTED},
        {"is_password": None},
        {"CurrentControlType": BUTTON_TYPE},
        {"CurrentControlType": GROUP_TYPE, "is_password": True},
        {"CurrentControlType": GROUP_TYPE, "is_password": NOT_SUPPORTED},
        {"CurrentControlType": CUSTOM_TYPE, "is_read_only": True},
        {"CurrentClassName": "OmniboxViewViews"},
        {"CurrentAutomationId": "urlbar-input"},
        {"CurrentClassName": "xterm-helper-textarea"},
        {"is_read_only": True},
        {"has_text_pattern": False},
        {"selection_count": 0},
        {"selection_count": 2},
    ],
)
def test_only_editable_free_text_fields_are_read(overrides):
    element = FakeUiaElement("zorblat", **overrides)
    assert read_snapshot(element).surrounding_text is None
    assert not element.was_read


def test_field_id_is_stable_and_unique():
    first_element = FakeUiaElement()
    second_element = FakeUiaElement()
    field_id = read_snapshot(first_element).field_id
    assert read_snapshot(first_element).field_id == field_id
    assert read_snapshot(second_element).field_id != field_id
    assert read_snapshot(None) == FieldSnapshot()


@pytest.mark.parametrize("control_type", [EDIT_TYPE, GROUP_TYPE, CUSTOM_TYPE])
@pytest.mark.parametrize(
    ("text_before", "text_after"), [("So bec", ""), ("", "So"), ("", ""), ("So", " it")]
)
def test_contenteditable_is_read_at_any_caret_position(control_type, text_before, text_after):
    element = FakeUiaElement(
        text_before, "", text_after, CurrentControlType=control_type, is_read_only=False
    )
    assert read_snapshot(element).surrounding_text == SurroundingText(text_before, text_after)


@pytest.mark.parametrize(
    ("text_before", "selected_text", "text_after"),
    [("ab", "", ""), ("", "", "ab"), ("a", "", "b"), ("", "ab", "")],
)
def test_read_only_field_is_not_read_at_any_caret_position(text_before, selected_text, text_after):
    element = FakeUiaElement(text_before, selected_text, text_after, is_read_only=True)
    assert read_snapshot(element).surrounding_text is None
    assert not element.was_read


def test_group_without_text_pattern_is_not_a_field():
    element = FakeUiaElement(CurrentControlType=GROUP_TYPE, has_text_pattern=False)
    assert read_snapshot(element).field.is_secret


def test_short_field_is_read_without_moving_endpoints_by_character():
    element = FakeUiaElement("So bec", "", " it")
    assert read_snapshot(element).surrounding_text == SurroundingText("So bec", " it")
    assert element.move_count <= 1  # Computing the caret rectangle requires one move.


@pytest.mark.parametrize("character", ["a", "😀"])
@pytest.mark.parametrize(
    "length", [MAX_SNAPSHOT_CHARS_BEFORE, 4998, 4999, 5000, 9999, 10_000, 30_000]
)
def test_text_before_the_caret_is_never_truncated_at_its_end(character, length):
    text_before = character * length + "b"
    surrounding_text = read_snapshot(FakeUiaElement(text_before)).surrounding_text
    assert surrounding_text.text_before == text_before[-MAX_SNAPSHOT_CHARS_BEFORE:]


def test_cell_terminators_and_embedded_objects_are_normalized_to_whitespace():
    element = FakeUiaElement("Name\aAda\r\aSee\ufffcbec", "", "\ufffc\a")
    surrounding_text = read_snapshot(element).surrounding_text
    assert surrounding_text == SurroundingText("Name\nAda\nSee bec", "\t\n")
    edit = create_commit_edit("because", surrounding_text.text_before, surrounding_text.text_after)
    assert edit.after_length == 0
