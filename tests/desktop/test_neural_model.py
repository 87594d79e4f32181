import time

import psutil
import pytest
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from foreword.concurrency.progress import ignore_progress
from foreword.engine import candidate_list, neural_client
from foreword.engine.neural_controller import NeuralModelState
from foreword.neural.install import get_remaining_download_bytes, install_model
from foreword.neural.model_files import TENSORS_FILENAME, is_installed
from foreword.neural.model_specs import MODEL_SPECS, SMALL_SPEC
from foreword.training.options import Options
from foreword_desktop.proofreading.review_bar import ReviewBar
from foreword_desktop.settings.dialog import SettingsDialog
from foreword_desktop.settings.neural_page import NeuralModelPage
from support.corpora import suggest_words
from support.editor_driver import click_button
from support.platforms import skip_on_wine
from support.processes import get_cpu_seconds
from support.tiny_model import PREDICTED_WORDS

CONTEXT_TEXT = "I took my dog to the vet because he had hurt his"


def run_event_loop(milliseconds):
    """Process events for `milliseconds`. QTest.qWait would block the listener thread on the GIL."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def process_events_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "condition is still false after 60 s"
        run_event_loop(5)


def wait_for_state(driver, state):
    process_events_until(lambda: driver.services.neural_controller.state == state)
    button = driver.window.status_bar.neural_button
    assert button.text() == state.value
    assert button.isVisible() == (state != NeuralModelState.OFF)


def wait_until_client_idle(driver):
    process_events_until(lambda: driver.services.neural_controller.client.is_idle)


def get_neural_candidates(driver, text):
    """Return the candidates for `text`, ranked with the client's cached neural distribution."""
    predictor = driver.services.model_selection.predictor
    predictor.distribution_provider = driver.services.neural_controller.client
    candidates = suggest_words(predictor, text)
    predictor.distribution_provider = None
    return candidates


def open_neural_settings(driver):
    driver.window.show_settings("Deep context")
    return driver.window.findChildren(SettingsDialog)[-1]


@pytest.fixture
def neural_driver(installed_model, editor_driver, monkeypatch):
    """Return an EditorDriver with the neural model running, and its latency limits set to 60 s."""
    monkeypatch.setattr(candidate_list, "REACTION_TIME_SECONDS", 60)
    monkeypatch.setattr(neural_client, "_MAX_LATENCY_SECONDS", 60)
    QTest.mouseMove(editor_driver.window.windowHandle(), QPoint(300, 400))
    editor_driver.services.neural_controller.sync_state()
    wait_for_state(editor_driver, NeuralModelState.ON)
    wait_until_client_idle(editor_driver)
    editor_driver.load_with_cursor(f"{CONTEXT_TEXT}|")
    return editor_driver


def test_ngram_ranking_is_shown_first_and_then_replaced_by_neural_ranking(
    neural_driver, default_predictor
):
    neural_driver.type_text(" ")
    ngram_candidates = neural_driver.candidates
    assert ngram_candidates == suggest_words(default_predictor, f"{CONTEXT_TEXT} ")
    wait_until_client_idle(neural_driver)
    neural_candidates = get_neural_candidates(neural_driver, f"{CONTEXT_TEXT} ")
    assert sorted(neural_driver.candidates) == sorted(neural_candidates) != sorted(ngram_candidates)
    assert all(
        neural_driver.candidates[slot] == word
        for slot, word in enumerate(ngram_candidates)
        if word in neural_candidates
    )
    run_event_loop(100)
    neural_driver.press_keys("Tab")
    assert neural_driver.text_with_cursor == f"{CONTEXT_TEXT} {neural_candidates[0]} |"


def test_key_press_during_reranking_commits_the_previously_displayed_candidate(neural_driver):
    neural_driver.type_text(" ")
    initial_candidates = neural_driver.candidates
    updated_top_words = []
    client = neural_driver.services.neural_controller.client

    def press_tab():
        client.distribution_updated.disconnect(press_tab)
        updated_top_words.append(
            neural_driver.candidates[neural_driver.editor.input_context.candidates.best_slot]
        )
        neural_driver.press_keys("Tab")

    client.distribution_updated.connect(press_tab)
    wait_until_client_idle(neural_driver)
    assert initial_candidates[0] != updated_top_words[0]
    assert neural_driver.text_with_cursor == f"{CONTEXT_TEXT} {initial_candidates[0]} |"


