"""Speaks each word or sentence as the user completes it, if the echo settings are enabled."""

from PySide6.QtCore import QObject, QTimer

from foreword.editing.speech_units import get_completed_sentence, get_completed_word
from foreword.engine.input_context import InsertionEvent
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped

_VOICE_PRELOAD_DELAY_MS = 300
"""Delay before the voices are loaded, so that the window is painted first."""
_CONTEXT_CHARS = 2000


class TypingEcho(QObject):
    """Typing echo for one editor. Deleting the object disconnects it."""

    def __init__(self, editor: Editor, services: ServiceContainer, parent: QObject) -> None:
        super().__init__(parent)
        self._editor = editor
        self._services = services
        connect_scoped(self, editor.input_context.text_inserted, self._handle_insertion)
        preferences = services.settings.values
        # Preload the voices, so that no keystroke has to wait for them.
        if preferences.echo_words or preferences.echo_sentences:
            QTimer.singleShot(_VOICE_PRELOAD_DELAY_MS, self, services.speech.load_voices)

    def _handle_insertion(self, insertion: InsertionEvent) -> None:
        preferences = self._services.settings.values
        speech = self._services.speech
        if not (preferences.echo_words or preferences.echo_sentences) or not speech.is_ready:
            return
        old_text, new_text = (
            self._editor.to_plain_text_map(text[-_CONTEXT_CHARS:]).text
            for text in (insertion.old_text, insertion.new_text)
        )
        abbreviations = self._services.model_selection.abbreviations
        if preferences.echo_sentences and (
            sentence := get_completed_sentence(old_text, new_text, abbreviations)
        ):
            speech.speak_text(sentence)
        elif preferences.echo_words and (
            word := insertion.candidate or get_completed_word(old_text, new_text)
        ):
            speech.speak_text(word, enqueue=True)
