"""Orthographic and phonetic bit signatures, for an approximate search of the whole dictionary.

Each feature of a word sets one bit, so the distance between two words is a Hamming distance.
"""

import re
from itertools import pairwise
from zlib import crc32

_SOFT_C_PATTERN = re.compile(r"c(?=[eiy])")
_CONSONANT_GRAPHEME_PATTERN = re.compile(
    r"t?ch|sh|[tsc]i(?=[aou])|ph|th|ck|qu|dg|gh|^kn|^wr|mb$|x|[^aeiouyh']"
)
_CONSONANT_CLASSES = {
    **dict.fromkeys(("tch", "ch", "sh", "ti", "si", "ci", "dg", "j"), "j"),
    "ph": "f",
    "v": "f",
    "th": "f",
    "ck": "k",
    "c": "k",
    "q": "k",
    "g": "k",
    "qu": "kw",
    "gh": "",
    "kn": "n",
    "wr": "r",
    "mb": "n",
    "m": "n",
    "x": "ks",
    "z": "s",
    "d": "t",
}
_WEAK_CONSONANT_PATTERN = re.compile(r"(?<=.)[rw]")
_REPEAT_PATTERN = re.compile(r"(.)\1+")


def extract_consonant_classes(letters: str) -> str:
    """Return one phonetic class letter for each consonant that `letters` would be read with."""
    graphemes = _CONSONANT_GRAPHEME_PATTERN.findall(_SOFT_C_PATTERN.sub("s", letters))
    return "".join(_CONSONANT_CLASSES.get(grapheme, grapheme) for grapheme in graphemes)


def compute_orthographic_fingerprint(letters: str) -> tuple[int, int]:
    """Return two 64-bit masks: the letters that occur once or twice, and the letter bigrams."""
    letter_mask = 0
    for code in letters.replace("'", "").encode():
        bit = 1 << code % 32
        letter_mask |= bit << 32 if letter_mask & bit else bit
    return letter_mask, _compute_bigram_mask(letters.replace("d", "b"))


def compute_phonetic_fingerprint(consonants: str) -> int:
    """Return a 64-bit mask of the classes in `consonants` and of their bigrams.

    A non-initial r or w is ignored, because it is often silent.
    """
    skeleton = _REPEAT_PATTERN.sub(
        r"\1", _WEAK_CONSONANT_PATTERN.sub("", consonants).replace("b", "t")
    )
    return _compute_bigram_mask(skeleton) | sum({_hash_to_bit(consonant) for consonant in skeleton})


def _compute_bigram_mask(text: str) -> int:
    return sum({_hash_to_bit(first + second) for first, second in pairwise(f"^{text}$")})


def _hash_to_bit(feature: str) -> int:
    return 1 << crc32(feature.encode()) * 2654435761 % 2**32 // 2**26