def test_cached_distribution_ranks_a_prefix_synchronously(neural_driver):
    neural_driver.type_text(" ")
    wait_until_client_idle(neural_driver)
    neural_driver.type_text("pa")
    initial_candidates = neural_driver.candidates
    assert initial_candidates[neural_driver.editor.input_context.candidates.best_slot] == "paw"
    wait_until_client_idle(neural_driver)
    assert all(
        neural_driver.candidates[slot] == word
        for slot, word in enumerate(initial_candidates)
        if word in neural_driver.candidates
    )


def test_candidates_do_not_change_after_the_reaction_time(neural_driver, monkeypatch):
    monkeypatch.setattr(candidate_list, "REACTION_TIME_SECONDS", 0.1)
    process = psutil.Process(neural_driver.services.neural_controller.client.worker.process.pid)
    process.suspend()
    neural_driver.type_text(" ")
    initial_candidates = neural_driver.candidates
    run_event_loop(200)
    process.resume()
    wait_until_client_idle(neural_driver)
    assert neural_driver.candidates == initial_candidates
    assert "paw" not in initial_candidates
    neural_driver.type_text("p")
    assert "paw" in neural_driver.candidates


def test_hover_freezes_candidates_and_prefetches_the_next_word(neural_driver):
    chip = neural_driver.window.chip_bar.chips[1]
    QTest.mouseMove(
        neural_driver.window.windowHandle(), chip.mapTo(neural_driver.window, chip.rect().center())
    )
    process_events_until(chip.underMouse)
    neural_driver.load_with_cursor(f"{CONTEXT_TEXT} |")
    initial_candidates = neural_driver.candidates
    wait_until_client_idle(neural_driver)
    assert neural_driver.candidates == initial_candidates
    QTest.mouseClick(chip, Qt.MouseButton.LeftButton)
    immediate_candidates = neural_driver.candidates
    wait_until_client_idle(neural_driver)
    assert (
        immediate_candidates
        == neural_driver.candidates
        == get_neural_candidates(neural_driver, f"{CONTEXT_TEXT} {initial_candidates[1]} ")
    )


def test_stale_responses_are_dropped(neural_driver):
    texts_at_update = []
    neural_driver.services.neural_controller.client.distribution_updated.connect(
        lambda: texts_at_update.append(neural_driver.editor.get_text())
    )
    neural_driver.services.settings.apply_values(phrases_enabled=False)
    neural_driver.type_text(" leg and then he ")
    wait_until_client_idle(neural_driver)
    # One signal is for the coarse distribution, and an optional second for its refinement.
    assert len(texts_at_update) in (1, 2)
    assert sorted(neural_driver.candidates) == sorted(
        get_neural_candidates(neural_driver, texts_at_update[0])
    )


@pytest.mark.parametrize("reaction_time_seconds", [0, 60])
def test_phrase_is_updated_from_the_neural_model(neural_driver, monkeypatch, reaction_time_seconds):
    monkeypatch.setattr(candidate_list, "REACTION_TIME_SECONDS", reaction_time_seconds)
    neural_driver.load_with_cursor("Four score and seven |")
    wait_until_client_idle(neural_driver)
    assert neural_driver.phrase.startswith("years ago")


@skip_on_wine("the CPU times of another process")
def test_idle_worker_uses_no_cpu_and_has_no_network_connections(neural_driver):
    neural_driver.type_text(" ")
    wait_until_client_idle(neural_driver)
    process = psutil.Process(neural_driver.services.neural_controller.client.worker.process.pid)
    initial_cpu_seconds = get_cpu_seconds(process)
    run_event_loop(500)
    assert get_cpu_seconds(process) - initial_cpu_seconds < 0.02
    assert process.net_connections() == []


def test_worker_crash_falls_back_to_ngrams_and_can_be_retried(neural_driver, default_predictor):
    neural_driver.services.neural_controller.client.worker.process.kill()
    neural_driver.type_text(" ")
    wait_for_state(neural_driver, NeuralModelState.FAILED)
    neural_driver.type_text("l")
    assert suggest_words(default_predictor, f"{CONTEXT_TEXT} l")[0] in neural_driver.candidates
    neural_driver.window.status_bar.neural_button.click()
    click_button(neural_driver.window.findChild(SettingsDialog), "Try again")
    wait_for_state(neural_driver, NeuralModelState.ON)


