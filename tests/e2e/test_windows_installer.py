"""End-to-end tests of the Windows installer, frozen application and uninstaller, under Wine."""

import io
import platform
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from release import installer
from support.corpora import create_corpus_zip
from support.logs import read_logged_errors
from support.xvfb import HAS_XVFB, start_xvfb, wait_until
from windows.wine import create_wine_prefix, to_windows_path

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64")
    or not (HAS_XVFB and all(map(shutil.which, ("wine", "makensis", "micromamba")))),
    reason="requires Linux with Wine, NSIS and micromamba",
)
CLASSES_KEY = r"HKCU\Software\Classes"
RUN_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Foreword"
TIMEOUT_SECONDS = 120


class WineInstallation:
    """The paths and registry entries that the installer at `installer_path` creates in `wine`."""

    def __init__(self, wine, display, installer_path):
        self.wine = wine
        self.display = display
        self.installer_path = installer_path
        [local_app_data] = wine.drive_path.glob("users/*/AppData/Local")
        self.program_directory = local_app_data / "Programs" / "Foreword"
        self.data_directory = local_app_data / "foreword"
        self.cli_path = self.program_directory / "foreword-cli.exe"

    def run_command(self, *command):
        """Run `command`, assert that its exit status is 0, and return its output."""
        output = io.BytesIO()
        assert self.wine.run_command(*command, output=output) == 0, output.getvalue()
        return output.getvalue().decode(errors="replace")

    def run_cli(self, *arguments):
        return self.run_command(self.cli_path, *arguments)

    def has_registry_entry(self, key, value_name=None):
        options = ["/v", value_name] if value_name else []
        return self.wine.run_command("reg", "query", key, *options, output=io.BytesIO()) == 0

    def check_artifacts(self):
        """Return whether each directory, shortcut and registry entry of the installer exists."""
        shortcut_paths = self.wine.drive_path.glob("users/*/**/Start Menu/Programs/Foreword.lnk")
        association_keys = [
            rf"{CLASSES_KEY}\{extension}\OpenWithProgids" for extension in (".txt", ".md", ".docx")
        ]
        return [
            self.program_directory.exists(),
            any(shortcut_paths),
            self.has_registry_entry(UNINSTALL_KEY),
            *(self.has_registry_entry(key, "Foreword.Document") for key in association_keys),
        ]

    def open_document(self, path):
        """Run the registered open command on `path`. Wine's Explorer ignores per-user classes."""
        command_key = rf"{CLASSES_KEY}\Foreword.Document\shell\open\command"
        arguments = re.findall(r'"(.*?)"', self.run_command("reg", "query", command_key))
        return self.wine.start_process(
            *(argument.replace("%1", to_windows_path(path)) for argument in arguments)
        )

    def focus_window(self, title_pattern):
        wait_until(lambda: self.display.find_windows(title_pattern), TIMEOUT_SECONDS)
        self.display.focus_window(title_pattern)

    def read_autosaves(self):
        return "".join(path.read_text() for path in self.data_directory.glob("drafts/*.draft"))


@pytest.fixture(scope="module")
def shared_installation(second_tier):
    """Build the installer once for the module, and yield a WineInstallation for it."""
    with (
        TemporaryDirectory() as directory,
        start_xvfb() as display,
        create_wine_prefix(display.display_name) as wine,
    ):
        wine.environment.pop("FOREWORD_HOME", None)
        wine.environment |= {"FOREWORD_CORPUS_URL": "unset", "HF_ENDPOINT": "unset"}
        installer_path = Path(directory, "foreword-setup.exe")
        application_directory = installer.freeze_application(wine, Path(directory))
        installer.build_installer(application_directory, installer_path, "SetCompress off")
        yield WineInstallation(wine, display, installer_path)


@pytest.fixture
def installation(shared_installation):
    """Yield `shared_installation` with the application installed and no user data."""
    shutil.rmtree(shared_installation.data_directory, ignore_errors=True)
    if not shared_installation.cli_path.exists():
        shared_installation.run_command(shared_installation.installer_path, "/S")
    yield shared_installation
    assert not read_logged_errors(shared_installation.data_directory)


