"""Train resources/foreword_resources/word_vectors.npz on the default model's corpora.

    pip install --group training
    python -m recipes.embedding_model NLTK_DATA SMOLLM2

recipes.default_model explains how to get NLTK_DATA. SMOLLM2 is a directory with that model's
published files, whose token embeddings provide similarity features for rare words. The
architecture is from Bengio et al. (2003). Negative samples are drawn from the corpus, so the score
approximates a word's log-probability ratio to its unigram probability. It takes several minutes.
"""

import argparse
import math
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from foreword import Predictor
from foreword.embedding_model import CONTEXT_TOKEN_COUNT, WORD_SHAPES, get_word_shape
from foreword.neural.model_specs import TOKENIZER_FILENAME, WEIGHTS_FILENAME
from foreword.spelling.dictionary import EnglishDictionary
from foreword.text.tokenizer import BOUNDARY, MARKERS, is_word, tokenize_chunk
from foreword.utils.arrays import Integers
from foreword_resources import EMBEDDING_MODEL_PATH
from recipes.default_model import CORPUS_SOURCES

MIN_WORD_COUNT = 10
EMBEDDING_SIZE = 64
HIDDEN_SIZE = 512
PRETRAINED_FEATURE_SIZE = 192
EPOCH_COUNT = 7
BATCH_SIZE = 2048
NEGATIVE_SAMPLE_COUNT = 512
DENSE_LEARNING_RATE = 2e-3
SPARSE_LEARNING_RATE = 0.05
SELF_NORMALIZATION_WEIGHT = 0.1
"""Weight of the penalty on the log partition function, which keeps scores normalized."""


def read_tokens(corpora_directory: Path) -> list[str]:
    with Predictor.open() as predictor:
        abbreviations = frozenset(predictor.model.info.abbreviations)
    to_us_variant = EnglishDictionary().to_us_variant

    @cache
    def tokenize_to_us_variant(chunk: str) -> list[str]:
        return [to_us_variant(token) for token in tokenize_chunk(chunk, abbreviations)]

    lines = (
        line
        for source in CORPUS_SOURCES
        for text in source.iter_texts(corpora_directory)
        for line in text.split("\n")
    )
    tokens = []
    for line in lines:
        tokens += [
            BOUNDARY,
            *(token for chunk in line.split() for token in tokenize_to_us_variant(chunk)),
        ]
    return tokens


def compute_pretrained_features(words: list[str], smollm2_directory: Path) -> torch.Tensor:
    """Return the principal components of each word's mean SmolLM2 token embedding.

    The result has one row per vocabulary entry, with zero rows for word shapes and markers.
    """
    embeddings = load_file(smollm2_directory / WEIGHTS_FILENAME)[
        "model.embed_tokens.weight"
    ].float()
    embeddings -= embeddings.mean(0)
    tokenizer = Tokenizer.from_file(smollm2_directory / TOKENIZER_FILENAME).compile()
    mean_embeddings = torch.stack(
        [embeddings[tokenizer.encode(f" {word}").ids].mean(0) for word in words]
    )
    pretrained_features = (
        mean_embeddings
        @ torch.linalg.svd(mean_embeddings, full_matrices=False).Vh[:PRETRAINED_FEATURE_SIZE].T
    )
    return torch.cat(
        [
            torch.zeros(len(WORD_SHAPES) + len(MARKERS), PRETRAINED_FEATURE_SIZE),
            pretrained_features / pretrained_features.std(),
        ]
    )


class EmbeddingTable:
    """Embeds a word as the sum of word and shape embeddings and projected pretrained features."""

    def __init__(self, shape_ids: torch.Tensor, pretrained_features: torch.Tensor) -> None:
        self._shape_ids = shape_ids
        self._pretrained_features = pretrained_features
        self.word_embeddings = torch.nn.Embedding(
            len(pretrained_features), EMBEDDING_SIZE, sparse=True
        )
        self.projection = torch.nn.Linear(PRETRAINED_FEATURE_SIZE, EMBEDDING_SIZE, bias=False)
        torch.nn.init.normal_(self.word_embeddings.weight, 0, 0.02)
        torch.nn.init.normal_(self.projection.weight, 0, 0.0125)

    def __call__(self, entry_ids: Integers) -> torch.Tensor:
        unique_ids, inverse_indices = torch.from_numpy(entry_ids).unique(return_inverse=True)
        vectors = self.word_embeddings(unique_ids) + self.word_embeddings(
            self._shape_ids[unique_ids]
        )
        vectors = vectors + self.projection(self._pretrained_features[unique_ids])
        return torch.nn.functional.embedding(inverse_indices, vectors)

    def quantize_embeddings(self) -> tuple[Integers, float]:
        """Return all embeddings quantized to int8, and the quantization scale."""
        vectors = self(np.arange(len(self._pretrained_features))).detach().numpy()
        scale = float(np.quantile(np.abs(vectors), 0.99999)) / 127
        return np.rint(vectors / scale).clip(-127, 127).astype(np.int8), scale


