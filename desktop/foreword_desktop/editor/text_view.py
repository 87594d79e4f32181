"""Presentation layer of the editor: font, margins, highlighting, ghost text and scrolling."""

from PySide6.QtCore import QPointF, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit

from foreword.settings import Preferences
from foreword_desktop.editor.document_layout import SpacedDocumentLayout
from foreword_desktop.editor.highlighter import MarkdownHighlighter
from foreword_desktop.services.theme import create_editor_font

_MIN_SIDE_MARGIN_PIXELS = 20
_BOTTOM_MARGIN_LINES = 3
_TOP_MARGIN_PIXELS = 22
_WHEEL_NOTCH_DELTA = 120
"""The `angleDelta` of one mouse wheel notch, in eighths of a degree."""
_WIDTH_SAMPLE_TEXT = "the quick fox "


class TextView(QPlainTextEdit):
    """A `QPlainTextEdit` with a centered text column, line spacing and Markdown highlighting."""

    markdown_changed = Signal()
    zoom_requested = Signal(int)
    visible_range_changed = Signal()
    """Emitted before painting if the visible lines have changed, but not for typing in a line."""
    painted = Signal(QPainter, QRect)

    def __init__(self) -> None:
        super().__init__()
        document = QTextDocument(self)
        self._layout = SpacedDocumentLayout(document)
        document.setDocumentLayout(self._layout)
        self.setDocument(document)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setCursorWidth(2)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(self.viewport().backgroundRole())
        self._highlighter = MarkdownHighlighter(self)
        self.is_composing = False
        self.page_width = 0
        self._ghost_text = ""
        self._wheel_delta = 0
        self._painted_view_state: object = None

    def apply_preferences(self, preferences: Preferences) -> None:
        was_cursor_visible = self.viewport().rect().intersects(self.cursorRect())
        font = create_editor_font(preferences)
        self._highlighter.invalidate_formats()
        self.setFont(font)
        self.document().setDefaultFont(font)
        metrics = self.fontMetrics()
        self._layout.set_line_spacing(metrics.height(), preferences.line_spacing)
        sample_width = metrics.horizontalAdvance(_WIDTH_SAMPLE_TEXT)
        self.page_width = preferences.page_width * sample_width // len(_WIDTH_SAMPLE_TEXT)
        self.setTabStopDistance(8 * metrics.horizontalAdvance(" "))
        self._update_margins()
        self._invalidate_viewport()
        if was_cursor_visible:
            # Scrolling is deferred until the window layout is complete.
            QTimer.singleShot(0, self, self.ensureCursorVisible)

    @property
    def is_markdown(self) -> bool:
        return self._highlighter.is_enabled

    def set_markdown(self, is_markdown: bool) -> None:
        if is_markdown != self.is_markdown:
            self._highlighter.set_enabled(is_markdown)
            self._layout.set_markdown(is_markdown)
            self.markdown_changed.emit()
            self._invalidate_viewport()

    def set_ghost_text(self, text: str) -> None:
        """Paint `text` after the cursor if that is at a block end, without inserting it."""
        if not self.textCursor().atBlockEnd() or self.document().isEmpty():
            text = ""
        if text or self._ghost_text:
            self._ghost_text = text
            self.viewport().update()

    def ensureCursorVisible(self) -> None:
        super().ensureCursorVisible()
        self._adjust_scroll_position()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._wheel_delta += event.angleDelta().y()
            if notch_count := int(self._wheel_delta / _WHEEL_NOTCH_DELTA):
                self._wheel_delta = 0
                self.zoom_requested.emit(notch_count)
        else:
            super().wheelEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        was_cursor_visible = self.cursorRect().top() in range(event.oldSize().height())
        self._update_margins()
        super().resizeEvent(event)
        if was_cursor_visible and event.size().height() < event.oldSize().height():
            self.ensureCursorVisible()  # A bar below the editor may have hidden the cursor.

    def paintEvent(self, event: QPaintEvent) -> None:
        scroll_position = self.verticalScrollBar().value()
        line_count = self.document().lineCount()
        view_state = scroll_position, line_count, self.viewport().size(), self.is_composing
        if view_state != self._painted_view_state:
            self._painted_view_state = view_state
            self._highlighter.highlight_visible_blocks()
            self.visible_range_changed.emit()
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            self.painted.emit(painter, event.rect())
            if self._ghost_text:
                cursor_rect = self.cursorRect()
                painter.setFont(self.font())
                painter.setPen(self.palette().placeholderText().color())
                baseline_y = cursor_rect.top() + self.fontMetrics().ascent()
                painter.drawText(QPointF(cursor_rect.right() + 1, baseline_y), self._ghost_text)

    def _invalidate_viewport(self) -> None:
        self._painted_view_state = None
        self.viewport().update()

    def _adjust_scroll_position(self) -> None:
        if not QApplication.mouseButtons():  # Scrolling during a click would move its target.
            self._layout.adjust_scroll_position(self)

    def _update_margins(self) -> None:
        """Set the bottom margin, and the side margins that center a column of `page_width`."""
        line_height = self.fontMetrics().height() + self._layout.line_gap
        self._layout.set_bottom_margin(min(_BOTTOM_MARGIN_LINES * line_height, self.height() // 4))
        left = max((self.width() - self.page_width) // 2, _MIN_SIDE_MARGIN_PIXELS)
        scroll_bar = self.verticalScrollBar()
        right = left - scroll_bar.sizeHint().width() if scroll_bar.isVisible() else left
        if (self.viewportMargins().left(), self.viewportMargins().right()) != (left, right):
            self.setViewportMargins(left, _TOP_MARGIN_PIXELS, right, 0)
