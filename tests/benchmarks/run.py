"""Runs the benchmarks of Foreword and its baselines. docs/measurements.md has the results."""

import argparse
import os
import sys
from functools import cached_property
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import building
import documents
import editor
import neural
import prediction
import proofreading
import proofreading_window
import user_dictionary

from foreword.analysis.table import format_cell
from foreword.concurrency.progress import ignore_progress
from foreword.corpus.reader import iter_text_chunks
from foreword.corpus.sources import find_text_files
from foreword.neural.install import install_model
from foreword.neural.model_files import is_installed
from foreword.neural.model_specs import SMALL_SPEC
from foreword.training.build import build_model

SECTIONS = {
    name: function
    for module in (
        building,
        prediction,
        user_dictionary,
        editor,
        documents,
        proofreading,
        proofreading_window,
        neural,
    )
    for name, function in module.SECTIONS.items()
}


class BenchmarkContext:
    """The input data and the lazily built models that the benchmark sections share."""

    def __init__(self, arguments):
        self.work_directory = arguments.work
        self.sample_corpus = arguments.sample
        self.full_corpus = arguments.full
        self.large_corpus = arguments.large
        self.messages_path = arguments.messages
        self.error_corpus_path = arguments.school
        self.fold_weights_directory = arguments.thirds
        self.kenlm_directory = arguments.kenlm
        self.frozen_executable = arguments.frozen
        self.small_model_directory = arguments.smollm2
        self.large_model_directory = arguments.smollm2_large
        self.run_count = arguments.runs
        self.held_out_lines = self.read_corpus_lines(arguments.lines)
        self.held_out_articles = self.read_corpus_lines(arguments.articles)
        self.work_directory.mkdir(parents=True, exist_ok=True)

    @staticmethod
    def read_corpus_lines(path, language="en_US"):
        texts = (text for _, text, _ in iter_text_chunks(find_text_files([path], language)))
        return [line for text in texts for line in text.replace("\r", "").split("\n") if line]

    def write_text_file(self, name, lines):
        path = self.work_directory / f"{name}.txt"
        path.write_text("\n".join(lines).replace("\0", " "), encoding="utf-8")
        return path

    def build_model_file(self, source, name, options=None):
        path = self.work_directory / f"{name}.foreword"
        build_model(
            find_text_files([source], options.language if options else "en_US"), path, options
        )
        return path

    @cached_property
    def sample_model(self):
        return self.build_model_file(self.sample_corpus, "sample")

    def install_neural_model(self, model_spec=SMALL_SPEC):
        """Install `model_spec` if it is missing from FOREWORD_HOME, which a section may reset."""
        if not is_installed(model_spec):
            is_small = model_spec == SMALL_SPEC
            source = self.small_model_directory if is_small else self.large_model_directory
            install_model(source, ignore_progress, model_spec=model_spec)

    @cached_property
    def full_model(self):
        return self.build_model_file(self.full_corpus, "full")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    for name, help_text in {
        "sample": "a corpus zip to train on",
        "full": "a zip with the size of the whole English corpus",
        "lines": "held-out lines",
        "articles": "held-out documents, one per line",
        "work": "a directory for models; baseline models are cached between runs",
    }.items():
        parser.add_argument(f"--{name}", type=Path, required=True, help=help_text)
    parser.add_argument("--large", type=Path, help="a zip with 1 GB of text")
    parser.add_argument("--kenlm", type=Path, help="the directory with lmplz and build_binary")
    parser.add_argument("--runs", type=int, default=3, help="repetitions (default: 3)")
    parser.add_argument("--school", type=Path, help="texts with annotated errors, as JSON Lines")
    parser.add_argument(
        "--thirds", type=Path, help="the output directory of recipes.proofreader.train"
    )
    parser.add_argument("--frozen", type=Path, help="the frozen executable")
    parser.add_argument("--smollm2", type=Path, help="the small model's files (default: download)")
    parser.add_argument(
        "--smollm2-large", type=Path, help="the large model's files (default: download)"
    )
    parser.add_argument("--messages", type=Path, help="held-out short messages, one per line")
    arguments = parser.parse_args()
    context = BenchmarkContext(arguments)
    os.environ["FOREWORD_HOME"] = str(context.work_directory / "home")
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        for row in SECTIONS[name](context):
            print("|", " | ".join(map(format_cell, row)), "|", flush=True)


if __name__ == "__main__":
    main()
