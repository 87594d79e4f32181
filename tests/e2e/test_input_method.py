"""End-to-end tests of the input method, with real applications and a real ibus-daemon."""

import signal
import sys
import time

import psutil
import pytest

if sys.platform != "linux":
    pytest.skip("IBus is for Linux", allow_module_level=True)

from foreword.input_method.ibus.bus import get_ibus_version
from support import target_applications
from support.ibus import start_linux_desktop
from support.ibus_driver import IBusMonitor, X11InputInjector, start_instrumented_app
from support.processes import FOREWORD_COMMAND
from support.typing_simulator import TypingSimulator
from support.xvfb import wait_until

pytestmark = pytest.mark.second_tier


@pytest.fixture
def empty_desktop():
    """Yield a LinuxDesktop without a window manager, IBus or Foreword."""
    with start_linux_desktop() as desktop:
        yield desktop


@pytest.fixture
def desktop(empty_desktop):
    """Return a LinuxDesktop that runs Openbox, IBus and the input method, with learning enabled."""
    empty_desktop.enable_learning()
    empty_desktop.start_process("openbox")
    empty_desktop.start_ibus()
    empty_desktop.candidate_log = start_instrumented_app(empty_desktop)
    empty_desktop.main_process = empty_desktop.candidate_log.process
    return empty_desktop


def type_and_wait_for_candidate(desktop, text, expected_word):
    """Type `text`, and wait until `expected_word` is displayed.

    The last key is released immediately, so no later key event makes a browser report it.
    """
    desktop.type_text(text[:-1], delay=150)
    desktop.type_text(text[-1], delay=0)
    time.sleep(0.7)
    wait_until(lambda: expected_word in desktop.candidate_log.candidate_keys)


@pytest.mark.parametrize(
    "launch_form",
    [
        target_applications.launch_gtk4_form,
        target_applications.launch_qt_form,
        target_applications.launch_chromium,
    ],
)
def test_form_accepts_commits_and_tab_and_its_password_is_not_stored(desktop, launch_form):
    monitor = IBusMonitor(desktop)
    form = launch_form(desktop)
    text = "Thank you for your message, which helped.\n"
    simulator = TypingSimulator(
        X11InputInjector(desktop),
        desktop.candidate_log,
        lambda: monitor.caret_rect,
        typo_interval=2,
    )
    simulator.type_text(text)
    wait_until(lambda: form.text == text, 5)
    assert simulator.commit_count and simulator.typo_count and simulator.click_count
    type_and_wait_for_candidate(desktop, "So becuase", "because")
    desktop.click_at(*desktop.candidate_log.get_chip_center("because"))
    wait_until(lambda: form.text == text + "So because ", 5)
    desktop.type_text("1\t")
    desktop.type_text("We met Zorblat. ")
    assert not desktop.has_candidate_window
    desktop.type_text("\tAda")
    wait_until(lambda: form.read_fields() == [text + "So because 1", "We met Zorblat. ", "Ada"])
    desktop.main_process.terminate()
    desktop.main_process.wait(30)
    stored_bytes = desktop.read_written_bytes()
    assert b"message" in stored_bytes
    assert b"zorb" not in stored_bytes and b"we met" not in stored_bytes


def test_commit_key_deletes_nothing_after_a_click_that_the_browser_does_not_report(desktop):
    monitor = IBusMonitor(desktop)
    form = target_applications.launch_chromium(desktop)
    type_and_wait_for_candidate(desktop, "Keep all this becuase", "because")
    caret_x, caret_y, _width, _height = monitor.caret_rect
    desktop.click_at(caret_x - 100, caret_y + 8)
    wait_until(lambda: not desktop.has_candidate_window)
    desktop.screen.press_keys("ctrl+space", "ctrl+End", "x")
    wait_until(lambda: form.text.endswith("x"))
    assert form.text == "Keep all this becuasex"


def test_commit_inserts_exactly_one_space_in_chromium(desktop):
    form = target_applications.launch_chromium(desktop)

    def press_key_and_expect_text(key, expected):
        desktop.screen.press_keys(key)
        wait_until(lambda: form.text == expected, 5)
        wait_until(lambda: desktop.has_candidate_window)

    def find_second_candidate():
        candidate_keys = desktop.candidate_log.candidate_keys
        return {key: word for word, key in candidate_keys.items()}.get("Alt+2")

    type_and_wait_for_candidate(desktop, "So because", "because")
    press_key_and_expect_text("ctrl+space", "So because ")  # This commits a single character.
    desktop.type_text("Tom.\r", delay=150)  # xdotool maps "\n" to Linefeed, and "\r" to Return.
    time.sleep(0.7)
    word = wait_until(find_second_candidate)
    press_key_and_expect_text("alt+2", f"So because Tom.\n{word} ")
    press_key_and_expect_text("comma", f"So because Tom.\n{word}, ")
    desktop.screen.press_keys("ctrl+Home", "ctrl+Right")
    type_and_wait_for_candidate(desktop, " someth", "something")
    press_key_and_expect_text("ctrl+space", f"So something because Tom.\n{word}, ")
    press_key_and_expect_text("x", f"So something x because Tom.\n{word}, ")


