"""The index of typo correction candidates, sorted by normalized spelling and by phonetic key."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jellyfish
import numpy as np

from foreword.ngram.block_codec import (
    compress_bytes,
    decode_byte_planes,
    decompress_bytes,
    encode_byte_planes,
)
from foreword.text.tokenizer import MAX_CODE_POINT, strip_diacritics
from foreword.utils.arrays import Integers

_PHONETIC_SUBSTITUTIONS = (
    ("cco", "ko"),
    ("cca", "ka"),
    ("ccu", "ku"),
    ("psych", "sik"),
    ("sch", "sk"),
    ("ough", "uf"),
    ("chr", "kr"),
    ("sci", "si"),
    ("sce", "se"),
)
"""Letter sequences that Metaphone encodes incorrectly, each with a phonetic respelling."""


class PrefixIndex(NamedTuple):
    """Sorted lookup keys that support prefix queries."""

    keys: list[str]
    word_ids: Integers
    """Word id of each key."""

    def find_prefix_range(self, prefix: str) -> slice:
        """Return the slice of `keys` that start with `prefix`."""
        start = bisect_left(self.keys, prefix)
        if start == len(self.keys) or not self.keys[start].startswith(prefix):
            return slice(0, 0)
        return slice(start, bisect_left(self.keys, prefix + MAX_CODE_POINT, start))


class FuzzyIndex(NamedTuple):
    """Three prefix indexes over the words to which a typo may be corrected."""

    letter_index: PrefixIndex
    """All words, keyed by `strip_diacritics`."""
    phonetic_index: PrefixIndex
    """All words, keyed by `compute_phonetic_key`."""
    diacritic_index: PrefixIndex
    """Words that have a diacritic or punctuation, keyed by `strip_diacritics`."""


def compute_phonetic_key(letters: str) -> str:
    """Return the Metaphone key of `letters`, a lowercase word without diacritics."""
    for spelling, respelling in _PHONETIC_SUBSTITUTIONS:
        letters = letters.replace(spelling, respelling)
    return jellyfish.metaphone(letters)


def pack_fuzzy_index(word_ids: Integers, words: Sequence[str]) -> bytes:
    """Return the compressed `FuzzyIndex` of `words`, whose ids are `word_ids`."""
    letter_keys = [strip_diacritics(word) for word in words]
    phonetic_keys = list(map(compute_phonetic_key, letter_keys))
    diacritic_keys = [
        "" if key == word else key for key, word in zip(letter_keys, words, strict=True)
    ]
    key_lines = []
    id_deltas = []
    for keys in (letter_keys, phonetic_keys, diacritic_keys):
        indices = sorted((index for index, key in enumerate(keys) if key), key=keys.__getitem__)
        key_lines.append(" ".join(keys[index] for index in indices))
        id_deltas.append(np.diff(word_ids[indices], prepend=0))
    data = "\n".join([*key_lines, ""]).encode() + encode_byte_planes(*id_deltas)
    return compress_bytes(data, level=9)


def unpack_fuzzy_index(block: bytes, shared_strings: Iterable[str] = ()) -> FuzzyIndex:
    """Decode `block`. To save memory, keys reuse the equal objects in `shared_strings`."""
    *key_lines, byte_planes = decompress_bytes(block).split(b"\n", len(FuzzyIndex._fields))
    # Negative deltas wrap modulo 2**32, and so do their cumulative sums.
    id_deltas = decode_byte_planes(byte_planes)
    interned_strings = {string: string for string in shared_strings}
    indexes = []
    for key_line in key_lines:
        keys = key_line.decode().split()
        # Interning also deduplicates the phonetic keys, which many words share.
        keys = list(map(interned_strings.setdefault, keys, keys, strict=True))
        indexes.append(PrefixIndex(keys, id_deltas[: len(keys)].cumsum(dtype=np.uint32)))
        id_deltas = id_deltas[len(keys) :]
    return FuzzyIndex(*indexes)
