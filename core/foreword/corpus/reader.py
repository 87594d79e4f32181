"""Validation and reading of source files, shared by model building, learning and evaluation."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from foreword.corpus.sources import USER_FILES_SOURCE, TextFile, find_text_files, wrap_zip_errors
from foreword.documents import file_types
from foreword.documents.encoding import AmbiguousEncodingError
from foreword.documents.text_extraction import (
    check_document_size,
    extract_document_text,
    extract_mbox_text,
)
from foreword.documents.text_reader import iter_text_blocks
from foreword.errors import CorruptZipError, SourceError, wrap_os_error

FractionCallback = Callable[[float], None]
"""Called with the completed fraction, from 0 to 1. It may raise to cancel the operation."""


@dataclass(frozen=True)
class EncodingOverrides:
    """The character encodings that the user has selected."""

    default_encoding: str | None = None
    by_file: Mapping[str, str | None] = field(default_factory=dict)
    """Encodings keyed by the file name in an AmbiguousEncodingError. None skips the file."""
    can_prompt: bool = False
    """Whether ambiguous encodings raise AmbiguousEncodingsError instead of skipping the files."""


class ValidatedDocuments(NamedTuple):
    files: list[TextFile]
    skipped_errors: list[SourceError]


class AmbiguousEncodingsError(SourceError):
    """Some files have ambiguous encodings. Prompt the user for each of `errors`, then retry."""

    def __init__(self, errors: list[AmbiguousEncodingError]) -> None:
        super().__init__(errors)
        self.errors = errors

    def __str__(self) -> str:
        return str(self.errors[0])


def collect_documents(
    paths: Iterable[Path],
    language: str | None,
    encodings: EncodingOverrides | None = None,
    report_progress: FractionCallback = lambda _: None,
    check_total_size: Callable[[int], None] = lambda _: None,
) -> ValidatedDocuments:
    """Return the files in `paths`, each validated so that reading it cannot fail partway.

    An invalid file in a directory or zip is skipped. One that `paths` names raises SourceError.
    `check_total_size` is called with the running total of text bytes, and may raise.
    """
    encodings = encodings or EncodingOverrides()
    skipped_errors: list[SourceError] = []
    files = find_text_files(paths, language, skipped_errors)
    text_bytes = sum(
        file.size for file in files if file.suffix not in file_types.CONVERTED_SUFFIXES
    )
    check_total_size(text_bytes)
    valid_files = []
    encoding_errors = []
    read_errors: list[SourceError] = []
    processed_bytes = 0
    total_bytes = max(sum(file.size for file in files), 1)
    with closing(_SourceFileOpener()) as opener:
        for file in files:
            encoding = encodings.by_file.get(str(file), encodings.default_encoding)
            if str(file) in encodings.by_file and not encoding:
                read_errors.append(SourceError(f"{file} was left out: its encoding is unclear."))
                continue
            try:
                file = replace(file, encoding=encoding)
                check_cancelled = partial(report_progress, processed_bytes / total_bytes)
                valid_file = _validate_file(file, opener, skipped_errors.append, check_cancelled)
            except SourceError as error:
                if isinstance(error, AmbiguousEncodingError) and encodings.can_prompt:
                    encoding_errors.append(error)
                elif file.is_required or isinstance(error, CorruptZipError):
                    raise
                else:
                    read_errors.append(error)
                # Release the chained exceptions and frames, which reference the file's contents.
                error.__cause__ = error.__context__ = error.__traceback__ = None
            else:
                valid_files.append(valid_file)
                if valid_file.text is not None:
                    text_bytes += valid_file.size
                check_total_size(text_bytes)
            processed_bytes += file.size
    if encoding_errors:
        raise AmbiguousEncodingsError(encoding_errors)
    if read_errors and not valid_files:
        raise read_errors[0]
    return ValidatedDocuments(valid_files, read_errors + skipped_errors)


def iter_text_chunks(files: Sequence[TextFile]) -> Iterator[tuple[TextFile, str, int]]:
    """Yield (file, text, size in bytes) for each block of complete lines in `files`."""
    with closing(_SourceFileOpener()) as opener:
        for file in files:
            if file.text is not None:
                yield file, file.text, file.size
            elif file.suffix in file_types.CONVERTED_SUFFIXES:
                yield file, _extract_text(file, opener, _raise_error, lambda: None), file.size
            else:
                blocks = _iter_plain_text_blocks(file, opener)
                if file.suffix in file_types.MARKDOWN_SUFFIXES:
                    # Deferred import: the Markdown parser is slow to load.
                    from foreword.documents.markdown_text import iter_markdown_text

                    blocks = iter_markdown_text(blocks)
                for text, byte_count in blocks:
                    yield file, text, byte_count


class _SourceFileOpener:
    """Opens files and zip members. The last zip stays open, as it may have thousands of members."""

    def __init__(self) -> None:
        self._archive_stack = ExitStack()
        self._archive: zipfile.ZipFile | None = None

    def close(self) -> None:
        self._archive_stack.close()

    @contextmanager
    def open_file(self, file: TextFile) -> Iterator[IO[bytes]]:
        with wrap_os_error(f"read {file}", SourceError), wrap_zip_errors(file.path):
            if file.zip_member is None:
                stream: IO[bytes] = file.path.open("rb")
            else:
                if self._archive is None or self._archive.filename != str(file.path):
                    self.close()
                    self._archive = self._archive_stack.enter_context(zipfile.ZipFile(file.path))
                stream = self._archive.open(file.zip_member)
            with stream:
                yield stream


def _validate_file(
    file: TextFile,
    opener: _SourceFileOpener,
    on_skipped: Callable[[SourceError], None],
    check_cancelled: Callable[[], None],
) -> TextFile:
    """Return `file`, with its text if it needs conversion. Raises SourceError if it is invalid."""
    check_cancelled()
    if file.suffix in file_types.CONVERTED_SUFFIXES:
        text = _extract_text(file, opener, on_skipped, check_cancelled)
        return replace(file, text=text, size=len(text.encode()))
    # Corpus files are too large to read twice, and a pipe can be read only once.
    if file.source == USER_FILES_SOURCE and file.path.is_file():
        for _ in _iter_plain_text_blocks(file, opener):
            check_cancelled()
    return file


def _iter_plain_text_blocks(file: TextFile, opener: _SourceFileOpener) -> Iterator[tuple[str, int]]:
    is_corpus_file = file.source != USER_FILES_SOURCE
    with opener.open_file(file) as stream:
        yield from iter_text_blocks(stream, str(file), file.encoding, is_corpus_file)


def _extract_text(
    file: TextFile,
    opener: _SourceFileOpener,
    on_skipped: Callable[[SourceError], None],
    check_cancelled: Callable[[], None],
) -> str:
    """Return the plain text of `file`. `on_skipped` is called for each unreadable mbox message."""
    check_document_size(file.suffix, file.size, str(file))
    if file.suffix == file_types.MBOX_SUFFIX and file.zip_member:
        raise SourceError(f"{file} is a mailbox. Unzip it first.")
    with opener.open_file(file) as stream:
        if file.suffix == file_types.MBOX_SUFFIX:
            return extract_mbox_text(file.path, file.encoding, on_skipped, check_cancelled)
        return extract_document_text(stream, file.suffix, str(file), file.encoding)


def _raise_error(error: SourceError) -> None:
    raise error
