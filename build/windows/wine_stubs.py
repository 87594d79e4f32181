"""Stub DLLs for the Windows 10 APIs that Wine 8 lacks. They must never be released."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

DLL_OVERRIDES = "ucrtbase,mscms=n,b;windows.media.speech="
"""Prefer native ucrtbase and mscms, since Wine's lack functions that NumPy and Qt call.

Wine's speech DLL is disabled because it crashes Qt.
"""
_STUB_NAME_PATTERN = re.compile(r"(?i)(icu(uc|dt)\d*|ucrtbase|mscms|bcryptprimitives)\.dll")

_TOOLCHAIN_PREFIX = "x86_64-w64-mingw32-"
_RETURN_NULL_ASSEMBLY = ".globl return_null\nreturn_null: xor %eax, %eax\nret\n"
_COLOR_PROFILE_FUNCTIONS = (
    "OpenColorProfileW CloseColorProfile GetColorProfileFromHandle WcsCreateIccProfile"
)


def write_stub_libraries(directory: Path, icu_directory: Path, c_runtime_directory: Path) -> None:
    directory.mkdir()
    [versioned_icu] = icu_directory.glob("icuuc[0-9]*.dll")
    for library in (
        versioned_icu,
        *icu_directory.glob("icudt[0-9]*.dll"),
        c_runtime_directory / "ucrtbase.dll",
    ):
        shutil.copy(library, directory)
    # The ICU in Windows exports its functions without the version suffix.
    headers = subprocess.check_output(
        [f"{_TOOLCHAIN_PREFIX}objdump", "-p", versioned_icu], text=True
    )
    converters = re.finditer(r"(?im)\b(ucnv_\w+)_\d+$", headers)
    _link_library(
        directory / "icuuc.dll",
        {match[1]: f"{versioned_icu.stem}.{match[0]}" for match in converters},
    )
    # Rust's standard library calls ProcessPrng for random numbers.
    _link_library(directory / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})
    _link_library(
        directory / "mscms.dll", dict.fromkeys(_COLOR_PROFILE_FUNCTIONS.split(), "return_null")
    )


def is_stub_library(path: Path) -> bool:
    return bool(_STUB_NAME_PATTERN.fullmatch(path.name))


def _link_library(library: Path, exports: dict[str, str]) -> None:
    """Link the DLL `library`. `exports` maps a name to `library.function` or to `return_null`."""
    with tempfile.TemporaryDirectory() as directory:
        object_path = Path(directory, "code.o")
        definition_path = Path(directory, "exports.def")
        subprocess.run(
            [f"{_TOOLCHAIN_PREFIX}as", "-o", object_path],
            input=_RETURN_NULL_ASSEMBLY,
            text=True,
            check=True,
        )
        lines = ["EXPORTS", *(f"{name} = {target}" for name, target in exports.items())]
        definition_path.write_text("\n".join(lines) + "\n", encoding="ascii")
        subprocess.check_call(
            [
                f"{_TOOLCHAIN_PREFIX}ld",
                "-shared",
                "-e",
                "0",
                "-o",
                library,
                object_path,
                definition_path,
            ]
        )
