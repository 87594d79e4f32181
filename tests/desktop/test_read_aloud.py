import re

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from foreword.proofreading.english_proofreader import EnglishProofreader
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.services.voice_selection import (
    filter_voice_names,
    get_speech_locale,
    select_default_voice,
)
from foreword_desktop.speech.controls import VoiceComboBox
from foreword_desktop.speech.playback_bar import PlaybackBar
from support.editor_driver import click_button
from support.voices import start_mock_voice

SAMPLE_TEXT = "😀 I met Dr. Lee. She came.\n\n---\nWe left early today."
ESPEAK_VOICE_NAMES = [
    f"English ({accent}){variant}"
    for accent in ("Caribbean", "America, New York City", "America")
    for variant in ("", "+Annie")
]


@pytest.fixture
def mock_engine(editor_driver):
    return start_mock_voice(editor_driver)


@pytest.fixture
def spoken_texts(editor_driver, mock_engine):
    """Return a list that records the text of each `say` call on the mock speech engine."""
    editor_driver.services.settings.save_values(speech_rate=10)
    texts = []
    original_say = mock_engine.say

    def record_utterance(text):
        texts.append(text)
        original_say(text)

    mock_engine.say = record_utterance
    return texts


@pytest.fixture
def playback_bar(editor_driver):
    return editor_driver.window.findChild(PlaybackBar)


def get_highlighted_texts(driver):
    return [selection.cursor.selectedText() for selection in driver.editor.extraSelections()]


def collect_highlighted_words(driver, playback_bar):
    """Wait until playback ends, and return the words that were highlighted, in order."""
    words = []
    driver.services.speech.word_started.connect(
        lambda *_: words.append(get_highlighted_texts(driver)[-1])
    )
    driver.qtbot.waitUntil(playback_bar.isHidden)
    return words


def test_playback_highlights_each_word_without_modifying_the_document(
    editor_driver, spoken_texts, playback_bar
):
    editor_driver.load_with_cursor(SAMPLE_TEXT + "|")
    editor_driver.press_keys("Ctrl+R")
    assert playback_bar.isVisible()
    assert get_highlighted_texts(editor_driver) == ["😀 I met Dr. Lee."]
    assert " ".join(collect_highlighted_words(editor_driver, playback_bar)).endswith(
        "I met Dr Lee She came We left early today"
    )
    assert spoken_texts == ["😀 I met Dr. Lee.", "She came.", "We left early today."]
    assert editor_driver.text_with_cursor == SAMPLE_TEXT + "|"
    assert get_highlighted_texts(editor_driver) == []


def test_pause_seek_and_rate_controls_need_no_modifier_keys(
    editor_driver, mock_engine, spoken_texts, playback_bar, qtbot
):
    editor_driver.services.settings.save_values(speech_rate=0)
    editor_driver.load_with_cursor(SAMPLE_TEXT.replace("came", "ca|me"))
    editor_driver.press_keys("Ctrl+R", "Right", "Right")
    qtbot.waitUntil(lambda: get_highlighted_texts(editor_driver)[-1] == "left")
    editor_driver.press_keys("Space")
    qtbot.wait(300)
    assert get_highlighted_texts(editor_driver) == ["We left early today.", "left"]
    assert playback_bar.pause_button.text() == "Resume"
    editor_driver.press_keys("Up")
    click_button(playback_bar, "Resume")
    qtbot.waitUntil(lambda: get_highlighted_texts(editor_driver)[-1] == "early")
    assert spoken_texts[-1] == "left early today."
    assert mock_engine.rate() == 0.1
    editor_driver.press_keys("Left", "Left", "Left")
    qtbot.waitUntil(lambda: get_highlighted_texts(editor_driver)[-1] == "met")
    editor_driver.press_keys("Return")
    assert playback_bar.isHidden()
    assert editor_driver.text_with_cursor == SAMPLE_TEXT.replace("met", "|met")


def test_only_the_selection_is_spoken(editor_driver, spoken_texts, playback_bar):
    editor_driver.load_with_cursor("One two. Three |four. Five six. Seven.")
    editor_driver.press_keys(*["Shift+Right"] * 10, "Ctrl+R")
    assert collect_highlighted_words(editor_driver, playback_bar) == ["four", "Five"]


