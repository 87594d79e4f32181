from collections import Counter, defaultdict
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreword.corpus.sources import find_text_files
from foreword.documents import text_reader
from foreword.ngram.model import NgramModel
from foreword.text.tokenizer import MARKERS, is_word
from foreword.training import (
    partition_counts,
    partitioning,
    pretokenization,
    row_layout,
    top_ngrams,
)
from foreword.training.build import build_model
from foreword.training.options import Options
from foreword.utils.arrays import sort_keys_with_indices
from support.corpora import count_reference_ngrams, generate_text


@pytest.fixture
def small_batch_sizes(monkeypatch):
    """Reduce the size constants, so that a small corpus spans many batches and partitions."""
    monkeypatch.setattr(text_reader, "_BLOCK_BYTES", 512)
    monkeypatch.setattr(pretokenization, "BATCH_BYTES", 2000)
    monkeypatch.setattr(partitioning, "PARTITION_ROWS", 150)
    monkeypatch.setattr(partition_counts, "CHUNK_ROWS", 40)


def assert_counts_match(model, text):
    expected = count_reference_ngrams(text, model.info.abbreviations)
    expected = {ngram: count for ngram, count in expected.items() if len(ngram) <= model.info.order}
    retained = {
        ngram: count
        for ngram, count in expected.items()
        if count >= model.info.min_counts[len(ngram) - 1]
    }
    counts_by_context = defaultdict(dict)
    for ngram, count in retained.items():
        counts_by_context[ngram[:-1]][model.find_word_id(ngram[-1])] = count
    for context, expected_counts in counts_by_context.items():
        successors, _ = model.read_successors([model.find_word_id(token) for token in context])
        pairs = zip(successors.word_ids.tolist(), successors.raw_counts.tolist(), strict=True)
        assert {word: count for word, count in pairs if count} == expected_counts, context
    assert model.info.ngram_counts[1:] == [
        sum(len(ngram) == order for ngram in retained) for order in range(2, model.info.order + 1)
    ]
    histogram = {
        (order, count): ngram_count
        for order, count, ngram_count in model.execute_query("SELECT * FROM count_tallies")
    }
    assert histogram == Counter(
        (len(ngram), count) for ngram, count in expected.items() if all(map(is_word, ngram))
    )


@pytest.mark.parametrize("min_counts", [(1, 1, 1, 1), (1, 1, 2, 2), (1, 2, 3, 3)])
@pytest.mark.parametrize("seed", [1, 2])
def test_counts_match_the_reference_counter(build_predictor, small_batch_sizes, seed, min_counts):
    text = generate_text(seed)
    assert_counts_match(
        build_predictor(text, Options(least_counts=min_counts, block_size=16)).model, text
    )


@pytest.mark.parametrize("options", [Options(order=2), Options(order=3), Options(smoothing="katz")])
def test_counts_match_for_non_default_order_and_smoothing(
    build_predictor, small_batch_sizes, options
):
    assert_counts_match(build_predictor(generate_text(3), options).model, generate_text(3))


def test_expand_contractions_counts_the_expanded_text(build_predictor):
    text = "I won't go. She's here, and we don’t mind Ann's cat.\n"
    predictor = build_predictor(text * 3, Options(expand_contractions=True))
    expanded_text = "I will not go. She is here, and we do not mind Ann's cat.\n"
    assert_counts_match(predictor.model, expanded_text * 3)
    assert predictor.suggest("we don't ")[0].text == "mind"


@settings(max_examples=40)
@given(st.text('ab. ,\n"1', max_size=60))
def test_counts_match_for_very_short_input(build_predictor, text):
    assert_counts_match(build_predictor(text + " b").model, text + " b")


def test_low_count_contexts_are_exempt_from_trigram_pruning(build_predictor):
    text = "a b x\na b y\nc d x\nc d y\nc d z\n"
    model = build_predictor(text, Options(least_counts=(1, 1, 2, 2), spared_total=2)).model
    successors, _ = model.read_successors([model.find_word_id(word) for word in "ab"])
    assert successors.raw_counts.tolist() == [1, 1]
    assert model.read_successors([model.find_word_id(word) for word in "cd"]) is None


def test_sort_handles_keys_with_no_free_bits_for_the_index():
    keys = np.random.default_rng(0).integers(0, 2**62, 1000)
    sorted_keys, sort_indices = sort_keys_with_indices(keys.copy())
    assert sorted_keys.tolist() == sorted(keys.tolist()) == keys[sort_indices].tolist()


def test_counts_match_with_a_two_bit_pair_index(build_predictor, monkeypatch):
    """Reducing _KEY_BITS simulates a vocabulary of hundreds of millions of words."""
    text = generate_text(8)
    default_model = build_predictor(text).model
    layout = row_layout.RowLayout(default_model.info.vocabulary_size + len(MARKERS), 1)
    monkeypatch.setattr(row_layout, "_KEY_BITS", layout.pair_index.shift + 2)
    assert_counts_match(build_predictor(text).model, text)


