import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword import Predictor
from foreword.engine.finding_store import TextPosition
from foreword.engine.neural_controller import NeuralModelController, NeuralModelState
from foreword.proofreading.finding import FindingKind
from foreword.proofreading.proofreader import Proofreader
from foreword.user_dictionary.store import EntryStatus
from support.fake_findings import FakeScoringClient, FindingRule, install_finding_rules


class FakeProofreadingView:
    """A fake front end that reports its edits and cursor moves to a `ProofreadingSession`."""

    def __init__(self, engine, text="", last_visible_index=30):
        self.loop = engine.loop
        self.lines = text.split("\n")
        self.cursor_offset = 0
        self.session = engine.create_proofreading_session(self.lines)
        self.session.set_visible_range(TextPosition(0, 0), TextPosition(last_visible_index, 3000))
        self.run_pending_checks()

    @property
    def text(self):
        return "\n".join(self.lines)

    def run_pending_checks(self):
        self.loop.advance_time(0.1)

    def get_flagged_words(self, max_line_count=31):
        """Return the source text of each finding in the first `max_line_count` lines."""
        return [
            finding.source_text
            for index in range(min(max_line_count, len(self.lines)))
            for finding in self.session.get_findings(index)
        ]

    def move_cursor(self, offset):
        self.cursor_offset = offset
        lines_before = self.text[:offset].split("\n")
        self.session.update_cursor(TextPosition(len(lines_before) - 1, len(lines_before[-1])))

    def replace_range(self, start, end, replacement):
        text = self.text
        old_slice = slice(text.count("\n", 0, start), text.count("\n", 0, end) + 1)
        self.lines[:] = (text[:start] + replacement + text[end:]).split("\n")
        self.session.handle_edit(old_slice, replacement.count("\n") + 1)
        self.move_cursor(start + len(replacement))

    def type_text(self, keys):
        """Type `keys`. Return the flagged words after finding key, and again after its check."""
        snapshots = []
        for key in keys:
            self.replace_range(self.cursor_offset, self.cursor_offset, key)
            snapshots.append(self.get_flagged_words())
            self.run_pending_checks()
            snapshots.append(self.get_flagged_words())
        return snapshots

    def search_findings(self, start, is_forward=True):
        """Run a search from the position `start`, and return its finding or None."""
        results = []
        self.session.start_search(start, results.append, is_forward)
        self.run_pending_checks()
        [result] = results
        return result


@pytest.fixture
def analyzed_sentences(monkeypatch):
    """The `sentence` argument of finding call to `Proofreader.analyze_sentence`."""
    sentences = []
    analyze_sentence = Proofreader.analyze_sentence

    def record_call(self, sentence, *arguments):
        sentences.append(sentence)
        return analyze_sentence(self, sentence, *arguments)

    monkeypatch.setattr(Proofreader, "analyze_sentence", record_call)
    return sentences


def test_word_at_cursor_is_not_flagged_until_cursor_leaves_it(engine):
    view = FakeProofreadingView(engine)
    assert not any(view.type_text("It is nesesery"))
    assert view.type_text(" ")[-1] == ["nesesery"]
    view.type_text("to beleive")
    view.move_cursor(0)
    view.run_pending_checks()
    assert view.get_flagged_words() == ["nesesery", "beleive"]


def test_finding_is_removed_when_word_becomes_domain_name(engine):
    assert FakeProofreadingView(engine).type_text("See exmple.com")[-1] == []


def test_real_word_error_requires_two_following_words(engine):
    view = FakeProofreadingView(engine)
    assert not any(view.type_text("I would like too go "))
    assert view.type_text("home ")[-1] == ["too"]
    assert view.session.get_findings(0)[0].finding.kind == FindingKind.WRONG_WORD


def test_findings_are_remapped_after_every_keystroke(engine):
    view = FakeProofreadingView(engine, "It is nesesery. I would like too go home.")
    assert view.get_flagged_words() == ["nesesery", "too"]
    for offset, keys in ((0, "Well, "), (len("Well, It is nesesery"), " now"), (6, "\n\n")):
        view.move_cursor(offset)
        assert all(words == ["nesesery", "too"] for words in view.type_text(keys))
    view.move_cursor(len(view.text) - 1)
    assert all(words == ["nesesery", "too"] for words in view.type_text(" with you"))


def test_editing_flagged_word_removes_finding_immediately(engine):
    view = FakeProofreadingView(engine, "My frend came.")
    view.move_cursor(5)
    assert view.type_text("i") == [[], []]


