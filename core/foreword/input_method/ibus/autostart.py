"""Manages the XDG autostart entry that launches Foreword at login."""

from pathlib import Path

import platformdirs

from foreword.errors import wrap_os_error
from foreword.launcher import format_exec_value

_DESKTOP_ENTRY_TEMPLATE = """\
[Desktop Entry]
Type=Application
Name=Foreword
Comment=Word prediction in other programs
Exec={command} everywhere --wait
Icon=foreword
"""


def is_autostart_enabled() -> bool:
    return _get_entry_path().exists()


def set_autostart(is_enabled: bool) -> None:
    path = _get_entry_path()
    with wrap_os_error(f"change {path}"):
        path.unlink(missing_ok=True)
        if is_enabled:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_DESKTOP_ENTRY_TEMPLATE.format(command=format_exec_value()), "utf-8")


def _get_entry_path() -> Path:
    return platformdirs.user_config_path() / "autostart" / "foreword-everywhere.desktop"
