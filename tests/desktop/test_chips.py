import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def test_chip_bar_shows_five_candidates_above_the_editor(editor_driver):
    assert len(editor_driver.candidates) == 5
    assert all(editor_driver.candidates)
    assert (
        editor_driver.window.chip_bar.geometry().bottom()
        < editor_driver.window.tabs.geometry().top()
    )


def test_tab_function_key_and_click_commit_a_candidate(editor_driver):
    editor_driver.type_text("one of ")
    editor_driver.press_keys("Tab")
    second_word = editor_driver.candidates[1]
    editor_driver.press_keys("F2")
    third_word = editor_driver.candidates[2]
    QTest.mouseClick(editor_driver.get_chip(third_word), Qt.MouseButton.LeftButton)
    assert editor_driver.text_with_cursor == f"one of the {second_word} {third_word} |"
    assert editor_driver.editor.hasFocus()


@pytest.mark.parametrize(("initial_text", "word"), [("recei", "receive"), ("one of ", "the")])
def test_undo_reverts_a_commit_as_a_separate_step(editor_driver, initial_text, word):
    editor_driver.type_text(initial_text)
    editor_driver.commit_candidate(word)
    committed_text = editor_driver.text_with_cursor
    editor_driver.type_text("more")
    editor_driver.press_keys("Ctrl+Z")
    assert editor_driver.text_with_cursor == committed_text
    editor_driver.press_keys("Ctrl+Z")
    assert editor_driver.text_with_cursor == initial_text + "|"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (",", "word, |"),
        (", and", "word, and|"),
        (" and", "word and|"),
        ("\n", "word\n|"),
        (".\n", "word.\n|"),
        ("...", "word... |"),
        ("?!", "word?! |"),
        ("'s", "word's|"),
        (" - so", "word - so|"),
        ('"a', 'word "a|'),
        ("(a", "word (a|"),
    ],
)
def test_auto_space_adjusts_to_the_keys_after_a_commit(editor_driver, keys, expected):
    editor_driver.type_text("word")
    editor_driver.commit_candidate("word")
    editor_driver.type_text(keys)
    assert editor_driver.text_with_cursor == expected


def test_closing_quote_is_inserted_before_the_auto_space(editor_driver):
    editor_driver.type_text('a "word')
    editor_driver.commit_candidate("word")
    editor_driver.type_text('."')
    assert editor_driver.text_with_cursor == 'a "word." |'


def test_typed_space_before_punctuation_is_preserved(editor_driver):
    editor_driver.type_text("word , ")
    assert editor_driver.text_with_cursor == "word , |"


def test_backspace_after_a_commit_suggests_inflections(editor_driver):
    editor_driver.type_text("assum")
    editor_driver.commit_candidate("assume")
    editor_driver.press_keys("Backspace")
    assert editor_driver.text_with_cursor == "assume|"
    assert {"assumed", "assumes"} <= set(editor_driver.candidates)


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("calif| today", "California", "California |today"),
        ("😀 hell|", "hello", "😀 hello |"),
        ("😀 revol|ution 😀", "revolutionary", "😀 revolutionary |😀"),
    ],
)
def test_commit_inside_existing_text(editor_driver, text, word, expected):
    editor_driver.load_with_cursor(text)
    editor_driver.commit_candidate(word)
    assert editor_driver.text_with_cursor == expected


def test_commit_after_clicking_inside_a_word_replaces_the_whole_word(editor_driver):
    editor_driver.load_with_cursor("|the revolution")
    editor_driver.click_at(9)
    editor_driver.commit_candidate("revolutionary")
    assert editor_driver.text_with_cursor == "the revolutionary |"


@pytest.mark.parametrize("click_positions", [[], [0, 9]])
def test_commit_preserves_the_adjacent_existing_word(editor_driver, click_positions):
    editor_driver.load_with_cursor("|it's a cat")
    editor_driver.click_at(7)
    editor_driver.type_text("bi")
    for position in click_positions:
        editor_driver.click_at(position)
    editor_driver.commit_candidate("big")
    assert editor_driver.text_with_cursor == "it's a big |cat"


