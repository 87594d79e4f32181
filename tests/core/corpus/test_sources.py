import os

import pytest

from foreword.corpus import sources
from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import find_text_files
from foreword.documents import text_reader
from foreword.errors import SourceError
from support.corpora import create_corpus_zip, create_zip

SAMPLE_TEXT = "A naïve café — “yes”.\r\nSecond line. " * 200


def read_corpus_text(path, language="en_US"):
    return "".join(text for _, text, _ in iter_text_chunks(find_text_files([path], language)))


@pytest.mark.parametrize("block_bytes", [4, 7, 10, 2**20])
@pytest.mark.parametrize(
    "data",
    [
        SAMPLE_TEXT.encode(),
        SAMPLE_TEXT.encode("utf-8-sig"),
        SAMPLE_TEXT.encode("utf-16"),
        SAMPLE_TEXT.encode("utf-16-le"),
        b"\xfe\xff" + SAMPLE_TEXT.encode("utf-16-be"),
        SAMPLE_TEXT.encode("cp1252"),
    ],
    ids=lambda data: data[:4].hex(),
)
def test_notepad_encodings_decode_identically_for_any_block_size(
    tmp_path, monkeypatch, data, block_bytes
):
    monkeypatch.setattr(text_reader, "_BLOCK_BYTES", block_bytes)
    (tmp_path / "a.txt").write_bytes(data)
    assert read_corpus_text(tmp_path / "a.txt") == SAMPLE_TEXT + "\n"


def test_only_the_requested_language_is_read(tmp_path):
    (tmp_path / "c.zip").write_bytes(create_corpus_zip())
    assert [file.source for file in find_text_files([tmp_path / "c.zip"], "en_US")] == [
        "blogs",
        "news",
    ]
    assert set(read_corpus_text(tmp_path / "c.zip", "de_DE").split("\r\n")) == {
        "Wir gehen über die Straße.",
        "\n",
    }
    with pytest.raises(SourceError, match="no ru_RU text, only de_DE, en_US"):
        find_text_files([tmp_path / "c.zip"], "ru_RU")


def test_directory_scan_deduplicates_and_skips_hidden_and_unsupported_files(tmp_path):
    for filename in ("a.txt", "sub/b.MD", ".git/c.txt", "__MACOSX/d.txt", "._a.txt", "e.png"):
        (tmp_path / filename).parent.mkdir(exist_ok=True)
        (tmp_path / filename).write_text("words")
    files = find_text_files([tmp_path, tmp_path / "a.txt"], "en_US")
    assert [file.path.name for file in files] == ["a.txt", "b.MD"]


def corrupt_byte(data):
    return data[:500] + bytes([data[500] ^ 0xFF]) + data[501:]


@pytest.mark.parametrize(
    ("filename", "data", "error_pattern"),
    [
        ("cut.zip", create_corpus_zip()[:2000], "damaged"),
        ("flipped.zip", corrupt_byte(create_corpus_zip()), "damaged"),
        ("page.zip", b"<html>", "not a zip"),
        ("pictures.zip", create_zip({"a.png": b"x"}), "no documents"),
        ("noise.txt", bytes(range(256)) * 9, "unclear"),
        ("zeros.txt", bytes(5000), "not a plain-text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_source_error_names_the_cause(tmp_path, filename, data, error_pattern):
    (tmp_path / filename).write_bytes(data)
    with pytest.raises(SourceError, match=error_pattern):
        read_corpus_text(tmp_path / filename)


def test_line_and_corpus_size_limits_are_enforced(tmp_path, monkeypatch):
    path = tmp_path / "big.txt"
    path.write_text("word " * 500_000)
    monkeypatch.setattr(text_reader, "MAX_LINE_BYTES", 10**6)
    with pytest.raises(SourceError, match="line of more than 1 MB"):
        read_corpus_text(path)
    os.truncate(path, sources.MAX_CORPUS_BYTES + 1)
    with pytest.raises(SourceError, match=r"the limit is 5\.0 GB"):
        find_text_files([path], "en_US")
