"""Cache language model: word and n-gram counts in a sliding window of text before the cursor.

The window is stored as a list of whitespace-delimited chunks. When it moves, only the chunks that
were removed or added are recounted.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from foreword.text.tokenizer import LINE_ENDS, tokenize_chunk
from foreword.user_dictionary.counts import (
    CONTEXT_TOKEN_COUNT,
    CaseCounts,
    Occurrence,
    WordCounts,
    compute_case_counts,
    extract_occurrences,
    stem_word,
)

MAX_DOCUMENT_CONTEXT_CHARS = 20_000

_NEWLINE_CHUNK = "."
"""The chunk that replaces a line break, because both end a sentence."""
_RECENT_CHUNK_COUNT = 60
_WINDOW_SHIFTS = sorted(range(-60, 61), key=abs)
"""Window shifts to test for an overlap, in chunks. A larger shift causes a full recount."""
_OVERLAP_MARGIN_CHUNKS = 3
"""Chunks ignored at each end of an overlap: the first may be truncated, and the last edited."""
_EXCERPT_RADIUS_CHUNKS = 3
_EXCERPT_RADIUS_CHARS = 80
_ANCHOR_CHARS = 80
"""Length of the suffix of the cached text that `is_similar_text` uses as its anchor."""
_ANCHOR_SEARCH_CHARS = 400
"""Length of the suffix of the new text in which `is_similar_text` searches for the anchor."""


class OccurrenceExtractor:
    """Extracts word occurrences from chunks, with memoization. All documents can share one."""

    def __init__(self, abbreviations: Container[str], is_known_word: Callable[[str], bool]) -> None:
        self._is_known_word = is_known_word
        self._get_tokens = lru_cache(maxsize=5000)(
            lambda chunk: tokenize_chunk(chunk, abbreviations)
        )
        self._get_occurrences = lru_cache(maxsize=5000)(self._extract_chunk_occurrences)

    def extract_occurrences(self, chunks: Sequence[str]) -> list[Occurrence]:
        """Return the word occurrences in `chunks[2:]`. The first two chunks are context only."""
        chunk_occurrences = map(self._get_occurrences, chunks, chunks[1:], chunks[2:], strict=False)
        return [occurrence for occurrences in chunk_occurrences for occurrence in occurrences]

    def _extract_chunk_occurrences(
        self, first_context_chunk: str, second_context_chunk: str, chunk: str
    ) -> list[Occurrence]:
        context = self._get_tokens(first_context_chunk) + self._get_tokens(second_context_chunk)
        tokens = context + self._get_tokens(chunk)
        return extract_occurrences(tokens, self._is_known_word, len(context))


class _ChunkOverlap(NamedTuple):
    """A contiguous range of chunks that the old and the new window have in common."""

    old_start: int
    new_start: int
    length: int


class DocumentCache:
    """Word, stem, successor and case counts for the text before the cursor.

    The counts depend only on the current text. The previous text affects only the update cost.
    """

    def __init__(self, occurrence_extractor: OccurrenceExtractor) -> None:
        self._extractor = occurrence_extractor
        self.text = ""
        self._chunks: list[str] = []
        self.recent_counts: dict[str, int] = {}
        """Word counts in the last _RECENT_CHUNK_COUNT chunks."""
        self._reset_counts()

    def get_successors(self, context_key: str) -> WordCounts | None:
        return self._successor_counts.get(context_key)

    def get_case_counts(self, word: str) -> CaseCounts | None:
        if word not in self._case_counts and word in self._form_counts:
            self._case_counts[word] = compute_case_counts(word, self._form_counts[word])
        return self._case_counts.get(word)

    def find_bigram_excerpt(self, first_word: str, second_word: str) -> tuple[str, int] | None:
        """Return an excerpt around the last occurrence of a lowercase bigram, or None.

        The second item of the result is the offset of `second_word` in the excerpt.
        """
        bigram = f"{first_word} {second_word}"
        text = self.text
        lowercase_text = text.lower()
        start = len(text) if len(lowercase_text) == len(text) else 0
        while (start := lowercase_text.rfind(bigram, 0, start)) >= 0:
            end = start + len(bigram)
            if (
                lowercase_text[start - 1 : start].isalpha()
                or lowercase_text[end : end + 1].isalpha()
            ):
                continue
            left_chunks = text[max(start - _EXCERPT_RADIUS_CHARS, 0) : start].split()
            right_chunks = text[end - len(second_word) : end + _EXCERPT_RADIUS_CHARS].split()
            first_token = text[start : start + len(first_word)]
            left_text = " ".join([*left_chunks[-_EXCERPT_RADIUS_CHUNKS:], first_token, ""])
            return left_text + " ".join(right_chunks[:_EXCERPT_RADIUS_CHUNKS]), len(left_text)
        return None

    def is_similar_text(self, text: str) -> bool:
        """Return whether `text` probably differs from the cached text by only a few words."""
        if len(self.text) < _ANCHOR_CHARS:
            return len(text) < _ANCHOR_SEARCH_CHARS and text.startswith(self.text)
        return self.text[-_ANCHOR_CHARS : -_ANCHOR_CHARS // 4] in text[-_ANCHOR_SEARCH_CHARS:]

    def update_text(self, text: str) -> None:
        """Update the counts to those of `text`, which must end at a word boundary."""
        if text == self.text:
            return
        old_chunks = self._chunks
        new_chunks = _split_into_chunks(text)
        if overlap := _find_overlap(old_chunks, new_chunks):
            self._update_counts_outside_overlap(old_chunks, overlap.old_start, overlap.length, -1)
            self._update_counts_outside_overlap(new_chunks, overlap.new_start, overlap.length, 1)
        else:
            self._reset_counts()
            self._update_counts(new_chunks, 1)
        self.text = text
        self._chunks = new_chunks
        recent_occurrences = self._extractor.extract_occurrences(new_chunks[-_RECENT_CHUNK_COUNT:])
        self.recent_counts = Counter([occurrence.word for occurrence in recent_occurrences])

    def _reset_counts(self) -> None:
        self.word_counts = WordCounts()
        self.stem_counts = WordCounts()
        self._successor_counts: defaultdict[str, WordCounts] = defaultdict(WordCounts)
        self._form_counts: defaultdict[str, WordCounts] = defaultdict(WordCounts)
        self._case_counts: dict[str, CaseCounts | None] = {}

    def _update_counts_outside_overlap(
        self, chunks: list[str], overlap_start: int, overlap_length: int, delta: int
    ) -> None:
        """Add `delta` to the counts of the words in `chunks` before and after the overlap.

        The first two chunks of the overlap are included, because their context may differ.
        """
        self._update_counts(chunks[: overlap_start + CONTEXT_TOKEN_COUNT], delta)
        self._update_counts(chunks[overlap_start + overlap_length - CONTEXT_TOKEN_COUNT :], delta)

    def _update_counts(self, chunks: Sequence[str], delta: int) -> None:
        for word, context_keys, form in self._extractor.extract_occurrences(chunks):
            self.word_counts.add_count(word, delta)
            self.stem_counts.add_count(stem_word(word), delta)
            for context_key in context_keys:
                _add_nested_count(self._successor_counts, context_key, word, delta)
            if form:
                _add_nested_count(self._form_counts, word, form, delta)
                self._case_counts.pop(word, None)


def _split_into_chunks(text: str) -> list[str]:
    """Return the chunks of `text`, preceded by two newline chunks as the first one's context."""
    is_truncated = len(text) >= MAX_DOCUMENT_CONTEXT_CHARS
    for line_end in LINE_ENDS:
        text = text.replace(line_end, f" {_NEWLINE_CHUNK} ")
    return [_NEWLINE_CHUNK] * CONTEXT_TOKEN_COUNT + text.split()[1 if is_truncated else 0 :]


