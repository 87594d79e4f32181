"""Benchmarks of the editor window and process. They need an X server, such as `xvfb-run`."""

import itertools
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from foreword.engine.neural_controller import NeuralModelState
from foreword.ngram.registry import ModelRegistry
from foreword.storage import paths
from foreword.training.job import BuildRequest
from foreword.training.options import Options
from foreword_desktop.app.startup import initialize_application, warm_up_engine
from support.crash_recovery import simulate_crash
from support.processes import FOREWORD_COMMAND
from support.xvfb import X11Display, run_process


def reset_home_directory(context):
    """Recreate FOREWORD_HOME with the full-size model as its only content."""
    shutil.rmtree(os.environ["FOREWORD_HOME"], ignore_errors=True)
    registry = ModelRegistry(paths.get_models_directory())
    registry.directory.mkdir(parents=True)
    registry.get_path("Full").symlink_to(context.full_model.absolute())
    registry.activate_model("Full")


def create_window(context):
    reset_home_directory(context)
    application = QApplication.instance() or QApplication([])
    services, window_manager = initialize_application(application)
    window_manager.open_initial_window(None, allow_wizard=False)
    [window] = window_manager
    warm_up_engine(services)
    run_event_loop(500)
    return services, window


def run_event_loop(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until_neural_started(neural_controller):
    while neural_controller.state == NeuralModelState.STARTING:
        run_event_loop(50)


def measure_key_latency(
    window, text, should_continue=lambda: True, after_key=lambda *_: run_event_loop(25)
):
    """Type `text`, and return the median and 99th percentile of key-to-paint latency in ms.

    `after_key(character, start_time)` runs after each key. Its default gives 33 keys per second.
    """
    latencies_ms = []
    for character in text.encode("ascii", "ignore").decode():
        if not should_continue():
            break
        start_time = time.perf_counter()
        QTest.keyClick(window.editor, Qt.Key.Key_Return if character == "\n" else character)
        QApplication.sendPostedEvents()
        QApplication.processEvents()
        latencies_ms.append(1000 * (time.perf_counter() - start_time))
        after_key(character, start_time)
    return np.percentile(latencies_ms, [50, 99]).tolist()


def benchmark_key_latency(context):
    yield "document", "opens in s", "median ms", "99th ms"
    services, window = create_window(context)
    printable_lines = (line for line in context.held_out_lines if line.isprintable())
    text = "\n".join(context.read_corpus_lines(context.sample_corpus)[:130_000])

    def get_next_text():
        return "\n".join(next(printable_lines) for _ in range(20))[:1200]

    yield "empty", "", *measure_key_latency(window, get_next_text())
    for megabytes in (2, 20):
        path = context.write_text_file("document", [text[: megabytes * 10**6]])
        window.editor.document().setModified(False)
        start_time = time.perf_counter()
        window.document.open_file(path, cursor=megabytes * 10**6 // 2)
        QApplication.processEvents()
        yield (
            f"{megabytes} MB",
            time.perf_counter() - start_time,
            *measure_key_latency(window, get_next_text()),
        )
    window.editor.load_text("")
    services.build_job.start(
        BuildRequest((context.full_corpus,), context.work_directory / "scratch.foreword", Options())
    )
    yield (
        "empty, during a full-size build",
        "",
        *measure_key_latency(window, get_next_text(), lambda: services.build_job.is_running),
    )
    services.build_job.cancel()
    window.editor.document().setModified(False)
    window.close()


def benchmark_explorer(context):
    yield "view", "seconds"
    _, window = create_window(context)
    start_time = time.perf_counter()
    window.show_explorer("Full")
    explorer = window.findChild(QDialog)
    for title, tab in list(explorer.tabs_by_title.items())[:-1]:
        explorer.tab_widget.setCurrentWidget(tab)
        if title in ("Look up", "Associations"):
            tab.findChild(QLineEdit).setText("the")
        while tab.query_result is None:
            run_event_loop(2)
        QApplication.processEvents()
        assert tab.query_result.rows
        yield title, time.perf_counter() - start_time
        start_time = time.perf_counter()
    window.close()


def benchmark_startup(context):
    """Measure the time until the window is visible, including its first candidate list."""
    yield "program", "to the window, s", "resident while writing, MB", "`suggest`, s"
    display = X11Display(os.environ["DISPLAY"])
    commands = ("installed", FOREWORD_COMMAND), ("frozen", [context.frozen_executable])
    for (name, command), uses_neural in itertools.product(commands, (False, True)):
        if not command[0]:
            continue
        neural_options = ["--deep"] if uses_neural else []
        reset_home_directory(context)
        if uses_neural:
            context.install_neural_model()
        launch_seconds = []
        suggest_seconds = []
        for _ in range(5):
            shutil.rmtree(paths.get_autosave_directory(), ignore_errors=True)
            start_time = time.perf_counter()
            with run_process([*command, "--no-wizard"]) as process:
                while not display.find_windows("Untitled"):
                    time.sleep(0.01)
                launch_seconds.append(time.perf_counter() - start_time)
                if len(launch_seconds) == 5:
                    display.focus_window("Untitled")
                    display.type_text(
                        " ".join(context.held_out_lines)[:5000].encode("ascii", "ignore").decode()
                    )
                    time.sleep(15)
                    editor_process = psutil.Process(process.pid)
                    resident_mb = (
                        sum(
                            member.memory_info().rss
                            for member in (editor_process, *editor_process.children())
                        )
                        / 1e6
                    )
            start_time = time.perf_counter()
            subprocess.run(
                [*command, "suggest", "I went to the st", *neural_options],
                check=True,
                capture_output=True,
            )
            suggest_seconds.append(time.perf_counter() - start_time)
        yield (
            f"{name} with deep context" if uses_neural else name,
            statistics.median(launch_seconds),
            resident_mb,
            statistics.median(suggest_seconds),
        )


def benchmark_second_launch(context):
    yield "program", "a second launch ends, s", "its window shows, s"
    display = X11Display(os.environ["DISPLAY"])
    for name, command in (("installed", FOREWORD_COMMAND), ("frozen", [context.frozen_executable])):
        if not command[0]:
            continue
        reset_home_directory(context)
        durations = []
        with run_process([*command, "--no-wizard", context.work_directory / "first.txt"]):
            display.focus_window("first.txt")
            for file_name in (f"later{index}.txt" for index in range(5)):
                start_time = time.perf_counter()
                subprocess.run([*command, context.work_directory / file_name], check=True)
                exit_seconds = time.perf_counter() - start_time
                while not display.find_windows(file_name):
                    time.sleep(0.01)
                durations.append((exit_seconds, time.perf_counter() - start_time))
        yield name, *np.median(durations, axis=0).tolist()


def benchmark_crash_recovery(context):
    def run_trial(tab_count, seed):
        directory = Path(tempfile.mkdtemp(dir=context.work_directory))
        try:
            delay_seconds = random.Random(seed).uniform(0.2, 3)
            return simulate_crash(
                directory, delay_seconds, saves_file=seed % 4 > 0, tab_count=tab_count
            )
        finally:
            shutil.rmtree(directory)

    yield "tabs", "kills", "damaged", "most seconds lost"
    for tab_count in (1, 4):
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(run_trial, [tab_count] * 100, range(100)))
        corrupt_count = sum(not result.is_intact for result in results)
        yield tab_count, len(results), corrupt_count, max(result.seconds_lost for result in results)


SECTIONS = {
    "keys": benchmark_key_latency,
    "explorer": benchmark_explorer,
    "launches": benchmark_startup,
    "handovers": benchmark_second_launch,
    "kills": benchmark_crash_recovery,
}
