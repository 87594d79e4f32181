"""Extraction of the candidates' features from the neural model's word distribution."""

from bisect import bisect_left

import numpy as np

from foreword.neural.distribution import WordDistribution
from foreword.prediction.interpolation import NeuralFeatures
from foreword.spelling.dictionary import Dictionary
from foreword.utils.arrays import Floats, Integers

_NEURAL_CAPITALIZATION_WEIGHT = 0.75


def extract_neural_features(
    words: list[str], distribution: WordDistribution, dictionary: Dictionary
) -> NeuralFeatures | None:
    """Return the features of the sorted `words`, or None if `distribution` covers none of them.

    Each word's probability includes that of its other spelling variant.
    """
    variants = dictionary.other_variants
    word_count = len(words)
    words_with_variants = list(variants.keys() & words)
    is_in_vocabulary, probabilities, capitalization_probs, token_groups = (
        distribution.get_word_scores(words + [variants[word] for word in words_with_variants])
    )
    if not is_in_vocabulary[:word_count].any():
        return None
    for variant_index, word in enumerate(words_with_variants, word_count):
        index = bisect_left(words, word)
        if probabilities[variant_index] > probabilities[index]:
            capitalization_probs[index] = capitalization_probs[variant_index]
        probabilities[index] += probabilities[variant_index]
    dense_ids: dict[int, int] = {}
    group_ids = np.array(
        [
            dense_ids.setdefault(group, len(dense_ids))
            for group in token_groups[:word_count].tolist()
        ]
    )
    return NeuralFeatures(
        probabilities[:word_count],
        group_ids,
        is_in_vocabulary[:word_count],
        capitalization_probs[:word_count],
        distribution.context_length,
        candidate_set_ids=np.zeros_like(group_ids),
    )


def apply_neural_capitalization(
    capitalization_probs: Floats, word_ids: Integers, features: NeuralFeatures
) -> None:
    """Interpolate `capitalization_probs` in place with those of the neural model.

    For a word that is not in the corpus (id 0), only the neural probability is used.
    """
    neural_weights = np.where(word_ids, _NEURAL_CAPITALIZATION_WEIGHT, 1)
    neural_weights[~features.is_in_vocabulary] = 0
    capitalization_probs += neural_weights * (features.capitalization_probs - capitalization_probs)
