"""The in-memory read cache of the user dictionary, which the predictor queries at each keystroke.

Changes to entries, typed sentences and all of this process's writes are applied at the next
refresh. After a large write by another process, the unigram counts are reloaded one page per
refresh, to bound keystroke latency.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from cachetools import LRUCache

from foreword.user_dictionary.bulk_counts import MISSPELLING_TOKEN
from foreword.user_dictionary.change_log import Ngram
from foreword.user_dictionary.connection import DatabaseBusyError
from foreword.user_dictionary.counts import CaseCounts, WordCounts, compute_case_counts
from foreword.user_dictionary.database import DatabaseRevision
from foreword.user_dictionary.store import (
    SELECT_EXPANSIONS_SQL,
    EntriesByWord,
    EntryStatus,
    UserDictionary,
    parse_entry_rows,
)

_MAX_CACHED_SUCCESSORS = 150_000
_ACCEPTED_WORD_PSEUDO_COUNT = 5
_WORDS_PER_PAGE = 5_000
_MAX_INCREMENTAL_CHANGES = 500
_MIN_MISSPELLING_COUNT = 20
_HIGH_MISSPELLING_RATE = 0.02


class UserDictionaryCache:
    """The entries, and the counts for `language`. It is empty if `user_dictionary` is None."""

    def __init__(self, user_dictionary: UserDictionary | None, language: str) -> None:
        self.user_dictionary = user_dictionary
        self.language = language
        self.revision = 0
        """Incremented whenever any cached data changes."""
        self.entries_revision = 0
        """Incremented when accepted words, blocked words or topics change, but not by typing."""
        self.word_counts = WordCounts()
        self.accepted_words: dict[str, str] = {}
        """The spellings of added and allowed words, by normalized word."""
        self.expansions: dict[str, str] = {}
        self._blocked_words: set[str] = set()
        self._source_ids_sql = ""
        """The ids of the enabled sources, comma-separated for an SQL IN clause."""
        self._topic_ids_sql = ""
        """The subset of those ids that are topics."""
        self._successor_cache: LRUCache[str, WordCounts] = LRUCache(
            _MAX_CACHED_SUCCESSORS, getsizeof=lambda successors: 10 + len(successors)
        )
        self._cached_case_counts = lru_cache(maxsize=10_000)(self._read_case_counts)
        self._cached_topic_membership = lru_cache(maxsize=10_000)(self._read_topic_membership)
        self._cached_topic_word_count = cache(self._read_topic_word_count)

        self._synced_revision = DatabaseRevision(-1, -1, -1, -1, -1)
        self._synced_pending_entries: EntriesByWord = {}
        self._synced_large_write_count = -1
        self._needs_reload = False
        """Whether the counts have changed since the last reload started."""
        self._staged_counts: dict[str, int] | None = None
        """The pages of the reload in progress, which will replace `word_counts`."""
        self._last_staged_word = ""
        if user_dictionary:
            user_dictionary.database.retry_while_busy(lambda: self._sync_cache(user_dictionary))

    def refresh_cache(self) -> bool:
        """Sync with the database without waiting for locks, and return whether anything changed."""
        previous_revision = self.revision
        if self.user_dictionary:
            with suppress(DatabaseBusyError):
                self._sync_cache(self.user_dictionary)
        return self.revision != previous_revision

    def is_blocked(self, word: str) -> bool:
        """Return whether the normalized `word`, its base form or a hyphenated part is blocked."""
        parts = (word, word.rstrip("."), *word.removesuffix("'s").split("-"))
        return not self._blocked_words.isdisjoint(parts)

    def is_in_topic(self, word: str) -> bool:
        """Return whether an enabled topic contains `word`."""
        try:
            return (
                bool(self._topic_ids_sql)
                and word in self.word_counts
                and self._cached_topic_membership(word)
            )
        except DatabaseBusyError:
            return False

    def has_high_misspelling_rate(self) -> bool:
        """Return whether more than _HIGH_MISSPELLING_RATE of typed words follow a misspelling."""
        successors = self.get_successors(MISSPELLING_TOKEN)
        if successors is None or successors.total < _MIN_MISSPELLING_COUNT:
            return False
        try:
            typed_word_count = self.word_counts.total - self._cached_topic_word_count()
        except DatabaseBusyError:
            return True
        return successors.total > _HIGH_MISSPELLING_RATE * typed_word_count

    def get_case_counts(self, word: str) -> CaseCounts | None:
        try:
            return self._cached_case_counts(word) if word in self.word_counts else None
        except DatabaseBusyError:
            return None

    def get_successors(self, context: str) -> WordCounts | None:
        """Return the counts of the words after `context`, or None if they are unavailable."""
        if not self._source_ids_sql:
            return None
        successors = self._successor_cache.get(context)
        if successors is None:
            with suppress(DatabaseBusyError):
                totals = self._read_totals("counts", "word", "context = ?", context)
                successors = WordCounts(totals.items())
                if len(successors) < _MAX_CACHED_SUCCESSORS // 2:
                    self._successor_cache[context] = successors
        return successors

    def _sync_cache(self, user_dictionary: UserDictionary) -> None:
        # Read the pending entries before the database, so that an entry that is being committed
        # appears in at least one of them.
        pending_entries = user_dictionary.pending_entries
        large_write_count = user_dictionary.database.large_write_count
        if pending_entries is not self._synced_pending_entries:
            self._apply_entries(pending_entries, pending_entries)
        current = user_dictionary.database.read_revision()
        previous = self._synced_revision
        if current != previous or pending_entries is not self._synced_pending_entries:
            is_full_reload = (
                current.file_generation != previous.file_generation
                or current.global_revision != previous.global_revision
            )
            self._sync_entries(pending_entries, is_full_reload)
            if is_full_reload or current.expansions_revision != previous.expansions_revision:
                self.expansions = dict(self._fetch_rows_nowait(SELECT_EXPANSIONS_SQL))
            if is_full_reload or current.typing_revision != previous.typing_revision:
                changed_ngrams = user_dictionary.change_log.get_changed_ngrams(
                    previous.typing_revision, current.typing_revision
                )
                self._sync_counts(None if is_full_reload else changed_ngrams)
            if is_full_reload:
                self._staged_counts = None
                self._cached_topic_membership.cache_clear()
                self._cached_topic_word_count.cache_clear()
                self.entries_revision += 1
            self._synced_revision = current
            self._synced_pending_entries = pending_entries
            self.revision += 1
        while self._needs_reload or self._staged_counts is not None:
            self._load_next_page()
            if large_write_count == self._synced_large_write_count:
                break
        self._synced_large_write_count = large_write_count

    def _sync_entries(self, pending_entries: EntriesByWord, is_full_reload: bool) -> None:
        if is_full_reload:
            rows = self._fetch_rows_nowait("SELECT * FROM choices")
            stale_words = {*self.accepted_words, *self._blocked_words}
        else:
            stale_words = self._synced_pending_entries.keys() - pending_entries.keys()
            rows = self._fetch_rows_nowait(
                """SELECT * FROM choices WHERE rowid > ? UNION ALL
                SELECT * FROM choices WHERE word IN (SELECT value FROM json_each(?))""",
                self._synced_revision.last_entry_id,
                json.dumps([*stale_words]),
            )
        entries = parse_entry_rows(rows) | pending_entries
        self._apply_entries(stale_words | entries.keys(), entries)

    def _apply_entries(self, words: Iterable[str], entries: EntriesByWord) -> None:
        """Update `words` from `entries`. A word with no entry is no longer accepted or blocked."""
        changes = []
        for word in words:
            status, spelling = entries.get(word, (None, None))
            is_blocked = status == EntryStatus.BLOCKED
            if is_blocked:
                spelling = None
            was_blocked = word in self._blocked_words
            if spelling != self.accepted_words.get(word) or is_blocked != was_blocked:
                changes.append((word, spelling, is_blocked))
        if len(changes) > _MAX_INCREMENTAL_CHANGES:
            # A copy has no sorted index. One sort later is faster than an insertion per word.
            self.word_counts = WordCounts(self.word_counts.items())
        for word, spelling, is_blocked in changes:
            self.word_counts.add_count(word, -self._get_pseudo_count(word))
            self.accepted_words.pop(word, None)
            self._blocked_words.discard(word)
            if is_blocked:
                self._blocked_words.add(word)
            elif spelling:
                self.accepted_words[word] = spelling
                self.word_counts.add_count(word, _ACCEPTED_WORD_PSEUDO_COUNT)
        if changes:
            self._cached_case_counts.cache_clear()
            self.entries_revision += 1
            self.revision += 1

    def _sync_counts(self, changed_ngrams: set[Ngram] | None) -> None:
        """Reread the cached counts of `changed_ngrams`. None schedules a reload of all counts."""
        rows = self._fetch_rows_nowait(
            "SELECT id, name != '' FROM sources WHERE enabled AND language = ?", self.language
        )
        self._source_ids_sql = ", ".join(str(source_id) for source_id, _ in rows)
        self._topic_ids_sql = ", ".join(str(source_id) for source_id, is_topic in rows if is_topic)
        if changed_ngrams is None:
            self._needs_reload = True
            return
        cached_ngrams = [
            (context, word)
            for context, word in changed_ngrams
            if not context or context in self._successor_cache
        ]
        [(totals_json,)] = self._fetch_rows_nowait(
            f"""SELECT json_group_array((
                SELECT total(count) FROM counts WHERE +source IN ({self._source_ids_sql})
                    AND context = json_extract(value, '$[0]') AND word = json_extract(value, '$[1]')
            )) FROM json_each(?)""",
            json.dumps(cached_ngrams),
        )
        totals = map(int, json.loads(totals_json))
        for (context, word), total in zip(cached_ngrams, totals, strict=True):
            if context:
                successors = self._successor_cache[context]
                successors.add_count(word, total - successors.get(word, 0))
                continue
            new_count = total + self._get_pseudo_count(word)
            self.word_counts.add_count(word, new_count - self.word_counts.get(word, 0))
            if self._staged_counts is not None and word <= self._last_staged_word:
                self._staged_counts[word] = total
                if not total:
                    del self._staged_counts[word]
        self._cached_case_counts.cache_clear()

    def _load_next_page(self) -> None:
        """Stage the next page of unigram counts. After the last page, replace `word_counts`."""
        if self._staged_counts is None:
            self._staged_counts = {}
            self._last_staged_word = ""
            self._needs_reload = False
            self._successor_cache.clear()
            self._cached_case_counts.cache_clear()
            self.revision += 1
        page = self._read_totals(
            "counts", "word", "context = '' AND word > ?", self._last_staged_word, _WORDS_PER_PAGE
        )
        self._staged_counts |= page
        if len(page) == _WORDS_PER_PAGE:
            self._last_staged_word = max(page)
            return
        for word in self.accepted_words:
            stored_count = self._staged_counts.get(word, 0)
            self._staged_counts[word] = stored_count + _ACCEPTED_WORD_PSEUDO_COUNT
        self.word_counts = WordCounts(self._staged_counts.items())
        self._staged_counts = None
        self.revision += 1

    def _get_pseudo_count(self, word: str) -> int:
        return _ACCEPTED_WORD_PSEUDO_COUNT if word in self.accepted_words else 0

    def _read_case_counts(self, word: str) -> CaseCounts | None:
        if (spelling := self.accepted_words.get(word, word)) != word:
            return CaseCounts(_ACCEPTED_WORD_PSEUDO_COUNT, _ACCEPTED_WORD_PSEUDO_COUNT, spelling)
        form_totals = self._read_totals("forms", "form", "word = ?", word)
        return compute_case_counts(word, WordCounts(form_totals.items()))

    def _read_topic_membership(self, word: str) -> bool:
        sql = f"""SELECT 1 FROM counts
            WHERE context = '' AND word = ? AND source IN ({self._topic_ids_sql})"""
        return bool(self._fetch_rows_nowait(sql, word))

    def _read_topic_word_count(self) -> float:
        [(word_count,)] = self._fetch_rows_nowait(
            f"""SELECT total(count) FROM counts
            WHERE context = '' AND source IN ({self._topic_ids_sql})"""
        )
        return float(word_count)

    def _read_totals(
        self, table: str, column: str, condition: str, parameter: str, limit: int = -1
    ) -> dict[str, int]:
        """Return the counts in `table` by `column`, summed over the enabled sources.

        `condition` is an SQL expression with one `parameter`. A `limit` of -1 returns all rows.
        """
        # Fetch one JSON row, because sqlite3 releases the GIL for every row that it fetches.
        [(totals_json,)] = self._fetch_rows_nowait(
            f"""SELECT json_group_object({column}, total_count) FROM (
                SELECT {column}, CAST(total(count) AS INTEGER) AS total_count FROM {table}
                WHERE {condition} AND +source IN ({self._source_ids_sql})
                    AND count > 0 AND typeof({column}) = 'text'
                GROUP BY {column} ORDER BY {column} LIMIT {limit})""",
            parameter,
        )
        totals: dict[str, int] = json.loads(totals_json)
        return totals

    def _fetch_rows_nowait(self, sql: str, *parameters: object) -> list[Any]:
        assert self.user_dictionary, "user_dictionary is None, so there is no database to query"
        return self.user_dictionary.database.fetch_rows_nowait(sql, *parameters)
