"""Simulates concurrent access to a user dictionary database, and corruption of its file."""

import gc
import multiprocessing
import random
import sqlite3
import string
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple

from foreword import Predictor
from foreword.user_dictionary.store import EntryStatus

_KEYS_PER_SENTENCE = 20
_shared_state = None
"""In a worker process: the shared array of saved block counts, and the start barrier."""


@contextmanager
def hold_exclusive_lock(path):
    """Yield a connection in an exclusive transaction, like `foreword learn` with a large topic."""
    with closing(
        sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    ) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield connection


def corrupt_table(path, table):
    """Overwrite the root page of `table`, which SQLite does not read when it opens `path`."""
    with closing(sqlite3.connect(path)) as connection:
        [(root_page,)] = connection.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]
        )
        [(page_size,)] = connection.execute("PRAGMA page_size")
    with path.open("rb+") as file:
        file.seek((root_page - 1) * page_size)
        file.write(b"\xff" * page_size)


def generate_pseudoword(index):
    """Return a distinct non-word for `index`.

    The separators differ, because a repeated letter pair ("axaxax") is classified as a typo.
    """
    return "zq" + "".join(
        string.ascii_lowercase[index // 23**power % 23] + separator
        for power, separator in enumerate("xyz")
    )


class ConcurrentAccessResult(NamedTuple):
    """The writes and observations of one worker process."""

    learned_counts: Counter
    blocked_words: list
    suggested_before_block_count: int
    suggested_blocked_words: list
    key_latencies: list
    """(wall-clock seconds, thread CPU seconds) for each keystroke."""


def run_concurrent_sessions(
    database_path, model_path, text, process_count, key_count, key_interval_seconds=0.0
):
    """Run `process_count` workers on one database, and return their ConcurrentAccessResults.

    Each worker types `key_count` characters of `text`, while it learns and blocks words.
    """
    context = multiprocessing.get_context("spawn")
    shared_state = context.Array("i", process_count, lock=False), context.Barrier(process_count)
    with ProcessPoolExecutor(process_count, context, _initialize_worker, shared_state) as pool:
        futures = [
            pool.submit(
                _run_session,
                database_path,
                model_path,
                text[index * key_count :][:key_count],
                index,
                key_interval_seconds,
            )
            for index in range(process_count)
        ]
        return [future.result() for future in futures]


def _initialize_worker(*shared_state):
    global _shared_state
    _shared_state = shared_state


def _run_session(database_path, model_path, text, worker_index, key_interval_seconds):
    saved_block_counts, barrier = _shared_state
    worker_count = len(saved_block_counts)
    rng = random.Random(worker_index)
    learned_counts = Counter()
    blocked_words = []
    suggested_blocked_words = []
    suggested_before_block_count = 0
    key_latencies = []
    block_futures = []

    def get_worker_word(owner_index, word_index):
        return generate_pseudoword(word_index * worker_count + owner_index)

    def simulate_keystroke(preceding_text, action=lambda: None):
        start_time = time.perf_counter()
        start_cpu_time = time.thread_time()
        action()
        candidates = [suggestion.text.lower() for suggestion in predictor.suggest(preceding_text)]
        predictor.phrase(preceding_text)
        cpu_seconds = time.thread_time() - start_cpu_time
        key_latencies.append((time.perf_counter() - start_time, cpu_seconds))
        return candidates

    def is_suggested(word, action=lambda: None):
        return word in simulate_keystroke(f"A {word} and a {word} and a {word[:-1]}", action)

    def learn_and_block_word():
        word = get_worker_word(worker_index, len(blocked_words))
        predictor.learner.learn_text_async(f"The {word} saw a {word} by the zqshared.")
        learned_counts.update([word, word, "zqshared"])
        blocked_words.append(word)
        future = predictor.user_dictionary.set_word_status_async(word, EntryStatus.BLOCKED)
        block_futures.append(future)

    with Predictor.open(model_path, personal=database_path) as predictor:
        predictor.warm_up_caches()
        gc.collect()
        gc.freeze()  # The editor also calls gc.freeze() after warm-up.
        barrier.wait(60)
        session_start_time = time.perf_counter()
        for offset in range(len(text)):
            key_time = session_start_time + offset * key_interval_seconds
            time.sleep(max(key_time - time.perf_counter(), 0))
            simulate_keystroke(text[: offset + 1])
            if offset % _KEYS_PER_SENTENCE == 0:
                word = get_worker_word(worker_index, len(blocked_words))
                if is_suggested(word):
                    suggested_before_block_count += 1
                if is_suggested(word, learn_and_block_word):
                    suggested_blocked_words.append(word)
            saved_block_counts[worker_index] = sum(future.done() for future in block_futures)
            other_index = rng.randrange(worker_count)
            if offset % 5 == 0 and saved_block_counts[other_index]:
                # Query the last blocked word that worker `other_index` has committed.
                word = get_worker_word(other_index, saved_block_counts[other_index] - 1)
                if is_suggested(word):
                    suggested_blocked_words.append(word)
    return ConcurrentAccessResult(
        learned_counts,
        blocked_words,
        suggested_before_block_count,
        suggested_blocked_words,
        key_latencies,
    )


def count_lost_updates(user_dictionary, results):
    """Return the number of missing or surplus occurrences, plus the number of missing blocks."""
    entries = {entry.spelling: entry for entry in user_dictionary.list_entries()}
    expected_counts = sum((result.learned_counts for result in results), Counter())
    occurrence_error = sum(
        abs(count - (entries[word].occurrence_count if word in entries else 0))
        for word, count in expected_counts.items()
    )
    missing_blocks = [
        word
        for result in results
        for word in result.blocked_words
        if word not in entries or entries[word].status != EntryStatus.BLOCKED
    ]
    return occurrence_error + len(missing_blocks)
