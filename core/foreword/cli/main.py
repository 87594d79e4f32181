"""CLI entry point. Each command's module is imported lazily, to minimize startup time."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import assert_never

from foreword.cli.output import print_error
from foreword.errors import ForewordError, format_error_cause
from foreword.version import __version__


class Command(StrEnum):
    BUILD = "build"
    SUGGEST = "suggest"
    CHECK = "check"
    EVALUATE = "evaluate"
    LEARN = "learn"
    CONVERT = "convert"
    DEEP = "deep"
    STATS = "stats"
    EXPORT = "export"
    MODELS = "models"
    EVERYWHERE = "everywhere"
    MENU = "menu"


_SUMMARIES = {
    Command.BUILD: "build a model from the corpus or your own text",
    Command.SUGGEST: "print the next words for a text, one a line",
    Command.CHECK: "proofread a file, one line a finding",
    Command.EVALUATE: "measure a model on a text file",
    Command.LEARN: "learn a topic from your documents",
    Command.CONVERT: "convert between .md, .txt and .docx",
    Command.DEEP: "install or remove the deep-context add-on",
    Command.STATS: "show what is in a model",
    Command.EXPORT: "write one order's n-grams as CSV",
    Command.MODELS: "list the installed models, switch, or remove one",
    Command.EVERYWHERE: "show chips in other programs",
    Command.MENU: "put Foreword in the Linux application menu",
}


def main(arguments: Sequence[str]) -> int:
    """Run the command that `arguments` start with, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        namespace = parse_arguments(arguments)
        namespace.handler(namespace)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader closed the pipe, as `head` does.
        _redirect_stdout_to_devnull()
    except ForewordError as error:
        print_error(error)
        return 1
    except (OSError, UnicodeError) as error:
        print(f"foreword: {format_error_cause(error)}.", file=sys.stderr)
        _redirect_stdout_to_devnull()
        return 1
    except KeyboardInterrupt:
        print("foreword: cancelled.", file=sys.stderr)
        return 130
    return 0


def find_command(arguments: Sequence[str]) -> Command | None:
    """Return the command that `arguments` start with, or None if they are for the editor."""
    return Command(arguments[0]) if arguments and arguments[0] in Command else None


def parse_arguments(
    arguments: Sequence[str], parser_class: type[argparse.ArgumentParser] = argparse.ArgumentParser
) -> argparse.Namespace:
    """Parse the arguments of a command or of the editor. Only the named command is imported."""
    parser = parser_class(
        prog="foreword",
        usage="foreword [FILE] [--no-wizard] [--quit]\n       foreword COMMAND ...",
        description="Without a command, opens FILE in the editor. "
        "--no-wizard skips the wizard that appears on the first run. "
        "--quit ends the running Foreword, which keeps its unsaved text.",
    )
    parser.add_argument("--version", action="version", version=f"Foreword {__version__}")
    selected_command = find_command(arguments)
    if selected_command or {"-h", "--help"}.intersection(arguments[:1]):
        subparsers = parser.add_subparsers(dest="command", prog="foreword", metavar="")
        for command in Command:
            subparser = subparsers.add_parser(command, help=_SUMMARIES[command])
            if command is selected_command:
                _add_command_arguments(command, subparser)
    else:
        parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
        parser.add_argument("--no-wizard", action="store_true")
        parser.add_argument("--quit", action="store_true")
    return parser.parse_args(arguments)


def _add_command_arguments(command: Command, parser: argparse.ArgumentParser) -> None:
    """Import the module of `command`, which adds its arguments and its `handler` to `parser`."""
    match command:
        case Command.BUILD:
            from foreword.cli import build

            build.add_arguments(parser)
        case Command.SUGGEST:
            from foreword.cli import predict

            predict.add_suggest_arguments(parser)
        case Command.CHECK:
            from foreword.cli import check

            check.add_arguments(parser)
        case Command.EVALUATE:
            from foreword.cli import predict

            predict.add_evaluate_arguments(parser)
        case Command.LEARN:
            from foreword.cli import predict

            predict.add_learn_arguments(parser)
        case Command.CONVERT:
            from foreword.cli import convert

            convert.add_arguments(parser)
        case Command.DEEP:
            from foreword.cli import deep

            deep.add_arguments(parser)
        case Command.STATS:
            from foreword.cli import stats

            stats.add_stats_arguments(parser)
        case Command.EXPORT:
            from foreword.cli import stats

            stats.add_export_arguments(parser)
        case Command.MODELS:
            from foreword.cli import predict

            predict.add_models_arguments(parser)
        case Command.EVERYWHERE:
            from foreword.cli import everywhere

            everywhere.add_arguments(parser)
        case Command.MENU:
            from foreword.cli import menu

            menu.add_arguments(parser)
        case _:
            assert_never(command)


def _redirect_stdout_to_devnull() -> None:
    """Discard buffered output, which Python would otherwise try to flush again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
