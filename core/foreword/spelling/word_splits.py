"""Splitting a word whose space may be missing."""

from collections.abc import Iterator


def iter_splits(word: str, min_tail_length: int = 2) -> Iterator[tuple[str, str]]:
    """Yield each division of `word` into a non-empty head and a tail, shortest head first."""
    return ((word[:index], word[index:]) for index in range(1, len(word) - min_tail_length + 1))
