"""The open n-gram models, the predictors and the user dictionary that all documents share."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from foreword.concurrency.event_loop import CallbackSignal, EventLoop
from foreword.errors import UserDictionaryError
from foreword.ngram.model import NgramModel
from foreword.ngram.registry import ModelRegistry
from foreword.prediction.predictor import Predictor
from foreword.user_dictionary.store import UserDictionary


class PredictorPool:
    """Caches one predictor per (model name, spelling variant), and owns the files they use."""

    def __init__(
        self, registry: ModelRegistry, user_dictionary_path: Path, loop: EventLoop
    ) -> None:
        self.words_deleted = CallbackSignal[[]]()
        self.warning_raised = CallbackSignal[str]()
        self.registry = registry
        self.loop = loop
        self.user_dictionary_error = ""
        self._models: dict[str, NgramModel] = {}
        self._predictors: dict[tuple[str, str], Predictor] = {}
        self.user_dictionary = self._open_user_dictionary(user_dictionary_path)

    def get_predictor(self, name: str, spelling: str) -> Predictor:
        """Return the shared predictor for the model `name` and the variant `spelling`.

        Raises ModelError if the model is missing or corrupt.
        """
        if (name, spelling) in self._predictors:
            return self._predictors[name, spelling]
        with ExitStack() as cleanup:
            if (model := self._models.get(name)) is None:
                model = NgramModel(self.registry.get_path(name))
                cleanup.callback(model.close)
            try:
                predictor = Predictor(model, self.user_dictionary, spelling)
            except UserDictionaryError as error:
                self.disable_user_dictionary(error)
                predictor = Predictor(model, None, spelling)
            cleanup.pop_all()
        self._models[name] = model
        self._predictors[name, spelling] = predictor
        return predictor

    def evict_unused(self, used_keys: set[tuple[str, str]]) -> None:
        """Evict predictors whose (name, spelling) is not in `used_keys`; close unused models."""
        self._predictors = {
            key: predictor for key, predictor in self._predictors.items() if key in used_keys
        }
        for name in self._models.keys() - {name for name, _ in used_keys}:
            self._models.pop(name).close()

    def disable_user_dictionary(self, error: UserDictionaryError) -> None:
        """Close the user dictionary and evict all predictors. Raise `error` if none is open."""
        if self.user_dictionary is None:
            raise error
        self.user_dictionary.close()
        self.user_dictionary = None
        self._predictors.clear()
        self._emit_warning(_format_disabled_message(error))

    def report_corruption(self) -> None:
        """Emit a warning if the user dictionary has replaced a corrupt file since the last call."""
        if self.user_dictionary and (backup_path := self.user_dictionary.pop_corrupt_file_path()):
            self._emit_warning(
                f"Your words were damaged, so Foreword starts afresh. The old file is {backup_path}"
            )

    def close(self) -> None:
        self.evict_unused(set())
        if self.user_dictionary:
            self.user_dictionary.close()

    def _open_user_dictionary(self, path: Path) -> UserDictionary | None:
        try:
            user_dictionary = UserDictionary(path)
        except UserDictionaryError as error:
            self._emit_warning(_format_disabled_message(error))
            return None
        user_dictionary.add_error_listener(
            partial(self.loop.call_soon_threadsafe, self._emit_warning)
        )
        return user_dictionary

    def _emit_warning(self, message: str) -> None:
        self.user_dictionary_error = message
        self.warning_raised.emit(message)


def _format_disabled_message(error: UserDictionaryError) -> str:
    return f"{error} Foreword is working without your words."
