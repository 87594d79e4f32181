"""Pytest plugin that assigns each test to a tier.

The first tier needs only what `build/start.py --test` installs. A test is in the second tier if it
has the `second_tier` marker, or if one of its fixtures requests the `second_tier` fixture. Any
other test fails when it starts one of `SECOND_TIER_PROGRAMS` or resolves a remote host name.

PYTEST_DONT_REWRITE: conftest.py imports this module before pytest registers it.
"""

import os
import sys
from pathlib import PurePath

import pytest

from support.corpora import SAMPLE_ZIP

SECOND_TIER_PROGRAMS = {
    *("chromium", "firefox", "firefox-esr", "libreoffice", "soffice"),
    *("dbus-daemon", "ibus-daemon", "openbox", "xterm"),
    *("makensis", "micromamba", "wine", "wineserver"),
}
ENGLISH_MODEL_PARAMS = ["starter"]
"""Model fixture parameters. "sample" only repeats a test, so it is omitted without the corpus."""
if SAMPLE_ZIP.exists():
    ENGLISH_MODEL_PARAMS.append(pytest.param("sample", marks=pytest.mark.second_tier))

_LOOPBACK_HOSTS = {None, "localhost", "127.0.0.1", "::1"}
_is_first_tier_test_running = False


@pytest.fixture(scope="session")
def second_tier():
    """Request it from a fixture to move every test that uses that fixture to the second tier."""
    # `request.getfixturevalue` is invisible at collection time, so it adds no marker.
    _require_second_tier("a second-tier fixture")


def _require_second_tier(resource_name):
    if _is_first_tier_test_running:
        pytest.fail(f"A first-tier test needs {resource_name}: add @pytest.mark.second_tier.")


def _check_audit_event(event, arguments):
    """Fail a first-tier test on a forbidden `event`, before the audited call executes."""
    if event == "subprocess.Popen" and arguments[0]:
        program_name = PurePath(os.fsdecode(arguments[0])).name
        if program_name in SECOND_TIER_PROGRAMS:
            _require_second_tier(f"the program {program_name}")
    elif event == "socket.getaddrinfo" and arguments[0] not in _LOOPBACK_HOSTS:
        _require_second_tier(f"the host {arguments[0]}")


def pytest_configure():
    sys.addaudithook(_check_audit_event)


def pytest_itemcollected(item):
    if "second_tier" in item.fixturenames:
        item.add_marker("second_tier")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    global _is_first_tier_test_running
    _is_first_tier_test_running = not item.get_closest_marker("second_tier")
    try:
        return (yield)
    finally:
        _is_first_tier_test_running = False