def test_typing_defers_analysis_and_analyzes_edited_sentence_once_per_word(
    engine, analyzed_sentences
):
    view = FakeProofreadingView(
        engine, "First one here. The second one. And a third one.\nA fourth."
    )
    view.move_cursor(len("First one here. The"))
    analyzed_sentences.clear()
    view.replace_range(view.cursor_offset, view.cursor_offset, " ")
    assert analyzed_sentences == []
    view.type_text("wonderful")
    view.move_cursor(0)
    view.run_pending_checks()
    assert analyzed_sentences == ["The", "The wonderful second one."]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_only_visible_range_is_checked(engine, analyzed_sentences, separator):
    text = separator.join(f"Line {index} is nesesery." for index in range(20_000))
    view = FakeProofreadingView(engine, text, last_visible_index=0)
    assert view.get_flagged_words()[0] == "nesesery"
    assert len(analyzed_sentences) < 200
    position = TextPosition(15_000, 5) if separator == "\n" else TextPosition(0, 380_000)
    view.session.set_visible_range(position, position)
    view.run_pending_checks()
    assert len(analyzed_sentences) < 300
    assert int(analyzed_sentences[-1].split()[1]) >= 15_000


def test_disabled_spell_check_analyzes_only_on_search(engine, analyzed_sentences):
    engine.settings.apply_values(underlines_enabled=False)
    view = FakeProofreadingView(engine, "My frend came.")
    assert analyzed_sentences == []
    assert view.search_findings(TextPosition(0, 0)).source_text == "frend"


def test_search_extends_beyond_visible_range_in_both_directions(engine):
    text = "My frend came.\n" + "All is well.\n" * 600 + "It is nesesery."
    view = FakeProofreadingView(engine, text, last_visible_index=3)
    first = view.search_findings(TextPosition(0, 0))
    second = view.search_findings(first.end)
    assert first.source_text == "frend"
    assert (second.source_text, second.paragraph_index) == ("nesesery", 601)
    assert view.search_findings(second.end) is None
    assert view.search_findings(second.start, is_forward=False) == first
    assert view.search_findings(first.start, is_forward=False) is None


def test_finding_before_cursor_includes_unfinished_word(engine):
    view = FakeProofreadingView(engine, "My frend came.\n")
    view.move_cursor(len(view.text))
    assert view.session.get_finding_before_cursor().source_text == "frend"
    view.type_text("It is nesesery")
    assert view.session.get_finding_before_cursor().source_text == "nesesery"


def test_ignored_word_applies_to_one_session_and_added_word_to_all(engine):
    text = "My frend came.\nYour frend is nesesery."
    view = FakeProofreadingView(engine, text)
    other_view = FakeProofreadingView(engine, text)
    view.session.ignore_finding(view.session.get_findings(0)[0])
    assert view.get_flagged_words() == ["nesesery"]
    assert other_view.get_flagged_words() == ["frend", "frend", "nesesery"]
    engine.model_manager.set_word_status("nesesery", EntryStatus.ADDED)
    view.session.reset_document()
    view.session.reset_state()
    view.run_pending_checks()
    assert view.get_flagged_words() == other_view.get_flagged_words() == ["frend", "frend"]


def test_closed_session_runs_no_checks(engine, analyzed_sentences):
    view = FakeProofreadingView(engine)
    view.replace_range(0, 0, "My frend came.")
    view.session.close()
    engine.settings.apply_values(spelling="UK")
    view.run_pending_checks()
    assert "My frend came." not in analyzed_sentences


def test_incremental_findings_match_full_check_after_random_edits(engine):
    replacements = st.sampled_from(["", " ", "\n", ". ", "s", "nesesery ", "The cat sat ", "😀"])

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9), replacements, st.booleans())))
    def check_edit_sequence(edits):
        view = FakeProofreadingView(engine, "It is nesesery. My frend came.\nWe beleive it.")
        for start, length, replacement, should_check in edits[:8]:
            start = min(start, len(view.text))
            view.replace_range(start, min(start + length, len(view.text)), replacement)
            assert all(word and word == word.strip() for word in view.get_flagged_words())
            if should_check:
                view.run_pending_checks()
        view.session.finish_sentence()
        view.run_pending_checks()
        reference_view = FakeProofreadingView(engine, view.text)
        assert view.get_flagged_words() == reference_view.get_flagged_words()
        view.session.close()
        reference_view.session.close()

    check_edit_sequence()


def test_finished_sentence_findings_match_neural_predictor(installed_model, engine):
    engine.neural_controller.sync_state()
    engine.loop.run_until(lambda: engine.neural_controller.state == NeuralModelState.ON)
    text = "He was killed buy a car. We no there names, and they where very happy."
    view = FakeProofreadingView(engine)
    search_results = []
    view.type_text(text)
    view.session.start_search(TextPosition(0, len(text)), search_results.append)
    engine.loop.run_until(lambda: view.run_pending_checks() or search_results)
    with Predictor.open(deep=True) as predictor:
        expected_words = [text[finding.start : finding.end] for finding in predictor.check(text)]
    assert view.get_flagged_words() == expected_words
    assert "buy" in expected_words


def test_hard_wrapped_sentence_is_checked_across_lines(engine):
    view = FakeProofreadingView(
        engine,
        "When the lesson had finished, we all decided to go down to the\n"
        "the shop on the corner, where my frend bought sweets and drinks\n"
        "for a lot less than we had expected.",
    )
    assert view.get_flagged_words() == ["the shop", "frend"]
    assert view.session.get_findings(1)[0].finding.fixes == ("shop",)
    view.replace_range(59, 62, "see")
    view.run_pending_checks()
    assert view.get_flagged_words() == ["frend"]


