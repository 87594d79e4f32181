"""Non-blocking IPC client of the worker process that runs the neural model."""

import statistics
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foreword.concurrency.event_loop import CallbackSignal, EventLoop, Timer, TimerHandle
from foreword.concurrency.worker_process import WorkerProcess
from foreword.errors import ForewordError, NeuralModelError
from foreword.neural.distribution import (
    MAX_NEURAL_CONTEXT_CHARS,
    CoarseDistribution,
    DistributionUpdate,
    NeuralVocabulary,
    ScoringRequest,
    WordDistribution,
)
from foreword.neural.distribution_cache import DistributionCache, InferenceRequest
from foreword.neural.model_files import InstalledModel
from foreword.neural.worker import ScoringPassRequest, ScoringPassResponse, serve_requests
from foreword.utils.arrays import Floats

_MAX_LATENCY_SECONDS = 0.2
"""Maximum median latency per word, in seconds. Slower responses usually miss the first letter."""
_STRICT_MAX_LATENCY_SECONDS = 0.1
"""The same limit if a smaller model is installed, whose responses may arrive in time.

Above it, a response seldom updates the candidates before the user types a letter.
"""
_RESPONSE_TIMEOUT_SECONDS = 60
_LATENCY_SAMPLE_COUNT = 21
_ANCHOR_CHARS = 200
"""Length of the previous request's suffix that must recur for a request to count as sequential."""
_MAX_APPENDED_CHARS = 40
"""Maximum number of characters that a sequential request appends to the previous one."""


class InferenceTooSlowError(NeuralModelError):
    """The worker has not responded within _RESPONSE_TIMEOUT_SECONDS."""


class _DistributionQuery(NamedTuple):
    preceding_text: str
    """The text before the current word."""
    prefix: str
    """The typed part of the current word."""


@dataclass
class _ScoringTask:
    """A queued `request_scores` call. It implements `TimerHandle`, so callers can cancel it."""

    unsent_requests: list[ScoringRequest] | None
    """None once the first pass has been sent."""
    on_scores: Callable[[list[Floats]], object]
    is_cancelled: bool = False

    def cancel(self) -> None:
        self.is_cancelled = True


