"""The Format menu."""

import sys
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from foreword.text.markdown_scanner import BOLD, BULLET, HEADING, ITALIC, NUMBERED, TITLE
from foreword_desktop.editor import formatter
from foreword_desktop.widgets.actions import ActionRegistry, StandardKey
from foreword_desktop.window.main_window import MainWindow

_STYLE_MENU_ITEMS: tuple[tuple[str, str, int, StandardKey | str], ...] = (
    ("&Title", TITLE, 0, "Ctrl+Shift+T"),
    ("Heading &1", HEADING, 1, "Ctrl+1"),
    ("Heading &2", HEADING, 2, "Ctrl+2"),
    ("Heading &3", HEADING, 3, "Ctrl+3"),
    ("&Bold", BOLD, 0, StandardKey.Bold),
    ("&Italic", ITALIC, 0, StandardKey.Italic),
    ("Bulleted &list", BULLET, 0, "Ctrl+Shift+L"),
    ("&Numbered list", NUMBERED, 0, "Ctrl+Shift+N"),
)
"""Label, style kind, heading level and shortcut of each menu item."""
_INDENT_MODIFIERS = "Ctrl+Meta" if sys.platform == "darwin" else "Alt+Shift"
"""Modifiers of the indent shortcuts. On macOS, Option+Shift with an arrow key selects words."""
_PLAIN_TEXT_MESSAGE = (
    "This file is plain text, which has no styles. Save it as .md or .docx to use them."
)


class FormatMenu(QMenu):
    def __init__(self, actions: ActionRegistry, window: MainWindow) -> None:
        super().__init__("F&ormat", window)
        self._window = window
        self.style_actions: dict[tuple[str, int], QAction] = {}
        for label, kind, level, key in _STYLE_MENU_ITEMS:
            if kind in (BOLD, BULLET):
                self.addSeparator()
            action = actions.add_action(self, label, partial(self._toggle_style, kind, level), key)
            action.setCheckable(True)
            self.style_actions[kind, level] = action
        for label, level_delta, key in (
            ("Move the item i&n", 1, "Right"),
            ("Move the item &out", -1, "Left"),
        ):
            actions.add_action(
                self,
                label,
                partial(self._indent_selection, level_delta),
                f"{_INDENT_MODIFIERS}+{key}",
            )
        window.tabs.tab_added.connect(
            lambda tab: tab.editor.text_or_cursor_changed.connect(self._update_checked_actions)
        )
        window.editor.text_or_cursor_changed.connect(self._update_checked_actions)
        window.editor_changed.connect(self._update_checked_actions)

    def _toggle_style(self, kind: str, level: int) -> None:
        editor = self._window.editor
        if not editor.is_markdown:
            self._window.notification_bar.post_message(
                _PLAIN_TEXT_MESSAGE,
                ("Save as…", lambda: self._window.document.save_file_as(".md")),
                ("Not now", lambda: None),
            )
        elif kind in (BOLD, ITALIC):
            formatter.toggle_emphasis(editor, kind)
        else:
            formatter.toggle_block_style(editor, kind, level)
        self._update_checked_actions()

    def _indent_selection(self, level_delta: int) -> None:
        if self._window.editor.is_markdown:
            formatter.indent_selection(self._window.editor, level_delta)

    def _update_checked_actions(self) -> None:
        editor = self._window.editor
        active_styles = formatter.get_styles_at_cursor(editor) if editor.is_markdown else set()
        for style, action in self.style_actions.items():
            action.setChecked(style in active_styles)
