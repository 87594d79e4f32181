"""Inference with the bundled tagger network, whose files recipes.tagger.export writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from foreword.grammar.encoding import MAX_WINDOW_LENGTH, WordFlag, encode_ngrams
from foreword.grammar.labels import FIRST_REPLACEMENT_EDIT, SPELLING_EDITS, WordEdit
from foreword.utils.arrays import Floats

VOCABULARY_FILENAME = "vocabulary.txt"
EMBEDDINGS_FILENAME = "embeddings.npy"
CONFUSIONS_FILENAME = "confusions.npz"
ENCODER_FILENAME = "encoder.onnx"
REPLACEMENT_FILENAME = "replacement.onnx"

# The replacement head costs about 0.5 ms, so it runs only for a word above one of these.
_MIN_SPELLING_PROB = 0.003
_MIN_REPLACEMENT_PROB = 0.06
_WINDOW_MARGIN = 14
"""Number of words at an inner edge of a window that serve only as context."""
_FLAG_MASKS = 1 << np.arange(len(WordFlag))


class NetworkOutput(NamedTuple):
    probabilities: Floats
    """The class probabilities of all heads, of shape (word count, sum(HEAD_SIZES))."""
    replacements: dict[int, dict[str, float]]
    """By word index, the most probable new words and their probabilities, given a replacement."""


class TaggerNetwork:
    """The network and its vocabulary. Forms are lowercase and in US spelling."""

    def __init__(self, directory: Path) -> None:
        from foreword.neural.session_factory import create_session  # It imports ONNX Runtime.

        self._encoder = create_session(directory / ENCODER_FILENAME, directory)
        self._replacement_head = create_session(directory / REPLACEMENT_FILENAME, directory)
        # The table has a row for each word, and then one for each character n-gram.
        self._embeddings = np.asarray(np.load(directory / EMBEDDINGS_FILENAME, mmap_mode="r"))
        self._vocabulary = (directory / VOCABULARY_FILENAME).read_text("utf-8").split("\n")
        self._word_ids = {word: index for index, word in enumerate(self._vocabulary)}
        with np.load(directory / CONFUSIONS_FILENAME) as arrays:
            self._confusion_keys = arrays["keys"]
            self._confusion_labels = arrays["labels"]

    def classify_replacement(self, written: str, replacement: str) -> WordEdit:
        """Return the kind of grammar error that training made from this pair, or else SPELLING."""
        key = compute_confusion_key(written, self._word_ids.get(replacement, 0))
        index = self._confusion_keys[:-1].searchsorted(key)
        is_listed = self._confusion_keys[index] == key
        return WordEdit(self._confusion_labels[index]) if is_listed else WordEdit.SPELLING

    def run_inference(self, forms: Sequence[str], flags: Sequence[int]) -> NetworkOutput:
        """Return the output for a sentence of at least one word. `flags` holds WordFlag bits."""
        embeddings = self._embed_forms(forms)
        flag_bits = (np.array(flags)[:, None] & _FLAG_MASKS > 0).astype(np.float32)
        probability_parts = []
        hidden_parts = []
        for window, kept_rows in _iter_windows(len(forms)):
            inputs = {"embeddings": embeddings[window], "flag_bits": flag_bits[window]}
            window_probabilities, window_hidden = self._encoder.run(None, inputs)
            probability_parts.append(window_probabilities[kept_rows])
            hidden_parts.append(window_hidden[kept_rows])
        probabilities = np.concatenate(probability_parts)
        replacement_probs = probabilities[:, FIRST_REPLACEMENT_EDIT : len(WordEdit)].sum(axis=1)
        is_misspelled = probabilities[:, SPELLING_EDITS].sum(axis=1) > _MIN_SPELLING_PROB
        indices = np.flatnonzero(is_misspelled | (replacement_probs > _MIN_REPLACEMENT_PROB))
        replacements = {}
        if len(indices):
            hidden = np.concatenate(hidden_parts)
            inputs = {"hidden": hidden[indices], "embeddings": embeddings[indices]}
            top_probs, top_ids = self._replacement_head.run(None, inputs)
            for index, probs, word_ids in zip(indices.tolist(), top_probs, top_ids, strict=True):
                words = (self._vocabulary[word_id] for word_id in word_ids.tolist())
                replacements[index] = dict(zip(words, probs.tolist(), strict=True))
        return NetworkOutput(probabilities, replacements)

    def _embed_forms(self, forms: Sequence[str]) -> Floats:
        """Return an embedding for each form. An unknown form adds its n-grams' to that of id 0."""
        word_ids = np.array([self._word_ids.get(form, 0) for form in forms])
        rows = self._embeddings[word_ids]
        embeddings: Floats = rows["values"] * rows["scale"][:, None]
        if unknown_indices := np.flatnonzero(word_ids == 0).tolist():
            ngram_ids = encode_ngrams([forms[index] for index in unknown_indices])
            rows = self._embeddings[len(self._vocabulary) + ngram_ids]
            is_present = ngram_ids > 0
            weights = rows["scale"] * is_present / np.sqrt(is_present.sum(axis=1, keepdims=True))
            embeddings[unknown_indices] += np.einsum("wn,wnd->wd", weights, rows["values"])
        return embeddings


def compute_confusion_key(written: str, replacement_id: int) -> int:
    """Return the key of a pair. It uses a hash, because `written` may be a non-word: "teached"."""
    return crc32(written.encode(errors="replace")) << 16 | replacement_id


def _iter_windows(word_count: int) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping windows, each with the slice of its own rows that is kept."""
    kept_start = 0
    while kept_start < word_count:
        start = max(kept_start - _WINDOW_MARGIN, 0)
        end = min(start + MAX_WINDOW_LENGTH, word_count)
        kept_end = end if end == word_count else end - _WINDOW_MARGIN
        yield slice(start, end), slice(kept_start - start, kept_end - start)
        kept_start = kept_end
