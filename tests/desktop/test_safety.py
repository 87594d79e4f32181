import os
import shutil
import subprocess
import sys

import pytest

from foreword.documents.autosave import AutosaveRecord, write_autosave
from foreword.documents.file_io import FileFormat
from foreword.ngram.registry import ModelRegistry
from foreword_desktop.app.crash_handler import CrashHandler
from foreword_resources import DEFAULT_MODEL_PATH
from support import crash_recovery
from support.crash_recovery import simulate_crash
from support.editor_driver import click_button
from support.platforms import IS_WINDOWS, is_owner_only, requires_file_size_limit


def list_autosaves(home_directory):
    return list(home_directory.glob("drafts/*.draft"))


@pytest.mark.parametrize("reply", ["Save", "Don"])
def test_autosave_is_owner_only_and_deleted_on_save_or_discard(
    launch_app, home_directory, dialog_responder, tmp_path, reply
):
    driver = launch_app(tmp_path / "a.txt")
    driver.type_text("unsaved")
    driver.qtbot.waitUntil(lambda: bool(list_autosaves(home_directory)))
    assert is_owner_only(list_autosaves(home_directory)[0])
    dialog_responder(reply)
    driver.press_keys("Ctrl+Q")
    assert list(home_directory.glob("drafts/*")) == []


def test_recovered_autosave_retains_its_path_and_format(launch_app, tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"caf\xe9\r\nb\nc\r\n")
    first_driver = launch_app(path)
    first_driver.type_text("my ")
    first_driver.document.autosave.save_immediately()
    first_driver.document.autosave.stop()
    second_driver = launch_app(path)
    assert len(second_driver.tab_texts) == 1
    assert second_driver.text_with_cursor == "my |café\nb\nc\n"
    assert "not saved" in second_driver.notification_text
    second_driver.press_keys("Ctrl+S")
    assert path.read_bytes() == b"my caf\xe9\r\nb\nc\r\n"


def test_second_instance_does_not_recover_a_locked_autosave(launch_app, home_directory):
    drivers = []
    for text in ("one", "two"):
        drivers.append(driver := launch_app())
        assert driver.text_with_cursor == "|"
        driver.type_text(text)
        driver.document.autosave.save_immediately()
    for driver in drivers:
        driver.document.autosave.stop()
    assert sorted(launch_app().tab_texts) == ["one", "two"]


def test_autosave_with_a_corrupt_header_is_recovered(launch_app, home_directory):
    (home_directory / "drafts").mkdir(parents=True)
    (home_directory / "drafts" / "x.draft").write_bytes(b'{"cur\nprecious words')
    assert "precious words" in launch_app().editor.get_text()


def create_autosave(home_directory, lock_content):
    """Write an autosave file, and a lock file with `lock_content` unless that is None."""
    (home_directory / "drafts").mkdir(parents=True)
    write_autosave(
        home_directory / "drafts" / "x.draft",
        AutosaveRecord("precious words", 0, None, FileFormat(), ""),
    )
    if lock_content is not None:
        (home_directory / "drafts" / "x.lock").write_bytes(lock_content)


LOCK_FILE_CONTENTS = {
    "none": None,
    "empty": b"",
    "zeroed": bytes(64),
    "truncated": b"12",
    "another host": b"4242\nforeword\nlibrary-pc-07\n0123456789abcdef\nfedcba98\n",
    "reused process id": f"{os.getpid()}\n".encode(),
}


@pytest.mark.parametrize("lock_content", LOCK_FILE_CONTENTS.values(), ids=LOCK_FILE_CONTENTS)
def test_autosave_is_recovered_regardless_of_lock_file_content(
    launch_app, home_directory, dialog_responder, lock_content
):
    create_autosave(home_directory, lock_content)
    driver = launch_app()
    assert driver.editor.get_text() == "precious words"
    assert launch_app().editor.get_text() == ""  # The first instance now holds the lock.
    dialog_responder("Don")
    driver.window.close()
    assert list(home_directory.glob("drafts/*")) == []


