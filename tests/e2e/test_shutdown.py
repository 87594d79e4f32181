"""End-to-end tests of external termination and of startup failures."""

import os
import signal
import subprocess
import sys

import pytest

from support.xvfb import HAS_XVFB, run_process, start_xvfb, wait_until

requires_xvfb = pytest.mark.skipif(not HAS_XVFB, reason="requires Xvfb and xdotool")

# The script sets the autosave delay to one hour, so that only shutdown can save the text.
TYPING_SCRIPT = """
import sys
from unittest.mock import patch
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from foreword_desktop.app import startup
from foreword_desktop import main
from foreword_desktop.editor import autosave

def type_text(_services):
    [window] = [widget for widget in QApplication.topLevelWidgets() if hasattr(widget, "editor")]
    QTest.keyClicks(window.editor, "the last words")
    print("typed", flush=True)

patch.object(autosave, "_DELAY_MS", 3_600_000).start()
patch.object(startup, "warm_up_engine", type_text).start()
sys.argv[1:] = ["--no-wizard"]
sys.exit(main.main())
"""


def create_x11_environment(display):
    return os.environ | {"DISPLAY": display.display_name, "QT_QPA_PLATFORM": "xcb"}


def read_autosaves(home_directory):
    """Return the text of each autosave file, without its header line."""
    return [path.read_text().partition("\n")[2] for path in home_directory.glob("drafts/*.draft")]


def restore_default_signal_handlers():
    # A test run in a background job inherits SIG_IGN for these signals.
    for signal_number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(signal_number, signal.SIG_DFL)


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_termination_signal_flushes_the_autosave(home_directory, signal_name):
    command = [sys.executable, "-c", TYPING_SCRIPT]
    with run_process(
        command, stdout=subprocess.PIPE, preexec_fn=restore_default_signal_handlers
    ) as process:
        assert process.stdout.readline() == b"typed\n"
        assert read_autosaves(home_directory) == []
        process.send_signal(getattr(signal, signal_name))
        assert process.wait(30) == 1
    assert read_autosaves(home_directory) == ["the last words"]


@requires_xvfb
def test_x_server_disconnection_flushes_the_autosave(home_directory):
    with start_xvfb() as display:
        command = [sys.executable, "-c", TYPING_SCRIPT]
        environment = create_x11_environment(display)
        process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
        first_line = process.stdout.readline()
        initial_autosaves = read_autosaves(home_directory)
    process.communicate(timeout=30)
    assert first_line == b"typed\n"
    assert initial_autosaves == []
    assert read_autosaves(home_directory) == ["the last words"]


def test_commit_data_request_flushes_the_autosave_synchronously(home_directory):
    emit_and_exit_code = (
        "import os; from PySide6.QtGui import QSessionManager; app = QApplication.instance(); "
        "app.commitDataRequest.emit(app.findChild(QSessionManager)); os._exit(0)"
    )
    script = TYPING_SCRIPT.replace('print("typed", flush=True)', emit_and_exit_code)
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert read_autosaves(home_directory) == ["the last words"]


@requires_xvfb
@pytest.mark.parametrize(
    ("fault_code", "expected_cause"),
    [
        ("foreword_resources.DEFAULT_MODEL_PATH = pathlib.Path('gone.foreword')", "gone.foreword"),
        ("sys.modules['numpy'] = None", "numpy"),
    ],
    ids=["missing file", "missing library"],
)
def test_startup_failure_shows_a_message_box(fault_code, expected_cause):
    script = f"""
import sys, pathlib, foreword_resources
{fault_code}
sys.stdout = sys.stderr = None
from PySide6.QtWidgets import QMessageBox

def print_and_exec(message_box, original_exec=QMessageBox.exec):
    print(message_box.text(), file=sys.__stdout__)
    original_exec(message_box)

QMessageBox.exec = print_and_exec
from foreword_desktop.main import main
sys.exit(main())
"""
    command = [sys.executable, "-c", script]
    with (
        start_xvfb() as display,
        run_process(
            command, env=create_x11_environment(display), stdout=subprocess.PIPE
        ) as process,
    ):
        display.focus_window("^Foreword$")
        display.press_keys("Return")
        wait_until(lambda: process.poll() is not None)
        message = process.stdout.read().decode()
    assert process.returncode == 1
    assert "could not start" in message
    assert expected_cause in message
