"""Tests of the `ModelManager` fallback when a shared file fails."""

from foreword.storage import paths
from support.concurrent_access import hold_exclusive_lock
from support.fake_frontend import FakeTextField


def test_open_document_predicts_after_new_selection_disables_corrupt_user_dictionary(engine):
    field = FakeTextField(engine, "rather|")
    with hold_exclusive_lock(paths.get_user_dictionary_path()) as connection:
        connection.execute("DROP TABLE shortcuts")
        connection.commit()
    engine.model_manager.create_selection(spelling="UK")
    assert engine.model_manager.user_dictionary is None
    field.type_text(" ")
    assert field.candidates[0] == "than"
