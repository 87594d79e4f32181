import errno
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import Predictor
from foreword.errors import ForewordError
from foreword.storage.journaled_write import recover_interrupted_saves
from foreword.storage.save import save_bytes
from foreword.user_dictionary.import_export import export_words
from support.platforms import get_permissions, is_owner_only, requires_file_size_limit

requires_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="uses Linux's extended attributes"
)
requires_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only Linux's root can act as other users"
)
OWNER_UID = 61001
MEMBER_UID = 61002
GUEST_UID = 61003
SHARED_GID = 61000
OLD_DATA = b"old line\n" * 900
LONGER_DATA = b"A NEW LINE\n" * 2000
SHORTER_DATA = b"NEW\n" * 300
LINK_NAME = "other name"

SAVE_SCRIPT = """
import os, sys
from pathlib import Path
import psutil
from foreword.errors import ForewordError
from foreword.storage import journaled_write
from foreword.storage import save
path = Path(sys.argv[1])
data = sys.stdin.buffer.read()
{setup_code}
try:
    save.save_bytes(path, data)
except ForewordError as error:
    print(error)
"""
EXIT_DURING_WRITE_CODE = """
original_write = journaled_write._write_and_fsync
writes = []
def write_or_exit(file, data):
    if file.name == path:
        writes.append(data)
        if len(writes) == {write_number}:
            original_write(file, data[: len(data) // 2])
            os._exit(9)
    original_write(file, data)
journaled_write._write_and_fsync = write_or_exit
"""


def save_in_subprocess(path, data, setup_code):
    """Run `setup_code`, then save. Return the error message if any, else the exit status."""
    command = [sys.executable, "-c", SAVE_SCRIPT.format(setup_code=setup_code), path]
    result = subprocess.run(command, input=data, capture_output=True)
    assert result.stderr == b""
    return result.stdout.decode() or result.returncode


def format_setuid_code(uid, group_ids=(SHARED_GID,)):
    return f"os.setgroups({list(group_ids)}); os.setgid({uid}); os.setuid({uid})\n"


