"""Keeps the GUI responsive while a write on the GUI thread waits for a database lock."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QProgressDialog, QWidget

from foreword.user_dictionary.connection import BusyHandler, DatabaseBusyError

BUSY_INDICATOR_DELAY_SECONDS = 0.25


@contextmanager
def create_busy_handler(parent: QWidget) -> Iterator[BusyHandler]:
    """Yield a busy handler that shows a progress dialog and processes Qt events.

    Any slot may therefore run during a call that is given the handler. Use it on the GUI thread.
    """
    dialog: QProgressDialog | None = None

    def handle_busy(elapsed_seconds: float) -> None:
        nonlocal dialog
        if elapsed_seconds < BUSY_INDICATOR_DELAY_SECONDS:
            return
        if dialog is None:
            label = "Waiting for another program that is using your words…"
            dialog = QProgressDialog(label, "Cancel", 0, 0, parent)
            dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
            dialog.show()
        QApplication.processEvents()
        if dialog.wasCanceled():
            raise DatabaseBusyError

    try:
        yield handle_busy
    finally:
        if dialog:
            dialog.reset()
            dialog.deleteLater()
