"""The attention key-value cache for the text before the cursor."""

from collections.abc import Sequence
from itertools import chain

from foreword.neural.kv_prefix_tree import KvPrefixTree
from foreword.neural.onnx_session import KvBuffers
from foreword.utils.arrays import Floats

_MAX_PASS_TOKENS = 64
"""Maximum tokens per forward pass. A larger value uses more memory and is barely faster."""


class KvCache:
    """Computes logits, and reuses the cached prefixes of the previous call. Not thread-safe."""

    def __init__(self, buffers: KvBuffers) -> None:
        self.prefix_tree = KvPrefixTree(buffers)
        self.tokens: list[int] = []
        """The last sequence of the most recent `compute_logits` call."""

    def compute_logits(
        self, sequences: Sequence[list[int]], branches: Sequence[Sequence[int]] = ()
    ) -> list[Floats]:
        """Return the next-token logits after each of `sequences`.

        If `branches` is not empty, return those after `sequences[0]` plus each branch instead.
        """
        tree = self.prefix_tree
        reusable_paths = (
            tree.find_path(sequence if branches else sequence[:-1]) for sequence in sequences
        )
        tree.retain_slots(chain.from_iterable(reusable_paths))
        paths = [tree.extend_path(tree.find_path(sequence), sequence) for sequence in sequences]
        self.tokens = sequences[-1]
        output_slots = []
        if branches:
            base_path = paths[0]
            for branch in branches:
                path = base_path + tree.find_path(branch, base_path[-1])
                output_slots.append(tree.extend_path(path, [*sequences[0], *branch])[-1])
        else:
            for path, sequence in zip(paths, sequences, strict=True):
                if path[-1] < tree.computed_slot_count:
                    # Another sequence retained this slot. Logits are not cached, so recompute it.
                    path = tree.extend_path(path[:-1], sequence, is_unindexed=True)
                output_slots.append(path[-1])
        logits_by_slot: dict[int, Floats] = {}
        while tree.has_pending_slots:
            logits_by_slot |= tree.run_forward_pass(_MAX_PASS_TOKENS, output_slots)
        return [logits_by_slot[slot] for slot in output_slots]
