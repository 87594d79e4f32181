"""The settings page for key bindings."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QKeySequenceEdit,
    QLineEdit,
    QPushButton,
    QWidget,
)

from foreword.actions import KeyAction
from foreword.engine.key_bindings import KEY_PRESETS, find_active_preset
from foreword.settings import DEFAULT_KEY_BINDINGS, SettingsStore
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.services.key_bindings import (
    KEY_ACTION_LABELS,
    format_key_hint,
    get_binding_error,
)
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    create_label,
    prompt_user,
    set_accessible_name,
)


class KeyPresetComboBox(QComboBox):
    def __init__(self, settings: SettingsStore) -> None:
        super().__init__(placeholderText="My own keys")
        set_accessible_name(self, "Set of keys")
        self._settings = settings
        self.hint_label = create_label(role="muted")
        """Label that describes the current bindings. The parent widget adds it to a layout."""
        for name, preset in KEY_PRESETS.items():
            self.addItem(preset.label, name)
        self.activated.connect(
            lambda: settings.apply_values(key_bindings=KEY_PRESETS[self.currentData()].key_bindings)
        )
        connect_scoped(self, settings.changed, self._sync_preset)
        self._sync_preset()

    def _sync_preset(self) -> None:
        self.setCurrentIndex(self.findData(find_active_preset(self._settings.values) or ""))
        self.hint_label.setText(format_key_hint(self._settings.values))


_INSTRUCTIONS_TEXT = "Choose a box, then press the key that you want. Esc closes the settings."
_CHARACTER_KEYS_TEXT = (
    "A key that types a character, such as 1, takes its chip only straight after a letter of the "
    "word that you are typing. Anywhere else it types itself, so you can still write numbers. "
    "A key of the number pad (Num+1) always takes its chip. Down and Right act only straight after "
    "typing, and Enter, Space, Up and Left only once you have stepped to a chip."
)
_MODIFIER_KEYS = {
    Qt.Key[f"Key_{name}"] for name in ("Shift", "Control", "Alt", "AltGr", "Meta", "unknown")
}


class KeyBindingEdit(QKeySequenceEdit):
    def __init__(self, label: str) -> None:
        super().__init__(maximumSequenceLength=1, clearButtonEnabled=True)
        set_accessible_name(self, label)
        for line_edit in self.findChildren(QLineEdit):
            set_accessible_name(line_edit, label)
            for clear_button in line_edit.findChildren(QWidget):
                set_accessible_name(clear_button, f"Clear {label}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_keypad = event.modifiers() & Qt.KeyboardModifier.KeypadModifier
        if event.matches(QKeySequence.StandardKey.Cancel):
            # Ignoring the event propagates it to the dialog, which closes.
            event.ignore()
        elif is_keypad and event.text().isprintable() and event.text():
            # QKeySequenceEdit would drop the keypad modifier.
            self.setKeySequence(QKeySequence(event.keyCombination()))
        elif event.key() not in _MODIFIER_KEYS:
            # Qt clears the sequence first, and that signal would unbind the key.
            with QSignalBlocker(self):
                super().keyPressEvent(event)
            self.keySequenceChanged.emit(self.keySequence())

    def set_key(self, key: str) -> None:
        if self.keySequence() != QKeySequence(key):
            with QSignalBlocker(self):
                self.setKeySequence(QKeySequence(key))


class KeyBindingsPage(QWidget):
    def __init__(self, settings: SettingsStore, menu_shortcuts: Mapping[str, str]) -> None:
        """`menu_shortcuts` maps each menu shortcut to the label of its menu item."""
        super().__init__()
        self._settings = settings
        self._menu_shortcuts = menu_shortcuts
        self._widgets_by_action: dict[KeyAction, tuple[KeyBindingEdit, QPushButton]] = {}
        self._error_label = create_label(role="error")
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self.preset_combo_box = KeyPresetComboBox(settings)
        self.preset_combo_box.activated.connect(self._sync_key_edits)
        form.addRow("Set of keys", self.preset_combo_box)
        form.addRow(self.preset_combo_box.hint_label)
        form.addRow(create_label(_INSTRUCTIONS_TEXT, "muted"))
        form.addRow(create_label(_CHARACTER_KEYS_TEXT, "muted"))
        form.addRow(self._error_label)
        for action, label in KEY_ACTION_LABELS.items():
            form.addRow(label, self._create_binding_row(action, label))
        self._sync_key_edits()

    def _create_binding_row(self, action: KeyAction, label: str) -> QHBoxLayout:
        key_edit = KeyBindingEdit(label)
        default_key = DEFAULT_KEY_BINDINGS[action]
        key_edit.keySequenceChanged.connect(partial(self._rebind_action, action))
        # The editor cannot record Esc or Tab, which move the focus, so a button restores defaults.
        reset_button = set_accessible_name(
            QPushButton(f"Use {default_key}", autoDefault=False), f"{label}: use {default_key}"
        )
        reset_button.clicked.connect(lambda: self._rebind_action(action, QKeySequence(default_key)))
        self._widgets_by_action[action] = key_edit, reset_button
        row_layout = QHBoxLayout()
        row_layout.addWidget(key_edit, 1)
        row_layout.addWidget(reset_button)
        return row_layout

    def _rebind_action(self, action: KeyAction, sequence: QKeySequence) -> None:
        key = sequence.toString()
        preferences = self._settings.values
        if key == preferences.get_key_binding(action):
            return
        key_edit, _ = self._widgets_by_action[action]
        key_edit.setFocus()
        # Show the stored bindings until the change is validated and confirmed.
        self._sync_key_edits()
        error_message = get_binding_error(action, sequence, self._menu_shortcuts)
        self._error_label.setText(error_message)
        conflicts = [
            other
            for other in DEFAULT_KEY_BINDINGS
            if key and preferences.get_key_binding(other) == key
        ]
        if error_message:
            return
        if not conflicts or self._confirm_reassignment(key, conflicts[0], action):
            self._save_bindings(
                preferences.key_bindings | dict.fromkeys(conflicts, "") | {action: key}
            )

    def _confirm_reassignment(
        self, key: str, conflicting_action: KeyAction, action: KeyAction
    ) -> bool:
        prompt = (
            f"{key} already means “{KEY_ACTION_LABELS[conflicting_action]}”, "
            "which would be left without a key. "
            f"Use it for “{KEY_ACTION_LABELS[action]}” instead?"
        )
        return prompt_user(self, prompt, "Move the key", default_to_cancel=True) != CANCEL_LABEL

    def _save_bindings(self, key_bindings: dict[str, str]) -> None:
        self._settings.apply_values(key_bindings=key_bindings)
        self._sync_key_edits()

    def _sync_key_edits(self) -> None:
        for action, (key_edit, reset_button) in self._widgets_by_action.items():
            key = self._settings.values.get_key_binding(action)
            key_edit.set_key(key)
            reset_button.setVisible(DEFAULT_KEY_BINDINGS[action] not in (key, ""))
