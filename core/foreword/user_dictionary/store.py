"""The user dictionary's API: word entries, learned counts, text expansions and topics."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from foreword.errors import UserDictionaryError
from foreword.text.tokenizer import (
    MAX_WORD_LENGTH,
    is_word,
    normalize_characters,
    normalize_word,
    tokenize_chunk,
)
from foreword.user_dictionary.bulk_counts import EncodedText
from foreword.user_dictionary.change_log import ChangeLog, Ngram
from foreword.user_dictionary.connection import BusyHandler
from foreword.user_dictionary.count_tables import delete_words, get_or_create_source_id
from foreword.user_dictionary.database import UserDatabase
from foreword.user_dictionary.first_occurrences import FirstOccurrenceTable
from foreword.user_dictionary.write_queue import PendingEntries

EXPORTED_TABLES = ("sources", "counts", "forms", "choices", "shortcuts")
MAX_EXPANSION_LENGTH = 100_000
MAX_ABBREVIATION_LENGTH = MAX_WORD_LENGTH

SELECT_EXPANSIONS_SQL = """SELECT * FROM shortcuts
    WHERE typeof(abbreviation) = 'text' AND typeof(expansion) = 'text' ORDER BY abbreviation"""

_MAX_LOGGED_TOKENS = 500
"""Maximum number of tokens in a write whose n-grams are recorded in the change log."""


class EntryStatus(StrEnum):
    """The status of a word in the user dictionary. The values are stored in the database."""

    LEARNED = "learned"
    ADDED = "added"
    BLOCKED = "blocked"
    ALLOWED = "allowed"
    """The word is exempt from the profanity filter."""


EntriesByWord = dict[str, tuple[EntryStatus, str]]
"""(status, spelling) by normalized word."""


class UserDictionaryEntry(NamedTuple):
    spelling: str
    status: EntryStatus
    occurrence_count: int


class Topic(NamedTuple):
    """A named set of counts, learned from documents, that can be enabled or disabled."""

    id: int
    name: str
    language: str
    is_enabled: bool
    word_count: int


class UserDictionary:
    """The user dictionary at `path`.

    Writes wait for other processes' locks, except `submit_write` and the `_async` methods. Reads
    wait only during a commit on a network drive.
    """

    def __init__(self, path: Path, busy_handler: BusyHandler | None = None) -> None:
        """`busy_handler` is called during every wait, on the worker thread for queued writes."""
        self.path = path
        self._error_listeners: list[Callable[[str], object]] = []
        self.database = UserDatabase(path, self._report_write_error, busy_handler)
        self.change_log = ChangeLog(self.database)
        self._pending_entries = PendingEntries[tuple[EntryStatus, str]]()

    @property
    def pending_entries(self) -> EntriesByWord:
        """An immutable snapshot of the entries that apply in this process but are not on disk."""
        return self._pending_entries.all_entries

    @property
    def corrupt_file_path(self) -> Path | None:
        """The path to which a corrupt database was moved, if any."""
        return self.database.corrupt_file_path

    def pop_corrupt_file_path(self) -> Path | None:
        return self.database.pop_corrupt_file_path()

    def add_error_listener(self, listener: Callable[[str], object]) -> None:
        """Call `listener`, on the worker thread, with the message of each failed queued write."""
        self._error_listeners.append(listener)

    def submit_write(self, write: Callable[[], object]) -> Future[None]:
        """Queue `write`, which calls this object's blocking methods, and return its future."""
        return self.database.write_queue.submit_write(write)

    def flush_writes(self) -> None:
        """Wait for the queued writes."""
        self.database.flush_writes()

    def close(self) -> None:
        if self._pending_entries.failed_entries:  # Retry, since disk space may have been freed.
            with suppress(UserDictionaryError):
                self._save_entries({})
        self.database.close()

    def list_entries(self) -> list[UserDictionaryEntry]:
        """Return the explicit entries alphabetically, then learned words by descending count."""
        pending_entries = self.pending_entries
        word_counts = dict(
            self.database.fetch_rows(
                """SELECT word, CAST(total(count) AS INTEGER) FROM counts
                WHERE context = '' AND typeof(word) = 'text' GROUP BY word"""
            )
        )
        forms = dict(
            self.database.fetch_rows(
                "SELECT word, form FROM forms WHERE typeof(form) = 'text' ORDER BY count"
            )
        )
        stored_entries = parse_entry_rows(self.database.fetch_rows("SELECT * FROM choices"))
        explicit_entries = [
            UserDictionaryEntry(spelling, status, word_counts.pop(word, 0))
            for word, (status, spelling) in sorted((stored_entries | pending_entries).items())
        ]
        learned_entries = [
            UserDictionaryEntry(forms.get(word, word), EntryStatus.LEARNED, word_counts[word])
            for word in sorted(word_counts, key=word_counts.__getitem__, reverse=True)
        ]
        return explicit_entries + learned_entries

    def set_word_status(self, word: str, status: EntryStatus) -> None:
        """Add, block or allow `word`. The status applies case-insensitively."""
        self._save_entries(_create_entries([word], status))

    def set_word_status_async(self, word: str, status: EntryStatus) -> Future[None]:
        """Queue `set_word_status`. In this process it applies immediately, even if it fails."""
        return self.set_word_statuses_async([word], status)

    def set_word_statuses_async(self, words: Iterable[str], status: EntryStatus) -> Future[None]:
        entries = _create_entries(words, status)
        self._pending_entries.enqueue_entries(entries)
        return self.database.write_queue.submit_write(
            lambda: self._save_entries(entries), self._pending_entries.complete_write
        )

    def update_typing_counts(
        self, language: str, changes: Sequence[tuple[EncodedText, int]]
    ) -> None:
        """Apply (text, sign) `changes` to the typing counts. Sign 1 adds, and -1 subtracts."""
        changes = [(text, sign) for text, sign in changes if text.is_word[text.token_ids].any()]
        if not changes:
            return
        should_log = sum(len(text.token_ids) for text, _ in changes) <= _MAX_LOGGED_TOKENS
        has_removals = any(sign < 0 for _, sign in changes)
        changed_ngrams: list[Ngram] = []
        with self.change_log.begin_transaction(has_removals, changed_ngrams) as connection:
            source_id = get_or_create_source_id(connection, language, "")
            table = FirstOccurrenceTable(connection, self.path)
            table.count_texts(changes, source_id, changed_ngrams if should_log else None)
        if not should_log:
            self.database.record_large_write()

    def add_topic_counts(self, language: str, name: str, text: EncodedText) -> None:
        with self.database.begin_transaction() as connection:
            source_id = get_or_create_source_id(connection, language, name)
            FirstOccurrenceTable(connection, self.path).count_texts([(text, 1)], source_id)

    def delete_words(self, *words: str) -> None:
        """Erase the entries and counts of `words`, and the counts of compounds and possessives."""
        normalized_words = set(map(normalize_word, words))
        with self.database.begin_transaction() as connection:
            delete_words(connection, normalized_words)
            FirstOccurrenceTable(connection, self.path).delete_words(normalized_words)
            connection.executemany("DELETE FROM choices WHERE word = ?", zip(normalized_words))
        self._pending_entries.discard_failed_entries(normalized_words)
        self.database.purge_deleted_data(normalized_words)

    def delete_all_data(self) -> None:
        with self.database.begin_transaction() as connection:
            for table in EXPORTED_TABLES:
                connection.execute(f"DELETE FROM {table}")
            FirstOccurrenceTable(connection, self.path).delete_all()
        self._pending_entries.discard_failed_entries(self._pending_entries.failed_entries)
        self.database.purge_deleted_data(None)

    def get_expansions(self) -> dict[str, str]:
        """Return the text expansions by abbreviation."""
        return dict(self.database.fetch_rows(SELECT_EXPANSIONS_SQL))

    def set_expansion(self, abbreviation: str, expansion: str) -> None:
        row = validate_expansion(abbreviation, expansion)
        with self.database.begin_transaction("shortcuts") as connection:
            connection.execute("REPLACE INTO shortcuts VALUES (?, ?)", row)

    def remove_expansion(self, abbreviation: str) -> None:
        with self.database.begin_transaction("shortcuts") as connection:
            connection.execute(
                "DELETE FROM shortcuts WHERE abbreviation = ?", (normalize_word(abbreviation),)
            )

    def list_topics(self) -> list[Topic]:
        rows = self.database.fetch_rows(
            """SELECT id, name, language, enabled,
                (SELECT total(count) FROM counts WHERE context = '' AND source = id)
            FROM sources WHERE name != '' AND typeof(name) = 'text' AND typeof(language) = 'text'
            ORDER BY name"""
        )
        return [
            Topic(topic_id, name, language, bool(is_enabled), int(word_count))
            for topic_id, name, language, is_enabled, word_count in rows
        ]

    def set_topic_enabled(self, topic_id: int, is_enabled: bool) -> None:
        with self.database.begin_transaction() as connection:
            connection.execute(
                "UPDATE sources SET enabled = ? WHERE id = ?", (is_enabled, topic_id)
            )

    def remove_topic(self, topic: int) -> None:
        """Erase the topic whose id is `topic`, with all of its counts."""
        with self.database.begin_transaction() as connection:
            for table in ("counts", "forms", "first_uses"):
                connection.execute(f"DELETE FROM {table} WHERE source = ?", (topic,))
            connection.execute("DELETE FROM sources WHERE id = ?", (topic,))
        self.database.purge_deleted_data([])

    def _report_write_error(self, message: str) -> None:
        for listener in self._error_listeners:
            listener(message)

    def _save_entries(self, entries: EntriesByWord) -> None:
        """Write `entries`, and retry the entries whose earlier write failed."""
        with self.database.begin_transaction("choices") as connection:
            merged_entries = self._pending_entries.failed_entries | entries
            rows = (
                (word, str(status), spelling) for word, (status, spelling) in merged_entries.items()
            )
            connection.executemany("REPLACE INTO choices VALUES (?, ?, ?)", rows)
        self._pending_entries.discard_failed_entries(merged_entries)


