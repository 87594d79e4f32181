"""Options and argument converters that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from foreword.documents.encoding import resolve_encoding_name
from foreword.errors import ForewordError
from foreword.neural.model_specs import LARGE_SPEC
from foreword.spelling.dictionary import SPELLING_VARIANTS


def add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, help="a model file (default: the one in use)")


def add_user_dictionary_options(
    parser: ArgumentParser, default_database: str = "the editor's"
) -> None:
    """Add `--spelling` and `--personal`. `default_database` is shown in the help."""
    parser.add_argument("--spelling", choices=SPELLING_VARIANTS, default="US")
    parser.add_argument(
        "--personal", type=Path, help=f"a personal database (default: {default_database})"
    )


def add_encoding_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        type=_parse_encoding,
        metavar="NAME",
        help="of the files that are not sound UTF-8 or UTF-16, such as cp1251 or utf-8",
    )


def add_neural_options(parser: ArgumentParser) -> None:
    parser.add_argument("--deep", action="store_true", help="use the deep-context add-on")
    add_large_option(parser, "use deep context's larger network")


def add_large_option(parser: ArgumentParser, help_text: str) -> None:
    parser.add_argument("--large", action="store_const", const=LARGE_SPEC.size_name, help=help_text)


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"“{text}” is not a whole number above 0")
    return int(text)


def _parse_encoding(name: str) -> str:
    try:
        return resolve_encoding_name(name)
    except ForewordError as error:
        raise ArgumentTypeError(str(error)) from error
