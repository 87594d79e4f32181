"""Starts an Xvfb server, and sends it keyboard input with xdotool."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

HAS_XVFB = bool(shutil.which("Xvfb") and shutil.which("xdotool"))


def wait_until(condition, timeout_seconds=30):
    """Poll `condition` and return its first truthy result. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition is still false after {timeout_seconds} s"
        time.sleep(0.05)
    return result


@contextmanager
def run_process(command, **options):
    """Start `command`, yield its Popen, and terminate the process on exit."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class X11Display:
    def __init__(self, display_name):
        self.display_name = display_name

    def run_xdotool(self, *arguments):
        environment = os.environ | {"DISPLAY": self.display_name}
        command = [shutil.which("xdotool"), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def find_windows(self, title):
        return self.run_xdotool("search", "--onlyvisible", "--name", title).split()

    def focus_window(self, title):
        self.run_xdotool("windowfocus", "--sync", wait_until(lambda: self.find_windows(title))[0])
        time.sleep(0.3)

    def press_keys(self, *keys):
        self.run_xdotool("key", "--delay", "120", *keys)

    def type_text(self, text):
        self.run_xdotool("type", text)


@contextmanager
def start_xvfb():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-noreset"]
    with run_process(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        yield X11Display(f":{server.stdout.readline().strip()}")
