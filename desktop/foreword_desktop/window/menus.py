"""The menu bar."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu

from foreword.text.markdown_scanner import BOLD, BULLET, HEADING, ITALIC, NUMBERED, TITLE
from foreword_desktop.editor.printing import export_docx, export_pdf, print_document
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.actions import ActionRegistry, StandardKey
from foreword_desktop.widgets.dialogs import escape_mnemonics
from foreword_desktop.window.format_menu import FormatMenu
from foreword_desktop.window.help import show_about_dialog, show_help_dialog
from foreword_desktop.window.main_window import MainWindow
from foreword_desktop.window.proofreading_menu import add_proofreading_actions
from foreword_desktop.window.speech_menu import add_speech_actions


class MenuBarBuilder:
    """Creates the menus of a main window, and adds their most used actions to its toolbar."""

    def __init__(self, window: MainWindow, services: ServiceContainer) -> None:
        self._window = window
        self._services = services
        self._actions = ActionRegistry()
        self._add_action = self._actions.add_action
        self.labels_by_shortcut = self._actions.labels_by_shortcut
        menu_bar = window.menuBar()
        new_action, file_actions = self._build_file_menu(menu_bar.addMenu("&File"))
        self._build_edit_menu(menu_bar.addMenu("&Edit"))
        format_menu = FormatMenu(self._actions, window)
        menu_bar.addMenu(format_menu)
        self._build_view_menu(menu_bar.addMenu("&View"))
        read_aloud_action = add_speech_actions(
            menu_bar.addMenu("&Speech"), self._actions, window, services
        )
        proofread_action = self._build_words_menu(menu_bar.addMenu("&Words"))
        menu_bar.addMenu(window.model_menu)
        self._build_help_menu(menu_bar.addMenu("&Help"))
        style_actions = format_menu.style_actions
        window.toolbar.add_action_groups(
            {"new": new_action},
            file_actions,
            {
                "title": style_actions[TITLE, 0],
                "heading": style_actions[HEADING, 1],
                "subheading": style_actions[HEADING, 2],
            },
            {"bold": style_actions[BOLD, 0], "italic": style_actions[ITALIC, 0]},
            {"bullets": style_actions[BULLET, 0], "numbers": style_actions[NUMBERED, 0]},
            {"proofread": proofread_action, "speak": read_aloud_action},
        )

    def _build_file_menu(self, menu: QMenu) -> tuple[QAction, dict[str, QAction]]:
        """Populate `menu`, and return the toolbar's actions: New, and the rest by icon name."""
        window = self._window
        tabs = self._window.tabs
        settings = self._services.settings
        new_action = self._add_action(menu, "&New", tabs.add_tab, StandardKey.New)
        open_action = self._add_action(menu, "&Open…", window.show_open_dialog, StandardKey.Open)
        recent_menu = menu.addMenu("Open &recent")
        recent_menu.aboutToShow.connect(partial(self._populate_recent_menu, recent_menu))
        menu.addSeparator()
        save_action = self._add_action(
            menu, "&Save", lambda: window.document.save_file(), StandardKey.Save
        )
        self._add_action(menu, "Save &as…", lambda: window.document.save_file_as(), "Ctrl+Shift+S")
        menu.addMenu(window.status_bar.encoding_menu)
        menu.addSeparator()
        self._add_action(
            menu,
            "&Print…",
            lambda: print_document(window.editor, settings.values),
            StandardKey.Print,
        )
        self._add_action(
            menu, "E&xport for Word…", lambda: export_docx(window.editor, window.document), "Ctrl+E"
        )
        self._add_action(
            menu,
            "Export as P&DF…",
            lambda: export_pdf(window.editor, settings.values, window.document),
        )
        menu.addSeparator()
        self._add_action(menu, "&Close", lambda: tabs.close_tab(tabs.current_tab), "Ctrl+W")
        quit_action = self._add_action(menu, "&Quit", QApplication.closeAllWindows, "Ctrl+Q")
        quit_action.setMenuRole(QAction.MenuRole.QuitRole)
        return new_action, {"open": open_action, "save": save_action}

    def _build_edit_menu(self, menu: QMenu) -> None:
        window = self._window
        find_bar = self._window.find_bar
        undo_action = self._add_action(
            menu, "&Undo", lambda: window.editor.undo(), StandardKey.Undo
        )
        redo_action = self._add_action(
            menu, "&Redo", lambda: window.editor.redo(), StandardKey.Redo
        )
        menu.addSeparator()
        cut_action = self._add_action(menu, "Cu&t", lambda: window.editor.cut(), StandardKey.Cut)
        copy_action = self._add_action(
            menu, "&Copy", lambda: window.editor.copy(), StandardKey.Copy
        )

        def update_enabled_actions(is_menu_open: bool) -> None:
            """Disable inapplicable actions only while the menu is open, so that shortcuts work."""
            document = window.editor.document()
            cursor = window.editor.textCursor()
            undo_action.setEnabled(not is_menu_open or document.isUndoAvailable())
            redo_action.setEnabled(not is_menu_open or document.isRedoAvailable())
            for action in (cut_action, copy_action):
                action.setEnabled(not is_menu_open or cursor.hasSelection())

        menu.aboutToShow.connect(partial(update_enabled_actions, is_menu_open=True))
        menu.aboutToHide.connect(partial(update_enabled_actions, is_menu_open=False))
        self._add_action(menu, "&Paste", lambda: window.editor.paste(), StandardKey.Paste)
        self._add_action(
            menu, "Select &all", lambda: window.editor.selectAll(), StandardKey.SelectAll
        )
        self._add_action(menu, "Copy a&ll", lambda: window.editor.copy_all_text(), "Ctrl+Shift+C")
        self._add_action(
            menu, "Insert a ta&b", lambda: window.editor.insertPlainText("\t"), "Ctrl+T"
        )
        menu.addSeparator()
        self._add_action(
            menu, "&Find and replace…", find_bar.start_search, StandardKey.Find, StandardKey.Replace
        )
        self._add_action(menu, "Find &next", find_bar.find_next_match, "Ctrl+G")
        self._add_action(menu, "Find pre&vious", find_bar.find_previous_match, "Ctrl+Shift+G")
        menu.addSeparator()
        settings_action = self._add_action(
            menu, "S&ettings…", lambda: self._window.show_settings(), "Ctrl+,"
        )
        settings_action.setMenuRole(QAction.MenuRole.PreferencesRole)

    def _build_view_menu(self, menu: QMenu) -> None:
        window = self._window
        self._add_action(
            menu, "Zoom &in", partial(window.adjust_zoom, 1), StandardKey.ZoomIn, "Ctrl+="
        )
        self._add_action(menu, "Zoom &out", partial(window.adjust_zoom, -1), StandardKey.ZoomOut)
        self._add_action(
            menu,
            "&Actual size",
            lambda: self._services.settings.apply_values(zoom_percent=100),
            "Ctrl+0",
        )
        menu.addSeparator()
        for label, tab_offset, *keys in (
            ("&Next document", 1, "Ctrl+Tab", "Ctrl+PgDown"),
            ("&Previous document", -1, "Ctrl+Shift+Tab", "Ctrl+PgUp"),
        ):
            self._add_action(menu, label, partial(window.tabs.cycle_tabs, tab_offset), *keys)
        menu.addSeparator()
        self._add_action(
            menu, "&Full screen", window.toggle_full_screen, StandardKey.FullScreen, "F11"
        )
        self._add_action(menu, "&Leave or return to the text", window.toggle_focus, "Ctrl+L")

    def _build_words_menu(self, menu: QMenu) -> QAction:
        """Populate `menu`, and return the Proofread action for the toolbar."""
        window = self._window
        settings = self._services.settings
        proofread_action = add_proofreading_actions(menu, self._actions, window, self._services)
        menu.addMenu(window.status_bar.spelling_menu)
        menu.addSeparator()
        self._add_action(
            menu, "&My words…", partial(window.show_user_dictionary, "Words"), "Ctrl+Shift+M"
        )
        self._add_action(
            menu, "&Learn from my documents…", partial(window.show_user_dictionary, "Topics")
        )
        self._add_action(menu, "&Shortcuts…", partial(window.show_user_dictionary, "Shortcuts"))
        menu.addSeparator()
        pause_action = self._add_action(
            menu,
            "&Pause learning",
            lambda: settings.apply_values(learning_enabled=not settings.values.learning_enabled),
        )
        pause_action.setCheckable(True)
        menu.aboutToShow.connect(
            lambda: pause_action.setChecked(not settings.values.learning_enabled)
        )
        return proofread_action

    def _build_help_menu(self, menu: QMenu) -> None:
        window = self._window
        settings = self._services.settings
        self._add_action(
            menu,
            "&Keys and tips",
            lambda: show_help_dialog(window, settings.values, self.labels_by_shortcut),
            "F12",
        )
        about_action = self._add_action(menu, "&About Foreword", partial(show_about_dialog, window))
        about_action.setMenuRole(QAction.MenuRole.AboutRole)

    def _populate_recent_menu(self, menu: QMenu) -> None:
        settings = self._services.settings
        menu.clear()
        for file_name in settings.values.recent_files:
            menu.addAction(
                escape_mnemonics(file_name), partial(self._window.tabs.open_file, Path(file_name))
            )
        menu.addSeparator()
        menu.addAction("Clear this list", lambda: settings.save_values(recent_files=[]))
