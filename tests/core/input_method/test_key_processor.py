"""Tests of KeyProcessor and CandidateServer, connected in one process to a fake application."""

import pickle
from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword.engine.engine import Engine
from foreword.engine.key_bindings import KEY_PRESETS
from foreword.input_method.content_type import InputField, InputPurpose
from foreword.input_method.key_bindings import DEFAULT_GLOBAL_KEY_BINDINGS, KeyPress
from foreword.input_method.key_processor import KeyProcessor
from foreword.input_method.protocol import Rect, RelayConfig
from foreword.input_method.server import CandidateServer
from foreword.user_dictionary.store import EntryStatus
from support.fake_frontend import FakeEventLoop

MAIL_FIELD = InputField(InputPurpose.FREE_TEXT, ("mail",))


class FakeApplication:
    """A text field that implements both PlatformBackend and MessagePipe for a KeyProcessor."""

    def __init__(
        self,
        engine,
        reports_text=True,
        field=MAIL_FIELD,
        keys=DEFAULT_GLOBAL_KEY_BINDINGS,
        **config_options,
    ):
        self.loop = engine.loop
        self.reports_text = reports_text
        self.text_before = ""
        self.text_after = ""
        self.report_request_count = 0
        self.is_server_unresponsive = False
        self.sent_states = []
        self._updates = deque()
        self.server = CandidateServer(engine, self._updates.append, lambda: False)
        config = RelayConfig(keys, **config_options)
        self.key_processor = KeyProcessor(self, self, config, self.loop.time)
        self.key_processor.handle_focus(field)
        self.key_processor.engine_client.read_messages()

    def send(self, state):
        self.sent_states.append(state)
        if not self.is_server_unresponsive:
            self.server.handle_input_state(state)

    def poll(self, _timeout=0):
        return bool(self._updates)

    def recv(self):
        return self._updates.popleft()

    def apply_edit(self, edit, by_count):
        retained_length = len(self.text_before) - edit.before_length
        self.text_before = self.text_before[:retained_length] + edit.text
        self.text_after = self.text_after[edit.after_length :]

    def request_text_report(self):
        self.report_request_count += 1

    def show_lookup_table(self, rows, best_index):
        self.lookup_table_rows = rows

    def send_echo(self):
        """Report the caret position and, if `reports_text`, the text. Then process responses."""
        caret_rect = Rect(len(self.text_before), 1)
        self.key_processor.handle_caret_move(caret_rect, is_only_feedback=not self.reports_text)
        if self.reports_text:
            self.key_processor.handle_text_report(self.text_before, self.text_after)
        for _ in range(3):
            self.key_processor.engine_client.read_messages()
        self.loop.advance_time(0.15)

    def type_text(self, text, is_echoed=True):
        for key in text:
            if not self.key_processor.process_key(KeyPress((key,), key)):
                self.text_before = self.text_before[:-1] if key == "\b" else self.text_before + key
            if is_echoed:
                self.send_echo()

    def press_key(self, key_name):
        """Press the non-character key `key_name`, and return whether it was consumed."""
        is_consumed = self.key_processor.process_key(KeyPress((key_name,)))
        self.send_echo()
        return is_consumed

    def click_at(self, offset):
        self.loop.advance_time(1)
        text = self.text_before + self.text_after
        self.text_before = text[:offset]
        self.text_after = text[offset:]
        self.send_echo()


@pytest.fixture
def engine():
    yield (engine := Engine(FakeEventLoop()))
    engine.close()


@pytest.mark.parametrize("reports_text", [True, False])
def test_typo_is_corrected_and_punctuation_moves_the_auto_space(engine, reports_text):
    application = FakeApplication(engine, reports_text)
    application.type_text("So becuase")
    assert application.press_key("Ctrl+Space")
    application.type_text(", I")
    assert application.text_before == "So because, I"


