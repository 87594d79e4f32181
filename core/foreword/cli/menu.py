"""The `foreword menu` command, which installs or removes the user's XDG desktop entry and icon."""

import shutil
import sys
from argparse import ArgumentParser, Namespace

import platformdirs

from foreword.errors import ForewordError, wrap_os_error
from foreword.launcher import format_exec_value
from foreword_resources import ICON_PATH

_DESKTOP_ENTRY_TEMPLATE = """\
[Desktop Entry]
Type=Application
Name=Foreword
GenericName=Writing assistant
Comment=Write with word prediction
Exec={command} %f
Icon=foreword
Categories=Office;WordProcessor;
MimeType=text/plain;text/markdown;
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "remove"))
    parser.set_defaults(handler=run_menu_command)


def run_menu_command(arguments: Namespace) -> None:
    if sys.platform != "linux":
        raise ForewordError("Menu entries are made on Linux only.")
    data_directory = platformdirs.user_data_path()
    entry_path = data_directory / "applications" / "foreword.desktop"
    icon_path = data_directory / "icons" / "hicolor" / "scalable" / "apps" / ICON_PATH.name
    with wrap_os_error(f"change the menu in {data_directory}"):
        for path in (entry_path, icon_path):
            path.unlink(missing_ok=True)
            if arguments.action == "install":
                path.parent.mkdir(parents=True, exist_ok=True)
        if arguments.action == "install":
            entry_path.write_text(
                _DESKTOP_ENTRY_TEMPLATE.format(command=format_exec_value()), "utf-8"
            )
            shutil.copyfile(ICON_PATH, icon_path)
