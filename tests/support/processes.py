"""Starts and stops the subprocesses of end-to-end tests, with an isolated FOREWORD_HOME."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from support.xvfb import wait_until

FOREWORD_COMMAND = [sys.executable, "-m", "foreword_desktop"]


class ProcessEnvironment:
    """The working directory and environment variables shared by a test's subprocesses."""

    def __init__(self, directory, exit_stack):
        self.directory = directory
        self.home_directory = directory / "foreword"
        self.add_cleanup = exit_stack.callback
        self.environment = os.environ | {"FOREWORD_HOME": str(self.home_directory)}

    def start_process(self, *command, **variables):
        """Start `command` and return its Popen. Its process tree is killed on cleanup."""
        with (self.directory / "output").open("a") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.environment | variables,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.add_cleanup(kill_process_tree, process)
        return process

    def enable_learning(self):
        self.home_directory.mkdir()
        (self.home_directory / "settings.json").write_text('{"everywhere_learning": true}')

    def read_written_bytes(self):
        """Return the lowercased bytes of the home directory's files, paint log and output log."""
        files = [
            *self.home_directory.rglob("*"),
            self.directory / "painted",
            self.directory / "output",
        ]
        return b"".join(path.read_bytes().lower() for path in files if path.is_file())

    def run_command(self, *command):
        options = {"capture_output": True, "text": True, "timeout": 90}
        return subprocess.run(list(map(str, command)), env=self.environment, **options)


def get_cpu_seconds(process):
    """Return the user plus system CPU time of the psutil `process`."""
    cpu_times = process.cpu_times()
    return cpu_times.user + cpu_times.system


def wait_until_idle(process, idle_seconds=0.5):
    """Wait until `process` and its descendants use no CPU time for `idle_seconds`."""

    def get_cpu_times():
        root = psutil.Process(process.pid)
        with suppress(psutil.NoSuchProcess):
            tree = [root, *root.children(recursive=True)]
            if all(member.status() != psutil.STATUS_RUNNING for member in tree):
                return [(member.pid, member.cpu_times()) for member in tree]
        return None

    def is_idle():
        cpu_times = get_cpu_times()
        time.sleep(idle_seconds)
        return cpu_times and cpu_times == get_cpu_times()

    wait_until(is_idle, 120)


def kill_process_tree(process):
    descendants = []
    if process.poll() is None:
        with suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    for member in (process, *descendants):
        with suppress(psutil.Error):
            member.kill()
    process.wait()