def parse_entry_rows(rows: Iterable[Any]) -> EntriesByWord:
    """Return the entries in `rows` of the table `choices`. Corrupt rows are skipped."""
    statuses_by_value = {str(status): status for status in EntryStatus}
    return {
        word: (statuses_by_value[status_value], spelling)
        for word, status_value, spelling in rows
        if status_value in statuses_by_value and isinstance(word, str) and isinstance(spelling, str)
    }


def _create_entries(words: Iterable[str], status: EntryStatus) -> EntriesByWord:
    return {normalize_word(word): (status, word) for word in map(validate_word, words)}


def validate_word(word: str) -> str:
    """Return `word` with normalized characters, or raise UserDictionaryError if it is invalid."""
    word = word.strip()
    forms = word, word.upper()  # "AT&T" is tokenized as one word only in uppercase.
    is_single_token = any(
        tokenize_chunk(form, {normalize_word(form)}) == [normalize_characters(form)]
        for form in forms
    )
    if not is_single_token or not is_word(word):
        raise UserDictionaryError(f"“{word[:60]}” is not one word of letters.")
    return normalize_characters(word)


def validate_expansion(abbreviation: str, expansion: str) -> tuple[str, str]:
    """Return (normalized abbreviation, expansion), or raise UserDictionaryError if invalid."""
    if not expansion.strip() or len(expansion) > MAX_EXPANSION_LENGTH:
        raise UserDictionaryError(
            f"A shortcut stands for 1 to {MAX_EXPANSION_LENGTH:,} characters."
        )
    key = normalize_word(abbreviation.strip())
    if len(key.split()) != 1 or len(key) > MAX_ABBREVIATION_LENGTH or not key.isprintable():
        raise UserDictionaryError(
            f"A shortcut is 1 to {MAX_ABBREVIATION_LENGTH} characters, with no space."
        )
    return key.rstrip(".") if key[0].isalpha() else key, expansion
