"""Lookup of the user-defined abbreviation before the cursor."""

from collections.abc import Mapping
from typing import NamedTuple

from foreword.text.casing import capitalize_word, is_last_sentence_capitalized
from foreword.text.cursor_context import extract_prefix, parse_cursor_context
from foreword.text.tokenizer import normalize_word
from foreword.user_dictionary.store import MAX_ABBREVIATION_LENGTH

_OPENING_PUNCTUATION = "\"'“‘„«([{*_"


class TextExpansion(NamedTuple):
    abbreviation: str
    """The abbreviation as it appears in the text, not normalized."""
    text: str


def find_text_expansion(preceding_text: str, expansions: Mapping[str, str]) -> TextExpansion | None:
    """Return the expansion of the abbreviation at the end of `preceding_text`, or None.

    `expansions` is keyed by normalized abbreviation. The keys tried are the last
    whitespace-delimited chunk, that chunk without opening punctuation, and the last word.
    """
    if not expansions or not preceding_text or preceding_text[-1].isspace():
        return None
    chunk = preceding_text[-2 * MAX_ABBREVIATION_LENGTH :].split()[-1]
    last_word = extract_prefix(preceding_text) or ""
    for abbreviation in (chunk, chunk.lstrip(_OPENING_PUNCTUATION), last_word):
        if expansion := expansions.get(normalize_word(abbreviation)):
            text = _apply_abbreviation_case(expansion, abbreviation, preceding_text)
            return TextExpansion(abbreviation, text)
    return None


def _apply_abbreviation_case(expansion: str, abbreviation: str, preceding_text: str) -> str:
    """Return `expansion` in the case of `abbreviation`, unless it starts with a name or address."""
    first_word = expansion.split()[0].rstrip(",.!?")
    if not (first_word.islower() and first_word.replace("'", "").replace("’", "").isalpha()):
        return expansion
    is_all_caps = len(abbreviation) > 1 and abbreviation.isupper()
    if is_all_caps and expansion.islower() and len(expansion.split()) == 1:
        return expansion.upper()
    cursor_context = parse_cursor_context(preceding_text[: -len(abbreviation)], ())
    needs_capital = abbreviation[0].isupper() or (
        cursor_context.is_capital_required
        and is_last_sentence_capitalized(preceding_text, abbreviation)
    )
    return capitalize_word(expansion) if needs_capital else expansion
