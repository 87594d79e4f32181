"""End-to-end tests with a real keyboard hook. They control the keyboard and the mouse pointer."""

import re
import time

import psutil
import pytest

from support.platforms import IS_WINDOWS
from support.processes import FOREWORD_COMMAND
from support.typing_simulator import TypingSimulator
from support.xvfb import wait_until

if IS_WINDOWS:
    import winreg

    from foreword.input_method.backend import is_relay_active
    from foreword.input_method.windows import autostart
    from foreword.input_method.windows.focus import FocusedFieldReader
    from foreword.input_method.windows.keyboard_hook import KeyboardHook
    from support.windows import (
        get_caret_rect,
        get_focused_window,
        get_window_text,
        has_candidate_window,
        set_window_text,
        start_windows_desktop,
    )

pytestmark = pytest.mark.windows


@pytest.fixture
def empty_desktop():
    with start_windows_desktop() as windows_desktop:
        yield windows_desktop


@pytest.fixture
def desktop(empty_desktop):
    """Return a desktop on which the instrumented input method is running with learning enabled."""
    empty_desktop.enable_learning()
    empty_desktop.candidate_log = empty_desktop.start_instrumented_app()
    empty_desktop.foreword_process = psutil.Process(empty_desktop.candidate_log.process.pid)
    return empty_desktop


def type_text(desktop, text):
    for key in text:
        desktop.input_injector.press_key(key)
        time.sleep(0.05)


def type_and_wait_for_candidate(desktop, text, expected_word):
    type_text(desktop, text)
    wait_until(lambda: expected_word in desktop.candidate_log.candidate_keys)
    time.sleep(0.3)


def assert_window_text(window, expected_text):
    try:
        wait_until(lambda: get_window_text(window) == expected_text, 10)
    finally:
        assert get_window_text(window) == expected_text


@pytest.mark.parametrize("application_name", ["notepad", "wordpad"])
def test_candidates_are_committed_by_key_and_by_click(desktop, application_name):
    control = desktop.launch_application(application_name)
    text = "Thank you for your message, which helped.\n"
    simulator = TypingSimulator(
        desktop.input_injector, desktop.candidate_log, get_caret_rect, typo_interval=2
    )
    simulator.type_text(text)
    assert_window_text(control, text)
    assert simulator.commit_count and simulator.typo_count and simulator.click_count
    type_and_wait_for_candidate(desktop, "So becuase", "because")
    desktop.input_injector.click_at(*desktop.candidate_log.get_chip_center("because"))
    assert_window_text(control, text + "So because ")
    assert get_focused_window() == control


@pytest.mark.parametrize("application_name", ["notepad", "wordpad"])
def test_caret_offset_is_correct_in_long_text_with_surrogate_pairs(empty_desktop, application_name):
    control = empty_desktop.launch_application(application_name)
    set_window_text(control, "😀 A line of some length.\r\n" * 2800 + "😀 So bec")
    empty_desktop.input_injector.send_key_burst("Ctrl+End", "Left", "Left")
    reader = FocusedFieldReader(editor_pid=0, can_read_field=lambda _: True)

    def read_text_at_expected_caret():
        surrounding_text = reader.read_snapshot().surrounding_text
        return surrounding_text and surrounding_text.text_after == "ec" and surrounding_text

    assert wait_until(read_text_at_expected_caret).text_before.endswith("length.\n😀 So b")


def test_hook_reports_the_focused_window_class(empty_desktop):
    control = empty_desktop.launch_application("notepad")
    window, class_name = KeyboardHook().get_focused_window()
    assert window == control
    assert class_name in ("Edit", "RichEditD2DPT")


def test_key_order_is_preserved_around_a_commit(desktop):
    control = desktop.launch_application("notepad")
    injector = desktop.input_injector
    type_and_wait_for_candidate(desktop, "So becau", "because")
    injector.send_key_burst(*"\b\buase", "Ctrl+Space", *", I said becuase", "Ctrl+Space", *"\nYes")
    assert_window_text(control, "So because, I said because\nYes")
    type_and_wait_for_candidate(desktop, ", becuase", "because")
    injector.send_key_down("Ctrl")
    for _ in range(2):
        candidate_keys = desktop.candidate_log.candidate_keys
        best_word = next(word for word, key in candidate_keys.items() if key == "Ctrl+Space")
        expected_text = get_window_text(control).removesuffix("becuase") + best_word + " "
        injector.press_key("Space")
        assert_window_text(control, expected_text)
        time.sleep(0.5)
    injector.send_key_up("Ctrl")
    candidate_keys = desktop.candidate_log.candidate_keys
    word = next(word for word, key in candidate_keys.items() if key.startswith("Alt"))
    # "f" would open the File menu if the application saw Alt pressed and released alone.
    injector.send_key_burst(candidate_keys[word], *"few")
    assert_window_text(control, f"{expected_text}{word} few")


