"""Detection of hard-wrapped text, in which a line break is not a sentence boundary."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

_MIN_LINE_WIDTH = 40
"""Minimum plausible wrapping width, in characters."""
MAX_LINE_WIDTH = 120
"""Maximum plausible wrapping width, in characters."""
_MIN_FILL_RATIO = 0.85
"""Fraction of the width that a wrapped line must reach with the next line's first word added."""
_MAX_VERSE_WIDTH = 55

_LINE_PATTERN = re.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")
_QUOTE_PREFIX_PATTERN = re.compile(r"(?:> ?)*")
_BLOCK_START_PATTERN = re.compile(
    r"\s*(?:[-*+•#|]+|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)])\s|[A-Z][\w-]*: "
)
_TERMINAL_PUNCTUATION_PATTERN = re.compile(r"[.!?:…][\"”’')\]]*\s*$")


def unwrap_lines(text: str) -> str:
    """Return `text` with spaces for each wrapping line break. Offsets do not change."""
    if "\n" not in text and "\r" not in text:
        return text
    matches = _LINE_PATTERN.findall(text)
    lines = [line for line, _ in matches]
    line_ends = [line_end for _, line_end in matches]
    for index in list(_find_wrapped_lines(lines)):
        line_ends[index] = " " * len(line_ends[index])
        lines[index + 1] = _strip_quote_prefix(lines[index + 1]).rjust(len(lines[index + 1]))
    return "".join(map(str.__add__, lines, line_ends, strict=True))


def _find_wrapped_lines(lines: Sequence[str]) -> Iterator[int]:
    """Yield the index of each line whose sentence continues on the next line."""
    first_index = 0
    for (_, has_text), group in groupby(lines, _get_block_key):
        block = list(group)
        if has_text and len(block) > 1:
            yield from (first_index + index for index in _find_wrapped_lines_in_block(block))
        first_index += len(block)


def _get_block_key(line: str) -> tuple[int, bool]:
    """Return the quotation depth of `line`, and whether it has any text."""
    body = _strip_quote_prefix(line)
    return line.count(">", 0, len(line) - len(body)), bool(body.strip())


def _strip_quote_prefix(line: str) -> str:
    return _QUOTE_PREFIX_PATTERN.sub("", line, count=1) if line.startswith(">") else line


def _find_wrapped_lines_in_block(block: list[str]) -> list[int]:
    """Return the indices of the wrapped lines in `block`: non-blank lines of one quote depth."""
    # A line without spaces, such as a URL, may exceed the width.
    width = max((len(line) for line in block if " " in line.strip()), default=0)
    if not _MIN_LINE_WIDTH <= width <= MAX_LINE_WIDTH:
        return []
    next_words = {
        index: next_line.split()[0]
        for index, (line, next_line) in enumerate(pairwise(map(_strip_quote_prefix, block)))
        if not (_TERMINAL_PUNCTUATION_PATTERN.search(line) or _BLOCK_START_PATTERN.match(next_line))
    }
    wrapped_indices = [
        index
        for index, word in next_words.items()
        if len(block[index]) + 1 + len(word) > _MIN_FILL_RATIO * width
    ]
    are_capitalized = all(word[0].isupper() for word in next_words.values())
    is_verse = are_capitalized and (len(next_words) > 2 or width <= _MAX_VERSE_WIDTH)
    return [] if is_verse or 2 * len(wrapped_indices) < len(next_words) else wrapped_indices
