"""Verbal descriptions of the edits that are hard to see, or that speech would not convey."""

import re
from collections import Counter

_WORD_PATTERN = re.compile(r"\w+")
_APOSTROPHES = "'’"
_PERIOD_NAMES_BY_SPELLING = {"US": "period", "UK": "full stop"}


def describe_change(original: str, fix: str, spelling: str) -> str:
    """Return the marks, capitals or whole words that `fix` adds to `original` or removes from it.

    The result is "" if `fix` replaces a word. `spelling` is the spelling variant.
    """
    old_words, new_words = _count_words(original), _count_words(fix)
    added = [f"“{word}”" for word in new_words - old_words]
    removed = [f"“{word}”" for word in old_words - new_words]
    if added and removed:
        return ""
    if not (added or removed):
        for characters, article, name in (
            (".", "a", _PERIOD_NAMES_BY_SPELLING.get(spelling, "full stop")),
            ("?", "a", "question mark"),
            (",", "a", "comma"),
            (_APOSTROPHES, "an", "apostrophe"),
        ):
            count_delta = sum(fix.count(mark) - original.count(mark) for mark in characters)
            if count_delta > 0:
                added.append(f"{article} {name}")
            elif count_delta < 0:
                removed.append(f"the {name}")
        if sum(map(str.isupper, fix)) > sum(map(str.isupper, original)):
            added.append("a capital letter")
    clauses = (("take out", removed), ("add", added))
    return ", ".join(f"{verb} {' and '.join(items)}" for verb, items in clauses if items)


def _count_words(text: str) -> Counter[str]:
    """Return the count of each word of `text`, lowercased and without its apostrophes."""
    letters = "".join(character for character in text.lower() if character not in _APOSTROPHES)
    return Counter("I" if word == "i" else word for word in _WORD_PATTERN.findall(letters))
