import gc
import shutil
import weakref

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from foreword_resources import DEFAULT_MODEL_PATH
from support.platforms import requires_symlinks


@pytest.fixture
def document_path(tmp_path):
    (path := tmp_path / "letter.txt").write_text("Dear Sam")
    return path


def test_opening_a_file_reuses_an_empty_tab(editor_driver, document_path):
    editor_driver.window_manager.show_window(document_path)
    assert editor_driver.tab_texts == ["Dear Sam"]
    assert editor_driver.document.path == document_path


@pytest.mark.parametrize(
    ("keys", "expected_text"), [([], "a"), (["Backspace"], ""), (["Ctrl+Z"], "")]
)
def test_tab_with_text_or_undo_history_is_not_reused(
    editor_driver, document_path, keys, expected_text
):
    editor_driver.type_text("a")
    editor_driver.press_keys(*keys)
    editor_driver.window_manager.show_window(document_path)
    assert editor_driver.tab_texts == [expected_text, "Dear Sam"]


@pytest.mark.parametrize(
    "link_method", [pytest.param("symlink_to", marks=requires_symlinks), "hardlink_to"]
)
def test_opening_a_link_to_an_open_file_activates_its_tab(
    launch_app, qtbot, document_path, tmp_path, link_method
):
    driver = launch_app(document_path)
    driver.type_text("My ")
    for _ in range(2):
        driver.window_manager.show_window(tmp_path / "not there yet.txt")
    driver.window.showMinimized()
    getattr(tmp_path / "alias.txt", link_method)(document_path)
    driver.window_manager.show_window(tmp_path / "alias.txt")
    qtbot.waitUntil(driver.window.isActiveWindow)
    assert driver.tab_texts == ["My Dear Sam", ""]
    assert not driver.window.isMinimized()
    assert driver.document.path == document_path


@pytest.mark.parametrize("name", ["", "x<" * 150], ids=["directory", "invalid name"])
def test_rejected_file_leaves_no_empty_tab(
    launch_app, dialog_responder, document_path, tmp_path, name
):
    driver = launch_app(document_path)
    dialog_responder("OK")
    driver.window_manager.show_window(tmp_path / name)
    assert driver.tab_texts == ["Dear Sam"]


def test_tabs_share_settings_and_a_closed_tab_is_garbage_collected(
    launch_app, document_path, tmp_path
):
    driver = launch_app(document_path)
    driver.window_manager.show_window(tmp_path / "other.txt")
    driver.type_text("Some words. ")
    driver.press_keys("Ctrl+S", "Ctrl+=")
    assert len({tab.editor.font().pointSizeF() for tab in driver.window.tabs}) == 1
    references = [weakref.ref(target) for target in (driver.editor, driver.document)]
    driver.press_keys("Ctrl+W")
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert [reference() for reference in references] == [None] * 2
    driver.services.settings.apply_values(candidate_count=2, theme="dark", spelling="UK")
    assert driver.tab_texts == ["Dear Sam"]
    assert len(driver.candidates) == 2


def get_model_selections(driver):
    return [
        (tab.model_selection.model_name, tab.model_selection.spelling) for tab in driver.window.tabs
    ]


@pytest.mark.parametrize("exit_mode", ["quit", "crash"])
def test_tabs_are_restored_with_their_model_and_spelling_variant(
    launch_app, home_directory, dialog_responder, document_path, exit_mode
):
    (home_directory / "models").mkdir(parents=True)
    shutil.copy(DEFAULT_MODEL_PATH, home_directory / "models" / "Mine.foreword")
    driver = launch_app(document_path)
    driver.press_keys("End", "Ctrl+N")
    driver.trigger_menu("Words", "Spelling of", "UK")
    driver.type_text("My favo")
    assert "favourite" in driver.candidates
    driver.press_keys("Ctrl+N")
    driver.trigger_menu("Model", "Mine")
    driver.type_text("My favo")
    assert "favorite" in driver.candidates
    driver.press_keys("Ctrl+PgUp")
    initial_selections = get_model_selections(driver)
    assert initial_selections == [("Starter", "US"), ("Starter", "UK"), ("Mine", "US")]
    assert driver.window.status_bar.spelling_button.text() == "UK"
    if exit_mode == "quit":
        dialog_responder(
            "Save", document_path.with_name("b.txt"), "Save", document_path.with_name("c.txt")
        )
        driver.press_keys("Ctrl+Q")
    else:
        driver.window_manager.flush_autosaves()
        driver.window_manager.release_autosaves()
    restored_driver = launch_app()
    assert restored_driver.tab_texts == ["Dear Sam", "My favo", "My favo"]
    assert get_model_selections(restored_driver) == initial_selections
    assert "favourite" in restored_driver.candidates
    restored_driver.press_keys("Ctrl+PgUp")
    assert restored_driver.text_with_cursor == "Dear Sam|"


