"""Fingerprints of unknown words that occurred once. Such a word may be a password.

A fingerprint is 32 bits of the word's HMAC-SHA-256 under a random key. The key is in a separate
file, so the database alone cannot confirm a guess. Even with the key, a brute-force search of 2**32
guesses finds a collision for every fingerprint.
"""

import hmac
import json
import secrets
import sqlite3
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from foreword.errors import UserDictionaryError, wrap_os_error
from foreword.storage.save import save_bytes
from foreword.text.casing import capitalize_word
from foreword.user_dictionary.bulk_counts import CountRows, EncodedText, UnknownWord
from foreword.user_dictionary.change_log import Ngram
from foreword.user_dictionary.count_tables import add_rows, delete_ngrams

_KEY_BYTES = 32
_FINGERPRINT_BYTES = 4


def get_key_path(database_path: Path) -> Path:
    return database_path.with_name(f"{database_path.name}.key")


class FirstOccurrenceTable:
    """Access to the table `first_uses`, which holds the fingerprints.

    An instance is valid for one write transaction, whose lock also serializes the creation of the
    key file.
    """

    def __init__(self, connection: sqlite3.Connection, database_path: Path) -> None:
        self._connection = connection
        self._key_path = get_key_path(database_path)

    def count_texts(
        self,
        changes: Sequence[tuple[EncodedText, int]],
        source_id: int,
        changed_ngrams: list[Ngram] | None = None,
    ) -> None:
        """Add each text to the counts of `source_id`, or subtract it if its sign is -1.

        Afterwards an unknown word whose total is 1 has a fingerprint and is in no other table.
        Each n-gram whose count changes is appended to `changed_ngrams`.
        """
        decremented_words = set[str]()
        for text, sign in changes:
            plaintext_words = self._read_counts(text.unknown_words, source_id).keys()
            if sign < 0:
                decremented_words.update(plaintext_words)
            excluded_words = [
                word
                for word, occurrences in text.unknown_words.items()
                if word not in plaintext_words
                and not self._update_fingerprint(word, occurrences, source_id, sign)
            ]
            for rows in text.iter_rows(excluded_words):
                add_rows(self._connection, rows, source_id, sign)
                if changed_ngrams is not None and rows.table == "counts":
                    changed_ngrams += zip(rows.keys, rows.values, strict=True)
        deleted_ngrams = self._fingerprint_rare_words(decremented_words, source_id)
        if changed_ngrams is not None:
            changed_ngrams += deleted_ngrams

    def delete_words(self, words: Collection[str]) -> None:
        if self._key_path.exists():
            fingerprints = zip(map(self._compute_fingerprint, words))
            self._connection.executemany(
                "DELETE FROM first_uses WHERE fingerprint = ?", fingerprints
            )

    def delete_all(self) -> None:
        """Delete all fingerprints, and the key, which invalidates them in any database copy."""
        self._connection.execute("DELETE FROM first_uses")
        with wrap_os_error(f"delete {self._key_path}", UserDictionaryError):
            self._key_path.unlink(missing_ok=True)

    def _update_fingerprint(
        self, word: str, occurrences: UnknownWord, source_id: int, sign: int
    ) -> bool:
        """Count a `word` that has no plaintext rows, and return whether it now needs them."""
        deleted_rows = self._connection.execute(
            "DELETE FROM first_uses WHERE fingerprint = ? AND source = ? RETURNING has_capital",
            (self._compute_fingerprint(word), source_id),
        ).fetchall()
        if sign < 0:
            return False
        if deleted_rows:
            (has_capital,) = deleted_rows[0]
            self._restore_first_occurrence(word, occurrences.form, has_capital, source_id)
        elif occurrences.occurrence_count == 1:
            self._insert_fingerprint(word, occurrences.form, source_id)
            return False
        return True

    def _fingerprint_rare_words(self, words: Collection[str], source_id: int) -> list[Ngram]:
        """Delete the plaintext rows of `words` whose count is below 2, and return their n-grams.

        A word whose count is 1 gets a fingerprint instead.
        """
        counts = self._read_counts(words, source_id)
        rare_words = [word for word in words if counts.get(word, 0) < 2]
        for word in rare_words:
            forms = self._connection.execute(
                "DELETE FROM forms WHERE word = ? AND source = ? RETURNING form", (word, source_id)
            ).fetchall()
            if word in counts:
                self._insert_fingerprint(word, min(forms)[0] if forms else None, source_id)
        return delete_ngrams(self._connection, rare_words, source_id) if rare_words else []

    def _read_counts(self, words: Collection[str], source_id: int) -> dict[str, int]:
        return dict(
            self._connection.execute(
                """SELECT word, CAST(count AS INTEGER) FROM counts
                WHERE context = '' AND word IN (SELECT value FROM json_each(?)) AND +source = ?""",
                (json.dumps([*words]), source_id),
            )
        )

    def _insert_fingerprint(self, word: str, form: str | None, source_id: int) -> None:
        self._connection.execute(
            "REPLACE INTO first_uses VALUES (?, ?, ?)",
            (self._compute_fingerprint(word), source_id, None if form is None else form != word),
        )

    def _restore_first_occurrence(
        self, word: str, form: str | None, has_capital: int | None, source_id: int
    ) -> None:
        """Add the counts for a fingerprinted occurrence. `form` is the second occurrence's form."""
        add_rows(self._connection, CountRows("counts", [""], [word], [1]), source_id, 1)
        if has_capital is not None:
            capitalized_form = form if form and form != word else capitalize_word(word)
            rows = CountRows("forms", [word], [capitalized_form if has_capital else word], [1])
            add_rows(self._connection, rows, source_id, 1)

    def _compute_fingerprint(self, word: str) -> int:
        return int.from_bytes(hmac.digest(self._key, word.encode(), "sha256")[:_FINGERPRINT_BYTES])

    @cached_property
    def _key(self) -> bytes:
        with wrap_os_error(f"read {self._key_path}", UserDictionaryError):
            key = self._key_path.read_bytes() if self._key_path.exists() else b""
        if len(key) != _KEY_BYTES:  # Without their key, existing fingerprints can never match.
            self._connection.execute("DELETE FROM first_uses")
            key = secrets.token_bytes(_KEY_BYTES)
            save_bytes(self._key_path, key, is_private=True)
        return key
