"""Detection of suspected errors in a sentence, with the classifier features of each.

Each word that the tagger suspects, or every word if there is no tagger, is compared with its
confusion set in a noisy channel model (Mays, Damerau and Mercer, 1991). Most candidates are pruned
by the left context alone, and most of the rest by the next word. Features are computed only for
the remainder.
"""

import math
import re
from collections import Counter
from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from foreword.proofreading.confusion_sets import ConfusionSet, ConfusionSetGenerator
from foreword.proofreading.context_scorer import ContextScorer
from foreword.proofreading.features import (
    ContextFeatures,
    FeatureExtractor,
    UsageFeatures,
    compute_correction_features,
)
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.proofreading.tagger_features import TaggerEvidence
from foreword.proofreading.tokens import Token
from foreword.spelling.checker import SpellingChecker
from foreword.text.tokenizer import BOUNDARY, is_word, normalize_characters
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.utils.arrays import Floats

_LEFT_CONTEXT_PRUNING_THRESHOLD = -9.5
"""Minimum log-probability of a candidate given the previous token, relative to a real word's."""
_MIN_CHANNEL_LOG_PROB = -24
_MIN_PROVISIONAL_CORRECTION_LOG_PROB = -22
_CONTEXT_WORD_PATTERN = re.compile(r"(?<![\w@/.&#'’])[^\W\d_]+(?:['’][^\W\d_]+)?(?![\w@/]|\.\w)")


class BeamConfig(NamedTuple):
    expansion_width: int
    """Number of candidates that are scored against the next word."""
    output_width: int
    pruning_threshold: float
    """Minimum log-probability of a candidate and the next word, relative to the observed word."""


class BeamPreset(NamedTuple):
    real_word: BeamConfig
    non_word: BeamConfig


NARROW_BEAMS = BeamPreset(real_word=BeamConfig(6, 3, -2.5), non_word=BeamConfig(12, 7, -math.inf))
WIDE_BEAMS = BeamPreset(real_word=BeamConfig(12, 6, -5.5), non_word=BeamConfig(24, 10, -math.inf))
"""For neural rescoring, which alone benefits from the additional low-probability candidates."""


class Correction(NamedTuple):
    text: str
    source_token_count: int
    """Number of source tokens that the correction replaces."""


class SuspectedError(NamedTuple):
    token_index: int
    is_real_word: bool
    is_certain: bool
    """Whether the token is certainly an error, regardless of which correction is right."""
    corrections: list[Correction]
    features: Floats
    """A row for an unlisted correction, then one for each of `corrections`. The columns are
    FEATURE_NAMES, followed by TAGGER_FEATURE_NAMES if the sentence was tagged."""


class _SentenceState(NamedTuple):
    tokens: list[Token]
    words: list[str]
    """BOUNDARY, then the lowercase tokens, with a provisional correction for each non-word."""
    is_non_word: list[bool]
    word_counts: Counter[str]
    """Occurrences in this sentence and in its left context."""
    non_word_rate: float
    beams: BeamPreset
    evidence: TaggerEvidence | None


class _TokenContext(NamedTuple):
    left: list[str]
    right: list[str]


