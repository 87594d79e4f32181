"""Tests for grammar and punctuation findings with the bundled weights."""

import subprocess
import sys

import pytest

from foreword import Predictor
from foreword.proofreading.edit_categories import AGREEMENT, NOUN_NUMBER
from foreword.proofreading.finding import FindingKind
from foreword.proofreading.proofreader import run_to_completion
from foreword.user_dictionary.store import EntryStatus
from support.corpora import suggest_words
from support.proofreading import apply_top_replacements

GRAMMAR_KINDS = (FindingKind.GRAMMAR, FindingKind.PUNCTUATION)


def list_grammar_fixes(predictor, text):
    return [finding.fixes[0] for finding in predictor.check(text) if finding.kind in GRAMMAR_KINDS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They was very happy.", "They were very happy."),
        ("He have a car.", "He has a car."),
        ("I have three brother.", "I have three brothers."),
        ("He has never eat fish.", "He has never eaten fish."),
        ("She ate a apple.", "She ate an apple."),
        ("I would like go home.", "I would like to go home."),
        ("You must to go home.", "You must go home."),
        ("He is interested on music.", "He is interested in music."),
        ("We went to the shop it was closed.", "We went to the shop. It was closed."),
        ("However the shop was closed.", "However, the shop was closed."),
        ("Hello. What do you want", "Hello. What do you want?"),
        ("Where do you live.", "Where do you live?"),
    ],
)
def test_top_replacements_correct_the_sentence(default_predictor, text, expected):
    assert apply_top_replacements(default_predictor, text) == expected
    [finding] = default_predictor.check(text)
    assert finding.kind in GRAMMAR_KINDS
    assert finding.message == finding.reason != ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It took a hour.", ["an"]),
        ("A old man came in.", ["An"]),
        ("She is at an university.", ["a"]),
        ("It is a European law and an honest one.", []),
        ("He has an MBA and a herb garden.", []),
        ("Choose either a or b.", []),
        ("Choose a instead of b.", []),
        ("A equals five in this case.", []),
    ],
)
def test_indefinite_article_matches_the_next_sound(default_predictor, text, expected):
    assert list_grammar_fixes(default_predictor, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I thinked about it and buyed it.", "I thought about it and bought it."),
        ("The childs goed to the beach.", "The children went to the beach."),
    ],
)
def test_regularized_inflection_gets_the_irregular_form(default_predictor, text, expected):
    assert apply_top_replacements(default_predictor, text) == expected


@pytest.mark.parametrize("text", ["Ask Sam.", "Tell Peter about it.", "Send the report today."])
def test_imperative_is_not_flagged(default_predictor, text):
    assert default_predictor.check(text) == []


def test_reason_distinguishes_a_verb_from_a_noun(default_predictor):
    verb, noun = default_predictor.check("Many people says so. I have three brother.")
    assert (verb.reason, noun.reason) == (AGREEMENT.reason, NOUN_NUMBER.reason)


def test_only_the_verb_is_flagged_in_a_disagreement(default_predictor):
    findings = default_predictor.check("They was very hapy.")
    assert [finding.fixes[0] for finding in findings] == ["were", "happy"]


def test_repetition_that_the_sentence_needs_is_not_flagged(default_predictor):
    assert default_predictor.check("I logged in in the morning.") == []


def test_grammar_is_checked_in_misspelled_text(default_predictor):
    text = "Yesturday they was very hapy becuase it was sunny."
    assert (
        apply_top_replacements(default_predictor, text)
        == "Yesterday they were very happy because it was sunny."
    )


@pytest.mark.parametrize(
    "text",
    [
        "Causes of climate change",
        "Dear Sir or Madam,\n\nThank you for your letter.\n\nYours faithfully\nJo",
        "Shopping\n- bread\n- box of eggs\n1. Turn off tap\n2. Lock door",
        "The river runs the night is long\nAnd we are far from home\nOld moon, cold stone.",
        'The song goes "we was young and they was old" all the way through.',
        '"Stop. They was here," he said.',
        "Type `we went to the shop it was closed` into the box.",
        "THEY WAS HERE WE LEFT",
    ],
)
def test_headings_lists_verse_greetings_and_quotations_are_not_flagged(default_predictor, text):
    assert list_grammar_fixes(default_predictor, text) == []


def test_valid_word_is_not_changed_to_fit_the_error_beside_it(default_predictor):
    corrected = apply_top_replacements(default_predictor, "The man and his bog went up the rode.")
    assert "his" in corrected.split()


def test_blocked_word_is_not_a_grammar_fix(tmp_path):
    with Predictor.open(personal=tmp_path / "personal.db") as predictor:
        assert list_grammar_fixes(predictor, "I have three brother.") == ["brothers"]
        predictor.user_dictionary.set_word_status("brothers", EntryStatus.BLOCKED)
        assert list_grammar_fixes(predictor, "I have three brother.") == []


def test_flagged_grammar_is_not_learned(tmp_path):
    with Predictor.open(personal=tmp_path / "personal.db") as predictor:
        for _ in range(3):
            predictor.learn("My colleagues was very kind. My neighbors sang loudly.")
        assert "sang" in suggest_words(predictor, "My neighbors ")
        assert "was" not in suggest_words(predictor, "My colleagues ")


def test_flagged_grammar_is_not_suggested_from_the_document():
    text = "My colleagues was very kind. My neighbors sang loudly. " * 3
    with Predictor.open() as predictor:
        predictor.check(text)
        assert "sang" in suggest_words(predictor, text + "My neighbors ")
        assert "was" not in suggest_words(predictor, text + "My colleagues ")


def test_flagged_words_are_masked_in_a_short_unterminated_sentence(default_predictor):
    proofreader = default_predictor.components.proofreader
    assert "brother" not in proofreader.mask_flagged_words("Hello. I have three brother")


def test_letter_i_is_a_sure_fix_only_as_a_pronoun(default_predictor):
    findings = default_predictor.check("Then i said that the index i is too large.")
    assert [finding.is_sure for finding in findings if finding.fixes[0] == "I"] == [True, False]


def test_no_ngram_is_learned_across_a_missing_full_stop(default_predictor):
    proofreader = default_predictor.components.proofreader
    text = "We went to the shop it was closed."
    assert proofreader.mask_flagged_words(text) == "We went to the shop\nit was closed."
    breaks = run_to_completion(proofreader.find_sentence_breaks(text))
    assert breaks == [len("We went to the shop")]


@pytest.mark.parametrize(
    ("setup", "expected_cause"),
    [
        ("import sys; sys.modules['onnxruntime'] = None", "ONNX Runtime"),
        ("import foreword_resources as r; r.TAGGER_DIRECTORY /= 'missing'", "could not be loaded"),
    ],
)
def test_spelling_is_checked_without_the_tagger(setup, expected_cause):
    program = (
        f"{setup}; from foreword import Predictor; predictor = Predictor.open();"
        "print(*(finding.fixes[0] for finding in predictor.check('We no there names, my frend.')));"
        "print(predictor.components.proofreader.get_grammar_notice())"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    fixes, notice = output.splitlines()
    assert fixes == "know their friend"
    assert expected_cause in notice
