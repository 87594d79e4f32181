"""Tests of the input method's candidate window and settings dialog. See also tests/e2e."""

import sys
from unittest.mock import Mock

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from foreword.engine.candidate_list import PHRASE_SLOT, CandidateList
from foreword.input_method.protocol import Rect
from foreword_desktop.input_method import session
from foreword_desktop.input_method.candidate_window import CandidateWindow
from foreword_desktop.input_method.controller import InputMethodController
from foreword_desktop.input_method.settings_dialog import InputMethodSettingsDialog
from foreword_desktop.settings.keys_page import KeyBindingEdit
from support.limited_relay import run_relay
from support.platforms import skip_on_windows

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no front end")
WORDS_BY_SLOT = dict(enumerate(["one", "two", "three", "four", "five"]))


@pytest.fixture
def candidate_window(editor_driver, qtbot):
    qtbot.addWidget(
        window := CandidateWindow(
            editor_driver.services.theme_manager, editor_driver.services.settings
        )
    )
    return window


@pytest.fixture
def settings_dialog(editor_driver, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("IBUS_ADDRESS", f"unix:path={tmp_path}/none")
    controller = InputMethodController(
        editor_driver.services, editor_driver.window_manager, lambda: None
    )
    editor_driver.window_manager.window_opened.emit(editor_driver.window)
    editor_driver.trigger_menu("Words", "Chips in other programs")
    yield editor_driver.window.findChild(InputMethodSettingsDialog)
    controller.deleteLater()


@skip_on_windows("IBus is for Linux")
def test_enabling_without_ibus_shows_setup_instructions(editor_driver, settings_dialog):
    settings_dialog.enable_checkbox.click()
    assert "im-config" in settings_dialog.error_label.text()
    assert not (
        settings_dialog.enable_checkbox.isChecked()
        or editor_driver.services.settings.values.input_method_enabled
    )
    assert not settings_dialog.autostart_checkbox.isChecked()
    assert not settings_dialog.learning_checkbox.isChecked()


@skip_on_windows("IBus is for Linux")
def test_dialog_names_the_package_that_libreoffice_requires(settings_dialog):
    labels = [label.text() for label in settings_dialog.findChildren(QLabel) if label.isVisible()]
    assert any("libreoffice-gtk3" in text for text in labels)


def test_dialog_shows_a_limitation_after_focus_out(
    editor_driver, settings_dialog, monkeypatch, qtbot
):
    monkeypatch.setattr(session, "run_relay", run_relay)
    tray = Mock()  # The offscreen platform has no system tray.
    monkeypatch.setattr(session, "QSystemTrayIcon", lambda *_: tray)
    controller = InputMethodController(
        editor_driver.services, editor_driver.window_manager, lambda: None
    )
    controller.start()
    try:
        controller.show_settings(settings_dialog)
        label = settings_dialog.findChild(InputMethodSettingsDialog).status_label
        expected = "Chips in other programs are on. Update IBus."
        qtbot.waitUntil(lambda: label.text() == expected, timeout=60_000)
        assert [call.args[1] for call in tray.showMessage.call_args_list] == [expected]
    finally:
        controller.stop()
        controller.deleteLater()


def test_dialog_tracks_all_of_its_key_binding_edits(settings_dialog):
    assert set(settings_dialog.key_edits.values()) == set(
        settings_dialog.findChildren(KeyBindingEdit)
    )
    assert len(settings_dialog.key_edits) == 8  # Actions: best, five slots, phrase and pause.


def test_key_binding_can_be_changed_except_to_a_reserved_key(
    editor_driver, settings_dialog, candidate_window
):
    for key in (Qt.Key.Key_F8, Qt.Key.Key_Return, Qt.Key.Key_A):
        QTest.keyClick(settings_dialog.key_edits["best"], key)
    assert "needed for writing" in settings_dialog.error_label.text()
    candidate_window.show_candidates(CandidateList(WORDS_BY_SLOT, best_slot=1), Rect(50, 50, 1, 20))
    assert [chip.key_label for chip in candidate_window.chips[:3]] == ["Alt+1", "F8", "Alt+3"]


@pytest.mark.parametrize(
    ("prefix", "expected"), [("", ["Alt+1", "", ""]), ("t", ["`", "2", "Num+3"])]
)
def test_chip_is_labeled_only_with_an_active_key_binding(
    editor_driver, candidate_window, prefix, expected
):
    editor_driver.services.settings.apply_values(
        input_method_key_bindings={"best": "`", "chip 2": "2", "chip 3": "Num+3"}
    )
    candidate_window.show_candidates(
        CandidateList(WORDS_BY_SLOT, best_slot=0, prefix=prefix), Rect(50, 50, 1, 20)
    )
    assert [chip.key_label for chip in candidate_window.chips[:3]] == expected


def test_candidate_window_stays_on_screen_and_above_the_cursor_line(candidate_window):
    screen_rect = candidate_window.screen().availableGeometry()
    caret_rect = Rect(screen_rect.right() - 5, screen_rect.bottom() - 25, 1, 20)
    chip_positions = []
    for words in (WORDS_BY_SLOT, WORDS_BY_SLOT | {PHRASE_SLOT: "one of the"}):
        candidate_window.show_candidates(CandidateList(words, best_slot=0), caret_rect)
        QApplication.processEvents()
        assert screen_rect.contains(candidate_window.geometry())
        assert candidate_window.geometry().bottom() < caret_rect.y
        chip_positions.append(candidate_window.chips[4].mapToGlobal(QPoint()))
    assert chip_positions[0] == chip_positions[1]


def test_candidate_window_retains_its_dragged_position(candidate_window):
    candidate_window.show_candidates(CandidateList(WORDS_BY_SLOT, best_slot=0), Rect(50, 50, 1, 20))
    QTest.mousePress(candidate_window, Qt.MouseButton.LeftButton, pos=QPoint(3, 10))
    QTest.mouseMove(candidate_window, QPoint(3, 210))
    QTest.mouseRelease(candidate_window, Qt.MouseButton.LeftButton, pos=QPoint(3, 10))
    dragged_y = candidate_window.y()
    candidate_window.show_candidates(CandidateList(WORDS_BY_SLOT, best_slot=0), Rect(50, 90, 1, 20))
    assert candidate_window.y() == dragged_y > 250