def test_auto_repeat_does_not_commit_another_candidate_in_qt(desktop):
    form = target_applications.launch_qt_form(desktop)
    type_and_wait_for_candidate(desktop, "So becau", "because")
    desktop.screen.run_xdotool(
        "keydown", "ctrl+space", "sleep", "1.5", "keyup", "space", "keyup", "ctrl"
    )
    desktop.type_text("1")
    wait_until(lambda: form.text.endswith("1"))
    assert form.text == "So because 1"


def test_key_order_is_preserved_in_a_suspended_gtk4_application(desktop):
    form = target_applications.launch_gtk4_form(desktop)
    text = "The keys keep their order."
    type_and_wait_for_candidate(desktop, "So becau", "because")
    form.process.send_signal(signal.SIGSTOP)
    desktop.type_text(f"se. {text}", delay=10)
    form.process.send_signal(signal.SIGCONT)
    wait_until(lambda: len(form.text) == len(f"So because. {text}"))
    assert form.text == f"So because. {text}"


def test_candidates_are_disabled_in_a_terminal(desktop):
    desktop.start_process("xterm", "-T", "Shell", "-e", "sh -c 'cat > typed'")
    desktop.screen.focus_window("^Shell$")
    desktop.type_text("We met Zorblat\nand th")
    assert not desktop.has_candidate_window
    desktop.type_text("\n")
    wait_until(lambda: (desktop.directory / "typed").read_text() == "We met Zorblat\nand th\n")
    assert "Zorb" not in (desktop.directory / "painted").read_text()


def test_keyboard_layout_is_preserved_and_keys_are_delivered_after_a_hang_or_crash(desktop):
    desktop.run_command("setxkbmap", "de", "-option", "compose:menu")
    form = target_applications.launch_gtk3_form(desktop)
    type_and_wait_for_candidate(desktop, "So becau", "because")
    # On the German layout, these X11 keycodes are z, ö, dead acute, e, Compose, o and c.
    desktop.screen.press_keys("29", "47", "21", "26", "135", "32", "54")
    wait_until(lambda: form.text == "So becauzöé©", 5)
    child_processes = psutil.Process(desktop.main_process.pid).children()
    (relay_process,) = (child for child in child_processes if "fork" in child.cmdline()[-1])
    for suspended_process, letter in ((desktop.main_process, "a"), (relay_process, "b")):
        suspended_process.send_signal(signal.SIGSTOP)
        desktop.type_text(letter)
        wait_until(lambda letter=letter: form.text.endswith(letter), 10)
        desktop.main_process.send_signal(signal.SIGCONT)
    wait_until(lambda: desktop.active_engine == "foreword")
    desktop.main_process.kill()
    wait_until(lambda: desktop.active_engine != "foreword")
    desktop.type_text("c")
    wait_until(lambda: form.text == "So becauzöé©abc")


def test_installed_ibus_version_is_parsed():
    version = get_ibus_version()
    assert len(version) == 3 and version >= (1, 5, 0)


def test_everywhere_command_enables_and_disables_the_input_method(empty_desktop):
    def run_everywhere_command(argument):
        return empty_desktop.run_command(*FOREWORD_COMMAND, "everywhere", argument)

    entry_path = empty_desktop.directory / ".config" / "autostart" / "foreword-everywhere.desktop"
    result_without_ibus = run_everywhere_command("on")
    assert result_without_ibus.returncode == 1 and "im-config" in result_without_ibus.stderr
    assert not entry_path.exists() and not empty_desktop.home_directory.exists()
    empty_desktop.start_ibus()
    empty_desktop.run_command("ibus", "engine", "xkb:us::eng")
    editor_process = empty_desktop.start_process(*FOREWORD_COMMAND, "--no-wizard")
    wait_until(lambda: empty_desktop.screen.find_windows("Untitled"))
    assert "are on, and start at log-in" in run_everywhere_command("on").stdout
    assert empty_desktop.active_engine == "foreword" and entry_path.exists()
    assert "are off" in run_everywhere_command("off").stdout
    wait_until(lambda: empty_desktop.active_engine == "xkb:us::eng")
    assert not entry_path.exists() and editor_process.poll() is None