@given(st.integers(1, 2**26), st.integers(1, 9), st.data())
def test_key_bit_fields_do_not_overlap(vocabulary_size, source_count, data):
    layout = row_layout.RowLayout(vocabulary_size, source_count)
    max_values = dict.fromkeys([layout.is_distinct, layout.is_capitalized, layout.is_uncased], 1)
    max_values |= {
        layout.source: source_count - 1,
        layout.word: vocabulary_size - 1,
        layout.third_last_word: vocabulary_size - 1,
    }
    max_values[layout.pair_index] = layout.pair_index.capacity - 1
    values = {field: data.draw(st.integers(0, limit)) for field, limit in max_values.items()}
    key = np.bitwise_or.reduce(
        [field.pack_values(np.array([value])) for field, value in values.items()]
    )
    assert key[0] >= 0
    assert {field: field.extract_values(key)[0] for field in values} == values


def test_full_top_k_lists_retain_the_highest_counts_per_source(
    tmp_path, small_batch_sizes, monkeypatch
):
    monkeypatch.setattr(top_ngrams, "TOP_NGRAM_COUNT", 3)
    texts = {"blogs": generate_text(9), "news": generate_text(10)}
    for source, text in texts.items():
        (tmp_path / f"en_US.{source}.txt").write_text(text, encoding="utf-8")
    build_model(find_text_files([tmp_path], "en_US"), tmp_path / "model")
    with closing(NgramModel(tmp_path / "model")) as model:
        for source, text in texts.items():
            counts = count_reference_ngrams(text, model.info.abbreviations)
            for order in (1, 2, 3):
                ngrams = [
                    ngram
                    for ngram in sorted(counts)
                    if len(ngram) == order and all(map(is_word, ngram))
                ]
                top_counts = sorted((counts[ngram] for ngram in ngrams), reverse=True)[:3]
                top_list = model.read_top_ngrams(source, order, False)
                assert [count for _, count in top_list] == [
                    count for count in top_counts if count > 1
                ]
                assert all(counts[tuple(ngram.split())] == count for ngram, count in top_list)


@settings(max_examples=40)
@given(st.text("ab \t\v\f\r\n", max_size=30))
def test_every_ascii_whitespace_character_separates_chunks(build_predictor, text):
    text += " b\n" + "a plain line of text\n" * 200
    model = build_predictor(text).model
    assert_counts_match(model, text.replace("\r", "\n"))
    assert model.execute_query("SELECT words FROM sources") == [(len(text.split()),)]


def test_top_k_lists_match_the_reference_counts(build_predictor, small_batch_sizes):
    text = generate_text(4)
    model = build_predictor(text).model
    counts = count_reference_ngrams(text, model.info.abbreviations)
    expected_counts = {
        " ".join(ngram): count
        for ngram, count in counts.items()
        if all(map(is_word, ngram)) and (count > 1 or len(ngram) == 1)
    }
    for source in (None, "own files"):
        top_list = [
            row for order in (1, 2, 3, 4) for row in model.read_top_ngrams(source, order, False)
        ]
        assert dict(top_list) == expected_counts


def test_control_characters_do_not_truncate_the_input(build_predictor):
    model = build_predictor("one\0 two\r\nthree \x1a four\r\n\x93it\x92s\x94 5\r\n\r\n").model
    assert model.execute_query("SELECT lines, words, sentences, numbers FROM sources") == [
        (3, 7, 3, 1)
    ]
    assert all(model.find_word_id(word) for word in ("one", "two", "four", "it's"))


def test_punkt_learns_abbreviations(build_predictor):
    text = generate_text(5) + "It weighs 3 lbs. in all.\nI like it too.\nYou too can.\n" * 20
    abbreviations = build_predictor(text).model.info.abbreviations
    assert "lbs." in abbreviations
    assert "too." not in abbreviations


def test_model_bytes_are_independent_of_the_thread_count(build_predictor, small_batch_sizes):
    model_paths = (
        build_predictor(generate_text(6), Options(threads=count)).model.path for count in (1, 2, 7)
    )
    assert len({path.read_bytes() for path in model_paths}) == 1


def test_sampling_is_determined_by_the_seed(build_predictor):
    text = generate_text(7, 2000)
    word_counts = [
        build_predictor(text, Options(sample=0.25, seed=seed)).model.info.words
        for seed in (1, 1, 2)
    ]
    assert word_counts[0] == word_counts[1] != word_counts[2]
    assert word_counts[0] == pytest.approx(build_predictor(text).model.info.words / 4, rel=0.15)


@pytest.mark.parametrize("blank_text", ["", " \n\n"])
def test_blank_sources_do_not_affect_the_word_count(tmp_path, blank_text):
    for name, text in (
        ("blogs", blank_text),
        ("news", "The tide comes in.\n"),
        ("twitter", blank_text),
    ):
        (tmp_path / f"en_US.{name}.txt").write_text(text)
    assert build_model(find_text_files([tmp_path], "en_US"), tmp_path / "m.foreword").words == 4
