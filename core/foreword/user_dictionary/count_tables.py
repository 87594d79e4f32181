"""Bulk inserts and deletions in the tables `counts` and `forms`."""

import json
import re
import sqlite3
from collections.abc import Collection
from functools import cache

from foreword.user_dictionary.bulk_counts import CountRows

_ROWS_PER_STATEMENT = 300
"""Number of rows in one INSERT, which is twice as fast as one statement per row."""
_PARAMETERS_PER_ROW = 3
_KEY_CONDITIONS = {"counts": "context = ? AND word = ?", "forms": "word = ? AND form = ?"}
_COMPOUND_SEPARATOR_PATTERN = re.compile(r"[-' ]")


def get_or_create_source_id(
    connection: sqlite3.Connection, language: str, name: str, is_enabled: bool = True
) -> int:
    """Return the id of the topic `name`, or of the user's typing if `name` is empty.

    `is_enabled` applies only to a new row.
    """
    key = language, name
    connection.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, ?)", (*key, is_enabled))
    cursor = connection.execute("SELECT id FROM sources WHERE language = ? AND name = ?", key)
    (source_id,) = cursor.fetchone()
    return int(source_id)


def add_rows(connection: sqlite3.Connection, rows: CountRows, source_id: int, sign: int) -> None:
    """Add `rows` to the counts of `source_id` if `sign` is 1, or subtract them if it is -1."""
    parameters: list[object] = [None] * (_PARAMETERS_PER_ROW * len(rows.keys))
    parameters[0::_PARAMETERS_PER_ROW] = rows.keys
    parameters[1::_PARAMETERS_PER_ROW] = rows.values
    parameters[2::_PARAMETERS_PER_ROW] = rows.counts

    @cache
    def build_statement(row_count: int) -> str:
        values = ", ".join([f"(?, ?, {source_id}, ? * {sign})"] * row_count)
        return (
            f"INSERT OR FAIL INTO {rows.table} VALUES {values} "
            "ON CONFLICT DO UPDATE SET count = count + excluded.count"
        )

    batch_size = _PARAMETERS_PER_ROW * _ROWS_PER_STATEMENT
    for start in range(0, len(parameters), batch_size):
        batch = parameters[start : start + batch_size]
        connection.execute(build_statement(len(batch) // _PARAMETERS_PER_ROW), batch)
    if sign < 0:
        connection.executemany(
            f"DELETE FROM {rows.table} WHERE {_KEY_CONDITIONS[rows.table]} AND count <= 0",
            zip(rows.keys, rows.values, strict=True),
        )


def delete_ngrams(
    connection: sqlite3.Connection, words: Collection[str], source_id: int
) -> list[tuple[str, str]]:
    """Delete and return the (context, word) rows of `source_id` that contain one of `words`."""
    return connection.execute(
        """WITH deleted AS (SELECT value FROM json_each(?))
        DELETE FROM counts WHERE +source = ? AND (+word IN deleted
            OR substr(context, instr(context, ' ') + 1) IN deleted
            OR substr(context, 1, instr(context, ' ') - 1) IN deleted)
        RETURNING context, word""",
        (json.dumps([*words]), source_id),
    ).fetchall()


def delete_words(connection: sqlite3.Connection, words: Collection[str]) -> None:
    """Delete each row that contains one of the normalized `words`, even within a compound.

    The number of table scans does not depend on the number of words.
    """
    target_parts = {tuple(_COMPOUND_SEPARATOR_PATTERN.split(word)) for word in words}
    part_counts = {len(parts) for parts in target_parts}

    @cache
    def contains_target(word: str) -> bool:
        parts = tuple(_COMPOUND_SEPARATOR_PATTERN.split(word))
        return any(
            parts[start : start + part_count] in target_parts
            for part_count in part_counts
            for start in range(len(parts))
        )

    connection.create_function("contains_target", 1, contains_target, deterministic=True)
    connection.execute("CREATE TEMP TABLE deleted (word TEXT PRIMARY KEY) WITHOUT ROWID")
    connection.execute("INSERT INTO deleted SELECT value FROM json_each(?)", [json.dumps([*words])])
    connection.execute(
        """INSERT OR IGNORE INTO deleted
        SELECT word FROM counts WHERE context = '' AND contains_target(word)"""
    )
    connection.execute("DELETE FROM forms WHERE contains_target(word)")
    connection.execute(
        """DELETE FROM counts WHERE +word IN deleted
            OR substr(context, instr(context, ' ') + 1) IN deleted
            OR substr(context, 1, instr(context, ' ') - 1) IN deleted"""
    )
