"""The low-level keyboard hook, its message loop, and key injection with SendInput."""

import ctypes
import math
import sys
import time
from collections.abc import Callable, Collection, Sequence
from ctypes.wintypes import HANDLE, MSG
from typing import Any

from foreword.input_method.windows import key_events, win32
from foreword.input_method.windows.key_events import (
    MODIFIER_EVENTS,
    VK_CAPITAL,
    VK_PACKET,
    VirtualKeyEvent,
)

assert sys.platform == "win32"

INJECTED_EVENT_TAG = 0x466F7265
"""The dwExtraInfo value of Foreword's events. On-screen keyboards inject events without it."""

_WH_KEYBOARD_LL = 13
_HC_ACTION = 0
_LLKHF_EXTENDED = 0x01
_LLKHF_UP = 0x80
_INPUT_KEYBOARD = 1
_KEYEVENTF_EXTENDEDKEY = 1
_KEYEVENTF_KEYUP = 2
_KEYEVENTF_UNICODE = 4
_QS_ALLINPUT = 0x04FF
_MWMO_INPUTAVAILABLE = 4
_PM_REMOVE = 1
_KEY_STATE_DOWN = 0x80
_KEY_STATE_TOGGLED = 0x01
_GENERIC_MODIFIER_KEYS = {
    key_events.VK_LSHIFT: key_events.VK_SHIFT,
    key_events.VK_RSHIFT: key_events.VK_SHIFT,
    key_events.VK_LCONTROL: key_events.VK_CONTROL,
    key_events.VK_RCONTROL: key_events.VK_CONTROL,
    key_events.VK_LMENU: key_events.VK_MENU,
    key_events.VK_RMENU: key_events.VK_MENU,
}
_PRESERVE_KEYBOARD_STATE = 1 << 2
"""The ToUnicodeEx flag that leaves a pending dead key unchanged."""
_IME_LANGUAGE_IDS = {0x04, 0x11, 0x12}  # LANG_CHINESE, LANG_JAPANESE, LANG_KOREAN
_PRIMARY_LANGUAGE_MASK = 0x3FF
_MAX_KEY_TEXT_CHARS = 16
_MAX_WAIT_SECONDS = 0.1
_STALL_THRESHOLD_SECONDS = 0.25


