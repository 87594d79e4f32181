"""Tests of loss detection, which prevents overwriting a .docx file with unsupported content."""

import io
import zipfile

import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from foreword.documents.file_io import open_document
from support.corpora import create_zip
from support.documents import DOCUMENT_FIXTURES_DIRECTORY, read_source_text


@pytest.fixture
def open_docx_xml(tmp_path):
    """Return a function that opens a .docx file with `body` and `numbering` XML inserted."""

    def open_docx_xml(body, numbering=""):
        document = docx.Document()
        for parent, xml in (
            (document.element.body, body),
            (document.part.numbering_part.element, numbering),
        ):
            parent[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))
        document.save(tmp_path / "a.docx")
        return open_document(tmp_path / "a.docx")

    return open_docx_xml


def make_paragraph(paragraph_properties="", run_properties="", content="<w:t>Word</w:t>"):
    return (
        f"<w:p><w:pPr>{paragraph_properties}</w:pPr>"
        f"<w:r><w:rPr>{run_properties}</w:rPr>{content}</w:r></w:p>"
    )


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("ticks", "list labels"),
        ("labels", "list labels"),
        ("rtl", "formatting"),
        ("dropcap", "formatting"),
        ("indents", "formatting"),
        ("long-paragraph-bold", "styles"),
    ],
)
def test_fixture_reports_its_loss(name, label):
    assert label in open_document(DOCUMENT_FIXTURES_DIRECTORY / f"{name}.docx").loss_message


@pytest.mark.parametrize(
    ("body", "label"),
    [
        (make_paragraph('<w:shd w:val="clear" w:fill="FFFF00"/>'), "formatting"),
        (make_paragraph('<w:tabs><w:tab w:val="right" w:pos="900"/></w:tabs>'), "formatting"),
        (make_paragraph('<w:spacing w:after="0"/>'), "formatting"),
        (make_paragraph('<w:outlineLvl w:val="0"/>'), "formatting"),
        (make_paragraph("<w:futureProperty/>"), "formatting"),
        (make_paragraph('<w:pStyle w:val="BodyText"/>'), "formatting"),
        (make_paragraph('<w:pStyle w:val="ListParagraph"/>'), "formatting"),
        (make_paragraph('<w:pStyle w:val="Heading1"/>', '<w:b w:val="0"/>'), "formatting"),
        (make_paragraph(run_properties="<w:emboss/>"), "formatting"),
        (make_paragraph(content="<w:t>a</w:t><w:softHyphen/>"), "special characters"),
        (make_paragraph(content='<w:t>a</w:t><w:br w:type="column"/>'), "columns"),
        (make_paragraph(content="<w:tab/><w:t>a</w:t>"), "indents"),
        (make_paragraph(content="<w:t>a</w:t><w:br/><w:br/><w:t>b</w:t>"), "indents or styles"),
        ('<w:bookmarkStart w:id="1" w:name="answer"/>' + make_paragraph(), "bookmarks"),
        ("<w:p/>" + make_paragraph(), "blank lines"),
    ],
)
def test_content_outside_the_allowlist_is_reported_as_a_loss(open_docx_xml, body, label):
    assert label in open_docx_xml(body).loss_message


@pytest.mark.parametrize(
    "body",
    [
        make_paragraph('<w:bidi w:val="0"/><w:jc w:val="start"/>', '<w:rtl w:val="0"/><w:b/>'),
        make_paragraph('<w:rPr><w:sz w:val="30"/></w:rPr>', '<w:lang w:val="en-GB"/>'),
        make_paragraph('<w:pStyle w:val="ListBullet"/>', '<w:rStyle w:val="Strong"/>'),
        '<w:bookmarkStart w:id="1" w:name="_GoBack"/>' + make_paragraph() + "<w:p/>",
    ],
)
def test_invisible_markup_is_not_reported_as_a_loss(open_docx_xml, body):
    assert open_docx_xml(body).loss_message == ""


def test_lists_that_share_a_definition_continue_until_restarted(open_docx_xml):
    definition = '<w:abstractNumId w:val="90"/>'
    numbering = (
        '<w:abstractNum w:abstractNumId="90"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        '<w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
        f'<w:num w:numId="91">{definition}</w:num><w:num w:numId="92">{definition}</w:num>'
        f'<w:num w:numId="93">{definition}'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    items = (
        f'<w:numPr><w:numId w:val="{numbering_id}"/></w:numPr>'
        for numbering_id in (91, 91, 92, 93, 93)
    )
    loaded_document = open_docx_xml("".join(map(make_paragraph, items)), numbering)
    assert loaded_document.text.split()[::2] == ["1.", "2.", "3.", "1.", "2."]
    assert loaded_document.loss_message == ""


def test_dangling_relationship_is_ignored():
    path = DOCUMENT_FIXTURES_DIRECTORY / "dangling.docx"
    assert open_document(path).text == read_source_text(path) == "My essay about rivers.\n"


def test_internal_relationship_to_an_anchor_is_ignored(tmp_path):
    document = docx.Document()
    document.add_paragraph("Top")
    document.part.relate_to(
        "#_top", docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK, is_external=True
    )
    document.save(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    part_name = "word/_rels/document.xml.rels"
    parts[part_name] = parts[part_name].replace(b' TargetMode="External"', b"")
    (path := tmp_path / "a.docx").write_bytes(create_zip(parts))
    assert open_document(path).text == "Top\n"
