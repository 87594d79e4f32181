"""Every key that is stored in a file or printed by `--json`, as a literal.

Users' files and scripts depend on these strings. A failure means that a format has changed: add a
migration, or restore the key. The keys of bundled files may change together with the file.
"""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import foreword_resources
from foreword import Predictor
from foreword.documents.autosave import AutosaveRecord, read_autosave, write_autosave
from foreword.documents.file_io import FileFormat
from foreword.documents.session import TabState, read_session, write_session
from foreword.input_method.key_bindings import DEFAULT_GLOBAL_KEY_BINDINGS
from foreword.neural.model_specs import MODEL_SPECS
from foreword.proofreading import finding
from foreword.settings import DEFAULT_KEY_BINDINGS, SettingsStore
from foreword.spelling.dictionary import SPELLING_VARIANTS
from foreword.user_dictionary import store
from foreword.user_dictionary.import_export import export_words
from foreword_desktop.services.theme import PAGE_TINT_COLORS, THEMES

MODEL_INFO_KEYS = (
    "language order smoothing discounts least_counts spared_total sample seed words vocabulary "
    "ngrams abbreviations expands_contractions profanity made_by"
)
CANDIDATE_ACTIONS = "chip 1,chip 2,chip 3,chip 4,chip 5,chip 6,chip 7,chip 8,chip 9"


def join_keys(keys):
    return " ".join(keys)


