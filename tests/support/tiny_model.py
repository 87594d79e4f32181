"""A synthetic transformer with more than 65,536 tokens that always predicts PREDICTED_WORDS."""

import hashlib
import json

import numpy as np
from safetensors.numpy import save_file

from foreword.neural.model_specs import (
    LARGE_SPEC,
    TOKENIZER_FILENAME,
    WEIGHTS_FILENAME,
    RepositoryFile,
    TransformerConfig,
)

PREDICTED_WORDS = ("volcano", "umbrella")
_CONFIG = TransformerConfig(1, 64, 1, 1, 64, 70_000, 1e-5, 10_000, has_tied_embeddings=False)


def write_model_files(output_directory, tokenizer_path):
    """Write the model to `output_directory`, and return a ModelSpec that replaces LARGE_SPEC.

    The vocabulary extends that of the tokenizer file at `tokenizer_path`.
    """
    tokenizer = json.loads(tokenizer_path.read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary |= {
        f"<{token_id}>": token_id for token_id in range(len(vocabulary), _CONFIG.vocabulary_size)
    }
    lm_head = np.zeros((_CONFIG.vocabulary_size, _CONFIG.hidden_size), np.float32)
    for rank, word in enumerate(PREDICTED_WORDS):
        token = f"Ġ{word}"
        high_token_id = 2**16 + vocabulary["Ġthe"] + rank
        vocabulary[token] = high_token_id
        vocabulary[f"<{high_token_id}>"] = vocabulary[token]
        lm_head[high_token_id] = (25 - rank) / _CONFIG.hidden_size
    ones = np.ones(_CONFIG.hidden_size, np.float32)
    zeros = np.zeros((_CONFIG.hidden_size,) * 2, np.float32)
    layer = {f"self_attn.{projection}_proj": zeros for projection in "qkvo"}
    layer |= {f"mlp.{projection}_proj": zeros for projection in ("gate", "up", "down")}
    layer |= {"input_layernorm": ones, "post_attention_layernorm": ones}
    weights = {f"model.layers.0.{name}": matrix for name, matrix in layer.items()}
    weights |= {"model.embed_tokens": np.ones_like(lm_head), "model.norm": ones, "lm_head": lm_head}
    save_file(
        {f"{name}.weight": matrix for name, matrix in weights.items()},
        output_directory / WEIGHTS_FILENAME,
    )
    (output_directory / TOKENIZER_FILENAME).write_text(json.dumps(tokenizer))
    contents = {
        name: (output_directory / name).read_bytes()
        for name in (TOKENIZER_FILENAME, WEIGHTS_FILENAME)
    }
    files = tuple(
        RepositoryFile(name, len(data), hashlib.sha256(data).hexdigest())
        for name, data in contents.items()
    )
    return LARGE_SPEC._replace(
        repository="made-up/tiny", files=files, config=_CONFIG, unquantized_layers=()
    )
