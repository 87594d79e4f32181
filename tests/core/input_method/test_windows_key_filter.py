"""Tests of `KeyFilter` on a simulated system. The tests in tests/e2e use a real keyboard hook."""

import itertools
import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword.editing.commit import TextEdit
from foreword.engine.engine import Engine
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.key_bindings import KeyPress
from foreword.input_method.protocol import HEARTBEAT
from foreword.input_method.windows.key_events import (
    VK_BACK,
    VK_DELETE,
    VK_LCONTROL,
    VK_LMENU,
    VK_LSHIFT,
    VK_LWIN,
    VK_PACKET,
    VK_RETURN,
    VirtualKeyEvent,
    create_edit_events,
    decode_key_event,
)
from support.fake_frontend import FakeEventLoop
from support.fake_windows import (
    FakeEditControl,
    FakeNotepadControl,
    FakeWindowsSystem,
    create_key_events,
    translate_key_event,
)

KEYS_WITH_COMMITS = [*"uase", "Ctrl+Space", *", I said becuase", "Ctrl+Space", *"\nYes"]


@pytest.fixture
def engine():
    yield (engine := Engine(FakeEventLoop()))
    engine.close()


@pytest.fixture
def system(engine):
    return FakeWindowsSystem(engine)


def get_reported_text(system):
    """Return the concatenated text before the cursor of every state that the engine received."""
    texts = (state.surrounding_text for state in system.input_states)
    return "\n".join(text.text_before for text in texts if text)


@pytest.mark.parametrize("interval_seconds", [0, 0.01, 0.2])
@pytest.mark.parametrize(
    "latencies",
    [{}, {"key_event_seconds": 0.004}, {"snapshot_seconds": 0.25}, {"response_seconds": 0.03}],
)
def test_key_order_is_preserved_around_a_commit(engine, interval_seconds, latencies):
    system = FakeWindowsSystem(engine, **latencies)
    system.press_keys(*"So bec")
    system.press_keys(*KEYS_WITH_COMMITS, interval_seconds=interval_seconds)
    system.run_key_filter(4)
    assert system.control.text_before == "So because, I said because\nYes"
    assert not (system.control.commands or system.pressed_modifiers)


def test_pressed_modifier_is_restored_after_a_commit_and_opens_no_menu(system):
    system.press_keys(*"So ")
    alt_down, *digit_events, alt_up = create_key_events("Alt+1")
    assert not system.key_filter.intercept_key(alt_down)
    system.deliver_key_event(alt_down)
    committed_words = []
    for _ in range(2):
        committed_words.append(system.candidate_server.candidates.words[0])
        assert all(map(system.key_filter.intercept_key, digit_events))
        system.run_key_filter(0.5)
        assert system.pressed_modifiers == {alt_down.virtual_key}
    system.deliver_key_event(alt_up)
    system.press_keys(*"Ok")
    assert system.control.text_before == f"So {' '.join(committed_words)} Ok"
    assert system.control.commands == []


def test_auto_repeat_does_not_commit_another_candidate(engine, system):
    system.press_keys(*"So becau")
    ctrl_down, space_down, *_ = create_key_events("Ctrl+Space")
    system.deliver_key_event(ctrl_down)
    system.snapshot_seconds = 0.2
    start_time = engine.loop.time()
    assert all(system.key_filter.intercept_key(space_down) for _ in range(30))
    system.run_key_filter(0.3)
    assert engine.loop.time() - start_time < 1
    assert system.control.text_before == "So because "
    assert system.control.commands == []


def test_commit_key_is_forwarded_when_there_are_no_candidates(system):
    system.press_keys(*"So bec", "Left", "Alt+2")
    assert system.control.text_before == "So bec"
    assert system.control.commands == ["2"]


