"""Train resources/foreword_resources/proofreader.npz, the classifiers for suspected errors.

    python -m recipes.proofreader.train SCHOOL.jsonl NLTK_DATA MODEL [--thirds DIRECTORY]

SCHOOL.jsonl is real writing with annotated errors. MODEL is built from a large corpus: one set of
weights is trained for both it and the default model. The neural model must be installed. The output
contains no text. With --thirds, the weights of each of three cross-validation folds are also saved,
so that SCHOOL.jsonl can be scored on held-out data. Run it again after training the tagger,
whose probabilities are among the features. It takes about fifteen minutes.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreword import Predictor
from foreword.proofreading.detector import SuspectedError
from foreword.proofreading.english_proofreader import EnglishProofreader
from foreword.proofreading.proofreader import (
    MAX_LEFT_CONTEXT_CHARS,
    ScoreFunction,
    run_to_completion,
)
from foreword.proofreading.spelling_analysis import ErrorClassifiers, SpellingAnalysis
from foreword.spelling.mlp import Mlp
from foreword.utils.arrays import Floats
from foreword_resources import PROOFREADER_MODEL_PATH
from recipes.mlp_training import average_mlps, fit_mlp
from recipes.proofreader.dataset import (
    AnnotatedText,
    generate_synthetic_texts,
    read_annotated_texts,
)

NO_ERROR_LABEL = -1
OTHER_CORRECTION_LABEL = 0
"""The token is an error, but none of its candidate corrections is the intended text."""
FOLD_INDICES = range(3)
SYNTHETIC_FOLD = -1
SYNTHETIC_WEIGHT = 0.25
"""Loss weight of a synthetic example, relative to a real one."""
ENSEMBLE_SIZE = 3
"""Number of MLPs that are trained from different seeds and averaged."""
HIDDEN_SIZE = 16
STEP_COUNT = 250


@dataclass
class LabeledError:
    suspected_error: SuspectedError
    label: int
    """The correct row of the feature matrix, or NO_ERROR_LABEL."""
    fold_index: int
    """One of FOLD_INDICES, or SYNTHETIC_FOLD."""
    log_odds: Floats
    """The output of the first classifier that was trained without this example's fold."""
    neural_features: Floats | None = None


class TrainingSentence(NamedTuple):
    analysis: SpellingAnalysis
    examples: dict[int, LabeledError]
    """Keyed by index in `analysis.suspected_errors`."""


def extract_words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)*", text.lower())


def find_label(
    annotated: AnnotatedText,
    sentence_offset: int,
    analysis: SpellingAnalysis,
    suspected_error: SuspectedError,
) -> int | None:
    """Return the `LabeledError.label` for `suspected_error`.

    Returns None if no correction matches and the annotated error starts before the token.
    """
    text = annotated.text
    token = analysis.tokens[suspected_error.token_index]
    start = sentence_offset + token.start
    token_end = sentence_offset + token.end
    for error_start, error_end, intended_text in annotated.errors:
        overlaps_token = error_start < token_end and start < error_end
        observed_text = text[error_start:error_end]
        if not overlaps_token or extract_words(intended_text) == extract_words(observed_text):
            continue
        for row, correction in enumerate(suspected_error.corrections, 1):
            last_index = suspected_error.token_index + correction.source_token_count - 1
            end = sentence_offset + analysis.tokens[last_index].end
            span_start = min(error_start, start)
            span_end = max(error_end, end)
            actual = text[span_start:start] + correction.text + text[end:span_end]
            expected = text[span_start:error_start] + intended_text + text[error_end:span_end]
            if extract_words(actual) == extract_words(expected):
                return row
        return OTHER_CORRECTION_LABEL if error_start >= start else None
    return NO_ERROR_LABEL


def label_sentence(
    annotated: AnnotatedText, sentence_offset: int, analysis: SpellingAnalysis, fold_index: int
) -> TrainingSentence:
    examples = {}
    for index, suspected_error in enumerate(analysis.suspected_errors):
        label = find_label(annotated, sentence_offset, analysis, suspected_error)
        if label is not None:
            examples[index] = LabeledError(suspected_error, label, fold_index, np.empty(0))
    return TrainingSentence(analysis, examples)


def iter_training_sentences(
    texts: Sequence[tuple[AnnotatedText, int]],
    model_path: Path | None,
    *,
    is_thorough: bool,
    uses_tagger: bool,
) -> Iterator[TrainingSentence]:
    """Analyze and label `texts`, given as `(text, fold_index)` pairs.

    A `model_path` of None selects the default model.
    """
    for spelling_variant in ("UK", "US"):
        with Predictor.open(model_path, spelling=spelling_variant) as predictor:
            proofreader = predictor.components.proofreader
            assert isinstance(proofreader, EnglishProofreader)
            for annotated, fold_index in texts:
                if annotated.spelling_variant != spelling_variant:
                    continue
                for start, end in proofreader.iter_sentence_spans(annotated.text):
                    sentence = annotated.text[start:end]
                    left_context = annotated.text[:start][-MAX_LEFT_CONTEXT_CHARS:]
                    tagging = proofreader.tagger.tag_sentence(sentence)
                    tagged = run_to_completion(tagging) if uses_tagger else None
                    steps = proofreader.analyze_spelling(
                        sentence, left_context, is_thorough, tagged
                    )
                    yield label_sentence(annotated, start, run_to_completion(steps), fold_index)


