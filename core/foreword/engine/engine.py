"""The root object of the engine, which owns the state that all documents share."""

from collections.abc import Callable

from foreword.concurrency.event_loop import EventLoop, ScopedEventLoop, Timer
from foreword.engine.finding_store import DocumentFinding, ParagraphSource
from foreword.engine.input_context import InputContext
from foreword.engine.model_selection import ModelManager, ModelSelection
from foreword.engine.neural_controller import NeuralModelController
from foreword.engine.proofreading_session import ProofreadingSession
from foreword.ngram.registry import ModelRegistry
from foreword.settings import SettingsStore
from foreword.storage import paths
from foreword.utils.memory import trim_heap

_HEAP_TRIM_DELAY_SECONDS = 10.0
"""Idle time before the heap is trimmed. Auto-learning starts earlier, and has finished by then."""


class Engine:
    """Owns the settings and models. A front end creates one, and an input context per document."""

    def __init__(self, loop: EventLoop, locale: str = "") -> None:
        """Load the settings and models. `locale`, such as "en_GB", sets the default spelling."""
        self.loop = loop
        self._scoped_loop = ScopedEventLoop(loop)
        self.settings = SettingsStore(paths.get_settings_path(), locale)
        registry = ModelRegistry(paths.get_models_directory())
        self.model_manager = ModelManager(
            registry, paths.get_user_dictionary_path(), self.settings, self._scoped_loop
        )
        self.model_selection = self.model_manager.selection
        self.neural_controller = NeuralModelController(
            self.model_selection, self.settings, self._scoped_loop
        )
        self._heap_trim_timer = Timer(self._scoped_loop, trim_heap)

    def create_input_context(self, model_selection: ModelSelection | None = None) -> InputContext:
        """Return a new input context, which the caller must close with its document.

        `model_selection` defaults to the application-wide selection.
        """
        input_context = InputContext(
            model_selection or self.model_selection,
            self.settings,
            self.neural_controller,
            self._scoped_loop,
        )
        input_context.candidates_changed.connect(
            lambda _: self._heap_trim_timer.start(_HEAP_TRIM_DELAY_SECONDS)
        )
        return input_context

    def create_proofreading_session(
        self,
        paragraphs: ParagraphSource,
        model_selection: ModelSelection | None = None,
        is_in_code: Callable[[DocumentFinding], bool] = lambda _: False,
    ) -> ProofreadingSession:
        """Return a new session for `paragraphs`, which the caller must close with its document.

        Pass `model_selection` if the document does not use the application-wide selection.
        The session omits each finding for which `is_in_code` returns True.
        """
        return ProofreadingSession(
            paragraphs,
            model_selection or self.model_selection,
            self.settings,
            self.neural_controller,
            self._scoped_loop,
            is_in_code,
        )

    def warm_up_models(self) -> None:
        """Fill the caches and start the neural model. It is slow: call it after the first paint."""
        self.model_selection.call_with_fallback(lambda predictor: predictor.warm_up_caches())
        self.neural_controller.sync_state()

    def close(self) -> None:
        """Close the models and discard all pending callbacks, even if the event loop continues."""
        self._scoped_loop.close()
        self.neural_controller.close()
        self.model_manager.close()
