"""The set-up wizard. It is non-modal, and can be hidden while its tasks run in the background."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QWidget, QWizard

from foreword.corpus.reader import AmbiguousEncodingsError
from foreword.errors import ForewordError
from foreword.training.job import BuildRequest, BuildResult
from foreword.training.options import Options
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.dialogs import resize_in_line_units
from foreword_desktop.wizard.base_page import WizardPageId
from foreword_desktop.wizard.language_page import LanguagePage
from foreword_desktop.wizard.options_page import OptionsPage
from foreword_desktop.wizard.progress_page import ProgressPage, TaskStatus
from foreword_desktop.wizard.recommendation_page import RecommendationPage
from foreword_desktop.wizard.source_page import SourceOption, SourcePage
from foreword_desktop.wizard.summary_page import SummaryPage

_NEURAL_INSTALLED_MESSAGE = "Deep context is installed."


class BuildWizard(QWizard):
    finished_in_background = Signal(str)
    dismissed = Signal()

    def __init__(self, services: ServiceContainer, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set up Foreword")
        self._settings = services.settings
        self._build_job = services.build_job
        self._neural_controller = services.neural_controller
        self._registry = services.model_manager.registry
        self.is_finished = False
        self.language_page = LanguagePage(services.settings)
        self.recommendation_page = RecommendationPage(self.language_page, services.engine)
        self.source_page = SourcePage(self.recommendation_page, services.settings)
        self.options_page = OptionsPage(
            self.language_page, self.source_page, self._registry, services.settings
        )
        self.progress_page = ProgressPage(
            services.neural_controller.install_job, services.build_job
        )
        self.summary_page = SummaryPage(services.model_manager)
        for page in (
            self.language_page,
            self.recommendation_page,
            self.source_page,
            self.options_page,
            self.progress_page,
            self.summary_page,
        ):
            self.addPage(page)
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        # Hide the Back button that Qt creates for another wizard style. On Windows, a screen reader
        # would find it behind the page.
        for child in self.children():
            if isinstance(child, QAbstractButton):
                child.hide()
        self.setOptions(
            QWizard.WizardOption.NoBackButtonOnStartPage
            | QWizard.WizardOption.NoBackButtonOnLastPage
            | QWizard.WizardOption.NoCancelButtonOnLastPage
        )
        self.setButtonText(QWizard.WizardButton.BackButton, "B&ack")
        self.setButtonText(QWizard.WizardButton.NextButton, "&Next")
        self.setButtonText(QWizard.WizardButton.FinishButton, "Start &writing")
        resize_in_line_units(self, 38, 22)
        self.progress_page.background_button.clicked.connect(self._hide_wizard)
        self.progress_page.retry_button.clicked.connect(self._retry_failed_tasks)
        self.progress_page.use_zip_button.clicked.connect(self._switch_to_zip_source)
        connect_scoped(self, self._build_job.finished, self._handle_build_finished)
        connect_scoped(
            self, self._neural_controller.install_job.finished, self._handle_install_finished
        )

    def initializePage(self, page_id: int) -> None:
        super().initializePage(page_id)
        if page_id == WizardPageId.PROGRESS:
            self._start_tasks()
        elif page_id == WizardPageId.SUMMARY:
            install_task = self.progress_page.install_task
            self.summary_page.show_neural_status(
                install_task.status_label.text() if install_task.status == TaskStatus.DONE else ""
            )

    def cleanupPage(self, page_id: int) -> None:
        if page_id == WizardPageId.PROGRESS:
            self._cancel_tasks()

    def done(self, result: int) -> None:
        if not self.is_finished:
            self.is_finished = True
            self._cancel_tasks()
            # The user has seen the error in the wizard, so it can be cleared.
            self._neural_controller.dismiss_failed_install()
            self._settings.save_values(wizard_seen=True)
            self.dismissed.emit()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Escape only hides the wizard while a task runs. Only Cancel and Back cancel tasks.
        if event.key() == Qt.Key.Key_Escape and self.has_running_task:
            self._hide_wizard()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.has_running_task and event.spontaneous():
            event.ignore()
            self._hide_wizard()
        else:
            super().closeEvent(event)

    @property
    def has_running_task(self) -> bool:
        return self.progress_page.has_task_status(TaskStatus.RUNNING)

    def _start_tasks(self) -> None:
        if self.recommendation_page.recommended_button.isChecked():
            recommendation = self.recommendation_page.recommendation
            should_install = recommendation.neural_model.is_recommended
            should_build = recommendation.ngram_model.is_recommended
        else:
            should_install = self.source_page.neural_checkbox.isChecked()
            should_build = self.source_page.selected_source != SourceOption.NONE
        if self.progress_page.install_task.status != TaskStatus.RUNNING:
            self.progress_page.install_task.set_status(TaskStatus.NOT_REQUESTED)
        self.progress_page.build_task.set_status(TaskStatus.NOT_REQUESTED)
        if should_build:
            self._start_build()
        if should_install:
            self._start_install()
        # If no job was started, no `finished` signal will advance the wizard.
        QTimer.singleShot(0, self, self._advance_if_finished)

    def _retry_failed_tasks(self) -> None:
        if self.progress_page.build_task.status == TaskStatus.FAILED:
            self._start_build()
        if self.progress_page.install_task.status == TaskStatus.FAILED:
            self._start_install()

    def _start_build(self) -> None:
        if self.recommendation_page.recommended_button.isChecked():
            options = Options(language=self.language_page.language)
            self._request = BuildRequest((), self._registry, options)
        else:
            self._request = self.options_page.create_request()
        self._build_job.start(self._request)
        self.progress_page.build_task.set_status(TaskStatus.RUNNING)
        self.progress_page.refresh_controls()

    def _start_install(self) -> None:
        if not self._neural_controller.install_job.is_running:
            self._neural_controller.enable_model()
        status = (
            TaskStatus.RUNNING
            if self._neural_controller.install_job.is_running
            else TaskStatus.DONE
        )
        self.progress_page.install_task.set_status(status, _NEURAL_INSTALLED_MESSAGE)
        self.progress_page.refresh_controls()

    def _cancel_tasks(self) -> None:
        for task in self.progress_page.tasks:
            if task.status == TaskStatus.RUNNING:
                task.set_status(TaskStatus.NOT_REQUESTED)
                task.job.cancel()

    def _hide_wizard(self) -> None:
        self.hide()
        self.dismissed.emit()

    def _switch_to_zip_source(self) -> None:
        # Leaving the progress page cancels running tasks, but the install must continue.
        with self.progress_page.install_task.prevent_cancellation():
            while self.currentId() != WizardPageId.RECOMMENDATION:
                self.back()
        self.recommendation_page.custom_button.setChecked(True)
        self.next()
        self.source_page.source_buttons.button(SourceOption.ZIP).setChecked(True)
        self.next()

    def _handle_install_finished(self, result: Path | ForewordError | None) -> None:
        task = self.progress_page.install_task
        if task.status == TaskStatus.RUNNING:
            if isinstance(result, Path):
                task.set_status(TaskStatus.DONE, _NEURAL_INSTALLED_MESSAGE)
            else:
                task.set_status(
                    TaskStatus.FAILED, f"Deep context was not installed. {result or ''}".strip()
                )
            self._advance_if_finished()

    def _handle_build_finished(self, result: BuildResult | ForewordError | None) -> None:
        task = self.progress_page.build_task
        if task.status != TaskStatus.RUNNING:
            return
        # Prompt only while the wizard is visible. Otherwise the dialog would take the keyboard
        # focus from the editor.
        encoding_errors = result.errors if isinstance(result, AmbiguousEncodingsError) else []
        if (
            encoding_errors
            and self.isVisible()
            and self.options_page.resolve_encodings(encoding_errors)
        ):
            self._start_build()
            return
        if isinstance(result, BuildResult):
            sources = [str(source.absolute()) for source in self._request.sources]
            self._settings.save_values(
                build_sources=sources, build_language=result.metadata.language
            )
            self.summary_page.show_built_model(result)
            task.set_status(TaskStatus.DONE, self.summary_page.model_status_label.text())
        else:
            task.set_status(TaskStatus.FAILED, f"The model was not built. {result or ''}".strip())
        self._advance_if_finished()

    def _advance_if_finished(self) -> None:
        """Refresh the progress page, and show the summary once all tasks have succeeded."""
        progress_page = self.progress_page
        progress_page.refresh_controls()
        if progress_page.has_task_status(TaskStatus.DONE):
            self._settings.save_values(wizard_seen=True)
        if self.has_running_task or self.currentId() != WizardPageId.PROGRESS:
            return
        if not progress_page.has_task_status(TaskStatus.FAILED):
            self.next()
        if not self.isVisible():
            messages = (task.status_label.text() for task in progress_page.tasks)
            self.finished_in_background.emit(" ".join(filter(None, messages)))
