"""A Win32 dialog with a multiline field, three types of password field and a single-line field."""

import ctypes
from ctypes import c_void_p
from ctypes.wintypes import MSG

DIALOG_CLASS = "#32770"
WINDOW_STYLE = 0x10CF0000  # WS_OVERLAPPEDWINDOW | WS_VISIBLE
FIELD_STYLE = 0x50810000  # WS_CHILD | WS_VISIBLE | WS_BORDER | WS_TABSTOP
MULTILINE_STYLE = 0x1004  # ES_MULTILINE | ES_WANTRETURN
ES_PASSWORD = 0x20
EM_SETPASSWORDCHAR = 0xCC

user32 = ctypes.WinDLL("user32")
user32.CreateWindowExW.restype = c_void_p
ctypes.WinDLL("msftedit")  # Loading this DLL registers the RichEdit50W window class.


def create_window(window_class, style, rect, parent=None):
    return c_void_p(
        user32.CreateWindowExW(0, window_class, "", style, *rect, parent, None, None, None)
    )


def create_field(row, window_class, style=0):
    return create_window(window_class, FIELD_STYLE | style, (10, 10 + 90 * row, 860, 80), dialog)


dialog = create_window(DIALOG_CLASS, WINDOW_STYLE, (40, 40, 900, 500))
multiline_field = create_field(0, "Edit", MULTILINE_STYLE)
create_field(1, "Edit", ES_PASSWORD)
create_field(2, "RichEdit50W", ES_PASSWORD)
masked_field = create_field(3, "Edit")
create_field(4, "Edit")
user32.SendMessageW(masked_field, EM_SETPASSWORDCHAR, ord("#"), None)
user32.SetForegroundWindow(dialog)
user32.SetFocus(multiline_field)
message = ctypes.byref(MSG())
while user32.GetMessageW(message, None, 0, 0) > 0:
    if not user32.IsDialogMessageW(dialog, message):
        user32.TranslateMessage(message)
        user32.DispatchMessageW(message)
