# PyInstaller spec for the one-directory bundle. freeze.py stages its inputs and runs it.
# Each TOC entry is a tuple of (destination name, source path, type code).
import os
import re
import sys
from pathlib import Path

from packaging.version import Version
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from foreword import __version__
from release.licences import find_system_licenses

SPEC_DIRECTORY = Path(SPECPATH)  # noqa: F821
STAGING_DIRECTORY = Path(os.environ["FOREWORD_STAGING"])
IS_LINUX = sys.platform == "linux"

# Qt Virtual Keyboard is excluded because it is GPL-only. The other files are large and unused.
EXCLUDED_PATH_PATTERN = re.compile(
    r"(?i)virtualkeyboard|Qt6?(Qml|Quick|Pdf)|ffmpeg|eglfs|egldevice|libq(gtk3|vnc|linuxfb|pdf)"
    r"|(Qt|PySide6).translations|plugins.(tls|networkinformation|generic)"
    r"|pyarrow.(include|includes|src|tests)|pyarrow.*\.(pxd|pxi|pyx)$"
    r"|arrow_(python_)?flight|pyqtgraph.(colors|icons.peegee)"
    r"|libonnxruntime\.(so|\d)"  # The Python extension contains this C library.
    r"|libcups\.so"  # Any system that supports printing provides libcups.
    r"|^(ucrtbase|api-ms-win-.*)\.dll"  # Windows 10 provides these DLLs.
    r"|opengl32sw|qdirect2d|(avcodec|avformat|avutil|swresample|swscale)-\d+\.dll"
)
UNUSED_ARROW_MODULES = "flight substrait parquet dataset fs orc csv json feather cuda tests"
UNUSED_ARROW_EXTENSIONS = (
    "flight substrait parquet dataset s3fs gcsfs hdfs azurefs orc csv json feather"
)

analysis = Analysis(
    [str(SPEC_DIRECTORY.parents[1] / "desktop" / "foreword_desktop" / "__main__.py")],
    datas=[
        *collect_data_files("foreword_resources", excludes=["*.foreword"]),
        *collect_data_files("chardet", includes=["**/*.bin"]),
        *collect_data_files("docx", includes=["templates/*.xml", "templates/*.docx"]),
        (str(STAGING_DIRECTORY / "starter.foreword"), "foreword_resources"),
        (str(STAGING_DIRECTORY / "licences"), "licences"),
    ],
    # chardet is compiled, so PyInstaller cannot analyze its imports.
    hiddenimports=collect_submodules("chardet"),
    # The LGPL requires that users can replace Xlib, so it is collected as source files.
    module_collection_mode={"Xlib": "py"},
    hookspath=[str(SPEC_DIRECTORY / "hooks")],
    runtime_hooks=[str(SPEC_DIRECTORY / "hooks" / "qt_plugins.py")] if IS_LINUX else [],
    excludes=[
        *["tkinter", "readline", "pytest", "hypothesis", "mypy", "setuptools", "pkg_resources"],
        *[
            "pyqtgraph.examples",
            "pyqtgraph.opengl",
            "zstandard._cffi",
            "zstandard.backend_cffi",
            "rich",
            "pygments",
        ],
        *["lxml.html", "lxml.objectify", "lxml.isoschematron"],
        *["huggingface_hub", "onnx.reference", "torch", "yaml"],
        *(f"pyarrow.{name}" for name in UNUSED_ARROW_MODULES.split()),
        *(f"pyarrow._{name}" for name in UNUSED_ARROW_EXTENSIONS.split()),
    ],
)


def remove_excluded_entries(entries):
    return [
        (name, source, kind)
        for name, source, kind in entries
        if not EXCLUDED_PATH_PATTERN.search(name)
    ]


def remove_unreferenced_libraries(binaries):
    """Return `binaries` without the versioned shared libraries that no retained binary links to."""
    entries_by_filename = {Path(entry[0]).name: entry for entry in binaries}
    reachable = {entry for entry in binaries if not re.search(r"lib[^/]*\.so\.\d", entry[0])}
    reachable |= {
        entry for filename, entry in entries_by_filename.items() if filename.startswith("libpython")
    }
    stack = list(reachable)
    while stack:
        _, source, _ = stack.pop()
        for name, _ in get_imports(source):
            if (entry := entries_by_filename.get(Path(name).name)) and entry not in reachable:
                reachable.add(entry)
                stack.append(entry)
    return sorted(reachable)


def prefer_python_libraries(binaries):
    """Use Python's copy of any library that both Qt and Python link to, since it is newer."""
    extensions = (source for name, source, _ in binaries if "lib-dynload" in name)
    python_libraries = {
        name: path for extension in extensions for name, path in get_imports(extension) if path
    }
    return [(name, python_libraries.get(name, source), kind) for name, source, kind in binaries]


binaries = remove_excluded_entries(analysis.binaries)
datas = remove_excluded_entries(analysis.datas)
if IS_LINUX:
    binaries = remove_unreferenced_libraries(binaries)
    binary_names = {name for name, _, _ in binaries}
    datas = [
        (name, source, kind)
        for name, source, kind in datas
        if kind != "SYMLINK" or source in binary_names
    ]
    license_paths = find_system_licenses(source for _, source, _ in binaries)
    datas += [
        (f"licences/system/{file.parent.name}.txt", str(file), "DATA") for file in license_paths
    ]
    binaries = prefer_python_libraries(binaries)


def create_version_resource():
    from PyInstaller.utils.win32 import versioninfo as info

    version_numbers = (*Version(__version__).release, 0)
    names = {"ProductName": "Foreword", "FileDescription": "Foreword", "FileVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in names.items()])
    return info.VSVersionInfo(
        info.FixedFileInfo(version_numbers, version_numbers), [info.StringFileInfo([table])]
    )


slow_hooks = ["pyi_rth_nltk", "pyi_rth_pyside6"] if IS_LINUX else ["pyi_rth_nltk"]
scripts = [script for script in analysis.scripts if script[0] not in slow_hooks]
modules = PYZ(analysis.pure)
exe_options = {"exclude_binaries": True}
if sys.platform == "win32":
    exe_options |= {
        "icon": str(STAGING_DIRECTORY / "foreword.ico"),
        "version": create_version_resource(),
    }
executables = [EXE(modules, scripts, name="foreword", console=IS_LINUX, **exe_options)]
if sys.platform == "win32":  # A GUI subsystem executable has no stdout.
    executables.append(EXE(modules, scripts, name="foreword-cli", console=True, **exe_options))
collection = COLLECT(*executables, binaries, datas, name="foreword")
if sys.platform == "darwin":
    from PyInstaller.building.osx import BUNDLE

    document_type = {
        "CFBundleTypeName": "Document",
        "CFBundleTypeRole": "Editor",
        "CFBundleTypeExtensions": ["txt", "md", "docx"],
        "LSHandlerRank": "Alternate",
    }
    BUNDLE(
        collection,
        name="Foreword.app",
        icon=str(STAGING_DIRECTORY / "foreword.icns"),
        version=__version__,
        info_plist={"CFBundleDocumentTypes": [document_type]},
    )
