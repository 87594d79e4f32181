"""Test drivers that send Qt input events to the main window and respond to its dialogs."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
)

from foreword.engine.candidate_list import PHRASE_SLOT
from foreword_desktop.editor.positions import count_utf16_units, create_selection


class EditorDriver:
    """Sends keyboard and mouse events to the last window of `window_manager`."""

    def __init__(self, qtbot, services, window_manager):
        self.qtbot = qtbot
        self.services = services
        self.window_manager = window_manager
        self.window = window_manager[-1]
        self.focus_editor()

    @property
    def editor(self):
        return self.window.editor

    @property
    def document(self):
        return self.window.document

    @property
    def tab_texts(self):
        """The document text of each tab, in tab order."""
        return [tab.editor.get_text() for tab in self.window.tabs]

    def focus_editor(self):
        self.window.activateWindow()
        self.editor.setFocus()
        # The first-run wizard may take the focus before `hasFocus` is polled.
        self.qtbot.waitUntil(lambda: self.editor.hasFocus() or self._is_wizard_active())

    def _is_wizard_active(self):
        return bool(self.window.wizard and self.window.wizard.isActiveWindow())

    def _restore_focus(self):
        """Focus the editor if no visible widget has focus, as happens offscreen after a dialog."""
        if not (focus_widget := QApplication.focusWidget()) or not focus_widget.isVisible():
            self.focus_editor()

    def type_text(self, text):
        self._restore_focus()
        for character in text:
            if character == "\n":
                self.press_keys("Return")
            elif character.isascii():
                QTest.keyClick(QApplication.focusWidget(), character)
            else:
                event = QKeyEvent(
                    QEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character
                )
                QApplication.sendEvent(QApplication.focusWidget(), event)

    def press_keys(self, *keys):
        for key in keys:
            self._restore_focus()
            combination = QKeySequence(key)[0]
            QTest.keyClick(
                QApplication.focusWidget(), combination.key(), combination.keyboardModifiers()
            )

    @property
    def candidates(self):
        return [chip.word for chip in self.window.chip_bar.chips[:PHRASE_SLOT] if chip.isVisible()]

    @property
    def phrase(self):
        return self.window.chip_bar.chips[PHRASE_SLOT].word

    def get_chip(self, word):
        return self.window.chip_bar.chips[self.candidates.index(word)]

    def commit_candidate(self, word):
        self.press_keys(f"F{self.candidates.index(word) + 1}")

    def load_with_cursor(self, text_with_cursor):
        """Load `text_with_cursor` into the editor. Its "|" character marks the cursor position."""
        before, after = text_with_cursor.split("|")
        self.editor.load_text(before + after, count_utf16_units(before))

    def click_at(self, position):
        cursor_rect = self.editor.cursorRect(
            create_selection(self.editor.document(), position, position)
        )
        QTest.mouseClick(
            self.editor.viewport(), Qt.MouseButton.LeftButton, pos=cursor_rect.center()
        )

    @property
    def text_with_cursor(self):
        """The document text, with "|" inserted at the cursor position."""
        data = self.editor.get_text().encode("utf-16-le")
        byte_offset = 2 * self.editor.textCursor().position()
        parts = data[:byte_offset], data[byte_offset:]
        return "|".join(part.decode("utf-16-le") for part in parts)

    def trigger_menu(self, *labels):
        """Trigger a menu action. `labels` are label prefixes, from the menu bar to the action."""
        menu = self.window.menuBar()
        for label in labels:
            action = find_menu_action(menu, label)
            if submenu := QMenu.menuInAction(action):
                menu = submenu
                menu.aboutToShow.emit()
        action.trigger()

    @property
    def notification_text(self):
        return " ".join(self.window.notification_bar.get_messages())


def find_menu_action(menu, label):
    """Return the first action of `menu` whose text starts with `label`."""
    actions = menu.actions()
    matches = [action for action in actions if _has_label(action, label)]
    assert matches, f"no action {label!r} in {[action.text() for action in actions]}"
    return matches[0]


def click_button(parent, label):
    """Click the first visible, enabled button in `parent` whose text starts with `label`."""
    buttons = [
        button
        for button in parent.findChildren(QAbstractButton)
        if button.isVisible() and button.isEnabled()
    ]
    matches = [button for button in buttons if _has_label(button, label)]
    assert matches, f"no button {label!r} in {[button.text() for button in buttons]}"
    matches[0].click()


def trigger_popup_action(label):
    """Close the active popup menu, and trigger its action whose text starts with `label`."""
    menu = QApplication.activePopupWidget()
    action = find_menu_action(menu, label)
    menu.close()
    action.trigger()


def _has_label(control, label):
    return control.text().replace("&", "").startswith(label)


class DialogResponder:
    """Polls for modal dialogs, and responds to each with the next queued reply."""

    def __init__(self):
        self.prompts = []
        self._queued_replies = []
        self._unexpected_prompts = []
        self._pending_file_dialog = None
        self._timer = QTimer(interval=5)
        self._timer.timeout.connect(self._respond_to_dialog)
        self._timer.start()

    def __call__(self, *replies):
        """Queue `replies`. Each is a button label, a file dialog path or an input dialog value."""
        self._queued_replies += replies

    def stop_and_verify(self):
        self._timer.stop()
        assert not self._unexpected_prompts, f"unexpected dialogs: {self._unexpected_prompts}"
        assert not self._queued_replies, f"unused replies: {self._queued_replies}"

    def _respond_to_dialog(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QFileDialog | QInputDialog):
            return
        # On Windows, the timer can fire again before an accepted file dialog has closed.
        if dialog is self._pending_file_dialog:
            return
        prompt = dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle()
        self.prompts.append(prompt)
        if not self._queued_replies:
            self._unexpected_prompts.append(prompt)
            dialog.reject()
        elif isinstance(dialog, QMessageBox):
            is_builtin_prompt = isinstance(dialog.parent(), QFileDialog)
            if not is_builtin_prompt and dialog.textFormat() != Qt.TextFormat.PlainText:
                self._unexpected_prompts.append(f"not plain text: {prompt}")
            click_button(dialog, self._queued_replies.pop(0))
        elif isinstance(dialog, QFileDialog):
            dialog.findChild(QAbstractItemView, "listView").clearSelection()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self._queued_replies.pop(0)))
            self._pending_file_dialog = dialog
            # Deferred, because accept() may open a nested overwrite confirmation.
            QTimer.singleShot(0, dialog, self._accept_file_dialog)
        else:
            dialog.setTextValue(self._queued_replies.pop(0))
            dialog.accept()

    def _accept_file_dialog(self):
        self._pending_file_dialog.accept()
        self._pending_file_dialog = None
