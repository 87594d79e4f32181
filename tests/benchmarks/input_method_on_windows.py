"""Benchmarks of the input method in Notepad and WordPad (Windows or Wine, default settings)."""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import psutil

from foreword.analysis.table import format_cell
from foreword.input_method.backend import is_relay_active
from support.typing_simulator import (
    LETTER_TEXT,
    TypingSimulator,
    compare_texts,
    compute_percentiles_ms,
)
from support.windows import (
    WindowsInputInjector,
    get_caret_rect,
    get_window_text,
    has_candidate_window,
    start_windows_desktop,
)
from support.xvfb import wait_until

_WARM_UP_SECONDS = 3


def benchmark_applications(installed_executable):
    """Type into each application, and replay the keys for the uninstrumented installed build."""
    yield "program", "text is right", "saved %", "chips taken", "slips", "clicks back", "ms", "99th"
    for name in ("notepad", "wordpad"):
        with start_windows_desktop() as desktop:
            candidate_log = desktop.start_instrumented_app()
            edit_control = desktop.launch_application(name)
            injector = desktop.input_injector
            time.sleep(_WARM_UP_SECONDS)
            simulator = TypingSimulator(injector, candidate_log, get_caret_rect)
            metrics = (
                simulator.type_text(LETTER_TEXT),
                simulator.commit_count,
                simulator.typo_count,
                simulator.click_count,
            )
            yield (
                name,
                compare_texts(get_window_text(edit_control), LETTER_TEXT),
                *metrics,
                *compute_percentiles_ms(simulator.latency_seconds),
            )
        if installed_executable:
            with start_windows_desktop() as desktop:
                desktop.start_process(installed_executable, "everywhere")
                wait_until(is_relay_active, 90)
                edit_control = desktop.launch_application(name)
                time.sleep(_WARM_UP_SECONDS)
                desktop.input_injector.replay_actions(injector.recorded_actions)
                yield (
                    f"{name}, installed",
                    compare_texts(get_window_text(edit_control), LETTER_TEXT),
                    *metrics,
                )


def benchmark_key_latency(_):
    """Measure the time to inject a key into Notepad's input queue, including all keyboard hooks."""
    yield "hook", "median ms", "99th ms"
    with start_windows_desktop() as desktop:
        desktop.launch_application("notepad")
        yield "none", *compute_percentiles_ms(_measure_injection_latencies())
    with start_windows_desktop() as desktop:
        foreword_process = psutil.Process(desktop.start_instrumented_app().process.pid)
        desktop.launch_application("notepad")
        time.sleep(_WARM_UP_SECONDS)
        yield "Foreword", *compute_percentiles_ms(_measure_injection_latencies())
        assert has_candidate_window()
        foreword_process.suspend()
        yield (
            "Foreword, with its editor hung",
            *compute_percentiles_ms(_measure_injection_latencies()),
        )


def _measure_injection_latencies():
    """Return the duration in seconds of each key-down injection, at 20 keys per second."""
    injector = WindowsInputInjector()
    latency_seconds = []
    for key in LETTER_TEXT.replace("\n", " ").lower()[:700]:
        start_time = injector.send_key_down(key)
        latency_seconds.append(time.perf_counter() - start_time)
        time.sleep(0.025)
        injector.send_key_up(key)
        time.sleep(0.025)
    return latency_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sections = {"programs": benchmark_applications, "delays": benchmark_key_latency}
    parser.add_argument("section", choices=sections)
    parser.add_argument(
        "--installed", metavar="FOREWORD.EXE", help="also test this installed build"
    )
    arguments = parser.parse_args()
    for row in sections[arguments.section](arguments.installed):
        print("|", " | ".join(map(format_cell, row)), "|", flush=True)


if __name__ == "__main__":
    main()
