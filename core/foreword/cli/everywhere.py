"""The `foreword everywhere` command. A running instance reloads the settings that it changes.

The platform backend is imported inside functions: its import raises ForewordError on an unsupported
system, where the arguments must still parse.
"""

import os
import subprocess
import time
from argparse import ArgumentParser, Namespace
from typing import NoReturn

from foreword.actions import KeyAction
from foreword.errors import ForewordError
from foreword.input_method.key_bindings import resolve_key_bindings
from foreword.settings import SettingsStore
from foreword.storage import paths

_STATE_CHANGE_TIMEOUT_SECONDS = 30
_POLL_INTERVAL_SECONDS = 0.2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("on", "off", "status"),
        help="without one, run in the foreground and change no setting",
    )
    parser.add_argument(
        "--wait", action="store_true", help="in the foreground, wait for IBus to start"
    )
    parser.set_defaults(handler=run_input_method_command)


def run_input_method_command(arguments: Namespace) -> None:
    from foreword.input_method.activation import set_input_method_enabled

    settings = SettingsStore(paths.get_settings_path())
    settings.save_failed.connect(_raise_error)
    if arguments.action == "on":
        set_input_method_enabled(settings, True)
        _start_background_process()
        _wait_for_relay(
            "Foreword did not start. To see why, run: foreword everywhere", is_running=True
        )
    elif arguments.action == "off":
        set_input_method_enabled(settings, False)
        _wait_for_relay(
            "It is switched off, but the running Foreword has not stopped.", is_running=False
        )
    print(_format_status(settings))


def _format_status(settings: SettingsStore) -> str:
    from foreword.input_method.backend import RELAY_INACTIVE_MESSAGE, is_autostart_enabled

    is_enabled = settings.values.input_method_enabled
    if not _is_relay_running(is_expected=is_enabled):
        state = f"switched on, but {RELAY_INACTIVE_MESSAGE}" if is_enabled else "off"
        return f"Chips in other programs are {state}."
    key_bindings = resolve_key_bindings(settings.values.input_method_key_bindings)
    best_key = key_bindings[KeyAction.COMMIT_BEST]
    pause_key = key_bindings[KeyAction.PAUSE]
    autostart_note = ", and start at log-in" if is_autostart_enabled() else ""
    return (
        f"Chips in other programs are on{autostart_note}.\n"
        f"Take the best chip: {best_key or 'no key'}. Pause: {pause_key or 'no key'}."
    )


def _is_relay_running(*, is_expected: bool) -> bool:
    """Return whether the relay is active. A backend error propagates only if `is_expected`."""
    from foreword.input_method.backend import is_relay_active

    try:
        return is_relay_active()
    except ForewordError:
        if is_expected:
            raise
        return False


def _start_background_process() -> None:
    from foreword.input_method.backend import get_background_command

    subprocess.Popen(
        [*get_background_command(), "everywhere"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # PyInstaller requires this variable for a child process that outlives its parent.
        env=os.environ | {"PYINSTALLER_RESET_ENVIRONMENT": "1"},
        start_new_session=True,
    )


def _wait_for_relay(timeout_message: str, *, is_running: bool) -> None:
    deadline = time.monotonic() + _STATE_CHANGE_TIMEOUT_SECONDS
    while _is_relay_running(is_expected=is_running) != is_running:
        if time.monotonic() > deadline:
            _raise_error(timeout_message)
        time.sleep(_POLL_INTERVAL_SECONDS)


def _raise_error(message: str) -> NoReturn:
    raise ForewordError(message)
