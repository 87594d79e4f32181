"""Benchmarks of prediction accuracy and latency, through the library API."""

import itertools
import random
import re
import time
from importlib import resources
from typing import NamedTuple

import numpy as np
import peers

from foreword import Predictor
from foreword.analysis.evaluation import evaluate_predictor
from foreword.analysis.file_evaluation import compute_perplexity
from foreword.text.tokenizer import normalize_word
from foreword.training.options import Options

MAX_EVALUATED_WORDS = 10_000
METRIC_COLUMNS = "top-1 %", "top-3 %", "saved %", "capitals %", "median ms", "99th ms"


class PredictionMetrics(NamedTuple):
    """One value for each of METRIC_COLUMNS. Accuracies and savings are percentages."""

    top1_accuracy: float
    top3_accuracy: float
    keystroke_savings: float
    case_accuracy: float
    p50_ms: float
    p99_ms: float


def compute_metrics(predictor, documents, max_words=MAX_EVALUATED_WORDS):
    result = evaluate_predictor(predictor, documents, max_words=max_words)
    return PredictionMetrics(
        result.top1_accuracy,
        result.top3_accuracy,
        result.keystroke_savings,
        result.case_accuracy,
        result.p50_ms,
        result.p99_ms,
    )


def benchmark_accuracy(context):
    yield "model", "text", *METRIC_COLUMNS
    for name, model_path, spelling in (
        ("starter", None, "US"),
        ("sample", context.sample_model, "US"),
        ("sample, UK spelling", context.sample_model, "UK"),
    ):
        for text_name, documents in (
            ("lines", context.held_out_lines),
            ("articles", context.held_out_articles),
        ):
            predictor = Predictor.open(model_path, spelling=spelling)
            yield name, text_name, *compute_metrics(predictor, documents)
    metrics = compute_metrics(Predictor.open(context.full_model), context.held_out_lines)
    yield "full size", "lines", *[""] * 4, metrics.p50_ms, metrics.p99_ms


def compare_with_baselines(context):
    """Evaluate on only 1,500 words, because the baselines take minutes for more."""
    yield "engine", *METRIC_COLUMNS, "÷ Foreword"
    training_path = context.write_text_file(
        "en_US", context.read_corpus_lines(context.sample_corpus)
    )
    foreword_metrics = compute_metrics(
        Predictor.open(context.sample_model), context.held_out_lines, 1500
    )
    yield "Foreword", *foreword_metrics, ""
    for baseline_class in (peers.OnboardPredictor, peers.PresagePredictor):
        baseline_metrics = compute_metrics(
            baseline_class(training_path), context.held_out_lines, 1500
        )
        yield (
            baseline_class.__name__,
            *baseline_metrics,
            baseline_metrics.p50_ms / foreword_metrics.p50_ms,
        )


def build_with_holdout(context, language, lines):
    """Return (model path, training text path, held-out lines), holding out every 20th line."""
    lines = list(dict.fromkeys(lines))
    training_path = context.write_text_file(
        language, [line for index, line in enumerate(lines) if index % 20]
    )
    return (
        context.build_model_file(training_path, language, Options(language)),
        training_path,
        lines[::20],
    )


def benchmark_languages(context):
    yield "language", "engine", *METRIC_COLUMNS
    for language in ("de_DE", "fi_FI"):
        model_path, training_path, held_out_lines = build_with_holdout(
            context, language, context.read_corpus_lines(context.sample_corpus, language)
        )
        for name, predictor in (
            ("Foreword", Predictor.open(model_path)),
            ("Onboard", peers.OnboardPredictor(training_path)),
        ):
            yield language, name, *compute_metrics(predictor, held_out_lines, 3000)


def benchmark_build_options(context):
    yield "build", "words", "MB", "top-3 %", "saved %", "perplexity"
    for name, options in (
        ("default", Options()),
        ("Katz", Options(smoothing="katz")),
        ("pruned as at full size", Options(least_counts=(1, 1, 2, 2), spared_total=8)),
        ("least count 2", Options(least_counts=(1, 2, 2, 2))),
        ("order 3", Options(order=3)),
        ("30% of the lines", Options(sample=0.3)),
        ("10%", Options(sample=0.1)),
        ("1%", Options(sample=0.01)),
    ):
        predictor = Predictor.open(
            context.build_model_file(context.sample_corpus, "scratch", options)
        )
        model = predictor.model
        metrics = compute_metrics(predictor, context.held_out_lines)
        scores = metrics.top3_accuracy, metrics.keystroke_savings
        perplexity = compute_perplexity(model, context.held_out_lines[:500])["perplexity"]
        yield name, f"{model.info.words:,}", model.path.stat().st_size / 1e6, *scores, perplexity


def open_with_empty_user_dictionary(context):
    (path := context.work_directory / "personal.db").unlink(missing_ok=True)
    return Predictor.open(context.sample_model, personal=path)


