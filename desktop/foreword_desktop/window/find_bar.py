"""The find-and-replace bar. The search text is matched literally, never as a regular expression."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextDocument
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLineEdit, QPushButton

from foreword_desktop.editor.positions import count_utf16_units, create_selection
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name
from foreword_desktop.window.tabs import DocumentTabs

_MAX_PREFILL_CHARS = 200
"""A selection of this length or more is not copied into the search field."""


class FindBar(QFrame):
    def __init__(self, tabs: DocumentTabs) -> None:
        super().__init__()
        self.setObjectName("find")
        self.setAccessibleName("Find and replace")
        self.setVisible(False)
        self._tabs = tabs
        self.search_edit = set_accessible_name(QLineEdit(placeholderText="Find"), "Find")
        self.replacement_edit = set_accessible_name(
            QLineEdit(placeholderText="Replace with"), "Replace with"
        )
        self.match_case_checkbox = QCheckBox("Match capitals")
        self.status_label = create_label(role="muted", word_wrap=False)
        grid = QGridLayout(self)
        grid.setContentsMargins(16, 8, 12, 8)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self.search_edit, 0, 0)
        grid.addWidget(self.replacement_edit, 1, 0)
        for label, callback, row, column in (
            ("Next", self.find_next_match, 0, 1),
            ("Previous", self.find_previous_match, 0, 2),
            ("Replace", self.replace_current_match, 1, 1),
            ("Replace all", self.replace_all_matches, 1, 2),
            ("Close", self.close_search, 0, 4),
        ):
            button = QPushButton(label)
            button.clicked.connect(callback)
            grid.addWidget(button, row, column)
        grid.addWidget(self.match_case_checkbox, 0, 3)
        grid.addWidget(self.status_label, 1, 3, 1, 2)
        self.search_edit.textEdited.connect(self._find_from_selection)
        self.search_edit.returnPressed.connect(self.find_next_match)
        self.replacement_edit.returnPressed.connect(self.replace_current_match)

    @property
    def _editor(self) -> Editor:
        return self._tabs.current_tab.editor

    def start_search(self) -> None:
        selected_text = self._editor.textCursor().selectedText()
        if (
            selected_text
            and len(selected_text) < _MAX_PREFILL_CHARS
            and "\u2029" not in selected_text
        ):
            self.search_edit.setText(selected_text)
        self.show()
        self.search_edit.setFocus()
        self.search_edit.selectAll()

    def close_search(self) -> None:
        self.hide()
        self._editor.setFocus()

    def find_next_match(self) -> None:
        self._find_match(self._editor.textCursor().selectionEnd())

    def find_previous_match(self) -> None:
        self._find_match(self._editor.textCursor().selectionStart(), is_backward=True)

    def replace_current_match(self) -> None:
        cursor = self._editor.textCursor()
        if cursor.hasSelection() and self._compile_pattern().fullmatch(cursor.selectedText()):
            self._editor.replace_range(
                cursor.selectionStart(), cursor.selectionEnd(), self.replacement_edit.text()
            )
        self.find_next_match()

    def replace_all_matches(self) -> None:
        text = self._editor.get_text()
        spans = []
        # End of the previous match, as a string index and as a UTF-16 document position.
        end_index = end_position = 0
        for match in self._compile_pattern().finditer(text) if self.search_edit.text() else ():
            start_position = end_position + count_utf16_units(text[end_index : match.start()])
            end_index = match.end()
            end_position = start_position + count_utf16_units(match[0])
            spans.append((start_position, end_position))
        replacement = self.replacement_edit.text()
        self._editor.replace_ranges([(start, end, replacement) for start, end in spans])
        self.status_label.setText(f"{len(spans):,} replaced")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_search()
        else:
            super().keyPressEvent(event)

    def _find_from_selection(self) -> None:
        self._find_match(self._editor.textCursor().selectionStart())

    def _find_match(self, position: int, is_backward: bool = False) -> None:
        """Select the nearest match from `position`, wrapping around at the end of the document."""
        document = self._editor.document()
        query = self.search_edit.text()
        flags = QTextDocument.FindFlag(0)
        if is_backward:
            flags |= QTextDocument.FindFlag.FindBackward
        if self.match_case_checkbox.isChecked():
            flags |= QTextDocument.FindFlag.FindCaseSensitively
        wrap_position = document.characterCount() if is_backward else 0
        for start in (position, wrap_position):
            match_cursor = document.find(query, create_selection(document, start, start), flags)
            if not match_cursor.isNull():
                self._editor.setTextCursor(match_cursor)
                break
        self.status_label.setText("Not found" if query and match_cursor.isNull() else "")

    def _compile_pattern(self) -> re.Pattern[str]:
        """Return a regex equivalent to Qt's search, in which a space also matches U+00A0."""
        pattern = re.escape(self.search_edit.text()).replace("\\ ", "[ \xa0]")
        return re.compile(pattern, 0 if self.match_case_checkbox.isChecked() else re.IGNORECASE)
