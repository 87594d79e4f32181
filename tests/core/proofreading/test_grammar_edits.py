"""Tests that hold for any weights: the tagger's output is random, or constructed."""

import re

import numpy as np
import pytest

from foreword.grammar.encoding import encode_sentence
from foreword.grammar.labels import HEAD_SIZES
from foreword.grammar.network import NetworkOutput
from foreword.grammar.tagger import TaggedSentence
from foreword.proofreading import edit_categories as categories
from foreword.proofreading.grammar_analysis import GrammarAnalysis, LocatedEdit
from foreword.proofreading.grammar_edits import EditGenerator, GrammarEdit
from foreword.spelling.dictionary import EnglishDictionary

SENTENCES = [
    "London was not what Will and Mark expected, in 1999 or in two days.",
    "She doesn't want twenty apples, and he has no hundreds (of them) in The Hague",
    "We never do work in The Rose, it is a well-known place they can't find.",
]
REPLACEMENTS = (
    *("was", "were", "wasn't", "does", "don't", "do", "has", "hasn't", "can", "marks", "would"),
    *("roses", "a", "the", "hundred", "day", "works", "apple", "places", "on", "ones", "twos"),
)
PROTECTED_PATTERN = re.compile(
    r"n't|\b(?:not|no|never|1999|two|twenty|hundreds|London|Will|Mark|Hague|Rose|well-known)\b"
)


def iter_random_edits(sentence, seed):
    generator = np.random.default_rng(seed)
    words = encode_sentence(sentence)
    heads = [generator.dirichlet(np.full(size, 0.3), len(words)) for size in HEAD_SIZES]
    replacements = {
        index: dict.fromkeys(generator.permutation(REPLACEMENTS).tolist(), 0.5)
        for index in range(len(words))
    }
    output = NetworkOutput(np.hstack(heads), replacements)
    tagged = TaggedSentence(sentence, words, output, EnglishDictionary())
    return EditGenerator(tagged, "'").iter_edits()


@pytest.mark.parametrize("sentence", SENTENCES)
def test_no_edit_changes_a_name_number_or_negation(sentence):
    expected = PROTECTED_PATTERN.findall(sentence)
    edits = [edit for seed in range(20) for edit in iter_random_edits(sentence, seed)]
    assert len({edit.category for edit in edits}) >= 8
    for edit in edits:
        for fix in edit.fixes:
            corrected = sentence[: edit.start] + fix + sentence[edit.end :]
            assert corrected != sentence
            assert "  " not in corrected
            assert all(word.lower() in corrected.lower() for word in expected)
            assert corrected.count("n't") == sentence.count("n't")
            for name in filter(str.istitle, expected):
                assert name in corrected


def test_no_edit_removes_a_tab():
    sentence = "the dog ran away\twe came to\tthe park"
    edits = [edit for seed in range(20) for edit in iter_random_edits(sentence, seed)]
    assert categories.SENTENCE_BREAK in {edit.category for edit in edits}
    assert not any("\t" in sentence[edit.start : edit.end] for edit in edits)


def create_analysis(*edits):
    return GrammarAnalysis("The dog were at home", "", list(map(LocatedEdit, edits)))


def test_only_the_more_probable_of_two_alternative_fixes_is_reported():
    plural = GrammarEdit(categories.NOUN_NUMBER, 0.8, 1, 4, 7, ("dogs",))
    singular = GrammarEdit(categories.AGREEMENT, 0.85, 2, 8, 12, ("was",))
    period = GrammarEdit(categories.FINAL_MARK, 0.8, 4, 16, 20, ("home.",))
    findings = create_analysis(plural, singular, period).compute_findings()
    assert [finding.fixes[0] for finding in findings] == ["was", "home."]


@pytest.mark.parametrize(
    ("probability", "log_probs", "expected"),
    [(0.2, [-20, -10], ["was"]), (0.8, [-10, -20], [])],
)
def test_neural_scores_confirm_or_reject_an_edit(probability, log_probs, expected):
    analysis = create_analysis(GrammarEdit(categories.AGREEMENT, probability, 2, 8, 12, ("was",)))
    assert analysis.scoring_requests == [("The dog", [" were at home", " was at home"])]
    findings = analysis.compute_findings([np.array(log_probs)])
    assert [finding.fixes[0] for finding in findings] == expected
    assert len(analysis.compute_findings()) != len(findings)
