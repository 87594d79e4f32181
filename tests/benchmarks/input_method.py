"""Benchmarks of the input method in real applications, each with its own ibus-daemon.

They require the test dependencies, plus mousepad, libreoffice-gtk3, firefox-esr, xclip,
gnome-shell, onboard, ibus-typing-booster and hunspell-en-us. Foreword runs with its default
settings and model.
"""

import argparse
import asyncio
import itertools
import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from dbus_fast import Message
from dbus_fast.aio import MessageBus
from gnome import GnomeInputInjector

from foreword.analysis.table import format_cell
from foreword.input_method.ibus.bus import IBUS_INTERFACE, call_method, create_ibus_text
from foreword.input_method.ibus.keyboard import RELEASE_MASK
from support import target_applications
from support.ibus import start_linux_desktop
from support.ibus_driver import IBusMonitor, X11InputInjector, start_instrumented_app
from support.typing_simulator import (
    LETTER_TEXT,
    CandidateLog,
    TypingSimulator,
    compare_texts,
    compute_percentiles_ms,
)
from support.xvfb import wait_until

APPLICATION_NAMES = ("editor", "mousepad", "gtk4", "qt", "writer", "firefox", "chromium", "wayland")
_FORM_LAUNCHERS = {
    "editor": target_applications.attach_to_editor,
    "mousepad": target_applications.launch_mousepad,
    "gtk3": target_applications.launch_gtk3_form,
    "gtk4": target_applications.launch_gtk4_form,
    "qt": target_applications.launch_qt_form,
    "writer": target_applications.launch_libreoffice_writer,
    "firefox": target_applications.launch_firefox,
    "chromium": target_applications.launch_chromium,
}
_CLIENT_CAPABILITIES = 0b101001
"""IBus capability bits: preedit text, focus and surrounding text."""
_ONBOARD_ROW_ORIGINS = {
    "1234567890": (234, 668),
    "qwertyuiop": (272, 717),
    "asdfghjkl;'": (287, 765),
    "zxcvbnm,.": (325, 812),
}
_ONBOARD_KEY_POSITIONS = {
    **{
        key: (x + round(60.3 * column), y)
        for row, (x, y) in _ONBOARD_ROW_ORIGINS.items()
        for column, key in enumerate(row)
    },
    **dict.fromkeys((" ", "Space"), (560, 860)),
    "\b": (958, 668),
    "\n": (1015, 740),
    "Shift": (190, 812),
    "Ctrl": (190, 860),
    "Alt": (349, 860),
}


@contextmanager
def start_ibus_desktop():
    with start_linux_desktop() as desktop:
        desktop.start_process("openbox")
        desktop.start_ibus()
        yield desktop


def benchmark_applications(names):
    yield "program", "text is right", "saved %", "chips taken", "slips", "clicks back", "ms", "99th"
    for name in names or APPLICATION_NAMES:
        with (start_linux_desktop if name == "wayland" else start_ibus_desktop)() as desktop:
            injector = (
                GnomeInputInjector(desktop) if name == "wayland" else X11InputInjector(desktop)
            )
            monitor = IBusMonitor(desktop)
            if name == "editor":
                # A small font prevents the editor from scrolling.
                desktop.home_directory.mkdir()
                (desktop.home_directory / "settings.json").write_text(
                    '{"font_size": 9, "page_width": 140}'
                )
                candidate_source = CandidateLog(desktop, "--no-wizard")
                form = target_applications.attach_to_editor(desktop)
            elif name == "wayland":
                desktop.start_foreword()
                form = target_applications.launch_gtk3_wayland_form(desktop)
                candidate_source = monitor
            else:
                candidate_source = start_instrumented_app(desktop)
                form = _FORM_LAUNCHERS[name](desktop)
            time.sleep(3)
            simulator = TypingSimulator(
                injector, candidate_source, lambda monitor=monitor: monitor.caret_rect
            )
            savings_percent = simulator.type_text(LETTER_TEXT)
            counts = simulator.commit_count, simulator.typo_count, simulator.click_count
            yield (
                name,
                check_form_text(form, LETTER_TEXT),
                savings_percent,
                *counts,
                *compute_percentiles_ms(simulator.latency_seconds),
            )


