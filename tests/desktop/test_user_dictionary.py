import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication, QProgressDialog

from foreword.user_dictionary.store import UserDictionary
from support.concurrent_access import corrupt_table, hold_exclusive_lock
from support.editor_driver import click_button, trigger_popup_action


def get_learned_words(driver):
    """Flush pending learning, and return the lowercased words in the user dictionary."""
    driver.editor.input_context.flush_learning()
    user_dictionary = driver.services.model_manager.user_dictionary
    user_dictionary.flush_writes()
    return {entry.spelling.lower() for entry in user_dictionary.list_entries()}


def wait_until_saved(tab, qtbot):
    qtbot.waitUntil(tab.busy_label.isHidden)


def test_finished_sentences_are_learned_after_a_delay(editor_driver, qtbot):
    editor_driver.type_text("Purple walrus. Unfinished thoug")
    user_dictionary = editor_driver.services.model_manager.user_dictionary
    assert user_dictionary.list_entries() == []
    qtbot.waitUntil(lambda: bool(user_dictionary.list_entries()))
    assert get_learned_words(editor_driver) == {"purple", "walrus"}


def test_deleted_words_are_unlearned(editor_driver, home_directory):
    editor_driver.type_text("We met Okonkwo.\nA list item\nWe met Okonkwo.")
    assert get_learned_words(editor_driver) == {"we", "met", "okonkwo", "a", "list", "item"}
    editor_driver.press_keys("Ctrl+Home", "End", *["Backspace"] * 8)
    editor_driver.type_text("Ann.")
    assert get_learned_words(editor_driver) == {"we", "met", "ann", "a", "list", "item"}
    assert not [
        path
        for path in home_directory.glob("personal.db*")
        if b"okonkwo" in path.read_bytes().lower()
    ]


def test_loaded_pasted_and_preedit_text_is_not_learned(editor_driver):
    editor_driver.type_text("Earlier. ")
    editor_driver.load_with_cursor("Opened words. |")
    editor_driver.type_text("Typed. ")
    QApplication.clipboard().setText("Pasted words. ")
    editor_driver.press_keys("Ctrl+V")
    editor_driver.type_text("Also. ")
    QApplication.sendEvent(editor_driver.editor, QInputMethodEvent("Composing. ", []))
    assert get_learned_words(editor_driver) == {"earlier", "typed", "also"}


def test_pausing_learning_shows_a_status_button_and_skips_text(editor_driver):
    editor_driver.type_text("Before. ")
    editor_driver.trigger_menu("Words", "Pause learning")
    assert editor_driver.window.status_bar.resume_learning_button.isVisible()
    editor_driver.type_text("Secret. ")
    click_button(editor_driver.window.status_bar, "Learning is paused")
    editor_driver.type_text("After. ")
    assert get_learned_words(editor_driver) == {"before", "after"}


def test_candidate_can_be_blocked_from_its_context_menu(editor_driver, launch_app):
    editor_driver.type_text("rather ")
    editor_driver.get_chip("than").customContextMenuRequested.emit(QPoint())
    trigger_popup_action("Don’t suggest")
    assert "than" not in editor_driver.candidates
    second_driver = launch_app()
    second_driver.load_with_cursor("rather |")
    assert "than" not in second_driver.candidates


def test_phrase_candidate_can_be_committed(editor_driver):
    editor_driver.type_text("I am looking forw")
    assert editor_driver.phrase == "forward to"
    editor_driver.press_keys("F10")
    assert editor_driver.text_with_cursor == "I am looking forward to |"


def test_text_expansion_preserves_its_case_and_undoes_in_one_step(editor_driver):
    editor_driver.trigger_menu("Words", "Shortcuts")
    dialog = QApplication.activeModalWidget()
    dialog.expansions_tab.abbreviation_edit.setText("sig")
    dialog.expansions_tab.expansion_edit.setPlainText("Best wishes,\nAnn LEE")
    click_button(dialog, "Save")
    wait_until_saved(dialog.expansions_tab, editor_driver.qtbot)
    click_button(dialog, "Close")
    editor_driver.focus_editor()
    editor_driver.type_text("and sig")
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == "and Best wishes,\nAnn LEE |"
    editor_driver.press_keys("Ctrl+Z")
    assert editor_driver.text_with_cursor == "and sig|"


