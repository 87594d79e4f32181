"""A prefix tree of token sequences, stored in the model's attention key-value cache.

Each token is computed once, into one slot, with an attention mask that exposes only its ancestors.
"""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from foreword.neural.onnx_session import KvBuffers
from foreword.utils.arrays import Floats

NO_PARENT = -1


class KvSnapshot(NamedTuple):
    """A token sequence and a copy of its computed keys and values."""

    tokens: list[int]
    kv_tensors: Floats


class KvPrefixTree:
    """Assigns a KV slot to each tree node. A path is a list of slots. Not thread-safe."""

    def __init__(self, buffers: KvBuffers) -> None:
        self._buffers = buffers
        self._edges: list[tuple[int, int]] = []
        """The parent slot and the token of each slot."""
        self._slots_by_edge: dict[tuple[int, int], int] = {}
        self._attention_mask = np.zeros((buffers.slot_count, buffers.slot_count), bool)
        self.computed_slot_count = 0
        """Slots with this index or a higher one are pending: allocated, but not yet computed."""

    @property
    def free_slot_count(self) -> int:
        return self._buffers.slot_count - len(self._edges)

    @property
    def has_pending_slots(self) -> bool:
        return self.computed_slot_count < len(self._edges)

    def find_path(self, tokens: Iterable[int], parent: int = NO_PARENT) -> list[int]:
        """Return the slots of the longest prefix of `tokens` that exists below `parent`."""
        path = []
        slots_by_edge = self._slots_by_edge
        for token in tokens:
            if (parent := slots_by_edge.get((parent, token), NO_PARENT)) == NO_PARENT:
                break
            path.append(parent)
        return path

    def extend_path(
        self, path: list[int], tokens: Sequence[int], is_unindexed: bool = False
    ) -> list[int]:
        """Append pending slots for `tokens[len(path):]` to `path`, and return `path`.

        If `is_unindexed` is True, `find_path` does not find the new slots.
        """
        for token in tokens[len(path) :]:
            parent = path[-1] if path else NO_PARENT
            path.append(self._allocate_slot(parent, token, is_unindexed))
        return path

    def retain_slots(self, slots: Iterable[int]) -> None:
        """Compact the tree to the computed slots in `slots`, which must include their ancestors."""
        retained = sorted(slot for slot in set(slots) if slot < self.computed_slot_count)
        first_gap = next(
            (index for index, slot in enumerate(retained) if slot != index), len(retained)
        )
        moved_edges = {slot: self._edges[slot] for slot in retained[first_gap:]}
        for slot, edge in enumerate(self._edges[first_gap:], first_gap):
            if self._slots_by_edge.get(edge) == slot:
                del self._slots_by_edge[edge]
        del self._edges[first_gap:]
        new_slots = {slot: new_slot for new_slot, slot in enumerate(moved_edges, first_gap)}
        for slot, (parent, token) in moved_edges.items():
            self._allocate_slot(new_slots.get(parent, parent), token)
            self._buffers.copy_slot(slot, new_slots[slot])
        self.computed_slot_count = len(retained)

    def run_forward_pass(self, max_tokens: int, output_slots: Container[int]) -> dict[int, Floats]:
        """Compute up to `max_tokens` pending slots. Return logits for those in `output_slots`."""
        mask = self._attention_mask
        start = self.computed_slot_count
        end = min(start + max_tokens, len(self._edges))
        if start == 0:
            # ONNX Runtime ignores position ids in a pass from slot 0, so that pass cannot branch.
            end = next((slot for slot in range(end) if not mask[slot, : slot + 1].all()), end)
        tokens = [token for _, token in self._edges[start:end]]
        slots = [slot for slot in range(start, end) if slot in output_slots]
        output_indices = [slot - start for slot in slots]
        logits = self._buffers.run_forward_pass(tokens, mask[start:end, :end], output_indices)
        self.computed_slot_count = end
        return dict(zip(slots, logits, strict=True))

    def create_snapshot(self, tokens: list[int]) -> KvSnapshot:
        """Return a snapshot of `tokens`, whose slots must already be computed."""
        return KvSnapshot(tokens, self._buffers.read_slots(self.find_path(tokens)))

    def restore_snapshot(self, snapshot: KvSnapshot) -> None:
        """Replace the tree's contents with `snapshot`, unless the tree already contains it."""
        if len(self.find_path(snapshot.tokens)) < len(snapshot.tokens):
            self.retain_slots(())
            self._buffers.write_slots(snapshot.kv_tensors)
            self.computed_slot_count = len(self.extend_path([], snapshot.tokens))

    def _allocate_slot(self, parent: int, token: int, is_unindexed: bool = False) -> int:
        """Append a pending slot for `token` as a child of `parent`, and return its index."""
        slot = len(self._edges)
        self._edges.append((parent, token))
        if not is_unindexed:
            self._slots_by_edge[parent, token] = slot
        self._attention_mask[slot] = False if parent == NO_PARENT else self._attention_mask[parent]
        self._attention_mask[slot, slot] = True
        return slot
