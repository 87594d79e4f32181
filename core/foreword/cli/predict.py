"""The `suggest`, `evaluate`, `learn` and `models` commands."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from foreword.cli.arguments import (
    add_encoding_option,
    add_model_option,
    add_neural_options,
    add_user_dictionary_options,
    parse_positive_integer,
)
from foreword.cli.output import print_skipped_files
from foreword.errors import ModelError, UserDictionaryError
from foreword.languages import LANGUAGES
from foreword.ngram.registry import ModelRegistry
from foreword.prediction.predictor import Predictor
from foreword.storage import paths


def add_suggest_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="everything before the cursor")
    parser.add_argument("--limit", type=parse_positive_integer, default=5, metavar="N")
    add_user_dictionary_options(parser)
    add_neural_options(parser)
    add_model_option(parser)
    parser.set_defaults(handler=run_suggest_command)


def run_suggest_command(arguments: Namespace) -> None:
    with open_predictor(arguments) as predictor:
        for suggestion in predictor.suggest(arguments.text, arguments.limit):
            print(suggestion.text)


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="one document a line")
    parser.add_argument("--chips", type=parse_positive_integer, default=5, metavar="N")
    parser.add_argument(
        "--words", type=parse_positive_integer, metavar="N", help="stop after about so many"
    )
    parser.add_argument("--json", action="store_true")
    add_user_dictionary_options(parser, default_database="none")
    add_encoding_option(parser)
    add_neural_options(parser)
    add_model_option(parser)
    parser.set_defaults(handler=run_evaluate_command)


def run_evaluate_command(arguments: Namespace) -> None:
    from foreword.analysis.file_evaluation import create_metrics_table, evaluate_files
    from foreword.analysis.table import format_table
    from foreword.corpus.reader import EncodingOverrides, collect_documents

    with _create_predictor(arguments) as predictor:
        language = predictor.model.language
        files, skipped_errors = collect_documents(
            [arguments.file], language, EncodingOverrides(arguments.encoding)
        )
        print_skipped_files(skipped_errors)
        metrics = evaluate_files(predictor, files, arguments.chips, arguments.words)
    print(json.dumps(metrics) if arguments.json else format_table(create_metrics_table(metrics)))


def add_learn_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help="a file or folder")
    parser.add_argument("--topic", required=True, metavar="NAME")
    add_user_dictionary_options(parser)
    add_encoding_option(parser)
    add_model_option(parser)
    parser.set_defaults(deep=False, large=None)
    parser.set_defaults(handler=run_learn_command)


def run_learn_command(arguments: Namespace) -> None:
    from foreword.corpus.reader import EncodingOverrides
    from foreword.user_dictionary.topic_sources import collect_topic_documents, iter_topic_lines

    files, skipped_errors = collect_topic_documents(
        arguments.sources, EncodingOverrides(arguments.encoding)
    )
    print_skipped_files(skipped_errors)
    with _create_predictor(arguments, paths.get_user_dictionary_path()) as predictor:
        predictor.learner.learn_topic(arguments.topic, iter_topic_lines(files))
        for topic in predictor.user_dictionary.list_topics() if predictor.user_dictionary else ():
            print(f"{topic.name}: {topic.language}, {topic.word_count:,} words")


def add_models_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--use", metavar="NAME")
    parser.add_argument("--remove", metavar="NAME")
    parser.set_defaults(handler=run_models_command)


def run_models_command(arguments: Namespace) -> None:
    registry = ModelRegistry(paths.get_models_directory())
    if arguments.use is not None:
        registry.activate_model(arguments.use)
    if arguments.remove is not None:
        registry.remove_model(arguments.remove)
    for name in registry.list_names():
        try:
            info = registry.read_info(name)
            description = f"{info.language}, {info.words:,} words"
        except ModelError as error:
            description = str(error)
        marker = "*" if name == registry.read_active_name() else " "
        print(f"{marker} {name}: {description}")


def resolve_model_path(arguments: Namespace) -> Path:
    registry = ModelRegistry(paths.get_models_directory())
    return Path(arguments.model or registry.get_path(registry.read_active_name()))


def open_predictor(arguments: Namespace) -> AbstractContextManager[Predictor]:
    """Open the predictor for `arguments`. `--personal` defaults to the editor's file if present."""
    path = paths.get_user_dictionary_path()
    return _create_predictor(arguments, path if path.exists() else None)


@contextmanager
def _create_predictor(
    arguments: Namespace, default_database_path: Path | None = None
) -> Iterator[Predictor]:
    """Yield the predictor for `arguments`, and print warnings about its optional components."""
    if arguments.personal and arguments.command != "learn" and not arguments.personal.exists():
        raise UserDictionaryError(f"There is no personal database at {arguments.personal}.")
    database_path = arguments.personal or default_database_path
    neural_option = arguments.large or arguments.deep
    with Predictor.open(
        resolve_model_path(arguments),
        personal=database_path,
        spelling=arguments.spelling,
        deep=neural_option,
    ) as predictor:
        if neural_option and not predictor.distribution_provider:
            language = LANGUAGES[predictor.model.language]
            print(f"foreword: deep context stays off for {language}.", file=sys.stderr)
        yield predictor
        if predictor.user_dictionary and (
            backup_path := predictor.user_dictionary.corrupt_file_path
        ):
            print(
                f"foreword: {database_path} was not a sound database; it is now {backup_path}.",
                file=sys.stderr,
            )