class NeuralModelClient:
    """A `DistributionProvider` that reads from a cache and sends cache misses to the worker.

    At most one request is in flight. Distribution requests have priority over scoring requests.
    """

    def __init__(
        self,
        installed_model: InstalledModel,
        ngram_model_path: Path,
        loop: EventLoop,
        has_smaller_model: bool = False,
    ) -> None:
        """Start the worker. `has_smaller_model` selects the stricter latency limit."""
        self.model_spec = installed_model.spec
        self._has_smaller_model = has_smaller_model
        self.model_loaded = CallbackSignal[[]]()
        self.distribution_updated = CallbackSignal[[]]()
        """Emitted only for a response to a query that is still pending."""
        self.latency_exceeded = CallbackSignal[[]]()
        """Emitted when the median latency of distribution requests is above its limit."""
        self.failed = CallbackSignal[ForewordError]()
        """Emitted after the client has closed itself."""
        self._loop = loop
        self._distribution_cache: DistributionCache | None = None
        """The distribution cache. None until the model is loaded, and after `close`."""
        self._pending_queries: list[_DistributionQuery] = []
        self._scoring_queue: deque[_ScoringTask] = deque()
        self._in_flight_request: InferenceRequest | _ScoringTask | None = None
        self._request_start_time = 0.0
        self._last_preceding_text = ""
        self._latencies: deque[float] = deque(maxlen=_LATENCY_SAMPLE_COUNT)
        self._is_open = True
        self._watchdog = Timer(loop, self._kill_unresponsive_worker)
        self.worker = WorkerProcess(
            "Neural model", serve_requests, installed_model, ngram_model_path
        )
        post_message = partial(loop.call_soon_threadsafe, self._on_message)
        exit_error = NeuralModelError("Deep context's process ended; it may lack memory.")
        self.worker.start_listener(post_message, on_exit=partial(post_message, exit_error))
        self._watchdog.start(_RESPONSE_TIMEOUT_SECONDS)

    def get_distribution(self, preceding_text: str, prefix: str = "") -> WordDistribution | None:
        """Return the cached distribution or None, and queue a query if it is missing or coarse."""
        query = _DistributionQuery(preceding_text[-MAX_NEURAL_CONTEXT_CHARS:], prefix)
        lookup = (
            self._distribution_cache.find_distribution(*query) if self._distribution_cache else None
        )
        if (lookup is None or lookup.next_request) and query not in self._pending_queries:
            self._pending_queries.append(query)
            self._send_next_request()
        return lookup.distribution if lookup else None

    def request_scores(
        self, requests: Sequence[ScoringRequest], on_scores: Callable[[list[Floats]], object]
    ) -> TimerHandle:
        """Queue `requests` for scoring, and return a handle that cancels them.

        `on_scores` receives one array of log-probabilities per request. It is never called after
        `close`. Tasks run in FIFO order, while no distribution request is pending.
        """
        picklable_requests = [
            ScoringRequest(preceding_text, tuple(continuations))
            for preceding_text, continuations in requests
        ]
        task = _ScoringTask(picklable_requests, on_scores)
        self._scoring_queue.append(task)
        self._send_next_request()
        return task

    def clear_pending_requests(self) -> None:
        """Discard the distribution queries. An in-flight response is cached without a signal."""
        self._pending_queries.clear()

    @property
    def is_idle(self) -> bool:
        """Whether the model is loaded and no request is in flight."""
        return self._distribution_cache is not None and self._in_flight_request is None

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._watchdog.stop()
            self.worker.close()
            self._distribution_cache = None
            self._scoring_queue.clear()

    def _send_next_request(self) -> None:
        if not (self._is_open and self.is_idle):
            return
        while self._scoring_queue and self._scoring_queue[0].is_cancelled:
            self._scoring_queue.popleft()
        if request := self._find_next_inference_request():
            self._in_flight_request = request
            self._request_start_time = self._loop.time()
            self._send_request(request)
        elif self._scoring_queue:
            task = self._scoring_queue[0]
            self._in_flight_request = task
            self._send_request(ScoringPassRequest(task.unsent_requests))
            task.unsent_requests = None

    def _find_next_inference_request(self) -> InferenceRequest | None:
        """Return the request for the oldest unresolved query, and discard the resolved ones."""
        while self._distribution_cache and self._pending_queries:
            if request := self._distribution_cache.find_distribution(
                *self._pending_queries[0]
            ).next_request:
                return request
            del self._pending_queries[0]
        return None

    def _send_request(self, request: InferenceRequest | ScoringPassRequest) -> None:
        self._watchdog.start(_RESPONSE_TIMEOUT_SECONDS)
        self.worker.send_message(request)

    def _on_message(
        self,
        message: NeuralVocabulary
        | CoarseDistribution
        | DistributionUpdate
        | ScoringPassResponse
        | ForewordError
        | None,
    ) -> None:
        if not self._is_open:
            return
        self._watchdog.stop()
        if isinstance(message, ForewordError):
            self._close_with_error(message)
        elif isinstance(message, NeuralVocabulary):
            self._distribution_cache = DistributionCache(message)
            self.model_loaded.emit()
        elif isinstance(message, ScoringPassResponse):
            self._on_scoring_response(message.scores)
        elif self._distribution_cache and isinstance(
            request := self._in_flight_request, InferenceRequest
        ):
            self._in_flight_request = None
            self._distribution_cache.add_response(request, message)
            self._on_inference_response(request, has_update=message is not None)
        self._send_next_request()

    def _on_scoring_response(self, scores: list[Floats] | None) -> None:
        """Handle the result of one scoring pass. `scores` is None if more passes are needed."""
        self._in_flight_request = None
        if scores is not None:
            task = self._scoring_queue.popleft()
            if not task.is_cancelled:
                task.on_scores(scores)

    def _on_inference_response(self, request: InferenceRequest, has_update: bool) -> None:
        if request.prefix is None:
            self._record_latency(request.preceding_text)
            if self._is_too_slow():
                self.latency_exceeded.emit()
                return
        if has_update and any(
            query.preceding_text == request.preceding_text for query in self._pending_queries
        ):
            self._send_next_request()  # Send first, so that inference overlaps with ranking.
            self.distribution_updated.emit()

    def _record_latency(self, preceding_text: str) -> None:
        # A cursor jump re-encodes the whole context window, so its latency is not sampled.
        anchor = self._last_preceding_text[-_ANCHOR_CHARS:]
        if anchor in preceding_text[-_ANCHOR_CHARS - _MAX_APPENDED_CHARS :]:
            self._latencies.append(self._loop.time() - self._request_start_time)
        self._last_preceding_text = preceding_text

    def _is_too_slow(self) -> bool:
        limit_seconds = (
            _STRICT_MAX_LATENCY_SECONDS if self._has_smaller_model else _MAX_LATENCY_SECONDS
        )
        is_sample_complete = len(self._latencies) == self._latencies.maxlen
        return is_sample_complete and statistics.median(self._latencies) > limit_seconds

    def _kill_unresponsive_worker(self) -> None:
        self.worker.kill_after_timeout(f"no reply in {_RESPONSE_TIMEOUT_SECONDS} s")
        self._close_with_error(
            InferenceTooSlowError("This computer cannot run deep context as fast as you type.")
        )

    def _close_with_error(self, error: ForewordError) -> None:
        self.close()
        self.failed.emit(error)
