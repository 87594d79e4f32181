"""The neural model's next-word distribution, in data types that do not require ONNX Runtime."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from foreword.text.tokenizer import find_prefix_range
from foreword.utils.arrays import Booleans, Floats, Integers, find_top_k_indices

MAX_NEURAL_CONTEXT_CHARS = 8000
"""Maximum number of characters before the word that the neural model receives."""
NEURAL_LANGUAGES = ("en_US",)
"""The supported languages. In others, measured accuracy is no higher than with n-grams alone."""

# Probabilities are quantized to small integers for transfer between processes.
_LEVELS_PER_NAT = 1000
_MAX_LOG_PROB_LEVEL = 60_000
"""The quantized log-probability that represents a probability of 1."""
_MAX_CASE_PROB_LEVEL = 255


class NeuralVocabulary(NamedTuple):
    """The normalized words that every distribution covers, sorted alphabetically."""

    words: list[str]
    token_groups: Integers


class CoarseDistribution(NamedTuple):
    """A word distribution from a single forward pass, based on each word's first token.

    The quantized arrays cover the vocabulary, followed by the words in `oov_indices`.
    """

    oov_indices: dict[str, int]
    """The array index of each word of the text that is not in the vocabulary."""
    quantized_log_probs: Integers
    quantized_case_probs: Integers
    token_groups: Integers
    """Group ids of the words in `oov_indices` only."""
    context_length: int
    """Number of tokens in the preceding text."""
    is_complete: bool
    """Whether the distribution needs no refinement for an empty prefix."""


class DistributionUpdate(NamedTuple):
    """The entries of a CoarseDistribution that further forward passes have changed."""

    word_indices: Integers
    quantized_log_probs: Integers
    quantized_case_probs: Integers
    token_groups: Integers


class WordScores(NamedTuple):
    """The result of `WordDistribution.get_word_scores`. Each array has shape (word_count,)."""

    is_in_vocabulary: Booleans
    probability: Floats
    capitalization_prob: Floats
    """The fraction of `probability` that belongs to the word's capitalized forms."""
    token_groups: Integers
    """Group ids. Words in a group share leading tokens, so the model has not distinguished them."""


def quantize_probabilities(
    probabilities: Floats, capitalized_mass: Floats
) -> tuple[Integers, Integers]:
    """Return the log-probabilities as uint16, and the capitalization probabilities as uint8.

    `capitalized_mass` is the part of each word's probability that its capitalized forms have.
    """
    min_probability = np.float32(np.exp(-_MAX_LOG_PROB_LEVEL / _LEVELS_PER_NAT))
    probabilities = probabilities.astype(np.float32) + min_probability
    log_prob_levels = np.log(probabilities) * _LEVELS_PER_NAT + (_MAX_LOG_PROB_LEVEL + 0.5)
    case_prob_levels = capitalized_mass / probabilities * _MAX_CASE_PROB_LEVEL + 0.5
    return log_prob_levels.astype(np.uint16), case_prob_levels.astype(np.uint8)


@dataclass(frozen=True, eq=False)
class WordDistribution:
    """Next-word probabilities. The arrays cover `words`, followed by the words in `oov_indices`."""

    words: list[str]
    oov_indices: dict[str, int]
    quantized_log_probs: Integers
    quantized_case_probs: Integers
    token_groups: Integers
    context_length: int
    is_complete: bool

    @classmethod
    def from_coarse_distribution(
        cls, vocabulary: NeuralVocabulary, coarse: CoarseDistribution
    ) -> Self:
        return cls(
            vocabulary.words,
            coarse.oov_indices,
            coarse.quantized_log_probs,
            coarse.quantized_case_probs,
            np.concatenate([vocabulary.token_groups, coarse.token_groups]),
            coarse.context_length,
            coarse.is_complete,
        )

    def apply_update(self, update: DistributionUpdate) -> Self:
        """Return a complete copy of this distribution with the entries in `update` replaced."""
        log_probs = self.quantized_log_probs.copy()
        case_probs = self.quantized_case_probs.copy()
        token_groups = self.token_groups.copy()
        log_probs[update.word_indices] = update.quantized_log_probs
        case_probs[update.word_indices] = update.quantized_case_probs
        token_groups[update.word_indices] = update.token_groups
        return replace(
            self,
            quantized_log_probs=log_probs,
            quantized_case_probs=case_probs,
            token_groups=token_groups,
            is_complete=True,
        )

    def find_top_words(self, prefix: str, count: int) -> list[str]:
        """Return the top `count` vocabulary words with `prefix`, then the top `count` OOV words."""
        log_probs = self.quantized_log_probs
        prefix_range = find_prefix_range(prefix, self.words)
        top_indices = find_top_k_indices(log_probs[prefix_range], count).tolist()
        vocabulary_words = [self.words[prefix_range.start + index] for index in top_indices]
        oov_words = [word for word in self.oov_indices if word.startswith(prefix)]
        if len(oov_words) > count:
            oov_log_probs = log_probs[[self.oov_indices[word] for word in oov_words]]
            top_indices = find_top_k_indices(oov_log_probs, count).tolist()
            oov_words = [oov_words[index] for index in top_indices]
        return vocabulary_words + oov_words

    def get_word_scores(self, words: Sequence[str]) -> WordScores:
        """Return the scores of the normalized `words`. A missing word has probability 0."""
        vocabulary_words = self.words
        last_index = len(vocabulary_words) - 1
        indices = np.array(
            [
                index
                if vocabulary_words[index := bisect_left(vocabulary_words, word, 0, last_index)]
                == word
                else self.oov_indices.get(word, -1)
                for word in words
            ],
            np.intp,
        )
        is_covered = indices >= 0
        levels = self.quantized_log_probs[indices]
        log_probs = levels / _LEVELS_PER_NAT - _MAX_LOG_PROB_LEVEL / _LEVELS_PER_NAT
        return WordScores(
            is_in_vocabulary=is_covered,
            probability=np.where(is_covered, np.exp(log_probs), 0),
            capitalization_prob=self.quantized_case_probs[indices] / _MAX_CASE_PROB_LEVEL,
            token_groups=np.where(is_covered, self.token_groups[indices], -1),
        )


class ScoringRequest(NamedTuple):
    """A request for the natural log-probability of each continuation of a text."""

    preceding_text: str
    """The context, without a trailing space. Extending the previous request's text is cheapest."""
    continuations: Sequence[str]
    """Texts to score, each with its leading space: " were going to"."""


class DistributionProvider(Protocol):
    """An in-process or out-of-process source of next-word distributions."""

    def get_distribution(self, preceding_text: str, prefix: str = "") -> WordDistribution | None:
        """Return the distribution of the word after `preceding_text`, refined for `prefix`.

        If that is still being computed, return a coarser distribution or None.
        """

    def close(self) -> None: ...
