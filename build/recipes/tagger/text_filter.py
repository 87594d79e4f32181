"""Selection of well-edited paragraphs, since the tagger learns that its clean text is correct."""

import re
from collections.abc import Container

_MIN_WORD_COUNT = 7
_MAX_UNLISTED_SHARE = 0.025
_LOWERCASE_WORD = re.compile(r"(?<![\w'’.@/-])[a-z]+(?![\w'’@/-])")
_COMPLETE_SENTENCES = re.compile(r"[\"“(]?[A-Z].*[.!?][\"”)]?(?= |$)")
_CARELESS = re.compile(
    r"\.\.|…|[!?]{2}|(?<!\w)i(?![\w.)])| [,.!?;:](?!\d)|[a-z][,;][A-Za-z]|[a-z]{2}[.!?][A-Z][a-z]"
    r"|[a-z]{5}[.!?] [a-z]|[#@*_|\\{}<>=~^\x80-\x9f�]|[A-Z]{2,} [A-Z]{2,} [A-Z]{2,}|[:;]-?[()D]"
)


def select_edited_text(line: str, dictionary: Container[str], misspellings: Container[str]) -> str:
    """Return `line` up to its last complete sentence, or "" if it shows signs of carelessness."""
    sentences = _COMPLETE_SENTENCES.match(line.strip())
    text = sentences[0] if sentences else ""
    if len(text.split()) < _MIN_WORD_COUNT or _CARELESS.search(text):
        return ""
    words = _LOWERCASE_WORD.findall(text)
    unlisted = [word for word in words if word not in dictionary]
    has_misspelling = any(word in misspellings for word in unlisted)
    is_mostly_lowercase = 2 * len(words) > len(text.split())
    if has_misspelling or len(unlisted) > 1 + _MAX_UNLISTED_SHARE * len(words):
        return ""
    is_repetitive = len(set(words)) < 1.9 * len(words) ** 0.68
    return text if is_mostly_lowercase and not (is_repetitive and len(words) > 20) else ""