def query_column(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return [value for (value,) in connection.execute(sql)]


def read_schema(path):
    """Return the column names of each table in the database at `path`."""
    return {
        table: join_keys(query_column(path, f"SELECT name FROM pragma_table_info('{table}')"))
        for table in query_column(path, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    }


@pytest.fixture
def run_json(run_cli, tmp_path):
    """A function that runs a command with `--json` and parses its output. text.txt is its input."""
    (tmp_path / "text.txt").write_text("My freind is here.\n")

    def run_json(*arguments):
        _, output, _ = run_cli(*arguments, "--json")
        return json.loads(output)

    return run_json


def test_settings_keys_are_stable(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text("corrupt")  # After a parse error, the store writes every key.
    SettingsStore(path).apply_values()
    assert join_keys(json.loads(path.read_bytes())) == (
        "theme font_family font_size zoom line_spacing letter_spacing page_tint page_width chips "
        "phrases learning deep deep_size ghost_text auto_space chips_at_cursor announce_chips "
        "speech_rate voices echo_words echo_sentences speak_on_hover check_spelling "
        "find_spelling find_grammar find_punctuation spelling keys "
        "everywhere everywhere_learning everywhere_keys everywhere_excluded everywhere_place "
        "wizard_seen build_language build_sources hint_seen keystrokes_saved recent_files "
        "last_file last_cursor geometry"
    )


def test_changed_settings_are_written_under_their_keys(tmp_path):
    path = tmp_path / "settings.json"
    SettingsStore(path).apply_values(zoom_percent=120, candidate_count=3)
    assert path.read_text() == '{\n "zoom": 120,\n "chips": 3\n}'


def test_enumerated_setting_values_are_stable():
    assert (
        ",".join(DEFAULT_KEY_BINDINGS)
        == f"best,{CANDIDATE_ACTIONS},phrase,hide,next,previous,take,more"
    )
    assert ",".join(DEFAULT_GLOBAL_KEY_BINDINGS) == f"best,{CANDIDATE_ACTIONS},phrase,pause"
    assert join_keys(SPELLING_VARIANTS) == "US UK"
    assert join_keys(MODEL_SPECS) == "small large"
    assert join_keys(THEMES) == "light dark contrast"
    assert join_keys(PAGE_TINT_COLORS) == "cream peach yellow green blue rose grey"


def test_autosave_header_keys_are_stable(tmp_path):
    file_format = FileFormat(line_ending="\r\n", line_ending_overrides=[[1, 2, "\n"]])
    record = AutosaveRecord("text", 3, tmp_path / "a.txt", file_format, "abc")
    path = tmp_path / "a.draft"
    write_autosave(path, record)
    assert json.loads(path.read_bytes().splitlines()[0]) == {
        "version": 1,
        "cursor": 3,
        "path": str(tmp_path / "a.txt"),
        "format": {"encoding": "UTF-8", "line_end": "\r\n", "odd_ends": [[1, 2, "\n"]]},
        "digest": "abc",
    }
    assert read_autosave(path) == record


def test_session_keys_are_stable(tmp_path):
    tabs = [TabState("a.txt", 3, "a.draft", "Mine", "UK", "UTF-8", "abc", is_current=True)]
    path = tmp_path / "tabs.json"
    write_session(path, tabs)
    assert json.loads(path.read_bytes()) == [
        {
            "path": "a.txt",
            "cursor": 3,
            "draft": "a.draft",
            "model": "Mine",
            "spelling": "UK",
            "encoding": "UTF-8",
            "digest": "abc",
            "is_current": True,
        }
    ]
    assert read_session(path) == tabs


def test_model_schema_is_stable(build_model_file):
    path = build_model_file("One two three.")
    assert read_schema(path) == {
        "info": "key value",
        "words": "id word spelling",
        "ngrams": "n first block",
        "attachments": "name block",
        "sources": "name size lines words characters longest_line sentences numbers urls emails "
        "handles hashtags symbols others profanity",
        "count_tallies": "n count ngrams",
        "commonest": "source n without_stop_words block",
    }
    assert join_keys(query_column(path, "SELECT key FROM info")) == MODEL_INFO_KEYS
    attachments = query_column(path, "SELECT name FROM attachments")
    assert join_keys(attachments) == "lexicon rude_words sampled_lines"


def test_user_database_schema_and_export_keys_are_stable(tmp_path):
    path = tmp_path / "personal.db"
    export_path = tmp_path / "export.json"
    with Predictor.open(personal=path) as predictor:
        export_words(predictor.user_dictionary, export_path)
    assert read_schema(path) == {
        "_sqlite_migrations": "id migration_set name applied_at",
        "sources": "id language name enabled",
        "choices": "word kind spelling",
        "shortcuts": "abbreviation expansion",
        "counts": "context word source count",
        "forms": "word form source count",
        "revisions": "everything typing shortcuts",
        "typing_notes": "revision ngrams",
        "first_uses": "fingerprint source has_capital",
    }
    sql = "SELECT migration_set || '.' || name FROM _sqlite_migrations ORDER BY id"
    assert query_column(path, sql) == [
        "personal.create_tables",
        "personal.count_revisions",
        "personal.create_first_uses",
    ]
    assert join_keys(store.EntryStatus) == "learned added blocked allowed"
    export = json.loads(export_path.read_bytes())
    assert export.pop("format") == "foreword-words-1"
    assert join_keys(sorted(export)) == "choices counts forms shortcuts sources"


def test_check_json_keys_are_stable(run_json):
    [record] = run_json("check", "text.txt")
    assert join_keys(record) == "line column word fixes kind message"
    assert ",".join(finding.FindingKind) == (
        "misspelling,wrong word,spacing,repeated,capital,grammar,punctuation"
    )


def test_evaluate_json_keys_are_stable(run_json):
    assert join_keys(run_json("evaluate", "text.txt")) == (
        "words top1 top3 saved case_right p50_ms word_p50_ms p99_ms perplexity unknown"
    )


def test_stats_json_keys_are_stable(run_json):
    output = run_json("stats")
    assert join_keys(output) == "model sources orders commonest words_to_cover"
    assert join_keys(output["model"]) == MODEL_INFO_KEYS
    assert join_keys(output["sources"][0]) == (
        "source bytes lines words words_a_line characters longest_line sentences profanity urls "
        "email_addresses handles hashtags numbers symbols other"
    )
    assert join_keys(output["orders"][0]) == (
        "order terms mean minimum first_quartile median third_quartile 99th_percentile maximum"
    )
    assert join_keys(output["commonest"]) == "1 2 3 4"
    assert join_keys(output["words_to_cover"]) == "50 90"


def test_interpolation_weight_keys_are_stable():
    cache_keys = (
        "prior_count scaling_exponent unigram_weight unigram_prior discount stem_weight "
        "recency_weight bigram_prior bigram_type_weight trigram_prior trigram_type_weight"
    )
    groups = json.loads(foreword_resources.INTERPOLATION_WEIGHTS_PATH.read_bytes())
    assert {name: join_keys(group) for name, group in groups.items()} == {
        "general": "ngram_weight embedding_weight embedding_exponent rarity_exponent "
        "context_fit_exponent repetition_penalty",
        "document_cache": cache_keys,
        "user_dictionary": cache_keys,
        "neural": "neural_weight ngram_weight geometric_mean_weight neural_exponent oov_factor "
        "user_dictionary_weight short_context_boost",
    }


def test_bundled_array_names_are_stable():
    def list_mlp_arrays(*prefixes):
        suffixes = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")
        return join_keys(f"{prefix}_{suffix}" for prefix in prefixes for suffix in suffixes)

    array_names = {}
    for path in foreword_resources.RESOURCE_DIRECTORY.glob("*.npz"):
        with np.load(path) as arrays:
            array_names[path.name] = join_keys(arrays)
    assert array_names == {
        "harm_classifier.npz": "words pattern_word_count embeddings input_weights input_bias "
        "state_weights state_bias output_weights output_bias",
        "proofreader.npz": list_mlp_arrays("ngram", "tagger", "neural"),
        "spelling.npz": "words symbols features rarity first_of_length pieces units costs novelty "
        "rare_words misspellings names rare_terms "
        + list_mlp_arrays("against_words", "against_names"),
        "word_vectors.npz": "entries before next w1 b1 w2 b2",
    }