def test_words_tab_supports_search_delete_add_export_and_import(
    editor_driver, dialog_responder, tmp_path, qtbot
):
    editor_driver.type_text("Purple walrus. ")
    editor_driver.trigger_menu("Words", "My words")
    words_tab = QApplication.activeModalWidget().words_tab

    def get_table_words():
        wait_until_saved(words_tab, qtbot)
        return [
            words_tab.table.topLevelItem(row).text(0)
            for row in range(words_tab.table.topLevelItemCount())
        ]

    words_tab.search_edit.setText("wal")
    assert get_table_words() == ["walrus"]
    words_tab.table.selectAll()
    click_button(words_tab, "Forget")
    words_tab.search_edit.setText("McQuorvix")
    click_button(words_tab, "Add")
    words_tab.search_edit.clear()
    assert get_table_words() == ["McQuorvix", "purple"]
    dialog_responder(tmp_path / "mine.json", "Erase")
    click_button(words_tab, "Export")
    click_button(words_tab, "Erase")
    assert get_table_words() == []
    dialog_responder(tmp_path / "mine.json")
    click_button(words_tab, "Import")
    assert get_table_words() == ["McQuorvix", "purple"]


def test_topic_can_be_learned_and_disabled(editor_driver, dialog_responder, tmp_path, qtbot):
    (tmp_path / "notes.md").write_text("The zorvex. A zorvex.")
    editor_driver.type_text("the zor")
    editor_driver.trigger_menu("Words", "Learn from my documents")
    topics_tab = QApplication.activeModalWidget().topics_tab
    dialog_responder(tmp_path / "notes.md", "<b>Work")
    click_button(topics_tab, "Learn from files")
    assert "zorvex" in editor_driver.candidates
    topics_tab.table.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    topics_tab.reload_table()  # Simulate a pending write that completes at this point.
    qtbot.waitUntil(lambda: "zorvex" not in editor_driver.candidates)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_topic_learning_shows_a_dialog_while_the_database_is_locked(
    editor_driver, dialog_responder, home_directory, is_cancelled
):
    (home_directory / "notes.md").write_text("The zorvex. A zorvex.")
    editor_driver.trigger_menu("Words", "Learn from my documents")
    topics_tab = QApplication.activeModalWidget().topics_tab
    dialog_responder(home_directory / "notes.md", "Work", *(["OK"] if is_cancelled else []))

    def cancel_or_release_lock():
        for dialog in topics_tab.findChildren(QProgressDialog):
            if dialog.isVisible() and "another program" in dialog.labelText():
                timer.stop()
                if is_cancelled:
                    dialog.cancel()
                else:
                    connection.rollback()

    timer = QTimer(topics_tab, interval=5)
    timer.timeout.connect(cancel_or_release_lock)
    timer.start()
    with hold_exclusive_lock(home_directory / "personal.db") as connection:
        click_button(topics_tab, "Learn from files")
    assert ("busy" in dialog_responder.prompts[-1]) == is_cancelled
    assert [topic.name for topic in topics_tab.user_dictionary.list_topics()] == (
        [] if is_cancelled else ["Work"]
    )


def test_editing_old_text_does_not_relearn_a_deleted_word(editor_driver):
    editor_driver.type_text("I met Okonkwo today.")
    editor_driver.trigger_menu("Words", "My words")
    dialog = QApplication.activeModalWidget()
    dialog.words_tab.search_edit.setText("Okonkwo")
    click_button(dialog, "Forget")
    click_button(dialog, "Close")
    editor_driver.press_keys("Left")
    editor_driver.type_text(" again")
    assert get_learned_words(editor_driver) == {"i", "met", "today", "again"}


def test_replace_all_unlearns_only_the_replaced_words(editor_driver):
    editor_driver.load_with_cursor("|Opened")
    editor_driver.press_keys("Ctrl+A")
    editor_driver.type_text("The cat met a cat. ")
    editor_driver.press_keys("Ctrl+F")
    editor_driver.type_text("cat")
    editor_driver.window.find_bar.replacement_edit.setText("dog")
    click_button(editor_driver.window.find_bar, "Replace all")
    assert get_learned_words(editor_driver) == {"the", "met", "a"}


@pytest.mark.parametrize("phrases_enabled", [True, False])
def test_text_expansion_works_without_phrases_and_never_inside_a_word(
    editor_driver, phrases_enabled
):
    editor_driver.services.model_manager.user_dictionary.set_expansion("sig", "Best")
    editor_driver.services.settings.apply_values(phrases_enabled=phrases_enabled)
    editor_driver.load_with_cursor("the sig|nature")
    assert "Best" not in editor_driver.editor.input_context.candidates.words.values()
    editor_driver.load_with_cursor("the sig|")
    editor_driver.press_keys("Tab")
    assert editor_driver.text_with_cursor == "the Best |"


def test_phrase_is_suppressed_when_it_duplicates_the_following_text(editor_driver):
    editor_driver.load_with_cursor("I am looking forw| to it")
    assert editor_driver.phrase is None


