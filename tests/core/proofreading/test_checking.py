import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import Predictor
from foreword.proofreading.finding import FindingKind
from foreword.user_dictionary.store import EntryStatus
from support.corpora import suggest_words
from support.proofreading import apply_top_replacements


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I shud go to the oshun as yoosual.", "I should go to the ocean as usual."),
        ("We no there names.", "We know their names."),
        ("He was killed buy a car.", "He was killed by a car."),
        ("I don't know weather he is coming.", "I don't know whether he is coming."),
        ("They where going home.", "They were going home."),
        ("He kicked the dall over the wall.", "He kicked the ball over the wall."),
        ("It is my frend’s dog.", "It is my friend’s dog."),
        ("I went in my dads car.", "I went in my dad's car."),
        ("I amhungry.", "I am hungry."),
        ("Thanks alot for that.", "Thanks a lot for that."),
        ("He hid be hind the wall.", "He hid behind the wall."),
        ("It is in the the box.", "It is in the box."),
        ("That is the po8nt, and I don;t care.", "That is the point, and I don't care."),
        ("Then i went to london. it was cold.", "Then I went to London. It was cold."),
        ("Becuase it’s late, I dont go.", "Because it’s late, I don’t go."),
        ("WE WILL RECIEVE IT", "WE WILL RECEIVE IT"),
        ("A well-knwon 😀 fact is wierd.", "A well-known 😀 fact is weird."),
        ("My favourite colour.", "My favorite color."),
    ],
)
def test_top_replacements_correct_the_text(predictor, text, expected):
    assert apply_top_replacements(predictor, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "She had had enough, and it was very very cold.",
        "Okonkwo and Przybylski met SteerCo about the OKR.",
        "See www.exmaple.com, ann@exmaple.org, @frend, #skool, mp3s and H2O.",
        "Their house is over there, and they're in it.",
        "The mitochondria in each cell oxidize pyruvate, e.g. during exercise.",
        '"Why?" he said. Dr. Smith, etc. are here.',
        "The naïve café owner’s résumé.",
        "",
    ],
)
def test_correct_text_has_no_findings(predictor, text):
    assert predictor.check(text) == []


def test_each_finding_kind_has_a_distinct_message(default_predictor):
    findings = default_predictor.check(
        "We no there names. It is in the the box. We left london becuase it rained. "
        "He hid be hind the wall. They was very happy. Where do you live."
    )
    assert {finding.kind for finding in findings} == set(FindingKind)
    assert len({finding.message for finding in findings}) == len(FindingKind)


@given(st.text() | st.text("the Ia.,;'’-\"\n8 ", max_size=40))
def test_findings_are_ordered_and_replacements_differ_from_source(default_predictor, text):
    end = 0
    for finding in default_predictor.check(text):
        assert end <= finding.start < finding.end <= len(text)
        assert len(set(finding.fixes)) == len(finding.fixes) <= 5
        assert text[finding.start : finding.end] not in finding.fixes
        end = finding.end


def test_check_respects_user_dictionary_and_does_not_modify_it(tmp_path):
    with Predictor.open(personal=tmp_path / "me.db") as predictor:
        assert predictor.check("It is nesesery.")[0].fixes[0] == "necessary"
        assert predictor.user_dictionary.list_entries() == []
        predictor.user_dictionary.set_word_status("necessary", EntryStatus.BLOCKED)
        assert "necessary" not in predictor.check("It is nesesery.")[0].fixes
        predictor.user_dictionary.set_word_status("nesesery", EntryStatus.ADDED)
        predictor.user_dictionary.set_word_status("Siobhan", EntryStatus.ADDED)
        assert predictor.check("It is nesesery.") == []
        assert (
            apply_top_replacements(predictor, "I went home with siobahn.")
            == "I went home with Siobhan."
        )


@pytest.mark.parametrize("text", ["What the fuk.", "He is a bich.", "I want to kil myslef."])
def test_replacements_exclude_profanity(predictor, text):
    fixes = {fix.lower() for finding in predictor.check(text) for fix in finding.fixes}
    assert fixes
    assert fixes.isdisjoint({"fuck", "bitch"})


@pytest.mark.parametrize(
    ("text", "wrong_word"),
    [
        ("He was killed buy a car. His dog was killed ", "buy"),
        ("He was killed buy a car. His dog was killed b", "buy"),
        ("They walked threw the park, and then walked ", "threw"),
    ],
)
def test_real_word_error_in_document_is_not_suggested(predictor, text, wrong_word):
    assert wrong_word not in suggest_words(predictor, text)


def test_correct_bigram_in_document_is_suggested(predictor):
    assert suggest_words(predictor, "The enzymes bind the cell. Then the enzymes ")[0] == "bind"


def test_flagged_words_are_not_learned(tmp_path):
    with Predictor.open(personal=tmp_path / "me.db") as predictor:
        predictor.learn("He was killed buy a car in london. " * 5)
        assert "buy" not in suggest_words(predictor, "She was killed ", 9)
        assert suggest_words(predictor, "a car in lond")[0] == "London"
        predictor.learner.unlearn_text("He was killed buy a car in london. " * 5)
        assert predictor.user_dictionary.list_entries() == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I shud", "should"),
        ("He sed", "said"),
        ("carsels", "castles"),
        ("as yoosual", "usual"),
        ("alot", "a lot"),
    ],
)
def test_top_candidate_corrects_misspelled_prefix(predictor, text, expected):
    assert suggest_words(predictor, text)[0] == expected


def test_neural_rescoring_corrects_errors_that_ngram_model_misses(
    installed_model, default_predictor
):
    text = "The knight rode his hoarse into the castle, and the queen began to loose her temper."
    expected = text.replace("hoarse", "horse").replace("loose", "lose")
    with Predictor.open(deep=True) as neural_predictor:
        assert apply_top_replacements(neural_predictor, text) == expected
    assert apply_top_replacements(default_predictor, text) != expected


def test_false_positive_rate_is_low_on_edited_text(corpus_directory, predictor):
    articles = (corpus_directory / "dev-articles.txt").read_text("utf-8").split("\n")[:8]
    with Predictor.open(predictor.model.path, spelling="UK") as uk_predictor:
        finding_count = sum(len(uk_predictor.check(article)) for article in articles)
    assert 1000 * finding_count / len(" ".join(articles).split()) < 6


def test_check_command_reports_markdown_source_positions(run_cli, tmp_path):
    lines = [
        "# A title",
        "",
        "```",
        "nesesery",
        "```",
        "",
        "It is `wierd`, and",
        "**very** nesesery.",
    ]
    (tmp_path / "essay.md").write_text("\n".join(lines))
    [line] = run_cli("check", "essay.md")[1].splitlines()
    assert line.startswith("essay.md:8:10: nesesery: necessary")
    assert "Name one file" in run_cli("check", ".")[2]


def test_check_command_prints_findings_and_reports_missing_file(run_cli, tmp_path):
    (tmp_path / "essay.txt").write_bytes("Fine.\r\n\r\n😀 It is nesesery.\r\n".encode("utf-16"))
    status, output, _ = run_cli("check", "essay.txt")
    assert (status, output.split(", ")[0]) == (0, "essay.txt:3:9: nesesery: necessary")
    [record] = json.loads(run_cli("check", "essay.txt", "--json")[1])
    assert (record["line"], record["column"], record["kind"]) == (3, 9, "misspelling")
    status, _, errors = run_cli("check", "missing.txt")
    assert status == 1
    assert "missing.txt" in errors
