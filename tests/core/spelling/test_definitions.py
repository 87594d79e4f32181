import re
from zipfile import ZipFile

import pytest

from foreword.spelling.definitions import get_definition
from foreword.text.profanity import ProfanityFilter
from foreword_resources import DEFINITIONS_PATH
from support.corpora import REPOSITORY_ROOT


@pytest.mark.parametrize(
    "words",
    ["their there they’re", "to too two", "of off", "were where wear we're", "its it's"],
)
def test_confusable_words_have_distinct_definitions_with_examples(words):
    definitions = {word: get_definition(word.capitalize()) for word in words.split()}
    assert len(set(definitions.values())) == len(definitions)
    for word, definition in definitions.items():
        assert word.replace("’", "'") in definition.partition(": ")[2]


def test_nouns_inflections_and_possessives_have_definitions():
    assert "rain" in get_definition("umbrella") or "canopy" in get_definition("umbrella")
    assert get_definition("castles").startswith("from “castle”: a big")
    assert get_definition("Sam's") == "belonging to Sam, or “Sam is”"


@pytest.mark.parametrize("word", ["", ".", "qzxv", "дом", "../a", "\ud800", "shit"])
def test_unknown_or_profane_word_has_no_definition(word):
    assert get_definition(word) == ""


def test_archive_matches_source_and_has_no_long_or_profane_entries():
    with ZipFile(DEFINITIONS_PATH) as archive:
        text = "\n".join(archive.read(name).decode() for name in archive.namelist())
    bundled_definitions = dict(line.split("\t") for line in text.splitlines())
    source_text = (REPOSITORY_ROOT / "build/recipes/definitions/plain_definitions.txt").read_text(
        "utf-8"
    )
    entries = re.findall(r"^([^#\n]+) = (.+)$", source_text, re.MULTILINE)
    assert len(entries) == len(dict(entries)) > 500
    assert dict(entries).items() <= bundled_definitions.items()
    assert max(map(len, bundled_definitions.values())) < 110
    words = set(re.findall("[a-z]+", " ".join(bundled_definitions.values()).lower()))
    assert not list(filter(ProfanityFilter("en_US").is_profane, words))
