import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QColor, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from foreword.user_dictionary.store import EntryStatus
from foreword_desktop.editor.positions import create_selection
from foreword_desktop.proofreading.review_bar import ReviewBar
from foreword_desktop.widgets import accessibility
from support.editor_driver import click_button, find_menu_action, trigger_popup_action

TEXT_WITH_ERRORS = "My frend came.\nI would like too go home. It is nesesery, zorvex.|"


def wait_until_checked(driver):
    driver.editor.viewport().repaint()
    driver.qtbot.waitUntil(lambda: not driver.window.proofreading.session.is_busy)


def get_underlined_words(driver):
    wait_until_checked(driver)
    controller = driver.window.proofreading
    findings = controller._get_findings_in_range(*controller._get_visible_range())
    return [finding.source_text for finding in findings]


def press_keys_and_wait(driver, *keys):
    for key in keys:
        driver.press_keys(key)
        wait_until_checked(driver)


def start_review(driver, text=TEXT_WITH_ERRORS):
    driver.load_with_cursor(text)
    press_keys_and_wait(driver, "Ctrl+J")
    return driver.window.findChild(ReviewBar)


@pytest.fixture
def spoken_texts(editor_driver, monkeypatch):
    texts = []
    monkeypatch.setattr(editor_driver.services.speech, "speak_text", texts.append)
    return texts


@pytest.fixture
def announcements(monkeypatch):
    messages = []
    monkeypatch.setattr(accessibility, "USE_DESCRIPTION_FALLBACK", False)
    monkeypatch.setattr(
        QAccessible, "updateAccessibility", lambda event: messages.append(event.message())
    )
    return messages


def test_misspellings_are_underlined_and_replaced_without_moving_the_cursor(editor_driver):
    editor_driver.type_text("😀 See you leter at www.exmple.com, Dr. Lee’s colour ")
    assert get_underlined_words(editor_driver) == ["leter", "colour"]
    underlined_image = editor_driver.editor.viewport().grab().toImage()
    editor_driver.services.settings.apply_values(underlines_enabled=False)
    assert editor_driver.editor.viewport().grab().toImage() != underlined_image
    editor_driver.services.settings.apply_values(underlines_enabled=True, spelling="UK")
    assert get_underlined_words(editor_driver) == ["leter"]
    editor_driver.press_keys("Ctrl+;")
    assert QApplication.activePopupWidget().activeAction().text().startswith("later")
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    assert (
        editor_driver.text_with_cursor == "😀 See you later at www.exmple.com, Dr. Lee’s colour |"
    )
    editor_driver.press_keys("Ctrl+Z")
    assert get_underlined_words(editor_driver) == ["leter"]


def test_word_at_the_cursor_can_be_replaced_before_it_is_underlined(editor_driver):
    editor_driver.type_text("It is nesesery")
    assert get_underlined_words(editor_driver) == []
    editor_driver.press_keys("Ctrl+;")
    trigger_popup_action("necessary")
    assert editor_driver.text_with_cursor == "It is necessary|"


def test_adding_a_word_to_the_user_dictionary_removes_its_underline(editor_driver):
    editor_driver.type_text("a frend ")
    editor_driver.press_keys("Ctrl+;")
    trigger_popup_action("Add “frend”")
    assert get_underlined_words(editor_driver) == []


def test_adding_a_selected_word_removes_its_underline(editor_driver):
    editor_driver.load_with_cursor("See my frend now|")
    editor_driver.press_keys("Ctrl+A")
    assert get_underlined_words(editor_driver) == ["frend"]
    editor_driver.services.model_manager.set_word_status("frend", EntryStatus.ADDED)
    assert get_underlined_words(editor_driver) == []


