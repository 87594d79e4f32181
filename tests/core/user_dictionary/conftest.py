import pytest

from foreword import Predictor


@pytest.fixture
def database_path(tmp_path):
    return tmp_path / "user_data" / "me.db"


@pytest.fixture
def user_predictor(database_path):
    with Predictor.open(personal=database_path) as predictor:
        yield predictor
