import ssl
import sys
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import trustme

from foreword.corpus.download import CorpusStage, download_zip
from foreword.download import downloader, http_request
from foreword.download.downloader import RetryPolicy
from foreword.errors import DownloadError, ForewordError
from support.corpora import create_corpus_zip
from support.http_server import FaultInjectionServer

ZIP_DATA = create_corpus_zip()
ZIP_SIZE_BYTES = len(ZIP_DATA)
FAST_RETRY_POLICY = RetryPolicy(
    timeout_seconds=0.3, initial_backoff_seconds=0.001, max_stalled_attempts=3, max_attempts=6
)


@pytest.fixture
def target_path(tmp_path):
    return tmp_path / "downloads" / "corpus.zip"


@pytest.fixture
def download_corpus(http_server, target_path):
    """Return a function that downloads with injected `faults` and returns the progress events."""
    http_server.default_body = ZIP_DATA

    def download_corpus(*faults, expected_size=ZIP_SIZE_BYTES):
        http_server.queued_faults = list(faults)
        progress_events = []
        download_zip(
            http_server.url,
            target_path,
            expected_size,
            lambda *event: progress_events.append(event),
            FAST_RETRY_POLICY,
        )
        return progress_events

    return download_corpus


def test_zip_is_verified_and_cached(download_corpus, http_server, target_path):
    progress_events = download_corpus()
    assert (CorpusStage.DOWNLOAD, 1) in progress_events
    assert progress_events[-1] == (CorpusStage.VERIFY, 1)
    download_corpus()
    assert len(http_server.range_headers) == 1
    assert list(target_path.parent.iterdir()) == [target_path]


@pytest.mark.parametrize("fault", ["drop", "stall"])
def test_interrupted_download_resumes_with_a_range_request(
    download_corpus, http_server, target_path, fault
):
    download_corpus(fault)
    assert http_server.range_headers == [None, f"bytes={len(ZIP_DATA) // 3}-"]
    assert target_path.read_bytes() == ZIP_DATA


@pytest.mark.parametrize("faults", [("drop", "ignore range"), (503, 500), ("drop",) * 5])
def test_transient_faults_are_retried(download_corpus, target_path, faults):
    download_corpus(*faults)
    assert target_path.read_bytes() == ZIP_DATA


@pytest.mark.parametrize(
    ("retry_after", "expected_seconds"),
    [
        ("7", 7),
        (formatdate(1030, usegmt=True), 30),
        ("86400", FAST_RETRY_POLICY.max_retry_after_seconds),
        *(
            (invalid_value, FAST_RETRY_POLICY.initial_backoff_seconds)
            for invalid_value in (None, "-5", "soon", "nan", formatdate(0, usegmt=True))
        ),
    ],
)
def test_retry_after_header_sets_the_retry_delay(
    download_corpus, http_server, monkeypatch, retry_after, expected_seconds
):
    delays = []
    http_server.retry_after = retry_after
    monkeypatch.setattr(downloader, "time", SimpleNamespace(sleep=delays.append))
    monkeypatch.setattr(http_request, "time", SimpleNamespace(time=lambda: 1000))
    download_corpus(429)
    assert delays == [expected_seconds]


@pytest.mark.parametrize(
    ("status", "rate_limit", "expected_seconds"),
    [
        (429, '"resolvers";r=0;t=255', 255),
        (429, '"day";r=90;t=80000, "minute"; r=0; t=41', 41),
        (429, '"api";t=12', 12),
        (429, "limit=10, t=soon", FAST_RETRY_POLICY.initial_backoff_seconds),
        (503, '"resolvers";r=2999;t=255', FAST_RETRY_POLICY.initial_backoff_seconds),
    ],
)
def test_rate_limit_header_sets_the_retry_delay(
    download_corpus, http_server, monkeypatch, status, rate_limit, expected_seconds
):
    delays = []
    http_server.rate_limit = rate_limit
    monkeypatch.setattr(downloader, "time", SimpleNamespace(sleep=delays.append))
    download_corpus(status)
    assert delays == [expected_seconds]


