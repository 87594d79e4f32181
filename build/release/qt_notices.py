"""Generate build/release/qt_licences/third-party.txt, the third-party notices for Qt.

    python -m release.qt_notices QTBASE QTIMAGEFORMATS QTMULTIMEDIA QTSVG

Each argument is the source directory of a Qt module. Qt's wheels do not include these notices.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OUTPUT_PATH = Path(__file__).parent / "qt_licences" / "third-party.txt"
_EXCLUDED_PATH_PATTERN = re.compile(r"/(test\w+|android|gradle|wasm|ffmpeg)/")
_SECTION_SEPARATOR = f"\n\n{'=' * 80}\n"


def iter_notices(module_directory: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield `(heading, license_texts)` for each third-party component of a Qt module."""
    for file in sorted(module_directory.glob("src/**/qt_attribution.json")):
        if not _EXCLUDED_PATH_PATTERN.search(file.relative_to(module_directory).as_posix()):
            for entry in _as_list(json.loads(file.read_bytes(), strict=False)):
                copyrights = _as_list(entry.get("Copyright", []))
                copyrights += [
                    _read_text(file.parent / name)
                    for name in _as_list(entry.get("CopyrightFile", []))
                ]
                heading = "\n".join([f"{entry['Name']} ({entry['License']})", *copyrights])
                yield (
                    heading,
                    list(map(_read_text, _get_license_paths(entry, file.parent, module_directory))),
                )


def _get_license_paths(
    entry: dict[str, Any], directory: Path, module_directory: Path
) -> list[Path]:
    if filenames := _as_list(entry.get("LicenseFiles") or entry.get("LicenseFile") or []):
        return [directory / name for name in filenames]
    names = re.split(r" (?:AND|OR|WITH) ", entry["LicenseId"])
    return [
        module_directory / "LICENSES" / f"{name}.txt"
        for name in names
        if not name.startswith("urn:")
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read_text(path: Path) -> str:
    return path.read_text("utf-8").strip()


def main(module_directories: list[Path]) -> None:
    license_numbers: dict[str, int] = {}
    sections = ["Qt holds code by others. These notices are from its source:"]
    sections[0] += "".join(
        f"\n    {module_directory.name}" for module_directory in module_directories
    )
    for module_directory in module_directories:
        for heading, texts in iter_notices(module_directory):
            cited_numbers = [
                license_numbers.setdefault(text, len(license_numbers) + 1) for text in texts
            ]
            sections.append(
                heading + "".join(f"\nSee licence {number} below." for number in cited_numbers)
            )
    sections += [f"Licence {number}\n\n{text}" for text, number in license_numbers.items()]
    OUTPUT_PATH.write_bytes(f"{_SECTION_SEPARATOR.join(sections)}\n".encode())


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
