import logging
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from foreword import Predictor
from foreword.cli.main import main
from foreword.concurrency.progress import ignore_progress
from foreword.corpus.sources import find_text_files
from foreword.download.downloader import DownloadRequest, RetryPolicy, download_file
from foreword.errors import DownloadError
from foreword.neural.install import install_model
from foreword.neural.model_files import InstalledModel
from foreword.neural.model_specs import MODEL_SPECS, SMALL_SPEC, TOKENIZER_FILENAME
from foreword.storage import log_file
from foreword.training.build import build_model
from support import tiny_model
from support.corpora import CORPUS_DIRECTORY, REPOSITORY_ROOT, SAMPLE_ZIP
from support.http_server import FaultInjectionServer
from support.platforms import IS_WINDOWS
from support.tiers import ENGLISH_MODEL_PARAMS

pytest_plugins = ["support.tiers"]
os.environ["QT_QPA_PLATFORM"] = "offscreen"
MODEL_FILE_URLS = {
    size: {file: spec.get_file_url(file) for file in spec.files}
    for size, spec in MODEL_SPECS.items()
}
if IS_WINDOWS:  # On Windows, the offscreen platform plugin finds no fonts by default.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="count a skip as a failure")


def pytest_collection_modifyitems(items):
    """Deselect Windows-only tests on other platforms, where --forbid-skips would fail a skip."""
    items[:] = [item for item in items if IS_WINDOWS or not item.get_closest_marker("windows")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("forbid_skips"):
        _path, _line_number, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = reason
    return report


@pytest.fixture(autouse=True)
def home_directory(tmp_path, monkeypatch):
    """Return a temporary FOREWORD_HOME, and disable the real corpus and model download URLs."""
    monkeypatch.setenv("FOREWORD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FOREWORD_CORPUS_URL", "unset")
    monkeypatch.setenv("HF_ENDPOINT", "unset")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "home"


@pytest.fixture
def file_logging(monkeypatch):
    """Enable logging to the file in `home_directory`, as the editor does."""
    logger = logging.getLogger("foreword")
    monkeypatch.setattr(logger, "handlers", logger.handlers.copy())
    log_file.enable_file_logging(logging.INFO)
    yield
    logger.setLevel(logging.NOTSET)


@pytest.fixture
def http_server(monkeypatch):
    with FaultInjectionServer() as server:
        monkeypatch.setenv("FOREWORD_CORPUS_URL", server.url)
        monkeypatch.setenv("HF_ENDPOINT", server.url.rpartition("/")[0])
        yield server


@pytest.fixture(scope="session")
def default_predictor():
    with Predictor.open() as predictor:
        yield predictor


@pytest.fixture(scope="session")
def corpus_directory(second_tier) -> Path:
    """Return the directory of the sample corpus and held-out texts, for tests of that data only."""
    if not SAMPLE_ZIP.exists():
        pytest.skip(f"the corpus is not in {CORPUS_DIRECTORY} (FOREWORD_TEST_CORPUS)")
    return CORPUS_DIRECTORY


@pytest.fixture(scope="session")
def sample_model(corpus_directory, tmp_path_factory) -> Path:
    base_directory = tmp_path_factory.getbasetemp()
    path = (
        base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    ) / "sample.foreword"
    with FileLock(path.with_suffix(".lock")):  # All xdist workers share the model file.
        if not path.exists():
            build_model(find_text_files([SAMPLE_ZIP], "en_US"), path)
    return path


def download_neural_model(size: str) -> Path:
    """Return the directory of the SmolLM2 files for `size`, downloading them once per clone."""
    directory = REPOSITORY_ROOT / ".work" / MODEL_SPECS[size].name
    try:
        with FileLock(directory.with_suffix(".lock")):
            for file, url in MODEL_FILE_URLS[size].items():
                request = DownloadRequest(file.name, url, file.size)
                retry_policy = RetryPolicy(max_stalled_attempts=2)
                path = directory / file.name
                download_file(request, path, lambda _: True, lambda _: None, retry_policy)
    except DownloadError as error:
        pytest.skip(f"SmolLM2 could not be downloaded: {error}")
    return directory


@pytest.fixture(scope="session")
def downloaded_model(second_tier) -> Path:
    return download_neural_model("small")


@pytest.fixture(scope="session")
def downloaded_large_model(second_tier) -> Path:
    return download_neural_model("large")


@pytest.fixture
def tiny_model_directory(downloaded_model, tmp_path, monkeypatch) -> Path:
    """Return the source directory of a synthetic model that replaces the "large" model spec."""
    (directory := tmp_path / "tiny").mkdir()
    monkeypatch.setitem(
        MODEL_SPECS,
        "large",
        tiny_model.write_model_files(directory, downloaded_model / TOKENIZER_FILENAME),
    )
    return directory


@pytest.fixture(scope="session")
def converted_model(downloaded_model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("FOREWORD_HOME", str(tmp_path_factory.mktemp("converted")))
        directory = install_model(downloaded_model, ignore_progress)
    yield InstalledModel(SMALL_SPEC, directory)
    shutil.rmtree(directory)


@pytest.fixture
def installed_model(converted_model, home_directory):
    """Install the neural model in `home_directory`, and return the model's directory.

    The files are hard links shared between tests, so replace a file instead of modifying it.
    """
    return shutil.copytree(
        converted_model.directory, home_directory / "deep", copy_function=os.link
    )


@pytest.fixture
def build_predictor(tmp_path):
    """Return a function that builds a model from `text` and opens a Predictor on it."""
    predictors = []

    def build_and_open_model(text, options=None, **open_options):
        source = tmp_path / f"text{len(predictors)}.txt"
        source.write_bytes(text.encode())
        language = options.language if options else "en_US"
        build_model(find_text_files([source], language), source.with_suffix(".foreword"), options)
        predictors.append(Predictor.open(source.with_suffix(".foreword"), **open_options))
        return predictors[-1]

    yield build_and_open_model
    for predictor in predictors:
        predictor.close()


@pytest.fixture
def build_model_file(build_predictor):
    """Return a function that builds a model and closes it, since Windows cannot move open files."""

    def build_and_close_model(*arguments):
        with build_predictor(*arguments) as predictor:
            return predictor.model.path

    return build_and_close_model


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Return a function that runs a CLI command and returns its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture(scope="session", params=ENGLISH_MODEL_PARAMS)
def predictor(request):
    """Yield a Predictor, parametrized over the English models."""
    path = request.getfixturevalue("sample_model") if request.param == "sample" else None
    with Predictor.open(path) as english_predictor:
        yield english_predictor
