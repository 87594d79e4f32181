"""Benchmarks of the duration, peak memory and output size of model builds."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import NamedTuple
from unittest import mock

import numpy as np
import peers
import psutil

from foreword.ngram.model import NgramModel
from foreword.text.tokenizer import BOUNDARY, tokenize_chunk
from foreword.training import corpus_statistics, counting, model_writer, top_ngrams
from support.corpora import count_reference_ngrams
from support.processes import FOREWORD_COMMAND


class BuildMetrics(NamedTuple):
    seconds: float
    peak_memory_mb: float
    """Peak resident memory, summed over the build process and its children."""
    model_size_mb: float


def measure_build(source, model_path, *options):
    """Run `foreword build` on `source` with the CLI `options`, and return its BuildMetrics."""
    start_time = time.perf_counter()
    peak_bytes = 0
    command = [*FOREWORD_COMMAND, "build", source, "--output", model_path, *options]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        process_tree = [process]
        while process.poll() is None:
            with suppress(psutil.Error):
                process_tree = (
                    process_tree if len(process_tree) > 2 else [process, *process.children()]
                )
                peak_bytes = max(
                    peak_bytes, sum(member.memory_info().rss for member in process_tree)
                )
            time.sleep(0.02)
    assert process.returncode == 0
    return BuildMetrics(
        time.perf_counter() - start_time, peak_bytes / 1e6, model_path.stat().st_size / 1e6
    )


def benchmark_builds(context):
    yield "input", "seconds", "peak MB", "model MB"
    context.full_model = context.work_directory / "full.foreword"
    yield "full size", *measure_build(context.full_corpus, context.full_model)
    yield (
        "share of that build's CPU time spent on statistics, %",
        measure_statistics_overhead(context),
        "",
        "",
    )
    yield (
        "sample",
        *measure_build(context.sample_corpus, context.work_directory / "scratch.foreword"),
    )


def compare_with_kenlm(context):
    """Alternate the builds, so that both get the same CPU load. KenLM's input is pretokenized."""
    if not context.kenlm_directory:
        return
    yield "run", "seconds", "peak MB", "model MB", "KenLM seconds", "KenLM MB", "KenLM ÷ Foreword"
    tokenized_path = peers.get_or_create_file(
        context.work_directory / "tokenized.txt", partial(write_tokenized_corpus, context)
    )
    context.full_model = context.work_directory / "full.foreword"
    for run_number in range(1, context.run_count + 1):
        metrics = measure_build(context.full_corpus, context.full_model)
        kenlm_seconds, kenlm_bytes = peers.measure_kenlm_build(
            context.kenlm_directory, tokenized_path
        )
        yield (
            run_number,
            *metrics,
            kenlm_seconds,
            kenlm_bytes / 1e6,
            kenlm_seconds / metrics.seconds,
        )


def measure_statistics_overhead(context):
    """Return the percentage of a build's CPU time spent on the Explorer's statistics."""
    cpu_seconds = []

    def wrap_with_timer(function):
        def run_timed(*arguments):
            start_time = time.thread_time()
            result = function(*arguments)
            result = iter(list(result)) if isinstance(result, Iterator) else result
            cpu_seconds.append(time.thread_time() - start_time)
            return result

        return run_timed

    timed_functions = (
        (top_ngrams.TopNgrams, "select_candidates"),
        (top_ngrams.TopNgrams, "add_candidates"),
        (counting, "compute_count_histogram"),
        (corpus_statistics, "_sample_batch"),
        (model_writer, "find_profane_word_ids"),
        (model_writer, "_commonest_rows"),
    )
    with ExitStack() as patches:
        for owner, name in timed_functions:
            patches.enter_context(
                mock.patch.object(owner, name, wrap_with_timer(getattr(owner, name)))
            )
        start_time = time.process_time()
        context.build_model_file(context.full_corpus, "scratch")
    return 100 * sum(cpu_seconds) / (time.process_time() - start_time)


def benchmark_edge_case_builds(context):
    yield "input", "seconds", "peak MB", "model MB"
    model_path = context.work_directory / "scratch.foreword"
    lines = context.read_corpus_lines(context.sample_corpus)
    if context.large_corpus:
        yield "1 GB", *measure_build(context.large_corpus, model_path)
    yield "Finnish", *measure_build(context.sample_corpus, model_path, "--language", "fi_FI")
    yield (
        "one line of 40 MB",
        *measure_build(
            context.write_text_file("line", [" ".join(lines)[: 39 * 10**6]]), model_path
        ),
    )
    (directory := context.work_directory / "small").mkdir(exist_ok=True)
    for index in range(10_000):
        context.write_text_file(f"small/{index}", lines[index * 10 : index * 10 + 10])
    yield "10,000 small files", *measure_build(directory, model_path)
    shutil.rmtree(directory)
    yield "one page", *measure_build(context.write_text_file("page", lines[:15]), model_path)


def verify_ngram_counts(context):
    """Compare the sample model's n-gram counts with the reference counter (needs 6 GB of RAM)."""
    model = NgramModel(context.sample_model)
    expected = count_reference_ngrams(
        "\n".join(context.read_corpus_lines(context.sample_corpus)), set(model.info.abbreviations)
    )
    words = np.array(
        [word for (word,) in model.execute_query("SELECT word FROM words ORDER BY id")], object
    )
    ngram_count = len(expected)
    mismatch_count = 0
    for order in (1, 2, 3, 4):
        for word_ids, counts in model.iter_ngram_blocks(order):
            ngrams = zip(*words[word_ids].tolist(), strict=True)
            mismatch_count += sum(
                expected.pop(ngram, 0) != count
                for ngram, count in zip(ngrams, counts.tolist(), strict=True)
            )
    yield "n-grams", "with another count", "missing"
    yield ngram_count, mismatch_count, len(expected)


def write_tokenized_corpus(context, path):
    tokenize_cached = cache(
        lambda chunk: " ".join(tokenize_chunk(chunk, ())).lower().replace(BOUNDARY, "\n")
    )
    with path.open("w", encoding="utf-8") as file:
        for line in context.read_corpus_lines(context.full_corpus):
            sentences = " ".join(map(tokenize_cached, line.split())).split("\n")
            file.writelines(f"{sentence}\n" for sentence in sentences if sentence.strip())


SECTIONS = {
    "builds": benchmark_builds,
    "against_kenlm": compare_with_kenlm,
    "odd_builds": benchmark_edge_case_builds,
    "exactness": verify_ngram_counts,
}
