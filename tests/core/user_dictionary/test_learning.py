import sqlite3
from contextlib import closing

import pytest
from sqlite_utils import Database

from foreword import ForewordError, Predictor
from foreword.user_dictionary import schema
from foreword.user_dictionary.connection import SCHEMA_VERSION
from foreword.user_dictionary.store import EntryStatus, UserDictionary
from support.corpora import generate_text, suggest_words
from support.platforms import is_owner_only


def read_stored_bytes(database_path):
    """Return the lowercased bytes of the files in the database's directory.

    The shared-memory file is excluded, because it contains only locks and page numbers.
    """
    paths = (path for path in database_path.parent.iterdir() if not path.name.endswith("-shm"))
    return b"".join(path.read_bytes() for path in paths).lower()


def test_learn_without_a_database_raises_and_writes_nothing(default_predictor, home_directory):
    with pytest.raises(ForewordError, match="personal database"):
        default_predictor.learn("A sentence.")
    assert not home_directory.exists()


def test_database_is_private_and_suggest_does_not_modify_it(user_predictor, database_path):
    expected_bytes = read_stored_bytes(database_path)
    user_predictor.suggest("I met Okonkwo and Okonkwo. Ok")
    assert read_stored_bytes(database_path) == expected_bytes
    assert is_owner_only(database_path)


def test_unknown_word_is_suggested_after_two_occurrences_with_any_model(
    user_predictor, database_path, build_predictor
):
    user_predictor.learn("I met Okonkwo.")
    assert "Okonkwo" not in suggest_words(user_predictor, "I saw Oko")
    user_predictor.learn("We like Okonkwo.")
    assert "Okonkwo" in suggest_words(user_predictor, "I saw oko")
    second_predictor = build_predictor("Quite another text.", personal=database_path)
    assert "Okonkwo" in suggest_words(second_predictor, "I saw Ok")


def test_unlearn_reverts_learned_ngrams(user_predictor):
    original_suggestions = suggest_words(user_predictor, "Feed the purple ")
    text = "Feed the purple walrus.\n" * 3
    user_predictor.learn(text)
    assert suggest_words(user_predictor, "Feed the purple ")[0] == "walrus"
    user_predictor.learner.unlearn_text(text)
    assert suggest_words(user_predictor, "Feed the purple ") == original_suggestions
    assert user_predictor.user_dictionary.list_entries() == []


def test_misspellings_and_secrets_are_not_stored(user_predictor, database_path):
    user_predictor.learn(
        "I came becuase of hunter2! Use 4111 1111 or ann@example.com "
        "xKqZvBtw /home/zorblat/x or pa$$word.\n" * 9
    )
    stored_bytes = read_stored_bytes(database_path)
    for substring in (b"becuase", b"hunter", b"xkq", b"zorblat", b"4111", b"example", b"word."):
        assert substring not in stored_bytes
    assert "becuase" not in suggest_words(user_predictor, "I came becu")
    user_predictor.user_dictionary.set_word_status("becuase", EntryStatus.ADDED)
    assert "becuase" in suggest_words(user_predictor, "I came becu")


def test_blocked_word_is_filtered_in_every_case_and_from_every_source(
    user_predictor, database_path
):
    text = "Ask Walrus. The walrus's tusk and the walrus-like wal"
    user_predictor.learn("We saw a walrus. " * 5)
    user_predictor.user_dictionary.set_word_status("WalRus", EntryStatus.BLOCKED)
    with Predictor.open(personal=database_path) as reopened_predictor:
        for predictor in (user_predictor, reopened_predictor):
            suggestions = suggest_words(predictor, text, 50)
            suggestions += suggest_words(predictor, "a walrsu", 50)
            assert {"walrus", "walrus's", "walrus-like"}.isdisjoint(map(str.lower, suggestions))


def test_profanity_is_suggested_only_if_allowed(user_predictor):
    user_predictor.learn("Oh shit. " * 9)
    assert "shit" not in suggest_words(user_predictor, "Oh shi")
    user_predictor.user_dictionary.set_word_status("shit", EntryStatus.ALLOWED)
    assert suggest_words(user_predictor, "Oh shi")[0] == "shit"


@pytest.mark.parametrize(
    "delete_data",
    [
        lambda user_dictionary: user_dictionary.delete_words("okonkwo"),
        UserDictionary.delete_all_data,
    ],
)
def test_deleted_word_is_erased_from_every_file(database_path, delete_data):
    text = generate_text(1, 4000, 3000) + "I met Okonkwo at Okonkwo's pro-Okonkwo club.\n" * 2
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn(text)
    database_path.write_bytes(b"damaged" + database_path.read_bytes())
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn(text)
        assert b"okonkwo" in predictor.user_dictionary.corrupt_file_path.read_bytes()
        delete_data(predictor.user_dictionary)
        assert b"okonkwo" not in read_stored_bytes(database_path)
        assert "Okonkwo" not in suggest_words(predictor, "I met Oko")


@pytest.mark.parametrize("valid_byte_count", [0, 4096])
def test_corrupt_database_is_quarantined(database_path, valid_byte_count):
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn("Some words.")
    data = database_path.read_bytes()
    corrupt_data = data[:valid_byte_count].ljust(len(data), b"\xff")
    database_path.write_bytes(corrupt_data)
    with Predictor.open(personal=database_path) as predictor:
        predictor.learn("More words.")
        assert predictor.user_dictionary.corrupt_file_path.read_bytes() == corrupt_data


@pytest.mark.parametrize("pragma", ["user_version = 99", "application_id = 1"])
def test_incompatible_database_is_rejected_and_not_modified(user_predictor, database_path, pragma):
    with closing(sqlite3.connect(database_path)) as connection:
        connection.execute(f"PRAGMA {pragma}")
    expected_bytes = read_stored_bytes(database_path)
    with pytest.raises(ForewordError, match=r"newer|not a Foreword"):
        Predictor.open(personal=database_path)
    assert read_stored_bytes(database_path) == expected_bytes


def test_schema_version_equals_the_migration_count(user_predictor, database_path):
    with closing(Database(database_path)) as database:
        assert schema.migrations.pending(database) == []
        assert len(schema.migrations.applied(database)) == SCHEMA_VERSION


def test_counts_from_two_instances_are_summed(user_predictor, database_path):
    with Predictor.open(personal=database_path) as second_predictor:
        user_predictor.learn("I met Okonkwo.")
        second_predictor.learn("I met Okonkwo.")
        assert "Okonkwo" in suggest_words(user_predictor, "I met Oko")


def test_phrase_prediction_uses_newly_learned_text(user_predictor):
    assert user_predictor.phrase("I am looking forw") == "forward to"
    user_predictor.learn("I am looking forward to lunch. " * 60)
    assert user_predictor.phrase("I am looking forw") == "forward to lunch"
