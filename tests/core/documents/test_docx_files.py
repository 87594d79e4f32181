import io
import shutil
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.cli.main import main
from foreword.documents.docx_package import MAX_XML_BYTES
from foreword.documents.docx_reader import parse_docx
from foreword.documents.docx_writer import serialize_docx
from foreword.documents.file_io import FileFormat, open_document, save_document
from foreword.documents.markdown_reader import parse_markdown
from foreword.documents.markdown_writer import serialize_markdown
from foreword.documents.rich_text import RichParagraph, TextRun, serialize_html
from foreword.errors import ForewordError
from support.corpora import REPOSITORY_ROOT
from support.libreoffice import HAS_LIBREOFFICE, convert_with_libreoffice

SAMPLE_MARKDOWN = """% Rivers

# Why they bend

Water is **very** heavy, *and* so ***slow***. See [this](https://example.org/a).

- sand
    1. fine
    2. coarse
- mud

3. third

> A saying.
"""
TRACKED_CHANGES_PATH = next(
    (REPOSITORY_ROOT / "tests" / "fixtures").rglob("boxes-and-tracked-changes.docx")
)


def round_trip_docx(paragraphs):
    parsed_paragraphs, losses = parse_docx(
        io.BytesIO(serialize_docx(paragraphs, "en-GB")), "a.docx"
    )
    assert losses == []
    return parsed_paragraphs


WORDS = st.sampled_from(["cat", "é😀", "it’s", "a & b", "<i>", "x_y", "2 \\* 3", "so,", "(yes)"])
STYLED_WORDS = st.builds(
    lambda delimiter, word: delimiter + word + delimiter,
    st.sampled_from(["", "*", "**", "***", "_"]),
    WORDS,
)
LINE_PREFIXES = ["", "% ", "# ", "### ", "- ", "1. ", "7. ", "    - ", "    1. ", "> "]
MARKDOWN_LINES = st.builds(
    lambda prefix, words: prefix + " ".join(words),
    st.sampled_from(LINE_PREFIXES),
    st.lists(STYLED_WORDS, min_size=1, max_size=4),
)


def extract_structure(paragraphs):
    """Return each paragraph's kind, level and per-character styles.

    Whitespace is omitted, because its style is invisible.
    """
    return [
        (
            paragraph.kind,
            paragraph.level,
            [
                run._replace(text=character)
                for run in paragraph.runs
                for character in run.text
                if character.strip()
            ],
        )
        for paragraph in paragraphs
    ]


@given(st.lists(MARKDOWN_LINES, max_size=8))
def test_markdown_docx_round_trip_preserves_text_and_structure(lines):
    original = parse_markdown("\n".join(lines))
    round_tripped = parse_markdown(serialize_markdown(round_trip_docx(original)))
    assert len(original) == len(lines)
    assert [paragraph.text for paragraph in round_tripped] == [
        paragraph.text for paragraph in original
    ]
    assert extract_structure(round_tripped) == extract_structure(original)


MARKDOWN_SYNTAX_TEXT = st.text("ab1 .*_`\\[]()<>#-+%&;:@~=!\n", min_size=1, max_size=8)
TEXT_RUNS = st.lists(
    st.builds(TextRun, MARKDOWN_SYNTAX_TEXT, st.booleans(), st.booleans()), min_size=1, max_size=4
)


@given(TEXT_RUNS, st.sampled_from([("", 0), ("heading", 2), ("bullet", 0), ("title", 0)]))
def test_markdown_syntax_in_literal_text_is_escaped(runs, kind_and_level):
    paragraph = RichParagraph(runs, *kind_and_level)
    round_tripped = parse_markdown(serialize_markdown([paragraph]))
    expected = [(paragraph.kind, paragraph.text.split())] if paragraph.text.strip() else []
    assert [(parsed.kind, parsed.text.split()) for parsed in round_tripped] == expected


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        ("Dear Sam,\n\tHello <you>\n[1]: Smith", ["Dear Sam,", "Hello <you>", "[1]: Smith"]),
        ("- item\nAfter it", ["item", "After it"]),
        ("word " * 12 + "and\nso on.", ["word " * 12 + "and so on."]),
        ("```\n# a\n\nb\n```", ["# a\n\nb"]),
    ],
)
def test_lines_are_parsed_as_paragraphs_unless_hard_wrapped(source, texts):
    assert [paragraph.text for paragraph in parse_markdown(source)] == texts


def test_inline_underscore_runs_are_not_escaped():
    texts = ["Name: ______ Class: ____.", "__________", "a __b__ c"]
    source = serialize_markdown([RichParagraph([TextRun(text)]) for text in texts])
    assert source.split("\n\n")[:2] == [texts[0], "\\" + texts[1]]
    assert [paragraph.text for paragraph in parse_markdown(source)] == texts


