import json
import re
from collections import Counter

import pytest

from foreword import Predictor
from foreword.user_dictionary.store import EntryStatus
from support.corpora import suggest_words

PHONETIC_MISSPELLINGS = [
    "nesesery",
    "dident",
    "differcult",
    "becuz",
    "enuf",
    "frend",
    "sumthing",
    "bisy",
]
MISSING_SPACE_ERRORS = ["becuasehe", "realygood", "frendand", "elephantand", "thesandwitch"]
CORPUS_MISSPELLINGS = [
    "probly",
    "enuf",
    "becuz",
    "skool",
    "wensday",
    "havnt",
    "goin",
    "eachother",
    "nite",
]
INFORMAL_RESPELLINGS = ["prolly", "wassup", "lotta", "dontcha", "trynna", "slackin", "hahahah"]


@pytest.fixture
def user_predictor(predictor, tmp_path):
    with Predictor.open(predictor.model.path, personal=tmp_path / "me.db") as opened_predictor:
        yield opened_predictor


def is_suggested(predictor, word, left_context="and "):
    """Return whether any prefix of `word`, typed after `left_context`, suggests `word`."""
    inputs = (left_context + word[:end] for end in range(1, len(word) + 1))
    return any(word.lower() in map(str.lower, suggest_words(predictor, text, 9)) for text in inputs)


@pytest.mark.parametrize("misspelling", PHONETIC_MISSPELLINGS)
def test_user_misspelling_is_not_suggested_until_added(user_predictor, misspelling):
    text = f"It was {misspelling} then. {misspelling.title()} it was, and so {misspelling} again. "
    user_predictor.learn(text)
    assert not is_suggested(user_predictor, misspelling)
    assert not is_suggested(user_predictor, misspelling, text + "Then ")
    user_predictor.user_dictionary.set_word_status(misspelling, EntryStatus.ADDED)
    assert is_suggested(user_predictor, misspelling)


@pytest.mark.parametrize("misspelling", INFORMAL_RESPELLINGS)
def test_informal_respelling_is_not_suggested(user_predictor, misspelling):
    text = f"I {misspelling} will. {misspelling.title()} not, and you {misspelling} too. "
    user_predictor.learn(text)
    assert not is_suggested(user_predictor, misspelling, text + "We ")
    assert not is_suggested(user_predictor, misspelling, text)


@pytest.mark.parametrize("misspelling", MISSING_SPACE_ERRORS)
def test_missing_space_error_is_not_learned(user_predictor, misspelling):
    text = f"It was {misspelling} then, and so {misspelling} again. "
    user_predictor.learn(text)
    assert misspelling not in [
        entry.spelling for entry in user_predictor.user_dictionary.list_entries()
    ]
    assert not is_suggested(user_predictor, misspelling, text + "Then ")


def test_stored_misspelling_is_not_suggested(user_predictor):
    user_predictor.user_dictionary.set_word_status("nesesery", EntryStatus.ADDED)
    user_predictor.learn("It is nesesery. " * 5)
    with user_predictor.user_dictionary.database.begin_transaction() as connection:
        connection.execute("DELETE FROM choices")
    assert "nesesery" in [entry.spelling for entry in user_predictor.user_dictionary.list_entries()]
    assert not is_suggested(user_predictor, "nesesery", "It is ")


@pytest.mark.parametrize(
    "new_word",
    ["Okonkwo", "Przybylski", "Niamh", "SteerCo", "microservice", "kubernetes", "rollout"],
)
def test_names_and_new_terms_are_still_learned(user_predictor, new_word):
    user_predictor.learn(f"We saw {new_word} there. We like {new_word} too.")
    assert new_word in suggest_words(user_predictor, f"and {new_word[:-1]}")


def test_topic_names_and_terms_are_learned(user_predictor):
    terms = ["Przybylski", "SteerCo", "OKR", "Jaxon", "zorvex"]
    line = f"Ask about {', '.join(terms)}, becuase it is nesesery."
    user_predictor.learner.learn_topic("Work", [line, line])
    assert [
        term for term in terms if term not in suggest_words(user_predictor, f"and {term[:-1]}")
    ] == []
    assert not is_suggested(user_predictor, "nesesery")


