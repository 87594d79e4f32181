"""The background model build that the wizard starts."""

from functools import partial

from foreword.concurrency.event_loop import EventLoop
from foreword.concurrency.job import BackgroundJob
from foreword.corpus.download import CorpusStage
from foreword.engine.model_selection import ModelManager
from foreword.errors import ForewordError
from foreword.ngram.registry import is_large_enough_to_activate
from foreword.training.job import BuildRequest, BuildResult, run_build
from foreword.training.stages import BuildStage


class BuildJob(BackgroundJob):
    """Background job that builds an n-gram model, and activates it if it is large enough."""

    def __init__(self, model_manager: ModelManager, loop: EventLoop) -> None:
        super().__init__(loop, BuildStage.READ)
        self._model_manager = model_manager

    def start(self, request: BuildRequest) -> None:
        first_stage = BuildStage.READ if request.sources else CorpusStage.DOWNLOAD
        self.start_job(partial(run_build, request), first_stage)

    def finalize_result(self, outcome: object) -> object:
        if isinstance(outcome, BuildResult) and is_large_enough_to_activate(outcome.metadata):
            try:
                self._model_manager.select_model(outcome.name)
            except ForewordError as error:
                return error
        return outcome
