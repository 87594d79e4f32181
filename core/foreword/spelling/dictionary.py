"""The bundled word list of a language, with its spelling variants. Only English has one."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from string import ascii_lowercase

from foreword.errors import ForewordError
from foreword.languages import ENGLISH
from foreword.text.tokenizer import filter_by_prefix, find_prefix_range
from foreword_resources import RESOURCE_DIRECTORY

SPELLING_VARIANTS = ("US", "UK")


class Dictionary:
    """The empty word list of a language without a bundled one. Words are lowercase."""

    def __init__(self, spelling: str = "US") -> None:
        if spelling not in SPELLING_VARIANTS:
            raise ForewordError(f"The spelling must be {' or '.join(SPELLING_VARIANTS)}.")
        self._variant = spelling

    def __contains__(self, word: str) -> bool:
        """Return whether `word`, or its possessive's stem, is valid in the preferred variant."""
        word = word.removesuffix("'s")
        return word in self.all_words and word not in self._other_variant_words

    @cached_property
    def all_words(self) -> frozenset[str]:
        return frozenset()

    def is_invalid_word(self, word: str) -> bool:
        """Return whether the list shows that `word` is invalid in the preferred variant."""
        return False

    def has_prefix(self, letters: str) -> bool:
        return False

    def find_single_edit_words(self, word: str) -> set[str]:
        """Return the words of either variant that are one edit from `word`."""
        edits = {stem + letter for stem in (word, word[:-1]) for letter in ascii_lowercase}
        edits.update(_iter_single_edits(word, ascii_lowercase))
        return edits & self.all_words

    def to_preferred_variant(self, word: str) -> str:
        """Return `word` in the spelling variant that the user selected."""
        return self.preferred_variants.get(word, word)

    @cached_property
    def other_variants(self) -> dict[str, str]:
        """A mapping from each preferred spelling to the other variant's spelling."""
        return {preferred: other for other, preferred in self.preferred_variants.items()}

    def to_us_variant(self, word: str) -> str:
        """Return the US spelling of `word`, which predominates in the corpus."""
        return (
            self.to_preferred_variant(word)
            if self._variant == "US"
            else self.other_variants.get(word, word)
        )

    def to_corpus_variant(self, word: str, get_word_count: Callable[[str], int]) -> str:
        """Return the more frequent spelling of `word` in the corpus, which may be US or UK."""
        other = self.preferred_variants.get(word) or self.other_variants.get(word)
        return max(word, other, key=get_word_count) if other else word

    def find_variant_words(self, prefix: str) -> list[str]:
        """Return the preferred spellings that start with `prefix` and differ between variants."""
        return filter_by_prefix(prefix, self._sorted_variant_words)

    @cached_property
    def _sorted_variant_words(self) -> list[str]:
        return sorted(self.other_variants)

    @cached_property
    def _other_variant_words(self) -> frozenset[str]:
        return frozenset()

    @cached_property
    def preferred_variants(self) -> dict[str, str]:
        """A mapping from each spelling of the other variant to the preferred spelling."""
        return {}


class EnglishDictionary(Dictionary):
    """The English word lists, which are read on first use."""

    @cached_property
    def all_words(self) -> frozenset[str]:
        return _load_word_set()

    def is_invalid_word(self, word: str) -> bool:
        return word not in self

    def has_prefix(self, letters: str) -> bool:
        span = find_prefix_range(letters, _load_sorted_words())
        return bool(span.start < span.stop)

    @cached_property
    def _other_variant_words(self) -> frozenset[str]:
        if self._variant == "US":
            return frozenset(_read_word_file("UK"))
        return frozenset(_read_word_file("US")).difference(_read_word_file("Oxford"))

    @cached_property
    def preferred_variants(self) -> dict[str, str]:
        words = _read_word_file("pairs")
        us_words = words[::2]
        uk_words = words[1::2]
        pairs = (
            zip(uk_words, us_words, strict=True)
            if self._variant == "US"
            else zip(us_words, uk_words, strict=True)
        )
        return {
            f"{other}{suffix}": f"{preferred}{suffix}"
            for other, preferred in pairs
            for suffix in ("", "'s")
        }


def create_dictionary(language: str, spelling: str = "US") -> Dictionary:
    """Return the bundled word list of `language`, which may be empty."""
    return EnglishDictionary(spelling) if language == ENGLISH else Dictionary(spelling)


def _iter_single_edits(word: str, alphabet: str) -> Iterator[str]:
    """Yield the strings one edit from `word`, except by replacing or appending a last letter."""
    for index in range(len(word)):
        head = word[:index]
        tail = word[index + 1 :]
        yield head + tail
        yield head + tail[:1] + word[index] + tail[1:]
        for letter in alphabet:
            yield head + letter + word[index:]
            if tail:
                yield head + letter + tail


@cache
def _load_word_set() -> frozenset[str]:
    return frozenset(_load_sorted_words())


@cache
def _load_sorted_words() -> list[str]:
    return read_english_words()


def read_english_words() -> list[str]:
    """Return the sorted words of both spelling variants, without caching them."""
    return sorted(_read_word_file("both") + _read_word_file("US") + _read_word_file("UK"))


def _read_word_file(name: str) -> list[str]:
    return (RESOURCE_DIRECTORY / "dictionary" / f"{name}.txt").read_text(encoding="utf-8").split()
