"""Handles uncaught exceptions: logs them, flushes autosaves and notifies the user."""

from contextlib import suppress
from types import TracebackType

from PySide6.QtCore import QObject, Signal

from foreword.storage import paths
from foreword_desktop.app.crash_log import log_exception
from foreword_desktop.window.window_manager import WindowManager


class CrashHandler(QObject):
    _exception_caught = Signal()

    def __init__(self, window_manager: WindowManager) -> None:
        super().__init__()
        self._window_manager = window_manager
        # The signal moves the call to the GUI thread, whichever thread raised the exception.
        self._exception_caught.connect(self._report_exception)

    def handle_exception(
        self, _error_type: type[BaseException], error: BaseException, _: TracebackType | None
    ) -> None:
        """Log `error` and report it in every window. The signature matches `sys.excepthook`."""
        with suppress(OSError):
            log_exception(error)
        self._exception_caught.emit()

    def _report_exception(self) -> None:
        is_flushed = self._window_manager.flush_autosaves()
        advice = "Your text is safe." if is_flushed else "Save your work now."
        for window in self._window_manager:
            window.notification_bar.post_message(
                f"Something went wrong in Foreword. {advice} "
                f"A log, with none of your text in it, is at {paths.get_log_path()}"
            )
