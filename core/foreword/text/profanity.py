"""The profanity filter. Models count profane words like any others; only their output is filtered.

The word lists are in foreword_resources/profanity, and docs/filter.md specifies their syntax.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from foreword.text.sensitive_words import SensitiveWordFilter
from foreword_resources import read_word_list

_ELONGATION_PATTERN = re.compile(r"(.)\1{2,}")


class ProfanityFilter:
    """Filter for the profane and sensitive words of `language`. `extra_words` are profane too."""

    def __init__(self, language: str, extra_words: Collection[str] = ()) -> None:
        entries = read_word_list("profanity", language)
        suffixes = ["", *(entry[1:] for entry in entries if entry[0] == "+")]
        words = [entry for entry in entries if entry[0] not in "+!" and "*" not in entry]
        words += extra_words
        wildcards = [entry for entry in entries if "*" in entry]
        wildcard_patterns = [re.escape(wildcard).replace(r"\*", ".*") for wildcard in wildcards]
        self._profane_forms = {form for word in words for form in _inflect_word(word, suffixes)}
        self._wildcard_pattern = re.compile("|".join(wildcard_patterns) or "(?!)")
        self._allowlist = {entry[1:] for entry in entries if entry[0] == "!"} - set(extra_words)
        self.language = language
        self.sensitive_filter = SensitiveWordFilter(language)
        prefixes = ("+-?".join(map(re.escape, word[: max(len(word) - 1, 2)])) for word in words)
        roots = ("+-?".join(wildcard.strip("*")) for wildcard in wildcards)
        self.prefilter_pattern = f"(^|[-'.&])({'|'.join(prefixes)})|{'|'.join(roots)}"
        """Regular expression for prefiltering a vocabulary. It has false positives only."""
        self.is_profane = lru_cache(maxsize=10_000)(self._matches_profanity)

    def is_allowed(self, word: str, prefix: str, context: Sequence[str] = ()) -> bool:
        """Return whether the normalized `word` may be suggested for `prefix` after `context`.

        `prefix` may be a misspelling of `word`, but must not be the prefix of another valid word.
        """
        return not self.is_profane(word) and not self.sensitive_filter.is_suppressed(
            word, prefix, context
        )

    def _matches_profanity(self, word: str) -> bool:
        if word in self._allowlist:
            return False
        if word.isalpha() and not _ELONGATION_PATTERN.search(word):
            return word in self._profane_forms or bool(self._wildcard_pattern.fullmatch(word))
        parts = {word, word.replace("-", ""), *re.split(r"[-'.& ]", word)}
        forms = {
            _ELONGATION_PATTERN.sub(template, part)
            for part in parts
            for template in (r"\1", r"\1\1")
        }
        return any(
            form in self._profane_forms or self._wildcard_pattern.fullmatch(form)
            for form in forms - self._allowlist
        )


def _inflect_word(word: str, suffixes: list[str]) -> list[str]:
    """Return `word` with each of `suffixes`.

    A suffix that starts with a vowel is also appended after dropping or doubling the last letter.
    """
    stems = {word + word[-1]}
    if word[-1] in "eаяы":
        stems.add(word[:-1])
    elif word[-1] == "y":
        stems.add(word[:-1] + "i")
    vowel_suffixes = [suffix for suffix in suffixes if suffix and suffix[0] in "eiyаеиоуы"]
    forms = [word + suffix for suffix in suffixes]
    return forms + [stem + suffix for stem in stems for suffix in vowel_suffixes]
