"""Read-only access to a model file."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import zstandard

from foreword.errors import ModelError, wrap_os_error
from foreword.ngram.block_codec import (
    Successors,
    decompress_bytes,
    encode_context_key,
    find_successors_in_block,
    unpack_block,
    unpack_integers,
)
from foreword.ngram.format import FORMAT_VERSION, SPARSE_INDEX_CONDITION, ModelInfo, is_model_file
from foreword.ngram.fuzzy_index import FuzzyIndex, unpack_fuzzy_index
from foreword.storage.paths import format_read_only_uri
from foreword.storage.records import decode_record
from foreword.text.contractions import expand_contractions
from foreword.text.tokenizer import MARKERS, MAX_CODE_POINT, is_word, normalize_word, tokenize_chunk
from foreword.utils.arrays import Integers
from foreword_resources import read_word_list

_LOWER_BOUND_QUERY = f"""
    SELECT id, word FROM words
    WHERE id >= (
        SELECT id FROM words WHERE {SPARSE_INDEX_CONDITION} AND word <= ?
        ORDER BY word DESC LIMIT 1
    ) AND word >= ?
    ORDER BY id LIMIT 1
"""


class NgramModel:
    """A model file that is open for reading. Corrupt contents raise `ModelError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with wrap_os_error(f"open the model {path}", ModelError):
            if not is_model_file(path):
                raise ModelError(f"{path} is not a Foreword model.")
        # A model file is replaced but never modified, so SQLite does not need to lock it.
        uri = format_read_only_uri(path.resolve(), is_immutable=True)
        self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
        try:
            self.info = self._read_info()
        except ModelError:
            self.close()
            raise
        self.language = self.info.language
        bundled_abbreviations = read_word_list("abbreviations", self.language)
        self.abbreviations = frozenset((*self.info.abbreviations, *bundled_abbreviations))
        """Union of the model's abbreviations and the bundled list, which may be newer."""

    def close(self) -> None:
        self._connection.close()

    def tokenize_line(self, text: str) -> list[str]:
        """Return the normalized tokens of `text`, using this model's build options."""
        abbreviations = self.info.abbreviations
        tokens = [token for chunk in text.split() for token in tokenize_chunk(chunk, abbreviations)]
        if self.info.expands_contractions:
            tokens = expand_contractions(tokens)
        return list(map(normalize_word, tokens))

    def find_word_id(self, token: str) -> int | None:
        """Return the id of `token`, a marker or a normalized word, or None if it has no id."""
        if not is_word(token):
            return MARKERS.index(token) if token in MARKERS else None
        word_id, word = self._find_lower_bound(token)
        return word_id if word == token else None

    def read_word_entry(self, word_id: int) -> tuple[str, str | None]:
        """Return the normalized word, and its cased form if that has a non-initial capital."""
        rows = self.execute_query("SELECT word, spelling FROM words WHERE id = ?", word_id)
        if not rows:
            raise self._create_corruption_error(f"word {word_id} is missing")
        word, cased_form = rows[0]
        return word, cased_form

    def find_prefix_ids(self, prefix: str) -> range:
        """Return the ids of the words that start with `prefix`. Ids follow the words' order."""
        start_id, _ = self._find_lower_bound(prefix)
        end_id, _ = self._find_lower_bound(prefix + MAX_CODE_POINT)
        return range(start_id, end_id)

    def read_successors(self, context: Sequence[int]) -> tuple[Successors, int] | None:
        """Return the successors and pruned count of the word ids `context`, or None if absent."""
        reversed_context = context[::-1]
        rows = self.execute_query(
            "SELECT block FROM ngrams WHERE n = ? AND first <= ? ORDER BY first DESC LIMIT 1",
            len(context) + 1,
            encode_context_key(reversed_context),
        )
        if not rows:
            return None
        [(block,)] = rows
        return self._decode_block(find_successors_in_block, block, reversed_context)

    def read_unigrams(self) -> Successors:
        """Return the successors of the empty context, with one row per word id."""
        entry = self.read_successors(())
        if entry is None:
            raise self._create_corruption_error("it has no words")
        unigrams, _ = entry
        return unigrams

    def iter_ngram_blocks(self, order: int) -> Iterator[tuple[Integers, Integers]]:
        """Yield the word ids, of shape (`order`, n-gram count), and raw counts of each block."""
        rows = self.execute_query("SELECT rowid FROM ngrams WHERE n = ? ORDER BY first", order)
        for (row_id,) in rows:
            [(block,)] = self.execute_query("SELECT block FROM ngrams WHERE rowid = ?", row_id)
            yield self._decode_block(unpack_block, block, order)

    def read_top_ngrams(
        self, source: str | None, order: int, without_stop_words: bool
    ) -> list[tuple[str, int]]:
        """Return the most frequent n-grams of `source` (None: all sources), with their counts."""
        sql = "SELECT block FROM commonest WHERE source IS ? AND n = ? AND without_stop_words = ?"
        rows = self.execute_query(sql, source, order, without_stop_words)
        documents = (self._decode_block(decompress_bytes, block) for (block,) in rows)
        return [(ngram, count) for document in documents for ngram, count in json.loads(document)]

    def read_fuzzy_index(self, shared_strings: Iterable[str] = ()) -> FuzzyIndex:
        """Return the fuzzy index, whose keys reuse the equal objects in `shared_strings`."""
        decode = partial(unpack_fuzzy_index, shared_strings=shared_strings)
        return self._read_attachment("lexicon", decode)

    def read_profane_word_ids(self) -> Integers:
        return self._read_attachment("rude_words", unpack_integers)

    def read_sampled_lines(self) -> Integers:
        """Return a flat array of each sampled line's distinct word ids, terminated by 0."""
        return self._read_attachment("sampled_lines", unpack_integers)

    def execute_query(self, sql: str, *parameters: object) -> list[Any]:
        """Return all rows of the query `sql`, or raise `ModelError` on a database error."""
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._create_corruption_error(error) from error

    def _read_attachment[Decoded](self, name: str, decode: Callable[[bytes], Decoded]) -> Decoded:
        rows = self.execute_query("SELECT block FROM attachments WHERE name = ?", name)
        return self._decode_block(decode, rows[0][0] if rows else None)

    def _decode_block[Decoded](self, decode: Callable[..., Decoded], *arguments: object) -> Decoded:
        """Return `decode(*arguments)`, or raise `ModelError` if the block is corrupt or missing."""
        try:
            return decode(*arguments)
        except (zstandard.ZstdError, ValueError, TypeError) as error:
            raise self._create_corruption_error(error) from error

    def _find_lower_bound(self, word: str) -> tuple[int, str | None]:
        """Return the first (id, word) that does not sort before `word`, or (id count, None)."""
        rows = self.execute_query(_LOWER_BOUND_QUERY, word, word)
        return rows[0] if rows else (len(MARKERS) + self.info.vocabulary_size, None)

    def _read_info(self) -> ModelInfo:
        [(version,)] = self.execute_query("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{self.path} was made by a newer Foreword (format {version}). Update to use it."
            )
        try:
            rows = self.execute_query("SELECT key, value FROM info")
            return decode_record(ModelInfo, {key: json.loads(value) for key, value in rows})
        except (TypeError, ValueError) as error:
            raise self._create_corruption_error("its description cannot be read") from error

    def _create_corruption_error(self, cause: object) -> ModelError:
        return ModelError(f"The model {self.path} is damaged ({cause}). Build it again.")
