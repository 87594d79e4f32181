import os
import shutil

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from foreword.documents.encoding import ENCODINGS
from foreword.documents.file_io import MAX_DOCUMENT_BYTES
from support.platforms import IS_WINDOWS, requires_file_size_limit, requires_symlinks


@pytest.fixture
def document_path(tmp_path):
    (tmp_path / "texts").mkdir()
    file_path = tmp_path / "texts" / "letter.txt"
    file_path.write_bytes(b"old text")
    return file_path


EDGE_CASE_TEXTS = st.text("ab é\r\n\t\xa0\u2028\u2029\ufdd0\ufdd1\ufeff\ufffc\ufffe\x85\x0c😀")


@given(
    EDGE_CASE_TEXTS | st.text(st.characters(codec="utf-8", exclude_characters="\0")),
    st.integers(0, 3),
)
@example("\ufeffa\0b", 1)
@example("\ufffeab", 0)
def test_open_and_save_round_trip_preserves_bytes(
    editor_driver, document_path, text, encoding_index
):
    codec, bom = list(ENCODINGS.values())[encoding_index]
    data = bom + text.encode(codec)
    document_path.write_bytes(data)
    editor_driver.document.open_file(document_path)
    document_path.unlink()
    editor_driver.press_keys("Ctrl+S")
    assert document_path.read_bytes() == data


@pytest.mark.parametrize(
    ("data", "expected_label", "expected_bytes"),
    [
        (b"caf\xe9\r\nb", "Windows-1252", b"new\r\ncaf\xe9\r\nb"),
        (b"\xef\xbb\xbfa\n", "UTF-8 with BOM", b"\xef\xbb\xbfnew\na\n"),
        ("a\r\n".encode("utf-16"), "UTF-16 LE", "new\r\na\r\n".encode("utf-16")),
        (b"a\r\nb\nc\r\n", "UTF-8", b"new\r\na\r\nb\nc\r\n"),
    ],
)
def test_edited_file_retains_its_encoding_and_line_endings(
    launch_app, document_path, data, expected_label, expected_bytes
):
    document_path.write_bytes(data)
    driver = launch_app(document_path)
    assert driver.window.status_bar.encoding_button.text() == expected_label
    driver.type_text("new\n")
    driver.press_keys("Ctrl+S")
    assert document_path.read_bytes() == expected_bytes


def test_encoding_can_be_changed_on_save(launch_app, document_path):
    driver = launch_app(document_path)
    driver.trigger_menu("File", "Encoding", "Save as UTF-16 LE")
    driver.press_keys("Ctrl+S")
    assert document_path.read_bytes() == "old text".encode("utf-16")


def test_untitled_document_is_saved_under_a_new_name(editor_driver, dialog_responder, tmp_path):
    editor_driver.type_text("fresh")
    assert editor_driver.window.isWindowModified()
    dialog_responder(tmp_path / "fresh")
    editor_driver.press_keys("Ctrl+S")
    assert (tmp_path / "fresh.txt").read_text() == "fresh"
    assert not editor_driver.window.isWindowModified()


def test_saving_creates_a_nonexistent_file(launch_app, tmp_path):
    driver = launch_app(tmp_path / "new.txt")
    driver.type_text("first")
    driver.press_keys("Ctrl+S")
    assert (tmp_path / "new.txt").read_text() == "first"


@pytest.mark.parametrize("key", ["Ctrl+W", "Ctrl+Q"])
@pytest.mark.parametrize(
    ("reply", "expected_file_text", "should_stay_open"),
    [("Cancel", "old text", True), ("Save", "my old text", False), ("Don", "old text", False)],
)
def test_closing_with_unsaved_changes_prompts_to_save(
    launch_app, dialog_responder, document_path, key, reply, expected_file_text, should_stay_open
):
    driver = launch_app(document_path)
    driver.type_text("my ")
    dialog_responder(reply)
    driver.press_keys(key)
    assert document_path.read_text() == expected_file_text
    assert (
        driver.window.isVisible() and driver.editor.get_text() == "my old text"
    ) == should_stay_open


def test_file_name_is_not_interpreted_as_markup(launch_app, dialog_responder, tmp_path):
    # Windows forbids "<" and "*" in file names.
    document_path = tmp_path / ("x &amp; y.txt" if IS_WINDOWS else "<b>x & [*]y.txt")
    document_path.write_text("")
    driver = launch_app(document_path)
    assert driver.window.windowHandle().title().startswith(document_path.name)
    driver.type_text("a")
    dialog_responder("Cancel")
    driver.press_keys("Ctrl+W")
    assert document_path.name in dialog_responder.prompts[0]