def test_misspelling_and_wrong_word_underlines_differ_in_shape(editor_driver):
    def measure_max_horizontal_run(text, color):
        editor_driver.load_with_cursor(text)
        assert len(get_underlined_words(editor_driver)) == 1
        image = editor_driver.editor.viewport().grab().toImage()
        max_length = 0
        for y in range(60):
            row = "".join(
                "x" if image.pixelColor(x, y) == QColor(color) else " " for x in range(400)
            )
            max_length = max([max_length, *map(len, row.split())])
        return max_length

    theme = editor_driver.services.theme_manager.theme
    assert measure_max_horizontal_run("I would like too go home.|", theme.accent_color) > 15
    assert measure_max_horizontal_run("It is nesesery.|", theme.error_color) < 5


def test_context_menu_shows_definitions_and_can_speak_or_ignore_a_finding(
    editor_driver, spoken_texts
):
    editor_driver.load_with_cursor(TEXT_WITH_ERRORS)
    wait_until_checked(editor_driver)
    offset = TEXT_WITH_ERRORS.index("too") + 1
    point = editor_driver.editor.cursorRect(
        create_selection(editor_driver.editor.document(), offset, offset)
    ).center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point)
    QApplication.sendEvent(editor_driver.editor.viewport(), event)
    menu = QApplication.activePopupWidget()
    assert "go to bed" in menu.actions()[0].text()
    assert "too hot" in find_menu_action(menu, "Ignore “too”").text()
    menu.setActiveAction(menu.actions()[0])
    QTest.keyClick(menu, Qt.Key.Key_Space)
    find_menu_action(QMenu.menuInAction(find_menu_action(menu, "Say")), "too").trigger()
    assert [text.partition(".")[0] for text in spoken_texts] == ["to", "too"]
    trigger_popup_action("Ignore")
    assert "too" not in get_underlined_words(editor_driver)


def test_review_bar_can_be_operated_by_keyboard(editor_driver, spoken_texts):
    review_bar = start_review(
        editor_driver, "My frend came.\nI would like too go home. It is nesesery, I beleive.|"
    )
    assert (
        review_bar.original_label.text()
        == editor_driver.editor.textCursor().selectedText()
        == "frend"
    )
    press_keys_and_wait(editor_driver, "Right", "Space", "Left", "Return")
    assert spoken_texts[0].startswith("to. towards")
    press_keys_and_wait(editor_driver, "End", "Space", "Home")
    assert spoken_texts[1].startswith("too. also")
    editor_driver.type_text("asi")
    press_keys_and_wait(editor_driver, "1", "Del", "+")
    assert review_bar.message_label.text() == "That is the end."
    press_keys_and_wait(editor_driver, "Return")
    assert (
        editor_driver.text_with_cursor
        == "My friend came.\nI would like to go home. It is nesesery, I beleive.|"
    )
    assert not review_bar.isVisible()
    assert editor_driver.editor.hasFocus()
    assert get_underlined_words(editor_driver) == []
    components = editor_driver.services.model_selection.predictor.components
    assert "beleive" in components.user_dictionary.accepted_words
    editor_driver.press_keys("Ctrl+Z")
    assert editor_driver.editor.get_text().startswith("My friend came.\nI would like too go")


def test_review_bar_can_be_operated_by_mouse(editor_driver, spoken_texts):
    review_bar = start_review(editor_driver)
    list_position = review_bar.mapTo(editor_driver.window, review_bar.replacement_list.pos())
    for column in (0, 2):
        cell_rect = review_bar.replacement_list.visualRect(
            review_bar.replacement_list.model().index(0, column)
        )
        QTest.mouseClick(
            review_bar.replacement_list.viewport(),
            Qt.MouseButton.LeftButton,
            pos=cell_rect.center(),
        )
        wait_until_checked(editor_driver)
    assert spoken_texts[0].startswith("friend. ")
    for label in ("Skip", "Fix"):
        assert (
            review_bar.mapTo(editor_driver.window, review_bar.replacement_list.pos())
            == list_position
        )
        click_button(review_bar, label)
        wait_until_checked(editor_driver)
    click_button(review_bar, "Close")
    assert editor_driver.text_with_cursor == TEXT_WITH_ERRORS.replace("frend", "friend").replace(
        "nesesery", "necessary"
    )


