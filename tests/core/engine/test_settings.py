import pytest

from foreword.ngram.registry import DEFAULT_MODEL_NAME
from foreword.settings import SettingsStore
from foreword.storage import paths
from support.corpora import generate_text
from support.fake_frontend import FakeTextField


def test_truncated_settings_file_disables_learning(tmp_path):
    path = tmp_path / "settings.json"
    SettingsStore(path).apply_values(
        font_size=30, theme="dark", learning_enabled=False, zoom_percent=120
    )
    intact_data = path.read_bytes()
    for end in range(len(intact_data)):
        path.write_bytes(intact_data[:end])
        settings = SettingsStore(path)
        assert not settings.values.learning_enabled
        assert "Learning is paused" in settings.error_message
        assert settings.values.font_size == (30 if b"30," in intact_data[:end] else 14)
    settings.save_values(hint_seen=True)
    reloaded_settings = SettingsStore(path)
    assert (reloaded_settings.error_message, reloaded_settings.values) == ("", settings.values)


@pytest.mark.parametrize("text", ["[]", '{"learning": "no"}', "\0\0\0"])
def test_malformed_settings_file_disables_learning(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    assert not SettingsStore(tmp_path / "settings.json").values.learning_enabled


def test_default_settings_enable_learning_and_use_locale_spelling(engine_factory):
    settings = engine_factory("en_GB").settings
    assert settings.values.learning_enabled is True
    assert settings.values.spelling == "UK"
    assert settings.error_message == ""


@pytest.mark.parametrize("attachment", ["lexicon", None])
def test_corrupt_block_during_warm_up_falls_back_to_default_model(
    engine_factory, build_predictor, attachment
):
    model = build_predictor(generate_text(1, 3000, 3000)).model
    sql = "SELECT block FROM attachments WHERE name = 'lexicon'"
    if attachment is None:
        sql = "SELECT block FROM ngrams WHERE n = 1"
    [(block,), *_] = model.execute_query(sql)
    data = model.path.read_bytes()
    models_directory = paths.get_models_directory()
    models_directory.mkdir(parents=True)
    (models_directory / "Mine.foreword").write_bytes(data.replace(block[:40], bytes(40)))
    (models_directory / "active.txt").write_text("Mine")
    engine = engine_factory()
    engine.warm_up_models()
    assert engine.model_selection.model_name == DEFAULT_MODEL_NAME
    assert "damaged" in engine.model_selection.error_message
    assert FakeTextField(engine, "rather |").candidates[0] == "than"


def test_released_underline_setting_disables_every_underline_and_no_check(tmp_path):
    (tmp_path / "settings.json").write_text('{"check_spelling": false}')
    values = SettingsStore(tmp_path / "settings.json").values
    assert not values.underlines_enabled
    assert values.spelling_check_enabled
