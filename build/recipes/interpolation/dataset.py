"""Training samples for the interpolation weights: the ranker's inputs at simulated keystrokes."""

import random
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from foreword import Predictor
from foreword.analysis.evaluation import evaluate_predictor
from foreword.errors import SourceError
from foreword.prediction.interpolation import CandidateFeatures, NeuralFeatures
from foreword.prediction.predictor import Suggestion
from foreword.prediction.session import MAX_INPUT_CHARS, ParsedInput, PredictionSession
from foreword.prediction.weights import InterpolationWeights
from foreword.text.tokenizer import normalize_word
from foreword.utils.arrays import Booleans, Floats, Integers

_MAX_WORD_CHARS = 100
_WORD_CONTINUATION_PATTERN = re.compile(r"'?\w")
_NON_INITIAL_SAMPLING_RATE = 0.25
"""Fraction of the keystrokes with a non-empty prefix that are recorded.

They occur only after a missed prediction, so they are biased toward rare words. Recording all of
them lowers held-out top-3 accuracy by 0.25 percentage points.
"""
_SAMPLES_PER_BATCH = 500
"""Small enough for a batch's arrays to fit in the CPU cache."""


class KeystrokeSample(NamedTuple):
    """The candidates at one keystroke. Each array has one element per candidate."""

    features: CandidateFeatures
    prefix_likelihood: Floats
    is_target: Booleans
    residual_score: float
    """The total score of the words that are not candidates."""


class KeystrokeBatch(NamedTuple):
    """Several samples, with their candidate arrays concatenated."""

    features: CandidateFeatures
    prefix_likelihood: Floats
    is_target: Booleans
    residual_score: Floats
    """One element per sample."""
    sample_offsets: Integers
    """The index of each sample's first candidate."""


class RecordingPredictor(Predictor):
    """A predictor that records the candidates' features on calls to `suggest`."""

    def record_samples(
        self, documents: Iterable[str], weights: InterpolationWeights
    ) -> list[KeystrokeSample]:
        """Simulate typing `documents`, and return the recorded samples.

        `weights` determine the ranking, and thus the keystroke at which each word is committed.
        """
        self.components.pipeline.ranker.scorer.weights = weights
        self.components.user_dictionary.refresh_cache()
        self._recording_session = PredictionSession(self.components)
        self._recording_session.distribution_provider = self.distribution_provider
        self._rng = random.Random(0)
        self._samples: list[KeystrokeSample] = []
        for document in documents:
            # Up to MAX_INPUT_CHARS, the length of the input to `suggest` is the cursor's offset.
            self._document = document[:MAX_INPUT_CHARS]
            with suppress(SourceError):  # Raised for a document without words.
                evaluate_predictor(self, [self._document])
        return self._samples

    def suggest(self, text: str, limit: int = 5) -> list[Suggestion]:
        parsed_input = self._recording_session.parse_input(text)
        if parsed_input and (
            not parsed_input.cursor_context.prefix
            or self._rng.random() < _NON_INITIAL_SAMPLING_RATE
        ):
            self._record_sample(parsed_input, limit)
        return list(map(Suggestion, self._recording_session.suggest_words(text, limit)))

    def _record_sample(self, parsed_input: ParsedInput, limit: int) -> None:
        cursor_context = parsed_input.cursor_context
        context = self._recording_session.get_prediction_context(parsed_input)
        ranker = self.components.pipeline.ranker
        candidates, likelihoods, residual_score = ranker.compute_channel_scores(
            cursor_context, context, limit
        )
        start = len(parsed_input.text_before_word)
        target_text = normalize_word(self._document[start : start + _MAX_WORD_CHARS])
        matches = [_starts_with_word(target_text, word) for word in candidates.words]
        is_target = np.array(matches, bool) & (likelihoods > 0)
        # With a non-empty prefix, `residual_score` is only nominal, so a miss is uninformative.
        if is_target.any() or (candidates.words and residual_score and not cursor_context.prefix):
            self._samples.append(
                KeystrokeSample(candidates.features, likelihoods, is_target, residual_score)
            )


def _starts_with_word(text: str, word: str) -> bool:
    return text.startswith(word) and not _WORD_CONTINUATION_PATTERN.match(text, len(word))


def create_batches(samples: Iterable[KeystrokeSample]) -> list[KeystrokeBatch]:
    """Group `samples` into batches whose members have the same optional features."""
    samples_by_structure = defaultdict(list)
    for sample in samples:
        samples_by_structure[_compute_structure_key(sample.features)].append(sample)
    return [
        _create_batch(group[start : start + _SAMPLES_PER_BATCH])
        for group in samples_by_structure.values()
        for start in range(0, len(group), _SAMPLES_PER_BATCH)
    ]


def _compute_structure_key(value: object) -> Hashable:
    """Return nested tuples in the shape of `value`, whose leaves are True where it has None."""
    if isinstance(value, tuple | list):
        return tuple(map(_compute_structure_key, value))
    return value is None


def _create_batch(samples: Sequence[KeystrokeSample]) -> KeystrokeBatch:
    sizes = [len(sample.prefix_likelihood) for sample in samples]
    offsets = np.cumsum([0, *sizes[:-1]])
    return KeystrokeBatch(
        features=_concatenate_features([sample.features for sample in samples], sizes, offsets),
        prefix_likelihood=np.concatenate([sample.prefix_likelihood for sample in samples]),
        is_target=np.concatenate([sample.is_target for sample in samples]),
        residual_score=np.array([sample.residual_score for sample in samples]),
        sample_offsets=offsets,
    )


def _concatenate_features(values: Sequence[Any], sizes: list[int], offsets: Integers) -> Any:
    """Recursively merge one value per sample into arrays with one element per candidate.

    `sizes` and `offsets` are each sample's candidate count and first index. Scalars are repeated.
    """
    first_value = values[0]
    if first_value is None:
        return None
    if isinstance(first_value, np.ndarray):
        return np.concatenate(values)
    if not isinstance(first_value, tuple | list):
        return np.repeat(np.array(values, float), sizes)
    fields = [_concatenate_features(field, sizes, offsets) for field in zip(*values, strict=True)]
    merged = type(first_value)(*fields) if isinstance(first_value, tuple) else fields
    if isinstance(merged, NeuralFeatures):
        # Shift the group ids, so that they remain unique across samples.
        id_offsets = np.repeat(offsets, sizes)
        return merged._replace(
            token_groups=merged.token_groups + id_offsets,
            candidate_set_ids=merged.candidate_set_ids + id_offsets,
        )
    return merged
