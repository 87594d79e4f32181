"""Paths of the user's data, settings and log. FOREWORD_HOME overrides all their directories."""

import os
from collections.abc import Callable
from pathlib import Path, PurePath
from urllib.parse import quote

import platformdirs


def format_read_only_uri(path: PurePath, is_immutable: bool) -> str:
    """Return the SQLite URI that opens `path` read-only.

    `Path.as_uri` is not used, because it turns the server of a UNC path into a host, which SQLite
    rejects.
    """
    immutable_flag = "1" if is_immutable else "0"
    return f"file:{quote(os.fsencode(path), safe='')}?mode=ro&immutable={immutable_flag}"


def get_models_directory() -> Path:
    return _get_base_directory(platformdirs.user_data_path) / "models"


def get_downloads_directory() -> Path:
    return _get_base_directory(platformdirs.user_data_path) / "downloads"


def get_neural_model_directory(name: str) -> Path:
    return _get_base_directory(platformdirs.user_data_path) / name


def get_session_path() -> Path:
    return get_settings_path().with_name("tabs.json")


def get_autosave_directory() -> Path:
    return _get_base_directory(platformdirs.user_data_path) / "drafts"


def get_user_dictionary_path() -> Path:
    return _get_base_directory(platformdirs.user_data_path) / "personal.db"


def get_log_path() -> Path:
    return _get_base_directory(platformdirs.user_log_path) / "errors.log"


def get_settings_path() -> Path:
    return _get_base_directory(platformdirs.user_config_path) / "settings.json"


def _get_base_directory(get_default_path: Callable[..., Path]) -> Path:
    if override := os.environ.get("FOREWORD_HOME"):
        return Path(override).expanduser().absolute()
    return get_default_path("foreword", appauthor=False)
