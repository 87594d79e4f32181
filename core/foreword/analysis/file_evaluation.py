"""Evaluation of a model on text files, including perplexity."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from foreword.analysis.evaluation import evaluate_predictor, truncate_documents
from foreword.analysis.table import Table
from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import TextFile
from foreword.ngram.model import NgramModel
from foreword.ngram.scorer import NgramScorer
from foreword.prediction.predictor import Predictor
from foreword.storage.records import encode_record
from foreword.text.tokenizer import BOUNDARY

_LABELS_BY_JSON_KEY = {
    "words": "Words",
    "top1": "Next word first, %",
    "top3": "Next word in the top 3, %",
    "saved": "Keystrokes saved, %",
    "case_right": "Capitals right, %",
    "p50_ms": "Median call, ms",
    "word_p50_ms": "Median first call of a word, ms",
    "p99_ms": "99th percentile call, ms",
    "perplexity": "Perplexity",
    "unknown": "Tokens that the model lacks, %",
}


def evaluate_files(
    predictor: Predictor,
    files: Sequence[TextFile],
    candidate_count: int = 5,
    max_words: int | None = None,
) -> dict[str, float]:
    """Return the metrics of `predictor` on `files`, by JSON key. Each line is one document."""
    lines = (
        line
        for _, text, _ in iter_text_chunks(files)
        for line in text.replace("\r", "\n").split("\n")
    )
    documents = list(truncate_documents(lines, max_words))
    metrics = encode_record(evaluate_predictor(predictor, documents, candidate_count))
    return metrics | compute_perplexity(predictor.model, documents)


def create_metrics_table(metrics: dict[str, float], note: str = "") -> Table:
    rows = [(_LABELS_BY_JSON_KEY[key], value) for key, value in metrics.items()]
    return Table(["Figure", "Value"], rows, note)


def compute_perplexity(model: NgramModel, lines: Iterable[str]) -> dict[str, float]:
    """Return the n-gram model's perplexity on `lines`, and the out-of-vocabulary percentage.

    Perplexity covers in-vocabulary tokens only: words, punctuation and sentence boundaries.
    """
    scorer = NgramScorer(model, model.find_word_id)
    negative_log_likelihood = 0.0
    scored_count = 0
    oov_count = 0
    for line in lines:
        context = [BOUNDARY]
        for token in [*model.tokenize_line(line), BOUNDARY]:
            if token == context[-1] == BOUNDARY:
                continue
            if (word_id := model.find_word_id(token)) is None:
                oov_count += 1
            else:
                scores = scorer.score_words(context, np.array([word_id], np.uint32))
                negative_log_likelihood -= math.log(scores.probabilities[0])
                scored_count += 1
            context = [token] if token == BOUNDARY else [*context[-3:], token]
    return {
        "perplexity": round(math.exp(negative_log_likelihood / max(scored_count, 1)), 1),
        "unknown": round(100 * oov_count / max(scored_count + oov_count, 1), 2),
    }