@pytest.mark.parametrize(
    ("keys", "expected_suffix"),
    [
        (["'", "e"], " é"),
        (["'", " "], " '"),
        (["Ctrl+RightAlt+9"], "] "),
        (["Ctrl+RightAlt+Space"], " "),
    ],
)
def test_dead_keys_and_alt_gr_insert_text_after_a_commit(system, keys, expected_suffix):
    system.press_keys(*"So becau", "Ctrl+Space", *keys, *"th")
    expected_text = f"So because{expected_suffix}th"
    assert system.control.text_before == expected_text
    assert system.input_states[-1].surrounding_text.text_before == expected_text


@pytest.mark.parametrize("snapshot_seconds", [0, 0.3])
@pytest.mark.parametrize("interval_seconds", [0, 0.2])
def test_password_is_not_retained_after_an_unreported_focus_change(
    engine, interval_seconds, snapshot_seconds
):
    system = FakeWindowsSystem(engine, snapshot_seconds=snapshot_seconds)
    system.press_keys(*"So be")
    assert system.candidate_server.candidates.words
    text_control = system.control
    system.control = FakeEditControl(InputPurpose.SECRET)
    system.press_keys(*"zqzqz", interval_seconds=interval_seconds)
    assert system.control.text_before == "zqzqz"
    assert not system.candidate_server.candidates.words
    system.schedule_keys(*"zq")
    system.wait_for_events(0)
    system.control = text_control
    system.press_keys(*"ca")
    assert system.input_states[-1].surrounding_text.text_before == "So beca"
    assert "z" not in get_reported_text(system)
    tracker_state = vars(system.key_filter.key_processor._tracker) | {"_clock": None}
    assert b"zq" not in pickle.dumps(tracker_state)


def test_keys_that_the_field_does_not_echo_are_discarded(system):
    system.press_keys(*"Pin ")
    system.control.handle_key_event = lambda *_: None
    system.press_keys(*"zqzqzqzq")
    assert not system.candidate_server.candidates.words
    assert "z" not in get_reported_text(system)


@pytest.mark.parametrize("trigger", ["key", "click"])
@pytest.mark.parametrize("change", ["cursor", "completion", "focus", "hang"])
def test_committing_a_stale_candidate_deletes_no_text(system, trigger, change):
    system.press_keys(*"Keep this becuase")
    control = system.control
    if change == "cursor":
        control.text_before = "Keep this"
        control.text_after = " becuase"
    elif change == "completion":
        # A selected inline completion, as in an address bar, would consume one Backspace.
        control.selected_text = ".example"
    elif change == "focus":
        system.control = control = FakeEditControl(text_before="Another becuase")
    else:
        system.snapshot_seconds = 5
    expected_text = control.text_before + "x"
    if trigger == "click":
        system.candidate_server.commit_candidate(system.candidate_server.candidates.best_slot)
        system.press_keys("x", interval_seconds=0)
    else:
        system.press_keys("Ctrl+Space", "x", interval_seconds=0)
    assert control.text_before == expected_text


def test_tracker_accepts_text_autocorrected_by_the_application(system):
    system.press_keys(*"teh")
    system.control.text_before = "The"
    system.press_keys(*" becuase", "Ctrl+Space")
    assert system.control.text_before == "The because "


@pytest.mark.parametrize("has_exited", [False, True])
def test_no_key_is_lost_when_the_engine_hangs_or_exits(engine, system, has_exited):
    system.press_keys(*"So becau")
    system.response_seconds = math.inf
    if has_exited:
        engine.loop.call_later(0.05, lambda: system.post_message(None))
        with pytest.raises(EOFError):
            system.press_keys("Ctrl+Space", *"abc", interval_seconds=0)
        system.wait_for_events(0)
    else:
        system.press_keys("Ctrl+Space", *"abc", interval_seconds=0)
    assert system.control.text_before == "So becauabc"
    assert not system.pressed_modifiers


