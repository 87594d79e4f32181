"""Parser for word lists: handwritten, or exported by spell checkers, keyboards and spreadsheets."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import find_text_files
from foreword.documents import file_types
from foreword.documents.text_reader import read_plain_text
from foreword.errors import SourceError, UserDictionaryError, wrap_os_error
from foreword.user_dictionary.store import validate_word
from foreword.utils.units import format_size

MAX_WORD_LIST_BYTES = 10 * 10**6

_METADATA_LINE_PATTERN = re.compile(
    r"#LID \d+|OOoUserDict1|(?:lang|type|title): .*|---|personal_ws-\d.*|checksum_v\d = \w+"
    r"|# Gboard Dictionary .*|sep=."
)
"""Header and checksum lines written by Word, LibreOffice, Aspell, Chrome, Gboard and Excel."""
_MISSPELLING_LIST_PATTERN = re.compile(r"(?m)^(?:type: negative|personal_repl-\d)")
_BULLET_PATTERN = re.compile(r"^(?:(?:[-*+–—]|\d+[.)])\s+|[•◦▪‣·●]\s*)(?:\[[ xX]\]\s+)?")
_NUMBER_PATTERN = re.compile(r"[-+]?\d[\d.,'\s]*%?")
_INLINE_COUNT_PATTERN = re.compile(r"^\d+\s+|:?\s+\(?\d[\d.,]*\)?$")
_WORD_HEADER_PATTERN = re.compile(
    r"(?i)(?:my )?(?:words?|word ?list|terms?|names?|spellings?|vocabulary|entry|token"
    r"|wort|wörter|begriff|sanat?|слов[оа]):?"
)
_COUNT_HEADER_PATTERN = re.compile(r"(?i)count|freq(?:uency)?|uses|anzahl|määrä|частота")
_TOTAL_LABEL_PATTERN = re.compile(r"(?i)(?:grand )?total:?|summe|gesamt|yhteensä|итого")
_HEADER_SEARCH_ROW_COUNT = 5


class ParsedWordList(NamedTuple):
    words: list[str]
    skipped_entries: list[str]
    """The original text of the entries that are not valid words."""


def read_word_list(
    path: Path, encoding: str | None = None, max_bytes: int = MAX_WORD_LIST_BYTES
) -> ParsedWordList:
    return parse_word_list(read_word_list_text(path, encoding, max_bytes), path)


def read_word_list_text(path: Path, encoding: str | None, max_bytes: int) -> str:
    """Return the text at `path`: a text file, a Word document, or a zip that Gboard exported."""
    if path.is_dir():
        raise SourceError(f"{path} is a folder, not a list of words.")
    files = [replace(file, encoding=encoding) for file in find_text_files([path], None)]
    if sum(file.size for file in files) > max_bytes:
        raise _create_size_error(path, max_bytes)
    # Read Markdown as plain text, because rendering would join its lines into paragraphs.
    if path.suffix.lower() in file_types.MARKDOWN_SUFFIXES:
        with wrap_os_error(f"read {path}", SourceError), path.open("rb") as stream:
            return read_plain_text(stream, str(path), encoding)
    return "".join(text for _, text, _ in iter_text_chunks(files))


def parse_word_list(text: str, path: Path) -> ParsedWordList:
    """Return the distinct words in `text`, the contents of `path`, or raise SourceError if none."""
    if len(text) > MAX_WORD_LIST_BYTES:
        raise _create_size_error(path, MAX_WORD_LIST_BYTES)
    if _MISSPELLING_LIST_PATTERN.search(text):
        raise SourceError(f"{path} is a list of misspellings, not of words.")
    words = []
    skipped_entries: list[str] = []
    try:
        for entry in _iter_entries(text, path, skipped_entries):
            try:
                words.append(validate_word(entry))
            except UserDictionaryError:
                skipped_entries.append(entry)
    except csv.Error as error:
        raise SourceError(f"{path} is not a list of words: {error}.") from error
    if not words:
        raise SourceError(f"There are no words in {path}. Put one word on each line.")
    return ParsedWordList(list(dict.fromkeys(words)), list(dict.fromkeys(skipped_entries)))


def format_skipped_entries(entries: list[str], max_count: int = 20) -> str:
    """Return a user message that lists up to `max_count` of `entries`, or "" if there are none."""
    if not entries:
        return ""
    listing = ", ".join(f"“{entry[:40]}”" for entry in entries[:max_count])
    if len(entries) > max_count:
        listing += f" and {len(entries) - max_count:,} more"
    return f"Skipped, as headings or not single words: {listing}."


def _iter_entries(text: str, path: Path, skipped_entries: list[str]) -> Iterator[str]:
    """Detect the list's format and yield its entries. Other text goes to `skipped_entries`."""
    lines = [line for line in text.splitlines() if line.strip()]
    first_line = lines[0].strip() if lines else ""
    lines = [line for line in lines if not _METADATA_LINE_PATTERN.fullmatch(line.strip())]
    if first_line.startswith("# Gboard"):  # The columns are shortcut, word and language.
        for shortcut, word, *_ in (f"{line}\t".split("\t") for line in lines):
            if word and shortcut:
                skipped_entries.append(shortcut)
            yield word or shortcut
    elif first_line == "OOoUserDict1":  # In LibreOffice's format, "=" is a hyphenation point.
        yield from (re.sub(r"=|\[.{0,9}\]", "", line) for line in lines)
    elif path.suffix.lower() == ".dic" or first_line.isdecimal():
        # Hunspell's format is an entry count, followed by one "word/flags" per line.
        for line in lines[1:] if first_line.isdecimal() else lines:
            yield re.split(r"/|\t| \w\w:", line.strip())[0]
    else:
        yield from _iter_freeform_entries(lines, skipped_entries)


