"""Tests of IBusEngine with the D-Bus messages of clients that cannot run in a test."""

import sys

import pytest

if sys.platform != "linux":
    pytest.skip("IBus is for Linux", allow_module_level=True)

from dbus_fast import Message, Variant

from foreword.editing.commit import TextEdit
from foreword.input_method.ibus.bus import create_ibus_text
from foreword.input_method.ibus.engine import IBusEngine
from foreword.input_method.ibus.keyboard import RELEASE_MASK
from foreword.input_method.key_bindings import DEFAULT_GLOBAL_KEY_BINDINGS
from foreword.input_method.protocol import CandidateUpdate, RelayConfig
from support.fake_frontend import FakeEventLoop

BACKSPACE_KEYSYM = 0xFF08
TAB_KEYSYM = 0xFF09
SPACE_KEYCODE = 57
SHIFT_MASK = 1
CONTROL_MASK = 1 << 2
HINT_PRIVATE = 1 << 11
HINT_HIDDEN_TEXT = 1 << 12
BASIC_CAPABILITIES = 0b1001
"""IBus capability bits: preedit text and focus."""
TEXT_CAPABILITIES = 0b101001
"""IBus capability bits: preedit text, focus and surrounding text."""


class FakeIBusClient:
    """Calls an IBusEngine, and acts as its pipe, answering commit requests with `commit_edit`."""

    def __init__(self, name, purpose=0, hints=0, version=(1, 5, 34), uses_lookup_table=False):
        self.sent_states = []
        self.signals = []
        self.commit_edit = None
        self._updates = []
        self.loop = FakeEventLoop()
        config = RelayConfig(
            DEFAULT_GLOBAL_KEY_BINDINGS,
            is_learning_enabled=True,
            uses_lookup_table=uses_lookup_table,
        )
        self._engine = IBusEngine(self.signals.append, self, config, self.loop, version)
        self.call_method("SetCapabilities", TEXT_CAPABILITIES)
        self.call_method(*(("FocusInId", "/context", name) if name else ("FocusIn",)))
        self.call_method("Set", "", "ContentType", Variant("(uu)", (purpose, hints)))

    def send(self, state):
        self.sent_states.append(state)
        edit = self.commit_edit if state.commit_request else None
        update = CandidateUpdate(
            state.serial,
            candidates={"chip 1": "x"} if state.surrounding_text else {},
            best_action="chip 1" if state.surrounding_text else None,
            is_response=True,
            is_handled=bool(edit),
            edit=edit,
        )
        self._updates.append(update)

    def poll(self, _timeout=0):
        return bool(self._updates)

    def recv(self):
        return self._updates.pop(0)

    def call_method(self, member, *body):
        """Call the engine's D-Bus method `member`, process pipe messages, and return the reply."""
        message = Message(path="/", member=member, body=list(body), serial=1)
        reply = self._engine.handle_message(message)
        for _ in range(2):
            self._engine.engine_client.read_messages()
        return reply

    def type_text(self, keys, text_before="", text_after="", encoding="utf-32-le"):
        """Type and echo each of `keys`. Cursor offsets count the code units of `encoding`."""
        for key in keys:
            text_before += key
            offset = len(text_before.encode(encoding)) // len(" ".encode(encoding))
            ibus_text = create_ibus_text(text_before + text_after)
            self.call_method("ProcessKeyEvent", ord(key), ord(key), 0)
            self.call_method("SetSurroundingText", ibus_text, offset, offset)
            self.call_method("SetCursorLocation", offset, 0, 1, 20)


@pytest.fixture(autouse=True)
def wayland_environment(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("gtk4-im:notes", "utf-32-le"),
        ("QIBusInputContext", "utf-16-le"),
        ("gnome-shell", "utf-8"),
        ("gnome-shell", "utf-32-le"),
    ],
)
def test_cursor_offset_is_decoded_in_the_encoding_of_the_client(name, encoding):
    client = FakeIBusClient(name)
    client.type_text("teh", "😀 Über ", " rest of the line", encoding)
    surrounding_text = client.sent_states[-1].surrounding_text
    assert surrounding_text.text_before == "😀 Über teh"
    assert surrounding_text.text_after == " rest of the line"


@pytest.mark.parametrize(
    ("word", "expected_signal"), [("fru", "DeleteSurroundingText"), ("frü", "ForwardKeyEvent")]
)
def test_non_ascii_text_is_deleted_with_backspace_on_gnome(word, expected_signal):
    client = FakeIBusClient("gnome-shell")
    client.type_text(word, encoding="utf-8")
    client.commit_edit = TextEdit(3, 0, "für ")
    client.signals.clear()
    client.call_method("ProcessKeyEvent", ord(" "), SPACE_KEYCODE, CONTROL_MASK)
    assert {signal.member for signal in client.signals} == {expected_signal, "CommitText"}


@pytest.mark.parametrize(
    ("purpose", "hints", "has_candidates", "allows_learning"),
    [
        (0, 0, True, True),
        (0, HINT_PRIVATE, True, False),
        (0, HINT_HIDDEN_TEXT, False, False),
        # These purposes are URL, PASSWORD, PIN, TERMINAL and an undefined value.
        *((purpose, 0, False, False) for purpose in (5, 8, 9, 10, 99)),
    ],
)
def test_content_type_controls_candidates_and_learning(
    purpose, hints, has_candidates, allows_learning
):
    client = FakeIBusClient("gtk3-im:notes", purpose, hints)
    client.type_text("zorblat")
    states_with_text = [state for state in client.sent_states if state.surrounding_text]
    assert bool(states_with_text) == has_candidates
    assert any(state.allows_learning for state in states_with_text) == allows_learning


