"""The input method's settings dialog."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from foreword.actions import SLOT_ACTIONS, KeyAction
from foreword.errors import ForewordError
from foreword.input_method.backend import is_autostart_enabled, set_autostart
from foreword.input_method.key_bindings import DEFAULT_GLOBAL_KEY_BINDINGS, resolve_key_bindings
from foreword.settings import SettingsStore
from foreword_desktop.services.key_bindings import KEY_ACTION_LABELS, get_binding_error
from foreword_desktop.settings.keys_page import KeyBindingEdit
from foreword_desktop.widgets.dialogs import create_label, resize_in_line_units

_DESCRIPTION = (
    "Chips appear as you type in your browser, mail and word processor. "
    "Password fields and terminals get none, and nothing leaves this computer."
)
_LIBREOFFICE_HINT = "LibreOffice gets chips only if the package libreoffice-gtk3 is installed."
_LEARNING_HINT = "Never in a browser, or in a program whose name the desktop does not give."
_ACTION_LABELS = KEY_ACTION_LABELS | {KeyAction.PAUSE: "Pause or resume"}


class InputMethodSettingsDialog(QDialog):
    """Enables the input method and edits its settings. Each change applies immediately.

    `get_status_text` returns an empty string while the input method is disabled.
    """

    def __init__(
        self,
        settings: SettingsStore,
        set_enabled: Callable[[bool], None],
        get_status_text: Callable[[], str],
        parent: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Chips in other programs")
        self._get_status_text = get_status_text
        self._settings = settings
        page = QWidget()
        self._form = form = QFormLayout(page)
        form.addRow(create_label(_DESCRIPTION, "muted"))
        self.enable_checkbox = self._add_checkbox("&Show chips in other programs", set_enabled)
        self.status_label = create_label(role="muted")
        form.addRow(self.status_label)
        if sys.platform == "linux":
            form.addRow(create_label(_LIBREOFFICE_HINT, "muted"))
        self.autostart_checkbox = self._add_checkbox("Start when I &log in", set_autostart)
        self.learning_checkbox = self._add_checkbox(
            "Learn from what I &write there",
            lambda is_checked: settings.apply_values(input_method_learning=is_checked),
        )
        form.addRow(create_label(_LEARNING_HINT, "muted"))
        self.excluded_apps_edit = QLineEdit(placeholderText="Programs, with commas between")
        self.excluded_apps_edit.editingFinished.connect(self._save_excluded_applications)
        form.addRow("&No chips in", self.excluded_apps_edit)
        unused_actions = SLOT_ACTIONS[settings.values.candidate_count :]
        self.key_edits = {
            action: KeyBindingEdit(_ACTION_LABELS[action])
            for action in DEFAULT_GLOBAL_KEY_BINDINGS
            if action not in unused_actions
        }
        for action, key_edit in self.key_edits.items():
            key_edit.keySequenceChanged.connect(partial(self._set_key_binding, action))
            form.addRow(_ACTION_LABELS[action], key_edit)
        self.error_label = create_label(role="error")
        button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        button_box.rejected.connect(self.close)
        reset_button = button_box.addButton(
            "Restore the &usual keys", QDialogButtonBox.ButtonRole.ResetRole
        )
        reset_button.clicked.connect(
            lambda: self._apply_change(lambda: settings.apply_values(input_method_key_bindings={}))
        )
        reset_button.setAutoDefault(False)
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll_area.setWidget(page)
        layout = QVBoxLayout(self)
        for widget in (scroll_area, self.error_label, button_box):
            layout.addWidget(widget)
        resize_in_line_units(self, 32, 38)
        self.refresh_controls()

    def _add_checkbox(self, label: str, set_value: Callable[[bool], object]) -> QCheckBox:
        checkbox = QCheckBox(label)
        checkbox.clicked.connect(
            lambda: self._apply_change(partial(set_value, checkbox.isChecked()))
        )
        self._form.addRow(checkbox)
        return checkbox

    def _apply_change(self, operation: Callable[[], object]) -> None:
        """Call `operation`, display any ForewordError that it raises, and refresh the controls."""
        self.error_label.clear()
        try:
            operation()
        except ForewordError as error:
            self.error_label.setText(str(error))
        self.refresh_controls()

    def _save_excluded_applications(self) -> None:
        names = {name.strip().lower() for name in self.excluded_apps_edit.text().split(",")}
        self._settings.apply_values(excluded_applications=sorted(names - {""}))

    def _set_key_binding(self, action: KeyAction, sequence: QKeySequence) -> None:
        overrides = self._settings.values.input_method_key_bindings
        label_by_bound_key = {
            key_name: _ACTION_LABELS[bound_action]
            for bound_action, key_name in resolve_key_bindings(overrides).items()
            if key_name and bound_action != action
        }
        error_message = get_binding_error(action, sequence, label_by_bound_key)
        self.error_label.setText(error_message)
        if not error_message:
            self._settings.apply_values(
                input_method_key_bindings=overrides | {action: sequence.toString()}
            )
        self.refresh_controls()

    def refresh_controls(self) -> None:
        values = self._settings.values
        status_text = self._get_status_text()
        is_enabled = bool(status_text)
        self.enable_checkbox.setChecked(is_enabled)
        self.status_label.setText(status_text)
        self.status_label.setVisible(is_enabled)
        self.autostart_checkbox.setChecked(is_autostart_enabled())
        self.autostart_checkbox.setEnabled(is_enabled)
        self.learning_checkbox.setChecked(values.input_method_learning)
        if not self.excluded_apps_edit.hasFocus():
            self.excluded_apps_edit.setText(", ".join(values.excluded_applications))
        key_bindings = resolve_key_bindings(values.input_method_key_bindings)
        for action, key_edit in self.key_edits.items():
            key_edit.set_key(key_bindings[action])