def test_commit_preserves_the_next_word_after_its_leading_space_is_deleted(editor_driver):
    editor_driver.load_with_cursor("a bi| cat")
    editor_driver.press_keys("Del")
    editor_driver.commit_candidate("big")
    assert editor_driver.text_with_cursor == "a big |cat"


def test_replacement_range_is_computed_at_commit_time(editor_driver):
    editor_driver.type_text("the revolut")
    editor_driver.click_at(1)
    editor_driver.click_at(11)
    editor_driver.commit_candidate("revolutionary")
    assert editor_driver.text_with_cursor == "the revolutionary |"


def test_candidate_slots_are_stable_and_tab_commits_the_top_candidate(editor_driver):
    editor_driver.type_text("and in t")
    slot = editor_driver.candidates.index("this")
    initial_geometries = [chip.geometry() for chip in editor_driver.window.chip_bar.chips]
    editor_driver.type_text("hi")
    assert editor_driver.candidates.index("this") == slot != 0
    assert editor_driver.get_chip("this").is_highlighted
    assert [chip.geometry() for chip in editor_driver.window.chip_bar.chips] == initial_geometries
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == "and in this |"


def test_digits_are_inserted_and_keys_of_empty_slots_are_ignored(editor_driver):
    editor_driver.press_keys("F6", "F9")
    editor_driver.type_text("a4")
    editor_driver.press_keys("F1")
    assert editor_driver.text_with_cursor == "a4|"


def test_candidate_keys_do_not_replace_a_selection(editor_driver):
    editor_driver.type_text("keep this")
    editor_driver.press_keys("Ctrl+A", "F1", "Tab")
    assert editor_driver.editor.get_text() == "keep this"


def test_auto_repeat_does_not_commit_another_candidate(editor_driver):
    editor_driver.press_keys("Tab")
    expected_text = editor_driver.text_with_cursor
    repeat_event = QKeyEvent(
        QEvent.Type.KeyPress, Qt.Key.Key_Tab, Qt.KeyboardModifier(0), "\t", True
    )
    QApplication.sendEvent(editor_driver.editor, repeat_event)
    assert editor_driver.text_with_cursor == expected_text


def test_candidate_keys_are_ignored_during_input_method_composition(editor_driver):
    editor_driver.type_text("one of ")
    QApplication.sendEvent(editor_driver.editor, QInputMethodEvent("ni", []))
    editor_driver.press_keys("F1")
    assert not any(editor_driver.candidates)
    commit_event = QInputMethodEvent()
    commit_event.setCommitString("你 ")
    QApplication.sendEvent(editor_driver.editor, commit_event)
    assert editor_driver.text_with_cursor == "one of 你 |"
    assert all(editor_driver.candidates)


def test_ampersand_in_a_candidate_is_not_a_mnemonic(editor_driver):
    editor_driver.type_text("at AT&")
    assert editor_driver.get_chip("AT&T").shortcut().isEmpty()
    assert editor_driver.get_chip("AT&T").accessibleName() == "AT&T"


def test_escape_hides_candidates_for_one_word_and_tab_is_inserted(editor_driver):
    editor_driver.type_text("th")
    editor_driver.press_keys("Esc")
    editor_driver.type_text("e")
    assert not any(editor_driver.candidates)
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == "the\t|"
    assert all(editor_driver.candidates)


def test_ghost_text_is_painted_but_not_in_the_document_or_clipboard(editor_driver):
    editor_driver.type_text("rather th")
    initial_image = editor_driver.editor.viewport().grab().toImage()
    editor_driver.services.settings.apply_values(ghost_text=True)
    assert editor_driver.editor.viewport().grab().toImage() != initial_image
    editor_driver.press_keys("Ctrl+Shift+C")
    assert QApplication.clipboard().text() == editor_driver.editor.get_text() == "rather th"


def test_auto_space_can_be_disabled(editor_driver):
    editor_driver.services.settings.apply_values(auto_space=False)
    editor_driver.type_text("rather th")
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == "rather than|"


def test_sentences_are_capitalized_without_modifier_keys(editor_driver):
    editor_driver.press_keys("F1")
    first_word = editor_driver.editor.get_text()
    editor_driver.type_text("end is near. th")
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == f"{first_word}end is near. The |"
    assert first_word[0].isupper()


