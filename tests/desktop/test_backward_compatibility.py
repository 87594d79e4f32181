"""User data written by each release loads without loss. Fixture directories are commit ids."""

import json
import shutil

import pytest
from PySide6.QtWidgets import QApplication

from foreword.settings import SettingsStore
from foreword.storage.records import encode_record
from foreword_desktop.services.theme import THEMES, apply_page_tint
from support.corpora import REPOSITORY_ROOT
from support.editor_driver import click_button
from support.voices import start_mock_voice

RELEASED_FIXTURES_DIRECTORY = REPOSITORY_ROOT / "tests" / "fixtures" / "released"


@pytest.fixture
def first_release_driver(home_directory, launch_app):
    shutil.copytree(RELEASED_FIXTURES_DIRECTORY / "7560015" / "home", home_directory)
    return launch_app()


def get_candidates_after_typing(driver, text):
    driver.load_with_cursor("|")
    driver.type_text(text)
    return driver.candidates


def assert_user_dictionary_is_loaded(driver):
    assert "Okonkwo" in get_candidates_after_typing(driver, "We met Ok")
    assert "Siobhan" in get_candidates_after_typing(driver, "Sio")
    assert "zorbulator" in get_candidates_after_typing(driver, "The zor")
    assert "brass" not in get_candidates_after_typing(driver, "The bras")
    get_candidates_after_typing(driver, "sig")
    driver.press_keys("Tab")
    assert driver.editor.get_text().rstrip() == "Kind regards,\nA. Writer"
    driver.trigger_menu("Words", "Learn from my documents")
    assert QApplication.activeModalWidget().topics_tab.table.topLevelItem(0).text(0) == "Machines"
    QApplication.activeModalWidget().reject()


def test_first_release_restores_autosave(first_release_driver):
    assert first_release_driver.text_with_cursor == "An unsaved note about 27 herons.|"
    assert first_release_driver.window.notification_bar.get_messages() == [
        "This text was not saved when Foreword last stopped. Here it is again."
    ]


def test_first_release_applies_its_model_and_settings(first_release_driver):
    assert first_release_driver.window.status_bar.model_button.text() == "English (harbour)"
    assert (
        first_release_driver.editor.viewport().grab().toImage().pixelColor(1, 1).name()
        == THEMES["dark"].page_color
    )
    assert len(get_candidates_after_typing(first_release_driver, "The ")) == 3
    assert get_candidates_after_typing(first_release_driver, "The harb")[0] == "harbour"
    first_release_driver.press_keys("F6")
    assert first_release_driver.text_with_cursor == "The harbour |"


def test_first_release_loads_user_dictionary(first_release_driver):
    assert_user_dictionary_is_loaded(first_release_driver)


def test_first_release_export_can_be_imported(editor_driver, dialog_responder, qtbot):
    assert "brass" in get_candidates_after_typing(editor_driver, "The bras")
    editor_driver.trigger_menu("Words", "My words")
    dialog = QApplication.activeModalWidget()
    dialog_responder(RELEASED_FIXTURES_DIRECTORY / "7560015" / "my-words.json")
    click_button(dialog.words_tab, "Import")
    qtbot.waitUntil(lambda: dialog.topics_tab.table.topLevelItemCount() == 1)
    dialog.reject()
    editor_driver.focus_editor()
    assert_user_dictionary_is_loaded(editor_driver)


@pytest.fixture
def second_release_driver(home_directory, launch_app):
    shutil.copytree(RELEASED_FIXTURES_DIRECTORY / "f0e58ed" / "home", home_directory)
    driver = launch_app()
    start_mock_voice(driver)  # This release's settings enable `echo_words`.
    return driver


@pytest.mark.parametrize(("release", "setting_count"), [("7560015", 6), ("f0e58ed", 39)])
def test_every_setting_is_loaded_and_survives_a_write(
    home_directory, launch_app, release, setting_count
):
    shutil.copytree(RELEASED_FIXTURES_DIRECTORY / release / "home", home_directory)
    expected = json.loads((home_directory / "settings.json").read_bytes())
    assert len(expected) == setting_count
    settings = launch_app().services.settings
    settings.save_values(hint_seen=True)
    for store in (settings, SettingsStore(home_directory / "settings.json")):
        assert {key: encode_record(store.values)[key] for key in expected} == expected
        assert store.error_message == ""


def test_second_release_restores_tabs_and_autosaves(second_release_driver):
    essay = "# Otters\nWe met Adeyemi at the **old** bridge. We like Adeyemi. "
    assert second_release_driver.tab_texts == ["An unsaved note about 27 herons.", essay]
    assert second_release_driver.text_with_cursor == f"{essay}|"
    assert second_release_driver.editor.is_markdown
    assert [tab.editor.textCursor().position() for tab in second_release_driver.window.tabs] == [
        32,
        64,
    ]
    assert second_release_driver.window.notification_bar.get_messages() == [
        "2 texts were not saved when Foreword last stopped. Here they are again."
    ]


def test_second_release_applies_its_model_and_settings(second_release_driver):
    driver = second_release_driver
    font = second_release_driver.editor.font()
    assert driver.window.status_bar.model_button.text() == "English (harbour)"
    assert font.family() == "DejaVu Sans"
    assert font.letterSpacing() == 105
    assert font.pointSizeF() == pytest.approx(17.6)
    page_color = driver.editor.viewport().grab().toImage().pixelColor(1, 1).name()
    assert page_color == apply_page_tint(THEMES["dark"], "blue").page_color
    assert len(get_candidates_after_typing(driver, "The ")) == 3
    assert driver.window.chip_bar.strip.is_floating
    assert get_candidates_after_typing(driver, "The harb")[0] == "harbour"
    driver.press_keys("F6")
    assert driver.text_with_cursor == "The harbour|"


def test_second_release_loads_user_dictionary(second_release_driver):
    assert "Adeyemi" in get_candidates_after_typing(second_release_driver, "We met Ad")
    assert_user_dictionary_is_loaded(second_release_driver)