@requires_file_size_limit
@pytest.mark.parametrize("lock_content", [None, b""])
def test_autosave_is_recovered_when_the_disk_is_full(home_directory, lock_content):
    import resource

    create_autosave(home_directory, lock_content)
    output = subprocess.check_output(
        [sys.executable, crash_recovery.__file__, "show"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert output.strip() == b'["precious words"]'
    assert list_autosaves(home_directory)[0].read_text().endswith("precious words")


def test_autosave_locked_by_another_host_is_reported_with_its_path(launch_app, home_directory):
    create_autosave(home_directory, LOCK_FILE_CONTENTS["another host"])
    with (home_directory / "drafts" / "x.lock").open("rb+") as lock_file:
        if not IS_WINDOWS:  # On Windows, the open handle itself acts as the lock.
            import fcntl

            fcntl.flock(lock_file, fcntl.LOCK_EX)
        driver = launch_app()
    assert driver.editor.get_text() == ""
    assert str(list_autosaves(home_directory)[0]) in driver.notification_text


def test_interrupted_save_is_completed_before_the_file_opens(launch_app, home_directory, tmp_path):
    (document_path := tmp_path / "letter.txt").write_text("NEW text")
    (journal_directory := home_directory / "drafts" / "foreword-saving-999999999-x").mkdir(
        parents=True
    )
    for name, content in {
        "old": "old text",
        "new": "NEW TEXT",
        "target": str(document_path),
    }.items():
        (journal_directory / name).write_text(content)
    driver = launch_app(document_path)
    assert driver.editor.get_text() == "NEW TEXT"
    assert "stopped while it was saving" in driver.notification_text


@pytest.mark.parametrize("saves_file", [False, True])
def test_text_is_recovered_after_the_process_is_killed(tmp_path, saves_file):
    result = simulate_crash(tmp_path, 2.5, saves_file=saves_file, tab_count=3)
    assert result.is_intact
    assert 0 < result.recovered_char_count <= result.typed_char_count + 1


def test_uncaught_exception_autosaves_the_text_and_does_not_log_it(editor_driver, home_directory):
    editor_driver.type_text("my secret")
    try:
        raise KeyError(editor_driver.editor.get_text())
    except KeyError as error:
        CrashHandler(editor_driver.window_manager).handle_exception(KeyError, error, None)
    log = (home_directory / "errors.log").read_text()
    assert "KeyError" in log
    assert "secret" not in log
    assert list_autosaves(home_directory)[0].read_text().endswith("my secret")
    assert "Your text is safe" in editor_driver.notification_text


def zero_middle_bytes(path):
    with path.open("rb+") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(path.stat().st_size // 3))


@pytest.mark.parametrize(
    "corrupt_model",
    [lambda path: path.unlink(), lambda path: path.write_text("x"), zero_middle_bytes],
)
def test_missing_or_corrupt_model_falls_back_to_the_default_model(
    launch_app, home_directory, corrupt_model
):
    registry = ModelRegistry(home_directory / "models")
    registry.directory.mkdir(parents=True)
    shutil.copy(DEFAULT_MODEL_PATH, registry.get_path("Mine"))
    registry.activate_model("Mine")
    corrupt_model(registry.get_path("Mine"))
    driver = launch_app()
    driver.type_text("it was one of ")
    assert driver.candidates[0] == "the"
    assert driver.services.model_selection.model_name == "Starter"
    driver.qtbot.wait(10)
    click_button(driver.window.notification_bar, "Build a model")
    assert driver.window.wizard.isVisible()


def test_corrupt_settings_and_user_database_do_not_prevent_startup(launch_app, home_directory):
    home_directory.mkdir()
    (home_directory / "settings.json").write_text(
        '{"chips": 99, "zoom": "big", "theme": "dark", "keys": [1]}'
    )
    (home_directory / "personal.db").write_text("not a database, " * 100)
    driver = launch_app()
    assert len(driver.candidates) == 5
    assert driver.services.settings.values.theme == "dark"
    assert "personal.db.damaged-1" in driver.notification_text


def test_pdf_export_preserves_hard_links(editor_driver, dialog_responder, tmp_path):
    (tmp_path / "a.pdf").write_text("an older export")
    (tmp_path / "b.pdf").hardlink_to(tmp_path / "a.pdf")
    editor_driver.type_text("words")
    dialog_responder(tmp_path / "a.pdf", "Yes")
    editor_driver.trigger_menu("File", "Export as PDF")
    pdf_bytes = (tmp_path / "b.pdf").read_bytes()
    assert pdf_bytes.startswith(b"%PDF")
    assert pdf_bytes.rstrip().endswith(b"%%EOF")
