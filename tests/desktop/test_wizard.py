import re
from functools import partial

import pytest
from PySide6.QtCore import QLocale, QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea

from foreword.corpus.download import CorpusStage
from foreword.engine import system_requirements
from foreword.engine.neural_controller import NeuralModelState
from foreword.neural.model_specs import SMALL_SPEC
from foreword.settings import SettingsStore
from support.corpora import BUILD_TIMEOUT_SECONDS, create_corpus_zip
from support.documents import DOCUMENT_FIXTURES_DIRECTORY
from support.editor_driver import click_button
from support.encoding_dialog import respond_to_encoding_dialogs
from support.http_server import FaultInjectionServer


@pytest.fixture
def first_run_driver(launch_app, qtbot, monkeypatch):
    monkeypatch.setattr(
        system_requirements,
        "get_system_resources",
        lambda: system_requirements.SystemResources(8 * 10**9, 10**11, True),
    )
    driver = launch_app(allow_wizard=True)
    qtbot.waitUntil(lambda: driver.window.wizard is not None)
    return driver


@pytest.fixture
def wizard(first_run_driver):
    return first_run_driver.window.wizard


def wait_until_tasks_finish(driver):
    driver.qtbot.waitUntil(
        lambda: not driver.window.wizard.has_running_task, timeout=1000 * BUILD_TIMEOUT_SECONDS
    )


def select_source(wizard, source_label):
    for label in ("Next", "Other choices", "Next", source_label, "Next"):
        click_button(wizard, label)


def test_skipping_the_wizard_is_persisted(wizard, launch_app, qtbot):
    click_button(wizard, "Next")
    click_button(wizard, "Not now")
    click_button(wizard, "Start writing")
    assert not wizard.isVisible()
    second_driver = launch_app(allow_wizard=True)
    qtbot.wait(300)
    assert second_driver.window.wizard is None
    second_driver.trigger_menu("Model", "Build a model")
    assert second_driver.window.wizard.isVisible()


def test_downloaded_corpus_model_is_activated_while_the_user_types(
    first_run_driver, wizard, http_server
):
    http_server.default_body = create_corpus_zip(line_count=160_000)
    select_source(wizard, "Everyday writing")
    assert list(wizard.options_page.estimate_panel.values_by_label) == [
        "Download",
        "Text",
        "Disk",
        "Time to build",
    ]
    click_button(wizard, "Download 575 MB")
    click_button(wizard, "Write in the meantime")
    first_run_driver.focus_editor()
    first_run_driver.type_text("a purple ")
    assert all(first_run_driver.candidates)
    assert "walrus" not in first_run_driver.candidates
    wait_until_tasks_finish(first_run_driver)
    assert first_run_driver.candidates[0] == "walrus"
    assert "is now in use" in first_run_driver.notification_text
    click_button(first_run_driver.window.notification_bar, "Details")
    assert wizard.summary_page.model_panel.values_by_label["Name"] == "English (SwiftKey)"
    assert wizard.summary_page.isVisible()
    first_run_driver.trigger_menu("Model", "Starter")
    assert "walrus" not in first_run_driver.candidates


def test_small_model_is_activated_only_on_request(
    first_run_driver, wizard, dialog_responder, tmp_path
):
    (tmp_path / "pages.txt").write_text("A purple walrus.\n" * 100)
    select_source(wizard, "My own texts")
    assert not wizard.options_page.isComplete()
    dialog_responder(tmp_path / "pages.txt")
    click_button(wizard, "Choose files")
    click_button(wizard, "Build")
    wait_until_tasks_finish(first_run_driver)
    assert first_run_driver.services.model_selection.model_name == "Starter"
    assert wizard.summary_page.model_panel.values_by_label["Words read"] == "300"
    click_button(wizard, "Use it anyway")
    assert first_run_driver.services.model_manager.registry.read_active_name() == "English (pages)"


def test_build_prompts_for_ambiguous_encodings_and_lists_skipped_files(
    first_run_driver, wizard, dialog_responder, tmp_path
):
    (source_directory := tmp_path / "texts").mkdir()
    (source_directory / "a.txt").write_bytes(
        (DOCUMENT_FIXTURES_DIRECTORY / "utf8-stray-byte.txt").read_bytes()
    )
    (source_directory / "b.rtf").write_text(r"{\rtf1\pard Hello}")
    select_source(wizard, "My own texts")
    wizard.options_page.set_paths([str(source_directory)])
    with respond_to_encoding_dialogs("UTF-8") as previews:
        click_button(wizard, "Build")
        first_run_driver.qtbot.waitUntil(
            wizard.summary_page.isVisible, timeout=1000 * BUILD_TIMEOUT_SECONDS
        )
    assert "We’re glad" in previews[0]
    dialog_responder("OK")
    click_button(wizard, "What was skipped")
    assert "b.rtf is a Rich Text file" in dialog_responder.prompts[0]
    click_button(wizard, "Use it anyway")
    assert (
        first_run_driver.services.model_selection.predictor.model.find_word_id("didn't") is not None
    )


