"""The relay process on Linux, which is the active IBus engine until the main process exits."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from foreword.errors import ForewordError
from foreword.input_method.ibus.bus import (
    DBUS_INTERFACE,
    ENGINE_NAME,
    IBUS_INTERFACE,
    IBusError,
    call_method,
    connect_bus,
    create_component,
    get_global_engine,
    get_ibus_version,
)
from foreword.input_method.ibus.engine import IBusEngine
from foreword.input_method.protocol import RelayConfig

assert sys.platform != "win32"

_LAYOUT_ENGINE_PREFIX = "xkb:"
_ENGINE_SWITCH_DELAY_SECONDS = 0.3
_FLUSH_DELAY_SECONDS = 0.001
"""Delay before the input state is sent, so that the key reaches the application first."""


def run_relay(pipe: Connection, config: RelayConfig) -> None:
    """Run the relay until `pipe` closes. A ForewordError is sent to the main process."""
    import resource

    os.setsid()  # Ctrl+Z in the main process's terminal must not suspend keyboard input.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    logging.disable()  # dbus-fast would log a failed message, including the user's text.
    with suppress(EOFError, OSError):
        try:
            asyncio.run(_IBusRelay(pipe).serve_requests(config))
        except ForewordError as error:
            pipe.send(error)


async def _restore_engine(engine_name: str) -> None:
    """Activate `engine_name` on a new connection.

    Call it after disconnecting, because IBus clears the active engine when it unregisters the
    relay's component.
    """
    if engine_name not in ("", ENGINE_NAME):
        await asyncio.sleep(_ENGINE_SWITCH_DELAY_SECONDS)
        await call_method(await connect_bus(), "SetGlobalEngine", "s", engine_name)


class _IBusRelay:
    """Connects an IBusEngine to the IBus daemon, the X server and the main process's `pipe`."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._engine_changes: asyncio.Queue[str | None] = asyncio.Queue()
        """The name of each engine that becomes active. None requests shutdown."""

    async def serve_requests(self, config: RelayConfig) -> None:
        """Register and activate the engine, run until shutdown, then restore the user's engine."""
        bus = await connect_bus()
        loop = asyncio.get_running_loop()
        self._engine = engine = IBusEngine(bus.send, self._pipe, config, loop, get_ibus_version())
        bus.add_message_handler(self._on_message)
        disconnection = asyncio.ensure_future(
            bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
        )
        disconnection.add_done_callback(lambda _: self._request_shutdown())
        loop.add_signal_handler(signal.SIGTERM, self._request_shutdown)
        loop.add_reader(self._pipe, self._run_callback, engine.engine_client.read_messages)
        if engine.x11:
            loop.add_reader(engine.x11, self._run_callback, engine.x11.process_events)
        gc.freeze()
        previous_name = await get_global_engine(bus)
        match_rule = f"type='signal',interface='{IBUS_INTERFACE}',member='GlobalEngineChanged'"
        await call_method(bus, "AddMatch", "s", match_rule, interface=DBUS_INTERFACE)
        await call_method(bus, "RegisterComponent", "v", create_component())
        await call_method(bus, "SetGlobalEngine", "s", ENGINE_NAME)
        engine.engine_client.send_heartbeat()
        previous_name = await self._monitor_engine_changes(bus, previous_name)
        with suppress(IBusError):
            if bus.connected:
                active_name = await get_global_engine(bus)
                bus.disconnect()
                await _restore_engine(previous_name if active_name == ENGINE_NAME else active_name)

    async def _monitor_engine_changes(self, bus: MessageBus, previous_name: str) -> str:
        """Reactivate the engine after each keyboard layout change, until shutdown.

        Another input method, such as Pinyin, stays active. Returns the name of the last layout
        engine that the user selected, or else `previous_name`.
        """
        while (name := await self._engine_changes.get()) is not None:
            if name.startswith(_LAYOUT_ENGINE_PREFIX):
                previous_name = name
                await asyncio.sleep(_ENGINE_SWITCH_DELAY_SECONDS)
                if await get_global_engine(bus) == name:
                    await call_method(bus, "SetGlobalEngine", "s", ENGINE_NAME)
        return previous_name

    def _on_message(self, message: Message) -> Message | None:
        if message.message_type is MessageType.SIGNAL and message.member == "GlobalEngineChanged":
            self._engine_changes.put_nowait(message.body[0])
        try:
            asyncio.get_running_loop().call_later(
                _FLUSH_DELAY_SECONDS, self._run_callback, self._engine.engine_client.flush_state
            )
            return self._engine.handle_message(message)
        except Exception:
            # IBus forwards the key after an error reply, and the supervisor restarts the relay.
            self._request_shutdown()
            return Message.new_error(message, "org.freedesktop.DBus.Error.Failed", "Foreword")

    def _run_callback(self, callback: Callable[[], None]) -> None:
        try:
            callback()
        except Exception:  # The main process or the X server has disconnected.
            self._request_shutdown()

    def _request_shutdown(self) -> None:
        asyncio.get_running_loop().remove_reader(self._pipe)
        self._engine_changes.put_nowait(None)
