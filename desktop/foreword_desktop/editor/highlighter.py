"""Markdown syntax highlighting of the visible blocks only.

`QSyntaxHighlighter` is not used, because it processes the whole document when a file is opened.
"""

from PySide6.QtGui import QFont, QFontDatabase, QPalette, QTextBlock, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QPlainTextEdit

from foreword.text import markdown_scanner
from foreword_desktop.editor.positions import count_utf16_units

_FONT_SCALE_BY_HEADING_LEVEL = {0: 1.75, 1: 1.4, 2: 1.2, 3: 1.08}
"""Level 0 is the title."""
_DELIMITER_FONT_SCALE = 0.85
_LIST_KINDS = (markdown_scanner.BULLET, markdown_scanner.NUMBERED)
_UNFORMATTED_STATE = -1
"""The `userState` of a block without formats. Other blocks store a hash of their formatting."""


class MarkdownHighlighter:
    """Sets display-only formats on the block layouts of `view`, without editing its document."""

    def __init__(self, view: QPlainTextEdit) -> None:
        self._view = view
        self.is_enabled = True
        self._style_revision = 0

    def set_enabled(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled

    def invalidate_formats(self) -> None:
        """Invalidate the formats of all blocks. Call it after a font or palette change."""
        self._style_revision += 1

    def highlight_visible_blocks(self) -> None:
        view = self._view
        self.highlight_block(view.textCursor().block())
        block = view.firstVisibleBlock()
        remaining_lines = view.viewport().height() // view.fontMetrics().height() + 2
        while block.isValid() and remaining_lines > 0:
            self.highlight_block(block)
            remaining_lines -= max(block.lineCount(), 1)
            block = block.next()

    def highlight_block(self, block: QTextBlock) -> None:
        is_styled = self.is_enabled and block.length() <= markdown_scanner.MAX_STYLED_LINE_CHARS
        text = block.text() if is_styled else ""
        parsed_line = markdown_scanner.scan_line(text)
        # Setting formats repaints the whole viewport, so skip it if the block's state is unchanged.
        state = _UNFORMATTED_STATE
        if parsed_line.body_start or parsed_line.spans or parsed_line.escape_offsets:
            # With surrogate pairs, the UTF-16 format offsets also depend on the text.
            has_surrogate_pairs = count_utf16_units(text) != len(text)
            state_key = parsed_line, self._style_revision, text if has_surrogate_pairs else ""
            state = hash(state_key) & 0x7FFFFFFF
        layout = block.layout()
        if state == block.userState() and (state == _UNFORMATTED_STATE or layout.formats()):
            return
        if layout.preeditAreaText():  # Preserve the input method's preedit formats.
            return
        block.setUserState(state)
        layout.setFormats(self._create_format_ranges(text, parsed_line))
        document = self._view.document()
        was_blocked = document.blockSignals(True)  # A format change must not signal an edit.
        document.markContentsDirty(block.position(), block.length())
        document.blockSignals(was_blocked)

    def _create_format_ranges(
        self, text: str, parsed_line: markdown_scanner.MarkdownLine
    ) -> list[QTextLayout.FormatRange]:
        palette = self._view.palette()
        point_size = self._view.font().pointSizeF()
        format_ranges = []
        if parsed_line.kind in (markdown_scanner.TITLE, markdown_scanner.HEADING):
            char_format = QTextCharFormat()
            char_format.setFontWeight(QFont.Weight.Bold)
            scale = _FONT_SCALE_BY_HEADING_LEVEL.get(parsed_line.level, 1)
            char_format.setFontPointSize(point_size * scale)
            end = markdown_scanner.MAX_STYLED_LINE_CHARS
            format_ranges.append(_create_range(text, parsed_line.body_start, end, char_format))
        for span in parsed_line.spans:
            char_format = QTextCharFormat()
            if span.kind == markdown_scanner.BOLD:
                char_format.setFontWeight(QFont.Weight.Bold)
            elif span.kind == markdown_scanner.ITALIC:
                char_format.setFontItalic(True)
            elif span.kind == markdown_scanner.LINK:
                char_format.setForeground(palette.link())
            else:
                monospace_font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
                char_format.setFontFamilies([monospace_font.family()])
            format_ranges.append(_create_range(text, span.start, span.end, char_format))
        for start, end in parsed_line.delimiters:
            char_format = QTextCharFormat()
            if end == parsed_line.body_start and parsed_line.kind in _LIST_KINDS:
                char_format.setForeground(palette.link())
                char_format.setFontWeight(QFont.Weight.Bold)
            else:
                char_format.setForeground(
                    palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text)
                )
                char_format.setFontWeight(QFont.Weight.Normal)
                char_format.setFontItalic(False)
                char_format.setFontPointSize(point_size * _DELIMITER_FONT_SCALE)
            format_ranges.append(_create_range(text, start, end, char_format))
        return format_ranges


def _create_range(
    text: str, start: int, end: int, char_format: QTextCharFormat
) -> QTextLayout.FormatRange:
    """Return the UTF-16 format range for `text[start:end]`. `end` may exceed `len(text)`."""
    format_range = QTextLayout.FormatRange()
    format_range.start = count_utf16_units(text[:start])
    format_range.length = count_utf16_units(text[start:end]) + max(end - len(text), 0)
    format_range.format = char_format
    return format_range
