"""Collects the licenses of all components that the frozen application bundles."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_LICENSE_FILENAME_PATTERN = re.compile(r"(?i)licen[cs]e|copying|notice")
_QT_NOTICE = """\
Foreword uses Qt and PySide6, © The Qt Company and others, under the GNU Lesser General Public
License, version 3: see LGPL-3.txt and GPL-3.txt. They are unmodified shared libraries in the folder
PySide6, which you may replace. Their source is at https://download.qt.io/official_releases/.
The notices of the code by others that they hold are in third-party.txt and ICU.txt.
"""


def collect_licenses(output_directory: Path) -> None:
    """Write the licenses of Python, Qt and every runtime dependency to `output_directory`."""
    shutil.copytree(Path(__file__).parent / "qt_licences", output_directory / "Qt")
    (output_directory / "Qt" / "README.txt").write_text(_QT_NOTICE, encoding="utf-8")
    for directory in (sysconfig.get_path("stdlib"), sys.base_prefix):
        if (python_license := Path(directory, "LICENSE.txt")).exists():
            shutil.copyfile(python_license, output_directory / "Python.txt")
    for package in _collect_dependencies("foreword", {}).values():
        files = [file for file in package.files or () if _is_license_file(file)]
        fields = ("Name", "Version", "Author", "License-Expression", "License")
        header_lines = [
            f"{field}: {value}" for field in fields for value in package.metadata.get_all(field, [])
        ]
        texts = [Path(file.locate()).read_text("utf-8", "replace") for file in files]
        (output_directory / f"{package.name}.txt").write_text(
            "\n\n".join(header_lines + texts), encoding="utf-8"
        )


def find_system_licenses(libraries: Iterable[str]) -> list[Path]:
    """Return the Debian copyright files of the `libraries` that are outside site-packages.

    They are matched by file name, since some Python builds bundle libraries such as OpenSSL.
    """
    patterns = [f"*/{Path(path).name}" for path in libraries if "site-packages" not in path]
    if not patterns or not shutil.which("dpkg"):
        return []
    search_output = subprocess.run(["dpkg", "-S", *patterns], capture_output=True, text=True).stdout
    packages = {line.partition(":")[0] for line in search_output.splitlines()}
    files = (Path("/usr/share/doc", package, "copyright") for package in sorted(packages))
    return [file for file in files if file.exists()]


def _is_license_file(file: metadata.PackagePath) -> bool:
    """Match license files in dist-info, or in a package's root, where ONNX Runtime has them."""
    is_top_level = "dist-info" in str(file) or len(file.parts) == 2
    return (
        is_top_level and file.suffix != ".py" and bool(_LICENSE_FILENAME_PATTERN.search(str(file)))
    )


def _collect_dependencies(
    package_name: str, distributions: dict[str, metadata.Distribution]
) -> dict[str, metadata.Distribution]:
    """Add the transitive dependencies of `package_name` to `distributions`, and return it."""
    for requirement in map(Requirement, metadata.requires(package_name) or ()):
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and requirement.name not in distributions:
            distributions[requirement.name] = metadata.distribution(requirement.name)
            _collect_dependencies(requirement.name, distributions)
    return distributions
