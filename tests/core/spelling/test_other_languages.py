import os
import subprocess
import sys

import pytest

from foreword.proofreading.finding import FindingKind
from foreword.spelling import system_checker
from foreword.spelling.system_dictionary import load_system_dictionary
from foreword.training.options import Options
from foreword.user_dictionary.store import EntryStatus

GERMAN_CORPUS = (
    "Wir gehen über die Straße, das ist nämlich der Standard.\n" * 5
    + "Wir gehen über die Strasse, das ist nähmlich der Standart, sagt Okonkwo im haus.\n" * 3
)


@pytest.fixture
def predictor_factory(build_predictor, tmp_path):
    def create_predictor(language, text):
        if load_system_dictionary(language) is None:
            pytest.skip(f"needs Enchant and a dictionary for {language}")
        return build_predictor(text, Options(language), personal=tmp_path / "words.db")

    return create_predictor


def find_misspellings(predictor, text):
    return [text[start:end] for start, end in predictor.checker.iter_misspelled_spans(text)]


def get_candidates(predictor, text):
    return [suggestion.text for suggestion in predictor.suggest(text, 9)]


@pytest.mark.parametrize(
    ("language", "text", "misspelling", "expected"),
    [
        ("de_DE", "Wie geht’s? Er kam z.B. per E-Mail, ARD usw. nähmlich.", "nähmlich", "nämlich"),
        ("de_DE", "Das Donaudampfschiff fährt am haus vorbei.", "haus", "Haus"),
        ("fi_FI", "Asun esim. EU:ssa isossa taloossa.", "taloossa", "talossa"),
        ("ru_RU", "Ещё одна карова, и еще кто-то.", "карова", "корова"),
    ],
)
def test_misspellings_are_flagged_corrected_and_never_suggested(
    predictor_factory, language, text, misspelling, expected
):
    predictor = predictor_factory(language, f"{text}\n" * 4 + f"{expected}.")
    assert find_misspellings(predictor, text) == [misspelling]
    assert predictor.checker.find_corrections(misspelling)[0] == expected
    left_context = text[: text.index(misspelling)]
    for prefix_length in range(len(misspelling) + 1):
        assert misspelling not in get_candidates(
            predictor, left_context + misspelling[:prefix_length]
        )


def test_proofreader_reports_dictionary_misspellings(predictor_factory):
    predictor = predictor_factory("de_DE", "Wir gehen über die Straße.\n")
    [finding] = predictor.check("Wir gehen nach Hause, aber veilleicht nicht.")
    assert (finding.kind, finding.fixes[0]) == (FindingKind.MISSPELLING, "vielleicht")


def test_corpus_validates_names_but_not_misspelled_nouns(predictor_factory):
    predictor = predictor_factory("de_DE", GERMAN_CORPUS)
    assert find_misspellings(predictor, "Okonkwo kennt die Strasse als Standart") == [
        "Strasse",
        "Standart",
    ]
    assert "Okonkwo" in get_candidates(predictor, "Das sagt Ok")
    assert {"Strasse", "Standart"}.isdisjoint(get_candidates(predictor, "über die St"))


def test_added_words_are_suggested_but_user_typos_are_not(predictor_factory):
    predictor = predictor_factory("de_DE", GERMAN_CORPUS)
    text = "Mein Farrat ist kaput. Ich mag Zwirbelix. "
    predictor.learn(text * 3)
    assert "Farrat" not in get_candidates(predictor, text + "Mein Far")
    assert "kaput" not in get_candidates(predictor, text + "Es ist kap")
    assert "Straße" in get_candidates(predictor, "Die straße. Über die Str")
    predictor.user_dictionary.set_word_status("Zwirbelix", EntryStatus.ADDED)
    assert "Zwirbelix" in get_candidates(predictor, "Ich mag Zw")
    assert find_misspellings(predictor, text) == ["Farrat", "kaput"]


def test_capitalized_finnish_word_is_treated_as_name(predictor_factory):
    predictor = predictor_factory("fi_FI", "Hän asuu isossa talossa.\n" * 3)
    assert "Okonkwo" in get_candidates(predictor, "Siellä asuu Okonkwo. Hän on Ok")


def test_no_word_is_flagged_without_enchant(build_predictor, monkeypatch):
    monkeypatch.setitem(sys.modules, "enchant", None)
    monkeypatch.setattr(
        system_checker, "load_system_dictionary", load_system_dictionary.__wrapped__
    )
    predictor = build_predictor(GERMAN_CORPUS, Options("de_DE"))
    assert find_misspellings(predictor, "Das ist nähmlich so.") == []
    assert "nämlich" in get_candidates(predictor, "Das ist nä")


def test_load_returns_none_for_unsupported_language():
    assert load_system_dictionary("xx_XX") is None
    assert "ENCHANT_CONFIG_DIR" not in os.environ


def test_enchant_creates_no_files_in_home_directory(predictor_factory, tmp_path):
    predictor_factory("de_DE", GERMAN_CORPUS)
    empty_directory = tmp_path / "empty"
    empty_directory.mkdir()
    code = (
        "from foreword.spelling.system_dictionary import load_system_dictionary\n"
        "for language in 'de_DE', 'fi_FI', 'ru_RU':\n"
        "    load_system_dictionary(language).find_corrections('abc')"
    )
    environment = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "LOCALAPPDATA"), str(empty_directory))
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        cwd=empty_directory,
        capture_output=True,
    )
    assert (result.returncode, result.stderr, list(empty_directory.iterdir())) == (0, b"", [])
