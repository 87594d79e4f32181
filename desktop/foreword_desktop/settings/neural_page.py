"""The settings page for the neural model: activation, model size, progress and errors."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from foreword.engine.neural_controller import NeuralModelController, NeuralModelState
from foreword.neural.install import get_disk_usage, get_remaining_download_bytes
from foreword.neural.model_files import is_installed
from foreword.neural.model_specs import MODEL_SPECS, SMALL_SPEC, ModelSpec
from foreword.neural.runtime import NO_AVX2_MESSAGE, is_avx2_missing
from foreword.utils.units import format_size
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name

_PROGRESS_STEPS = 1000
_DESCRIPTION_TEXT = "A language model reads back over your text and guesses English much better."
_DOWNLOAD_TEMPLATE = (
    "Downloads SmolLM2 from Hugging Face: {}, once. It then runs on this computer alone."
)
_SIZE_LABEL_TEMPLATE = "&{}: {} on the disk, and about {} of memory"
_DESCRIPTIONS_BY_SIZE = {
    "small": "Suits most computers.",
    "large": "Guesses better, and needs a fast computer.",
}
_FALLBACK_TEMPLATE = (
    "The {} network was too slow on this computer, so the {} one is working instead."
)
_PROOFREADING_ONLY_TEXT = "It is too slow for chips on this computer, so it only proofreads."
_SMALL_MODEL_HINT = "The small network may keep up: you can choose it above."
_STATUS_TEXTS = {
    NeuralModelState.STARTING: "Starting…",
    NeuralModelState.ON: "It is working, on this computer alone.",
    NeuralModelState.UNSUPPORTED_LANGUAGE: (
        "It rests while the model in use is for another language."
    ),
}
_UNCHECKED_STATES = (
    NeuralModelState.OFF,
    NeuralModelState.INSTALL_FAILED,
    NeuralModelState.CORRUPT,
)


class NeuralModelPage(QWidget):
    def __init__(self, controller: NeuralModelController) -> None:
        super().__init__()
        self._controller = controller
        self._selected_spec = self._last_controller_spec = controller.model_spec
        self.enable_checkbox = QCheckBox("Use deep &context")
        self.size_buttons = {
            spec: QRadioButton(_format_size_label(spec)) for spec in MODEL_SPECS.values()
        }
        self.download_button = QPushButton("&Download", autoDefault=False)
        self.status_label = create_label()
        self.error_label = create_label(role="error")
        self.progress_bar = set_accessible_name(
            QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False), "Installing deep context"
        )
        self.cancel_button = QPushButton("S&top installing", autoDefault=False)
        self.retry_button = QPushButton("Try &again", autoDefault=False)
        self.directory_button = QPushButton("Install from a &folder…", autoDefault=False)
        self.remove_button = QPushButton(autoDefault=False)
        self._create_layout()
        self.enable_checkbox.clicked.connect(
            lambda is_checked: (
                controller.enable_model(self._selected_spec)
                if is_checked
                else controller.disable_model()
            )
        )
        for spec, button in self.size_buttons.items():
            button.clicked.connect(partial(self._select_spec, spec))
        self.download_button.clicked.connect(
            lambda: controller.install_model(None, self._selected_spec)
        )
        self.cancel_button.clicked.connect(controller.install_job.cancel)
        self.retry_button.clicked.connect(controller.retry_activation)
        self.directory_button.clicked.connect(self._prompt_model_directory)
        self.remove_button.clicked.connect(lambda: controller.remove_model(self._selected_spec))
        connect_scoped(self, controller.changed, self._update_controls)
        # A CLI command may have installed or removed the model.
        controller.sync_state()
        self._update_controls()

    def hideEvent(self, event: QHideEvent) -> None:
        # The user has seen the error on this page, so it can be cleared.
        self._controller.dismiss_failed_install()

    def _create_layout(self) -> None:
        button_layout = QHBoxLayout()
        details_layout = QVBoxLayout()
        layout = QVBoxLayout(self)
        for button in (
            self.cancel_button,
            self.retry_button,
            self.download_button,
            self.directory_button,
            self.remove_button,
        ):
            button_layout.addWidget(button)
        button_layout.addStretch()
        details_layout.setContentsMargins(26, 0, 0, 0)
        details_layout.setSpacing(12)
        details_layout.addWidget(create_label(_DESCRIPTION_TEXT, role="muted"))
        for spec, size_button in self.size_buttons.items():
            description_label = create_label(
                _DESCRIPTIONS_BY_SIZE.get(spec.size_name, ""), role="muted"
            )
            description_label.setContentsMargins(26, 0, 0, 0)
            size_button.setAccessibleDescription(description_label.text())
            option_layout = QVBoxLayout()
            details_layout.addLayout(option_layout)
            option_layout.setSpacing(0)
            option_layout.addWidget(size_button)
            option_layout.addWidget(description_label)
        for widget in (self.status_label, self.error_label, self.progress_bar):
            details_layout.addWidget(widget)
        details_layout.addLayout(button_layout)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.enable_checkbox)
        layout.addLayout(details_layout)

    def _select_spec(self, spec: ModelSpec) -> None:
        """Select `spec`. This never starts a download, because an arrow key can trigger it."""
        self._selected_spec = spec
        if is_installed(spec):
            self._controller.select_model(spec)
        else:
            self._controller.dismiss_failed_install()
            self._selected_spec = spec
        self._update_controls()

    def _update_controls(self) -> None:
        controller = self._controller
        is_installing = self._controller.state == NeuralModelState.INSTALLING
        self.enable_checkbox.setChecked(controller.state not in _UNCHECKED_STATES)
        if controller.model_spec != self._last_controller_spec:
            self._selected_spec = self._last_controller_spec = controller.model_spec
        spec = self._selected_spec
        disk_bytes = get_disk_usage(self._selected_spec)
        has_files = controller.has_files if spec == controller.model_spec else is_installed(spec)
        self.size_buttons[spec].setChecked(True)
        for size_button in self.size_buttons.values():
            size_button.setEnabled(not is_installing)
        self.remove_button.setText(f"Re&move ({format_size(disk_bytes)})")
        self.status_label.setText(
            self._format_progress() if is_installing else self._format_status(has_files)
        )
        self.enable_checkbox.setAccessibleDescription(
            controller.error_message or f"{_DESCRIPTION_TEXT} {self.status_label.text()}"
        )
        self.error_label.setText(controller.error_message)
        self.progress_bar.setValue(
            round(controller.install_job.progress_fraction * _PROGRESS_STEPS)
        )
        is_proofreading_only = controller.state == NeuralModelState.PROOFREADING_ONLY
        has_failed = bool(controller.error_message) or is_proofreading_only
        can_retry = has_failed and spec == controller.model_spec
        for widget, is_visible in (
            (self.status_label, bool(self.status_label.text())),
            (self.error_label, bool(controller.error_message)),
            (self.progress_bar, is_installing),
            (self.cancel_button, is_installing),
            (self.retry_button, can_retry),
            (self.download_button, not (is_installing or has_files or can_retry)),
            (self.directory_button, not (is_installing or has_files)),
            (self.remove_button, disk_bytes > 0 and not is_installing),
        ):
            widget.setVisible(is_visible)

    def _format_status(self, has_files: bool) -> str:
        controller = self._controller
        if not has_files and is_avx2_missing():
            return "" if NO_AVX2_MESSAGE in controller.error_message else NO_AVX2_MESSAGE
        if not has_files:
            return _DOWNLOAD_TEMPLATE.format(
                format_size(get_remaining_download_bytes(self._selected_spec))
            )
        if controller.state == NeuralModelState.PROOFREADING_ONLY:
            if controller.model_spec == SMALL_SPEC:
                return _PROOFREADING_ONLY_TEXT
            return f"{_PROOFREADING_ONLY_TEXT} {_SMALL_MODEL_HINT}"
        if controller.too_slow_spec and controller.state == NeuralModelState.ON:
            return _FALLBACK_TEMPLATE.format(
                controller.too_slow_spec.size_name, controller.model_spec.size_name
            )
        return _STATUS_TEXTS.get(controller.state, "")

    def _format_progress(self) -> str:
        job = self._controller.install_job
        return (
            f"{job.stage_label}… {job.progress_fraction:.0%}{job.format_remaining_time()}. "
            "You can write in the meantime."
        )

    def _prompt_model_directory(self) -> None:
        title = "Choose the folder with model.safetensors and tokenizer.json"
        if directory := QFileDialog.getExistingDirectory(self, title):
            self._controller.install_model(Path(directory), self._selected_spec)


def _format_size_label(spec: ModelSpec) -> str:
    return _SIZE_LABEL_TEMPLATE.format(
        spec.size_name.title(), format_size(spec.disk_bytes), format_size(spec.memory_bytes)
    )
