import numpy as np
import pytest

from foreword.embedding_model import get_word_shape, load_embedding_model
from foreword.prediction import components
from foreword.training.options import Options
from support.corpora import suggest_words

EMBEDDING_MODEL = load_embedding_model(10**6)


@pytest.mark.parametrize(
    ("context", "grammatical_word", "ungrammatical_word"),
    [
        ("<s> The zorbules", "are", "is"),
        ("<s> They have", "glorped", "glorping"),
        ("<s> They are", "glorping", "glorps"),
        ("<s> She wants to", "examine", "examination"),
    ],
)
def test_grammatical_agreement_generalizes_to_out_of_vocabulary_words(
    context, grammatical_word, ungrammatical_word
):
    grammatical_pmi, ungrammatical_pmi = EMBEDDING_MODEL.compute_pmi(
        context.split(), [grammatical_word, ungrammatical_word], np.zeros(2)
    )
    assert grammatical_pmi > ungrammatical_pmi + 0.5


def test_us_and_uk_spellings_share_an_embedding():
    us_pmi, uk_pmi = (
        EMBEDDING_MODEL.compute_pmi(["<s>", "My", context_word], [candidate], np.zeros(1))
        for context_word, candidate in (("favorite", "color"), ("favourite", "colour"))
    )
    assert us_pmi == uk_pmi


def test_out_of_vocabulary_names_and_common_words_have_distinct_embeddings():
    name_pmi, word_pmi = EMBEDDING_MODEL.compute_pmi(
        ["<s>", "said", "Mr."], ["okonkwo"] * 2, np.array([1, 0])
    )
    assert name_pmi > word_pmi + 1
    assert get_word_shape("Okonkwo's") != get_word_shape("Okonkwo") != get_word_shape("okonkwo")


def test_embeddings_are_loaded_only_for_large_english_models(build_predictor, monkeypatch):
    assert load_embedding_model(5000) is None
    requested_sizes = []
    monkeypatch.setattr(components, "load_embedding_model", requested_sizes.append)
    build_predictor("Das ist gut.", Options(language="de_DE"))
    assert requested_sizes == []
    build_predictor("That is good.")
    assert requested_sizes == [3]


def test_document_cache_boost_depends_on_context_fit(default_predictor):
    text = "We counted walruses. Walruses are big. We like walruses a lot. "
    assert "walruses" in suggest_words(default_predictor, text + "There were many ")
    assert "walruses" not in suggest_words(default_predictor, text + "They wanted to ")


def test_document_cache_boosts_words_with_the_same_stem(default_predictor):
    def get_candidate_rank(text):
        return suggest_words(default_predictor, text + "It is about the m", 400).index("migration")

    baseline_rank = get_candidate_rank("Birds fly. They flew. ")
    assert get_candidate_rank("Birds migrate. They migrated. ") < baseline_rank
