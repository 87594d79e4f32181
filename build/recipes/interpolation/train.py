"""Fit resources/foreword_resources/mixing.json, the weights for prediction/interpolation.py.

    .venv/bin/foreword deep install
    python -m recipes.interpolation.train NLTK_DATA LINES MESSAGES MODEL

recipes.default_model explains how to get NLTK_DATA. MODEL is built from the SwiftKey corpus, and
LINES contains held-out lines of that corpus. MESSAGES has one short conversational message per
line. The weights are fitted jointly for MODEL and the default model, in stages that each freeze the
other weight groups. The existing mixing.json does not affect the result, unless --only-deep reuses
its non-neural weights. The weights are fitted with the small neural model, and the large one uses
them too. It takes about twelve minutes.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from foreword.analysis.evaluation import truncate_documents
from foreword.prediction.weights import (
    CacheWeights,
    GeneralWeights,
    InterpolationWeights,
    NeuralWeights,
)
from foreword.storage.records import encode_record
from foreword_resources import DEFAULT_MODEL_PATH, INTERPOLATION_WEIGHTS_PATH
from recipes.interpolation.dataset import KeystrokeSample, RecordingPredictor, create_batches
from recipes.interpolation.optimizer import WeightGroup, compute_log_losses, fit_weights
from recipes.interpolation.texts import (
    HELD_OUT_MESSAGE_WORD_COUNT,
    get_leading_documents,
    load_training_texts,
    read_training_lines,
)

_INITIAL_CACHE_WEIGHTS = CacheWeights(
    prior_count=1,
    scaling_exponent=0.5,
    unigram_weight=0.5,
    unigram_prior=1000,
    discount=0.5,
    stem_weight=0.5,
    recency_weight=1,
    bigram_prior=10,
    bigram_type_weight=10,
    trigram_prior=10,
    trigram_type_weight=10,
)
INITIAL_WEIGHTS = InterpolationWeights(
    general=GeneralWeights(
        ngram_weight=0.5,
        embedding_weight=0.5,
        embedding_exponent=0.5,
        rarity_exponent=0.1,
        context_fit_exponent=0.5,
        repetition_penalty=0.5,
    ),
    document_cache=_INITIAL_CACHE_WEIGHTS,
    # The user dictionary has no stem or recency features.
    user_dictionary=_INITIAL_CACHE_WEIGHTS._replace(stem_weight=0, recency_weight=0),
    neural=NeuralWeights(
        neural_weight=0.5,
        ngram_weight=0.05,
        geometric_mean_weight=0.5,
        neural_exponent=0.5,
        oov_factor=0.5,
        user_dictionary_weight=0.5,
        short_context_boost=1,
    ),
)
DEFAULT_MODEL_FRACTION = 0.25
"""Fraction of the training words that are typed with the default model.

Its accuracy is insensitive to this value, but the accuracy of MODEL decreases at 0.5.
"""


class TrainingStage(NamedTuple):
    weight_groups: tuple[WeightGroup, ...]
    word_count: int
    """Total number of words to type, across all texts and models."""
    learned_word_counts: tuple[int, ...] = (0,)
    """For each simulated user, the number of preceding words to add to the user dictionary."""
    is_neural: bool = False


TRAINING_STAGES = (
    # The sampled keystrokes depend on the weights, so a short warm-up stage runs first.
    TrainingStage((WeightGroup.GENERAL, WeightGroup.DOCUMENT_CACHE), 5000),
    TrainingStage((WeightGroup.GENERAL, WeightGroup.DOCUMENT_CACHE), 60_000),
    TrainingStage((WeightGroup.USER_DICTIONARY,), 30_000, learned_word_counts=(3000, 25_000)),
    TrainingStage((WeightGroup.NEURAL,), 8000, learned_word_counts=(0, 8000), is_neural=True),
)


def collect_samples(
    stage: TrainingStage,
    texts: Sequence[list[str]],
    model_fractions: Mapping[Path, float],
    weights: InterpolationWeights,
) -> list[KeystrokeSample]:
    """Return the samples for `stage`. `model_fractions` maps a model path to its word fraction."""
    rng = random.Random(stage.word_count)
    passage_count = len(texts) * len(stage.learned_word_counts)
    samples = []
    for documents, model_path, learned_word_count in product(
        texts, model_fractions, stage.learned_word_counts
    ):
        typed_word_count = round(stage.word_count * model_fractions[model_path] / passage_count)
        learned_documents, typed_documents = _sample_passage(
            documents, learned_word_count, typed_word_count, rng
        )
        with tempfile.TemporaryDirectory() as directory:
            database_path = Path(directory, "personal.db") if learned_documents else None
            with RecordingPredictor.open(
                model_path, personal=database_path, deep=stage.is_neural
            ) as predictor:
                if learned_documents:
                    predictor.learn("\n".join(learned_documents))
                samples += predictor.record_samples(typed_documents, weights)
    return samples


def _sample_passage(
    documents: list[str], learned_word_count: int, typed_word_count: int, rng: random.Random
) -> tuple[list[str], list[str]]:
    """Return consecutive `(documents_to_learn, documents_to_type)` from a random start index."""
    tail = get_leading_documents(documents[::-1], learned_word_count + typed_word_count)
    passage = documents[rng.randint(0, len(documents) - len(tail)) :]
    learned_documents = get_leading_documents(passage, learned_word_count)
    typed_documents = truncate_documents(passage[len(learned_documents) :], typed_word_count)
    return learned_documents, list(typed_documents)


def serialize_weights(weights: InterpolationWeights) -> str:
    """Return `weights` as JSON, rounded to the two significant digits that the data supports."""
    rounded_groups = {
        group_key: {key: float(f"{weight:.2g}") for key, weight in group.items()}
        for group_key, group in encode_record(weights).items()
    }
    return json.dumps(rounded_groups, indent=1) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the interpolation weights.")
    for name in ("nltk_data", "lines", "messages", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--output", type=Path, default=INTERPOLATION_WEIGHTS_PATH)
    parser.add_argument("--only-deep", action="store_true", help="refit only the neural weights")
    arguments = parser.parse_args()
    texts = list(load_training_texts(arguments.nltk_data / "corpora", arguments.lines).values())
    model_fractions = {
        DEFAULT_MODEL_PATH: DEFAULT_MODEL_FRACTION,
        arguments.model: 1 - DEFAULT_MODEL_FRACTION,
    }
    weights = INITIAL_WEIGHTS
    if arguments.only_deep:
        weights = InterpolationWeights.load_bundled_weights()._replace(
            neural=INITIAL_WEIGHTS.neural
        )
    messages = read_training_lines(arguments.messages, HELD_OUT_MESSAGE_WORD_COUNT)
    for stage in TRAINING_STAGES:
        if arguments.only_deep and not stage.is_neural:
            continue
        stage_texts = [*texts, messages] if stage.is_neural else texts
        batches = create_batches(collect_samples(stage, stage_texts, model_fractions, weights))
        initial_losses = compute_log_losses(batches, weights)
        weights = fit_weights(batches, weights, stage.weight_groups)
        final_losses = compute_log_losses(batches, weights)
        group_names = " and ".join(group.name for group in stage.weight_groups)
        print(
            f"{group_names}: {len(initial_losses):,} samples, "
            f"loss {initial_losses.mean():.4f} to {final_losses.mean():.4f} nats",
            flush=True,
        )
    arguments.output.write_bytes(serialize_weights(weights).encode())


if __name__ == "__main__":
    main()
