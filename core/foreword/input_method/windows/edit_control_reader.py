"""Reads classic Edit and RichEdit controls with window messages, each of which has a timeout."""

import ctypes
import re
import sys
from ctypes.wintypes import DWORD, POINT

from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR, SurroundingText
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.protocol import Rect
from foreword.input_method.windows import win32
from foreword.input_method.windows.field_snapshot import (
    MAX_SNAPSHOT_CHARS_BEFORE,
    READ_TIMEOUT_SECONDS,
    FieldSnapshot,
    create_surrounding_text,
)

assert sys.platform == "win32"

EDIT_CLASS_PATTERN = re.compile(r"(?i)edit")
RICH_EDIT_CLASS_PATTERN = re.compile(r"(?i)richedit[256]0w")

WM_GETTEXT = 0x0D
WM_GETTEXTLENGTH = 0x0E
_EM_GETSEL = 0xB0
_EM_GETPASSWORDCHAR = 0xD2
_GWL_STYLE = -16
_ES_PASSWORD = 0x20
_ES_READONLY = 0x800
_ES_NUMBER = 0x2000
_SMTO_ABORTIFHUNG = 0x02
_SMTO_ERRORONEXIT = 0x20
_MAX_TEXT_CHARS = 1_000_000
"""Maximum text length of a control that is read. WM_GETTEXT cannot start at an offset."""


def read_snapshot(
    thread_info: win32.GuiThreadInfo, application_names: tuple[str, ...], *, is_rich_edit: bool
) -> FieldSnapshot:
    """Return a snapshot of the focused control of `thread_info`.

    The snapshot is empty for a password, read-only or numeric control. Raises OSError if the
    control does not respond within READ_TIMEOUT_SECONDS.
    """
    window = thread_info.focused_window
    style = win32.check_result(win32.user32.GetWindowLongW(window, _GWL_STYLE))
    excluded_styles = _ES_PASSWORD | _ES_READONLY | (0 if is_rich_edit else _ES_NUMBER)
    if style & excluded_styles or send_window_message(window, _EM_GETPASSWORDCHAR):
        return FieldSnapshot()
    surrounding_text = _read_surrounding_text(window, is_rich_edit)
    return FieldSnapshot(
        window,
        InputField(InputPurpose.FREE_TEXT, application_names),
        surrounding_text,
        get_caret_rect(win32.get_foreground_thread_info()),
    )


def send_window_message(
    window: int, message: int, wparam: object = None, lparam: object = None
) -> int:
    """Send `message` to `window` and return its result. Raises OSError on failure or timeout."""
    result = ctypes.c_size_t()
    flags = _SMTO_ABORTIFHUNG | _SMTO_ERRORONEXIT
    timeout_ms = round(1000 * READ_TIMEOUT_SECONDS)
    win32.check_result(
        win32.user32.SendMessageTimeoutW(
            window, message, wparam, lparam, flags, timeout_ms, ctypes.byref(result)
        )
    )
    return result.value


def get_caret_rect(thread_info: win32.GuiThreadInfo) -> Rect:
    """Return the caret rectangle of `thread_info` in physical screen pixels.

    Windows reports it in logical client coordinates, which are not pixels under DPI virtualization.
    """
    user32 = win32.user32
    window = thread_info.caret_window or thread_info.focused_window
    client_rect = thread_info.caret_rect
    top = POINT(client_rect.left, client_rect.top)
    bottom = POINT(client_rect.left, client_rect.bottom)
    window_dpi_context = user32.GetWindowDpiAwarenessContext(window)
    previous_dpi_context = user32.SetThreadDpiAwarenessContext(window_dpi_context)
    for point in (top, bottom):
        user32.ClientToScreen(window, ctypes.byref(point))
    user32.SetThreadDpiAwarenessContext(previous_dpi_context)
    for point in (top, bottom):
        user32.LogicalToPhysicalPointForPerMonitorDPI(window, ctypes.byref(point))
    return Rect(top.x, top.y, 1, bottom.y - top.y)


def _read_surrounding_text(window: int, is_rich_edit: bool) -> SurroundingText | None:
    """Return the text around the selection, or None if the control exceeds _MAX_TEXT_CHARS.

    A keystroke can arrive between two messages, so the read repeats until the selection is stable.
    """
    selection = _read_selection_range(window)
    previous_selection = None
    while selection != previous_selection:
        if (text_length := send_window_message(window, WM_GETTEXTLENGTH)) > _MAX_TEXT_CHARS:
            return None
        buffer = ctypes.create_unicode_buffer(text_length + MAX_CHARS_AFTER_CURSOR)
        send_window_message(window, WM_GETTEXT, len(buffer), buffer)
        previous_selection = selection
        selection = _read_selection_range(window)
    # RichEdit selection offsets count CRLF as one character.
    text = buffer.value.replace("\r\n", "\r") if is_rich_edit else buffer.value
    utf16_bytes = text.encode("utf-16-le", "surrogatepass")
    start, end = selection
    bytes_before = utf16_bytes[2 * max(start - MAX_SNAPSHOT_CHARS_BEFORE, 0) : 2 * start]
    bytes_after = utf16_bytes[2 * end : 2 * (end + MAX_CHARS_AFTER_CURSOR)]
    return create_surrounding_text(
        bytes_before.decode("utf-16-le", "replace"),
        bytes_after.decode("utf-16-le", "replace"),
        has_selection=start != end,
    )


def _read_selection_range(window: int) -> tuple[int, int]:
    """Return the start and end offsets of the selection, in UTF-16 code units."""
    start = DWORD()
    end = DWORD()
    send_window_message(window, _EM_GETSEL, ctypes.byref(start), ctypes.byref(end))
    return start.value, end.value
