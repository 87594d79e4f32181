import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QKeySequenceEdit, QLabel, QToolButton

from support.editor_driver import click_button


@pytest.fixture
def keys_dialog(editor_driver):
    editor_driver.window.show_settings("Keys")
    dialog = QApplication.activeModalWidget()
    QTest.qWaitForWindowActive(dialog)
    return dialog


def find_key_edit(keys_dialog, accessible_name):
    return next(
        edit
        for edit in keys_dialog.findChildren(QKeySequenceEdit)
        if edit.accessibleName() == accessible_name
    )


def bind_key(keys_dialog, accessible_name, key, modifiers=Qt.KeyboardModifier.NoModifier):
    find_key_edit(keys_dialog, accessible_name).setFocus()
    QTest.keyClick(find_key_edit(keys_dialog, accessible_name), key, modifiers)


def get_visible_text(keys_dialog):
    return " ".join(label.text() for label in keys_dialog.findChildren(QLabel) if label.isVisible())


@pytest.mark.parametrize(
    ("accessible_name", "action"), [("Take chip 1", "chip 1"), ("Hide the chips", "hide")]
)
def test_escape_closes_the_dialog_without_being_bound(
    editor_driver, keys_dialog, accessible_name, action
):
    bind_key(keys_dialog, accessible_name, Qt.Key.Key_Insert)
    editor_driver.press_keys("Esc")
    assert QApplication.activeModalWidget() is None
    assert editor_driver.services.settings.values.key_bindings == {action: "Ins"}


@pytest.mark.parametrize(
    ("reply", "expected_keys"), [("Cancel", ["F1", "F2"]), ("Move", ["F2", ""])]
)
def test_conflicting_key_binding_prompts_for_confirmation(
    editor_driver, keys_dialog, dialog_responder, reply, expected_keys
):
    dialog_responder(reply)
    bind_key(keys_dialog, "Take chip 1", Qt.Key.Key_F2)
    assert "F2 already means “Take chip 2”" in dialog_responder.prompts[0]
    assert [
        editor_driver.services.settings.values.get_key_binding(f"chip {chip_number}")
        for chip_number in (1, 2)
    ] == expected_keys
    assert [
        find_key_edit(keys_dialog, f"Take chip {chip_number}").keySequence().toString()
        for chip_number in (1, 2)
    ] == expected_keys


@pytest.mark.parametrize(
    ("accessible_name", "action", "default_key"),
    [("Hide the chips", "hide", "Esc"), ("Take the best chip", "best", "Tab")],
)
def test_escape_and_tab_bindings_can_be_restored_by_button(
    editor_driver, keys_dialog, accessible_name, action, default_key
):
    bind_key(keys_dialog, "Take chip 1", Qt.Key.Key_1)
    bind_key(keys_dialog, accessible_name, Qt.Key.Key_Insert)
    click_button(keys_dialog, f"Use {default_key}")
    settings = editor_driver.services.settings.values
    assert settings.get_key_binding(action) == default_key
    assert settings.get_key_binding("chip 1") == "1"


def test_keypad_digit_is_a_distinct_binding_and_shows_its_activation_condition(
    editor_driver, keys_dialog
):
    bind_key(keys_dialog, "Take chip 1", Qt.Key.Key_1, Qt.KeyboardModifier.KeypadModifier)
    bind_key(keys_dialog, "Take chip 2", Qt.Key.Key_1)
    assert editor_driver.services.settings.values.key_bindings == {"chip 1": "Num+1", "chip 2": "1"}
    assert "only straight after a letter" in get_visible_text(keys_dialog)


def test_key_reserved_by_a_menu_shortcut_is_rejected(editor_driver, keys_dialog):
    bind_key(keys_dialog, "Take chip 1", Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert "Ctrl+S already means “Save”" in get_visible_text(keys_dialog)
    assert find_key_edit(keys_dialog, "Take chip 1").keySequence().toString() == "F1"
    assert editor_driver.services.settings.values.key_bindings == {}


def test_only_the_clear_button_removes_a_binding(editor_driver, keys_dialog):
    bind_key(keys_dialog, "Take chip 1", Qt.Key.Key_Shift)
    assert editor_driver.services.settings.values.key_bindings == {}
    find_key_edit(keys_dialog, "Take chip 1").findChild(QToolButton).click()
    assert editor_driver.services.settings.values.key_bindings == {"chip 1": ""}
