import random

import pytest

from foreword.prediction.pipeline import PredictionPipeline
from foreword.user_dictionary.store import EntryStatus
from support.fake_frontend import FakeTextField

SAMPLE_TEXT = (
    "The colour of the water was extraordinary. We saw the water, and Zorblat saw the watr too.\n"
)


@pytest.fixture
def ranked_prefixes(monkeypatch):
    """The prefix of each call to `predict_words`, which runs only on a ranking cache miss."""
    prefixes = []
    predict_words = PredictionPipeline.predict_words

    def record_call(self, cursor_context, prediction_context, limit):
        prefixes.append(cursor_context.prefix)
        return predict_words(self, cursor_context, prediction_context, limit)

    monkeypatch.setattr(PredictionPipeline, "predict_words", record_call)
    return prefixes


def run_prefetch(engine):
    engine.loop.advance_time(0.02)


def test_probable_keystroke_hits_prefetched_ranking(engine, text_field, ranked_prefixes):
    engine.settings.apply_values(phrases_enabled=False)
    text_field.type_text("It was an extraor")

    def type_predicted_letter():
        text_field.type_text(text_field.input_context.candidates.ghost_text[0])

    def commit_best_candidate():
        text_field.trigger_action("best")

    for send_input in (type_predicted_letter, commit_best_candidate, type_predicted_letter):
        run_prefetch(engine)
        ranked_prefixes.clear()
        send_input()
        assert ranked_prefixes == []
    text_field.type_text("q")
    assert ranked_prefixes == [text_field.text.split()[-1]]


@pytest.mark.parametrize("seed", range(3))
def test_prefetch_does_not_change_candidates(engine, seed):
    engine.settings.apply_values(learning_enabled=False)
    rng = random.Random(seed)
    keys = [key + "\b" if rng.random() < 0.1 else key for key in SAMPLE_TEXT * 2]
    candidate_histories = []
    for is_prefetch_enabled in (False, True):
        field = FakeTextField(engine)
        candidate_histories.append([])
        for key in "".join(keys):
            field.type_text(key)
            if is_prefetch_enabled and rng.random() < 0.8:
                run_prefetch(engine)
            candidate_histories[-1].append(field.candidates)
        field.input_context.close()
    assert candidate_histories[0] == candidate_histories[1]


def test_word_blocked_after_prefetch_is_not_suggested(engine, text_field):
    text_field.type_text("It was an extraor")
    run_prefetch(engine)
    engine.model_manager.set_word_status("extraordinary", EntryStatus.BLOCKED)
    text_field.type_text("d")
    assert text_field.candidates and "extraordinary" not in text_field.candidates.values()