def test_heartbeat_is_acknowledged_while_keys_are_queued_for_a_hung_application(engine, system):
    system.press_keys(*"So becau")
    system.snapshot_seconds = 60
    system.response_seconds = math.inf
    start_time = engine.loop.time()
    engine.loop.call_later(0.1, lambda: system.post_message(HEARTBEAT))
    system.press_keys(*["Alt+1"] * 5, "x", interval_seconds=0)
    [heartbeat_time] = system.heartbeat_times
    assert heartbeat_time - start_time < 1
    assert system.control.text_before == "So becaux"


def test_late_key_event_is_not_intercepted(system):
    system.press_keys(*"So becau", "Ctrl+Space")
    comma_down, _ = create_key_events(",")
    assert not system.key_filter.intercept_key(comma_down, is_late=True)


def test_typed_text_is_learned_and_existing_text_is_not(engine):
    system = FakeWindowsSystem(engine, key_event_seconds=0.01, is_learning_enabled=True)
    system.control.text_before = "I met Adeyemi today. Then I met Adeyemi again.\n"
    system.press_keys(*"I met Okonkwo today\nThen I met Okonkwo again\n", interval_seconds=0.03)
    system.candidate_server.reset_state()
    engine.close()
    restarted_engine = Engine(FakeEventLoop())
    predictor = restarted_engine.model_selection.predictor
    suggested_words = {
        suggestion.text
        for prefix in ("Okon", "Adey")
        for suggestion in predictor.suggest(f"I met {prefix}")
    }
    restarted_engine.close()
    assert "Okonkwo" in suggested_words
    assert "Adeyemi" not in suggested_words


def test_pause_shortcut_toggles_candidates(system):
    system.press_keys(*"So ", "Ctrl+Alt+Space", *"it is ")
    assert not system.candidate_server.candidates.words
    system.press_keys("Ctrl+Alt+Space", *"bec")
    assert system.candidate_server.candidates.words
    assert not system.control.commands


def test_no_key_is_lost_duplicated_or_reordered(engine):
    """Digits and punctuation serve as order markers, because commits do not replace them."""
    markers = "123456,\n"
    durations = st.sampled_from([0, 0.004, 0.05, 0.4])
    step_lists = st.lists(
        st.sampled_from([*"123456", " t", " becuas", ",", "\n", "commit"]), max_size=12
    )

    @settings(max_examples=60)
    @given(step_lists, durations, durations, durations, st.sampled_from([0, 0.004, 0.03]))
    def check_key_order(
        steps, interval_seconds, snapshot_seconds, response_seconds, key_event_seconds
    ):
        system = FakeWindowsSystem(engine, key_event_seconds, snapshot_seconds, response_seconds)
        system.press_keys(*"We saw ", interval_seconds=0.05)
        keys = [key for step in steps for key in (["Ctrl+Space"] if step == "commit" else step)]
        system.press_keys(*keys, interval_seconds=interval_seconds)
        system.run_key_filter(2 * steps.count("commit") + 200 * key_event_seconds + 2)
        text = system.control.text_before
        received_markers = [character for character in text if character in markers]
        assert received_markers == [step for step in steps if len(step) == 1]
        assert text.startswith("We saw")
        assert not system.pressed_modifiers
        system.candidate_server.reset_state()

    check_key_order()


@pytest.mark.parametrize(
    ("event", "pressed_modifiers", "expected_key"),
    [
        (VirtualKeyEvent(ord("A")), [VK_LSHIFT], KeyPress(("Shift+A",), "A")),
        (VirtualKeyEvent(0x77), [VK_LWIN], KeyPress(("Meta+F8",))),
        (VirtualKeyEvent(VK_BACK), [VK_LCONTROL], KeyPress(("Ctrl+Backspace",))),
        (VirtualKeyEvent(VK_PACKET, ord("é")), [], KeyPress((), "é")),
        (VirtualKeyEvent(VK_PACKET, 0xD83D), [], KeyPress(())),
    ],
)
def test_decoded_keys_have_qt_sequence_names(event, pressed_modifiers, expected_key):
    assert decode_key_event(event, pressed_modifiers, translate_key_event) == expected_key


