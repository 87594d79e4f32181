"""Resumable downloads, with retries and exponential backoff."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foreword.errors import DownloadError, wrap_os_error
from foreword.storage.atomic_write import rename_with_retry, require_disk_space


@dataclass(frozen=True)
class RetryPolicy:
    timeout_seconds: float = 30
    """Socket timeout: the maximum time without data before a connection is closed."""
    initial_backoff_seconds: float = 0.5
    """Delay before the first retry. It doubles after each attempt that receives no new bytes."""
    max_retry_after_seconds: float = 330
    """Maximum delay that a server can request. Hugging Face's quotas reset every 300 seconds."""
    max_stalled_attempts: int = 5
    """Maximum number of consecutive attempts that receive no new bytes."""
    max_attempts: int = 50


DEFAULT_RETRY_POLICY = RetryPolicy()


class DownloadRequest(NamedTuple):
    display_name: str
    """The file's name in error messages, such as "the corpus"."""
    url: str
    expected_size: int
    """Approximate size of the file, in bytes."""


def get_remaining_bytes(target_path: Path, expected_size: int) -> int:
    """Return the number of bytes still to download, given any partial file for `target_path`."""
    if target_path.exists():
        return 0
    return max(expected_size - _get_file_size(_get_partial_path(target_path)), 0)


def download_file(
    request: DownloadRequest,
    target_path: Path,
    is_valid_file: Callable[[Path], bool],
    report_progress: Callable[[float], None],
    retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY,
) -> None:
    """Download `request` to `target_path`, resuming any partial download.

    `target_path` is created only after `is_valid_file` accepts the data.
    """
    if target_path.exists():
        return
    directory = target_path.parent
    partial_path = _get_partial_path(target_path)
    with wrap_os_error(f"save the download in {directory}", DownloadError):
        directory.mkdir(parents=True, exist_ok=True)
        remaining_bytes = get_remaining_bytes(target_path, request.expected_size)
        require_disk_space(directory, remaining_bytes, "the download")
        report_progress(0)
        _download_with_retries(request, partial_path, report_progress, retry_policy)
        if not is_valid_file(partial_path):
            partial_path.unlink()
            raise DownloadError("The download arrived damaged, and was deleted.")
        rename_with_retry(partial_path, target_path)


def _download_with_retries(
    request: DownloadRequest,
    partial_path: Path,
    report_progress: Callable[[float], None],
    policy: RetryPolicy,
) -> None:
    # Deferred import: keeps the HTTP modules out of the editor process.
    from foreword.download.http_request import TransientError, attempt_download

    max_size = _get_file_size(partial_path)
    stalled_count = 0
    for attempt in range(1, policy.max_attempts + 1):
        try:
            offset = _get_file_size(partial_path)
            attempt_download(request, partial_path, offset, report_progress, policy.timeout_seconds)
            return
        except TransientError as error:
            size = _get_file_size(partial_path)
            stalled_count = 0 if size > max_size else stalled_count + 1
            max_size = max(max_size, size)
            if stalled_count == policy.max_stalled_attempts or attempt == policy.max_attempts:
                raise DownloadError(f"The download failed {attempt} times: {error}.") from error
            backoff_seconds = policy.initial_backoff_seconds * 2 ** max(stalled_count - 1, 0)
            retry_after_seconds = min(error.retry_after_seconds, policy.max_retry_after_seconds)
            time.sleep(max(backoff_seconds, retry_after_seconds))


def _get_partial_path(target_path: Path) -> Path:
    return target_path.with_name(target_path.name + ".part")


def _get_file_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
