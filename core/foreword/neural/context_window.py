"""Selection of the model's context window, and background prefill of the next window.

Moving the window's start invalidates the KV cache, so the start must move rarely. It must also be a
function of the text alone, or results would depend on earlier requests. The start is therefore the
offset with the minimum hash in the permitted range, as in winnowing (Schleimer et al., 2003).
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from foreword.neural.kv_cache import KvCache
from foreword.neural.model_files import MAX_SEQUENCE_TOKENS
from foreword.neural.word_probabilities import MAX_GROUP_SPLITS, MAX_TOKEN_DEPTH
from foreword.utils.arrays import Floats

PRIMING_PROMPT = """\
I have been meaning to write about this for a while, but life got in the way.
The council said on Tuesday that the bridge would stay closed until the spring.
Can't wait for the weekend, it's going to be so much fun
"We just didn't play well enough," the coach said.
Thanks for your message.
I will call you when I get home.
Can you send me the address, please?
What are we having for dinner tonight?
I don't think I can make it on Friday.
That sounds good to me.
"""
PROMPT_DECAY_TOKENS = 64
"""Text length over which the weight of PRIMING_PROMPT decays linearly to 0."""
MIN_WINDOW_TOKENS = 256
MAX_WINDOW_TOKENS = MAX_SEQUENCE_TOKENS - 1 - MAX_GROUP_SPLITS * MAX_TOKEN_DEPTH

_INITIAL_PROMPT_WEIGHT = 0.6
_PREFILL_LOOKAHEAD_TOKENS = 64
"""Prefill of the next window begins this many tokens before the window's start moves."""
_MAX_PREFILL_LAG_TOKENS = 6
"""Maximum number of tokens by which the prefilled window may lag behind the text."""
_HASH_MODULUS = 2**31 - 1


def compute_prompt_weight(token_count: int) -> float:
    """Return the interpolation weight of the primed distribution after `token_count` tokens."""
    return _INITIAL_PROMPT_WEIGHT * max(1 - token_count / PROMPT_DECAY_TOKENS, 0)


def select_windows(tokens: list[int], newline_token: int) -> tuple[list[int], list[int] | None]:
    """Return the current window of `tokens`, and the next window if the start will move soon."""

    def slice_window(start: int) -> list[int]:
        # A newline replaces the start-of-document token, which biases the model to textbook prose.
        return [newline_token, *tokens[start:]]

    if len(tokens) + _PREFILL_LOOKAHEAD_TOKENS <= MAX_WINDOW_TOKENS:
        return slice_window(0), None
    ids = np.array(tokens, np.int64)
    trigram_keys = (ids[:-2] * 48_271 + ids[1:-1] * 69_621 + ids[2:] * 16_807 + 1) % _HASH_MODULUS
    hashes = trigram_keys * trigram_keys % _HASH_MODULUS * trigram_keys % _HASH_MODULUS

    def find_window_start(token_count: int) -> int:
        min_start = token_count - MAX_WINDOW_TOKENS
        if min_start <= 0:
            return 0
        return min_start + int(hashes[min_start : token_count - MIN_WINDOW_TOKENS].argmin())

    current_start = find_window_start(len(tokens))
    future_starts = (
        find_window_start(len(tokens) + added_count)
        for added_count in range(1, _PREFILL_LOOKAHEAD_TOKENS)
    )
    next_start = next((start for start in future_starts if start != current_start), None)
    return slice_window(current_start), slice_window(next_start) if next_start else None


def get_common_prefix_length(first: list[int], second: list[int]) -> int:
    length = min(len(first), len(second))
    if first[:length] == second[:length]:
        return length
    return next(index for index in range(length) if first[index] != second[index])


class SlidingWindow:
    """Double-buffered KV caches: one serves requests, and a thread prefills the other."""

    def __init__(
        self, create_cache: Callable[[], KvCache], newline_token: int, prompt_tokens: list[int]
    ) -> None:
        self._newline_token = newline_token
        self._active_cache = create_cache()
        self._standby_cache = create_cache()
        self._standby_tokens: list[int] = []
        """The tokens in the standby cache once `_prefill_future` is done."""
        self._executor = ThreadPoolExecutor(1)
        self._prefill_future: Future[list[Floats]] | None = None
        prompt = [newline_token, *prompt_tokens]
        self._active_cache.compute_logits([prompt])
        self._prompt_snapshot = self._active_cache.prefix_tree.create_snapshot(prompt)

    def compute_logits(
        self, tokens: list[int], branches: Sequence[Sequence[int]] = ()
    ) -> list[Floats]:
        """Return rows of next-token logits. The last row is for the window of `tokens`.

        If `tokens` is shorter than PROMPT_DECAY_TOKENS, a row for the prompt followed by `tokens`
        comes first. If `branches` is not empty, return one row for each branch instead.
        """
        window, next_window = select_windows(tokens, self._newline_token)
        standby_match_length = get_common_prefix_length(self._standby_tokens, window)
        active_match_length = get_common_prefix_length(self._active_cache.tokens, window)
        if standby_match_length > active_match_length + _MAX_PREFILL_LAG_TOKENS:
            if self._prefill_future:
                self._prefill_future.result()
            self._active_cache, self._standby_cache = self._standby_cache, self._active_cache
            self._standby_tokens = list(self._standby_cache.tokens)
        sequences = [window]
        if len(tokens) < PROMPT_DECAY_TOKENS:
            self._active_cache.prefix_tree.restore_snapshot(self._prompt_snapshot)
            sequences.insert(0, self._prompt_snapshot.tokens + tokens)
        logits = self._active_cache.compute_logits(sequences, branches)
        if next_window and (self._prefill_future is None or self._prefill_future.done()):
            prefilled_length = get_common_prefix_length(self._standby_tokens, next_window)
            if len(next_window) > prefilled_length + _MAX_PREFILL_LAG_TOKENS:
                self._standby_tokens = next_window
                self._prefill_future = self._executor.submit(
                    self._standby_cache.compute_logits, [next_window]
                )
        return logits

    def close(self) -> None:
        self._executor.shutdown()