@pytest.mark.parametrize("reports_text", [True, False])
def test_deletion_is_deferred_until_the_text_is_echoed(engine, reports_text):
    application = FakeApplication(engine, reports_text, MAIL_FIELD._replace(reports_clicks=True))
    application.type_text("So becuas")
    application.type_text("e", is_echoed=False)
    application.key_processor.engine_client.read_messages()
    application.key_processor.process_key(KeyPress(("Ctrl+Space",)))
    assert application.text_before == "So becuase"
    application.send_echo()
    assert application.text_before == "So because "


@pytest.mark.parametrize("reports_text", [True, False])
def test_enter_is_forwarded_and_removes_the_auto_space(engine, reports_text):
    application = FakeApplication(engine, reports_text)
    application.type_text("So becau")
    application.press_key("Ctrl+Space")
    assert not application.key_processor.process_key(KeyPress(("Return",), "\n"))
    assert application.text_before == "So because"


@pytest.mark.parametrize("reports_text", [True, False])
@pytest.mark.parametrize("keys", ["becau", "\b becau"])
def test_commit_preserves_the_existing_word_after_the_cursor(engine, reports_text, keys):
    application = FakeApplication(engine, reports_text)
    application.type_text("We left cats came")
    application.click_at(8)
    application.type_text(keys)
    assert application.press_key("Ctrl+Space")
    assert application.text_before + application.text_after == "We left because cats came"


@pytest.mark.parametrize("reports_clicks", [True, False])
def test_delayed_echo_is_accepted_only_if_the_field_reports_clicks(engine, reports_clicks):
    application = FakeApplication(
        engine, reports_text=False, field=MAIL_FIELD._replace(reports_clicks=reports_clicks)
    )
    for key in "So becuase":
        application.type_text(key, is_echoed=False)
        application.loop.advance_time(2)
        application.send_echo()
    application.press_key("Ctrl+Space")
    assert application.text_before == ("So because " if reports_clicks else "So becuase")


def test_replacement_can_be_echoed_as_two_caret_moves(engine):
    application = FakeApplication(
        engine, reports_text=False, field=MAIL_FIELD._replace(reports_clicks=True)
    )
    application.type_text("So becuase")
    application.key_processor.process_key(KeyPress(("Ctrl+Space",)))
    application.key_processor.handle_caret_move(Rect(6, 1), is_only_feedback=True)
    application.loop.advance_time(2)
    application.send_echo()
    application.type_text(",")
    assert application.text_before == "So because, "


@pytest.mark.parametrize("reports_clicks", [True, False])
def test_candidate_click_deletes_text_only_if_the_field_reports_clicks(engine, reports_clicks):
    application = FakeApplication(
        engine, reports_text=False, field=MAIL_FIELD._replace(reports_clicks=reports_clicks)
    )
    application.type_text("So becuase")
    application.key_processor.select_candidate(0)
    assert (application.text_before == "So becuase") != reports_clicks


def click_candidate_before_echo(engine, reports_text):
    application = FakeApplication(engine, reports_text, MAIL_FIELD._replace(reports_clicks=True))
    application.type_text("So becuas")
    application.type_text("e", is_echoed=False)
    application.key_processor.engine_client.read_messages()
    application.loop.advance_time(1)
    application.key_processor.engine_client.read_messages()
    application.key_processor.select_candidate(0)
    assert application.text_before == "So becuase"
    assert application.report_request_count == 1
    return application


@pytest.mark.parametrize("reports_text", [True, False])
def test_pending_commit_is_applied_after_the_echo(engine, reports_text):
    application = click_candidate_before_echo(engine, reports_text)
    application.send_echo()
    application.send_echo()
    assert application.text_before == "So because "


@pytest.mark.parametrize("reports_text", [True, False])
@pytest.mark.parametrize(
    "invalidate_commit",
    [
        lambda application: application.loop.advance_time(3),
        lambda application: application.type_text("s\b", is_echoed=False),
        lambda application: application.key_processor.handle_click(),
        lambda application: application.key_processor.handle_focus(MAIL_FIELD),
    ],
)
def test_pending_commit_expires_after_a_timeout_or_a_state_change(
    engine, reports_text, invalidate_commit
):
    application = click_candidate_before_echo(engine, reports_text)
    invalidate_commit(application)
    application.send_echo()
    assert application.text_before == "So becuase"


