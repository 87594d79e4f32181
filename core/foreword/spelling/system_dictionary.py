"""Access through Enchant to the installed dictionaries of Hunspell, Voikko and others."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from foreword.text.tokenizer import MAX_WORD_LENGTH

_CONFIG_DIRECTORY_VARIABLE = "ENCHANT_CONFIG_DIR"


class SystemDictionary:
    """A thread-safe wrapper for an Enchant dictionary. Lookups are case-sensitive."""

    def __init__(self, enchant_dictionary: Any) -> None:
        self._enchant_dictionary = enchant_dictionary
        # Topics are learned in a background thread, and Hunspell is not thread-safe.
        self._lock = threading.Lock()
        self.is_valid_word = lru_cache(maxsize=20_000)(self._check_word)

    def find_corrections(self, word: str) -> list[str]:
        """Return Enchant's corrections for `word`. A call takes tens of milliseconds."""
        with self._lock:
            return (
                list(self._enchant_dictionary.suggest(word)) if len(word) <= MAX_WORD_LENGTH else []
            )

    def _check_word(self, word: str) -> bool:
        with self._lock:
            return bool(word and self._enchant_dictionary.check(word))


@cache
def load_system_dictionary(language: str) -> SystemDictionary | None:
    """Return the dictionary for `language`, or None if it or Enchant is not installed."""
    with _disable_personal_word_lists():
        try:
            import enchant
        except ImportError, OSError:
            return None
        try:
            return SystemDictionary(enchant.Broker().request_dict(language))
        except enchant.Error:
            return None


@contextmanager
def _disable_personal_word_lists() -> Iterator[None]:
    """Prevent Enchant from creating personal word lists in the user's home directory."""
    previous_value = os.environ.get(_CONFIG_DIRECTORY_VARIABLE)
    os.environ[_CONFIG_DIRECTORY_VARIABLE] = os.devnull
    try:
        yield
    finally:
        del os.environ[_CONFIG_DIRECTORY_VARIABLE]
        if previous_value is not None:
            os.environ[_CONFIG_DIRECTORY_VARIABLE] = previous_value
