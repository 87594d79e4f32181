import itertools
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import Predictor
from foreword.prediction.document_cache import DocumentCache
from foreword.spelling import system_checker
from foreword.text.profanity import ProfanityFilter
from foreword.text.tokenizer import MARKERS, normalize_word
from foreword.training.options import Options
from foreword.user_dictionary.counts import WordCounts
from foreword.user_dictionary.store import EntryStatus
from support.corpora import generate_text, suggest_words
from support.prediction_cases import TOP_CANDIDATE_CASES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *TOP_CANDIDATE_CASES,
        ("one\xa0of\t", "the"),
        ("I dropped my iph", "iPhone"),
        ("in New ", "York"),
        ("It’s true, I didn", "didn’t"),
        ("a walrus-li", "walrus-like"),
        ("It was fine. th", "The"),
        ("it was fine. th", "the"),
        ("in the U.", "U.S."),
        ("It’s true, I dont", "don’t"),
        ("my favo", "favorite"),
        ("lesb", "lesbian"),
    ],
)
def test_top_candidate_is_the_expected_word(predictor, text, expected):
    assert suggest_words(predictor, text)[0] == expected


@pytest.mark.parametrize("text", ["", "Done. ", '"Done." ', "a line\n", "Th", "Why? “", "Done."])
def test_sentence_initial_candidates_are_capitalized(predictor, text):
    suggestions = suggest_words(predictor, text)
    assert len(suggestions) == 5
    assert all(word[0].isupper() for word in suggestions)
    assert not all(word.isupper() for word in suggestions)


@pytest.mark.parametrize("text", ["pears, etc. ", "that is, i.e. ", "at NASA and ", "zxqv blorp "])
def test_mid_sentence_candidates_are_mostly_lowercase(predictor, text):
    suggestions = suggest_words(predictor, text)
    assert len(suggestions) == 5
    assert sum(word.islower() for word in suggestions) >= 3


def test_candidates_after_an_honorific_are_names(predictor):
    suggestions = suggest_words(predictor, "I met Dr. ")
    assert all(word[0].isupper() for word in suggestions)
    assert not set(suggestions) & set(suggest_words(predictor, ""))


@pytest.mark.parametrize("text", ["see https://example.com/th", "ann@exa", "in 202", "hi @th"])
def test_urls_email_addresses_mentions_and_numbers_are_not_completed(predictor, text):
    assert suggest_words(predictor, text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ga", "gay"),
        ("lesb", "lesbian"),
        ("Scunth", "Scunthorpe"),
        ("assi", "assist"),
        ("a cafe", "café"),
        ("becuase", "because"),
        ("teh", "the"),
        ("a seper", "separate"),
        ("nesess", "necessary"),
        ("fone", "phone"),
        ("On wensday", "Wednesday"),
        ("We met Okonkwo and Okonkow", "Okonkwo"),
        ("I assume", "assumed"),
        ("I assume", "assumes"),
    ],
)
def test_suggestions_contain_the_expected_word(predictor, text, expected):
    assert expected in suggest_words(predictor, text)


@pytest.mark.parametrize(
    "text",
    [
        "what the fu",
        "oh shi",
        "a bitc",
        "nigg",
        "kick-as",
        "FUC",
        "funck",
        "niger",
        "Oh shit. Oh sh",
    ],
)
def test_profanity_is_not_suggested(predictor, text):
    is_profane = ProfanityFilter("en_US").is_profane
    assert [
        word for word in suggest_words(predictor, text, 40) if is_profane(normalize_word(word))
    ] == []


@given(st.text() | st.text("the IA.,'’-\"\n@1", max_size=20), st.integers(0, 12))
def test_arbitrary_text_yields_distinct_words_without_markers(predictor, text, limit):
    suggestions = suggest_words(predictor, text, limit)
    assert len({normalize_word(word) for word in suggestions}) == len(suggestions) <= limit
    assert all(
        word[0].isalpha() and word not in MARKERS and word.count(" ") < 2 for word in suggestions
    )


@pytest.mark.parametrize(
    ("text", "excluded_word"),
    [
        ("defin", "definately"),
        ("It is Definately so. Def", "definately"),
        ("I said Becuase it is. Then Bec", "becuase"),
        ("I reccom", "reccomend"),
        ("definately-go", "definately-got"),
        ("my parents’", "parents"),
        ("a résumé", "resume"),
        ("al", "alot"),
        ("becuase " * 9 + "bec", "becuase"),
        ("favo", "favourite"),
    ],
)
def test_misspellings_are_not_suggested(predictor, text, excluded_word):
    assert excluded_word not in map(normalize_word, suggest_words(predictor, text, 200))


def test_uk_spelling_uses_the_ngrams_of_the_us_spelling(predictor):
    with Predictor.open(predictor.model.path, spelling="UK") as uk_predictor:
        assert suggest_words(uk_predictor, "my favo")[0] == "favourite"
        assert suggest_words(uk_predictor, "my favou")[0] == "favourite"
        assert (
            suggest_words(uk_predictor, "my favourite ")[:2]
            == suggest_words(predictor, "my favorite ")[:2]
        )
        assert not uk_predictor.checker.is_misspelled("colour")
        assert uk_predictor.checker.is_misspelled("color")


