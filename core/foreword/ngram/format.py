"""Constants and metadata of the model file format, which docs/formats.md specifies."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from foreword.storage.records import StoredKey

APPLICATION_ID = int.from_bytes(b"FWRD")
FORMAT_VERSION = 1
MODEL_SUFFIX = ".foreword"
BOUNDARY_ID = 0
MAX_ORDER = 4
KNESER_NEY = "kneser-ney"
KATZ = "katz"
SPARSE_INDEX_CONDITION = "id % 32 = 0"
"""SQL condition of the partial index on `words`. The rows are sorted, so 1 in 32 is sufficient."""


@dataclass(frozen=True)
class ModelInfo:
    """A model's build parameters and statistics. Each field is a JSON row of the `info` table."""

    language: Annotated[str, StoredKey("language")]
    order: Annotated[int, StoredKey("order")]
    smoothing: Annotated[str, StoredKey("smoothing")]
    discounts: Annotated[list[list[float]], StoredKey("discounts")]
    """Discounts by order, then by adjusted count from 0. The last applies to all higher counts."""
    min_counts: Annotated[list[int], StoredKey("least_counts")]
    """Minimum count of a retained n-gram, by order."""
    max_unpruned_total: Annotated[int, StoredKey("spared_total")]
    """Maximum total adjusted count of a context whose trigrams were exempt from pruning."""
    sample_fraction: Annotated[float, StoredKey("sample")]
    seed: Annotated[int, StoredKey("seed")]
    words: Annotated[int, StoredKey("words")]
    """Number of word tokens in the training text."""
    vocabulary_size: Annotated[int, StoredKey("vocabulary")]
    ngram_counts: Annotated[list[int], StoredKey("ngrams")]
    """Number of retained n-grams, by order."""
    abbreviations: Annotated[list[str], StoredKey("abbreviations")]
    expands_contractions: Annotated[bool, StoredKey("expands_contractions")]
    extra_profanity: Annotated[list[str], StoredKey("profanity")]
    """Words that the build options added to the language's profanity list."""
    created_by: Annotated[str, StoredKey("made_by")]


def is_model_file(path: Path) -> bool:
    """Return whether `path` has a model's header. The version and contents are not checked."""
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID.to_bytes(4)
