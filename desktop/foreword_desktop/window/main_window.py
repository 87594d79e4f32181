"""The main window: the editor, the chip bar and the surrounding bars."""

from contextlib import closing
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from foreword.errors import ForewordError
from foreword.ngram.model import NgramModel
from foreword.settings import ZOOM_BOUNDS
from foreword_desktop.chips.bar import ChipBar
from foreword_desktop.chips.controller import ChipController
from foreword_desktop.editor.document import Document
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.proofreading.controller import ProofreadingController
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.services.key_bindings import format_key_hint
from foreword_desktop.settings.dialog import SettingsDialog
from foreword_desktop.widgets.dialogs import BaseDialog, show_message
from foreword_desktop.window.find_bar import FindBar
from foreword_desktop.window.model_menu import ModelMenu
from foreword_desktop.window.notification_bar import NotificationBar
from foreword_desktop.window.status_bar import StatusBar
from foreword_desktop.window.tab import DocumentTab
from foreword_desktop.window.tabs import DocumentTabs
from foreword_desktop.window.toolbar import ToolBar
from foreword_desktop.wizard.wizard import BuildWizard

_ZOOM_STEP_PERCENT = 10
_MIN_FULL_LAYOUT_LINES = 24
"""Change in zoom for one step, in percentage points."""
_WIZARD_DELAY_MS = 150
"""Delay that lets the window system position the window, on which the wizard is centered."""