def test_tabs_with_the_same_model_share_one_instance(editor_driver):
    editor_driver.press_keys("Ctrl+N", "Ctrl+N")
    editor_driver.trigger_menu("Words", "Spelling of", "UK")
    first_predictor, second_predictor, uk_predictor = (
        tab.model_selection.predictor for tab in editor_driver.window.tabs
    )
    assert first_predictor is second_predictor
    assert uk_predictor is not first_predictor
    assert uk_predictor.model is first_predictor.model


def test_canceling_quit_retains_every_autosave(editor_driver, dialog_responder, home_directory):
    editor_driver.type_text("one")
    editor_driver.press_keys("Ctrl+N")
    editor_driver.type_text("two")
    editor_driver.window_manager.flush_autosaves()
    dialog_responder("Don", "Cancel")
    editor_driver.press_keys("Ctrl+Q")
    assert editor_driver.tab_texts == ["one", "two"]
    assert len(list(home_directory.glob("drafts/*.draft"))) == 2


def test_missing_file_is_reported_at_the_next_launch(launch_app, document_path):
    launch_app(document_path).window.close()
    document_path.unlink()
    driver = launch_app()
    assert driver.tab_texts == [""]
    assert "letter.txt” was not opened again" in driver.notification_text


@pytest.mark.parametrize("key", ["Ctrl+W", "Ctrl+Q"])
def test_closing_prompts_to_save_a_deleted_file(launch_app, dialog_responder, document_path, key):
    driver = launch_app(document_path)
    document_path.unlink()
    dialog_responder("Cancel")
    driver.press_keys(key)
    assert driver.tab_texts == ["Dear Sam"]
    assert "was deleted or moved" in dialog_responder.prompts[0]
    dialog_responder("Save")
    driver.press_keys(key)
    assert document_path.read_text() == "Dear Sam"


def test_shutdown_autosaves_a_document_whose_file_was_deleted(launch_app, document_path):
    driver = launch_app(document_path)
    document_path.unlink()
    driver.window_manager.flush_autosaves()
    driver.window_manager.release_autosaves()
    assert launch_app().tab_texts == ["Dear Sam"]


def test_saving_over_a_file_open_in_another_tab_is_rejected(
    launch_app, dialog_responder, document_path
):
    driver = launch_app(document_path)
    driver.press_keys("Ctrl+N")
    driver.type_text("new")
    dialog_responder(document_path, "Yes", "Cancel")
    driver.press_keys("Ctrl+S")
    assert document_path.read_text() == "Dear Sam"
    assert "another tab" in dialog_responder.prompts[-1]


def test_later_launch_recovers_autosaves_released_by_another_instance(launch_app):
    first_driver = launch_app()
    second_driver = launch_app()
    for driver, text in ((first_driver, "mine"), (second_driver, "left behind")):
        driver.focus_editor()
        driver.type_text(text)
        driver.window_manager.flush_autosaves()
    second_driver.window_manager.release_autosaves()
    first_driver.window_manager.show_window(None)
    assert sorted(first_driver.tab_texts) == ["left behind", "mine"]
    assert "Another copy" not in first_driver.window_manager[-1].notification_bar.get_messages()[-1]
