"""The advanced build options, which are hidden by default."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QPushButton,
    QSpinBox,
    QWidget,
)

from foreword.documents.encoding import AmbiguousEncodingError
from foreword.errors import ForewordError
from foreword.ngram.format import KATZ, KNESER_NEY, MAX_ORDER
from foreword.training.options import Options, expand_min_count, read_profanity_list
from foreword_desktop.widgets.dialogs import escape_mnemonics, set_accessible_name, show_message
from foreword_desktop.widgets.encoding_dialog import prompt_encoding

_NO_LIST_LABEL = "Choose a list…"


class AdvancedOptionsWidget(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sample_spin_box = QSpinBox(minimum=1, maximum=100, value=100, suffix="%")
        self.seed_spin_box = QSpinBox(maximum=2**31 - 1, value=1)
        self.order_spin_box = QSpinBox(minimum=2, maximum=MAX_ORDER, value=MAX_ORDER)
        self.min_count_spin_box = QSpinBox(maximum=1000)
        self.min_count_spin_box.setSpecialValueText("By the size of the text")
        self.smoothing_combo_box = QComboBox()
        self.smoothing_combo_box.addItem("Kneser-Ney (more accurate)", KNESER_NEY)
        self.smoothing_combo_box.addItem("Katz back-off with Good-Turing", KATZ)
        self.contractions_checkbox = QCheckBox("Expand contractions (don’t becomes do not)")
        self.profanity_button = QPushButton(_NO_LIST_LABEL, autoDefault=False)
        self._profanity_words: tuple[str, ...] = ()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for label, control in (
            ("Lines to use", self.sample_spin_box),
            ("Seed of the sample", self.seed_spin_box),
            ("Highest order", self.order_spin_box),
            ("Least count kept", self.min_count_spin_box),
            ("Smoothing", self.smoothing_combo_box),
            ("More words to filter", self.profanity_button),
        ):
            form.addRow(label, set_accessible_name(control, label))
        form.addRow(self.contractions_checkbox)
        self.sample_spin_box.valueChanged.connect(self.changed)
        self.contractions_checkbox.toggled.connect(self.changed)
        self.profanity_button.clicked.connect(self._prompt_profanity_list)

    def get_options(self, language: str) -> Options:
        """Return the build options for `language`. Raises ForewordError if they are invalid."""
        return Options(
            language=language,
            sample=self.sample_spin_box.value() / 100,
            seed=self.seed_spin_box.value(),
            least_counts=expand_min_count(self.min_count_spin_box.value()),
            smoothing=self.smoothing_combo_box.currentData(),
            order=self.order_spin_box.value(),
            expand_contractions=self.contractions_checkbox.isChecked(),
            profanity=self._profanity_words,
        )

    def _prompt_profanity_list(self) -> None:
        file_name, _ = QFileDialog.getOpenFileName(
            self, "Choose a list of words, or cancel for none"
        )
        try:
            self._profanity_words, message = (
                self._read_profanity_list(Path(file_name)) if file_name else ((), "")
            )
        except ForewordError as error:
            self._profanity_words = ()
            message = str(error)
        self.profanity_button.setText(
            escape_mnemonics(Path(file_name).name) if self._profanity_words else _NO_LIST_LABEL
        )
        self.changed.emit()
        if message:
            show_message(self, message)

    def _read_profanity_list(self, path: Path) -> tuple[tuple[str, ...], str]:
        """Return the words in `path` and a warning message, prompting for an ambiguous encoding."""
        try:
            return read_profanity_list(path)
        except AmbiguousEncodingError as error:
            encoding = prompt_encoding(self, error)
            return read_profanity_list(path, encoding) if encoding else ((), "")
