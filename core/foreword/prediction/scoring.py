"""Feature extraction, scores and capitalization probabilities for a set of candidates."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from foreword.embedding_model import EmbeddingModel
from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.context import PredictionContext
from foreword.prediction.interpolation import (
    CacheFeatures,
    CandidateFeatures,
    SuccessorCounts,
    interpolate_scores,
)
from foreword.prediction.neural_features import apply_neural_capitalization, extract_neural_features
from foreword.prediction.weights import InterpolationWeights
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.speller import get_english_speller
from foreword.user_dictionary.counts import WordCounts, stem_word
from foreword.utils.arrays import Floats, Integers

OOV_PROBABILITY = 1e-8
_OOV_CAPITALIZATION_PROB = 0.3
_MAX_GENERAL_FRACTION = 0.67
"""The user's case counts apply only to a word whose general fraction is below this."""
_MIN_PROPER_NOUN_PRIOR = 0.67
"""Minimum capitalization prior at which a word may be a proper noun."""
_MAX_LOWERCASE_PRIOR = 0.05
"""Maximum capitalization prior at which a word is already treated as lowercase."""
_CAPITALIZATION_PSEUDO_COUNT = 0.5
"""Weight of the corpus's capitalization prior, in occurrences in the user's text."""


class ScoredCandidates(NamedTuple):
    """Parallel arrays that describe the candidates for one word, sorted alphabetically."""

    words: list[str]
    word_ids: Integers
    features: CandidateFeatures
    scores: Floats
    capitalization_probs: Floats
    """Probability that each word is capitalized in the current context."""
    capitalization_priors: Floats
    """Context-independent probability that each word is capitalized in mid-sentence."""

    def compute_residual_probability(self) -> float:
        """Return the probability mass of the words that are not among the candidates."""
        neural = self.features.neural
        probabilities = neural.probabilities if neural else self.features.ngram_probs
        return max(1 - float(probabilities.sum()), 0)


class _CorpusFeatures(NamedTuple):
    word_ids: Integers
    ngram_probs: Floats
    frequencies: Floats
    capitalization_probs: Floats
    capitalization_priors: Floats


class CandidateScorer:
    """Computes each candidate's score from the context, independently of the typed prefix."""

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, embedding_model: EmbeddingModel | None
    ) -> None:
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self._ngram_scorer = vocabulary.scorer
        self._embedding_model = embedding_model
        self.weights = InterpolationWeights.load_bundled_weights()

    def score_candidates(
        self, ids_by_word: dict[str, int], context: PredictionContext
    ) -> ScoredCandidates:
        """Return the scores of the words in `ids_by_word`.

        Each word's preferred spelling variant is first added to `ids_by_word`, in place.
        """
        preferred_variants = self._dictionary.preferred_variants
        ids_by_word |= self._vocabulary.resolve_words(
            [preferred_variants[word] for word in preferred_variants.keys() & ids_by_word]
        )
        words = sorted(ids_by_word)
        word_ids, ngram_probs, frequencies, capitalization_probs, priors = (
            self._extract_corpus_features(words, ids_by_word, context)
        )
        neural_features = None
        if distribution := context.neural_distribution:
            neural_features = extract_neural_features(words, distribution, self._dictionary)
        embedding_pmi = None
        if self._embedding_model:
            embedding_pmi = self._embedding_model.compute_pmi(context.tokens, words, priors)
        user_counts = context.user_dictionary.word_counts
        features = CandidateFeatures(
            ngram_probs,
            frequencies,
            embedding_pmi,
            _count_repetitions(words, ids_by_word, context),
            _extract_document_features(words, context),
            _extract_cache_features(words, user_counts, context.user_successors),
            neural_features,
        )
        scores, general_fractions = interpolate_scores(features, self.weights)
        candidates = ScoredCandidates(
            words, word_ids, features, scores, capitalization_probs, priors
        )
        _apply_user_capitalization(candidates, general_fractions, context)
        if neural_features:
            apply_neural_capitalization(capitalization_probs, word_ids, neural_features)
        return candidates

    def _extract_corpus_features(
        self, words: list[str], ids_by_word: dict[str, int], context: PredictionContext
    ) -> _CorpusFeatures:
        variants = self._dictionary.other_variants
        corpus_size = self._vocabulary.corpus_word_count
        paired_indices = [bisect_left(words, word) for word in variants.keys() & ids_by_word.keys()]
        id_list = [*map(ids_by_word.__getitem__, words)]
        id_list += [
            self._vocabulary.find_word_id(variants[words[index]]) or 0 for index in paired_indices
        ]
        word_ids = np.array(id_list, np.uint32)
        _, ngram_probs, capitalization_probs = self._ngram_scorer.score_words(
            context.corpus_tokens, word_ids
        )
        priors = self._ngram_scorer.get_capitalization_prior(word_ids)
        frequencies = (self._ngram_scorer.unigram_counts.take(word_ids) + 1.0) / corpus_size
        if 0 in id_list:
            is_oov = word_ids == 0
            ngram_probs[is_oov] = OOV_PROBABILITY
            frequencies[is_oov] = 1 / corpus_size
            capitalization_probs[is_oov] = _OOV_CAPITALIZATION_PROB
            priors[is_oov] = _OOV_CAPITALIZATION_PROB
        features = _CorpusFeatures(
            word_ids, ngram_probs.astype(float), frequencies, capitalization_probs, priors
        )
        return _merge_spelling_variants(features, paired_indices) if paired_indices else features


