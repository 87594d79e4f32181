"""Specifications of the supported models. Another Llama-architecture model needs only a spec."""

import os
from typing import NamedTuple

from foreword.errors import NeuralModelError

TOKENIZER_FILENAME = "tokenizer.json"
WEIGHTS_FILENAME = "model.safetensors"


class RepositoryFile(NamedTuple):
    name: str
    size: int
    sha256: str


class TransformerConfig(NamedTuple):
    """Architecture hyperparameters, from the config.json of the pinned revision."""

    layer_count: int
    hidden_size: int
    head_count: int
    kv_head_count: int
    head_size: int
    vocabulary_size: int
    norm_epsilon: float
    rotary_base: float
    has_tied_embeddings: bool = True


class ModelSpec(NamedTuple):
    """The repository, files, architecture and resource requirements of one model."""

    size_name: str
    """The model's identifier in commands and settings."""
    repository: str
    revision: str
    files: tuple[RepositoryFile, ...]
    config: TransformerConfig
    newline_token: int
    """The token id of a line feed."""
    unquantized_layers: tuple[int, ...]
    """Indices of the layers kept in float32. Their quantization error exceeds all the others'."""
    directory_name: str
    disk_bytes: int
    """Size of the installation after conversion."""
    memory_bytes: int
    """Memory use during inference."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def download_bytes(self) -> int:
        return sum(file.size for file in self.files)

    def get_file_url(self, file: RepositoryFile) -> str:
        """Return the URL of `file`. HF_ENDPOINT selects a mirror, as in Hugging Face's tools."""
        endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        return f"{endpoint.rstrip('/')}/{self.repository}/resolve/{self.revision}/{file.name}"


_SMOLLM2_TOKENIZER = RepositoryFile(
    TOKENIZER_FILENAME,
    2_104_556,
    "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
)
SMALL_SPEC = ModelSpec(
    size_name="small",
    repository="HuggingFaceTB/SmolLM2-135M",
    revision="93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    files=(
        _SMOLLM2_TOKENIZER,
        RepositoryFile(
            WEIGHTS_FILENAME,
            269_060_552,
            "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
        ),
    ),
    config=TransformerConfig(
        layer_count=30,
        hidden_size=576,
        head_count=9,
        kv_head_count=3,
        head_size=64,
        vocabulary_size=49_152,
        norm_epsilon=1e-5,
        rotary_base=100_000,
    ),
    newline_token=198,
    unquantized_layers=(28, 29),
    directory_name="deep",
    disk_bytes=240_000_000,
    memory_bytes=450_000_000,
)
LARGE_SPEC = ModelSpec(
    size_name="large",
    repository="HuggingFaceTB/SmolLM2-360M",
    revision="f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    files=(
        _SMOLLM2_TOKENIZER,
        RepositoryFile(
            WEIGHTS_FILENAME,
            723_674_912,
            "7aaff6661428bed033abba9522bec81938678642cca3181fe752b6ca9e1e540f",
        ),
    ),
    config=TransformerConfig(
        layer_count=32,
        hidden_size=960,
        head_count=15,
        kv_head_count=5,
        head_size=64,
        vocabulary_size=49_152,
        norm_epsilon=1e-5,
        rotary_base=100_000,
    ),
    newline_token=198,
    unquantized_layers=(31,),
    directory_name="deep-large",
    disk_bytes=540_000_000,
    memory_bytes=850_000_000,
)
MODEL_SPECS = {spec.size_name: spec for spec in (SMALL_SPEC, LARGE_SPEC)}
"""The specs by `size_name`, in ascending order of size."""


def get_model_spec(size_name: str) -> ModelSpec:
    if size_name not in MODEL_SPECS:
        raise NeuralModelError(
            f"Deep context comes as {' or '.join(MODEL_SPECS)}, not as {size_name!r}."
        )
    return MODEL_SPECS[size_name]
