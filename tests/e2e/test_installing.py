"""Tests of dependency markers, `build/start.py`, and behavior without optional dependencies."""

import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

import start
from support.corpora import REPOSITORY_ROOT
from support.platforms import skip_on_windows

PYPROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))
REQUIREMENTS_BY_NAME = {
    requirement.name: requirement
    for requirement in map(Requirement, PYPROJECT["project"]["dependencies"])
}
MACOS_13_VERSION = "Darwin Kernel Version 22.6.0: Mon"
MACOS_14_VERSION = "Darwin Kernel Version 23.0.0: Fri"


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheels"),
    [
        ("linux", "x86_64", "#1 SMP Debian 6.1.0", True),
        ("win32", "AMD64", "10.0.26100", True),
        ("darwin", "arm64", MACOS_14_VERSION, True),
        ("darwin", "arm64", MACOS_13_VERSION, False),
        ("darwin", "x86_64", MACOS_14_VERSION, False),
    ],
)
def test_onnxruntime_is_required_only_on_platforms_with_wheels(
    system, machine, version, has_wheels
):
    environment = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    marker = REQUIREMENTS_BY_NAME["onnxruntime"].marker
    assert marker.evaluate(environment | {"python_version": start.PINNED_VERSION}) == has_wheels
    assert not marker.evaluate(environment | {"python_version": "3.15"})


@skip_on_windows("the fake launcher is a shell script")
@pytest.mark.parametrize("is_installed", [True, False])
def test_start_script_delegates_to_the_pinned_python_if_installed(
    tmp_path, monkeypatch, is_installed
):
    launcher_path = tmp_path / f"python{start.PINNED_VERSION}"
    launcher_path.write_text(
        f'#!/bin/sh\nexec "{sys.executable}" "$@"' if is_installed else "#!/bin/sh\nexit 1"
    )
    launcher_path.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(start, "PYTHON_VERSION", "3.15")
    monkeypatch.setattr(start, "install_foreword", lambda _: None)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: command)
    if is_installed:
        expected_command = [sys.executable, start.__file__, "a.txt"]
    else:
        expected_command = [start.VENV_PYTHON, "-m", "foreword_desktop", "a.txt"]
    assert start.main(["a.txt"]) == expected_command


def test_missing_onnxruntime_disables_only_the_neural_model(http_server):
    def run_command(*arguments):
        script = (
            "import sys; sys.modules['onnxruntime'] = None;"
            "from foreword_desktop import main; import foreword_desktop.app.startup;"
            "sys.exit(main.main())"
        )
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert run_command("suggest", "rather ").stdout.split()[0] == "than"
    for arguments in (["deep", "install"], ["suggest", "rather ", "--deep"]):
        result = run_command(*arguments)
        [error_line] = result.stderr.splitlines()
        assert result.returncode == 1
        assert "needs ONNX Runtime" in error_line
    assert http_server.range_headers == []


@skip_on_windows("the Windows input method does not use IBus")
@pytest.mark.parametrize("arguments", [[], ["on"]])
def test_unsupported_platform_is_reported_without_importing_dbus(arguments):
    # dbus-fast has no Windows wheel.
    assert not REQUIREMENTS_BY_NAME["dbus-fast"].marker.evaluate({"sys_platform": "win32"})
    script = (
        "import sys; sys.modules['dbus_fast'] = None; from foreword_desktop import main;"
        "sys.platform = sys.platform.replace('linux', 'freebsd14'); sys.exit(main.main())"
    )
    command = [sys.executable, "-c", script, "everywhere", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr == "foreword: Chips in other programs are not available on this system.\n"


@pytest.mark.parametrize("modified_key", [None, "version", "home"])
def test_venv_from_another_interpreter_is_recreated(tmp_path, monkeypatch, modified_key):
    venv_directory = tmp_path / ".venv"
    check_call = subprocess.check_call

    def run_venv_command_only(command, **_):
        if "venv" in command:
            check_call([*command, "--without-pip"])

    monkeypatch.setattr(start, "VENV_DIRECTORY", venv_directory)
    monkeypatch.setattr(subprocess, "check_call", run_venv_command_only)
    start.install_foreword("")
    (package_path := venv_directory / "package.py").touch()
    if modified_key:
        config_path = venv_directory / "pyvenv.cfg"
        config = config_path.read_text("utf-8")
        config_path.write_text(config.replace(f"{modified_key} = ", f"{modified_key} = 1"), "utf-8")
    start.install_foreword("")
    assert package_path.exists() == (modified_key is None)
    assert start.is_venv_compatible(venv_directory)


def test_macos_file_open_event_opens_the_document(tmp_path):
    (document_path := tmp_path / "letter.txt").write_text("Dear Sam")
    script = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from foreword_desktop.app import startup
from foreword_desktop import main

def send_open_event(_services):
    application = startup.QApplication.instance()
    application.sendEvent(application, QFileOpenEvent(document_path))
    QTimer.singleShot(0, lambda: print_titles_and_quit(application))

def print_titles_and_quit(application):
    print([window.windowTitle() for window in application.topLevelWidgets()])
    application.quit()

document_path = sys.argv.pop()
startup.warm_up_engine = send_open_event
main.main()
"""
    command = [sys.executable, "-c", script, "--no-wizard", document_path]
    assert "letter.txt" in subprocess.check_output(command, text=True, timeout=60)


def test_release_workflow_does_not_use_a_deprecated_runner():
    workflow = (REPOSITORY_ROOT / ".github/workflows/release.yml").read_text("utf-8")
    assert "ubuntu-22.04" not in workflow
