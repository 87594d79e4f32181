import random
import threading

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foreword.neural.context_window import (
    MAX_WINDOW_TOKENS,
    MIN_WINDOW_TOKENS,
    PROMPT_DECAY_TOKENS,
    SlidingWindow,
    compute_prompt_weight,
    select_windows,
)
from foreword.neural.kv_cache import KvCache
from foreword.neural.model_files import MAX_SEQUENCE_TOKENS
from foreword.neural.word_probabilities import MAX_GROUP_SPLITS, MAX_TOKEN_DEPTH
from support.fake_kv_buffers import NEWLINE_TOKEN_ID, FakeKvBuffers, compute_fake_logits

PROMPT_TOKENS = [1, 2, 1, NEWLINE_TOKEN_ID] * 10


def generate_tokens(seed, token_count, vocabulary_size=5000):
    return random.Random(seed).choices(range(10, 10 + vocabulary_size), k=token_count)


def select_current_window(tokens):
    current_window, _next_window = select_windows(tokens, NEWLINE_TOKEN_ID)
    return current_window


@given(st.integers(0, 99), st.integers(0, 2000), st.sampled_from([1, 3, 5000]))
def test_window_is_a_suffix_independent_of_earlier_tokens(seed, token_count, vocabulary_size):
    tokens = generate_tokens(seed, token_count, vocabulary_size)
    window = select_current_window(tokens)
    if token_count <= MAX_WINDOW_TOKENS:
        assert window == [NEWLINE_TOKEN_ID, *tokens]
    else:
        assert MIN_WINDOW_TOKENS <= len(window) - 1 <= MAX_WINDOW_TOKENS
        assert window[1:] == tokens[1 - len(window) :]
        assert select_current_window([1, 2, 3, *tokens[-MAX_WINDOW_TOKENS:]]) == window


class RecordingKvBuffers(FakeKvBuffers):
    """Appends the token count of each main-thread forward pass to `blocking_pass_sizes`."""

    def __init__(self, blocking_pass_sizes):
        super().__init__()
        self._blocking_pass_sizes = blocking_pass_sizes

    def run_forward_pass(self, tokens, attention_mask, output_rows):
        if threading.current_thread() is threading.main_thread():
            self._blocking_pass_sizes.append(len(tokens))
        return super().run_forward_pass(tokens, attention_mask, output_rows)


def create_window(blocking_pass_sizes):
    def create_cache():
        return KvCache(RecordingKvBuffers(blocking_pass_sizes)(MAX_SEQUENCE_TOKENS))

    return SlidingWindow(create_cache, NEWLINE_TOKEN_ID, PROMPT_TOKENS)


def test_moving_the_window_rarely_causes_a_large_blocking_pass():
    blocking_pass_sizes = []
    tokens = generate_tokens(1, 4000)
    window = create_window(blocking_pass_sizes)
    for length in range(1, len(tokens), 2):
        expected = compute_fake_logits(select_current_window(tokens[:length]))
        assert (window.compute_logits(tokens[:length])[-1] == expected).all()
        if window._prefill_future:
            # At real typing speeds, the prefill completes before the next request.
            window._prefill_future.result()
    window.close()
    assert sum(size > 10 for size in blocking_pass_sizes) <= len(blocking_pass_sizes) / 200


@given(st.integers(0, 10**6))
def test_logits_are_independent_of_earlier_requests(seed):
    rng = random.Random(seed)
    tokens = []
    window = create_window([])

    def sample_tokens(*lengths):
        return rng.choices([NEWLINE_TOKEN_ID, 1, 2], k=rng.choice(lengths))

    for _ in range(12):
        tokens = tokens[: max(len(tokens) - rng.choice([0, 0, 1, 3, 900]), 0)]
        tokens += sample_tokens(0, 0, 1, 1, 3, 30, 480)
        sequences = [select_current_window(tokens)]
        if len(tokens) < PROMPT_DECAY_TOKENS:
            sequences.insert(0, [NEWLINE_TOKEN_ID, *PROMPT_TOKENS, *tokens])
        branch_count = rng.randint(0, MAX_GROUP_SPLITS)
        branches = [sample_tokens(1, 2, MAX_TOKEN_DEPTH) for _ in range(branch_count)]
        expected_inputs = [sequences[0] + branch for branch in branches] or sequences
        assert np.array_equal(
            window.compute_logits(tokens, branches), list(map(compute_fake_logits, expected_inputs))
        )
    window.close()


def test_prompt_is_encoded_once_and_its_weight_decays_to_zero():
    blocking_pass_sizes = []
    window = create_window(blocking_pass_sizes)
    window.compute_logits(generate_tokens(1, 300))
    blocking_pass_sizes.clear()
    window.compute_logits([7, 8])
    assert blocking_pass_sizes == [4]
    weights = [
        compute_prompt_weight(token_count)
        for token_count in (0, 1, PROMPT_DECAY_TOKENS - 1, PROMPT_DECAY_TOKENS, 900)
    ]
    assert weights[0] > weights[1] > weights[2] > weights[3] == weights[4] == 0