def test_document_cache_suggests_words_in_their_original_case(predictor):
    assert "McQuorvix" in suggest_words(predictor, "We met McQuorvix there. Then we told mc")
    assert "flange" in suggest_words(predictor, "The tidal flange broke. We mended the tidal ", 2)
    assert "McQuorvix" not in suggest_words(predictor, "Then we told Mc")


def test_document_cache_window_is_bounded(predictor):
    padding = "We went on and on. " * 1300
    assert "Quorvix" in suggest_words(predictor, f"{padding}We met Quorvix and Quor")
    assert "Quorvix" not in suggest_words(predictor, f"We met Quorvix. {padding}and Quor")


def test_phrase_is_predicted_only_in_a_predictable_context(predictor):
    assert predictor.phrase("I am looking forw") == "forward to"
    assert predictor.phrase("The ") is None


def test_corrections_are_ranked_by_context(predictor):
    assert predictor.corrections("I will write a ", "leter")[0] == "letter"
    assert predictor.corrections("It is ", "alot")[0] == "a lot"
    assert predictor.corrections("See you ", "leter")[0] == "later"


def test_document_cache_is_consistent_after_random_edits(predictor):
    rng = random.Random(0)
    text = generate_text(2, 900)
    for _ in range(12):
        offset = rng.choice([len(text), len(text) - rng.randrange(30), rng.randrange(len(text))])
        text = (
            text[:offset]
            + rng.choice(["", " Ёж ", "\n", "x. y "])
            + text[offset + rng.randrange(9) :]
        )
        preceding_text = text[: len(text) - rng.choice([0, 9, 200])] + " "
        with Predictor.open(predictor.model.path) as new_predictor:
            assert suggest_words(predictor, preceding_text, 30) == suggest_words(
                new_predictor, preceding_text, 30
            )


def test_suggestions_are_independent_of_call_order(predictor):
    text = "We went to the station with Okonkwo. It was late, and Okonkwo said that the stat"
    forward_results = [suggest_words(predictor, text[:end]) for end in range(len(text))]
    with Predictor.open(predictor.model.path) as new_predictor:
        reverse_results = [
            suggest_words(new_predictor, text[:end]) for end in reversed(range(len(text)))
        ]
    assert forward_results == reverse_results[::-1]


def test_truecasing_depends_on_context(build_predictor):
    predictor = build_predictor("We saw a new car.\n" * 9 + "We live in New York.\n" * 6)
    assert suggest_words(predictor, "They saw a n")[0] == "new"
    assert suggest_words(predictor, "They live in n")[0] == "New"
    assert suggest_words(predictor, "in New ")[0] == "York"


def test_german_ordinals_and_uppercase_sharp_s_are_handled(build_predictor):
    predictor = build_predictor(
        "Er kam am 3. Mai. Das ist groß, das ist gross.\n" * 3, Options("de_DE")
    )
    assert suggest_words(predictor, "Sie kam am 21. ")[0] == "Mai"
    assert suggest_words(predictor, "DAS IST GRO") == ["GROSS"]


def test_large_finnish_vocabulary_is_not_pruned(build_predictor, monkeypatch):
    monkeypatch.setattr(system_checker, "load_system_dictionary", lambda _: None)
    synthetic_words = ["".join(letters) for letters in itertools.product("aäeioöuklnst", repeat=5)]
    predictor = build_predictor(" ".join(synthetic_words), Options("fi_FI"))
    assert predictor.model.info.vocabulary_size == len(synthetic_words)
    assert (
        suggest_words(predictor, " ".join(synthetic_words[-4:-1]) + " ")[0] == synthetic_words[-1]
    )


def test_model_built_from_a_russian_corpus_predicts_common_words(build_predictor):
    paths = sorted(Path("/usr/share/games/fortunes/ru").glob("*.u8"))
    if not paths:
        pytest.skip("needs Debian's fortunes-ru")
    predictor = build_predictor(
        "".join(path.read_text("utf-8") for path in paths), Options("ru_RU")
    )
    assert suggest_words(predictor, "Это потому, ")[0] == "что"
    assert suggest_words(predictor, "у каждого челов")[0] == "человека"