def encode_acl(guest_uid):
    """Return a Linux ACL that grants read and write to the owner, the group and `guest_uid`."""
    # Each entry is (tag, permission bits, uid).
    entries = [(0x01, 6, -1), (0x02, 6, guest_uid), (0x04, 6, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def read_metadata(path):
    status = path.stat()
    if sys.platform != "linux":
        return status.st_ino, status.st_nlink, get_permissions(path)
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, status.st_nlink, attributes


def list_file_names(directory):
    return sorted(path.name for path in directory.rglob("*") if path.is_file())


@pytest.fixture
def directory(monkeypatch):
    """A world-writable directory. Other users cannot access pytest's `tmp_path`."""
    with tempfile.TemporaryDirectory() as name:
        root_directory = Path(name)
        for path in (root_directory, root_directory / "texts", root_directory / "temporary"):
            path.mkdir(exist_ok=True)
            path.chmod(0o777)
        monkeypatch.setenv("FOREWORD_HOME", str(root_directory / "home"))
        monkeypatch.setenv("TMPDIR", str(root_directory / "temporary"))
        monkeypatch.setattr(tempfile, "tempdir", str(root_directory / "temporary"))
        yield root_directory


@pytest.fixture
def path(directory):
    path = directory / "texts" / "minutes.txt"
    path.write_bytes(OLD_DATA)
    return path


@pytest.fixture
def linked_path(path, directory):
    """A file with a second hard link, which forces an in-place write."""
    (directory / LINK_NAME).hardlink_to(path)
    return path


@pytest.mark.second_tier
@requires_root
@pytest.mark.parametrize("uid", [0, OWNER_UID, MEMBER_UID, GUEST_UID])
@pytest.mark.parametrize("directory_mode", [0o777, 0o1777, 0o555], ids=oct)
def test_save_preserves_owner_and_acl_for_any_directory_mode(path, directory, uid, directory_mode):
    os.chown(path, OWNER_UID, SHARED_GID)
    os.setxattr(path, "system.posix_acl_access", encode_acl(GUEST_UID))
    os.setxattr(path, "user.xdg.tags", b"minutes")
    path.parent.chmod(directory_mode)
    expected_metadata = read_metadata(path)
    assert path.stat().st_mode & 0o777 == 0o660
    group_ids = [] if uid == GUEST_UID else [SHARED_GID]
    assert save_in_subprocess(path, LONGER_DATA, format_setuid_code(uid, group_ids)) == 0
    assert path.read_bytes() == LONGER_DATA
    assert read_metadata(path) == expected_metadata
    assert list_file_names(directory) == [path.name]


@pytest.mark.second_tier
@requires_root
def test_save_fails_without_write_permission(path):
    os.chown(path, OWNER_UID, SHARED_GID)
    path.chmod(0o640)
    assert "read-only" in save_in_subprocess(path, LONGER_DATA, format_setuid_code(MEMBER_UID))
    assert path.read_bytes() == OLD_DATA


@requires_linux
def test_regular_file_is_replaced_atomically_without_inheriting_the_default_acl(path):
    os.setxattr(path, "user.xdg.tags", b"minutes")
    os.setxattr(path.parent, "system.posix_acl_default", encode_acl(GUEST_UID))
    expected_metadata = read_metadata(path)
    with path.open("rb") as old_file:
        save_bytes(path, LONGER_DATA)
        assert old_file.read() == OLD_DATA
    assert path.read_bytes() == LONGER_DATA
    assert read_metadata(path) == expected_metadata


@pytest.mark.parametrize("is_private", [False, True])
def test_existing_file_keeps_its_permissions(directory, is_private):
    path = directory / "letter.txt"
    save_bytes(path, OLD_DATA, is_private=is_private)
    expected_permissions = get_permissions(path)
    save_bytes(path, LONGER_DATA, is_private=not is_private)
    assert path.read_bytes() == LONGER_DATA
    assert get_permissions(path) == expected_permissions
    assert is_owner_only(path) == is_private


@given(st.binary(max_size=20))
def test_save_preserves_hard_links(linked_path, directory, data):
    save_bytes(linked_path, data)
    assert (directory / LINK_NAME).read_bytes() == data
    assert list_file_names(directory) == [linked_path.name, LINK_NAME]


def test_save_succeeds_with_an_unwritable_home_directory(linked_path, directory):
    (directory / "home").write_text("not a directory")
    save_bytes(linked_path, LONGER_DATA)
    assert (directory / LINK_NAME).read_bytes() == LONGER_DATA


@requires_file_size_limit
def test_file_is_unchanged_if_the_journal_cannot_be_written(linked_path, directory):
    setup_code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))"
    error_message = save_in_subprocess(linked_path, LONGER_DATA, setup_code)
    assert "a safety copy cannot be kept" in error_message
    assert linked_path.read_bytes() == OLD_DATA
    assert list_file_names(directory) == [linked_path.name, LINK_NAME]


def inject_fsync_errors(monkeypatch, path, call_numbers):
    """Raise ENOSPC from the fsync calls on `path` whose 1-based number is in `call_numbers`."""
    calls = []
    original_fsync = os.fsync

    def fsync_or_raise(descriptor):
        if os.fstat(descriptor).st_ino == path.stat().st_ino:
            calls.append(descriptor)
            if len(calls) in call_numbers:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        original_fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fsync_or_raise)


@pytest.mark.parametrize("data", [LONGER_DATA, SHORTER_DATA], ids=["longer", "shorter"])
@pytest.mark.parametrize("call_number", [1, 2, 3])
def test_full_disk_at_any_fsync_rolls_back(linked_path, directory, monkeypatch, data, call_number):
    inject_fsync_errors(monkeypatch, linked_path, [call_number])
    with pytest.raises(ForewordError, match="No space left"):
        save_bytes(linked_path, data)
    assert linked_path.read_bytes() == OLD_DATA
    assert list_file_names(directory) == [linked_path.name, LINK_NAME]


