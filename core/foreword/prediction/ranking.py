"""Candidate ranking with a noisy channel model: P(word | context) × P(prefix | word)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foreword.embedding_model import EmbeddingModel
from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.candidate_generator import CandidateGenerator
from foreword.prediction.context import PredictionContext
from foreword.prediction.scoring import OOV_PROBABILITY, CandidateScorer, ScoredCandidates
from foreword.prediction.truecasing import (
    Truecaser,
    compute_case_likelihoods,
    get_capitalization_probs,
)
from foreword.spelling.dictionary import Dictionary
from foreword.spelling.typo_model import TypoModel
from foreword.text.casing import is_typing_all_caps
from foreword.text.cursor_context import CursorContext
from foreword.text.tokenizer import find_prefix_range, normalize_word
from foreword.utils.arrays import Floats

_EXTRA_CANDIDATE_COUNT = 8
_MIN_FUZZY_PREFIX_LENGTH = 3
_MAX_SHORT_PREFIX_LENGTH = 3
_FUZZY_SEARCH_THRESHOLD = 2e-3
"""Fuzzy matches are generated only if the total score of the prefix matches is below this."""


class Candidate(NamedTuple):
    """One ranked word."""

    word: str
    """The normalized word."""
    text: str
    """The word as it would be inserted, with its case restored."""
    probability: float
    is_prefix_match: bool
    """Whether `word` starts with the typed prefix."""
    is_generated: bool = False
    """Whether `word` was constructed from several words, as a compound is."""


class ChannelScores(NamedTuple):
    """The two factors of the noisy channel model for a set of candidates."""

    candidates: ScoredCandidates
    input_likelihoods: Floats
    """P(prefix | word) for each candidate."""
    residual_score: float
    """Total score of all the words that are not candidates."""


class Ranker:
    """Generates, scores, sorts and truecases candidates."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        dictionary: Dictionary,
        typo_model: TypoModel,
        embedding_model: EmbeddingModel | None,
    ) -> None:
        self._dictionary = dictionary
        self._typo_model = typo_model
        self._generator = CandidateGenerator(vocabulary, dictionary, typo_model)
        self._truecaser = Truecaser(vocabulary)
        self.scorer = CandidateScorer(vocabulary, dictionary, embedding_model)

    def rank_candidates(
        self, cursor_context: CursorContext, context: PredictionContext, limit: int
    ) -> Iterator[Candidate]:
        """Yield candidates by descending probability, unfiltered and possibly with duplicates."""
        candidates, input_likelihoods, residual_score = self.compute_channel_scores(
            cursor_context, context, limit
        )
        scores = candidates.scores * input_likelihoods
        total_score = float(scores.sum()) + residual_score
        prefix = normalize_word(cursor_context.prefix)
        is_all_caps = is_typing_all_caps(cursor_context)
        capitalization_probs = get_capitalization_probs(candidates, cursor_context)
        for rank, index in enumerate((-scores).argsort(kind="stable").tolist()):
            word = candidates.words[index]
            if is_all_caps:
                text = word.upper()
            else:
                text = self._truecaser.restore_case(
                    word,
                    capitalization_probs.item(index),
                    candidates.capitalization_priors.item(index),
                    cursor_context,
                    context,
                )
            # A short prefix has many completions, and a candidate equal to it saves no keystroke.
            if rank > 0 and text == cursor_context.prefix and len(text) <= _MAX_SHORT_PREFIX_LENGTH:
                continue
            yield Candidate(word, text, scores.item(index) / total_score, word.startswith(prefix))

    def compute_channel_scores(
        self, cursor_context: CursorContext, context: PredictionContext, limit: int
    ) -> ChannelScores:
        """Return the scores and input likelihoods of enough candidates to fill `limit` results."""
        prefix = normalize_word(cursor_context.prefix)
        first_letter = cursor_context.prefix[:1]
        has_explicit_capital = first_letter.isupper() and not (
            cursor_context.is_capital_required or is_typing_all_caps(cursor_context)
        )
        prefix_matches = self._generator.find_prefix_matches(
            prefix, context, limit + _EXTRA_CANDIDATE_COUNT, has_explicit_capital
        )
        candidates = self.scorer.score_candidates(prefix_matches, context)
        if (
            _is_fuzzy_search_applicable(prefix)
            and self._sum_valid_scores(candidates, context) < _FUZZY_SEARCH_THRESHOLD
        ):
            fuzzy_matches = self._generator.find_fuzzy_matches(prefix, context)
            candidates = self.scorer.score_candidates(fuzzy_matches | prefix_matches, context)
        prefix_range = find_prefix_range(prefix, candidates.words)
        likelihoods = self._compute_prefix_likelihoods(prefix, candidates.words, prefix_range)
        if cursor_context.is_quotation_start:
            # The n-grams conflate opening and closing quotes, so favor capitalized words here.
            likelihoods *= compute_case_likelihoods(
                candidates.capitalization_probs, has_explicit_capital=True, exact_match_index=None
            )
        elif has_explicit_capital or first_letter.islower():
            has_exact_match = candidates.words[prefix_range][:1] == [prefix]
            likelihoods *= compute_case_likelihoods(
                get_capitalization_probs(candidates, cursor_context),
                has_explicit_capital,
                exact_match_index=prefix_range.start if has_exact_match else None,
            )
        residual_score = OOV_PROBABILITY if prefix else candidates.compute_residual_probability()
        return ChannelScores(candidates, likelihoods, residual_score)

    def rank_corrections(
        self, cursor_context: CursorContext, context: PredictionContext
    ) -> Iterator[Candidate]:
        """Yield corrections of the complete word `cursor_context.prefix`, by descending score."""
        observed_word = normalize_word(cursor_context.prefix)
        candidates = self.scorer.score_candidates(
            self._generator.find_corrections(observed_word, context), context
        )
        scores = candidates.scores * self._typo_model.compute_likelihoods(
            observed_word, candidates.words, full_word_only=True
        )
        for index in np.argsort(-scores, kind="stable").tolist():
            word = candidates.words[index]
            prior = candidates.capitalization_priors.item(index)
            text = self._truecaser.restore_case(word, prior, prior, cursor_context, context)
            yield Candidate(word, text, scores.item(index), is_prefix_match=False)

    def _sum_valid_scores(self, candidates: ScoredCandidates, context: PredictionContext) -> float:
        """Return the total score of `candidates`, excluding misspellings from the document.

        Their scores would otherwise suppress the fuzzy search for the intended word.
        """
        document_words = context.document_cache.word_counts
        return sum(
            score
            for word, score in zip(candidates.words, candidates.scores.tolist(), strict=True)
            if not (word in document_words and self._dictionary.is_invalid_word(word))
        )

    def _compute_prefix_likelihoods(
        self, prefix: str, words: list[str], prefix_range: slice
    ) -> Floats:
        """Return P(`prefix` | word) for `words`, ignoring case. It is 1 within `prefix_range`."""
        likelihoods = np.ones(len(words))
        if fuzzy_indices := [*range(prefix_range.start), *range(prefix_range.stop, len(words))]:
            fuzzy_words = [words[index] for index in fuzzy_indices]
            likelihoods[fuzzy_indices] = self._typo_model.compute_likelihoods(prefix, fuzzy_words)
        return likelihoods


def _is_fuzzy_search_applicable(prefix: str) -> bool:
    """Return False if `prefix` is short, contains "-", "&" or ".", or ends in an apostrophe."""
    return (
        len(prefix) >= _MIN_FUZZY_PREFIX_LENGTH
        and set(prefix).isdisjoint("-&.")
        and prefix[-1] != "'"
    )
