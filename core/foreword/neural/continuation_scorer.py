"""Log-probabilities of continuations with common prefixes, computed as branches of one tree.

The fixed cost of a forward pass equals that of seven tokens, so requests are batched into passes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from foreword.neural.kv_prefix_tree import KvPrefixTree
from foreword.neural.onnx_session import KvBuffers
from foreword.utils.arrays import Floats

_KV_SLOT_COUNT = 192
"""Capacity of the KV cache, in tokens. Each slot takes 46 kB in the small model."""
_MAX_CONTEXT_TOKENS = 127
_CONTEXT_STRIDE_TOKENS = 48
"""The context's start moves in multiples of this, because each move invalidates the KV cache."""
_MAX_BRANCH_TOKENS = 32


class _ScoredBranch(NamedTuple):
    context: list[int]
    tokens: list[int]
    score: Floats
    """A view of shape (1,) into a result array, which accumulates the tokens' log-probabilities."""


def truncate_context(tokens: list[int], newline_token: int) -> list[int]:
    """Return `newline_token` and a suffix of `tokens` of at most _MAX_CONTEXT_TOKENS."""
    excess_count = max(len(tokens) - _MAX_CONTEXT_TOKENS, 0)
    return [newline_token, *tokens[excess_count + -excess_count % _CONTEXT_STRIDE_TOKENS :]]


class ContinuationScorer:
    """Computes log P(continuation | context) for token sequences, in a KV cache of its own."""

    def __init__(self, create_buffers: Callable[[int], KvBuffers], newline_token: int) -> None:
        self._newline_token = newline_token
        self._tree = KvPrefixTree(create_buffers(_KV_SLOT_COUNT))
        self._targets_by_slot: defaultdict[int, list[tuple[int, Floats]]] = defaultdict(list)
        """For each pending slot, the next tokens to score, each with its score accumulator."""

    def iter_scoring_passes(
        self, requests: Iterable[tuple[list[int], list[list[int]]]], max_pass_tokens: int
    ) -> Iterator[list[Floats] | None]:
        """Yield None between forward passes, and finally one score array for each request.

        Each request is a context and its continuations. A pass has at most `max_pass_tokens`.
        """
        results: list[Floats] = []
        # Discard the pending slots that an abandoned call may have left.
        self._tree.retain_slots(range(self._tree.computed_slot_count))
        is_first_pass = True
        for _ in self._schedule_batches(_iter_branches(requests, results, self._newline_token)):
            while self._tree.has_pending_slots:
                if not is_first_pass:
                    yield None
                self._run_forward_pass(max_pass_tokens)
                is_first_pass = False
        yield results

    def _schedule_batches(self, branches: Iterable[_ScoredBranch]) -> Iterator[None]:
        """Add `branches` to the tree, and yield whenever its pending slots must be computed."""
        for index, branch in enumerate(branches):
            if index == 0 or not self._schedule_branch(branch):
                yield
                self._tree.retain_slots(self._tree.find_path(branch.context[:-1]))
                self._targets_by_slot.clear()
                self._schedule_branch(branch)
        yield

    def _schedule_branch(self, branch: _ScoredBranch) -> bool:
        """Add `branch` to the tree. Return False if there are too few free slots."""
        context, tokens, score = branch
        tree = self._tree
        sequence = context + tokens[:-1]  # The logits after the last token are not needed.
        path = tree.find_path(sequence)
        for depth in range(len(context) - 1, len(path)):
            if path[depth] < tree.computed_slot_count:
                # Logits are not cached, so this token must be recomputed in a new slot.
                del path[depth:]
                break
        if len(sequence) - len(path) > tree.free_slot_count:
            return False
        slots = tree.extend_path(path, sequence)[-len(tokens) :]
        for slot, token in zip(slots, tokens, strict=True):
            self._targets_by_slot[slot].append((token, score))
        return True

    def _run_forward_pass(self, max_tokens: int) -> None:
        for slot, logits in self._tree.run_forward_pass(max_tokens, self._targets_by_slot).items():
            logits -= logits.max()
            log_normalizer = np.log(np.exp(logits).sum())
            for token, score in self._targets_by_slot.pop(slot):
                score += logits[token] - log_normalizer


def _iter_branches(
    requests: Iterable[tuple[list[int], list[list[int]]]], results: list[Floats], newline_token: int
) -> Iterator[_ScoredBranch]:
    """Yield the branches of `requests`, and append an array of zeros to `results` for each request.

    A continuation that is longer than _MAX_BRANCH_TOKENS is split into several branches.
    """
    for preceding_tokens, continuations in requests:
        scores = np.zeros(len(continuations))
        results.append(scores)
        for index, tokens in enumerate(continuations):
            for start in range(0, len(tokens), _MAX_BRANCH_TOKENS):
                branch_tokens = tokens[start : start + _MAX_BRANCH_TOKENS]
                context = truncate_context(preceding_tokens + tokens[:start], newline_token)
                yield _ScoredBranch(context, branch_tokens, scores[index : index + 1])
