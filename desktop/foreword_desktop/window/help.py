"""The Help and About dialogs. Help lists the current key bindings."""

from html import escape

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTextBrowser, QWidget

import foreword_resources
from foreword import __version__
from foreword.settings import Preferences
from foreword_desktop.services.key_bindings import get_key_help_rows
from foreword_desktop.widgets.dialogs import BaseDialog, set_accessible_name


def show_help_dialog(
    parent: QWidget, preferences: Preferences, menu_shortcuts: dict[str, str]
) -> None:
    native_format = QKeySequence.SequenceFormat.NativeText
    menu_rows = [
        (QKeySequence(key).toString(native_format), label) for key, label in menu_shortcuts.items()
    ]
    _show_browser_dialog(parent, "Help").setHtml(
        "<h2>Writing with chips</h2>"
        "<p>The chips above the text guess your next word, and finish the one that you are typing. "
        "A chip brings a space with it, which moves aside if you type a comma or a full stop. "
        "Undo takes a chip back in one step.</p>"
        f"{_format_key_table(get_key_help_rows(preferences))}"
        "<h2>Better guesses</h2>"
        "<p>Model ▸ Build a model learns from a large collection of everyday writing, or from "
        "your own texts. Nothing that you write leaves this computer.</p>"
        f"<h2>Other keys</h2>{_format_key_table(menu_rows)}"
    )


def show_about_dialog(parent: QWidget) -> None:
    credits_text = (foreword_resources.RESOURCE_DIRECTORY / "CREDITS.md").read_text(
        encoding="utf-8"
    )
    _show_browser_dialog(parent, "About Foreword").setMarkdown(
        f"# Foreword {__version__}\n\n#{credits_text}"
    )


def _format_key_table(rows: list[tuple[str, str]]) -> str:
    html_rows = (
        f"<tr><td><b>{escape(key)}</b></td><td>{escape(description)}</td></tr>"
        for key, description in rows
    )
    return f'<table cellpadding="4">{"".join(html_rows)}</table>'


def _show_browser_dialog(parent: QWidget, title: str) -> QTextBrowser:
    browser = set_accessible_name(QTextBrowser(openLinks=False), title)
    browser.document().setDocumentMargin(18)
    BaseDialog(parent, title, browser, 38, 34).show()
    return browser
