import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import Predictor
from foreword.text.line_wrapping import unwrap_lines
from support.corpora import SAMPLE_PARAGRAPHS

PARAGRAPH = (
    "When the lesson had finished we all decided to go down to the the shop on the corner, where "
    "my frend bought sweets and drinks for a lot less than we had expected. Then we went back to "
    "see Okonkwo, who was waiting for us by the gate with his brother and there dog."
)


@pytest.mark.parametrize("width", [45, 62, 72, 100])
@pytest.mark.parametrize(("prefix", "line_end"), [("", "\n"), ("", "\r\n"), ("> ", "\n")])
def test_wrapped_text_has_findings_of_unwrapped_text(default_predictor, width, prefix, line_end):
    def describe_findings(text):
        return [
            (text[finding.start : finding.end].replace(">", "").split(), finding.fixes[0])
            for finding in default_predictor.check(text)
        ]

    wrapped = line_end.join(prefix + line for line in textwrap.wrap(PARAGRAPH, width))
    assert describe_findings(wrapped) == describe_findings(PARAGRAPH)
    assert (["the", "the"], "the") in describe_findings(wrapped)


def test_wrapped_text_yields_same_learned_counts(tmp_path):
    def read_learned_counts(text, file_name):
        with Predictor.open(personal=tmp_path / file_name) as predictor:
            predictor.learn(text)
        with Predictor.open(personal=tmp_path / file_name) as predictor:
            dictionary = predictor.components.user_dictionary
            dictionary.refresh_cache()
            return {
                word: dict(dictionary.get_successors(word) or {}) for word in dictionary.word_counts
            }

    text = SAMPLE_PARAGRAPHS[0][:1500]
    wrapped = textwrap.fill(text, 70, break_on_hyphens=False)
    assert read_learned_counts(wrapped, "wrapped.db") == read_learned_counts(text, "plain.db")


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sir or Madam,\nI am writing about the post that you advertised\nAnn",
        "- buy some milk and eggs from the shop on the corner\n- call the dentist about Friday",
        "The sun came up across the sleeping hills today\n"
        "And all the birds began to sing their morning song\n"
        "While I was lying in my bed so far away\n"
        "And thinking that the night had been so very long",
        "From: Ann Smith, head of the science department\nSubject: the trip",
        "A heading\n\nA paragraph that is long enough to be taken for a wrapped line",
    ],
)
def test_intentional_line_breaks_are_preserved(text):
    assert unwrap_lines(text) == text


@given(st.lists(st.sampled_from(["word " * 9, "end.", "\n", "\r\n", "> ", "- ", "A", " "])))
def test_unwrapping_changes_only_line_breaks_and_quote_prefixes(fragments):
    text = "".join(fragments)
    for original, unwrapped in zip(text, unwrap_lines(text), strict=True):
        assert unwrapped == original or (unwrapped == " " and original in "\r\n>")
