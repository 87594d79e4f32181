import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAccessible, QKeyEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel

from foreword.grammar import tagger
from foreword.proofreading.finding import FindingKind
from foreword_desktop.proofreading import enter_key_guard
from foreword_desktop.proofreading.change_description import describe_change
from foreword_desktop.proofreading.review_bar import ReviewBar
from foreword_desktop.services.theme import THEMES
from foreword_desktop.settings.dialog import SettingsDialog
from foreword_desktop.widgets import accessibility
from support.editor_driver import click_button
from support.fake_findings import FindingRule, install_finding_rules

TEXT = "However we was late.\nMy frend ran to the park it was shut.|"
FIXED_TEXT = "However, we were late.\nMy friend ran to the park. It was shut."


@pytest.fixture
def driver(monkeypatch, launch_app):
    """Return an EditorDriver whose findings come from regular expressions."""
    install_finding_rules(
        monkeypatch,
        FindingRule(r"However(?!,)", "However,", FindingKind.PUNCTUATION),
        FindingRule(r"(?<=we )was", "were"),
        FindingRule(r"frend", "friend", FindingKind.MISSPELLING, is_sure=True),
        FindingRule(r"park it", "park. It", FindingKind.PUNCTUATION, is_sure=True),
        FindingRule(r"go(?= with a friend)", "went"),
        FindingRule(r"\blie\b", "lay"),
        FindingRule(r"\blay\b", "lie"),
    )
    return launch_app()


@pytest.fixture
def announcements(monkeypatch):
    messages = []
    monkeypatch.setattr(accessibility, "USE_DESCRIPTION_FALLBACK", False)
    monkeypatch.setattr(
        QAccessible, "updateAccessibility", lambda event: messages.append(event.message())
    )
    return messages


def press_keys_and_wait(driver, *keys):
    """Press all `keys` without running the event loop between them, and wait for the session."""
    driver.press_keys(*keys)
    driver.editor.viewport().repaint()
    driver.qtbot.wait(1)
    driver.qtbot.waitUntil(lambda: not driver.window.proofreading.session.is_busy, timeout=60_000)


def start_review(driver, text=TEXT):
    driver.load_with_cursor(text)
    press_keys_and_wait(driver, "Ctrl+J")
    return driver.window.findChild(ReviewBar)


def get_heading(review_bar):
    return review_bar.original_label.text(), review_bar.progress_label.text()


def send_repeated_enter():
    event = QKeyEvent(
        QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier, "\r", True
    )
    QApplication.sendEvent(QApplication.focusWidget(), event)


def test_progress_counts_fixed_skipped_and_ignored_findings(driver):
    review_bar = start_review(driver)
    assert get_heading(review_bar) == ("However", "1 of 4")
    for key, expected_heading in (
        ("Return", ("was", "2 of 4")),
        ("Ctrl+Z", ("However", "1 of 4")),
        ("Right", ("was", "2 of 4")),
        ("Del", ("frend", "3 of 4")),
        ("Return", ("park it", "4 of 4")),
    ):
        press_keys_and_wait(driver, key)
        assert get_heading(review_bar) == expected_heading


def test_first_finding_is_shown_before_the_total_is_known(driver, announcements):
    review_bar = start_review(driver, "My frend came.\nAll is well.\n" * 300 + "|")
    assert announcements[-1].endswith(" or more")
    assert get_heading(review_bar) == ("frend", "1 of 300")


def test_bar_keeps_its_finding_and_queues_keys_during_a_search(driver):
    review_bar = start_review(driver)
    driver.press_keys("Return")
    assert get_heading(review_bar) == ("However", "1 of 4")
    assert review_bar.replacement_list.topLevelItemCount() == 1
    send_repeated_enter()
    press_keys_and_wait(driver, "Right", "1")
    assert get_heading(review_bar) == ("park it", "4 of 4")
    assert driver.editor.get_text().startswith("However, we was late.\nMy friend ran")


def test_escape_waits_for_the_keys_before_it(driver):
    review_bar = start_review(driver)
    press_keys_and_wait(driver, "Return", "Return", "Esc", "Return")
    assert not review_bar.isVisible()
    assert driver.text_with_cursor == TEXT.replace("However we was", "However, we were")


def test_surplus_enter_presses_never_edit_the_document(driver, monkeypatch):
    review_bar = start_review(driver)
    press_keys_and_wait(driver, *["Return"] * 9)
    assert review_bar.message_label.text() == "That is the end."
    monkeypatch.setattr(enter_key_guard, "_DOUBLE_PRESS_SECONDS", 60)
    driver.press_keys("Return", "Return")
    monkeypatch.setattr(enter_key_guard, "_DOUBLE_PRESS_SECONDS", 0)
    send_repeated_enter()
    assert not review_bar.isVisible()
    assert driver.editor.get_text() == FIXED_TEXT
    driver.press_keys("Return")
    assert driver.editor.get_text() == FIXED_TEXT + "\n"


