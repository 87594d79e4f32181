"""End-to-end tests of each distribution under Xvfb, from the setup wizard to a saved document."""

import re
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from support import target_applications
from support.corpora import BUILD_TIMEOUT_SECONDS, REPOSITORY_ROOT, create_corpus_zip
from support.ibus import start_linux_desktop
from support.libreoffice import read_with_libreoffice
from support.logs import read_log, read_logged_errors
from support.processes import FOREWORD_COMMAND, wait_until_idle
from support.xvfb import HAS_XVFB, run_process, start_xvfb, wait_until

pytestmark = pytest.mark.skipif(not HAS_XVFB, reason="requires Xvfb and xdotool")


def install_in_venv(requirement, venv_directory):
    """Install `requirement` in a new virtual environment, and return its launch command."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv_directory], check=True)
    pip_command = [sys.executable, "-m", "pip", "--python", venv_directory / "bin" / "python"]
    subprocess.run([*pip_command, "install", "-q", "--no-compile", requirement], check=True)
    assert not list(venv_directory.glob("lib/*/site-packages/PySide6/Qt/lib/libQt6WebEngineCore*"))
    return [venv_directory / "bin" / "foreword"]


@pytest.fixture(scope="module")
def frozen_directory(second_tier, tmp_path_factory):
    """Build the frozen application's archive, and yield the directory extracted from it."""
    output_directory = tmp_path_factory.mktemp("dist")
    freeze_command = [sys.executable, "-m", "release.freeze", "--output", output_directory]
    subprocess.run(freeze_command, check=True)
    [archive_path] = output_directory.glob("*.tar.xz")
    assert archive_path.stat().st_size < 180e6
    extraction_directory = output_directory / "path with spaces"
    extraction_directory.mkdir()
    subprocess.run(["tar", "xf", archive_path, "-C", extraction_directory], check=True)
    yield extraction_directory / "foreword"
    shutil.rmtree(output_directory)


@pytest.fixture(
    scope="module",
    params=[
        "source",
        *(pytest.param(name, marks=pytest.mark.second_tier) for name in ("wheel", "git", "frozen")),
    ],
)
def launch_command(request, tmp_path_factory):
    """Yield the command that starts Foreword, parametrized over the installation methods."""
    directory = tmp_path_factory.mktemp(request.param)
    if request.param == "source":
        yield FOREWORD_COMMAND
    elif request.param == "frozen":
        yield [request.getfixturevalue("frozen_directory") / "foreword"]
    elif request.param == "wheel":
        wheel_command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps"]
        subprocess.run([*wheel_command, "-w", directory, REPOSITORY_ROOT])
        yield install_in_venv(next(directory.glob("*.whl")), directory / "venv")
    else:
        yield install_in_venv(f"git+{REPOSITORY_ROOT.as_uri()}", directory)
    shutil.rmtree(directory)


def test_frozen_bundle_includes_licenses_and_omits_excluded_libraries(frozen_directory):
    paths = (path.relative_to(frozen_directory) for path in frozen_directory.rglob("*"))
    file_listing = " ".join(map(str, paths)).lower()
    excluded_names = ("virtualkeyboard", "qt6charts", "qt6graphs", "nltk_data", "libreadline")
    assert [name for name in excluded_names if name in file_listing] == []
    assert all(
        f"licences/{name}.txt" in file_listing
        for name in ("numpy", "python", "qt/lgpl-3", "qt/third-party", "scowl", "onnxruntime")
    )
    assert "licences/system/libssl" in file_listing


