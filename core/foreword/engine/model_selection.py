"""The model and spelling variant of each document, and the fallback when a file fails."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from foreword.concurrency.event_loop import CallbackSignal, EventLoop
from foreword.engine.predictor_pool import PredictorPool
from foreword.errors import ModelError, UserDictionaryError
from foreword.ngram.model import NgramModel
from foreword.ngram.registry import DEFAULT_MODEL_NAME, ModelRegistry
from foreword.prediction.predictor import Predictor
from foreword.settings import SettingsStore
from foreword.user_dictionary.connection import BusyHandler, DatabaseBusyError
from foreword.user_dictionary.store import EntryStatus, UserDictionary


class ModelSelection:
    """One selection of a model and a spelling variant. `ModelManager` creates and switches it."""

    def __init__(
        self,
        pool: PredictorPool,
        name: str,
        spelling: str,
        on_error: Callable[[ModelSelection, ModelError | UserDictionaryError], None],
        on_close: Callable[[ModelSelection], None],
    ) -> None:
        """Select the model `name`, or the registry's active model if `name` is empty.

        `on_error` must switch this selection away from the file that failed, or raise.
        """
        self.changed = CallbackSignal[[]]()
        """Emitted when the model, the spelling variant or the user's entries have changed."""
        self.fallback_activated = CallbackSignal[str]()
        self.words_deleted = pool.words_deleted
        self._pool = pool
        self._on_error = on_error
        self._on_close = on_close
        try:
            self.switch_model(name or pool.registry.read_active_name(), spelling)
        except ModelError as error:
            self.switch_model(DEFAULT_MODEL_NAME, spelling, _format_fallback_message(error))

    @property
    def model(self) -> NgramModel:
        return self.predictor.model

    @property
    def model_path(self) -> Path:
        return self.model.path

    @property
    def language(self) -> str:
        return self.model.language

    @property
    def abbreviations(self) -> frozenset[str]:
        return self.model.abbreviations

    def is_blocked(self, word: str) -> bool:
        """Return whether the user has blocked the normalized `word`."""
        return self._user_dictionary_cache.is_blocked(word)

    def call_with_fallback[Result](self, operation: Callable[[Predictor], Result]) -> Result:
        """Return `operation(predictor)`. If a file fails, fall back and call it again."""
        try:
            self._poll_user_entries()
            result = operation(self.predictor)
        except DatabaseBusyError:
            raise  # The error is transient, so no fallback is needed.
        except (ModelError, UserDictionaryError) as error:
            self._on_error(self, error)
        else:
            self._pool.report_corruption()
            return result
        return self.call_with_fallback(operation)

    def switch_model(self, name: str, spelling: str, error_message: str = "") -> None:
        """Select another predictor without emitting `changed`. May raise ModelError."""
        self.predictor = self._pool.get_predictor(name, spelling)
        self.model_name = name
        self.spelling = spelling
        self.error_message = error_message
        """The reason for the fallback to the default model; empty if there is no fallback."""
        self._user_dictionary_cache = self.predictor.components.user_dictionary
        self._record_entries_revision()

    def fall_back_to_default_model(self, error: ModelError) -> None:
        self.switch_model(DEFAULT_MODEL_NAME, self.spelling, _format_fallback_message(error))
        self.fallback_activated.emit(self.error_message)
        self._schedule_changed_signal()

    def reload_predictor(self) -> None:
        """Replace the predictor after the user dictionary has been closed."""
        self.switch_model(self.model_name, self.spelling, self.error_message)
        self._schedule_changed_signal()

    def refresh_user_words(self) -> None:
        """Read the user dictionary's changes, and emit `changed` synchronously."""
        self.call_with_fallback(lambda _: self._record_entries_revision())
        self.changed.emit()

    def close(self) -> None:
        self._on_close(self)

    def _poll_user_entries(self) -> None:
        """Emit `changed` if another process has added or blocked a word."""
        self._user_dictionary_cache.refresh_cache()
        if self._user_dictionary_cache.entries_revision != self._entries_revision:
            self._record_entries_revision()
            self._schedule_changed_signal()

    def _record_entries_revision(self) -> None:
        self._entries_revision: int = self._user_dictionary_cache.entries_revision

    def _schedule_changed_signal(self) -> None:
        """Emit `changed` on the next loop iteration, because the caller may be painting."""
        self._pool.loop.call_later(0, self.changed.emit)


