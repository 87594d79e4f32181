"""Data for the Explorer other than counts: word masks and a sample of the corpus lines."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreword.text.profanity import ProfanityFilter
from foreword.text.tokenizer import MARKERS
from foreword.training.pretokenization import TextBatch
from foreword.training.tokenization import CorpusVocabulary
from foreword.training.workspace import Workspace
from foreword.utils.arrays import Booleans, Integers

_LARGE_CORPUS_LINE_COUNT = 500_000
"""Only a corpus with more lines gets the large sample, which must stay small beside the model."""
_SMALL_SAMPLE_LINE_COUNT = 8_000
_LARGE_SAMPLE_LINE_COUNT = 100_000
_LINE_END_SENTINEL = 2**32 - 1


def compute_word_mask(vocabulary: CorpusVocabulary, words: Iterable[str]) -> Booleans:
    """Return an array, indexed by word id, that is True for the members of `words`."""
    mask = pc.is_in(vocabulary.words, pa.array(list(words), pa.large_string()))
    return np.array(mask.to_numpy(zero_copy_only=False), bool)


def find_profane_word_ids(vocabulary: CorpusVocabulary, profanity: ProfanityFilter) -> list[int]:
    is_candidate = pc.match_substring_regex(vocabulary.words, profanity.prefilter_pattern)
    word_ids = np.flatnonzero(is_candidate.to_numpy(zero_copy_only=False))
    words = vocabulary.words.take(word_ids).to_pylist()
    return [
        int(word_id)
        for word_id, word in zip(word_ids, words, strict=True)
        if profanity.is_profane(word)
    ]


def sample_lines(
    batches: list[TextBatch], vocabulary: CorpusVocabulary, workspace: Workspace
) -> Integers:
    """Return evenly spaced lines, each encoded as its sorted unique word ids followed by a 0."""
    line_count = sum(batch.statistics["lines"] for batch in batches)
    is_large = line_count > _LARGE_CORPUS_LINE_COUNT
    sample_size = _LARGE_SAMPLE_LINE_COUNT if is_large else _SMALL_SAMPLE_LINE_COUNT
    stride = max(line_count // sample_size, 1)

    sample_batch = partial(_sample_batch, stride, vocabulary, workspace)
    return np.concatenate(
        list(workspace.map_tasks(sample_batch, batches, lambda batch: 8 * batch.text_extent.size))
    )


def _sample_batch(
    stride: int, vocabulary: CorpusVocabulary, workspace: Workspace, batch: TextBatch
) -> Integers:
    """Return every `stride`-th line of `batch`, encoded as in `sample_lines`."""
    chunk_indices = workspace.load_extents(batch.text_extent).view(np.int32)
    line_lengths = np.diff(np.flatnonzero(chunk_indices == batch.newline_index), prepend=-1)
    is_sampled = np.repeat(np.arange(len(line_lengths)) % stride == 0, line_lengths)
    form_ids = vocabulary.form_ids_by_chunk.take(batch.chunk_ids[chunk_indices[is_sampled]])
    sampled_lengths = line_lengths[::stride]
    line_index_by_chunk = np.repeat(np.arange(len(sampled_lengths)), sampled_lengths)
    line_indices = line_index_by_chunk[pc.list_parent_indices(form_ids).to_numpy()]
    word_ids = vocabulary.word_id_by_form[form_ids.flatten().to_numpy()]
    # Every line has at least one marker token, its newline. All markers map to one sentinel,
    # which sorts last and is stored as 0.
    keys = line_indices << 32 | np.where(word_ids < len(MARKERS), _LINE_END_SENTINEL, word_ids)
    unique_ids = np.unique(keys).astype(np.uint32)
    return np.where(unique_ids == _LINE_END_SENTINEL, np.uint32(0), unique_ids)
