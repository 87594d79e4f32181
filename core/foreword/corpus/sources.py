"""Discovery of source files in directories and zip archives."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath

from foreword.documents import file_types
from foreword.errors import CorruptZipError, SourceError, format_error_cause, wrap_os_error
from foreword.utils.units import format_distinct_size, format_size

USER_FILES_SOURCE = "own files"
MAX_CORPUS_BYTES = 5 * 10**9

_CORPUS_FILENAME = re.compile(r"(?P<language>[a-z]{2}_[A-Z]{2})\.(?P<source>\w+)\.(?i:txt)")
_SYSTEM_FILENAMES = ("thumbs.db", "desktop.ini")
_ZIP_ENCRYPTED_FLAG = 0x1


@dataclass(frozen=True)
class TextFile:
    """A source document: a file, or a member of a zip archive."""

    path: Path
    size: int
    source: str = USER_FILES_SOURCE
    """The name under which the file's statistics are grouped, such as "blogs"."""
    zip_member: str | None = None
    """The member name within the zip archive at `path`, or None for a plain file."""
    has_reliable_case: bool = True
    is_required: bool = field(default=True, compare=False)
    """False if the file was only discovered in a directory or zip, and is skipped on error."""
    encoding: str | None = None
    """The encoding that the user selected, or None to detect it."""
    text: str | None = field(default=None, repr=False)
    """The extracted plain text, if the document has been converted."""

    def __str__(self) -> str:
        return f"{self.zip_member} in {self.path}" if self.zip_member else str(self.path)

    @property
    def name(self) -> str:
        return _parse_member_path(self.zip_member).name if self.zip_member else self.path.name

    @property
    def suffix(self) -> str:
        return file_types.get_suffix(self.name)


def find_text_files(
    paths: Iterable[Path], language: str | None, skipped_errors: list[SourceError] | None = None
) -> list[TextFile]:
    """Return the distinct files for `language` in `paths`, sorted independently of their order.

    An error is appended to `skipped_errors` for each unsupported file and unreadable directory.
    """
    if skipped_errors is None:
        skipped_errors = []
    files: dict[TextFile, TextFile] = {}
    for path in paths:
        with wrap_os_error(f"read {path}", SourceError), wrap_zip_errors(path):
            for file in _list_files(path.resolve(), language, skipped_errors):
                if file.is_required or file not in files:
                    files[file] = file
    total_bytes = sum(file.size for file in files)
    if total_bytes > MAX_CORPUS_BYTES:
        raise SourceError(
            f"That is {format_distinct_size(total_bytes, MAX_CORPUS_BYTES)} of text; "
            f"the limit is {format_size(MAX_CORPUS_BYTES)}."
        )
    return sorted(files.values(), key=lambda file: (file.source, file.path, file.zip_member or ""))


@contextmanager
def wrap_zip_errors(path: Path) -> Iterator[None]:
    """Convert errors from reading the zip archive at `path` to CorruptZipError or SourceError."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise CorruptZipError(
            f"{path} is damaged or is not a zip: {format_error_cause(error)}."
        ) from error
    except NotImplementedError as error:
        raise SourceError(f"Cannot unpack {path}: {error}. Unzip it first.") from error


def _list_files(
    path: Path, language: str | None, skipped_errors: list[SourceError]
) -> list[TextFile]:
    """Return the supported files at `path`, which is a directory, a zip archive or a document."""
    suffix = path.suffix.lower()
    errors: list[SourceError] = []
    if path.is_dir():
        files = _filter_supported_files(_walk_directory(path, errors), errors)
    else:
        file_types.reject_unsupported_suffix(suffix, str(path))
        if suffix == ".zip" or (
            suffix not in file_types.SUPPORTED_SUFFIXES and zipfile.is_zipfile(path)
        ):
            files = _filter_supported_files(_list_zip_members(path), errors)
        else:
            files = [TextFile(path, path.stat().st_size)]
    if not files:
        first_error = f" {errors[0]}" if errors else ""
        raise SourceError(
            f"{path} holds no documents ({file_types.SUPPORTED_SUFFIXES_LABEL}).{first_error}"
        )
    if language:
        files = _filter_by_language(files, language, path)
    if files[0].source == USER_FILES_SOURCE:
        skipped_errors += errors
    return files


def _walk_directory(root: Path, errors: list[SourceError]) -> Iterator[TextFile]:
    def record_error(error: OSError) -> None:
        errors.append(SourceError(f"Cannot read {error.filename}: {format_error_cause(error)}."))

    for directory, subdirectories, filenames in os.walk(root, onerror=record_error):
        subdirectories[:] = sorted(
            name for name in subdirectories if not _is_ignored_path(PurePath(name))
        )
        for filename in sorted(name for name in filenames if not _is_ignored_path(PurePath(name))):
            path = Path(directory, filename)
            try:
                size = path.stat().st_size
            except OSError as error:
                record_error(error)
            else:
                if path.is_file():
                    # Resolve symbolic links, so that a link and its target are deduplicated.
                    target = path.resolve()
                    canonical_path = target if target.suffix == path.suffix else path
                    yield TextFile(canonical_path, size, is_required=False)


def _list_zip_members(path: Path) -> list[TextFile]:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not _is_ignored_path(_parse_member_path(member.filename))
        ]
    if any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in members):
        raise SourceError(f"{path} is locked with a password. Unzip it first.")
    return [
        TextFile(path, member.file_size, zip_member=member.filename, is_required=False)
        for member in members
        if not member.is_dir()
    ]


def _filter_supported_files(files: Iterable[TextFile], errors: list[SourceError]) -> list[TextFile]:
    """Return the `files` with a supported suffix. Append an error to `errors` for the rest."""
    supported_files = []
    for file in files:
        try:
            file_types.reject_unsupported_suffix(file.suffix, str(file))
            if file.suffix not in file_types.SUPPORTED_SUFFIXES:
                raise SourceError(f"{file} is not a kind of document that Foreword reads.")
            supported_files.append(file)
        except SourceError as error:
            errors.append(error.with_traceback(None))
    return supported_files


def _filter_by_language(files: list[TextFile], language: str, root: Path) -> list[TextFile]:
    """Return the corpus files for `language`, or all `files` if none matches _CORPUS_FILENAME."""
    corpus_matches = [
        (file, match) for file in files if (match := _CORPUS_FILENAME.fullmatch(file.name))
    ]
    selected_files = [
        replace(file, source=match["source"], is_required=True)
        for file, match in corpus_matches
        if match["language"] == language
    ]
    if corpus_matches and not selected_files:
        other_languages = ", ".join(sorted({match["language"] for _, match in corpus_matches}))
        raise SourceError(f"{root} holds no {language} text, only {other_languages}.")
    return selected_files or files


def _parse_member_path(member_name: str) -> PurePosixPath:
    return PurePosixPath(member_name.replace("\\", "/"))


def _is_ignored_path(path: PurePath) -> bool:
    """Return whether `path` is a hidden file, an Office lock file or operating system metadata."""
    is_hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
    return is_hidden or path.name.lower() in _SYSTEM_FILENAMES