class ErrorDetector:
    """Finds the tokens that have a competitive correction, by beam search."""

    def __init__(
        self,
        set_generator: ConfusionSetGenerator,
        context_scorer: ContextScorer,
        feature_extractor: FeatureExtractor,
        checker: SpellingChecker,
        user_dictionary: UserDictionaryCache,
        policy: SuggestionPolicy,
    ) -> None:
        self._set_generator = set_generator
        self._context_scorer = context_scorer
        self._feature_extractor = feature_extractor
        self._checker = checker
        self._user_dictionary = user_dictionary
        self._policy = policy

    def detect_errors(
        self,
        tokens: list[Token],
        left_context: str,
        beams: BeamPreset,
        evidence: TaggerEvidence | None,
    ) -> Generator[None, None, list[SuspectedError]]:
        """Return the suspected errors among a sentence's `tokens`, yielding after each token."""
        indices = [
            index for index, token in enumerate(tokens) if self._needs_search(token, evidence)
        ]
        if not indices:
            return []
        state = self._create_state(tokens, left_context, beams, evidence)
        for index in indices:
            if state.is_non_word[index] and (tokens[index].text.islower() or index == 0):
                state.words[index + 1] = self._find_provisional_correction(state, index)
                yield
        errors = []
        for index in indices:
            if error := self._detect_error(state, index):
                errors.append(error)
            yield
        return errors

    def detect_token_error(self, tokens: list[Token], index: int) -> SuspectedError | None:
        """Return the suspected error at `index`. For speed, its neighbors are not corrected."""
        return self._detect_error(self._create_state(tokens, "", NARROW_BEAMS, None), index)

    def _needs_search(self, token: Token, evidence: TaggerEvidence | None) -> bool:
        text = token.text
        if not token.is_checked or self._is_user_only_word(text.lower()):
            return False
        if evidence is None or token.has_non_letter_typo:
            return True
        extractor = self._feature_extractor
        if extractor.is_non_word(text):
            is_possible_name = not (text.islower() or extractor.is_known_misspelling(text))
            return not is_possible_name or evidence.is_suspicious(token)
        # A valid word with diacritics was typed with care, and the tagger does not see them.
        return evidence.is_suspicious(token) and text.isascii()

    def _create_state(
        self,
        tokens: list[Token],
        left_context: str,
        beams: BeamPreset,
        evidence: TaggerEvidence | None,
    ) -> _SentenceState:
        preceding_words = map(normalize_characters, _CONTEXT_WORD_PATTERN.findall(left_context))
        extractor = self._feature_extractor
        words = [BOUNDARY, *(token.text.lower() for token in tokens)]
        is_non_word = [token.is_checked and extractor.is_non_word(token.text) for token in tokens]
        all_words = [*preceding_words, *(token.text for token in tokens if token.is_checked)]
        word_counts = Counter(map(str.lower, all_words))
        non_word_rate = extractor.estimate_non_word_rate(all_words)
        return _SentenceState(
            tokens, words, is_non_word, word_counts, non_word_rate, beams, evidence
        )

    def _is_user_only_word(self, word: str) -> bool:
        return self._checker.is_user_word(word) and not self._checker.is_in_dictionary(word)

    def _find_provisional_correction(self, state: _SentenceState, index: int) -> str:
        """Return the word that replaces the non-word at `index` in its neighbors' context."""
        word = state.words[index + 1]
        candidates = self._set_generator.get_word_set(word)
        scores = candidates.channel_log_probs + self._context_scorer.score_bigrams(
            state.words[index], candidates.word_ids
        )
        if len(scores) and scores.max() > _MIN_PROVISIONAL_CORRECTION_LOG_PROB:
            ranked_texts = (candidates.texts[row].lower() for row in (-scores).argsort().tolist())
            return next((text for text in ranked_texts if " " not in text), word)
        return word

    def _detect_error(self, state: _SentenceState, index: int) -> SuspectedError | None:
        token = state.tokens[index]
        is_non_word = state.is_non_word[index]
        if token.is_in_compound and not is_non_word:
            return None  # The n-gram model counts whole compounds, so it cannot score a part.
        word = token.text.lower()
        context = _TokenContext(
            left=_trim_to_last_boundary(state.words[max(index - 4, 0) : index + 1]),
            right=state.words[index + 2 : index + 4],
        )
        if (
            is_non_word
            and state.evidence
            and (error := self._detect_wrong_inflection(state, index, context, state.evidence))
        ):
            return error
        candidates = self._set_generator.get_word_set(word)
        tagger_words = state.evidence.list_candidates(token, is_non_word) if state.evidence else []
        if not token.has_non_letter_typo:
            extra_words = list(filter(self._feature_extractor.is_in_dictionary, tagger_words))
            if is_non_word:
                extra_words += self._find_local_candidates(word, state)
            if added := [text for text in extra_words if text not in candidates.texts]:
                candidates = candidates.merge_entries(self._set_generator.create_set(word, added))
        first_join_row = len(candidates.texts)
        if joins := self._find_join_candidates(state, index):
            candidates = candidates.merge_entries(joins)
        beam = state.beams.non_word if is_non_word else state.beams.real_word
        rows = self._prune_candidates(word, candidates, first_join_row, context, beam, tagger_words)
        if not rows and (not is_non_word or token.has_non_letter_typo):
            return None
        corrections = [
            Correction(candidates.texts[row], 1 if row < first_join_row else 2) for row in rows
        ]
        return SuspectedError(
            token_index=index,
            is_real_word=not is_non_word,
            is_certain=token.has_non_letter_typo
            or self._feature_extractor.is_known_misspelling(token.text),
            corrections=corrections,
            features=self._compute_features(
                state, index, context, candidates.select_rows(rows), corrections
            ),
        )

    def _detect_wrong_inflection(
        self, state: _SentenceState, index: int, context: _TokenContext, evidence: TaggerEvidence
    ) -> SuspectedError | None:
        """Return an error with the irregular form as its only correction, if the tagger has one.

        The error model would prefer a more similar spelling: "think" for "thinked".
        """
        token = state.tokens[index]
        form = evidence.find_irregular_form(token)
        if not (form and self._policy.can_suggest_phrase(form, token.text.lower())):
            return None
        candidates = self._set_generator.create_set(token.text.lower(), [form])
        corrections = [Correction(text, 1) for text in candidates.texts]
        features = self._compute_features(state, index, context, candidates, corrections)
        return SuspectedError(
            index, is_real_word=False, is_certain=True, corrections=corrections, features=features
        )

    def _compute_features(
        self,
        state: _SentenceState,
        index: int,
        context: _TokenContext,
        candidates: ConfusionSet,
        corrections: list[Correction],
    ) -> Floats:
        """Return `SuspectedError.features`. `candidates` has a row for each of `corrections`."""
        token = state.tokens[index]
        word = token.text.lower()
        sequences = [[word, *context.right]]
        sequences += (_apply_correction(correction, context.right) for correction in corrections)
        lengths = [1, *(correction.text.count(" ") + 1 for correction in corrections)]
        ngram_log_probs = []
        for sequence, length in zip(sequences, lengths, strict=True):
            log_probs = self._context_scorer.score_sequence(context.left, sequence[: length + 1])
            ngram_log_probs.append((sum(log_probs[:length]), sum(log_probs[length:])))
        neighbors = [other for other in (index - 1, index + 1) if 0 <= other < len(state.tokens)]
        context_features = ContextFeatures(
            is_sentence_initial=not any(map(is_word, context.left)),
            occurrence_count=state.word_counts[word],
            non_word_rate=state.non_word_rate,
            non_word_neighbor_count=sum(state.is_non_word[other] for other in neighbors),
            capitalized_neighbor_count=sum(
                other > 0 and state.tokens[other].text[0].isupper() for other in neighbors
            ),
            following_token_count=len(context.right),
        )
        usage_features = [
            UsageFeatures(
                is_join=correction.source_token_count > 1,
                correction_log_count=math.log1p(state.word_counts[correction.text.lower()]),
            )
            for correction in corrections
        ]
        features = compute_correction_features(
            word,
            self._feature_extractor.extract_features(token.text, context_features),
            candidates,
            usage_features,
            np.array(ngram_log_probs),
            self._context_scorer.compute_embedding_pmi(context.left, sequences),
        )
        if state.evidence is None:
            return features
        is_join = [usage.is_join for usage in usage_features]
        return np.hstack(
            [features, state.evidence.compute_features(token, candidates.texts, is_join)]
        )

    def _prune_candidates(
        self,
        word: str,
        candidates: ConfusionSet,
        first_join_row: int,
        context: _TokenContext,
        beam: BeamConfig,
        tagger_words: list[str],
    ) -> list[int]:
        """Return the rows of `candidates` that remain in `beam`, in descending order of score.

        The candidates from `first_join_row` onward also replace the next token. Those in
        `tagger_words` bypass the beam, and are listed last.
        """
        score_last_token = self._context_scorer.score_last_token
        previous_token = context.left[-1]
        is_real_word = beam.pruning_threshold > -math.inf
        if is_real_word:
            word_log_prob = score_last_token(previous_token, word)
            next_log_prob = score_last_token(word, context.right[0]) if context.right else 0
            min_score = word_log_prob + next_log_prob + beam.pruning_threshold
            min_left_score = max(min_score, word_log_prob + _LEFT_CONTEXT_PRUNING_THRESHOLD)
        else:
            min_score = min_left_score = -math.inf
        left_scores = candidates.channel_log_probs + self._context_scorer.score_bigrams(
            previous_token, candidates.word_ids
        )
        top_rows = (-left_scores[:first_join_row]).argsort()[: beam.expansion_width].tolist()
        expanded_rows = (row for row in top_rows if left_scores[row] > min_left_score)
        scores = {}
        for row in (*expanded_rows, *range(first_join_row, len(left_scores))):
            sequence = candidates.texts[row].lower().split()
            if row < first_join_row:
                sequence += context.right[:1]
            bigram_log_probs = map(score_last_token, sequence, sequence[1:], strict=False)
            score = left_scores.item(row) + sum(bigram_log_probs)
            if score > min_score and candidates.channel_log_probs[row] > _MIN_CHANNEL_LOG_PROB:
                scores[row] = score
        ranked_rows = sorted(scores, key=scores.__getitem__, reverse=True)[: beam.output_width]
        ranked_rows += (
            row
            for row, text in enumerate(candidates.texts[:first_join_row] if tagger_words else ())
            if text.lower() in tagger_words
            and row not in ranked_rows
            and candidates.channel_log_probs[row] > _MIN_CHANNEL_LOG_PROB
        )
        # Only a non-word counts as a request for a sensitive word.
        typed = "" if is_real_word else word
        return [
            row
            for row in ranked_rows
            if self._policy.can_suggest_phrase(candidates.texts[row].lower(), typed)
        ]

    def _find_local_candidates(self, word: str, state: _SentenceState) -> list[str]:
        """Return the valid words of this text and of the user dictionary that resemble `word`."""
        user_words = self._user_dictionary.accepted_words
        local_words = [*state.word_counts, *user_words]
        matches = process.extract(
            word, local_words, scorer=OSA.normalized_distance, score_cutoff=0.45, limit=6
        )
        return [
            user_words.get(match, match)
            for match, _, _ in matches
            if match in user_words or self._feature_extractor.is_in_dictionary(match)
        ]

    def _find_join_candidates(self, state: _SentenceState, index: int) -> ConfusionSet | None:
        """Return the single words that can replace both the token at `index` and the next."""
        if index + 1 == len(state.tokens):
            return None
        first, second = state.tokens[index : index + 2]
        if not second.is_checked or second.start != first.end + 1:
            return None
        if first.is_in_compound != second.is_in_compound:
            return None
        is_misspelled = any(state.is_non_word[index : index + 2]) and second.text.islower()
        joined = (first.text + second.text).lower()
        return self._set_generator.get_joined_word_set(joined, is_misspelled)


def _apply_correction(correction: Correction, right_context: list[str]) -> list[str]:
    """Return the words of `correction`, then the part of `right_context` that it leaves."""
    return [*correction.text.lower().split(), *right_context[correction.source_token_count - 1 :]]


def _trim_to_last_boundary(tokens: list[str]) -> list[str]:
    start = max((index for index, token in enumerate(tokens) if token == BOUNDARY), default=0)
    return tokens[start:]