def test_password_fields_show_no_candidates_and_are_not_stored(desktop):
    multiline_control = desktop.launch_application("form")
    type_and_wait_for_candidate(desktop, "Thank you for the message. So becau", "because")
    for _ in range(3):
        type_text(desktop, "\tWe met Zorblat. ")
        assert get_focused_window() != multiline_control
        assert not has_candidate_window()
    type_and_wait_for_candidate(desktop, "\tAda becau", "because")
    assert_window_text(get_focused_window(), "Ada becau")
    desktop.input_injector.send_key_burst("Shift+\t", *"We met Zorblat. ", "\t", "End", *" be")
    assert_window_text(get_focused_window(), "Ada becau be")
    time.sleep(1)
    desktop.run_command(*FOREWORD_COMMAND, "--quit")
    desktop.foreword_process.wait(30)
    written_bytes = desktop.read_written_bytes()
    assert b"message" in written_bytes
    assert b"zorb" not in written_bytes
    assert b"we met" not in written_bytes


def test_commit_key_after_a_click_deletes_no_text(desktop):
    control = desktop.launch_application("notepad")
    type_and_wait_for_candidate(desktop, "Keep all this becuase", "because")
    x, y, *_ = get_caret_rect()
    desktop.input_injector.click_at(x - 100, y + 5)
    desktop.input_injector.send_key_burst("Ctrl+Space", "Ctrl+End", "x")
    wait_until(lambda: get_window_text(control).endswith("x"))
    # Ignore spaces, because a forwarded Ctrl+Space may insert one.
    assert get_window_text(control).replace(" ", "") == "Keepallthisbecuasex"


def test_pause_shortcut_toggles_candidates(desktop):
    control = desktop.launch_application("notepad")
    type_and_wait_for_candidate(desktop, "So becau", "because")
    desktop.input_injector.press_key("Ctrl+Alt+Space")
    type_text(desktop, "se Zorblat")
    assert not has_candidate_window()
    assert b"zorb" not in desktop.read_written_bytes()
    desktop.input_injector.press_key("Ctrl+Alt+Space")
    type_and_wait_for_candidate(desktop, " said somet", "something")
    assert_window_text(control, "So because Zorblat said somet")


def test_no_key_is_lost_when_the_editor_or_relay_hangs_or_exits(desktop):
    control = desktop.launch_application("notepad")
    type_and_wait_for_candidate(desktop, "So becau", "because")
    process_tree = [desktop.foreword_process, *desktop.foreword_process.children(recursive=True)]
    *_, relay_process = (process for process in process_tree if "fork" in process.cmdline()[-1])
    editor_pid = int(re.search(r"parent_pid=(\d+)", relay_process.cmdline()[-2])[1])
    editor_process = psutil.Process(editor_pid)
    editor_process.suspend()
    desktop.input_injector.send_key_burst("Ctrl+Space", *"abc")
    assert_window_text(control, "So becauabc")
    editor_process.resume()
    relay_process.suspend()
    desktop.input_injector.press_key("d")
    wait_until(lambda: not relay_process.is_running() and is_relay_active(), 60)
    type_and_wait_for_candidate(desktop, " becau", "because")
    editor_process.kill()
    desktop.input_injector.send_key_burst(*"efg")
    wait_until(lambda: not is_relay_active())
    desktop.input_injector.send_key_burst(*"hi")
    assert_window_text(control, "So becauabcd becauefghi")


def test_on_and_off_commands_toggle_the_relay_and_autostart(empty_desktop):
    def run_action(action):
        return empty_desktop.run_command(*FOREWORD_COMMAND, "everywhere", action).stdout

    if autostart.is_autostart_enabled():
        pytest.skip("the test would overwrite an existing autostart registry value")
    empty_desktop.add_cleanup(run_action, "off")
    assert "are on, and start at log-in" in run_action("on")
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, autostart.RUN_KEY) as key:
        command, _ = winreg.QueryValueEx(key, "Foreword")
    assert is_relay_active()
    assert "pythonw.exe" in command
    assert command.endswith(" everywhere")
    background_processes = [
        process
        for process in psutil.process_iter(["cmdline"])
        if (process.info["cmdline"] or [])[-1:] == ["everywhere"]
    ]
    assert "are off" in run_action("off")
    assert not (is_relay_active() or autostart.is_autostart_enabled())
    assert background_processes
    _, running_processes = psutil.wait_procs(background_processes, 20)
    assert not running_processes