def test_high_latency_restricts_the_model_to_proofreading(neural_driver, monkeypatch):
    monkeypatch.setattr(neural_client, "_MAX_LATENCY_SECONDS", 0)
    controller = neural_driver.services.neural_controller
    type_words_until(neural_driver, lambda: controller.state != NeuralModelState.ON)
    wait_for_state(neural_driver, NeuralModelState.PROOFREADING_ONLY)
    neural_driver.load_with_cursor(f"{CONTEXT_TEXT} |")
    wait_until_client_idle(neural_driver)
    neural_driver.type_text("p")
    assert "paw" not in neural_driver.candidates
    scored_requests = []
    request_scores = controller.client.request_scores
    controller.client.request_scores = lambda requests, on_scores: (
        scored_requests.extend(requests) or request_scores(requests, on_scores)
    )
    neural_driver.load_with_cursor("He was killed buy a car and they was sad.|")
    neural_driver.press_keys("Ctrl+J")
    review_bar = neural_driver.window.findChild(ReviewBar)
    process_events_until(lambda: review_bar.original_label.text() == "buy")
    assert scored_requests
    dialog = open_neural_settings(neural_driver)
    assert "only proofreads" in dialog.neural_page.status_label.text()
    click_button(dialog, "Try again")
    wait_for_state(neural_driver, NeuralModelState.ON)


def test_unresponsive_worker_is_stopped(neural_driver, monkeypatch):
    # A request that is already outstanding would keep the default timeout.
    client = neural_driver.services.neural_controller.client
    session = neural_driver.window.proofreading.session
    process_events_until(lambda: client.is_idle and not session.is_busy)
    monkeypatch.setattr(neural_client, "_RESPONSE_TIMEOUT_SECONDS", 0.05)
    process = client.worker.process
    psutil.Process(process.pid).suspend()
    neural_driver.load_with_cursor("No distribution is cached for this|")
    neural_driver.type_text(" ")
    wait_for_state(neural_driver, NeuralModelState.TOO_SLOW)
    assert not process.is_alive()
    assert all(neural_driver.candidates)


def test_state_tracks_the_setting_and_the_model_language(neural_driver, build_model_file):
    services = neural_driver.services
    process = neural_driver.services.neural_controller.client.worker.process
    dialog = open_neural_settings(neural_driver)
    dialog.neural_page.enable_checkbox.click()
    wait_for_state(neural_driver, NeuralModelState.OFF)
    assert not process.is_alive()
    assert not services.settings.values.neural_enabled
    dialog.neural_page.enable_checkbox.click()
    german_model_path = build_model_file("Wir gehen über die Straße.\n", Options("de_DE"))
    services.model_manager.registry.directory.mkdir(exist_ok=True)
    services.model_manager.select_model(
        services.model_manager.registry.install_model(german_model_path, "German")
    )
    wait_for_state(neural_driver, NeuralModelState.UNSUPPORTED_LANGUAGE)
    services.model_manager.select_model("Starter")
    wait_for_state(neural_driver, NeuralModelState.ON)
    click_button(dialog, "Remove")
    wait_for_state(neural_driver, NeuralModelState.OFF)
    assert not is_installed()


def test_corrupt_model_is_reported_and_reinstalled_from_a_directory(
    installed_model, downloaded_model, editor_driver, dialog_responder
):
    (installed_model / TENSORS_FILENAME).unlink()
    dialog = open_neural_settings(editor_driver)
    wait_for_state(editor_driver, NeuralModelState.CORRUPT)
    assert "damaged" in dialog.neural_page.error_label.text()
    dialog_responder(downloaded_model)
    changes = []
    click_button(dialog, "Install from a folder")
    editor_driver.services.settings.changed.connect(lambda: changes.append("settings changed"))
    wait_for_state(editor_driver, NeuralModelState.ON)
    assert changes == []


def test_install_error_is_cleared_when_the_dialog_closes(editor_driver, dialog_responder, tmp_path):
    dialog = open_neural_settings(editor_driver)
    dialog_responder(tmp_path)
    click_button(dialog, "Install from a folder")
    wait_for_state(editor_driver, NeuralModelState.INSTALL_FAILED)
    assert "lacks tokenizer.json" in dialog.neural_page.error_label.text()
    click_button(dialog, "Close")
    wait_for_state(editor_driver, NeuralModelState.OFF)