def test_fix_reveals_an_earlier_finding_and_skipped_ones_are_not_revisited(driver):
    review_bar = start_review(driver, "Then I go with a frend, as we was free, to the park it is.|")
    press_keys_and_wait(driver, "Right", "Right", "Left", "Left", "Return")
    assert get_heading(review_bar) == ("go", "2 of 4")
    press_keys_and_wait(driver, "Right", "Right", "Return")
    assert review_bar.message_label.text() == "That is the end."
    press_keys_and_wait(driver, "Left")
    assert review_bar.original_label.text() == "was"


def test_skipped_finding_stays_skipped_after_an_edit_before_it(driver, monkeypatch):
    install_finding_rules(
        monkeypatch,
        FindingRule(r"go(?=.*friend)", "went"),
        FindingRule(r"was", "were"),
        FindingRule(r"frend", "friend", FindingKind.MISSPELLING),
    )
    review_bar = start_review(driver, "I go as we was free with a frend.|")
    press_keys_and_wait(driver, "Right", "Return", "Return")
    assert driver.editor.get_text() == "I went as we was free with a friend."
    assert review_bar.message_label.text() == "That is the end."


def test_finding_that_reverts_a_fix_is_not_visited(driver):
    review_bar = start_review(driver, "They lie down.|")
    press_keys_and_wait(driver, "Return")
    assert review_bar.message_label.text() == "That is the end."


def test_sure_fixes_are_one_undo_step_and_keep_markdown(driver, announcements):
    text = "# 😀 My **fre**nd\nSo we was at the **park** it was shut, *frend*.|"
    review_bar = start_review(driver, text)
    click_button(review_bar, "Fix the sure ones")
    press_keys_and_wait(driver)
    assert driver.editor.get_text() == (
        "# 😀 My **frie**nd\nSo we was at the **park**. It was shut, *friend*."
    )
    highlights = [selection.cursor.selectedText() for selection in driver.editor.extraSelections()]
    assert highlights == ["frie**nd", "park**. It", "friend"]
    assert review_bar.summary_label.text().startswith("3 fixes made")
    assert announcements[-1].startswith(f"{review_bar.summary_label.text()} was.")
    assert get_heading(review_bar) == ("was", "4 of 4")
    press_keys_and_wait(driver, "Ctrl+Z")
    assert driver.editor.get_text() == text[:-1]
    assert get_heading(review_bar) == ("frend", "1 of 4")
    assert not (driver.editor.extraSelections() or review_bar.summary_label.isVisible())


def test_sure_fixes_wait_for_the_scan_and_omit_skipped_findings(driver):
    driver.load_with_cursor("My frend came.\n" * 450 + "|")
    press_keys_and_wait(driver, "Ctrl+J", "Right", "Ctrl+Return")
    assert driver.editor.get_text() == "My frend came.\n" + "My friend came.\n" * 449
    driver.press_keys("Esc")
    assert not driver.editor.extraSelections()
    driver.type_text("x")
    driver.press_keys("Ctrl+Z")
    assert driver.editor.get_text().count("friend") == 449


def test_punctuation_fix_is_audible_and_cannot_be_added_to_the_dictionary(driver, monkeypatch):
    spoken_texts = []
    monkeypatch.setattr(driver.services.speech, "speak_text", spoken_texts.append)
    driver.services.settings.apply_values(spelling="UK")
    review_bar = start_review(driver)
    press_keys_and_wait(driver, "+", "Space", "Right", "+", "Space", "Right", "Right", "Space")
    assert review_bar.original_label.text() == "park it"
    assert spoken_texts == [
        "However. add a comma",
        "were",
        "park. It. add a full stop and a capital letter",
    ]


@pytest.mark.parametrize(
    ("original", "fix", "expected_description"),
    [
        ("shop, it", "shop. It", "take out the comma, add a period and a capital letter"),
        ("you.", "you?", "take out the period, add a question mark"),
        ("dads", "dad’s", "add an apostrophe"),
        ("Dog", "The dog", "add “the”"),
        ("the the", "the", "take out “the”"),
        ("i", "I", "add a capital letter"),
        ("was", "were", ""),
    ],
)
def test_change_description(original, fix, expected_description):
    assert describe_change(original, fix, "US") == expected_description


