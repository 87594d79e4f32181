"""Stage 4: count every partition, pack its n-grams into blocks, and merge the histograms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from foreword.concurrency.progress import ProgressCallback
from foreword.ngram.block_codec import ContextTable, pack_blocks
from foreword.training.discounts import MAX_HISTOGRAM_WEIGHT, compute_count_histogram
from foreword.training.partition_counts import BYTES_PER_ROW, PartitionCounter
from foreword.training.partitioning import Partition, PartitionedRows
from foreword.training.stages import BuildStage
from foreword.training.top_ngrams import NgramCandidates, TopNgrams
from foreword.training.unique_ngrams import UniqueNgrams
from foreword.training.workspace import Extent, Workspace
from foreword.utils.arrays import Booleans, Integers


class CountingConfig(NamedTuple):
    min_counts: Sequence[int]
    """Pruning threshold of each order, starting at unigrams. Its length is the model's order."""
    max_unpruned_total: int
    """A trigram context whose adjusted counts sum to at most this value is not pruned."""
    uses_continuation_counts: bool
    is_stop_word: Booleans
    """Indexed by word id."""
    block_size: int


class StoredBlock(NamedTuple):
    first_key: bytes
    extent: Extent


@dataclass
class OrderCounts:
    """The blocks and histograms of one n-gram order. The histograms include pruned n-grams."""

    blocks: list[StoredBlock] = field(default_factory=list)
    retained_count: int = 0
    count_histogram: Counter[int] = field(default_factory=Counter)
    """Number of n-grams by raw count, excluding n-grams that contain a marker token."""
    weight_histogram: Counter[int] = field(default_factory=Counter)
    """Number of n-grams by adjusted count, clipped to MAX_HISTOGRAM_WEIGHT."""

    def merge_counts(self, other: OrderCounts) -> None:
        self.blocks += other.blocks
        self.retained_count += other.retained_count
        self.count_histogram.update(other.count_histogram)
        self.weight_histogram.update(other.weight_histogram)


class CountingResult(NamedTuple):
    orders: dict[int, OrderCounts]
    top_ngrams: dict[int, TopNgrams]
    continuation_counts: Integers
    """Number of distinct predecessors, indexed by word id."""


class _PartialCounts(NamedTuple):
    """The result for one `UniqueNgrams` of a partition."""

    order: int
    counts: OrderCounts
    top_candidates: NgramCandidates
    successor_ids: Integers | None
    """The last word id of each bigram, or None for higher orders."""


def count_ngrams(
    rows: PartitionedRows,
    config: CountingConfig,
    workspace: Workspace,
    progress: ProgressCallback,
) -> CountingResult:
    """Count the n-grams of order 2 and higher. `count_unigrams` handles order 1."""
    max_order = len(config.min_counts)
    counter = PartitionCounter(rows.layout, max_order, config.uses_continuation_counts)
    orders = {order: OrderCounts() for order in range(2, max_order + 1)}
    top_ngrams = {order: TopNgrams(order, config.is_stop_word) for order in orders}
    continuation_counts = np.zeros(len(config.is_stop_word), np.int64)

    def count_partition(partition: Partition) -> tuple[int, list[_PartialCounts]]:
        return partition.row_count, [
            _PartialCounts(
                ngrams.order,
                _prune_and_store_ngrams(ngrams, config, workspace),
                top_ngrams[ngrams.order].select_candidates(ngrams),
                ngrams.word_ids if ngrams.order == 2 else None,
            )
            for ngrams in counter.iter_ngrams(*partition.load_rows(workspace))
        ]

    total_row_count = sum(partition.row_count for partition in rows.partitions)
    processed_row_count = 0
    for row_count, results in workspace.map_tasks(
        count_partition, rows.partitions, lambda partition: BYTES_PER_ROW * partition.row_count
    ):
        candidates_by_order = defaultdict(list)
        for result in results:
            orders[result.order].merge_counts(result.counts)
            candidates_by_order[result.order].append(result.top_candidates)
            if result.successor_ids is not None:
                np.add.at(continuation_counts, result.successor_ids, 1)
        for order, candidates in candidates_by_order.items():
            top_ngrams[order].add_candidates(candidates)
        processed_row_count += row_count
        progress(BuildStage.COUNT, processed_row_count / total_row_count)
    return CountingResult(orders, top_ngrams, continuation_counts)


def store_blocks(
    contexts: ContextTable, block_size: int, workspace: Workspace
) -> list[StoredBlock]:
    """Pack `contexts` into blocks of about `block_size` successors, in the scratch file."""
    blocks = dict(pack_blocks(contexts, block_size))
    extent = workspace.store_data(b"".join(blocks.values()))
    offsets = accumulate(map(len, blocks.values()), initial=extent.offset)
    return [StoredBlock(key, Extent(next(offsets), len(data))) for key, data in blocks.items()]


def _prune_and_store_ngrams(
    ngrams: UniqueNgrams, config: CountingConfig, workspace: Workspace
) -> OrderCounts:
    # A singleton trigram can be the top successor of a rare context, but not of a frequent one.
    max_unpruned_total = config.max_unpruned_total if ngrams.order == 3 else 0
    retained = ngrams.prune_ngrams(config.min_counts[ngrams.order - 1], max_unpruned_total)
    clipped_weights = np.minimum(ngrams.adjusted_counts, MAX_HISTOGRAM_WEIGHT)
    return OrderCounts(
        store_blocks(retained, config.block_size, workspace),
        len(retained.successors.word_ids),
        compute_count_histogram(ngrams.raw_counts, ngrams.has_only_words),
        compute_count_histogram(clipped_weights, ngrams.is_within_sentence),
    )
