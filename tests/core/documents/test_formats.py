import os
import tracemalloc
from collections import Counter
from email.message import EmailMessage

import pytest

from foreword.corpus.reader import collect_documents, iter_text_chunks
from foreword.documents import docx_package, text_extraction
from foreword.documents.markdown_reader import parse_markdown
from foreword.errors import SourceError
from foreword.user_dictionary import topic_sources
from support.corpora import create_zip
from support.documents import (
    DOCUMENT_FIXTURES_DIRECTORY,
    create_docx,
    create_paragraph_xml,
    read_source_text,
)
from support.platforms import IS_WINDOWS


@pytest.fixture
def extract_lines(tmp_path):
    """A function that writes `data` to the file `name`, and returns the extracted text's lines."""

    def extract_lines(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_source_text(tmp_path / name).splitlines()

    return extract_lines


@pytest.mark.parametrize(
    ("name", "expected_words"),
    [
        (
            "boxes-and-tracked-changes",
            "Bodyword alpha walks home. Cellone Celltwo Cellthree Cellfour Kept Insertedword "
            "Movedword Anchorword follows Boxword inside Linkword Afterbreak "
            "Footnoteword here. Headerword",
        ),
        (
            "libreoffice",
            "Heading Café inserted link broken tabbed anchor boxed пункт left right footnote",
        ),
    ],
)
def test_each_docx_word_is_extracted_once(name, expected_words):
    text = read_source_text(DOCUMENT_FIXTURES_DIRECTORY / f"{name}.docx")
    assert text.split() == expected_words.split()


@pytest.mark.parametrize("options", [{}, {"part": "word/document2.xml"}, {"strict": True}])
def test_docx_variants_yield_the_same_text(extract_lines, options):
    hidden_run_xml = "<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>no</w:t></w:r><w:r><w:t>a</w:t>"
    body = (
        create_paragraph_xml("One wo", "rd")
        + hidden_run_xml
        + '<w:br w:type="page"/><w:t>b</w:t></w:r></w:p>'
    )
    assert extract_lines("a.DOCX", create_docx(body, **options)) == ["One word", "a", "b"]


def test_zip_members_are_converted_by_suffix(extract_lines):
    archive = create_zip(
        {"a.docx": create_docx(create_paragraph_xml("Word")), "b.md": "*Mark*", "c.txt": "*Plain*"}
    )
    assert extract_lines("all.zip", archive) == ["Word", "Mark", "*Plain*"]


def test_oversized_docx_is_rejected_before_decompression(tmp_path):
    (tmp_path / "a.docx").write_bytes(create_docx(" " * (docx_package.MAX_XML_BYTES + 1)))
    tracemalloc.start()
    with pytest.raises(SourceError, match="the limit is 30 MB"):
        read_source_text(tmp_path / "a.docx")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 5 * 10**6


def test_oversized_files_are_rejected(tmp_path):
    for name, max_bytes, error_pattern in (
        (
            "a.html",
            text_extraction.MAX_MESSAGE_BYTES,
            r"100,000,001 bytes; the limit for \.html is 100 MB",
        ),
        (
            "a.eml",
            text_extraction.MAX_MESSAGE_BYTES,
            r"100,000,001 bytes; the limit for \.eml is 100 MB",
        ),
        ("a.md", topic_sources.MAX_TOPIC_BYTES, "A topic takes up to 200 MB"),
        ("a.txt", topic_sources.MAX_TOPIC_BYTES, "A topic takes up to 200 MB"),
    ):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, max_bytes + 1)
        with pytest.raises(SourceError, match=error_pattern):
            topic_sources.collect_topic_documents([tmp_path / name])


def test_markdown_is_converted_to_plain_text(extract_lines):
    source = (
        "---\nlayout: post\n---\n# A *big* __day__\n\nWrapped [link\ntext](a.org) &amp; `code` "
        "too.[^1]\n\n~~~\nfenced\n~~~\n\n    indented\n\n- [x] item\n\n|a|b|\n|-|-|\n|c|d|\n\n"
        '<!-- note --><div class="x">inner</div>\n\n[ref]: http://a.org\n[^1]: Foot.\n'
    )
    expected_lines = ["A big day", "Wrapped link text & # too.", "item", *"abcd", "inner", "Foot."]
    assert [" ".join(line.split()) for line in extract_lines("a.md", source)] == expected_lines


def test_no_break_space_may_follow_a_block_marker(extract_lines):
    source = "#\xa0A\xa0day\n\n-\xa0One\n\n2.\xa0Two\n"
    assert extract_lines("a.md", source) == ["A\xa0day", "One", "Two"]
    kinds = [paragraph.kind for paragraph in parse_markdown(source)]
    assert kinds == ["heading", "bullet", "numbered"]


