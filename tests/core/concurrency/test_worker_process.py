import logging
from queue import SimpleQueue

import pytest

from foreword.concurrency.worker_process import WorkerProcess
from support.workers import echo_messages

TIMEOUT_SECONDS = 60


@pytest.fixture
def start_worker(request, caplog):
    caplog.set_level(logging.INFO, "foreword")
    return lambda: WorkerProcess(request.node.name, echo_messages)


def get_logged_events(caplog):
    return [message.partition(") ")[2] for message in caplog.messages]


def test_listener_receives_messages_in_order_before_the_exit_callback(start_worker, caplog):
    worker = start_worker()
    message_queue = SimpleQueue()
    worker.start_listener(message_queue.put, on_exit=lambda: message_queue.put("exit"))
    worker.send_message("first")
    worker.send_message("second")
    worker.request_exit()
    worker.close(TIMEOUT_SECONDS)
    assert [message_queue.get_nowait() for _ in range(3)] == ["first", "second", "exit"]
    assert worker.process.exitcode == 0
    assert get_logged_events(caplog) == ["started"]


def test_crash_and_restart_are_logged(start_worker, caplog):
    worker = start_worker()
    worker.send_message(3)
    with pytest.raises(EOFError):
        worker.receive_message()
    worker.send_message("dropped without an error")
    worker.close()
    start_worker().close()
    start_worker().close()
    assert get_logged_events(caplog) == [
        "started",
        "exited unexpectedly with code 3",
        "restarted",
        "started",
    ]


def test_timeout_is_logged_once_and_kills_the_child(start_worker, caplog):
    worker = start_worker()
    assert not worker.wait_for_message(0)
    worker.kill_after_timeout("no heartbeat")
    worker.kill_after_timeout("no heartbeat")
    with pytest.raises(EOFError):
        worker.receive_message()
    worker.close()
    start_worker().close()
    assert get_logged_events(caplog) == ["started", "timed out: no heartbeat", "restarted"]
