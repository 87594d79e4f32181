"""Runs the relay process, and restarts it after an exit, a hang or an IBus restart."""

from collections.abc import Callable
from functools import partial

from foreword.concurrency.event_loop import CallbackSignal, Timer
from foreword.concurrency.worker_process import PipeEndpoint, WorkerProcess
from foreword.engine.engine import Engine
from foreword.errors import ForewordError
from foreword.input_method.key_bindings import resolve_key_bindings
from foreword.input_method.protocol import HEARTBEAT, InputState, RelayConfig
from foreword.input_method.server import CandidateServer

RelayEntryPoint = Callable[[PipeEndpoint, RelayConfig], None]

_HEARTBEAT_INTERVAL_SECONDS = 0.5
_HEARTBEAT_TIMEOUT_TICKS = 3
_STARTUP_TIMEOUT_TICKS = 60
_EXIT_TIMEOUT_SECONDS = 2
_MAX_RESTART_DELAY_SECONDS = 30


class RelaySupervisor:
    """Runs `entry_point` in a worker process, and connects that process to a CandidateServer."""

    def __init__(
        self,
        engine: Engine,
        entry_point: RelayEntryPoint,
        uses_lookup_table: bool,
        has_local_focus: Callable[[], bool],
    ) -> None:
        self.changed = CallbackSignal[[]]()
        """Emitted when `is_ready`, `is_paused`, `error_message` or `limitation` changes."""
        self.is_ready = False
        self.is_paused = False
        self.error_message = ""
        self.limitation = ""
        """The last `InputField.limitation`, retained after focus-out for the settings dialog."""
        self.candidate_server = CandidateServer(engine, self._send_message, has_local_focus)
        self._engine = engine
        self._entry_point = entry_point
        self._uses_lookup_table = uses_lookup_table
        self._worker: WorkerProcess | None = None
        self._config = self._create_config()
        self._ticks_until_timeout = 0
        self._restart_delay_seconds = _HEARTBEAT_INTERVAL_SECONDS
        self._timer = Timer(engine.loop, self._check_relay)
        engine.settings.changed.connect(self._sync_config)
        self._check_relay()

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        self._sync_config()
        self.changed.emit()

    def close(self) -> None:
        self._engine.settings.changed.disconnect(self._sync_config)
        self._timer.stop()
        if self._worker:
            self._worker.request_exit()
        self._stop_relay(_EXIT_TIMEOUT_SECONDS)

    def _create_config(self) -> RelayConfig:
        values = self._engine.settings.values
        return RelayConfig(
            key_bindings=resolve_key_bindings(values.input_method_key_bindings),
            excluded_applications=tuple(values.excluded_applications),
            is_learning_enabled=values.learning_enabled and values.input_method_learning,
            uses_lookup_table=self._uses_lookup_table,
            is_paused=self.is_paused,
        )

    def _sync_config(self) -> None:
        if (config := self._create_config()) != self._config:
            self._config = config
            self._send_message(config)

    def _check_relay(self) -> None:
        """Start the relay, kill it after a timeout, or send it a heartbeat.

        The timeout counts timer ticks instead of seconds, because the stalled process may be the
        main process.
        """
        self._timer.start(_HEARTBEAT_INTERVAL_SECONDS)
        self._ticks_until_timeout -= 1
        if not self._worker:
            self._start_relay()
        elif self._ticks_until_timeout < 0:
            # Killing the relay releases its pending key events to the application.
            self._worker.kill_after_timeout("no heartbeat")
        elif self.is_ready:
            self._send_message(HEARTBEAT)

    def _start_relay(self) -> None:
        self._config = self._create_config()
        self._worker = WorkerProcess("Input method relay", self._entry_point, self._config)
        self._ticks_until_timeout = _STARTUP_TIMEOUT_TICKS
        dispatch = partial(self._engine.loop.call_soon_threadsafe, self._on_message, self._worker)
        self._worker.start_listener(dispatch, on_exit=partial(dispatch, None))

    def _stop_relay(self, timeout_seconds: float) -> None:
        if worker := self._worker:
            self._worker = None
            worker.close(timeout_seconds)
        self.is_ready = False
        self.candidate_server.reset_state()

    def _send_message(self, message: object) -> None:
        if self._worker:
            self._worker.send_message(message)

    def _get_status(self) -> tuple[bool, bool, str, str]:
        """Return the attribute values whose changes emit `changed`."""
        return self.is_ready, self.is_paused, self.error_message, self.limitation

    def _on_message(self, worker: WorkerProcess, message: object) -> None:
        if worker is not self._worker:
            return
        previous_status = self._get_status()
        self._ticks_until_timeout = _HEARTBEAT_TIMEOUT_TICKS
        if isinstance(message, InputState):
            if message.is_paused != self.candidate_server.input_state.is_paused:
                self.is_paused = message.is_paused
                self._config = self._config._replace(is_paused=self.is_paused)
            self.limitation = message.limitation or self.limitation
            self.candidate_server.handle_input_state(message)
        elif isinstance(message, ForewordError):
            self.error_message = str(message)
        elif message == HEARTBEAT:
            self.is_ready = True
            self.error_message = ""
            self._restart_delay_seconds = _HEARTBEAT_INTERVAL_SECONDS
        else:  # The relay has exited, so schedule a restart with exponential backoff.
            self._stop_relay(timeout_seconds=0)
            self._timer.start(self._restart_delay_seconds)
            self._restart_delay_seconds = min(
                2 * self._restart_delay_seconds, _MAX_RESTART_DELAY_SECONDS
            )
        if self._get_status() != previous_status:
            self.changed.emit()