@pytest.mark.parametrize("key", ["x", "Esc", "Ctrl+.", "Ctrl+N", "Home"])
def test_editing_or_navigation_stops_playback(editor_driver, spoken_texts, playback_bar, key):
    editor_driver.load_with_cursor(SAMPLE_TEXT + "|")
    editor_driver.press_keys("Ctrl+R", key)
    QTest.qWait(150)
    assert playback_bar.isHidden()
    assert get_highlighted_texts(editor_driver) == []
    assert len(spoken_texts) == 1


def test_viewport_scrolls_to_the_spoken_sentence(editor_driver, spoken_texts):
    editor_driver.load_with_cursor("First.\n" + "\n" * 200 + "Last.|")
    editor_driver.press_keys("Ctrl+R")
    for _ in range(2):
        [selection] = editor_driver.editor.extraSelections()
        line_rect = editor_driver.editor.cursorRect(selection.cursor)
        assert editor_driver.editor.viewport().rect().contains(line_rect.center())
        editor_driver.press_keys("Right")
    assert editor_driver.text_with_cursor.endswith("Last.|")


@pytest.mark.parametrize("cursor_at_start", [True, False])
@pytest.mark.parametrize("word", ["on", "on,"])
def test_sentence_taller_than_the_viewport_is_spoken_in_visible_chunks(
    editor_driver, mock_engine, playback_bar, word, cursor_at_start
):
    """The fake `say` emits no word events, like the speech-dispatcher engine."""
    sentence = " ".join(f"{word} w{index}" for index in range(150))
    editor = editor_driver.editor
    spans = []

    def record_utterance(text):
        start = sentence.rindex(text)
        offsets = (start, start + len(text.rstrip()) - 1)
        rects = [
            editor.cursorRect(create_selection(editor.document(), offset, offset))
            for offset in offsets
        ]
        spans.append((text, all(editor.viewport().rect().contains(rect) for rect in rects)))
        mock_engine.stateChanged.emit(mock_engine.State.Ready)

    mock_engine.say = record_utterance
    editor_driver.services.settings.apply_values(zoom_percent=200)
    editor_driver.load_with_cursor(f"|{sentence}" if cursor_at_start else f"{sentence}|")
    QTest.qWait(10)
    editor_driver.press_keys("Ctrl+R")
    editor_driver.qtbot.waitUntil(playback_bar.isHidden)
    utterances, are_visible = zip(*spans, strict=True)
    assert " ".join(utterances).split() == sentence.split()
    assert all(are_visible)
    assert len(utterances) > 3


def test_text_without_words_does_not_start_playback(editor_driver, spoken_texts, playback_bar):
    editor_driver.load_with_cursor(" \n--|")
    editor_driver.press_keys("Ctrl+R")
    assert playback_bar.isHidden()
    assert not spoken_texts


def test_markdown_delimiters_are_not_spoken(editor_driver, spoken_texts, playback_bar):
    editor_driver.load_with_cursor("# My **big** day\n- See [the sea](https://example.com)|")
    editor_driver.press_keys("Ctrl+R")
    assert collect_highlighted_words(editor_driver, playback_bar) == [
        "My",
        "big",
        "day",
        "See",
        "the",
        "sea",
    ]
    assert spoken_texts == ["My big day", "See the sea"]


@pytest.mark.parametrize(
    ("echoes_words", "expected_speech"),
    [
        (True, "Dr Lee can't pay rather than"),
        (False, "Dr. Lee can't pay 3.5 rather than?"),
    ],
)
def test_typing_echo_speaks_words_or_sentences(
    editor_driver, spoken_texts, qtbot, echoes_words, expected_speech
):
    editor_driver.services.settings.apply_values(
        echo_words=echoes_words, echo_sentences=not echoes_words
    )
    editor_driver.type_text("Dr. Lee can't pay 3.5 rather th")
    editor_driver.commit_candidate("than")
    editor_driver.type_text("?! ")
    editor_driver.press_keys("Backspace", "Left", "End")
    qtbot.waitUntil(lambda: " ".join(spoken_texts) == expected_speech)


