"""A log of the n-grams that recent typing revisions changed, for incremental cache updates."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from foreword.user_dictionary.database import UserDatabase

Ngram = tuple[str, str]
"""A (context, word) pair."""

_MAX_LOGGED_REVISIONS = 30


class ChangeLog:
    """The changed n-grams by typing revision, in memory and in the table `typing_notes`.

    The table holds only n-grams that are still counted, so a revision that removes counts is logged
    only in this process.
    """

    def __init__(self, database: UserDatabase) -> None:
        self._database = database
        self._local_log: dict[tuple[int, int], list[Ngram]] = {}
        """The n-grams that this process changed, by (file generation, typing revision)."""

    @contextmanager
    def begin_transaction(
        self, has_removals: bool, changed_ngrams: list[Ngram]
    ) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a typing transaction, and log `changed_ngrams` before the commit.

        The caller appends to `changed_ngrams` while it writes, or leaves it empty if there are too
        many to log. `has_removals` clears the table, which may contain the removed n-grams.
        """
        previous_log = self._local_log
        try:
            with self._database.begin_transaction("typing") as connection:
                yield connection
                [(revision,)] = connection.execute("SELECT total(typing) FROM revisions")
                cutoff = revision if has_removals else revision - _MAX_LOGGED_REVISIONS
                connection.execute("DELETE FROM typing_notes WHERE revision <= ?", [cutoff])
                if changed_ngrams and not has_removals:
                    row = revision, json.dumps(changed_ngrams, ensure_ascii=False)
                    connection.execute("REPLACE INTO typing_notes VALUES (?, ?)", row)
                # Update the local log first, because a reader may see the commit immediately.
                recent_log = dict(list(self._local_log.items())[-_MAX_LOGGED_REVISIONS:])
                key = self._database.file_generation, int(revision)
                self._local_log = recent_log | {key: changed_ngrams}
        except BaseException:
            self._local_log = previous_log  # Another process may reuse the revision number.
            raise

    def get_changed_ngrams(self, since_revision: int, until_revision: int) -> set[Ngram] | None:
        """Return the n-grams changed after `since_revision`, up to and including `until_revision`.

        Returns None unless every revision in that range is logged.
        """
        if not 0 < until_revision - since_revision <= _MAX_LOGGED_REVISIONS:
            return None
        changed_ngrams: set[Ngram] = set()
        for revision in range(since_revision + 1, until_revision + 1):
            key = self._database.file_generation, revision
            ngrams = self._local_log.get(key) or self._read_stored_ngrams(revision)
            if not ngrams:
                return None
            changed_ngrams.update(ngrams)
        return changed_ngrams

    def _read_stored_ngrams(self, revision: int) -> list[Ngram]:
        rows = self._database.fetch_rows_nowait(
            "SELECT ngrams FROM typing_notes WHERE revision = ?", revision
        )
        try:
            return [
                (str(context), str(word))
                for (ngrams_json,) in rows
                for context, word in json.loads(ngrams_json)
            ]
        except TypeError, ValueError:  # The row is corrupt.
            return []
