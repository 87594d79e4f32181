"""Construction of the text edit that commits a candidate."""

from dataclasses import dataclass

import regex

from foreword.text.cursor_context import extract_prefix
from foreword.text.tokenizer import APOSTROPHES, HYPHENS, normalize_characters

CLOSING_PUNCTUATION = ".,;:!?)]}…”»"
JOINING_PUNCTUATION = "'’-/"
_ATTACHED_PUNCTUATION = CLOSING_PUNCTUATION + JOINING_PUNCTUATION + '"*_`'
"""Characters that follow a word without a space."""
_SYMBOL_PATTERN = regex.compile(r"[\p{So}\p{Sm}\p{Sk}\ufe0f](?<![<`´])")
_LETTERS_PATTERN = regex.compile(r"[\p{L}\p{M}\xad]*")
_JOINED_SEGMENT_PATTERN = regex.compile(rf"[{HYPHENS}{APOSTROPHES}]\p{{L}}[\p{{L}}\p{{M}}\xad]*")


@dataclass(frozen=True)
class TextEdit:
    """Replaces `before_length` characters before the cursor and `after_length` after it.

    The cursor moves to the end of the inserted `text`.
    """

    before_length: int
    after_length: int
    text: str
    adds_space: bool = False
    """Whether `text` ends in an automatic space, which the next key may move or remove."""
    is_typed: bool = True
    """Whether `text` counts as typed by the user, which makes it eligible for learning."""

    @property
    def keystrokes_saved(self) -> int:
        """Net number of inserted characters, minus one for the commit key, and at least 0."""
        return max(len(self.text) - self.before_length - self.after_length - 1, 0)


def create_commit_edit(
    word: str,
    text_before: str,
    text_after: str,
    *,
    prefix: str | None = None,
    boundary_offset: int | None = None,
    auto_space: bool = True,
) -> TextEdit:
    """Return the edit that replaces the word at the cursor with `word`.

    `prefix` overrides the replaced text before the cursor, as for the abbreviation of a text
    expansion. If `boundary_offset` is set, only that many characters of `text_after` can belong to
    the current word. `auto_space` appends a space unless punctuation follows.
    """
    prefix = prefix or extract_prefix(text_before) or ""
    suffix_length = _get_suffix_length(text_after[:boundary_offset], prefix, word) if prefix else 0
    if word.endswith(".") and text_after[suffix_length : suffix_length + 1] == ".":
        suffix_length += 1
    next_character = text_after[suffix_length : suffix_length + 1]
    text = f" {word}" if not prefix and _needs_space_after(text_before) else word
    if next_character == " " and auto_space:
        return TextEdit(len(prefix), suffix_length + 1, text + " ", adds_space=True)
    is_attached = next_character != "" and next_character in _ATTACHED_PUNCTUATION
    if next_character.isalnum() or (auto_space and not is_attached):
        return TextEdit(len(prefix), suffix_length, text + " ", adds_space=True)
    return TextEdit(len(prefix), suffix_length, text)


def _get_suffix_length(text_after: str, prefix: str, word: str) -> int:
    """Return the number of characters of `text_after` that committing `word` replaces."""
    letters = _LETTERS_PATTERN.match(text_after)
    end = letters.end() if letters else 0
    hyphen_count = normalize_characters(word).count("-") - normalize_characters(prefix).count("-")
    while segment := _JOINED_SEGMENT_PATTERN.match(text_after, end):
        segment_text = segment.group()
        if segment_text[0] in HYPHENS:
            hyphen_count -= 1
            if hyphen_count < 0:
                break
        elif segment_text[1:] == "s" and "'" not in normalize_characters(word):
            break  # Preserve the possessive suffix, which also applies to `word`.
        end = segment.end()
    return end


def _needs_space_after(text: str) -> bool:
    """Return whether a new word must be separated from the end of `text` by a space."""
    if not text or text[-1].isspace():
        return False
    if text[-1] == "*":  # Asterisks directly after a word are a closing delimiter.
        return bool(text.rstrip("*")[-1:].strip(' \t\n([{"“‘'))
    if text[-1] in "\"'’":
        return len(text) > 1 and not text[-2].isspace() and text[-2] not in "([{\"'"
    return text[-1] in CLOSING_PUNCTUATION + "&%" or bool(_SYMBOL_PATTERN.match(text[-1]))
