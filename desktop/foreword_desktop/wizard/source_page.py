"""The wizard page that selects the corpus source, and whether to install the neural model."""

from enum import IntEnum
from pathlib import Path

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QRadioButton, QWizard

from foreword.settings import SettingsStore
from foreword.utils.units import format_size
from foreword_desktop.widgets.dialogs import create_label
from foreword_desktop.wizard.base_page import BasePage, WizardPageId
from foreword_desktop.wizard.recommendation_page import (
    RecommendationPage,
    describe_component,
    format_start_label,
)


class SourceOption(IntEnum):
    DOWNLOAD = 0
    ZIP = 1
    USER_FILES = 2
    NONE = 3


def get_previous_source(settings: SettingsStore) -> SourceOption:
    sources = settings.values.build_sources
    if not sources:
        return SourceOption.DOWNLOAD
    suffixes = [Path(source).suffix.lower() for source in sources]
    return SourceOption.ZIP if suffixes == [".zip"] else SourceOption.USER_FILES


class SourcePage(BasePage):
    def __init__(self, recommendation_page: RecommendationPage, settings: SettingsStore) -> None:
        super().__init__("Other choices")
        self._recommendation_page = recommendation_page
        self.neural_checkbox = QCheckBox("Add deep &context")
        self._neural_description_label = self.add_option_button(self.neural_checkbox)
        self.body_layout.addWidget(create_label("Learn words and phrases from:"))
        self.source_buttons = QButtonGroup(self)
        for source, label in (
            (SourceOption.DOWNLOAD, ""),
            (SourceOption.ZIP, "A copy of Coursera-SwiftKey.&zip that I already have"),
            (SourceOption.USER_FILES, "My own &texts: Word, Markdown or text files, or a folder"),
            (SourceOption.NONE, "N&othing more"),
        ):
            button = QRadioButton(label)
            self.source_buttons.addButton(button, source)
            self.body_layout.addWidget(button)
        self.body_layout.addStretch()
        self.source_buttons.button(get_previous_source(settings)).setChecked(True)
        self.source_buttons.idToggled.connect(self._update_buttons)
        self.neural_checkbox.toggled.connect(self._update_buttons)

    @property
    def selected_source(self) -> SourceOption:
        return SourceOption(self.source_buttons.checkedId())

    @property
    def neural_download_bytes(self) -> int:
        if not self.neural_checkbox.isChecked():
            return 0
        return self._recommendation_page.recommendation.neural_model.download_bytes

    def initializePage(self) -> None:
        neural_model, ngram_model = self._recommendation_page.recommendation
        self._neural_description_label.setText(
            describe_component(neural_model, "It improves the guesses most.")
        )
        self.neural_checkbox.setAccessibleDescription(self._neural_description_label.text())
        self.neural_checkbox.setEnabled(neural_model.is_recommended)
        self.neural_checkbox.setChecked(False)
        download_bytes = ngram_model.download_bytes
        size_text = format_size(download_bytes) if download_bytes else "already downloaded"
        self.source_buttons.button(SourceOption.DOWNLOAD).setText(
            f"&Everyday writing ({size_text})"
        )
        self._update_buttons()

    def nextId(self) -> int:
        if self.selected_source != SourceOption.NONE:
            return WizardPageId.OPTIONS
        return WizardPageId.PROGRESS if self.neural_checkbox.isChecked() else -1

    def _update_buttons(self) -> None:
        starts_setup = self.nextId() == WizardPageId.PROGRESS
        label = format_start_label(self.neural_download_bytes) if starts_setup else "&Next"
        self.setButtonText(QWizard.WizardButton.NextButton, label)
        self.setFinalPage(self.nextId() == -1)
