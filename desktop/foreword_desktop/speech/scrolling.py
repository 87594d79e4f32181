"""Scrolls to the text being read, without moving the cursor. Positions are in UTF-16 units."""

from PySide6.QtCore import QPoint, QRect, QSignalBlocker

from foreword_desktop.editor.positions import create_selection
from foreword_desktop.editor.text_edit import Editor


def scroll_to_span(editor: Editor, start: int, end: int) -> int:
    """Scroll to show `start` and as much up to `end` as fits. Return the visible end position."""
    scroll_bar = editor.verticalScrollBar()
    viewport_height = editor.viewport().height()
    if (
        _get_line_rect(editor, start).top() < 0
        or _get_line_rect(editor, end).bottom() > viewport_height
    ):
        _center_position(editor, start)
    while _get_line_rect(editor, end).bottom() > viewport_height:
        scroll_bar.setValue((previous_value := scroll_bar.value()) + 1)
        if scroll_bar.value() == previous_value or _get_line_rect(editor, start).top() < 0:
            scroll_bar.setValue(previous_value)
            return min(editor.cursorForPosition(QPoint(0, viewport_height - 1)).position(), end)
    return end


def _get_line_rect(editor: Editor, position: int) -> QRect:
    return editor.cursorRect(create_selection(editor.document(), position, position))


def _center_position(editor: Editor, position: int) -> None:
    """Center `position` in the viewport.

    Qt can center only the cursor, so the cursor is moved and restored with signals blocked.
    """
    original_cursor = editor.textCursor()
    scroll_bar = editor.verticalScrollBar()
    with QSignalBlocker(editor):
        editor.setTextCursor(create_selection(editor.document(), position, position))
        editor.centerCursor()
        scrolled_value = scroll_bar.value()
        editor.setTextCursor(original_cursor)
    scroll_bar.setValue(scrolled_value)
