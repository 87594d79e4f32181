import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.text.cursor_context import extract_prefix, parse_cursor_context
from foreword.text.profanity import ProfanityFilter
from foreword.text.tokenizer import BOUNDARY, MARKERS, is_word, normalize_word, tokenize_chunk
from support.corpora import generate_text, iter_tokenized_sentences

ABBREVIATIONS = {"dr.", "etc."}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, world.", "Hello , world <s>"),
        ("don’t can\x92t it`s", "don't can't it's"),
        ("well-known AT&T rock'n'roll", "well-known AT&T rock'n'roll"),
        ("Dr. Who etc., i.e. U.S. J. Doe", "Dr. Who etc. , i.e. U.S. J. Doe"),
        ('\x93Done.\x94 "Really?!"', '" Done <s> " Really <s>'),
        ("end.Next so am I.", "end <s> Next so am I <s>"),
        ("wait... what—now", "wait ... what - now"),
        ("see https://a.org/b?c=d, www.x.io or example.com.", "see <url> , <url> or <url> <s>"),
        ("ann.lee@example.com @ann #tag", "<email> <handle> <hashtag>"),
        ("$5.99 555-123-4567 3rd mp3 50%", "<number> <number> <number> <number> <number>"),
        ("10-year-old COVID-19", "<number> - year-old COVID - <number>"),
        ("f*ck snake_case :) 😀 &amp;", "<other> <other> <symbol> <symbol> <symbol>"),
        ("a\0b c\x1ad", "a b c d"),
        ("Straße ёжик päivää नमस्ते", "Straße ёжик päivää नमस्ते"),
        ("cafe\u0301 hy\xadphen 'quoted'", "café hyphen quoted"),
        ("x" * 49, "<other>"),
    ],
)
def test_tokenize_chunk_returns_words_and_markers(text, expected):
    tokens = [token for chunk in text.split() for token in tokenize_chunk(chunk, ABBREVIATIONS)]
    assert tokens == expected.split()


@given(st.text() | st.text("aZ1.'ʼ-@&/ ́"))
def test_word_tokens_sort_after_all_markers(chunk):
    for token in tokenize_chunk(chunk, ABBREVIATIONS):
        assert (token in MARKERS) != is_word(token)
        assert token in MARKERS or normalize_word(token) > max(MARKERS)


def test_cursor_context_matches_training_tokenization():
    for line in generate_text(3).splitlines():
        *_, last_sentence = iter_tokenized_sentences(f"{line} sentinel", ABBREVIATIONS)
        context = parse_cursor_context(f"Earlier words\n{line} ", ABBREVIATIONS).preceding_tokens
        expected = [BOUNDARY, *last_sentence[:-1]]
        assert [normalize_word(token) for token in context][-3:] == expected[-3:]


@pytest.mark.parametrize(
    ("text_before", "expected"),
    [
        ("the st", "st"),
        ("the ", ""),
        ("(“hel", "hel"),
        ("I haven’", "haven’"),
        ("a well-", "well-"),
        ("at AT&", "AT&"),
        ("the U.", "U."),
        ("Done.", ""),
        ("one,tw", "tw"),
        ("😀hel", "hel"),
        ("see https://example.com/th", None),
        ("www.example.", None),
        ("ann@exa", None),
        ("in 202", None),
        ("#ta", None),
        ("C:\\Users\\th", None),
        ("a4", None),
    ],
)
def test_extract_prefix_returns_incomplete_word(text_before, expected):
    assert extract_prefix(text_before) == expected


@pytest.mark.parametrize(
    ("language", "profane_words", "benign_words"),
    [
        (
            "en_US",
            "fuck motherfuckers fuuuck shitty bitches asses kick-ass crappiest whore's pussies",
            "gay lesbian queer scunthorpe assist assess class cocktail spicy titter dickens",
        ),
        ("de_DE", "scheiße arschloch huren schlampe", "dick marsch schwul fichte"),
        ("fi_FI", "vittu paskaa perkeleen", "homo persoona kuusi"),
        ("ru_RU", "блядь суки суку хуйня", "сукно рубля хлеба"),
    ],
)
def test_is_profane_matches_only_profane_words(language, profane_words, benign_words):
    words = profane_words.split() + benign_words.split()
    assert list(filter(ProfanityFilter(language).is_profane, words)) == profane_words.split()


def test_sensitive_word_is_suppressed_until_third_letter():
    is_allowed = ProfanityFilter("en_US").is_allowed
    assert is_allowed("rape", "ra") is False
    assert is_allowed("rape", "rap") is True
