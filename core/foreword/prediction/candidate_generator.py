"""Candidate generation: selection of the words to score."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.context import PredictionContext
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.typo_model import TypoModel
from foreword.utils.arrays import find_top_k_indices

_MAX_FUZZY_MATCHES = 16
_MAX_DIACRITIC_MATCHES = 4
_NEURAL_CANDIDATE_COUNT = 5
"""Number of the neural model's top words that are added to the fuzzy matches for any prefix."""
_MIN_LENGTH_FOR_TWO_EDITS = 6


class CandidateGenerator:
    """Generates candidates as dicts from word to n-gram word id. An out-of-vocabulary id is 0."""

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, typo_model: TypoModel
    ) -> None:
        self._vocabulary = vocabulary
        self._dictionary = dictionary
        self._typo_model = typo_model
        self._ngram_scorer = vocabulary.scorer

    def find_prefix_matches(
        self, prefix: str, context: PredictionContext, count: int, prefer_capitalized: bool
    ) -> dict[str, int]:
        """Return the top `count` completions of `prefix` from each model.

        `prefer_capitalized` biases the n-gram candidates toward proper nouns.
        """
        vocabulary = self._vocabulary
        id_range = vocabulary.find_prefix_ids(prefix) if prefix else vocabulary.all_word_ids
        top_ids = self._ngram_scorer.find_candidates(
            context.corpus_tokens, id_range, count, prefer_capitalized
        )
        matches = vocabulary.resolve_ids(top_ids)
        distribution = context.neural_distribution
        extra_words = distribution.find_top_words(prefix, count) if distribution else []
        for word_counts in (
            context.document_cache.word_counts,
            *context.document_successors,
            context.user_dictionary.word_counts,
            *context.user_successors,
        ):
            if word_counts:
                extra_words += word_counts.find_top_k(prefix, count)
        if len(prefix) > 1 and "." not in prefix:
            diacritic_ids = self._typo_model.find_diacritic_matches(prefix)
            if len(diacritic_ids):
                unigram_counts = self._ngram_scorer.unigram_counts[diacritic_ids]
                top_indices = find_top_k_indices(unigram_counts, _MAX_DIACRITIC_MATCHES)
                matches |= vocabulary.resolve_ids(diacritic_ids[top_indices])
        if len(prefix) > 2:
            if not prefix.isascii() and prefix in self._dictionary:
                extra_words.append(prefix)
            extra_words += self._dictionary.find_variant_words(prefix)[:count]
        return vocabulary.resolve_words(set(extra_words).difference(matches)) | matches

    def find_fuzzy_matches(self, prefix: str, context: PredictionContext) -> dict[str, int]:
        """Return the words of which `prefix` may be a misspelled prefix."""
        word_ids, typo_probs = self._typo_model.find_fuzzy_matches(prefix)
        ngram_scores = self._ngram_scorer.score_words(
            context.corpus_tokens, word_ids, include_capitalization=False
        )
        joint_probs = ngram_scores.probabilities * typo_probs
        top_ids = word_ids[find_top_k_indices(joint_probs, _MAX_FUZZY_MATCHES)]
        matches = self._vocabulary.resolve_ids(top_ids)
        distribution = context.neural_distribution
        extra_words = [
            *(distribution.find_top_words("", _NEURAL_CANDIDATE_COUNT) if distribution else ()),
            *self._typo_model.find_intended_words(prefix),
            *_find_similar_user_words(prefix, context),
        ]
        return self._vocabulary.resolve_words(extra_words) | matches

    def find_corrections(self, word: str, context: PredictionContext) -> dict[str, int]:
        """Return the correction candidates for the complete `word`, including `word` itself."""
        single_edit_matches = self._vocabulary.resolve_words(
            [word, *self._dictionary.find_single_edit_words(word)]
        )
        return self.find_fuzzy_matches(word, context) | single_edit_matches


def _find_similar_user_words(prefix: str, context: PredictionContext) -> list[str]:
    """Return the document and user dictionary words within one or two edits of `prefix`.

    The user dictionary is large, so only its words with the same first letter are compared.
    """
    user_words = [
        *context.document_cache.word_counts,
        *context.user_dictionary.word_counts.find_by_prefix(prefix[:1]),
    ]
    max_distance = 2 if len(prefix) >= _MIN_LENGTH_FOR_TWO_EDITS else 1
    matches = process.extract(
        prefix, user_words, scorer=OSA.distance, score_cutoff=max_distance, limit=None
    )
    return [word for word, _, _ in matches]
