"""Build the frozen application and its archive. `build/start.py --freeze` runs this module."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Final

from foreword import ForewordError, Predictor, __version__
from foreword_resources import DEFAULT_MODEL_PATH
from release.icons import write_icons
from release.licences import collect_licenses
from start import PROJECT_ROOT

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
XZ_PRESET: Final = 1
"""Higher presets take minutes longer and barely reduce the archive size."""


def strip_debug_symbols(application_directory: Path) -> None:
    """Strip libpython and the stdlib extensions, which can have 40 MB of debug symbols.

    Other libraries are left unchanged, because stripping breaks NumPy's.
    """
    patterns = "libpython*.so*", "python3*/lib-dynload/*.so"
    if files := [
        file for pattern in patterns for file in (application_directory / "_internal").glob(pattern)
    ]:
        subprocess.check_call(["strip", "--strip-debug", *files])


def write_archive(application_directory: Path, archive_name: str) -> Path:
    directory = application_directory.parent
    if os.name == "nt":
        return Path(
            shutil.make_archive(
                str(directory / archive_name), "zip", directory, application_directory.name
            )
        )
    with tarfile.open(
        archive_path := directory / f"{archive_name}.tar.xz", "w:xz", preset=XZ_PRESET
    ) as tar:
        tar.add(application_directory, application_directory.name)
    return archive_path


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the frozen application and its archive.")
    parser.add_argument("--output", type=Path, default=PROJECT_ROOT / "dist")
    parser.add_argument(
        "--model", type=Path, default=DEFAULT_MODEL_PATH, help="the model to bundle"
    )
    parser.add_argument("--no-archive", action="store_true")
    arguments = parser.parse_args()
    try:
        Predictor.open(arguments.model).close()
    except ForewordError as error:
        raise SystemExit(str(error)) from error
    # PyInstaller's default work path is build/, which is a source directory here.
    with tempfile.TemporaryDirectory() as directory:
        staging_directory = Path(directory)
        write_icons(staging_directory / "foreword.ico", staging_directory / "foreword.icns")
        collect_licenses(staging_directory / "licences")
        shutil.copyfile(arguments.model, staging_directory / DEFAULT_MODEL_PATH.name)
        path_options = ["--workpath", directory, "--distpath", str(arguments.output)]
        command = [sys.executable, "-m", "PyInstaller", "-y", "--log-level=ERROR", *path_options]
        subprocess.check_call(
            [*command, SCRIPT_DIRECTORY / "foreword.spec"],
            env=os.environ | {"FOREWORD_STAGING": directory},
        )
    if sys.platform == "linux":
        strip_debug_symbols(arguments.output / "foreword")
    if arguments.no_archive:
        return
    archive_name = f"foreword-{__version__}-{platform.system()}-{platform.machine()}".lower()
    application_directory = arguments.output / (
        "Foreword.app" if sys.platform == "darwin" else "foreword"
    )
    archive_path = write_archive(application_directory, archive_name)
    print(f"{archive_path} ({archive_path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