@pytest.mark.parametrize(
    ("source", "expected_numbers"),
    [("3. Mai\n17. Juni\n1. Juli", [3, 17, 1]), ("1. a\n1. b", [1, 2])],
)
def test_list_item_numbers_are_preserved(source, expected_numbers):
    paragraphs = parse_markdown(source)
    assert [parsed.item_number for parsed in round_trip_docx(paragraphs)] == expected_numbers
    assert ('<ol start="17">' in serialize_html(paragraphs)) == (17 in expected_numbers)


def test_html_output_nests_lists_and_escapes_text():
    assert serialize_html(parse_markdown("- a <b>\n    1. **c**\n- d")) == (
        '<ul><li>a &lt;b&gt;<ol start="1"><li><b>c</b></li></ol></li><li>d</li></ul>'
    )


def run_convert_command(*paths):
    return main(["convert", *map(str, paths)])


def test_convert_command_converts_between_supported_formats(tmp_path):
    (tmp_path / "a.md").write_text(SAMPLE_MARKDOWN)
    for source, target in (("a.md", "b.docx"), ("b.docx", "c.md"), ("b.docx", "d.txt")):
        assert run_convert_command(tmp_path / source, tmp_path / target) == 0
    assert (tmp_path / "c.md").read_text() == SAMPLE_MARKDOWN
    assert "Why they bend\n\nWater is very heavy" in (tmp_path / "d.txt").read_text()
    (tmp_path / "e.txt").write_text("# 2 *not* marks")
    run_convert_command(tmp_path / "e.txt", tmp_path / "e.docx")
    assert docx.Document(tmp_path / "e.docx").paragraphs[0].text == "# 2 *not* marks"
    assert run_convert_command(tmp_path / "a.md", tmp_path / "a.pdf") == 1


@pytest.mark.second_tier
@pytest.mark.skipif(not HAS_LIBREOFFICE, reason="needs LibreOffice")
def test_docx_exported_by_libreoffice_is_parsed(tmp_path):
    (page := tmp_path / "page.html").write_text(
        "<h1>Rivers</h1><p>So <b>very</b> <i>wet</i></p><ul><li>a<ol><li>b<li>c</ol></ul>"
    )
    path = convert_with_libreoffice(page, "docx:MS Word 2007 XML")
    assert open_document(path).text == (
        "# Rivers\n\nSo **very** *wet*\n\n- a\n    1. b\n    2. c\n"
    )


def write_docx_with_feature(feature, path):
    document = docx.Document()
    paragraph = document.add_paragraph("words")
    if feature == "tables":
        document.add_table(1, 1).cell(0, 0).text = "cell"
    elif feature == "pictures":
        document.add_picture(str(REPOSITORY_ROOT / "docs" / "images" / "editor.png"))
    elif feature == "comments":
        document.add_comment(paragraph.runs, "Good")
    elif feature == "headers":
        document.sections[0].header.add_paragraph("Year 9")
    elif feature == "formatting":
        paragraph.runs[0].underline = True
    document.save(path)
    if feature == "tracked changes":
        shutil.copy(TRACKED_CHANGES_PATH, path)


@pytest.mark.parametrize(
    "feature", ["tables", "pictures", "comments", "headers", "formatting", "tracked changes"]
)
def test_docx_with_unsupported_content_reports_the_loss_and_is_not_overwritten(
    tmp_path, feature, capsys
):
    path = tmp_path / "task.docx"
    write_docx_with_feature(feature, path)
    original_data = path.read_bytes()
    loaded_document = open_document(path)
    assert feature in loaded_document.loss_message
    assert loaded_document.text
    (tmp_path / "a.md").write_text("new")
    assert run_convert_command(tmp_path / "a.md", path) == 1
    assert feature in capsys.readouterr().err
    assert path.read_bytes() == original_data


def test_update_preserves_page_margins_and_styles(tmp_path):
    document = docx.Document()
    document.styles["Normal"].font.name = "Verdana"
    document.styles["List Bullet"].delete()
    document.sections[0].left_margin = 635_000
    document.save(path := tmp_path / "a.docx")
    save_document(path, SAMPLE_MARKDOWN, FileFormat(), is_update=True)
    saved_document = docx.Document(path)
    assert saved_document.styles["Normal"].font.name == "Verdana"
    assert saved_document.sections[0].left_margin == 635_000
    loaded_document = open_document(path)
    assert loaded_document.text == SAMPLE_MARKDOWN
    assert loaded_document.loss_message == ""


def add_oversized_part(data):
    with zipfile.ZipFile(stream := io.BytesIO(data), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/more.xml", b" " * MAX_XML_BYTES)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("corrupt_data", "error_pattern"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:900] + bytes(2000) + data[2900:], "damaged"),
        (lambda _: b"plain words", "not a Word document"),
        (lambda _: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
        (add_oversized_part, "limit"),
    ],
)
def test_invalid_docx_error_names_the_cause(tmp_path, corrupt_data, error_pattern):
    (path := tmp_path / "a.docx").write_bytes(
        corrupt_data(serialize_docx(parse_markdown(SAMPLE_MARKDOWN), "en-US"))
    )
    with pytest.raises(ForewordError, match=error_pattern):
        open_document(path)
