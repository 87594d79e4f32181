import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.editing.commit import create_commit_edit
from foreword.editing.speech_units import get_sentence_at_cursor, get_word_at_cursor
from foreword.engine.candidate_list import assign_slots


@pytest.mark.parametrize(
    ("text", "word", "expected_text"),
    [
        ("recei|", "receive", "receive |"),
        ("calif| today", "California", "California |today"),
        ("calif|.", "California", "California|."),
        ("calif|\nnext", "California", "California |\nnext"),
        ("revol|ution now", "revolutionary", "revolutionary |now"),
        ("nice 😀|", "day", "nice 😀 day |"),
        ("**bol|**", "bold", "**bold|**"),
        ("a |cat", "big", "a big |cat"),
        ("Hello,|", "my", "Hello, my |"),
        ('said "|', "I", 'said "I |'),
        ('"Done."|', "The", '"Done." The |'),
        ("do|n't go", "doesn't", "doesn't |go"),
        ("Jo|hn's", "Joan", "Joan|'s"),
        ("sug|ar-free", "sugary", "sugary|-free"),
        ("we|ll-known", "well-made", "well-made |"),
        ("et|c. and", "etc.", "etc. |and"),
    ],
)
def test_commit_edit_replaces_word_and_adjusts_spacing(text, word, expected_text):
    text_before, text_after = text.split("|")
    edit = create_commit_edit(word, text_before, text_after)
    retained_before = text_before[: len(text_before) - edit.before_length]
    retained_after = text_after[edit.after_length :]
    assert f"{retained_before}{edit.text}|{retained_after}" == expected_text


def test_disabled_auto_space_still_separates_adjacent_words():
    assert create_commit_edit("big", "bi", "", auto_space=False).text == "big"
    edit = create_commit_edit("big", "bi", "cat", boundary_offset=0, auto_space=False)
    assert edit.text == "big "


def test_candidate_matching_prefix_retains_its_slot():
    first = assign_slots(["to", "the", "that"], 3, "t")
    second = assign_slots(["this", "the", "they"], 3, "th", first)
    assert (second.words, second.best_slot) == (("this", "the", "that"), 0)
    third = assign_slots(["that", "than"], 3, "tha", second)
    assert (third.words, third.best_slot) == (("than", None, "that"), 2)


RANKING_STRATEGY = st.lists(st.text("ab", min_size=1, max_size=3), unique=True, max_size=5)


@given(RANKING_STRATEGY, RANKING_STRATEGY, st.integers(1, 5))
def test_slot_assignment_includes_top_word_and_has_no_duplicates(
    previous_ranking, ranking, slot_count
):
    assignment = assign_slots(
        ranking, slot_count, "a", assign_slots(previous_ranking, slot_count, "")
    )
    assigned_words = [word for word in assignment.words if word]
    assert len(set(assigned_words)) == len(assigned_words)
    assert not ranking or assignment.get_word(assignment.best_slot) == ranking[0]


@pytest.mark.parametrize(
    ("text", "expected_word", "expected_sentence"),
    [
        ("One. I met Dr. Lee to|day. Three.", "today", "I met Dr. Lee today."),
        ("One. Two words. |", "words", "Two words."),
        ("One\n|Two words\nThree", "Two", "Two words"),
        ("|", "", ""),
    ],
)
def test_speech_extracts_word_and_sentence_at_cursor(text, expected_word, expected_sentence):
    text_before, text_after = text.split("|")
    assert get_word_at_cursor(text_before, text_after) == expected_word
    assert get_sentence_at_cursor(text_before, text_after, {"dr."}) == expected_sentence
