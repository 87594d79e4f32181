import os
import sqlite3
from contextlib import closing

import pytest

from foreword import Predictor
from foreword.errors import ModelError
from foreword.ngram.registry import DEFAULT_MODEL_NAME, ModelRegistry
from foreword_resources import DEFAULT_MODEL_PATH
from support.corpora import generate_text


@pytest.fixture
def model_path(build_predictor, tmp_path):
    """A copy of a model, whose file name has characters that a URI must escape."""
    path = tmp_path / ("odd #name.foreword" if os.name == "nt" else "odd #name?.foreword")
    path.write_bytes(build_predictor(generate_text(1)).model.path.read_bytes())
    return path


def execute_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("corrupt_file", "expected_message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_bytes(b""), "not a Foreword model"),
        (lambda path: execute_sql(path, "PRAGMA application_id = 7"), "not a Foreword model"),
        (lambda path: execute_sql(path, "PRAGMA user_version = 99"), "newer Foreword"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: execute_sql(path, "DELETE FROM info"), "damaged"),
        (
            lambda path: execute_sql(path, "UPDATE ngrams SET block = substr(block, 1, 30)"),
            "damaged",
        ),
    ],
)
def test_invalid_model_file_raises_model_error(model_path, corrupt_file, expected_message):
    Predictor.open(model_path).close()
    corrupt_file(model_path)
    with pytest.raises(ModelError, match=expected_message):
        Predictor.open(model_path)


def test_install_model_assigns_unique_sanitized_names(model_path, tmp_path):
    registry = ModelRegistry(tmp_path / "models")
    model_bytes = model_path.read_bytes()
    registry.directory.mkdir()
    for requested_name in ("Mine", "mine", "Starter", "../<b>x"):
        model_path.write_bytes(model_bytes)
        registry.install_model(model_path, requested_name)
    assert registry.list_names() == [DEFAULT_MODEL_NAME, "b x", "Mine", "mine 2", "Starter 2"]
    assert registry.read_active_name() == DEFAULT_MODEL_NAME
    registry.activate_model("mine 2")
    assert registry.read_active_name() == "mine 2"
    with pytest.raises(ModelError, match="No model is called"):
        registry.activate_model("Other")


def test_default_model_is_within_size_limit():
    assert DEFAULT_MODEL_PATH.stat().st_size <= 15_000_000
