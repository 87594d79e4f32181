"""Run a Windows Python interpreter on Linux, under Wine.

    python -m windows.wine [PYTHON_ARGUMENT...]

`build/start.py --windows-test` runs pytest this way. The first run installs the interpreter in
.work/windows, which requires micromamba.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import IO

from start import PINNED_VERSION, PROJECT_ROOT, get_stamp_path
from windows.wine_stubs import DLL_OVERRIDES, write_stub_libraries

WORK_DIRECTORY = PROJECT_ROOT / ".work" / "windows"
WINDOWS_PYTHON = WORK_DIRECTORY / "python" / "python.exe"
_STUB_DIRECTORY = WORK_DIRECTORY / "stand-ins"
_FONT_PATHS = [f"/usr/share/fonts/truetype/dejavu/DejaVuSans{style}.ttf" for style in ("", "-Bold")]
_HOST_VARIABLE_PREFIXES = ("PYTHON", "QT_", "WINE", "WAYLAND_DISPLAY", "XDG_")


def to_windows_path(path: Path) -> str:
    return "Z:" + str(path.absolute()).replace("/", "\\")


class WinePrefix:
    """An isolated Wine environment, whose drive C: and registry are in the directory `prefix`."""

    def __init__(self, prefix: Path, display: str) -> None:
        self.drive_path = prefix / "drive_c"
        inherited_variables = {
            name: os.environ[name]
            for name in os.environ
            if not name.startswith(_HOST_VARIABLE_PREFIXES)
        }
        self.environment = inherited_variables | {
            "DISPLAY": display,
            "HOME": str(prefix),  # Otherwise Wine symlinks Documents to the user's directory.
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Disable the .NET and Gecko download prompts, the debugger and Linux menu entries.
            "WINEDLLOVERRIDES": f"mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;{DLL_OVERRIDES}",
        }

    def start_process(self, *command: str | Path, **variables: str) -> subprocess.Popen[bytes]:
        """Start `command` with piped stdout. Python under Wine fails if stdout is a file."""
        return subprocess.Popen(
            ["wine", *command],
            env=self.environment | variables,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
        )

    def run_command(self, *command: str | Path, output: IO[bytes], **variables: str) -> int:
        """Run `command`, copy its output to `output`, and return its exit status."""
        with self.start_process(*command, **variables) as process:
            assert process.stdout
            os.set_blocking(process.stdout.fileno(), False)
            has_exited = False
            # Poll for exit rather than for EOF: a child process may keep the pipe open.
            while not has_exited:
                time.sleep(0.05)
                has_exited = process.poll() is not None
                output.write(process.stdout.read() or b"")
                output.flush()
        return process.returncode

    def run_python(self, *arguments: str | Path) -> int:
        library_directory = to_windows_path(WINDOWS_PYTHON.parent / "Library" / "bin")
        return self.run_command(
            WINDOWS_PYTHON, *arguments, output=sys.stdout.buffer, WINEPATH=library_directory
        )


@contextmanager
def create_wine_prefix(display: str) -> Iterator[WinePrefix]:
    """Yield a temporary prefix. On exit, kill its remaining processes and delete it."""
    _install_windows_python()
    with tempfile.TemporaryDirectory(prefix="foreword-wine-") as prefix:
        wine = WinePrefix(Path(prefix), display)
        run_on_host = partial(subprocess.run, env=wine.environment, stdout=DEVNULL, stderr=DEVNULL)
        # Start Wine's services now, or they would inherit a command's stdout and keep it open.
        run_on_host(["wineserver", "--persistent"], check=True)
        try:
            run_on_host(["wine", "winecfg", "-v", "win10"], check=True)
            shutil.copytree(
                _STUB_DIRECTORY, wine.drive_path / "windows" / "system32", dirs_exist_ok=True
            )
            for font in _FONT_PATHS:
                shutil.copy(font, wine.drive_path / "windows" / "Fonts")
            yield wine
        finally:
            run_on_host(["wineserver", "--kill"])
            run_on_host(["wineserver", "--wait"])


def _install_windows_python() -> None:
    stamp_path = get_stamp_path(WORK_DIRECTORY, PINNED_VERSION)
    if stamp_path.exists():
        return
    print(f"Installing a Windows Python in {WORK_DIRECTORY}.", flush=True)
    shutil.rmtree(WORK_DIRECTORY, ignore_errors=True)
    _create_conda_environment(WINDOWS_PYTHON.parent, f"python={PINNED_VERSION}")
    # This extension fails under Wine 8, and the `platform` module has a fallback for it.
    (WINDOWS_PYTHON.parent / "DLLs" / "_wmi.pyd").unlink()
    _merge_licenses(WINDOWS_PYTHON.parent)
    _create_conda_environment(WORK_DIRECTORY / "icu", "--no-deps", "icu")
    write_stub_libraries(
        _STUB_DIRECTORY, WORK_DIRECTORY / "icu" / "Library" / "bin", WINDOWS_PYTHON.parent
    )
    shutil.rmtree(WORK_DIRECTORY / "icu")
    # Unlike pip, uv can evaluate environment markers for another platform.
    uv_command = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable]
    uv_command += [
        "--python-platform",
        "windows",
        "--python-version",
        PINNED_VERSION,
        "--link-mode=copy",
    ]
    site_packages = WINDOWS_PYTHON.parent / "Lib" / "site-packages"
    subprocess.check_call(
        [*uv_command, "--target", site_packages, "-e", ".[dev]"], cwd=PROJECT_ROOT
    )
    # Wine 8 lacks CopyFile2, for which shutil has a fallback. PyInstaller omits .pth files.
    (site_packages / "wine.pth").write_text(
        "import _winapi; vars(_winapi).pop('CopyFile2', None)\n"
    )
    stamp_path.touch()


def _create_conda_environment(directory: Path, *package_arguments: str) -> None:
    if not shutil.which("micromamba"):
        sys.exit("micromamba is not on PATH. It is required to install the Windows Python.")
    command = ["micromamba", "create", "-y", "-q", "--platform", "win-64", "--always-copy"]
    command += ["--override-channels", "-c", "conda-forge"]
    subprocess.check_call([*command, "-p", directory, *package_arguments])


def _merge_licenses(python_directory: Path) -> None:
    """Write all conda packages' licenses to LICENSE.txt, as the python.org distribution does.

    The packages include OpenSSL, libffi and the interpreter's other bundled libraries.
    """
    with (python_directory / "LICENSE.txt").open("wb") as output_file:
        for metadata_path in sorted(python_directory.glob("conda-meta/*.json")):
            package = json.loads(metadata_path.read_bytes())
            output_file.write(f"\n\n{metadata_path.stem}: {package['license']}\n\n".encode())
            files = sorted(Path(package["extracted_package_dir"]).glob("info/licenses/**/*"))
            output_file.writelines(file.read_bytes() for file in files if file.is_file())


if __name__ == "__main__":
    with create_wine_prefix(os.environ["DISPLAY"]) as wine_prefix:
        sys.exit(wine_prefix.run_python(*sys.argv[1:]))
