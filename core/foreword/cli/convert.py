"""The `foreword convert` command, which converts between Markdown, plain text and DOCX."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from foreword.cli.arguments import add_encoding_option
from foreword.documents import file_types
from foreword.documents.docx_file import format_loss_message, read_docx, save_docx
from foreword.documents.file_io import FileFormat, open_document, save_document
from foreword.documents.markdown_reader import parse_markdown
from foreword.documents.markdown_writer import serialize_markdown
from foreword.documents.rich_text import RichParagraph, parse_plain_text, serialize_plain_text
from foreword.documents.text_extraction import check_document_size
from foreword.errors import ForewordError, wrap_os_error
from foreword.languages import DEFAULT_LANGUAGE, get_language_tag
from foreword.settings import SettingsStore
from foreword.storage import paths

_TEXT_SUFFIXES = (*file_types.PLAIN_TEXT_SUFFIXES, *file_types.MARKDOWN_SUFFIXES)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("target", type=Path, metavar="TARGET")
    add_encoding_option(parser)
    parser.set_defaults(handler=run_convert_command)


def run_convert_command(arguments: Namespace) -> None:
    source = arguments.source
    target = arguments.target
    source_suffix = source.suffix.lower()
    target_suffix = target.suffix.lower()
    for path, supported_suffixes in (
        (source, (*_TEXT_SUFFIXES, *file_types.WORD_SUFFIXES)),
        (target, (*_TEXT_SUFFIXES, file_types.DOCX_SUFFIX)),
    ):
        if path.suffix.lower() not in supported_suffixes:
            raise ForewordError(f"Cannot convert “{path.name}”: use .md, .txt or .docx.")
    with wrap_os_error(f"open {source}"):
        if not source.stat() or not source.is_file():
            raise ForewordError(f"{source} is not a file.")
        if target.exists() and target.samefile(source):
            raise ForewordError(f"{source} cannot be converted into itself.")
    is_source_plain_text = source_suffix in file_types.PLAIN_TEXT_SUFFIXES
    is_target_plain_text = target_suffix in file_types.PLAIN_TEXT_SUFFIXES
    if target_suffix == file_types.DOCX_SUFFIX:
        spelling_variant = SettingsStore(paths.get_settings_path()).values.spelling
        language = get_language_tag(DEFAULT_LANGUAGE, spelling_variant)
        save_docx(target, _read_paragraphs(source, arguments.encoding), language, is_update=False)
    elif source_suffix in _TEXT_SUFFIXES and is_source_plain_text == is_target_plain_text:
        document = open_document(source, arguments.encoding)
        save_document(target, document.text, document.file_format)
    else:
        serialize = serialize_plain_text if is_target_plain_text else serialize_markdown
        save_document(target, serialize(_read_paragraphs(source, arguments.encoding)), FileFormat())


def _read_paragraphs(source: Path, encoding: str | None) -> list[RichParagraph]:
    suffix = source.suffix.lower()
    if suffix in file_types.WORD_SUFFIXES:
        paragraphs, losses = read_docx(source)
        if losses:
            print(f"foreword: {format_loss_message(source, losses)}", file=sys.stderr)
        return [paragraph for paragraph in paragraphs if paragraph.text.strip()]
    check_document_size(suffix, source.stat().st_size, source.name)
    text = open_document(source, encoding).text
    return (
        parse_plain_text(text) if suffix in file_types.PLAIN_TEXT_SUFFIXES else parse_markdown(text)
    )
