import json
import shutil
from contextlib import closing

import pytest

from foreword.ngram.model import NgramModel
from support.documents import DOCUMENT_FIXTURES_DIRECTORY, create_docx, create_paragraph_xml


@pytest.mark.parametrize(
    "command", [["build", "--output", "m"], ["learn", "--topic", "T"], ["evaluate"]]
)
def test_ambiguous_encoding_error_names_the_encoding_option(run_cli, command):
    path = DOCUMENT_FIXTURES_DIRECTORY / "utf8-stray-byte.txt"
    status, _, error = run_cli(*command, path)
    assert (status, error.count("\n")) == (1, 1)
    assert "--encoding utf-8" in error
    status, _, error = run_cli(*command, path, "--encoding", "utf8")
    assert (status, error) == (0, "")


def test_unknown_encoding_is_rejected(run_cli, capsys):
    with pytest.raises(SystemExit):
        run_cli("build", "a.txt", "--encoding", "rot13")
    assert "must be one of UTF-8" in capsys.readouterr().err


def test_build_and_learn_skip_unreadable_files_in_a_directory(run_cli, tmp_path):
    (source_directory := tmp_path / "texts").mkdir()
    for name in ("russian-koi8.txt", "utf8-cut-short.txt"):
        shutil.copy(DOCUMENT_FIXTURES_DIRECTORY / name, source_directory)
    (source_directory / "a.docx").write_bytes(create_docx(create_paragraph_xml("Воскресенье")))
    (source_directory / "b.rtf").write_text(r"{\rtf1{\fonttbl}\pard Hello}")
    (tmp_path / "profanity.csv").write_text("word,count\nBlast,2\n")
    for command in (
        ["learn", "--topic", "T"],
        ["build", "--language", "ru_RU", "--output", "m", "--profanity", "profanity.csv"],
    ):
        status, _, error = run_cli(*command, source_directory)
        assert (status, error.count("skipped: ")) == (0, 2)
        assert all(substring in error for substring in ("b.rtf is a Rich Text", "--encoding"))
    with closing(NgramModel(tmp_path / "m")) as model:
        in_vocabulary = [
            word
            for word in ("магазин", "воскресенье", "pard")
            if model.find_word_id(word) is not None
        ]
        assert (in_vocabulary, model.info.extra_profanity) == (
            ["магазин", "воскресенье"],
            ["blast"],
        )


def test_evaluate_applies_the_word_limit_within_a_line(run_cli, tmp_path):
    (tmp_path / "long.txt").write_text("We went home. " * 10 + "Zxqv blorp. " * 50_000)
    (tmp_path / "short.txt").write_text("We went home. " * 10)
    long_metrics, short_metrics = (
        json.loads(run_cli("evaluate", name, "--words", 30, "--json")[1])
        for name in ("long.txt", "short.txt")
    )
    assert long_metrics["words"] == 30
    assert (long_metrics["saved"], long_metrics["perplexity"]) == (
        short_metrics["saved"],
        short_metrics["perplexity"],
    )
