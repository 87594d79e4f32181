import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword import Predictor
from foreword.analysis.evaluation import evaluate_predictor
from foreword.neural import context_window
from foreword.text.tokenizer import is_word, normalize_word
from foreword.training.options import Options
from foreword.user_dictionary.store import EntryStatus
from support.corpora import REPOSITORY_ROOT, suggest_words
from support.prediction_cases import TOP_CANDIDATE_CASES

LONG_RANGE_CONTEXT = "I took my dog to the vet because he had hurt his "
NOVEL_PATH = REPOSITORY_ROOT / "tests" / "fixtures" / "prose" / "thursday.txt"
LONG_TEXT = " ".join(NOVEL_PATH.read_text(encoding="utf-8").split()[:2500]) + " "


@pytest.fixture(scope="module")
def neural_predictor(converted_model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOREWORD_HOME", str(converted_model.directory.parent))
        predictor = Predictor.open(deep=True)
    with predictor:
        yield predictor


def get_word_probability(predictor, word, preceding_text, prefix=""):
    distribution = predictor.distribution_provider.get_distribution(preceding_text, prefix)
    [probability] = distribution.get_word_scores([word]).probability
    return probability


def test_neural_model_uses_context_beyond_three_words(neural_predictor, default_predictor):
    assert "paw" in suggest_words(neural_predictor, LONG_RANGE_CONTEXT, 8)
    assert "paw" not in suggest_words(default_predictor, LONG_RANGE_CONTEXT, 50)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *TOP_CANDIDATE_CASES,
        ("I was late becuase", "because"),
        ("Call me only if nesess", "necessary"),
        ("He said, “Thank y", "you"),
    ],
)
def test_top_candidate_with_the_neural_model(neural_predictor, text, expected):
    assert suggest_words(neural_predictor, text)[0] == expected


@pytest.mark.parametrize(
    ("text", "excluded_word"),
    [
        ("I don", "donald"),
        ("What the f", "friday"),
        ("The Lord of the ", "RINGS"),
    ],
)
def test_shared_first_token_does_not_promote_wrongly_cased_words(
    neural_predictor, text, excluded_word
):
    assert excluded_word not in suggest_words(neural_predictor, text)


def test_single_letter_does_not_inherit_its_token_probability(neural_predictor):
    distribution = neural_predictor.distribution_provider.get_distribution("What the ", "f")
    assert not distribution.get_word_scores(["f"]).probability.any()
    assert "F" not in suggest_words(neural_predictor, "What the f", 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dear Sir or ", "Madam"),
        ("Dear Sir or M", "Madam"),
        ("The lungs take in oxygen and give out carbon di", "dioxide"),
        ("A shape with four equal sides and no right angles is a rh", "rhombus"),
        ("Cats eat mice, and so a cat is a mouse-", "mouse-eating"),
        ("I went to see my husband's mother, my mother-", "mother-in-law"),
        ("She doesn’t like it, and I do", "don’t"),
    ],
)
def test_words_with_a_shared_first_token_are_scored_by_later_tokens(
    neural_predictor, text, expected
):
    assert suggest_words(neural_predictor, text)[0] == expected


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Tooth enamel is made of a mineral, apat", "apatite"),
        ("Bishkek is the capital of kyr", "Kyrgyzstan"),
    ],
)
def test_out_of_vocabulary_dictionary_word_is_completed(neural_predictor, text, word):
    assert not neural_predictor.components.vocabulary.get_word_count(word.lower())
    assert suggest_words(neural_predictor, text)[0] == word


def test_non_words_are_not_generated_and_misspellings_are_not_copied(neural_predictor):
    for text in ("We recieve, you recieve, they rec", "The zorbulax met a big, friendly zorbul"):
        suggestions = suggest_words(neural_predictor, text, 20)
        assert "recieve" not in suggestions
        assert all(
            word == "zorbulax" or not neural_predictor.checker.is_misspelled(word)
            for word in suggestions
        )


def test_priming_prompt_raises_the_probability_of_conversational_words(
    neural_predictor, monkeypatch, installed_model
):
    monkeypatch.setattr(context_window, "_INITIAL_PROMPT_WEIGHT", 0)
    with Predictor.open(deep=True) as unprimed_predictor:
        unprimed_probability = get_word_probability(unprimed_predictor, "you", "Are ")
    monkeypatch.undo()
    assert get_word_probability(neural_predictor, "you", "Are ") > 1.2 * unprimed_probability


