"""The QApplication subclass that receives macOS file-open events."""

from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    """Application that emits `file_open_requested` with the path of each QFileOpenEvent.

    macOS passes files by this event, not on the command line. An application-wide event filter is
    not used, because Qt would call it in Python for every event of every widget.
    """

    file_open_requested = Signal(object)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_open_requested.emit(Path(event.file()))
            return True
        return super().event(event)
