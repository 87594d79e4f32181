"""The context of the word being predicted, in the form that each language model requires."""

from typing import NamedTuple

from foreword.neural.distribution import WordDistribution
from foreword.prediction.document_cache import DocumentCache
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.counts import CacheModel, WordCounts, get_context_keys


class PredictionContext(NamedTuple):
    """Context tokens and cache counts for one word. They do not depend on the typed prefix."""

    tokens: tuple[str, ...]
    corpus_tokens: list[str]
    """`tokens` in lowercase, each in the spelling variant that is more frequent in the corpus."""
    document_cache: DocumentCache
    document_successors: list[WordCounts]
    """Successor counts in the document for the last token, then for the last two tokens."""
    user_dictionary: UserDictionaryCache
    user_successors: list[WordCounts]
    neural_distribution: WordDistribution | None
    """If the prefix contains a hyphen, this is the distribution of the part after it."""


def get_successor_counts(cache_model: CacheModel, lowercase_tokens: list[str]) -> list[WordCounts]:
    """Return the non-empty successor counts for the last token and for the last two tokens."""
    return [
        counts
        for context_key in get_context_keys(lowercase_tokens)
        if (counts := cache_model.get_successors(context_key))
    ]