def _iter_freeform_entries(lines: list[str], skipped_entries: list[str]) -> Iterator[str]:
    """Yield the entries of a bulleted, delimited or tabular list, without their counts."""
    skipped_entries += (line for line in lines if line.startswith("#"))
    lines = [_BULLET_PATTERN.sub("", line.strip(" ")) for line in lines if not line.startswith("#")]
    rows = [row for row in map(_split_cells, lines) if any(row)]
    if len(rows) == 1 and len(rows[0]) == 1:
        rows = [rows[0][0].split()]
    for cell in _iter_word_cells(rows, skipped_entries):
        if cell and not _NUMBER_PATTERN.fullmatch(cell):
            yield re.sub(r"/[A-Z]+$", "", _INLINE_COUNT_PATTERN.sub("", cell[:200]))


def _split_cells(line: str) -> list[str]:
    if line.isalpha():
        return [line]
    delimiter = next((character for character in "\t;|" if character in line), ",")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip().strip("\"'“”‘’[]") for cell in cells]


def _iter_word_cells(rows: list[list[str]], skipped_entries: list[str]) -> Iterator[str]:
    """Yield the cells of the word column if `rows` form a table, and otherwise all cells."""
    if len(rows) > 2 and _TOTAL_LABEL_PATTERN.fullmatch(rows[-1][0]) and _has_number(rows[-1]):
        skipped_entries.append(rows.pop()[0])
    row_has_number = list(map(_has_number, rows))
    has_count_column = 2 * row_has_number.count(True) >= len(rows) and any(
        len(row) > 1 for row in rows
    )
    first_data_index = 0
    if has_count_column and any(row_has_number[:_HEADER_SEARCH_ROW_COUNT]):
        first_data_index = row_has_number.index(True)
    for index, row in enumerate(rows[:_HEADER_SEARCH_ROW_COUNT]):
        column_index = _find_word_column(row)
        # A label such as "name" is an ordinary word if its row has a count or follows a data row.
        if column_index is None or row_has_number[index]:
            continue
        if index < first_data_index or _is_header_position(rows, index):
            skipped_entries += map(_format_row, rows[: index + 1])
            for data_row in rows[index + 1 :]:
                yield from data_row if len(row) == 1 else data_row[column_index : column_index + 1]
            return
    skipped_entries += map(_format_row, rows[:first_data_index])
    for row in rows[first_data_index:]:
        cells = [cell for cell in row if cell and not _NUMBER_PATTERN.fullmatch(cell)]
        if has_count_column:
            skipped_entries += cells[1:]
            yield from cells[:1]
        else:
            yield from cells


def _is_header_position(rows: list[list[str]], index: int) -> bool:
    """Return whether only titles precede `rows[index]`, and its shape is that of a header."""
    row = rows[index]
    follows_only_titles = all(
        " " in previous_row[0] or len(previous_row) < len(row) for previous_row in rows[:index]
    )
    matches_next_row = index + 1 < len(rows) and len(rows[index + 1]) == len(row)
    return follows_only_titles and (
        len(row) == 1 or matches_next_row or all(map(_is_header_cell, row))
    )


def _find_word_column(row: list[str]) -> int | None:
    """Return the index of the first cell in `row` that labels a column of words, if any."""
    indices = (index for index, cell in enumerate(row) if _WORD_HEADER_PATTERN.fullmatch(cell))
    return next(indices, None)


def _is_header_cell(cell: str) -> bool:
    return bool(_WORD_HEADER_PATTERN.fullmatch(cell) or _COUNT_HEADER_PATTERN.fullmatch(cell))


def _has_number(row: list[str]) -> bool:
    return any(map(_NUMBER_PATTERN.fullmatch, row))


def _format_row(row: list[str]) -> str:
    return ", ".join(filter(None, row))


def _create_size_error(path: Path, max_bytes: int) -> SourceError:
    limit = format_size(max_bytes)
    return SourceError(f"{path} is too large for a list of words; the limit is {limit}.")
