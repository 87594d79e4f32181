"""An isolated Linux desktop: an Xvfb server, a private session bus and a real ibus-daemon."""

import os
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.processes import FOREWORD_COMMAND, ProcessEnvironment
from support.xvfb import start_xvfb, wait_until

_BUS_CONFIG_TEMPLATE = """<busconfig><type>session</type><listen>unix:path={}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/>
<allow own="*"/></policy></busconfig>"""
"""A dbus-daemon configuration without service directories, so the bus activates no services."""
_INHERITED_VARIABLES = ("PATH", "PYTHONPATH", "OPENBLAS_NUM_THREADS")


class LinuxDesktop(ProcessEnvironment):
    """Runs processes on the X11Display `screen`, with `directory` as their home directory."""

    def __init__(self, screen, directory, exit_stack):
        super().__init__(directory, exit_stack)
        self.screen = screen
        socket_path = directory / "bus"
        config_path = directory / "bus.xml"
        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self.environment = inherited | {
            "DISPLAY": screen.display_name,
            "HOME": str(directory),
            "XDG_RUNTIME_DIR": str(directory),
            "FOREWORD_HOME": str(self.home_directory),
            "FOREWORD_CORPUS_URL": "unset",
            "HF_ENDPOINT": "unset",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={socket_path}",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={directory}/none",
            "LANG": "C.UTF-8",
            "GTK_IM_MODULE": "ibus",
            "QT_IM_MODULE": "ibus",
            "XMODIFIERS": "@im=ibus",
            "QT_QPA_PLATFORM": "xcb",
            "GSETTINGS_BACKEND": "memory",
            "GSK_RENDERER": "cairo",
            "NO_AT_BRIDGE": "1",
            "GTK_A11Y": "none",
        }
        config_path.write_text(_BUS_CONFIG_TEMPLATE.format(socket_path))
        self.start_process("dbus-daemon", "--nofork", f"--config-file={config_path}")
        wait_until(socket_path.exists)

    def start_ibus(self, *options):
        options = options or ("--panel=disable",)
        daemon = self.start_process(
            "ibus-daemon", "--config=disable", "--emoji-extension=disable", *options
        )
        wait_until(lambda: self.run_command("ibus", "list-engine").returncode == 0)
        return daemon

    def start_foreword(self, **variables):
        """Start the input method, and return its Popen when it is the active IBus engine."""
        process = self.start_process(*FOREWORD_COMMAND, "everywhere", **variables)
        wait_until(lambda: self.active_engine == "foreword", 60)
        return process

    @property
    def active_engine(self):
        return self.run_command("ibus", "engine").stdout.strip()

    @property
    def has_candidate_window(self):
        return bool(self.screen.find_windows("^Foreword chips$"))

    def type_text(self, text, delay=70):
        """Type `text` with xdotool, with `delay` milliseconds between keystrokes."""
        self.screen.run_xdotool("type", "--delay", str(delay), "--", text)
        time.sleep(0.1)

    def click_at(self, x, y):
        self.screen.run_xdotool("mousemove", str(x), str(y), "click", "1")

    def get_window_geometry(self, title):
        """Return the x, y, width and height of the window whose title matches `title`."""
        window_id = wait_until(lambda: self.screen.find_windows(title))[0]
        lines = self.screen.run_xdotool("getwindowgeometry", "--shell", window_id).split()
        geometry = dict(line.split("=") for line in lines)
        return [int(geometry[name]) for name in ("X", "Y", "WIDTH", "HEIGHT")]


@contextmanager
def start_linux_desktop():
    # pytest's tmp_path can exceed the length limit of a Unix socket path.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        start_xvfb() as screen,
        ExitStack() as exit_stack,
    ):
        yield LinuxDesktop(screen, Path(directory), exit_stack)
