"""Manages the registry value that starts Foreword at login."""

import subprocess
import sys
import winreg
from contextlib import suppress
from pathlib import Path

from foreword.errors import wrap_os_error
from foreword.launcher import get_launch_command

assert sys.platform == "win32"

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
RUN_VALUE_NAME = "Foreword"
_WINDOWED_EXECUTABLES = {"python.exe": "pythonw.exe", "foreword-cli.exe": "foreword.exe"}


def get_background_command() -> list[str]:
    """Return the launch command, with a console executable replaced by its windowed equivalent.

    A console window would be visible, and closing it would terminate Foreword.
    """
    executable, *arguments = get_launch_command()
    path = Path(executable)
    filename = _WINDOWED_EXECUTABLES.get(path.name.lower(), path.name)
    return [str(path.with_name(filename)), *arguments]


def is_autostart_enabled() -> bool:
    with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
        command, _value_type = winreg.QueryValueEx(key, RUN_VALUE_NAME)
        return bool(command)
    return False


def set_autostart(is_enabled: bool) -> None:
    with (
        wrap_os_error("change the programs that start at log-in"),
        winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
    ):
        if is_enabled:
            command = subprocess.list2cmdline([*get_background_command(), "everywhere"])
            winreg.SetValueEx(key, RUN_VALUE_NAME, 0, winreg.REG_SZ, command)
        else:
            with suppress(FileNotFoundError):
                winreg.DeleteValue(key, RUN_VALUE_NAME)
