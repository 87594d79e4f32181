"""Base class for the three tabs of the user dictionary dialog."""

from collections.abc import Callable
from concurrent.futures import Future, wait

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTreeWidget, QVBoxLayout, QWidget

from foreword.engine.model_selection import ModelManager
from foreword.errors import ForewordError
from foreword.user_dictionary.store import UserDictionary
from foreword_desktop.user_dictionary.busy_dialog import BUSY_INDICATOR_DELAY_SECONDS
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name, show_message

_POLL_INTERVAL_MS = 50


class UserDictionaryTab(QWidget):
    def __init__(
        self, model_manager: ModelManager, name: str, description: str, column_labels: list[str]
    ) -> None:
        super().__init__()
        self.model_manager = model_manager
        self.table = set_accessible_name(QTreeWidget(), name)
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(column_labels)
        self.table.setColumnWidth(0, 12 * self.fontMetrics().height())
        self.table.setColumnWidth(1, 6 * self.fontMetrics().height())
        self.main_layout = QVBoxLayout(self)
        self.main_layout.setSpacing(8)
        self.main_layout.addWidget(create_label(description, "muted"))
        self.main_layout.addWidget(self.table, 1)
        self.setFocusProxy(self.table)
        self.busy_label = create_label(
            "Saving… If another program is using your words, this waits for it. "
            "You can close this window meanwhile.",
            "muted",
        )
        self.main_layout.addWidget(self.busy_label)
        self.busy_label.hide()
        self._pending_writes: list[Future[None]] = []
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._collect_finished_writes)

    @property
    def user_dictionary(self) -> UserDictionary:
        user_dictionary = self.model_manager.user_dictionary
        assert user_dictionary, "model_manager.user_dictionary is None while its dialog is open"
        return user_dictionary

    def reload_table(self) -> None:
        raise NotImplementedError

    def add_buttons(self, *buttons: tuple[str, Callable[[], object]]) -> QHBoxLayout:
        button_layout = QHBoxLayout()
        for label, callback in buttons:
            button = QPushButton(label, autoDefault=False)
            button.clicked.connect(lambda _=False, callback=callback: self.run_action(callback))
            button_layout.addWidget(button)
        button_layout.addStretch()
        self.main_layout.addLayout(button_layout)
        return button_layout

    def submit_write(self, operation: Callable[[UserDictionary], object]) -> None:
        """Run `operation` in the background, because another process may lock the database."""
        user_dictionary = self.user_dictionary
        self.track_write(user_dictionary.submit_write(lambda: operation(user_dictionary)))

    def track_write(self, future: Future[None]) -> None:
        """Wait up to BUSY_INDICATOR_DELAY_SECONDS for `future`, which most writes do not need.

        If it is still pending, show the busy label and poll for the result.
        """
        if not self._pending_writes:
            wait([future], BUSY_INDICATOR_DELAY_SECONDS)
        if future.done():
            future.result()
        else:
            self._pending_writes.append(future)
            self.busy_label.show()
            self._poll_timer.start()

    def _collect_finished_writes(self) -> None:
        while self._pending_writes and self._pending_writes[0].done():
            self.run_action(self._pending_writes.pop(0).result)
        if not self._pending_writes:
            self._poll_timer.stop()
            self.busy_label.hide()

    def run_action(self, callback: Callable[[], object]) -> None:
        """Call `callback`, show any ForewordError in a dialog, and refresh the user words."""
        try:
            callback()
        except ForewordError as error:
            show_message(self, str(error))
        self.model_manager.refresh_user_words()
