"""Build the Windows installer with Wine. `build/start.py --windows-installer` runs this module."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from foreword import __version__
from foreword_resources import DEFAULT_MODEL_PATH
from release.icons import write_icons, write_installer_panel
from start import PROJECT_ROOT
from windows import wine_stubs
from windows.wine import WinePrefix, create_wine_prefix, to_windows_path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
MAX_INSTALLER_BYTES = 150 * 10**6


def freeze_application(
    wine: WinePrefix, directory: Path, model_path: Path = DEFAULT_MODEL_PATH
) -> Path:
    """Run `release.freeze` under Wine, and return the application directory in `directory`."""
    path_options = ["--output", to_windows_path(directory), "--model", to_windows_path(model_path)]
    if status := wine.run_python("-m", "release.freeze", "--no-archive", *path_options):
        raise SystemExit(f"release.freeze exited with status {status} under Wine.")
    application_directory = directory / "foreword"
    if stub_paths := [
        path for path in application_directory.rglob("*") if wine_stubs.is_stub_library(path)
    ]:
        path_list = ", ".join(map(str, stub_paths))
        raise SystemExit(f"Bundled Wine stubs would shadow Windows system DLLs: {path_list}")
    return application_directory


def build_installer(
    application_directory: Path,
    installer_path: Path,
    compression: str = "SetCompressor /SOLID lzma",
) -> None:
    with tempfile.TemporaryDirectory() as directory:
        icon_path = Path(directory, "foreword.ico")
        panel_path = Path(directory, "panel.bmp")
        write_icons(icon_path)
        write_installer_panel(panel_path)
        defines = {
            "VERSION": __version__,
            "PROGRAM": application_directory,
            "OUTPUT": installer_path.absolute(),
            "ICON": icon_path,
            "PANEL": panel_path,
        }
        options = [f"-X{compression}", *(f"-D{name}={value}" for name, value in defines.items())]
        subprocess.check_call(
            ["makensis", "-V2", "-WX", *options, SCRIPT_DIRECTORY / "installer.nsi"]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the Windows installer.")
    parser.add_argument("--output", type=Path, default=PROJECT_ROOT / "dist")
    parser.add_argument(
        "--model", type=Path, default=DEFAULT_MODEL_PATH, help="the model to bundle"
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    installer_path = arguments.output / f"foreword-{__version__}-setup.exe"
    with tempfile.TemporaryDirectory() as directory:
        with create_wine_prefix(os.environ["DISPLAY"]) as wine:
            application_directory = freeze_application(wine, Path(directory), arguments.model)
        build_installer(application_directory, installer_path)
    size_bytes = installer_path.stat().st_size
    print(f"{installer_path} ({size_bytes / 1e6:.0f} MB)")
    if size_bytes > MAX_INSTALLER_BYTES and arguments.model == DEFAULT_MODEL_PATH:
        raise SystemExit(
            f"The installer has {size_bytes:,} bytes; the limit is {MAX_INSTALLER_BYTES:,}."
        )


if __name__ == "__main__":
    main()
