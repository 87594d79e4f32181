"""Identifies the focused field and its process, and selects a reader for it. Calls can block."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from ctypes.wintypes import DWORD, HANDLE
from pathlib import Path

from foreword.errors import wrap_os_error
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.windows import edit_control_reader, win32
from foreword.input_method.windows.field_snapshot import READ_TIMEOUT_SECONDS, FieldSnapshot
from foreword.input_method.windows.uia_reader import UiaReader

assert sys.platform == "win32"

_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_TOKEN_QUERY = 0x08
_TOKEN_ELEVATION = 20
_MENU_MODE_FLAGS = 0x04 | 0x08 | 0x10  # GUI_INMENUMODE, GUI_SYSTEMMENUMODE, GUI_POPUPMENUMODE
_COINIT_MULTITHREADED = 0
_MAX_PATH_CHARS = 1024


class FocusedFieldReader:
    """Reads the focused field with window messages or UI Automation, according to its class."""

    def __init__(self, editor_pid: int, can_read_field: Callable[[InputField], bool]) -> None:
        """Create a reader for the fields that satisfy the predicate `can_read_field`.

        The editor process, `editor_pid`, is excluded because it displays its own candidates.
        """
        self._editor_pid = editor_pid
        self._can_read_field = can_read_field
        self._uia_reader, self._uia_error_types = _create_uia_reader()
        _, self._is_elevated = _get_process_info(os.getpid())

    def read_snapshot(self) -> FieldSnapshot:
        """Return a snapshot of the focused field.

        On an error the snapshot is empty, because the field could be a password field.
        """
        with suppress(OSError, *self._uia_error_types):
            return self._read_focused_field()
        return FieldSnapshot()

    def _read_focused_field(self) -> FieldSnapshot:
        thread_info = win32.get_foreground_thread_info()
        pid = DWORD()
        win32.check_result(
            win32.user32.GetWindowThreadProcessId(thread_info.active_window, ctypes.byref(pid))
        )
        if pid.value == self._editor_pid or thread_info.flags & _MENU_MODE_FLAGS:
            return FieldSnapshot()
        process_name, is_elevated = _get_process_info(pid.value)
        # Windows rejects input that a non-elevated process injects into an elevated one.
        if is_elevated and not self._is_elevated:
            return FieldSnapshot()
        window_class = win32.get_class_name(thread_info.active_window).lower()
        application_names = tuple(dict.fromkeys((process_name, window_class)))
        # Test the least restricted purpose first, so that an excluded application gets no request.
        free_text_field = InputField(InputPurpose.FREE_TEXT, application_names)
        if not self._can_read_field(free_text_field):
            return FieldSnapshot(field=free_text_field)
        control_class = win32.get_class_name(thread_info.focused_window)
        if edit_control_reader.EDIT_CLASS_PATTERN.fullmatch(control_class):
            return edit_control_reader.read_snapshot(
                thread_info, application_names, is_rich_edit=False
            )
        # Unlike window messages, UI Automation handles a RichEdit's tables and hidden text.
        if self._uia_reader:
            return self._uia_reader.read_snapshot(application_names)
        if edit_control_reader.RICH_EDIT_CLASS_PATTERN.fullmatch(control_class):
            return edit_control_reader.read_snapshot(
                thread_info, application_names, is_rich_edit=True
            )
        return FieldSnapshot()


def _create_uia_reader() -> tuple[UiaReader | None, tuple[type[Exception], ...]]:
    """Return a UiaReader, or None if unavailable, and the exception types that it can raise.

    They include ValueError, which comtypes raises on a null pointer dereference.
    """
    vars(sys)["coinit_flags"] = _COINIT_MULTITHREADED  # comtypes initializes COM on import.
    import comtypes.client
    import comtypes.gen

    # Generate the COM wrappers in memory. They still require `comtypes.gen.__path__`, which is
    # unset in a frozen application.
    comtypes.gen.__path__ = [comtypes.client.gen_dir]
    comtypes.client.gen_dir = None
    with wrap_os_error("start UI Automation"):
        type_library = comtypes.client.GetModule("UIAutomationCore.dll")
        if not hasattr(type_library, "CUIAutomation8"):  # Wine has no UI Automation client.
            return None, ()
        client = comtypes.client.CreateObject(
            type_library.CUIAutomation8, interface=type_library.IUIAutomation2
        )
    client.ConnectionTimeout = client.TransactionTimeout = round(1000 * READ_TIMEOUT_SECONDS)
    reader = UiaReader(client, type_library.IUIAutomationTextPattern)
    return reader, (comtypes.COMError, ValueError)


def _get_process_info(pid: int) -> tuple[str, bool]:
    """Return the lowercase stem of the executable of `pid`, and whether the process is elevated."""
    kernel32 = win32.kernel32
    advapi32 = win32.advapi32
    path = ctypes.create_unicode_buffer(_MAX_PATH_CHARS)
    length = DWORD(_MAX_PATH_CHARS)
    token = HANDLE()
    elevation = DWORD()
    with ExitStack() as exit_stack:
        process = win32.check_result(
            kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid)
        )
        exit_stack.callback(kernel32.CloseHandle, process)
        win32.check_result(
            kernel32.QueryFullProcessImageNameW(process, 0, path, ctypes.byref(length))
        )
        win32.check_result(advapi32.OpenProcessToken(process, _TOKEN_QUERY, ctypes.byref(token)))
        exit_stack.callback(kernel32.CloseHandle, token)
        output_arguments = ctypes.byref(elevation), ctypes.sizeof(elevation), ctypes.byref(length)
        win32.check_result(advapi32.GetTokenInformation(token, _TOKEN_ELEVATION, *output_arguments))
    return Path(path.value).stem.lower(), bool(elevation.value)