def fit_ensemble(
    examples: Sequence[LabeledError], feature_matrices: Sequence[Floats], weight_decay: float
) -> Mlp:
    """Minimize the softmax cross-entropy over each example's rows. "No error" has a logit of 0."""
    row_counts = np.array(list(map(len, feature_matrices)))
    offsets = np.cumsum(row_counts) - row_counts
    example_weights = np.array(
        [SYNTHETIC_WEIGHT if example.fold_index == SYNTHETIC_FOLD else 1 for example in examples]
    )
    row_weights = np.repeat(example_weights / example_weights.sum(), row_counts)
    targets = np.zeros(row_counts.sum())
    for offset, example in zip(offsets, examples, strict=True):
        if example.label != NO_ERROR_LABEL:
            targets[offset + example.label] = 1

    def compute_gradient(log_odds: Floats) -> Floats:
        odds = np.exp(np.minimum(log_odds, 30))
        totals = np.repeat(1 + np.add.reduceat(odds, offsets), row_counts)
        return np.array(row_weights * (odds / totals - targets))

    features = np.vstack(feature_matrices)
    mlps = [
        fit_mlp(
            features,
            compute_gradient,
            HIDDEN_SIZE,
            STEP_COUNT,
            weight_decay=weight_decay,
            seed=seed,
        )
        for seed in range(ENSEMBLE_SIZE)
    ]
    return average_mlps(mlps)


def fit_first_classifier(examples: Sequence[LabeledError]) -> Mlp:
    feature_matrices = [example.suspected_error.features for example in examples]
    return fit_ensemble(examples, feature_matrices, weight_decay=2e-3)


def fit_neural_classifier(examples: Sequence[LabeledError]) -> Mlp:
    rescored_examples = [example for example in examples if example.neural_features is not None]
    feature_matrices = [
        example.neural_features for example in examples if example.neural_features is not None
    ]
    return fit_ensemble(rescored_examples, feature_matrices, weight_decay=3e-3)


def add_neural_features(
    sentences: Sequence[TrainingSentence], compute_scores: ScoreFunction, classifier: Mlp
) -> None:
    """Set `neural_features` on the examples that the proofreader selects for rescoring."""
    for analysis, examples in sentences:
        analysis.classifiers = ErrorClassifiers(classifier, classifier, classifier)
        for index, example in examples.items():
            analysis.log_odds[index] = example.log_odds
        scores = compute_scores(analysis.scoring_requests)
        for index, features in analysis.compute_rescoring_features(scores).items():
            if index in examples:
                examples[index].neural_features = features


def assign_folds(texts: Sequence[AnnotatedText]) -> list[int]:
    """Return a fold index for each text, with a similar character count in each fold.

    Folds are contiguous and `texts` is sorted by author, so few authors appear in two folds.
    """
    end_offsets = np.cumsum([len(annotated.text) for annotated in texts])
    return [int(len(FOLD_INDICES) * (end - 1) // end_offsets[-1]) for end in end_offsets]


def exclude_fold(examples: Sequence[LabeledError], fold_index: int | None) -> list[LabeledError]:
    return [example for example in examples if example.fold_index != fold_index]


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the proofreader's classifiers.")
    for name in ("school", "nltk_data", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--thirds", type=Path, metavar="DIRECTORY")
    arguments = parser.parse_args()
    real_texts = read_annotated_texts(arguments.school)
    synthetic_texts = generate_synthetic_texts(arguments.nltk_data / "corpora")
    texts = list(zip(real_texts, assign_folds(real_texts), strict=True))
    texts += [(annotated, SYNTHETIC_FOLD) for annotated in synthetic_texts]

    def analyze_texts(uses_tagger: bool) -> tuple[list[TrainingSentence], list[LabeledError]]:
        """Return the sentences analyzed with wide beams, and the examples of both analyses."""
        analyze = partial(iter_training_sentences, texts, uses_tagger=uses_tagger)
        thorough_sentences = list(analyze(arguments.model, is_thorough=True))
        sentences = [*thorough_sentences, *analyze(None, is_thorough=False)]
        examples = [example for sentence in sentences for example in sentence.examples.values()]
        return thorough_sentences, examples

    _, ngram_examples = analyze_texts(uses_tagger=False)
    thorough_sentences, examples = analyze_texts(uses_tagger=True)
    # The keys are the held-out folds. None holds out nothing, for the bundled weights.
    tagger_classifiers = {
        fold: fit_first_classifier(exclude_fold(examples, fold)) for fold in (*FOLD_INDICES, None)
    }
    for example in examples:
        classifier = tagger_classifiers.get(example.fold_index, tagger_classifiers[None])
        example.log_odds = classifier(example.suspected_error.features)
    with Predictor.open(deep=True) as predictor:
        assert predictor.neural_scorer
        add_neural_features(thorough_sentences, predictor.neural_scorer, tagger_classifiers[None])
    for fold, tagger_classifier in tagger_classifiers.items():
        if fold is None or arguments.thirds:
            path = PROOFREADER_MODEL_PATH if fold is None else arguments.thirds / f"{fold}.npz"
            ErrorClassifiers(
                ngram=fit_first_classifier(exclude_fold(ngram_examples, fold)),
                tagger=tagger_classifier,
                neural=fit_neural_classifier(exclude_fold(examples, fold)),
            ).save_to_file(path)


if __name__ == "__main__":
    main()
