"""Dialog that prompts for a file's encoding, with a preview of the decoded text."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from foreword.corpus.reader import EncodingOverrides
from foreword.documents.encoding import (
    ENCODINGS,
    SELECTABLE_ENCODINGS,
    AmbiguousEncodingError,
    resolve_encoding_name,
)
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    create_label,
    resize_in_line_units,
    set_accessible_name,
)

_SKIP_RESULT_CODE = 2
"""Result code of the Skip button. QDialog uses 0 for Rejected and 1 for Accepted."""


class EncodingDialog(QDialog):
    def __init__(self, parent: QWidget, error: AmbiguousEncodingError) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose an encoding")
        self._sample = error.sample
        self.encoding_list = set_accessible_name(QListWidget(), "Encoding")
        self.encoding_list.addItems(SELECTABLE_ENCODINGS)
        self.encoding_list.setMaximumWidth(10 * self.fontMetrics().height())
        self.preview = set_accessible_name(
            QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Preview"
        )
        self.warning_label = create_label(role="muted")
        self.apply_to_all_checkbox = QCheckBox("Do the &same for the other unclear files")
        self.button_box = QDialogButtonBox()
        self.button_box.addButton("OK", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        self.button_box.addButton(CANCEL_LABEL, QDialogButtonBox.ButtonRole.RejectRole)
        self.button_box.accepted.connect(self.accept)
        self.button_box.rejected.connect(self.reject)
        preview_layout = QHBoxLayout()
        preview_layout.addWidget(self.encoding_list)
        preview_layout.addWidget(self.preview, 1)
        layout = QVBoxLayout(self)
        prompt = f"Foreword is not sure how to read {error.file_name}. Which choice looks right?"
        layout.addWidget(create_label(prompt))
        layout.addLayout(preview_layout, 1)
        for widget in (self.warning_label, self.apply_to_all_checkbox, self.button_box):
            layout.addWidget(widget)
        self.apply_to_all_checkbox.hide()
        self.encoding_list.currentTextChanged.connect(self._show_preview)
        self.encoding_list.setCurrentRow(
            SELECTABLE_ENCODINGS.index(resolve_encoding_name(error.detected_encoding))
        )
        self.encoding_list.itemDoubleClicked.connect(self.accept)
        resize_in_line_units(self, 40, 24)

    @property
    def selected_encoding(self) -> str:
        return SELECTABLE_ENCODINGS[self.encoding_list.currentRow()]

    def add_skip_button(self) -> None:
        skip_button = self.button_box.addButton(
            "S&kip this file", QDialogButtonBox.ButtonRole.ActionRole
        )
        skip_button.clicked.connect(lambda: self.done(_SKIP_RESULT_CODE))

    def _show_preview(self, encoding: str) -> None:
        text = self._sample.decode(ENCODINGS[encoding].codec, "replace").removeprefix("\ufeff")
        self.preview.setPlainText(text)
        warning = "\ufffd marks bytes that this choice cannot read."
        self.warning_label.setText(warning if "\ufffd" in text else "")


def prompt_encoding(parent: QWidget, error: AmbiguousEncodingError) -> str | None:
    """Return the encoding that the user selects for the file of `error`, or None on cancel."""
    dialog = EncodingDialog(parent, error)
    encoding = dialog.selected_encoding if dialog.exec() else None
    dialog.deleteLater()
    return encoding


def prompt_encodings(
    parent: QWidget, errors: list[AmbiguousEncodingError], overrides: EncodingOverrides
) -> EncodingOverrides | None:
    """Prompt for each of `errors`, and return `overrides` extended with the selections.

    A skipped file maps to None. Returns None if the user cancels.
    """
    encodings_by_file = dict(overrides.by_file)
    for error_number, error in enumerate(errors, 1):
        dialog = EncodingDialog(parent, error)
        dialog.add_skip_button()
        dialog.apply_to_all_checkbox.setVisible(error_number < len(errors))
        result = dialog.exec()
        dialog.deleteLater()
        if not result:
            return None
        encoding = None if result == _SKIP_RESULT_CODE else dialog.selected_encoding
        encodings_by_file[error.file_name] = encoding
        if dialog.apply_to_all_checkbox.isChecked():
            encodings_by_file |= {other.file_name: encoding for other in errors[error_number:]}
            break
    return replace(overrides, by_file=encodings_by_file)