def test_unreported_trailing_space_is_deleted_with_backspace(engine):
    application = FakeApplication(engine)
    applied_edits = []
    application.type_text("So becau")
    application.key_processor.process_key(KeyPress(("Ctrl+Space",)))
    application.key_processor.handle_caret_move(Rect(99), is_only_feedback=False)
    application.key_processor.handle_text_report("So because", "")
    application.apply_edit = lambda edit, by_count: applied_edits.append(
        (edit.before_length, edit.text, by_count)
    )
    assert application.key_processor.process_key(KeyPress((",",), ","))
    assert applied_edits == [(1, ", ", False)]


@pytest.mark.parametrize("key_name", ["Tab", "Return", "1", "Left", "Down", "F1", "Esc"])
def test_unbound_keys_are_forwarded(engine, key_name):
    application = FakeApplication(engine)
    application.type_text("So bec")
    assert application.server.candidates.words
    assert not application.press_key(key_name)


def test_commit_key_is_forwarded_while_there_are_no_candidates(engine):
    application = FakeApplication(engine)
    assert not application.press_key("Alt+1")
    application.type_text("So bec")
    application.click_at(2)
    assert not application.press_key("Alt+1")


@pytest.mark.parametrize(
    "field",
    [
        InputField(),
        InputField(InputPurpose.STRUCTURED_DATA),
        MAIL_FIELD._replace(application_names=("banned",)),
    ]
    + [
        MAIL_FIELD._replace(application_names=(name,))
        for name in ("xterm", "org.kde.konsole", "gnome-terminal-server")
    ],
)
def test_text_of_ineligible_fields_is_neither_sent_nor_stored(engine, field):
    application = FakeApplication(engine, field=field, excluded_applications=("Banned",))
    application.type_text("zorblat")
    assert not any(state.surrounding_text for state in application.sent_states)
    assert b"zorb" not in pickle.dumps({**vars(application.key_processor._tracker), "_clock": None})


def test_password_without_a_content_type_is_neither_sent_nor_stored(engine):
    terminal = FakeApplication(engine, reports_text=False)
    masked_field = FakeApplication(engine)
    qt_field = FakeApplication(engine)
    terminal.type_text("sudo\n")
    terminal.type_text("zorblat\n", is_echoed=False)
    terminal.type_text("ls")
    for count, key in enumerate("zorblat", 1):
        masked_field.type_text(key, is_echoed=False)
        masked_field.key_processor.handle_text_report("●" * count, "")
    qt_field.type_text("name\n")
    for text in ("", "z", "zorblat"):
        qt_field.key_processor.handle_text_report(text, "")
    for application in (terminal, masked_field, qt_field):
        application.key_processor.engine_client.read_messages()
        assert not any(
            "z" in state.surrounding_text.text_before
            for state in application.sent_states
            if state.surrounding_text
        )
        assert b"zorb" not in pickle.dumps(
            {**vars(application.key_processor._tracker), "_clock": None}
        )


@pytest.mark.parametrize(
    ("field", "is_learning_enabled", "is_learned"),
    [
        (MAIL_FIELD, True, True),
        (MAIL_FIELD, False, False),
        (MAIL_FIELD._replace(purpose=InputPurpose.PRIVATE), True, False),
        *(
            (MAIL_FIELD._replace(application_names=names), True, False)
            for names in [("firefox-esr",), ("chromium",), ()]
        ),
    ],
)
def test_learning_depends_on_the_setting_and_the_field(
    engine, field, is_learning_enabled, is_learned
):
    application = FakeApplication(engine, field=field, is_learning_enabled=is_learning_enabled)
    application.type_text("I met Okonkwo today.\nThen I met Okonkwo again. ")
    application.key_processor.handle_focus(InputField())
    application.key_processor.engine_client.flush_state()
    engine.close()
    reopened_engine = Engine(FakeEventLoop())
    words = [
        suggestion.text
        for suggestion in reopened_engine.model_selection.predictor.suggest("I met Okon")
    ]
    reopened_engine.close()
    assert ("Okonkwo" in words) == is_learned