def test_failed_rollback_retains_both_versions_in_the_journal(linked_path, monkeypatch):
    inject_fsync_errors(monkeypatch, linked_path, range(2, 9))
    with pytest.raises(ForewordError) as error_info:
        save_bytes(linked_path, LONGER_DATA)
    journal_directory = Path(str(error_info.value).rpartition(" are in ")[2].rstrip("."))
    assert (journal_directory / "old").read_bytes() == OLD_DATA
    assert (journal_directory / "new").read_bytes() == LONGER_DATA
    assert is_owner_only(journal_directory / "old")
    assert is_owner_only(journal_directory / "new")


@pytest.mark.parametrize(
    ("data", "write_number"),
    [(LONGER_DATA, 1), (LONGER_DATA, 2), (SHORTER_DATA, 2)],
    ids=["extending", "longer", "shorter"],
)
def test_recovery_completes_an_interrupted_save(linked_path, directory, data, write_number):
    setup_code = EXIT_DURING_WRITE_CODE.format(write_number=write_number)
    assert save_in_subprocess(linked_path, data, setup_code) == 9
    assert linked_path.read_bytes() not in (OLD_DATA, data)
    [message] = recover_interrupted_saves()
    assert "has now finished" in message
    assert linked_path.read_bytes() == data
    assert list_file_names(directory) == [linked_path.name, LINK_NAME]


@pytest.mark.parametrize("later_data", [b"somebody else's work", OLD_DATA[:9], None], ids=str)
def test_recovery_does_not_overwrite_a_later_change(linked_path, later_data):
    save_in_subprocess(linked_path, LONGER_DATA, EXIT_DURING_WRITE_CODE.format(write_number=2))
    if later_data:
        linked_path.write_bytes(later_data)
    else:
        shutil.rmtree(linked_path.parent)
    [message] = recover_interrupted_saves()
    assert Path(message.rpartition(" are in ")[2], "new").read_bytes() == LONGER_DATA
    assert (linked_path.read_bytes() if linked_path.exists() else None) == later_data
    assert list(recover_interrupted_saves()) == []


def test_save_rejects_a_path_that_is_not_a_regular_file(directory):
    getattr(os, "mkfifo", os.mkdir)(directory / "pipe")
    with pytest.raises(ForewordError, match="not a file"):
        save_bytes(directory / "pipe", b"text")


def test_export_creates_a_private_file_or_preserves_existing_metadata(linked_path, directory):
    expected_metadata = read_metadata(linked_path)
    new_path = directory / "new.json"
    with Predictor.open(personal=directory / "personal.db") as predictor:
        for export_path in (linked_path, new_path):
            export_words(predictor.user_dictionary, export_path)
    assert is_owner_only(new_path)
    assert (directory / LINK_NAME).read_bytes() == new_path.read_bytes()
    assert read_metadata(linked_path) == expected_metadata


@pytest.mark.second_tier
@requires_root
def test_expired_journal_with_a_reused_pid_is_recovered_only_by_its_owner(linked_path, directory):
    save_in_subprocess(linked_path, LONGER_DATA, EXIT_DURING_WRITE_CODE.format(write_number=2))
    [original_directory] = directory.rglob("foreword-saving-*")
    journal_directory = original_directory.with_name(f"foreword-saving-{os.getpid()}-x")
    original_directory.rename(journal_directory)
    assert list(recover_interrupted_saves()) == []
    os.utime(journal_directory, (0, 0))
    os.chown(journal_directory, GUEST_UID, GUEST_UID)
    assert list(recover_interrupted_saves()) == []
    os.chown(journal_directory, 0, 0)
    assert len(list(recover_interrupted_saves())) == 1
    assert linked_path.read_bytes() == LONGER_DATA
