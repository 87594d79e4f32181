"""The registry of installed models, which also records the active model."""

from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from foreword.errors import ModelError, wrap_os_error
from foreword.languages import DEFAULT_LANGUAGE
from foreword.ngram.format import MODEL_SUFFIX, ModelInfo
from foreword.ngram.model import NgramModel
from foreword.storage.atomic_write import rename_with_retry, write_atomically
from foreword_resources import DEFAULT_MODEL_PATH

DEFAULT_MODEL_NAME = "Starter"

_MAX_NAME_CHARS = 60
_MIN_WORDS_TO_ACTIVATE = 100_000
_MIN_WORDS_TO_REPLACE_DEFAULT = 1_000_000


@dataclass(frozen=True)
class ModelRegistry:
    """The bundled default model and the model files in `directory`, addressed by name."""

    directory: Path

    def list_names(self) -> list[str]:
        """Return the default model's name, followed by the installed names in sorted order."""
        installed_names = (path.stem for path in self.directory.glob(f"*{MODEL_SUFFIX}"))
        return [DEFAULT_MODEL_NAME, *sorted(installed_names, key=str.lower)]

    def get_path(self, name: str) -> Path:
        if name == DEFAULT_MODEL_NAME:
            return DEFAULT_MODEL_PATH
        return self.directory / f"{name}{MODEL_SUFFIX}"

    def read_info(self, name: str) -> ModelInfo:
        with closing(NgramModel(self.get_path(name))) as model:
            return model.info

    def read_active_name(self) -> str:
        path = self._active_name_path
        if not path.exists():
            return DEFAULT_MODEL_NAME
        with wrap_os_error(f"read {path}", ModelError):
            name = path.read_text(encoding="utf-8", errors="replace").strip("\n")
        return name or DEFAULT_MODEL_NAME

    def activate_model(self, name: str) -> None:
        if name not in self.list_names():
            raise ModelError(
                f"No model is called “{name}”. There are: {', '.join(self.list_names())}."
            )
        self.read_info(name)  # Raises ModelError for a corrupt model, which must not be activated.
        with wrap_os_error(f"write in {self.directory}"):
            self.directory.mkdir(parents=True, exist_ok=True)
            with write_atomically(self._active_name_path) as temporary_path:
                temporary_path.write_text(name, encoding="utf-8")

    def remove_model(self, name: str) -> None:
        if name not in self.list_names()[1:]:
            raise ModelError(f"“{name}” is not a model that can be removed.")
        if name == self.read_active_name():
            self.activate_model(DEFAULT_MODEL_NAME)
        with wrap_os_error(f"remove {self.get_path(name)}"):
            self.get_path(name).unlink()

    def install_model(self, source_path: Path, requested_name: str) -> str:
        """Move the model file `source_path` into `directory`, and return its installed name.

        The name is `requested_name`, sanitized, with a numeric suffix if it is already in use.
        """
        sanitized_name = "".join(
            character if character.isalnum() or character in "-_()" else " "
            for character in requested_name
        )
        base_name = " ".join(sanitized_name[:_MAX_NAME_CHARS].split()) or "Model"
        existing_names = {name.lower() for name in self.list_names()}
        names = (base_name if number == 1 else f"{base_name} {number}" for number in count(1))
        name = next(name for name in names if name.lower() not in existing_names)
        rename_with_retry(source_path, self.get_path(name))
        return name

    @property
    def _active_name_path(self) -> Path:
        return self.directory / "active.txt"


def is_large_enough_to_activate(info: ModelInfo) -> bool:
    """Return whether the model's corpus has enough words for automatic activation.

    The default language has a higher minimum, because a small model is worse than the bundled one.
    """
    if info.language == DEFAULT_LANGUAGE:
        return info.words >= _MIN_WORDS_TO_REPLACE_DEFAULT
    return info.words >= _MIN_WORDS_TO_ACTIVATE