@pytest.mark.parametrize(
    ("scheme", "status", "error_pattern", "request_count"),
    [
        ("https", 407, "proxy needs a sign-in.*In a browser, save https://127", 1),
        ("http", 407, "proxy needs a sign-in.*In a browser, save http://127", 1),
        ("https", 403, "proxy refuses it.*In a browser", 1),
        ("https", 503, "3 times", 3),
    ],
)
def test_proxy_refusal_is_not_retried(
    http_server, target_path, monkeypatch, scheme, status, error_pattern, request_count
):
    http_server.queued_faults = [status] * 9
    monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{http_server.server_port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(DownloadError, match=error_pattern):
        download_zip(
            http_server.url.replace("http", scheme),
            target_path,
            ZIP_SIZE_BYTES,
            retry_policy=FAST_RETRY_POLICY,
        )
    assert len(http_server.range_headers) == request_count


@pytest.mark.skipif(sys.platform != "linux", reason="would modify the system certificate store")
def test_system_ca_bundle_is_found_outside_the_openssl_default_paths(
    tmp_path, target_path, monkeypatch
):
    """Simulate a bundle built on Debian that runs on Fedora, whose CA bundle path differs."""
    for variable_name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(variable_name, str(tmp_path / "absent"))
    certificate_authority = trustme.CA()
    ssl_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate_authority.issue_cert("127.0.0.1").configure_cert(ssl_context)
    ca_bundle_path = tmp_path / "ca-bundle.crt"
    server = FaultInjectionServer()
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(ca_bundle_path)])
    server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
    server.default_body = ZIP_DATA
    https_url = server.url.replace("http:", "https:")
    with server:
        trustme.CA().cert_pem.write_to_path(ca_bundle_path)
        with pytest.raises(DownloadError, match="certificate"):
            download_zip(https_url, target_path, ZIP_SIZE_BYTES, retry_policy=FAST_RETRY_POLICY)
        certificate_authority.cert_pem.write_to_path(ca_bundle_path)
        download_zip(https_url, target_path, ZIP_SIZE_BYTES, retry_policy=FAST_RETRY_POLICY)
    assert target_path.read_bytes() == ZIP_DATA


def test_second_call_resumes_a_partial_download(download_corpus, http_server, target_path):
    with pytest.raises(DownloadError):
        download_corpus("drop", 403)
    download_corpus()
    assert http_server.range_headers[-1] == f"bytes={len(ZIP_DATA) // 3}-"
    assert target_path.read_bytes() == ZIP_DATA


def test_complete_unverified_part_file_is_finalized(download_corpus, target_path):
    target_path.parent.mkdir()
    target_path.with_name("corpus.zip.part").write_bytes(ZIP_DATA)
    download_corpus()
    assert target_path.read_bytes() == ZIP_DATA


@pytest.mark.parametrize(
    ("faults", "error_pattern", "request_count"),
    [
        ([403], "403 Forbidden", 1),
        (["page"], "web page", 1),
        ([503] * 9, "3 times.*503", 3),
        (["drop"] * 9, "6 times.*dropped", 6),
    ],
)
def test_download_error_names_the_cause(
    download_corpus, http_server, target_path, faults, error_pattern, request_count
):
    with pytest.raises(DownloadError, match=error_pattern):
        download_corpus(*faults)
    assert len(http_server.range_headers) == request_count
    assert not target_path.exists()


def test_corrupt_download_is_deleted(download_corpus, http_server, target_path):
    http_server.default_body = ZIP_DATA[:500] + bytes(20) + ZIP_DATA[520:]
    with pytest.raises(DownloadError, match="damaged"):
        download_corpus()
    assert not list(target_path.parent.iterdir())


def test_disk_space_is_checked_before_any_request(download_corpus, http_server):
    with pytest.raises(ForewordError, match="Not enough disk space"):
        download_corpus(expected_size=10**16)
    assert http_server.range_headers == []


def test_refused_connection_raises_download_error(target_path):
    with FaultInjectionServer() as closed_server:
        pass
    with pytest.raises(DownloadError, match=r"could not be reached.*refused"):
        download_zip(closed_server.url, target_path, 100, retry_policy=FAST_RETRY_POLICY)
