"""An unknown word is stored as plaintext only from its second occurrence."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword import Predictor
from foreword.user_dictionary.first_occurrences import get_key_path
from foreword.user_dictionary.import_export import export_words
from foreword.user_dictionary.store import EXPORTED_TABLES
from support.corpora import REPOSITORY_ROOT, suggest_words
from support.platforms import is_owner_only

SENTENCES = [
    "We met Okonkwo today.",
    "Okonkwo came with McQuorvix.",
    "Ask McQuorvix and Okonkwo, or Okonkwo alone.",
    "It was McQuorvix.",
]


def read_all_bytes(directory):
    files = (file for file in directory.iterdir() if not file.name.endswith("-shm"))
    return b"".join(file.read_bytes() for file in files).lower()


def read_fingerprints(predictor):
    return predictor.user_dictionary.database.fetch_rows("SELECT fingerprint FROM first_uses")


def get_occurrence_counts(predictor):
    return {
        entry.spelling.lower(): entry.occurrence_count
        for entry in predictor.user_dictionary.list_entries()
    }


@pytest.fixture(scope="module")
def shared_predictor(tmp_path_factory):
    with Predictor.open(personal=tmp_path_factory.mktemp("personal") / "me.db") as predictor:
        yield predictor


@pytest.mark.parametrize("is_topic", [False, True])
def test_first_occurrence_is_absent_from_all_files_and_the_export(
    user_predictor, database_path, is_topic
):
    text = "Just type Fluffykinsz in the box. Then say Ωμεγαξψ again."
    if is_topic:
        user_predictor.learner.learn_topic("Mail", [text])
    else:
        user_predictor.learn(text)
    export_words(user_predictor.user_dictionary, database_path.with_name("export.json"))
    stored_bytes = read_all_bytes(database_path.parent)
    assert b"in the" in stored_bytes
    assert b"luffykinsz" not in stored_bytes
    assert "μεγαξψ".encode() not in stored_bytes
    assert b"first_uses" not in database_path.with_name("export.json").read_bytes()
    assert is_owner_only(get_key_path(database_path))


def test_second_occurrence_after_reopening_restores_the_first_capitalization(database_path):
    for text in ("We met Okonkwo.", "Okonkwo came."):
        with Predictor.open(personal=database_path) as predictor:
            assert "Okonkwo" not in suggest_words(predictor, "I saw oko")
            predictor.learn(text)
    with Predictor.open(personal=database_path) as predictor:
        assert "Okonkwo" in suggest_words(predictor, "I saw oko")
        assert get_occurrence_counts(predictor)["okonkwo"] == 2
        assert read_fingerprints(predictor) == []


def test_fingerprints_depend_on_a_key_outside_the_database(user_predictor, database_path, tmp_path):
    user_predictor.learn("We met Okonkwo.")
    assert get_key_path(database_path).read_bytes() not in database_path.read_bytes()
    copy_path = shutil.copy(database_path, tmp_path / "copy.db")
    with Predictor.open(personal=copy_path) as copy_predictor:
        assert read_fingerprints(copy_predictor) == read_fingerprints(user_predictor)
        copy_predictor.learn("We met Okonkwo.")
        assert "okonkwo" not in get_occurrence_counts(copy_predictor)
        assert len(read_fingerprints(copy_predictor)) == 1
        assert read_fingerprints(copy_predictor) != read_fingerprints(user_predictor)


def test_truncated_key_is_regenerated(user_predictor, database_path):
    user_predictor.learn("We met Okonkwo.")
    get_key_path(database_path).write_bytes(b"")
    for expected_count in (None, 2):
        user_predictor.learn("We met Okonkwo.")
        assert get_occurrence_counts(user_predictor).get("okonkwo") == expected_count


@pytest.mark.parametrize(
    "delete_data",
    [
        lambda user_dictionary: user_dictionary.delete_words("OKONKWO"),
        lambda user_dictionary: user_dictionary.delete_all_data(),
        lambda user_dictionary: user_dictionary.remove_topic(user_dictionary.list_topics()[0].id),
    ],
)
def test_removal_deletes_the_fingerprint(user_predictor, delete_data):
    user_predictor.learner.learn_topic("Mail", ["We met Okonkwo."])
    assert len(read_fingerprints(user_predictor)) == 1
    delete_data(user_predictor.user_dictionary)
    assert read_fingerprints(user_predictor) == []


def test_editing_one_occurrence_preserves_the_ngrams_of_the_other(user_predictor):
    user_predictor.learn("We met Okonkwo. They thanked Okonkwo.")
    user_predictor.learner.learn_text_async("We saw Okonkwo.", removed_text="We met Okonkwo.")
    user_predictor.user_dictionary.flush_writes()
    cache = user_predictor.components.user_dictionary
    cache.refresh_cache()
    assert cache.get_successors("they thanked") == {"okonkwo": 1}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(SENTENCES), st.booleans()), max_size=8))
def test_word_is_stored_as_plaintext_only_with_two_or_more_occurrences(
    shared_predictor, operations
):
    predictor = shared_predictor
    cache = predictor.components.user_dictionary
    sentence_counts = Counter()
    predictor.user_dictionary.delete_all_data()
    for sentence, is_removal in operations:
        if is_removal and sentence_counts[sentence]:
            predictor.learner.unlearn_text(sentence)
            sentence_counts[sentence] -= 1
        else:
            predictor.learn(sentence)
            sentence_counts[sentence] += 1
        stored_bytes = read_all_bytes(predictor.user_dictionary.database.path.parent)
        cache.refresh_cache()
        for word in ("okonkwo", "mcquorvix"):
            occurrence_count = " ".join(sentence_counts.elements()).lower().count(word)
            expected_count = occurrence_count if occurrence_count > 1 else None
            assert cache.word_counts.get(word) == expected_count
            assert (word.encode() in stored_bytes) == (occurrence_count > 1)
    predictor.learner.unlearn_text("\n".join(sentence_counts.elements()))
    assert predictor.user_dictionary.list_entries() == []
    assert read_fingerprints(predictor) == []


def test_version_2_migration_preserves_rows_and_adds_fingerprints(tmp_path):
    path = shutil.copyfile(
        REPOSITORY_ROOT / "tests/fixtures/personal/version-2.db", tmp_path / "old.db"
    )
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
        expected_rows = [
            connection.execute(f"SELECT * FROM {table}").fetchall() for table in EXPORTED_TABLES
        ]
    with Predictor.open(personal=path) as predictor:
        fetch_rows = predictor.user_dictionary.database.fetch_rows
        assert [fetch_rows(f"SELECT * FROM {table}") for table in EXPORTED_TABLES] == expected_rows
        predictor.learn("We met Okonkwo and McQuorvix.")
        assert get_occurrence_counts(predictor)["okonkwo"] == 3
        assert len(read_fingerprints(predictor)) == 1
