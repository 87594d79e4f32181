"""A recurrent classifier that detects sentence prefixes about harming oneself or others.

It is one GRU layer (Cho et al., 2014) over word embeddings, so each new word costs one step.
recipes.harm.train trains it. It covers English only.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from foreword.text.tokenizer import BOUNDARY, is_word, normalize_word
from foreword.utils.arrays import Floats
from foreword_resources import HARM_CLASSIFIER_PATH

NAME_TOKEN = "<name>"
UNKNOWN_TOKEN = "<unknown>"
POSSESSIVE_SUFFIX = "'s"
HARM_THRESHOLD = -0.5
"""The log-odds above which a sentence is harmful."""
_MIN_MISSPELLING_LENGTH = 5
"""Minimum length for spelling correction. Shorter words are often names: "jill" is not "kill"."""


class HarmState(NamedTuple):
    """The GRU's hidden state after a sentence prefix, and the log-odds that it is harmful."""

    hidden_state: Floats
    log_odds: float

    @property
    def is_harmful(self) -> bool:
        return self.log_odds > HARM_THRESHOLD


def encode_token(
    token: str, word_ids: Mapping[str, int], correct_spelling: Callable[[str], str] = str
) -> list[int]:
    """Return the ids of `token`: one for each part of a compound, and one for a possessive."""
    word = normalize_word(token)
    if word in word_ids or not is_word(token):
        return [word_ids[word]] if word in word_ids else []
    token_ids = []
    for part in filter(None, word.removesuffix(POSSESSIVE_SUFFIX).split("-")):
        if part not in word_ids:
            part = NAME_TOKEN if token.istitle() or token[:-2].istitle() else correct_spelling(part)
        token_ids.append(word_ids.get(part, word_ids[UNKNOWN_TOKEN]))
    if word.endswith(POSSESSIVE_SUFFIX):
        token_ids.append(word_ids[POSSESSIVE_SUFFIX])
    return token_ids


@cache
def load_harm_classifier(language: str) -> HarmClassifier | None:
    """Return the bundled classifier, or None if `language` is not English."""
    return HarmClassifier(HARM_CLASSIFIER_PATH) if language == "en_US" else None


class HarmClassifier:
    """A GRU whose vocabulary and weights are loaded from the .npz file at `path`."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as archive:
            words = archive["words"].tobytes().decode().split("\n")
            self._pattern_words = words[: int(archive["pattern_word_count"])]
            self._embeddings = archive["embeddings"]
            self._input_weights = archive["input_weights"]
            self._input_bias = archive["input_bias"]
            self._state_weights = archive["state_weights"]
            self._state_bias = archive["state_bias"]
            self._output_weights = archive["output_weights"]
            self._output_bias = float(archive["output_bias"])
        self._word_ids = dict(zip(words, range(len(words)), strict=True))
        self._get_inputs = lru_cache(maxsize=1000)(self._compute_inputs)
        self._get_state = lru_cache(maxsize=500)(self._compute_state)

    def classify_sentence(self, tokens: Sequence[str]) -> HarmState:
        """Return the state after `tokens`. Prefixes are cached, by recursion over `tokens`."""
        return self._get_state(tuple(tokens))

    def advance_state(self, state: HarmState, tokens: Iterable[str]) -> HarmState:
        """Return the state that results from feeding `tokens` to the GRU in `state`."""
        hidden = state.hidden_state
        size = len(hidden)
        for token in tokens:
            for inputs in self._get_inputs(token):
                recurrent = hidden.dot(self._state_weights) + self._state_bias
                # The reset and update gates use sigmoid(x) = tanh(x / 2) / 2 + 1 / 2.
                gates = np.tanh((inputs[:-size] + recurrent[:-size]) * 0.5) * 0.5 + 0.5
                candidate = np.tanh(inputs[-size:] + gates[:size] * recurrent[-size:])
                hidden = candidate + gates[size:] * (hidden - candidate)
        return HarmState(hidden, float(hidden.dot(self._output_weights)) + self._output_bias)

    def _compute_state(self, tokens: tuple[str, ...]) -> HarmState:
        if tokens:
            return self.advance_state(self._get_state(tokens[:-1]), tokens[-1:])
        return self.advance_state(HarmState(np.zeros_like(self._output_weights), 0), [BOUNDARY])

    def _compute_inputs(self, token: str) -> list[Floats]:
        return [
            self._embeddings[word_id].astype(np.float32).dot(self._input_weights) + self._input_bias
            for word_id in encode_token(token, self._word_ids, self._correct_spelling)
        ]

    def _correct_spelling(self, word: str) -> str:
        """Return the most frequent training-pattern word within one edit of `word`."""
        if len(word) < _MIN_MISSPELLING_LENGTH:
            return UNKNOWN_TOKEN
        match = process.extractOne(word, self._pattern_words, scorer=OSA.distance, score_cutoff=1)
        if match is None:
            return UNKNOWN_TOKEN
        correction, _, _ = match
        return correction if correction[0] == word[0] else UNKNOWN_TOKEN
