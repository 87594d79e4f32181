"""Reports start-up failures. Imports are deferred, because any module may have failed."""

import os
import sys
import traceback
from contextlib import suppress

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def report_startup_error(error: Exception) -> None:
    """Print `error` to stderr, and also show it in a dialog if stderr is not a terminal."""
    cause = f"{type(error).__name__}: {error}"
    stderr_text = "".join(traceback.format_exception(error))
    with suppress(ImportError, OSError):
        from foreword.errors import ForewordError
        from foreword.storage import paths
        from foreword_desktop.app.crash_log import log_exception

        if isinstance(error, ForewordError):
            cause = str(error)
            stderr_text = f"foreword: {error}"
        else:
            log_exception(error)
            cause += f"\n\nA log is at {paths.get_log_path()}"
    print(stderr_text, file=sys.stderr)
    if not (sys.stderr and sys.stderr.isatty()):
        show_error_dialog(cause)


def show_error_dialog(cause: str) -> None:
    """Show `cause` in a message box, for launches from a menu or icon, which have no terminal."""
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        # Qt aborts the process if there is no display.
        return
    with suppress(ImportError):
        from PySide6.QtCore import Qt
        from PySide6.QtWidgets import QApplication, QMessageBox

        if not QApplication.instance():
            QApplication(sys.argv[:1])
        message_box = QMessageBox(QMessageBox.Icon.Critical, "Foreword", "")
        message_box.setTextFormat(Qt.TextFormat.PlainText)
        message_box.setText(f"Foreword could not start.\n\n{cause}")
        message_box.exec()
