"""Labels and dialogs that show text literally. By default, Qt interprets markup and mnemonics."""

from collections.abc import Sequence
from pathlib import Path

import platformdirs
from PySide6.QtCore import QMargins, QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QLabel,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from foreword.documents import file_types

CANCEL_LABEL = "Cancel"
_DOCUMENT_PATTERNS = " ".join(f"*{suffix}" for suffix in file_types.SUPPORTED_SUFFIXES)
DOCUMENT_NAME_FILTERS = f"Documents ({_DOCUMENT_PATTERNS});;All files (*)"

_MAX_INLINE_REASONS = 4
_WINDOW_FRAME_MARGINS = QMargins(4, 36, 4, 4)
"""Margins for the title bar and window frame, which Qt excludes from a window's size."""


def set_accessible_name[Widget: QWidget](widget: Widget, name: str) -> Widget:
    """Set the name that screen readers report for `widget`, and return `widget`."""
    widget.setAccessibleName(name)
    return widget


def create_label(text: str = "", role: str = "", word_wrap: bool = True) -> QLabel:
    """Return a plain-text label. `role` selects a theme style: "muted", "heading" or "error"."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(word_wrap)
    label.setProperty("role", role)
    # An error message may contain a URL that the user needs to copy.
    if role == "error":
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def escape_mnemonics(text: str) -> str:
    """Escape each & in `text`, which a menu item or button would interpret as a mnemonic."""
    return text.replace("&", "&&")


class BaseDialog(QDialog):
    """Dialog with a Close button. `width` and `height` are in line heights of its font."""

    def __init__(
        self, parent: QWidget, title: str, content: QWidget, width: int, height: int
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        close_button = QPushButton("Close", autoDefault=False)
        close_button.clicked.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(content)
        layout.addWidget(close_button, alignment=Qt.AlignmentFlag.AlignRight)
        resize_in_line_units(self, width, height)
        self.finished.connect(self.deleteLater)


def resize_in_line_units(window: QWidget, width: int, height: int) -> None:
    """Resize `window` to `width` by `height` line heights, limited to the available screen area."""
    requested_size = QSize(width, height) * window.fontMetrics().height()
    window.resize(
        requested_size.boundedTo(window.screen().availableSize().shrunkBy(_WINDOW_FRAME_MARGINS))
    )


def get_documents_directory() -> Path:
    """Return the user's Documents directory, or the home directory if it does not exist.

    Documents is preferred because few Windows users browse the home directory.
    """
    directory = platformdirs.user_documents_path()
    return directory if directory.is_dir() else Path.home()


def prompt_save_path(
    parent: QWidget, title: str, suggested_path: Path, name_filters: str = ""
) -> Path | None:
    """Show a save dialog, and return the selected path, or None if the user cancels.

    A name without a suffix gets the suffix of `suggested_path`. That is the only format offered,
    unless `name_filters` (in QFileDialog's syntax) lists others.
    """
    dialog = QFileDialog(
        parent, title, str(suggested_path.parent), name_filters or f"*{suggested_path.suffix}"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested_path.suffix)
    dialog.selectFile(suggested_path.name)
    if name_filters:
        matching_filters = [
            name_filter
            for name_filter in dialog.nameFilters()
            if f"*{suggested_path.suffix})" in name_filter
        ]
        dialog.selectNameFilter((matching_filters or dialog.nameFilters())[-1])
        dialog.filterSelected.connect(
            lambda name_filter: dialog.setDefaultSuffix(name_filter.rpartition("*")[2].rstrip(")"))
        )
    selected_files = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    if not selected_files:
        return None
    path = Path(selected_files[0])
    suffix = suggested_path.suffix
    both_are_text = not any(map(file_types.get_non_text_format, (path.suffix, suffix)))
    if name_filters or path.suffix.lower() == suffix or both_are_text:
        return path
    return prompt_suffix_correction(parent, f"This is saved as a {suffix} file.", path, suffix)


def prompt_suffix_correction(
    parent: QWidget, reason: str, path: Path, suffix: str, name_filters: str = ""
) -> Path | None:
    """Offer to replace the suffix of `path` with `suffix`. Return the new path, or None."""
    corrected_path = path.with_suffix(suffix)
    prompt = f"{reason} Other programs could not open it under the name “{path.name}”."
    button_label = escape_mnemonics(f"Save as “{corrected_path.name}”")
    if prompt_user(parent, prompt, button_label) == CANCEL_LABEL:
        return None
    if corrected_path.exists():
        # Reopen the file dialog, which asks for confirmation before overwriting.
        return prompt_save_path(parent, "Save as", corrected_path, name_filters)
    return corrected_path


def prompt_user(
    parent: QWidget, prompt: str, *button_labels: str, default_to_cancel: bool = False
) -> str:
    """Show `prompt`, and return the clicked label: one of `button_labels`, or CANCEL_LABEL.

    The default button is the first of `button_labels`, or Cancel if `default_to_cancel` is true.
    """
    message_box = _create_message_box(parent, prompt)
    accept_role = QMessageBox.ButtonRole.AcceptRole
    buttons = {message_box.addButton(label, accept_role): label for label in button_labels}
    cancel_button = message_box.addButton(CANCEL_LABEL, QMessageBox.ButtonRole.RejectRole)
    message_box.setEscapeButton(cancel_button)
    message_box.setDefaultButton(cancel_button if default_to_cancel else next(iter(buttons)))
    message_box.exec()
    clicked_label = next(
        (label for button, label in buttons.items() if button is message_box.clickedButton()),
        CANCEL_LABEL,
    )
    message_box.deleteLater()
    return clicked_label


def show_message(parent: QWidget, message: str) -> None:
    message_box = _create_message_box(parent, message)
    message_box.exec()
    message_box.deleteLater()


def show_skipped_files(parent: QWidget, summary: str, skip_reasons: Sequence[object]) -> None:
    """Show `summary` and the first of `skip_reasons`. A longer list is in the detailed text."""
    reasons = list(map(str, skip_reasons))
    paragraphs = [f"{summary} {len(reasons):,} skipped:", *reasons[:_MAX_INLINE_REASONS]]
    message_box = _create_message_box(parent, "\n\n".join(paragraphs))
    if len(reasons) > _MAX_INLINE_REASONS:
        message_box.setDetailedText("\n".join(reasons))
    message_box.exec()
    message_box.deleteLater()


def _create_message_box(parent: QWidget, text: str) -> QMessageBox:
    message_box = QMessageBox(parent)
    message_box.setWindowTitle("Foreword")
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setText(text)
    return message_box
