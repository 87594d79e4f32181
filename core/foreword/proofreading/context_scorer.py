"""Language model scores for a word in its left and right context."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from foreword.embedding_model import CONTEXT_TOKEN_COUNT, EmbeddingModel
from foreword.ngram.vocabulary import Vocabulary
from foreword.spelling.dictionary import Dictionary
from foreword.text.tokenizer import BOUNDARY, is_word
from foreword.utils.arrays import Floats, Integers

OOV_LOG_PROB = -17.0
"""Log-probability of an out-of-vocabulary word."""
_MAX_CONTRACTION_LENGTH = len("he's")
_PMI_TOKEN_COUNT = 3


class ContextScorer:
    """Scores normalized, lowercase tokens. All scores are natural logarithms."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        dictionary: Dictionary,
        embedding_model: EmbeddingModel | None,
        get_word_id: Callable[[str], int],
    ) -> None:
        self._ngram_scorer = vocabulary.scorer
        self._get_word_id = get_word_id
        self._embedding_model = embedding_model
        self._to_corpus_variant = lru_cache(maxsize=5000)(
            lambda token: dictionary.to_corpus_variant(token, vocabulary.get_word_count)
        )
        self.score_last_token = lru_cache(maxsize=5000)(self._score_last_token)

    def score_bigrams(self, previous_token: str, word_ids: Integers) -> Floats:
        """Return log P(word | `previous_token`) for each of `word_ids`."""
        scores = self._ngram_scorer.score_words(
            [self._to_corpus_variant(previous_token)], word_ids, include_capitalization=False
        )
        return np.where(word_ids, np.log(scores.probabilities), OOV_LOG_PROB)

    def score_sequence(self, left_context: Sequence[str], sequence: Sequence[str]) -> list[float]:
        """Return the trigram log-probability of each token of `sequence` after `left_context`."""
        tokens = [*left_context[-2:], *sequence]
        return [
            self.score_last_token(*tokens[max(index - 2, 0) : index + 1])
            for index in range(len(tokens) - len(sequence), len(tokens))
        ]

    def compute_embedding_pmi(
        self, left_context: Sequence[str], sequences: Sequence[Sequence[str]]
    ) -> Floats:
        """Return the pointwise mutual information between each token and the tokens before it.

        The shape is (len(sequences), _PMI_TOKEN_COUNT). The value is 0 for a token that is
        absent, is not a word, or follows a sentence boundary.
        """
        pmi = np.zeros((len(sequences), _PMI_TOKEN_COUNT))
        cells = [
            (row, column)
            for row, sequence in enumerate(sequences)
            for column, token in enumerate(sequence[:_PMI_TOKEN_COUNT])
            if is_word(token) and BOUNDARY not in sequence[:column]
        ]
        if self._embedding_model and cells:
            contexts = [
                (*left_context[-CONTEXT_TOKEN_COUNT:], *sequences[row][:column])
                for row, column in cells
            ]
            words = [sequences[row][column] for row, column in cells]
            rows, columns = zip(*cells, strict=True)
            pmi[rows, columns] = self._embedding_model.compute_pairwise_pmi(contexts, words)
        return pmi

    def _score_last_token(self, *tokens: str) -> float:
        """Return the log-probability of the last of `tokens`, given the others."""
        word_id = self._get_word_id(tokens[-1])
        if not word_id and tokens[-1] != BOUNDARY:
            return OOV_LOG_PROB
        context = list(map(self._to_corpus_variant, tokens[:-1]))
        probability = self._ngram_scorer.compute_probability(context, word_id)
        if len(tokens[-2]) > _MAX_CONTRACTION_LENGTH and tokens[-2].endswith("'s"):
            # Most possessives have sparse successor counts, so interpolate with those of "his".
            fallback_probability = self._ngram_scorer.compute_probability(["his"], word_id)
            probability = (probability + fallback_probability) / 2
        return math.log(probability)
