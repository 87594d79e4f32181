"""The wizard's last page, which summarizes the built model and the neural model's status."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from foreword.engine.model_selection import ModelManager
from foreword.errors import ForewordError
from foreword.training.job import BuildResult
from foreword.utils.units import format_size
from foreword_desktop.widgets.dialogs import create_label, show_message, show_skipped_files
from foreword_desktop.wizard.base_page import BasePage, PropertyPanel


class SummaryPage(BasePage):
    explore_requested = Signal(str)

    def __init__(self, model_manager: ModelManager) -> None:
        super().__init__("Foreword is ready")
        self._model_manager = model_manager
        self._model_selection = model_manager.selection
        self._model_name = ""
        self._skipped_errors: tuple[ForewordError, ...] = ()
        self.model_status_label = create_label()
        self.neural_status_label = create_label()
        self.model_panel = PropertyPanel()
        self.activate_button = QPushButton("&Use it anyway", autoDefault=False)
        self.activate_button.clicked.connect(self._activate_model)
        self.button_layout = QHBoxLayout()
        self.button_layout.addWidget(self.activate_button)
        explore_button = QPushButton("&Explore it…", autoDefault=False)
        explore_button.clicked.connect(lambda: self.explore_requested.emit(self._model_name))
        self.button_layout.addWidget(explore_button)
        self.skipped_files_button = QPushButton("What was &skipped…", autoDefault=False)
        self.skipped_files_button.clicked.connect(
            lambda: show_skipped_files(self, "Built.", self._skipped_errors)
        )
        self.button_layout.addWidget(self.skipped_files_button)
        self.button_layout.addStretch()
        self._model_section = QWidget(visible=False)
        layout = QVBoxLayout(self._model_section)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.model_status_label)
        layout.addWidget(self.model_panel)
        layout.addLayout(self.button_layout)
        self.body_layout.addWidget(self.neural_status_label)
        self.body_layout.addWidget(self._model_section)
        self.body_layout.addStretch()

    def show_neural_status(self, status_text: str) -> None:
        self.neural_status_label.setText(status_text)
        self.neural_status_label.setVisible(bool(status_text))

    def show_built_model(self, result: BuildResult) -> None:
        self._model_name = result.name
        self._skipped_errors = result.skipped_errors
        self._model_section.show()
        self.skipped_files_button.setVisible(bool(result.skipped_errors))
        values_by_label = {
            "Name": result.name,
            "Words read": f"{result.metadata.words:,}",
            "Size": format_size(result.path.stat().st_size),
        }
        if result.skipped_errors:
            values_by_label["Files skipped"] = f"{len(result.skipped_errors):,}"
        self.model_panel.set_values(values_by_label)
        self._update_model_status()

    def _update_model_status(self) -> None:
        active_name = self._model_selection.model_name
        is_active = active_name == self._model_name
        self.activate_button.setVisible(not is_active)
        self.model_status_label.setText(
            f"“{self._model_name}” is now in use. You can switch models in the Model menu."
            if is_active
            else f"“{self._model_name}” was made from little text and would probably guess worse, "
            f"so “{active_name}” is still in use. Both are in the Model menu."
        )

    def _activate_model(self) -> None:
        try:
            self._model_manager.select_model(self._model_name)
        except ForewordError as error:
            show_message(self, str(error))
        self._update_model_status()
