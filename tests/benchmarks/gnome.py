"""Runs a headless GNOME Shell, a Wayland compositor that starts its own IBus daemon."""

import asyncio
import time

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from support.ibus_driver import get_keysyms
from support.typing_simulator import KEY_HOLD_SECONDS
from support.xvfb import wait_until

_REMOTE_DESKTOP_BUS_NAME = "org.gnome.Mutter.RemoteDesktop"
_SCREEN_WIDTH_PIXELS = 1280
_SCREEN_HEIGHT_PIXELS = 900
_LEFT_BUTTON_CODE = 272


class GnomeInputInjector:
    """Starts GNOME Shell, and injects input through Mutter's RemoteDesktop D-Bus interface.

    Applications start_time afterwards use the Wayland text-input protocol.
    """

    def __init__(self, desktop):
        environment = desktop.environment
        self._loop = asyncio.new_event_loop()
        address = environment["DBUS_SESSION_BUS_ADDRESS"]
        del environment["GTK_IM_MODULE"], environment["DISPLAY"]
        desktop.start_process(
            *("gnome-shell", "--headless", "--wayland", "--no-x11", "--wayland-display=wayland"),
            f"--virtual-monitor={_SCREEN_WIDTH_PIXELS}x{_SCREEN_HEIGHT_PIXELS}",
            DBUS_SYSTEM_BUS_ADDRESS=address,
        )
        wait_until(
            lambda: b"GNOME Shell started" in (desktop.directory / "output").read_bytes(), 90
        )
        environment |= {"WAYLAND_DISPLAY": "wayland", "QT_QPA_PLATFORM": "wayland"}
        wait_until(lambda: desktop.active_engine)

        async def connect_to_bus():
            return await MessageBus(address).connect()

        self._bus = self._loop.run_until_complete(connect_to_bus())
        self._object_path = "/" + _REMOTE_DESKTOP_BUS_NAME.replace(".", "/")
        self._interface = _REMOTE_DESKTOP_BUS_NAME
        [self._object_path] = self._call_method("CreateSession")
        self._interface = f"{_REMOTE_DESKTOP_BUS_NAME}.Session"
        self._call_method("Start")
        self.move_pointer_to_corner()
        # Shift_L makes Mutter create the virtual keyboard, and Escape closes the overview.
        for key in ("Shift_L", "Escape"):
            time.sleep(2)
            self.press_key(key)

    def press_key(self, key):
        keysyms = get_keysyms(key)
        for keysym in keysyms:
            self._call_method("NotifyKeyboardKeysym", "ub", keysym, True)
        start_time = time.perf_counter()
        time.sleep(KEY_HOLD_SECONDS)
        for keysym in reversed(keysyms):
            self._call_method("NotifyKeyboardKeysym", "ub", keysym, False)
        return start_time

    def commit_candidate(self, word, key):
        return self.press_key(key)

    def click_at(self, x, y):
        self.move_pointer_to_corner()
        self._call_method(
            "NotifyPointerMotionRelative",
            "dd",
            x - _SCREEN_WIDTH_PIXELS + 1.0,
            y - _SCREEN_HEIGHT_PIXELS + 1.0,
        )
        for is_down in (True, False):
            time.sleep(0.1)
            self._call_method("NotifyPointerButton", "ib", _LEFT_BUTTON_CODE, is_down)

    def move_pointer_to_corner(self):
        self._call_method(
            "NotifyPointerMotionRelative",
            "dd",
            float(_SCREEN_WIDTH_PIXELS),
            float(_SCREEN_HEIGHT_PIXELS),
        )

    def _call_method(self, member, signature="", *body):
        message = Message(
            _REMOTE_DESKTOP_BUS_NAME,
            self._object_path,
            self._interface,
            member,
            signature=signature,
            body=list(body),
        )
        reply = self._loop.run_until_complete(self._bus.call(message))
        assert reply.message_type is not MessageType.ERROR, reply.body
        return reply.body
