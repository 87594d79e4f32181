"""Installation of a neural model: download, checksum verification and conversion to ONNX."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from foreword.concurrency.progress import JobStage, ProgressCallback
from foreword.concurrency.worker_process import run_in_subprocess
from foreword.download import downloader
from foreword.errors import DownloadError, NeuralModelError, ProxyError, wrap_os_error
from foreword.neural import model_files
from foreword.neural.model_files import (
    CHECKSUMS_FILENAME,
    LEGACY_GRAPH_FILENAME,
    MODEL_FILENAMES,
    InstalledModel,
    get_installed_model,
    is_installed,
)
from foreword.neural.model_specs import (
    SMALL_SPEC,
    TOKENIZER_FILENAME,
    WEIGHTS_FILENAME,
    ModelSpec,
    RepositoryFile,
)
from foreword.neural.runtime import NO_AVX2_MESSAGE, is_avx2_missing, require_onnx_runtime
from foreword.storage import paths
from foreword.storage.atomic_write import require_disk_space, write_atomically


class InstallStage(JobStage):
    DOWNLOAD = "Downloading"
    VERIFY = "Checking the files"
    CONVERT = "Preparing"

    @property
    def is_resumable(self) -> bool:
        return self is InstallStage.DOWNLOAD


def install_model(
    source_directory: Path | None,
    report_progress: ProgressCallback,
    is_cancelled: Callable[[], bool] = lambda: False,
    model_spec: ModelSpec = SMALL_SPEC,
) -> Path | None:
    """Install `model_spec` from `source_directory`, or download it if that is None.

    Returns the installation directory, or None if the installation was cancelled.
    """
    require_onnx_runtime()
    if source_directory is None and is_avx2_missing():
        raise NeuralModelError(f"{NO_AVX2_MESSAGE} Nothing was downloaded.")
    return run_in_subprocess(
        "Installing deep context",
        partial(_run_installation, model_spec, source_directory),
        get_installed_model(model_spec).directory,
        report_progress,
        is_cancelled,
    )


def get_remaining_download_bytes(spec: ModelSpec = SMALL_SPEC) -> int:
    return sum(
        downloader.get_remaining_bytes(_get_download_directory(spec) / file.name, file.size)
        for file in spec.files
    )


def get_disk_usage(spec: ModelSpec) -> int:
    """Return the number of bytes that `uninstall_model` would free."""
    installed_bytes = spec.disk_bytes if is_installed(spec) else 0
    return installed_bytes + spec.download_bytes - get_remaining_download_bytes(spec)


def uninstall_model(spec: ModelSpec) -> None:
    """Delete the installed files of `spec` and any partial download."""
    with wrap_os_error("remove deep context", NeuralModelError):
        install_directory = get_installed_model(spec).directory
        (install_directory / CHECKSUMS_FILENAME).unlink(missing_ok=True)
        for directory in (install_directory, _get_download_directory(spec)):
            if directory.exists():
                shutil.rmtree(directory)


def _run_installation(
    spec: ModelSpec, source_directory: Path | None, report_progress: ProgressCallback
) -> Path:
    model = get_installed_model(spec)
    download_directory = _get_download_directory(spec)
    if source_directory is None:
        required_bytes = get_remaining_download_bytes(spec) + spec.disk_bytes
        require_disk_space(model.directory, required_bytes, "deep context")
        _download_files(spec, report_progress)
    try:
        report_progress(InstallStage.VERIFY, 0)
        _verify_source_files(spec, source_directory or download_directory)
    except NeuralModelError:
        if source_directory is None:
            # The files were corrupted after the download, so the next attempt must repeat it.
            shutil.rmtree(download_directory)
        raise
    require_disk_space(model.directory, spec.disk_bytes, "deep context")
    with wrap_os_error(f"prepare deep context in {model.directory}", NeuralModelError):
        _convert_model(
            source_directory or download_directory,
            model,
            partial(report_progress, InstallStage.CONVERT),
        )
    shutil.rmtree(download_directory, ignore_errors=True)
    return model.directory


def _download_files(spec: ModelSpec, report_progress: ProgressCallback) -> None:
    def report_file_progress(completed_bytes: int, file_bytes: int, fraction: float) -> None:
        downloaded_bytes = completed_bytes + fraction * file_bytes
        report_progress(InstallStage.DOWNLOAD, downloaded_bytes / spec.download_bytes)

    completed_bytes = 0
    for file in spec.files:
        try:
            downloader.download_file(
                downloader.DownloadRequest("deep context", spec.get_file_url(file), file.size),
                _get_download_directory(spec) / file.name,
                partial(_has_expected_digest, file),
                partial(report_file_progress, completed_bytes, file.size),
            )
        except ProxyError as error:
            urls = " and ".join(map(spec.get_file_url, spec.files))
            raise DownloadError(
                f"{error} In a browser, save {urls} into one folder. "
                "Then choose Install from a folder in the settings, under Deep context."
            ) from error
        completed_bytes += file.size


def _verify_source_files(spec: ModelSpec, directory: Path) -> None:
    """Raise NeuralModelError unless `directory` has each file of `spec`, with the right digest."""
    if not directory.is_dir():
        raise NeuralModelError(f"{directory} is not a folder.")
    missing_names = [file.name for file in spec.files if not (directory / file.name).is_file()]
    if missing_names:
        raise NeuralModelError(
            f"{directory} lacks {' and '.join(missing_names)}, from {spec.repository}."
        )
    for file in spec.files:
        path = directory / file.name
        with wrap_os_error(f"read {path}", NeuralModelError):
            if not _has_expected_digest(file, path):
                raise NeuralModelError(
                    f"{path} is not the file that {spec.repository} publishes. "
                    "It may be unfinished, damaged, or from another model."
                )


def _has_expected_digest(file: RepositoryFile, path: Path) -> bool:
    if path.stat().st_size > 2 * file.size:
        return False
    with path.open("rb") as stream:
        if file.name == TOKENIZER_FILENAME:
            # Git on Windows converts this file's line endings to CRLF.
            digest = hashlib.sha256(stream.read().replace(b"\r\n", b"\n"))
        else:
            digest = hashlib.file_digest(stream, "sha256")
    return digest.hexdigest() == file.sha256


def _convert_model(
    source_directory: Path, model: InstalledModel, report_progress: Callable[[float], None]
) -> None:
    # Deferred import: only the conversion needs the onnx package.
    from foreword.neural.onnx_export import export_graph

    directory = model.directory
    directory.mkdir(parents=True, exist_ok=True)
    (directory / CHECKSUMS_FILENAME).unlink(missing_ok=True)
    (directory / LEGACY_GRAPH_FILENAME).unlink(missing_ok=True)
    with ExitStack() as stack:
        temporary_paths = {
            name: stack.enter_context(write_atomically(directory / name))
            for name in MODEL_FILENAMES
        }
        shutil.copyfile(source_directory / TOKENIZER_FILENAME, temporary_paths[TOKENIZER_FILENAME])
        export_graph(
            model.spec, source_directory / WEIGHTS_FILENAME, temporary_paths, report_progress
        )
    model_files.write_checksums(directory)


def _get_download_directory(spec: ModelSpec) -> Path:
    return paths.get_downloads_directory() / spec.name