class KeyboardHook:
    """A WH_KEYBOARD_LL hook that implements `KeyboardBackend`.

    Windows calls the hook procedure on the installing thread, whenever it waits or injects input.
    """

    def __init__(self) -> None:
        self._wake_event = HANDLE(
            win32.check_result(win32.kernel32.CreateEventW(None, False, False, None))
        )
        self._hook_procedure = win32.HookProcedure(self._handle_hook_call)
        self._hook_handle: int | None = None
        self._last_dispatch_time = time.monotonic()
        self._hook_error: Exception | None = None

    def install_hook(self, intercept_key: Callable[[VirtualKeyEvent, bool], bool]) -> None:
        """Install the hook. It suppresses an event if `intercept_key(event, is_late)` is True."""
        self._intercept_key = intercept_key
        self._register_hook()

    def remove_hook(self) -> None:
        if self._hook_handle:
            win32.user32.UnhookWindowsHookEx(self._hook_handle)
        self._hook_handle = None

    def wake_thread(self) -> None:
        """Make `wait_for_events` return. This method is thread-safe."""
        win32.kernel32.SetEvent(self._wake_event)

    def wait_for_events(self, timeout_seconds: float) -> None:
        timeout_ms = math.ceil(1000 * max(min(timeout_seconds, _MAX_WAIT_SECONDS), 0))
        win32.user32.MsgWaitForMultipleObjectsEx(
            1, ctypes.byref(self._wake_event), timeout_ms, _QS_ALLINPUT, _MWMO_INPUTAVAILABLE
        )
        while win32.user32.PeekMessageW(ctypes.byref(MSG()), None, 0, 0, _PM_REMOVE):
            pass
        if self._hook_error:
            raise self._hook_error
        if self._has_stalled:  # Windows silently removes a hook that has timed out.
            self._register_hook()
        self._last_dispatch_time = time.monotonic()

    def get_pressed_modifiers(self) -> list[int]:
        return [key for key in MODIFIER_EVENTS if win32.user32.GetAsyncKeyState(key) < 0]

    def translate_key(self, event: VirtualKeyEvent, pressed_modifiers: Collection[int]) -> str:
        user32 = win32.user32
        window = win32.get_foreground_thread_info().focused_window
        layout = user32.GetKeyboardLayout(user32.GetWindowThreadProcessId(window, None)) or 0
        if layout & _PRIMARY_LANGUAGE_MASK in _IME_LANGUAGE_IDS:
            return ""
        key_states = (ctypes.c_ubyte * 256)()
        for modifier in pressed_modifiers:
            key_states[modifier] = _KEY_STATE_DOWN
            key_states[_GENERIC_MODIFIER_KEYS.get(modifier, modifier)] = _KEY_STATE_DOWN
        key_states[VK_CAPITAL] = user32.GetKeyState(VK_CAPITAL) & _KEY_STATE_TOGGLED
        buffer = ctypes.create_unicode_buffer(_MAX_KEY_TEXT_CHARS)
        text_length = user32.ToUnicodeEx(
            event.virtual_key,
            event.scan_code,
            key_states,
            buffer,
            _MAX_KEY_TEXT_CHARS,
            _PRESERVE_KEYBOARD_STATE,
            layout,
        )
        return ctypes.wstring_at(buffer, max(text_length, 0))

    def get_focused_window(self) -> tuple[int | None, str]:
        window = win32.get_foreground_thread_info().focused_window
        return window, win32.get_class_name(window)

    def send_events(self, events: Sequence[VirtualKeyEvent]) -> None:
        send_input(events, INJECTED_EVENT_TAG)

    @property
    def _has_stalled(self) -> bool:
        return time.monotonic() - self._last_dispatch_time > _STALL_THRESHOLD_SECONDS

    def _register_hook(self) -> None:
        """Register the hook procedure, and then remove any previous registration."""
        module = win32.kernel32.GetModuleHandleW(None)
        handle = win32.user32.SetWindowsHookExW(_WH_KEYBOARD_LL, self._hook_procedure, module, 0)
        self.remove_hook()
        self._hook_handle = win32.check_result(handle)

    def _handle_hook_call(self, hook_code: int, message: int, event_pointer: Any) -> int:
        """Implement LowLevelKeyboardProc. A nonzero result suppresses the event."""
        try:
            if hook_code == _HC_ACTION and self._intercept_event(event_pointer.contents):
                return 1
        except Exception as error:
            # On an exception, ctypes would return an undefined value, which could drop the event.
            self._hook_error = error
        return int(win32.user32.CallNextHookEx(None, hook_code, message, event_pointer))

    def _intercept_event(self, raw_event: win32.KeyboardHookStruct) -> bool:
        if raw_event.extra_info == INJECTED_EVENT_TAG:
            return False
        event = VirtualKeyEvent(
            raw_event.virtual_key,
            raw_event.scan_code,
            is_extended=bool(raw_event.flags & _LLKHF_EXTENDED),
            is_up=bool(raw_event.flags & _LLKHF_UP),
        )
        age_seconds = (win32.kernel32.GetTickCount() - raw_event.time_ms) % 2**32 / 1000
        is_late = self._has_stalled and age_seconds > _STALL_THRESHOLD_SECONDS
        return self._intercept_key(event, is_late)


def send_input(events: Sequence[VirtualKeyEvent], extra_info: int) -> None:
    """Inject `events` in one SendInput call, with `extra_info` as their dwExtraInfo."""
    input_structs = (win32.InputStruct * len(events))()
    for input_struct, event in zip(input_structs, events, strict=True):
        flags = _KEYEVENTF_KEYUP if event.is_up else 0
        if event.virtual_key == VK_PACKET:
            virtual_key = 0
            scan_code = event.scan_code
            flags |= _KEYEVENTF_UNICODE
        else:
            virtual_key = event.virtual_key
            scan_code = event.scan_code & 0xFF
            if event.is_extended:
                flags |= _KEYEVENTF_EXTENDEDKEY
        input_struct.input_type = _INPUT_KEYBOARD
        input_struct.keyboard_input = (virtual_key, scan_code, flags, 0, extra_info)
    if events:
        win32.user32.SendInput(len(events), input_structs, ctypes.sizeof(win32.InputStruct))
