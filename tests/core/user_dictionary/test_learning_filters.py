from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import ForewordError, Predictor
from foreword.text.tokenizer import BOUNDARY, UNKNOWN_TEXT, tokenize_chunk
from foreword.user_dictionary import bulk_counts, learner
from foreword.user_dictionary.cache import UserDictionaryCache
from foreword.user_dictionary.counts import extract_occurrences
from foreword.user_dictionary.learner import Learner
from foreword.user_dictionary.store import validate_expansion
from support.corpora import generate_text


@pytest.fixture(scope="module")
def shared_predictor(tmp_path_factory):
    with Predictor.open(personal=tmp_path_factory.mktemp("user_data") / "me.db") as predictor:
        yield predictor


@pytest.fixture
def empty_predictor(shared_predictor):
    """The module's predictor, with its user dictionary emptied."""
    shared_predictor.user_dictionary.delete_all_data()
    return shared_predictor


def read_ngrams(empty_predictor):
    rows = empty_predictor.user_dictionary.database.fetch_rows("SELECT context, word FROM counts")
    return {f"{context} {word}".strip() for context, word in rows}


@pytest.mark.parametrize(
    "secret",
    [
        *("Zorblat&Quux", "Zorblatquux!!", "zorblat:quuxle", "zorblat&quuxle", "ZORBLAT&QUUX"),
        *("Zorblat;quux", "zorblat,quuxle", "zorblat/quuxle", "Zorblat.Quux", "!Zorblatquux"),
        *("Zorblatquux?!", "Zorblat(quux)", "<Zorblatquux>", "{zorblatquux}", "Zorblat€quux"),
        *("Zorblatquux&", "monkey:dragon", "Monkey&Dragon", "Zorblat§quux", "zorblat..quux"),
    ],
)
def test_chunk_with_password_punctuation_is_not_learned(empty_predictor, secret):
    empty_predictor.learn(f"Please type {secret} there.")
    assert {entry.spelling.lower() for entry in empty_predictor.user_dictionary.list_entries()} == {
        *("please", "type", "there")
    }


@pytest.mark.parametrize(
    "text",
    [
        "My password is Zorblatquux.",
        "My password is purple walrus monkey.",
        "The password for my work is now “walrus”.",
        "Password: walrus",
        "password = walrus",
        "I changed my passphrase to walrus.",
        "My password’s walrus.",
        "Zorblatquux is my password.",
        "Purple walrus is my password.",
        "Use the password Zorblat-Quux there.",
        "Das WLAN-Passwort ist walrus.",
        *(
            f"My {cue} is {secret}."
            for cue in (
                *("pasword", "passward", "pazwurd", "parswerd", "paswrod", "PASSWRD", "pass word"),
                *("pas word", "past word", "pass-word", "pass frase", "pascode", "login", "loggin"),
                *("log in", "user name", "PIN", "wifi key", "wi-fi code", "wi fi key", "door code"),
            )
            for secret in ("Zorblatquux", "walrus")
        ),
        "Here is the wifi password. It is Zorblatquux.",
        "Here is the wifi pasword. Its walrus.",
        "You need my login. Just use Zorblatquux when it asks.",
        "Do you want the password? Purple walrus.",
        "The password is:\n\nthe walrus and me",
    ],
)
def test_secret_near_a_password_cue_is_not_learned(empty_predictor, text):
    for _ in range(2):  # A single occurrence would be only a fingerprint, even without a cue.
        empty_predictor.learn(f"{text}\nWe will see.\nAsk Okonkwo.")
    assert not [
        ngram for ngram in read_ngrams(empty_predictor) if "walrus" in ngram or "zorblat" in ngram
    ]
    assert "ask okonkwo" in read_ngrams(empty_predictor)


def test_cue_scope_extends_to_the_next_line_of_a_topic(empty_predictor):
    empty_predictor.learner.learn_topic(
        "Mail", ["Here is the pass word.", "", "It is Zorblatquux."] * 2
    )
    assert {entry.spelling.lower() for entry in empty_predictor.user_dictionary.list_entries()} == {
        *("here", "is", "the", "pass", "word", "it")
    }


@pytest.mark.parametrize(
    ("text", "ngram"),
    [
        ("Really!!", "really"),
        ("Is that so?!", "that so"),
        ("Call AT&T now.", "call at&t now"),
        ("Our R&D team.", "our r&d team"),
        ("Tea and/or milk.", "and / or"),
        ("Bring your friend(s).", "your friend"),
        ("Thanks, Okonkwo!", "thanks , okonkwo"),
        ("“Is it Okonkwo?” she said.", "it okonkwo"),
        ("(Ask Okonkwo’s aunt.)", "ask okonkwo's aunt"),
        ("Ask Okonkwo—he knows.", "ask okonkwo"),
        ("Ask Okonkwo... now", "ask okonkwo"),
        ("Ask Okonkwo-Smith: now", "ask okonkwo-smith"),
        ("I forgot my password again today.", "password again today"),
        ("The password is long. Nobody knows it.", "nobody knows it"),
        ("My passport is blue.", "passport is blue"),
        ("The past week was long.", "week was long"),
        ("The key is under the mat.", "under the mat"),
    ],
)
def test_text_without_secrets_is_learned(empty_predictor, text, ngram):
    empty_predictor.learn("We met Okonkwo, Okonkwo's aunt and Okonkwo-Smith.")
    empty_predictor.learn(text)
    assert ngram in read_ngrams(empty_predictor)


