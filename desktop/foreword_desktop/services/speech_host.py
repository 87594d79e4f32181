"""Text-to-speech with the system's voices, through QTextToSpeech. Calls can block for seconds."""

import html
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, QObject, Qt, QTimer

from foreword_desktop.services import speech_protocol
from foreword_desktop.services.voice_selection import filter_voice_names, select_default_voice

if TYPE_CHECKING:
    from PySide6.QtTextToSpeech import QTextToSpeech, QVoice

_INSTALL_HINTS_BY_PLATFORM = {
    "win32": "Add one in Windows' Settings, under Time & language, Speech.",
    "darwin": "Add one in System Settings, under Accessibility.",
}
NO_VOICE_MESSAGE = (
    "No voice is installed, so Foreword cannot speak. "
    + _INSTALL_HINTS_BY_PLATFORM.get(
        sys.platform, "On Linux, install speech-dispatcher and espeak-ng."
    )
)
DEFAULT_PLUGINS = ("winrt", "sapi") if sys.platform == "win32" else ("",)
"""Speech plug-ins to load. "" selects Qt's default.

On Windows the default is WinRT alone, which lacks third-party voices.
"""
_STOP_TIMEOUT_MS = 1000

type _VoicesByName = dict[str, tuple[QTextToSpeech, QVoice]]


class SpeechHost(QObject):
    """Executes speech requests, one utterance at a time.

    Engines report state changes asynchronously, so each utterance is queued until the previous one
    has ended.
    """

    def __init__(
        self, plugin: str, send_reply: Callable[[speech_protocol.SpeechReply], object]
    ) -> None:
        """`plugin` names one of Qt's speech plug-ins. If it is empty, DEFAULT_PLUGINS are used."""
        super().__init__()
        self._plugins = (plugin,) if plugin else DEFAULT_PLUGINS
        self._send_reply = send_reply
        self._voices_by_locale: dict[str, _VoicesByName] = {}
        self._queued_request: speech_protocol.SpeakRequest | None = None
        self._active_engine: QTextToSpeech | None = None
        self._generation = 0
        self._escaped_text = ""
        self._is_stopping = False
        self._stop_timer = QTimer(self, singleShot=True, interval=_STOP_TIMEOUT_MS)
        self._stop_timer.timeout.connect(self._finish_utterance)

    @cached_property
    def engines(self) -> list[QTextToSpeech]:
        """The speech engines that have at least one voice, loaded on first access."""
        engines = [engine for plugin in self._plugins if (engine := load_engine(plugin, self))]
        for engine in engines:
            connection_type = Qt.ConnectionType.QueuedConnection
            engine.stateChanged.connect(self._handle_state_change, connection_type)
            engine.sayingWord.connect(self._handle_word_boundary, connection_type)
        return engines

    def submit_request(self, request: speech_protocol.SpeechRequest) -> None:
        if isinstance(request, speech_protocol.StopSpeechRequest):
            self._stop_speaking()
            return
        if not (voices := self._get_voices(request.locale)):
            # Invalidate the cache, because a voice may be installed before the next request.
            del self.engines
        if isinstance(request, speech_protocol.ListVoicesRequest):
            self._send_reply(speech_protocol.VoiceListReply(request.locale, list(voices)))
        elif not voices:
            self._send_reply(speech_protocol.SpeechErrorReply(NO_VOICE_MESSAGE))
        else:
            prefix = f"{self._queued_request.text} " if self._queued_request else ""
            self._queued_request = request._replace(text=prefix + request.text)
            if not self._active_engine:
                self._speak_queued_request()

    def close(self) -> None:
        self._stop_speaking()

    def _stop_speaking(self) -> None:
        self._queued_request = None
        if self._active_engine and not self._is_stopping:
            self._is_stopping = True
            self._stop_timer.start()
            self._active_engine.stop()

    def _speak_queued_request(self) -> None:
        request = self._queued_request
        self._queued_request = None
        if not (request and request.text.strip()):
            return
        voices = self._get_voices(request.locale)
        engine, voice = voices.get(request.voice_name) or next(iter(voices.values()))
        if voice != engine.voice():
            engine.setVoice(voice)
        engine.setRate(request.rate)
        self._active_engine = engine
        self._generation = request.generation
        # Qt passes the text to SAPI inside XML, without escaping it.
        is_xml = engine.engine() == "sapi"
        self._escaped_text = html.escape(request.text, quote=False) if is_xml else ""
        engine.say(self._escaped_text or request.text)

    def _get_voices(self, locale: str) -> _VoicesByName:
        if not self._voices_by_locale.get(locale):
            self._voices_by_locale[locale] = _find_voices(self.engines, locale)
        return self._voices_by_locale[locale]

    def _handle_state_change(self, state: QTextToSpeech.State) -> None:
        if not (engine := self._active_engine) or self.sender() is not engine:
            return
        if state == engine.State.Speaking and self._is_stopping:
            # The first stop call came before the engine had started speaking, and had no effect.
            engine.stop()
        elif state == engine.State.Ready:
            self._finish_utterance()
        elif state == engine.State.Error:
            self._stop_speaking()
            message = f"Foreword could not speak: {engine.errorString()}"
            self._send_reply(speech_protocol.SpeechErrorReply(message))

    def _finish_utterance(self) -> None:
        self._stop_timer.stop()
        was_stopped = self._is_stopping
        self._active_engine = None
        self._is_stopping = False
        if self._queued_request:
            self._speak_queued_request()
        elif not was_stopped:
            self._send_reply(speech_protocol.SpeechFinishedReply(self._generation))

    def _handle_word_boundary(self, _word: str, _utterance: int, start: int, length: int) -> None:
        end = start + length
        if self._escaped_text:
            start, end = (_unescape_offset(self._escaped_text, offset) for offset in (start, end))
        if not self._is_stopping:
            self._send_reply(
                speech_protocol.WordBoundaryReply(self._generation, start, end - start)
            )


