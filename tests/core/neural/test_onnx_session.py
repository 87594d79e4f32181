import json
import shutil

import numpy as np
import pytest
from tokenizers import Tokenizer

from foreword.neural import model_files, onnx_export
from foreword.neural.continuation_scorer import ContinuationScorer
from foreword.neural.kv_cache import KvCache
from foreword.neural.model_files import MAX_SEQUENCE_TOKENS, MODEL_FILENAMES, InstalledModel
from foreword.neural.model_specs import SMALL_SPEC, TOKENIZER_FILENAME, WEIGHTS_FILENAME
from foreword.neural.onnx_session import KvBuffers, open_session
from support import reference

REFERENCE_ROWS = json.loads(reference.REFERENCE_PATH.read_text())


def create_cache(session, model):
    return KvCache(KvBuffers(session, model, MAX_SEQUENCE_TOKENS))


def compute_logits(cache, tokens):
    [logits] = cache.compute_logits([tokens])
    return logits


def compute_probabilities(cache, tokens):
    """Return the next-token distribution after the start token (id 0) and `tokens`."""
    weights = np.exp(compute_logits(cache, [0, *tokens]).astype(float))
    return weights / weights.sum()


def compute_max_error(model):
    """Return the maximum absolute difference from the reference's top-10 probabilities."""
    cache = create_cache(open_session(model), model)
    return max(
        np.abs(compute_probabilities(cache, row["tokens"])[row["best"]] - row["chances"]).max()
        for row in REFERENCE_ROWS
    )


def test_token_ids_match_the_reference(downloaded_model):
    tokenizer = Tokenizer.from_file(downloaded_model / TOKENIZER_FILENAME).compile()
    expected_ids = [row["tokens"] for row in REFERENCE_ROWS]
    assert [tokenizer.encode(text).ids for text in reference.REFERENCE_TEXTS] == expected_ids


@pytest.fixture(scope="module")
def unquantized_model(downloaded_model, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("unquantized")
    paths = {filename: output_directory / filename for filename in MODEL_FILENAMES}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnx_export._GraphBuilder, "_should_quantize", lambda *_: False)
        onnx_export.export_graph(
            SMALL_SPEC, downloaded_model / WEIGHTS_FILENAME, paths, lambda _: None
        )
    shutil.copyfile(downloaded_model / TOKENIZER_FILENAME, paths[TOKENIZER_FILENAME])
    model_files.write_checksums(output_directory)
    yield InstalledModel(SMALL_SPEC, output_directory)
    shutil.rmtree(output_directory, ignore_errors=True)


def test_unquantized_graph_matches_the_reference(unquantized_model):
    assert compute_max_error(unquantized_model) < 1e-4


def test_unquantized_tree_scoring_matches_sequential_scoring(unquantized_model):
    session = open_session(unquantized_model)
    tokens = REFERENCE_ROWS[1]["tokens"]
    cache = create_cache(session, unquantized_model)
    scorer = ContinuationScorer(
        lambda slot_count: KvBuffers(session, unquantized_model, slot_count),
        SMALL_SPEC.newline_token,
    )

    def score_sequentially(context, branch):
        log_prob = 0
        for index, token in enumerate(branch):
            sequence = [SMALL_SPEC.newline_token, *context, *branch[:index]]
            logits = compute_logits(cache, sequence).astype(float)
            log_prob += logits[token] - np.logaddexp.reduce(logits)
        return log_prob

    for context_length, max_pass_tokens in ((0, 32), (6, 32), (8, 1), (3, 4)):
        context = tokens[:context_length]
        branches = [[260, 7188, 30], tokens[context_length:][:3], [260, 913, 28]]
        *_, [scores] = scorer.iter_scoring_passes([(context, branches)], max_pass_tokens)
        expected = [score_sequentially(context, branch) for branch in branches]
        assert scores == pytest.approx(expected, abs=1e-3)


def test_unquantized_logits_are_unchanged_when_sequences_share_a_cache(unquantized_model):
    session = open_session(unquantized_model)
    prompt = [0, *REFERENCE_ROWS[0]["tokens"]]
    tokens = REFERENCE_ROWS[1]["tokens"]
    baseline_cache = create_cache(session, unquantized_model)
    shared_cache = create_cache(session, unquantized_model)
    shared_cache.compute_logits([prompt])
    snapshot = shared_cache.prefix_tree.create_snapshot(prompt)
    shared_cache.compute_logits([[0, 5, 6, 7]])
    shared_cache.prefix_tree.restore_snapshot(snapshot)
    for length, branches in ((0, []), (2, []), (4, [[260], [260, 913]]), (5, []), (1, [])):
        sequences = [prompt + tokens[:length], [0, *tokens[:length]]]
        expected_inputs = [sequences[0] + branch for branch in branches] or sequences
        expected = [compute_logits(baseline_cache, sequence) for sequence in expected_inputs]
        actual = shared_cache.compute_logits(sequences, branches)
        assert np.abs(np.subtract(actual, expected)).max() < 1e-2


def test_quantized_model_approximates_the_reference(converted_model):
    assert compute_max_error(converted_model) < 0.05


@pytest.mark.parametrize("edit_kind", ["append", "truncate", "replace suffix", "unchanged"])
def test_warm_cache_matches_a_cold_cache_after_an_edit(converted_model, edit_kind):
    session = open_session(converted_model)
    tokens = REFERENCE_ROWS[-1]["tokens"]
    warm_cache = create_cache(session, converted_model)
    cold_cache = create_cache(session, converted_model)
    for length in range(80, 100):
        compute_probabilities(warm_cache, tokens[:length])
    edited_tokens = {
        "append": tokens[:103],
        "truncate": tokens[:40],
        "replace suffix": tokens[:30] + tokens[200:240],
        "unchanged": tokens[:99],
    }[edit_kind]
    actual = compute_probabilities(warm_cache, edited_tokens)
    expected = compute_probabilities(cold_cache, edited_tokens)
    assert np.abs(actual - expected).max() < 0.03
