"""Training texts for the proofreader: real annotated errors, and synthetic ones."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreword.spelling.dictionary import EnglishDictionary
from foreword.spelling.speller import get_english_speller, open_spelling_arrays
from recipes.spelling.oov_classifier import generate_misspellings

_WORD_PATTERN = re.compile(r"(?<![\w'’-])[A-Za-z]+(?:'[a-z]+)?(?![\w'’-])")
_NEXT_WORD_PATTERN = re.compile(r" ([a-z]+)(?![\w'’-])")
_ERROR_RATES = (0, 0, 0, 0.02, 0.03, 0.08, 0.15)
"""Per-word error probabilities, of which one is drawn for each paragraph."""
_MISSING_SPACE_PROBABILITY = 0.15
_REAL_WORD_ERROR_PROBABILITY = 0.6
_TRUNCATION_PROBABILITY = 0.5
_MIN_TRUNCATED_WORD_LOG_FREQUENCY = -11
_CLEAN_TEXTS = (
    ("abc/rural.txt", "UK", 14_000),
    ("gutenberg/bryant-stories.txt", "US", 12_000),
    ("gutenberg/burgess-busterbrown.txt", "US", 5_000),
)
"""Each entry is a path in NLTK's corpora, its spelling variant and the word count to use."""


class AnnotatedText(NamedTuple):
    text: str
    errors: list[tuple[int, int, str]]
    """`(start, end, intended_text)` for each error. The text is "?" if it is unknown."""
    spelling_variant: str


def read_annotated_texts(path: Path) -> list[AnnotatedText]:
    """Read UK texts from JSON lines: {"text": ..., "errors": [[start, end, intended], ...]}."""
    records = map(json.loads, path.read_text("utf-8").splitlines())
    return [AnnotatedText(record["text"], record["errors"], "UK") for record in records]


def generate_synthetic_texts(corpora_directory: Path) -> Iterator[AnnotatedText]:
    """Yield paragraphs with injected errors. Many have none, to train against false positives."""
    rng = np.random.default_rng(0)
    for path, spelling_variant, remaining_word_count in _CLEAN_TEXTS:
        paragraphs = re.split(r"\n\s*\n", (corpora_directory / path).read_text("latin-1"))
        for paragraph in islice(paragraphs, 30, None):
            if len(words := paragraph.split()) > 25 and remaining_word_count > 0:
                remaining_word_count -= len(words)
                error_rate = rng.choice(_ERROR_RATES)
                yield _inject_errors(" ".join(words), error_rate, spelling_variant, rng)


def _inject_errors(
    text: str, error_rate: float, spelling_variant: str, rng: np.random.Generator
) -> AnnotatedText:
    speller = get_english_speller()
    output = ""
    errors = []
    source_offset = 0
    for match in _WORD_PATTERN.finditer(text):
        word = match[0].lower()
        if rng.random() < error_rate and (word_index := speller.find_word_index(word)) is not None:
            if rng.random() < _REAL_WORD_ERROR_PROBABILITY:
                replacement = _sample_real_word_error(word, rng)
            else:
                replacement = _sample_non_word_error(word_index, rng)
            end = match.end()
            next_match = _NEXT_WORD_PATTERN.match(text, end)
            if next_match and len(word) < 4 and rng.random() < _MISSING_SPACE_PROBABILITY:
                replacement = word + next_match[1]
                end = next_match.end()
            if replacement and match.start() >= source_offset:
                output += text[source_offset : match.start()]
                intended_text = text[match.start() : end]
                errors.append((len(output), len(output) + len(replacement), intended_text))
                output += replacement if word == match[0] else replacement.capitalize()
                source_offset = end
    return AnnotatedText(output + text[source_offset:], errors, spelling_variant)


def _sample_real_word_error(word: str, rng: np.random.Generator) -> str:
    """Return a valid word that could be typed for `word`, or "" if there is none.

    It is either a prefix of `word`, or is sampled by error model likelihood and word frequency.
    """
    speller = get_english_speller()
    prefixes = [
        prefix
        for prefix in (word[:-removed_count] for removed_count in range(1, 5))
        if len(prefix) > 1 and speller.get_log_frequency(prefix) > _MIN_TRUNCATED_WORD_LOG_FREQUENCY
    ]
    if prefixes and rng.random() < _TRUNCATION_PROBABILITY:
        return prefixes[0]
    neighbors = map(speller.get_word, speller.find_candidates(word, 30).word_indices)
    candidates = [neighbor for neighbor in neighbors if neighbor.islower() and neighbor != word]
    if not candidates:
        return ""
    log_likelihoods = []
    for candidate in candidates:
        _, orthographic_log_prob, phonetic_log_prob = speller.score_corrections(candidate, [word])
        log_likelihoods.append(np.logaddexp(orthographic_log_prob, phonetic_log_prob).item())
    log_frequencies = list(map(speller.get_log_frequency, candidates))
    weights = np.exp(np.array(log_likelihoods) + 0.3 * np.array(log_frequencies))
    return str(rng.choice(candidates, p=weights / weights.sum()))


@cache
def _load_spelling_arrays() -> dict[str, np.ndarray]:
    with open_spelling_arrays() as arrays:
        return dict(arrays)


def _sample_non_word_error(word_index: int, rng: np.random.Generator) -> str:
    """Return a misspelling that is not a dictionary word, or "" if 8 attempts produce none."""
    dictionary_words = EnglishDictionary().all_words
    samples = generate_misspellings(_load_spelling_arrays(), [word_index] * 8, rng)
    return next((text for text in samples if text.isalpha() and text not in dictionary_words), "")
