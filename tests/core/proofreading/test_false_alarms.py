"""Tests that correct text has no findings, and that a replacement covers its whole token."""

import pytest

from support.corpora import suggest_words
from support.proofreading import apply_top_replacements


@pytest.mark.parametrize(
    "text",
    [
        "Jones et al. found that it works.",
        "He is the de facto head of the school.",
        "It was a fait accompli, so we ate the hors d’oeuvres al fresco.",
        "The cells were grown in vitro and paid for pro rata.",
    ],
)
def test_borrowed_phrase_has_no_finding(default_predictor, text):
    assert default_predictor.check(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "The rope is 3 ft. long.",
        "It costs ten pounds incl. tax.",
        "Add 2 tbsp. butter and cook for 5 min. or more.",
        "The board is 12 in. wide.",
    ],
)
def test_abbreviation_does_not_end_sentence(default_predictor, text):
    assert default_predictor.check(text) == []


@pytest.mark.parametrize("text", ["The rope is 3 ft. ", "It costs ten pounds incl. "])
def test_candidates_after_abbreviation_are_lowercase(default_predictor, text):
    assert all(word.islower() or word == "I" for word in suggest_words(default_predictor, text))


@pytest.mark.parametrize(
    "text",
    [
        "They told her her bus was late.",
        "What it is is a trick.",
        "I don't know what is going on on the other side.",
        "She gave it up up north.",
    ],
)
def test_grammatical_doubling_has_no_finding(default_predictor, text):
    assert default_predictor.check(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I want to to go home.", "I want to go home."),
        ("This is is my house.", "This is my house."),
        ("We live in in a big house.", "We live in a big house."),
    ],
)
def test_accidental_doubling_is_removed(default_predictor, text, expected):
    assert apply_top_replacements(default_predictor, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I asked Tadhg to come. Tadhg said no.",
        "Jaxon and Niamh came to my house for Eid.",
        "I went to see my nan.",
        "We had jollof rice at iftar with Zainab.",
        "It was found, says von Frese, by Ruud van den Bos.",
        "She takes sertraline every morning.",
        "The analyte was eluted.",
        "A sigil was carved on the door.",
        "They compared the mtDNA of the pigs.",
    ],
)
def test_names_and_rare_words_have_no_finding(default_predictor, text):
    assert default_predictor.check(text) == []


def test_name_accepted_once_is_accepted_throughout(default_predictor):
    assert default_predictor.check("Pepal says that it is true.")
    text = "Pepal says that it is true. We spoke to Professor Jeffrey Pepal on Monday."
    assert default_predictor.check(text) == []


def test_repeated_term_without_near_neighbor_has_no_finding(default_predictor):
    sentence = "We studied the resistome of the soil. "
    assert len(default_predictor.check(sentence)) == 1
    assert default_predictor.check(sentence * 7) == []


def test_repeated_misspelling_is_flagged_every_time(default_predictor):
    assert len(default_predictor.check("We went to see my frend after school. " * 7)) == 7


@pytest.mark.parametrize(
    "text",
    [
        "Bring your child(ren) to the class(es).",
        "He goes to a pre-school in a semi-rural area.",
        "We were runnin' and jumpin’ all day.",
        r"The ratio is $\frac{a}{b}$ or $x \cdot yz$ here.",
        "See [this page][refx] and the note[^fnx] for more.",
        'Use <span class="hilite">this</span> and `getfoo` here.',
        "The word 你好 means hello, and so does привет.",
    ],
)
def test_partial_words_and_markup_have_no_finding(default_predictor, text):
    assert default_predictor.check(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I;m going home.", "I'm going home."),
        ("She speaks frensh at home.", "She speaks French at home."),
        ("It costs $5 or $6, wich is fine.", "It costs $5 or $6, which is fine."),
        ("IT IS A SEPERATE ROOM.", "IT IS A SEPARATE ROOM."),
        ("WE WILL GO THERE TOMOROW WITH MY FREND.", "WE WILL GO THERE TOMORROW WITH MY FRIEND."),
        ("It is DEFINATELY not true.", "It is DEFINITELY not true."),
        ("last Saturday we went home.", "Last Saturday we went home."),
        ("We ate.\n\nthen we went home.", "We ate.\n\nThen we went home."),
    ],
)
def test_top_replacement_covers_whole_token_with_correct_case(default_predictor, text, expected):
    assert apply_top_replacements(default_predictor, text) == expected


@pytest.mark.parametrize("text", ["things to do", "Buy these:\nmilk and eggs.", "THE NASA REPORT"])
def test_heading_or_list_item_has_no_finding(default_predictor, text):
    assert default_predictor.check(text) == []
