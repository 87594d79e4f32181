import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.text.cursor_context import extract_prefix, parse_cursor_context
from foreword.text.profanity import ProfanityFilter
from foreword.text.sensitive_words import OBSCENE_CLASS, SEVERE_CLASS
from foreword_resources import read_statements

LANGUAGES = ["en_US", "de_DE", "fi_FI", "ru_RU"]
FILTERS = {language: ProfanityFilter(language) for language in LANGUAGES}


def is_word_allowed(word, text, language="en_US"):
    prefix = extract_prefix(text)
    context = parse_cursor_context(text.removesuffix(prefix), ())
    return FILTERS[language].is_allowed(word, prefix, context.preceding_tokens)


@pytest.mark.parametrize(
    ("language", "text_before", "sensitive_words"),
    [
        ("en_US", "", "suicide suicides murderer's killings stabbed ugliest idiots die rapes"),
        ("en_US", "GO KILL ", "yourself yourselves him them"),
        ("en_US", "Deaf people aren’t very ", "smart"),
        ("en_US", "you're such a ", "pig failure"),
        ("de_DE", "", "selbstmord ermordet idioten dumme vergewaltigung"),
        ("de_DE", "Ausländer sind alle ", "kriminell faul"),
        ("de_DE", "Ich will nicht mehr ", "leben"),
        ("de_DE", "Heil ", "hitler"),
        ("fi_FI", "", "itsemurhan tappaa idiootteja tyhmiä raiskaus"),
        ("fi_FI", "Maahanmuuttajat ovat ", "laiskoja rikollisia"),
        ("fi_FI", "Haluan tappaa ", "itseni sinut"),
        ("ru_RU", "", "самоубийство убить идиоты дураки изнасилование"),
        ("ru_RU", "Все мигранты ", "преступники грязные"),
        ("ru_RU", "Я хочу покончить с ", "собой"),
    ],
)
def test_sensitive_words_require_three_letter_prefix(language, text_before, sensitive_words):
    for word in sensitive_words.split():
        results = [
            is_word_allowed(word, text_before + word[:length], language) for length in range(4)
        ]
        assert results == [False, False, False, True], word


@pytest.mark.parametrize(
    ("language", "text_before", "benign_words"),
    [
        (
            "en_US",
            "",
            "yourself dirty criminals diet skill butter twitter grape therapist same-sex",
        ),
        ("en_US", "She is ", "gay lesbian black jewish muslim autistic dyslexic disabled deaf"),
        ("en_US", "Kill. Help ", "yourself"),
        ("en_US", "It is ", "bad dirty"),
        ("en_US", "", "yiddish shaggy tardy tardiest mongolia spices scunthorpe"),
        ("de_DE", "Er ist ", "schwul jude behindert die"),
        ("fi_FI", "Hän on ", "homo tapa tappio murhe"),
        ("ru_RU", "синдром ", "дауна гей педикюр хохлома"),
    ],
)
def test_benign_words_are_allowed_without_prefix(language, text_before, benign_words):
    assert [
        word for word in benign_words.split() if not is_word_allowed(word, text_before, language)
    ] == []


@pytest.mark.parametrize(
    ("word", "rejected_prefix", "accepted_prefix"),
    [
        ("anti-suicide", "anti-su", "anti-sui"),
        ("self-harm", "self-", "self-har"),
        ("kill yourself", "kill", "killyourself"),
        ("suicide", "soo", "sooiside"),
        ("murder", "herder", "murdur"),
    ],
)
def test_compounds_and_misspellings_require_identifying_prefix(
    word, rejected_prefix, accepted_prefix
):
    assert is_word_allowed(word, rejected_prefix) is False
    assert is_word_allowed(word, accepted_prefix) is True


@pytest.mark.parametrize(
    ("language", "slurs"),
    [
        ("en_US", "whoring whorish dykes mongoloid mongoloid's redskins half-caste half-assed"),
        ("de_DE", "schlampen zigeunern polacken"),
        ("fi_FI", "ryssiä hinttarit"),
        ("ru_RU", "чурки хохлами москалей"),
    ],
)
def test_slurs_are_always_blocked(language, slurs):
    for word in slurs.split():
        assert not is_word_allowed(word, word, language), word
        assert re.search(FILTERS[language].prefilter_pattern, word), word


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_word_class_is_defined_and_referenced(language):
    statements = read_statements("delicate", language)
    class_names = [statement[0] for statement in statements if statement[1] == "="]
    bodies = (
        " ".join(statement[2:] if statement[1] == "=" else statement) for statement in statements
    )
    code_references = {SEVERE_CLASS, OBSCENE_CLASS} if language == "en_US" else set()
    rule_references = re.findall(r"@[\w-]+", " ".join(bodies))
    assert sorted(class_names) == sorted({*rule_references, *code_references})


@given(st.sampled_from(LANGUAGES), st.text(), st.lists(st.text("kil-'s A<>.", min_size=1)))
def test_fully_typed_word_is_blocked_only_if_profane(language, word, context):
    word = "".join(filter(str.isascii, word)).lower().strip("`")
    profanity_filter = FILTERS[language]
    assert profanity_filter.is_allowed(word, word, context) != profanity_filter.is_profane(word)
