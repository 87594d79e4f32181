"""Tests for inference with the bundled tagger."""

import numpy as np
import pytest

from foreword.grammar.encoding import MAX_WINDOW_LENGTH
from foreword.grammar.labels import WordEdit
from foreword.grammar.tagger import Tagger
from foreword.proofreading.proofreader import run_to_completion
from foreword.spelling.dictionary import EnglishDictionary


def tag_sentence(sentence, spelling="US"):
    return run_to_completion(Tagger(EnglishDictionary(spelling)).tag_sentence(sentence))


@pytest.mark.parametrize("word_count", [1, MAX_WINDOW_LENGTH, MAX_WINDOW_LENGTH + 1, 250])
def test_each_word_has_one_distribution_per_head(word_count):
    tagged = tag_sentence(" ".join(["word"] * word_count))
    for probabilities in (tagged.word_probs, tagged.punctuation_probs, tagged.insertion_probs):
        np.testing.assert_allclose(probabilities.sum(axis=1), np.ones(word_count), atol=1e-4)


@pytest.mark.parametrize("clause_count", range(8, 22))
def test_error_keeps_its_index_in_every_window(clause_count):
    clause = "we sat by the river and "
    tagged = tag_sentence(f"{clause * clause_count}they was happy and {clause * 4}then we left.")
    index = tagged.word_probs[:, WordEdit.AGREEMENT].argmax()
    assert tagged.words[index].form == "was"


def test_replacement_of_an_unknown_word_uses_the_selected_spelling_variant():
    for spelling, expected in (("US", "favorite"), ("UK", "favourite")):
        tagged = tag_sentence("It is my favrite book.", spelling)
        assert next(iter(tagged.get_replacement_probs(3))) == expected


@pytest.mark.parametrize(
    ("written", "replacement", "expected"),
    [
        ("was", "were", WordEdit.AGREEMENT),
        ("dog", "dogs", WordEdit.NOUN_NUMBER),
        ("eat", "eaten", WordEdit.VERB_FORM),
        ("teached", "taught", WordEdit.VERB_FORM),
        ("there", "their", WordEdit.SPELLING),
        ("zzzz", "qqqq", WordEdit.SPELLING),
    ],
)
def test_replacements_are_classified_by_error_kind(written, replacement, expected):
    assert tag_sentence("Hello.").classify_replacement(written, replacement) == expected


def test_blank_sentence_is_not_tagged():
    assert tag_sentence(" \n") is None