def test_download_error_shows_its_cause_and_offers_a_local_zip(
    first_run_driver, wizard, http_server, dialog_responder, tmp_path
):
    http_server.queued_faults = [403]
    wizard.language_page.language_combo_box.setCurrentText("German")
    select_source(wizard, "Everyday writing")
    click_button(wizard, "Download 575 MB")
    wait_until_tasks_finish(first_run_driver)
    assert "403" in wizard.progress_page.build_task.error_label.text()
    click_button(wizard.progress_page, "Use a zip I already have")
    (tmp_path / "c.zip").write_bytes(create_corpus_zip())
    dialog_responder(tmp_path / "c.zip")
    click_button(wizard, "Choose the zip")
    click_button(wizard, "Build")
    wait_until_tasks_finish(first_run_driver)
    assert wizard.summary_page.model_panel.values_by_label["Name"] == "German (SwiftKey)"


def test_escape_hides_the_wizard_and_cancel_stops_a_stalled_download(
    first_run_driver, wizard, http_server, home_directory
):
    http_server.default_body = create_corpus_zip()
    http_server.queued_faults = ["stall"]
    build_job = first_run_driver.services.build_job
    select_source(wizard, "Everyday writing")
    click_button(wizard, "Download 575 MB")
    first_run_driver.qtbot.waitUntil(lambda: bool(http_server.range_headers), timeout=30_000)
    QTest.keyClick(wizard, Qt.Key.Key_Escape)
    assert not wizard.isVisible()
    assert build_job.is_running
    assert build_job.stage == CorpusStage.DOWNLOAD
    click_button(first_run_driver.window.status_bar, "Downloading")
    click_button(wizard, "Cancel")
    assert not build_job.is_running
    assert not list(home_directory.glob("models/*"))


def test_advanced_options_are_applied_and_the_model_can_be_removed(
    first_run_driver, wizard, dialog_responder, tmp_path
):
    (tmp_path / "pages.txt").write_text("A purple walrus isn't here.\n" * 100)
    (tmp_path / "list.txt").write_text("Purple\ntwo words\n")
    select_source(wizard, "My own texts")
    wizard.options_page.set_paths([str(tmp_path / "pages.txt")])
    click_button(wizard, "Advanced")
    advanced_options = wizard.options_page.advanced_options
    advanced_options.order_spin_box.setValue(3)
    advanced_options.min_count_spin_box.setValue(2)
    advanced_options.smoothing_combo_box.setCurrentIndex(1)
    dialog_responder(tmp_path / "list.txt", "OK")
    click_button(advanced_options, "Choose a list")
    assert "“two words”" in dialog_responder.prompts[-1]
    click_button(wizard, "Build")
    wait_until_tasks_finish(first_run_driver)
    click_button(wizard, "Use it anyway")
    model_manager = first_run_driver.services.model_manager
    info = model_manager.selection.model.info
    assert info.min_counts == [1, 2, 2]
    assert info.smoothing == "katz"
    assert info.extra_profanity == ["purple"]
    dialog_responder("Delete")
    first_run_driver.trigger_menu("Model", "Remove", "English (pages)")
    assert (
        [model_manager.selection.model_name] == model_manager.registry.list_names() == ["Starter"]
    )


@pytest.fixture
def model_server(http_server, monkeypatch):
    with FaultInjectionServer() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url.rpartition("/")[0])
        yield server


def test_preselected_spelling_variant_persists_after_a_locale_change(
    launch_app, qtbot, home_directory, request
):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale("en_GB"))
    window = launch_app(allow_wizard=True).window
    qtbot.waitUntil(lambda: window.wizard is not None)
    assert window.wizard.language_page.language_combo_box.currentText() == "English (UK spelling)"
    click_button(window.wizard, "Next")
    assert SettingsStore(home_directory / "settings.json", "en_US").values.spelling == "UK"


def test_language_determines_the_downloads_and_none_starts_unconfirmed(
    first_run_driver, wizard, http_server
):
    wizard.language_page.language_combo_box.setCurrentText("English (UK spelling)")
    click_button(wizard, "Next")
    assert first_run_driver.services.settings.values.spelling == "UK"
    assert re.findall(r"\d+ MB", wizard.recommendation_page.components_label.text()) == [
        "271 MB",
        "575 MB",
    ]
    assert wizard.button(wizard.WizardButton.NextButton).text() == "&Download 846 MB"
    click_button(wizard, "Back")
    wizard.language_page.language_combo_box.setCurrentText("Finnish")
    click_button(wizard, "Next")
    assert wizard.button(wizard.WizardButton.NextButton).text() == "&Download 575 MB"
    click_button(wizard, "Cancel")
    assert http_server.range_headers == []


