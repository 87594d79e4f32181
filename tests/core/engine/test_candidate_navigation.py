import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword.engine.candidate_list import PHRASE_SLOT
from foreword.engine.key_bindings import KEY_PRESETS, find_active_preset, format_announcement
from foreword.settings import DEFAULT_KEY_BINDINGS
from foreword.user_dictionary.store import EntryStatus
from support.fake_frontend import FakeTextField

PRESETS_WITHOUT_FUNCTION_KEYS = ["laptop", "left", "right"]
CHARACTER_BY_KEY_NAME = {"Space": " ", "Return": "\n", "Tab": "\t"}


def apply_preset(field, preset):
    field.engine.settings.apply_values(key_bindings=KEY_PRESETS[preset].key_bindings)


def press_keys(field, *keys):
    """Dispatch `keys` as a front end does. Return whether the engine handled the last key."""
    for key in keys:
        preferences = field.engine.settings.values
        character = CHARACTER_BY_KEY_NAME.get(key, key if len(key) == 1 else "")
        action = next(
            (
                action
                for action in DEFAULT_KEY_BINDINGS
                if preferences.get_key_binding(action) == key
            ),
            None,
        )
        is_character = bool(character) and character.isprintable()
        is_handled = bool(action) and field.trigger_action(action, is_character=is_character)
        if character and not is_handled:
            field.type_text(character)
    return is_handled


def get_highlighted_word(field):
    return field.candidates[field.input_context.candidates.best_slot]


@pytest.mark.parametrize("preset", PRESETS_WITHOUT_FUNCTION_KEYS)
def test_preset_has_no_function_keys_modifiers_or_duplicate_bindings(text_field, preset):
    apply_preset(text_field, preset)
    preferences = text_field.engine.settings.values
    keys = [key for key in map(preferences.get_key_binding, DEFAULT_KEY_BINDINGS) if key]
    assert not [key for key in keys if "+" in key or key[1:].isdigit()]
    assert len(keys) == len(set(keys))
    assert find_active_preset(preferences) == preset


@pytest.mark.parametrize("preset", PRESETS_WITHOUT_FUNCTION_KEYS)
@pytest.mark.parametrize("commit_action", ["best", "take"])
@pytest.mark.parametrize("step_count", [1, 4])
def test_commit_after_navigation_inserts_highlighted_candidate(
    text_field, preset, commit_action, step_count
):
    apply_preset(text_field, preset)
    get_key = text_field.engine.settings.values.get_key_binding
    text_field.type_text("I saw th")
    expected_slot = (text_field.input_context.candidates.best_slot + step_count) % 5
    expected_word = text_field.candidates[expected_slot]
    press_keys(text_field, *[get_key("next")] * step_count, get_key(commit_action), "Return")
    assert text_field.text_with_cursor == f"I saw {expected_word}\n|"


@pytest.mark.parametrize("preset", PRESETS_WITHOUT_FUNCTION_KEYS)
def test_preset_allows_typing_every_character(text_field, preset):
    apply_preset(text_field, preset)
    key_names = {character: name for name, character in CHARACTER_BY_KEY_NAME.items()}
    characters = string.digits + string.punctuation + " \nü"
    text = "".join(f"a{character}" for character in characters) + " th"
    press_keys(text_field, *(key_names.get(character, character) for character in text))
    hide_keys = ["Esc", "2"] if preset == "left" else ["Esc"]
    press_keys(text_field, *hide_keys, "Tab")
    assert text_field.text == text + "\t"


def test_bound_arrow_keys_are_unhandled_during_cursor_movement(engine):
    field = FakeTextField(engine, "one of |\nthe last line")
    apply_preset(field, "right")
    assert not any(press_keys(field, key) for key in ("Down", "Up", "Left", "Right"))
    field.type_text("t")
    assert press_keys(field, "Down", "Up", "Right")
    assert field.text_with_cursor == "one of the |\nthe last line"
    field.move_cursor(1)
    field.type_text("n")
    assert not press_keys(field, "Right")
    assert not press_keys(field, "Down", "Esc", "Down")