@pytest.mark.parametrize(
    ("menu_label", "expected_name"),
    [("My words", "Word"), ("Shortcuts", "Shortcut"), ("Learn from my documents", "Topics")],
)
def test_each_dialog_tab_focuses_its_primary_control(
    editor_driver, qtbot, menu_label, expected_name
):
    def get_focused_name():
        return QApplication.focusWidget() and QApplication.focusWidget().accessibleName()

    editor_driver.trigger_menu("Words", menu_label)
    qtbot.waitUntil(lambda: get_focused_name() == expected_name)
    focused_names = set()
    for _ in range(3):
        editor_driver.press_keys("Ctrl+Tab")
        focused_names.add(get_focused_name())
    assert focused_names == {"Word", "Shortcut", "Topics"}


def test_dialog_stays_responsive_while_the_database_is_locked(editor_driver, home_directory, qtbot):
    editor_driver.type_text("Purple walrus. Rather ")
    assert "walrus" in get_learned_words(editor_driver)
    editor_driver.trigger_menu("Words", "My words")
    words_tab = QApplication.activeModalWidget().words_tab
    with hold_exclusive_lock(home_directory / "personal.db"):
        for word, button_label in (("than", "Block"), ("walrus", "Forget")):
            words_tab.search_edit.setText(word)
            click_button(words_tab, button_label)
        assert words_tab.busy_label.isVisible()
        assert "than" not in editor_driver.candidates
        assert words_tab.table.topLevelItemCount() == 1
    wait_until_saved(words_tab, qtbot)
    assert words_tab.table.topLevelItemCount() == 0
    assert get_learned_words(editor_driver) == {"purple", "than"}


def test_import_shows_a_busy_label_while_the_database_is_locked(
    editor_driver, dialog_responder, home_directory, qtbot
):
    (home_directory / "list.txt").write_text("zorvex\nPh.D.\n")
    editor_driver.trigger_menu("Words", "My words")
    words_tab = QApplication.activeModalWidget().words_tab
    with hold_exclusive_lock(home_directory / "personal.db"):
        dialog_responder(home_directory / "list.txt")
        click_button(words_tab, "Import")
        assert words_tab.busy_label.isVisible()
    wait_until_saved(words_tab, qtbot)
    assert get_learned_words(editor_driver) == {"zorvex", "ph.d."}


def test_database_corruption_is_reported_when_the_dialog_opens(launch_app, home_directory):
    UserDictionary(home_directory / "personal.db").close()
    corrupt_table(home_directory / "personal.db", "forms")
    driver = launch_app()
    assert "damaged" not in driver.notification_text
    driver.trigger_menu("Words", "My words")
    assert "personal.db.damaged-1" in driver.notification_text
    assert QApplication.activeModalWidget().words_tab.table.topLevelItemCount() == 0


def test_dialog_closes_when_the_database_is_unreadable(editor_driver, home_directory, qtbot):
    with hold_exclusive_lock(home_directory / "personal.db") as connection:
        connection.execute("DROP TABLE forms")
        connection.commit()
    editor_driver.trigger_menu("Words", "My words")
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is None)
    assert "without your words" in editor_driver.notification_text


def test_replacements_are_not_learned_while_learning_is_paused(editor_driver):
    editor_driver.type_text("A walrus saw a seal. One more")
    editor_driver.trigger_menu("Words", "Pause learning")
    editor_driver.window.find_bar.search_edit.setText("walrus")
    editor_driver.window.find_bar.replacement_edit.setText("secret")
    editor_driver.window.find_bar.replace_all_matches()
    commit_event = QInputMethodEvent()
    commit_event.setCommitString("hidden. ", -4, 4)
    QApplication.sendEvent(editor_driver.editor, commit_event)
    editor_driver.trigger_menu("Words", "Pause learning")
    assert editor_driver.editor.get_text() == "A secret saw a seal. One hidden. "
    assert get_learned_words(editor_driver) == {"a", "saw", "seal", "one"}


def test_undoing_a_deletion_relearns_the_words(editor_driver):
    editor_driver.type_text("😀 Purple walrus.\nGreen seal. ")
    editor_driver.press_keys("Ctrl+A", "Del")
    assert get_learned_words(editor_driver) == set()
    editor_driver.press_keys("Ctrl+Z")
    assert get_learned_words(editor_driver) == {"purple", "walrus", "green", "seal"}


def test_truncated_settings_file_pauses_learning_and_notifies_the_user(home_directory, launch_app):
    home_directory.mkdir()
    (home_directory / "settings.json").write_text('{"theme": "dark", "learn')
    driver = launch_app()
    assert "Learning is paused" in driver.notification_text
    assert driver.window.status_bar.resume_learning_button.isVisible()
