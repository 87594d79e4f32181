"""An aborted build preserves the existing model and leaves no temporary files."""

import multiprocessing
import subprocess
import sys
import time

import psutil
import pytest

from foreword.concurrency.progress import ignore_progress
from foreword.corpus.sources import find_text_files
from foreword.errors import ForewordError
from foreword.training.build import build_model
from foreword.training.job import BuildRequest, run_build
from foreword.training.options import Options
from foreword.training.stages import BuildStage
from support.corpora import generate_text
from support.platforms import requires_file_size_limit


@pytest.fixture
def source_path(tmp_path):
    path = tmp_path / "text.txt"
    path.write_bytes(generate_text(1, 40_000, 20_000).encode())
    return path


@pytest.fixture
def model_path(tmp_path):
    """An existing model. Teardown asserts that it is unchanged and alone in its directory."""
    (tmp_path / "old.txt").write_text("the previous model")
    path = tmp_path / "models" / "model.foreword"
    build_model(find_text_files([tmp_path / "old.txt"], "en_US"), path)
    original_bytes = path.read_bytes()
    yield path
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize("stage", BuildStage)
def test_interrupt_at_any_stage_preserves_the_model(source_path, model_path, stage):
    def interrupt_at_stage(current_stage, _):
        if current_stage == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_model(find_text_files([source_path], "en_US"), model_path, None, interrupt_at_stage)


def test_cancellation_returns_none(source_path, model_path):
    stages = []
    request = BuildRequest((source_path,), model_path, Options())
    result = run_build(
        request, lambda stage, _: stages.append(stage), lambda: BuildStage.WRITE in stages
    )
    assert result is None


def test_killed_worker_raises_an_error(source_path, model_path):
    def kill_worker(stage, _):
        for child in psutil.Process().children():
            if stage == BuildStage.WRITE and "--multiprocessing-fork" in child.cmdline():
                child.kill()

    with pytest.raises(ForewordError, match="stopped by the system"):
        run_build(BuildRequest((source_path,), model_path, Options()), kill_worker)


def test_worker_killed_at_startup_raises_an_error(source_path, model_path):
    def kill_worker():
        for child in multiprocessing.active_children():
            child.kill()

    with pytest.raises(ForewordError, match="stopped by the system"):
        run_build(BuildRequest((source_path,), model_path, Options()), ignore_progress, kill_worker)


def test_worker_removes_temporary_files_when_its_parent_is_killed(source_path, model_path):
    command = [
        sys.executable,
        "-m",
        "foreword_desktop",
        "build",
        source_path,
        "--output",
        model_path,
    ]
    with psutil.Popen(command) as parent_process:
        while len(list(model_path.parent.iterdir())) == 1:
            assert parent_process.poll() is None
            time.sleep(0.001)
        workers = parent_process.children()
        parent_process.kill()
    deadline = time.monotonic() + 60
    while len(list(model_path.parent.iterdir())) > 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert workers


@requires_file_size_limit
@pytest.mark.parametrize("max_file_bytes", [20_000, 60_000])
def test_write_failure_prints_a_one_line_error(tmp_path, model_path, max_file_bytes):
    """The smaller RLIMIT_FSIZE fails the scratch file write; the larger fails the SQLite write."""
    import resource

    (tmp_path / "small.txt").write_bytes(generate_text(1, 200, 3000).encode())
    result = subprocess.run(
        [
            sys.executable,
            "-B",
            "-m",
            "foreword_desktop",
            "build",
            "small.txt",
            "--output",
            model_path,
        ],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes)
        ),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("foreword: Cannot write the model")
    assert result.stderr.count("\n") == 1


def test_build_removes_stale_temporary_files(tmp_path, model_path):
    (model_path.parent / ".foreword-999999999-abcd.partial").write_text("half a model")
    build_model(find_text_files([tmp_path / "old.txt"], "en_US"), model_path)
    assert list(model_path.parent.iterdir()) == [model_path]


def test_progress_increases_monotonically_from_zero_to_one(source_path, tmp_path):
    fractions = []
    files = find_text_files([source_path], "en_US")
    build_model(
        files,
        tmp_path / "m",
        None,
        lambda *report: fractions.append(BuildStage.get_overall_progress(*report)),
    )
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == pytest.approx((0, 1))
