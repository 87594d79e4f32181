"""Enforces one instance per user: a later launch forwards its request to the first and exits.

The server sends a ready message, reads one line of JSON, and acknowledges it. Because of this
handshake, a hung instance whose client timed out never holds a request that another instance has
already served.
"""

import ctypes
import hashlib
import json
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PySide6.QtCore import QDeadlineTimer, QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from foreword.storage import paths

HANDSHAKE_TIMEOUT_MS = 5000
"""Maximum wait for the server. It allows for an instance that is starting or opening a large file.
"""
_MAX_SOCKET_PATH_BYTES = 90
"""Unix limits a socket path to about 100 bytes, and Qt needs a few of them."""
_ASFW_ANY = -1
_READY_MESSAGE = b"ready\n"
_ACK_MESSAGE = b"taken\n"


def get_socket_path() -> Path | None:
    """Return the path of the instance's socket, or None if no private directory is available.

    The path is on the local machine even if the home directory is on a network share.
    """
    # The key includes the display: a window on another one, as over SSH, is invisible to the user.
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY", "").removesuffix(".0")
    key = os.fsencode(f"{os.path.realpath(paths.get_autosave_directory())}\n{display}")
    name = hashlib.sha256(key).hexdigest()[:20]
    if sys.platform == "win32":
        return Path(tempfile.gettempdir(), f"foreword-{name}")
    for base_directory in filter(
        None, (os.environ.get("XDG_RUNTIME_DIR"), "/tmp", os.environ.get("TMPDIR"))
    ):
        socket_path = Path(base_directory, f"foreword-{os.geteuid()}", name).absolute()
        with suppress(OSError):
            if len(os.fsencode(socket_path)) <= _MAX_SOCKET_PATH_BYTES:
                socket_path.parent.mkdir(0o700, exist_ok=True)
                directory_stat = socket_path.parent.lstat()
                is_private = (
                    stat.S_ISDIR(directory_stat.st_mode) and not directory_stat.st_mode & 0o077
                )
                if is_private and directory_stat.st_uid == os.geteuid():
                    return socket_path
    return None


@contextmanager
def acquire_startup_lock(socket_path: Path | None) -> Iterator[None]:
    """Serialize concurrent launches, so that the first is listening before the next connects."""
    if socket_path is None:
        yield
        return
    lock_file = QLockFile(f"{socket_path}.lock")
    # The stale time applies to an empty lock file. A lock held by a live process never expires.
    lock_file.setStaleLockTime(HANDSHAKE_TIMEOUT_MS)
    lock_file.tryLock(2 * HANDSHAKE_TIMEOUT_MS)
    try:
        yield
    finally:
        lock_file.unlock()


def forward_launch(
    socket_path: Path, file: Path | None, input_method_only: bool = False, should_quit: bool = False
) -> bool:
    """Send this launch's request to the instance that listens at `socket_path`.

    Returns False if no instance is running, or none responds within HANDSHAKE_TIMEOUT_MS.
    """
    connection = QLocalSocket()
    deadline = QDeadlineTimer(HANDSHAKE_TIMEOUT_MS)

    def wait_for_message(expected: bytes) -> bool:
        while not connection.canReadLine():
            if not connection.waitForReadyRead(deadline.remainingTime()):
                return False
        return connection.readLine().data() == expected

    connection.connectToServer(_get_server_name(socket_path))
    try:
        if not connection.waitForConnected(HANDSHAKE_TIMEOUT_MS):
            return False
        if not wait_for_message(_READY_MESSAGE):
            return False
        request = {
            "file": file and str(file.absolute()),
            "everywhere": input_method_only,
            "quit": should_quit,
        }
        # Without foreground permission, the running instance could only flash in the taskbar.
        if sys.platform == "win32":
            ctypes.windll.user32.AllowSetForegroundWindow(_ASFW_ANY)
        connection.write(json.dumps(request).encode() + b"\n")
        connection.flush()
        return wait_for_message(_ACK_MESSAGE)
    finally:
        connection.abort()


class SingleInstanceServer(QObject):
    """Server for requests from later launches. It replaces a crashed or hung instance's socket."""

    open_requested = Signal(object)
    """Emitted with the path of the file to open, or with None to only show the window."""
    input_method_requested = Signal()
    quit_requested = Signal()

    def __init__(self, socket_path: Path | None) -> None:
        super().__init__()
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept_connections)
        if socket_path:
            QLocalServer.removeServer(_get_server_name(socket_path))
            # If `listen` fails, each launch runs as a separate instance.
            self._server.listen(_get_server_name(socket_path))

    def close(self) -> None:
        self._server.close()
        for connection in self._server.findChildren(QLocalSocket):
            connection.abort()

    def _accept_connections(self) -> None:
        while connection := self._server.nextPendingConnection():
            connection.disconnected.connect(connection.deleteLater)
            connection.readyRead.connect(self._read_request)
            connection.write(_READY_MESSAGE)

    def _read_request(self) -> None:
        connection = self.sender()
        if not (isinstance(connection, QLocalSocket) and connection.canReadLine()):
            return
        with suppress(ValueError, TypeError, KeyError):
            request = json.loads(bytes(connection.readLine().data()))
            file = Path(request["file"]) if request["file"] else None
            connection.write(_ACK_MESSAGE)
            connection.flush()
            if request.get("quit"):
                self.quit_requested.emit()
            elif request.get("everywhere"):
                self.input_method_requested.emit()
            else:
                self.open_requested.emit(file)
        connection.disconnectFromServer()


def _get_server_name(socket_path: Path) -> str:
    """Return the QLocalServer name for `socket_path`: a pipe name on Windows, else the path."""
    return socket_path.name if sys.platform == "win32" else str(socket_path)
