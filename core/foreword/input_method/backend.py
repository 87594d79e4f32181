"""Selects the platform backend. Importing it raises ForewordError on an unsupported platform.

`is_relay_active` returns whether a relay process receives key events. It raises ForewordError if
the platform's input method service is unavailable.
"""

import os
import sys

if sys.platform == "win32":
    from foreword.input_method.windows.autostart import (
        get_background_command,
        is_autostart_enabled,
        set_autostart,
    )
    from foreword.input_method.windows.relay import is_relay_active, run_relay

    RELAY_INACTIVE_MESSAGE = "Foreword is not running"
    USES_LOOKUP_TABLE = False
else:
    from foreword.input_method.ibus.autostart import is_autostart_enabled, set_autostart
    from foreword.input_method.ibus.bus import is_relay_active
    from foreword.input_method.ibus.relay import run_relay
    from foreword.launcher import get_launch_command as get_background_command

    RELAY_INACTIVE_MESSAGE = "Foreword is not the input method now"
    USES_LOOKUP_TABLE = bool(os.environ.get("WAYLAND_DISPLAY"))

__all__ = [
    "RELAY_INACTIVE_MESSAGE",
    "USES_LOOKUP_TABLE",
    "get_background_command",
    "is_autostart_enabled",
    "is_relay_active",
    "run_relay",
    "set_autostart",
]
