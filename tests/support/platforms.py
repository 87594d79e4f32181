"""Platform detection and skip markers. Windows-only tests use the `windows` marker instead."""

import ctypes
import re
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
_DACL_SECURITY_INFORMATION = 4


def skip_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"not on Windows: {reason}")


def skip_on_wine(reason):
    return pytest.mark.skipif(IS_WINE, reason=f"Wine lacks {reason}")


requires_symlinks = skip_on_windows("creating a symbolic link requires a privilege")
requires_file_size_limit = skip_on_windows(
    "a full disk is simulated with the POSIX limit RLIMIT_FSIZE"
)


def get_permissions(path):
    """Return the permission bits of `path`, or on Windows its DACL as an SDDL string."""
    if not IS_WINDOWS:
        return path.stat().st_mode & 0o777
    advapi32 = ctypes.windll.advapi32
    descriptor = ctypes.create_string_buffer(4096)
    required_size = ctypes.c_ulong()
    sddl = ctypes.c_wchar_p()
    assert advapi32.GetFileSecurityW(
        str(path), _DACL_SECURITY_INFORMATION, descriptor, 4096, ctypes.byref(required_size)
    )
    assert advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        descriptor, 1, _DACL_SECURITY_INFORMATION, ctypes.byref(sddl), None
    )
    return sddl.value


def is_owner_only(path):
    """Return whether only one user can access `path`, apart from SYSTEM and Administrators."""
    if not IS_WINDOWS:
        return get_permissions(path) == 0o600
    allowed_sids = set(re.findall(r"\(A;[^)]*;([^;)]+)\)", get_permissions(path))) - {"SY", "BA"}
    # "S-1-5-21-" is the SID prefix of local and domain accounts.
    return len(allowed_sids) == 1 and allowed_sids.pop().startswith("S-1-5-21-")
