"""Reads a reply that has both chunks and a Content-Length, which aiohttp refuses.

The chunks count, and the connection is not used again (RFC 9112, section 6.3).
"""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler

MAX_HEADER_BYTES = 64 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CHUNKED = re.compile(rb"\ntransfer-encoding:[^\n]*chunked", re.I)
_LENGTH = re.compile(rb"\ncontent-length:[^\r\n]*", re.I)


class LenientHandler(ResponseHandler):
    _head: bytes | None = None
    """What has come of a reply whose headers have not yet ended."""

    def set_response_params(self, **options: Any) -> None:
        self._head = b""
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        if self._head is not None and data:
            data, self._head = self._head + data, None
            if end := _END_OF_HEAD.search(data):
                head = data[: end.start()]
                if _CHUNKED.search(head):
                    data = _LENGTH.sub(b"\nConnection: close", head) + data[end.start() :]
            elif len(data) < MAX_HEADER_BYTES and b"HTTP/".startswith(data[:5]):
                self._head = data
                return
        super().data_received(data)
