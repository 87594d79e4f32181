"""Target functions for `WorkerProcess`, which must be importable in the child process."""

import os


def echo_messages(pipe):
    """Echo each message from `pipe`. Return on None; on an integer, exit with that status."""
    while (message := pipe.recv()) is not None:
        if isinstance(message, int):
            os._exit(message)
        pipe.send(message)
