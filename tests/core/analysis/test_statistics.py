import csv
import io
import json
import math
from contextlib import closing

import numpy as np
import pytest

from foreword.analysis.collocations import ASSOCIATION_MEASURES, CollocationAnalyzer
from foreword.analysis.file_evaluation import compute_perplexity
from foreword.analysis.ngram_queries import NgramFilter
from foreword.analysis.statistics import ModelStatistics
from foreword.analysis.table import write_csv
from foreword.cli.main import main
from foreword.ngram.model import NgramModel
from foreword.text.tokenizer import MARKERS, is_word
from foreword.training import partitioning
from foreword.training.options import Options
from support.corpora import count_reference_ngrams, create_zip, generate_text, suggest_words

TEXT = generate_text(1, 1500, 2000) + "The shit of the walrus.\n" * 3


@pytest.fixture
def model(build_predictor, monkeypatch):
    monkeypatch.setattr(partitioning, "PARTITION_ROWS", 2000)
    return build_predictor(TEXT, Options(block_size=64)).model


def count_word_ngrams(model, order):
    counts = count_reference_ngrams(TEXT, model.info.abbreviations).items()
    return {
        " ".join(ngram): count
        for ngram, count in counts
        if len(ngram) == order and all(map(is_word, ngram))
    }


def test_stats_reports_counts_per_source(tmp_path, capsys):
    files = {
        "en_US.blogs.txt": "Oh shiiit, see x.com\r\nOh no\r\n",
        "en_US.news.txt": "Oh no, 5 café\r\n",
    }
    (tmp_path / "c.zip").write_bytes(create_zip(files))
    model_path = str(tmp_path / "m")
    main(["build", str(tmp_path / "c.zip"), "--output", model_path])
    capsys.readouterr()
    main(["stats", "--model", model_path, "--json"])
    statistics = json.loads(capsys.readouterr().out)
    keys = ("bytes", "lines", "words", "characters", "longest_line", "profanity", "urls", "numbers")
    assert [[row[key] for key in keys] for row in statistics["sources"]] == [
        [29, 2, 6, 25, 20, 1, 1, 0],
        [16, 1, 4, 13, 13, 0, 0, 1],
        [45, 3, 10, 38, 20, 1, 1, 1],
    ]
    assert statistics["commonest"]["1"] == {"oh": 3, "no": 2, "café": 1, "see": 1}
    with closing(NgramModel(tmp_path / "m")) as model:
        table = ModelStatistics(model).get_top_ngram_table(NgramFilter(1, "blogs"))
        assert table.rows[0] == ("oh", 2)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_distributions_and_export_match_the_reference_counts(model, capsys, order):
    expected = count_word_ngrams(model, order)
    counts = list(expected.values())
    quantiles = np.quantile(counts, [0, 0.25, 0.5, 0.75, 0.99, 1], method="inverted_cdf")
    row = ModelStatistics(model).get_distribution_table().rows[order - 1]
    assert row == pytest.approx([order, len(counts), np.mean(counts), *quantiles])
    for flags, filtered_word in ((["--show-filtered"], None), ([], "shit")):
        main(["export", "--order", str(order), "--model", str(model.path), *flags])
        header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
        assert header == ["current_state", "next_state", "count"]
        exported = {f"{state} {word}".strip(): int(count) for state, word, count in rows}
        assert exported == {
            ngram: count for ngram, count in expected.items() if filtered_word not in ngram.split()
        }


@pytest.mark.parametrize(("min_count", "max_count"), [(1, 10**9), (3, 5), (1, 1)])
def test_top_ngrams_are_filtered_by_count_range(model, min_count, max_count):
    expected = {
        ngram: count
        for ngram, count in count_word_ngrams(model, 2).items()
        if min_count <= count <= max_count
    }
    ngram_filter = NgramFilter(2, show_filtered=True, min_count=min_count, max_count=max_count)
    rows = ModelStatistics(model).get_top_ngram_table(ngram_filter, 50).rows
    assert [count for _, count in rows] == sorted(expected.values(), reverse=True)[:50]
    assert all(expected[ngram] == count for ngram, count in rows)


