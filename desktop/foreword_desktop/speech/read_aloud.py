"""Reads a document aloud sentence by sentence, and highlights the current sentence and word."""

import re
from bisect import bisect_left
from collections.abc import Callable, Generator
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from foreword.concurrency.event_loop import Timer
from foreword.settings import SPEECH_RATE_BOUNDS
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.key_bindings import remove_modifiers
from foreword_desktop.speech.scrolling import scroll_to_span
from foreword_desktop.speech.sentence_cursor import SentenceCursor

_SENTENCE_OPACITY = 0.22
_CLAUSE_END_PATTERN = re.compile(r"[,;:–—]\s+")
_PUNCTUATION_PATTERN = re.compile(r"[,;:–—()“”\"]")
_TERMINATED_PATTERN = re.compile(r"[.!?…][\"”’')\]]*$")
_MIN_RUN_ON_WORDS = 6
"""Minimum number of consecutive words without punctuation in which sentence breaks are sought."""
_MIN_TERMINATED_RUN_ON_WORDS = 20
"""The same minimum for a sentence that has final punctuation."""


class ReadAloudController(QObject):
    """Controls read-aloud playback. An edit, a cursor move or a tab switch stops it."""

    state_changed = Signal()

    def __init__(self, services: ServiceContainer, parent: QObject) -> None:
        super().__init__(parent)
        self._services = services
        self._speech = services.speech
        self._editor: Editor | None = None
        self._sentence_cursor: SentenceCursor | None = None
        self._initial_editor_state: tuple[int, ...] = ()
        self.is_paused = False
        self._is_self_interrupting = False
        self._utterance_start = 0
        """Index in the sentence at which the utterance starts."""
        self._utterance_end = 0
        """Index in the sentence at which the utterance ends."""
        self._word_start = 0
        """Index in the sentence of the most recently spoken word."""
        self._break_search: Generator[None, None, list[int]] | None = None
        self._break_search_timer = Timer(services.loop, self._advance_break_search)
        self._speech.word_started.connect(self._handle_word_boundary)
        self._speech.finished.connect(self._handle_utterance_finished)
        self._speech.interrupted.connect(self._handle_interruption)

    @property
    def is_active(self) -> bool:
        return self._sentence_cursor is not None

    def start(self, editor: Editor, from_start: bool = False) -> None:
        """Read the selection, or else from the sentence at the cursor to the end.

        Reading begins at the start of the document if `from_start` is true, or if no text follows
        the cursor.
        """
        self.stop()
        cursor = editor.textCursor()
        document_range = range(editor.document().characterCount())
        reading_range = range(cursor.selectionStart(), cursor.selectionEnd()) or document_range
        from_start |= cursor.hasSelection() or not editor.get_text_after().strip()
        sentence_cursor = SentenceCursor(
            editor, self._services.model_selection.abbreviations, reading_range
        )
        is_at_cursor = not from_start and sentence_cursor.seek_position(cursor.position())
        if is_at_cursor or sentence_cursor.seek_position(reading_range.start):
            cursor.clearSelection()  # A selection would hide the highlight.
            editor.setTextCursor(cursor)
            self._editor = editor
            self._sentence_cursor = sentence_cursor
            self._word_start = 0
            editor.installEventFilter(self)
            editor.text_or_cursor_changed.connect(self._handle_editor_change)
            self._initial_editor_state = _get_editor_state(editor)
            self._speak_utterance()

    def toggle_pause(self) -> None:
        """Pause by stopping the utterance, or resume from the most recently spoken word.

        The engine's own pause is not used, because it takes effect only at the end of the sentence
        and blocks other speech.
        """
        if self.is_paused:
            self._speak_utterance()
        elif self.is_active:
            self.is_paused = True
            self._break_search_timer.stop()
            self._run_self_interruption(self._speech.stop)
            self.state_changed.emit()

    def skip_sentence(self, direction: int) -> None:
        """Move one sentence back (`direction` -1) or forward (1).

        Moving back from the first sentence repeats it.
        """
        if self._sentence_cursor and (
            self._sentence_cursor.move_by_sentence(direction) or direction < 0
        ):
            self._word_start = 0
            self._speak_utterance()

    def adjust_rate(self, delta: int) -> None:
        settings = self._services.settings
        settings.save_values(
            speech_rate=SPEECH_RATE_BOUNDS.clamp_value(settings.values.speech_rate + delta)
        )
        self.apply_settings()

    def apply_settings(self) -> None:
        """Restart the utterance, so that a new voice or speech rate takes effect."""
        if self.is_active and not self.is_paused:
            self._speak_utterance()
        self.state_changed.emit()

    def stop(self) -> None:
        if self.is_active:
            self._run_self_interruption(self._speech.stop)
            self._end_playback()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        handlers = {
            Qt.Key.Key_Space: self.toggle_pause,
            Qt.Key.Key_Left: lambda: self.skip_sentence(-1),
            Qt.Key.Key_Right: lambda: self.skip_sentence(1),
            Qt.Key.Key_Up: lambda: self.adjust_rate(1),
            Qt.Key.Key_Down: lambda: self.adjust_rate(-1),
            Qt.Key.Key_Escape: self.stop,
            Qt.Key.Key_Return: self._stop_at_current_word,
        }
        is_unmodified = not remove_modifiers(event.modifiers(), Qt.KeyboardModifier.KeypadModifier)
        handler = handlers.get(Qt.Key(event.key())) if is_unmodified else None
        if handler and not event.isAutoRepeat():
            handler()
        return handler is not None

    def _stop_at_current_word(self) -> None:
        if self._editor and self._sentence_cursor:
            editor = self._editor
            position, _ = self._sentence_cursor.get_document_span(
                self._word_start, self._word_start + 1
            )
            self.stop()
            editor.setTextCursor(create_selection(editor.document(), position, position))

    def _speak_utterance(self) -> None:
        """Speak the current sentence from `_word_start`. A possible run-on is split first."""
        self._break_search_timer.stop()
        if self._editor and self._sentence_cursor:
            self.is_paused = False
            sentence = self._sentence_cursor.sentence
            if not self._sentence_cursor.is_split and _may_be_run_on(sentence):
                self._run_self_interruption(self._speech.stop)
                predictor = self._editor.input_context.model_selection.predictor
                self._break_search = predictor.components.proofreader.find_sentence_breaks(sentence)
                self._break_search_timer.start(0)
                self.state_changed.emit()
                return
            self._utterance_start = self._word_start
            self.state_changed.emit()
            # Process the pending layout first: showing the playback bar shrinks the viewport.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            self._update_highlight(None)
            self._utterance_end = _scroll_to_utterance(
                self._editor, self._sentence_cursor, self._word_start
            )
            utterance = self._sentence_cursor.sentence[self._word_start : self._utterance_end]
            self._run_self_interruption(partial(self._speech.speak_text, utterance))

    def _advance_break_search(self) -> None:
        if self._break_search and self._sentence_cursor:
            try:
                next(self._break_search)
            except StopIteration as stop:
                self._sentence_cursor.split_sentence(stop.value)
                self._speak_utterance()
            else:
                self._break_search_timer.start(0)

    def _run_self_interruption(self, interrupt: Callable[[], None]) -> None:
        """Call `interrupt`, ignoring the `interrupted` signal that it causes."""
        self._is_self_interrupting = True
        interrupt()
        self._is_self_interrupting = False

    def _end_playback(self) -> None:
        self._break_search_timer.stop()
        self._break_search = None
        if editor := self._editor:
            editor.removeEventFilter(self)
            editor.text_or_cursor_changed.disconnect(self._handle_editor_change)
            editor.setExtraSelections([])
        self._editor = None
        self._sentence_cursor = None
        self.is_paused = False
        self.state_changed.emit()

    def _handle_editor_change(self) -> None:
        # The signal is also emitted for restyling, which leaves the editor state unchanged.
        if self._editor and _get_editor_state(self._editor) != self._initial_editor_state:
            self.stop()

    def _handle_word_boundary(self, start: int, length: int) -> None:
        if self._sentence_cursor and not self.is_paused:
            utterance_bytes = self._sentence_cursor.sentence[self._utterance_start :].encode(
                "utf-16-le", "surrogatepass"
            )
            start_index, end_index = (
                self._utterance_start
                + len(utterance_bytes[: 2 * offset].decode("utf-16-le", "surrogatepass"))
                for offset in (start, start + length)
            )
            if start_index < end_index:
                self._word_start = start_index
                self._update_highlight(
                    self._sentence_cursor.get_document_span(start_index, end_index)
                )

    def _handle_utterance_finished(self) -> None:
        if self._sentence_cursor and not self.is_paused:
            if self._utterance_end < len(self._sentence_cursor.sentence):
                self._word_start = self._utterance_end
                self._speak_utterance()
            elif self._sentence_cursor.move_by_sentence(1):
                self._word_start = 0
                self._speak_utterance()
            else:
                self._end_playback()

    def _handle_interruption(self) -> None:
        if self.is_active and not self._is_self_interrupting:
            self._end_playback()

    def _update_highlight(self, word_span: tuple[int, int] | None) -> None:
        if not (self._editor and self._sentence_cursor):
            return
        theme = self._services.theme_manager.theme
        document = self._editor.document()
        sentence_span = self._sentence_cursor.get_document_span(
            0, len(self._sentence_cursor.sentence)
        )
        sentence_color = QColor(theme.accent_color)
        sentence_color.setAlphaF(_SENTENCE_OPACITY)
        highlights = [
            _create_highlight(
                create_selection(document, *sentence_span), sentence_color, theme.text_color
            )
        ]
        if word_span:
            word_cursor = create_selection(document, *word_span)
            highlights.append(
                _create_highlight(word_cursor, QColor(theme.accent_color), theme.on_accent_color)
            )
        self._editor.setExtraSelections(highlights)
        if word_span:
            scroll_to_span(self._editor, *word_span)


