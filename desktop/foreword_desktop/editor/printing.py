"""Printing, and PDF and DOCX export. Pages are black on white, with the editor's font settings."""

from PySide6.QtCore import QBuffer
from PySide6.QtGui import (
    QPagedPaintDevice,
    QPageSize,
    QPdfWriter,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
)

from foreword.documents.file_types import DOCX_SUFFIX
from foreword.documents.rich_text import RichParagraph, parse_plain_text, serialize_html
from foreword.errors import ForewordError
from foreword.settings import Preferences
from foreword.storage.save import save_bytes
from foreword_desktop.editor.document import Document
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.widgets.dialogs import prompt_save_path, show_message


def print_document(editor: Editor, preferences: Preferences) -> None:
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # Deferred: slow to load.

    printer = QPrinter()
    if QPrintDialog(printer, editor).exec():
        _print_to_device(printer, editor, preferences)


def export_pdf(editor: Editor, preferences: Preferences, document: Document) -> None:
    output_path = prompt_save_path(editor, "Export as PDF", document.get_sibling_path(".pdf"))
    if output_path is None:
        return
    pdf_buffer = QBuffer()  # QPdfWriter does not report write errors, so render to memory.
    pdf_buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf_writer = QPdfWriter(pdf_buffer)
    pdf_writer.setTitle(output_path.stem)
    if document.language_tag == "en-US":
        pdf_writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter))
    _print_to_device(pdf_writer, editor, preferences)
    try:
        save_bytes(output_path, bytes(pdf_buffer.data().data()))
    except ForewordError as error:
        show_message(editor, str(error))


def export_docx(editor: Editor, document: Document) -> None:
    from foreword.documents.docx_file import save_docx  # Deferred: slow to load.

    stem_suffix = " (my copy)" if document.is_word_file else ""
    default_path = document.get_sibling_path(DOCX_SUFFIX, stem_suffix)
    if output_path := prompt_save_path(editor, "Export for Word", default_path):
        try:
            save_docx(
                output_path, _parse_paragraphs(editor), document.language_tag, is_update=False
            )
        except ForewordError as error:
            show_message(editor, str(error))


def _parse_paragraphs(editor: Editor) -> list[RichParagraph]:
    from foreword.documents.markdown_reader import parse_markdown  # Deferred: slow to load.

    text = editor.get_text()
    return parse_markdown(text) if editor.is_markdown else parse_plain_text(text)


def _print_to_device(device: QPagedPaintDevice, editor: Editor, preferences: Preferences) -> None:
    document = QTextDocument()
    font = editor.font()
    font.setPointSize(preferences.font_size)
    document.setDefaultFont(font)
    block_format = QTextBlockFormat()
    height_type = QTextBlockFormat.LineHeightTypes.ProportionalHeight.value
    block_format.setLineHeight(preferences.line_spacing, height_type)
    cursor = QTextCursor(document)
    if editor.is_markdown:
        document.setDefaultStyleSheet("p, li { white-space: pre-wrap; } a { color: black; }")
        document.setHtml(serialize_html(_parse_paragraphs(editor)))
    else:
        cursor.insertText(editor.get_text())
    cursor.select(QTextCursor.SelectionType.Document)
    cursor.mergeBlockFormat(block_format)
    document.print_(device)
