"""The thread pool and scratch file that all build stages share.

Threads are sufficient, because NumPy, Arrow, zlib and Zstandard release the GIL.
"""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_MEMORY_BUDGET_BYTES = 700 * 10**6


class Extent(NamedTuple):
    """A byte range in the scratch file."""

    offset: int
    size: int


class Workspace:
    def __init__(self, scratch_directory: Path, thread_count: int | None) -> None:
        self._thread_count = thread_count or os.process_cpu_count() or 1
        self._executor = ThreadPoolExecutor(self._thread_count)
        # The file is anonymous, so it is removed even if the process is killed. It is not in the
        # system's temporary directory, because that may be a tmpfs.
        self._file = tempfile.TemporaryFile(dir=scratch_directory)  # noqa: SIM115
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._file.close()

    def map_tasks[Task, Result](
        self,
        run_task: Callable[[Task], Result],
        tasks: Iterable[Task],
        estimate_bytes: Callable[[Task], int],
    ) -> Iterator[Result]:
        """Yield `run_task(task)` for each task, in order.

        Concurrency is limited by the thread count and by _MEMORY_BUDGET_BYTES, against which
        `estimate_bytes` gives each task's peak memory.
        """
        release_arrow_memory()
        pending: deque[tuple[Future[Result], int]] = deque()
        for task in tasks:
            task_bytes = estimate_bytes(task)
            while pending and (
                len(pending) > self._thread_count + 1
                or task_bytes + sum(size for future, size in pending if not future.done())
                > _MEMORY_BUDGET_BYTES
            ):
                yield pending.popleft()[0].result()
            pending.append((self._executor.submit(run_task, task), task_bytes))
        while pending:
            yield pending.popleft()[0].result()

    def store_data(self, data: NDArray[Any] | bytes) -> Extent:
        """Append `data` to the scratch file and return its extent. Thread-safe."""
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            size = self._file.write(data if isinstance(data, bytes) else data.data)
        return Extent(offset, size)

    def load_extents(self, *extents: Extent) -> NDArray[np.uint8]:
        """Return the concatenated bytes of `extents`. Thread-safe."""
        data = np.empty(sum(extent.size for extent in extents), np.uint8)
        bytes_read = 0
        for offset, size in extents:
            with self._lock:
                self._file.seek(offset)
                bytes_read += self._file.readinto(data[bytes_read : bytes_read + size].data)
        return data


def release_arrow_memory() -> None:
    """Return Arrow's unused pool memory to the OS, so that NumPy and other threads can use it."""
    pa.default_memory_pool().release_unused()