def _merge_spelling_variants(
    features: _CorpusFeatures, paired_indices: list[int]
) -> _CorpusFeatures:
    """Return `features` with each word at `paired_indices` merged with its spelling variant.

    The variants are the last `len(paired_indices)` entries of each array, and are removed.
    """
    _, ngram_probs, frequencies, capitalization_probs, priors = features
    word_count = len(ngram_probs) - len(paired_indices)
    for variant_index, index in enumerate(paired_indices, word_count):
        if ngram_probs[variant_index] > ngram_probs[index]:
            capitalization_probs[index] = capitalization_probs[variant_index]
            priors[index] = priors[variant_index]
        ngram_probs[index] += ngram_probs[variant_index]
        frequencies[index] += frequencies[variant_index]
    return _CorpusFeatures._make(column[:word_count] for column in features)


def _count_repetitions(
    words: list[str], ids_by_word: dict[str, int], context: PredictionContext
) -> Floats | None:
    """Return each word's count in the last two context tokens, or None if all counts are 0."""
    repeated_words = [word for word in map(str.lower, context.tokens[-2:]) if word in ids_by_word]
    if not repeated_words:
        return None
    indices = [bisect_left(words, word) for word in repeated_words]
    return np.bincount(indices, minlength=len(words)).astype(float)


def _extract_document_features(
    words: list[str], context: PredictionContext
) -> CacheFeatures | None:
    document = context.document_cache
    features = _extract_cache_features(words, document.word_counts, context.document_successors)
    if features is None:
        return None
    return CacheFeatures(
        features.counts,
        features.total_count,
        features.successor_counts,
        stem_counts=_look_up_counts(document.stem_counts, list(map(stem_word, words))),
        recent_counts=_look_up_counts(document.recent_counts, words),
    )


def _extract_cache_features(
    words: list[str], word_counts: WordCounts, successors: list[WordCounts]
) -> CacheFeatures | None:
    if not word_counts:
        return None
    successor_counts = [
        SuccessorCounts(_look_up_counts(counts, words), counts.total, len(counts))
        for counts in successors
    ]
    return CacheFeatures(_look_up_counts(word_counts, words), word_counts.total, successor_counts)


def _look_up_counts(counts: Mapping[str, int], words: Sequence[str]) -> Floats:
    return np.fromiter(map(counts.get, words, repeat(0)), float, len(words))


def _can_lowercase_word(candidates: ScoredCandidates, index: int) -> bool:
    """Return whether lowercase occurrences may reduce the capitalization of the word at `index`.

    It is False for a proper noun, so that a user's "london" is not suggested in lowercase.
    """
    word = candidates.words[index]
    prior = candidates.capitalization_priors.item(index)
    return prior > _MAX_LOWERCASE_PRIOR and (
        prior < _MIN_PROPER_NOUN_PRIOR or get_english_speller().restore_case(word) == word
    )


def _apply_user_capitalization(
    candidates: ScoredCandidates, general_fractions: Floats, context: PredictionContext
) -> None:
    """Interpolate the capitalization arrays of `candidates` in place with the user's case counts.

    The user's counts have the weight `1 - general_fractions`.
    """
    probs = candidates.capitalization_probs
    priors = candidates.capitalization_priors
    indices = (general_fractions < _MAX_GENERAL_FRACTION).nonzero()[0].tolist()
    for cache_model in (context.user_dictionary, context.document_cache):
        if not cache_model.word_counts:
            continue
        for index in indices:
            counts = cache_model.get_case_counts(candidates.words[index])
            if counts and (counts.capitalized_count or _can_lowercase_word(candidates, index)):
                user_prob = counts.capitalized_count / counts.total_count
                probs[index] = user_prob + general_fractions[index] * (probs[index] - user_prob)
                numerator = _CAPITALIZATION_PSEUDO_COUNT * priors[index] + counts.capitalized_count
                priors[index] = numerator / (_CAPITALIZATION_PSEUDO_COUNT + counts.total_count)
