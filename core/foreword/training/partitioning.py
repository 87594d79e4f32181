"""Stage 3: write one row per token, with its three preceding tokens, to partitions on disk.

Rows are partitioned by the token's immediate predecessor. All n-grams that share a context have
the same such word, and so do all left extensions of one lower-order n-gram. Each partition's raw
and adjusted counts can therefore be computed independently.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foreword.concurrency.progress import ProgressCallback
from foreword.ngram.format import BOUNDARY_ID, MAX_ORDER
from foreword.text.tokenizer import MARKERS
from foreword.training.pretokenization import TextBatch
from foreword.training.row_layout import RowLayout
from foreword.training.stages import BuildStage
from foreword.training.tokenization import CorpusVocabulary
from foreword.training.workspace import Extent, Workspace
from foreword.utils.arrays import Integers, find_run_starts

PARTITION_ROWS = 1_000_000
_INT64_BYTES = np.dtype(np.int64).itemsize


@dataclass
class Partition:
    """The scratch file extents of one partition's two int64 columns; see row_layout.py."""

    pair_extents: list[Extent] = field(default_factory=list)
    key_extents: list[Extent] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return sum(extent.size for extent in self.key_extents) // _INT64_BYTES

    def load_rows(self, workspace: Workspace) -> tuple[Integers, Integers]:
        """Return the columns `(pairs, keys)`."""
        pairs = workspace.load_extents(*self.pair_extents).view(np.int64)
        keys = workspace.load_extents(*self.key_extents).view(np.int64)
        return pairs, keys


class _BatchRows(NamedTuple):
    """The rows of one batch, sorted by partition."""

    pair_extent: Extent
    key_extent: Extent
    partition_bytes: Integers
    """Size of each partition's slice of either column."""
    word_ids: Integers
    mid_sentence_form_ids: Integers


@dataclass
class PartitionedRows:
    """The output of stage 3."""

    layout: RowLayout
    partitions: list[Partition]
    word_counts: dict[str, Integers]
    """Counts by source name and word id. A source's id is its index in this dict."""
    mid_sentence_counts: Integers
    """By form id: occurrences in mid-sentence, where capitalization is inherent to the word."""
    source_statistics: dict[str, Counter[str]]


def partition_rows(
    batches: list[TextBatch],
    vocabulary: CorpusVocabulary,
    workspace: Workspace,
    progress: ProgressCallback,
) -> PartitionedRows:
    partition_id_by_word = _assign_partitions(vocabulary.approximate_counts)
    partitions = [Partition() for _ in range(int(partition_id_by_word[-1]) + 1)]
    sources = list(dict.fromkeys(batch.origin.source for batch in batches))
    layout = RowLayout(len(vocabulary.words), len(sources))

    def partition_batch(batch: TextBatch) -> _BatchRows:
        form_ids = _load_form_ids(batch, vocabulary, workspace)
        word_ids = vocabulary.word_id_by_form.take(form_ids)
        padded_ids = np.concatenate([np.full(MAX_ORDER - 1, BOUNDARY_ID, word_ids.dtype), word_ids])
        third_last_ids, second_last_ids, last_ids = (
            padded_ids[shift : shift + len(word_ids)] for shift in range(MAX_ORDER - 1)
        )
        partition_ids = partition_id_by_word.take(last_ids)
        sort_indices = np.argsort(partition_ids, kind="stable")

        pairs = layout.last_word.pack_values(last_ids)
        # Multiplying by the mask clears the word before a sentence boundary to BOUNDARY_ID (0).
        pairs |= layout.second_last_word.pack_values(second_last_ids * (last_ids != BOUNDARY_ID))
        pair_extent = workspace.store_data(pairs.take(sort_indices))
        del pairs

        source_id = sources.index(batch.origin.source)
        keys = layout.third_last_word.pack_values(third_last_ids)
        keys |= layout.word.pack_values(word_ids)
        keys |= layout.source.pack_values(source_id) | layout.is_distinct.mask
        if batch.origin.has_reliable_case:
            keys |= layout.is_capitalized.pack_values(vocabulary.is_capitalized.take(form_ids))
        else:
            keys |= layout.is_uncased.mask
        is_mid_sentence = (form_ids[:-1] >= len(MARKERS)) | (form_ids[:-1] == MARKERS.index(","))
        return _BatchRows(
            pair_extent,
            workspace.store_data(keys.take(sort_indices)),
            np.bincount(partition_ids, minlength=len(partitions)) * _INT64_BYTES,
            word_ids,
            form_ids[1:][is_mid_sentence & batch.origin.has_reliable_case],
        )

    partitioned = PartitionedRows(
        layout,
        partitions,
        {source: np.zeros(len(vocabulary.words), np.int64) for source in sources},
        np.zeros(len(vocabulary.forms), np.int64),
        defaultdict(Counter),
    )
    results = workspace.map_tasks(
        partition_batch, batches, lambda batch: 16 * batch.text_extent.size
    )
    for batch_number, (batch, rows) in enumerate(zip(batches, results, strict=True), 1):
        np.add.at(partitioned.word_counts[batch.origin.source], rows.word_ids, 1)
        np.add.at(partitioned.mid_sentence_counts, rows.mid_sentence_form_ids, 1)
        statistics = partitioned.source_statistics[batch.origin.source]
        statistics.update(batch.statistics)
        statistics["longest_line"] = max(statistics["longest_line"], batch.max_line_length)
        offset = 0
        for partition, size in zip(partitions, rows.partition_bytes.tolist(), strict=True):
            if size:
                partition.pair_extents.append(Extent(rows.pair_extent.offset + offset, size))
                partition.key_extents.append(Extent(rows.key_extent.offset + offset, size))
            offset += size
        progress(BuildStage.PARTITION, batch_number / len(batches))
    partitioned.partitions = [partition for partition in partitions if partition.key_extents]
    return partitioned


def _assign_partitions(word_counts: Integers) -> Integers:
    """Return a partition id for each word id. Consecutive words share about PARTITION_ROWS rows."""
    row_offsets = np.cumsum(word_counts) - word_counts
    starts_partition = find_run_starts(row_offsets // PARTITION_ROWS)
    starts_partition |= word_counts > PARTITION_ROWS
    partition_ids = np.cumsum(starts_partition) - 1
    # The narrowest dtype is fastest, because radix sort makes one pass per byte.
    return partition_ids.astype(np.min_scalar_type(partition_ids[-1]))


def _load_form_ids(
    batch: TextBatch, vocabulary: CorpusVocabulary, workspace: Workspace
) -> Integers:
    """Return the form id of each token in `batch`, without leading or repeated boundaries."""
    chunk_indices = workspace.load_extents(batch.text_extent).view(np.int32)
    form_ids: Integers = (
        vocabulary.form_ids_by_chunk.take(batch.chunk_ids).take(chunk_indices).flatten().to_numpy()
    )
    is_retained = form_ids != BOUNDARY_ID
    is_retained[1:] |= is_retained[:-1].copy()
    return form_ids.compress(is_retained)
