import numpy as np
import pytest

from foreword.analysis.evaluation import truncate_documents
from foreword.prediction.interpolation import interpolate_scores
from foreword.prediction.weights import InterpolationWeights
from foreword_resources import DEFAULT_MODEL_PATH, INTERPOLATION_WEIGHTS_PATH
from recipes.interpolation.dataset import RecordingPredictor, create_batches
from recipes.interpolation.optimizer import WeightGroup, compute_log_losses, fit_weights
from recipes.interpolation.texts import get_leading_documents
from recipes.interpolation.train import (
    INITIAL_WEIGHTS,
    TrainingStage,
    collect_samples,
    serialize_weights,
)
from support.corpora import SAMPLE_PARAGRAPHS

NON_NEURAL_GROUPS = (WeightGroup.GENERAL, WeightGroup.DOCUMENT_CACHE)


def record_samples(documents, word_count, **options):
    with RecordingPredictor.open(**options) as recorder:
        return recorder.record_samples(truncate_documents(documents, word_count), INITIAL_WEIGHTS)


@pytest.fixture(scope="module")
def samples():
    return record_samples(SAMPLE_PARAGRAPHS[:1], 1500)


def test_sample_labels_the_target_word():
    with RecordingPredictor.open() as recorder:
        [*_, sample] = recorder.record_samples(["…", "It is one of the"], INITIAL_WEIGHTS)
    assert sample.is_target.nonzero()[0].tolist() == [sample.features.ngram_probs.argmax()]


def test_batched_losses_match_per_sample_scores(installed_model, tmp_path):
    database_path = tmp_path / "personal.db"
    with RecordingPredictor.open(personal=database_path) as recorder:
        recorder.learn(SAMPLE_PARAGRAPHS[1])
    samples = record_samples(SAMPLE_PARAGRAPHS[:1], 60, personal=database_path, deep=True)
    assert any(sample.features.neural and sample.features.user_dictionary for sample in samples)
    probabilities = []
    for sample in samples:
        scores = (
            interpolate_scores(sample.features, INITIAL_WEIGHTS).scores * sample.prefix_likelihood
        )
        target_score = scores[sample.is_target].sum() or sample.residual_score
        probabilities.append(target_score / (scores.sum() + sample.residual_score))
    batches = create_batches(samples)
    assert len(batches) < len(samples) / 4
    assert sorted(np.exp(-compute_log_losses(batches, INITIAL_WEIGHTS))) == pytest.approx(
        sorted(probabilities)
    )


def test_fitting_recovers_the_weights_that_generated_the_labels(samples):
    general_weights = INITIAL_WEIGHTS.general._replace(embedding_exponent=0.9, rarity_exponent=0.3)
    true_weights = INITIAL_WEIGHTS._replace(general=general_weights)
    rng = np.random.default_rng(0)
    synthetic_samples = []
    for sample in samples * 4:
        scores = np.append(
            interpolate_scores(sample.features, true_weights).scores * sample.prefix_likelihood,
            sample.residual_score,
        )
        synthetic_samples.append(
            sample._replace(is_target=rng.multinomial(1, scores / scores.sum())[:-1] > 0)
        )
    fitted_weights = fit_weights(
        create_batches(synthetic_samples), INITIAL_WEIGHTS, [WeightGroup.GENERAL]
    )
    assert fitted_weights.general.embedding_exponent == pytest.approx(0.9, rel=0.2)
    assert fitted_weights.general.rarity_exponent == pytest.approx(0.3, rel=0.2)
    assert fitted_weights == INITIAL_WEIGHTS._replace(general=fitted_weights.general)


def test_fitted_weights_reduce_the_held_out_loss(samples):
    fitted_weights = fit_weights(create_batches(samples), INITIAL_WEIGHTS, NON_NEURAL_GROUPS)
    held_out_batches = create_batches(record_samples(SAMPLE_PARAGRAPHS[1:], 1000))
    assert (
        compute_log_losses(held_out_batches, fitted_weights).mean()
        < compute_log_losses(held_out_batches, INITIAL_WEIGHTS).mean() - 0.01
    )


def test_training_stage_is_deterministic():
    stage = TrainingStage((WeightGroup.USER_DICTIONARY,), 200, learned_word_counts=(1000,))
    sentences = SAMPLE_PARAGRAPHS[0].split(". ")

    def run_stage():
        samples = collect_samples(stage, [sentences], {DEFAULT_MODEL_PATH: 1}, INITIAL_WEIGHTS)
        return fit_weights(create_batches(samples), INITIAL_WEIGHTS, stage.weight_groups)

    assert run_stage() == run_stage() != INITIAL_WEIGHTS


def test_leading_documents_contain_at_least_the_requested_word_count():
    documents = ["a b", "c d", "e"]
    document_counts = [len(get_leading_documents(documents, word_count)) for word_count in range(7)]
    assert document_counts == [0, 1, 1, 2, 2, 3, 3]


def test_bundled_weights_round_trip_through_serialization():
    weights = InterpolationWeights.load_bundled_weights()
    assert serialize_weights(weights) == INTERPOLATION_WEIGHTS_PATH.read_text("utf-8")
