import random
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.neural.continuation_scorer import ContinuationScorer, truncate_context
from foreword.neural.distribution import ScoringRequest
from foreword.neural.distribution_cache import InferenceRequest
from foreword.neural.language_model import NeuralLanguageModel
from support.fake_kv_buffers import (
    NEWLINE_TOKEN_ID,
    VOCABULARY_SIZE,
    FakeKvBuffers,
    compute_fake_logits,
)

MAX_BRANCH_TOKENS = 32


def score_sequentially(context, continuation):
    """Return log P(`continuation` | `context`), computed one token at a time without a cache."""
    log_prob = 0
    for index, token in enumerate(continuation):
        branch_start = index - index % MAX_BRANCH_TOKENS
        branch_context = truncate_context(context + continuation[:branch_start], NEWLINE_TOKEN_ID)
        logits = compute_fake_logits(branch_context + continuation[branch_start:index])
        log_prob += logits[token] - np.logaddexp.reduce(logits)
    return log_prob


@given(st.integers(0, 10**6), st.sampled_from([1, 5, 32]))
def test_scores_are_independent_of_earlier_and_cancelled_requests(seed, max_pass_tokens):
    rng = random.Random(seed)
    buffers = FakeKvBuffers()
    scorer = ContinuationScorer(buffers, NEWLINE_TOKEN_ID)
    tokens = []

    def sample_tokens(*lengths):
        return rng.choices(range(VOCABULARY_SIZE), k=rng.choice(lengths))

    for _ in range(5):
        requests = []
        for _ in range(rng.randrange(5)):
            retained_length = max(len(tokens) - rng.choice([0, 0, 3, 500]), 0)
            tokens = tokens[:retained_length] + sample_tokens(0, 1, 4, 90)
            branches = [sample_tokens(0, 1, 2, 4, 6, 70) for _ in range(rng.randrange(7))]
            requests.append((tokens, branches))
        for score_arrays in scorer.iter_scoring_passes(requests, max_pass_tokens):
            if score_arrays is None and rng.random() < 0.03:
                break
        else:
            for (context, branches), scores in zip(requests, score_arrays, strict=True):
                expected = [score_sequentially(context, branch) for branch in branches]
                assert scores == pytest.approx(expected)
    assert max(buffers.pass_token_counts, default=0) <= max_pass_tokens


def test_truncated_context_is_a_suffix_whose_start_rarely_changes():
    contexts = [truncate_context(list(range(length)), NEWLINE_TOKEN_ID) for length in range(1, 600)]
    for length, context in enumerate(contexts, 1):
        assert context == [NEWLINE_TOKEN_ID, *range(length)[1 - len(context) :]]
        assert min(length, 80) < len(context) <= 128
    assert len({context[1] for context in contexts}) < 12


def test_extending_the_context_computes_only_uncached_tokens():
    buffers = FakeKvBuffers()
    scorer = ContinuationScorer(buffers, NEWLINE_TOKEN_ID)
    tokens = [0, 1] * 40
    list(scorer.iter_scoring_passes([(tokens[:60], [[2, 2, 2], [0, 1, 0]])], max_pass_tokens=32))
    buffers.pass_token_counts.clear()
    requests = [(tokens[:end], [[2, 2, 2], [2, 2, 1]]) for end in (64, 68)]
    list(scorer.iter_scoring_passes(requests, max_pass_tokens=32))
    assert buffers.pass_token_counts == [2 + 2 + 4 + 2]


@pytest.fixture(scope="module")
def language_model(converted_model, default_predictor):
    with closing(NeuralLanguageModel(converted_model, default_predictor.model)) as model:
        yield model


def test_correct_continuation_has_the_highest_score(language_model):
    requests = [
        ScoringRequest("", ["There is a dog", "Their is a dog"]),
        ScoringRequest("On Sunday we", [" were going to", " where going to", " wear going to"]),
        ScoringRequest("On Sunday we were going to get", [" off the bus", " of the bus"]),
        ScoringRequest("It rained.\r\n", ["We hid behind it", "We hid be hind it"]),
        ScoringRequest('She asked, "', ["Where are you?", "Were are you?"]),
    ]
    for scores in language_model.score_continuations(requests):
        assert -40 < scores[0] < 0
        assert scores[0] > scores[1:].max() + 2


def test_edge_case_requests_have_finite_scores(language_model):
    continuations = ["", " \ud83d", "<|endoftext|>", " " + "qz7" * 20]
    assert language_model.score_continuations([]) == []
    empty_scores, scores = language_model.score_continuations(
        [ScoringRequest("So", []), ScoringRequest("\0\udc80", continuations)]
    )
    assert len(empty_scores) == 0
    assert scores[0] == 0
    assert np.isfinite(scores).all()
    assert (scores[1:] < -5).all()


def test_scoring_does_not_modify_the_prediction_kv_cache(language_model):
    def compute_quantized_log_probs():
        language_model._contexts.clear()
        request = InferenceRequest("I took my dog to the vet because he had hurt his ", None)
        return language_model.handle_request(request).quantized_log_probs

    compute_quantized_log_probs()
    expected = compute_quantized_log_probs()
    language_model.score_continuations(
        [ScoringRequest("On Sunday we", [" were going to", " where going to"])]
    )
    assert (compute_quantized_log_probs() == expected).all()
