"""Download and verification of the Coursera-SwiftKey corpus archive."""

import os
import zipfile
from functools import partial
from pathlib import Path

from foreword.concurrency.progress import JobStage, ProgressCallback, ignore_progress
from foreword.corpus.sources import wrap_zip_errors
from foreword.download import downloader
from foreword.errors import CorruptZipError, DownloadError, ProxyError
from foreword.storage import paths

CORPUS_URL = "https://d396qusza40orc.cloudfront.net/dsscapstone/dataset/Coursera-SwiftKey.zip"
CORPUS_ZIP_BYTES = 574_661_177
CORPUS_TEXT_BYTES = {
    "en_US": 583_077_241,
    "de_DE": 256_629_966,
    "fi_FI": 228_069_087,
    "ru_RU": 341_034_605,
}

_READ_BLOCK_BYTES = 2**20


class CorpusStage(JobStage):
    DOWNLOAD = "Downloading the texts"
    VERIFY = "Checking the download"

    @property
    def is_resumable(self) -> bool:
        return self is CorpusStage.DOWNLOAD


def get_corpus_url() -> str:
    return os.environ.get("FOREWORD_CORPUS_URL", CORPUS_URL)


def get_corpus_zip_path() -> Path:
    """Return the path at which the downloaded archive is cached for later builds."""
    return paths.get_downloads_directory() / "Coursera-SwiftKey.zip"


def get_remaining_bytes() -> int:
    return downloader.get_remaining_bytes(get_corpus_zip_path(), CORPUS_ZIP_BYTES)


def download_zip(
    url: str,
    target_path: Path,
    expected_size: int = CORPUS_ZIP_BYTES,
    progress: ProgressCallback = ignore_progress,
    retry_policy: downloader.RetryPolicy = downloader.DEFAULT_RETRY_POLICY,
) -> None:
    """Download the archive at `url` to `target_path` and verify it. `expected_size` is in bytes."""
    try:
        downloader.download_file(
            downloader.DownloadRequest("the SwiftKey zip", url, expected_size),
            target_path,
            partial(_is_valid_zip, progress),
            partial(progress, CorpusStage.DOWNLOAD),
            retry_policy,
        )
    except ProxyError as error:
        raise DownloadError(f"{error} In a browser, save {url} and build from that zip.") from error


def _is_valid_zip(report_progress: ProgressCallback, path: Path) -> bool:
    """Return whether every member of the archive at `path` decompresses with a correct CRC."""
    try:
        with wrap_zip_errors(path), zipfile.ZipFile(path) as archive:
            total_bytes = sum(member.file_size for member in archive.infolist())
            verified_bytes = 0
            for member in archive.infolist():
                with archive.open(member) as stream:
                    while block := stream.read(_READ_BLOCK_BYTES):
                        verified_bytes += len(block)
                        report_progress(CorpusStage.VERIFY, verified_bytes / total_bytes)
    except CorruptZipError:
        return False
    return True
