"""Starts and stops the input method. Its modules are imported on first use."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from foreword.errors import ForewordError
from foreword.settings import SettingsStore
from foreword.storage import paths
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.dialogs import show_message
from foreword_desktop.window.main_window import MainWindow
from foreword_desktop.window.window_manager import WindowManager

if TYPE_CHECKING:
    from foreword_desktop.input_method.session import InputMethodSession


class InputMethodController(QObject):
    """Owns the InputMethodSession and the settings dialog, and adds their menu items."""

    state_changed = Signal()

    def __init__(
        self,
        services: ServiceContainer,
        window_manager: WindowManager,
        open_editor: Callable[[], None],
    ) -> None:
        super().__init__()
        self.session: InputMethodSession | None = None
        self._services = services
        self._window_manager = window_manager
        self._open_editor = open_editor
        self._settings_watcher = QFileSystemWatcher(self)
        self._settings_watcher.directoryChanged.connect(self._reload_enabled_setting)
        self._dialog: QWidget | None = None
        if sys.platform in ("linux", "win32"):
            window_manager.window_opened.connect(self._add_settings_action)

    def start(self) -> None:
        from foreword_desktop.input_method.session import InputMethodSession

        if self.session is None:
            self.session = InputMethodSession(self._services, self._add_application_actions)
            self.session.supervisor.changed.connect(self.state_changed.emit)
            QApplication.setQuitOnLastWindowClosed(False)
            settings_directory = paths.get_settings_path().parent
            settings_directory.mkdir(parents=True, exist_ok=True)
            self._settings_watcher.addPath(str(settings_directory))
        self._reload_enabled_setting()
        self.state_changed.emit()

    def stop(self) -> None:
        if self.session:
            self.session.close()
            self.session = None
            self._settings_watcher.removePaths(self._settings_watcher.directories())
            QApplication.setQuitOnLastWindowClosed(True)
            self.state_changed.emit()

    def set_enabled(self, is_enabled: bool) -> None:
        """Store `is_enabled`, and start or stop the session.

        Raises ForewordError, without changing anything, on failure.
        """
        from foreword.input_method.activation import set_input_method_enabled

        set_input_method_enabled(self._services.settings, is_enabled)
        if is_enabled:
            self.start()
        else:
            self._stop_session_and_quit_if_idle()

    def show_settings(self, parent: QWidget | None = None) -> None:
        from foreword_desktop.input_method.settings_dialog import InputMethodSettingsDialog

        def get_status_text() -> str:
            return self.session.status_text if self.session else ""

        self._dialog = dialog = InputMethodSettingsDialog(
            self._services.settings, self.set_enabled, get_status_text, parent
        )
        self.state_changed.connect(dialog.refresh_controls)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def _reload_enabled_setting(self) -> None:
        """Reload `input_method_enabled`, which `foreword everywhere on` and `off` write to disk."""
        settings = self._services.settings
        stored_settings = SettingsStore(paths.get_settings_path())
        is_enabled = stored_settings.values.input_method_enabled
        if not stored_settings.error_message and is_enabled != settings.values.input_method_enabled:
            settings.apply_values(input_method_enabled=is_enabled)
            if not settings.values.input_method_enabled:
                self._stop_session_and_quit_if_idle()

    def _stop_session_and_quit_if_idle(self) -> None:
        self.stop()
        if not (len(self._window_manager) or QApplication.activeWindow()):
            QApplication.quit()

    def _add_settings_action(self, window: MainWindow) -> None:
        for menu in window.menuBar().findChildren(QMenu):
            if menu.title() == "&Words":
                menu.addSeparator()
                menu.addAction("&Chips in other programs…", lambda: self.show_settings(window))

    def _add_application_actions(self, menu: QMenu) -> None:
        menu.addAction("S&ettings…", lambda: self.show_settings())
        menu.addAction("&Open Foreword", self._open_editor)
        menu.addSeparator()
        # The call is deferred, because it destroys the menu that contains this action.
        menu.addAction(
            "S&witch off", lambda: QTimer.singleShot(0, self, self._disable_input_method)
        )

    def _disable_input_method(self) -> None:
        try:
            self.set_enabled(is_enabled=False)
        except ForewordError as error:
            show_message(QWidget(), str(error))
