"""The files of an installed neural model, and their checksums.

Without the checksums, a corrupt file would produce wrong predictions and no error.
"""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from foreword.errors import NeuralModelFilesError
from foreword.neural.model_specs import (
    MODEL_SPECS,
    SMALL_SPEC,
    TOKENIZER_FILENAME,
    ModelSpec,
    TransformerConfig,
)
from foreword.storage import paths
from foreword.storage.atomic_write import write_atomically

GRAPH_FILENAME = "network.onnx"
TENSORS_FILENAME = "tensors.bin"
CHECKSUMS_FILENAME = "checksums.json"
EMBEDDINGS_FILENAME = "embeddings.bin"
"""The embedding matrix, one row per token. As part of the graph, it would be mapped in full."""
EMBEDDING_DTYPE = "<f2"
MODEL_FILENAMES = (GRAPH_FILENAME, TENSORS_FILENAME, EMBEDDINGS_FILENAME, TOKENIZER_FILENAME)
LEGACY_GRAPH_FILENAME = "graph.onnx"
"""The graph of format 1, which accepts only a linear token sequence, with no attention mask."""
FILENAMES_BY_FORMAT = {
    1: (LEGACY_GRAPH_FILENAME, TENSORS_FILENAME, EMBEDDINGS_FILENAME, TOKENIZER_FILENAME),
    2: MODEL_FILENAMES,
}
FORMAT_VERSION = max(FILENAMES_BY_FORMAT)
MAX_SEQUENCE_TOKENS = 512
"""Maximum number of tokens that the graph can attend to."""

_READ_BLOCK_BYTES = 2**20


class InstalledModel(NamedTuple):
    spec: ModelSpec
    directory: Path


def get_installed_model(spec: ModelSpec) -> InstalledModel:
    """Return `spec` with its installation directory, which may not exist."""
    return InstalledModel(spec, paths.get_neural_model_directory(spec.directory_name))


def is_installed(spec: ModelSpec = SMALL_SPEC) -> bool:
    """Return whether the checksums file exists. It is written last and deleted first."""
    return (get_installed_model(spec).directory / CHECKSUMS_FILENAME).exists()


def list_installed_specs() -> list[ModelSpec]:
    """Return the specs of the installed models, in ascending order of size."""
    return list(filter(is_installed, MODEL_SPECS.values()))


def get_kv_tensor_names(config: TransformerConfig) -> list[str]:
    """Return the graph's names for the key tensor and the value tensor of each layer."""
    return [f"{kind}{layer}" for layer in range(config.layer_count) for kind in ("keys", "values")]


def write_checksums(directory: Path) -> None:
    with write_atomically(directory / CHECKSUMS_FILENAME) as temporary_path:
        checksums = _compute_checksums(directory, FORMAT_VERSION)
        temporary_path.write_text(json.dumps(checksums), encoding="utf-8")


def verify_installation(model: InstalledModel) -> None:
    """Raise NeuralModelFilesError if the files of `model` are missing or corrupt."""
    spec, directory = model
    if not (directory / CHECKSUMS_FILENAME).exists():
        size_option = "" if spec == SMALL_SPEC else f" --{spec.size_name}"
        raise NeuralModelFilesError(
            f"Deep context's {spec.size_name} network is not installed. "
            f"To get it: foreword deep install{size_option}"
        )
    if not has_valid_checksums(directory):
        raise NeuralModelFilesError(
            f"Deep context's files in {directory} are damaged. Install it again."
        )


def has_valid_checksums(directory: Path) -> bool:
    try:
        stored_checksums = json.loads((directory / CHECKSUMS_FILENAME).read_bytes())
        return bool(stored_checksums == _compute_checksums(directory, stored_checksums["format"]))
    except OSError, ValueError, LookupError, TypeError:
        return False


def read_format_version(directory: Path) -> int:
    """Return the format version of the installation in `directory`, which must be verified."""
    return int(json.loads((directory / CHECKSUMS_FILENAME).read_bytes())["format"])


def _compute_checksums(directory: Path, format_version: int) -> dict[str, int]:
    """Return the CRC-32 of each file by name, and `format_version` under the key "format"."""
    checksums = dict.fromkeys(FILENAMES_BY_FORMAT[format_version], 0)
    for name in checksums:
        with (directory / name).open("rb") as file:
            while block := file.read(_READ_BLOCK_BYTES):
                checksums[name] = zlib.crc32(block, checksums[name])
    return checksums | {"format": format_version}
