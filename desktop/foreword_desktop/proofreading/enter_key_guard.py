"""Prevents the Enter key that closed the review bar from also writing in the document."""

import time

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_DOUBLE_PRESS_SECONDS = 0.6


class EnterKeyGuard(QObject):
    """Discards the auto-repeated or doubled Enter presses of `widget`, until any other press."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._last_press_time = time.monotonic()
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        is_doubled = time.monotonic() - self._last_press_time < _DOUBLE_PRESS_SECONDS
        if is_enter and (event.isAutoRepeat() or is_doubled):
            self._last_press_time = time.monotonic()
            return True
        watched.removeEventFilter(self)
        self.deleteLater()
        return False
