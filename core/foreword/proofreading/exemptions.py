"""Detection of the spans that are exempt from checking, such as markup and loanwords."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import regex

from foreword.text.tokenizer import strip_diacritics
from foreword_resources import read_statements

OffsetRange = tuple[int, int]

_MARKUP_PATTERNS = (
    r"\$\$.+?\$\$|\$(?![\s\d])[^$]+(?<!\s)\$(?!\d)|\\\(.+?\\\)|\\\[.+?\\\]",  # TeX math
    r"\\\w+(?:\{[^{}]*\})*",  # TeX commands and Windows paths
    r"(?<=\])\[[^\[\]]*\]|\[[\^@][^\[\]]*\]|^\[[^\[\]]+\]:",  # Markdown reference labels
    r"</?[a-z][a-z\d]*(?: [^<>]*=[^<>]*)?/?>",  # HTML tags
    r"(?<!\w)`[^`]+`|\{\{.+?\}\}",  # code spans and template fields
)
_PARTIAL_WORD_PATTERNS = (
    r"\b\p{L}++[(\[]\p{L}{1,5}[)\]]\p{L}*|[(\[]\p{L}{1,5}[)\]]\p{L}+",  # child(ren), (s)he
    r"\b(?:\p{L}+in|ol|o)['’](?!\w)|(?<!\w)['’‘](?:em|til|tis|twas|cause|bout|n)\b",  # elisions
    r"\b(?i:anti|bi|bio|co|cyber|de|dis|eco|ex|geo|hyper|hypo|infra|inter|intra|macro|mega|meta"
    r"|micro|mid|mis|multi|nano|neo|neuro|non|para|poly|pre|proto|pseudo|quasi|re|semi|socio|sub"
    r"|trans|tri|uber|ultra|un|uni)(?=[-‐‑])|(?<=[-‐‑])(?:ish|esque|er|ers|ed|ing|ness|y)\b",
)
_NAME_PARTICLE_PATTERN = (
    r"\b(?:(?:von|van|de|del|della|der|den|di|da|du|la|le|bin|ibn|al|el)[ -]){1,3}\p{Lu}\w*"
)
_NON_LATIN_PATTERN = r"[\p{L}--\p{Latin}--\p{Lm}]+"
_EXEMPT_PATTERN = regex.compile(
    "|".join(
        (*_MARKUP_PATTERNS, *_PARTIAL_WORD_PATTERNS, _NAME_PARTICLE_PATTERN, _NON_LATIN_PATTERN)
    ),
    regex.V1,
)
_INNER_CAPITAL_PATTERN = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z](?:'s)?$")


def find_exempt_spans(sentence: str) -> list[OffsetRange]:
    """Return the spans of markup, partial words, surnames with a particle, and other scripts."""
    return [match.span() for match in _EXEMPT_PATTERN.finditer(sentence)]


def has_inner_capital(word: str) -> bool:
    """Return whether `word` is cased like an identifier or a trade name: "mtDNA", "RNAi"."""
    return bool(_INNER_CAPITAL_PATTERN.search(word))


def find_loanwords(words: Sequence[str]) -> Iterator[int]:
    """Yield the index of each of `words` that is part of a borrowed phrase, such as "de facto"."""
    keys = [strip_diacritics(word.lower()) for word in words]
    phrases = _load_borrowed_phrases()
    for index, key in enumerate(keys):
        for phrase in phrases.get(key, ()):
            if keys[index : index + len(phrase)] == phrase:
                yield from range(index, index + len(phrase))


@cache
def _load_borrowed_phrases() -> dict[str, list[list[str]]]:
    """Return the phrases, indexed by their first word."""
    phrases = defaultdict(list)
    for phrase in read_statements("borrowed_phrases", "en_US"):
        phrases[strip_diacritics(phrase[0])].append(list(map(strip_diacritics, phrase)))
    return dict(phrases)