def test_large_markdown_is_read_in_batches_without_its_code(tmp_path):
    sentence = "The tide comes in and goes out. " * 30
    fence = "~~~~\n" + ("~~~ " + "fenced " * 200 + "\n\n") * 2500 + "~~~~\n"
    source = f"{fence}# The *end*\n\n" + f"{sentence}\n\n" * 8000
    (tmp_path / "a.md").write_bytes(source.encode())
    assert len(source) > 11 * 10**6
    chunks = list(iter_text_chunks(collect_documents([tmp_path / "a.md"], "en_US").files))
    assert max(size for _, _, size in chunks) < 4 * 10**6
    assert sum(size for _, _, size in chunks) == len(source)
    lines = "".join(text for _, text, _ in chunks).splitlines()
    assert Counter(lines) == {"The end": 1, sentence.strip(): 8000}


def test_unclosed_html_element_ends_with_its_parent(extract_lines):
    page = "<head><meta charset=utf-8><body><p>One <code>x<br>y</p><p>Two<p>Three &#; 1 < 2"
    assert extract_lines("a.html", page) == ["One  #", "Two", "Three &#; 1 < 2"]


def test_html_is_converted_to_plain_text(extract_lines):
    page = "<title>no</title><style>p{}</style><p>Caf&eacute; <b>o</b>pen<br>now<script>x</script>"
    assert extract_lines("a.html", page) == ["Café open", "now"]
    assert extract_lines("empty.html", "") == []


@pytest.mark.parametrize(
    ("name", "data", "error_pattern"),
    [
        ("a.rtf", r"{\rtf1\pard Hello}", "Rich Text"),
        ("a.txt", r"{\rtf1\pard Hello}", "Rich Text"),
        ("a.pdf", "%PDF-1.4", "a PDF"),
        ("a.odt", create_zip({"readme.txt": "x"}), "OpenDocument"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "old Word"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a plain-text"),
        ("a.docx", create_zip({"other.xml": ""}), "not a Word document"),
        ("a.docx", create_docx("<w:p>"), "damaged"),
        ("a.docx", create_docx("")[:200], "damaged"),
        ("a.mbox", "Dear diary", "not a mailbox"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_format_is_named_in_the_error(extract_lines, name, data, error_pattern):
    with pytest.raises(SourceError, match=error_pattern):
        extract_lines(name, data)


def test_invalid_files_in_a_directory_are_skipped_and_reported(tmp_path):
    invalid_files = {"a.docx": b"x", "b.rtf": b"x", "c.png": b"x", "d.txt": b"caf\xc3\xa9 \xa3"}
    for name, data in (invalid_files | {"good.txt": b"Fine.", "Thumbs.db": b"x"}).items():
        (tmp_path / name).write_bytes(data)
    if not IS_WINDOWS:  # Creating a symlink on Windows requires a privilege.
        (tmp_path / "e.txt").symlink_to(tmp_path / "gone")
        invalid_files["e.txt"] = None
    files, errors = collect_documents([tmp_path], None)
    assert [file.name for file in files] == ["good.txt"]
    for name in invalid_files:
        assert len([error for error in errors if name in str(error)]) == 1
    assert len(errors) == len(invalid_files)


def create_message(body, **options):
    message = EmailMessage()
    message["From"] = "a@example.org"
    message["Subject"] = "Subjectword"
    message.set_content(body, **options)
    message.add_attachment("Attachedword", filename="a.txt")
    return message.as_bytes()


@pytest.mark.parametrize(
    "trailer",
    [
        "On Mon, 5 May 2025 at 09:15, B <b@example.org> wrote:\n> Theirs\n>\n>> Older",
        "On Mon, 5 May 2025 at 09:15, B <\nb@example.org> wrote:\n\n> Theirs",
        "Am 05.05.25 um 09:15 schrieb B:\n> Theirs",
        "05.05.2025, 09:15, B пишет:\n> Theirs",
        "-----Original Message-----\nFrom: B\n\nTheirs",
        "---------- Forwarded message ---------\nTheirs",
        "From: B <b@example.org>\nSent: Monday\nTo: A\n\nTheirs",
        "Von: B\nGesendet: Montag\n\nTheirs",
        "-- \nSignature",
    ],
)
@pytest.mark.parametrize("transfer_encoding", ["base64", "quoted-printable"])
def test_quotes_and_signatures_are_stripped(extract_lines, trailer, transfer_encoding):
    message = create_message(f"My café.\n\n{trailer}\n", cte=transfer_encoding)
    assert extract_lines("a.eml", message) == ["My café."]


def test_inline_replies_are_extracted(extract_lines):
    body = "B wrote:\n> One?\nYes, as follows:\n> Two?\nNo.\n"
    assert extract_lines("a.eml", create_message(body)) == ["Yes, as follows:", "No."]


def test_mbox_decodes_html_flowed_text_and_undeclared_charsets(extract_lines):
    html = "<p>Mine</p><div>On 5 May 2025, B wrote:</div><blockquote><p>Theirs</p></blockquote>"
    messages = [
        create_message(html + '<div class="gmail_quote">Theirs</div>', subtype="html"),
        create_message("One \nline\n", params={"format": "flowed"}),
        create_message("Привет", charset="koi8-r"),
        b"Subject: x\n\n>From the caf\xe9\n",
    ]
    separator = b"From a@example.org Mon May  5 09:15:00 2025\n"
    mbox_data = b"".join(separator + message + b"\n" for message in messages)
    assert extract_lines("Sent.mbox", mbox_data) == ["Mine", "One line", "Привет", "From the café"]
