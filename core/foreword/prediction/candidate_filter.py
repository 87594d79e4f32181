"""The filter that every candidate must pass before it is suggested, whatever its source."""

from foreword.ngram.vocabulary import Vocabulary
from foreword.prediction.document_cache import DocumentCache
from foreword.prediction.hashtags import HashtagDetector
from foreword.prediction.ranking import Candidate
from foreword.proofreading.proofreader import Proofreader
from foreword.proofreading.suggestion_policy import SuggestionPolicy
from foreword.spelling.checker import (
    DEFAULT_THRESHOLDS,
    LENIENT_THRESHOLDS,
    STRICT_THRESHOLDS,
    DictionaryStatus,
    SpellingChecker,
)
from foreword.spelling.dictionary import Dictionary
from foreword.text.casing import capitalize_word
from foreword.text.cursor_context import CursorContext
from foreword.text.harm_classifier import load_harm_classifier
from foreword.text.tokenizer import normalize_word
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.counts import CaseCounts

_MIN_LEARNED_WORD_COUNT = 2
"""Minimum count in the user dictionary to suggest a word that no other source validates."""
_MAX_RARE_BIGRAM_FREQUENCY = 3e-7
"""A bigram with at most this relative frequency may be an error in the corpus too."""
_MIN_LOOKAHEAD_LOG_ODDS = -6.0
"""Below these log-odds of harm, candidates are not classified: one word rarely adds enough."""


class CandidateFilter:
    """Rejects candidates that are blocked, profane, harmful or misspelled."""

    def __init__(
        self,
        policy: SuggestionPolicy,
        dictionary: Dictionary,
        checker: SpellingChecker,
        user_dictionary: UserDictionaryCache,
        vocabulary: Vocabulary,
        proofreader: Proofreader,
    ) -> None:
        self._policy = policy
        self._dictionary = dictionary
        self._checker = checker
        self._user_dictionary = user_dictionary
        self._vocabulary = vocabulary
        self._proofreader = proofreader
        self._language = vocabulary.model.language
        self._hashtag_detector = HashtagDetector(vocabulary, checker.is_in_dictionary)

    def can_predict_next_word(self, cursor_context: CursorContext) -> bool:
        """Return whether words may be suggested at `cursor_context` for an empty prefix."""
        classifier = load_harm_classifier(self._language)
        if classifier is None:
            return True
        return not classifier.classify_sentence(cursor_context.sentence_tokens).is_harmful

    def is_allowed(
        self, candidate: Candidate, cursor_context: CursorContext, document_cache: DocumentCache
    ) -> bool:
        """Return whether `candidate` may be suggested at `cursor_context`."""
        if not self._is_allowed_by_policy(candidate, cursor_context):
            return False
        return candidate.word in self._user_dictionary.accepted_words or (
            not self._is_harmful_continuation(candidate.word, cursor_context)
            and self._has_valid_spelling(candidate, cursor_context, document_cache)
            and not self._is_repeated_error(candidate.word, cursor_context, document_cache)
        )

    def _is_repeated_error(
        self, word: str, cursor_context: CursorContext, document_cache: DocumentCache
    ) -> bool:
        """Return whether `word` repeats a flagged n-gram of the document: "killed buy"."""
        previous_word = cursor_context.preceding_tokens[-1].lower()
        if len(cursor_context.prefix) > 1:
            return False
        if word not in (document_cache.get_successors(previous_word) or ()):
            return False
        if self._proofreader.was_flagged(cursor_context.preceding_tokens, word):
            return True
        is_frequent = (
            self._vocabulary.get_bigram_count(previous_word, word)
            > _MAX_RARE_BIGRAM_FREQUENCY * self._vocabulary.corpus_word_count
        )
        if is_frequent or word not in self._dictionary:
            return False
        excerpt = document_cache.find_bigram_excerpt(previous_word, word)
        return excerpt is not None and self._proofreader.is_wrong_word(*excerpt)

    def _is_allowed_by_policy(self, candidate: Candidate, cursor_context: CursorContext) -> bool:
        """Return whether the suggestion policy allows `candidate`.

        A prefix of a dictionary word does not unlock a sensitive word that is only a fuzzy match.
        """
        prefix = cursor_context.prefix
        if not candidate.is_prefix_match and self._dictionary.has_prefix(normalize_word(prefix)):
            prefix = ""
        return self._policy.can_suggest_word(
            candidate.word, prefix, cursor_context.preceding_tokens
        )

    def _is_harmful_continuation(self, word: str, cursor_context: CursorContext) -> bool:
        """Return whether the prefix is empty and `word` would make the sentence harmful."""
        if cursor_context.prefix or (classifier := load_harm_classifier(self._language)) is None:
            return False
        state = classifier.classify_sentence(cursor_context.sentence_tokens)
        needs_lookahead = state.log_odds > _MIN_LOOKAHEAD_LOG_ODDS
        return needs_lookahead and classifier.advance_state(state, [word]).is_harmful

    def _has_valid_spelling(
        self, candidate: Candidate, cursor_context: CursorContext, document_cache: DocumentCache
    ) -> bool:
        word = candidate.word
        user_dictionary = self._user_dictionary
        is_learned = user_dictionary.word_counts.get(word, 0) >= _MIN_LEARNED_WORD_COUNT
        status = self._checker.get_status(word, candidate.text)
        if status is DictionaryStatus.VALID:
            return True
        if status is DictionaryStatus.OTHER_VARIANT:
            return is_learned or word in document_cache.word_counts
        if status is DictionaryStatus.WRONG_CASE:
            return False
        is_in_topic = user_dictionary.is_in_topic(word)
        if word in document_cache.word_counts:
            return not self._is_likely_typo(word, document_cache.get_case_counts(word), is_in_topic)
        if is_in_topic or is_learned:
            # Check the spelling again: an earlier release or an import may have stored a typo.
            case_counts = user_dictionary.get_case_counts(word)
            return not self._is_likely_typo(word, case_counts, is_in_topic)
        if status is DictionaryStatus.MISSPELLED or self._hashtag_detector.is_fused_phrase(word):
            return False
        return candidate.is_generated or self._checker.is_suggestible(
            word, cursor_context.prefix[:1].islower()
        )

    def _is_likely_typo(self, word: str, case_counts: CaseCounts | None, is_in_topic: bool) -> bool:
        if is_in_topic:
            thresholds = LENIENT_THRESHOLDS
        elif self._user_dictionary.has_high_misspelling_rate():
            thresholds = STRICT_THRESHOLDS
        else:
            thresholds = DEFAULT_THRESHOLDS
        if case_counts is None:
            return self._checker.is_likely_typo(capitalize_word(word), True, thresholds)
        is_proper_noun = 2 * case_counts.capitalized_count >= case_counts.total_count
        token = (is_proper_noun and case_counts.capitalized_form) or word
        return self._checker.is_likely_typo(token, False, thresholds)
