"""The Speech menu."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu
from shiboken6 import delete

from foreword.editing.speech_units import get_sentence_at_cursor, get_word_at_cursor
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.speech.playback_bar import PlaybackBar
from foreword_desktop.speech.read_aloud import ReadAloudController
from foreword_desktop.speech.typing_echo import TypingEcho
from foreword_desktop.widgets.actions import ActionRegistry
from foreword_desktop.window.main_window import MainWindow

_CONTEXT_CHARS = 1000
"""Number of characters on each side of the cursor to search for its word or sentence."""


def add_speech_actions(
    menu: QMenu, actions: ActionRegistry, window: MainWindow, services: ServiceContainer
) -> QAction:
    """Add the speech actions to `menu`, and return the read-aloud action."""
    speech = services.speech
    read_aloud = ReadAloudController(services, window)
    typing_echo = TypingEcho(window.editor, services, window)
    window.add_bottom_bar(PlaybackBar(read_aloud, services))

    def handle_editor_change() -> None:
        nonlocal typing_echo
        read_aloud.stop()
        delete(typing_echo)
        typing_echo = TypingEcho(window.editor, services, window)

    def get_text_around_cursor() -> tuple[str, str]:
        before = window.editor.get_text_before(_CONTEXT_CHARS)
        after = window.editor.get_text_after(_CONTEXT_CHARS)
        text_map = window.editor.to_plain_text_map(before + after)
        cursor_offset = text_map.to_plain_offset(len(before))
        return text_map.text[:cursor_offset], text_map.text[cursor_offset:]

    def speak_sentence() -> None:
        abbreviations = services.model_selection.abbreviations
        speech.speak_text(get_sentence_at_cursor(*get_text_around_cursor(), abbreviations))

    def toggle_read_aloud() -> None:
        if read_aloud.is_active:
            read_aloud.toggle_pause()
        else:
            read_aloud.start(window.editor)

    window.editor_changed.connect(handle_editor_change)
    window.closed.connect(lambda: read_aloud.stop())
    read_aloud_action = actions.add_action(
        menu, "&Read aloud, or pause", toggle_read_aloud, "Ctrl+R"
    )
    actions.add_action(
        menu,
        "Read the &selection, or all",
        lambda: read_aloud.start(window.editor, from_start=True),
        "Ctrl+Shift+R",
    )
    actions.add_action(
        menu,
        "Speak the &word",
        lambda: speech.speak_text(get_word_at_cursor(*get_text_around_cursor())),
        "Ctrl+Shift+W",
    )
    actions.add_action(menu, "Speak the s&entence", speak_sentence, "Ctrl+Shift+E")
    actions.add_action(menu, "S&top speaking", speech.stop, "Ctrl+.")
    menu.addSeparator()
    actions.add_action(menu, "&Voice, speed and echo…", partial(window.show_settings, "Speech"))
    return read_aloud_action
