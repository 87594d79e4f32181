"""Connects an editor to its proofreading session, draws the findings and applies replacements."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QTextCursor
from PySide6.QtWidgets import QMenu

from foreword.engine.finding_store import DocumentFinding, TextPosition
from foreword.user_dictionary.store import EntryStatus
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.proofreading.context_menu import ReplacementMenuItems
from foreword_desktop.proofreading.position_map import PositionMap
from foreword_desktop.proofreading.replacement_options import FindingOptions
from foreword_desktop.proofreading.underlines import UnderlinePainter
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.accessibility import announce_message

_VISIBLE_RANGE_MARGIN_CHARS = 400
"""Margin added to each end of the visible range: the maximum length of a display line.

Typing shifts the ends of the range by less than this, until it adds or removes a line.
"""


class ProofreadingController(QObject):
    text_edited = Signal()
    """Emitted after an edit has been reported to the proofreading session."""

    def __init__(self, editor: Editor, services: ServiceContainer) -> None:
        super().__init__(editor)
        self.editor = editor
        self._services = services
        self._model_selection = editor.input_context.model_selection
        self.position_map = PositionMap(editor)
        self.session = session = services.engine.create_proofreading_session(
            self.position_map, self._model_selection, self.position_map.is_in_code
        )
        self._finding_at_cursor: DocumentFinding | None = None
        self._was_edited = False
        self._last_visible_range = self._reported_range = TextPosition(0, 0), TextPosition(0, 0)
        editor.block_tracker.blocks_replaced.connect(self._report_edit)
        editor.block_tracker.blocks_replaced.connect(self.text_edited)
        editor.markdown_changed.connect(self._reset_session)
        editor.text_or_cursor_changed.connect(self._report_cursor)
        editor.visible_range_changed.connect(self._report_visible_range)
        editor.painted.connect(self._paint_underlines)
        editor.context_menu_created.connect(self._populate_context_menu)
        connect_scoped(self, session.changed, editor.viewport().update)
        connect_scoped(self, services.settings.changed, editor.viewport().update)
        self.destroyed.connect(lambda: session.close())

    def _get_findings_in_range(
        self, start: TextPosition, end: TextPosition
    ) -> list[DocumentFinding]:
        """Return the findings that overlap the range from `start` to `end`, inclusive."""
        if not self._services.settings.values.underlines_enabled:
            return []
        paragraph_indices = range(
            start.paragraph_index, min(end.paragraph_index + 1, len(self.position_map))
        )
        findings = (
            finding
            for paragraph_index in paragraph_indices
            for finding in self.session.get_findings(paragraph_index)
        )
        return [finding for finding in findings if start <= finding.end and finding.start <= end]

    def get_replacement_options(self, finding: DocumentFinding) -> FindingOptions:
        selection = self._model_selection
        return FindingOptions.from_finding(finding, selection.language, selection.spelling)

    def get_check_notice(self) -> str:
        """Return a message that names the checks that are unavailable or disabled, or ""."""
        preferences = self._services.settings.values
        disabled_checks = [
            name
            for name, is_enabled in (
                ("spelling", preferences.spelling_check_enabled),
                ("grammar", preferences.grammar_check_enabled),
                ("punctuation", preferences.punctuation_check_enabled),
            )
            if not is_enabled
        ]
        notices = []
        if preferences.grammar_check_enabled or preferences.punctuation_check_enabled:
            proofreader = self._model_selection.predictor.components.proofreader
            notices.append(proofreader.get_grammar_notice())
        if disabled_checks:
            notices.append(f"Turned off in Settings: {', '.join(disabled_checks)}.")
        return " ".join(filter(None, notices))

    def apply_replacement(self, finding: DocumentFinding, text: str) -> None:
        """Replace `finding` with `text` as one undo step, keeping the cursor and scroll offset."""
        if self._is_finding_current(finding):
            original_cursor = self.editor.textCursor()
            scroll_bar = self.editor.verticalScrollBar()
            scroll_value = scroll_bar.value()
            [(_, edit)] = self.position_map.create_edits([(finding, text)])
            self.editor.replace_range(*edit, is_typed=True)
            self.editor.setTextCursor(original_cursor)
            scroll_bar.setValue(scroll_value)
            self.session.finish_sentence()

    def apply_first_fixes(
        self, findings: Sequence[DocumentFinding]
    ) -> list[tuple[DocumentFinding, tuple[int, int]]]:
        """Fix the sorted `findings` as one undo step. Return each with its new document span."""
        position_map = self.position_map
        edits = position_map.create_edits(
            [(finding, finding.finding.fixes[0]) for finding in findings]
        )
        self.editor.replace_ranges([edit for _, edit in edits])
        self.session.finish_sentence()
        new_spans = []
        shifts: Counter[int] = Counter()
        for finding, _ in edits:
            index, fix_length = finding.paragraph_index, len(finding.finding.fixes[0])
            start = finding.finding.start + shifts[index]
            span = position_map.to_document_span(index, start, start + fix_length)
            new_spans.append((finding, span))
            shifts[index] += fix_length - len(finding.source_text)
        return new_spans

    def add_to_user_dictionary(self, finding: DocumentFinding) -> None:
        self._services.model_manager.set_word_status(finding.source_text, EntryStatus.ADDED)

    def show_latest_finding_menu(self) -> None:
        """Show the replacement menu for the finding at or before the cursor, for keyboard use."""
        editor = self.editor
        self._report_visible_range()
        menu = QMenu(editor)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        anchor_cursor = editor.textCursor()
        if finding := self.session.get_finding_before_cursor():
            start, _ = self.position_map.get_finding_span(finding)
            anchor_cursor = create_selection(editor.document(), start, start)
            menu.setActiveAction(self._add_menu_items(menu, finding).first_action)
        else:
            menu.setActiveAction(menu.addAction("Nothing to fix just before the cursor"))
        menu.popup(editor.viewport().mapToGlobal(editor.cursorRect(anchor_cursor).bottomLeft()))

    def _add_menu_items(self, menu: QMenu, finding: DocumentFinding) -> ReplacementMenuItems:
        items = ReplacementMenuItems(menu, self.get_replacement_options(finding), self._services)
        items.replacement_selected.connect(lambda text: self.apply_replacement(finding, text))
        items.ignore_requested.connect(
            lambda: (
                self.session.ignore_finding(finding) if self._is_finding_current(finding) else None
            )
        )
        items.add_word_requested.connect(lambda: self.add_to_user_dictionary(finding))
        return items

    def _populate_context_menu(self, menu: QMenu, cursor: QTextCursor) -> None:
        if finding := self._get_finding_at(self.position_map.to_text_position(cursor.position())):
            self._add_menu_items(menu, finding)

    def _get_finding_at(self, position: TextPosition) -> DocumentFinding | None:
        is_enabled = self._services.settings.values.underlines_enabled
        findings = self.session.get_findings(position.paragraph_index) if is_enabled else ()
        return next(
            (finding for finding in findings if finding.start <= position <= finding.end), None
        )

    def _is_finding_current(self, finding: DocumentFinding) -> bool:
        """Return whether the document still has the text of `finding` at its offset.

        Input such as dictation can change the text while a menu is open.
        """
        index = finding.paragraph_index
        text = self.position_map[index] if index < len(self.position_map) else ""
        return text.startswith(finding.source_text, finding.finding.start)

    def _report_edit(self, replaced_blocks: slice, text: str, _position: int) -> None:
        if self.position_map.handle_edit(replaced_blocks, text):
            self.editor.viewport().update()
        self.session.handle_edit(replaced_blocks, text.count("\n") + 1)
        self._was_edited = True
        # Undo is disabled while the editor loads another document.
        if not self.editor.isUndoRedoEnabled():
            self.session.reset_document()

    def _reset_session(self) -> None:
        self.position_map.clear_cache()
        self.session.reset_document()
        self.session.reset_state()

    def _report_cursor(self) -> None:
        editor = self.editor
        cursor = self.editor.textCursor()
        position = self.position_map.to_text_position(cursor.position())
        self.session.update_cursor(position)
        if editor.document().isRedoAvailable() or not editor.hasFocus():
            # The change came from an undo or from outside the editor, not from typing.
            self.session.finish_sentence()
        previous_finding = self._finding_at_cursor
        finding = self._finding_at_cursor = self._get_finding_at(position)
        is_navigating = editor.hasFocus() and not (self._was_edited or cursor.hasSelection())
        if (
            is_navigating
            and finding
            and not (previous_finding and previous_finding.start == finding.start)
        ):
            announce_message(editor, f"{finding.source_text}. {finding.finding.message}")
        self._was_edited = False

    def _get_visible_range(self) -> tuple[TextPosition, TextPosition]:
        """Return the first and last text positions that are visible in the viewport."""
        editor = self.editor
        # During IME composition, screen positions include preedit text that is not in the document.
        if not editor.is_composing:
            corners = QPoint(0, 0), editor.viewport().rect().bottomRight()
            start, end = (editor.cursorForPosition(corner).position() for corner in corners)
            self._last_visible_range = (
                self.position_map.to_text_position(start),
                self.position_map.to_text_position(end),
            )
        return self._last_visible_range

    def _report_visible_range(self) -> None:
        start, end = self._get_visible_range()
        self._reported_range = (
            start._replace(offset=max(start.offset - _VISIBLE_RANGE_MARGIN_CHARS, 0)),
            end._replace(offset=end.offset + _VISIBLE_RANGE_MARGIN_CHARS),
        )
        self.session.set_visible_range(*self._reported_range)

    def _paint_underlines(self, painter: QPainter, area: QRect) -> None:
        editor = self.editor
        if not (findings := self._get_findings_in_range(*self._reported_range)):
            return
        underline_painter = UnderlinePainter(editor, painter, self._services.theme_manager.theme)
        preedit_paragraph = editor.textCursor().blockNumber() if editor.is_composing else None
        for paragraph_index, paragraph_findings in groupby(
            findings, lambda finding: finding.paragraph_index
        ):
            if paragraph_index != preedit_paragraph and underline_painter.seek_paragraph(
                paragraph_index, area
            ):
                for finding in paragraph_findings:
                    underline_painter.draw_underline(
                        finding, *self.position_map.get_finding_span(finding)
                    )
