"""Word, context and case counts, shared by the document cache and the user dictionary."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from foreword.text.tokenizer import BOUNDARY, filter_by_prefix, is_word, normalize_word

CONTEXT_TOKEN_COUNT = 2
"""Maximum number of preceding tokens that are counted with a word."""
_STEM_LENGTH = 6
_MAX_UNCACHED_MATCHES = 200
"""A top-k result is cached only if its prefix matches more words than this."""

_TopKCache = dict[tuple[str, int], list[str]]
"""The most frequent words by (prefix, limit)."""


class Occurrence(NamedTuple):
    """One occurrence of a normalized word in a text."""

    word: str
    contexts: tuple[str, ...]
    """The normalized preceding token, and the two preceding tokens joined by a space."""
    form: str | None
    """The surface form, or None if its case is uninformative, as for a sentence-initial capital."""


def has_informative_case(token: str, is_known: Callable[[str], bool]) -> bool:
    """Return whether the case of `token` is informative at any position in a sentence.

    A known word in uppercase, such as "ME", is uninformative, because it may be emphasis.
    """
    word = normalize_word(token)
    is_emphasis = token.isupper() and is_known(word)
    return token == word or (token[1:] != token[1:].lower() and not is_emphasis)


def extract_occurrences(
    tokens: Sequence[str], is_known: Callable[[str], bool], start: int = 0
) -> list[Occurrence]:
    """Return an Occurrence for each word in `tokens[start:]`. Earlier tokens are only context."""
    normalized_tokens = [normalize_word(token) if is_word(token) else token for token in tokens]
    occurrences = []
    for index in range(start, len(tokens)):
        if is_word(token := tokens[index]):
            previous_token = tokens[index - 1] if index else ""
            follows_comma = previous_token == "," and not token.isupper()
            is_mid_sentence = follows_comma or (
                previous_token > "A" and not previous_token.isupper()
            )
            is_informative = is_mid_sentence or has_informative_case(token, is_known)
            context_tokens = normalized_tokens[max(index - CONTEXT_TOKEN_COUNT, 0) : index]
            occurrences.append(
                Occurrence(
                    normalized_tokens[index],
                    get_context_keys(context_tokens),
                    token if is_informative else None,
                )
            )
    return occurrences


def get_context_keys(normalized_tokens: Sequence[str]) -> tuple[str, ...]:
    """Return the last token, and the last two joined by a space unless the last is a boundary."""
    if len(normalized_tokens) < CONTEXT_TOKEN_COUNT or normalized_tokens[-1] == BOUNDARY:
        return tuple(normalized_tokens[-1:])
    return normalized_tokens[-1], f"{normalized_tokens[-2]} {normalized_tokens[-1]}"


def stem_word(word: str) -> str:
    """Return an approximate stem by truncation, which is language-independent."""
    return word[:_STEM_LENGTH] if len(word) > _STEM_LENGTH else word.removesuffix("s")


class WordCounts(dict[str, int]):
    """Counts by word, with their `total` and prefix queries. Modify it only with `add_count`."""

    __slots__ = ("_sorted_words", "_top_k_cache", "total")

    def __init__(self, counts: Iterable[tuple[str, int]] = ()) -> None:
        super().__init__(counts)
        self.total = sum(self.values())
        self._sorted_words: list[str] | None = None
        self._top_k_cache: _TopKCache | None = None

    def add_count(self, word: str, delta: int) -> None:
        """Add `delta`, which may be negative. A word whose count reaches zero is removed."""
        old_count = self.get(word, 0)
        new_count = max(old_count + delta, 0)
        self.total += new_count - old_count
        if new_count:
            self[word] = new_count
            if not old_count and self._sorted_words is not None:
                insort(self._sorted_words, word)
        elif old_count:
            del self[word]
            if self._sorted_words is not None:
                del self._sorted_words[bisect_left(self._sorted_words, word)]
        if self._top_k_cache and new_count != old_count:
            self._update_top_k_cache(self._top_k_cache, word, has_increased=new_count > old_count)

    def _update_top_k_cache(self, cache: _TopKCache, word: str, has_increased: bool) -> None:
        """Update the results that `word` affects. Recomputing them would sort every word."""
        affected_keys = [(prefix, limit) for prefix, limit in cache if word.startswith(prefix)]
        for prefix, limit in affected_keys:
            if has_increased:
                candidates = {*cache[prefix, limit], word}
                cache[prefix, limit] = sorted(
                    candidates, key=lambda candidate: (-self[candidate], candidate)
                )[:limit]
            elif word in cache[prefix, limit]:
                del cache[prefix, limit]

    def find_by_prefix(self, prefix: str) -> list[str]:
        """Return the words that start with `prefix`, in alphabetical order."""
        if self._sorted_words is None:
            self._sorted_words = sorted(self)
        return filter_by_prefix(prefix, self._sorted_words)

    def find_top_k(self, prefix: str, limit: int) -> list[str]:
        """Return the `limit` most frequent words that start with `prefix`.

        Ties are broken alphabetically, so the result does not depend on insertion order.
        """
        if self._top_k_cache and (prefix, limit) in self._top_k_cache:
            return self._top_k_cache[prefix, limit]
        matches = self.find_by_prefix(prefix)
        should_cache = len(matches) > max(limit, _MAX_UNCACHED_MATCHES)
        if len(matches) > limit:
            matches = sorted(matches, key=self.__getitem__, reverse=True)[:limit]
        if should_cache:
            self._top_k_cache = (self._top_k_cache or {}) | {(prefix, limit): matches}
        return matches


class CaseCounts(NamedTuple):
    """The capitalization statistics of one word."""

    capitalized_count: int
    total_count: int
    """Number of occurrences whose case is informative."""
    capitalized_form: str | None
    """The most frequent form that contains an uppercase letter."""


def compute_case_counts(word: str, forms: WordCounts | None) -> CaseCounts | None:
    """Return the CaseCounts of `word` from the counts of its surface `forms`, if it has any."""
    if not forms:
        return None
    if len(forms) == 1 and word in forms:
        return CaseCounts(0, forms.total, None)
    capitalized_forms = sorted(form for form in forms if form != word)
    capitalized_form = max(capitalized_forms, key=forms.__getitem__, default=None)
    return CaseCounts(forms.total - forms.get(word, 0), forms.total, capitalized_form)


class CacheModel(Protocol):
    """The interface of a cache language model: the document cache or the user dictionary cache."""

    word_counts: WordCounts

    def get_successors(self, context: str) -> WordCounts | None: ...

    def get_case_counts(self, word: str) -> CaseCounts | None: ...
