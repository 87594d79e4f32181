"""Line spacing, paragraph spacing and hanging indents for `QPlainTextEdit`, which has none.

`QTextEdit` supports them, but is slow on long documents.
"""

from typing import cast

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QTextBlock, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout, QPlainTextEdit

from foreword.text import markdown_scanner

_HANGING_INDENT_KINDS = (markdown_scanner.BULLET, markdown_scanner.NUMBERED, markdown_scanner.QUOTE)


class SpacedDocumentLayout(QPlainTextDocumentLayout):
    """A plain text layout that adds vertical spacing, and indents wrapped list items and quotes."""

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._document = document
        self.is_markdown = True
        self.line_gap = 1
        """Pixels added below each line. At least 1, so that an adjusted block is detectable."""
        self._paragraph_gap = 0
        self.bottom_margin = 0
        """Minimum distance in pixels between the cursor's line and the bottom of the viewport."""

    def set_line_spacing(self, font_height: int, spacing_percent: int) -> None:
        """Set the line pitch to `spacing_percent` of `font_height`, which is in pixels."""
        self.line_gap = max(font_height * (spacing_percent - 100) // 100, 1)
        self._paragraph_gap = font_height // 4

    def set_markdown(self, is_markdown: bool) -> None:
        self.is_markdown = is_markdown

    def set_bottom_margin(self, pixels: int) -> None:
        self.bottom_margin = pixels

    def blockBoundingRect(self, block: QTextBlock) -> QRectF:
        # Qt calls this before it paints or hit-tests `block`, and after each layout of `block`.
        rectangle = super().blockBoundingRect(block)
        if not (block_length := block.length()):
            return rectangle
        layout = block.layout()
        if (
            layout.lineCount() > 1
            and layout.lineAt(1).y() != layout.lineAt(0).height() + self.line_gap
        ):
            if self.is_markdown:
                self._apply_hanging_indent(block)
            top = 0.0
            for line in map(layout.lineAt, range(layout.lineCount())):
                line.setPosition(QPointF(line.x(), top))
                top += line.height() + self.line_gap
            rectangle = super().blockBoundingRect(block)
        bottom_padding = self.line_gap
        if self.is_markdown and block_length > 1:
            bottom_padding += self._paragraph_gap
        if block == self._document.lastBlock():
            bottom_padding += self.bottom_margin
        rectangle.adjust(0, 0, 0, bottom_padding)
        return rectangle

    def adjust_scroll_position(self, view: QPlainTextEdit) -> None:
        """Scroll `view` down until the cursor is at least `bottom_margin` above its bottom edge.

        Qt scrolls only until the cursor is visible, and ignores the gap above the top line.
        """
        scroll_bar = view.verticalScrollBar()
        viewport_height = view.viewport().height()
        cursor_rect = view.cursorRect()
        max_overflow = self.line_gap + self._paragraph_gap + cursor_rect.height()
        if cursor_rect.bottom() > viewport_height + max_overflow:
            return  # The user has scrolled the cursor out of the viewport.
        while (
            cursor_rect.bottom() > viewport_height - self.bottom_margin
            and cursor_rect.top() >= self.line_gap + cursor_rect.height()
        ):
            old_value = scroll_bar.value()
            scroll_bar.setValue(old_value + 1)
            if scroll_bar.value() == old_value:
                break
            cursor_rect = view.cursorRect()

    def _apply_hanging_indent(self, block: QTextBlock) -> None:
        """Align the wrapped lines of a list item or quote with the end of its block marker."""
        if block.length() > markdown_scanner.MAX_STYLED_LINE_CHARS:
            return
        parsed_line = markdown_scanner.scan_line(block.text())
        if (
            parsed_line.kind not in _HANGING_INDENT_KINDS
            or block.textDirection() == Qt.LayoutDirection.RightToLeft
        ):
            return
        layout = block.layout()
        first_line = layout.lineAt(0)
        left = first_line.x()
        width = first_line.width()
        body_x, _ = cast(tuple[float, int], first_line.cursorToX(parsed_line.body_start))
        hanging_indent = min(body_x - left, width / 2)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            indent = hanging_indent if line.lineNumber() > 0 else 0
            line.setLeadingIncluded(True)
            line.setLineWidth(width - indent)
            line.setPosition(QPointF(left + indent, 0))
        layout.endLayout()
        if block.lineCount() != layout.lineCount():
            block.setLineCount(layout.lineCount())
            self.documentSizeChanged.emit(self.documentSize())
