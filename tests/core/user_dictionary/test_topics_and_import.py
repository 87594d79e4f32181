import pytest

from foreword import ForewordError, Predictor
from foreword.user_dictionary.import_export import export_words
from foreword.user_dictionary.store import EntryStatus
from foreword.user_dictionary.topic_sources import collect_topic_documents, iter_topic_lines
from support.corpora import generate_text, suggest_words
from support.documents import create_docx, create_paragraph_xml
from support.imports import import_words


@pytest.fixture
def user_dictionary(user_predictor):
    return user_predictor.user_dictionary


def test_topic_words_are_suggested_only_while_it_is_enabled(
    user_predictor, user_dictionary, tmp_path
):
    directory = tmp_path / "documents"
    directory.mkdir()
    (directory / "b.md").write_text("# A *quillax* and [a quillax](x.org)\n```\nhidden\n```\n")
    (directory / "c.docx").write_bytes(create_docx(create_paragraph_xml("A plim", "bryx") * 2))
    (directory / "a.txt").write_text("We use zorvex daily. We like zorvex.", encoding="utf-16")
    files = collect_topic_documents([directory]).files
    user_predictor.learner.learn_topic("Work", iter_topic_lines(files))
    topic_words = ["zorvex", "quillax", "plimbryx"]

    def find_suggested_words():
        return [
            word for word in topic_words if word in suggest_words(user_predictor, f"a {word[:5]}")
        ]

    [topic] = user_dictionary.list_topics()
    assert find_suggested_words() == topic_words
    assert "hidden" not in [entry.spelling for entry in user_dictionary.list_entries()]
    user_dictionary.set_topic_enabled(topic.id, is_enabled=False)
    assert find_suggested_words() == []
    user_dictionary.set_topic_enabled(topic.id, is_enabled=True)
    assert find_suggested_words() == topic_words
    user_dictionary.remove_topic(topic.id)
    assert find_suggested_words() == []
    assert user_dictionary.list_entries() == []


def test_learn_command_stores_nothing_if_a_file_argument_is_invalid(
    run_cli, user_dictionary, database_path, tmp_path
):
    (tmp_path / "a.txt").write_text("Fine words.")
    (tmp_path / "b.docx").write_text("Not Word.")
    exit_status, _, stderr = run_cli(
        "learn", "a.txt", "b.docx", "--topic", "W", "--personal", database_path
    )
    assert exit_status == 1
    assert "b.docx is not a Word document" in stderr
    assert user_dictionary.list_topics() == []
    assert user_dictionary.list_entries() == []


def test_word_list_import_adds_words_without_unblocking_any(user_dictionary, tmp_path):
    user_dictionary.set_word_status("Mybe", EntryStatus.BLOCKED)
    (tmp_path / "list.txt").write_text("mybe\nOkonkwo\nB12\n")
    assert import_words(user_dictionary, tmp_path / "list.txt").skipped_entries == ["B12"]
    assert [(entry.spelling, entry.status) for entry in user_dictionary.list_entries()] == [
        ("Mybe", "blocked"),
        ("Okonkwo", "added"),
    ]


def test_export_round_trips_and_import_is_idempotent(user_predictor, user_dictionary, tmp_path):
    user_predictor.learn(generate_text(3) + "I met Okonkwo, i.e. Dr. J. of AT&T.")
    user_predictor.learner.learn_topic("Work", ["More words."])
    user_dictionary.set_word_status("Mybe", EntryStatus.BLOCKED)
    user_dictionary.set_expansion("sig", "Yours,\nAnn")
    export_words(user_dictionary, tmp_path / "out.json")
    with Predictor.open(personal=tmp_path / "new.db") as new_predictor:
        for _ in range(2):
            import_words(new_predictor.user_dictionary, tmp_path / "out.json")
            assert new_predictor.user_dictionary.list_entries() == user_dictionary.list_entries()
        assert new_predictor.expansion("Thanks. Sig") == "Yours,\nAnn"
        assert [topic.name for topic in new_predictor.user_dictionary.list_topics()] == ["Work"]


@pytest.mark.parametrize(
    "text",
    ['{"format": "foreword-words-1"}', "{cut", 'Mine\n{"format": "foreword-words-1"}', "w0rd\n12"],
)
def test_invalid_import_raises_and_stores_nothing(user_dictionary, tmp_path, text):
    (tmp_path / "in.txt").write_text(text)
    with pytest.raises(ForewordError):
        import_words(user_dictionary, tmp_path / "in.txt")
    assert user_dictionary.list_entries() == []
