"""Start-up: creates the services, opens the window and runs the event loop."""

import gc
import linecache
import logging
import sys
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from foreword.storage.log_file import enable_file_logging
from foreword_desktop.app.crash_handler import CrashHandler
from foreword_desktop.app.shutdown import install_shutdown_hooks
from foreword_desktop.app.single_instance import SingleInstanceServer
from foreword_desktop.input_method.controller import InputMethodController
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.window.window_manager import WindowManager
from foreword_resources import ICON_PATH

_FIRST_PAINT_DELAY_MS = 100


def run_editor(
    application: QApplication,
    instance_server: SingleInstanceServer,
    file: Path | None,
    allow_wizard: bool,
    input_method_only: bool = False,
) -> int:
    """Run the application until it quits, and return its exit code.

    With `input_method_only`, start the input method and open no window until one is requested.
    """
    enable_file_logging(logging.INFO)
    services, window_manager = initialize_application(application)
    input_method = InputMethodController(
        services, window_manager, lambda: window_manager.show_window(None)
    )
    instance_server.input_method_requested.connect(input_method.start)
    # Unlike `quit`, `exit` does not close the windows, so it shows no save prompts.
    instance_server.quit_requested.connect(lambda: application.exit(0))
    # The connection is queued because opening a file may show a modal prompt, which must not block
    # the forwarding process.
    instance_server.open_requested.connect(
        window_manager.show_window, Qt.ConnectionType.QueuedConnection
    )
    window_manager.window_destroyed.connect(_collect_garbage, Qt.ConnectionType.QueuedConnection)
    if not input_method_only:
        window_manager.open_initial_window(file, allow_wizard)
    if input_method_only or services.settings.values.input_method_enabled:
        delay_ms = 0 if input_method_only else _FIRST_PAINT_DELAY_MS
        QTimer.singleShot(delay_ms, input_method.start)
    sys.excepthook = CrashHandler(window_manager).handle_exception
    QTimer.singleShot(_FIRST_PAINT_DELAY_MS, lambda: warm_up_engine(services))
    with install_shutdown_hooks(application, window_manager.flush_autosaves):
        exit_code = application.exec()
    window_manager.release_autosaves()
    instance_server.close()
    input_method.stop()
    services.close()
    return exit_code


def initialize_application(application: QApplication) -> tuple[ServiceContainer, WindowManager]:
    """Configure `application`, and create the services and the window manager, with no window."""
    application.setApplicationName("Foreword")
    application.setDesktopFileName("foreword")
    application.setWindowIcon(QIcon(str(ICON_PATH)))
    application.setStyle("Fusion")
    # PySide has loaded the source of every imported module into the line cache.
    linecache.clearcache()
    services = ServiceContainer(application)
    return services, WindowManager(services)


def warm_up_engine(services: ServiceContainer) -> None:
    """Preload the engine's models, and exclude all live objects from garbage collection."""
    services.engine.warm_up_models()
    linecache.clearcache()
    gc.collect()
    # A full collection of the loaded objects would cause noticeable keystroke latency.
    gc.freeze()


def _collect_garbage() -> None:
    # `warm_up_engine` also froze the objects of the windows that were open then.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
