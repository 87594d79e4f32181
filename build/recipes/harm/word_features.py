"""Pretrained word embeddings, the input features of recipes.harm.train."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from foreword.utils.arrays import Floats

ENCODER_NAME = "sentence-transformers/all-mpnet-base-v2"
BATCH_SIZE = 256


def load_word_features(words: Sequence[str], cache_path: Path) -> Floats:
    """Return a row for each of `words`. Only those missing from `cache_path` are encoded."""
    features: dict[str, Floats] = {}
    if cache_path.exists():
        with np.load(cache_path) as cache:
            features = dict(zip(cache["words"].tolist(), cache["features"], strict=True))
    if missing_words := sorted(set(words) - features.keys(), key=len):
        features |= dict(zip(missing_words, encode_words(missing_words), strict=True))
        np.savez(cache_path, words=list(features), features=list(features.values()))
    return np.array([features[word] for word in words])


def encode_words(words: Sequence[str]) -> Floats:
    """Return the encoder's mean-pooled, unit-length embedding of each word."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER_NAME)
    encoder = AutoModel.from_pretrained(ENCODER_NAME)
    batches = []
    for start in range(0, len(words), BATCH_SIZE):
        inputs = tokenizer(words[start : start + BATCH_SIZE], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states = encoder(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        batches.append(torch.nn.functional.normalize(states.sum(1)).numpy())
    return np.concatenate(batches)
