"""A large result in either store: a part reads little of it, and a lost part is an error."""

import json
import sqlite3
from contextlib import closing

import psutil
import pytest

from tests.support import Upstream, build, rest_spec
from tests.support.serving import connect, serve_http

pytestmark = pytest.mark.slow

OVERLAY = """
name: shop
prefix: ""
state: ${STATE:-}
exports: true
sources:
  api:
    openapi: a.json
    url: ${URL}
    tools:
      roomy: {limits: {max_chars: 100000}}
"""
SHAPES = {
    "list": lambda count: rows(count),
    "wrapped": lambda count: {"a": rows(count // 2), "total": 1, "b": {"c": rows(count // 2)}},
    "text": lambda count: 'a "line"\n轴承 😀' * count * 6,
    "object": lambda count: {f"key{row['id']}": row for row in rows(count)},
    "long items": lambda count: [1, "x\n" * count * 20, {"rows": rows(count // 2)}, "y" * 9000, 2],
}


def rows(count):
    return [{"id": number, "note": '轴承\n"6204" ' * 8} for number in range(count)]


class Shop:
    def __init__(self, session, upstream, process, file, redis):
        self.session, self._upstream = session, upstream
        self._process, self._file, self._redis = psutil.Process(process.pid), file, redis

    def call(self, data, tool="things"):
        self._upstream.reset(lambda request: data)
        return self.session.call(tool)

    def walk(self, data, tool="things"):
        parts = [self.call(data, tool)]
        while "more" in parts[-1]:
            parts.append(self.follow(parts[-1]))
        return parts

    def follow(self, part, **changes):
        return self.session.call(part["more"]["tool"], part["more"]["arguments"] | changes)

    def bytes_read(self):
        if self._redis:
            return self._redis.info()["total_net_output_bytes"]
        if not psutil.LINUX:
            pytest.skip("only Linux counts reads that its cache answers")
        return self._process.io_counters().read_chars

    def delete(self, pattern):
        """Removes the chunks whose keys match, and counts them."""
        if self._redis:
            keys = self._redis.keys(f"mcpgen:shop:record:chunk:{pattern}")
            return self._redis.delete(*keys) if keys else 0
        with closing(sqlite3.connect(self._file)) as database, database:
            statement = "DELETE FROM records WHERE kind = 'chunk' AND key GLOB ?"
            return database.execute(statement, (pattern,)).rowcount


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    spec = rest_spec({"GET /things": "things", "GET /roomy": "roomy"})
    return build(tmp_path_factory.mktemp("stored"), OVERLAY, {"a.json": spec})


@pytest.fixture(scope="module", params=["embedded", "redis"])
def shop(request, folder):
    redis = request.getfixturevalue("redis") if request.param == "redis" else None
    file = folder.parent.parent / "state" / "shop.state.db"
    with Upstream() as upstream:
        env = {"URL": upstream.url, "STATE": redis.url if redis else ""}
        with serve_http(folder, env=env) as process, connect(process.url) as session:
            yield Shop(session, upstream, process, file, redis and redis.client)


def joined(whole, part):
    if isinstance(whole, dict):
        return {key: joined(whole[key], part[key]) for key in whole}
    return whole + part if isinstance(whole, list) else whole


def put_together(parts):
    """Long items are only expected in a plain list, or as the whole reply."""
    values, text, is_listed = [], "", False
    for part in parts:
        if "excerpt" in part:
            is_listed = isinstance(part["data"], list)
        elif span := part.get("text"):
            assert span["from"] == len(text)
            text += part["data"]
            if span["to"] == span["of"]:
                item, text = text if span["format"] == "text" else json.loads(text), ""
                values.append([item] if is_listed else item)
        else:
            values.append(part["data"])
    whole, *rest = values
    for value in rest:
        whole = joined(whole, value)
    return whole


@pytest.mark.parametrize("tool", ["things", "roomy"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_parts_make_up_the_reply(shop, shape, tool):
    data = SHAPES[shape](1200)
    assert put_together(shop.walk(data, tool)) == data


@pytest.mark.parametrize("shape", SHAPES)
def test_a_part_reads_little_of_a_large_result(shop, shape):
    first = shop.call(SHAPES[shape](30_000))
    places = {"list": {"offset": 15_000}, "wrapped": {"offset": 14_990}}
    place = places.get(shape, {"offset": int(shape == "long items"), "char": 500_000})
    shop.follow(first)
    before = shop.bytes_read()
    assert "more" in shop.follow(first, **place)
    assert shop.bytes_read() - before < 200_000  # The reply has 3 MB or more.


@pytest.mark.parametrize("shape", SHAPES)
def test_a_lost_chunk_is_an_error_where_the_walk_reaches_it(shop, shape):
    part = shop.call(SHAPES[shape](1200))
    assert shop.delete(f"*/{part['more']['arguments']['result_id']}.1") == 1
    while "more" in part:
        part = shop.follow(part)
    assert part["error"]["code"] == "not_found"
    assert "not all of it" in part["error"]["message"]


def test_clean_up_leaves_no_chunk_and_counts_results(shop):
    shop.session.data("clean_up", {"what": "results"})
    first = shop.call(rows(1200))
    assert shop.session.data("clean_up", {"what": "results"})["results_removed"] == 1
    assert shop.follow(first)["error"]["code"] == "not_found"
    assert shop.delete("*") == 0