def load_engine(plugin: str, parent: QObject) -> QTextToSpeech | None:
    """Return an engine for Qt's speech `plugin`, or None if it has no voices."""
    try:
        # Deferred import: the module is slow to load and needs system libraries.
        from PySide6.QtTextToSpeech import QTextToSpeech
    except ImportError:
        return None
    engine = QTextToSpeech(plugin, parent)
    has_voices = engine.state() != QTextToSpeech.State.Error and engine.availableLocales()
    if not has_voices or (engine.engine() == "mock" and not plugin):
        engine.deleteLater()
        return None
    return engine


def _find_voices(engines: list[QTextToSpeech], locale: str) -> _VoicesByName:
    """Return the voices for `locale` by name, the default voice first.

    If no engine supports the language, return the voices of each engine's current locale.
    """
    requested_locale = QLocale(locale)
    matching_engines = []
    for engine in engines:
        locales = [
            available
            for available in engine.availableLocales()
            if available.language() == requested_locale.language()
        ]
        if locales:
            engine.setLocale(requested_locale if requested_locale in locales else locales[0])
            matching_engines.append(engine)
    if not (engines := matching_engines or engines):
        return {}
    voices: _VoicesByName = {}
    for engine in engines:
        for voice in engine.availableVoices():
            voices.setdefault(voice.name(), (engine, voice))
    default_name = select_default_voice(locale, list(voices), engines[0].voice().name())
    names = filter_voice_names(list(voices), default_name)
    return {name: voices[name] for name in names if name in voices}


def _unescape_offset(escaped_text: str, offset: int) -> int:
    """Convert a UTF-16 `offset` in `escaped_text` to the offset in the unescaped text."""
    prefix_bytes = escaped_text.encode("utf-16-le", "surrogatepass")[: 2 * offset]
    prefix = prefix_bytes.decode("utf-16-le", "surrogatepass")
    return offset - (len(prefix) - len(html.unescape(prefix)))
