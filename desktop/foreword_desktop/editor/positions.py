"""Conversion between Python's character offsets and Qt's UTF-16 positions."""

from PySide6.QtGui import QTextCursor, QTextDocument


def count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def create_selection(document: QTextDocument, start: int, end: int) -> QTextCursor:
    """Return a cursor that selects [`start`, `end`), clamped to the bounds of `document`."""
    max_position = document.characterCount() - 1
    cursor = QTextCursor(document)
    cursor.setPosition(min(max(start, 0), max_position))
    cursor.setPosition(min(max(end, 0), max_position), QTextCursor.MoveMode.KeepAnchor)
    return cursor


def get_text_range(document: QTextDocument, start: int, end: int) -> str:
    """Return the text in the UTF-16 range [`start`, `end`), with newlines between paragraphs."""
    return create_selection(document, start, end).selectedText().replace("\u2029", "\n")


def get_document_text(document: QTextDocument) -> str:
    """Return the text of `document`. Unlike `toPlainText`, this preserves no-break spaces."""
    return document.toRawText().replace("\u2029", "\n")
