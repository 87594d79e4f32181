"""Private files on Windows, which ignores mode bits and needs an access control list (ACL)."""

import ctypes
import sys
from ctypes import byref, wintypes
from functools import cache
from pathlib import Path

assert sys.platform == "win32"

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel32.CreateFileW.restype = wintypes.HANDLE

_CURRENT_PROCESS_TOKEN = wintypes.HANDLE(-4)
_INVALID_HANDLE_VALUE = wintypes.HANDLE(-1)
_TOKEN_USER = 1
_SDDL_REVISION_1 = 1
_CREATE_NEW = 1
_GENERIC_WRITE = 0x4000_0000
_FILE_SHARE_READ_WRITE_DELETE = 7
_FILE_ATTRIBUTE_NORMAL = 0x80


class _SecurityAttributes(ctypes.Structure):
    """The Win32 SECURITY_ATTRIBUTES structure."""

    _fields_ = (
        ("length", wintypes.DWORD),
        ("descriptor", wintypes.LPVOID),
        ("inherit_handle", wintypes.BOOL),
    )


def create_file_with_user_acl(path: Path) -> None:
    """Create an empty file that has a private ACL from the moment of creation.

    A file system without ACLs, such as FAT, ignores the ACL.
    """
    handle = _kernel32.CreateFileW(
        str(path),
        _GENERIC_WRITE,
        _FILE_SHARE_READ_WRITE_DELETE,
        byref(_create_security_attributes()),
        _CREATE_NEW,
        _FILE_ATTRIBUTE_NORMAL,
        None,
    )
    _check_success(handle != _INVALID_HANDLE_VALUE.value)
    _kernel32.CloseHandle(wintypes.HANDLE(handle))


@cache
def _create_security_attributes() -> _SecurityAttributes:
    # The flag P blocks inherited entries. The user, SYSTEM and Administrators get full access.
    sddl = f"D:P(A;;FA;;;{_get_user_sid()})(A;;FA;;;SY)(A;;FA;;;BA)"
    descriptor = wintypes.LPVOID()
    parse_sddl = _advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check_success(parse_sddl(sddl, _SDDL_REVISION_1, byref(descriptor), None))
    return _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, inherit_handle=False)


def _get_user_sid() -> str:
    """Return the security identifier (SID) of the current user.

    The owner's SID is unsuitable, because an elevated process's files belong to Administrators.
    """
    token_user = (wintypes.LPVOID * 32)()
    returned_size = wintypes.DWORD()
    _check_success(
        _advapi32.GetTokenInformation(
            _CURRENT_PROCESS_TOKEN,
            _TOKEN_USER,
            token_user,
            ctypes.sizeof(token_user),
            byref(returned_size),
        )
    )
    sid_buffer = wintypes.LPWSTR()
    _check_success(
        _advapi32.ConvertSidToStringSidW(wintypes.LPVOID(token_user[0]), byref(sid_buffer))
    )
    sid = str(sid_buffer.value)
    _kernel32.LocalFree(sid_buffer)
    return sid


def _check_success(has_succeeded: object) -> None:
    """Raise the last Win32 error if `has_succeeded` is false."""
    if not has_succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
