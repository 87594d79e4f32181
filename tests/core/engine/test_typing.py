import asyncio

import pytest

from foreword.engine.engine import Engine
from foreword.engine.input_context import SurroundingText
from foreword.engine.neural_controller import NeuralModelState
from foreword.storage import paths
from foreword.user_dictionary.store import EntryStatus, UserDictionary
from support.fake_frontend import FakeTextField

CONTEXT_TEXT = "I took my dog to the vet because he had hurt his"


@pytest.mark.parametrize(
    ("initial_text", "word", "keys", "expected_text"),
    [
        ("**very impor", "important", "** so", "**very important** so|"),
        ("a *very impor", "important", "*,", "a *very important*, |"),
        ("_very impor", "important", "_", "_very important_ |"),
        ("~~very impor", "important", "~~", "~~very important~~ |"),
        ("`very impor", "important", "`", "`very important` |"),
        ("**a** very impor", "important", "**b", "**a** very important **b|"),
        ("* very impor", "important", "*b", "* very important *b|"),
        ('5" is "very impor', "important", '"', '5" is "very important" |'),
        ("[the docu", "document", "](url)", "[the document](url)|"),
        ("[the docu", "document", "] (so)", "[the document] (so)|"),
        ("abou", "about", ".5 mm", "about .5 mm|"),
        ("abou", "about", ". 5 mm", "about. 5 mm|"),
        ("examp", "example", ".com", "example.com|"),
        ("examp", "example", ".org/a.b c", "example.org/a.b c|"),
        ("examp", "example", ".com. So", "example.com. So|"),
        ("examp", "example", ".co.uk is", "example.co.uk is|"),
        ("examp", "example", ".de is", "example.de is|"),
        ("examp", "example", ".smith@x", "example.smith@x|"),
        ("repor", "report", ".pdf", "report.pdf|"),
        ("examp", "example", ".come in", "example. come in|"),
        ("examp", "example", ".can we", "example. can we|"),
        ("examp", "example", ".Com", "example. Com|"),
        ("examp", "example", ". com", "example. com|"),
        ("examp", "example", ".\bcome", "example.come|"),
        ("examp", "example", ".\bcom", "example.com|"),
        ("examp", "example", ".com\b\bat", "example. cat|"),
        ("examp", "example", ". com\b", "example. co|"),
        ("examp", "example", ".the\b", "example. th|"),
    ],
)
def test_keys_after_commit_adjust_auto_space(text_field, initial_text, word, keys, expected_text):
    text_field.type_text(initial_text)
    text_field.commit_candidate(word)
    text_field.type_text(keys)
    assert text_field.text_with_cursor == expected_text


def test_word_and_phrase_commits_combine_with_typed_text(text_field):
    text_field.type_text("Sooner rather th")
    assert text_field.trigger_action("best")
    text_field.type_text("later. i am looking forw")
    assert text_field.trigger_action("phrase")
    text_field.type_text("it")
    assert text_field.text_with_cursor == "Sooner rather than later. i am looking forward to it|"


@pytest.mark.parametrize("cursor_offsets", [[], [0, 9], [8, 9]])
def test_commit_preserves_existing_word_after_cursor(engine, cursor_offsets):
    field = FakeTextField(engine, "it's a |cat, a cat")
    field.type_text("bi")
    for offset in cursor_offsets:
        field.move_cursor(offset)
    field.commit_candidate("big")
    assert field.text_with_cursor == "it's a big |cat, a cat"


def test_digit_binding_commits_candidate_only_inside_word(text_field):
    for key in "at 10:15 rather th1":
        if not (key == "1" and text_field.trigger_action("chip 1", is_character=True)):
            text_field.type_text(key)
    assert text_field.text_with_cursor == "at 10:15 rather than |"


def test_text_expansion_replaces_whole_abbreviation(engine, text_field):
    engine.model_manager.user_dictionary.set_expansion(":ty", "thank you")
    text_field.type_text("So (:ty")
    text_field.trigger_action("best")
    assert text_field.text_with_cursor == "So (thank you |"


def test_hover_defers_candidate_update(engine, text_field, build_model_file):
    model_path = build_model_file("Rather purple walruses came.\n")
    engine.model_manager.registry.directory.mkdir()
    name = engine.model_manager.registry.install_model(model_path, "Small")
    text_field.type_text("rather ")
    initial_candidates = text_field.candidates
    text_field.input_context.set_hover(is_hovered=True, slot=1)
    engine.model_manager.select_model(name)
    assert text_field.candidates == initial_candidates
    text_field.input_context.set_hover(is_hovered=False)
    assert text_field.candidates[0] == "purple"


