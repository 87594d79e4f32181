"""The review bar, shown below the editor, which steps through the proofreading findings."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy, QTextEdit, QVBoxLayout

from foreword.engine.finding_store import DocumentFinding
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.proofreading.controller import ProofreadingController
from foreword_desktop.proofreading.enter_key_guard import EnterKeyGuard
from foreword_desktop.proofreading.replacement_list import ReplacementList
from foreword_desktop.proofreading.replacement_options import FindingOptions
from foreword_desktop.proofreading.review import DOCUMENT_START, AppliedFix, Review, ReviewState
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.accessibility import announce_message
from foreword_desktop.widgets.dialogs import create_label

_Key = Qt.Key
_SURE_FIXES_KEY = -1
"""The code of Ctrl+Enter. No `Qt.Key` is negative."""
_BUTTON_SPECS: tuple[tuple[int, str, str], ...] = (
    (_Key.Key_Return, "Fix  (Enter)", ""),
    (_Key.Key_Right, "Skip  (→)", ""),
    (_Key.Key_Left, "Back  (←)", ""),
    (_Key.Key_Delete, "Ignore  (Del)", "Leave it alone in this document"),
    (_Key.Key_Plus, "Add  (+)", "Add it to my words"),
    (_Key.Key_Space, "Say  (Space)", ""),
    (_SURE_FIXES_KEY, "Fix the sure ones  (Ctrl+Enter)", "One Undo takes them all back"),
    (_Key.Key_Escape, "Close  (Esc)", ""),
)
"""The key, label and tooltip of each button."""
_ROWS_BY_KEY: dict[int, int] = {ord(digit): row for row, digit in enumerate("12345")}
_ROW_OFFSETS_BY_KEY: dict[int, int] = {
    _Key.Key_Up: -1,
    _Key.Key_Down: 1,
    _Key.Key_Home: -9,
    _Key.Key_End: 9,
}
_MIN_MARGIN_PIXELS = 16
_ANNOUNCEMENT_CONTEXT_CHARS = 40
"""Maximum number of characters on each side of a finding in a screen reader announcement."""
_SLOW_SEARCH_MS = 500
"""Duration of a search after which the bar reports that it is checking."""
_MAX_LISTED_FIXES = 3
_FIX_HIGHLIGHT_OPACITY = 0.25


class ReviewBar(QFrame):
    """Bar that shows one finding at a time, with its replacements.

    No letter is a shortcut, so that a user who starts typing cannot add a misspelling to the user
    dictionary by accident.
    """

    space_requested = Signal(bool)
    """Emitted with True when the list expands, and with False when the review pauses or stops."""

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__()
        self.setObjectName("find")
        self.setAccessibleName("Proofreading")
        self.setVisible(False)
        # The bar takes the focus instead of the list. Otherwise a screen reader would stay on a
        # deleted row and miss the next finding.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._services = services
        self._review: Review | None = None
        self._original_cursor: QTextCursor | None = None
        self._options: FindingOptions | None = None
        self._queued_keys: deque[int] = deque()
        """Keys that were pressed during a search. They apply to the findings that follow."""
        self._pending_announcement = ""
        """Text that precedes the next announcement, which would otherwise interrupt it."""
        self._slow_search_timer = QTimer(self, singleShot=True, interval=_SLOW_SEARCH_MS)
        self.original_label = create_label(word_wrap=False)
        self.message_label = create_label()
        self.progress_label = create_label(role="heading", word_wrap=False)
        self.summary_label = create_label()
        self.notice_label = create_label(role="muted")
        self.replacement_list = ReplacementList()
        self._buttons_by_key: dict[int, QPushButton] = {}
        self._create_layout()
        self._slow_search_timer.timeout.connect(lambda: self.progress_label.setText("Checking…"))
        self.replacement_list.row_activated.connect(self._activate_row)
        self.replacement_list.speech_requested.connect(self._speak_row)
        self.replacement_list.row_highlighted.connect(self._handle_row_highlight)
        services.theme_manager.changed.connect(self._apply_preferences)
        connect_scoped(self, services.settings.changed, self._apply_preferences)

    def start_review(self, controller: ProofreadingController) -> None:
        """Start at the beginning of the document, or continue from the cursor if already open."""
        cursor = controller.editor.textCursor()
        start = DOCUMENT_START
        if (review := self._review) and controller is review.controller:
            cursor.setPosition(cursor.selectionStart())
            cursor.movePosition(QTextCursor.MoveOperation.StartOfWord)
            start = controller.position_map.to_text_position(cursor.position())
        else:
            self.stop_review()
            self._review = review = Review(controller, self._services.loop)
            self._original_cursor = cursor
            self._pending_announcement = controller.get_check_notice()
            review.state_changed.connect(self._handle_state_change)
            review.progress_changed.connect(self._update_progress)
            review.sure_fixes_changed.connect(self._show_sure_fixes)
            controller.text_edited.connect(self._handle_edit)
            controller.destroyed.connect(self._reset_review)
        self._apply_preferences()
        self._set_expanded(is_expanded=True)
        self.show()
        self.setFocus()
        if self._options is None:
            self._update_controls(None, "Checking…", "")
        review.start_from(start)

    def close_and_restore_cursor(self) -> None:
        review = self._review
        original_cursor = self._original_cursor
        if review:
            review.controller.editor.setFocus()
        self.stop_review()
        if review and original_cursor:
            review.controller.editor.setTextCursor(original_cursor)

    def stop_review(self) -> None:
        if self._review:
            controller = self._review.controller
            controller.text_edited.disconnect(self._handle_edit)
            controller.destroyed.disconnect(self._reset_review)
            controller.session.cancel_search()
            controller.session.stop_scan()
            self._show_sure_fixes([])
            self.space_requested.emit(False)
        self._reset_review()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        focus_widget = self.focusWidget()
        key = {_Key.Key_Enter: _Key.Key_Return, _Key.Key_Insert: _Key.Key_Plus}.get(_Key(key), key)
        is_navigation = key in (_Key.Key_Left, _Key.Key_Right, *_ROW_OFFSETS_BY_KEY)
        if event.isAutoRepeat() and (self._is_searching or not is_navigation):
            # A held key must apply only one replacement, and must not fill the queue.
            return
        if key == _Key.Key_Return and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._submit_key(_SURE_FIXES_KEY)
        elif key == _Key.Key_Return and isinstance(focus_widget, QPushButton):
            focus_widget.click()
        elif is_navigation or key in self._buttons_by_key:
            self._submit_key(key)
        elif len(event.text()) == 1 and ord(event.text()) in _ROWS_BY_KEY:
            self._submit_key(ord(event.text()))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._center_content()

    def minimumSizeHint(self) -> QSize:
        """Return a minimum width of 0, so that the margins do not stop the window shrinking."""
        return QSize(0, super().minimumSizeHint().height())

    def _center_content(self) -> None:
        """Set the side margins so that the content is centered below the editor's page."""
        page_width = self._review.controller.editor.page_width if self._review else 0
        margin = max(
            (self.width() - max(page_width, self._button_layout.sizeHint().width())) // 2,
            _MIN_MARGIN_PIXELS,
        )
        self._layout.setContentsMargins(margin, 10, margin, 10)

    def _set_expanded(self, is_expanded: bool) -> None:
        self.replacement_list.setVisible(is_expanded)
        self.space_requested.emit(is_expanded)

    def _create_layout(self) -> None:
        layout = QVBoxLayout(self)
        heading_layout = QHBoxLayout()
        button_layout = QHBoxLayout()
        self._layout = layout
        self._button_layout = button_layout
        heading_layout.setSpacing(14)
        heading_layout.addWidget(self.original_label)
        heading_layout.addWidget(self.message_label, 1)
        self.replacement_list.setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum
        )
        heading_layout.addWidget(self.progress_label)
        for key, label, tooltip in _BUTTON_SPECS:
            self._buttons_by_key[key] = button = QPushButton(label)
            button.setToolTip(tooltip)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            # The buttons must not increase the window's minimum width.
            button.setMinimumWidth(1)
            button.clicked.connect(partial(self._submit_key, key))
            if key == _Key.Key_Escape:
                button_layout.addStretch()
            # With large text, the button row has no room for the longest label.
            (heading_layout if key == _SURE_FIXES_KEY else button_layout).addWidget(button)
        self._buttons_by_key[_Key.Key_Return].setDefault(True)
        layout.addWidget(self.summary_label)
        layout.addLayout(heading_layout)
        layout.addWidget(self.replacement_list)
        layout.addLayout(button_layout)
        layout.addWidget(self.notice_label)
        self.summary_label.hide()

    def _apply_preferences(self) -> None:
        if self._review:
            controller = self._review.controller
            font = controller.editor.font()
            self.original_label.setFont(font)
            # Reserve two lines, so that a long message does not resize the editor.
            message_height = 2 * self.message_label.fontMetrics().lineSpacing()
            word_height = self.original_label.fontMetrics().height()
            self.message_label.setMinimumHeight(max(message_height, word_height))
            self.replacement_list.apply_style(font, self._services.theme_manager.theme)
            self.notice_label.setText(controller.get_check_notice())
            self.notice_label.setVisible(bool(self.notice_label.text()))
            self._center_content()
            self._update_progress()
            if self._options:
                self.replacement_list.show_options(self._options)

    @property
    def _is_searching(self) -> bool:
        return self._review is not None and self._review.state == ReviewState.SEARCHING

    def _submit_key(self, key: int) -> None:
        """Run the command of `key`, or queue it during a search.

        Escape waits only for the keys before it, and a second Escape does not wait.
        """
        is_urgent = key == _Key.Key_Escape and (not self._queued_keys or key in self._queued_keys)
        if self._is_searching and not is_urgent:
            self._queued_keys.append(key)
        elif self._review:
            self._run_command(self._review, key)

    def _run_command(self, review: Review, key: int) -> None:
        if key in self._buttons_by_key and not self._buttons_by_key[key].isEnabled():
            return
        if key in _ROW_OFFSETS_BY_KEY:
            self.replacement_list.move_selection(_ROW_OFFSETS_BY_KEY[key])
        elif key in _ROWS_BY_KEY:
            self._apply_replacement(_ROWS_BY_KEY[key])
        else:
            commands: dict[int, Callable[[], None]] = {
                _Key.Key_Return: partial(self._run_default_action, review),
                _Key.Key_Right: review.skip_finding,
                _Key.Key_Left: review.go_back,
                _Key.Key_Delete: review.ignore_finding,
                _Key.Key_Plus: review.add_to_user_dictionary,
                _Key.Key_Space: lambda: self._speak_row(self.replacement_list.current_row),
                _SURE_FIXES_KEY: review.apply_sure_fixes,
                _Key.Key_Escape: self.close_and_restore_cursor,
            }
            commands[key]()

    def _handle_state_change(self) -> None:
        if not (review := self._review):
            return
        if review.state == ReviewState.SEARCHING:
            # The previous finding stays on display, so that the bar does not flicker.
            self._slow_search_timer.start()
            return
        self._slow_search_timer.stop()
        if review.state == ReviewState.PAUSED:
            self._original_cursor = None
            self._queued_keys.clear()
            self._update_controls(None, "Paused while you write.", "Go on")
            self._update_progress()
        elif review.finding:
            self._show_finding(review.controller, review.finding)
        else:
            has_findings = review.get_progress().total_count > 0
            message = "That is the end." if has_findings else "Nothing was found to fix."
            self._update_controls(None, message, "Done")
            self._update_progress()
            self._announce_message(message)
            # The other queued keys were meant for a finding, and none is left.
            should_close = _Key.Key_Escape in self._queued_keys
            should_go_back = bool(self._queued_keys) and self._queued_keys[0] == _Key.Key_Left
            if not should_go_back:
                self._queued_keys = deque([_Key.Key_Escape] if should_close else [])
        while self._queued_keys and not self._is_searching:
            self._run_command(review, self._queued_keys.popleft())

    def _show_finding(self, controller: ProofreadingController, finding: DocumentFinding) -> None:
        editor = controller.editor
        options = controller.get_replacement_options(finding)
        span = controller.position_map.get_finding_span(finding)
        editor.setTextCursor(create_selection(editor.document(), *span))
        self._update_controls(options, options.message, "Fix" if options.replacements else "")
        self._update_progress()
        context = _format_context(finding, controller.position_map[finding.paragraph_index])
        top_replacement = (
            f"1, {options.replacements[0].speech_text}"
            if options.replacements
            else "No fix is known"
        )
        progress = self.progress_label.text().replace("+", " or more")
        self._announce_message(
            f"{finding.source_text}. {options.message} In: {context}. {top_replacement}. {progress}"
        )

    def _announce_message(self, message: str) -> None:
        announce_message(self, f"{self._pending_announcement} {message}".lstrip())
        self._pending_announcement = ""

    def _update_progress(self) -> None:
        if not (review := self._review) or (self._is_searching and self._options):
            return
        text = ""
        can_fix = False
        if review.state in (ReviewState.AT_FINDING, ReviewState.AT_END):
            progress = review.get_progress()
            can_fix = progress.sure_count > 0 or not progress.is_total_final
            if review.finding:
                suffix = "" if progress.is_total_final else "+"
                text = f"{progress.finding_number:,} of {progress.total_count:,}{suffix}"
        self.progress_label.setText(text)
        button = self._buttons_by_key[_SURE_FIXES_KEY]
        if button.hasFocus() and not can_fix:
            self.setFocus()
        button.setEnabled(can_fix)

    def _show_sure_fixes(self, fixes: list[AppliedFix]) -> None:
        """Highlight `fixes` in the editor and summarize them. An empty list removes both."""
        if not self._review or not (fixes or self.summary_label.text()):
            return
        editor = self._review.controller.editor
        color = QColor(self._services.theme_manager.theme.accent_color)
        color.setAlphaF(_FIX_HIGHLIGHT_OPACITY)
        highlights = []
        for fix in fixes:
            highlight = QTextEdit.ExtraSelection()
            highlight.cursor = create_selection(editor.document(), *fix.span)
            highlight.format.setBackground(color)
            highlights.append(highlight)
        editor.setExtraSelections(highlights)
        self._pending_announcement = _format_summary(fixes) if fixes else ""
        self.summary_label.setText(self._pending_announcement)
        self.summary_label.setVisible(bool(fixes))

    def _update_controls(
        self, options: FindingOptions | None, message: str, default_label: str
    ) -> None:
        if self.isAncestorOf(self.window().focusWidget()):
            # Disabling a focused button would otherwise move the focus to the editor.
            self.setFocus()
        self._options = options
        original_text = options.original.text if options else ""
        self.original_label.setText(original_text)
        self.original_label.setVisible(bool(original_text))
        self.message_label.setText(message)
        self.replacement_list.show_options(options)
        self.replacement_list.setAccessibleName(
            f"Fixes for {original_text}" if options else message
        )
        self._buttons_by_key[_Key.Key_Return].setText(f"{default_label or 'Fix'}  (Enter)")
        is_paused = self._review is not None and self._review.state == ReviewState.PAUSED
        for key, is_enabled in (
            (_Key.Key_Return, default_label),
            (_Key.Key_Right, options),
            (_Key.Key_Left, not is_paused),
            (_Key.Key_Delete, options),
            (_Key.Key_Plus, options and options.can_add_word),
            (_Key.Key_Space, options and options.rows),
        ):
            self._buttons_by_key[key].setEnabled(bool(is_enabled))

    def _run_default_action(self, review: Review) -> None:
        if review.state == ReviewState.AT_FINDING:
            self._activate_row(self.replacement_list.current_row)
        elif review.state == ReviewState.PAUSED:
            self.start_review(review.controller)
        else:
            EnterKeyGuard(review.controller.editor)
            self.close_and_restore_cursor()

    def _activate_row(self, row: int) -> None:
        """Apply the replacement in `row`. The extra last row ignores the finding instead."""
        if self._is_searching:
            return  # The list still shows the previous finding.
        if self._review and self._options and row == len(self._options.replacements):
            self._review.ignore_finding()
        else:
            self._apply_replacement(row)

    def _apply_replacement(self, row: int) -> None:
        if self._review and self._options and 0 <= row < len(self._options.replacements):
            self.setFocus()
            self._review.apply_replacement(self._options.replacements[row].text)

    def _speak_row(self, row: int) -> None:
        if self._options and 0 <= row < len(self._options.rows):
            self._services.speech.speak_text(self._options.rows[row].speech_text)

    def _handle_row_highlight(self, row: int) -> None:
        if self._options and row >= 0:
            announce_message(
                self,
                str(self.replacement_list.currentIndex().data(Qt.ItemDataRole.AccessibleTextRole)),
            )
        if self._services.settings.values.speak_on_hover:
            self._speak_row(row)

    def _handle_edit(self) -> None:
        if (review := self._review) and not review.is_editing:
            self._queued_keys.clear()
            # An edit while the bar has the focus is an undo or a redo.
            is_undo = self.isAncestorOf(self.window().focusWidget())
            self._set_expanded(is_expanded=is_undo)
            review.handle_edit(is_undo)

    def _reset_review(self) -> None:
        if self._review:
            self._review.close()
        self._review = None
        self._options = None
        self._original_cursor = None
        self._queued_keys.clear()
        self._slow_search_timer.stop()
        self.hide()


def _format_summary(fixes: list[AppliedFix]) -> str:
    changes = ", ".join(f"{fix.original} → {fix.replacement}" for fix in fixes[:_MAX_LISTED_FIXES])
    if len(fixes) > _MAX_LISTED_FIXES:
        changes += f" and {len(fixes) - _MAX_LISTED_FIXES:,} more"
    if len(fixes) == 1:
        return f"1 fix made and highlighted: {changes}. Undo takes it back."
    return f"{len(fixes):,} fixes made and highlighted: {changes}. Undo takes them back."


def _format_context(finding: DocumentFinding, paragraph: str) -> str:
    """Return the text of `finding`, with up to 4 words of `paragraph` before it and 3 after."""
    start = finding.finding.start
    end = finding.finding.end
    words_before = paragraph[max(start - _ANNOUNCEMENT_CONTEXT_CHARS, 0) : start].split()[-4:]
    words_after = paragraph[end : end + _ANNOUNCEMENT_CONTEXT_CHARS].split()[:3]
    return " ".join([*words_before, finding.source_text, *words_after]).rstrip(" .")
