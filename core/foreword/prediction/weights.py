"""The parameters of the formulas in interpolation.py, fitted by recipes.interpolation.train."""

import json
from typing import Annotated, NamedTuple, Self

from foreword.storage.records import StoredKey, decode_record
from foreword_resources import INTERPOLATION_WEIGHTS_PATH


class GeneralWeights(NamedTuple):
    """Parameters of the user-independent score, from the n-gram and embedding models."""

    ngram_weight: Annotated[float, StoredKey("ngram_weight")]
    embedding_weight: Annotated[float, StoredKey("embedding_weight")]
    embedding_exponent: Annotated[float, StoredKey("embedding_exponent")]
    rarity_exponent: Annotated[float, StoredKey("rarity_exponent")]
    context_fit_exponent: Annotated[float, StoredKey("context_fit_exponent")]
    repetition_penalty: Annotated[float, StoredKey("repetition_penalty")]
    """Score factor for the last two words, which are in the cache but rarely recur next."""


class CacheWeights(NamedTuple):
    """Parameters of a cache language model (Kuhn and De Mori, 1990) of the user's text."""

    prior_count: Annotated[float, StoredKey("prior_count")]
    scaling_exponent: Annotated[float, StoredKey("scaling_exponent")]
    """Exponent of the score factor: a word's cache count over its expected count."""
    unigram_weight: Annotated[float, StoredKey("unigram_weight")]
    """Weight of the cache's unigram probability, which is also multiplied by the context fit."""
    unigram_prior: Annotated[float, StoredKey("unigram_prior")]
    """Pseudo-count added to the total word count, so that a short text has less weight."""
    discount: Annotated[float, StoredKey("discount")]
    """Absolute discount of each successor count, because a single occurrence may be noise."""
    stem_weight: Annotated[float, StoredKey("stem_weight")]
    """Weight of an occurrence of another word with the same stem."""
    recency_weight: Annotated[float, StoredKey("recency_weight")]
    """Additional weight of an occurrence among the most recent words."""
    bigram_prior: Annotated[float, StoredKey("bigram_prior")]
    """Pseudo-count added to the total count of a context."""
    bigram_type_weight: Annotated[float, StoredKey("bigram_type_weight")]
    """Pseudo-count added to that total for each distinct successor (Witten and Bell, 1991)."""
    trigram_prior: Annotated[float, StoredKey("trigram_prior")]
    trigram_type_weight: Annotated[float, StoredKey("trigram_type_weight")]


class NeuralWeights(NamedTuple):
    """Parameters that combine the neural probabilities with the other models' score."""

    neural_weight: Annotated[float, StoredKey("neural_weight")]
    ngram_weight: Annotated[float, StoredKey("ngram_weight")]
    geometric_mean_weight: Annotated[float, StoredKey("geometric_mean_weight")]
    neural_exponent: Annotated[float, StoredKey("neural_exponent")]
    """Exponent of the neural probability in its weighted geometric mean with the score."""
    oov_factor: Annotated[float, StoredKey("oov_factor")]
    """Score factor of a word outside the neural vocabulary, relative to the other candidates."""
    user_dictionary_weight: Annotated[float, StoredKey("user_dictionary_weight")]
    """Weight of the user dictionary's additive term. The neural model has no input from it."""
    short_context_boost: Annotated[float, StoredKey("short_context_boost")]
    """Relative increase of the n-gram weight at the start of a text, where the context is short."""


class InterpolationWeights(NamedTuple):
    general: Annotated[GeneralWeights, StoredKey("general")]
    document_cache: Annotated[CacheWeights, StoredKey("document_cache")]
    user_dictionary: Annotated[CacheWeights, StoredKey("user_dictionary")]
    neural: Annotated[NeuralWeights, StoredKey("neural")]

    @classmethod
    def load_bundled_weights(cls) -> Self:
        return decode_record(cls, json.loads(INTERPOLATION_WEIGHTS_PATH.read_bytes()))
