"""Benchmarks of the neural model: accuracy through the library, and latency in the editor."""

import random
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np
import psutil
from editor import create_window, measure_key_latency, run_event_loop, wait_until_neural_started
from prediction import (
    MAX_EVALUATED_WORDS,
    METRIC_COLUMNS,
    benchmark_phrases,
    build_with_holdout,
    compute_metrics,
)
from PySide6.QtCore import QEventLoop
from PySide6.QtGui import QCursor, QTextCursor
from PySide6.QtWidgets import QApplication

from foreword import Predictor
from foreword.engine.neural_client import NeuralModelClient
from foreword.engine.neural_controller import NeuralModelState
from foreword.neural.distribution import ScoringRequest
from foreword.neural.language_model import NeuralLanguageModel
from foreword.neural.model_files import get_installed_model
from foreword.neural.model_specs import MODEL_SPECS, SMALL_SPEC
from foreword.text.cursor_context import extract_prefix
from foreword.text.markdown_scanner import strip_markdown_before_cursor
from support.fake_frontend import FakeEventLoop
from support.processes import get_cpu_seconds

RUSSIAN_TEXT_DIRECTORY = Path("/usr/share/games/fortunes/ru")
KEY_INTERVAL_MS = 50
"""Delay between keys. Together with the key latency, it gives about 200 words per minute."""


def benchmark_neural_accuracy(context):
    yield "network", "text", *METRIC_COLUMNS
    texts = (
        ("lines", context.held_out_lines, MAX_EVALUATED_WORDS),
        ("articles", context.held_out_articles, MAX_EVALUATED_WORDS),
        ("messages", context.read_corpus_lines(context.messages_path), 5000),
    )
    for size, model_spec in MODEL_SPECS.items():
        context.install_neural_model(model_spec)
        with Predictor.open(context.sample_model, deep=size) as predictor:
            for name, documents, max_words in texts:
                yield size, name, *compute_metrics(predictor, documents, max_words)


def benchmark_neural_phrases(context):
    context.install_neural_model()
    yield from benchmark_phrases(context, use_neural=True, max_words=2000)


def benchmark_neural_languages(context):
    """Force the neural model on for non-English languages, to measure its effect on accuracy."""
    context.install_neural_model()
    yield "language", "deep context", *METRIC_COLUMNS
    texts = {
        language_code: context.read_corpus_lines(context.sample_corpus, language_code)
        for language_code in ("de_DE", "fi_FI")
    }
    fortunes = "".join(
        path.read_text("utf-8") for path in sorted(RUSSIAN_TEXT_DIRECTORY.glob("*.u8"))
    )
    texts["ru_RU"] = [" ".join(fortune.split()) for fortune in fortunes.split("\n%\n")]
    for language, lines in texts.items():
        model, _, held_out = build_with_holdout(context, language, lines)
        with Predictor.open(model) as predictor:
            yield language, "off", *compute_metrics(predictor, held_out, 3000)
            predictor.distribution_provider = NeuralLanguageModel(
                get_installed_model(SMALL_SPEC), predictor.model
            )
            yield language, "on", *compute_metrics(predictor, held_out, 3000)


def benchmark_neural_latency(context):
    """Measure key latency, and the time from a space until the neural ranking is painted."""
    yield "document", "deep context", "key median ms", "99th", "word median ms", "99th", "slowest"
    services, window = create_window(context)
    QCursor.setPos(window.editor.mapToGlobal(window.editor.rect().center()))
    context.install_neural_model()
    paragraphs = iter(context.held_out_articles)
    long_document = context.write_text_file(
        "document", context.read_corpus_lines(context.sample_corpus)[:13_000]
    )
    for is_enabled in (False, True):
        services.settings.apply_values(neural_enabled=is_enabled)
        wait_until_neural_started(services.neural_controller)
        for name in ("empty", "2 MB"):
            window.editor.document().setModified(False)
            if name == "empty":
                window.editor.load_text("")
            else:
                window.document.open_file(long_document, cursor=long_document.stat().st_size)
            run_event_loop(1500)
            text = next(paragraphs)[:800]
            word_latencies_ms = []
            key_percentiles = measure_key_latency(
                window,
                text,
                after_key=partial(
                    record_word_latency, window, services.neural_controller, word_latencies_ms
                ),
            )
            assert services.neural_controller.state == (
                NeuralModelState.ON if is_enabled else NeuralModelState.OFF
            )
            word_percentiles = (
                np.percentile(word_latencies_ms, [50, 99, 100]).tolist() if is_enabled else [""] * 3
            )
            yield name, "on" if is_enabled else "off", *key_percentiles, *word_percentiles
    window.editor.document().setModified(False)
    window.close()
    services.close()


def record_word_latency(window, controller, latencies_ms, character, start_time):
    if character == " " and controller.client:
        latencies_ms.append(measure_paint_latency(window, controller, start_time, has_distribution))
    run_event_loop(KEY_INTERVAL_MS)


def has_distribution(lookup):
    return lookup.distribution is not None


def is_fully_refined(lookup):
    return lookup.next_request is None


def measure_paint_latency(window, controller, start_time, is_ready):
    """Return the ms from `start_time` until `is_ready(lookup)` holds and the chips are painted."""
    text = strip_markdown_before_cursor(window.editor.get_text_before())
    prefix = extract_prefix(text) or ""
    preceding_text = text.removesuffix(prefix)
    controller.client.get_distribution(preceding_text, prefix)
    while not is_ready(
        controller.client._distribution_cache.find_distribution(preceding_text, prefix)
    ):
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.sendPostedEvents()
    QApplication.processEvents()
    return get_elapsed_ms(start_time)


