"""A reply's body arrives whole, however it is compressed and framed, or the call fails."""

import gzip
import random
import time
import zlib

import pytest

from mcpgen.runtime.common.errors import AnswerLost

TICKETS = b'[{"id": 881}]'
ONCE = gzip.compress(TICKETS)
TWICE = gzip.compress(ONCE)
CHUNKS = b'5\r\n[{"id\r\n8\r\n": 881}]\r\n0\r\n\r\n'


def encoded(body, encoding, media_type="application/json", status=200):
    headers = {"Content-Encoding": encoding, "Content-Type": media_type}
    return lambda request: (status, body, headers)


def raw(*pieces):
    def answer(request):
        for piece in pieces:
            yield piece
            time.sleep(0.01)  # So that they arrive apart.

    return answer


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", ONCE),
        ("X-Gzip", ONCE),
        ("gzip", ONCE + b"\r\n"),
        ("gzip, gzip", TWICE),
        ("gzip", TWICE),
        ("gzip", gzip.compress(TICKETS[:5]) + gzip.compress(TICKETS[5:])),
        ("deflate", zlib.compress(TICKETS)),
        ("deflate", zlib.compress(TICKETS, wbits=-15)),
        ("deflate,gzip", gzip.compress(zlib.compress(TICKETS))),
        ("identity", TICKETS),
        ("UTF-8", TICKETS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_is_decompressed(client, upstream, encoding, body):
    upstream.reset(encoded(body, encoding))
    assert client().send().body == TICKETS


def test_a_long_body_is_decompressed(client, upstream):
    body = random.Random(1).randbytes(300_000)
    upstream.reset(encoded(gzip.compress(body), "gzip", "image/png"))
    assert client().send().body == body


def test_a_gzip_file_stays_one(client, upstream):
    upstream.reset(encoded(TWICE, "gzip", "application/gzip"))
    assert client().send().body == ONCE


@pytest.mark.parametrize("encoding", ["br", "compress", "gzip, lz4"])
def test_an_unknown_encoding_is_named(client, upstream, encoding):
    upstream.reset(encoded(ONCE, encoding))
    assert repr(encoding.split()[-1]) in client().error().message
    assert upstream.last.headers["Accept-Encoding"] == "gzip, deflate"


def test_a_failure_keeps_its_status_when_its_body_cannot_be_read(client, upstream):
    upstream.reset(encoded(b"plain", "gzip", status=401))
    assert client().send().status == 401


@pytest.mark.parametrize("layers", [1, 2])
def test_the_cap_on_a_reply_counts_decompressed_bytes(client, upstream, layers):
    def zipped(size):
        body = gzip.compress(bytes(size), 1)
        upstream.reset(encoded(gzip.compress(body) if layers == 2 else body, "gzip"))

    shop = client()
    zipped(32 << 20)
    assert len(shop.send().body) == 32 << 20
    zipped((32 << 20) + 1)
    assert "32 MB" in shop.error().message


@pytest.mark.parametrize(
    "pieces",
    [
        [b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS],
        [b"transfer-encoding: Chunked\r\ncontent-le", b"ngth: 999\r\n\r", b"\n", CHUNKS],
    ],
    ids=["whole", "in pieces"],
)
def test_chunks_count_over_a_content_length(client, upstream, pieces):
    shop = client()
    shop.send()
    upstream.reset(raw(b"HTTP/1.1 200 OK\r\n", *pieces))
    assert [shop.send().body for _ in range(2)] == [TICKETS] * 2


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Le",
        b"Content-Length: 99\r\n\r\n" + TICKETS,
        b"Transfer-Encoding: chunked\r\n\r\n" + CHUNKS[:-5],
        b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS[:10],
        b"Content-Encoding: gzip\r\n\r\n" + ONCE[:-10],
        b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(TICKETS)[:-6],
    ],
    ids=["head", "length", "chunks", "both", "gzip", "deflate"],
)
def test_a_reply_cut_short_is_lost(client, upstream, rest):
    upstream.reset(raw(b"HTTP/1.1 200 OK\r\n" + rest))
    assert type(client().error(method="POST")) is AnswerLost
