"""The filter for corrections that would insert a sensitive word into the user's text."""

import math
from collections.abc import Callable, Mapping, Sequence

from foreword.text.cursor_context import MAX_SENTENCE_TOKENS
from foreword.text.harm_classifier import HARM_THRESHOLD, load_harm_classifier
from foreword.text.profanity import ProfanityFilter
from foreword.text.sensitive_words import OBSCENE_CLASS, SEVERE_CLASS
from foreword.text.tokenizer import BOUNDARY, is_word, normalize_word

_SENSITIVE_PROBABILITY_RATIO = 0.25
"""A sensitive replacement is dropped if a benign one exceeds this fraction of its probability."""
_OBSCENE_PROBABILITY_RATIO = 0.003
"""Replaces _SENSITIVE_PROBABILITY_RATIO for a word in OBSCENE_CLASS."""
_MIN_HARM_LOG_ODDS_INCREASE = 2.5
"""Minimum increase that counts as crossing HARM_THRESHOLD. A smaller one is classifier noise."""
_RULE_CONTEXT_TOKENS = 8


class ReplacementFilter:
    """Filter for sensitive or harmful corrections.

    `is_allowed` returns whether the user has added or allowed a normalized word.
    """

    def __init__(self, profanity: ProfanityFilter, is_allowed: Callable[[str], bool]) -> None:
        self._sensitive_filter = profanity.sensitive_filter
        self._is_allowed = is_allowed
        self._language = profanity.language

    def filter_replacements(
        self,
        tokens_before: Sequence[str],
        original: str,
        replacements: Mapping[str, float],
        tokens_after: Sequence[str],
        is_valid_word: bool,
    ) -> list[str]:
        """Return the `replacements` for `original` that may be suggested, preserving their order.

        `replacements` maps each text to its probability, on any scale. `tokens_before` and
        `tokens_after` are the rest of the sentence. A valid word gets no replacement that makes
        the sentence harmful. A misspelling gets no sensitive replacement if a benign one is
        sufficiently probable.
        """
        left_context = [
            token for token in tokens_before[-MAX_SENTENCE_TOKENS:] if token != BOUNDARY
        ]
        if is_valid_word:
            right_context = [token for token in tokens_after if token != BOUNDARY]
            return [
                text
                for text in replacements
                if not self._introduces_harm(left_context, original, text, right_context)
            ]
        sensitive_texts = {text for text in replacements if self.is_sensitive(left_context, text)}
        max_benign_probability = max(
            (replacements[text] for text in replacements.keys() - sensitive_texts), default=0
        )
        return [
            text
            for text, probability in replacements.items()
            if text not in sensitive_texts
            or max_benign_probability <= probability * self._get_probability_ratio(text)
        ]

    def is_sensitive(self, tokens_before: Sequence[str], text: str) -> bool:
        """Return whether `text` has a word that is sensitive after `tokens_before`."""
        context = [BOUNDARY, *tokens_before][-_RULE_CONTEXT_TOKENS:]
        for word in normalize_word(text).split():
            is_suppressed = self._sensitive_filter.is_suppressed(word, "", context)
            is_flagged = is_suppressed or self._sensitive_filter.is_in_class(word, SEVERE_CLASS)
            if is_flagged and not self._is_allowed(word):
                return True
            context.append(word)
        return False

    def _get_probability_ratio(self, text: str) -> float:
        if any(self._sensitive_filter.is_in_class(word, OBSCENE_CLASS) for word in text.split()):
            return _OBSCENE_PROBABILITY_RATIO
        return _SENSITIVE_PROBABILITY_RATIO

    def _introduces_harm(
        self, tokens_before: list[str], original: str, replacement: str, tokens_after: list[str]
    ) -> bool:
        """Return whether `replacement` adds a sensitive word or harm that `original` lacks."""
        normalized_replacement = normalize_word(replacement)
        if self._is_allowed(normalized_replacement):
            return False
        has_same_stem = normalized_replacement[:3] == normalize_word(original)[:3]
        is_inflection = has_same_stem and self.is_sensitive(tokens_before, original)
        if self.is_sensitive(tokens_before, replacement) and not is_inflection:
            return True
        if self._sensitive_filter.is_content_word(replacement):
            old_context = [*tokens_before, *original.split()]
            new_context = [*tokens_before, *replacement.split()]
            for index, token in enumerate(tokens_after[:_RULE_CONTEXT_TOKENS]):
                if (
                    is_word(token)
                    and self.is_sensitive(new_context + tokens_after[:index], token)
                    and not self.is_sensitive(old_context + tokens_after[:index], token)
                ):
                    return True
        old_log_odds, new_log_odds = (
            self._compute_max_log_odds(tokens_before, [*text.split(), *tokens_after])
            for text in (original, replacement)
        )
        min_log_odds = max(HARM_THRESHOLD, old_log_odds + _MIN_HARM_LOG_ODDS_INCREASE)
        return old_log_odds <= HARM_THRESHOLD and new_log_odds > min_log_odds

    def _compute_max_log_odds(self, tokens_before: Sequence[str], tokens: Sequence[str]) -> float:
        """Return the maximum harm log-odds after any of `tokens`, which follow `tokens_before`."""
        if (classifier := load_harm_classifier(self._language)) is None:
            return -math.inf
        state = classifier.classify_sentence(tokens_before)
        return max((state := classifier.advance_state(state, [token])).log_odds for token in tokens)
