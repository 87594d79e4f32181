import os
import subprocess
import sys

import pytest

from foreword import ForewordError, Predictor
from foreword.neural.install import InstallStage, install_model
from foreword.neural.model_files import MODEL_FILENAMES, is_installed
from foreword.neural.model_specs import SMALL_SPEC, TOKENIZER_FILENAME, WEIGHTS_FILENAME


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def test_missing_model_error_names_the_install_command(run_cli):
    with pytest.raises(ForewordError, match="foreword deep install"):
        Predictor.open(deep=True)
    assert run_cli("suggest", "one of ", "--deep")[0] == run_cli("deep", "status")[0] == 1


def test_model_download_is_resumed_installed_once_and_removed(
    run_cli, http_server, downloaded_model, home_directory
):
    http_server.files = {
        file.name: (downloaded_model / file.name).read_bytes() for file in SMALL_SPEC.files
    }
    http_server.queued_faults = ["", "drop"]
    status, stdout, _ = run_cli("deep", "install")
    assert status == 0
    assert "271 MB" in stdout
    assert http_server.range_headers == [None, None, f"bytes={SMALL_SPEC.files[1].size // 3}-"]
    installed_bytes = sum(path.stat().st_size for path in list_files(home_directory))
    assert installed_bytes == pytest.approx(SMALL_SPEC.disk_bytes, rel=0.01)
    assert run_cli("deep", "install")[0] == 0
    _, stdout, _ = run_cli("suggest", "The capital of Italy is R", "--deep", "--limit", "1")
    assert stdout == "Rome\n"
    assert len(http_server.range_headers) == 3
    assert run_cli("deep", "remove")[0] == 0
    assert list_files(home_directory) == []


@pytest.mark.parametrize(
    ("faults", "expected_message"), [([], "damaged"), ([404], "404"), (["page"], "web page")]
)
def test_failed_download_installs_no_file(
    run_cli, http_server, home_directory, faults, expected_message
):
    http_server.default_body = b'{"not": "the tokenizer"}'
    http_server.queued_faults = faults
    status, _, stderr = run_cli("deep", "install")
    assert status == 1
    assert expected_message in stderr
    assert "install FOLDER" in stderr
    assert list_files(home_directory) == []


def test_source_directory_is_validated(run_cli, downloaded_model, tmp_path):
    source_directory = tmp_path / "my model"

    def get_install_error():
        _, _, stderr = run_cli("deep", "install", source_directory)
        return stderr

    assert "is not a folder" in get_install_error()
    source_directory.mkdir()
    assert "lacks tokenizer.json and model.safetensors" in get_install_error()
    tokenizer_data = (downloaded_model / TOKENIZER_FILENAME).read_bytes()
    (source_directory / TOKENIZER_FILENAME).write_bytes(tokenizer_data.replace(b"\n", b"\r\n"))
    (source_directory / WEIGHTS_FILENAME).write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "model.safetensors is not the file" in get_install_error()
    assert not is_installed()


def test_cancelled_installation_leaves_no_file(downloaded_model, home_directory):
    stages = []
    model_directory = install_model(
        downloaded_model,
        lambda stage, _: stages.append(stage),
        lambda: InstallStage.CONVERT in stages,
    )
    assert model_directory is None
    assert list_files(home_directory) == []


@pytest.mark.parametrize("filename", MODEL_FILENAMES)
def test_single_bit_corruption_is_detected(installed_model, filename):
    path = installed_model / filename
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.unlink()
    path.write_bytes(data)
    with pytest.raises(ForewordError, match="damaged"):
        Predictor.open(deep=True)
    path.unlink()


def test_onnx_runtime_telemetry_is_disabled(installed_model, tmp_path):
    """With telemetry enabled, ONNX Runtime writes a device id under $HOME."""
    empty_directory = tmp_path / "empty"
    empty_directory.mkdir()
    environment = {"HOME": str(empty_directory), "FOREWORD_HOME": os.environ["FOREWORD_HOME"]}
    command = [sys.executable, "-m", "foreword_desktop", "suggest", "one of ", "--deep"]
    assert subprocess.check_output(command, env=environment).split()[0] == b"the"
    assert list(empty_directory.iterdir()) == []