def test_navigation_includes_phrase_and_continues_to_next_page(text_field):
    apply_preset(text_field, "laptop")
    text_field.type_text("i am looking forw")
    first_page = text_field.candidates
    visited_words = {get_highlighted_word(text_field)}
    assert PHRASE_SLOT in first_page
    for _ in range(len(first_page) - 1):
        press_keys(text_field, "Down")
        visited_words.add(get_highlighted_word(text_field))
    assert visited_words == set(first_page.values())
    text_field.type_text("ard to the ")
    first_page = text_field.candidates
    press_keys(text_field, *["Down"] * len(first_page))
    assert not set(text_field.candidates.values()) & set(first_page.values())


def test_paging_shows_distinct_words_and_wraps_to_first_page(text_field):
    text_field.type_text("I saw the ")
    pages = [list(text_field.candidates.values())]
    while len(pages) == 1 or pages[-1] != pages[0]:
        assert text_field.trigger_action("more") and len(pages) < 15
        pages.append(list(text_field.candidates.values()))
    words = [word for page in pages[:-1] for word in page]
    assert len(set(words)) == len(words) >= 40
    text_field.trigger_action("more")
    text_field.trigger_action("chip 2")
    assert text_field.text_with_cursor == f"I saw the {pages[1][1]} |"


def test_highlight_persists_until_typing_or_blocking(text_field):
    apply_preset(text_field, "laptop")
    text_field.type_text("one of ")
    press_keys(text_field, "Down")
    expected_candidates = text_field.input_context.candidates
    text_field.move_cursor(text_field.cursor_offset)
    text_field.engine.model_manager.refresh_user_words()
    text_field.trigger_action("next", is_repeat=True)
    assert text_field.input_context.candidates == expected_candidates
    blocked_word = get_highlighted_word(text_field)
    text_field.engine.model_manager.set_word_status(blocked_word, EntryStatus.BLOCKED)
    assert blocked_word not in text_field.candidates.values()
    press_keys(text_field, "Down", "t", "Return")
    assert text_field.text == "one of t\n"


def test_announcement_names_highlighted_candidate_and_commit_key(text_field):
    def get_announcement():
        return format_announcement(
            text_field.input_context.candidates, text_field.engine.settings.values
        )

    text_field.type_text("and in t")
    text_field.type_text("hi")
    assert text_field.input_context.candidates.best_slot != 0
    assert get_announcement().startswith("Tab takes this. ")
    assert f"F1 {text_field.candidates[0]}" in get_announcement()
    apply_preset(text_field, "laptop")
    press_keys(text_field, "Down")
    assert get_announcement() == f"Tab takes {text_field.candidates[1]}"
    text_field.trigger_action("hide")
    assert get_announcement() == ""


KEY_NAMES = ["Down", "Up", "Left", "Right", "Esc", "Space", "Return", "Tab", *"12thez."]


@settings(max_examples=40)
@given(
    st.sampled_from(PRESETS_WITHOUT_FUNCTION_KEYS),
    st.lists(st.sampled_from(KEY_NAMES), max_size=25),
)
def test_navigation_preserves_text_and_commit_inserts_highlighted_candidate(engine, preset, keys):
    field = FakeTextField(engine)
    apply_preset(field, preset)
    commit_keys = [engine.settings.values.get_key_binding(action) for action in ("best", "take")]
    for key in keys:
        old_text = field.text
        candidates = field.input_context.candidates
        if press_keys(field, key) and key in commit_keys:
            assert field.text.rstrip().endswith(candidates.words[candidates.best_slot])
        elif key in ("Down", "Up", "Left", "Right", "Esc"):
            assert field.text == old_text
    field.input_context.close()
