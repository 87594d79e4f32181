"""Converts virtual-key events to key presses, and text edits to virtual-key events."""

import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import TextEdit
from foreword.input_method.key_bindings import KeyPress

VK_BACK = 0x08
VK_RETURN = 0x0D
VK_SHIFT = 0x10
VK_CONTROL = 0x11
VK_MENU = 0x12
VK_CAPITAL = 0x14
VK_SPACE = 0x20
VK_DELETE = 0x2E
VK_LWIN = 0x5B
VK_RWIN = 0x5C
VK_NUMLOCK = 0x90
VK_LSHIFT = 0xA0
VK_RSHIFT = 0xA1
VK_LCONTROL = 0xA2
VK_RCONTROL = 0xA3
VK_LMENU = 0xA4
VK_RMENU = 0xA5
VK_PACKET = 0xE7
"""The virtual key whose scan code is a UTF-16 code unit, as sent by a touch keyboard."""

_VK_UNASSIGNED = 0xE8
_MODIFIER_KEYS_BY_NAME = {
    "Meta": {VK_LWIN, VK_RWIN},
    "Ctrl": {VK_LCONTROL, VK_RCONTROL},
    "Alt": {VK_LMENU, VK_RMENU},
    "Shift": {VK_LSHIFT, VK_RSHIFT},
}
_CONTROL_CHARACTERS = {VK_BACK: BACKSPACE, VK_RETURN: "\n"}
_NUMPAD_KEYS = range(0x60, 0x70)
_QT_KEY_NAMES = {
    **{ord(character): character for character in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    **{0x6F + number: f"F{number}" for number in range(1, 25)},
    **dict(enumerate(("Space", "PgUp", "PgDown", "End", "Home"), start=VK_SPACE)),
    **dict(enumerate(("Left", "Up", "Right", "Down"), start=0x25)),
    VK_BACK: "Backspace",
    0x09: "Tab",
    VK_RETURN: "Return",
    0x13: "Pause",
    0x1B: "Esc",
    0x2D: "Ins",
    VK_DELETE: "Del",
    0x5D: "Menu",
    0x91: "ScrollLock",
}


class VirtualKeyEvent(NamedTuple):
    """A key-down or key-up event, as the hook receives it and SendInput injects it."""

    virtual_key: int
    scan_code: int = 0
    is_extended: bool = False
    is_up: bool = False
    is_repeat: bool = False


MODIFIER_EVENTS = {
    event.virtual_key: event
    for event in (
        VirtualKeyEvent(VK_LSHIFT, 0x2A),
        VirtualKeyEvent(VK_RSHIFT, 0x36),
        VirtualKeyEvent(VK_LCONTROL, 0x1D),
        VirtualKeyEvent(VK_RCONTROL, 0x1D, is_extended=True),
        VirtualKeyEvent(VK_LMENU, 0x38),
        VirtualKeyEvent(VK_RMENU, 0x38, is_extended=True),
        VirtualKeyEvent(VK_LWIN, 0x5B, is_extended=True),
        VirtualKeyEvent(VK_RWIN, 0x5C, is_extended=True),
    )
}
"""The key-down event of each modifier, by virtual-key code."""
_NON_INPUT_KEYS = {
    *MODIFIER_EVENTS,
    VK_SHIFT,
    VK_CONTROL,
    VK_MENU,
    VK_CAPITAL,
    VK_NUMLOCK,
    _VK_UNASSIGNED,
}

KeyboardLayout = Callable[[VirtualKeyEvent, Collection[int]], str]
"""Maps an event and the pressed modifiers to the typed text, which is empty for a dead key."""


def is_non_modifier_press(event: VirtualKeyEvent) -> bool:
    return not (event.is_up or event.virtual_key in _NON_INPUT_KEYS)


def decode_key_event(
    event: VirtualKeyEvent, pressed_modifiers: Collection[int], layout: KeyboardLayout
) -> KeyPress:
    """Return the Qt key sequence names and the text of the key-down `event`.

    A dead key has no text, like an arrow key, so Foreword does not interfere with its composition.
    """
    virtual_key = event.virtual_key
    if virtual_key == VK_PACKET:
        return KeyPress((), _filter_printable_text(chr(event.scan_code)))
    modifier_names = [
        name
        for name, virtual_keys in _MODIFIER_KEYS_BY_NAME.items()
        if not virtual_keys.isdisjoint(pressed_modifiers)
    ]
    command_modifiers = [name for name in modifier_names if name != "Shift"]
    if command_modifiers == ["Ctrl", "Alt"]:  # Windows treats Ctrl+Alt as AltGr.
        is_alt_gr = VK_RMENU in pressed_modifiers
        text = _filter_printable_text(layout(event, pressed_modifiers))
        if is_alt_gr or text.strip():
            return KeyPress((), text, event.is_repeat)
    pressed_shift_keys = _MODIFIER_KEYS_BY_NAME["Shift"].intersection(pressed_modifiers)
    character = _filter_printable_text(layout(event, pressed_shift_keys))
    qt_name = _QT_KEY_NAMES.get(virtual_key, "")
    key_names = [qt_name, character.strip()]
    if virtual_key in _NUMPAD_KEYS:  # Alt with numpad digits enters a character by its code.
        key_names = [f"Num+{character}", "" if "Alt" in modifier_names else character]
    elif qt_name == "Tab" and "Shift" in modifier_names:
        key_names.append("Backtab")
    elif character.strip() and not command_modifiers:  # On AZERTY, the digit keys type letters.
        key_names = [character]
    text = "" if command_modifiers else _CONTROL_CHARACTERS.get(virtual_key, character)
    sequence_names = tuple("+".join((*modifier_names, name)) for name in key_names if name)
    return KeyPress(sequence_names, text, event.is_repeat)


def create_edit_events(edit: TextEdit, pressed_modifiers: Sequence[int]) -> list[VirtualKeyEvent]:
    """Return the key events that apply `edit`.

    `pressed_modifiers` are released and then restored, because Ctrl+Backspace would delete a word.
    """
    modifier_events = [MODIFIER_EVENTS[virtual_key] for virtual_key in pressed_modifiers]
    delete_events = _create_keystroke(VirtualKeyEvent(VK_DELETE, 0x53, is_extended=True))
    backspace_events = _create_keystroke(VirtualKeyEvent(VK_BACK, 0x0E))
    return [
        *create_menu_mask_events(pressed_modifiers),
        *(event._replace(is_up=True) for event in reversed(modifier_events)),
        *delete_events * edit.after_length,
        *backspace_events * edit.before_length,
        *_iter_text_events(edit.text),
        *modifier_events,
        *create_menu_mask_events(pressed_modifiers),
    ]


def create_menu_mask_events(pressed_modifiers: Collection[int]) -> list[VirtualKeyEvent]:
    """Return a keystroke of an unassigned key, or no events if `pressed_modifiers` is empty.

    Without it, the application would see Alt pressed and released alone, and open its menu.
    """
    return _create_keystroke(VirtualKeyEvent(_VK_UNASSIGNED)) if pressed_modifiers else []


def _iter_text_events(text: str) -> Iterator[VirtualKeyEvent]:
    for (code_unit,) in struct.iter_unpack("<H", text.encode("utf-16-le")):
        if code_unit == ord("\n"):  # Use Shift+Enter, because Enter would submit a chat message.
            enter_events = _create_keystroke(VirtualKeyEvent(VK_RETURN, 0x1C))
            yield from _create_keystroke(MODIFIER_EVENTS[VK_LSHIFT], *enter_events)
        else:
            yield from _create_keystroke(VirtualKeyEvent(VK_PACKET, code_unit))


def _create_keystroke(
    down_event: VirtualKeyEvent, *nested_events: VirtualKeyEvent
) -> list[VirtualKeyEvent]:
    """Return `down_event`, then `nested_events`, then the matching key-up event."""
    return [down_event, *nested_events, down_event._replace(is_up=True)]


def _filter_printable_text(text: str) -> str:
    return text if text.isprintable() else ""