def _add_nested_count(table: defaultdict[str, WordCounts], key: str, word: str, delta: int) -> None:
    """Add `delta` to `table[key][word]`, and delete `table[key]` if it becomes empty."""
    counts = table[key]
    counts.add_count(word, delta)
    if not counts:
        del table[key]


def _find_overlap(old_chunks: list[str], new_chunks: list[str]) -> _ChunkOverlap | None:
    if len(old_chunks) >= CONTEXT_TOKEN_COUNT and new_chunks[: len(old_chunks)] == old_chunks:
        return _ChunkOverlap(0, 0, len(old_chunks))
    for shift in _WINDOW_SHIFTS:
        old_start = max(shift, 0) + _OVERLAP_MARGIN_CHUNKS
        new_start = max(-shift, 0) + _OVERLAP_MARGIN_CHUNKS
        max_length = min(len(old_chunks) - old_start, len(new_chunks) - new_start)
        length = max_length - _OVERLAP_MARGIN_CHUNKS
        if length < CONTEXT_TOKEN_COUNT:
            break
        if old_chunks[old_start] == new_chunks[new_start] and (
            old_chunks[old_start : old_start + length] == new_chunks[new_start : new_start + length]
        ):
            return _ChunkOverlap(old_start, new_start, length)
    return None
