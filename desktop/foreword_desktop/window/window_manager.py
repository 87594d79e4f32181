"""Manages the main window's lifecycle: creates it on demand, and releases it when it closes."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.window.main_window import MainWindow
from foreword_desktop.window.menus import MenuBarBuilder


class WindowManager(QObject):
    window_opened = Signal(MainWindow)
    window_destroyed = Signal()
    """Emitted after a closed window has been deleted."""

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__()
        self._services = services
        self._open_windows: list[MainWindow] = []
        """The open windows. There is at most one, because documents open as tabs."""

    def __iter__(self) -> Iterator[MainWindow]:
        return iter(self._open_windows.copy())

    def __len__(self) -> int:
        return len(self._open_windows)

    def __getitem__(self, index: int) -> MainWindow:
        return self._open_windows[index]

    def open_initial_window(self, file: Path | None, allow_wizard: bool) -> None:
        self.show_window(file)
        for window in self:
            window.show_startup_messages(allow_wizard)

    def show_window(self, file: Path | None) -> None:
        """Show the window, with a tab for each recovered autosave and for `file`."""
        is_new = not self._open_windows
        window = self._create_window() if is_new else self._open_windows[0]
        # This also runs for an open window: a hung instance may have been killed since the last
        # call, leaving orphaned autosaves.
        window.tabs.restore_session(include_saved=is_new)
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.show()
        window.raise_()
        window.activateWindow()
        if not is_new:
            # Some desktop environments do not let an application raise its own window.
            QApplication.alert(window)
        if file:
            window.tabs.open_file(file, missing_ok=True)

    def flush_autosaves(self) -> bool:
        """Write pending autosaves and the session. Return whether every autosave succeeded."""
        unsaved_documents = [
            tab.document for window in self for tab in window.tabs if tab.document.is_only_copy
        ]
        save_results = [document.autosave.save_immediately() for document in unsaved_documents]
        for window in self:
            window.tabs.save_session()
        return all(save_results)

    def release_autosaves(self) -> None:
        """Save the session and unlock the autosave files, so that the next launch recovers them."""
        for window in self:
            window.tabs.save_session()
            for tab in window.tabs:
                tab.release_autosave()

    def _create_window(self) -> MainWindow:
        window = MainWindow(self._services)
        window.set_menu_shortcuts(MenuBarBuilder(window, self._services).labels_by_shortcut)
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        window.closed.connect(self._handle_window_closed)
        window.destroyed.connect(self.window_destroyed)
        self._open_windows.append(window)
        self.window_opened.emit(window)
        return window

    def _handle_window_closed(self) -> None:
        self._open_windows.clear()
