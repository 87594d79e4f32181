"""Bit layout of a row: a token and its three preceding tokens, packed into two int64 values.

From the most significant bits down, the fields are:

    pair   last_word | second_last_word
    key    pair_index | third_last_word | word | source | is_uncased | is_capitalized | is_distinct

NumPy sorts integers many times as fast as structured records. Keys sort by context and then by
word, so the rows of one n-gram form a run.
"""

from typing import NamedTuple

import numpy as np

from foreword.utils.arrays import Booleans, Integers

_KEY_BITS = 63
"""Keys are signed int64 values, like array indices, so the sign bit is unused."""
_MAX_FIELD_BITS = 32


class BitField(NamedTuple):
    shift: int
    width: int

    def create_next_field(self, width: int) -> BitField:
        """Return a field of `width` bits directly above this one."""
        return BitField(self.shift + self.width, width)

    @property
    def capacity(self) -> int:
        return 1 << self.width

    @property
    def mask(self) -> int:
        return (self.capacity - 1) << self.shift

    def pack_values(self, values: Integers | Booleans | int) -> Integers:
        """Return int64 values that have `values` in this field and zero in all other bits."""
        packed: Integers = np.left_shift(values, self.shift, dtype=np.int64)
        return packed

    def extract_values(self, packed: Integers) -> Integers:
        values = self.drop_lower_bits(packed).astype(np.uint32)
        values &= self.capacity - 1
        return values

    def drop_lower_bits(self, packed: Integers) -> Integers:
        """Return `packed` shifted right, so that this field is the least significant."""
        return packed >> self.shift

    def is_set(self, packed: Integers) -> Booleans:
        """Return this flag for each element of `packed`. The field must be in the lowest byte."""
        return (packed.astype(np.uint8) & self.mask).astype(bool)


class RowLayout:
    def __init__(self, vocabulary_size: int, source_count: int) -> None:
        self.source_count = source_count
        word_bits = vocabulary_size.bit_length()

        self.second_last_word = BitField(0, word_bits)
        self.last_word = self.second_last_word.create_next_field(word_bits)

        self.is_distinct = BitField(0, 1)
        """Whether the row adds to its n-gram's adjusted count; see partition_counts.py."""
        self.is_capitalized = self.is_distinct.create_next_field(1)
        self.is_uncased = self.is_capitalized.create_next_field(1)
        """Whether the row's source has unreliable case, so that it gives no truecasing evidence."""
        self.source = self.is_uncased.create_next_field((source_count - 1).bit_length())
        self.word = self.source.create_next_field(word_bits)
        self.third_last_word = self.word.create_next_field(word_bits)
        free_bits = _KEY_BITS - self.third_last_word.shift - word_bits
        self.pair_index = self.third_last_word.create_next_field(min(free_bits, _MAX_FIELD_BITS))
        """Index of the row's pair within its chunk. Four word ids would not fit in a key."""