def test_enabling_downloads_the_model_with_retry_cancel_and_resume(
    editor_driver, http_server, downloaded_model
):
    http_server.files = {
        file.name: (downloaded_model / file.name).read_bytes() for file in SMALL_SPEC.files
    }
    http_server.queued_faults = [403, "", "stall"]
    editor_driver.window.show_settings("Deep context")
    neural_page = editor_driver.window.findChild(NeuralModelPage)
    assert "271 MB" in neural_page.status_label.text()
    assert http_server.range_headers == []
    neural_page.enable_checkbox.click()
    wait_for_state(editor_driver, NeuralModelState.INSTALL_FAILED)
    assert "403" in neural_page.error_label.text()
    assert not neural_page.enable_checkbox.isChecked()
    click_button(neural_page, "Try again")
    # The tokenizer file also advances the progress bar, so wait for part of the weights file.
    weights_size = SMALL_SPEC.files[1].size
    process_events_until(
        lambda: (
            get_remaining_download_bytes() < weights_size and neural_page.progress_bar.value() > 0
        )
    )
    assert http_server.range_headers == [None] * 3
    assert "downloading" in editor_driver.window.status_bar.neural_button.text()
    click_button(neural_page, "Stop")
    wait_for_state(editor_driver, NeuralModelState.OFF)
    assert neural_page.remove_button.isVisible()
    assert "271 MB" not in neural_page.status_label.text()
    downloaded_size = weights_size - get_remaining_download_bytes()
    neural_page.enable_checkbox.click()
    wait_for_state(editor_driver, NeuralModelState.ON)
    assert http_server.range_headers[3:] == [f"bytes={downloaded_size}-"]


def type_words_until(driver, condition):
    """Type one word at a time, waiting for inference after each, until `condition()` is true."""
    for _ in range(30):
        client = driver.services.neural_controller.client
        driver.type_text(" so")
        process_events_until(
            lambda client=client: (
                driver.services.neural_controller.client is not client or client.is_idle
            )
        )
        if condition():
            return
    raise AssertionError("condition is still false after 30 words")


def test_model_size_can_be_selected_in_settings(neural_driver, tiny_model_directory, http_server):
    large_spec = MODEL_SPECS["large"]
    controller = neural_driver.services.neural_controller
    http_server.files = {
        file.name: (tiny_model_directory / file.name).read_bytes() for file in large_spec.files
    }
    neural_page = open_neural_settings(neural_driver).neural_page
    assert "540 MB on the disk" in neural_page.size_buttons[large_spec].text()
    neural_page.size_buttons[large_spec].click()
    assert controller.state == NeuralModelState.ON
    assert controller.model_spec == SMALL_SPEC
    assert http_server.range_headers == []
    click_button(neural_page, "Download")
    wait_for_state(neural_driver, NeuralModelState.ON)
    assert controller.client.model_spec == large_spec
    assert neural_driver.services.settings.values.neural_model_size == "large"
    neural_page.size_buttons[SMALL_SPEC].click()
    assert controller.client.model_spec == SMALL_SPEC
    neural_page.size_buttons[large_spec].click()
    click_button(neural_page, "Remove")
    wait_for_state(neural_driver, NeuralModelState.ON)
    assert controller.client.model_spec == SMALL_SPEC
    assert not is_installed(large_spec)
    assert neural_page.size_buttons[SMALL_SPEC].isChecked()


def test_high_latency_falls_back_to_the_small_model_and_reports_it(
    neural_driver, tiny_model_directory, monkeypatch
):
    large_spec = MODEL_SPECS["large"]
    controller = neural_driver.services.neural_controller
    install_model(tiny_model_directory, ignore_progress, model_spec=large_spec)
    controller.sync_state()
    wait_for_state(neural_driver, NeuralModelState.ON)
    neural_driver.type_text(" ")
    wait_until_client_idle(neural_driver)
    assert PREDICTED_WORDS[0] in neural_driver.candidates
    monkeypatch.setattr(neural_client, "_STRICT_MAX_LATENCY_SECONDS", 0)
    type_words_until(neural_driver, lambda: controller.model_spec == SMALL_SPEC)
    process_events_until(lambda: controller.state == NeuralModelState.ON)
    assert (
        neural_driver.window.status_bar.neural_button.text()
        == "Deep context: small (the large was too slow)"
    )
    neural_page = open_neural_settings(neural_driver).neural_page
    assert "too slow" in neural_page.status_label.text()
    assert neural_page.size_buttons[SMALL_SPEC].isChecked()
    neural_page.size_buttons[large_spec].click()
    wait_for_state(neural_driver, NeuralModelState.ON)
    assert controller.client.model_spec == large_spec


def test_high_latency_without_the_small_model_downloads_nothing(
    editor_driver, tiny_model_directory, http_server, monkeypatch
):
    install_model(tiny_model_directory, ignore_progress, model_spec=MODEL_SPECS["large"])
    monkeypatch.setattr(neural_client, "_MAX_LATENCY_SECONDS", 0)
    controller = editor_driver.services.neural_controller
    controller.sync_state()
    wait_for_state(editor_driver, NeuralModelState.ON)
    type_words_until(editor_driver, lambda: controller.state == NeuralModelState.PROOFREADING_ONLY)
    assert "small network" in open_neural_settings(editor_driver).neural_page.status_label.text()
    assert http_server.range_headers == []
