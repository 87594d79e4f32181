"""End-to-end tests of launch forwarding, and of the single-instance socket path."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from foreword_desktop.app.single_instance import get_socket_path
from support.logs import read_logged_errors
from support.xvfb import HAS_XVFB, run_process, start_xvfb, wait_until

pytestmark = pytest.mark.skipif(not HAS_XVFB, reason="requires Xvfb and xdotool")
EDITOR_COMMAND = [sys.executable, "-m", "foreword_desktop", "--no-wizard"]
SHORT_TIMEOUT_COMMAND = [
    sys.executable,
    "-c",
    "from foreword_desktop import main; from foreword_desktop.app import single_instance;"
    "single_instance.HANDSHAKE_TIMEOUT_MS = 300; main.main()",
    "--no-wizard",
]


@pytest.fixture
def runtime_directory(monkeypatch):
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("XDG_RUNTIME_DIR", directory)
        yield Path(directory)


@pytest.fixture
def display(monkeypatch, runtime_directory, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with start_xvfb() as x11_display:
        monkeypatch.setenv("DISPLAY", x11_display.display_name)
        yield x11_display


@pytest.fixture
def start_process(display):
    """Yield a function that starts a process, which is terminated at teardown."""
    with ExitStack() as exit_stack:
        yield lambda *command: exit_stack.enter_context(run_process(command))


def get_window_pids(display, title_pattern):
    windows = wait_until(lambda: display.find_windows(title_pattern))
    return [int(display.run_xdotool("getwindowpid", window)) for window in windows]


def test_second_launch_forwards_its_file_to_the_running_instance(
    display, start_process, tmp_path, monkeypatch
):
    directory = tmp_path.joinpath(*["a long name, with é and\nmore " * 7] * 6)
    directory.mkdir(parents=True)
    (directory / "second.txt").write_text("two")
    monkeypatch.setenv("FOREWORD_HOME", str(directory / "home"))
    first_process = start_process(*EDITOR_COMMAND)
    display.focus_window("Untitled")
    display.type_text("one")
    wait_until(lambda: display.find_windows(r"Untitled\*"))
    with socket.socket(socket.AF_UNIX) as client_socket:
        client_socket.connect(str(get_socket_path()))
        client_socket.sendall(b"[not a request\n")
    for arguments in (["second.txt"], ["./second.txt"], []):
        subprocess.run([*EDITOR_COMMAND, *arguments], cwd=directory, check=True, timeout=30)
    assert get_window_pids(display, "second.txt") == [first_process.pid]
    display.focus_window("second.txt")
    display.press_keys("End", "s", "ctrl+s")
    wait_until(lambda: (directory / "second.txt").read_text() == "twos")
    first_process.terminate()
    first_process.wait(30)
    assert [path.read_text()[-3:] for path in directory.glob("home/drafts/*.draft")] == ["one"]
    assert not list(get_socket_path().parent.iterdir())
    assert not read_logged_errors(directory / "home")


def test_concurrent_launches_after_a_crash_result_in_one_instance(
    display, start_process, home_directory
):
    crashed_process = start_process(*EDITOR_COMMAND, "crashed.txt")
    wait_until(lambda: display.find_windows("crashed.txt"))
    crashed_process.kill()
    crashed_process.wait()
    filenames = ["a.txt", "b.txt", "c.txt"]
    processes = [start_process(*EDITOR_COMMAND, filename) for filename in filenames]
    tabs_path = home_directory / "tabs.json"
    wait_until(
        lambda: tabs_path.exists() and all(name in tabs_path.read_text() for name in filenames)
    )
    [primary_pid] = get_window_pids(display, "^[abc].txt")
    assert [process.wait(30) for process in processes if process.pid != primary_pid] == [0, 0]
    display.focus_window("^[abc].txt")
    display.press_keys("ctrl+q")
    assert [process.wait(30) for process in processes] == [0, 0, 0]
    assert not read_logged_errors(home_directory)


def test_hung_instance_is_bypassed_and_ignores_stale_requests_when_resumed(display, start_process):
    hung_process = start_process(*EDITOR_COMMAND, "first.txt")
    wait_until(lambda: display.find_windows("first.txt"))
    hung_process.send_signal(signal.SIGSTOP)
    try:
        second_process = start_process(*SHORT_TIMEOUT_COMMAND, "second.txt")
        assert get_window_pids(display, "second.txt") == [second_process.pid]
        subprocess.run([*EDITOR_COMMAND, "third.txt"], check=True, timeout=30)
        assert get_window_pids(display, "third.txt") == [second_process.pid]
    finally:
        hung_process.send_signal(signal.SIGCONT)
    display.focus_window("first.txt")
    display.type_text("awake")
    wait_until(lambda: display.find_windows(r"first.txt\*"))
    assert get_window_pids(display, "second.txt|third.txt") == [second_process.pid]


def test_socket_path_is_private_and_unique_per_home_directory_and_display(
    runtime_directory, home_directory, monkeypatch
):
    initial_path = get_socket_path()
    (home_directory.parent / "link").symlink_to(home_directory)
    monkeypatch.setenv("FOREWORD_HOME", str(home_directory.parent / "link"))
    assert get_socket_path() == initial_path
    socket_paths = {initial_path}
    for name, value in (("FOREWORD_HOME", home_directory / "other"), ("DISPLAY", ":4321")):
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        monkeypatch.setenv(name, str(value))
        socket_paths.add(get_socket_path())
    assert len(socket_paths) == 3
    assert {path.parents[1] for path in socket_paths} == {runtime_directory}
    assert initial_path.parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "defect",
    [
        "world-writable",
        "symlink",
        pytest.param("wrong owner", marks=pytest.mark.second_tier),
        "path too long",
    ],
)
def test_invalid_socket_directory_is_rejected(runtime_directory, monkeypatch, defect):
    socket_directory = get_socket_path().parent
    if defect == "world-writable":
        socket_directory.chmod(0o777)
    elif defect == "symlink":
        socket_directory.symlink_to(socket_directory.rename(runtime_directory / "target"))
    elif defect == "path too long":
        (long_path := runtime_directory / ("x" * 100)).mkdir()
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(long_path))
    elif os.geteuid() == 0:
        os.chown(socket_directory, 61001, 61001)
    else:
        pytest.skip("changing a directory's owner requires root")
    assert runtime_directory not in get_socket_path().parents
