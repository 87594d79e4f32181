"""Collecting and reading the documents from which a topic is learned."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from foreword.corpus.reader import (
    EncodingOverrides,
    FractionCallback,
    ValidatedDocuments,
    collect_documents,
    iter_text_chunks,
)
from foreword.corpus.sources import TextFile
from foreword.errors import SourceError
from foreword.text.line_wrapping import unwrap_lines
from foreword.utils.units import format_size

MAX_TOPIC_BYTES = 200 * 10**6


def collect_topic_documents(
    paths: Iterable[Path],
    encodings: EncodingOverrides | None = None,
    on_progress: FractionCallback = lambda _: None,
) -> ValidatedDocuments:
    """Return the validated documents in `paths`. Raises SourceError above MAX_TOPIC_BYTES."""
    return collect_documents(paths, None, encodings, on_progress, _check_total_size)


def iter_topic_lines(
    files: Sequence[TextFile], on_progress: FractionCallback = lambda _: None
) -> Iterator[str]:
    """Yield the unwrapped lines of `files`, calling `on_progress` with the fraction read."""
    processed_bytes = 0.0
    total_bytes = max(sum(file.size for file in files), 1)
    for _, text, byte_count in iter_text_chunks(files):
        for line in unwrap_lines(text).split("\n"):
            processed_bytes += byte_count * (len(line) + 1) / (len(text) + 1)
            on_progress(min(processed_bytes / total_bytes, 1))
            yield line


def _check_total_size(byte_count: int) -> None:
    if byte_count > MAX_TOPIC_BYTES:
        raise SourceError(
            f"A topic takes up to {format_size(MAX_TOPIC_BYTES)} of text. Build a model from more."
        )
