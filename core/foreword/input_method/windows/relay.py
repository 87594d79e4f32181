"""Entry point of the relay process, which owns the keyboard hook until its parent process exits."""

import gc
import multiprocessing
import signal
import sys
import time
from contextlib import suppress

import psutil

from foreword.errors import ForewordError, wrap_os_error
from foreword.input_method.client import MessagePipe
from foreword.input_method.protocol import RelayConfig
from foreword.input_method.windows import focus, keyboard_hook, win32
from foreword.input_method.windows.key_filter import KeyFilter
from foreword.input_method.windows.threads import SnapshotReader, ThreadedFieldPoller, ThreadedPipe

assert sys.platform == "win32"

_MUTEX_NAME = "Local\\Foreword.everywhere"
"""Name of a mutex that exists while a relay is running in this login session."""
_SYNCHRONIZE = 0x100000
_DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2 = -4
_THREAD_SWITCH_INTERVAL_SECONDS = 0.001


def is_relay_active() -> bool:
    if mutex := win32.kernel32.OpenMutexW(_SYNCHRONIZE, False, _MUTEX_NAME):
        win32.kernel32.CloseHandle(mutex)
    return bool(mutex)


def run_relay(pipe: MessagePipe, config: RelayConfig) -> None:
    """Run the relay until `pipe` closes. A ForewordError is sent to the parent through `pipe`."""
    # Ignore Ctrl+C: the relay exits with its parent, after it has flushed its queued key events.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With per-monitor DPI awareness, screen coordinates are in physical pixels.
    win32.user32.SetProcessDpiAwarenessContext(_DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2)
    sys.setswitchinterval(_THREAD_SWITCH_INTERVAL_SECONDS)
    with suppress(EOFError, OSError):
        try:
            _run_event_loop(pipe, config)
        except ForewordError as error:
            pipe.send(error)


def _run_event_loop(pipe: MessagePipe, config: RelayConfig) -> None:
    if is_relay_active():
        raise ForewordError("Another copy of Foreword is showing chips in other programs.")
    editor_process = multiprocessing.parent_process()
    assert editor_process and editor_process.pid
    editor_pid = editor_process.pid

    def create_snapshot_reader() -> SnapshotReader:
        # The lambda defers the lookup of `key_filter`, which is assigned after this call.
        return focus.FocusedFieldReader(
            editor_pid, lambda field: key_filter.key_processor.can_read_field(field)
        ).read_snapshot

    keyboard = keyboard_hook.KeyboardHook()
    poller = ThreadedFieldPoller(create_snapshot_reader, keyboard.wake_thread)
    threaded_pipe = ThreadedPipe(pipe, keyboard.wait_for_events, keyboard.wake_thread)
    key_filter: KeyFilter = KeyFilter(keyboard, poller, threaded_pipe, config, time.perf_counter)
    gc.freeze()
    # Raise the priority, because every key event in the session passes through this process.
    psutil.Process().nice(psutil.ABOVE_NORMAL_PRIORITY_CLASS)
    try:
        with wrap_os_error("watch the keyboard"):
            keyboard.install_hook(key_filter.intercept_key)
            win32.check_result(win32.kernel32.CreateMutexW(None, False, _MUTEX_NAME))
        key_filter.engine_client.send_heartbeat()
        while True:
            key_filter.run_iteration()
    finally:
        keyboard.remove_hook()
