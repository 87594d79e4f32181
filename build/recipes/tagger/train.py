"""Train resources/foreword_resources/tagger, the network that finds grammar errors.

    pip install --group training
    python -m recipes.tagger.train SAMPLE.zip NLTK_DATA TOEFL.tsv WIKIPEDIA.dat MINILM WORK

SAMPLE.zip is a sample of the SwiftKey corpus. recipes.default_model explains how to get NLTK_DATA,
and recipes.spelling.train the two lists of misspellings. MINILM is a directory with
model.safetensors and tokenizer.json of sentence-transformers/all-MiniLM-L12-v2. WORK keeps the
result of each stage and a checkpoint, so an interrupted run continues where it stopped. A step
takes about two seconds on one core. A GPU is used if there is one.

Run recipes.proofreader.train afterwards: its classifiers use this network's probabilities.
"""

import argparse
from pathlib import Path

from foreword_resources import TAGGER_DIRECTORY
from recipes.spelling.train import iter_misspelling_pairs
from recipes.tagger.collect_text import collect_text
from recipes.tagger.confusion_table import build_confusion_table
from recipes.tagger.export import export_tagger
from recipes.tagger.training import Schedule, train_tagger

STEP_COUNT = 3600
DECAY_START_STEP = 1900


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the grammar tagger.")
    for name in ("sample", "nltk_data", "toefl", "wikipedia", "encoder", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=STEP_COUNT)
    parser.add_argument("--decay-start", type=int, default=DECAY_START_STEP, metavar="STEP")
    arguments = parser.parse_args()
    work_directory = arguments.work
    work_directory.mkdir(exist_ok=True)
    corpora_directory = arguments.nltk_data / "corpora"
    if not (work_directory / "human.txt").exists():
        collect_text(arguments.sample, corpora_directory, work_directory)
    if not (work_directory / "confusions.npz").exists():
        misspellings = iter_misspelling_pairs(arguments.toefl, arguments.wikipedia)
        build_confusion_table(work_directory, corpora_directory, misspellings)
    checkpoint_path = work_directory / "checkpoint.pt"
    schedule = Schedule(arguments.steps, arguments.decay_start)
    train_tagger(work_directory, arguments.encoder, checkpoint_path, schedule)
    export_tagger(checkpoint_path, work_directory, TAGGER_DIRECTORY)


if __name__ == "__main__":
    main()
