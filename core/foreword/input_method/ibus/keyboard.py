"""Decodes IBus key events, including dead keys and Compose, which clients delegate to IBus."""

import ctypes
import math
import os
from collections.abc import Callable, Iterator
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_void_p

from foreword.editing.auto_space import BACKSPACE
from foreword.errors import wrap_os_error
from foreword.input_method.key_bindings import KeyPress

RELEASE_MASK = 1 << 30
_SHIFT_MASK = 1
_CONTROL_MASK = 1 << 2
_ALT_MASK = 1 << 3
_SUPER_MASK = 1 << 6 | 1 << 26
_COMMAND_MASK = _CONTROL_MASK | _ALT_MASK | _SUPER_MASK
_MASK_BY_MODIFIER = {
    "Meta": _SUPER_MASK,
    "Ctrl": _CONTROL_MASK,
    "Alt": _ALT_MASK,
    "Shift": _SHIFT_MASK,
}
_MODIFIER_KEYSYMS = {*range(0xFFE1, 0xFFEF), *range(0xFE01, 0xFE14), 0xFF7E, 0xFF7F}
_DEAD_KEYSYMS = range(0xFE50, 0xFE94)
_TEXT_BY_KEYSYM_NAME = {"BackSpace": BACKSPACE, "Return": "\n", "KP_Enter": "\n"}
_QT_NAME_BY_KEYSYM_NAME = {
    "space": "Space",
    "Prior": "PgUp",
    "Next": "PgDown",
    "Escape": "Esc",
    "Insert": "Ins",
    "Delete": "Del",
    "ISO_Left_Tab": "Backtab",
    "Scroll_Lock": "ScrollLock",
}
_DIGIT_BY_KEYCODE = dict(enumerate("1234567890", start=2))
_XKB_COMPOSE_COMPOSING = 1
_XKB_COMPOSE_COMPOSED = 2
_XKB_COMPOSE_CANCELLED = 3
_XKB_CONTEXT_NO_DEFAULT_INCLUDES = 1
_XKB_SIGNATURES = {
    "xkb_context_new": (c_void_p, c_int),
    "xkb_compose_table_new_from_locale": (c_void_p, c_void_p, c_char_p, c_int),
    "xkb_compose_state_new": (c_void_p, c_void_p, c_int),
    "xkb_compose_state_feed": (c_int, c_void_p, c_uint32),
    "xkb_compose_state_get_status": (c_int, c_void_p),
    "xkb_compose_state_get_utf8": (c_int, c_void_p, c_char_p, c_size_t),
    "xkb_compose_state_reset": (None, c_void_p),
    "xkb_keysym_get_name": (c_int, c_uint32, c_char_p, c_size_t),
    "xkb_keysym_to_utf32": (c_uint32, c_uint32),
}
"""The return type of each libxkbcommon function, followed by its argument types."""
_BUFFER_BYTES = 256
_MAX_REPEAT_GAP_SECONDS = 0.02
"""Maximum release-to-press interval of an auto-repeat in Qt. Manual key presses are slower."""


