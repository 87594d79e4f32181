"""Helpers that create minimal DOCX files and read documents through the corpus reader."""

from foreword.corpus.reader import EncodingOverrides, collect_documents, iter_text_chunks
from support.corpora import REPOSITORY_ROOT, create_zip

DOCUMENT_FIXTURES_DIRECTORY = REPOSITORY_ROOT / "tests" / "fixtures" / "documents"

_PACKAGE_NAMESPACE = "http://schemas.openxmlformats.org/package/2006"
_MAIN_CONTENT_TYPE = (
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
)


def read_source_text(path, encoding=None):
    """Return the text that the corpus reader extracts from `path`."""
    files = collect_documents([path], "en_US", EncodingOverrides(encoding)).files
    return "".join(text for _, text, _ in iter_text_chunks(files))


def create_paragraph_xml(*runs):
    return "<w:p>" + "".join(f"<w:r><w:t>{run}</w:t></w:r>" for run in runs) + "</w:p>"


def create_docx(body, part="word/document.xml", strict=False):
    """Return the bytes of a DOCX package whose main part, named `part`, has the XML `body`.

    `strict` selects the Strict OOXML namespaces instead of the Transitional ones.
    """
    namespace_template = (
        "http://purl.oclc.org/ooxml/{}" if strict else "http://schemas.openxmlformats.org/{}/2006"
    )
    return create_zip(
        {
            "[Content_Types].xml": f'<Types xmlns="{_PACKAGE_NAMESPACE}/content-types">'
            f'<Override PartName="/{part}" ContentType="{_MAIN_CONTENT_TYPE}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{_PACKAGE_NAMESPACE}/relationships">'
            f'<Relationship Id="a" Target="{part}" '
            f'Type="{namespace_template.format("officeDocument")}/relationships/officeDocument"/>'
            "</Relationships>",
            part: f'<w:document xmlns:w="{namespace_template.format("wordprocessingml")}/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )
