"""The command line that starts this installation: a source checkout, wheel or frozen executable."""

import re
import sys


def get_launch_command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable]
    return [sys.executable, "-m", "foreword_desktop"]


def format_exec_value() -> str:
    """Return the launch command as the `Exec` value of a desktop entry.

    The Desktop Entry Specification requires argument quoting, followed by string escaping.
    """
    executable, *arguments = get_launch_command()
    executable = re.sub(r'(["`$\\])', r"\\\1", executable).replace("\\", "\\\\").replace("%", "%%")
    return " ".join((f'"{executable}"', *arguments))
