"""Single-threaded fakes for `KeyFilter`: keyboard, edit controls, field poller and engine pipe."""

import math
from collections import deque

from foreword.engine.input_context import SurroundingText
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.key_bindings import DEFAULT_GLOBAL_KEY_BINDINGS
from foreword.input_method.protocol import HEARTBEAT, Rect, RelayConfig
from foreword.input_method.server import CandidateServer
from foreword.input_method.windows import key_events
from foreword.input_method.windows.field_snapshot import FieldSnapshot
from foreword.input_method.windows.key_events import VirtualKeyEvent
from foreword.input_method.windows.key_filter import KeyFilter

_TIME_STEP_SECONDS = 0.002
_VIRTUAL_KEYS_BY_NAME = {
    "Ctrl": key_events.VK_LCONTROL,
    "Alt": key_events.VK_LMENU,
    "RightAlt": key_events.VK_RMENU,
    "Shift": key_events.VK_LSHIFT,
    "Space": key_events.VK_SPACE,
    "Left": 0x25,
    ",": 0xBC,
    "'": 0xDE,
}
_CHARACTERS_BY_VIRTUAL_KEY = {
    **{virtual_key: name for name, virtual_key in _VIRTUAL_KEYS_BY_NAME.items() if len(name) == 1},
    **{virtual_key: chr(virtual_key) for virtual_key in range(ord("0"), ord("Z") + 1)},
    key_events.VK_SPACE: " ",
}
_DEAD_KEY = _VIRTUAL_KEYS_BY_NAME["'"]
_COMPOSED_CHARACTERS = {"'e": "é", "' ": "'"}
_ALT_GR_KEYS = {key_events.VK_LCONTROL, key_events.VK_RMENU}
_COMMAND_MODIFIERS = {key_events.VK_LCONTROL, key_events.VK_LMENU}


def create_key_events(key):
    """Return the key-down and key-up events for `key`, a character or a sequence like "Alt+1"."""
    names = ["Shift", key] if len(key) == 1 and key.isupper() else key.split("+")
    virtual_keys = [
        _VIRTUAL_KEYS_BY_NAME.get(name) or ord(name.upper().replace("\n", "\r")) for name in names
    ]
    return [
        *map(VirtualKeyEvent, virtual_keys),
        *(VirtualKeyEvent(virtual_key, is_up=True) for virtual_key in reversed(virtual_keys)),
    ]


def translate_key_event(event, pressed_modifiers):
    """Return the text of `event` in a layout where "'" is a dead key and AltGr+9 types "]"."""
    if _ALT_GR_KEYS.issubset(pressed_modifiers):
        return "]" if event.virtual_key == ord("9") else ""
    if event.virtual_key == _DEAD_KEY:
        return ""
    character = _CHARACTERS_BY_VIRTUAL_KEY.get(event.virtual_key, "")
    return character if key_events.VK_LSHIFT in pressed_modifiers else character.lower()


class FakeEditControl:
    """An edit control. `commands` records each shortcut key, and "menu" for Alt pressed alone."""

    window_class = "Edit"

    def __init__(self, purpose=InputPurpose.FREE_TEXT, text_before=""):
        self.input_field = InputField(purpose, ("mail",))
        self.text_before = text_before
        self.selected_text = ""
        self.text_after = ""
        self.commands = []
        self._pending_accent = ""
        self._previous_key = None

    def handle_key_event(self, event, pressed_modifiers):
        virtual_key = event.virtual_key
        if event.is_up and self._previous_key == virtual_key == key_events.VK_LMENU:
            self.commands.append("menu")
        self._previous_key = virtual_key
        if not key_events.is_non_modifier_press(event):
            return
        if _COMMAND_MODIFIERS & pressed_modifiers and not _ALT_GR_KEYS.issubset(pressed_modifiers):
            self.commands.append(chr(virtual_key))
        elif virtual_key == key_events.VK_BACK:
            self.text_before = self.text_before if self.selected_text else self.text_before[:-1]
        elif virtual_key == key_events.VK_DELETE:
            self.text_after = self.text_after[1:]
        elif virtual_key == _DEAD_KEY:
            self._pending_accent = "'"
        elif virtual_key == key_events.VK_PACKET:
            self._insert_character(chr(event.scan_code))
        elif virtual_key == key_events.VK_RETURN:
            self._insert_character("\n")
        else:
            self._insert_character(translate_key_event(event, pressed_modifiers))
        self.selected_text = ""

    def _insert_character(self, character):
        text = self._pending_accent + character
        self._pending_accent = ""
        self.text_before += _COMPOSED_CHARACTERS.get(text, text)


class FakeNotepadControl(FakeEditControl):
    """Windows 11's Notepad: a VK_PACKET event within 20 ms of another overwrites its character."""

    window_class = "RichEditD2DPT"

    def __init__(self, clock):
        super().__init__()
        self._clock = clock
        self._last_packet_time = -math.inf

    def handle_key_event(self, event, pressed_modifiers):
        if event.virtual_key == key_events.VK_PACKET and not event.is_up:
            if round(self._clock() - self._last_packet_time, 6) < 0.02:
                self.text_before = self.text_before[:-1] + chr(event.scan_code)
            self._last_packet_time = self._clock()
        super().handle_key_event(event, pressed_modifiers)


