"""A single HTTP download attempt. No other module in Foreword accesses the network."""

import http.client
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

import truststore

from foreword.errors import DownloadError, ProxyError, format_error_cause

if TYPE_CHECKING:
    from foreword.download.downloader import DownloadRequest

_READ_BLOCK_BYTES = 2**16
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_TUNNEL_FAILURE = re.compile(r"Tunnel connection failed: (\d{3})")
"""For HTTPS, http.client reports a proxy's status only in the message of an OSError."""


class TransientError(Exception):
    """A download failure that a retry may resolve."""

    def __init__(self, cause: str, retry_after_seconds: float = 0) -> None:
        super().__init__(cause)
        self.retry_after_seconds = retry_after_seconds


def attempt_download(
    request: DownloadRequest,
    partial_path: Path,
    offset: int,
    report_progress: Callable[[float], None],
    timeout_seconds: float,
) -> None:
    """Append the rest of the file to `partial_path`, which already has `offset` bytes.

    If the server ignores the Range header, `partial_path` is overwritten from the start.
    """
    response = _send_request(request, offset, timeout_seconds)
    if response is None:
        return
    with response:
        content_range = re.fullmatch(
            r"bytes (?P<start>\d+)-\d+/(?P<total>\d+)", response.headers.get("Content-Range", "")
        )
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            offset = 0
            total_bytes = response.length
        elif content_range and int(content_range["start"]) == offset:
            total_bytes = int(content_range["total"])
        else:
            partial_path.unlink(missing_ok=True)
            raise TransientError("the server sent the wrong part of the file")
        block = _read_block(response)
        is_markup = offset == 0 and block.lstrip().startswith(b"<")
        if response.headers.get_content_type() == "text/html" or is_markup:
            raise DownloadError(
                f"The server sent a web page instead of {request.display_name}. "
                "The network may need you to sign in, or the file may have moved."
            )
        with partial_path.open("ab" if offset else "wb") as file:
            while block:
                offset += file.write(block)
                if offset > 2 * request.expected_size:
                    raise DownloadError(
                        f"The server sent far more than {request.display_name}'s size."
                    )
                report_progress(min(offset / (total_bytes or request.expected_size), 1))
                block = _read_block(response)
    if total_bytes is not None and offset < total_bytes:
        raise TransientError("the connection was dropped")


def _send_request(
    request: DownloadRequest, offset: int, timeout_seconds: float
) -> http.client.HTTPResponse | None:
    """Return the response to a GET from byte `offset`, or None if the file ends there."""
    headers = {"Range": f"bytes={offset}-"} if offset else {}
    # Use the system trust store: a frozen build's OpenSSL has the build machine's CA paths.
    ssl_context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        http_request = urllib.request.Request(request.url, headers=headers)
        response: http.client.HTTPResponse = urllib.request.urlopen(
            http_request, timeout=timeout_seconds, context=ssl_context
        )
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == HTTPStatus.RANGE_NOT_SATISFIABLE and offset:
            return None
        if error.code == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            raise _create_proxy_error(request, error.code) from error
        cause = f"the server answered {error.code} {error.reason}"
        if error.code in _TRANSIENT_STATUSES:
            delay_seconds = _parse_retry_after(error.headers.get("Retry-After", ""))
            if error.code == HTTPStatus.TOO_MANY_REQUESTS:
                delay_seconds = max(delay_seconds, _parse_rate_limit_reset(error.headers))
            raise TransientError(cause, delay_seconds) from error
        raise DownloadError(f"Cannot download {request.display_name}: {cause}.") from error
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", None)
        cause = format_error_cause(reason if isinstance(reason, OSError) else error)
        if (match := _TUNNEL_FAILURE.match(cause)) and int(match[1]) not in _TRANSIENT_STATUSES:
            raise _create_proxy_error(request, int(match[1])) from error
        raise TransientError(f"the server could not be reached ({cause})") from error
    except ValueError as error:
        raise DownloadError(f"{request.url} is not a web address.") from error
    return response


def _create_proxy_error(request: DownloadRequest, status: int) -> ProxyError:
    needs_authentication = status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED
    cause = "needs a sign-in that Foreword cannot give" if needs_authentication else "refuses it"
    return ProxyError(
        f"Cannot download {request.display_name}: the network's proxy {cause} ({status})."
    )


def _parse_rate_limit_reset(headers: Message) -> float:
    """Return the seconds until the exhausted quotas of the RateLimit headers reset, or 0.

    Each item has the form `"resolvers";r=0;t=255` (draft-ietf-httpapi-ratelimit-headers).
    """
    items = ",".join(headers.get_all("RateLimit", [])).split(",")
    quotas = [dict(re.findall(r";\s*([rt])=(\d+)", item)) for item in items]
    exhausted_quotas = [quota for quota in quotas if quota.get("r") == "0"] or quotas
    return max(float(quota.get("t", 0)) for quota in exhausted_quotas)


def _parse_retry_after(header_value: str) -> float:
    """Return the delay in seconds that a Retry-After header requests, or 0 if it is invalid.

    `header_value` is a number of seconds or an HTTP date (RFC 9110, section 10.2.3).
    """
    try:
        date = parsedate_tz(header_value)
        return mktime_tz(date) - time.time() if date else float(int(header_value))
    except ValueError, OverflowError:
        return 0


def _read_block(response: http.client.HTTPResponse) -> bytes:
    try:
        return response.read1(_READ_BLOCK_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise TransientError(f"the connection was lost ({format_error_cause(error)})") from error
