"""A fake transformer whose logits expose any error in its input tokens or attention mask."""

import zlib

import numpy as np

VOCABULARY_SIZE = 3
NEWLINE_TOKEN_ID = 198


def compute_fake_logits(token_ids):
    """Return VOCABULARY_SIZE logits derived from a CRC-32, so that they depend on every token."""
    checksum = zlib.crc32(str(token_ids).encode())
    return np.frombuffer(checksum.to_bytes(4), np.uint8)[:VOCABULARY_SIZE] / 50


class FakeKvBuffers:
    """A fake `KvBuffers` that stores a token id and its position in each slot."""

    def __init__(self):
        self.pass_token_counts = []

    def __call__(self, slot_count):
        """Allocate `slot_count` slots and return self, so that an instance acts as a factory."""
        self.slot_count = slot_count
        self._slot_contents = np.zeros((slot_count, 2), int)
        return self

    def run_forward_pass(self, tokens, attention_mask, output_rows):
        """Return logits of shape (len(output_rows), VOCABULARY_SIZE).

        `attention_mask` has shape (len(tokens), used slot count).
        """
        self.pass_token_counts.append(len(tokens))
        start = attention_mask.shape[1] - len(tokens)
        positions = attention_mask.sum(axis=1) - 1 if start else range(len(tokens))
        self._slot_contents[start : attention_mask.shape[1]] = list(
            zip(tokens, positions, strict=True)
        )
        sequences = [
            self._slot_contents[np.flatnonzero(attention_mask[row])].T.tolist()
            for row in output_rows
        ]
        assert all(positions == list(range(len(positions))) for _, positions in sequences)
        return np.array([compute_fake_logits(token_ids) for token_ids, _ in sequences])

    def copy_slot(self, source, target):
        self._slot_contents[target] = self._slot_contents[source]

    def read_slots(self, slots):
        return self._slot_contents[slots]

    def write_slots(self, contents):
        self._slot_contents[: len(contents)] = contents
