"""Non-modal notifications. They appear below the editor, so that the chip bar never moves."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from foreword_desktop.widgets.accessibility import announce_message
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name

_MAX_WINDOW_HEIGHT_FRACTION = 0.15

NotificationAction = tuple[str, Callable[[], object]]
"""The label and callback of a notification's button."""


class NotificationBar(QWidget):
    def __init__(self, return_focus_to: QWidget) -> None:
        super().__init__()
        self._return_focus_to = return_focus_to
        self._frames_by_message: dict[str, QFrame] = {}
        self._suppressed_messages: set[str] = set()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)

    def get_messages(self) -> list[str]:
        return list(self._frames_by_message)

    def post_message(self, message: str, *actions: NotificationAction) -> None:
        """Show `message` with a button for each of `actions`. Any button also dismisses it."""
        if message in self._frames_by_message:
            return
        frame = set_accessible_name(QFrame(), message)
        self._frames_by_message[message] = frame
        frame.setObjectName("notice")
        row_layout = QHBoxLayout(frame)
        row_layout.setContentsMargins(16, 5, 12, 5)
        row_layout.addWidget(create_label(message), 1)
        for label, callback in actions or [("OK", lambda: None)]:
            button = QPushButton(label)
            button.clicked.connect(
                lambda _=False, callback=callback: self._run_action(message, callback)
            )
            row_layout.addWidget(button)
        self._layout.addWidget(frame)
        self.update_visibility()
        announce_message(self, message)

    def remove_message(self, message: str) -> None:
        if frame := self._frames_by_message.pop(message, None):
            frame.hide()
            frame.deleteLater()
            self.update_visibility()

    def set_suppressed(self, is_suppressed: bool) -> None:
        """Hide or restore the current notifications. New ones may be urgent, so they still show."""
        self._suppressed_messages = set(self._frames_by_message) if is_suppressed else set()
        self.update_visibility()

    def update_visibility(self) -> None:
        """Show the newest notification, and older ones up to _MAX_WINDOW_HEIGHT_FRACTION."""
        window = self.window()
        remaining_height = window.height() * _MAX_WINDOW_HEIGHT_FRACTION
        for index, (message, frame) in enumerate(reversed(self._frames_by_message.items())):
            remaining_height -= frame.heightForWidth(window.width())
            frame.setVisible(
                (index == 0 or remaining_height >= 0) and message not in self._suppressed_messages
            )

    def _run_action(self, message: str, callback: Callable[[], object]) -> None:
        self._return_focus_to.setFocus()
        self.remove_message(message)
        callback()
