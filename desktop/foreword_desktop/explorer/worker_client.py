"""Client for the worker pool that executes the Explorer's queries."""

import logging
import multiprocessing
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from foreword.analysis.table import Table
from foreword.analysis.worker import AnalysisQuery, execute_query

_LOGGER = logging.getLogger("foreword.explorer")

QueryCallback = Callable[[Table | BaseException], None]


class AnalysisClient(QObject):
    _result_received = Signal(object, object)

    def __init__(self, model_path: Path) -> None:
        super().__init__()
        self._model_path = model_path
        # The pool has two processes, so that a long evaluation does not block the other tabs.
        self._pool = multiprocessing.get_context("spawn").Pool(2)
        _LOGGER.info('Worker pool "Explorer" started')
        self._is_open = True
        self._result_received.connect(self._deliver_result)

    def submit_query(self, callback: QueryCallback, query: AnalysisQuery) -> None:
        """Run `query` in the pool. `callback` gets the table or exception on the GUI thread."""

        def emit_result(result: Table | BaseException) -> None:
            self._result_received.emit(callback, result)

        self._pool.apply_async(
            execute_query, (self._model_path, query), {}, emit_result, emit_result
        )

    def close(self) -> None:
        self._is_open = False
        self._pool.terminate()

    def _deliver_result(self, callback: QueryCallback, result: Table | BaseException) -> None:
        if self._is_open:
            callback(result)