def test_alt_digit_matches_the_azerty_digit_row_but_not_the_numpad():
    def get_key_names(virtual_key, character, *pressed_modifiers):
        event = VirtualKeyEvent(virtual_key)
        return decode_key_event(event, pressed_modifiers, lambda *_: character).names

    assert get_key_names(ord("1"), "&") == ("&",)
    assert "Alt+1" in get_key_names(ord("1"), "&", VK_LMENU)
    # Alt with VK_NUMPAD1 (0x61) is part of an Alt code, such as Alt+0163 for "£".
    assert "Alt+1" not in get_key_names(0x61, "1", VK_LMENU)


def test_edit_sends_emoji_as_a_surrogate_pair_and_newline_as_shift_enter():
    events = [event for event in create_edit_events(TextEdit(1, 1, "😀\n"), []) if not event.is_up]
    code_units = [event.scan_code for event in events if event.virtual_key == VK_PACKET]
    assert code_units == [0xD83D, 0xDE00]
    virtual_keys = [event.virtual_key for event in events if event.virtual_key != VK_PACKET]
    assert virtual_keys == [VK_DELETE, VK_BACK, VK_LSHIFT, VK_RETURN]


def test_windows_browsers_disable_learning_and_terminals_disable_candidates():
    for names in [("msedge",), ("new", "chrome_widgetwin_1"), ("new", "mozillawindowclass")]:
        field = InputField(InputPurpose.FREE_TEXT, names)
        assert field.allows_candidates(())
        assert not field.allows_learning
    for names in [("windowsterminal",), ("python", "consolewindowclass"), ("mintty",)]:
        assert not InputField(InputPurpose.FREE_TEXT, names).allows_candidates(())
    assert InputField(InputPurpose.FREE_TEXT, ("winword", "opusapp")).allows_learning


@pytest.mark.parametrize("interval_seconds", [0, 0.01, 0.2])
def test_injected_characters_are_rate_limited_for_notepad(engine, system, interval_seconds):
    system.control = FakeNotepadControl(engine.loop.time)
    system.press_keys(*"So bec")
    system.press_keys(*KEYS_WITH_COMMITS, interval_seconds=interval_seconds)
    system.run_key_filter(2)
    assert system.control.text_before == "So because, I said because\nYes"
    assert not (system.control.commands or system.pressed_modifiers)


@pytest.fixture
def notepad_with_expansion(engine):
    """Return a system with "sig" typed in Notepad, and the 200-character expansion of "sig"."""
    expansion = " ".join(["Best wishes from Ada"] * 10)[:200]
    engine.model_manager.user_dictionary.set_expansion("sig", expansion)
    system = FakeWindowsSystem(engine)
    system.control = FakeNotepadControl(engine.loop.time)
    system.press_keys(*"So sig")
    return system, expansion


def test_rate_limited_expansion_sends_heartbeats_and_preserves_key_order(
    engine, notepad_with_expansion
):
    system, expansion = notepad_with_expansion
    start_time = engine.loop.time()
    system.press_keys("Ctrl+Space", *"ok", interval_seconds=0.1)
    system.run_key_filter(1)
    assert system.control.text_before == f"So {expansion} ok"
    timestamps = [start_time, *system.heartbeat_times]
    assert timestamps[-1] - start_time > 3
    assert max(end - start for start, end in itertools.pairwise(timestamps)) < 0.5


def test_rate_limited_expansion_stops_on_a_focus_change(engine, notepad_with_expansion):
    system, expansion = notepad_with_expansion
    notepad = system.control
    other_control = FakeEditControl()

    def move_focus():
        system.control = other_control

    engine.loop.call_later(0.5, move_focus)
    system.press_keys("Ctrl+Space")
    assert notepad.text_before.startswith("So Best")
    assert f"So {expansion}".startswith(notepad.text_before)
    assert not (other_control.text_before or other_control.commands or system.pressed_modifiers)
