"""Test driver for `EncodingDialog`."""

from contextlib import contextmanager

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from foreword.documents.encoding import SELECTABLE_ENCODINGS
from foreword_desktop.widgets.encoding_dialog import EncodingDialog
from support.editor_driver import click_button


@contextmanager
def respond_to_encoding_dialogs(*replies, apply_to_all=False):
    """Respond to one EncodingDialog per reply, and yield a list that collects their previews.

    Each of `replies` is an encoding name or a button label.
    """
    queued_replies = list(replies)
    previews = []

    def respond_to_dialog():
        if isinstance(dialog := QApplication.activeModalWidget(), EncodingDialog):
            reply = queued_replies.pop(0) if queued_replies else "Cancel"
            if reply in SELECTABLE_ENCODINGS:
                dialog.encoding_list.setCurrentRow(SELECTABLE_ENCODINGS.index(reply))
            dialog.apply_to_all_checkbox.setChecked(apply_to_all)
            previews.append(dialog.preview.toPlainText())
            click_button(dialog, "OK" if reply in SELECTABLE_ENCODINGS else reply)

    timer = QTimer(interval=5)
    timer.timeout.connect(respond_to_dialog)
    timer.start()
    try:
        yield previews
    finally:
        timer.stop()
    assert len(previews) == len(replies)