def test_undo_during_review_returns_to_the_reverted_finding(editor_driver):
    review_bar = start_review(editor_driver)
    press_keys_and_wait(editor_driver, "Return", "Return", "Ctrl+Z")
    editor_driver.qtbot.waitUntil(lambda: review_bar.original_label.text() == "too")
    assert editor_driver.editor.get_text() == TEXT_WITH_ERRORS.replace("frend", "friend")[:-1]


def test_review_pauses_while_the_user_edits(editor_driver):
    review_bar = start_review(editor_driver)
    editor_driver.editor.setFocus()
    editor_driver.type_text("pal")
    assert review_bar.message_label.text() == "Paused while you write."
    assert review_bar.replacement_list.topLevelItemCount() == 0
    press_keys_and_wait(editor_driver, "Ctrl+J")
    assert review_bar.original_label.text() == "too"
    assert editor_driver.editor.get_text().startswith("My pal came.")


def test_review_reports_when_there_are_no_findings(editor_driver):
    assert (
        start_review(editor_driver, "All is well.|").message_label.text()
        == "Nothing was found to fix."
    )


def test_findings_are_announced_to_screen_readers(editor_driver, announcements):
    editor_driver.load_with_cursor("|My frend came.")
    wait_until_checked(editor_driver)
    editor_driver.press_keys(*["Right"] * 6)
    assert announcements == ["frend. This may be misspelled."]
    review_bar = start_review(editor_driver)
    press_keys_and_wait(editor_driver, "Right")
    assert announcements[-1].startswith("too. This is a word")
    assert "In: I would like too go home. It. 1, to. towards" in announcements[-1]
    press_keys_and_wait(editor_driver, "End")
    assert announcements[-1].startswith("Keep, too. also")
    assert review_bar.hasFocus()


def test_review_ends_on_tab_switch_and_ignored_words_are_per_tab(editor_driver):
    review_bar = start_review(editor_driver)
    press_keys_and_wait(editor_driver, "Del", "Ctrl+N")
    assert not review_bar.isVisible()
    assert start_review(editor_driver, "My frend came.|").original_label.text() == "frend"


def test_markdown_delimiters_are_stripped_before_proofreading(editor_driver):
    review_bar = start_review(
        editor_driver, "# 😀 My **fre**nd\n- I *would* like **too** go home, my __frend__.|"
    )
    assert get_underlined_words(editor_driver) == ["frend", "too", "frend"]
    assert editor_driver.editor.textCursor().selectedText() == "fre**nd"
    press_keys_and_wait(editor_driver, "Return", "Return", "Return")
    assert review_bar.message_label.text() == "That is the end."
    assert editor_driver.editor.get_text().endswith(
        "- I *would* like **to** go home, my __friend__."
    )
    assert editor_driver.editor.to_plain_text_map(editor_driver.editor.get_text()).text.startswith(
        "😀 My friend\n"
    )


def test_saving_as_plain_text_preserves_finding_offsets(editor_driver, dialog_responder, tmp_path):
    editor_driver.load_with_cursor("# My **frend** came.|")
    wait_until_checked(editor_driver)
    dialog_responder(tmp_path / "a.txt")
    press_keys_and_wait(editor_driver, "Ctrl+S", "Ctrl+;")
    trigger_popup_action("friend")
    assert editor_driver.editor.get_text() == "# My **friend** came."


def test_review_bar_at_double_zoom_leaves_four_editor_lines_visible(editor_driver):
    window = editor_driver.window
    editor = editor_driver.editor
    window.resize(1366, 740)
    editor_driver.services.settings.apply_values(zoom_percent=200)
    review_bar = start_review(editor_driver)
    QTest.qWait(20)
    assert editor.viewport().height() > 4 * editor.fontMetrics().height()
    editor.setFocus()
    editor_driver.type_text("pal")
    assert window.chip_bar.isVisible()
    assert not review_bar.replacement_list.isVisible()
    press_keys_and_wait(editor_driver, "Ctrl+J", "Esc")
    assert window.chip_bar.isVisible()
    assert window.notification_bar.height()
