"""Entry point of `foreword`: runs a CLI command or the editor. CLI commands do not import Qt."""

import argparse
import gc
import logging
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import NoReturn


def main() -> int:
    # OpenBLAS's thread pool is unused here, and starting it delays the launch.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()
    arguments = sys.argv[1:]
    try:
        gc.disable()  # Imports create too little garbage to justify a collection.
        from foreword.cli import main as cli

        gc.freeze()
        gc.enable()
        command = cli.find_command(arguments)
        # Only the editor (no command) and the input method may need Qt.
        if command in (None, cli.Command.EVERYWHERE):
            options = cli.parse_arguments(arguments, _DialogArgumentParser)
            if command is None:
                return _run_editor_command(options)
            if options.action is None:
                return _run_input_method(wait_for_relay=options.wait)
    except Exception as error:
        from foreword_desktop.app.startup_error import report_startup_error

        report_startup_error(error)
        return 1
    _configure_command_logging()
    return cli.main(arguments)


def _configure_command_logging() -> None:
    """Log at WARNING and above, so that success creates no log file. Copy errors to stderr."""
    from foreword.storage.log_file import enable_file_logging

    enable_file_logging(logging.WARNING)
    stderr_handler = logging.StreamHandler()
    stderr_handler.setLevel(logging.ERROR)
    logging.getLogger("foreword").addHandler(stderr_handler)


def _run_editor_command(options: argparse.Namespace) -> int:
    if options.quit:
        return _request_quit()
    return _launch_application(options.file, allow_wizard=not options.no_wizard)


def _request_quit() -> int:
    from foreword_desktop.app.single_instance import forward_launch, get_socket_path

    socket_path = get_socket_path()
    if socket_path and forward_launch(socket_path, None, should_quit=True):
        return 0
    print("foreword: no running Foreword answered.", file=sys.stderr)
    return 1


def _run_input_method(wait_for_relay: bool) -> int:
    from foreword.cli.output import print_error
    from foreword.errors import ForewordError

    try:
        from foreword.input_method.backend import is_relay_active

        if not wait_for_relay:
            is_relay_active()
    except ForewordError as error:
        print_error(error)
        return 1
    return _launch_application(None, allow_wizard=False, input_method_only=True)


def _launch_application(
    file: Path | None, allow_wizard: bool, input_method_only: bool = False
) -> int:
    """Forward the launch to a running instance, or else start one. Return the exit code."""
    from foreword_desktop.app.single_instance import (
        SingleInstanceServer,
        acquire_startup_lock,
        forward_launch,
        get_socket_path,
    )

    socket_path = get_socket_path()
    with acquire_startup_lock(socket_path):
        if socket_path and forward_launch(socket_path, file, input_method_only):
            if input_method_only:
                print("The Foreword that is already running will show the chips.")
            return 0
        from foreword_desktop.app.application import Application

        application = Application(sys.argv[:1])
        instance_server = SingleInstanceServer(socket_path)
        application.file_open_requested.connect(instance_server.open_requested)
    with closing(instance_server):
        from foreword_desktop.app.startup import run_editor

        return run_editor(application, instance_server, file, allow_wizard, input_method_only)


class _DialogArgumentParser(argparse.ArgumentParser):
    """Argument parser that shows usage errors in a dialog if the process has no stderr."""

    def error(self, message: str) -> NoReturn:
        # A windowed executable on Windows has no standard streams.
        if sys.stderr is None:
            from foreword_desktop.app.startup_error import show_error_dialog

            show_error_dialog(f"{message}\n\n{self.format_usage()}")
            raise SystemExit(2)
        super().error(message)
