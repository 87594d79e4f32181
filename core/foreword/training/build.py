"""Entry point of the build pipeline: text files in, model file out."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from foreword.concurrency.progress import ProgressCallback, ignore_progress
from foreword.corpus.sources import TextFile
from foreword.errors import ForewordError, SourceError, wrap_os_error
from foreword.ngram.format import KNESER_NEY, ModelInfo, is_model_file
from foreword.storage.atomic_write import require_disk_space, write_atomically
from foreword.text.tokenizer import MARKERS
from foreword.training.corpus_statistics import compute_word_mask, sample_lines
from foreword.training.cost_estimate import estimate_build_cost
from foreword.training.counting import CountingConfig, count_ngrams
from foreword.training.discounts import DISCOUNT_ESTIMATORS
from foreword.training.model_writer import write_model
from foreword.training.options import Options
from foreword.training.partitioning import partition_rows
from foreword.training.pretokenization import pretokenize_corpus
from foreword.training.stages import BuildStage
from foreword.training.tokenization import build_vocabulary
from foreword.training.unigrams import count_unigrams, find_top_unigrams
from foreword.training.workspace import Workspace
from foreword.version import __version__
from foreword_resources import read_word_list


def build_model(
    files: Sequence[TextFile],
    target: Path,
    options: Options | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ModelInfo:
    """Count the n-grams of `files`, write the model atomically to `target`, return its metadata."""
    options = options or Options()
    if not files:
        raise SourceError("There are no text files to read.")
    with wrap_os_error(f"write the model in {target.parent}"):
        prepare_output_path(target)
        text_bytes = int(sum(file.size for file in files) * options.sample)
        require_disk_space(target.parent, estimate_build_cost(text_bytes).disk_bytes, "the build")
        with Workspace(target.parent, options.threads) as workspace:
            try:
                return _run_stages(files, target, options, workspace, progress)
            except sqlite3.OperationalError as error:
                raise OSError(str(error)) from error


def prepare_output_path(path: Path) -> None:
    """Create the parent directory of `path`.

    Raises ForewordError if `path` is a directory or a non-empty file other than a model, so that
    a mistyped argument cannot overwrite a document.
    """
    if path.is_dir() or (path.exists() and path.stat().st_size and not is_model_file(path)):
        raise ForewordError(f"{path} exists and is not a Foreword model; choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _run_stages(
    files: Sequence[TextFile],
    output_path: Path,
    options: Options,
    workspace: Workspace,
    progress: ProgressCallback,
) -> ModelInfo:
    progress(BuildStage.READ, 0)
    corpus = pretokenize_corpus(files, options, workspace, progress)
    vocabulary = build_vocabulary(corpus, options, workspace, progress)
    word_count = int(vocabulary.approximate_counts[len(MARKERS) :].sum())
    if not word_count:
        description = str(files[0]) if len(files) == 1 else "the text"
        if options.sample < 1:
            description = f"the sample of {description}"
        raise SourceError(f"There are no words in {description}.")
    batches = corpus.batches
    del corpus
    rows = partition_rows(batches, vocabulary, workspace, progress)
    sampled_lines = sample_lines(batches, vocabulary, workspace)
    del batches

    token_count = sum(partition.row_count for partition in rows.partitions)
    min_counts, max_unpruned_total = options.get_pruning_thresholds(token_count)
    config = CountingConfig(
        min_counts=min_counts,
        max_unpruned_total=max_unpruned_total,
        uses_continuation_counts=options.smoothing == KNESER_NEY,
        is_stop_word=compute_word_mask(vocabulary, read_word_list("stop_words", options.language)),
        block_size=options.block_size,
    )
    orders, top_ngrams, continuation_counts = count_ngrams(rows, config, workspace, progress)
    unigrams = count_unigrams(vocabulary, rows, continuation_counts, config, workspace)
    orders = {1: unigrams} | orders
    top_ngrams = {1: find_top_unigrams(rows, config)} | top_ngrams

    info = ModelInfo(
        language=options.language,
        order=options.order,
        smoothing=options.smoothing,
        discounts=[
            DISCOUNT_ESTIMATORS[options.smoothing](order_counts.weight_histogram)
            for order_counts in orders.values()
        ],
        min_counts=list(min_counts),
        max_unpruned_total=max_unpruned_total,
        sample_fraction=options.sample,
        seed=options.seed,
        words=word_count,
        vocabulary_size=len(vocabulary.words) - len(MARKERS),
        ngram_counts=[order_counts.retained_count for order_counts in orders.values()],
        abbreviations=sorted(vocabulary.abbreviations),
        expands_contractions=options.expand_contractions,
        extra_profanity=list(options.profanity),
        created_by=f"Foreword {__version__}",
    )
    with write_atomically(output_path) as path:  # A crash leaves the previous model intact.
        write_model(
            path, info, vocabulary, rows, orders, top_ngrams, sampled_lines, workspace, progress
        )
    return info
