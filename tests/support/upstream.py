"""An HTTP service on loopback that records exactly what reaches it."""

import contextlib
import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import GeneratorType
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Received:
    method: str
    target: str
    """The path and query, as sent."""
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


class Upstream(ThreadingHTTPServer):
    """`answer(request)` gives a body, (status, body), (status, body, headers) or DROP.

    It may also give a generator of the reply's raw bytes, after which the connection closes.
    A body is bytes, or a value to send as JSON. `peak` is the most requests in work at once.
    """

    DROP = object()
    request_queue_size = 256
    block_on_close = False

    def __init__(self, answer=None, *, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        self._running = 0
        self.reset(answer)

    def reset(self, answer=None):
        self.answer = answer or (lambda request: {"ok": True})
        self.requests = []
        self.peak = 0

    @property
    def last(self):
        return self.requests[-1]

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._running += 1
            self.peak = max(self.peak, self._running)
        try:
            return self.answer(request)
        finally:
            with self._lock:
                self._running -= 1

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._handle
        raise AttributeError(name)

    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split(" ")[1]
        answer = self.server.respond(Received(self.command, target, self.headers, body))
        if isinstance(answer, GeneratorType):
            self.wfile.writelines(answer)
            answer = Upstream.DROP
        if answer is Upstream.DROP:
            self.close_connection = True
            return
        status, body, headers, *_ = (
            (*answer, {}) if isinstance(answer, tuple) else (200, answer, {})
        )
        if not isinstance(body, bytes):
            body = json.dumps(body, ensure_ascii=False).encode()
            headers = {"Content-Type": "application/json", **headers}
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

    def log_message(self, *arguments):
        pass