def test_blocking_from_any_connection_removes_candidate_during_hover(engine, text_field):
    text_field.type_text("rather ")
    text_field.input_context.set_hover(is_hovered=True, slot=0)
    engine.model_manager.set_word_status("than", EntryStatus.BLOCKED)
    assert "than" not in text_field.candidates.values()
    first_candidate = text_field.candidates[0]
    external_dictionary = UserDictionary(paths.get_user_dictionary_path())
    external_dictionary.set_word_status(first_candidate, EntryStatus.BLOCKED)
    external_dictionary.close()
    text_field.move_cursor(text_field.cursor_offset)
    engine.loop.advance_time(0)
    assert first_candidate not in text_field.candidates.values()


def test_input_contexts_share_settings_but_not_document_cache(engine):
    first = FakeTextField(engine, "We met Okonkwo. Oko|")
    second = FakeTextField(engine, "We met Ann. Oko|")
    assert "Okonkwo" in first.candidates.values()
    assert "Okonkwo" not in second.candidates.values()
    engine.settings.apply_values(candidate_count=2, phrases_enabled=False)
    assert len(first.candidates) <= 2
    assert len(second.candidates) <= 2
    second.input_context.close()
    engine.settings.apply_values(candidate_count=1)
    assert (len(first.candidates), len(second.candidates)) == (1, 2)


def test_engine_runs_on_asyncio_event_loop():
    async def commit_best_candidate():
        engine = Engine(asyncio.get_running_loop())
        input_context = engine.create_input_context()
        candidates = input_context.update_cursor(SurroundingText("Sooner rather than late"))
        edit = input_context.commit_candidate(candidates.best_slot)
        engine.close()
        return edit

    assert asyncio.run(commit_best_candidate()).text == "later "


def test_closing_engine_discards_pending_callbacks(engine, text_field, monkeypatch):
    """A pending callback would fail on a closed file, and the fallback would reopen the model."""
    text_field.type_text("We met. Sooner rather than late")
    engine.close()
    late_calls = []
    monkeypatch.setattr(engine.model_selection, "call_with_fallback", late_calls.append)
    engine.loop.advance_time(60)
    assert late_calls == []


@pytest.fixture
def neural_text_field(installed_model, engine):
    """A text field that contains CONTEXT_TEXT, in an engine whose neural model is running."""
    # Phrase prediction would request the next word's distribution in advance.
    engine.settings.apply_values(phrases_enabled=False)
    engine.warm_up_models()
    engine.loop.run_until(lambda: engine.neural_controller.state == NeuralModelState.ON)
    return FakeTextField(engine, f"{CONTEXT_TEXT}|")


def wait_until_client_idle(engine):
    engine.loop.run_until(lambda: engine.neural_controller.client.is_idle)


def test_neural_ranking_replaces_candidates_only_within_reaction_time(engine, neural_text_field):
    wait_until_client_idle(engine)
    neural_text_field.type_text(" ")
    initial_candidates = neural_text_field.candidates
    wait_until_client_idle(engine)
    assert neural_text_field.candidates != initial_candidates
    engine.loop.advance_time(0.03)
    neural_text_field.type_text("leg and ")
    initial_candidates = neural_text_field.candidates
    engine.loop.advance_time(0.11)
    wait_until_client_idle(engine)
    assert neural_text_field.candidates == initial_candidates


def test_distribution_update_replaces_candidates_only_within_reaction_time(
    engine, neural_text_field
):
    for is_late in (True, False):
        # The first line differs, so that the second iteration misses the distribution cache.
        first_line = "Hello." if is_late else ""
        field = FakeTextField(engine, f"{first_line}\nThe animal with one hump is the |")
        wait_until_client_idle(engine)
        field.type_text("drom")
        initial_candidates = field.candidates
        engine.loop.advance_time(0.11 if is_late else 0)
        wait_until_client_idle(engine)
        assert (field.candidates == initial_candidates) == is_late


def test_only_active_input_context_requests_distributions(engine, neural_text_field, monkeypatch):
    active_field = FakeTextField(engine, "Four score and |")
    wait_until_client_idle(engine)
    client = engine.neural_controller.client
    get_distribution = client.get_distribution
    requested_texts = []

    def record_request(preceding_text, *arguments):
        requested_texts.append(preceding_text)
        return get_distribution(preceding_text, *arguments)

    monkeypatch.setattr(client, "get_distribution", record_request)
    active_field.type_text("seven ")
    engine.settings.apply_values(candidate_count=4)
    wait_until_client_idle(engine)
    assert requested_texts
    assert all(text.startswith("Four") for text in requested_texts)
