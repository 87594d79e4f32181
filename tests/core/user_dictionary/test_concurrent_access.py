"""Multi-process access to the user database, and corrupt, full, read-only and network storage."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from foreword import ForewordError, Predictor
from foreword.user_dictionary import cache as cache_module
from foreword.user_dictionary import connection, database_files
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.import_export import export_words
from foreword.user_dictionary.store import EXPORTED_TABLES, EntryStatus, UserDictionary
from support.concurrent_access import (
    corrupt_table,
    count_lost_updates,
    hold_exclusive_lock,
    run_concurrent_sessions,
)
from support.corpora import REPOSITORY_ROOT, generate_text, suggest_words
from support.imports import import_words
from support.platforms import IS_WINDOWS, is_owner_only, requires_file_size_limit, skip_on_windows

RELEASED_FIXTURES_DIRECTORY = REPOSITORY_ROOT / "tests" / "fixtures" / "personal"
NOBODY_UID = 65534


@pytest.fixture
def error_messages(user_predictor):
    return record_error_messages(user_predictor.user_dictionary)


@pytest.fixture
def second_predictor(database_path):
    with Predictor.open(personal=database_path) as predictor:
        yield predictor


def record_error_messages(user_dictionary):
    """Return a list that receives the message of each failed queued write."""
    messages = []
    user_dictionary.add_error_listener(messages.append)
    return messages


def get_statuses(user_dictionary):
    return {entry.spelling: entry.status for entry in user_dictionary.list_entries()}


def find_files_containing(database_path, word):
    """Return the names of the files in the database's directory that contain the bytes `word`."""
    paths = database_path.parent.iterdir()
    return [path.name for path in paths if word in path.read_bytes().lower()]


def test_four_processes_lose_no_updates_or_blocked_words(database_path):
    results = run_concurrent_sessions(
        database_path, None, "We went to the shop, and it was shut. " * 20, 4, 160
    )
    with closing(UserDictionary(database_path)) as user_dictionary:
        assert count_lost_updates(user_dictionary, results) == 0
    for result in results:
        assert result.suggested_before_block_count == len(result.blocked_words) == 8
        assert result.suggested_blocked_words == []


def test_prediction_and_blocking_work_while_the_database_is_locked(
    user_predictor, error_messages, database_path, monkeypatch
):
    user_dictionary = user_predictor.user_dictionary
    monkeypatch.setattr(connection, "BUSY_TIMEOUT_SECONDS", 0.02)
    user_dictionary.set_word_status("than", EntryStatus.BLOCKED)
    with (
        hold_exclusive_lock(database_path),
        Predictor.open(personal=database_path) as new_predictor,
    ):
        user_predictor.learner.learn_text_async("We met Okonkwo. We like Okonkwo.")
        assert "the" in suggest_words(user_predictor, "one of ")
        user_dictionary.set_word_status_async("The", EntryStatus.BLOCKED)
        assert "the" not in suggest_words(user_predictor, "one of ")
        assert "than" not in suggest_words(user_predictor, "rather ")
        assert "than" not in suggest_words(new_predictor, "rather ")
        for _ in range(5):  # This is long enough for the queued write to time out and retry.
            with pytest.raises(connection.DatabaseBusyError):
                user_predictor.learn("This one waits.")
        monkeypatch.setattr(connection, "BUSY_TIMEOUT_SECONDS", 60)
    user_dictionary.flush_writes()
    assert error_messages == []
    assert "Okonkwo" in suggest_words(user_predictor, "I met Oko")
    assert "the" not in suggest_words(user_predictor, "one of ")
    assert user_dictionary.pending_entries == {}
    assert get_statuses(user_dictionary)["The"] == EntryStatus.BLOCKED


def test_topic_is_read_without_a_lock_and_committed_atomically(user_predictor, second_predictor):
    def iter_texts():
        yield "The zorvex. A zorvex. Rather than not."
        user_predictor.user_dictionary.set_word_status("than", EntryStatus.BLOCKED)
        assert user_predictor.user_dictionary.list_topics() == []
        yield "More of it."

    second_predictor.learner.learn_topic("Work", iter_texts())
    assert [topic.word_count for topic in user_predictor.user_dictionary.list_topics()] == [10]
    assert "than" not in suggest_words(second_predictor, "rather ")