class OnboardInputInjector(X11InputInjector):
    """Injects input only by clicking, on the Onboard on-screen keyboard or on a chip.

    Commits alternate between a chip click and the key binding, which a switch-access user needs.
    """

    def __init__(self, desktop, candidate_source):
        super().__init__(desktop)
        self._candidate_source = candidate_source
        self._key_binding_flags = itertools.cycle((True, False))
        geometry_options = "-x", "140", "-y", "640", "-s", "1000x250"
        desktop.start_process(
            "onboard", *geometry_options, "-l", "Compact", PYTHONPATH="", PATH="/usr/bin:/bin"
        )
        wait_until(lambda: desktop.screen.find_windows("^Onboard$"))

    def press_key(self, key):
        if len(key) > 1:
            key_names = key.split("+")
        else:
            key_names = ["Shift", key.lower()] if key.isupper() else [key.lower()]
        for key_name in key_names:
            start_time = time.perf_counter()
            self.click_at(*_ONBOARD_KEY_POSITIONS[key_name])
            time.sleep(0.35)  # Onboard treats a shorter interval as a double click.
        return start_time

    def commit_candidate(self, word, key):
        if "+" in key and next(self._key_binding_flags):
            return self.press_key(key)
        start_time = time.perf_counter()
        self.click_at(*self._candidate_source.get_chip_center(word))
        return start_time


def benchmark_onboard(names):
    yield "program", "text is right", "saved %", "chips taken", "slips"
    paragraph = LETTER_TEXT.splitlines(keepends=True)[0]
    for name in names or ("editor", "gtk3", "qt", "writer", "firefox", "chromium"):
        with start_ibus_desktop() as desktop:
            candidate_source = (
                CandidateLog(desktop, "--no-wizard")
                if name == "editor"
                else start_instrumented_app(desktop)
            )
            injector = OnboardInputInjector(desktop, candidate_source)
            form = _FORM_LAUNCHERS[name](desktop)
            time.sleep(3)
            simulator = TypingSimulator(injector, candidate_source, typo_interval=2)
            savings_percent = simulator.type_text(paragraph)
            yield (
                name,
                check_form_text(form, paragraph),
                savings_percent,
                simulator.commit_count,
                simulator.typo_count,
            )


def check_form_text(form, expected):
    time.sleep(1)
    # LibreOffice Writer's autocorrect replaces straight apostrophes with curly ones.
    return compare_texts(form.text.replace("’", "'"), expected)


def compare_with_typing_booster(names):
    """Type the same text into a GTK form with each input method.

    Latency ends when IBus receives the lookup table ("list"), or the window is painted ("bar").
    """
    yield "input method", "text is right", "saved %", "with Ctrl and Alt counted", "ms", "99th"
    text = "".join(LETTER_TEXT.splitlines(keepends=True)[: 2 if "short" in names else None])
    for name, display_mode in (
        ("foreword", "bar"),
        ("foreword", "list"),
        ("typing-booster", "list"),
    ):
        with start_ibus_desktop() as desktop:
            candidate_source = (
                start_instrumented_app(desktop) if display_mode == "bar" else IBusMonitor(desktop)
            )
            if (name, display_mode) == ("foreword", "list"):
                address = desktop.run_command("ibus", "address").stdout.strip()
                desktop.start_foreword(WAYLAND_DISPLAY="none", IBUS_ADDRESS=address)
            desktop.run_command("ibus", "engine", name)
            wait_until(lambda name=name: desktop.active_engine == name)
            form = target_applications.launch_gtk3_form(desktop)
            time.sleep(3)
            simulator = TypingSimulator(
                X11InputInjector(desktop), candidate_source, moves_auto_space=name == "foreword"
            )
            savings_percent = simulator.type_text(text)
            savings_with_modifiers = savings_percent - 100 * simulator.chord_count / len(text)
            yield (
                f"{name}, {display_mode}",
                check_form_text(form, text),
                savings_percent,
                savings_with_modifiers,
                *compute_percentiles_ms(simulator.latency_seconds),
            )


def benchmark_key_latency(_):
    """Measure the IBus round-trip time of ProcessKeyEvent for unhandled keys."""
    yield "input method", "median ms", "99th ms"
    with start_ibus_desktop() as desktop:
        address = desktop.run_command("ibus", "address").stdout.strip()
        desktop.run_command("ibus", "engine", "xkb:us::eng")
        yield (
            "IBus's plain keyboard",
            *compute_percentiles_ms(asyncio.run(_measure_round_trips(address))),
        )
        foreword_process = desktop.start_foreword()
        time.sleep(3)
        yield (
            "Foreword",
            *compute_percentiles_ms(asyncio.run(_measure_round_trips(address, desktop))),
        )
        foreword_process.send_signal(signal.SIGSTOP)
        yield (
            "Foreword, with its editor hung",
            *compute_percentiles_ms(asyncio.run(_measure_round_trips(address))),
        )


