"""Hooks for external termination: signals, session logout and loss of the display connection."""

import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from PySide6.QtCore import (
    QMessageLogContext,
    QSocketNotifier,
    QtMsgType,
    qFormatLogMessage,
    qInstallMessageHandler,
)
from PySide6.QtWidgets import QApplication

_EXIT_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_DISPLAY_ERROR_SUBSTRINGS = ("X11 connection", "Wayland connection")


@contextmanager
def install_shutdown_hooks(
    application: QApplication, save_state: Callable[[], object]
) -> Iterator[None]:
    """Call `save_state` whenever the process may be about to exit. Wrap the event loop in this."""
    # On Windows and macOS, logout emits commitDataRequest and may then terminate the process before
    # the event loop returns.
    application.commitDataRequest.connect(lambda: save_state())
    application.aboutToQuit.connect(save_state)
    with _install_signal_handlers(application), _install_fatal_message_handler(save_state):
        yield


@contextmanager
def _install_signal_handlers(application: QApplication) -> Iterator[None]:
    for signal_number in (
        getattr(signal, name) for name in _EXIT_SIGNAL_NAMES if hasattr(signal, name)
    ):
        # An ignored signal stays ignored, as nohup requires.
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda *_: application.exit(1))
    # Python runs signal handlers only while it executes bytecode, so the signal must wake Qt's
    # event loop through a socket.
    wakeup_writer, wakeup_reader = socket.socketpair()
    with wakeup_writer, wakeup_reader, ExitStack() as cleanup:
        wakeup_writer.setblocking(False)
        cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup_writer.fileno()))
        notifier = QSocketNotifier(wakeup_reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: wakeup_reader.recv(1))
        cleanup.callback(notifier.setEnabled, False)
        yield


@contextmanager
def _install_fatal_message_handler(save_state: Callable[[], object]) -> Iterator[None]:
    """Call `save_state` when Qt logs a fatal error or the loss of the display connection.

    After such a message, as on logout on Linux, Qt terminates the process immediately.
    """

    def handle_message(message_type: QtMsgType, context: QMessageLogContext, message: str) -> None:
        is_fatal = message_type == QtMsgType.QtFatalMsg or any(
            substring in message for substring in _DISPLAY_ERROR_SUBSTRINGS
        )
        if is_fatal and threading.current_thread() is threading.main_thread():
            save_state()
        # The terminal behind stderr may be closed too.
        with suppress(OSError):
            print(qFormatLogMessage(message_type, context, message), file=sys.stderr)

    qInstallMessageHandler(handle_message)
    try:
        yield
    finally:
        qInstallMessageHandler(None)