def test_word_blocked_during_a_concurrent_write_is_not_suggested(user_predictor, second_predictor):
    assert "than" in suggest_words(user_predictor, "rather ")
    for _ in range(2):
        user_predictor.learner.learn_text_async("Rather than not.")
        second_predictor.user_dictionary.set_word_status("than", EntryStatus.BLOCKED)
        user_predictor.learn("Rather than not.")
        assert "than" not in suggest_words(user_predictor, "rather ")
        second_predictor.user_dictionary.delete_words("than")
        assert "than" in suggest_words(user_predictor, "rather ")


def test_close_flushes_queued_writes(database_path):
    with (
        Predictor.open(personal=database_path) as predictor,
        hold_exclusive_lock(database_path) as lock,
    ):
        predictor.learner.learn_text_async("Blue walrus.")
        predictor.learner.learn_text_async("Purple walrus.", removed_text="Blue walrus.")
        unlock_timer = threading.Timer(0.1, lock.rollback)
        unlock_timer.start()
        predictor.user_dictionary.close()
        unlock_timer.join()
    with closing(UserDictionary(database_path)) as user_dictionary:
        assert set(get_statuses(user_dictionary)) == {"purple", "walrus"}


def test_write_calls_only_the_busy_handler_of_its_instance(database_path):
    def cancel_wait(_elapsed_seconds):
        raise connection.DatabaseBusyError

    with (
        closing(UserDictionary(database_path, cancel_wait)) as cancelling_dictionary,
        closing(UserDictionary(database_path, lambda _: lock.rollback())) as unlocking_dictionary,
        hold_exclusive_lock(database_path) as lock,
    ):
        with pytest.raises(connection.DatabaseBusyError):
            cancelling_dictionary.set_word_status("than", EntryStatus.BLOCKED)
        unlocking_dictionary.set_word_status("zorvex", EntryStatus.ADDED)
        assert set(get_statuses(cancelling_dictionary)) == {"zorvex"}


