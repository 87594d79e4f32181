"""Benchmarks of the user dictionary: learning, deletion, and latency under concurrent access."""

import random
import shutil
import subprocess
import sys
import time
from contextlib import closing

import numpy as np

from foreword import Predictor
from foreword.user_dictionary.store import EntryStatus, UserDictionary
from support.concurrent_access import count_lost_updates, run_concurrent_sessions

_KEY_INTERVAL_SECONDS = 0.05
_LATENCY_COLUMNS = "keys", "median ms", "99th ms", "slowest ms"


def reset_database(context):
    shutil.rmtree(directory := context.work_directory / "personal", ignore_errors=True)
    return directory / "personal.db"


def read_million_words(context):
    words = " ".join(context.read_corpus_lines(context.sample_corpus)[:100_000]).split()
    return " ".join(words[:1_000_000])


def measure_seconds(operation):
    start_time = time.perf_counter()
    operation()
    return time.perf_counter() - start_time


def summarize_key_latency(latency_seconds):
    return len(latency_seconds), *(1000 * np.percentile(latency_seconds, [50, 99, 100])).tolist()


def benchmark_learn_and_forget(context):
    yield "step", "seconds"
    text = read_million_words(context)
    with Predictor.open(context.sample_model, personal=reset_database(context)) as predictor:
        yield "learning 1M words", measure_seconds(lambda: predictor.learn(text))
        words = [entry.spelling for entry in predictor.user_dictionary.list_entries()]
        sampled_words = random.Random(1).sample(words, 1000)
        yield (
            "forgetting 1,000 of them",
            measure_seconds(lambda: predictor.user_dictionary.delete_words(*sampled_words)),
        )
        yield (
            "then the commonest 1,000",
            measure_seconds(lambda: predictor.user_dictionary.delete_words(*words[:1000])),
        )


def benchmark_concurrent_access(context):
    """Four processes type 20 keys per second for 60 s. Each learns and blocks a word per second."""
    yield "learned before", "lost", "blocked, yet offered", *_LATENCY_COLUMNS, "most CPU ms"
    for name, initial_text in (("nothing", ""), ("1M words", read_million_words(context))):
        database_path = reset_database(context)
        key_count = int(60 / _KEY_INTERVAL_SECONDS)
        with Predictor.open(context.sample_model, personal=database_path) as predictor:
            predictor.learn(initial_text)
        text = " ".join(context.held_out_lines)
        results = run_concurrent_sessions(
            database_path, context.sample_model, text, 4, key_count, _KEY_INTERVAL_SECONDS
        )
        with closing(UserDictionary(database_path)) as user_dictionary:
            lost_update_count = count_lost_updates(user_dictionary, results)
        blocked_suggestion_count = sum(len(result.suggested_blocked_words) for result in results)
        wall_seconds, cpu_seconds = np.concatenate([result.key_latencies for result in results]).T
        yield (
            name,
            lost_update_count,
            blocked_suggestion_count,
            *summarize_key_latency(wall_seconds),
            1000 * float(cpu_seconds.max()),
        )


def benchmark_typing_during_learning(context):
    """Measure keystroke latency, with learning and blocking, while `foreword learn` reads 10 MB."""
    yield "blocked, yet offered", *_LATENCY_COLUMNS
    source_path = context.work_directory / "topic.txt"
    source_path.write_text(
        "\n".join(context.read_corpus_lines(context.sample_corpus))[: 10**7], encoding="utf-8"
    )
    database_path = reset_database(context)
    text = " ".join(context.held_out_lines)
    latency_seconds = []
    blocked_suggestion_count = 0
    command = [sys.executable, "-m", "foreword_desktop", "learn", source_path, "--topic", "Large"]
    command += ["--personal", database_path, "--model", context.sample_model]
    with Predictor.open(context.sample_model, personal=database_path) as predictor:
        predictor.warm_up_caches()
        predictor.user_dictionary.set_word_status_async("the", EntryStatus.BLOCKED)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as learn_process:
            remaining_key_count = 99  # Keystrokes to measure after `foreword learn` exits.
            while remaining_key_count:
                if learn_process.poll() is not None:
                    remaining_key_count -= 1
                preceding_text = text[: len(latency_seconds)]
                start_time = time.perf_counter()
                if len(preceding_text) % 20 == 0:
                    predictor.learner.learn_text_async(preceding_text[-20:])
                if "the" in [
                    suggestion.text.lower() for suggestion in predictor.suggest(preceding_text)
                ]:
                    blocked_suggestion_count += 1
                predictor.phrase(preceding_text)
                latency_seconds.append(time.perf_counter() - start_time)
                time.sleep(_KEY_INTERVAL_SECONDS)
        assert [topic.name for topic in predictor.user_dictionary.list_topics()] == ["Large"]
    yield blocked_suggestion_count, *summarize_key_latency(latency_seconds)


SECTIONS = {
    "remembering": benchmark_learn_and_forget,
    "sharing": benchmark_concurrent_access,
    "beside_learning": benchmark_typing_during_learning,
}