@pytest.mark.parametrize(("gap_seconds", "expected_count"), [(0.001, 1), (0.06, 5)])
def test_release_and_immediate_press_is_an_auto_repeat(gap_seconds, expected_count):
    client = FakeIBusClient("QIBusInputContext")
    client.type_text("so")
    client.commit_edit = TextEdit(0, 0, "x ")
    for _ in range(5):
        client.call_method("ProcessKeyEvent", ord(" "), SPACE_KEYCODE, CONTROL_MASK)
        client.loop.advance_time(0.04)
        client.call_method("ProcessKeyEvent", ord(" "), SPACE_KEYCODE, CONTROL_MASK | RELEASE_MASK)
        client.loop.advance_time(gap_seconds)
    assert [signal.member for signal in client.signals].count("CommitText") == expected_count


@pytest.mark.parametrize(
    ("name", "version", "has_candidates", "has_limitation"),
    [
        *(("wayland", version, False, True) for version in [(), (1, 5, 29), (1, 5, 33)]),
        *(("wayland", version, True, False) for version in [(1, 5, 34), (1, 6, 0)]),
        ("", (1, 5, 32), False, False),
        ("", (1, 5, 34), True, False),
        ("gnome-shell", (1, 5, 32), True, False),
        ("xim", (1, 5, 34), False, False),
    ],
)
def test_client_without_content_types_gets_no_candidates(
    name, version, has_candidates, has_limitation
):
    client = FakeIBusClient(name, version=version)
    client.type_text("zorblat")
    assert any(state.surrounding_text for state in client.sent_states) == has_candidates
    assert ("1.5.34" in client.sent_states[-1].limitation) == has_limitation


class FocusDroppingClient(FakeIBusClient):
    """Simulates a daemon that drops FocusOut and Reset between a table and a preedit update."""

    def call_method(self, member, *body):
        updates = [signal.member for signal in self.signals if signal.member.startswith("Update")]
        if not (member in ("FocusOutId", "Reset") and updates[-1:] == ["UpdateLookupTable"]):
            super().call_method(member, *body)


@pytest.mark.parametrize("message", [("FocusOutId", "/context"), ("Reset",)])
@pytest.mark.parametrize("name", ["gtk-im:notes", "gtk3-im:notes", "QIBusInputContext"])
def test_lookup_table_is_hidden_on_focus_out_or_reset(name, message):
    client = FocusDroppingClient(name, uses_lookup_table=True)
    client.type_text("so")
    assert "UpdateLookupTable" in [signal.member for signal in client.signals]
    client.loop.advance_time(1)  # A Reset within the echo timeout is attributed to the last key.
    client.call_method(*message)
    assert client.signals[-1].member == "HideLookupTable"
    assert client.sent_states[-1].surrounding_text is None


def press_key(client, keysym, state=0):
    """Send a key-down event for `keysym`, and return whether it was consumed."""
    return client.call_method("ProcessKeyEvent", keysym, keysym % 256, state).body[0]


def get_committed_text(client):
    text = ""
    for signal in client.signals:
        if signal.member == "CommitText":
            _type_name, _attachments, committed_text, _attributes = signal.body[0].value
            text += committed_text
    return text


@pytest.mark.parametrize(
    ("name", "version", "capabilities", "is_committed"),
    [
        ("gtk4-im:notes", (1, 5, 27), TEXT_CAPABILITIES, True),
        ("gtk4-im:chromium", (1, 5, 27), BASIC_CAPABILITIES, False),
        ("gtk4-im:notes", (1, 5, 29), TEXT_CAPABILITIES, False),
        ("gtk3-im:notes", (1, 5, 27), TEXT_CAPABILITIES, False),
    ],
)
def test_only_reentrant_clients_get_characters_committed(name, version, capabilities, is_committed):
    client = FakeIBusClient(name, version=version)
    client.call_method("SetCapabilities", capabilities)
    assert [press_key(client, ord(key)) for key in "a b"] == [is_committed] * 3
    assert get_committed_text(client) == ("a b" if is_committed else "")


@pytest.mark.parametrize(
    ("keysym", "effect"),
    [
        (TAB_KEYSYM, ("FocusInId", "/next", "gtk4-im:notes")),
        (BACKSPACE_KEYSYM, ("SetSurroundingText", create_ibus_text(""), 0, 0)),
    ],
)
def test_characters_wait_for_the_effect_of_a_forwarded_key(keysym, effect):
    client = FakeIBusClient("gtk4-im:notes", version=(1, 5, 27))
    handled_flags = [press_key(client, key) for key in (ord("a"), keysym, ord("b"))]
    assert handled_flags == [True, False, True]
    # This is the delayed report of the first commit, not the effect of the forwarded key.
    client.call_method("SetSurroundingText", create_ibus_text("a"), 1, 1)
    client.loop.advance_time(0.1)
    assert get_committed_text(client) == "a"
    client.call_method(*effect)
    client.loop.advance_time(0.03)
    assert get_committed_text(client) == "ab"


def test_queued_characters_are_committed_by_timeout_or_before_the_next_forwarded_key():
    client = FakeIBusClient("gtk4-im:notes", version=(1, 5, 27))
    for keysym in (BACKSPACE_KEYSYM, ord("a"), TAB_KEYSYM, ord("b")):
        press_key(client, keysym)
    assert get_committed_text(client) == "a"
    client.loop.advance_time(0.5)
    assert get_committed_text(client) == "ab"


def test_hexadecimal_entry_is_forwarded_to_gtk():
    client = FakeIBusClient("gtk4-im:notes", version=(1, 5, 27))
    assert not press_key(client, ord("U"), state=CONTROL_MASK | SHIFT_MASK)
    assert [press_key(client, ord(key)) for key in "e9 a"] == [False, False, False, True]
