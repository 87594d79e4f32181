"""Export of the user dictionary as one JSON file, and import of exports and word lists."""

import json
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from foreword.errors import UserDictionaryError
from foreword.storage.save import save_bytes
from foreword.text.tokenizer import MAX_WORD_LENGTH, normalize_word
from foreword.user_dictionary.connection import BusyHandler
from foreword.user_dictionary.count_tables import get_or_create_source_id
from foreword.user_dictionary.store import (
    EXPORTED_TABLES,
    EntryStatus,
    UserDictionary,
    validate_expansion,
    validate_word,
)
from foreword.user_dictionary.word_list_parser import (
    ParsedWordList,
    parse_word_list,
    read_word_list_text,
)

_EXPORT_FORMAT_ID = "foreword-words-1"
_MAX_IMPORT_BYTES = 500 * 10**6
_MAX_IMPORTED_COUNT = 10**9


def export_words(
    user_dictionary: UserDictionary, path: Path, busy_handler: BusyHandler | None = None
) -> None:
    """Write the rows of EXPORTED_TABLES to `path` as JSON. A new file is owner-only."""
    database = user_dictionary.database
    rows_by_table = {
        table: database.fetch_rows(f"SELECT * FROM {table}", busy_handler=busy_handler)
        for table in EXPORTED_TABLES
    }
    text = json.dumps({"format": _EXPORT_FORMAT_ID, **rows_by_table}, ensure_ascii=False)
    save_bytes(path, text.encode(), is_private=True)


class PendingImport(NamedTuple):
    """An import file that has been read but not yet applied."""

    word_list: ParsedWordList | None
    """The parsed word list, or None if the file is an export."""
    apply_to: Callable[[UserDictionary], None]
    """Merges the data into a user dictionary. It is idempotent."""


def read_import(path: Path, encoding: str | None = None) -> PendingImport:
    """Read the file at `path`, which is either an export or a word list."""
    text = read_word_list_text(path, encoding, _MAX_IMPORT_BYTES)
    # An export that is embedded in other text must not be parsed as a word list.
    if text.lstrip().startswith("{") or f'"{_EXPORT_FORMAT_ID}"' in text:
        return PendingImport(None, partial(_import_json, text, path.name))
    word_list = parse_word_list(text, path)
    return PendingImport(word_list, partial(_add_words, word_list.words))


def _add_words(words: list[str], user_dictionary: UserDictionary) -> None:
    rows = [(normalize_word(word), str(EntryStatus.ADDED), word) for word in words]
    with user_dictionary.database.begin_transaction() as connection:
        # OR IGNORE preserves existing entries, so a word list cannot unblock a word.
        connection.executemany("INSERT OR IGNORE INTO choices VALUES (?, ?, ?)", rows)


def _import_json(text: str, file_name: str, user_dictionary: UserDictionary) -> None:
    try:
        export = json.loads(text)
        with user_dictionary.database.begin_transaction() as connection:
            _merge_export(connection, export)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise UserDictionaryError(
            f"{file_name} is not a whole export of Foreword's words."
        ) from error


def _merge_export(connection: sqlite3.Connection, export: dict[str, Any]) -> None:
    if export["format"] != _EXPORT_FORMAT_ID:
        raise UserDictionaryError("That export was made by a newer Foreword. Update to import it.")
    local_ids = {
        source_id: get_or_create_source_id(
            connection, str(language), str(name), is_enabled=bool(is_enabled)
        )
        for source_id, language, name, is_enabled in export["sources"]
    }
    for table in ("counts", "forms"):
        connection.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET count = max(count, excluded.count)",
            (
                (str(key), _validate_token(token), local_ids[source_id], _clamp_count(count))
                for key, token, source_id, count in export[table]
            ),
        )
    entries = [(EntryStatus(status), spelling) for _, status, spelling in export["choices"]]
    _merge_entries(connection, entries)
    expansion_rows = (validate_expansion(*row) for row in export["shortcuts"])
    connection.executemany("REPLACE INTO shortcuts VALUES (?, ?)", expansion_rows)


def _validate_token(token: str) -> str:
    if token.split() != [token] or not token[0].isalpha() or len(token) > 2 * MAX_WORD_LENGTH:
        raise ValueError(f"The exported token {token!r} is not a single word.")
    return token


def _clamp_count(count: int) -> int:
    return min(max(int(count), 1), _MAX_IMPORTED_COUNT)


def _merge_entries(connection: sqlite3.Connection, entries: list[tuple[EntryStatus, str]]) -> None:
    rows = (
        (normalize_word(validate_word(spelling)), str(status), validate_word(spelling))
        for status, spelling in entries
    )
    connection.executemany("REPLACE INTO choices VALUES (?, ?, ?)", rows)
