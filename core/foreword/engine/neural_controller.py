"""Life cycle of the optional neural model. N-gram prediction works in every state."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from pathlib import Path

from foreword.concurrency.event_loop import CallbackSignal, EventLoop
from foreword.concurrency.job import BackgroundJob
from foreword.engine.model_selection import ModelSelection
from foreword.engine.neural_client import InferenceTooSlowError, NeuralModelClient
from foreword.errors import (
    ForewordError,
    NeuralModelError,
    NeuralModelFilesError,
    format_error_cause,
)
from foreword.neural import install
from foreword.neural.distribution import NEURAL_LANGUAGES, DistributionProvider
from foreword.neural.install import InstallStage
from foreword.neural.model_files import get_installed_model, is_installed, list_installed_specs
from foreword.neural.model_specs import MODEL_SPECS, SMALL_SPEC, ModelSpec
from foreword.ngram.model import NgramModel
from foreword.settings import SettingsStore


class NeuralModelState(Enum):
    """State of the neural model. Each value is the status bar text."""

    OFF = ""
    INSTALLING = "Deep context: installing…"
    INSTALL_FAILED = "Deep context was not installed"
    CORRUPT = "Deep context is damaged"
    STARTING = "Deep context: starting…"
    ON = "Deep context"
    PROOFREADING_ONLY = "Deep context: proofreading only"
    UNSUPPORTED_LANGUAGE = "Deep context: English only"
    TOO_SLOW = "Deep context stopped: too slow"
    FAILED = "Deep context failed"


class NeuralModelController:
    """Installs, starts and stops the neural model, and routes its responses to one listener."""

    def __init__(
        self, model_selection: ModelSelection, settings: SettingsStore, loop: EventLoop
    ) -> None:
        self.changed = CallbackSignal[[]]()
        self._loop = loop
        self._listener: Callable[[], object] | None = None
        self._ngram_model: NgramModel | None = None
        self._model_selection = model_selection
        self._settings = settings
        self.client: NeuralModelClient | None = None
        self.state = NeuralModelState.OFF
        self.error_message = ""
        self._source_path: Path | None = None
        self._pending_spec: ModelSpec | None = None
        """The model whose installation is in progress or has just failed."""
        self.too_slow_spec: ModelSpec | None = None
        """The model that exceeded the latency limit. It is skipped until the user reselects it."""
        self.install_job = BackgroundJob(loop, InstallStage.DOWNLOAD)
        self.install_job.progress_changed.connect(self.changed.emit)
        self.install_job.finished.connect(self._on_install_finished)
        model_selection.changed.connect(self.sync_state)
        settings.changed.connect(self.sync_state)

    @property
    def model_spec(self) -> ModelSpec:
        """The model that is being installed, is running, or would run if enabled."""
        if self._pending_spec:
            return self._pending_spec
        selected_spec = MODEL_SPECS.get(self._settings.values.neural_model_size)
        usable_specs = [spec for spec in list_installed_specs() if spec != self.too_slow_spec]
        if selected_spec and selected_spec in usable_specs:
            return selected_spec
        return usable_specs[-1] if usable_specs else SMALL_SPEC

    @property
    def has_files(self) -> bool:
        """Whether `model_spec` is installed, with no corruption or installation failure."""
        return is_installed(self.model_spec) and self.state not in (
            NeuralModelState.CORRUPT,
            NeuralModelState.INSTALL_FAILED,
        )

    @property
    def scoring_client(self) -> NeuralModelClient | None:
        """The client if its model is loaded, even if it is too slow for prediction."""
        is_loaded = self.state in (NeuralModelState.ON, NeuralModelState.PROOFREADING_ONLY)
        return self.client if is_loaded else None

    @property
    def status_text(self) -> str:
        """The status bar text for the current state."""
        if self.state == NeuralModelState.ON and self.too_slow_spec:
            slow_size_name = self.too_slow_spec.size_name
            return f"Deep context: {self.model_spec.size_name} (the {slow_size_name} was too slow)"
        return self.state.value

    def sync_state(self) -> None:
        """Start or stop the worker process to match the settings and the selected n-gram model."""
        ngram_model = self._model_selection.model
        if self.install_job.is_running or self.error_message:
            return
        if not (self._settings.values.neural_enabled and is_installed(self.model_spec)):
            self._stop_client(NeuralModelState.OFF)
        elif ngram_model.language not in NEURAL_LANGUAGES:
            self._stop_client(NeuralModelState.UNSUPPORTED_LANGUAGE)
        elif (
            self.client is None
            or ngram_model is not self._ngram_model
            or self.client.model_spec != self.model_spec
        ):
            self._start_client()

    def enable_model(self, model_spec: ModelSpec | None = None) -> None:
        """Enable `model_spec` (default: the current one), downloading it if necessary."""
        if self.has_files and model_spec in (None, self.model_spec):
            self._set_enabled(is_enabled=True)
        else:
            self.install_model(None, model_spec)

    def select_model(self, model_spec: ModelSpec) -> None:
        """Switch to `model_spec`, which must be installed."""
        self.too_slow_spec = None
        self._settings.save_values(neural_model_size=model_spec.size_name)
        self._set_enabled(self._settings.values.neural_enabled)

    def retry_activation(self) -> None:
        if self.state == NeuralModelState.INSTALL_FAILED:
            self.install_model(self._source_path)
        elif self.state == NeuralModelState.PROOFREADING_ONLY:
            self._start_client()
        else:
            self.enable_model()

    def disable_model(self) -> None:
        self.install_job.cancel()
        # Cancelling the first installation leaves `neural_enabled` at its default, True.
        self._set_enabled(not list_installed_specs())

    def dismiss_failed_install(self) -> None:
        if self.state == NeuralModelState.INSTALL_FAILED:
            self._set_enabled(self._settings.values.neural_enabled)

    def install_model(self, source_path: Path | None, model_spec: ModelSpec | None = None) -> None:
        """Install `model_spec` in the background, from `source_path` or else by download."""
        model_spec = model_spec or self.model_spec
        self.install_job.cancel()
        self._source_path = source_path
        self._pending_spec = model_spec
        first_stage = InstallStage.VERIFY if source_path else InstallStage.DOWNLOAD
        self.install_job.start_job(
            partial(install.install_model, source_path, model_spec=model_spec), first_stage
        )
        self._stop_client(NeuralModelState.INSTALLING)

    def remove_model(self, model_spec: ModelSpec) -> None:
        was_enabled = self._settings.values.neural_enabled
        self.close()
        self.too_slow_spec = None
        try:
            install.uninstall_model(model_spec)
        except NeuralModelError as error:
            self._stop_client(NeuralModelState.CORRUPT, str(error))
        else:
            self._set_enabled(was_enabled or not list_installed_specs())

    def set_listener(self, listener: Callable[[], object]) -> None:
        """Discard pending requests, and call `listener` on each response to a new request.

        There is only one listener, because switching documents re-encodes the whole context.
        """
        self._listener = listener
        if self.client:
            self.client.clear_pending_requests()

    def remove_listener(self, listener: Callable[[], object]) -> None:
        if listener == self._listener:
            self._listener = None

    def get_provider(self, listener: Callable[[], object]) -> DistributionProvider | None:
        """Return the client if it serves prediction and `listener` is current, or else None."""
        is_predicting = self.state != NeuralModelState.PROOFREADING_ONLY
        return self.client if is_predicting and listener == self._listener else None

    def close(self) -> None:
        self.install_job.cancel()
        self._stop_client(NeuralModelState.OFF)

    def _set_enabled(self, is_enabled: bool) -> None:
        self.error_message = ""
        self._pending_spec = None
        # `apply_values` would emit `changed`, which reassigns the candidate slots.
        self._settings.save_values(neural_enabled=is_enabled)
        self.sync_state()

    def _start_client(self) -> None:
        self._stop_client(NeuralModelState.STARTING)
        self._ngram_model = self._model_selection.model
        try:
            has_smaller_model = self.model_spec not in list_installed_specs()[:1]
            self.client = NeuralModelClient(
                get_installed_model(self.model_spec),
                self._ngram_model.path,
                self._loop,
                has_smaller_model,
            )
        except OSError as error:
            self._stop_client(
                NeuralModelState.FAILED,
                f"Deep context could not be started: {format_error_cause(error)}.",
            )
            return
        self.client.model_loaded.connect(self._on_model_loaded)
        self.client.distribution_updated.connect(self._on_distribution_updated)
        self.client.latency_exceeded.connect(self._on_latency_exceeded)
        self.client.failed.connect(self._on_client_failed)

    def _stop_client(self, state: NeuralModelState, error_message: str = "") -> None:
        if self.client:
            self.client.close()
        self.client = None
        self.state = state
        self.error_message = error_message
        self.changed.emit()

    def _on_model_loaded(self) -> None:
        self.state = NeuralModelState.ON
        self.changed.emit()

    def _on_distribution_updated(self) -> None:
        if self._listener:
            self._listener()

    def _start_smaller_model(self) -> bool:
        """Switch to a smaller installed model. Return False if there is none."""
        if self.model_spec in list_installed_specs()[:1]:
            return False
        self.too_slow_spec = self.model_spec
        self._start_client()
        return True

    def _on_latency_exceeded(self) -> None:
        if self.client and not self._start_smaller_model():
            self.client.clear_pending_requests()
            self.state = NeuralModelState.PROOFREADING_ONLY
            self.changed.emit()

    def _on_client_failed(self, error: ForewordError) -> None:
        if isinstance(error, InferenceTooSlowError) and self._start_smaller_model():
            return
        if isinstance(error, InferenceTooSlowError) and self.model_spec != SMALL_SPEC:
            error = InferenceTooSlowError(
                f"{error} The small network may keep up: you can choose it above."
            )
        state_by_error_type: dict[type, NeuralModelState] = {
            InferenceTooSlowError: NeuralModelState.TOO_SLOW,
            NeuralModelFilesError: NeuralModelState.CORRUPT,
        }
        self._stop_client(state_by_error_type.get(type(error), NeuralModelState.FAILED), str(error))

    def _on_install_finished(self, result: Path | ForewordError | None) -> None:
        if isinstance(result, ForewordError):
            self._stop_client(NeuralModelState.INSTALL_FAILED, str(result))
        elif result:
            self.too_slow_spec = None
            self._settings.save_values(neural_model_size=self.model_spec.size_name)
            self._set_enabled(is_enabled=True)
        else:
            self._pending_spec = None
            self.sync_state()