def train_network(
    token_ids: Integers, input_table: EmbeddingTable, output_table: EmbeddingTable
) -> torch.nn.Sequential:
    """Train both tables in place by sampled softmax, and return the MLP that encodes contexts."""
    is_marker = (token_ids >= len(WORD_SHAPES)) & (token_ids < len(WORD_SHAPES) + len(MARKERS))
    word_positions = np.flatnonzero(~is_marker)
    is_boundary = token_ids == len(WORD_SHAPES) + MARKERS.index(BOUNDARY)
    sentence_starts = np.maximum.accumulate(np.where(is_boundary, np.arange(len(token_ids)), 0))
    network = torch.nn.Sequential(
        torch.nn.Linear(CONTEXT_TOKEN_COUNT * EMBEDDING_SIZE, HIDDEN_SIZE),
        torch.nn.ReLU(),
        torch.nn.Linear(HIDDEN_SIZE, EMBEDDING_SIZE),
    )
    dense_parameters = [
        *network.parameters(),
        input_table.projection.weight,
        output_table.projection.weight,
    ]
    sparse_parameters = [input_table.word_embeddings.weight, output_table.word_embeddings.weight]
    optimizers = (
        torch.optim.AdamW(dense_parameters, DENSE_LEARNING_RATE, weight_decay=0.05),
        torch.optim.Adagrad(
            sparse_parameters, SPARSE_LEARNING_RATE, initial_accumulator_value=1e-6
        ),
    )
    learning_rates = (DENSE_LEARNING_RATE, SPARSE_LEARNING_RATE)
    rng = np.random.default_rng(0)
    shuffled = np.concatenate([rng.permutation(word_positions) for _ in range(EPOCH_COUNT)])
    context_offsets = np.arange(1, CONTEXT_TOKEN_COUNT + 1)
    for start in range(0, len(shuffled) - BATCH_SIZE, BATCH_SIZE):
        positions = shuffled[start : start + BATCH_SIZE, None]
        context_ids = token_ids[np.maximum(positions - context_offsets, sentence_starts[positions])]
        negative_positions = rng.choice(word_positions, NEGATIVE_SAMPLE_COUNT)
        with torch.autocast("cpu", torch.bfloat16):
            context_vectors = network(input_table(context_ids).flatten(1))
            word_vectors = output_table(token_ids[np.append(positions, negative_positions)])
            positive_logits = (context_vectors * word_vectors[:BATCH_SIZE]).sum(1)
            negative_logits = context_vectors @ word_vectors[BATCH_SIZE:].T
        log_sum = torch.logaddexp(negative_logits.float().logsumexp(1), positive_logits)
        log_partition = log_sum - math.log(NEGATIVE_SAMPLE_COUNT + 1)
        losses = log_partition - positive_logits + SELF_NORMALIZATION_WEIGHT * log_partition**2
        losses.mean().backward()
        for optimizer, learning_rate in zip(optimizers, learning_rates, strict=True):
            decay_factor = min(1, 2 * (1 - start / len(shuffled)))
            optimizer.param_groups[0]["lr"] = learning_rate * decay_factor
            optimizer.step()
            optimizer.zero_grad()
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the embedding model.")
    parser.add_argument("nltk_data", type=Path)
    parser.add_argument("smollm2", type=Path)
    parser.add_argument("--output", type=Path, default=EMBEDDING_MODEL_PATH)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    tokens = read_tokens(arguments.nltk_data / "corpora")
    counts = Counter(map(str.lower, tokens))
    words = sorted(word for word in counts if is_word(word) and counts[word] >= MIN_WORD_COUNT)
    entries = [*WORD_SHAPES, *MARKERS, *words]
    entry_ids = {entry: index for index, entry in enumerate(entries)}
    shape_ids = torch.tensor(
        [entry_ids[get_word_shape(entry) if is_word(entry) else entry] for entry in entries]
    )
    pretrained_features = compute_pretrained_features(words, arguments.smollm2)
    input_table = EmbeddingTable(shape_ids, pretrained_features)
    output_table = EmbeddingTable(shape_ids, pretrained_features)
    token_ids = np.array(
        [entry_ids.get(token.lower()) or entry_ids[get_word_shape(token)] for token in tokens]
    )
    network = train_network(token_ids, input_table, output_table)
    hidden_weights, hidden_bias, output_weights, output_bias = (
        parameter.detach().numpy() for parameter in network.parameters()
    )
    input_embeddings, input_scale = input_table.quantize_embeddings()
    output_embeddings, output_scale = output_table.quantize_embeddings()
    arrays: dict[str, Any] = {
        "entries": np.frombuffer("\n".join(entries).encode(), np.uint8),
        "before": input_embeddings,
        "next": output_embeddings,
        "w1": hidden_weights * input_scale,
        "b1": hidden_bias,
        "w2": output_weights * output_scale,
        "b2": output_bias * output_scale,
    }
    np.savez(arguments.output, **arrays)


if __name__ == "__main__":
    main()
