import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QColor, QFontDatabase
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QKeySequenceEdit,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from foreword_desktop.chips.chip import Chip
from foreword_desktop.services.theme import THEMES, apply_page_tint, resolve_theme
from support.editor_driver import click_button
from support.platforms import IS_WINDOWS
from support.rendered_views import compute_contrast_ratio, find_visible_widgets, iter_views
from support.voices import start_mock_voice

CONTROL_TYPES = (
    QAbstractButton
    | QAbstractItemView
    | QAbstractSpinBox
    | QComboBox
    | QLineEdit
    | QPlainTextEdit
    | QProgressBar
)


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_contrast_meets_wcag_aa(theme):
    assert compute_contrast_ratio("#777777", "#ffffff") == pytest.approx(4.48, abs=0.01)
    for background in (theme.page_color, theme.panel_color, theme.highlight_color):
        for foreground in (
            theme.text_color,
            theme.muted_color,
            theme.accent_color,
            theme.error_color,
            theme.grammar_color,
            theme.punctuation_color,
        ):
            assert compute_contrast_ratio(foreground, background) >= 4.5, (foreground, background)
    assert compute_contrast_ratio(theme.on_accent_color, theme.accent_color) >= 4.5
    assert (
        min(
            compute_contrast_ratio(theme.border_color, background)
            for background in (theme.page_color, theme.panel_color)
        )
        >= 3
    )


def test_theme_follows_system_unless_set_explicitly():
    dark_scheme = Qt.ColorScheme.Dark
    high_contrast = Qt.ContrastPreference.HighContrast
    default_contrast = Qt.ContrastPreference.NoPreference
    assert resolve_theme("system", dark_scheme, default_contrast) == THEMES["dark"]
    assert IS_WINDOWS or resolve_theme("system", dark_scheme, high_contrast) == THEMES["contrast"]
    assert resolve_theme("light", dark_scheme, high_contrast) == THEMES["light"]


@pytest.mark.windows
def test_windows_contrast_theme_uses_system_colors():
    import winreg

    theme = resolve_theme("system", Qt.ColorScheme.Unknown, Qt.ContrastPreference.HighContrast)
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Control Panel\Colors") as colors_key:
        expected = [
            QColor(*map(int, winreg.QueryValueEx(colors_key, name)[0].split())).name()
            for name in ("Window", "WindowText", "Hilight", "HilightText")
        ]
    assert [
        theme.page_color,
        theme.text_color,
        theme.accent_color,
        theme.on_accent_color,
    ] == expected
    assert apply_page_tint(theme, "rose") == theme


def test_every_control_has_an_accessible_name(editor_driver):
    for window in iter_views(editor_driver):
        for control in find_visible_widgets(window, CONTROL_TYPES):
            # Subwidgets of a compound control need no accessible name of their own.
            if not isinstance(control.parent(), CONTROL_TYPES):
                name = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
                assert name, (window.windowTitle(), control)


def test_doubled_font_size_clips_no_widget(launch_app, qapp):
    default_font = qapp.font()
    large_font = qapp.font()
    large_font.setPointSizeF(2 * default_font.pointSizeF())
    qapp.setFont(large_font)
    try:
        driver = launch_app()
        driver.services.settings.apply_values(zoom_percent=200, candidate_count=9)
        assert driver.window.chip_bar.height() < driver.window.height() / 2
        for window in iter_views(driver):
            for widget in find_visible_widgets(window, QAbstractButton | QLabel):
                is_word_wrapped = isinstance(widget, QLabel) and widget.wordWrap()
                is_chip = widget in driver.window.chip_bar.chips
                min_width = (
                    0 if is_word_wrapped or isinstance(widget, Chip) else widget.sizeHint().width()
                )
                min_height = (
                    widget.heightForWidth(widget.width())
                    if is_word_wrapped
                    else widget.sizeHint().height()
                )
                if widget.text() or is_chip:
                    assert widget.width() >= min_width and widget.height() >= min_height, (
                        widget,
                        widget.text(),
                    )
                    assert widget.parentWidget().rect().contains(widget.geometry()), widget.text()
    finally:
        qapp.setFont(default_font)


def find_dialog_control(name, widget_type=QWidget):
    widgets = QApplication.activeModalWidget().findChildren(widget_type)
    return next(widget for widget in widgets if widget.accessibleName() == name)


def test_settings_apply_immediately_and_persist(editor_driver, launch_app):
    editor_driver.load_with_cursor("a long line " * 30 + "|")
    initial_bottom = editor_driver.editor.cursorRect().bottom()
    editor_driver.trigger_menu("Edit", "Settings")
    find_dialog_control("Line spacing").setValue(200)
    assert editor_driver.editor.cursorRect().bottom() > 1.3 * initial_bottom
    find_dialog_control("Number of chips").setValue(9)
    find_dialog_control("Page width").setValue(40)
    find_dialog_control("Theme").setCurrentText("Dark")
    assert len(editor_driver.candidates) == 9
    assert editor_driver.editor.viewport().width() < editor_driver.editor.width() * 0.6
    assert (
        editor_driver.editor.viewport().grab().toImage().pixelColor(1, 1).name()
        == THEMES["dark"].page_color
    )
    QApplication.activeModalWidget().reject()
    assert len(launch_app().candidates) == 9