def test_menu_command_installs_and_removes_a_desktop_entry(launch_command, tmp_path):
    environment = {"HOME": str(tmp_path)}
    subprocess.run([*launch_command, "menu", "install"], env=environment, check=True)
    [entry_path] = tmp_path.rglob("*.desktop")
    [_icon_path] = tmp_path.rglob("*.svg")
    *command, _field_code = shlex.split(re.search("Exec=(.*)", entry_path.read_text())[1])
    assert subprocess.check_output([*command, "--version"], env=environment).startswith(b"Foreword")
    subprocess.run([*launch_command, "menu", "remove"], env=environment, check=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_frozen_application_runs_both_networks(frozen_directory, downloaded_model, tmp_path):
    executable = frozen_directory / "foreword"
    document_path = tmp_path / "letter.txt"
    context = "I boiled the water, took a bag from the box and made myself a nice hot "
    with start_xvfb() as display:
        environment = {"DISPLAY": display.display_name, "HOME": str(tmp_path), "PATH": ""}

        def run_command(*arguments):
            return subprocess.check_output([executable, *arguments], env=environment, text=True)

        (grammar_path := tmp_path / "grammar.txt").write_text("They was here.")
        assert run_command("check", grammar_path).endswith("was: were\n")
        run_command("deep", "install", downloaded_model)
        ngram_word = run_command("suggest", context + "c").split()[0]
        neural_word = run_command("suggest", context + "c", "--deep").split()[0]
        assert ngram_word != neural_word
        expected_text = f"{context}{neural_word} "
        with run_process([executable, document_path, "--no-wizard"], env=environment) as process:
            display.focus_window("letter.txt")
            display.type_text(context + "c")

            def try_neural_commit():
                display.press_keys("BackSpace", "c", "Tab", "ctrl+s", "ctrl+z", "ctrl+End")
                return document_path.exists() and document_path.read_text() == expected_text

            wait_until(try_neural_commit, 60)  # The neural model loads asynchronously.
            display.press_keys("ctrl+s")
            display.press_keys("ctrl+q")
            assert process.wait(30) == 0


def test_formatting_proofreading_and_export_require_no_mouse_or_function_keys(
    frozen_directory, tmp_path
):
    def read_autosaves():
        return "".join(path.read_text() for path in tmp_path.rglob("*.draft"))

    def try_correct_misspelling():
        if "freind" not in read_autosaves():
            return True
        display.press_keys("1")
        time.sleep(1)
        return False

    docx_path = tmp_path / "The water cycle.docx"
    with start_xvfb() as display:
        environment = {"DISPLAY": display.display_name, "HOME": str(tmp_path), "PATH": ""}
        environment |= {"LANG": "C.UTF-8", "FOREWORD_CORPUS_URL": "unset", "HF_ENDPOINT": "unset"}
        with run_process([frozen_directory / "foreword"], env=environment) as process:
            display.focus_window("Set up Foreword")
            # Select UK spelling and the laptop key bindings.
            display.press_keys("Down", "Tab", "Down")
            display.press_keys("Return", "alt+o", "Return")
            wait_until(lambda: not display.find_windows("Set up Foreword"))
            display.focus_window("Untitled")
            for shortcut, text in (
                ("ctrl+shift+t", "The water cycle\r"),
                ("ctrl+1", "Where rain comes from\rRain falls becuase clouds are "),
                ("ctrl+b", "very cold "),
                ("ctrl+b", "and heavy.\r"),
                ("ctrl+shift+l", "The sea is warm.\rMy freind gets wet.\r\rIt is nesess"),
            ):
                display.press_keys(shortcut)
                display.type_text(text)
            wait_until(lambda: "nesess" in read_autosaves())
            # Highlight the next candidate, return to the previous one, and commit it.
            display.press_keys("Down", "Up", "Return", "period", "ctrl+j")
            wait_until(try_correct_misspelling)
            display.press_keys("Escape", "ctrl+e")
            display.focus_window("Export for Word")
            display.press_keys("Return")
            wait_until(docx_path.exists)
            assert process.poll() is None
            assert not read_logged_errors(tmp_path)
    assert read_with_libreoffice(docx_path) == [
        ("Title", 0, "The water cycle"),
        ("Heading 1", 0, "Where rain comes from"),
        ("Standard", 0, "Rain falls because clouds are <b>very cold</b> and heavy."),
        ("List Bullet", 1, "The sea is warm."),
        ("List Bullet", 1, "My friend gets wet."),
        ("Standard", 0, "It is necessary."),
    ]


def test_wizard_builds_a_model_that_the_editor_and_cli_use(launch_command, tmp_path):
    user_directory = tmp_path / "empty home"
    corpus_path = tmp_path / "c.zip"
    document_path = tmp_path / "letter.txt"
    csv_path = user_directory / "Commonest.csv"
    user_directory.mkdir()
    corpus_path.write_bytes(create_corpus_zip(line_count=160_000))
    with start_xvfb() as display:
        environment = {
            "DISPLAY": display.display_name,
            "HOME": str(user_directory),
            "PATH": "",
            "LANG": "C.UTF-8",
            "FOREWORD_CORPUS_URL": "unset",
            "HF_ENDPOINT": "unset",
        }
        command = [*launch_command, document_path]
        with run_process(command, env=environment, cwd=user_directory) as process:
            display.focus_window("Set up Foreword")
            display.press_keys("alt+n", "alt+c", "alt+n", "alt+z", "alt+n", "alt+z")
            display.focus_window("Choose the zip")
            display.type_text(str(corpus_path))
            display.press_keys("Return")
            wait_until(lambda: not display.find_windows("Choose the zip"))
            display.focus_window("Set up Foreword")
            display.press_keys("alt+b")
            wait_until(lambda: list(user_directory.rglob("active.txt")), BUILD_TIMEOUT_SECONDS)
            wait_until_idle(process)
            display.press_keys("alt+e")
            display.focus_window("Explorer")
            display.press_keys("ctrl+Tab")
            wait_until_idle(process)
            display.press_keys("alt+c")
            display.focus_window("Save")
            display.press_keys("Return")
            wait_until(csv_path.exists)
            display.focus_window("Set up Foreword")
            display.press_keys("alt+w")
            display.focus_window("letter.txt")
            display.type_text("I saw a purple \t.")
            display.press_keys("ctrl+s")
            wait_until(document_path.exists)
            display.press_keys("ctrl+q")
            assert process.wait(30) == 0
    assert document_path.read_text() == "I saw a purple walrus. "
    assert len(csv_path.read_text().splitlines()) > 100
    assert not read_logged_errors(user_directory)
    assert 'INFO: Worker "The build" (pid ' in read_log(user_directory)
    assert "walrus" not in read_log(user_directory)
    suggest_command = [*launch_command, "suggest", "a purple "]
    suggestions = subprocess.check_output(suggest_command, env=environment, text=True).split()
    assert suggestions[0] == "walrus"


@pytest.mark.second_tier
def test_input_method_commits_a_candidate_in_a_qt_application(launch_command):
    with start_linux_desktop() as desktop:
        desktop.environment.pop("PYTHONPATH", None)
        desktop.start_ibus()
        form = target_applications.launch_qt_form(desktop)
        try:
            assert "are on" in desktop.run_command(*launch_command, "everywhere", "on").stdout
            desktop.type_text("So becuase", 200)
            wait_until(lambda: desktop.has_candidate_window)
            time.sleep(1)
            desktop.screen.press_keys("ctrl+space", "dead_acute", "e")
            wait_until(lambda: form.text == "So because é")
        finally:
            assert "are off" in desktop.run_command(*launch_command, "everywhere", "off").stdout
        assert not read_logged_errors(desktop.home_directory)
