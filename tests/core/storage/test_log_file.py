import logging
import subprocess
import sys

from foreword.concurrency.worker_process import WorkerProcess
from foreword.storage import log_file
from support.logs import read_log
from support.platforms import skip_on_windows
from support.workers import echo_messages

LOGGER = logging.getLogger("foreword.test")


def test_worker_events_are_logged_without_payloads(file_logging, home_directory):
    worker = WorkerProcess("Echo", echo_messages)
    worker.send_message("my secret")
    assert worker.receive_message() == "my secret"
    worker.kill_after_timeout("no heartbeat")
    worker.close()
    restarted_worker = WorkerProcess("Echo", echo_messages)
    restarted_worker.close()
    assert [line.split(maxsplit=4)[4] for line in read_log(home_directory).splitlines()] == [
        f'INFO: Worker "Echo" (pid {worker.process.pid}) started',
        f'WARNING: Worker "Echo" (pid {worker.process.pid}) timed out: no heartbeat',
        f'INFO: Worker "Echo" (pid {restarted_worker.process.pid}) restarted',
    ]


def test_exception_messages_and_other_libraries_are_not_logged(file_logging, home_directory):
    logging.getLogger("other_library").error("my secret")
    LOGGER.error("Failed", exc_info=ValueError("my secret"))
    assert read_log(home_directory).endswith(" ERROR: Failed\n")
    assert "secret" not in read_log(home_directory)


def test_log_is_truncated_at_the_size_limit(file_logging, home_directory):
    message = "x" * (log_file.MAX_LOG_BYTES // 2)
    for index in range(3):
        LOGGER.info("%s %d", message, index)
    assert [line[-1] for line in read_log(home_directory).splitlines()] == ["2"]


@skip_on_windows("it has access control lists instead of modes")
def test_log_permissions_are_owner_only(file_logging, home_directory):
    LOGGER.info("Started")
    assert (home_directory / "errors.log").stat().st_mode & 0o777 == 0o600


def test_unwritable_log_is_ignored(file_logging, home_directory, capsys):
    home_directory.write_text("not a directory")
    LOGGER.error("Failed")
    assert capsys.readouterr() == ("", "")


def test_library_prints_and_writes_nothing_by_default(home_directory):
    script = "import logging, foreword; logging.getLogger('foreword.test').error('Failed')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert (result.stdout, result.stderr, home_directory.exists()) == (b"", b"", False)
