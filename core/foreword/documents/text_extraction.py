"""Text extraction from Word, HTML and email files. Each format's module is imported lazily."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from foreword.documents import file_types
from foreword.documents.text_reader import read_plain_text
from foreword.errors import SourceError
from foreword.utils.units import format_distinct_size, format_size

MAX_MARKUP_BYTES = 10 * 10**6
MAX_MESSAGE_BYTES = 100 * 10**6
MAX_CONTAINER_BYTES = 2 * 10**9


def check_document_size(suffix: str, size: int, name: str) -> None:
    """Raise SourceError if a document of `size` bytes is too large to convert in memory."""
    if suffix in file_types.MARKDOWN_SUFFIXES:
        max_bytes = MAX_MARKUP_BYTES
    elif suffix in (*file_types.HTML_SUFFIXES, file_types.EML_SUFFIX):
        max_bytes = MAX_MESSAGE_BYTES
    else:
        max_bytes = MAX_CONTAINER_BYTES
    if size > max_bytes:
        raise SourceError(
            f"{name} is {format_distinct_size(size, max_bytes)}; "
            f"the limit for {suffix} is {format_size(max_bytes)}."
        )


def extract_document_text(stream: IO[bytes], suffix: str, name: str, encoding: str | None) -> str:
    """Return the plain text of the Word, HTML or .eml file in `stream`, as `suffix` selects."""
    if suffix in file_types.WORD_SUFFIXES:
        from foreword.documents.docx_package import extract_docx_text

        return extract_docx_text(stream, name)
    if suffix in file_types.HTML_SUFFIXES:
        from foreword.documents.html_reader import extract_html_text

        return extract_html_text(read_plain_text(stream, name, encoding))
    from foreword.documents.mail import extract_message_text

    return extract_message_text(stream.read(), name, encoding)


def extract_mbox_text(
    path: Path,
    encoding: str | None,
    on_error: Callable[[SourceError], None],
    on_progress: Callable[[], None],
) -> str:
    """Return the senders' text of all messages in the mbox file at `path`.

    `on_error` is called for each unreadable message, which is skipped. `on_progress` is called
    before each message, and may raise to cancel.
    """
    from foreword.documents.mail import extract_message_text, iter_mbox_messages

    texts = []
    for number, message in enumerate(iter_mbox_messages(path), 1):
        on_progress()
        try:
            texts.append(extract_message_text(message, f"message {number:,} in {path}", encoding))
        except SourceError as error:
            on_error(error)
    return "".join(texts)
