"""Runs a build, including the corpus download, in a worker process."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from foreword.concurrency.progress import ProgressCallback
from foreword.concurrency.worker_process import run_in_subprocess
from foreword.corpus import download
from foreword.corpus.reader import EncodingOverrides, collect_documents
from foreword.corpus.sources import USER_FILES_SOURCE, TextFile
from foreword.errors import CorruptZipError, ForewordError, SourceError, wrap_os_error
from foreword.languages import LANGUAGES
from foreword.ngram.format import ModelInfo
from foreword.ngram.registry import ModelRegistry
from foreword.storage.atomic_write import generate_temporary_path, require_disk_space
from foreword.training.cost_estimate import estimate_build_cost
from foreword.training.options import Options
from foreword.training.stages import BuildStage


@dataclass(frozen=True)
class BuildRequest:
    sources: tuple[Path, ...]
    """Zip archives, directories and documents. If empty, the corpus is downloaded."""
    destination: Path | ModelRegistry
    """The output path, or the registry in which to install the model."""
    options: Options
    encodings: EncodingOverrides = field(default_factory=EncodingOverrides)


@dataclass(frozen=True)
class BuildResult:
    name: str
    path: Path
    metadata: ModelInfo
    duration_seconds: float
    skipped_errors: tuple[SourceError, ...] = ()


def run_build(
    request: BuildRequest,
    progress: ProgressCallback,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> BuildResult | None:
    """Run `request` in a worker process and return its result, or None if it was cancelled."""
    task = partial(_execute_request, request)
    output_directory = _get_output_directory(request)
    return run_in_subprocess("The build", task, output_directory, progress, is_cancelled)


def get_corpus_model_name(language: str) -> str:
    return f"{LANGUAGES[language]} (SwiftKey)"


def _execute_request(request: BuildRequest, progress: ProgressCallback) -> BuildResult:
    # Deferred import: Arrow and NLTK load slowly, and the parent process does not need them.
    from foreword.training.build import build_model

    output_directory = _get_output_directory(request)
    options = request.options
    destination = request.destination
    if not request.sources:
        text_bytes = int(download.CORPUS_TEXT_BYTES[options.language] * options.sample)
        required_bytes = estimate_build_cost(text_bytes).disk_bytes + download.get_remaining_bytes()
        require_disk_space(output_directory, required_bytes, "downloading and building")
        download.download_zip(
            download.get_corpus_url(), download.get_corpus_zip_path(), progress=progress
        )
    start_time = time.monotonic()
    model_path = (
        destination if isinstance(destination, Path) else generate_temporary_path(output_directory)
    )
    try:
        files, skipped_errors = collect_documents(
            request.sources or [download.get_corpus_zip_path()],
            options.language,
            request.encodings,
            lambda _: progress(BuildStage.READ, 0),
        )
        info = build_model(files, model_path, options, progress)
    except CorruptZipError as error:
        if request.sources:
            raise
        download.get_corpus_zip_path().unlink()
        raise ForewordError("The kept download was damaged, and was deleted. Try again.") from error
    name = model_path.stem
    if isinstance(destination, ModelRegistry):
        with wrap_os_error(f"install the model in {output_directory}"):
            name = destination.install_model(model_path, _derive_model_name(request, files))
        model_path = destination.get_path(name)
    return BuildResult(name, model_path, info, time.monotonic() - start_time, tuple(skipped_errors))


def _derive_model_name(request: BuildRequest, files: list[TextFile]) -> str:
    language_name = LANGUAGES[request.options.language]
    if all(file.source != USER_FILES_SOURCE for file in files):
        return get_corpus_model_name(request.options.language)
    source_name = request.sources[0].resolve().stem if len(request.sources) == 1 else "my texts"
    return f"{language_name} ({source_name[:40]})"


def _get_output_directory(request: BuildRequest) -> Path:
    destination = request.destination
    return destination.resolve().parent if isinstance(destination, Path) else destination.directory
