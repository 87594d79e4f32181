"""Input injection and IBus monitoring for the TypingSimulator on a Linux desktop."""

import asyncio
import threading
import time
from typing import NamedTuple

from dbus_fast import Message
from dbus_fast.aio import MessageBus
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest

from support.typing_simulator import KEY_HOLD_SECONDS, REACTION_TIME_SECONDS, CandidateLog
from support.xvfb import wait_until

_KEYSYM_NAMES = {
    "Ctrl": "Control_L",
    "Alt": "Alt_L",
    "Space": "space",
    "\n": "Return",
    "\b": "BackSpace",
}
_DBUS_NAME = "org.freedesktop.DBus"
_DBUS_PATH = "/org/freedesktop/DBus"
_LOOKUP_TABLE_TIMEOUT_SECONDS = 0.4


def get_keysyms(key):
    """Return the X11 keysyms of `key`, which is a character or a chord such as "Alt+1"."""
    key_names = key.split("+") if len(key) > 1 else [key]
    keysym_names = [_KEYSYM_NAMES.get(name, name) for name in key_names]
    return [XK.string_to_keysym(name) if len(name) > 1 else ord(name) for name in keysym_names]


class X11InputInjector:
    """Injects keyboard and pointer events through XTEST, without a subprocess for each key."""

    def __init__(self, desktop):
        self._display = Display(desktop.screen.display_name)
        desktop.add_cleanup(self._display.close)

    def press_key(self, key):
        """Press and release `key`, a character or a chord. Return the key-down timestamp."""
        keysyms = get_keysyms(key)
        keycodes = list(map(self._display.keysym_to_keycode, keysyms))
        if self._display.keycode_to_keysym(keycodes[-1], 0) != keysyms[-1]:
            keycodes.insert(0, self._display.keysym_to_keycode(XK.XK_Shift_L))
        for keycode in keycodes:
            xtest.fake_input(self._display, X.KeyPress, keycode)
        press_time = time.perf_counter()
        self._display.sync()
        time.sleep(KEY_HOLD_SECONDS)
        for keycode in reversed(keycodes):
            xtest.fake_input(self._display, X.KeyRelease, keycode)
        self._display.sync()
        return press_time

    def commit_candidate(self, word, key):
        return self.press_key(key)

    def click_at(self, x, y):
        xtest.fake_input(self._display, X.MotionNotify, x=x, y=y)
        for event_type in (X.ButtonPress, X.ButtonRelease):
            self._display.sync()
            time.sleep(0.05)
            xtest.fake_input(self._display, event_type, X.Button1)
        self._display.sync()

    def move_pointer_to_corner(self):
        xtest.fake_input(self._display, X.MotionNotify, x=1270, y=890)
        self._display.sync()


class _LookupTableRecord(NamedTuple):
    timestamp: float
    key_by_word: dict


class IBusMonitor:
    """Records the caret rectangle and the lookup tables from the test desktop's IBus messages."""

    def __init__(self, desktop, members=("SetCursorLocation", "UpdateLookupTable")):
        self.caret_rect = None
        self._tables = []
        self._bus = None
        address = desktop.run_command("ibus", "address").stdout.strip()
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._subscribe_to_messages(address, members))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        desktop.add_cleanup(self._close_connection)

    @property
    def candidate_keys(self):
        return self._tables[-1].key_by_word if self._tables else {}

    def read_candidates(self, text_before, press_time):
        """Return the same values as `CandidateLog.read_candidates`, from the lookup tables.

        An unchanged table is not sent again, so the wait has a short timeout.
        """
        deadline = press_time + _LOOKUP_TABLE_TIMEOUT_SECONDS
        while time.perf_counter() < deadline:
            if self._tables and self._tables[-1].timestamp > press_time:
                break
            time.sleep(0.01)
        time.sleep(REACTION_TIME_SECONDS)  # The input method may send a refined table.
        timestamps = (
            table.timestamp
            for table in self._tables
            if table.timestamp > press_time and table.key_by_word
        )
        return next(timestamps, None), self.candidate_keys

    async def _subscribe_to_messages(self, address, members):
        self._bus = await MessageBus(address).connect()
        self._bus.add_message_handler(self._on_message)
        for member in (*members, "HideLookupTable"):
            rule = f"eavesdrop='true',member='{member}'"
            await self._bus.call(
                Message(_DBUS_NAME, _DBUS_PATH, _DBUS_NAME, "AddMatch", signature="s", body=[rule])
            )

    def _on_message(self, message):
        """Record `message`. Return True for a method call, so that dbus-fast sends no reply."""
        if message.member == "SetCursorLocation" and any(message.body):
            self.caret_rect = message.body
        elif message.member == "HideLookupTable":
            self._tables.append(_LookupTableRecord(time.perf_counter(), {}))
        elif message.member == "UpdateLookupTable":
            table, is_visible = message.body
            _, _, page_size, *_, word_variants, label_variants = table.value
            words = [_decode_ibus_text(variant) for variant in word_variants[:page_size]]
            labels = [_decode_ibus_text(variant) for variant in label_variants] or "123456789"
            key_by_word = dict(zip(words, labels, strict=False)) if is_visible else {}
            self._tables.append(_LookupTableRecord(time.perf_counter(), key_by_word))
        return message.member in ("SetCursorLocation", "SetCursorLocationRelative") or None

    def _close_connection(self):
        async def disconnect_bus():
            self._bus.disconnect()
            await asyncio.gather(self._bus.wait_for_disconnect(), return_exceptions=True)

        asyncio.run_coroutine_threadsafe(disconnect_bus(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def _decode_ibus_text(variant):
    """Return the string of an IBusText `variant`, without bidirectional control characters."""
    _type_name, _attachments, text, _attributes = variant.value
    return text.strip("\u202a\u202c")


def start_instrumented_app(desktop):
    """Start the input method, and return its CandidateLog when it is the active IBus engine."""
    candidate_log = CandidateLog(desktop, "everywhere")
    wait_until(lambda: desktop.active_engine == "foreword", 60)
    return candidate_log