def test_export_calls_the_busy_handler_on_a_locked_network_drive(
    database_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(database_files, "is_on_network_drive", lambda _: True)
    with closing(UserDictionary(database_path)) as user_dictionary:
        user_dictionary.set_word_status("zorvex", EntryStatus.ADDED)
        with hold_exclusive_lock(database_path) as lock:
            export_words(user_dictionary, tmp_path / "words.json", lambda _: lock.rollback())
            assert not lock.in_transaction
    assert "zorvex" in (tmp_path / "words.json").read_text()


def test_close_times_out_if_the_lock_is_never_released(
    user_predictor, error_messages, database_path, monkeypatch
):
    monkeypatch.setattr(connection, "BUSY_TIMEOUT_SECONDS", 0.05)
    with hold_exclusive_lock(database_path):
        user_predictor.learner.learn_text_async("Purple walrus.")
        user_predictor.user_dictionary.close()
    [message] = error_messages
    assert "busy" in message


@pytest.mark.parametrize(
    "delete_data",
    [
        lambda user_dictionary: user_dictionary.delete_words("Okonkwo"),
        UserDictionary.delete_all_data,
    ],
)
def test_deletion_erases_queued_writes_despite_a_concurrent_reader(
    user_predictor, database_path, delete_data
):
    user_dictionary = user_predictor.user_dictionary
    user_predictor.learn("I met Okonkwo. " + generate_text(1))
    script = """if True:
        import sqlite3, sys
        connection = sqlite3.connect(sys.argv[1], isolation_level=None)
        connection.execute("BEGIN")
        print(connection.execute("SELECT count(*) FROM counts").fetchall(), flush=True)
        input()
        connection.execute("COMMIT")
        input()
    """
    command = [sys.executable, "-c", script, database_path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as reader_process:
        reader_process.stdout.readline()
        user_predictor.learner.learn_text_async("I met Okonkwo again.")
        user_dictionary.set_word_status_async("Okonkwo", EntryStatus.ADDED)
        threading.Timer(0.6, reader_process.stdin.write, [b"\n"]).start()
        delete_data(user_dictionary)
        assert find_files_containing(database_path, b"okonkwo") == []
        reader_process.stdin.write(b"\n")
    user_dictionary.flush_writes()
    assert "Okonkwo" not in get_statuses(user_dictionary)
    assert "Okonkwo" not in suggest_words(user_predictor, "I met Oko")


def test_entry_queued_after_a_deletion_is_retained(user_predictor, database_path):
    user_dictionary = user_predictor.user_dictionary
    with hold_exclusive_lock(database_path):
        user_dictionary.set_word_status_async("than", EntryStatus.BLOCKED)
        user_dictionary.submit_write(user_dictionary.delete_all_data)
        user_dictionary.set_word_status_async("than", EntryStatus.BLOCKED)
    user_dictionary.flush_writes()
    assert get_statuses(user_dictionary) == {"than": EntryStatus.BLOCKED}
    assert user_dictionary.pending_entries == {}


def snapshot_cache(cache):
    """Return the observable state of `cache`. The queries also populate its lazy caches."""
    successors_by_context = {
        context: dict(cache.get_successors(context) or {})
        for context in ("<s>", "red", "red fox", "the")
    }
    word_states = [
        (cache.is_blocked(word), cache.is_in_topic(word), cache.get_case_counts(word))
        for word in ("red", "fox", "owl")
    ]
    return (
        dict(cache.word_counts),
        cache.word_counts.total,
        cache.accepted_words,
        cache.expansions,
        successors_by_context,
        word_states,
    )


@pytest.mark.parametrize("seed", range(3))
def test_incremental_refresh_matches_a_full_reload(
    user_predictor, second_predictor, seed, monkeypatch
):
    monkeypatch.setattr(cache_module, "_WORDS_PER_PAGE", 2)
    rng = random.Random(seed)
    cache = UserDictionaryCache(user_predictor.user_dictionary, "en_US")
    vocabulary = ["red", "fox", "Fox", "owl", "the", "apple", "zebra", "milk"]
    for _ in range(60):
        predictor = rng.choice([user_predictor, user_predictor, second_predictor])
        word = rng.choice(vocabulary)
        text = " ".join(rng.choices(vocabulary, k=4))
        user_dictionary = predictor.user_dictionary
        match rng.randrange(10):
            case 0:
                status = rng.choice([EntryStatus.ADDED, EntryStatus.BLOCKED])
                user_dictionary.set_word_status_async(word, status)
            case 1:
                user_dictionary.delete_words(word)
            case 2:
                predictor.learner.learn_topic(word, [text])
            case 3:
                for topic in user_dictionary.list_topics():
                    user_dictionary.set_topic_enabled(topic.id, is_enabled=rng.random() < 0.5)
                user_dictionary.set_expansion(word, text)
            case 4 | 5:
                predictor.learner.unlearn_text(text)
            case _:
                predictor.learner.learn_text_async(text)
        cache.refresh_cache()
        snapshot_cache(cache)
        user_dictionary.flush_writes()
        if rng.random() < 0.3:
            for _ in range(2 * len(vocabulary)):
                cache.refresh_cache()
            new_cache = UserDictionaryCache(user_dictionary, "en_US")
            assert snapshot_cache(cache) == snapshot_cache(new_cache)


def test_only_a_topic_from_another_instance_is_loaded_in_pages(
    user_predictor, second_predictor, database_path, monkeypatch
):
    monkeypatch.setattr(cache_module, "_WORDS_PER_PAGE", 2)
    cache = UserDictionaryCache(user_predictor.user_dictionary, "en_US")

    def assert_synced_in_one_refresh(expected_word_count):
        assert cache.refresh_cache()
        assert len(cache.word_counts) == expected_word_count
        assert not cache.refresh_cache()

    second_predictor.learner.learn_topic("Work", ["One red fox ran home."])
    second_predictor.user_dictionary.set_word_status("fox", EntryStatus.BLOCKED)
    cache.refresh_cache()
    assert cache.is_blocked("fox")
    assert len(cache.word_counts) == 0
    cache.refresh_cache()
    assert_synced_in_one_refresh(5)
    user_predictor.learner.learn_topic("Mine", ["Two blue owls flew away."])
    assert_synced_in_one_refresh(10)
    second_predictor.learn("Three green frogs sat still.")
    assert_synced_in_one_refresh(15)
    user_predictor.learner.unlearn_text("Three green frogs sat still.")
    assert_synced_in_one_refresh(10)
    assert find_files_containing(database_path, b"frogs") == []


def test_typing_does_not_change_the_entries_revision(user_predictor, second_predictor):
    user_dictionary = user_predictor.user_dictionary
    second_dictionary = second_predictor.user_dictionary
    cache = UserDictionaryCache(user_dictionary, "en_US")

    def changes_revision(operation, *arguments, **keywords):
        previous_revision = cache.entries_revision
        operation(*arguments, **keywords)
        cache.refresh_cache()
        return cache.entries_revision != previous_revision

    assert not changes_revision(user_predictor.learn, "An owl.")
    assert not changes_revision(second_predictor.learn, "An owl.")
    assert not changes_revision(second_dictionary.set_expansion, "sig", "Ann")
    assert changes_revision(user_dictionary.set_word_status_async, "Bevert’s", EntryStatus.ADDED)
    assert not changes_revision(user_dictionary.flush_writes)
    assert cache.accepted_words == {"bevert's": "Bevert's"}
    assert changes_revision(second_predictor.learner.learn_topic, "Work", ["A zorvex, a zorvex."])
    assert cache.is_in_topic("zorvex")
    assert not cache.is_in_topic("owl")
    [topic] = second_dictionary.list_topics()
    assert changes_revision(second_dictionary.set_topic_enabled, topic.id, is_enabled=False)
    assert not cache.is_in_topic("zorvex")


@pytest.mark.parametrize("is_new", [True, False])
def test_sidecar_files_are_private_and_deleted_on_last_close(database_path, is_new):
    if not is_new:
        UserDictionary(database_path).close()
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn("Some words.")
        assert is_owner_only(database_path)
        assert is_owner_only(Path(f"{database_path}-wal"))
        # On Windows the shared-memory file is not private, but it contains no words.
        assert IS_WINDOWS or is_owner_only(Path(f"{database_path}-shm"))
    assert list(database_path.parent.iterdir()) == [database_path]


def test_second_instance_does_not_release_the_locks_of_the_first(user_predictor, database_path):
    UserDictionary(database_path).close()
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('SELECT * FROM counts')"
    subprocess.run([sys.executable, "-c", script, database_path], check=True)
    # The subprocess would have deleted the WAL on exit if no other connection held a lock.
    assert Path(f"{database_path}-wal").exists()


@skip_on_windows("an open file cannot be renamed")
def test_all_instances_reconnect_after_the_database_and_wal_are_quarantined(database_path):
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn("Some words.")
    corrupt_table(database_path, "forms")
    with (
        Predictor.open(personal=database_path) as predictor,
        closing(UserDictionary(database_path)) as second_dictionary,
    ):
        # This commit is not checkpointed, so it stays in the WAL, as after a crash.
        with hold_exclusive_lock(database_path) as raw_connection:
            raw_connection.execute("INSERT INTO shortcuts VALUES ('sig', 'Okonkwo')")
            raw_connection.commit()
        error_messages = record_error_messages(predictor.user_dictionary)
        predictor.learner.learn_text_async("Purple walrus.")
        predictor.user_dictionary.flush_writes()
        [message] = error_messages
        assert "me.db.damaged-1" in message
        second_dictionary.set_word_status("than", EntryStatus.BLOCKED)
        assert set(get_statuses(second_dictionary)) == {"purple", "walrus", "than"}
        assert "than" not in suggest_words(predictor, "rather ")
        assert find_files_containing(database_path, b"okonkwo") == ["me.db.damaged-1-wal"]
        second_dictionary.delete_words("Okonkwo")
        assert find_files_containing(database_path, b"okonkwo") == []
        second_dictionary.delete_all_data()
        assert list(database_path.parent.glob("*damaged*")) == []


def test_random_corruption_raises_only_foreword_errors(tmp_path):
    valid_data = (RELEASED_FIXTURES_DIRECTORY / "version-1.db").read_bytes()
    rng = random.Random(1)
    nonzero_offsets = [offset for offset, byte in enumerate(valid_data) if byte]
    with Predictor.open() as predictor:
        for trial in range(150):
            data = bytearray(valid_data)
            for offset in rng.sample(nonzero_offsets, 3):
                data[offset] = rng.choice([0, 1, 12, 255, rng.randrange(256)])
            path = tmp_path / f"{trial}.db"
            path.write_bytes(data)
            with suppress(ForewordError), closing(UserDictionary(path)) as user_dictionary:
                entries = user_dictionary.list_entries()
                assert all(isinstance(entry.spelling, str) for entry in entries)
                user_dictionary.list_topics()
                user_dictionary.get_expansions()
                cache = UserDictionaryCache(user_dictionary, predictor.model.info.language)
                for word in cache.word_counts:
                    cache.get_successors(word)
                    cache.get_case_counts(word)
                user_dictionary.delete_words("okonkwo")


@contextmanager
def simulate_full_disk():
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


@requires_file_size_limit
def test_word_blocked_on_a_full_disk_applies_and_is_saved_later(database_path):
    with Predictor.open(personal=database_path) as predictor:
        predictor.user_dictionary.set_word_status("than", EntryStatus.BLOCKED)
    with simulate_full_disk():
        predictor = Predictor.open(personal=database_path)
        error_messages = record_error_messages(predictor.user_dictionary)
        predictor.user_dictionary.set_word_status_async("the", EntryStatus.BLOCKED)
        predictor.user_dictionary.flush_writes()
        suggestions = suggest_words(predictor, "rather ") + suggest_words(predictor, "one of ")
    assert {"than", "the"}.isdisjoint(suggestions)
    [message] = error_messages
    assert str(database_path) in message
    predictor.learn("We met Okonkwo. We like Okonkwo.")
    assert "Okonkwo" in suggest_words(predictor, "I met Oko")
    predictor.close()
    with closing(UserDictionary(database_path)) as user_dictionary:
        assert get_statuses(user_dictionary)["the"] == EntryStatus.BLOCKED


@contextmanager
def drop_privileges():
    if is_root := os.getuid() == 0:
        os.setresuid(NOBODY_UID, NOBODY_UID, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="changes Linux's user ids")
@pytest.mark.parametrize("is_migrated", [False, True])
@pytest.mark.parametrize(("directory_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_read_only_database_allows_reads_and_rejects_writes(
    user_predictor, is_migrated, directory_mode, file_mode
):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "my words?.db")
        shutil.copy(RELEASED_FIXTURES_DIRECTORY / "version-1.db", path)
        if is_migrated:
            UserDictionary(path).close()
        path.chmod(file_mode)
        path.parent.chmod(directory_mode)
        with drop_privileges(), closing(UserDictionary(path)) as user_dictionary:
            assert UserDictionaryCache(user_dictionary, "en_US").is_blocked("brass")
            with pytest.raises(ForewordError, match=r"read-?only"):
                user_dictionary.set_word_status("than", EntryStatus.BLOCKED)
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.windows
def test_unc_path_is_detected_as_a_network_drive():
    directories = [r"\\server\pupils", r"\\?\UNC\server\pupils", r"C:\Users", r"\\?\C:\Users"]
    fake_paths = [
        SimpleNamespace(resolve=partial(Path, directory, "me.db")) for directory in directories
    ]
    assert list(map(database_files.is_on_network_drive, fake_paths)) == [True, True, False, False]


@pytest.mark.parametrize(
    ("file_system", "is_remote"), [("nfs4", True), ("cifs", True), ("ext4", False)]
)
def test_network_drive_uses_no_wal_and_does_not_block_prediction(
    database_path, monkeypatch, file_system, is_remote
):
    mounts = [
        SimpleNamespace(mountpoint=database_path.anchor, fstype="ext4"),
        SimpleNamespace(mountpoint=str(database_path.parent), fstype=file_system),
        SimpleNamespace(mountpoint=f"{database_path}2", fstype="nfs"),
    ]
    if IS_WINDOWS:
        monkeypatch.setattr(database_files, "is_on_network_drive", lambda _: is_remote)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert database_files.is_on_network_drive(database_path) == is_remote
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn("We met Okonkwo. We like Okonkwo.")
        assert "Okonkwo" in suggest_words(predictor, "I met Oko")
        assert Path(f"{database_path}-wal").exists() != is_remote
        with hold_exclusive_lock(database_path):
            predictor.user_dictionary.set_word_status_async("than", EntryStatus.BLOCKED)
            assert "than" not in suggest_words(predictor, "rather ")
            assert "Okonkwo" in suggest_words(predictor, "I saw Oko")
        predictor.user_dictionary.delete_words("Okonkwo")
        assert find_files_containing(database_path, b"okonkwo") == []


def test_version_1_database_and_export_load_without_data_loss(tmp_path, user_predictor):
    path = Path(shutil.copy(RELEASED_FIXTURES_DIRECTORY / "version-1.db", tmp_path))
    queries = [f"SELECT * FROM {table}" for table in EXPORTED_TABLES]
    with closing(sqlite3.connect(path)) as raw_connection:
        expected_rows = [raw_connection.execute(query).fetchall() for query in queries]
    import_words(user_predictor.user_dictionary, RELEASED_FIXTURES_DIRECTORY / "words-1.json")
    with Predictor.open(personal=path) as migrated_predictor:
        database = migrated_predictor.user_dictionary.database
        assert [database.fetch_rows(query) for query in queries] == expected_rows
        for predictor in (migrated_predictor, user_predictor):
            assert "Okonkwo" in suggest_words(predictor, "I met Oko")
            assert "Siobhan" in suggest_words(predictor, "I met Sio")
            assert "brass" not in suggest_words(predictor, "the bras")
            assert list(predictor.user_dictionary.get_expansions()) == ["sig"]
            assert [topic.name for topic in predictor.user_dictionary.list_topics()] == ["Machines"]
