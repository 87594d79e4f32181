"""Trains the two MLPs that distinguish misspellings from new words and from proper nouns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from foreword.spelling.dictionary import EnglishDictionary
from foreword.spelling.error_model import COST_UNITS_PER_NAT, END_SYMBOL, START_SYMBOL, ErrorModel
from foreword.spelling.mlp import Mlp
from foreword.spelling.oov_classifier import extract_oov_features
from foreword.spelling.speller import CHARACTER_LM_ORDER, EnglishSpeller
from foreword.utils.arrays import Floats
from recipes.mlp_training import fit_mlp

EXAMPLE_COUNT = 8000
"""Number of training examples per class."""
HIDDEN_SIZE = 16
_MISSPELLING_TEMPERATURE = 1.2
"""The error model is trained on adults' errors. A temperature above 1 simulates weak spellers."""
_MIN_MISSPELLING_LOG_LIKELIHOOD = -15
_NAME_TEMPERATURE = 1.7
_NAME_LENGTHS = range(5, 13)


def generate_misspellings(
    arrays: Mapping[str, Any], word_indices: Iterable[int], rng: np.random.Generator
) -> Iterator[str]:
    """Yield a spelling of each word, sampled by the error model from its letters or phonemes.

    Yields "" for a sample whose log-likelihood is not above _MIN_MISSPELLING_LOG_LIKELIHOOD.
    """
    segments = ["", *arrays["pieces"].tobytes().decode().split("\n")]
    error_model = ErrorModel(arrays)
    for word_index in word_indices:
        symbols = arrays["symbols"][word_index, rng.integers(3)]
        unit_columns = arrays["units"][0, symbols[symbols > 0]]
        log_probs = arrays["costs"][:, unit_columns].T / -COST_UNITS_PER_NAT
        cumulative_weights = np.exp(log_probs / _MISSPELLING_TEMPERATURE).cumsum(axis=1)
        rows = (cdf.searchsorted(rng.random() * cdf[-1]) for cdf in cumulative_weights)
        spelling = "".join(segments[row] for row in rows).strip(START_SYMBOL + END_SYMBOL)
        log_likelihood = error_model.compute_log_likelihoods(spelling, symbols[None]).full_word[0]
        yield spelling if log_likelihood > _MIN_MISSPELLING_LOG_LIKELIHOOD else ""


def generate_names(arrays: Mapping[str, Any], attempt_count: int) -> Iterator[str]:
    """Yield names sampled from the character model, if their length is in _NAME_LENGTHS.

    The high temperature makes them less typical than listed names, as many real names are.
    """
    rng = np.random.default_rng(0)
    for _ in range(attempt_count):
        codes = [0] * (CHARACTER_LM_ORDER - 1)
        while len(codes) < CHARACTER_LM_ORDER or codes[-1]:
            costs = arrays["novelty"][1][tuple(codes[1 - CHARACTER_LM_ORDER :])][:-1]
            weights = np.exp(costs / -COST_UNITS_PER_NAT / _NAME_TEMPERATURE)
            codes.append(rng.choice(len(weights), p=weights / weights.sum()))
        name = "".join(chr(ord("a") + code - 1) for code in codes if code)
        if len(name) in _NAME_LENGTHS:
            yield name


def fit_oov_classifiers(
    arrays: Mapping[str, Any],
    misspellings: Sequence[str],
    rare_terms: Sequence[str],
    names: Sequence[str],
) -> dict[str, Floats]:
    """Return both MLPs' weights, by array name. `arrays` is the rest of spelling.npz."""
    speller = EnglishSpeller(arrays)
    dictionary = EnglishDictionary()

    def sample_features(words: Sequence[str], count: int) -> Floats:
        """Return feature rows for up to `count` random `words` that the dictionary lacks."""
        oov_words = [
            word
            for word in words
            if word not in dictionary.all_words and word.isalpha() and len(word) > 1
        ]
        sample = np.random.default_rng(0).permutation(oov_words)[:count].tolist()
        return np.array([extract_oov_features(word, speller, dictionary) for word in sample])

    word_weights = np.exp(arrays["rarity"] / -COST_UNITS_PER_NAT) ** 0.8
    rng = np.random.default_rng(1)
    word_indices = rng.choice(
        len(word_weights), 3 * EXAMPLE_COUNT, p=word_weights / word_weights.sum()
    )
    synthetic_misspellings = list(generate_misspellings(arrays, word_indices, rng))
    misspelling_features = np.vstack(
        [
            sample_features(misspellings, EXAMPLE_COUNT // 4),
            sample_features(synthetic_misspellings, 3 * EXAMPLE_COUNT // 4),
        ]
    )
    synthetic_names = list(generate_names(arrays, EXAMPLE_COUNT))
    name_features = np.vstack(
        [
            sample_features(synthetic_names, EXAMPLE_COUNT // 4),
            sample_features(names, 3 * EXAMPLE_COUNT // 4),
        ]
    )
    # Product names and jargon are lowercase but resemble proper nouns, so names are included.
    new_word_features = np.vstack(
        [
            sample_features(rare_terms, 5 * EXAMPLE_COUNT // 8),
            name_features[: 3 * EXAMPLE_COUNT // 8],
        ]
    )
    return {
        **_fit_binary_classifier(misspelling_features, new_word_features).to_arrays(
            "against_words"
        ),
        **_fit_binary_classifier(misspelling_features, name_features).to_arrays("against_names"),
    }


def _fit_binary_classifier(positive_features: Floats, negative_features: Floats) -> Mlp:
    """Return an MLP that outputs the positive class's log-odds, trained by cross-entropy."""
    labels = np.repeat([1, 0], [len(positive_features), len(negative_features)])

    def compute_gradient(log_odds: Floats) -> Floats:
        return np.array((1 / (1 + np.exp(-log_odds)) - labels) / len(labels))

    return fit_mlp(np.vstack([positive_features, negative_features]), compute_gradient, HIDDEN_SIZE)