class NeuralLatencyRecorder:
    """Collects the latencies (ms) and the worker's resident memory (MB) after each keystroke."""

    def __init__(self, window, controller):
        self._window = window
        self._controller = controller
        self.worker_process = psutil.Process(controller.client.worker.process.pid)
        self.key_ms = []
        self.coarse_ranking_ms = []
        self.refined_ranking_ms = []
        self.prefix_ranking_ms = []
        self.memory_mb = []

    def record_keystroke(self, character, start_time):
        self.key_ms.append(get_elapsed_ms(start_time))
        measure_latency = partial(measure_paint_latency, self._window, self._controller, start_time)
        if character == " ":
            self.coarse_ranking_ms.append(measure_latency(has_distribution))
            self.refined_ranking_ms.append(measure_latency(is_fully_refined))
        elif character.isalpha():
            self.prefix_ranking_ms.append(measure_latency(is_fully_refined))
        wait_until_neural_idle(self._controller)
        self.memory_mb.append(self.worker_process.memory_info().rss / 1e6)

    def compute_percentiles(self):
        """Return the median and 99th percentile of each latency series, as one flat list."""
        series = (
            self.key_ms,
            self.coarse_ranking_ms,
            self.refined_ranking_ms,
            self.prefix_ranking_ms,
        )
        return np.ravel([np.percentile(values, [50, 99]) for values in series]).tolist()


def benchmark_neural_sizes(context):
    """Type short lines, then append to a long text. Each key waits until the worker is idle."""
    yield (
        *("network", "words", "key: median ms", "99th", "better ranking: median ms", "99th"),
        *("whole words: median ms", "99th", "after a letter: median ms", "99th"),
        *("its process, MB", "its peak, MB", "idle, ms of processor in 3 s"),
    )
    services, window = create_window(context)
    QCursor.setPos(window.editor.mapToGlobal(window.editor.rect().center()))
    controller = services.neural_controller
    article = context.held_out_articles[1]
    texts = [
        *(("", line[:80]) for line in context.held_out_lines[:8]),
        (context.held_out_articles[0], article[:900]),
    ]
    for model_spec in MODEL_SPECS.values():
        context.install_neural_model(model_spec)
        # Replace __main__, so that the worker does not import the benchmarks and use extra memory.
        with mock.patch.dict(sys.modules, __main__=ModuleType("__main__")):
            controller.select_model(model_spec)
        wait_until_neural_started(controller)
        recorder = NeuralLatencyRecorder(window, controller)
        for initial_text, text in texts:
            window.editor.load_text(f"{initial_text}\n" if initial_text else "")
            window.editor.moveCursor(QTextCursor.MoveOperation.End)
            run_event_loop(3000 if initial_text else 0)
            wait_until_neural_idle(controller)
            measure_key_latency(window, text, after_key=recorder.record_keystroke)
        assert controller.state == NeuralModelState.ON
        assert controller.model_spec == model_spec
        run_event_loop(3000)
        initial_cpu_seconds = get_cpu_seconds(recorder.worker_process)
        run_event_loop(3000)
        idle_cpu_ms = 1000 * (get_cpu_seconds(recorder.worker_process) - initial_cpu_seconds)
        yield (
            model_spec.size_name,
            len(recorder.coarse_ranking_ms),
            *recorder.compute_percentiles(),
            recorder.memory_mb[-1],
            max(recorder.memory_mb),
            idle_cpu_ms,
        )
    window.editor.document().setModified(False)
    window.close()
    services.close()


def wait_until_neural_idle(controller):
    run_event_loop(10)
    while not controller.client.is_idle:
        run_event_loop(5)


def benchmark_neural_scoring(context):
    """Score six candidates for every fourth word, each followed by the next three words."""
    context.install_neural_model()
    words = " ".join(context.held_out_articles).split()[:800]
    rng = random.Random(0)

    def create_request(index):
        candidates = [words[index], *rng.sample(words, 5)]
        following_words = words[index + 1 : index + 4]
        return ScoringRequest(
            " ".join(words[:index]), [" ".join(["", word, *following_words]) for word in candidates]
        )

    requests = [create_request(index) for index in range(0, len(words), 4)]
    yield "what", "median ms", "slowest"
    with Predictor.open(deep=True) as predictor:
        start_time = time.perf_counter()
        predictor.distribution_provider.score_continuations(requests)
        yield "a question of many (mean)", get_elapsed_ms(start_time) / len(requests), ""
        model_path = predictor.model.path
        loop = FakeEventLoop()
    total_latencies_ms = []
    distribution_latencies_ms = []
    with closing(NeuralModelClient(get_installed_model(SMALL_SPEC), model_path, loop)) as client:
        loop.run_until(lambda: client.is_idle)
        for index in range(0, len(requests), 5):
            start_time = time.perf_counter()
            preceding_text = " ".join(words[: index // 5]) + " "
            client.request_scores(requests[index : index + 5], lambda _: None)
            loop.run_until(partial(client.get_distribution, preceding_text))
            distribution_latencies_ms.append(get_elapsed_ms(start_time))
            loop.run_until(lambda: client.is_idle)
            total_latencies_ms.append(get_elapsed_ms(start_time))
    yield "five questions and a forecast", *np.percentile(total_latencies_ms, [50, 100]).tolist()
    yield (
        "a forecast behind a whole pass",
        *np.percentile(distribution_latencies_ms, [50, 100]).tolist(),
    )


def get_elapsed_ms(start_time):
    return 1000 * (time.perf_counter() - start_time)


SECTIONS = {
    "deep_accuracy": benchmark_neural_accuracy,
    "deep_phrases": benchmark_neural_phrases,
    "deep_languages": benchmark_neural_languages,
    "deep_keys": benchmark_neural_latency,
    "deep_sizes": benchmark_neural_sizes,
    "deep_scoring": benchmark_neural_scoring,
}
