"""ctypes bindings for the Win32 functions and structures that the input method uses."""

import ctypes
import sys
from ctypes import POINTER, c_int, c_short, c_size_t, c_ssize_t, c_void_p
from ctypes.wintypes import BOOL, DWORD, HANDLE, HWND, LONG, LPCWSTR, LPWSTR, RECT, UINT, WORD

assert sys.platform == "win32"

_MAX_CLASS_NAME_CHARS = 256


class KeyboardHookStruct(ctypes.Structure):
    """The Win32 KBDLLHOOKSTRUCT structure."""

    _fields_ = (
        ("virtual_key", DWORD),
        ("scan_code", DWORD),
        ("flags", DWORD),
        ("time_ms", DWORD),
        ("extra_info", c_size_t),
    )


class _KeyboardInputStruct(ctypes.Structure):
    """The Win32 KEYBDINPUT structure."""

    _fields_ = (
        ("virtual_key", WORD),
        ("scan_code", WORD),
        ("flags", DWORD),
        ("time_ms", DWORD),
        ("extra_info", c_size_t),
    )


class InputStruct(ctypes.Structure):
    """The Win32 INPUT structure. Its union is padded by two DWORDs to the size of MOUSEINPUT."""

    _fields_ = (
        ("input_type", DWORD),
        ("keyboard_input", _KeyboardInputStruct),
        ("padding", DWORD * 2),
    )


class GuiThreadInfo(ctypes.Structure):
    """The Win32 GUITHREADINFO structure."""

    _fields_ = (
        ("size_bytes", DWORD),
        ("flags", DWORD),
        ("active_window", HWND),
        ("focused_window", HWND),
        ("capture_window", HWND),
        ("menu_owner_window", HWND),
        ("move_size_window", HWND),
        ("caret_window", HWND),
        ("caret_rect", RECT),
    )


HookProcedure = ctypes.WINFUNCTYPE(c_ssize_t, c_int, c_size_t, POINTER(KeyboardHookStruct))


def _load_library(name: str, **signatures: tuple[type, ...]) -> ctypes.WinDLL:
    """Load the DLL `name`. `signatures` maps a function name to `(restype, *argtypes)`."""
    library = ctypes.WinDLL(name, use_last_error=True)
    for function_name, (result_type, *argument_types) in signatures.items():
        function = getattr(library, function_name)
        function.restype = result_type
        function.argtypes = argument_types
    return library


user32 = _load_library(
    "user32",
    CallNextHookEx=(c_ssize_t, HANDLE, c_int, c_size_t, c_void_p),
    ClientToScreen=(BOOL, HWND, c_void_p),
    GetAsyncKeyState=(c_short, c_int),
    GetClassNameW=(c_int, HWND, LPWSTR, c_int),
    GetForegroundWindow=(HWND,),
    GetGUIThreadInfo=(BOOL, DWORD, c_void_p),
    GetKeyState=(c_short, c_int),
    GetKeyboardLayout=(HANDLE, DWORD),
    GetWindowDpiAwarenessContext=(HANDLE, HWND),
    GetWindowLongW=(LONG, HWND, c_int),
    GetWindowThreadProcessId=(DWORD, HWND, c_void_p),
    LogicalToPhysicalPointForPerMonitorDPI=(BOOL, HWND, c_void_p),
    MsgWaitForMultipleObjectsEx=(DWORD, DWORD, c_void_p, DWORD, DWORD, DWORD),
    PeekMessageW=(BOOL, c_void_p, HWND, UINT, UINT, UINT),
    SendInput=(UINT, UINT, c_void_p, c_int),
    SendMessageTimeoutW=(c_ssize_t, HWND, UINT, c_void_p, c_void_p, UINT, UINT, c_void_p),
    SetProcessDpiAwarenessContext=(BOOL, HANDLE),
    SetThreadDpiAwarenessContext=(HANDLE, HANDLE),
    SetWindowsHookExW=(HANDLE, c_int, HookProcedure, HANDLE, DWORD),
    ToUnicodeEx=(c_int, UINT, UINT, c_void_p, LPWSTR, c_int, UINT, HANDLE),
    UnhookWindowsHookEx=(BOOL, HANDLE),
)
kernel32 = _load_library(
    "kernel32",
    CloseHandle=(BOOL, HANDLE),
    CreateEventW=(HANDLE, c_void_p, BOOL, BOOL, LPCWSTR),
    CreateMutexW=(HANDLE, c_void_p, BOOL, LPCWSTR),
    GetModuleHandleW=(HANDLE, LPCWSTR),
    GetTickCount=(DWORD,),
    OpenMutexW=(HANDLE, DWORD, BOOL, LPCWSTR),
    OpenProcess=(HANDLE, DWORD, BOOL, DWORD),
    QueryFullProcessImageNameW=(BOOL, HANDLE, DWORD, LPWSTR, c_void_p),
    SetEvent=(BOOL, HANDLE),
)
advapi32 = _load_library(
    "advapi32",
    GetTokenInformation=(BOOL, HANDLE, c_int, c_void_p, DWORD, c_void_p),
    OpenProcessToken=(BOOL, HANDLE, DWORD, c_void_p),
)


def check_result(result: int | None) -> int:
    """Return `result`, or raise OSError for the last Win32 error if it is zero or NULL."""
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def get_foreground_thread_info() -> GuiThreadInfo:
    """Return the foreground thread's GUI state. Its handles are None if there is no such thread."""
    info = GuiThreadInfo(ctypes.sizeof(GuiThreadInfo))
    thread_id = user32.GetWindowThreadProcessId(user32.GetForegroundWindow(), None)
    if thread_id:
        user32.GetGUIThreadInfo(thread_id, ctypes.byref(info))
    return info


def get_class_name(window: int | None) -> str:
    """Return the class name of `window`, or an empty string if the handle is invalid."""
    name = ctypes.create_unicode_buffer(_MAX_CLASS_NAME_CHARS + 1)
    user32.GetClassNameW(window, name, len(name))
    return name.value
