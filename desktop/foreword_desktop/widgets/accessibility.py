"""Screen reader announcements that do not move the keyboard focus."""

import sys

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QWidget

USE_DESCRIPTION_FALLBACK = sys.platform == "linux"
"""Whether to announce by setting the accessible description of the focused widget.

Orca on Debian 12 ignores announcement events, but speaks a changed description.
"""
_DESCRIPTION_DELAY_MS = 100
"""Delay that lets Orca report the UI change first. Otherwise that report interrupts the message."""


def announce_message(widget: QWidget, message: str) -> None:
    if not USE_DESCRIPTION_FALLBACK:
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, message))
    elif focus_widget := widget.window().focusWidget():
        QTimer.singleShot(
            _DESCRIPTION_DELAY_MS,
            focus_widget,
            lambda: focus_widget.setAccessibleDescription(message),
        )
