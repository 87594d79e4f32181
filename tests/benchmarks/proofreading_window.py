"""Benchmarks of proofreading in the editor: finding latency, keystroke latency and memory."""

import time

import numpy as np
import psutil
from editor import create_window, measure_key_latency, run_event_loop, wait_until_neural_started
from PySide6.QtWidgets import QApplication

from foreword.engine.proofreading_session import ProofreadingSession

_SENTENCE_COUNT = 8
_KEY_INTERVAL_MS = 70
"""Delay between keys, long enough for proofreading steps to run between them."""


def wrap_with_timer(method, durations_ms):
    def run_timed(self):
        start_time = time.perf_counter()
        method(self)
        durations_ms.append(1000 * (time.perf_counter() - start_time))

    return run_timed


def wait_until_checked(services, session):
    """Wait until `session` and the neural client are idle, and return the elapsed ms."""
    start_time = time.perf_counter()
    while session.is_busy or (
        services.neural_controller.client and not services.neural_controller.client.is_idle
    ):
        run_event_loop(1)
    return 1000 * (time.perf_counter() - start_time)


def measure_sentence_latency(services, window, sentences):
    """Type `sentences`, and return the median and maximum key and sentence latencies in ms.

    Sentence latency is the time from the final period until the findings are final.
    """
    key_medians = []
    key_p99s = []
    sentence_latencies = []
    for sentence in sentences:
        median_ms, p99_ms = measure_key_latency(
            window, f" {sentence[:-1]}", after_key=lambda *_: run_event_loop(_KEY_INTERVAL_MS)
        )
        key_medians.append(median_ms)
        key_p99s.append(p99_ms)
        measure_key_latency(window, ".", after_key=lambda *_: None)
        sentence_latencies.append(wait_until_checked(services, window.proofreading.session))
    return (
        np.median(key_medians),
        max(key_p99s),
        np.median(sentence_latencies),
        max(sentence_latencies),
    )


def benchmark_finding_latency(context):
    yield (
        *("document", "checks", "median key ms", "slowest key ms"),
        *("median sentence ms", "slowest sentence ms", "99th step ms", "process MB"),
    )
    original_run_step = ProofreadingSession._run_step
    step_durations_ms = []
    ProofreadingSession._run_step = wrap_with_timer(original_run_step, step_durations_ms)
    services, window = create_window(context)
    ascii_lines = [
        line for line in context.held_out_lines if line.isascii() and 40 < len(line) < 120
    ]
    sentences = [line for line in ascii_lines if line.find(".") == len(line) - 1][:_SENTENCE_COUNT]
    long_text = "\n".join(context.read_corpus_lines(context.sample_corpus)[:20_000])[: 2 * 10**6]
    for name, text, check_mode in (
        ("empty", "", "off"),
        ("empty", "", "n-grams"),
        ("2 MB", long_text, "off"),
        ("2 MB", long_text, "n-grams"),
        ("empty", "", "deep context"),
    ):
        services.settings.apply_values(underlines_enabled=check_mode != "off")
        if check_mode == "deep context":
            context.install_neural_model()
            services.neural_controller.sync_state()
            wait_until_neural_started(services.neural_controller)
        window.editor.load_text(text, len(text))
        QApplication.processEvents()
        wait_until_checked(services, window.proofreading.session)
        step_durations_ms.clear()
        latencies = measure_sentence_latency(services, window, sentences)
        resident_mb = psutil.Process().memory_info().rss / 1e6
        yield name, check_mode, *latencies, np.percentile(step_durations_ms, 99), resident_mb
    ProofreadingSession._run_step = original_run_step
    window.editor.document().setModified(False)
    window.close()


SECTIONS = {"marks": benchmark_finding_latency}
