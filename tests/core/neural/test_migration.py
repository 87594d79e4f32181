import json
import lzma
import os
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from foreword import ForewordError, Predictor
from foreword.neural import model_files
from foreword.neural.distribution import ScoringRequest
from foreword.neural.migration import load_or_migrate_graph
from foreword.neural.model_files import get_installed_model
from foreword.neural.model_specs import SMALL_SPEC
from support.corpora import REPOSITORY_ROOT


@pytest.fixture
def legacy_directory(installed_model):
    """Return a model directory in format 1, which differs from format 2 only in its graph."""
    graph = lzma.decompress(
        (REPOSITORY_ROOT / "tests/fixtures/deep/format-1-graph.onnx.xz").read_bytes()
    )
    checksums = json.loads((installed_model / "checksums.json").read_text())
    del checksums["network.onnx"]
    for filename in ("network.onnx", "checksums.json"):
        (installed_model / filename).unlink()
    (installed_model / "graph.onnx").write_bytes(graph)
    checksums |= {"graph.onnx": zlib.crc32(graph), "format": 1}
    (installed_model / "checksums.json").write_text(json.dumps(checksums))
    return installed_model


def compute_model_outputs():
    """Return the installed model's continuation scores and suggestions for fixed inputs."""
    with closing(Predictor.open(deep=True)) as predictor:
        [scores] = predictor.distribution_provider.score_continuations(
            [ScoringRequest("They", [" were out", " where out"])]
        )
        return scores.tolist(), predictor.suggest("The capital of Italy is ")


def test_migration_runs_once_and_matches_a_new_installation(
    legacy_directory, converted_model, run_cli, monkeypatch
):
    assert run_cli("deep", "status")[0] == 0
    migrated_outputs = compute_model_outputs()
    assert model_files.has_valid_checksums(legacy_directory)
    script = (
        "import sys, foreword; foreword.Predictor.open(deep=True); print('onnx' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"
    monkeypatch.setenv("FOREWORD_HOME", str(converted_model.directory.parent))
    assert migrated_outputs == compute_model_outputs()


@pytest.mark.parametrize("filename", ["network.onnx", "checksums.json"])
@pytest.mark.parametrize("exception_type", [KeyboardInterrupt, OSError])
def test_interrupted_migration_leaves_a_valid_model(
    legacy_directory, monkeypatch, filename, exception_type
):
    original_replace = os.replace

    def replace_or_raise(source, target):
        if str(target).endswith(filename):
            raise exception_type
        original_replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_or_raise)
        try:
            unsaved_graph = load_or_migrate_graph(get_installed_model(SMALL_SPEC))
        except KeyboardInterrupt:
            unsaved_graph = None
    assert model_files.has_valid_checksums(legacy_directory)
    assert model_files.read_format_version(legacy_directory) == 1
    graph = load_or_migrate_graph(get_installed_model(SMALL_SPEC))
    assert unsaved_graph == (graph if exception_type is OSError else None)
    assert model_files.read_format_version(legacy_directory) == 2
    assert load_or_migrate_graph(get_installed_model(SMALL_SPEC)) == graph


def test_migration_does_not_rewrite_the_checksum_of_a_corrupt_file(legacy_directory):
    tokenizer_path = legacy_directory / "tokenizer.json"
    tokenizer_data = tokenizer_path.read_bytes()
    tokenizer_path.unlink()
    tokenizer_path.write_bytes(tokenizer_data + b" ")
    with pytest.raises(ForewordError, match="damaged"):
        Predictor.open(deep=True)
    assert not model_files.has_valid_checksums(legacy_directory)
