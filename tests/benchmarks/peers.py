"""Adapters for the baselines (Onboard, Presage, spell checkers, KenLM), via their public APIs."""

import ctypes
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache

from foreword import Suggestion

WORD_PATTERN = re.compile(r"(?<![\w'’])[^\W\d_]+(?:['’][^\W\d_]+)*(?!\w)")


def get_or_create_file(path, create_file):
    """Return `path`, calling `create_file` if it is missing. Baselines take minutes to train."""
    if not path.exists():
        temporary_path = path.with_name(f"partial-{path.name}")
        temporary_path.unlink(missing_ok=True)
        create_file(temporary_path)
        temporary_path.rename(path)
    return path


class OnboardPredictor:
    def __init__(self, training_path):
        sys.path.append("/usr/lib/python3/dist-packages/Onboard")
        import pypredict

        def train_model(path):
            model = pypredict.DynamicModel(4)
            for line in training_path.read_text(encoding="utf-8").split("\n"):
                model.learn_tokens(["<s>", *pypredict.tokenize_text(line.replace("’", "'"))[0]])
            model.save(str(path))

        self._library = pypredict
        self._model = pypredict.DynamicModel()
        self._model.load(
            str(get_or_create_file(training_path.with_suffix(".onboard"), train_model))
        )

    def suggest(self, text, limit):
        tokens = self._library.tokenize_context(text[-200:].replace("’", "'"))[0]
        words = self._model.predict(tokens, limit, self._model.CASE_INSENSITIVE_SMART)
        return list(map(Suggestion, words))


class PresagePredictor:
    def __init__(self, training_path):
        def train_model(path):
            for order in "123":
                options = ["-n", order, "-l", "-f", "sqlite", "-o", path]
                command = ["text2ngram", *options, training_path]
                subprocess.run(command, check=True, capture_output=True, input=b"y\n")

        database = get_or_create_file(training_path.with_suffix(".presage"), train_model)
        self._library = ctypes.CDLL("libpresage.so.1")
        self._handle = ctypes.c_void_p()
        self._past_buffer = ctypes.create_string_buffer(4096)
        future_buffer = ctypes.create_string_buffer(1)
        callback_type = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
        self._past_callback = callback_type(lambda _: ctypes.addressof(self._past_buffer))
        self._future_callback = callback_type(lambda _: ctypes.addressof(future_buffer))
        original_home = os.environ["HOME"]
        os.environ["HOME"] = str(database.parent)
        self._library.presage_new(
            self._past_callback, None, self._future_callback, None, ctypes.byref(self._handle)
        )
        os.environ["HOME"] = original_home
        for name, value in (
            (b"Predictors.DefaultSmoothedNgramPredictor.DBFILENAME", bytes(database)),
            (b"ContextTracker.ONLINE_LEARNING", b"no"),
            (b"Selector.SUGGESTIONS", b"5"),
            (b"Selector.REPEAT_SUGGESTIONS", b"yes"),
        ):
            self._library.presage_config_set(self._handle, b"Presage." + name, value)

    def suggest(self, text, limit):
        self._past_buffer.value = text[-500:].replace("’", "'").encode()
        word_array = ctypes.POINTER(ctypes.c_char_p)()
        self._library.presage_predict(self._handle, ctypes.byref(word_array))
        suggestions = []
        while word_array and (word := word_array[len(suggestions)]):
            suggestions.append(Suggestion(word.decode(errors="replace")))
        self._library.presage_free_string_array(word_array)
        return suggestions[:limit]


def get_hunspell_corrections(words):
    """Return Hunspell's list of lowercased corrections for each of `words`."""
    command = ["hunspell", "-a", "-d", "en_US", "-i", "utf-8"]
    output = subprocess.check_output(command, input="\n".join(words), text=True)
    responses = output.partition("\n")[2].split("\n\n")[: len(words)]
    return [response.partition(": ")[2].lower().split(", ") for response in responses]


@contextmanager
def start_spell_checker(program):
    """Yield a function that returns (start, end, corrections) for each misspelling in a text.

    `program` is "aspell" or "hunspell", run with the en_GB dictionary. Results are cached per word.
    """
    pipe_options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([program, "-a", "-d", "en_GB"], **pipe_options) as process:
        process.stdout.readline()

        @cache
        def get_corrections(word):
            process.stdin.write(f"^{word}\n")
            error_lines = [line for line in iter(process.stdout.readline, "\n") if line[0] in "&#"]
            return error_lines and error_lines[0].rstrip().partition(": ")[2].split(", ")

        yield lambda text: [
            (*word.span(), replacements)
            for word in WORD_PATTERN.finditer(text)
            if (replacements := get_corrections(word[0]))
        ]


def create_harper_checker():
    """Return a function that checks a text with Harper, excluding its style lints."""
    from harper import Dialect, Linter

    linter = Linter(dialect=Dialect.BRITISH)
    linter.set_lint_config({"LongSentences": False})
    style_lint_kinds = {"Enhancement", "Formatting", "Readability", "Style"}

    def check_text(text):
        lints = [
            lint
            for lint in linter.lint(text, language="plaintext")
            if lint.lint_kind not in style_lint_kinds
        ]
        return [
            (
                lint.span.start,
                lint.span.end,
                [suggestion.replacement_text for suggestion in lint.suggestions],
            )
            for lint in lints
        ]

    return check_text


def measure_kenlm_build(bin_directory, tokenized_path):
    """Build a KenLM trie from `tokenized_path`. Return the seconds taken and its size in bytes."""
    arpa_path = tokenized_path.with_suffix(".arpa")
    model_path = tokenized_path.with_suffix(".kenlm")
    options = ["-o", "4", "-S", "2G", "--prune", "0", "0", "1", "1", "-T", tokenized_path.parent]
    start_time = time.perf_counter()
    for command in (
        [bin_directory / "lmplz", *options, "--text", tokenized_path, "--arpa", arpa_path],
        [bin_directory / "build_binary", "trie", arpa_path, model_path],
    ):
        subprocess.run(command, check=True, capture_output=True)
    seconds = time.perf_counter() - start_time
    size_bytes = model_path.stat().st_size
    arpa_path.unlink()
    model_path.unlink()
    return seconds, size_bytes
