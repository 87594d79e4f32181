import pytest

from foreword.engine.engine import Engine
from support.fake_frontend import FakeEventLoop, FakeTextField


@pytest.fixture
def engine_factory():
    """A factory of engines on a fake event loop. Teardown closes them."""
    engines = []

    def create_engine(locale=""):
        engines.append(Engine(FakeEventLoop(), locale))
        return engines[-1]

    yield create_engine
    for engine in engines:
        engine.close()


@pytest.fixture
def engine(engine_factory):
    return engine_factory()


@pytest.fixture
def text_field(engine):
    return FakeTextField(engine)