def benchmark_learning(context):
    yield "case", *METRIC_COLUMNS
    midpoint = len(context.held_out_articles) // 2
    predictor = open_with_empty_user_dictionary(context)
    yield (
        "second half of the articles",
        *compute_metrics(predictor, context.held_out_articles[midpoint:], None),
    )
    predictor.learn("\n".join(context.held_out_articles[:midpoint]))
    yield (
        "after learning the first half",
        *compute_metrics(predictor, context.held_out_articles[midpoint:], None),
    )

    words = " ".join(context.read_corpus_lines(context.sample_corpus)[:40_000]).split()
    predictor.learn(" ".join(words[:1_000_000]))
    document = " ".join(words)[: 2 * 10**6] + "\n"
    latencies_ms = []
    for character in " ".join(context.held_out_lines)[:15_000]:
        document += character
        start_time = time.perf_counter()
        predictor.suggest(document)
        latencies_ms.append(1000 * (time.perf_counter() - start_time))
    yield (
        "after 1M more words, each key in a 2 MB document",
        *[""] * 4,
        *np.percentile(latencies_ms, [50, 99]).tolist(),
    )


def benchmark_document_switching(context):
    """Measure the same keystrokes in two long documents, sequentially and then interleaved."""
    yield "order", "median ms", "99th ms"
    texts = ["\n".join(context.held_out_articles[start : start + 10]) for start in (0, 10)]
    input_sequences = [[text[:end] for end in range(len(text) - 3000, len(text))] for text in texts]
    for name, calls in (
        ("one after the other", input_sequences),
        ("in turn", zip(*input_sequences, strict=True)),
    ):
        predictor = Predictor.open(context.full_model)
        latencies_ms = []
        for preceding_text in itertools.chain(*calls):
            start_time = time.perf_counter()
            predictor.suggest(preceding_text)
            latencies_ms.append(1000 * (time.perf_counter() - start_time))
        yield name, *np.percentile(latencies_ms, [50, 99]).tolist()


def benchmark_typo_correction(context):
    predictor = Predictor.open(context.sample_model)
    typo_list = (resources.files("codespell_lib") / "data" / "dictionary.txt").read_text("utf-8")
    entries = re.findall(r"(?m)^([a-z']+)->([a-z']+)$", typo_list)
    in_vocabulary_entries = [
        (typo, intended) for typo, intended in entries if predictor.model.find_word_id(intended)
    ]
    typos, intended_words = zip(*random.Random(1).sample(in_vocabulary_entries, 1000), strict=True)
    foreword_corrections = [
        [normalize_word(suggestion.text) for suggestion in predictor.suggest(misspelling)]
        for misspelling in typos
    ]
    yield "engine", "meant word first %", "among five %"
    for name, corrections in (
        ("Foreword", foreword_corrections),
        ("Hunspell", peers.get_hunspell_corrections(typos)),
    ):
        pairs = list(zip(intended_words, corrections, strict=True))
        yield (
            name,
            *(
                sum(word in candidates[:limit] for word, candidates in pairs) / 10
                for limit in (1, 5)
            ),
        )


def benchmark_phrases(context, use_neural=False, max_words=MAX_EVALUATED_WORDS):
    """Measure the coverage and precision of phrases, queried before each keystroke of a word."""
    yield "text", "typist", "words with a phrase chip %", "chips that are right %"
    predictor = Predictor.open(context.sample_model, deep=use_neural)
    texts = {"lines": context.held_out_lines, "articles": context.held_out_articles}
    for (text_name, documents), commits_candidates in itertools.product(
        texts.items(), (False, True)
    ):
        word_count = 0
        covered_word_count = 0
        match_flags = []
        for document in documents:
            if word_count >= max_words:
                break
            for word in re.finditer(r"[^\W\d_][\w'’-]*", document):
                phrases = list(
                    iter_suggested_phrases(predictor, document, word, commits_candidates)
                )
                following_text = normalize_word(document[word.start() : word.start() + 200])
                match_flags += [
                    bool(re.match(rf"{re.escape(normalize_word(phrase))}(?![\w'])", following_text))
                    for phrase in phrases
                ]
                word_count += 1
                if phrases:
                    covered_word_count += 1
        strategy = "takes each word's chip at once" if commits_candidates else "types every letter"
        yield (
            text_name,
            strategy,
            100 * covered_word_count / word_count,
            100 * sum(match_flags) / len(match_flags),
        )


def iter_suggested_phrases(predictor, document, word, commits_candidates):
    """Yield the phrases suggested while the regex match `word` is typed.

    If `commits_candidates` is true, stop as soon as the word is among the candidates.
    """
    for cursor in range(*word.span()):
        candidates = [
            normalize_word(suggestion.text) for suggestion in predictor.suggest(document[:cursor])
        ]
        if phrase := predictor.phrase(document[:cursor]):
            yield phrase
        if commits_candidates and normalize_word(word[0]) in candidates:
            return


SECTIONS = {
    "accuracy": benchmark_accuracy,
    "rivals": compare_with_baselines,
    "languages": benchmark_languages,
    "options": benchmark_build_options,
    "learning": benchmark_learning,
    "two_documents": benchmark_document_switching,
    "typos": benchmark_typo_correction,
    "phrases": benchmark_phrases,
}
