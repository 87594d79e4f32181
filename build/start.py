"""Install Foreword in .venv if necessary, then run it. Requires only Python 3.14 or newer.

python3 build/start.py [ARGUMENT...]            the editor, or a command such as `build`
python3 build/start.py --test [ARG...]          the first tier of tests
python3 build/start.py --test --all [ARG...]    both tiers, with Wine, LibreOffice and downloads
python3 build/start.py --freeze [ARG...]        the frozen application, in dist/
python3 build/start.py --windows-test [ARG...]  the tests on a Windows Python, under Wine
python3 build/start.py --windows-installer      the Windows installer, in dist/, using Wine
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PROJECT_ROOT = Path(__file__).resolve().parent.parent
VENV_DIRECTORY = PROJECT_ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
BASE_PYTHON: str = vars(sys)["_base_executable"]  # The base interpreter that `venv` uses.
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
PINNED_VERSION = (PROJECT_ROOT / ".python-version").read_text("utf-8").strip()

# Debian and Ubuntu packages with the shared libraries that Qt's wheels require.
QT_PACKAGES = """
    fontconfig libdbus-1-3 libegl1 libgl1 libglib2.0-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4
    libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
    libxkbcommon-x11-0 libpulse0 libva2 libva-drm2 libva-x11-2
"""
FIRST_TIER_PACKAGES = """
    fonts-dejavu-core fortunes-ru poppler-utils xdotool xvfb
    hunspell-de-de hunspell-ru libenchant-2-2 libenchant-2-voikko voikko-fi
"""
SECOND_TIER_PACKAGES = """
    binutils git libreoffice-writer
    chromium dbus-daemon gir1.2-gtk-3.0 gir1.2-gtk-4.0 ibus ibus-gtk3 ibus-gtk4 libx11-data openbox
    python3-gi x11-xkb-utils xterm
