import shutil

import pytest

from foreword.documents.autosave import read_autosave
from foreword_desktop.user_dictionary.topics_tab import TopicsTab
from foreword_desktop.user_dictionary.words_tab import WordsTab
from support.documents import DOCUMENT_FIXTURES_DIRECTORY
from support.editor_driver import click_button
from support.encoding_dialog import respond_to_encoding_dialogs

INVALID_UTF8_DATA = (DOCUMENT_FIXTURES_DIRECTORY / "utf8-stray-byte.txt").read_bytes()


@pytest.fixture
def document_path(tmp_path):
    return tmp_path / "letter.txt"


def open_with_encoding(driver, document_path, data, encoding):
    """Write and open `data`, reply `encoding` to the encoding dialog, and return its preview."""
    document_path.write_bytes(data)
    with respond_to_encoding_dialogs(encoding) as previews:
        driver.document.open_file(document_path)
    return previews[0]


def test_encoding_preview_tracks_the_selection_and_cancel_opens_nothing(
    editor_driver, document_path
):
    assert "We’re glad" in open_with_encoding(
        editor_driver, document_path, INVALID_UTF8_DATA, "Cancel"
    )
    assert editor_driver.document.path is None
    assert "Weâ€™re glad" in open_with_encoding(
        editor_driver, document_path, INVALID_UTF8_DATA, "Windows-1252"
    )


@pytest.mark.parametrize("name", ["stray-byte", "stray-byte-and-quote", "cut-short"])
def test_undecodable_bytes_survive_editing_autosave_and_save(
    editor_driver, document_path, home_directory, name
):
    data = (DOCUMENT_FIXTURES_DIRECTORY / f"utf8-{name}.txt").read_bytes()
    open_with_encoding(editor_driver, document_path, data, "UTF-8")
    editor_driver.press_keys("Ctrl+End")
    editor_driver.type_text(" and th")
    assert "the" in editor_driver.candidates
    editor_driver.type_text("en we left.\n")
    editor_driver.editor.grab()
    assert editor_driver.document.autosave.save_immediately()
    editor_driver.document.restore_autosave(
        read_autosave(next(home_directory.glob("drafts/*.draft")))
    )
    editor_driver.press_keys("Ctrl+S")
    assert document_path.read_bytes() == data + b" and then we left.\n"


@pytest.mark.parametrize("uses_menu", [True, False])
def test_saving_as_utf_8_preserves_and_reports_undecodable_bytes(
    editor_driver, dialog_responder, document_path, uses_menu
):
    document_path.write_bytes(b"caf\xe9 \x81")
    editor_driver.document.open_file(document_path, "Windows-1252")
    editor_driver.type_text("ő")
    dialog_responder("Save as UTF-8")
    if uses_menu:
        editor_driver.trigger_menu("File", "Encoding", "Save as UTF-8")
        editor_driver.focus_editor()
    editor_driver.press_keys("Ctrl+S")
    assert "1 unreadable byte," in dialog_responder.prompts[0]
    assert document_path.read_bytes() == "őcafé ".encode() + b"\x81"


def test_text_typed_after_a_truncated_utf_16_code_unit_is_saved_intact(
    editor_driver, dialog_responder, document_path
):
    open_with_encoding(
        editor_driver, document_path, "Some words".encode("utf-16")[:-1], "UTF-16 LE"
    )
    editor_driver.press_keys("Ctrl+End")
    editor_driver.type_text(" more")
    dialog_responder("Save as UTF-8")
    editor_driver.press_keys("Ctrl+S")
    assert document_path.read_bytes() == b"Some words more"


@pytest.mark.parametrize("suffix", [".docm", ".DOC", ".pdf", ".rtf", ".odt", ".html", ".png"])
def test_suffix_that_mismatches_the_format_is_corrected_on_save(
    editor_driver, dialog_responder, tmp_path, suffix
):
    editor_driver.type_text("An essay")
    dialog_responder(tmp_path / f"essay{suffix}", "Save as “essay.txt”")
    editor_driver.press_keys("Ctrl+S")
    assert "this name promises" in dialog_responder.prompts[1]
    assert [(file.name, file.read_text()) for file in tmp_path.glob("essay*")] == [
        ("essay.txt", "An essay")
    ]


def test_corrected_file_name_does_not_overwrite_an_existing_file(
    launch_app, dialog_responder, tmp_path
):
    (tmp_path / "essay.txt").write_text("older")
    driver = launch_app(tmp_path / "essay.odt")
    driver.type_text("newer")
    dialog_responder("Save as “essay.txt”", tmp_path / "other.txt")
    driver.press_keys("Ctrl+S")
    assert {file.name: file.read_text() for file in tmp_path.glob("*.*")} == {
        "essay.txt": "older",
        "other.txt": "newer",
    }


def test_html_source_can_be_saved_with_an_html_suffix(editor_driver, dialog_responder, tmp_path):
    editor_driver.load_with_cursor("<p>Hello</p>|")
    dialog_responder(tmp_path / "page.html")
    editor_driver.press_keys("Ctrl+S")
    assert (tmp_path / "page.html").read_text() == "<p>Hello</p>"


def test_suffix_that_mismatches_the_format_is_corrected_on_export(
    editor_driver, dialog_responder, tmp_path
):
    dialog_responder(tmp_path / "essay.docx", "Save as “essay.pdf”")
    editor_driver.trigger_menu("File", "Export as PDF")
    assert [file.name for file in tmp_path.glob("essay*")] == ["essay.pdf"]


@pytest.mark.parametrize(
    ("replies", "apply_to_all", "expected_summary"),
    [
        (["UTF-8", "Skip"], False, "Learned from 1 file. 2 skipped"),
        (["UTF-8"], True, "Learned from 2 files. 1 skipped"),
    ],
)
def test_topic_learning_prompts_for_encodings_and_reports_skipped_files(
    editor_driver, dialog_responder, qtbot, tmp_path, replies, apply_to_all, expected_summary
):
    (source_directory := tmp_path / "texts").mkdir()
    for name in ("utf8-cut-short.txt", "utf8-stray-byte.txt"):
        shutil.copy(DOCUMENT_FIXTURES_DIRECTORY / name, source_directory)
    (source_directory / "broken.docx").write_text("x")
    qtbot.addWidget(topics_tab := TopicsTab(editor_driver.services.model_manager))
    topics_tab.show()
    dialog_responder(source_directory, "Work", "OK")
    with respond_to_encoding_dialogs(*replies, apply_to_all=apply_to_all):
        click_button(topics_tab, "Learn from a folder")
    assert dialog_responder.prompts[-1].startswith(expected_summary)
    assert "broken.docx is not a Word document" in dialog_responder.prompts[-1]
    assert "didn't" in [entry.spelling for entry in topics_tab.user_dictionary.list_entries()]


def test_word_import_prompts_for_the_encoding_and_reports_skipped_entries(
    editor_driver, dialog_responder, qtbot, document_path
):
    document_path.write_bytes("Zoë\nB12\n".encode() + b"Ren\xe9e\n")
    qtbot.addWidget(words_tab := WordsTab(editor_driver.services.model_manager))
    words_tab.show()
    dialog_responder(document_path, "OK")
    with respond_to_encoding_dialogs("UTF-8"):
        click_button(words_tab, "Import")
    assert (
        "Imported 1 word. Skipped, as headings or not single words: “B12”"
        in dialog_responder.prompts[1]
    )
    qtbot.waitUntil(
        lambda: [entry.spelling for entry in words_tab.user_dictionary.list_entries()] == ["Zoë"]
    )