class FakeWindowsSystem:
    """Runs a `KeyFilter` on simulated time, and implements its FieldPoller and NonBlockingPipe."""

    def __init__(
        self,
        engine,
        key_event_seconds=0.0,
        snapshot_seconds=0.0,
        response_seconds=0.0,
        **config_fields,
    ):
        """Create a system with the given latencies. `config_fields` are passed to RelayConfig.

        `key_event_seconds` is the control's latency per key-down event, `snapshot_seconds` is that
        of one read of the field, and `response_seconds` is that of the engine.
        """
        self.key_event_seconds = key_event_seconds
        self.snapshot_seconds = snapshot_seconds
        self.response_seconds = response_seconds
        self.control = FakeEditControl()
        self.pressed_modifiers = set()
        self.input_states = []
        self.heartbeat_times = []
        self._loop = engine.loop
        self._scheduled_events = deque()
        self._application_queue = deque()
        self._receive_queue = deque()
        self._busy_until = 0
        self._snapshot = None
        self._is_wake_requested = False
        self.candidate_server = CandidateServer(engine, self.post_message, lambda: False)
        config = RelayConfig(DEFAULT_GLOBAL_KEY_BINDINGS, **config_fields)
        self.key_filter = KeyFilter(FakeKeyboard(self), self, self, config, self._loop.time)

    def press_keys(self, *keys, interval_seconds=0.2):
        """Press `keys` at `interval_seconds`, and run the filter until it is idle."""
        self.schedule_keys(*keys, interval_seconds=interval_seconds)
        self.run_key_filter(
            interval_seconds * len(keys) + 0.6 + 3 * min(self.snapshot_seconds, 0.5)
        )

    def schedule_keys(self, *keys, interval_seconds=0.0):
        for index, key in enumerate(keys):
            due_time = self._loop.time() + index * interval_seconds
            self._scheduled_events += [(due_time, event) for event in create_key_events(key)]

    def run_key_filter(self, duration_seconds):
        deadline = self._loop.time() + duration_seconds
        self._loop.call_later(duration_seconds, self._wake_thread)
        while self._loop.time() < deadline:
            self.key_filter.run_iteration()
        self.wait_for_events(0)

    def deliver_key_event(self, event):
        """Queue `event` for the focused control, bypassing the hook."""
        if event.virtual_key in key_events.MODIFIER_EVENTS:
            if event.is_up:
                self.pressed_modifiers.discard(event.virtual_key)
            else:
                self.pressed_modifiers.add(event.virtual_key)
        self._application_queue.append((self.control, event, set(self.pressed_modifiers)))

    def dispatch_scheduled_key(self):
        """Pass the next scheduled event to the hook if it is due, and return whether it was."""
        if not self._scheduled_events:
            return False
        due_time, event = self._scheduled_events[0]
        start_time = self._loop.time()
        if due_time > start_time:
            return False
        self._scheduled_events.popleft()
        if not self.key_filter.intercept_key(event):
            self.deliver_key_event(event)
        assert self._loop.time() == start_time, f"intercept_key blocked on {event}"
        self._wake_thread()
        return True

    def wait_for_events(self, timeout_seconds):
        deadline = self._loop.time() + timeout_seconds
        while True:
            while self.dispatch_scheduled_key():
                pass
            while self._application_queue and self._busy_until <= self._loop.time():
                control, event, pressed_modifiers = self._application_queue.popleft()
                control.handle_key_event(event, pressed_modifiers)
                latency_seconds = 0 if event.is_up else self.key_event_seconds
                self._busy_until = self._loop.time() + latency_seconds
            self._loop.advance_time(_TIME_STEP_SECONDS)
            if self._is_wake_requested or self._loop.time() >= deadline:
                self._is_wake_requested = False
                return

    def request_snapshot(self, delay_seconds):
        self._loop.call_later(delay_seconds, self._read_snapshot)

    def poll_snapshot(self):
        snapshot = self._snapshot
        self._snapshot = None
        return snapshot

    @property
    def pending_messages(self):
        return list(self._receive_queue)

    def send(self, message):
        if message == HEARTBEAT:
            self.heartbeat_times.append(self._loop.time())
            return
        self.input_states.append(message)
        if self.response_seconds < math.inf:
            self._loop.call_later(
                self.response_seconds, lambda: self.candidate_server.handle_input_state(message)
            )

    def post_message(self, message):
        """Send `message` from the engine to the relay."""
        self._receive_queue.append(message)
        self._wake_thread()

    def recv(self):
        return self._receive_queue.popleft()

    def poll(self, timeout=0):
        deadline = self._loop.time() + timeout
        while not self._receive_queue and self._loop.time() < deadline:
            self.wait_for_events(deadline - self._loop.time())
        return bool(self._receive_queue)

    def _read_snapshot(self):
        control = self.control
        snapshot = FieldSnapshot(id(control), control.input_field)
        if self.key_filter.key_processor.can_read_field(control.input_field):
            surrounding_text = SurroundingText(
                control.text_before,
                control.selected_text + control.text_after,
                has_selection=bool(control.selected_text),
            )
            snapshot = snapshot._replace(
                surrounding_text=surrounding_text, caret_rect=Rect(len(control.text_before), 1)
            )
        self._loop.call_later(self.snapshot_seconds, lambda: self._publish_snapshot(snapshot))

    def _publish_snapshot(self, snapshot):
        self._snapshot = snapshot
        self._wake_thread()

    def _wake_thread(self):
        self._is_wake_requested = True


class FakeKeyboard:
    """The KeyboardBackend of a `FakeWindowsSystem`."""

    translate_key = staticmethod(translate_key_event)

    def __init__(self, system):
        self._system = system
        self.wait_for_events = system.wait_for_events

    def get_pressed_modifiers(self):
        return sorted(self._system.pressed_modifiers)

    def get_focused_window(self):
        return id(self._system.control), self._system.control.window_class

    def send_events(self, events):
        """Deliver `events` interleaved with user input, as Windows does if a hook is installed."""
        for event in events:
            self._system.dispatch_scheduled_key()
            self._system.deliver_key_event(event)
