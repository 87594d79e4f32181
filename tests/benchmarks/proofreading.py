"""Compares the proofreader with Aspell, Hunspell and Harper on an error-annotated corpus."""

import itertools
import json
import re
import time
from collections import Counter
from unittest import mock

import peers

from foreword import Predictor
from foreword.neural.model_specs import MODEL_SPECS
from foreword.proofreading import spelling_analysis
from support.corpora import suggest_words

METRIC_COLUMNS = (
    *("engine", "found %", "fixed %", "among five %", "real words fixed %", "false alarms"),
    *("words a second", "false alarms in edited prose", "its words a second", "chips %"),
)


def tokenize_lowercase(text):
    """Return the lowercased words of `text`. The corpus does not annotate case or punctuation."""
    return re.findall(r"\w+(?:'\w+)*", text.lower().replace("’", "'"))


def tokenize_with_replacement(text, start, end, replacement):
    return tokenize_lowercase(text[:start] + replacement + text[end:])


def load_error_corpus(context):
    return [json.loads(line) for line in context.error_corpus_path.read_text("utf-8").splitlines()]


def get_scorable_errors(row):
    """Return the (start, end, intended) errors of `row` that have a known, different correction."""
    text = row["text"]
    return [
        (start, end, intended)
        for start, end, intended in row["errors"]
        if "?" not in intended
        and tokenize_lowercase(intended) != tokenize_lowercase(text[start:end])
    ]


def get_corrected_text(row):
    text = row["text"]
    for start, end, intended in reversed(row["errors"]):
        text = f"{text[:start]} {intended} {text[end:]}"
    return text


def find_overlapping_spans(spans, start, end):
    """Return the (start, end, value) items of `spans` that overlap the range `start`:`end`."""
    return [
        (span_start, span_end, value)
        for span_start, span_end, value in spans
        if span_start < end and start < span_end
    ]


def has_correct_replacement(text, findings, expected_tokens, limit):
    """Return whether one of a finding's first `limit` replacements gives `expected_tokens`."""
    return any(
        tokenize_with_replacement(text, start, end, replacement) == expected_tokens
        for start, end, replacements in findings
        for replacement in replacements[:limit]
    )


def count_check_results(check_text, rows):
    """Run `check_text` on `rows`, and return a Counter of its detections and corrections.

    An error is a real-word error if all of its tokens occur in the corrected corpus.
    """
    vocabulary = {word for row in rows for word in tokenize_lowercase(get_corrected_text(row))}
    counts = Counter()
    for row in rows:
        text = row["text"]
        start_time = time.perf_counter()
        findings = check_text(text)
        counts.update(seconds=time.perf_counter() - start_time, words=len(text.split()))
        findings = [
            (start, end, replacements)
            for start, end, replacements in findings
            if tokenize_lowercase(text[start:end]) != tokenize_lowercase("".join(replacements[:1]))
        ]
        counts["false_positives"] += sum(
            not find_overlapping_spans(row["errors"], start, end) for start, end, _ in findings
        )
        for start, end, intended in get_scorable_errors(row):
            overlapping = find_overlapping_spans(findings, start, end)
            expected_tokens = tokenize_with_replacement(text, start, end, intended)
            is_top1 = has_correct_replacement(text, overlapping, expected_tokens, limit=1)
            is_real_word = vocabulary.issuperset(tokenize_lowercase(text[start:end]))
            flags = {
                "errors": True,
                "detected": bool(overlapping),
                "top1": is_top1,
                "top5": has_correct_replacement(text, overlapping, expected_tokens, limit=5),
                "real_word_errors": is_real_word,
                "real_word_top1": is_real_word and is_top1,
            }
            counts.update(name for name, is_set in flags.items() if is_set)
    return counts


def compute_metrics(context, check_errors, check_clean_text):
    counts = count_check_results(check_errors, load_error_corpus(context))
    clean_counts = count_check_results(
        check_clean_text, [{"text": text, "errors": []} for text in context.held_out_articles[:20]]
    )
    return (
        *(100 * counts[name] / counts["errors"] for name in ("detected", "top1", "top5")),
        100 * counts["real_word_top1"] / counts["real_word_errors"],
        1000 * counts["false_positives"] / counts["words"],
        round(counts["words"] / counts["seconds"]),
        1000 * clean_counts["false_positives"] / clean_counts["words"],
        round(clean_counts["words"] / clean_counts["seconds"]),
    )


def measure_candidate_recall(predictor, rows):
    """Return the percentage of misspellings whose intended word is in the top five candidates."""
    hits = [
        tokenize_lowercase(intended)
        in map(tokenize_lowercase, suggest_words(predictor, row["text"][:end]))
        for row in rows
        for start, end, intended in get_scorable_errors(row)
        if peers.WORD_PATTERN.fullmatch(row["text"][start:end])
    ]
    return 100 * sum(hits) / len(hits)


def create_checker(predictor, weight_paths):
    """Return a function that checks each text with the next weights file from `weight_paths`."""

    def check_text(text):
        with mock.patch.object(spelling_analysis, "PROOFREADER_MODEL_PATH", next(weight_paths)):
            return [
                (finding.start, finding.end, list(finding.fixes))
                for finding in predictor.check(text)
            ]

    return check_text


def evaluate_foreword(context, model_path, neural_size=False):
    """Evaluate with 3-fold cross-validation, using the weights from recipes.proofreader.train."""
    rows = load_error_corpus(context)
    end_offsets = list(itertools.accumulate(len(row["text"]) for row in rows))
    fold_weight_paths = (
        context.fold_weights_directory / f"{3 * (end - 1) // end_offsets[-1]}.npz"
        for end in end_offsets
    )
    with Predictor.open(model_path, spelling="UK", deep=neural_size) as predictor:
        default_checker = create_checker(
            predictor, itertools.repeat(spelling_analysis.PROOFREADER_MODEL_PATH)
        )
        metrics = compute_metrics(
            context, create_checker(predictor, fold_weight_paths), default_checker
        )
        return *metrics, measure_candidate_recall(predictor, rows)


def benchmark_proofreaders(context):
    yield METRIC_COLUMNS
    with (
        peers.start_spell_checker("aspell") as aspell,
        peers.start_spell_checker("hunspell") as hunspell,
    ):
        for name, check_text in (
            ("Aspell", aspell),
            ("Hunspell", hunspell),
            ("Harper", peers.create_harper_checker()),
        ):
            yield name, *compute_metrics(context, check_text, check_text), ""
    yield "Foreword, starter", *evaluate_foreword(context, None)
    yield "Foreword, sample", *evaluate_foreword(context, context.sample_model)


def benchmark_neural_proofreader(context):
    yield METRIC_COLUMNS
    for size, model_spec in MODEL_SPECS.items():
        context.install_neural_model(model_spec)
        yield (
            f"Foreword, sample and {size} network",
            *evaluate_foreword(context, context.sample_model, size),
        )


SECTIONS = {
    "proofreaders": benchmark_proofreaders,
    "deep_proofreader": benchmark_neural_proofreader,
}