def test_voice_follows_the_spelling_variant_until_one_is_selected(
    editor_driver, mock_engine, spoken_texts, qtbot
):
    speech = editor_driver.services.speech
    for spelling, locale in (("US", "en_US"), ("UK", "en_GB")):
        editor_driver.services.settings.apply_values(spelling=spelling)
        with qtbot.waitSignal(speech.finished):
            speech.speak_text("a")
        assert mock_engine.voice().locale().name() == locale
    editor_driver.trigger_menu("Speech", "Voice")
    combo_box = QApplication.activeModalWidget().findChild(VoiceComboBox)
    qtbot.waitUntil(lambda: combo_box.count() > 1)
    default_voice = combo_box.currentText()
    QTest.keyClicks(combo_box, combo_box.itemText(1)[0])
    qtbot.waitUntil(lambda: mock_engine.voice().name() == combo_box.currentText() != default_voice)
    assert editor_driver.services.settings.values.voices == {"en_GB": combo_box.currentText()}


def test_us_spelling_selects_an_american_voice():
    default_voice = select_default_voice(
        get_speech_locale("en_US", "US"), ESPEAK_VOICE_NAMES, ESPEAK_VOICE_NAMES[0]
    )
    assert filter_voice_names(ESPEAK_VOICE_NAMES, default_voice) == [
        default_voice,
        ESPEAK_VOICE_NAMES[2],
        ESPEAK_VOICE_NAMES[0],
        ESPEAK_VOICE_NAMES[5],
    ]
    assert default_voice == "English (America)"
    assert select_default_voice("en_US", ["Albert", "Samantha"], "Samantha") == "Samantha"


@pytest.mark.qt_log_ignore(".*", extend=True)
def test_missing_speech_engine_is_reported(editor_driver, playback_bar):
    editor_driver.services.speech.plugin_name = "no such system"
    editor_driver.load_with_cursor("Hello.|")
    editor_driver.press_keys("Ctrl+R")
    editor_driver.qtbot.waitUntil(
        lambda: "No voice is installed" in editor_driver.notification_text, timeout=60_000
    )
    assert playback_bar.isHidden()
    assert get_highlighted_texts(editor_driver) == []


RUN_ON_PARTS = ["😀 I went to the shop", "it was closed", "we went home"]


@pytest.fixture
def searched_sentences(monkeypatch):
    """Make "shop" and "closed" end a sentence, and record each argument of the break search."""
    sentences = []

    def find_sentence_breaks(self, sentence):
        sentences.append(sentence)
        yield
        return [match.end() for match in re.finditer("shop|closed", sentence)]

    monkeypatch.setattr(EnglishProofreader, "find_sentence_breaks", find_sentence_breaks)
    return sentences


def test_unpunctuated_text_is_spoken_in_likely_sentences(
    editor_driver, spoken_texts, playback_bar, searched_sentences
):
    editor_driver.load_with_cursor("|😀 I went to the **shop** it was closed we went home")
    editor_driver.press_keys("Ctrl+R")
    assert " ".join(collect_highlighted_words(editor_driver, playback_bar)).endswith(
        "I went to the shop it was closed we went home"
    )
    assert spoken_texts == RUN_ON_PARTS
    assert len(searched_sentences) == 1


def test_cursor_and_arrow_keys_select_likely_sentences(
    editor_driver, spoken_texts, searched_sentences, qtbot
):
    editor_driver.load_with_cursor(" ".join(RUN_ON_PARTS).replace("was", "wa|s"))
    editor_driver.press_keys("Ctrl+R", "Space", "Space")
    qtbot.waitUntil(lambda: bool(spoken_texts))
    assert spoken_texts[0] == "it was closed"
    editor_driver.press_keys("Left", "Left", "Left")
    assert get_highlighted_texts(editor_driver) == RUN_ON_PARTS[:1]


def test_punctuated_text_is_spoken_without_a_break_search(
    editor_driver, spoken_texts, playback_bar, searched_sentences
):
    text = "The shop on the corner was closed when we got there, so we went home."
    editor_driver.load_with_cursor(f"|{text}")
    editor_driver.press_keys("Ctrl+R")
    collect_highlighted_words(editor_driver, playback_bar)
    assert (spoken_texts, searched_sentences) == ([text], [])


def test_tagger_splits_a_run_on_for_speech(editor_driver, spoken_texts, qtbot):
    editor_driver.load_with_cursor(
        "|I went to the shop it was closed we went home and had some tea"
    )
    editor_driver.press_keys("Ctrl+R")
    qtbot.waitUntil(lambda: bool(spoken_texts), timeout=60_000)
    assert spoken_texts[0] in ("I went to the shop", "I went to the shop it was closed")
