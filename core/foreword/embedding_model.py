"""A feed-forward model over word embeddings that scores a word's fit to the preceding tokens.

N-gram counts predict nothing after "the enzymes" unless the corpus contains that bigram. This
model still predicts a verb, because similar words have similar embeddings.
recipes.embedding_model trains it.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from foreword.spelling.dictionary import EnglishDictionary
from foreword.text.tokenizer import BOUNDARY
from foreword.utils.arrays import Floats
from foreword_resources import EMBEDDING_MODEL_PATH

CONTEXT_TOKEN_COUNT = 5
WORD_SUFFIXES = (
    *("'s", "ings", "ing", "ied", "ies", "ed", "ly", "ers", "er", "est", "tions", "tion", "ment"),
    *("ness", "ity", "al", "ous", "ive", "ic", "able", "ful", "ist", "ism", "ize", "ate"),
    *("ss", "us", "s", "y", "a", "e", ""),
)
NAME_SHAPE = "*Name"
POSSESSIVE_NAME_SHAPE = "*Name's"
WORD_SHAPES = (
    NAME_SHAPE,
    POSSESSIVE_NAME_SHAPE,
    *(f"*{hyphen}{suffix}" for hyphen in ("", "-") for suffix in WORD_SUFFIXES),
)
"""Fallback entries for out-of-vocabulary words. They occupy the first embedding rows."""
_NAME_ROW = WORD_SHAPES.index(NAME_SHAPE)
_MIN_PMI = -6
_MAX_PMI = 8
_MIN_CORPUS_WORD_COUNT = 100_000


def get_word_shape(token: str) -> str:
    """Return the entry of WORD_SHAPES that matches the case, hyphenation and suffix of `token`."""
    if token[0].isupper():
        return POSSESSIVE_NAME_SHAPE if token.endswith("'s") else NAME_SHAPE
    suffix = next(filter(token.endswith, WORD_SUFFIXES[:-1]), "")
    return f"*-{suffix}" if "-" in token else f"*{suffix}"


def load_embedding_model(corpus_word_count: int) -> EmbeddingModel | None:
    """Return the bundled English model, or None if `corpus_word_count` is below the minimum.

    The predictions of an n-gram model that was built from a few pages are left unadjusted.
    """
    return _load_bundled_model() if corpus_word_count >= _MIN_CORPUS_WORD_COUNT else None


@cache
def _load_bundled_model() -> EmbeddingModel:
    return EmbeddingModel(EMBEDDING_MODEL_PATH)


class EmbeddingModel:
    """Embeddings and a two-layer context encoder, loaded from the .npz file at `path`."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as archive:
            entries = archive["entries"].tobytes().decode().split("\n")
            self._input_embeddings = archive["before"]
            self._output_embeddings = archive["next"]
            self._hidden_weights = archive["w1"]
            self._hidden_bias = archive["b1"]
            self._output_weights = archive["w2"]
            self._output_bias = archive["b2"]
        self._rows_by_word = dict(zip(entries, range(len(entries)), strict=True))
        for british, american in EnglishDictionary().preferred_variants.items():
            if american in self._rows_by_word:
                self._rows_by_word[british] = self._rows_by_word[american]
        self._get_row = lru_cache(maxsize=2000)(self._find_row)
        self._get_context_vector = lru_cache(maxsize=16)(self._compute_context_vector)

    def compute_pmi(
        self, context: Sequence[str], words: Sequence[str], capitalization_probs: Floats
    ) -> Floats:
        """Return log(P(word | `context`) / P(word)), clipped, for each of the normalized `words`.

        `capitalization_probs` has one value per word. An out-of-vocabulary word is scored as a
        proper noun if its value exceeds 0.5.
        """
        get_exact_row = self._rows_by_word.get
        rows = [
            get_exact_row(word) or (_NAME_ROW if probability > 0.5 else self._get_row(word))
            for word, probability in zip(words, capitalization_probs.tolist(), strict=True)
        ]
        word_vectors = self._output_embeddings.take(rows, axis=0).astype(np.float32)
        scores: Floats = word_vectors.dot(self._get_context_vector(*context[-CONTEXT_TOKEN_COUNT:]))
        return np.minimum(np.maximum(scores, _MIN_PMI), _MAX_PMI)

    def compute_pairwise_pmi(
        self, contexts: Sequence[Sequence[str]], words: Sequence[str]
    ) -> Floats:
        """Return the clipped pointwise mutual information of each `words[i]` and `contexts[i]`."""
        context_vectors = self._encode_contexts(list(map(self._get_context_rows, contexts)))
        word_vectors = self._output_embeddings.take(list(map(self._get_row, words)), axis=0)
        scores: Floats = (word_vectors * context_vectors).sum(1)
        return scores.clip(_MIN_PMI, _MAX_PMI)

    def _find_row(self, token: str) -> int:
        return self._rows_by_word.get(token.lower()) or self._rows_by_word[get_word_shape(token)]

    def _compute_context_vector(self, *context: str) -> Floats:
        context_vector: Floats = self._encode_contexts([self._get_context_rows(context)])[0]
        return context_vector

    def _get_context_rows(self, context: Sequence[str]) -> list[int]:
        """Return CONTEXT_TOKEN_COUNT embedding rows, last token first, padded with BOUNDARY."""
        padded_tokens = (*context[::-1], *[BOUNDARY] * CONTEXT_TOKEN_COUNT)
        return list(map(self._get_row, padded_tokens[:CONTEXT_TOKEN_COUNT]))

    def _encode_contexts(self, rows: list[list[int]]) -> Floats:
        """Return one vector per context in `rows`, of shape (context count, embedding size)."""
        inputs = self._input_embeddings.take(rows, axis=0).reshape(len(rows), -1).astype(np.float32)
        hidden = np.maximum(inputs @ self._hidden_weights.T + self._hidden_bias, 0)
        context_vectors: Floats = hidden @ self._output_weights.T + self._output_bias
        return context_vectors
