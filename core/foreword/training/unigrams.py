"""Unigram counts and capitalization statistics."""

import numpy as np

from foreword.ngram.block_codec import ContextTable, Successors
from foreword.text.tokenizer import MARKERS
from foreword.training.counting import CountingConfig, OrderCounts, store_blocks
from foreword.training.discounts import MAX_HISTOGRAM_WEIGHT, compute_count_histogram
from foreword.training.partitioning import PartitionedRows
from foreword.training.tokenization import CorpusVocabulary
from foreword.training.top_ngrams import NgramCandidates, TopNgrams
from foreword.training.workspace import Workspace
from foreword.utils.arrays import Integers, find_run_starts


def count_unigrams(
    vocabulary: CorpusVocabulary,
    rows: PartitionedRows,
    continuation_counts: Integers,
    config: CountingConfig,
    workspace: Workspace,
) -> OrderCounts:
    """Store every word as a successor of the empty context. Unigrams are never pruned."""
    vocabulary_size = len(vocabulary.words)

    def sum_by_word(form_counts: Integers) -> Integers:
        sums = np.bincount(vocabulary.word_id_by_form, form_counts, vocabulary_size)
        return sums.astype(np.uint32)

    counts = np.sum(list(rows.word_counts.values()), axis=0).astype(np.uint32)
    weights = continuation_counts if config.uses_continuation_counts else counts
    cased_counts = _count_cased_occurrences(vocabulary, rows)
    successors = Successors(
        word_ids=np.arange(vocabulary_size, dtype=np.uint32),
        raw_counts=counts,
        adjusted_counts=weights.astype(np.uint32) + sum_by_word(vocabulary.dictionary_weights),
        capitalized_counts=sum_by_word(np.where(vocabulary.is_capitalized, cased_counts, 0)),
        uncased_counts=counts - sum_by_word(cased_counts),
    )
    contexts = ContextTable([], np.array([0, vocabulary_size]), np.zeros(1, np.uint32), successors)
    clipped_weights = np.minimum(weights, MAX_HISTOGRAM_WEIGHT)
    return OrderCounts(
        store_blocks(contexts, config.block_size, workspace),
        vocabulary_size,
        compute_count_histogram(counts, successors.word_ids >= len(MARKERS)),
        compute_count_histogram(clipped_weights, np.ones(vocabulary_size, bool)),
    )


def find_top_unigrams(rows: PartitionedRows, config: CountingConfig) -> TopNgrams:
    counts_by_source = np.array([counts[len(MARKERS) :] for counts in rows.word_counts.values()])
    word_ids = np.arange(len(MARKERS), len(config.is_stop_word), dtype=np.uint32)
    top_unigrams = TopNgrams(1, config.is_stop_word)
    top_unigrams.add_candidates([NgramCandidates(word_ids[np.newaxis], counts_by_source)])
    return top_unigrams


def find_mixed_case_forms(vocabulary: CorpusVocabulary, rows: PartitionedRows) -> dict[int, str]:
    """Return each word's most frequent capitalized form, by word id.

    A form is included only if it has an uppercase letter after its first character.
    """
    form_ids = np.flatnonzero(vocabulary.is_capitalized)
    cased_counts = _count_cased_occurrences(vocabulary, rows)[form_ids]
    form_ids = form_ids[np.lexsort((-cased_counts, vocabulary.word_id_by_form[form_ids]))]
    form_ids = form_ids[find_run_starts(vocabulary.word_id_by_form[form_ids])]
    word_ids = vocabulary.word_id_by_form[form_ids].tolist()
    top_forms = zip(word_ids, vocabulary.forms.take(form_ids).to_pylist(), strict=True)
    return {word_id: form for word_id, form in top_forms if form[1:] != form[1:].lower()}


def _count_cased_occurrences(vocabulary: CorpusVocabulary, rows: PartitionedRows) -> Integers:
    """Return each form's mid-sentence count, plus 1 if it is a dictionary entry."""
    return rows.mid_sentence_counts + np.minimum(vocabulary.dictionary_weights, 1)