def test_non_ascii_words_are_predicted_and_completed(build_predictor):
    predictor = build_predictor("Мы видели ёжика в Москве.\n" * 3, Options("ru_RU"))
    assert suggest_words(predictor, "Мы видели ")[0] == "ёжика"
    assert suggest_words(predictor, "в мос")[0] == "Москве"
    predictor = build_predictor("Wir gehen über die Straße.\n" * 3, Options("de_DE"))
    assert suggest_words(predictor, "über die ")[0] == "Straße"
    assert suggest_words(predictor, "Wir gehen uber")[0] == "über"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On THursd", "Thursday"),
        ("We flew to LONdo", "London"),
        ("On tHURSD", "Thursday"),
        ("my iPh", "iPhone"),
        ("on THURSD", "THURSDAY"),
        ("GIVE IT TO ME NOW. ME, NOT THEM, IT IS FOR ME. It was a good day for m", "me"),
        ("GIVE IT BACK. GIVE IT HERE. Then I said that I would giv", "give"),
        ("OKR is the word. Tell me the ok", "OKR"),
    ],
)
def test_spurious_capitalization_does_not_propagate_to_candidates(predictor, text, expected):
    suggestions = suggest_words(predictor, text)
    assert suggestions[0] == expected or (expected == "OKR" and expected in suggestions)


@pytest.mark.parametrize("spelling", ["US", "UK"])
@pytest.mark.parametrize("corpus_spelling", ["harbour", "harbor"])
def test_context_lookup_uses_the_corpus_spelling(build_predictor, spelling, corpus_spelling):
    text = f"The {corpus_spelling} master came.\n" * 3 + generate_text(1)
    predictor = build_predictor(text, spelling=spelling)
    assert suggest_words(predictor, "The harbour ")[0] == "master"
    assert suggest_words(predictor, "The harbor ")[0] == "master"


def test_word_after_a_german_salutation_is_lowercase(build_predictor):
    text = "Ich danke Ihnen. Vielen Dank, ich sage vielen Dank. Wir und ich, wir warten.\n"
    predictor = build_predictor(text * 3, Options("de_DE"))
    greeting = "Guten Tag. Sehr geehrte Damen und Herren,\n\n"
    assert set(suggest_words(predictor, greeting, 3)) == {"ich", "vielen", "wir"}
    assert suggest_words(predictor, greeting + "vie")[0] == "vielen"
    assert suggest_words(predictor, greeting + "Vie")[0] == "Vielen"
    assert set(suggest_words(predictor, "Guten Tag.\n\n", 3)) == {"Ich", "Vielen", "Wir"}


@pytest.mark.parametrize(
    ("user_word", "misspelling"), [("Siobhan", "Siobahn"), ("Przybylski", "Przybilsky")]
)
def test_user_dictionary_words_are_fuzzy_matched(predictor, tmp_path, user_word, misspelling):
    with Predictor.open(predictor.model.path, personal=tmp_path / "me.db") as user_predictor:
        user_predictor.user_dictionary.set_word_status(user_word, EntryStatus.ADDED)
        assert suggest_words(user_predictor, f"I saw {misspelling}")[0] == user_word
        assert user_predictor.corrections("I saw ", misspelling)[0] == user_word


@pytest.mark.parametrize(("misspelling", "word"), [("suiside", "suicide"), ("stupdi", "stupid")])
def test_misspelled_sensitive_word_is_corrected(predictor, misspelling, word):
    assert word in suggest_words(predictor, f"An essay on {misspelling}")
    assert word in predictor.corrections("An essay on ", misspelling)


@pytest.mark.parametrize(
    ("text", "expansion"),
    [
        ("Write to @@", "ann@example.com"),
        ("Write to (email1", "ann@example.com"),
        ("Email1", "ann@example.com"),
        ("ok :ty", "thank you"),
        ("in hte", "the"),
        ("Hte", "The"),
        ("It is so. hte", "The"),
        ("IN HTE", "THE"),
        ("in/hte", "the"),
        ("in hte ", None),
        ("lighte", None),
        ("myemail1", None),
    ],
)
def test_abbreviations_expand_at_word_boundaries_with_matching_case(tmp_path, text, expansion):
    with Predictor.open(personal=tmp_path / "me.db") as user_predictor:
        for abbreviation in ("@@", "email1"):
            user_predictor.user_dictionary.set_expansion(abbreviation, "ann@example.com")
        user_predictor.user_dictionary.set_expansion(":ty", "thank you")
        user_predictor.user_dictionary.set_expansion("hte", "the")
        assert user_predictor.expansion(text) == expansion


def test_alternating_between_texts_does_not_reset_the_document_cache(
    default_predictor, monkeypatch
):
    texts = [generate_text(seed, 900) + "and " for seed in (4, 5)] + [""]
    for text in texts:
        default_predictor.suggest(text)
    monkeypatch.setattr(
        DocumentCache, "_reset_counts", lambda _: pytest.fail("DocumentCache was reset")
    )
    for end in range(1, 12):
        for text in texts[:2]:
            assert default_predictor.suggest(text + "then we saw"[:end])
        assert default_predictor.suggest("Th")


@given(st.lists(st.tuples(st.text("ab", min_size=1, max_size=9), st.integers(-2, 3)), max_size=30))
def test_top_k_cache_is_consistent_after_count_updates(changes):
    counts = WordCounts(("".join(letters), 2) for letters in itertools.product("ab", repeat=9))
    for word, delta in changes:
        counts.add_count(word, delta)
        for prefix in ("", "a"):
            assert counts.find_top_k(prefix, 4) == WordCounts(counts.items()).find_top_k(prefix, 4)
