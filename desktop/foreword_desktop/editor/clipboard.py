"""Adds an HTML version of copied Markdown to the clipboard, which email clients prefer."""

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from foreword.text.markdown_scanner import create_plain_text_map

_MAX_MARKDOWN_CHARS = 10**6


def add_clipboard_html(markdown: str) -> None:
    """Add `markdown` to the clipboard as HTML, and preserve the clipboard's plain text.

    Unformatted text gets no HTML version, so that it is pasted in the target's default font.
    """
    if len(markdown) > _MAX_MARKDOWN_CHARS or create_plain_text_map(markdown).text == markdown:
        return
    from foreword.documents.markdown_reader import parse_markdown  # Deferred: slow to load.
    from foreword.documents.rich_text import serialize_html

    clipboard = QApplication.clipboard()
    mime_data = QMimeData()
    mime_data.setText(clipboard.text())
    mime_data.setHtml(f'<meta charset="utf-8">{serialize_html(parse_markdown(markdown))}')
    clipboard.setMimeData(mime_data)
