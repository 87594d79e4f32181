"""Tests of tier assignment, and of the packages that each tier installs."""

import subprocess
import sys

import pytest

import start


@pytest.mark.parametrize(
    ("arguments", "is_second_tier_included"), [([], False), (["--all"], True)], ids=["first", "all"]
)
def test_only_the_all_option_installs_and_selects_the_second_tier(
    monkeypatch, arguments, is_second_tier_included
):
    packages = []
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setattr(start, "PYTHON_VERSION", start.PINNED_VERSION)
    monkeypatch.setattr(start, "install_debian_packages", packages.extend)
    monkeypatch.setattr(start, "install_foreword", lambda _: None)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: command)
    command = start.main(["--test", *arguments, "-q"])
    assert command[1:3] == ["-m", "pytest"] and command[-1] == "-q" and "--all" not in command
    assert ("not second_tier" not in command) == is_second_tier_included
    assert "xvfb" in packages
    for name in ("wine", "libreoffice-writer", "chromium", "ibus"):
        assert (name in packages) == is_second_tier_included


@pytest.mark.parametrize(
    ("event", "arguments", "expected_message"),
    [
        ("subprocess.Popen", ("/usr/bin/soffice", [], None, None), "the program soffice"),
        ("socket.getaddrinfo", ("models.invalid", 443, 0, 0, 0), "the host models.invalid"),
    ],
)
def test_a_first_tier_test_fails_on_a_second_tier_resource(event, arguments, expected_message):
    """Only the audit event is raised: no process is started and no name is resolved."""
    with pytest.raises(pytest.fail.Exception, match=expected_message):
        sys.audit(event, *arguments)


@pytest.fixture
def indirect_second_tier(second_tier):
    pass


def test_a_fixture_moves_its_tests_to_the_second_tier(indirect_second_tier, request):
    assert request.node.get_closest_marker("second_tier")
    sys.audit("subprocess.Popen", "soffice", [], None, None)
