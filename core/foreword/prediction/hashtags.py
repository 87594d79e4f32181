"""Detection of corpus words that are concatenated phrases, mostly hashtags without their "#"."""

import re
from collections.abc import Callable
from functools import lru_cache

from foreword.ngram.vocabulary import Vocabulary

_MIN_BRAND_FREQUENCY = 1e-6
"""Minimum relative frequency at which a capitalized word is a proper noun, such as "PowerPoint"."""
_MAX_RARE_WORD_COUNT = 2
_MIN_LAST_WORD_LENGTH = 3
"""Minimum length of a phrase's last word. Many names end in a shorter word, as "Paulina" does."""
_CASE_CHANGE = re.compile(r"(?<=[a-z])[A-Z]")
_NAME_PARTICLE = re.compile(r"^(?:Ma?c|D[aeiu]|L[aeo]|V[ao]n|Fitz)(?=[A-Z])")


class HashtagDetector:
    def __init__(self, vocabulary: Vocabulary, is_in_dictionary: Callable[[str], bool]) -> None:
        self._vocabulary = vocabulary
        self._is_in_dictionary = is_in_dictionary
        self.is_fused_phrase = lru_cache(maxsize=5000)(self._is_fused_phrase)

    def _is_fused_phrase(self, word: str) -> bool:
        """Return whether `word` is a concatenated phrase, such as "FridayFollow" or "iloveyou".

        `word` must be normalized and absent from the dictionary.
        """
        vocabulary = self._vocabulary
        word_id = vocabulary.find_word_id(word)
        count = vocabulary.get_word_count(word)
        if word_id is None:
            return False
        if count >= _MIN_BRAND_FREQUENCY * vocabulary.corpus_word_count:
            return not vocabulary.is_proper_noun(word) and self._can_segment_text(word, "", 3)
        if _CASE_CHANGE.search(_NAME_PARTICLE.sub("", vocabulary.get_cased_form(word_id) or "")):
            return True
        # A valid compound such as "trailhead" also has two segments, but has a higher count.
        return self._can_segment_text(word, "", 2 if count <= _MAX_RARE_WORD_COUNT else 3)

    def _can_segment_text(self, text: str, previous_word: str, min_word_count: int) -> bool:
        """Return whether `text` splits into dictionary words whose bigrams are in the corpus."""
        if not text:
            return min_word_count <= 0 and len(previous_word) >= _MIN_LAST_WORD_LENGTH
        return any(
            (len(word) > 1 or word in "ai")
            and self._is_in_dictionary(word)
            and (not previous_word or self._vocabulary.get_bigram_count(previous_word, word) > 1)
            and self._can_segment_text(text[len(word) :], word, min_word_count - 1)
            for word in (text[:length] for length in range(1, len(text) + 1))
        )
