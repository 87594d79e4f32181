import shutil

import pytest

from foreword import ForewordError, Predictor
from foreword.neural.model_files import get_installed_model, list_installed_specs
from foreword.neural.model_specs import LARGE_SPEC, SMALL_SPEC
from support.corpora import suggest_words
from support.tiny_model import PREDICTED_WORDS


def test_large_model_is_installed_independently_of_the_small_model(
    run_cli, installed_model, downloaded_large_model
):
    _, _, stderr = run_cli("suggest", "one of ", "--large")
    assert "deep install --large" in stderr
    assert run_cli("deep", "install", "--large", downloaded_large_model)[0] == 0
    try:
        installed_bytes = sum(
            path.stat().st_size for path in get_installed_model(LARGE_SPEC).directory.iterdir()
        )
        assert installed_bytes == pytest.approx(LARGE_SPEC.disk_bytes, rel=0.01)
        assert len(run_cli("deep", "status")[1].splitlines()) == 2
        with Predictor.open(deep="large") as predictor:
            assert suggest_words(predictor, "The capital of Kenya is ")[0] == "Nairobi"
            assert predictor.check("We rode the hoarse to the farm.")[0].fixes[0] == "horse"
        assert run_cli("deep", "remove", "--large")[0] == 0
        assert list_installed_specs() == [SMALL_SPEC]
    finally:
        shutil.rmtree(get_installed_model(LARGE_SPEC).directory, ignore_errors=True)


def test_new_model_needs_only_a_spec_and_may_have_a_large_vocabulary(run_cli, tiny_model_directory):
    assert run_cli("deep", "install", tiny_model_directory, "--large")[0] == 0
    for model_size in ("large", True):
        with Predictor.open(deep=model_size) as predictor:
            assert tuple(suggest_words(predictor, "It is one of ", 2)) == PREDICTED_WORDS
            distribution = predictor.distribution_provider.get_distribution("It is one of ")
    assert len(set(distribution.get_word_scores(["the", "volcano"]).token_groups)) == 2
    assert run_cli("deep", "remove")[0] == 0
    assert list_installed_specs() == []


def test_mismatched_or_unknown_model_size_is_rejected(run_cli, downloaded_model):
    _, _, stderr = run_cli("deep", "install", "--large", downloaded_model)
    assert "not the file" in stderr
    with pytest.raises(ForewordError, match="small or large, not as 'huge'"):
        Predictor.open(deep="huge")