def test_repeated_term_has_all_findings_removed(engine):
    view = FakeProofreadingView(engine, "We studied the resistome of the soil.\n" * 2)
    assert view.get_flagged_words() == ["resistome"] * 2
    view.move_cursor(len(view.text))
    view.type_text("The resistome is large. ")
    assert view.get_flagged_words() == []


@pytest.fixture
def grammar_rules(monkeypatch):
    install_finding_rules(
        monkeypatch,
        FindingRule(r"(?<=[Ww]e )was|(?<=hey )was", "were"),
        FindingRule(r"the home", "home"),
        FindingRule(r"However(?!,)", "However,", FindingKind.PUNCTUATION),
        FindingRule(r"park it", "park. It", FindingKind.PUNCTUATION),
        FindingRule(r"park$", "park.", FindingKind.PUNCTUATION),
        FindingRule(r"frend", "friend", FindingKind.MISSPELLING),
    )


def test_grammar_finding_requires_two_following_words_and_never_flickers(engine, grammar_rules):
    view = FakeProofreadingView(engine)
    assert not any(view.type_text("We was at "))
    assert view.type_text("the ")[-1] == ["was"]
    assert all(words == ["was"] for words in view.type_text("park all day."))


def test_missing_final_mark_is_reported_only_away_from_the_cursor(engine, grammar_rules):
    view = FakeProofreadingView(engine, "My frend ran to the")
    view.move_cursor(len(view.text))
    assert all(words == ["frend"] for words in view.type_text(" park "))
    assert view.session.get_finding_before_cursor().source_text == "frend"
    repaints = []
    view.session.changed.connect(lambda: repaints.append(view.get_flagged_words()))
    view.move_cursor(0)
    assert repaints == [["frend", "park"]]
    view.move_cursor(len(view.text))
    assert all(words == ["frend"] for words in view.type_text("and sat"))


def test_typing_the_missing_mark_removes_its_finding_immediately(engine, grammar_rules):
    view = FakeProofreadingView(engine, "However we left.")
    assert view.get_flagged_words() == ["However"]
    view.move_cursor(len("However"))
    assert view.type_text(",") == [[], []]


def test_contextual_findings_and_the_scan_wait_for_neural_scores(
    engine, grammar_rules, monkeypatch
):
    client = FakeScoringClient()
    monkeypatch.setattr(NeuralModelController, "scoring_client", client)
    view = FakeProofreadingView(engine, "However we was with a frend.")
    view.session.start_scan()
    view.run_pending_checks()
    assert (view.get_flagged_words(), view.session.is_scan_complete) == (["frend"], False)
    client.send_responses()
    view.run_pending_checks()
    assert view.get_flagged_words() == ["However", "was", "frend"]
    assert view.session.is_scan_complete


def test_ignored_grammar_finding_is_still_reported_after_another_word(engine, grammar_rules):
    view = FakeProofreadingView(engine, "We was here. They was there. We was out.")
    view.session.ignore_finding(view.session.get_findings(0)[0])
    assert [finding.start.offset for finding in view.session.get_findings(0)] == [18]


@pytest.mark.parametrize(
    ("setting", "expected_words"),
    [
        ("spelling_check_enabled", ["However", "was"]),
        ("grammar_check_enabled", ["However", "frend"]),
        ("punctuation_check_enabled", ["was", "frend"]),
    ],
)
def test_disabled_kind_is_neither_reported_nor_searched(
    engine, grammar_rules, setting, expected_words
):
    view = FakeProofreadingView(engine, "However we was with a frend.")
    engine.settings.apply_values(**{setting: False})
    first = view.search_findings(TextPosition(0, 0))
    second = view.search_findings(first.end)
    assert view.get_flagged_words() == [first.source_text, second.source_text] == expected_words


@pytest.mark.parametrize(
    ("line_end", "line_start", "expected_edit"),
    [("the park", "it was", ("park", "park.")), ("went the", "home in", ("went the", "went"))],
)
def test_finding_across_a_wrapped_line_break_is_fixed_in_the_first_line(
    engine, grammar_rules, line_end, line_start, expected_edit
):
    view = FakeProofreadingView(
        engine,
        f"When the lesson had finished all of the class and I {line_end}\n{line_start} the rain.",
    )
    [finding] = view.session.get_all_findings()
    assert (finding.source_text, *finding.finding.fixes) == expected_edit


def test_search_precedes_the_scan_and_the_scan_covers_a_long_document(engine, grammar_rules):
    view = FakeProofreadingView(engine, "My frend came.\nAll is well.\n" * 500)
    counts_at_result = []
    view.session.start_scan()
    view.session.start_search(
        TextPosition(0, 0), lambda _: counts_at_result.append(len(view.session.get_all_findings()))
    )
    view.run_pending_checks()
    assert counts_at_result == [16]
    assert len(view.session.get_all_findings()) == 500
    view.replace_range(0, 0, "We was out.\n")
    assert not view.session.is_scan_complete
    view.run_pending_checks()
    assert (len(view.session.get_all_findings()), view.session.is_scan_complete) == (501, True)