def test_neural_model_is_installed_when_the_corpus_download_fails(
    first_run_driver, wizard, http_server, model_server, downloaded_model
):
    model_server.files = {
        file.name: (downloaded_model / file.name).read_bytes() for file in SMALL_SPEC.files
    }
    http_server.queued_faults = [403]
    for label in ("Next", "Download 846 MB", "Write in the meantime"):
        click_button(wizard, label)
    wait_until_tasks_finish(first_run_driver)
    assert (
        "Deep context is installed. The model was not built." in first_run_driver.notification_text
    )
    first_run_driver.qtbot.waitUntil(
        lambda: first_run_driver.services.neural_controller.state == NeuralModelState.ON,
        timeout=60_000,
    )
    click_button(first_run_driver.window.notification_bar, "Details")
    http_server.default_body = create_corpus_zip()
    request_count = len(model_server.range_headers)
    click_button(wizard, "Try again")
    wait_until_tasks_finish(first_run_driver)
    assert wizard.summary_page.neural_status_label.isVisible()
    assert wizard.summary_page.model_panel.isVisible()
    assert len(model_server.range_headers) == request_count


def test_ngram_model_is_built_when_the_neural_download_fails(
    first_run_driver, wizard, http_server, model_server
):
    http_server.default_body = create_corpus_zip(line_count=160_000)
    model_server.queued_faults = [403]
    for label in ("Next", "Download 846 MB"):
        click_button(wizard, label)
    wait_until_tasks_finish(first_run_driver)
    assert "403" in wizard.progress_page.install_task.error_label.text()
    assert first_run_driver.services.model_selection.model_name == "English (SwiftKey)"
    for label in ("Next", "Start writing"):
        click_button(wizard, label)
    assert first_run_driver.services.neural_controller.state == NeuralModelState.OFF
    first_run_driver.trigger_menu("Model", "Build a model")
    click_button(first_run_driver.window.wizard, "Next")
    assert (
        "You have it already"
        in first_run_driver.window.wizard.recommendation_page.components_label.text()
    )
    model_server.queued_faults = ["stall"]
    click_button(first_run_driver.window.wizard, "Download 271 MB")
    click_button(first_run_driver.window.wizard, "Cancel")
    assert not first_run_driver.services.neural_controller.install_job.is_running


def test_second_build_preselects_the_previous_source(
    first_run_driver, wizard, launch_app, tmp_path
):
    (tmp_path / "c.zip").write_bytes(create_corpus_zip())
    wizard.language_page.language_combo_box.setCurrentText("German")
    select_source(wizard, "A copy of")
    wizard.options_page.set_paths([str(tmp_path / "c.zip")])
    click_button(wizard, "Build")
    wait_until_tasks_finish(first_run_driver)
    second_driver = launch_app()
    second_driver.window.show_wizard()
    second_wizard = second_driver.window.wizard
    for _ in range(3):
        click_button(second_wizard, "Next")
    request = second_wizard.options_page.create_request()
    assert request.sources == (tmp_path / "c.zip",)
    assert request.options.language == "de_DE"
    assert second_wizard.options_page.isComplete()
    second_wizard.restart()
    second_wizard.language_page.language_combo_box.setCurrentText("Russian")
    for _ in range(3):
        click_button(second_wizard, "Next")
    assert "no ru_RU text" in second_wizard.options_page.error_label.text()


def test_no_page_needs_scrolling_or_contains_jargon(
    first_run_driver, wizard, http_server, model_server
):
    """The 683x350 size is a 1366x768 screen at 200% scaling, minus the title bar."""
    wizard.setFixedSize(wizard.size().boundedTo(QSize(683, 350)))
    http_server.default_body = create_corpus_zip()
    http_server.queued_faults = [403]
    model_server.queued_faults = [403]
    button_labels = [
        "Next",
        "Other choices",
        "Next",
        "Add deep",
        "Next",
        "Download 846",
        "Try again",
        "Next",
    ]
    for label in [*button_labels, None]:
        QTest.qWait(20)
        page = wizard.currentPage()
        scroll_area = page.findChild(QScrollArea)
        assert (
            scroll_area.verticalScrollBar().maximum()
            == scroll_area.horizontalScrollBar().maximum()
            == 0
        ), label
        widgets = page.findChildren(QLabel) + page.findChildren(QAbstractButton)
        page_text = " ".join(widget.text() for widget in widgets if widget.isVisible())
        assert not re.search("corpus|gram\\b|token|smooth|neural", page_text, re.IGNORECASE)
        if label:
            model_server.queued_faults = [403]
            click_button(wizard, label)
            wait_until_tasks_finish(first_run_driver)
    assert wizard.summary_page.isVisible()
