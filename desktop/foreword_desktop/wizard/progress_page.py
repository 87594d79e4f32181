"""The wizard's progress page. The install and build tasks succeed or fail independently."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from foreword.concurrency.job import BackgroundJob
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name
from foreword_desktop.wizard.base_page import BasePage
from foreword_desktop.wizard.recommendation_page import NEURAL_MODEL_LABEL

_PROGRESS_STEPS = 1000


class TaskStatus(Enum):
    NOT_REQUESTED = auto()
    RUNNING = auto()
    FAILED = auto()
    DONE = auto()


class TaskProgressWidget(QWidget):
    def __init__(self, name: str, job: BackgroundJob) -> None:
        super().__init__()
        self.job = job
        self.status = TaskStatus.NOT_REQUESTED
        self.progress_bar = set_accessible_name(
            QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False), name
        )
        self.status_label = create_label(role="muted")
        self.error_label = create_label(role="error")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widget in (
            create_label(name, "heading"),
            self.progress_bar,
            self.status_label,
            self.error_label,
        ):
            layout.addWidget(widget)
        connect_scoped(self, job.progress_changed, self._update_progress)

    def set_status(self, status: TaskStatus, message: str = "") -> None:
        self.status = status
        self.error_label.setText(message if status == TaskStatus.FAILED else "")
        self.status_label.setText(message)
        self.setVisible(status != TaskStatus.NOT_REQUESTED)
        self.progress_bar.setVisible(status == TaskStatus.RUNNING)
        self.status_label.setVisible(status != TaskStatus.FAILED)
        self.error_label.setVisible(status == TaskStatus.FAILED)
        self._update_progress()

    @contextmanager
    def prevent_cancellation(self) -> Iterator[None]:
        """Report NOT_REQUESTED within the block, so that the wizard does not cancel the job."""
        status = self.status
        self.status = TaskStatus.NOT_REQUESTED
        try:
            yield
        finally:
            self.status = status

    def _update_progress(self) -> None:
        if self.status == TaskStatus.RUNNING:
            job = self.job
            scope = " of this step" if job.stage.has_own_progress_bar else ""
            self.progress_bar.setValue(round(job.progress_fraction * _PROGRESS_STEPS))
            self.status_label.setText(
                f"{job.stage_label}… {job.progress_fraction:.0%}{scope}"
                f"{job.format_remaining_time()}"
            )


class ProgressPage(BasePage):
    def __init__(self, install_job: BackgroundJob, build_job: BackgroundJob) -> None:
        super().__init__("Setting up")
        self.install_task = TaskProgressWidget(NEURAL_MODEL_LABEL, install_job)
        self.build_task = TaskProgressWidget("Words and phrases", build_job)
        self.tasks = (self.install_task, self.build_task)
        self.background_button = QPushButton("&Write in the meantime", autoDefault=False)
        self.retry_button = QPushButton("&Try again", autoDefault=False)
        self.use_zip_button = QPushButton("Use a &zip I already have", autoDefault=False)
        button_layout = QHBoxLayout()
        for button in (self.background_button, self.retry_button, self.use_zip_button):
            button_layout.addWidget(button)
        button_layout.addStretch()
        for task in self.tasks:
            self.body_layout.addWidget(task)
        self.body_layout.addLayout(button_layout)
        self.body_layout.addStretch()

    def has_task_status(self, status: TaskStatus) -> bool:
        return any(task.status == status for task in self.tasks)

    def refresh_controls(self) -> None:
        is_running = self.has_task_status(TaskStatus.RUNNING)
        has_failed = self.has_task_status(TaskStatus.FAILED)
        failure_heading = (
            "One part is ready"
            if self.has_task_status(TaskStatus.DONE)
            else "The set-up did not finish"
        )
        self.heading_label.setText(
            failure_heading if has_failed and not is_running else "Setting up"
        )
        self.background_button.setVisible(is_running)
        self.retry_button.setVisible(has_failed)
        self.use_zip_button.setVisible(self.build_task.status == TaskStatus.FAILED)
        self.completeChanged.emit()

    def isComplete(self) -> bool:
        return self.has_task_status(TaskStatus.DONE) and not self.has_task_status(
            TaskStatus.RUNNING
        )
