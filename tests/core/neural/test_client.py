from contextlib import closing

import pytest

from foreword.engine.neural_client import NeuralModelClient
from foreword.neural.distribution import ScoringRequest
from support.fake_frontend import FakeEventLoop

SINGLE_PASS_REQUEST = ScoringRequest("On Sunday we", [" were going to", " where going to"])
MULTI_PASS_REQUEST = ScoringRequest(
    "It rained all day, and we stayed in. " * 8 + "We", [" wear sad", " were sad"]
)


@pytest.fixture
def event_loop():
    return FakeEventLoop()


@pytest.fixture
def client(converted_model, default_predictor, event_loop):
    ngram_model_path = default_predictor.model.path
    with closing(NeuralModelClient(converted_model, ngram_model_path, event_loop)) as client:
        yield client


def test_uncancelled_scoring_runs_in_fifo_order_after_distribution_requests(client, event_loop):
    events = []
    client.distribution_updated.connect(lambda: events.append("distribution"))

    def request_scores(label, *requests):
        def record_top_indices(score_arrays):
            events.append((label, [scores.argmax() for scores in score_arrays]))

        return client.request_scores(requests, record_top_indices)

    request_scores("before loading", SINGLE_PASS_REQUEST)
    request_scores("cancelled while queued", SINGLE_PASS_REQUEST).cancel()
    client.clear_pending_requests()
    event_loop.run_until(lambda: events)
    request_scores("multi-pass", MULTI_PASS_REQUEST, SINGLE_PASS_REQUEST)
    client.get_distribution("Thank you for the ")
    event_loop.run_until(lambda: client.is_idle)
    request_scores("cancelled during its only pass", SINGLE_PASS_REQUEST).cancel()
    request_scores("empty")
    event_loop.run_until(lambda: client.is_idle)
    request_scores("cancelled between passes", MULTI_PASS_REQUEST).cancel()
    request_scores("last", SINGLE_PASS_REQUEST)
    event_loop.run_until(lambda: client.is_idle)
    assert events == [
        ("before loading", [0]),
        "distribution",
        ("multi-pass", [1, 0]),
        ("empty", []),
        ("last", [0]),
    ]


def test_scoring_time_is_excluded_from_inference_latency(client, event_loop):
    responses = []
    errors = []
    text = "We"
    client.failed.connect(errors.append)
    event_loop.run_until(lambda: client.is_idle)
    for index in range(23):
        text += " go"
        client.request_scores([ScoringRequest("", ["We"])], responses.append)
        client.get_distribution(text)
        event_loop.advance_time(5)
        event_loop.run_until(lambda index=index: errors or len(responses) > index)
        event_loop.run_until(lambda: errors or client.is_idle)
        assert not errors
    client.close()
    client.request_scores([SINGLE_PASS_REQUEST], responses.append).cancel()
