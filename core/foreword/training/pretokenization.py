"""Stage 1: split the text into whitespace-delimited chunks and assign each unique one an id."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foreword.concurrency.progress import ProgressCallback
from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import TextFile
from foreword.text.tokenizer import LINE_ENDS
from foreword.training.options import Options
from foreword.training.stages import BuildStage
from foreword.training.workspace import Extent, Workspace
from foreword.utils.arrays import Integers

BATCH_BYTES = 8 * 2**20
NEWLINE_CHUNK = "\n"
"""The chunk that terminates each line. No other chunk contains whitespace."""
_INLINE_WHITESPACE = " \t\v\f"


class BatchOrigin(NamedTuple):
    source: str
    has_reliable_case: bool


@dataclass
class TextBatch:
    """Consecutive complete lines from one source, dictionary-encoded."""

    origin: BatchOrigin
    text_extent: Extent
    """The sequence of chunks in the scratch file, as int32 indices into `chunk_ids`."""
    chunk_ids: Integers
    """The corpus-wide id of each unique chunk in the batch."""
    newline_index: int
    """The index of NEWLINE_CHUNK in `chunk_ids`."""
    statistics: Counter[str]
    max_line_length: int


@dataclass
class PretokenizedCorpus:
    """The output of stage 1. The three arrays are indexed by chunk id."""

    batches: list[TextBatch]
    chunks: pa.Array
    chunk_counts: Integers
    non_terminal_counts: Integers
    """For chunks that end in a period: occurrences before a lowercase letter or a digit."""


class _RawBatch(NamedTuple):
    sequence_number: int
    origin: BatchOrigin
    data: bytes
    source_bytes: int


class _BatchCounts(NamedTuple):
    chunk_counts: Integers
    non_terminal_indices: Integers
    """The batch-local chunk index of each occurrence that adds to `non_terminal_counts`."""


def pretokenize_corpus(
    files: Sequence[TextFile], options: Options, workspace: Workspace, progress: ProgressCallback
) -> PretokenizedCorpus:
    total_bytes = max(sum(file.size for file in files), 1)
    processed_bytes = 0
    batches = []
    dictionaries = []
    batch_counts = []
    for batch, dictionary, counts in workspace.map_tasks(
        lambda raw_batch: _encode_batch(raw_batch, options, workspace),
        _iter_raw_batches(files),
        lambda raw_batch: 10 * len(raw_batch.data),
    ):
        batches.append(batch)
        dictionaries.append(dictionary)
        batch_counts.append(counts)
        processed_bytes += batch.statistics["size"]
        progress(BuildStage.READ, min(processed_bytes / total_bytes, 1))

    merged = pc.dictionary_encode(pa.chunked_array(dictionaries, pa.large_string()))
    # Arrow may omit the empty array of a blank batch, so empty arrays are always skipped.
    encoded_dictionaries = (array for array in merged.chunks if len(array))
    chunks = merged.chunk(0).dictionary if len(merged) else pa.array([], pa.large_string())
    chunk_counts, non_terminal_counts = np.zeros((2, len(chunks)), np.int64)
    for batch, dictionary, counts in zip(batches, dictionaries, batch_counts, strict=True):
        if len(dictionary):
            batch.chunk_ids = next(encoded_dictionaries).indices.to_numpy()
        else:
            batch.chunk_ids = np.zeros(0, np.int32)
        np.add.at(chunk_counts, batch.chunk_ids, counts.chunk_counts.astype(np.int64))
        np.add.at(non_terminal_counts, batch.chunk_ids[counts.non_terminal_indices], 1)
    return PretokenizedCorpus(batches, chunks, chunk_counts, non_terminal_counts)


def _iter_raw_batches(files: Sequence[TextFile]) -> Iterator[_RawBatch]:
    """Yield batches of about BATCH_BYTES, splitting large files and concatenating small ones."""
    sequence_number = 0
    source_bytes = 0
    origin = None
    encoded_texts: list[bytes] = []
    for file, text, text_bytes in iter_text_chunks(files):
        next_origin = BatchOrigin(file.source, file.has_reliable_case)
        if origin and (source_bytes >= BATCH_BYTES or next_origin != origin):
            yield _RawBatch(sequence_number, origin, b"".join(encoded_texts), source_bytes)
            sequence_number += 1
            source_bytes = 0
            encoded_texts = []
        origin = next_origin
        for line_end in LINE_ENDS[1:]:
            text = text.replace(line_end, "\n")
        encoded_texts.append(text.encode())
        source_bytes += text_bytes
    if origin:
        yield _RawBatch(sequence_number, origin, b"".join(encoded_texts), source_bytes)


def _encode_batch(
    raw_batch: _RawBatch, options: Options, workspace: Workspace
) -> tuple[TextBatch, pa.Array, _BatchCounts]:
    """Sample and dictionary-encode `raw_batch`. Return the batch, its unique chunks and counts."""
    text = pa.array([raw_batch.data], pa.large_binary()).view(pa.large_string())
    lines = pc.split_pattern(text, "\n").flatten()
    trimmed_lines = pc.ascii_trim_whitespace(lines)
    line_indices = np.flatnonzero(pc.binary_length(trimmed_lines).to_numpy())
    if options.sample < 1:
        rng = np.random.default_rng([options.seed, raw_batch.sequence_number])
        line_indices = line_indices[rng.random(len(line_indices)) < options.sample]
    line_lengths = pc.utf8_length(lines).to_numpy()[line_indices]
    encoded = pc.dictionary_encode(_split_into_chunks(trimmed_lines.take(line_indices)))

    dictionary = pc.ascii_rtrim(encoded.dictionary, _INLINE_WHITESPACE)
    chunk_indices = encoded.indices.to_numpy()
    batch = TextBatch(
        origin=raw_batch.origin,
        text_extent=workspace.store_data(chunk_indices),
        chunk_ids=np.empty(0, int),
        newline_index=pc.index(dictionary, NEWLINE_CHUNK).as_py(),
        statistics=Counter(
            size=raw_batch.source_bytes,
            lines=len(line_indices),
            words=len(chunk_indices) - len(line_indices),
            characters=int(line_lengths.sum()),
        ),
        max_line_length=int(line_lengths.max(initial=0)),
    )
    counts = _BatchCounts(
        np.bincount(chunk_indices, minlength=len(dictionary)).astype(np.int32),
        _find_non_terminal_chunks(chunk_indices, dictionary),
    )
    return batch, dictionary, counts


def _split_into_chunks(trimmed_lines: pa.Array) -> pa.Array:
    """Return the chunks of `trimmed_lines`, with NEWLINE_CHUNK after each line.

    Each chunk keeps its trailing whitespace, so that the result is a zero-copy view of one buffer.
    """
    terminator, separator = pa.array([f" {NEWLINE_CHUNK} ", ""], pa.large_string())
    terminated_lines = pc.binary_join_element_wise(trimmed_lines, terminator, separator)
    buffer = terminated_lines.buffers()[-1]
    byte_count = pc.sum(pc.binary_length(terminated_lines), min_count=0).as_py()
    data = np.frombuffer(buffer, np.uint8, byte_count)
    is_space = np.zeros(len(data), bool)
    for space in _INLINE_WHITESPACE.encode():
        is_space |= data == space
    is_chunk_boundary = np.ones(len(data) + 1, bool)
    np.greater(is_space[:-1], is_space[1:], out=is_chunk_boundary[1:-1])
    offsets = np.flatnonzero(is_chunk_boundary)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), buffer)


def _find_non_terminal_chunks(chunk_indices: Integers, dictionary: pa.Array) -> Integers:
    """Return the `chunk_indices` that end in a period and precede a lowercase letter or digit."""
    has_period = pc.ends_with(dictionary, ".").to_numpy(zero_copy_only=False)
    matches = pc.match_substring_regex(dictionary, r"^[\p{Ll}\d]")
    continues_sentence = matches.to_numpy(zero_copy_only=False)
    positions = np.flatnonzero(has_period[chunk_indices])
    return chunk_indices.take(positions.compress(continues_sentence[chunk_indices[positions + 1]]))