"""
WINE_PACKAGES = "binutils-mingw-w64-x86-64 fonts-dejavu-core nsis wine wine64 xauth xvfb"
XDIST_OPTIONS = ["-n", "auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]
PYTEST_COMMAND = ["-m", "pytest", *XDIST_OPTIONS]


class StartMode(NamedTuple):
    extra: str
    """The pip extra to install, such as "[dev]", or ""."""
    debian_packages: str
    """Whitespace-separated packages that are required in addition to QT_PACKAGES."""
    python_arguments: list[str]


MODES = {
    "": StartMode("", "", ["-m", "foreword_desktop"]),
    "--test": StartMode("[dev]", FIRST_TIER_PACKAGES, [*PYTEST_COMMAND, "-m", "not second_tier"]),
    "--test --all": StartMode(
        "[dev]", f"{FIRST_TIER_PACKAGES} {SECOND_TIER_PACKAGES} {WINE_PACKAGES}", PYTEST_COMMAND
    ),
    "--freeze": StartMode("[freeze]", "binutils", ["-m", "release.freeze"]),
    # These tests run serially, because some of them grab the keyboard.
    "--windows-test": StartMode("[dev]", WINE_PACKAGES, ["-m", "windows.wine", "-m", "pytest"]),
    "--windows-installer": StartMode("[dev]", WINE_PACKAGES, ["-m", "release.installer"]),
}


def install_debian_packages(packages: list[str]) -> None:
    """Install whichever of `packages` are missing. Do nothing on a system without apt-get."""
    if not shutil.which("apt-get"):
        return
    package_list = subprocess.check_output(
        ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"], text=True
    )
    rows = (line.replace(",", " ").split() for line in package_list.splitlines())
    installed_names = {name for status, *names in rows if status == "installed" for name in names}
    if missing_names := [name for name in packages if name not in installed_names]:
        print("Installing system packages:", *missing_names, flush=True)
        apt_command = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        if os.geteuid() != 0:
            apt_command.insert(0, "sudo")
        subprocess.check_call([*apt_command, "update", "-qq"])
        subprocess.check_call(
            [*apt_command, "install", "-y", "-qq", "--no-install-recommends", *missing_names]
        )


def is_venv_compatible(venv_directory: Path) -> bool:
    """Return whether `venv_directory` was created by the running interpreter.

    Another interpreter's packages may fail to load, and that interpreter may no longer exist.
    """
    config_path = venv_directory / "pyvenv.cfg"
    lines = config_path.read_text("utf-8").splitlines() if config_path.exists() else []
    config = {name: value for name, _, value in (line.partition(" = ") for line in lines)}
    return (
        config.get("version", "").startswith(f"{PYTHON_VERSION}.")
        and Path(config.get("home", "")).resolve() == Path(BASE_PYTHON).parent.resolve()
    )


def get_stamp_path(directory: Path, variant: str) -> Path:
    """Return the path of the stamp file that marks `directory` as up to date.

    The file name is a hash of pyproject.toml, PROJECT_ROOT and `variant`.
    """
    fingerprint = (
        (PROJECT_ROOT / "pyproject.toml").read_bytes()
        + os.fsencode(PROJECT_ROOT)
        + variant.encode()
    )
    return directory / f"installed-{hashlib.sha256(fingerprint).hexdigest()[:16]}"


def install_foreword(extra: str) -> None:
    if not is_venv_compatible(VENV_DIRECTORY):
        subprocess.check_call(
            [BASE_PYTHON, "-m", "venv", "--clear", "--without-pip", VENV_DIRECTORY]
        )
    stamp_path = get_stamp_path(VENV_DIRECTORY, extra)
    if not stamp_path.exists():
        print("Installing Foreword in .venv. The first time takes a few minutes.", flush=True)
        subprocess.check_call([BASE_PYTHON, "-m", "venv", VENV_DIRECTORY])
        subprocess.check_call(
            [VENV_PYTHON, "-m", "pip", "install", "-q", "-e", f".{extra}"], cwd=PROJECT_ROOT
        )
        stamp_path.touch()


def find_pinned_python() -> str:
    """Return the path of Python PINNED_VERSION, which supports every dependency, or "" if none."""
    probe_arguments = ["-c", "import sys; print(sys.executable)"]
    for name, *options in ([f"python{PINNED_VERSION}"], ["py", f"-{PINNED_VERSION}"]):
        if executable := shutil.which(name):
            result = subprocess.run(
                [executable, *options, *probe_arguments], capture_output=True, cwd=PROJECT_ROOT
            )
            if result.returncode == 0:  # A launcher can exist without the requested version.
                return os.fsdecode(result.stdout.strip())
    return ""


def main(arguments: list[str]) -> int:
    if PYTHON_VERSION != PINNED_VERSION and (python := find_pinned_python()):
        return subprocess.call([python, __file__, *arguments])
    if sys.version_info < (3, 14):  # noqa: UP036 (older interpreters run this check)
        sys.exit("Foreword needs Python 3.14 or newer.")
    mode = arguments.pop(0) if arguments and arguments[0] in MODES else ""
    if mode == "--test" and "--all" in arguments:
        arguments.remove("--all")
        mode = "--test --all"
    extra, packages, python_arguments = MODES[mode]
    if sys.base_prefix == "/usr":  # Debian packages venv and libpython separately.
        packages += f" python{PYTHON_VERSION}-venv"
        if mode:
            packages += f" libpython{PYTHON_VERSION}"
    try:
        install_debian_packages(f"{QT_PACKAGES} {packages}".split())
        install_foreword(extra)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Setting up failed: {error}")
    xvfb_command = ["xvfb-run", "--auto-servernum"] if mode.startswith("--windows") else []
    working_directory = None
    if "test" in mode:
        working_directory = PROJECT_ROOT
        # The application sets this too: idle OpenBLAS threads compete with other work for the CPU.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return subprocess.call(
        [*xvfb_command, VENV_PYTHON, *python_arguments, *arguments], cwd=working_directory
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
