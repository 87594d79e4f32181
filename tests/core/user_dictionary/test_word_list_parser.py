import pytest

from foreword.errors import SourceError
from foreword.user_dictionary.word_list_parser import read_word_list
from support.corpora import create_zip
from support.documents import create_docx, create_paragraph_xml

GBOARD_EXPORT = "# Gboard Dictionary version:1\n\tOkonkwo\ten-GB\nzz\tZoë\t\n"


@pytest.mark.parametrize(
    ("name", "data", "expected_skipped"),
    [
        ("CUSTOM.DIC", "#LID 1033\r\nB12\r\nOkonkwo\r\nZoë\r\n".encode("utf-16"), ["B12"]),
        ("en.dic", "2\nOkonkwo/M\nZoë/MS\tpo:noun\n", []),
        ("a.txt", "Okonkwo/M\nZoë\n", []),
        ("standard.dic", "OOoUserDict1\nlang: <none>\ntype: positive\n---\nOkon=kwo\nZoë\n", []),
        (".aspell.en.pws", "personal_ws-1.1 en 2 utf-8\nOkonkwo\nZoë\n", []),
        ("Custom Dictionary.txt", "Okonkwo\nZoë\nchecksum_v1 = 0a1b2c", []),
        ("dictionary.txt", GBOARD_EXPORT, ["zz"]),
        ("PersonalDictionary.zip", create_zip({"dictionary.txt": GBOARD_EXPORT}), ["zz"]),
        ("a.csv", "word,count\nOkonkwo,3\nZoë,1\n", ["word, count"]),
        ("a.csv", 'sep=;\nMy list;\n;\nRank;Word\n1;"Okonkwo"\n2;Zoë\n', ["My list", "Rank, Word"]),
        ("a.csv", "note,word\nauthor,Okonkwo\nfriend,Zoë\n", ["note, word"]),
        ("a.tsv", "Lemma\tUses\nOkonkwo\t1,200\nZoë\t7\n", ["Lemma, Uses"]),
        ("a.csv", "Okonkwo,3\nZoë,1\nTotal,4\n", ["Total"]),
        ("a.txt", "Okonkwo 12\nZoë 3\n", []),
        ("a.txt", "Words\nOkonkwo\nZoë\n", ["Words"]),
        (
            "a.txt",
            "People I know:\n• Okonkwo\n2. Zoë\n- New York\n",
            ["People I know:", "New York"],
        ),
        ("a.md", "# Names\n* Okonkwo\n* Zoë\n", ["# Names"]),
        ("a.txt", "Okonkwo, Zoë".encode("cp1252"), []),
        ("a.txt", "Okonkwo Zoë\n", []),
        ("a.docx", create_docx(create_paragraph_xml("Okonkwo") + create_paragraph_xml("Zoë")), []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_exported_and_handwritten_formats_are_parsed(tmp_path, name, data, expected_skipped):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    assert read_word_list(tmp_path / name) == (["Okonkwo", "Zoë"], expected_skipped)


def test_header_label_after_the_first_row_is_parsed_as_a_word(tmp_path):
    (tmp_path / "a.txt").write_text("Okonkwo\nname\nZed\n")
    assert read_word_list(tmp_path / "a.txt").words == ["Okonkwo", "name", "Zed"]


@pytest.mark.parametrize(
    ("text", "error_pattern"),
    [
        ("OOoUserDict1\nlang: <none>\ntype: negative\n---\nteh==the\n", "misspellings"),
        ("personal_repl-1.1 en 0\nteh the\n", "misspellings"),
        ("", "no words"),
        ("word,count\n", "no words"),
        ("word\n" * 300, "the limit is 1 kB"),
    ],
)
def test_invalid_word_list_raises_source_error(tmp_path, text, error_pattern):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(SourceError, match=error_pattern):
        read_word_list(tmp_path / "a.txt", max_bytes=1000)
