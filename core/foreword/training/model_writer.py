"""Stage 5: write the model's SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from foreword.concurrency.progress import ProgressCallback
from foreword.ngram.block_codec import compress_bytes, pack_integers
from foreword.ngram.format import APPLICATION_ID, FORMAT_VERSION, SPARSE_INDEX_CONDITION, ModelInfo
from foreword.ngram.fuzzy_index import pack_fuzzy_index
from foreword.spelling.dictionary import create_dictionary
from foreword.storage.records import encode_record
from foreword.text.profanity import ProfanityFilter
from foreword.text.tokenizer import BOUNDARY, MARKERS, PLACEHOLDERS
from foreword.training.corpus_statistics import compute_word_mask, find_profane_word_ids
from foreword.training.counting import OrderCounts
from foreword.training.partitioning import PartitionedRows
from foreword.training.stages import BuildStage
from foreword.training.tokenization import CorpusVocabulary
from foreword.training.top_ngrams import ALL_SOURCES, TopNgrams
from foreword.training.unigrams import find_mixed_case_forms
from foreword.training.workspace import Workspace
from foreword.utils.arrays import Integers, find_top_k_indices

_WORD_BATCH_SIZE = 100_000
_FUZZY_INDEX_WORD_COUNT = 40_000
_TEXT_STATISTIC_COLUMNS = ("size", "lines", "words", "characters", "longest_line")
_MARKERS_BY_COLUMN = {"sentences": BOUNDARY} | {
    f"{marker.strip('<>')}s": marker for marker in PLACEHOLDERS
}
_SCHEMA: dict[str, dict[str, type]] = {
    "info": {"key": str, "value": str},
    "words": {"id": int, "word": str, "spelling": str},
    "ngrams": {"n": int, "first": bytes, "block": bytes},
    "attachments": {"name": str, "block": bytes},
    "sources": {"name": str}
    | dict.fromkeys([*_TEXT_STATISTIC_COLUMNS, *_MARKERS_BY_COLUMN, "profanity"], int),
    "count_tallies": {"n": int, "count": int, "ngrams": int},
    "commonest": {"source": str, "n": int, "without_stop_words": int, "block": bytes},
}


def write_model(
    path: Path,
    info: ModelInfo,
    vocabulary: CorpusVocabulary,
    partitioned: PartitionedRows,
    orders: Mapping[int, OrderCounts],
    top_ngrams: Mapping[int, TopNgrams],
    sampled_lines: Integers,
    workspace: Workspace,
    progress: ProgressCallback,
) -> None:
    """Write the model to `path`, a temporary file that the caller renames on success."""
    profanity_filter = ProfanityFilter(info.language, info.extra_profanity)
    profane_ids = find_profane_word_ids(vocabulary, profanity_filter)
    rows_by_table: dict[str, Iterator[tuple[object, ...]]] = {
        "info": ((key, json.dumps(value)) for key, value in encode_record(info).items()),
        "words": _iter_word_rows(vocabulary, partitioned, progress),
        "ngrams": (
            (order, block.first_key, workspace.load_extents(block.extent).data)
            for order, order_counts in orders.items()
            for block in order_counts.blocks
        ),
        "attachments": iter(
            [
                ("lexicon", _build_fuzzy_index(vocabulary, partitioned, info.language)),
                ("rude_words", pack_integers(np.array(profane_ids))),
                ("sampled_lines", pack_integers(sampled_lines)),
            ]
        ),
        "sources": _iter_source_rows(partitioned, profane_ids),
        "count_tallies": (
            (order, count, ngram_count)
            for order, order_counts in orders.items()
            for count, ngram_count in sorted(order_counts.count_histogram.items())
        ),
        "commonest": _iter_top_ngram_rows(vocabulary, partitioned, top_ngrams),
    }
    with closing(sqlite3.connect(path)) as connection:
        # A temporary file needs no journal: it is discarded after a crash.
        connection.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
            f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        )
        database = Database(connection, execute_plugins=False)
        for table, columns in _SCHEMA.items():
            database.table(table).create(columns, pk="id" if "id" in columns else None)
            with connection:
                placeholders = ", ".join("?" * len(columns))
                statement = f"INSERT INTO {table} VALUES ({placeholders})"
                connection.executemany(statement, rows_by_table[table])
        database.execute(f"CREATE INDEX guide_words ON words (word) WHERE {SPARSE_INDEX_CONDITION}")
        database.table("ngrams").create_index(["n", "first"], unique=True)
    progress(BuildStage.WRITE, 1)


def _iter_word_rows(
    vocabulary: CorpusVocabulary, partitioned: PartitionedRows, progress: ProgressCallback
) -> Iterator[tuple[object, ...]]:
    mixed_case_forms = find_mixed_case_forms(vocabulary, partitioned)
    for start in range(0, len(vocabulary.words), _WORD_BATCH_SIZE):
        progress(BuildStage.WRITE, 0.7 * start / len(vocabulary.words))
        words = vocabulary.words.slice(start, _WORD_BATCH_SIZE).to_pylist()
        word_ids = range(start, start + len(words))
        yield from zip(word_ids, words, map(mixed_case_forms.get, word_ids), strict=True)


def _build_fuzzy_index(
    vocabulary: CorpusVocabulary, partitioned: PartitionedRows, language: str
) -> bytes:
    """Return the packed fuzzy index of the most frequent words and all dictionary words."""
    counts = np.sum(list(partitioned.word_counts.values()), axis=0)
    is_indexed = np.zeros(len(counts), bool)
    dictionary = create_dictionary(language)
    frequent_ids = find_top_k_indices(
        counts, _FUZZY_INDEX_WORD_COUNT if dictionary.all_words else 3 * _FUZZY_INDEX_WORD_COUNT
    )
    is_indexed[frequent_ids] = True
    is_indexed |= compute_word_mask(vocabulary, dictionary.all_words)
    word_ids = np.flatnonzero(is_indexed[len(MARKERS) :]) + len(MARKERS)
    return pack_fuzzy_index(word_ids, vocabulary.words.take(word_ids).to_pylist())


def _iter_source_rows(
    partitioned: PartitionedRows, profane_ids: list[int]
) -> Iterator[tuple[object, ...]]:
    for source, counts in partitioned.word_counts.items():
        yield (
            source,
            *(partitioned.source_statistics[source][column] for column in _TEXT_STATISTIC_COLUMNS),
            *(int(counts[MARKERS.index(marker)]) for marker in _MARKERS_BY_COLUMN.values()),
            int(counts[profane_ids].sum()),
        )


def _iter_top_ngram_rows(
    vocabulary: CorpusVocabulary, partitioned: PartitionedRows, top_ngrams: Mapping[int, TopNgrams]
) -> Iterator[tuple[object, ...]]:
    source_names = {ALL_SOURCES: None} | dict(enumerate(partitioned.word_counts))
    for order, top_lists in top_ngrams.items():
        for key, word_ids, counts in top_lists.iter_top_lists():
            words_by_position = (vocabulary.words.take(row).to_pylist() for row in word_ids)
            ngrams = map(" ".join, zip(*words_by_position, strict=True))
            entries = list(zip(ngrams, counts.tolist(), strict=True))
            block = compress_bytes(json.dumps(entries, ensure_ascii=False).encode())
            yield source_names[key.source], order, key.excludes_stop_words, block
