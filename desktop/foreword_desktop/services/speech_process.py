"""Runs a SpeechHost in a child process, on Linux.

Qt takes seconds to list speech-dispatcher's voices. PySide holds the GIL during the call, so a
thread would also block the GUI.
"""

import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from PySide6.QtCore import QCoreApplication, QObject, QSocketNotifier

from foreword.concurrency.worker_process import PipeEndpoint, WorkerProcess
from foreword_desktop.services import speech_protocol
from foreword_desktop.services.speech_host import SpeechHost

_EXIT_TIMEOUT_SECONDS = 0.2


class SpeechProcess(QObject):
    """Proxy with the interface of SpeechHost, which forwards requests to the child process."""

    def __init__(
        self, plugin: str, on_reply: Callable[[speech_protocol.SpeechReply | None], object]
    ) -> None:
        """`on_reply` is called with each reply, and with None if the process has exited."""
        super().__init__()
        self.worker = WorkerProcess("Speech", _run_host, plugin)
        self._on_reply = on_reply
        # Requests are sent from a thread, so that a full pipe cannot block the GUI.
        self._send_executor = ThreadPoolExecutor(1)
        self._notifier = QSocketNotifier(self.worker.pipe.fileno(), QSocketNotifier.Type.Read, self)
        self._notifier.activated.connect(self._receive_reply)

    def submit_request(self, request: speech_protocol.SpeechRequest) -> None:
        self._send_executor.submit(self.worker.send_message, request)

    def close(self) -> None:
        """Stop the process, allowing it _EXIT_TIMEOUT_SECONDS to stop the current utterance."""
        self._notifier.setEnabled(False)
        self._send_executor.submit(self.worker.request_exit)
        self.worker.stop(_EXIT_TIMEOUT_SECONDS)
        # The send thread must finish before the pipe is closed.
        self._send_executor.shutdown()
        self.worker.close()

    def _receive_reply(self) -> None:
        try:
            reply = self.worker.receive_message()
        except EOFError:
            reply = None
        self._on_reply(reply)


def _run_host(pipe: PipeEndpoint, plugin: str) -> None:
    """Serve speech requests from `pipe`. This is the entry point of the child process."""
    # The parent process handles Ctrl+C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    application = QCoreApplication([])

    def send_reply(reply: speech_protocol.SpeechReply) -> None:
        # OSError means that the parent has exited, which `receive_request` detects.
        with suppress(OSError):
            pipe.send(reply)

    def receive_request() -> None:
        try:
            request = pipe.recv()
        except EOFError, OSError:
            request = None
        if request is None:
            host.close()
            os._exit(0)
        host.submit_request(request)

    host = SpeechHost(plugin, send_reply)
    notifier = QSocketNotifier(pipe.fileno(), QSocketNotifier.Type.Read)
    notifier.activated.connect(receive_request)
    application.exec()