@pytest.mark.parametrize(
    ("size", "expected_message"), [(9000, "not a plain"), (MAX_DOCUMENT_BYTES + 1, "up to")]
)
def test_binary_and_oversized_files_are_rejected(
    editor_driver, dialog_responder, document_path, size, expected_message
):
    os.truncate(document_path, size)
    dialog_responder("OK")
    editor_driver.document.open_file(document_path)
    assert expected_message in dialog_responder.prompts[0]
    assert editor_driver.document.path is None


@pytest.mark.parametrize(
    ("reply", "expected_bytes"), [("Cancel", b"\xe9"), ("Save as", "őé".encode())]
)
def test_unencodable_character_prompts_to_save_as_utf_8(
    launch_app, dialog_responder, document_path, reply, expected_bytes
):
    document_path.write_bytes(b"\xe9")
    driver = launch_app(document_path)
    driver.type_text("ő")
    dialog_responder(reply)
    driver.press_keys("Ctrl+S")
    assert "“ő” cannot be written in Windows-1252" in dialog_responder.prompts[0]
    assert document_path.read_bytes() == expected_bytes


@pytest.mark.parametrize(
    ("make_unwritable", "expected_message"),
    [
        (lambda document_path: document_path.chmod(0o444), "read-only"),
        (lambda document_path: shutil.rmtree(document_path.parent), "gone"),
    ],
)
def test_unwritable_file_can_be_saved_to_another_path(
    launch_app, dialog_responder, document_path, tmp_path, make_unwritable, expected_message
):
    driver = launch_app(document_path)
    driver.type_text("my ")
    make_unwritable(document_path)
    dialog_responder("Save elsewhere", tmp_path / "copy.txt")
    driver.press_keys("Ctrl+S")
    assert expected_message in dialog_responder.prompts[0]
    assert (tmp_path / "copy.txt").read_text() == "my old text"
    assert not document_path.exists() or document_path.read_text() == "old text"


@requires_file_size_limit
def test_full_disk_preserves_the_file_and_the_unsaved_text(
    launch_app, dialog_responder, document_path
):
    import resource

    driver = launch_app(document_path)
    driver.editor.insertPlainText("long line\n" * 200_000)
    dialog_responder("Cancel")
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, hard_limit))
    try:
        driver.press_keys("Ctrl+S")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
    assert "Cannot save" in dialog_responder.prompts[0]
    assert list(document_path.parent.iterdir()) == [document_path]
    assert document_path.read_text() == "old text"
    assert driver.document.is_unsaved


@pytest.mark.parametrize(
    ("reply", "expected_text"), [("Cancel", "new text"), ("Replace", "my old text")]
)
def test_overwriting_an_external_change_requires_confirmation(
    launch_app, dialog_responder, document_path, reply, expected_text
):
    driver = launch_app(document_path)
    driver.type_text("my ")
    document_path.write_text("new text")
    dialog_responder(reply)
    driver.press_keys("Ctrl+S")
    assert document_path.read_text() == expected_text


@requires_symlinks
def test_save_preserves_symlinks_and_permissions(launch_app, document_path, tmp_path):
    document_path.chmod(0o640)
    (tmp_path / "link.txt").symlink_to(document_path)
    driver = launch_app(tmp_path / "link.txt")
    driver.type_text("my ")
    driver.press_keys("Ctrl+S")
    assert document_path.read_text() == "my old text"
    assert document_path.stat().st_mode & 0o777 == 0o640


def test_relaunch_restores_the_last_document_and_recent_files(launch_app, document_path):
    first_driver = launch_app(document_path)
    first_driver.press_keys("End")
    first_driver.window.resize(700, 500)
    first_driver.window.close()
    second_driver = launch_app()
    assert second_driver.text_with_cursor == "old text|"
    assert second_driver.window.height() == 500
    second_driver.press_keys("Ctrl+W")
    second_driver.trigger_menu("File", "Open recent", str(document_path))
    assert second_driver.editor.get_text() == "old text"


def test_dropping_a_file_opens_it(editor_driver, document_path, qtbot):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(document_path)])
    event_arguments = (
        Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier(0),
    )
    for event in (
        QDragEnterEvent(QPointF(9, 9), *event_arguments),
        QDropEvent(QPointF(9, 9), *event_arguments),
    ):
        QApplication.sendEvent(editor_driver.editor.viewport(), event)
    qtbot.waitUntil(lambda: editor_driver.editor.get_text() == "old text")


def test_export_writes_a_pdf_file(launch_app, dialog_responder, document_path):
    driver = launch_app(document_path)
    dialog_responder(document_path.with_suffix(".pdf"))
    driver.trigger_menu("File", "Export as PDF")
    assert document_path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