NAMED_KEYS = ["Tab", "F2", "F5", "Backspace", "Del", "Left", "Right", "Home", "Return", "Esc"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*NAMED_KEYS, *"the a.,'\"😀é"]), max_size=40))
def test_any_edit_sequence_can_be_undone_and_redone(editor_driver, keys):
    editor_driver.load_with_cursor("😀 The st|art\nof it")
    for key in keys:
        (editor_driver.press_keys if key in NAMED_KEYS else editor_driver.type_text)(key)
    final_text = editor_driver.editor.get_text()
    assert editor_driver.window.status_bar.counts_label.text().startswith(
        f"{len(final_text.split())} word"
    )
    while editor_driver.editor.document().isUndoAvailable():
        editor_driver.press_keys("Ctrl+Z")
    assert editor_driver.editor.get_text() == "😀 The start\nof it"
    while editor_driver.editor.document().isRedoAvailable():
        editor_driver.press_keys("Ctrl+Shift+Z")
    assert editor_driver.editor.get_text() == final_text


def send_input_method_commit(driver, text, replaced_length=0):
    event = QInputMethodEvent()
    event.setCommitString(text, -replaced_length, replaced_length)
    QApplication.sendEvent(driver.editor, event)


@pytest.mark.parametrize("preedit", ["", ","])
def test_comma_from_an_input_method_is_inserted_before_the_auto_space(editor_driver, preedit):
    editor_driver.type_text("thank y")
    editor_driver.commit_candidate("you")
    QApplication.sendEvent(editor_driver.editor, QInputMethodEvent(preedit, []))
    send_input_method_commit(editor_driver, ",")
    assert editor_driver.text_with_cursor == "thank you, |"


def test_auto_space_is_removed_before_a_closing_delimiter_and_inside_a_domain(editor_driver):
    editor_driver.type_text("**very impor")
    editor_driver.commit_candidate("important")
    editor_driver.type_text("**examp")
    editor_driver.commit_candidate("example")
    editor_driver.type_text(".com")
    assert editor_driver.text_with_cursor == "**very important** example.com|"


def test_numbers_can_be_typed_when_a_digit_is_bound_to_a_candidate(editor_driver):
    editor_driver.services.settings.apply_values(key_bindings={"chip 1": "1", "chip 2": "Alt+2"})
    editor_driver.type_text("at 10:15 rather th1")
    second_candidate = editor_driver.candidates[1]
    editor_driver.press_keys("Alt+2")
    assert editor_driver.text_with_cursor == f"at 10:15 rather than {second_candidate} |"


def test_digit_key_label_is_shown_only_while_its_binding_is_active(editor_driver):
    editor_driver.services.settings.apply_values(key_bindings={"chip 2": "2"})
    chip = editor_driver.window.chip_bar.chips[1]
    editor_driver.type_text("So ")
    assert "2" not in chip.key_label
    editor_driver.type_text("th")
    assert "2" in chip.key_label


def test_cut_and_paste_preserve_every_character(editor_driver):
    text = "10\xa0km\u2028on\u202f!\nand \U0010fe92"
    editor_driver.load_with_cursor(f"{text}|")
    editor_driver.press_keys("Ctrl+A", "Ctrl+X")
    assert editor_driver.editor.get_text() == ""
    editor_driver.press_keys("Ctrl+V")
    assert editor_driver.editor.get_text() == text


def test_candidate_update_after_a_model_switch_is_deferred_during_hover(
    editor_driver, build_model_file, qtbot
):
    model_manager = editor_driver.services.model_manager
    model_manager.registry.directory.mkdir(exist_ok=True)
    model_name = model_manager.registry.install_model(
        build_model_file("Rather purple walruses.\n"), "Small"
    )
    editor_driver.type_text("rather ")
    chip = editor_driver.get_chip("than")
    initial_candidates = editor_driver.candidates
    QTest.mouseMove(
        editor_driver.window.windowHandle(), chip.mapTo(editor_driver.window, chip.rect().center())
    )
    qtbot.waitUntil(chip.underMouse)
    model_manager.select_model(model_name)
    assert editor_driver.candidates == initial_candidates
    QTest.mouseMove(editor_driver.window.windowHandle(), editor_driver.window.rect().center())
    qtbot.waitUntil(lambda: editor_driver.candidates[0] == "purple")