def _may_be_run_on(sentence: str) -> bool:
    """Return whether `sentence` has enough unpunctuated words to search it for sentence breaks."""
    is_terminated = _TERMINATED_PATTERN.search(sentence)
    min_word_count = _MIN_TERMINATED_RUN_ON_WORDS if is_terminated else _MIN_RUN_ON_WORDS
    return any(len(run.split()) >= min_word_count for run in _PUNCTUATION_PATTERN.split(sentence))


def _scroll_to_utterance(editor: Editor, sentence_cursor: SentenceCursor, start_index: int) -> int:
    """Scroll to the sentence from `start_index`, and return the end index of the utterance.

    Some voices report no word boundaries, so a sentence taller than the viewport is split into
    utterances that each fit in it.
    """
    sentence = sentence_cursor.sentence
    start, end = sentence_cursor.get_document_span(start_index, len(sentence))
    if (visible_end := scroll_to_span(editor, start, end)) == end:
        return len(sentence)
    visible_end_index = bisect_left(
        range(len(sentence)),
        visible_end,
        key=lambda index: sentence_cursor.get_document_span(index, index + 1)[0],
    )
    clause_ends = _CLAUSE_END_PATTERN.finditer(
        sentence, (start_index + visible_end_index) // 2, visible_end_index
    )
    end_index = max((match.end() for match in clause_ends), default=visible_end_index)
    return end_index if end_index > start_index else len(sentence)


def _get_editor_state(editor: Editor) -> tuple[int, ...]:
    """Return a snapshot that changes whenever the text is edited or the cursor moves."""
    cursor = editor.textCursor()
    document = editor.document()
    return (
        cursor.position(),
        cursor.anchor(),
        document.characterCount(),
        document.availableUndoSteps(),
    )


def _create_highlight(
    cursor: QTextCursor, background: QColor, foreground: str
) -> QTextEdit.ExtraSelection:
    highlight = QTextEdit.ExtraSelection()
    highlight.cursor = cursor
    highlight.format.setBackground(background)
    highlight.format.setForeground(QColor(foreground))
    return highlight