class MainWindow(QMainWindow):
    closed = Signal(QMainWindow)
    editor_changed = Signal()
    """Emitted when `editor`, `document` and `proofreading` refer to a different tab."""

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._services = services
        self.tabs = DocumentTabs(services)
        first_tab = self.tabs.add_tab()
        self.toolbar = ToolBar(self.tabs.tab_bar, services.theme_manager)
        self.chip_bar = ChipBar(services.theme_manager)
        self.chip_controller = ChipController(first_tab.editor, self.chip_bar, services)
        self.find_bar = FindBar(self.tabs)
        self.notification_bar = NotificationBar(self.tabs)
        self.model_menu = ModelMenu(services.model_manager, self)
        self.status_bar = StatusBar(self.tabs, self.model_menu, services)
        self.menu_shortcuts: dict[str, str] = {}
        """Maps each shortcut to its menu item's label. `WindowManager` creates the menus."""
        self.wizard: BuildWizard | None = None
        self._create_layout()
        self._connect_signals()
        self._connect_tab(first_tab)
        self._apply_preferences()
        self._update_title()

    @property
    def editor(self) -> Editor:
        return self.tabs.editor

    @property
    def document(self) -> Document:
        return self.tabs.document

    @property
    def proofreading(self) -> ProofreadingController:
        return self.tabs.current_tab.proofreading

    def set_menu_shortcuts(self, menu_shortcuts: dict[str, str]) -> None:
        self.menu_shortcuts = menu_shortcuts

    def show_open_dialog(self) -> None:
        for path in self.document.prompt_open_paths():
            self.tabs.open_file(path)

    def show_startup_messages(self, allow_wizard: bool) -> None:
        """Post the key hint and start-up errors. With `allow_wizard`, show the first-run wizard."""
        settings = self._services.settings
        if not settings.values.hint_seen:
            self._show_key_hint()
        if self._services.model_selection.error_message:
            self._post_model_error(self._services.model_selection.error_message)
        user_dictionary_error = self._services.model_manager.user_dictionary_error
        for error_message in filter(None, (user_dictionary_error, settings.error_message)):
            self._post_notification(error_message)
        if allow_wizard and not settings.values.wizard_seen:
            QTimer.singleShot(_WIZARD_DELAY_MS, self, self.show_wizard)

    def _show_key_hint(self) -> None:
        """Post the key hint, and update it if the bindings change, as they may in the wizard."""
        settings = self._services.settings
        message = format_key_hint(self._services.settings.values)

        def dismiss_hint() -> None:
            settings.save_values(hint_seen=True)
            self.notification_bar.remove_message(message)

        def update_hint() -> None:
            nonlocal message
            if (
                message != format_key_hint(settings.values)
                and message in self.notification_bar.get_messages()
            ):
                self.notification_bar.remove_message(message)
                message = format_key_hint(settings.values)
                self.notification_bar.post_message(message, ("Got it", dismiss_hint))

        self.notification_bar.post_message(message, ("Got it", dismiss_hint))
        connect_scoped(self, settings.changed, update_hint)
        self.chip_controller.keystrokes_saved.connect(
            dismiss_hint, Qt.ConnectionType.SingleShotConnection
        )

    def show_wizard(self) -> None:
        if self.wizard is None or self.wizard.is_finished:
            self.wizard = BuildWizard(self._services, self)
            self.wizard.finished_in_background.connect(self._post_build_result)
            self.wizard.summary_page.explore_requested.connect(self.show_explorer)
            self.wizard.dismissed.connect(self._focus_editor)
        self.wizard.show()
        self.wizard.activateWindow()

    def show_explorer(self, model_name: str) -> None:
        from foreword_desktop.explorer.worker_client import AnalysisClient

        try:
            with closing(NgramModel(self._services.model_manager.get_path(model_name))) as model:
                # The worker pool starts first, in parallel with the slow import of the plotting
                # library.
                analysis_client = AnalysisClient(model.path)
                from foreword_desktop.explorer.window import ExplorerDialog

                theme = self._services.theme_manager.theme
                ExplorerDialog(model, analysis_client, theme, self).show()
        except ForewordError as error:
            show_message(self, str(error))

    def show_settings(self, page_title: str = "Appearance") -> None:
        dialog = SettingsDialog(self._services, self.menu_shortcuts, self)
        dialog.show_page(page_title)
        dialog.open()

    def show_user_dictionary(self, tab_title: str) -> None:
        # Deferred import: keeps the dialog's modules off the start-up path.
        from foreword_desktop.user_dictionary.dialog import UserDictionaryDialog

        self.editor.input_context.flush_learning()
        if self._services.model_manager.user_dictionary is None:
            self._post_notification(self._services.model_manager.user_dictionary_error)
            return
        UserDictionaryDialog(self._services.model_manager, tab_title, self).open()

    def add_bottom_bar(self, bar: QWidget) -> None:
        """Insert `bar` below the editor and above the notification bar."""
        self._central_layout.insertWidget(self._central_layout.indexOf(self.notification_bar), bar)

    def request_bar_space(self, is_requested: bool) -> None:
        """Make space for a tall bottom bar while `is_requested` is true.

        If the window is less than _MIN_FULL_LAYOUT_LINES editor lines high, as with large text on a
        small screen, the chip bar and the current notifications are hidden.
        """
        height_in_lines = self.height() / self.editor.fontMetrics().height()
        is_compact = is_requested and height_in_lines < _MIN_FULL_LAYOUT_LINES
        self.chip_bar.setVisible(not (is_compact or self.chip_bar.strip.is_floating))
        self.notification_bar.set_suppressed(is_compact)

    def adjust_zoom(self, steps: int) -> None:
        settings = self._services.settings
        zoom_percent = settings.values.zoom_percent + steps * _ZOOM_STEP_PERCENT
        settings.apply_values(zoom_percent=ZOOM_BOUNDS.clamp_value(zoom_percent))

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def toggle_focus(self) -> None:
        """Move the focus into or out of the editor. Tab cannot, because it commits a candidate."""
        if self.editor.hasFocus():
            self.focusNextChild()
        else:
            self.editor.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.tabs.close_all_tabs():
            event.ignore()
            return
        settings = self._services.settings
        settings.save_values(
            window_geometry=bytes(self.saveGeometry().toHex().data()).decode(),
            keystrokes_saved=settings.values.keystrokes_saved
            + self.status_bar.pop_keystrokes_saved(),
        )
        if self.wizard:
            self.wizard.reject()
        for dialog in self.findChildren(BaseDialog):
            dialog.reject()
        for tab in self.tabs:
            tab.model_selection.close()
        self.closed.emit(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.chip_bar.update_layout()
        self.notification_bar.update_visibility()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._open_dropped_files(
            [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def _create_layout(self) -> None:
        central_widget = QWidget()
        self._central_layout = layout = QVBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (
            self.toolbar,
            self.chip_bar,
            self.tabs,
            self.find_bar,
            self.notification_bar,
        ):
            layout.addWidget(widget, stretch=1 if widget is self.tabs else 0)
        self.setCentralWidget(central_widget)
        self.setStatusBar(self.status_bar)
        self.resize(QSize(980, 700).boundedTo(self.screen().availableSize()))
        self.restoreGeometry(
            QByteArray.fromHex(self._services.settings.values.window_geometry.encode())
        )
        self.editor.setFocus()

    def _connect_signals(self) -> None:
        services = self._services
        connect_scoped(self, services.model_selection.fallback_activated, self._post_model_error)
        connect_scoped(self, services.settings.save_failed, self._post_notification)
        connect_scoped(self, services.model_manager.warning_raised, self._post_notification)
        services.speech.error_occurred.connect(self._post_notification)
        self.tabs.tab_added.connect(self._connect_tab)
        self.tabs.notification_posted.connect(self._post_notification)
        self.tabs.tab_switched.connect(self._handle_tab_switch)
        self.chip_controller.keystrokes_saved.connect(self.status_bar.add_keystrokes_saved)
        services.theme_manager.changed.connect(self._apply_preferences)
        connect_scoped(self, services.settings.changed, self._apply_preferences)
        self.model_menu.build_requested.connect(self.show_wizard)
        self.model_menu.explore_requested.connect(self.show_explorer)
        self.status_bar.build_button.clicked.connect(self.show_wizard)
        self.status_bar.neural_button.clicked.connect(lambda: self.show_settings("Deep context"))

    def _connect_tab(self, tab: DocumentTab) -> None:
        tab.document.notification_posted.connect(self._post_notification)
        tab.document.state_changed.connect(self._update_title)
        tab.editor.files_dropped.connect(self._open_dropped_files)
        tab.editor.zoom_requested.connect(self.adjust_zoom)

    def _handle_tab_switch(self) -> None:
        self.chip_controller.attach_editor(self.editor)
        self._update_title()
        self.editor_changed.emit()

    def _apply_preferences(self) -> None:
        preferences = self._services.settings.values
        self.notification_bar.update_visibility()
        for tab in self.tabs:
            tab.editor.apply_preferences(preferences)
        self.chip_bar.apply_preferences(preferences, self.editor.font(), self.editor.page_width)
        self.chip_controller.show_candidates(self.editor.input_context.candidates)

    def _update_title(self) -> None:
        # "[*]" is Qt's placeholder for the modified indicator. Doubling it escapes it.
        name = self.document.display_name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – Foreword")
        self.setWindowModified(self.document.is_unsaved)

    def _post_notification(self, message: str) -> None:
        self.notification_bar.post_message(message)

    def _post_model_error(self, error_message: str) -> None:
        self.notification_bar.post_message(
            error_message, ("Build a model…", self.show_wizard), ("Not now", lambda: None)
        )

    def _post_build_result(self, message: str) -> None:
        self.notification_bar.post_message(
            message, ("Details…", self.show_wizard), ("OK", self._close_wizard)
        )

    def _close_wizard(self) -> None:
        if self.wizard and not self.wizard.has_running_task:
            self.wizard.reject()

    def _focus_editor(self) -> None:
        self.activateWindow()
        self.editor.setFocus()

    def _open_dropped_files(self, file_names: list[str]) -> None:
        # Opening is deferred, because a modal prompt during the drop would block the drag source.
        for file_name in file_names:
            QTimer.singleShot(0, self, partial(self.tabs.open_file, Path(file_name)))
