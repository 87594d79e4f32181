"""Restoration of the user's letter case and apostrophe style in normalized words."""

import regex
from rapidfuzz.distance import Prefix

from foreword.text.cursor_context import MAX_CURSOR_CONTEXT_CHARS, CursorContext
from foreword.text.tokenizer import APOSTROPHES, is_word, normalize_characters

_LAST_SENTENCE_START_PATTERN = regex.compile(r"(?r)(?:^|[.!?\n]\W)\W{0,4}\p{L}|\n\p{L}")
_LAST_APOSTROPHE_PATTERN = regex.compile(rf"(?r)(?<=\p{{L}})(?:['’]|[{APOSTROPHES}]\p{{L}}*$)")
_CASE_TYPO_PATTERN = regex.compile(r"\p{Lu}{2,3}(?!s$)\p{Ll}|\p{Ll}\p{Lu}{2}")
"""Matches a late Shift release, as in "THursday", or an active Caps Lock, as in "tHURSDAY"."""
_APOSTROPHE_CONTEXT_CHARS = 400


def capitalize_word(word: str) -> str:
    """Return `word` with its first letter in title case and the other letters unchanged."""
    return word[:1].title() + word[1:]


def is_last_sentence_capitalized(text: str, prefix: str) -> bool:
    """Return whether the sentence before `prefix`, which ends `text`, exists and is capitalized."""
    match = _LAST_SENTENCE_START_PATTERN.search(text[-MAX_CURSOR_CONTEXT_CHARS : -len(prefix)])
    return bool(match and match[0][-1].isupper())


def is_typing_all_caps(context: CursorContext) -> bool:
    """Return whether the user is typing in uppercase. One acronym is not sufficient evidence."""
    if context.prefix != context.prefix.upper():
        return False
    has_uppercase_prefix = any(map(str.isupper, context.prefix))
    words = [token for token in context.preceding_tokens if is_word(token) and "." not in token]
    last_words = words[-2:]
    follows_uppercase_word = bool(words) and words[-1].isupper() and len(words[-1]) > 1
    return (has_uppercase_prefix and follows_uppercase_word) or (
        len(last_words) == 2 and all(map(str.isupper, last_words)) and sum(map(len, last_words)) > 2
    )


def apply_prefix_case(word: str, prefix: str) -> str:
    """Return `word` with the uppercase letters of `prefix`, except those that are case typos."""
    if prefix.islower() or not prefix:
        return word
    prefix = normalize_characters(prefix)
    if _CASE_TYPO_PATTERN.match(prefix) and not word.startswith(prefix[:2]):
        prefix = capitalize_word(prefix.lower())
    if prefix.isupper() and sum(map(str.isupper, prefix)) > 1 and not word.startswith(prefix):
        word = word.upper()
    common_length = Prefix.similarity(prefix.lower(), word.lower())
    common_letters = (
        prefix_letter if prefix_letter.isupper() else word_letter
        for prefix_letter, word_letter in zip(prefix[:common_length], word, strict=False)
    )
    return "".join(common_letters) + word[common_length:]


def detect_apostrophe_style(text_before: str) -> str:
    """Return the last apostrophe character in `text_before`, or the ASCII one by default."""
    match = _LAST_APOSTROPHE_PATTERN.search(text_before[-_APOSTROPHE_CONTEXT_CHARS:])
    return match[0][0] if match else "'"
