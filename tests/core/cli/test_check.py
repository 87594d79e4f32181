import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword import Predictor
from foreword.cli.check import MAX_TEXT_BYTES
from foreword.documents.html_reader import extract_html_text, extract_html_text_map

HTML_DOCUMENT = """<!DOCTYPE html>
<html><head><title>It is nesesery</title>
<style>p { color: red }</style></head>
<body>

  <p class="a">Caf&eacute; &amp; bar:
      it is <b>nes</b>esery.</p>
  <!-- nesesery -->
  <p>See <code>nesesery</code>. It is very wierd.</p>
"""


def get_finding_positions(run_cli, filename):
    status, output, errors = run_cli("check", filename, "--json")
    assert (status, errors) == (0, "")
    return [(record["line"], record["column"], record["word"]) for record in json.loads(output)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_html_findings_have_source_positions(run_cli, tmp_path, line_end):
    (tmp_path / "a.html").write_text(HTML_DOCUMENT, newline=line_end)
    assert get_finding_positions(run_cli, "a.html") == [(7, 16, "nesesery"), (9, 44, "wierd")]


HTML_FRAGMENTS = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "<code>",
    "</code>",
    "<br/>",
    "<!-- c -->",
    "<a\nb>",
]
HTML_FRAGMENTS += ["&amp;", "&#233;", "&nosuch", "&", "< ", "\n", "  ", "W", "😀"]


@given(st.lists(st.sampled_from(HTML_FRAGMENTS)).map("".join))
def test_html_plain_text_offsets_map_to_source_characters(html):
    text_map = extract_html_text_map(html)
    assert text_map.text.split() == extract_html_text(html).split()
    for index, character in enumerate(text_map.text):
        if character in "W😀":
            assert html[slice(*text_map.to_source_span(index, index + 1))] == character


@pytest.mark.parametrize(
    ("headers", "body", "expected_line"),
    [
        ("", "> Is it nesesery?\n\nIt is nesesery.\n", 6),
        ("Content-Transfer-Encoding: base64\n", "SXQgaXMgbmVzZXNlcnkuCg==\n", 1),
    ],
)
def test_mail_findings_have_source_lines_unless_encoded(
    run_cli, tmp_path, headers, body, expected_line
):
    (tmp_path / "a.eml").write_text(f"From: a@example.org\nSubject: Hi\n{headers}\n{body}")
    assert get_finding_positions(run_cli, "a.eml") == [(expected_line, 7, "nesesery")]


def test_text_without_findings_prints_an_empty_json_array(run_cli, tmp_path):
    (tmp_path / "a.txt").write_text("We went home.")
    assert run_cli("check", "a.txt", "--json") == (0, "[]\n", "")


@pytest.mark.parametrize("filename", ["a.txt", "a.md"])
def test_oversized_text_is_rejected(run_cli, tmp_path, filename):
    (tmp_path / filename).touch()
    os.truncate(tmp_path / filename, MAX_TEXT_BYTES + 1)
    status, output, errors = run_cli("check", filename)
    assert (status, output) == (1, "")
    assert "10,000,001 bytes of text; the limit for checking is 10 MB" in errors


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_findings_are_printed_before_the_check_ends(run_cli, tmp_path, monkeypatch, options):
    iter_findings = Predictor.iter_findings

    def interrupt_after_first_finding(predictor, text):
        yield next(iter_findings(predictor, text))
        raise KeyboardInterrupt

    monkeypatch.setattr(Predictor, "iter_findings", interrupt_after_first_finding)
    (tmp_path / "a.txt").write_text("It is nesesery. It is wierd.")
    status, output, _ = run_cli("check", "a.txt", *options)
    assert (status, "necessary" in output, "weird" in output) == (130, True, False)


def test_terminal_shows_progress_and_then_erases_it(run_cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("It is nesesery. We went home.")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    statuses = [status.strip() for status in run_cli("check", "a.txt")[2].split("\r")]
    assert list(filter(None, statuses)) == ["0%  Checking", "47%  Checking"]
    assert statuses[-1] == ""
