"""The `foreword deep` command, which installs, removes and verifies the neural models."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from foreword.cli.arguments import add_large_option
from foreword.cli.output import open_progress_line
from foreword.errors import DownloadError
from foreword.neural import install, model_files
from foreword.neural.model_files import get_installed_model, list_installed_specs
from foreword.neural.model_specs import MODEL_SPECS, ModelSpec
from foreword.neural.runtime import is_avx2_missing
from foreword.utils.units import format_size


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    action_parsers = {name: actions.add_parser(name) for name in ("install", "remove", "status")}
    for action_parser in action_parsers.values():
        add_large_option(action_parser, "the larger network")
    action_parsers["install"].add_argument(
        "source_directory",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="holds the model's published files (default: download them)",
    )
    parser.set_defaults(handler=run_neural_command)


def run_neural_command(arguments: Namespace) -> None:
    """Run the action. Without --large, `install` uses the small model and the others use all."""
    model_spec = MODEL_SPECS[arguments.large or "small"]
    if arguments.action == "install":
        if not model_files.has_valid_checksums(get_installed_model(model_spec).directory):
            _install_with_progress(model_spec, arguments.source_directory)
        _print_installation(model_spec)
    elif arguments.action == "remove":
        for spec in [model_spec] if arguments.large else MODEL_SPECS.values():
            install.uninstall_model(spec)
        print("The large network is removed." if arguments.large else "Deep context is removed.")
    else:
        for spec in [model_spec] if arguments.large else list_installed_specs() or [model_spec]:
            model_files.verify_installation(get_installed_model(spec))
            _print_installation(spec)


def _print_installation(model_spec: ModelSpec) -> None:
    location = f"{get_installed_model(model_spec).directory} ({format_size(model_spec.disk_bytes)})"
    print(f"Deep context's {model_spec.size_name} network is installed in {location}.")


def _install_with_progress(model_spec: ModelSpec, source_directory: Path | None) -> None:
    if not source_directory and not is_avx2_missing():
        size = format_size(model_spec.download_bytes)
        print(f"Downloading {model_spec.repository} from Hugging Face ({size}).", flush=True)
    try:
        with open_progress_line() as progress:
            install.install_model(source_directory, progress, model_spec=model_spec)
    except DownloadError as error:
        command = "foreword deep install FOLDER"
        if model_spec.size_name == "large":
            command += " --large"
        raise DownloadError(f"{error} To use files that you already have: {command}") from error
    print("The editor will use it from its next start, unless its settings say otherwise.")
