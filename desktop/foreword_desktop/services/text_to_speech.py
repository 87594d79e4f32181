"""The text-to-speech service. On Linux, none of its calls blocks on the speech engine."""

import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from foreword.engine.engine import Engine
from foreword.settings import SPEECH_RATE_BOUNDS
from foreword_desktop.services import speech_protocol
from foreword_desktop.services.voice_selection import get_speech_locale

if TYPE_CHECKING:
    from foreword_desktop.services.speech_host import SpeechHost
    from foreword_desktop.services.speech_process import SpeechProcess

_PROCESS_EXITED_MESSAGE = "Foreword could not speak: the system's voice stopped unexpectedly."


class SpeechService(QObject):
    error_occurred = Signal(str)
    voices_listed = Signal()
    word_started = Signal(int, int)
    """Emitted with a word's start and length in the utterance, in UTF-16 units.

    Some speech engines never report word boundaries.
    """
    finished = Signal()
    interrupted = Signal()
    """Emitted when `stop`, another utterance or an error ends the current utterance."""
    _reply_received = Signal(object)

    def __init__(self, engine: Engine, plugin_name: str = "") -> None:
        """`plugin_name` names a Qt speech plug-in. If it is empty, the platform's are used."""
        super().__init__()
        self._model_selection = engine.model_selection
        self._settings = engine.settings
        self.plugin_name = plugin_name
        self.uses_process = sys.platform == "linux"
        self.host: SpeechHost | SpeechProcess | None = None
        self._voice_names_by_locale: dict[str, list[str]] = {}
        self._generation = 0
        self._reply_received.connect(self._handle_reply, Qt.ConnectionType.QueuedConnection)

    @property
    def locale(self) -> str:
        return get_speech_locale(self._model_selection.language, self._model_selection.spelling)

    @property
    def is_ready(self) -> bool:
        """Whether voices are loaded, so that an utterance would start without delay."""
        return any(self._voice_names_by_locale.values())

    def load_voices(self) -> None:
        """Start loading the voices for `locale`. `voices_listed` is emitted on completion."""
        self._submit_request(speech_protocol.ListVoicesRequest(self.locale))

    def get_voice_names(self) -> list[str] | None:
        """Return the voice names for `locale`, the default first, or None if not yet loaded."""
        return self._voice_names_by_locale.get(self.locale)

    def get_selected_voice(self) -> str:
        names = self.get_voice_names() or []
        selected_name = self._settings.values.voices.get(self.locale, "")
        return selected_name if selected_name in names else next(iter(names), "")

    def speak_text(self, text: str, enqueue: bool = False) -> None:
        """Speak `text`, interrupting the current utterance unless `enqueue` is true."""
        if not enqueue:
            self.stop()
        preferences = self._settings.values
        locale = self.locale
        rate = preferences.speech_rate / SPEECH_RATE_BOUNDS.maximum
        voice_name = preferences.voices.get(locale, "")
        self._submit_request(
            speech_protocol.SpeakRequest(text, locale, voice_name, rate, self._generation)
        )
        if locale not in self._voice_names_by_locale:
            self.load_voices()

    def stop(self) -> None:
        self._generation += 1
        if self.host:
            self.host.submit_request(speech_protocol.StopSpeechRequest())
        self.interrupted.emit()

    def close(self) -> None:
        if self.host:
            self.host.close()
        self.host = None
        self._voice_names_by_locale = {}

    def _submit_request(self, request: speech_protocol.SpeechRequest) -> None:
        if self.host is None:
            # Deferred imports: most sessions never speak.
            from foreword_desktop.services.speech_host import SpeechHost
            from foreword_desktop.services.speech_process import SpeechProcess

            if self.uses_process:
                self.host = SpeechProcess(self.plugin_name, self._handle_reply)
            else:
                # The signal is queued, so that no reply arrives during the call that caused it.
                self.host = SpeechHost(self.plugin_name, self._reply_received.emit)
        self.host.submit_request(request)

    def _handle_reply(self, reply: speech_protocol.SpeechReply | None) -> None:
        match reply:
            case speech_protocol.VoiceListReply(locale, names):
                self._voice_names_by_locale[locale] = names
                self.voices_listed.emit()
            case speech_protocol.WordBoundaryReply(self._generation, start, length):
                self.word_started.emit(start, length)
            case speech_protocol.SpeechFinishedReply(self._generation):
                self.finished.emit()
            case speech_protocol.SpeechErrorReply(message):
                self.interrupted.emit()
                self.error_occurred.emit(message)
            case None:
                # After `close`, the next request starts a new process.
                self.close()
                self._handle_reply(speech_protocol.SpeechErrorReply(_PROCESS_EXITED_MESSAGE))
