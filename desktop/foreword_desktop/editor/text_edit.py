"""The editor widget, which reports events to an `InputContext` and applies its edits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from PySide6.QtCore import QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QTextCursor,
)
from PySide6.QtWidgets import QApplication, QMenu

from foreword.editing.auto_space import BACKSPACE
from foreword.editing.commit import TextEdit
from foreword.editing.markdown_commands import create_line_break_edit, delete_empty_delimiters
from foreword.engine.input_context import MAX_CHARS_AFTER_CURSOR, InputContext, SurroundingText
from foreword.engine.typed_ranges import TextChange
from foreword.prediction.session import MAX_INPUT_CHARS
from foreword.text import markdown_scanner
from foreword_desktop.editor import formatter
from foreword_desktop.editor.block_tracker import BlockTracker
from foreword_desktop.editor.clipboard import add_clipboard_html
from foreword_desktop.editor.positions import (
    count_utf16_units,
    create_selection,
    get_document_text,
    get_text_range,
)
from foreword_desktop.editor.text_view import TextView

_COMMAND_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
_ALT_MODIFIER = Qt.KeyboardModifier.AltModifier


class _TypedInput(NamedTuple):
    """Text that the user is typing, and the UTF-16 `position` at which it is inserted."""

    position: int
    text: str


class Editor(TextView):
    """A `TextView` with input handling. Positions are in UTF-16 code units, as in Qt."""

    text_or_cursor_changed = Signal()
    """Emitted after the text or the cursor has changed, once per keystroke."""
    word_count_changed = Signal()
    files_dropped = Signal(list)
    context_menu_created = Signal(QMenu, QTextCursor)

    def __init__(self, input_context: InputContext) -> None:
        super().__init__()
        self.input_context = input_context
        self.setAccessibleName("Document")
        self.setPlaceholderText("Start writing…")
        self.block_tracker = BlockTracker(self.document())
        self._batch_depth = 0
        self._typed_input: _TypedInput | None = None
        self.block_tracker.blocks_replaced.connect(self._report_edit)
        self.block_tracker.word_count_changed.connect(self.word_count_changed)
        for signal in (self.textChanged, self.cursorPositionChanged, self.selectionChanged):
            signal.connect(self._on_unbatched_change)
        self.text_or_cursor_changed.connect(self._adjust_scroll_position)

    @property
    def word_count(self) -> int:
        return self.block_tracker.word_count

    def to_plain_text_map(self, text: str) -> markdown_scanner.PlainTextMap:
        """Return the plain text map of `text`, which must be whole paragraphs of this document."""
        if self.is_markdown:
            return markdown_scanner.create_plain_text_map(text)
        return markdown_scanner.PlainTextMap(text)

    def get_text(self) -> str:
        return get_document_text(self.document())

    def load_text(self, text: str, position: int = 0) -> None:
        """Replace the document with `text`, clear undo, and move the cursor to `position`."""
        self.input_context.flush_learning()
        with self._batch_changes():
            self.setUndoRedoEnabled(False)
            self.setTextCursor(QTextCursor(self.document()))
            # PySide treats a leading U+FEFF or U+FFFE as a BOM, so prepend a temporary space.
            self.setPlainText(f" {text}")
            create_selection(self.document(), 0, 1).removeSelectedText()
            self.setUndoRedoEnabled(True)
            self.input_context.reset_document(self.blockCount())
            self.setTextCursor(create_selection(self.document(), position, position))

    def get_text_before(self, max_length: int = MAX_INPUT_CHARS) -> str:
        position = self.textCursor().position()
        return get_text_range(self.document(), position - max_length, position)

    def get_text_after(self, max_length: int = MAX_CHARS_AFTER_CURSOR) -> str:
        position = self.textCursor().position()
        return get_text_range(self.document(), position, position + max_length)

    def report_cursor(self) -> None:
        """Send the current `SurroundingText` to the input context."""
        cursor = self.textCursor()
        surrounding_text = SurroundingText(
            self.get_text_before(),
            self.get_text_after(),
            has_selection=cursor.hasSelection(),
            is_composing=self.is_composing,
            paragraph_index=cursor.blockNumber(),
        )
        self.input_context.update_cursor(surrounding_text)

    def apply_edit(self, edit: TextEdit) -> None:
        """Apply `edit` at the cursor, as one undo step."""
        position = self.textCursor().position()
        # The lengths of `edit` are in characters, each of which is at most 2 UTF-16 code units.
        text_before = self.get_text_before(2 * edit.before_length)
        text_after = self.get_text_after(2 * edit.after_length)
        start = position - count_utf16_units(text_before[len(text_before) - edit.before_length :])
        end = position + count_utf16_units(text_after[: edit.after_length])
        if edit.text or start < end:
            self.replace_range(start, end, edit.text, edit.is_typed)

    def replace_range(self, start: int, end: int, text: str, is_typed: bool = False) -> None:
        """Replace [`start`, `end`) with `text` as one undo step. `is_typed` enables learning."""
        with self._batch_changes(_TypedInput(start, text) if is_typed else None):
            cursor = self.textCursor()
            cursor.beginEditBlock()
            # A no-op format change on each side stops Qt merging adjacent typing into this step.
            cursor.setBlockFormat(cursor.blockFormat())
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(text)
            cursor.setBlockFormat(cursor.blockFormat())
            cursor.endEditBlock()
            self.setTextCursor(cursor)

    def replace_ranges(self, replacements: Sequence[tuple[int, int, str]]) -> None:
        """Apply each (start, end, text) of `replacements`, the last first, as one undo step."""
        with self._batch_changes():
            cursor = QTextCursor(self.document())
            cursor.beginEditBlock()
            for start, end, text in reversed(replacements):
                cursor.setPosition(start)
                cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
                cursor.insertText(text)
            cursor.endEditBlock()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _get_typed_key(event)
        cursor = self.textCursor()
        if self.is_composing:
            super().keyPressEvent(event)
        elif not key and self._handle_shortcut(event):
            event.accept()
        elif key is None:
            with self._batch_changes() if event.text() else nullcontext():
                super().keyPressEvent(event)
        elif key in ("\n", BACKSPACE) and (edit := self._create_markdown_edit(key)):
            with formatter.preserve_list_numbering(self):
                self.apply_edit(edit)
            self.ensureCursorVisible()
        elif edit := self.input_context.handle_character(key):
            self.apply_edit(edit)
        elif key and key.isprintable() and cursor.hasSelection():
            self.replace_range(cursor.selectionStart(), cursor.selectionEnd(), key, is_typed=True)
        elif key == "\n":
            with self._batch_changes(_TypedInput(cursor.selectionStart(), key)):
                self.insertPlainText(key)  # For Shift+Enter, Qt would insert U+2028 instead.
            self.ensureCursorVisible()
        else:
            with self._batch_changes(_TypedInput(cursor.selectionStart(), key.strip(BACKSPACE))):
                super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        text = event.commitString()
        start = self.textCursor().selectionStart()
        edit = None if event.replacementLength() else self.input_context.handle_character(text)
        with self._batch_changes(_TypedInput(start + event.replacementStart(), text)):
            self.is_composing = bool(event.preeditString())
            if edit:
                event = QInputMethodEvent(event.preeditString(), event.attributes())
                self.apply_edit(edit)
            super().inputMethodEvent(event)

    def copy(self) -> None:
        if self.textCursor().hasSelection():
            super().copy()
            if self.is_markdown:
                add_clipboard_html(formatter.get_selected_markdown(self))

    def cut(self) -> None:
        self.copy()
        cursor = self.textCursor()
        cursor.removeSelectedText()

    def copy_all_text(self) -> None:
        QApplication.clipboard().setText(self.get_text())
        if self.is_markdown:
            add_clipboard_html(self.get_text())

    def createMimeDataFromSelection(self) -> QMimeData:
        """Return the selection as plain text. The base method replaces U+00A0 with a space."""
        cursor = self.textCursor()
        data = QMimeData()
        data.setText(
            get_text_range(self.document(), cursor.selectionStart(), cursor.selectionEnd())
        )
        return data

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasUrls() or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if file_paths := [url.toLocalFile() for url in source.urls() if url.isLocalFile()]:
            self.files_dropped.emit(file_paths)
        elif source.hasText():
            cursor = self.textCursor()
            self.replace_range(cursor.selectionStart(), cursor.selectionEnd(), source.text())
            self.ensureCursorVisible()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_mouse_event = event.reason() == QContextMenuEvent.Reason.Mouse
        has_selection = self.textCursor().hasSelection()
        menu = QMenu(self)
        for label, callback, is_enabled in (
            ("&Undo", self.undo, self.document().isUndoAvailable()),
            ("Cu&t", self.cut, has_selection),
            ("&Copy", self.copy, has_selection),
            ("&Paste", self.paste, self.canPaste()),
            ("Select &all", self.selectAll, True),
        ):
            menu.addAction(label, callback).setEnabled(is_enabled)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        cursor = self.cursorForPosition(event.pos()) if is_mouse_event else self.textCursor()
        self.context_menu_created.emit(menu, cursor)
        menu.popup(event.globalPos())

    def _handle_shortcut(self, event: QKeyEvent) -> bool:
        """Handle Copy, Cut and Home. Return whether `event` was consumed."""
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self.cut()
        else:
            is_home = event.matches(QKeySequence.StandardKey.MoveToStartOfLine)
            return is_home and self._move_to_body_start()
        return True

    def _create_markdown_edit(self, key: str) -> TextEdit | None:
        """Return the Markdown-specific edit for `key` (newline or BACKSPACE), or None."""
        cursor = self.textCursor()
        if not self.is_markdown or cursor.hasSelection():
            return None
        if (block := cursor.block()).length() > markdown_scanner.MAX_STYLED_LINE_CHARS:
            return None
        text_before = self.get_text_before(cursor.positionInBlock())
        text_after = block.text()[len(text_before) :]
        if key == BACKSPACE:
            return delete_empty_delimiters(block.previous().text(), text_before, text_after)
        return create_line_break_edit(text_before, text_after)

    def _move_to_body_start(self) -> bool:
        """Move the cursor to the end of the block marker for Home, and return whether it moved.

        A character typed before the marker would break a heading. A second Home is unhandled, so
        Qt moves the cursor to the start of the line.
        """
        if not self.is_markdown:
            return False
        cursor = self.textCursor()
        old_position = cursor.position()
        marker_length = markdown_scanner.scan_line(cursor.block().text()).body_start
        cursor.movePosition(QTextCursor.MoveOperation.StartOfLine)
        new_position = cursor.position() + marker_length
        if not (marker_length and cursor.atBlockStart()) or new_position == old_position:
            return False
        cursor.setPosition(new_position)
        self.setTextCursor(cursor)
        return True

    @contextmanager
    def _batch_changes(self, typed_input: _TypedInput | None = None) -> Iterator[None]:
        """Coalesce the change notifications of the enclosed block into one. Calls may be nested."""
        self._batch_depth += 1
        outer_input = self._typed_input
        self._typed_input = typed_input
        try:
            yield
        finally:
            self._typed_input = outer_input
            self._batch_depth -= 1
            self._notify_change()

    def _report_edit(self, paragraph_slice: slice, text: str, position: int) -> None:
        """Report that `text`, at `position`, has replaced the paragraphs in `paragraph_slice`."""
        typed_range = None
        if self._typed_input:
            start = len(get_text_range(self.document(), position, self._typed_input.position))
            was_inserted = text.startswith(self._typed_input.text, start)
            length = len(self._typed_input.text) if was_inserted else 0
            typed_range = range(start, start + length)
        if not typed_range or len(typed_range) > 1 or "\n" in text:
            self._painted_view_state = None
        self.input_context.handle_edit(TextChange(paragraph_slice, text, typed_range))

    def _on_unbatched_change(self) -> None:
        if not self._batch_depth:
            self._notify_change()
            # The adjustment is deferred, because undo scrolls only after emitting its signals.
            QTimer.singleShot(0, self, self._adjust_scroll_position)

    def _notify_change(self) -> None:
        if not self._batch_depth:
            self._highlighter.highlight_block(self.textCursor().block())
            self.report_cursor()
            self.text_or_cursor_changed.emit()


def _get_typed_key(event: QKeyEvent) -> str | None:
    """Return the character, "\\n" or BACKSPACE that `event` types.

    Returns "" for any other deletion key, and None for a shortcut or navigation key.
    """
    # AltGr is reported as Ctrl+Alt, and types a character.
    is_command = event.modifiers() & _COMMAND_MODIFIERS and not event.modifiers() & _ALT_MODIFIER
    if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
        return "\n"
    if event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
        return BACKSPACE if event.key() == Qt.Key.Key_Backspace and not is_command else ""
    is_text = event.text() == "\t" or (event.text() and event.text().isprintable())
    return event.text() if is_text and not is_command else None