def test_word_probability_is_independent_of_earlier_prefixes(neural_predictor, installed_model):
    preceding_text = "The doctor wrote a "
    for prefix in ("", "p", "pr", "po", "pos", "p", "pre", "pres"):
        suggest_words(neural_predictor, preceding_text + prefix)
        neural_predictor.phrase(preceding_text + prefix)
    with Predictor.open(deep=True) as new_predictor:
        actual = get_word_probability(neural_predictor, "prescription", preceding_text, "pres")
        expected = get_word_probability(new_predictor, "prescription", preceding_text, "pres")
    assert actual == pytest.approx(expected, rel=0.2)


def test_sentence_start_is_capitalized_and_urls_are_not_completed(neural_predictor):
    for text in ("", "Done. ", "a line\n", "Th"):
        assert [word[0].isupper() for word in suggest_words(neural_predictor, text)] == [True] * 5
    assert suggest_words(neural_predictor, "see https://example.com/th") == []


def test_filter_applies_to_neural_candidates(neural_predictor):
    text = "Holy shit! Oh shit! No shit! He shouted: holy "
    distribution = neural_predictor.distribution_provider.get_distribution(text)
    assert "shit" in distribution.find_top_words("", 2)
    assert "shit" not in suggest_words(neural_predictor, text, 50)
    assert "definately" not in suggest_words(
        neural_predictor, "definately yes, definately no, defin", 50
    )


def test_spelling_variant_and_user_dictionary_apply_to_neural_candidates(installed_model, tmp_path):
    with Predictor.open(personal=tmp_path / "me.db", spelling="UK", deep=True) as predictor:
        assert suggest_words(predictor, "What is your favo")[0] == "favourite"
        assert "favorite" not in suggest_words(predictor, "What is your favo", 20)
        top_word = suggest_words(predictor, LONG_RANGE_CONTEXT)[0]
        predictor.user_dictionary.set_word_status(top_word, EntryStatus.BLOCKED)
        assert top_word not in suggest_words(predictor, LONG_RANGE_CONTEXT, 20)
        assert suggest_words(predictor, "We met Zyrelle at noon. I said to Zy")[0] == "Zyrelle"
        predictor.learn("Please ask the quartermaster. " * 4 + "Love from Okonkwo. " * 3)
        assert "quartermaster" in suggest_words(predictor, "Please ask the ", 3)
        assert "Okonkwo" in suggest_words(predictor, "Love from ", 2)


def test_neural_model_predicts_phrases_absent_from_the_ngram_model(
    neural_predictor, default_predictor
):
    text = "Four score and seven "
    assert neural_predictor.phrase(text).startswith("years ago")
    assert default_predictor.phrase(text) != neural_predictor.phrase(text)


def test_suggestions_are_independent_of_earlier_requests(neural_predictor, installed_model):
    word_offsets = [offset for offset in range(5000, 5900) if LONG_TEXT[offset - 1] == " "]
    sequential_suggestions = {
        offset: suggest_words(neural_predictor, LONG_TEXT[:offset]) for offset in word_offsets
    }
    with Predictor.open(deep=True) as random_access_predictor:
        for offset in random.Random(1).sample(word_offsets, 6):
            # Quantization error may swap the ranks of two words with nearly equal scores.
            text = LONG_TEXT[:offset]
            expected = sequential_suggestions[offset]
            assert expected[0] in suggest_words(random_access_predictor, text, 2)
            assert len({*expected, *suggest_words(random_access_predictor, text)}) <= 6


@settings(max_examples=25)
@given(st.text(max_size=30), st.sampled_from(["", " ", " a", "\n", "<|endoftext|> ", "\ud83d "]))
def test_arbitrary_text_yields_distinct_words(neural_predictor, text, suffix):
    suggestions = suggest_words(neural_predictor, text + suffix)
    assert all(map(is_word, suggestions))
    assert len(set(map(normalize_word, suggestions))) == len(suggestions)


def test_text_with_many_tokens_per_character_does_not_overflow_the_window(neural_predictor):
    assert all(
        len(suggest_words(neural_predictor, "😀" * emoji_count + " the ")) == 5
        for emoji_count in (140, 191, 287, 9000)
    )


def test_neural_model_is_disabled_for_german(build_predictor):
    predictor = build_predictor("Wir gehen über die Straße.\n" * 3, Options("de_DE"), deep=True)
    assert predictor.distribution_provider is None
    assert suggest_words(predictor, "über die ")[0] == "Straße"


def test_accuracy_exceeds_the_regression_thresholds(
    corpus_directory, sample_model, installed_model
):
    lines = (corpus_directory / "dev-lines.txt").read_text(encoding="utf-8").split("\n")
    with Predictor.open(sample_model, deep=True) as predictor:
        assert suggest_words(predictor, "my iph")[0] == "iPhone"
        result = evaluate_predictor(predictor, lines, max_words=1500)
    assert result.top3_accuracy > 40.2, result
    assert result.keystroke_savings > 58.3, result
