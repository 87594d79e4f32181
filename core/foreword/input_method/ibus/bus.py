"""Connects to the IBus daemon over D-Bus, and serializes IBus objects."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.errors import AuthError, InvalidAddressError

from foreword.errors import ForewordError
from foreword.input_method.ibus.clients import IBusVersion
from foreword.version import __version__

ENGINE_NAME = "foreword"
IBUS_INTERFACE = "org.freedesktop.IBus"
IBUS_PATH = "/org/freedesktop/IBus"
DBUS_INTERFACE = "org.freedesktop.DBus"
PROPERTIES_INTERFACE = "org.freedesktop.DBus.Properties"
_DBUS_PATH = "/org/freedesktop/DBus"
_CALL_TIMEOUT_SECONDS = 5
_ORIENTATION_VERTICAL = 1
_NOT_RUNNING_MESSAGE = (
    "Chips in other programs need IBus, which is not running. Install your system's ibus package, "
    "choose it as your input method (on Debian and Ubuntu: im-config -n ibus), and log in again."
)


class IBusError(ForewordError):
    """The IBus daemon is unreachable, or returned an error reply."""


async def connect_bus() -> MessageBus:
    """Return a connection to the IBus daemon. Raises IBusError if the daemon is not running."""
    with suppress(OSError, AuthError, InvalidAddressError, subprocess.SubprocessError, EOFError):
        if (address := _get_bus_address()).startswith("unix:"):
            return await asyncio.wait_for(MessageBus(address).connect(), _CALL_TIMEOUT_SECONDS)
    raise IBusError(_NOT_RUNNING_MESSAGE)


async def call_method(
    bus: MessageBus,
    member: str,
    signature: str = "",
    *body: object,
    interface: str = IBUS_INTERFACE,
) -> list[Any]:
    """Call the daemon's D-Bus method `member`, and return the reply body or raise IBusError."""
    is_bus_method = interface == DBUS_INTERFACE
    destination = DBUS_INTERFACE if is_bus_method else IBUS_INTERFACE
    path = _DBUS_PATH if is_bus_method else IBUS_PATH
    message = Message(destination, path, interface, member, signature=signature, body=list(body))
    try:
        reply = await asyncio.wait_for(bus.call(message), _CALL_TIMEOUT_SECONDS)
    except (OSError, EOFError) as error:
        raise IBusError("IBus does not answer. Try: ibus restart") from error
    if reply.message_type is MessageType.ERROR:
        raise IBusError(f"IBus refused: {reply.body[0] if reply.body else reply.error_name}")
    return reply.body


async def get_global_engine(bus: MessageBus) -> str:
    """Return the name of the active IBus engine, or an empty string if there is none."""
    with suppress(IBusError):  # The daemon returns an error reply if no engine is active.
        (engine,) = await call_method(
            bus, "Get", "ss", IBUS_INTERFACE, "GlobalEngine", interface=PROPERTIES_INTERFACE
        )
        _type_name, _attachments, name, *_ = engine.value.value
        return str(name)
    return ""


def is_relay_active() -> bool:
    """Return whether Foreword is the active IBus engine.

    Raises IBusError, with setup instructions, if IBus is not running.
    """

    async def query_engine_name() -> str:
        bus = await connect_bus()
        try:
            return await get_global_engine(bus)
        finally:
            bus.disconnect()
            await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]

    return asyncio.run(query_engine_name()) == ENGINE_NAME


def create_component() -> Variant:
    """Return the IBusComponent that the relay registers at run time, so no file is installed."""
    description = "Word prediction"
    layout = "default"  # This value preserves the user's keyboard layout.
    rank = 0
    # The empty strings are optional metadata, such as the language, license, author and icon.
    engine_fields = [ENGINE_NAME, "Foreword", description, *[""] * 4, layout, rank, *[""] * 8]
    engine = _create_ibus_object("IBusEngineDesc", "ssssssssussssssss", *engine_fields)
    component_fields = [f"{IBUS_INTERFACE}.Foreword", description, __version__, *[""] * 5]
    return _create_ibus_object("IBusComponent", "ssssssssavav", *component_fields, [], [engine])


def create_ibus_text(text: str) -> Variant:
    attributes = _create_ibus_object("IBusAttrList", "av", [])
    return _create_ibus_object("IBusText", "sv", text, attributes)


def create_lookup_table(rows: Sequence[tuple[str, str]], best_index: int | None) -> Variant:
    """Return an IBusLookupTable for `rows` of (key label, word), with row `best_index` selected.

    An empty label is sent as a space, because GNOME would replace it with the row number.
    """
    words = [create_ibus_text(word) for _, word in rows]
    labels = [create_ibus_text(label or " ") for label, _ in rows]
    page_size = len(rows)
    cursor_index = best_index or 0
    is_cursor_visible = best_index is not None
    wraps_around = False
    options = page_size, cursor_index, is_cursor_visible, wraps_around, _ORIENTATION_VERTICAL
    return _create_ibus_object("IBusLookupTable", "uubbiavav", *options, words, labels)


def _create_ibus_object(type_name: str, signature: str, *fields: object) -> Variant:
    """Return a serialized IBus object: its `type_name`, no attachments, and then `fields`."""
    return Variant(f"(sa{{sv}}{signature})", (type_name, {}, *fields))


def get_ibus_version() -> IBusVersion:
    """Return the installed version, which D-Bus does not expose, or () if it is unknown."""
    with suppress(OSError, subprocess.SubprocessError):
        return tuple(map(int, re.findall(r"\d+", _run_ibus_command("version"))[:3]))
    return ()


def _get_bus_address() -> str:
    return os.environ.get("IBUS_ADDRESS") or _run_ibus_command("address")


def _run_ibus_command(command: str) -> str:
    """Return the output of `ibus command`, or an empty string if `ibus` is not installed."""
    if not (executable := shutil.which("ibus")):
        return ""
    environment = dict(os.environ)
    if getattr(sys, "frozen", False):  # System executables must not load the bundled libraries.
        environment["LD_LIBRARY_PATH"] = environment.get("LD_LIBRARY_PATH_ORIG", "")
    return subprocess.run(
        [executable, command],
        capture_output=True,
        text=True,
        env=environment,
        timeout=_CALL_TIMEOUT_SECONDS,
    ).stdout.strip()
