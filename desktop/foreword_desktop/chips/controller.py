"""Connects the chip bar to the active editor's input context, for key and pointer events."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QAccessible, QKeyEvent
from PySide6.QtWidgets import QMenu
from shiboken6 import delete

from foreword.actions import KeyAction
from foreword.editing.commit import TextEdit
from foreword.engine.candidate_list import PHRASE_SLOT, CandidateList
from foreword.engine.key_bindings import format_announcement
from foreword.user_dictionary.store import EntryStatus
from foreword_desktop.chips.bar import ChipBar
from foreword_desktop.editor.positions import count_utf16_units
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.services.key_bindings import find_bound_action
from foreword_desktop.widgets.accessibility import announce_message

_ANNOUNCEMENT_DELAY_MS = 500
_ARROW_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
_PAGING_AND_SELECTION_ACTIONS = (
    KeyAction.SELECT_NEXT,
    KeyAction.SELECT_PREVIOUS,
    KeyAction.SHOW_MORE,
)


class ChipController(QObject):
    """Displays the candidates of one editor at a time, and applies the edits that commit them."""

    keystrokes_saved = Signal(int)

    def __init__(self, editor: Editor, bar: ChipBar, services: ServiceContainer) -> None:
        super().__init__(bar)
        self._editor = editor
        self._bar = bar
        self._services = services
        self._input_context = editor.input_context
        self._connection_scope = QObject(self)
        """Owns the connection to the input context. Deleting it disconnects that listener."""
        self._is_menu_open = False
        self._announcement_timer = QTimer(self, singleShot=True)
        self._announcement_timer.timeout.connect(self._announce_candidates)
        # Repositioning is deferred, because Qt signals a scroll or layout before completing it.
        self._reposition_timer = QTimer(self, singleShot=True, interval=0)
        self._reposition_timer.timeout.connect(self._reposition_strip)
        bar.layout_updated.connect(self._schedule_reposition)
        bar.more_requested.connect(lambda: self._input_context.show_next_page())
        bar.chip_clicked.connect(self.commit_candidate)
        bar.chip_hovered.connect(self._on_chip_hovered)
        bar.hover_changed.connect(self._report_hover)
        bar.menu_requested.connect(self._show_context_menu)
        self.attach_editor(editor)

    def attach_editor(self, editor: Editor) -> None:
        """Disconnect from the previous editor's input context, and connect to that of `editor`."""
        self._input_context.set_hover(is_hovered=False)
        delete(self._connection_scope)
        self._editor = editor
        self._input_context = editor.input_context
        self._connection_scope = QObject(self)
        self._last_revision = editor.document().revision()
        self._last_cursor_position = editor.textCursor().position()
        editor.installEventFilter(self)
        editor.verticalScrollBar().valueChanged.connect(
            self._schedule_reposition, Qt.ConnectionType.UniqueConnection
        )
        connect_scoped(
            self._connection_scope, self._input_context.candidates_changed, self.show_candidates
        )
        self.show_candidates(self._input_context.candidates)

    def show_candidates(self, candidates: CandidateList) -> None:
        preferences = self._services.settings.values
        self._bar.show_candidates(candidates)
        self._reposition_strip()
        self._schedule_reposition()
        self._editor.set_ghost_text(candidates.ghost_text if preferences.ghost_text else "")
        if preferences.announce_candidates and QAccessible.isActive():
            self._schedule_announcement(candidates)

    def commit_candidate(self, slot: int) -> None:
        self._apply_edit(self._input_context.commit_candidate(slot))

    def speak_candidate(self, slot: int | None) -> None:
        if word := self._input_context.candidates.get_word(slot):
            self._services.speech.speak_text(word)

    def get_announcement(self) -> str:
        return format_announcement(self._input_context.candidates, self._services.settings.values)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        event_type = event.type()
        if event_type == QEvent.Type.Resize:
            self._schedule_reposition()
        is_key_press = event_type == QEvent.Type.KeyPress and watched is self._editor
        return is_key_press and isinstance(event, QKeyEvent) and self._handle_key_press(event)

    def _handle_key_press(self, event: QKeyEvent) -> bool:
        """Run the action that is bound to the key, and return whether `event` was consumed.

        Shift plus the key of a candidate speaks that candidate instead of committing it.
        """
        preferences = self._services.settings.values
        is_printable = bool(event.text()) and event.text().isprintable()
        if action := find_bound_action(event, preferences):
            key_binding = preferences.get_key_binding(action)
            has_command_modifier = "+" in key_binding.removeprefix("Shift+")[:-1]
            is_handled, edit = self._input_context.handle_action(
                action,
                is_character=is_printable and not has_command_modifier,
                is_repeat=event.isAutoRepeat(),
            )
            if is_handled:
                if action == KeyAction.HIDE:
                    self._services.speech.stop()
                elif action in _PAGING_AND_SELECTION_ACTIONS and preferences.speak_on_hover:
                    self.speak_candidate(self._input_context.candidates.best_slot)
            self._apply_edit(edit)
            return is_handled
        if is_printable or event.key() in _ARROW_KEYS:  # Shift+arrow must extend the selection.
            return False
        unshifted_action = find_bound_action(event, preferences, Qt.KeyboardModifier.ShiftModifier)
        slot = None
        if unshifted_action and unshifted_action != KeyAction.COMMIT_SELECTED:
            slot = self._input_context.get_action_slot(unshifted_action)
        if not event.isAutoRepeat():
            self.speak_candidate(slot)
        return slot is not None

    def _apply_edit(self, edit: TextEdit | None) -> None:
        if edit:
            self._editor.apply_edit(edit)
            self._editor.setFocus()
            self.keystrokes_saved.emit(edit.keystrokes_saved)

    def _schedule_reposition(self) -> None:
        if self._bar.strip.is_floating:
            self._reposition_timer.start()

    def _reposition_strip(self) -> None:
        """Align a floating strip with the start of the current word, so typing does not move it."""
        strip = self._bar.strip
        if not strip.is_floating:
            return
        editor = self._editor
        viewport = editor.viewport()
        word_start = editor.textCursor()
        line_rect = editor.cursorRect()
        prefix_length = count_utf16_units(self._input_context.candidates.prefix)
        word_start.setPosition(max(word_start.position() - prefix_length, 0))
        line_rect.moveLeft(min(editor.cursorRect(word_start).left(), line_rect.left()))
        viewport_origin = strip.mapToParent(strip.mapFromGlobal(viewport.mapToGlobal(QPoint())))
        viewport_rect = QRect(viewport_origin, viewport.size())
        line_rect.translate(viewport_rect.topLeft())
        is_line_visible = viewport_rect.top() <= line_rect.center().y() <= viewport_rect.bottom()
        self._bar.move_to_line(line_rect if is_line_visible else None, viewport_rect)

    def _report_hover(self, is_hovered: bool) -> None:
        self._input_context.set_hover(
            is_hovered=is_hovered or self._is_menu_open, slot=self._bar.get_hovered_slot()
        )

    def _on_chip_hovered(self, slot: int) -> None:
        self._input_context.set_hover(is_hovered=True, slot=slot)
        if self._services.settings.values.speak_on_hover:
            self.speak_candidate(slot)

    def _show_context_menu(self, slot: int, position: QPoint) -> None:
        menu = QMenu(self._bar)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("&Speak", lambda: self.speak_candidate(slot))
        if slot != PHRASE_SLOT and (word := self._input_context.candidates.get_word(slot)):
            menu.addAction(
                "&Don’t suggest this",
                lambda: self._services.model_manager.set_word_status(word, EntryStatus.BLOCKED),
            )
        menu.aboutToHide.connect(self._on_menu_hidden)
        self._is_menu_open = True
        self._report_hover(is_hovered=True)
        menu.popup(position)

    def _on_menu_hidden(self) -> None:
        self._is_menu_open = False
        self._report_hover(self._bar.strip.underMouse())

    def _schedule_announcement(self, candidates: CandidateList) -> None:
        """Schedule an announcement after an edit or navigation, and cancel it after a cursor move.

        After a cursor move, it would interrupt the screen reader's output of the current line.
        """
        revision = self._editor.document().revision()
        cursor_position = self._editor.textCursor().position()
        if candidates.is_navigating:
            self._announcement_timer.start(0)
        elif revision != self._last_revision:
            self._announcement_timer.start(_ANNOUNCEMENT_DELAY_MS)
        elif cursor_position != self._last_cursor_position:
            self._announcement_timer.stop()
        self._last_revision = revision
        self._last_cursor_position = cursor_position

    def _announce_candidates(self) -> None:
        if self._editor.hasFocus() and (message := self.get_announcement()):
            announce_message(self._editor, message)
