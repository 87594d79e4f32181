"""Runs Foreword with instrumentation that logs the painted candidates for `TypingSimulator`.

Each line of the file in $WATCHED is a JSON array: a timestamp, the text before the cursor, the key
label of each candidate, and the screen coordinates of the center of each candidate's chip.
"""

import json
import os
import sys
import time

from foreword_desktop.main import main

_LOGGED_CONTEXT_CHARS = 40


def add_call_listener(owner_class, method_name, listener):
    """Patch a method of `owner_class` to call `listener` afterwards, with the same arguments."""
    original_method = getattr(owner_class, method_name)

    def call_and_notify(*arguments, **keywords):
        result = original_method(*arguments, **keywords)
        listener(*arguments, **keywords)
        return result

    setattr(owner_class, method_name, call_and_notify)


def install_instrumentation():
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from foreword.engine.input_context import InputContext
    from foreword_desktop.chips.chip import Chip

    log_descriptor = os.open(os.environ["WATCHED"], os.O_WRONLY | os.O_APPEND)
    chips = []
    text_before = ""
    is_write_scheduled = False

    def write_log_record():
        nonlocal is_write_scheduled
        QApplication.sendPostedEvents()  # Paint first, so that the timestamp includes painting.
        timestamp = time.perf_counter()
        is_write_scheduled = False
        visible_chips = [chip for chip in chips if chip.word and chip.isVisible()]
        keys = {chip.word: chip.key_label.partition(" · ")[0] for chip in visible_chips}
        centers = {
            chip.word: chip.mapToGlobal(chip.rect().center()).toTuple() for chip in visible_chips
        }
        record = json.dumps([timestamp, text_before, keys, centers])
        os.write(log_descriptor, record.encode() + b"\n")

    def schedule_write(*_arguments, **_keywords):
        nonlocal is_write_scheduled
        if not is_write_scheduled:
            is_write_scheduled = True
            QTimer.singleShot(0, write_log_record)

    def register_chip(chip, *_arguments, **_keywords):
        chips.append(chip)

    def record_context(_input_context, surrounding_text):
        nonlocal text_before
        text_before = surrounding_text.text_before[-_LOGGED_CONTEXT_CHARS:]
        schedule_write()

    add_call_listener(Chip, "__init__", register_chip)
    add_call_listener(Chip, "set_word", schedule_write)
    add_call_listener(Chip, "hideEvent", schedule_write)
    add_call_listener(InputContext, "update_cursor", record_context)


if __name__ == "__main__":
    install_instrumentation()
    sys.exit(main())
