import json
import subprocess
import sys

import pytest

from foreword.cli.main import Command
from support.corpora import create_corpus_zip
from support.platforms import IS_WINDOWS


def test_suggest_imports_no_gui_or_training_dependencies():
    command = [sys.executable, "-X", "importtime", "-m", "foreword_desktop", "suggest", "rather "]
    result = subprocess.run([*command, "--limit", "1"], capture_output=True, text=True, check=True)
    assert result.stdout == "than\n"
    assert not [name for name in ("PySide6", "nltk", "pyarrow", "onnx") if name in result.stderr]


@pytest.mark.parametrize("command", Command)
def test_each_command_prints_its_own_help(run_cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run_cli(command, "--help")
    usage = capsys.readouterr().out.splitlines()[0]
    assert usage.startswith(f"usage: foreword {command} [-h] ")


def test_build_downloads_the_corpus_and_activates_the_model(run_cli, http_server, home_directory):
    http_server.default_body = create_corpus_zip()
    assert run_cli("build")[0] == 0
    assert run_cli("suggest", "a purple ", "--limit", "1") == (0, "walrus\n", "")
    assert run_cli("build", "--language", "de_DE")[0] == 0
    assert len(http_server.range_headers) == 1
    assert "* German (SwiftKey)" in run_cli("models")[1]
    assert "* English (SwiftKey)" in run_cli("models", "--use", "English (SwiftKey)")[1]


def test_download_error_suggests_a_local_zip(run_cli, http_server):
    http_server.queued_faults = [403]
    status, _, error = run_cli("build")
    assert status == 1
    assert "403" in error
    assert "zip you already have" in error


def test_evaluate_matches_precomputed_metrics(run_cli, tmp_path, home_directory):
    (tmp_path / "train.txt").write_text("Red fox runs.\n" * 3)
    (tmp_path / "test.txt").write_text("Red fox Runs\r\nzzz\r\n", encoding="utf-16")
    run_cli("build", "train.txt", "--output", "m")
    assert not home_directory.exists()
    metrics = json.loads(run_cli("evaluate", "test.txt", "--model", "m", "--json")[1])
    # 3 of the 4 words are the top candidate, each saving 3 of the 15 keystrokes.
    # One of the 3 is committed with incorrect capitalization.
    expected = {"words": 4, "top1": 75, "top3": 75, "saved": 60, "case_right": 66.67}
    assert {name: metrics[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["build", "empty.txt"], "no words"),
        (["build", "numbers.txt"], "no words"),
        (["build", "missing.txt"], "not found" if IS_WINDOWS else "No such file"),
        (["build", "cut.zip"], "damaged"),
        (["build", "words.txt", "--output", "words.txt"], "not a Foreword model"),
        (["build", "words.txt", "--sample", "2"], "sample"),
        (["suggest", "a", "--model", "words.txt"], "not a Foreword model"),
        (["evaluate", "empty.txt"], "no words"),
    ],
)
def test_invalid_input_prints_a_one_line_error(run_cli, tmp_path, arguments, expected_message):
    files = {"empty.txt": b"", "numbers.txt": b"1 2", "words.txt": b"a b", "cut.zip": b"PK\3\4"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    status, output, error = run_cli(*arguments)
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert expected_message in error
    assert (tmp_path / "words.txt").read_text() == "a b"
