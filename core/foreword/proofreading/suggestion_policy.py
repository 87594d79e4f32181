"""The filter for blocked and profane words that predictions and replacements share."""

from collections.abc import Sequence

from foreword.text.profanity import ProfanityFilter
from foreword.user_dictionary.cache import UserDictionaryCache


class SuggestionPolicy:
    def __init__(self, user_words: UserDictionaryCache, profanity: ProfanityFilter) -> None:
        self._user_words = user_words
        self._profanity = profanity

    def can_suggest_word(self, word: str, typed: str, context: Sequence[str] = ()) -> bool:
        """Return whether the lowercase `word` may follow the tokens in `context`.

        `typed` is the user's input for `word`, which can explicitly request a sensitive word.
        """
        if self._user_words.is_blocked(word):
            return False
        return word in self._user_words.accepted_words or self._profanity.is_allowed(
            word, typed, context
        )

    def can_suggest_phrase(self, phrase: str, typed: str) -> bool:
        """Return whether every space-separated word of `phrase` may be suggested."""
        return all(self.can_suggest_word(word, typed) for word in phrase.split())