def test_hide_stop_words_excludes_ngrams_with_stop_words(build_predictor):
    statistics = ModelStatistics(build_predictor("of the red fox\n" * 3 + "of the\n").model)
    assert statistics.get_top_ngram_table(NgramFilter(2)).rows[0] == ("of the", 4)
    assert statistics.get_top_ngram_table(NgramFilter(2, hide_stop_words=True)).rows == [
        ("red fox", 3)
    ]


def test_coverage_matches_precomputed_values(build_predictor):
    statistics = ModelStatistics(build_predictor("a a a a a b b c c d").model)
    assert (statistics.count_words_for_coverage(50), statistics.count_words_for_coverage(90)) == (
        1,
        3,
    )
    assert statistics.get_coverage_table().rows == [(1, 50), (2, 70), (3, 90), (4, 100)]
    assert statistics.get_rank_frequency_table().rows[:3] == [(1, 1, 5), (1, 3, 2), (1, 4, 1)]


def test_association_scores_match_precomputed_values(build_predictor):
    text = "red fox runs\n" * 4 + "red hen sits\n" * 2 + "old hen sits\n" * 2
    analyzer = CollocationAnalyzer(build_predictor(text).model)
    word, count, _, order = analyzer.find_successors("RED fox").rows[0]
    assert (word, count, order) == ("runs", 4, 3)
    # Of 8 lines, 6 contain "red", 4 "fox" and 4 both, so phi = (8·4 − 6·4) / √(6·2·4·4).
    assert analyzer.find_cooccurrences("Red").rows[0] == (
        "fox",
        4,
        pytest.approx(8 / math.sqrt(192)),
    )
    scores = {
        bigram: score
        for bigram, _, score in analyzer.find_collocations("Mutual information", NgramFilter()).rows
    }
    assert scores["fox runs"] == pytest.approx(math.log2(4 * 24 / (4 * 4)))
    assert all(
        analyzer.find_collocations(measure, NgramFilter()).rows for measure in ASSOCIATION_MEASURES
    )
    assert analyzer.find_cooccurrences("<b>").rows == []


def test_perplexity_matches_precomputed_value(build_predictor):
    # "a" and the boundary each have a continuation count of 1. Every backoff weight is 0.5.
    unigram = 0.25 + 0.5 / (len(MARKERS) + 1)
    word_probability = 0.5 + unigram / 2
    boundary_probability = 0.5 + (0.5 + unigram / 2) / 2
    expected_perplexity = round((word_probability * boundary_probability) ** -0.5, 1)
    metrics = compute_perplexity(build_predictor("a").model, ["a", ""])
    assert metrics == {"perplexity": expected_perplexity, "unknown": 0}


def test_custom_profanity_list_is_filtered_and_counted(build_predictor):
    predictor = build_predictor("A walrus and walruses.", Options(profanity=("walrus",)))
    assert suggest_words(predictor, "A wal") == []
    assert ModelStatistics(predictor.model).get_source_table().to_records()[0]["profanity"] == 2


def test_csv_output_escapes_spreadsheet_formulas():
    write_csv(file := io.StringIO(), ["a"], [["=1+1"], ["@x"], [-2]])
    assert file.getvalue().split() == ["a", "'=1+1", "'@x", "-2"]


def test_sample_top_ngrams_match_the_published_lists(sample_model):
    published_ngrams = {
        1: "the, to, and, a, of",
        2: "of the, in the, to the, for the, on the",
        3: "one of the, a lot of, thanks for the, to be a, going to be",
        4: "the end of the, the rest of the, at the end of, thanks for the follow, "
        "for the first time",
    }
    with closing(NgramModel(sample_model)) as model:
        for order, ngrams in published_ngrams.items():
            rows = ModelStatistics(model).get_top_ngram_table(NgramFilter(order), 5).rows
            assert {ngram for ngram, _ in rows} == set(ngrams.split(", "))