class ModelManager:
    """Owns the model selections of all documents, and the user dictionary that they share."""

    def __init__(
        self,
        registry: ModelRegistry,
        user_dictionary_path: Path,
        settings: SettingsStore,
        loop: EventLoop,
    ) -> None:
        self.registry = registry
        self._user_dictionary_path = user_dictionary_path
        self._pool = PredictorPool(registry, user_dictionary_path, loop)
        self.words_deleted = self._pool.words_deleted
        self.warning_raised = self._pool.warning_raised
        self._settings = settings
        self._default_spelling = settings.values.spelling
        self._selections: list[ModelSelection] = []
        self.selection = self.create_selection()
        """The application-wide selection. It mirrors that of the active document."""
        self._active_selection = self.selection
        settings.changed.connect(self._sync_default_spelling)

    @property
    def user_dictionary(self) -> UserDictionary | None:
        """The shared user dictionary, or None after a failure (see `user_dictionary_error`)."""
        return self._pool.user_dictionary

    @property
    def user_dictionary_error(self) -> str:
        return self._pool.user_dictionary_error

    def list_names(self) -> list[str]:
        """Return the names of the installed models, with the default model first."""
        return self.registry.list_names()

    def get_path(self, name: str) -> Path:
        return self.registry.get_path(name)

    def get_default_name(self) -> str:
        """Return the name of the model that a new document uses."""
        return self.registry.read_active_name()

    def create_selection(self, name: str = "", spelling: str = "") -> ModelSelection:
        """Return a new selection, which the caller must close with its document.

        An empty `name` or `spelling` defaults to the value that the user last selected.
        """
        selection = ModelSelection(
            self._pool,
            name,
            spelling or self._default_spelling,
            self._recover_from_error,
            self._remove_selection,
        )
        self._selections.append(selection)
        self._pool.report_corruption()
        return selection

    def activate_selection(self, selection: ModelSelection) -> None:
        """Record `selection` as that of the active document, and copy it to `self.selection`."""
        self._active_selection = selection
        if selection.predictor is not self.selection.predictor:
            self.selection.switch_model(
                selection.model_name, selection.spelling, selection.error_message
            )
            self._evict_unused_predictors()
            self.selection.changed.emit()

    def select_model(self, name: str, active_only: bool = False) -> None:
        """Switch the active document and new ones to `name`. Raises ForewordError on failure.

        Other documents with the same model switch too if the language is unchanged, unless
        `active_only` is set.
        """
        predictor = self._pool.get_predictor(name, self.selection.spelling)
        self.registry.activate_model(name)
        should_propagate = not active_only and predictor.model.language == self.selection.language
        old_name = self.selection.model_name
        self._switch_selections(
            lambda selection: should_propagate and selection.model_name == old_name, name=name
        )

    def select_spelling(self, spelling: str) -> None:
        """Set the spelling variant of the active document."""
        self._switch_selections(lambda _: False, spelling=spelling)

    def remove_model(self, name: str) -> None:
        """Delete the model `name`. The documents that use it switch to the default model."""
        self._switch_selections(
            lambda selection: selection.model_name == name,
            name=DEFAULT_MODEL_NAME,
            include_active=False,
        )
        self.registry.remove_model(name)

    def set_word_status(self, word: str, status: EntryStatus) -> None:
        """Add, block or allow `word`. It takes effect even while the database is locked."""
        try:
            if self.user_dictionary is None:
                raise UserDictionaryError(self.user_dictionary_error)
            self.user_dictionary.set_word_status_async(word, status)
        except UserDictionaryError as error:
            self.warning_raised.emit(str(error))
        self.refresh_user_words()

    def learn_topic(self, name: str, texts: Iterable[str], busy_handler: BusyHandler) -> None:
        """Learn `texts` as the topic `name`, synchronously. Call `refresh_user_words` after it.

        `texts` and `busy_handler` may run the event loop, which may close the shared model and
        user dictionary, so this opens both files again.
        """
        with (
            closing(NgramModel(self.selection.model_path)) as model,
            closing(UserDictionary(self._user_dictionary_path, busy_handler)) as user_dictionary,
        ):
            Predictor(model, user_dictionary).learner.learn_topic(name, texts)

    def refresh_user_words(self) -> None:
        """Apply a change of the user dictionary to every selection immediately."""
        for selection in self._selections.copy():
            selection.refresh_user_words()

    def close(self) -> None:
        self._pool.close()

    def _recover_from_error(
        self, failed_selection: ModelSelection, error: ModelError | UserDictionaryError
    ) -> None:
        """Switch every selection away from the file that caused `error`, or raise `error`."""
        if isinstance(error, UserDictionaryError):
            if failed_selection.predictor.user_dictionary is None:
                raise error
            if self.user_dictionary:  # Creating another selection may have closed it already.
                self._pool.disable_user_dictionary(error)
            for selection in self._selections:
                selection.reload_predictor()
        elif failed_selection.model_name == DEFAULT_MODEL_NAME:
            raise error
        else:
            affected_selections = [
                selection
                for selection in self._selections
                if selection.model_name == failed_selection.model_name
            ]
            for selection in affected_selections:
                selection.fall_back_to_default_model(error)
        self._evict_unused_predictors()

    def _remove_selection(self, selection: ModelSelection) -> None:
        if selection in self._selections:
            self._selections.remove(selection)
            self._evict_unused_predictors()

    def _evict_unused_predictors(self) -> None:
        used_keys = {(selection.model_name, selection.spelling) for selection in self._selections}
        self._pool.evict_unused(used_keys)

    def _sync_default_spelling(self) -> None:
        """If the setting has changed, switch the selections that use the old spelling variant."""
        old_spelling = self._default_spelling
        self._default_spelling = self._settings.values.spelling
        if old_spelling != self._default_spelling:
            self._switch_selections(
                lambda selection: selection.spelling == old_spelling,
                spelling=self._default_spelling,
            )

    def _switch_selections(
        self,
        predicate: Callable[[ModelSelection], bool],
        name: str = "",
        spelling: str = "",
        include_active: bool = True,
    ) -> None:
        """Switch the selections that match `predicate`, and the active ones if `include_active`.

        An empty `name` or `spelling` leaves that value of each selection unchanged.
        """
        active_selections = (self.selection, self._active_selection) if include_active else ()
        affected_selections = [
            selection
            for selection in self._selections
            if selection in active_selections or predicate(selection)
        ]
        for selection in affected_selections:
            error_message = "" if name else selection.error_message
            selection.switch_model(
                name or selection.model_name, spelling or selection.spelling, error_message
            )
            self._evict_unused_predictors()
        # Emit only after all selections have switched, so that listeners read a consistent state.
        for selection in affected_selections:
            selection.changed.emit()


def _format_fallback_message(error: ModelError) -> str:
    return f"{error} The starter model is standing in."
