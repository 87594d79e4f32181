"""Launches real Windows applications, and injects input as an on-screen keyboard does."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from foreword.input_method.backend import is_relay_active
from foreword.input_method.windows import edit_control_reader, key_events, win32
from foreword.input_method.windows.key_events import MODIFIER_EVENTS, VirtualKeyEvent
from foreword.input_method.windows.keyboard_hook import send_input
from support.processes import ProcessEnvironment, kill_process_tree
from support.typing_simulator import KEY_HOLD_SECONDS, CandidateLog
from support.xvfb import wait_until

user32 = ctypes.WinDLL("user32")
APPLICATION_COMMANDS = {
    "notepad": ["notepad.exe"],
    "wordpad": [Path(os.environ["PROGRAMFILES"], "Windows NT", "Accessories", "wordpad.exe")],
    "form": [sys.executable, Path(__file__).with_name("programs") / "windows_form.py"],
}
_EVENTS_BY_KEY_NAME = {
    "Ctrl": MODIFIER_EVENTS[key_events.VK_LCONTROL],
    "Alt": MODIFIER_EVENTS[key_events.VK_LMENU],
    "Shift": MODIFIER_EVENTS[key_events.VK_LSHIFT],
    "Space": VirtualKeyEvent(key_events.VK_SPACE, 0x39),
    "Left": VirtualKeyEvent(0x25, 0x4B, is_extended=True),
    "End": VirtualKeyEvent(0x23, 0x4F, is_extended=True),
    "\n": VirtualKeyEvent(key_events.VK_RETURN, 0x1C),
}
_VK_KEY_SCAN_SHIFT_FLAG = 0x100
_MOUSEEVENTF_LEFTDOWN = 2
_MOUSEEVENTF_LEFTUP = 4
_SM_CXSCREEN = 0
_SM_CYSCREEN = 1
_WM_SETTEXT = 0x0C


def create_key_down_events(key):
    """Return the key-down events for `key`, which is a character or a sequence like "Alt+1"."""
    events = []
    for name in key.split("+") if len(key) > 1 else key:
        if name in _EVENTS_BY_KEY_NAME:
            events.append(_EVENTS_BY_KEY_NAME[name])
        else:
            scan_result = user32.VkKeyScanW(ord(name))
            if scan_result & _VK_KEY_SCAN_SHIFT_FLAG:
                events.append(_EVENTS_BY_KEY_NAME["Shift"])
            virtual_key = scan_result & 0xFF
            events.append(VirtualKeyEvent(virtual_key, user32.MapVirtualKeyW(virtual_key, 0)))
    return events


def create_key_up_events(key):
    return [event._replace(is_up=True) for event in reversed(create_key_down_events(key))]


class RecordedAction(NamedTuple):
    """A call to an unbound `method` of WindowsInputInjector, with its `perf_counter` timestamp."""

    timestamp: float
    method: Callable
    arguments: tuple


class WindowsInputInjector:
    """Injects keyboard and mouse input, and records key presses and clicks for `replay_actions`."""

    def __init__(self):
        self.recorded_actions = []

    def send_key_down(self, key):
        """Press the key sequence `key`, and return the timestamp of its last key-down event."""
        *modifier_events, last_event = create_key_down_events(key)
        send_input(modifier_events, extra_info=0)
        timestamp = time.perf_counter()
        send_input([last_event], extra_info=0)
        return timestamp

    def send_key_up(self, key):
        send_input(create_key_up_events(key), extra_info=0)

    def press_key(self, key):
        self._record_action(WindowsInputInjector.press_key, key)
        timestamp = self.send_key_down(key)
        time.sleep(KEY_HOLD_SECONDS)
        self.send_key_up(key)
        return timestamp

    def commit_candidate(self, word, key):
        return self.press_key(key)

    def send_key_burst(self, *keys):
        """Press and release `keys` in a single SendInput call."""
        events = []
        for key in keys:
            events += create_key_down_events(key) + create_key_up_events(key)
        send_input(events, extra_info=0)

    def click_at(self, x, y):
        self._record_action(WindowsInputInjector.click_at, x, y)
        user32.SetCursorPos(x, y)
        for event_flag in (_MOUSEEVENTF_LEFTDOWN, _MOUSEEVENTF_LEFTUP):
            time.sleep(0.05)
            user32.mouse_event(event_flag, 0, 0, 0, None)

    def replay_actions(self, actions):
        """Repeat the recorded `actions` at their original intervals."""
        for action, next_action in zip(actions, [*actions[1:], actions[-1]], strict=True):
            deadline = time.perf_counter() + next_action.timestamp - action.timestamp
            action.method(self, *action.arguments)
            time.sleep(max(deadline - time.perf_counter(), KEY_HOLD_SECONDS))

    def move_pointer_to_corner(self):
        self._record_action(WindowsInputInjector.move_pointer_to_corner)
        screen_width = user32.GetSystemMetrics(_SM_CXSCREEN)
        screen_height = user32.GetSystemMetrics(_SM_CYSCREEN)
        user32.SetCursorPos(screen_width - 10, screen_height - 10)

    def _record_action(self, method, *arguments):
        self.recorded_actions.append(RecordedAction(time.perf_counter(), method, arguments))


def get_caret_rect():
    return tuple(edit_control_reader.get_caret_rect(win32.get_foreground_thread_info()))


def get_window_text(window):
    buffer = ctypes.create_unicode_buffer(10_000)
    edit_control_reader.send_window_message(
        window, edit_control_reader.WM_GETTEXT, len(buffer), buffer
    )
    return buffer.value.replace("\r\n", "\n")


def set_window_text(window, text):
    """Replace the text of `window`, with no timeout: laying out a long text can exceed 1 s."""
    assert user32.SendMessageW(window, _WM_SETTEXT, None, text)


def get_focused_window():
    return win32.get_foreground_thread_info().focused_window


def has_candidate_window():
    return bool(user32.IsWindowVisible(user32.FindWindowW(None, "Foreword chips")))


class WindowsDesktop(ProcessEnvironment):
    """A ProcessEnvironment on the interactive Windows desktop, with an input injector."""

    def __init__(self, directory, exit_stack):
        super().__init__(directory, exit_stack)
        self.environment["QT_QPA_PLATFORM"] = "windows"
        self.input_injector = WindowsInputInjector()
        self.add_cleanup(wait_until, lambda: not is_relay_active())

    def start_process(self, *command, **variables):
        """Start `command` with null streams. Python under Wine fails if stdout is a file."""
        null_streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(command, env=self.environment | variables, **null_streams)
        self.add_cleanup(kill_process_tree, process)
        return process

    def start_instrumented_app(self):
        """Start the instrumented input method, and return its CandidateLog once it is active."""
        candidate_log = CandidateLog(self, "everywhere")
        wait_until(is_relay_active, 90)
        return candidate_log

    def launch_application(self, name):
        """Start `APPLICATION_COMMANDS[name]`, and return the handle of its focused control."""
        process = psutil.Process(self.start_process(*APPLICATION_COMMANDS[name]).pid)

        def find_focused_control():
            thread_info = win32.get_foreground_thread_info()
            pid = ctypes.c_ulong()
            win32.user32.GetWindowThreadProcessId(thread_info.focused_window, ctypes.byref(pid))
            application_pids = {member.pid for member in (process, *process.children())}
            return pid.value in application_pids and thread_info.caret_window

        control = wait_until(find_focused_control)
        # Enlarge the window so that its text does not scroll.
        user32.MoveWindow(user32.GetForegroundWindow(), 0, 0, 900, 700, True)
        time.sleep(0.5)
        return control


@contextmanager
def start_windows_desktop():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        ExitStack() as exit_stack,
    ):
        yield WindowsDesktop(Path(directory), exit_stack)
