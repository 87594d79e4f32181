"""Opening and saving Word files as Markdown. One that would lose something is never overwritten."""

import io
from pathlib import Path
from urllib.parse import unquote

from foreword.documents.docx_package import MAX_XML_BYTES
from foreword.documents.docx_reader import DocxContent, parse_docx
from foreword.documents.docx_writer import can_reuse_styles, serialize_docx
from foreword.documents.markdown_reader import parse_markdown
from foreword.documents.markdown_writer import serialize_markdown
from foreword.documents.rich_text import RichParagraph, merge_runs
from foreword.documents.text_extraction import check_document_size
from foreword.errors import ForewordError, SourceError, wrap_os_error
from foreword.storage.save import save_bytes


def read_docx(path: Path) -> DocxContent:
    with wrap_os_error(f"open {path}"), path.open("rb") as file:
        check_document_size(path.suffix.lower(), path.stat().st_size, path.name)
        return parse_docx(file, path.name)


def read_docx_as_markdown(path: Path) -> tuple[str, list[str]]:
    """Return the document as Markdown, and labels of what saving that over `path` would lose."""
    paragraphs, losses = read_docx(path)
    markdown = serialize_markdown(paragraphs)
    if not losses:  # otherwise the file is never overwritten anyway
        losses = _find_markdown_losses(paragraphs, parse_markdown(markdown))
        with wrap_os_error(f"read {path}"):
            if path.stat().st_size >= MAX_XML_BYTES or not can_reuse_styles(path.read_bytes()):
                losses.append("page settings")
    return markdown, losses


def _find_markdown_losses(original: list[RichParagraph], reread: list[RichParagraph]) -> list[str]:
    non_empty = [paragraph for paragraph in original if paragraph.text.strip()]
    losses = []
    if non_empty != original[: len(non_empty)]:  # those at the end show nothing
        losses.append("blank lines")
    if list(map(_normalize_paragraph, non_empty)) != list(map(_normalize_paragraph, reread)):
        losses.append("some indents or styles")
    return losses


def _normalize_paragraph(paragraph: RichParagraph) -> tuple[RichParagraph, list[str]]:
    """Return what is visible of `paragraph`: spaces have no style, and none end a line."""
    runs = merge_runs(
        run._replace(text="".join(run.text.split()), link_url=unquote(run.link_url))
        for run in paragraph.runs
    )
    lines = [line.rstrip() for line in paragraph.text.rstrip().split("\n")]
    return paragraph._replace(runs=runs), lines


def get_overwrite_error(path: Path) -> str:
    """Why the file that is there must not be replaced, if so."""
    with wrap_os_error(f"read {path}"):
        if not path.is_file() or not path.stat().st_size:
            return ""
    try:
        return format_loss_message(path, read_docx(path).losses)
    except SourceError as error:
        return str(error)


def format_loss_message(path: Path, unkept: list[str]) -> str:
    if not unkept:
        return ""
    listed = " and ".join(filter(None, (", ".join(unkept[:-1]), unkept[-1])))
    return f"“{path.name}” has {listed}, which Foreword cannot keep."


def save_docx(path: Path, paragraphs: list[RichParagraph], language: str, is_update: bool) -> bytes:
    """If it `is_update` of the file that is there, that file's page and styles stay."""
    if reason := get_overwrite_error(path):
        raise ForewordError(f"{reason} It is left as it is.")
    with wrap_os_error(f"read {path}"):
        keeps_styles = is_update and path.is_file() and path.stat().st_size < MAX_XML_BYTES
        data = serialize_docx(paragraphs, language, path.read_bytes() if keeps_styles else b"")
    if len(data) > MAX_XML_BYTES // 100:
        parse_docx(
            io.BytesIO(data), "This text, as a Word file,"
        )  # or it could not be opened again
    save_bytes(path, data)
    return data