@pytest.mark.parametrize("theme", THEMES)
def test_underline_shapes_differ_in_each_theme(launch_app, monkeypatch, theme):
    driver = launch_app()
    driver.services.settings.apply_values(theme=theme, font_size=30)
    viewport = driver.editor.viewport()

    def count_strokes(kind):
        """Return the number of separate strokes in the underline of `kind`."""
        install_finding_rules(monkeypatch, FindingRule("minimum", "", kind))
        driver.load_with_cursor("A minimum.|")
        driver.window.proofreading.session.reset_state()
        driver.services.settings.apply_values(underlines_enabled=False)
        plain_image = viewport.grab().toImage()
        driver.services.settings.apply_values(underlines_enabled=True)
        press_keys_and_wait(driver)
        image = viewport.grab().toImage()
        pixels = [
            (x, y)
            for x in range(driver.editor.cursorRect().left() - 2)
            for y in range(80)
            if image.pixel(x, y) != plain_image.pixel(x, y)
        ]
        columns = {x for x, _ in pixels}
        return sum(x - 1 not in columns for x in columns)

    assert count_strokes(FindingKind.MISSPELLING) == count_strokes(FindingKind.WRONG_WORD) == 1
    assert 2 < 1.5 * count_strokes(FindingKind.GRAMMAR) < count_strokes(FindingKind.PUNCTUATION)


def test_kind_that_is_disabled_in_the_settings_is_omitted_and_named(driver):
    driver.window.show_settings("Proofreading")
    dialog = driver.window.findChild(SettingsDialog)
    click_button(dialog, "Check punctuation")
    assert sum(box.isVisible() and box.isChecked() for box in dialog.findChildren(QCheckBox)) == 3
    dialog.close()
    driver.focus_editor()
    review_bar = start_review(driver)
    assert get_heading(review_bar) == ("was", "1 of 2")
    assert review_bar.notice_label.text() == "Turned off in Settings: punctuation."


def test_tagger_finding_is_fixed_in_the_review(editor_driver):
    review_bar = start_review(editor_driver, "They was at the park.|")
    assert not review_bar.notice_label.isVisible()
    press_keys_and_wait(editor_driver, "Return")
    assert editor_driver.editor.get_text() == "They were at the park."


def test_missing_onnx_runtime_is_reported_and_spelling_is_checked(
    editor_driver, monkeypatch, announcements, request
):
    monkeypatch.setattr(tagger, "has_onnx_runtime", lambda: False)
    tagger._check_platform.cache_clear()
    request.addfinalizer(tagger._check_platform.cache_clear)
    review_bar = start_review(editor_driver, "It is nesesery.|")
    assert review_bar.original_label.text() == "nesesery"
    assert review_bar.notice_label.isVisible()
    assert "ONNX Runtime" in review_bar.notice_label.text()
    assert "ONNX Runtime" in announcements[-1]
    editor_driver.window.show_settings("Proofreading")
    labels = editor_driver.window.findChild(SettingsDialog).findChildren(QLabel)
    assert any(label.isVisible() and "ONNX Runtime" in label.text() for label in labels)


def test_empty_document_does_not_run_the_tagger(launch_app, monkeypatch):
    tasks = []
    monkeypatch.setattr(tagger._EXECUTOR, "submit", tasks.append)
    driver = launch_app()
    driver.services.engine.warm_up_models()
    review_bar = start_review(driver, " \n|")
    assert review_bar.message_label.text() == "Nothing was found to fix."
    assert tasks == []


def test_skipped_finding_stays_skipped_after_a_pause(driver):
    start_review(driver, "My frend came. However it rained in the park it was wet.|")
    press_keys_and_wait(driver, "Right")
    driver.editor.setFocus()
    press_keys_and_wait(driver, "Ctrl+End", "!")
    press_keys_and_wait(driver, "Ctrl+J")
    press_keys_and_wait(driver, "Ctrl+Return")
    assert driver.editor.get_text() == "My frend came. However it rained in the park. It was wet.!"


def test_code_has_no_findings(driver):
    text = "A `frend` and a frend.\n```py\nfrend = 1\n```\nThe park `it` is a frend."
    review_bar = start_review(driver, text + "|")
    assert get_heading(review_bar) == ("frend", "1 of 2")
    press_keys_and_wait(driver, "Ctrl+Return")
    assert driver.editor.get_text() == text.replace("a frend", "a friend")


def test_findings_follow_an_edit_of_a_code_fence(driver):
    driver.load_with_cursor("``|\nMy frend came.")
    session = driver.window.proofreading.session
    for key, expected_count in (("End", 1), ("`", 0), ("Backspace", 1), ("`", 0)):
        press_keys_and_wait(driver, key)
        assert len(session.get_findings(1)) == expected_count
    driver.editor.set_markdown(False)
    press_keys_and_wait(driver, "End")
    assert len(session.get_findings(1)) == 1


def test_sure_fixes_move_and_remove_markdown_delimiters(driver, monkeypatch):
    install_finding_rules(
        monkeypatch,
        FindingRule("to go", "go", is_sure=True),
        FindingRule("frend", "friend", is_sure=True),
    )
    start_review(driver, "😀 *My frend to* **go**, a frend _to_ go.|")
    press_keys_and_wait(driver, "Ctrl+Return")
    assert driver.editor.get_text() == "😀 *My friend* **go**, a friend go."
    highlights = [selection.cursor.selectedText() for selection in driver.editor.extraSelections()]
    assert highlights == ["friend", "go", "friend", "go"]