async def _measure_round_trips(address, desktop=None):
    """Return round-trip times in seconds. The client sends 20 keys per second, and its text."""
    bus = await MessageBus(address).connect()
    round_trip_seconds = []
    (path,) = await call_method(bus, "CreateInputContext", "s", "gtk3-im:benchmark")

    async def call_context_method(member, signature="", *body):
        interface = f"{IBUS_INTERFACE}.InputContext"
        await bus.call(
            Message(IBUS_INTERFACE, path, interface, member, signature=signature, body=list(body))
        )

    await call_context_method("SetCapabilities", "u", _CLIENT_CAPABILITIES)
    await call_context_method("FocusIn")
    await asyncio.sleep(0.5)
    text = LETTER_TEXT.replace("\n", " ")[:700]
    for char_count, key in enumerate(text, 1):
        start_time = time.perf_counter()
        await call_context_method("ProcessKeyEvent", "uuu", ord(key), 30, 0)
        round_trip_seconds.append(time.perf_counter() - start_time)
        await call_context_method(
            "SetSurroundingText", "vuu", create_ibus_text(text[:char_count]), char_count, char_count
        )
        await call_context_method(
            "SetCursorLocation", "iiii", 8 * (char_count % 80), 20 * (char_count // 80), 1, 20
        )
        await asyncio.sleep(0.025)
        await call_context_method("ProcessKeyEvent", "uuu", ord(key), 30, RELEASE_MASK)
        await asyncio.sleep(0.025)
    assert desktop is None or desktop.has_candidate_window
    bus.disconnect()
    return round_trip_seconds


def measure_key_order(names):
    """Count the lines that GTK 4 reorders at 30 ms per key, with a busy loop on every core.

    The engines alternate, so both get the same load. A second pass adds Backspace and Enter.
    """
    yield "input method", "keys", "lines", "scrambled"
    lines = [line[:60] for line in LETTER_TEXT.splitlines() if len(line) > 60]
    lines = list(itertools.islice(itertools.cycle(lines), int(names[0]) if names else 8))
    with start_ibus_desktop() as baseline_desktop, start_ibus_desktop() as foreword_desktop:
        baseline_desktop.run_command("ibus", "engine", "xkb:us::eng")
        foreword_desktop.start_foreword()
        sessions = {
            "IBus's plain keyboard": (
                baseline_desktop,
                target_applications.launch_gtk4_form(baseline_desktop),
            ),
            "Foreword": (foreword_desktop, target_applications.launch_gtk4_form(foreword_desktop)),
        }
        for _ in range(os.process_cpu_count()):
            baseline_desktop.start_process("sh", "-c", "while :; do :; done")
        for has_editing_keys in (False, True):
            reordered_counts = dict.fromkeys(sessions, 0)
            for line, (name, (desktop, form)) in itertools.product(lines, sessions.items()):
                expected = line.replace(" ", "\n", 2) if has_editing_keys else line
                keys = (
                    expected.replace("t", "x\bt").replace("\n", "\r") if has_editing_keys else line
                )
                desktop.screen.press_keys("ctrl+a", "BackSpace")
                wait_until(lambda form=form: not form.text)
                desktop.type_text(keys, delay=30)
                time.sleep(2)
                if form.text != expected:
                    reordered_counts[name] += 1
            for name, count in reordered_counts.items():
                yield name, "text and editing" if has_editing_keys else "text", len(lines), count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sections = {
        "programs": benchmark_applications,
        "onboard": benchmark_onboard,
        "delays": benchmark_key_latency,
        "booster": compare_with_typing_booster,
        "order": measure_key_order,
    }
    parser.add_argument("section", choices=sections)
    names_help = (
        f"{', '.join(APPLICATION_NAMES)}; for booster, short; for order, the number of lines"
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=names_help)
    arguments = parser.parse_args()
    for row in sections[arguments.section](arguments.names):
        print("|", " | ".join(map(format_cell, row)), "|", flush=True)


if __name__ == "__main__":
    main()
