"""A loopback HTTP server with configurable fault injection."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FaultInjectionServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _FaultInjectionHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/Coursera-SwiftKey.zip"
        self.default_body = b""
        self.files = {}
        """Response bodies by file name. Any other name is served `default_body`."""
        self.queued_faults = []
        """One fault per request: an HTTP status code, "drop", "stall", "page" or "ignore range"."""
        self.range_headers = []
        """The Range header of each request received, or None for a request without one."""
        self.retry_after = None
        """Value of the Retry-After header that is sent with each injected status code."""
        self.rate_limit = None
        """Value of the RateLimit header that is sent with each injected status code."""
        self.shutdown_event = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown_event.set()
        self.shutdown()
        self.server_close()


class _FaultInjectionHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        fault = server.queued_faults.pop(0) if server.queued_faults else ""
        range_header = self.headers.get("Range")
        server.range_headers.append(range_header)
        start = 0
        if range_header and fault != "ignore range":
            start = int(range_header.removeprefix("bytes=").removesuffix("-"))
        content = server.files.get(self.path.rpartition("/")[2], server.default_body)
        if isinstance(fault, int) or (start and start >= len(content)):
            self.send_response(fault or 416)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            if server.rate_limit:
                self.send_header("RateLimit", server.rate_limit)
            self.end_headers()
            return
        body = b"<html>Sign in</html>" if fault == "page" else content[start:]
        self.send_response(206 if start else 200)
        if start:
            size = len(content)
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 3] if fault in ("drop", "stall") else body)
        if fault == "stall":
            server.shutdown_event.wait(20)

    def do_CONNECT(self):
        """Reject a proxy request with the next status in `queued_faults`, opening no tunnel."""
        self.server.range_headers.append(None)
        self.send_error(self.server.queued_faults.pop(0))

    def log_message(self, *_):
        pass
