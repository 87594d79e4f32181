"""The wizard page for a custom build: its source files, options and estimated cost."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QHBoxLayout, QPushButton, QWizard

from foreword.corpus import download
from foreword.corpus.reader import EncodingOverrides
from foreword.corpus.sources import find_text_files
from foreword.documents.encoding import AmbiguousEncodingError
from foreword.errors import ForewordError
from foreword.ngram.registry import ModelRegistry
from foreword.settings import SettingsStore
from foreword.storage.atomic_write import get_free_disk_bytes, require_disk_space
from foreword.training.cost_estimate import estimate_build_cost
from foreword.training.job import BuildRequest
from foreword.training.options import Options
from foreword.utils.units import format_duration, format_size
from foreword_desktop.widgets.dialogs import (
    DOCUMENT_NAME_FILTERS,
    create_label,
    resize_in_line_units,
)
from foreword_desktop.widgets.encoding_dialog import prompt_encodings
from foreword_desktop.wizard.advanced_options import AdvancedOptionsWidget
from foreword_desktop.wizard.base_page import BasePage, PropertyPanel
from foreword_desktop.wizard.language_page import LanguagePage
from foreword_desktop.wizard.recommendation_page import format_start_label
from foreword_desktop.wizard.source_page import SourceOption, SourcePage, get_previous_source

_TYPICAL_BYTES_PER_SECOND = 50e6 / 8
"""Download rate assumed in the time estimate: 50 Mbit/s."""
_CORPUS_FILE_COUNT = 3
"""Number of files for each language in the downloadable corpus."""


class OptionsPage(BasePage):
    def __init__(
        self,
        language_page: LanguagePage,
        source_page: SourcePage,
        registry: ModelRegistry,
        settings: SettingsStore,
    ) -> None:
        super().__init__("Before you start")
        self._language_page = language_page
        self._source_page = source_page
        self._registry = registry
        self._settings = settings
        self._paths: tuple[Path, ...] = ()
        self._encodings = EncodingOverrides(can_prompt=True)
        self._is_complete = False
        self.sources_label = create_label(role="muted")
        self.estimate_panel = PropertyPanel()
        self.advanced_options = AdvancedOptionsWidget()
        self.advanced_options.changed.connect(self._update_estimate)
        advanced_checkbox = QCheckBox("Ad&vanced")
        advanced_checkbox.toggled.connect(self._set_advanced_visible)
        self.error_label = create_label(role="error")

        self._browse_buttons: list[tuple[SourceOption, QPushButton]] = []
        button_layout = QHBoxLayout()
        for source, label, callback in (
            (SourceOption.ZIP, "Choose the &zip…", self._prompt_zip),
            (SourceOption.USER_FILES, "Choose &files…", self._prompt_files),
            (SourceOption.USER_FILES, "Choose a f&older…", self._prompt_directory),
        ):
            button = QPushButton(label, autoDefault=False)
            button.clicked.connect(callback)
            button_layout.addWidget(button)
            self._browse_buttons.append((source, button))
        button_layout.addStretch()
        self.body_layout.addLayout(button_layout)
        self.body_layout.addWidget(self.sources_label)
        self.body_layout.addWidget(self.estimate_panel)
        self.body_layout.addWidget(self.error_label)
        self.body_layout.addWidget(advanced_checkbox)
        self.body_layout.addWidget(self.advanced_options)
        self.advanced_options.hide()
        self.body_layout.addStretch()

    def create_request(self) -> BuildRequest:
        return BuildRequest(self._paths, self._registry, self._get_options(), self._encodings)

    def resolve_encodings(self, errors: list[AmbiguousEncodingError]) -> bool:
        """Prompt for the encodings that the next request uses. Return False on cancel."""
        encodings = prompt_encodings(self, errors, self._encodings)
        self._encodings = encodings or self._encodings
        return encodings is not None

    def initializePage(self) -> None:
        for source, button in self._browse_buttons:
            button.setVisible(source == self._source_page.selected_source)
        is_previous_source = self._source_page.selected_source == get_previous_source(
            self._settings
        )
        self.set_paths(self._settings.values.build_sources if is_previous_source else [])

    def isComplete(self) -> bool:
        return self._is_complete

    def set_paths(self, path_names: list[str]) -> None:
        self._paths = tuple(map(Path, path_names))
        self._encodings = EncodingOverrides(can_prompt=True)
        self.sources_label.setText(
            self._paths[0].name if len(path_names) == 1 else f"{len(path_names)} files"
        )
        self.sources_label.setVisible(bool(path_names))
        self._update_estimate()

    def _set_advanced_visible(self, is_visible: bool) -> None:
        self.advanced_options.setVisible(is_visible)
        if is_visible:
            resize_in_line_units(self.wizard(), 38, 40)

    def _get_options(self) -> Options:
        return self.advanced_options.get_options(self._language_page.language)

    def _update_estimate(self) -> None:
        estimates = {}
        error_message = ""
        try:
            if self._paths or self._source_page.selected_source == SourceOption.DOWNLOAD:
                estimates = self._estimate_costs()
        except ForewordError as error:
            error_message = str(error)
        self.estimate_panel.set_values(estimates)
        self.error_label.setText(error_message)
        self.error_label.setVisible(bool(error_message))
        download_bytes = self._get_download_bytes()
        label = format_start_label(download_bytes) if download_bytes else "&Build"
        self.setButtonText(QWizard.WizardButton.NextButton, label)
        self._is_complete = bool(estimates)
        self.completeChanged.emit()

    def _get_download_bytes(self) -> int:
        is_download = self._source_page.selected_source == SourceOption.DOWNLOAD
        corpus_bytes = download.get_remaining_bytes() if is_download else 0
        return corpus_bytes + self._source_page.neural_download_bytes

    def _estimate_costs(self) -> dict[str, str]:
        """Return formatted estimates by label. Raises ForewordError if the build cannot run."""
        language = self._language_page.language
        models_directory = self._registry.directory
        if self._paths:
            files = find_text_files(self._paths, language)
            text_bytes = sum(file.size for file in files)
            file_count = len(files)
        else:
            text_bytes = download.CORPUS_TEXT_BYTES[language]
            file_count = _CORPUS_FILE_COUNT
        download_bytes = self._get_download_bytes()
        estimate = estimate_build_cost(int(text_bytes * self._get_options().sample))
        required_bytes = estimate.disk_bytes + download_bytes
        require_disk_space(models_directory, required_bytes, "this")
        estimates = {}
        if download_bytes:
            duration = format_duration(download_bytes / _TYPICAL_BYTES_PER_SECOND)
            estimates["Download"] = f"{format_size(download_bytes)}, {duration} at 50 Mbit/s"
        noun = "file" if file_count == 1 else "files"
        return estimates | {
            "Text": f"{format_size(text_bytes)} in {file_count:,} {noun}",
            "Disk": f"{format_size(required_bytes)} while building, "
            f"of {format_size(get_free_disk_bytes(models_directory))} free",
            "Time to build": format_duration(estimate.duration_seconds).capitalize(),
        }

    def _prompt_zip(self) -> None:
        file_name, _ = QFileDialog.getOpenFileName(self, "Choose the zip", "", "Zip (*.zip)")
        if file_name:
            self.set_paths([file_name])

    def _prompt_files(self) -> None:
        title = "Choose your texts"
        file_names, _ = QFileDialog.getOpenFileNames(self, title, "", DOCUMENT_NAME_FILTERS)
        if file_names:
            self.set_paths(file_names)

    def _prompt_directory(self) -> None:
        if directory := QFileDialog.getExistingDirectory(self, "Choose a folder of texts"):
            self.set_paths([directory])
