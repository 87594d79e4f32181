"""Kills an editor process during typing, and measures the text that the next launch recovers."""

import json
import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from foreword_desktop.app.startup import initialize_application

INITIAL_TEXT = "An older paragraph, long enough that saving takes a while.\n" * 5000
TYPED_TEXT = "the quick brown fox jumps over the lazy dog " * 100
_KEYS_PER_TAB = 23


class CrashRecoveryResult(NamedTuple):
    is_intact: bool
    """Whether the file and each recovered tab hold the initial text plus a prefix of the input."""
    typed_char_count: int
    recovered_char_count: int
    seconds_lost: float


def simulate_crash(directory, delay_seconds, saves_file, tab_count=1):
    """Kill the editor `delay_seconds` after its first keystroke, and return what is recovered.

    Typing rotates over `tab_count` tabs. If `saves_file` is true, the first tab is a file in
    `directory` that is saved frequently.
    """
    path = directory / "letter.txt"
    initial_file_text = INITIAL_TEXT if saves_file else ""
    path.write_text(initial_file_text)
    variables = {"FOREWORD_HOME": str(directory / "home"), "QT_QPA_PLATFORM": "offscreen"}
    options = {"env": os.environ | variables, "stderr": subprocess.DEVNULL, "text": True}
    base_command = [sys.executable, __file__]
    command = [*base_command, str(tab_count), *([str(path)] if saves_file else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        first_line = process.stdout.readline()
        time.sleep(delay_seconds)
        process.kill()
        kill_time = time.time()
        keystrokes = [json.loads(line) for line in (first_line, *process.stdout)]
    unmatched_texts = json.loads(subprocess.check_output([*base_command, "show"], **options))
    is_intact = _has_typed_prefix(path.read_text(), initial_file_text, tab_index=0)
    recovered_char_count = 0
    first_lost_time = kill_time
    for tab_index in range(tab_count):
        initial_text = initial_file_text if tab_index == 0 else ""
        matches = (
            text
            for text in unmatched_texts
            if text and _has_typed_prefix(text, initial_text, tab_index)
        )
        recovered_text = next(matches, "")
        unmatched_texts = [text for text in unmatched_texts if text is not recovered_text]
        recovered_length = len(recovered_text) - len(initial_text)
        is_intact &= recovered_length >= 0
        recovered_char_count += recovered_length
        key_times = [key_time for index, key_time in keystrokes if index == tab_index]
        first_lost_time = min([first_lost_time, *key_times[recovered_length:]])
    return CrashRecoveryResult(
        is_intact=is_intact and not any(unmatched_texts),
        typed_char_count=len(keystrokes),
        recovered_char_count=recovered_char_count,
        seconds_lost=kill_time - first_lost_time,
    )


def _get_typed_text(tab_index):
    return f"{tab_index} {TYPED_TEXT}"


def _has_typed_prefix(text, initial_text, tab_index):
    """Return whether `text` is `initial_text` plus a prefix of the input for `tab_index`."""
    complete_text = initial_text + _get_typed_text(tab_index)
    return text.startswith(initial_text) and complete_text.startswith(text)


def _run_editor(mode, file=None):
    """Run the child process. `mode` is a tab count to type into, or "show" to print the tabs."""
    application = QApplication([])
    _, window_manager = initialize_application(application)
    window_manager.open_initial_window(file and Path(file), allow_wizard=False)
    [window] = window_manager
    if mode == "show":
        print(json.dumps([tab.editor.get_text() for tab in window.tabs]), flush=True)
        os._exit(0)
    QTest.qWaitForWindowActive(window)
    QTest.keyClick(window.editor, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    tab_count = int(mode)
    for _ in range(1, tab_count):
        window.tabs.add_tab()
    key_indices = count()
    character_streams = [iter(_get_typed_text(tab_index)) for tab_index in range(tab_count)]

    def type_next_character():
        if (key_index := next(key_indices)) % _KEYS_PER_TAB == 0:
            window.tabs.cycle_tabs(1)
        tab_index = window.tabs.tab_bar.currentIndex()
        QTest.keyClick(window.editor, next(character_streams[tab_index]))
        print(json.dumps([tab_index, time.time()]), flush=True)
        # Save on 30 of every 100 keystrokes, so that recovery of the other 70 needs autosave.
        if file and tab_index == 0 and key_index % 100 < 30:
            QTest.keyClick(window.editor, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)

    timer = QTimer(interval=20)
    timer.timeout.connect(type_next_character)
    timer.start()
    application.exec()


if __name__ == "__main__":
    _run_editor(*sys.argv[1:])
