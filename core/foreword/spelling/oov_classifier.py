"""Classification of an out-of-vocabulary (OOV) word as a misspelling, a new word or a name."""

from functools import cache, lru_cache
from typing import NamedTuple, SupportsFloat

import numpy as np

from foreword.spelling.dictionary import Dictionary, EnglishDictionary
from foreword.spelling.mlp import Mlp
from foreword.spelling.speller import EnglishSpeller, get_english_speller, open_spelling_arrays
from foreword.text.tokenizer import strip_diacritics
from foreword.utils.arrays import Floats

_CANDIDATE_COUNT = 40
_MIN_LOG_PROB = -60
_MIN_PART_LENGTH = 4
_ENGLISH_DICTIONARY = EnglishDictionary()


class _OovColumns(NamedTuple):
    """The classifiers' input columns. After a change, run recipes.spelling.train again."""

    correction_log_prob: float
    best_log_frequency: float
    best_orthographic_log_prob: float
    best_phonetic_log_prob: float
    max_orthographic_log_prob: float
    max_phonetic_log_prob: float
    new_word_log_prob: float
    new_name_log_prob: float
    length: int
    is_best_lowercase: bool
    dictionary_suffix_length: int
    is_compound: bool


_CORRECTION_LOG_PROB_COLUMN = _OovColumns._fields.index("correction_log_prob")


def extract_oov_features(letters: str, speller: EnglishSpeller, dictionary: Dictionary) -> Floats:
    """Return the values of `_OovColumns` for `letters`, as a float32 vector."""
    candidates = speller.find_candidates(letters, _CANDIDATE_COUNT)
    scores = candidates.log_frequencies + np.logaddexp(
        candidates.orthographic_log_probs, candidates.phonetic_log_probs
    )
    best_row = scores.argmax()
    words = dictionary.all_words
    lengths = range(_MIN_PART_LENGTH, len(letters))
    columns = _OovColumns(
        correction_log_prob=_clip_log_prob(np.logaddexp.reduce(scores)),
        best_log_frequency=_clip_log_prob(candidates.log_frequencies[best_row]),
        best_orthographic_log_prob=_clip_log_prob(candidates.orthographic_log_probs[best_row]),
        best_phonetic_log_prob=_clip_log_prob(candidates.phonetic_log_probs[best_row]),
        max_orthographic_log_prob=_clip_log_prob(candidates.orthographic_log_probs.max()),
        max_phonetic_log_prob=_clip_log_prob(candidates.phonetic_log_probs.max()),
        new_word_log_prob=speller.score_character_lm(letters, is_proper_noun=False),
        new_name_log_prob=speller.score_character_lm(letters, is_proper_noun=True),
        length=len(letters),
        is_best_lowercase=speller.get_word(candidates.word_indices[best_row]).islower(),
        dictionary_suffix_length=max(
            (length for length in lengths if letters[-length:] in words), default=0
        ),
        is_compound=any(
            letters[:length] in words and letters[length:] in words for length in lengths[:-2]
        ),
    )
    return np.array(columns, np.float32)


def _clip_log_prob(log_prob: SupportsFloat) -> float:
    return max(float(log_prob), _MIN_LOG_PROB)


class OovScores(NamedTuple):
    correction_log_prob: float
    """Log-probability that a word of running text is this misspelling."""
    log_odds_vs_word: float
    """Log-odds of a misspelling against a new word, with equal priors."""
    log_odds_vs_name: float


@lru_cache(maxsize=10_000)
def compute_oov_scores(word: str) -> OovScores:
    letters = word if word.isascii() else strip_diacritics(word)
    features = extract_oov_features(letters, get_english_speller(), _ENGLISH_DICTIONARY)
    word_classifier, name_classifier = _load_classifiers()
    return OovScores(
        correction_log_prob=float(features[_CORRECTION_LOG_PROB_COLUMN]),
        log_odds_vs_word=word_classifier(features).item(),
        log_odds_vs_name=name_classifier(features).item(),
    )


@cache
def _load_classifiers() -> list[Mlp]:
    with open_spelling_arrays() as arrays:
        return [Mlp.from_arrays(name, arrays) for name in ("against_words", "against_names")]