def test_expansions_and_blocked_words_are_shared_with_the_editor(engine):
    application = FakeApplication(engine)
    application.type_text("So becau")
    engine.model_manager.set_word_status("because", EntryStatus.BLOCKED)
    assert "because" not in application.server.candidates.words.values()
    engine.model_manager.user_dictionary.set_expansion("sig", "Best wishes,\nAda")
    application.type_text(" sig")
    application.press_key("Ctrl+Space")
    assert application.text_before.startswith("So becau Best wishes,\nAda")


def test_pause_key_toggles_candidates(engine):
    application = FakeApplication(engine)
    application.type_text("So ")
    assert application.press_key("Ctrl+Alt+Space")
    application.type_text("it is ")
    assert not application.server.candidates.words
    assert application.press_key("Ctrl+Alt+Space")
    application.type_text("bec")
    assert application.server.candidates.words


def test_unresponsive_server_receives_one_state_and_blocks_no_key(engine):
    application = FakeApplication(engine)
    application.type_text("So ")
    application.is_server_unresponsive = True
    initial_state_count = len(application.sent_states)
    application.type_text("the keys go on")
    assert application.text_before == "So the keys go on"
    assert len(application.sent_states) == initial_state_count + 1


def test_edits_modify_only_the_word_at_the_cursor(engine):
    # An integer step is a click at that offset. A string step is a character or a commit key.
    step_strategy = st.sampled_from([*"thebc ", "\b", "Alt+1", "Alt+3"]) | st.integers(0, 30)

    @settings(max_examples=30)
    @given(st.booleans(), st.lists(step_strategy, max_size=25))
    def check_steps(reports_text, steps):
        application = FakeApplication(engine, reports_text)
        application.type_text("We saw it")
        for step in steps:
            head = application.text_before.rpartition(" ")[0]
            tail = application.text_after.partition(" ")[2]
            if isinstance(step, int):
                application.click_at(step)
                continue
            application.press_key(step) if len(step) > 1 else application.type_text(step)
            assert application.text_before.startswith(head) and application.text_after.endswith(
                tail
            )
        application.server.reset_state()

    check_steps()


def test_character_key_is_labeled_only_while_its_binding_is_active(engine):
    application = FakeApplication(
        engine,
        keys=DEFAULT_GLOBAL_KEY_BINDINGS | {"chip 2": "2", "chip 3": ""},
        uses_lookup_table=True,
    )
    application.type_text("So ")
    assert [label for label, _ in application.lookup_table_rows[:4]] == ["Alt+1", "", "", "Alt+4"]
    application.type_text("2 th")
    assert application.text_before == "So 2 th"
    label, word = application.lookup_table_rows[1]
    application.type_text("2")
    assert (label, application.text_before) == ("2", f"So 2 {word} ")


@pytest.mark.parametrize("preset", KEY_PRESETS)
def test_editor_key_preset_does_not_disable_commit_keys(engine, preset):
    engine.settings.apply_values(key_bindings=KEY_PRESETS[preset].key_bindings)
    application = FakeApplication(engine)
    application.type_text("So becau")
    assert application.press_key("Ctrl+Space") and application.text_before == "So because "


@pytest.mark.parametrize("reports_text", [True, False])
@pytest.mark.parametrize(
    ("key", "expected_suffix"), [(",", ", "), (" ", " "), ("\n", "\n"), ("-", "-")]
)
def test_auto_space_is_tracked_for_the_first_commit_of_a_line(
    engine, reports_text, key, expected_suffix
):
    application = FakeApplication(engine, reports_text)
    application.type_text("Hi Tom.\n")
    word = application.server.candidates.words[1]
    application.press_key("Alt+2")
    application.type_text(key)
    assert application.text_before == f"Hi Tom.\n{word}{expected_suffix}"


