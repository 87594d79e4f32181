"""Queries X11 for what IBus does not report: window classes, clicks and event loop progress."""

import math
import os
import select
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.error import DisplayError, XError
from Xlib.ext import ge, xinput
from Xlib.protocol.event import ClientMessage

_XINPUT_VERSION = {"major_version": 2, "minor_version": 1}
"""The first XInput version that delivers raw events during a pointer grab."""
_PING_REPLY_MASK = X.SubstructureNotifyMask | X.StructureNotifyMask
"""GTK sends its ping reply with the first event mask, and Qt with the second."""
_PING_TIMEOUT_SECONDS = 0.4
_RAW_EVENT_STRUCT = struct.Struct("=HII")
"""The first fields of an XIRawEvent's data: device, time in milliseconds, and button."""
_DOUBLE_CLICK_MS = 400
_KEYCODE_OFFSET = 8
"""The X11 keycode of a key minus its IBus keycode."""


class X11Connection:
    """A connection to the X server. It calls `on_click(is_double_click)` for each button press."""

    def __init__(self, on_click: Callable[[bool], None]) -> None:
        self._last_click_ms = -math.inf
        self._on_click = on_click
        self._display = Display()
        # Errors are ignored, because a window can be destroyed during any request.
        self._display.set_error_handler(lambda *_: None)
        self._root = self._display.screen().root
        self._protocols_atom = self._display.get_atom("WM_PROTOCOLS")
        self._ping_atom = self._display.get_atom("_NET_WM_PING")
        self._ping_serial = 0
        self._reply_serial = 0
        opcode = self._display.query_extension(xinput.extname).major_opcode
        xinput.XIQueryVersion(self._display.display, opcode=opcode, **_XINPUT_VERSION)
        self._root.xinput_select_events([(xinput.AllMasterDevices, xinput.RawButtonPressMask)])
        self._root.change_attributes(event_mask=_PING_REPLY_MASK)
        self._display.flush()

    @classmethod
    def open(cls, on_click: Callable[[bool], None]) -> X11Connection | None:
        """Return a connection, or None on failure or on Wayland, where X11 lacks some windows."""
        with suppress(DisplayError, OSError):
            return None if os.environ.get("WAYLAND_DISPLAY") else cls(on_click)
        return None

    def fileno(self) -> int:
        return int(self._display.fileno())

    def process_events(self) -> None:
        """Dispatch all pending X11 events.

        Call it when the socket is readable, and after each request, whose reply can queue events.
        """
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == ge.GenericEventCode and self._is_pointer_in_focused_window():
                self._report_click(event.data)
            elif event.type == X.ClientMessage:
                _format, (protocol_atom, serial, *_) = event.data
                if protocol_atom == self._ping_atom:
                    self._reply_serial = serial

    def get_application_names(self) -> tuple[str, ...]:
        """Return the class name and the instance name from the focused window's WM_CLASS."""
        names = None
        with suppress(XError):
            window_classes = (window.get_wm_class() for window in self._get_focus_chain())
            names = next(filter(None, window_classes), None)
        self.process_events()
        return tuple(reversed(names or ()))

    def is_key_down(self, keycode: int) -> bool:
        """Return whether the key with the IBus `keycode` is physically pressed."""
        keymap = int.from_bytes(self._display.query_keymap(), "little")
        self.process_events()
        return bool(keymap >> (keycode + _KEYCODE_OFFSET) & 1)

    def wait_for_application(self, iteration_count: int) -> None:
        """Block until the focused application has run `iteration_count` event loop iterations.

        Returns immediately if it does not support _NET_WM_PING, and at the latest after
        _PING_TIMEOUT_SECONDS.
        """
        deadline = time.monotonic() + _PING_TIMEOUT_SECONDS
        with suppress(XError):
            for window in self._get_focus_chain():
                if self._ping_atom in window.get_wm_protocols():
                    for _ in range(iteration_count):
                        self._ping_window(window, deadline)
                    break
        self.process_events()

    def _report_click(self, event_data: bytes) -> None:
        _, time_ms, button = _RAW_EVENT_STRUCT.unpack_from(event_data)
        is_primary = button == X.Button1
        is_double_click = is_primary and 0 <= time_ms - self._last_click_ms < _DOUBLE_CLICK_MS
        self._last_click_ms = time_ms if is_primary else -math.inf
        self._on_click(is_double_click)

    def _ping_window(self, window: Any, deadline: float) -> None:
        """Send _NET_WM_PING to `window`, and block until its reply or until `deadline`."""
        self._ping_serial += 1
        data = 32, [self._ping_atom, self._ping_serial, window.id, 0, 0]
        window.send_event(ClientMessage(window=window, client_type=self._protocols_atom, data=data))
        self._display.flush()
        self.process_events()
        while (
            self._reply_serial != self._ping_serial
            and (remaining_seconds := deadline - time.monotonic()) > 0
        ):
            select.select([self], [], [], remaining_seconds)
            self.process_events()

    def _is_pointer_in_focused_window(self) -> bool:
        """Return False if the pointer is over another window, such as an on-screen keyboard.

        A click in the candidate window is therefore not reported.
        """
        with suppress(XError):
            focus_chain = self._get_focus_chain()
            return not focus_chain or self._root.query_pointer().child == focus_chain[-1]
        return True

    def _get_focus_chain(self) -> list[Any]:
        """Return the focused window, followed by its ancestors up to the top-level frame."""
        windows = []
        window = self._display.get_input_focus().focus
        while not isinstance(window, int) and window != self._root:
            windows.append(window)
            window = window.query_tree().parent
        return windows
