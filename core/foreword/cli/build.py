"""The `foreword build` command."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from foreword.cli.arguments import add_encoding_option, parse_positive_integer
from foreword.cli.output import open_progress_line, print_skipped_files
from foreword.corpus.reader import EncodingOverrides
from foreword.errors import DownloadError
from foreword.languages import LANGUAGES
from foreword.ngram.registry import ModelRegistry, is_large_enough_to_activate
from foreword.storage import paths
from foreword.training.job import BuildRequest, run_build
from foreword.training.options import (
    MODEL_ORDERS,
    SMOOTHING_METHODS,
    Options,
    expand_min_count,
    read_profanity_list,
)
from foreword.utils.units import format_size


def add_arguments(parser: ArgumentParser) -> None:
    defaults = Options()
    parser.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="SOURCE",
        help="a zip, folder or document (default: download the Coursera-SwiftKey corpus)",
    )
    parser.add_argument(
        "--output", type=Path, metavar="MODEL", help="write here instead of installing and using it"
    )
    parser.add_argument("--language", choices=LANGUAGES, default=defaults.language)
    parser.add_argument(
        "--sample", type=float, default=defaults.sample, help="the share of lines to use"
    )
    parser.add_argument("--seed", type=int, default=defaults.seed, help="chooses the sample")
    parser.add_argument("--smoothing", choices=SMOOTHING_METHODS, default=defaults.smoothing)
    parser.add_argument(
        "--order", type=int, choices=MODEL_ORDERS, default=defaults.order, help="the highest order"
    )
    parser.add_argument(
        "--min-count",
        type=parse_positive_integer,
        metavar="N",
        help="the least count kept (default: by size)",
    )
    parser.add_argument("--expand-contractions", action="store_true", help="don't becomes do not")
    parser.add_argument("--profanity", type=Path, metavar="FILE", help="more words never to offer")
    add_encoding_option(parser)
    parser.set_defaults(handler=run_build_command)


def run_build_command(arguments: Namespace) -> None:
    registry = ModelRegistry(paths.get_models_directory())
    profanity: tuple[str, ...] = ()
    if arguments.profanity:
        profanity, warning = read_profanity_list(arguments.profanity, arguments.encoding)
        if warning:
            print(f"foreword: {arguments.profanity}: {warning}", file=sys.stderr)
    options = Options(
        language=arguments.language,
        sample=arguments.sample,
        seed=arguments.seed,
        smoothing=arguments.smoothing,
        order=arguments.order,
        least_counts=expand_min_count(arguments.min_count),
        expand_contractions=arguments.expand_contractions,
        profanity=profanity,
    )
    request = BuildRequest(
        tuple(arguments.sources),
        arguments.output or registry,
        options,
        EncodingOverrides(arguments.encoding),
    )
    try:
        with open_progress_line() as progress:
            result = run_build(request, progress)
    except DownloadError as error:
        raise DownloadError(f"{error} To use a zip you already have: foreword build ZIP") from error
    assert result  # None means cancellation, and no `is_cancelled` callback was passed.
    print_skipped_files(result.skipped_errors)
    metadata = result.metadata
    print(
        f"Built {result.path} from {metadata.words:,} words in {result.duration_seconds:.1f} s: "
        f"{metadata.vocabulary_size:,} distinct words, {sum(metadata.ngram_counts):,} n-grams, "
        f"{format_size(result.path.stat().st_size)}."
    )
    if arguments.output is None:
        previous_name = registry.read_active_name()
        registry.activate_model(result.name)
        print(f"“{result.name}” is now in use.")
        if not is_large_enough_to_activate(metadata):
            print(f'That is little text. To go back: foreword models --use "{previous_name}"')
