import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.engine.typed_ranges import TextChange, TypedRangeTracker
from foreword.text.tokenizer import UNKNOWN_TEXT
from support.fake_frontend import FakeTextField


def get_learned_words(field):
    """Advance the clock past the debounce delay, and return the stored words in lowercase."""
    field.engine.loop.advance_time(2)
    user_dictionary = field.engine.model_manager.user_dictionary
    user_dictionary.flush_writes()
    return {entry.spelling.lower() for entry in user_dictionary.list_entries()}


def test_only_completed_typed_sentences_are_learned(engine):
    field = FakeTextField(engine, "Opened words. |")
    field.type_text("Typed here. ")
    field.paste_text("Pasted words. ")
    field.type_text("Also a list\nUnfinished thought")
    assert get_learned_words(field) == {"typed", "here", "also", "a", "list"}


@pytest.mark.parametrize("delimiter", ["*", "**", "***", "_", "__"])
def test_emphasis_delimiters_exclude_only_possible_passwords_from_learning(text_field, delimiter):
    template = "Our ~purple walrus~, ~Zorblat~ and mon~key~s ~came.~ "
    text_field.type_text(template.replace("~", delimiter))
    assert get_learned_words(text_field) == {"our", "purple", "walrus", "and", "came"}
    dictionary_cache = text_field.engine.model_selection.predictor.components.user_dictionary
    dictionary_cache.refresh_cache()
    assert dictionary_cache.get_successors("our purple") == {"walrus": 1}


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
def test_password_cue_applies_to_sentence_in_later_learning_pass(text_field, separator):
    text_field.type_text(f"Here is the pasword.{separator}")
    assert get_learned_words(text_field) == {"here", "is", "the"}
    text_field.type_text("It is walrus. Green seal. ")
    assert get_learned_words(text_field) == {"here", "is", "the", "it", "green", "seal"}
    text_field.replace_range(0, len(text_field.text), "")
    assert get_learned_words(text_field) == set()


def test_editing_sentence_does_not_increment_unknown_word_count(text_field):
    text_field.type_text("We met Okonkwo. ")
    assert get_learned_words(text_field) == {"we", "met"}
    text_field.move_cursor(2)
    text_field.type_text(" all")
    assert get_learned_words(text_field) == {"we", "all", "met"}


def test_partially_typed_word_is_not_learned(engine):
    field = FakeTextField(engine, "wal|")
    field.type_text("rus came. ")
    assert get_learned_words(field) == {"came"}


def test_deletion_unlearns_sentence_and_undo_relearns_it(text_field):
    text_field.type_text("Purple walrus. Green seal. ")
    assert len(get_learned_words(text_field)) == 4
    text_field.replace_range(0, 15, "")
    assert get_learned_words(text_field) == {"green", "seal"}
    text_field.replace_range(0, 0, "Purple walrus. ")
    assert len(get_learned_words(text_field)) == 4


@pytest.mark.parametrize("replacement", ["secret", "walruses", "wal"])
@pytest.mark.parametrize("is_typed", [False, True])
def test_word_edited_while_learning_is_disabled_is_not_learned(
    engine, text_field, replacement, is_typed
):
    text_field.type_text("A walrus came. ")
    engine.settings.apply_values(learning_enabled=False)
    text_field.replace_range(2, 8, replacement, is_typed)
    engine.settings.apply_values(learning_enabled=True)
    assert get_learned_words(text_field) == {"a", "came"}


def test_replace_all_preserves_typed_mask_of_unchanged_words(text_field):
    text_field.type_text("A cat saw one cat.\nThe cat left. ")
    text_field.replace_range(0, len(text_field.text), text_field.text.replace("cat", "dog"))
    assert get_learned_words(text_field) == {"a", "saw", "one", "the", "left"}


def test_deleted_user_data_is_not_relearned_from_document(engine, text_field):
    text_field.type_text("Purple walrus. ")
    assert get_learned_words(text_field)
    engine.model_manager.user_dictionary.delete_all_data()
    engine.model_manager.words_deleted.emit()
    text_field.type_text("Green seal. ")
    assert get_learned_words(text_field) == {"green", "seal"}


EDIT_STRATEGY = st.tuples(
    st.integers(0, 40), st.integers(0, 4), st.text("ab \n", max_size=4), st.booleans()
)


@given(st.lists(EDIT_STRATEGY, max_size=25))
def test_typed_text_never_contains_pasted_letters(edits):
    """Pasted letters are uppercase and typed letters lowercase, which identifies their source."""
    tracker = TypedRangeTracker()
    text = ""
    for start, length, replacement, is_typed in edits:
        if not is_typed:
            replacement = replacement.upper()
        text_before = text[:start]
        text_after = text[start + length :]
        line_before = text_before.rpartition("\n")[2]
        line_after = text_after.partition("\n")[0]
        paragraph_slice = slice(text_before.count("\n"), text.count("\n", 0, start + length) + 1)
        typed_range = (
            range(len(line_before), len(line_before) + len(replacement)) if is_typed else None
        )
        tracker.handle_edit(
            TextChange(paragraph_slice, line_before + replacement + line_after, typed_range)
        )
        text = text_before + replacement + text_after
    assert len(tracker) == text.count("\n") + 1
    for index, line in enumerate(text.split("\n")):
        typed_text = tracker.get_typed_text(index)
        assert not typed_text or all(
            actual in (expected, UNKNOWN_TEXT)
            for actual, expected in zip(typed_text, line, strict=True)
        )
        assert typed_text == typed_text.lower()
        if all(is_typed for *_, is_typed in edits):
            assert typed_text == line or not line.strip()