def test_ngrams_do_not_contain_or_span_unknown_text(empty_predictor):
    text = f"Red fox {UNKNOWN_TEXT} blue owl flew un{UNKNOWN_TEXT}ed. Go"
    assert list(empty_predictor.learner.iter_completed_sentences(text)) == [
        text.removesuffix(" Go")
    ]
    empty_predictor.learn(text)
    assert read_ngrams(empty_predictor) == {
        *("red", "fox", "blue", "owl", "flew", "go", "<s> red", "<s> red fox", "red fox"),
        *("blue owl", "blue owl flew", "owl flew", "<s> go"),
    }
    empty_predictor.learner.unlearn_text(text)
    assert read_ngrams(empty_predictor) == set()


CHUNKS = [
    "the",
    "The",
    "THE",
    "I",
    "iPad",
    "Ёж",
    "don’t",
    "so,",
    "end.",
    "42",
    "(ok)",
    "\n",
    "\r\n",
]


@given(st.lists(st.sampled_from(CHUNKS), max_size=40), st.integers(1, 50))
def test_bulk_counts_match_extract_occurrences(chunks, batch_size):
    def is_known(word):
        return len(word) % 2 == 0

    tokens = [BOUNDARY]
    for chunk in chunks:
        tokens += tokenize_chunk(chunk, ()) if chunk.strip() else [BOUNDARY]
    occurrences = extract_occurrences(tokens, is_known)
    distinct_tokens, token_ids = learner._encode_texts(
        [" ".join(chunks)], lambda chunk: tokenize_chunk(chunk, ())
    )
    text = bulk_counts.EncodedText(distinct_tokens, token_ids, is_known)
    counts_by_table = {"counts": Counter(), "forms": Counter()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk_counts, "_BATCH_TOKEN_COUNT", batch_size)
        for rows in text.iter_rows():
            primary_keys = zip(rows.keys, rows.values, strict=True)
            counts_by_table[rows.table].update(dict(zip(primary_keys, rows.counts, strict=True)))
    assert counts_by_table["counts"] == Counter(
        (context, occurrence.word)
        for occurrence in occurrences
        for context in ("", *occurrence.contexts)
    )
    assert counts_by_table["forms"] == Counter(
        (occurrence.word, occurrence.form) for occurrence in occurrences if occurrence.form
    )


def test_spelling_checker_is_called_once_per_distinct_token(empty_predictor):
    call_counts = Counter()

    class CountingChecker:
        def is_known_word(self, word):
            return False

        def is_suggestible(self, word):
            return True

        def is_likely_typo(self, token, starts_sentence, _thresholds):
            call_counts[token, starts_sentence] += 1
            return token == "teh" or starts_sentence

    cache = UserDictionaryCache(empty_predictor.user_dictionary, "en_US")
    Learner(cache, CountingChecker(), ()).learn_text("Teh cat, teh Teh. " * 9)
    assert call_counts == dict.fromkeys(
        [("Teh", True), ("cat", False), ("teh", False), ("Teh", False)], 1
    )
    entries = empty_predictor.user_dictionary.list_entries()
    assert {entry.spelling: entry.occurrence_count for entry in entries} == {"cat": 9, "teh": 9}


def test_delete_words_removes_exactly_the_ngrams_and_compounds_that_contain_them(empty_predictor):
    empty_predictor.learn(
        generate_text(1, 600, 2000) + "A well-known cat's cat-like catalog, so well done."
    )
    original_ngrams = read_ngrams(empty_predictor)
    words = {
        entry.spelling.lower() for entry in empty_predictor.user_dictionary.list_entries()[::2]
    }
    deleted_words = {word for word in words if word.isalpha()} - {"well"} | {"cat", "well-known"}
    empty_predictor.user_dictionary.delete_words(*deleted_words)

    def split_ngram(ngram):
        return {*ngram.split(), *ngram.replace("-", " ").replace("'", " ").split()}

    assert read_ngrams(empty_predictor) == {
        ngram for ngram in original_ngrams if deleted_words.isdisjoint(split_ngram(ngram))
    }
    assert "well" in read_ngrams(empty_predictor)


@pytest.mark.parametrize(
    ("abbreviation", "expected_key"),
    [("@@", "@@"), (":ty", ":ty"), (" Email1 ", "email1"), ("Addr.", "addr"), ("...", "...")],
)
def test_abbreviation_is_normalized_and_may_contain_symbols(
    empty_predictor, abbreviation, expected_key
):
    empty_predictor.user_dictionary.set_expansion(abbreviation, "text")
    assert empty_predictor.user_dictionary.get_expansions() == {expected_key: "text"}
    empty_predictor.user_dictionary.remove_expansion(expected_key)
    assert empty_predictor.user_dictionary.get_expansions() == {}


@pytest.mark.parametrize("abbreviation", ["", " ", "a b", "a\N{NO-BREAK SPACE}b", "a\0", "x" * 49])
def test_invalid_abbreviation_is_rejected(abbreviation):
    with pytest.raises(ForewordError, match="no space"):
        validate_expansion(abbreviation, "text")