@pytest.mark.parametrize("misspelling", CORPUS_MISSPELLINGS)
def test_corpus_misspelling_is_flagged_and_not_suggested(predictor, misspelling):
    assert predictor.checker.is_misspelled(misspelling)
    assert not is_suggested(predictor, misspelling)


def test_high_corpus_count_validates_names_but_not_misspellings(build_predictor):
    corpus_predictor = build_predictor(
        "We go to skool with Katelynn on Wensday, enuf said.\n" * 500
    )
    for misspelling in ("skool", "Wensday", "enuf"):
        assert corpus_predictor.checker.is_misspelled(misspelling)
        assert not is_suggested(corpus_predictor, misspelling, "We go to ")
    assert not corpus_predictor.checker.is_misspelled("Katelynn")
    assert suggest_words(corpus_predictor, "We go to skool with ")[0] == "Katelynn"


@pytest.mark.parametrize(
    "correct_word", ["rollout", "naïve", "résumé", "ﬁnish", "ﬂoor", "cliche", "rôle"]
)
def test_correct_word_is_not_flagged(predictor, correct_word):
    assert not predictor.checker.is_misspelled(correct_word)


def test_uk_variant_accepts_ize_but_suggests_ise():
    with Predictor.open(spelling="UK") as uk_predictor:
        results = map(
            uk_predictor.checker.is_misspelled, ("organize", "realization", "organise", "analyze")
        )
        assert list(results) == [False, False, False, True]
        assert "organize" not in suggest_words(uk_predictor, "We must organi", 20)


@pytest.mark.parametrize("added_word", ["Bevert’s", "Bevert", "bevert's"])
def test_an_added_word_is_accepted_with_or_without_its_possessive(user_predictor, added_word):
    assert user_predictor.checker.is_misspelled("Bevert’s")
    user_predictor.user_dictionary.set_word_status(added_word, EntryStatus.ADDED)
    user_predictor.suggest("")
    assert (
        list(
            user_predictor.checker.iter_misspelled_spans("Bevert’s book, Bevert's pen, and Bevert.")
        )
        == []
    )


@pytest.mark.parametrize("text", ["I'll", "don't", "it's", "I’m", "you're", "he's"])
def test_one_off_compounds_are_not_suggested(predictor, text):
    assert [word for word in suggest_words(predictor, text, 30) if "-" in word] == []


def test_frequent_and_document_compounds_are_suggested(predictor):
    assert "state-of-the-art" in suggest_words(predictor, "a state-of-th")
    assert "never-to-be-missed" in suggest_words(predictor, "A never-to-be-missed day. A never-to")


def test_repeated_misspellings_in_school_texts_are_rarely_suggested(
    corpus_directory, user_predictor
):
    lines = (corpus_directory / "dev-school.jsonl").read_text("utf-8").splitlines()
    rows = list(map(json.loads, lines))
    for row in rows:
        user_predictor.learn(row["text"])
    errors = Counter(
        row["text"][start:end].lower() for row in rows for start, end, _ in row["errors"]
    )
    repeated_errors = [
        word
        for word, count in errors.items()
        if count > 1
        and re.fullmatch("[a-z']+", word)
        and not user_predictor.checker.is_in_dictionary(word)
    ]
    assert len(repeated_errors) > 60
    assert sum(is_suggested(user_predictor, word) for word in repeated_errors) <= 0.02 * len(
        repeated_errors
    )
    user_predictor.learn("I met Okonkwo. I like Okonkwo.")
    assert is_suggested(user_predictor, "Okonkwo")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was a beutiful week. It was a beut", "beautiful"),
        ("It was a beutlast week. It was a beut", "beautiful"),
        ("My freind came. My frei", "friend"),
        ("So becuase it rained. So becu", "because"),
    ],
)
def test_earlier_misspelling_does_not_suppress_intended_word(predictor, text, expected):
    assert expected in suggest_words(predictor, text)