def test_key_bindings_can_be_changed(editor_driver):
    editor_driver.trigger_menu("Edit", "Settings")
    for name, key in (("Take chip 2", Qt.Key.Key_2), ("Take chip 3", Qt.Key.Key_E)):
        QTest.keyClick(find_dialog_control(name, QKeySequenceEdit), key)
    QApplication.activeModalWidget().reject()
    editor_driver.focus_editor()
    editor_driver.type_text("t")
    second_candidate = editor_driver.candidates[1]
    assert editor_driver.get_chip(second_candidate).key_label == "2"
    editor_driver.type_text("2e")
    assert editor_driver.text_with_cursor == f"{second_candidate} e|"


def test_shortcuts_insert_a_tab_and_move_focus_out_of_the_editor(editor_driver):
    editor_driver.press_keys("Ctrl+T", "Ctrl+L")
    assert editor_driver.text_with_cursor == "\t|"
    assert not editor_driver.editor.hasFocus()
    editor_driver.press_keys("Ctrl+L")
    assert editor_driver.editor.hasFocus()


def test_replace_all_is_literal_and_undoes_in_one_step(editor_driver):
    editor_driver.load_with_cursor("|😀 a.b Cat cat axb")
    editor_driver.press_keys("Ctrl+F")
    editor_driver.type_text("cat\n")
    assert editor_driver.text_with_cursor == "😀 a.b Cat cat| axb"
    find_bar = editor_driver.window.find_bar
    find_bar.replacement_edit.setText(r"\1dog")
    click_button(find_bar, "Replace all")
    find_bar.search_edit.setText("a.b")
    click_button(find_bar, "Replace all")
    assert editor_driver.editor.get_text() == r"😀 \1dog \1dog \1dog axb"
    editor_driver.press_keys("Esc", "Ctrl+Z", "Ctrl+Z")
    assert editor_driver.editor.get_text() == "😀 a.b Cat cat axb"


def test_zoom_full_screen_status_counts_and_hint_dismissal(editor_driver, launch_app):
    initial_point_size = editor_driver.editor.font().pointSizeF()
    assert "Press Tab" in editor_driver.notification_text
    editor_driver.type_text("rather ")
    editor_driver.press_keys("Tab", "Ctrl+=", "F11")
    assert editor_driver.editor.font().pointSizeF() > initial_point_size
    assert editor_driver.window.isFullScreen()
    assert editor_driver.window.status_bar.counts_label.text().split() == [
        "2",
        "words",
        "4",
        "keystrokes",
        "saved",
    ]
    assert editor_driver.notification_text == launch_app().notification_text == ""


def test_speaking_a_candidate_does_not_commit_it(editor_driver, qtbot):
    voice = start_mock_voice(editor_driver)
    spoken_words = []
    voice.sayingWord.connect(lambda word, *_: spoken_words.append(word))
    editor_driver.type_text("I would rather ")
    for key, expected_word in (
        ("Shift+F1", editor_driver.candidates[0]),
        ("Ctrl+Shift+W", "rather"),
    ):
        editor_driver.press_keys(key)
        qtbot.waitUntil(lambda expected_word=expected_word: spoken_words[-1:] == [expected_word])
    assert editor_driver.text_with_cursor == "I would rather |"
    assert editor_driver.window.chip_controller.get_announcement().startswith(
        f"Tab takes {editor_driver.candidates[0]}. F2 "
    )


@pytest.mark.parametrize("spacing", [100, 250])
def test_cursor_visibility_and_hit_testing_at_any_line_spacing(editor_driver, spacing):
    editor_driver.services.settings.apply_values(line_spacing=spacing)
    editor_driver.load_with_cursor("a long paragraph " * 200 + "|")
    for _ in range(12):
        editor_driver.type_text("going on and on, ")
        assert (
            editor_driver.editor.viewport()
            .rect()
            .contains(editor_driver.editor.cursorRect().bottomLeft())
        )
    editor_driver.click_at(3400)
    assert editor_driver.editor.textCursor().position() == 3400


@pytest.mark.parametrize("seed", range(8))
def test_cursor_stays_in_viewport_for_any_font_and_window_height(editor_driver, seed):
    rng = random.Random(seed)
    editor = editor_driver.editor
    editor_driver.services.settings.apply_values(
        font_family=rng.choice(QFontDatabase.families()),
        font_size=rng.randint(8, 40),
        line_spacing=rng.choice([130, 200, 250, 250]),
    )
    editor_driver.window.resize(800, rng.randint(600, 780))
    editor_driver.load_with_cursor(
        "|" + "".join("some words " * rng.randint(0, 90) + "\n" for _ in range(12))
    )
    QTest.qWait(10)

    def scroll_to_top_and_undo():
        editor.verticalScrollBar().setValue(0)
        editor_driver.trigger_menu("Edit", "Undo")
        QApplication.processEvents()

    def assert_cursor_is_visible(step):
        assert editor.cursorRect().top() >= 0, step
        assert editor.cursorRect().bottom() < editor.viewport().height(), step

    for key in ["Down"] * 25 + rng.choices(["Down", "Up", "PgDown", "Return", "End", "x"], k=40):
        editor_driver.press_keys(key)
        assert_cursor_is_visible(key)
        if key == "x":
            scroll_to_top_and_undo()
            assert_cursor_is_visible("undo")
