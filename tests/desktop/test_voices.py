"""Tests of the speech worker process on Linux, and of the WinRT and SAPI engines on Windows."""

import os
import signal
import sys

import pytest
from PySide6.QtCore import QObject
from PySide6.QtTextToSpeech import QTextToSpeech

from foreword_desktop.services import speech_host, speech_protocol
from foreword_desktop.speech.playback_bar import PlaybackBar

TIMEOUT_MS = 60_000
requires_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="the speech worker process is used only on Linux"
)


@pytest.fixture
def speech_service(editor_driver):
    editor_driver.services.speech.plugin_name = "mock"
    editor_driver.services.settings.save_values(speech_rate=10)
    return editor_driver.services.speech


@requires_linux
def test_window_stays_responsive_while_the_speech_worker_is_suspended(
    editor_driver, speech_service, qtbot
):
    speech_service.load_voices()
    os.kill(speech_service.host.worker.process.pid, signal.SIGSTOP)
    speech_service.speak_text("more than a pipe holds " * 50_000)
    editor_driver.type_text("We left. She came.")
    editor_driver.press_keys("Ctrl+R")
    playback_bar = editor_driver.window.findChild(PlaybackBar)
    words = []
    assert playback_bar.isVisible()
    assert playback_bar.voice_combo_box.placeholderText() == "Finding voices…"

    def record_highlighted_word(*_):
        _sentence, word = editor_driver.editor.extraSelections()
        words.append(word.cursor.selectedText())

    speech_service.word_started.connect(record_highlighted_word)
    os.kill(speech_service.host.worker.process.pid, signal.SIGCONT)
    qtbot.waitUntil(playback_bar.isHidden, timeout=TIMEOUT_MS)
    assert words == ["We", "left", "She", "came"]
    assert playback_bar.voice_combo_box.currentText() == speech_service.get_selected_voice() != ""


@requires_linux
def test_crashed_speech_worker_is_reported_and_restarted(editor_driver, speech_service, qtbot):
    editor_driver.load_with_cursor("Hello.|")
    editor_driver.press_keys("Ctrl+R")
    speech_service.host.worker.process.kill()
    qtbot.waitUntil(
        lambda: "stopped unexpectedly" in editor_driver.notification_text, timeout=TIMEOUT_MS
    )
    assert editor_driver.window.findChild(PlaybackBar).isHidden()
    with qtbot.waitSignal(speech_service.finished, timeout=TIMEOUT_MS):
        speech_service.speak_text("Again")
    process = speech_service.host.worker.process
    speech_service.close()
    assert not process.is_alive()


class FakeWindowsSpeechEngine(QTextToSpeech):
    """Qt's mock engine, which reports `plugin` as its name and exposes one of its two voices."""

    def __init__(self, plugin, parent: QObject):
        super().__init__("mock", parent)
        self.plugin = plugin
        self.utterances = []

    def engine(self):
        return self.plugin

    def availableVoices(self):
        voice_index = 1 if self.plugin == "sapi" else 0
        return [super().availableVoices()[voice_index]]

    def say(self, text):
        self.utterances.append(text)
        super().say(text)


def test_sapi_voices_are_listed_and_receive_escaped_text(qtbot, monkeypatch):
    monkeypatch.setattr(speech_host, "DEFAULT_PLUGINS", ("winrt", "sapi"))
    monkeypatch.setattr(speech_host, "load_engine", FakeWindowsSpeechEngine)
    replies = []
    text = "So 1 < 2 & <silence/> ends"
    host = speech_host.SpeechHost("", replies.append)
    host.submit_request(speech_protocol.ListVoicesRequest("en_GB"))
    winrt, sapi = host.engines
    voice_names = [engine.availableVoices()[0].name() for engine in host.engines]
    assert replies == [speech_protocol.VoiceListReply("en_GB", voice_names)]
    for generation, name in enumerate(voice_names):
        host.submit_request(speech_protocol.SpeakRequest(text, "en_GB", name, 1, generation))
        qtbot.waitUntil(
            lambda expected_generation=generation: (
                replies[-1] == speech_protocol.SpeechFinishedReply(expected_generation)
            )
        )
        _, start, length = replies[-2]
        assert text[start : start + length] == "ends"
    assert winrt.utterances == [text]
    assert sapi.utterances == ["So 1 &lt; 2 &amp; &lt;silence/&gt; ends"]
