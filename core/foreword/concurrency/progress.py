"""Stages and progress callbacks of long-running jobs."""

from collections.abc import Callable
from enum import Enum


class JobStage(Enum):
    """Base class of each job's stages. A member's value is the label that the user sees."""

    @property
    def is_resumable(self) -> bool:
        """Whether the first progress value may include the work of an earlier run."""
        return False

    @property
    def has_own_progress_bar(self) -> bool:
        """Whether this stage has a separate progress bar, instead of one shared by all stages."""
        return True

    def get_overall_progress(self, fraction: float) -> float:
        """Return the progress bar's value, from 0 to 1, when `fraction` of this stage is done."""
        return fraction


ProgressCallback = Callable[[JobStage, float], None]
"""Called with the stage and its completed fraction. It may raise to cancel the job."""


def ignore_progress(_stage: JobStage, _fraction: float) -> None:
    pass