def test_installer_creates_files_shortcut_and_registry_entries(installation):
    assert all(installation.check_artifacts())
    filenames = {path.name.lower() for path in installation.program_directory.rglob("*")}
    speech_dlls = {"qtexttospeech_winrt.dll", "qt6multimedia.dll", "windowsmediaplugin.dll"}
    assert filenames >= speech_dlls | {"python.txt", "lgpl-3.txt"}


def test_upgrade_closes_the_editor_and_preserves_unsaved_text(installation, tmp_path):
    display = installation.display
    document_path = tmp_path / "Zoë's letter.txt"
    stale_path = installation.program_directory / "_internal" / "old.dll"
    with installation.open_document(document_path) as first_process:
        try:
            installation.focus_window("Set up Foreword")
            # Activate "Next", select "Not now", and activate "Start writing".
            display.press_keys("Return", "Down", "Down", "Return")
            wait_until(lambda: not display.find_windows("Set up Foreword"), TIMEOUT_SECONDS)
            installation.focus_window("letter.txt")
            display.type_text("Sooner rather \t")
            display.press_keys("ctrl+s")
            wait_until(document_path.exists)
            wait_until(lambda: document_path.read_text() == "Sooner rather than ")
            display.type_text("never")
            wait_until(lambda: "never" in installation.read_autosaves())
            stale_path.touch()
            installation.run_command(installation.installer_path, "/S")
            first_process.wait(TIMEOUT_SECONDS)
        finally:
            first_process.kill()
    assert not stale_path.exists()
    with installation.open_document(document_path) as second_process:
        try:
            installation.focus_window("letter.txt")
            display.press_keys("ctrl+s")
            wait_until(lambda: document_path.read_text() == "Sooner rather than never")
            assert not display.find_windows("Set up Foreword")
            display.press_keys("ctrl+q")
            second_process.wait(TIMEOUT_SECONDS)
        finally:
            second_process.kill()


def test_cli_output_matches_linux(installation, run_cli, tmp_path):
    def run_linux_cli(*arguments):
        _status, stdout, _stderr = run_cli(*arguments)
        return stdout

    (corpus_path := tmp_path / "corpus.zip").write_bytes(create_corpus_zip())
    (markdown_path := tmp_path / "essay.md").write_text("My **freind** and I no there names.\n")
    docx_path = tmp_path / "essay.docx"
    installation.run_cli("convert", to_windows_path(markdown_path), to_windows_path(docx_path))
    windows_output = installation.run_cli("check", "--json", to_windows_path(docx_path))
    assert windows_output.split() == run_linux_cli("check", "--json", docx_path).split()
    assert "friend" in windows_output
    installation.run_cli("build", to_windows_path(corpus_path))
    run_linux_cli("build", corpus_path)
    for arguments in (("export", "--order", "3"), ("suggest", "I saw a purple ")):
        assert installation.run_cli(*arguments).split() == run_linux_cli(*arguments).split() != []


def test_uninstaller_deletes_user_data_only_after_confirmation(installation):
    assert "are on" in installation.run_cli("everywhere", "on")
    installation.run_command("reg", "add", RUN_KEY, "/v", "Foreword", "/d", "foreword.exe", "/f")
    uninstaller_path = shutil.copy(
        installation.program_directory / "uninstall.exe", installation.wine.drive_path
    )
    # Without `_?=`, the uninstaller starts a temporary copy of itself and exits immediately.
    directory_option = f"_?={to_windows_path(installation.program_directory)}"
    installation.run_command(uninstaller_path, "/S", directory_option)
    assert not any(installation.check_artifacts())
    assert not installation.has_registry_entry(RUN_KEY, "Foreword")
    assert (installation.data_directory / "settings.json").exists()
    with installation.wine.start_process(uninstaller_path, directory_option) as process:
        try:
            installation.focus_window("Foreword Uninstall")
            installation.display.press_keys("Return")
            # The `$` anchor matches only the title of the confirmation dialog.
            installation.focus_window("Foreword Uninstall$")
            assert installation.data_directory.exists()
            installation.display.press_keys("alt+y")
            wait_until(lambda: not installation.data_directory.exists())
        finally:
            process.kill()