@pytest.mark.parametrize("reports_text", [True, False])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (" becau|", "We left because cats"),
        (" because|", "We left because cats"),
        (" becuase|", "We left because cats"),
        (", becau|", "We left, because cats"),
        ("\b\b\b\bbecau|", "We because cats"),
        (" becau|,", "We left because, cats"),
        (" because|,", "We left because, cats"),
        (" becau|, someth|", "We left because, something cats"),
        (" becau|my", "We left because my cats"),
        (" becau| my", "We left because my cats"),
        (" becau|-", "We left because- cats"),
    ],
)
def test_commit_before_an_existing_space_leaves_one_space(engine, reports_text, keys, expected):
    """In `keys`, "|" denotes Ctrl+Space."""
    application = FakeApplication(engine, reports_text)
    application.type_text("We left cats")
    application.click_at(7)
    for key in keys:
        application.press_key("Ctrl+Space") if key == "|" else application.type_text(key)
    if reports_text and keys[-1] not in "|,":
        # As in the editor, the commit has reused the existing space as its automatic space.
        expected = expected.replace(" cats", "cats")
    assert application.text_before + application.text_after == expected


@pytest.mark.parametrize("key_name", ["Del", "Ctrl+BackSpace", "Ctrl+Shift+Left", None])
def test_commit_that_replaces_a_word_leaves_one_space(engine, key_name):
    """A `key_name` of None denotes a double click."""
    application = FakeApplication(engine, reports_text=False)
    application.text_before = "We left "
    application.text_after = " cats"
    application.press_key(key_name) if key_name else application.key_processor.handle_click(
        space_hint=True
    )
    application.type_text("becau")
    application.press_key("Ctrl+Space")
    assert application.text_before + application.text_after == "We left because cats"


@pytest.mark.parametrize("key_name", ["End", "Ctrl+End", "Ctrl+a"])
def test_space_is_not_deferred_at_the_end_of_a_line(engine, key_name):
    application = FakeApplication(engine, reports_text=False)
    application.press_key(key_name)
    application.type_text(" becau")
    application.press_key("Ctrl+Space")
    assert application.text_before == " because "


def test_deferred_space_separates_commits_and_is_discarded_when_the_cursor_moves(engine):
    application = FakeApplication(engine, reports_text=False)
    application.text_before = "We left"
    application.text_after = " cats"
    application.type_text(" becau")
    application.press_key("Ctrl+Space")
    word = application.server.candidates.words[0]
    application.press_key("Alt+1")
    application.click_at(0)
    application.type_text("x")
    assert application.text_before + application.text_after == f"xWe left because {word} cats"


def test_first_commit_of_a_line_is_confirmed_by_a_report_without_its_space(engine):
    """LibreOffice reports one paragraph, without trailing spaces."""
    application = FakeApplication(engine)
    application.type_text("Hi Tom.\n")
    word = application.server.candidates.words[1]
    application.key_processor.process_key(KeyPress(("Alt+2",)))
    application.key_processor.handle_caret_move(Rect(99), is_only_feedback=False)
    application.key_processor.handle_text_report(word, "")
    application.type_text(",")
    assert application.text_before == f"Hi Tom.\n{word}, "


@pytest.mark.parametrize("reports_text", [True, False])
@pytest.mark.parametrize("text_after", ["", " now"])
def test_url_typed_after_a_commit_has_no_space(engine, reports_text, text_after):
    application = FakeApplication(engine, reports_text)
    application.text_before = "See"
    application.text_after = text_after
    application.type_text(" for exampl")
    application.press_key("Ctrl+Space")
    application.type_text(".com")
    assert application.text_before == "See for example.com"