class KeyDecoder:
    """Converts keysyms to KeyPress objects, and tracks auto-repeat and compose sequences."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        with wrap_os_error("load libxkbcommon, which reads dead keys"):
            self._xkb = xkb = ctypes.CDLL("libxkbcommon.so.0")
        for name, (return_type, *argument_types) in _XKB_SIGNATURES.items():
            function = getattr(xkb, name)
            function.restype = return_type
            function.argtypes = argument_types
        context = xkb.xkb_context_new(_XKB_CONTEXT_NO_DEFAULT_INCLUDES)
        tables = (
            xkb.xkb_compose_table_new_from_locale(context, locale, 0) for locale in _iter_locales()
        )
        table = next(filter(None, tables), None)
        self._compose_state = table and xkb.xkb_compose_state_new(table, 0)
        self._pending_accent = ""
        self._is_composing = False
        self._pressed_keycode: int | None = None
        self._repeat_deadline = math.inf
        """Until this time, another press of `_pressed_keycode` is an auto-repeat."""

    def reset_state(self) -> None:
        self._pressed_keycode = None
        self._end_composition()

    def record_release(self, keycode: int, is_still_down: bool) -> None:
        """Record a key release. `is_still_down` means that X11 identifies it as an auto-repeat."""
        if keycode != self._pressed_keycode:
            self._pressed_keycode = None
        elif not is_still_down:
            self._repeat_deadline = self._clock() + _MAX_REPEAT_GAP_SECONDS

    def decode_key(self, keysym: int, keycode: int, state: int) -> KeyPress | None:
        """Return the pressed key, or None for a modifier. `state` is the modifier bit mask."""
        if keysym in _MODIFIER_KEYSYMS:
            return None
        is_repeat = keycode == self._pressed_keycode and self._clock() < self._repeat_deadline
        self._pressed_keycode = keycode
        self._repeat_deadline = math.inf
        buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
        self._xkb.xkb_keysym_get_name(keysym, buffer, _BUFFER_BYTES)
        keysym_name = buffer.value.decode()
        character = self._get_printable_character(keysym)
        modifiers = [modifier for modifier, mask in _MASK_BY_MODIFIER.items() if state & mask]
        names = [_QT_NAME_BY_KEYSYM_NAME.get(keysym_name) or character or keysym_name]
        if keysym_name.startswith("KP_"):
            names.insert(0, f"Num+{names[0]}")
        is_command = state & _COMMAND_MASK
        if is_command and keycode in _DIGIT_BY_KEYCODE:  # The French layout needs Shift for digits.
            names.append(_DIGIT_BY_KEYCODE[keycode])
        text = "" if is_command else _TEXT_BY_KEYSYM_NAME.get(keysym_name, character)
        return KeyPress(tuple("+".join((*modifiers, name)) for name in names), text, is_repeat)

    def compose_character(self, keysym: int, state: int) -> str | None:
        """Return the text that replaces the key, or None if it is not in a compose sequence.

        The text is empty while the sequence is incomplete.
        """
        if not self._compose_state or state & _COMMAND_MASK:
            self._end_composition()
            return None
        status, text = self._feed_keysym(keysym)
        if status == _XKB_COMPOSE_COMPOSING:
            if keysym in _DEAD_KEYSYMS and not self._is_composing:
                self._pending_accent = self._get_spacing_accent(keysym)
            self._is_composing = True
            return ""
        accent = self._end_composition()
        if status == _XKB_COMPOSE_CANCELLED:
            # An invalid sequence, such as ' and t on an international layout, inserts both keys.
            character = self._get_printable_character(keysym)
            return accent + character if character else ""
        return text if status == _XKB_COMPOSE_COMPOSED else None

    def _get_spacing_accent(self, keysym: int) -> str:
        """Return the text that the pending dead key `keysym` produces if a space follows it."""
        _, accent = self._feed_keysym(ord(" "))
        self._xkb.xkb_compose_state_reset(self._compose_state)
        self._feed_keysym(keysym)
        return accent

    def _end_composition(self) -> str:
        """Reset the compose state, and return the accent that was pending."""
        accent = self._pending_accent
        self._pending_accent = ""
        self._is_composing = False
        if self._compose_state:
            self._xkb.xkb_compose_state_reset(self._compose_state)
        return accent

    def _feed_keysym(self, keysym: int) -> tuple[int, str]:
        """Advance the compose state by `keysym`, and return its status and composed text."""
        buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
        self._xkb.xkb_compose_state_feed(self._compose_state, keysym)
        self._xkb.xkb_compose_state_get_utf8(self._compose_state, buffer, _BUFFER_BYTES)
        status = self._xkb.xkb_compose_state_get_status(self._compose_state)
        return status, buffer.value.decode(errors="replace")

    def _get_printable_character(self, keysym: int) -> str:
        character = chr(self._xkb.xkb_keysym_to_utf32(keysym))
        return character if character.isprintable() else ""


def _iter_locales() -> Iterator[bytes]:
    """Yield compose table locales in order of preference. ~/.XCompose applies to all of them."""
    for variable in ("LC_ALL", "LC_CTYPE", "LANG"):
        if "." in (locale := os.environ.get(variable, "")) and not locale.startswith("C."):
            yield os.fsencode(locale)
    yield b"en_US.UTF-8"
