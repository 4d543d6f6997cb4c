"""An upstream's pages: the walk reaches the true end, or says that it has not."""

import asyncio
import hashlib
import json
import tracemalloc
from pathlib import Path

import pytest

from mcpgen.runtime.model.cursor import digest_of
from mcpgen.runtime.state import open_store
from mcpgen.runtime.state.sealing import Sealer
from mcpgen.runtime.system.environment import Environment
from tests.jobs.depot import ended
from tests.support import build, mcpgen, operation, rest_spec, serve, write_files
from tests.support.small_wsdl import small_wsdl

QUERY = {"page": "integer", "skip": "integer", "after": "string", "size": "integer", "q": "string"}
NUMBERED = {"page": "page", "size": "size"}
TOOLS = {
    "plain": {},
    "off": {"paging": False},
    "bound": {
        "params": {
            "tenant": {"caller": "user"},
            "state": {"value": "open"},
            "deleted": {"hidden": True},
            "filter.site": {"value": "east"},
            "page": {"hidden": True},
        }
    },
    "pages": {"paging": {**NUMBERED, "first": 1}},
    "offsets": {"paging": {"offset": "skip", "size": "size"}},
    "cursors": {"paging": {"cursor": "after", "size": "size", "next": "cursor"}},
    "guessed": {"paging": {**NUMBERED, "first": 1, "guessed": True}},
    "from_zero": {"paging": {**NUMBERED, "first": 0}},
    "wrong_items": {"paging": {**NUMBERED, "first": 1, "items": "lines"}},
    "wrong_total": {"paging": {**NUMBERED, "first": 1, "total": "sum", "has_more": "on"}},
    "wrong_next": {"paging": {"cursor": "after", "size": "size", "next": "nxt"}},
    "header_next": {"paging": {"cursor": "after", "next": 'headers."X-After"'}},
    "header_total": {"paging": {**NUMBERED, "first": 1, "total": "headers.rows"}},
    "header_flag": {"paging": {**NUMBERED, "first": 1, "has_more": "headers.on == 'yes'"}},
    "odata": {"paging": {"offset": "$skip", "size": "$top", "guessed": True}},
    # A server remembers what it has learnt, so each case has a tool of its own.
    **{
        f"skips{n}": {"paging": {"offset": "skip", "size": "size", "guessed": True}}
        for n in range(8)
    },
    **{f"unstated{number}": {"paging": NUMBERED} for number in range(9)},
}
BOUND = operation(
    "bound", query={**QUERY, "tenant": "string", "state": "string", "deleted": "string"}
)
SITE = {"type": "object", "properties": {"site": {"type": "string"}, "tag": {"type": "string"}}}
BOUND["parameters"].append({"name": "filter", "in": "query", "style": "deepObject", "schema": SITE})
SPEC = rest_spec(
    {f"GET /v1/{name}": operation(name, query=QUERY) for name in TOOLS}
    | {"GET /v1/bound": BOUND}
    | {"GET /v1/odata": operation("odata", query={"$skip": "integer", "$top": "integer"})}
)
ROWS = [{"n": number} for number in range(65)]
LOGIN = (200, b"<!DOCTYPE html><html><body>Sign in</body></html>", {"Content-Type": "text/html"})


def overlay(tools):
    source = {
        "openapi": "a.json",
        "url": "${URL}",
        "auth": {"type": "bearer", "token": "${TOKEN:-secret-token}"},
        "limits": {"rate": "1000/second"},
        "tools": {name: {"name": name, **entry} for name, entry in tools.items()},
    }
    exports = {"folder": "files", "page_size": 20}
    return {"name": "shop", "prefix": "", "exports": exports, "sources": {"api": source}}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, running_upstream):
    folder = build(tmp_path_factory.mktemp("paging"), overlay(TOOLS), {"a.json": SPEC})
    with serve(folder, env={"URL": running_upstream.url, "MCPGEN_USER": "ann"}) as session:
        yield session


def follow(session, tool, arguments=None):
    """The rows, and why they may not be all."""
    results = session.pages(tool, arguments)
    rows = []
    for data in (result["data"] for result in results):
        data = data.get("d", data) if isinstance(data, dict) else data
        rows += data if isinstance(data, list) else data.get("rows", [])
    assert not any("incomplete" in result for result in results[:-1])
    return rows, results[-1].get("incomplete")


def export(session, tool, arguments=None):
    call = {"tool": tool, "arguments": arguments or {}, "format": "jsonl"}
    result = ended(session, session.data("export_result", call))
    lines = Path(result["data"]["result"]["path"]).read_bytes().splitlines()
    return list(map(json.loads, lines)), result.get("incomplete")


@pytest.fixture(params=[follow, export])
def walk(request, shop):
    return lambda *call: request.param(shop, *call)


def number_of(request):
    query = request.query
    return int(query.get("page") or query.get("after") or int(query.get("skip", 0)) // 20 + 1)


def scripted(*replies, then=None):
    """Page 1 is the first reply."""
    beyond = {"rows": []} if then is None else then
    return lambda request: dict(enumerate(replies, 1)).get(number_of(request), beyond)


def page(number, **fields):
    return {"rows": ROWS[(number - 1) * 20 : number * 20], **fields}


SIGNALS = {
    "Link": lambda rows, to: (
        200,
        rows,
        {"Link": f'<x?a=1,2>; title="rel=next, b"; rel=last, <{to}>; rel="prefetch NEXT"'},
    ),
    "Next-Page": lambda rows, to: (200, rows, {"Next-Page": to}),
    "next": lambda rows, to: {"rows": rows, "next": to},
    "nextLink": lambda rows, to: {"rows": rows, "nextLink": to},
    "@odata.nextLink": lambda rows, to: {"rows": rows, "@odata.nextLink": to},
    "d.__next": lambda rows, to: {"d": {"rows": rows, "__next": to}},
    "_links": lambda rows, to: {"rows": rows, "_links": {"next": {"href": to}}},
    "links": lambda rows, to: {"rows": rows, "links": {"next": to}},
}


def linked(signal, address="http://127.0.0.1:9/inner/{name}/?page={page}"):
    def answer(request):
        number, name = number_of(request), request.path.rpartition("/")[2]
        rows = ROWS[(number - 1) * 25 : number * 25]
        reply = SIGNALS[signal](rows, address.format(name=name, page=number + 1))
        if number * 25 < len(ROWS):
            return reply
        return rows if isinstance(reply, tuple) else SIGNALS[signal](rows, None)

    return answer


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_link_is_followed_at_the_operations_own_address(walk, upstream, signal):
    upstream.reset(linked(signal))
    assert walk("plain") == (ROWS, None)
    targets = [request.target for request in upstream.requests]
    assert targets == ["/v1/plain", "/v1/plain?page=2", "/v1/plain?page=3"]
    assert upstream.last.headers["Authorization"] == "Bearer secret-token"


@pytest.mark.parametrize("address", ["?page={page}", "{name}?page={page}", "/{name}?page={page}"])
def test_a_relative_link_keeps_a_filter_that_it_omits(shop, upstream, address):
    upstream.reset(linked("next", address))
    assert follow(shop, "plain", {"q": "a b", "skip": 0}) == (ROWS, None)
    assert upstream.last.query == {"q": "a b", "page": "3"}


def test_a_token_stands_for_the_whole_query(shop, upstream):
    upstream.reset(linked("Link", "?after={page}&sign=a%2Bb c"))
    assert follow(shop, "plain", {"q": "x"}) == (ROWS, None)
    assert upstream.last.target == "/v1/plain?after=3&sign=a%2Bb%20c"


@pytest.mark.parametrize(
    "others",
    ["", "&tenant=bob&STATE=all&deleted=1&filter%5Bsite%5D=west", "&tenant[]=bob&filter.site=west"],
)
def test_fixed_hidden_and_bound_parameters_hold_on_every_page(shop, upstream, others):
    upstream.reset(linked("next", "?page={page}&filter[tag]=new" + others))
    assert follow(shop, "bound") == (ROWS, None)
    held = {"tenant": "ann", "state": "open", "filter[site]": "east"}
    assert upstream.last.query == held | {"page": "3", "filter[tag]": "new"}
    assert upstream.last.target.count("&") == 4


@pytest.mark.parametrize("address", ["/v1/other?page=2", "/v1/plain/page/2", "http://[?page=2"])
def test_a_link_to_another_path_is_only_reported(shop, upstream, address):
    upstream.reset(lambda request: page(1, next=address))
    result = shop.call("plain")
    assert result.keys() == {"data", "warnings"} and "not followed" in result["warnings"][0]
    assert len(upstream.requests) == 1


def test_paging_false_follows_nothing(shop, upstream):
    upstream.reset(lambda request: page(1, next="?page=2"))
    assert shop.call("off") == {"data": page(1, next="?page=2")}


def test_links_win_over_a_guessed_entry_only(shop, upstream):
    upstream.reset(scripted(page(1, next="?after=2"), page(2)))
    for tool, query in (("guessed", {"after": "2"}), ("pages", {"page": "2", "size": "20"})):
        more = shop.call(tool)["more"]
        assert shop.data(more["tool"], more["arguments"]) == page(2)
        assert upstream.last.query == query


def test_a_null_link_ends_a_guessed_walk_without_another_request(shop, upstream):
    upstream.reset(lambda request: {"count": 1, "next": None, "results": [7]})
    assert shop.call("guessed").keys() == {"data"} and len(upstream.requests) == 1


def test_odatas_links_end_at_top_and_the_walk_goes_on(walk, upstream):
    def answer(request):
        skip, top = int(request.query["$skip"]), int(request.query["$top"])
        rows = ROWS[skip : skip + min(top, 8)]
        link = f"odata?$top={top - 8}&$skip={skip + 8}" if top > 8 and skip + 8 < 65 else None
        return {"rows": rows, "@odata.nextLink": link}

    upstream.reset(answer)
    assert walk("odata") == (ROWS, None)


TWO = ROWS[:2]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, TWO, {"X-Total-Count": "64"}), "counts 64 items and has given 2"),
        ({"total": 64, "users": TWO}, "counts 64 items and has given 2"),
        ({"count": 64, "results": TWO, "searched": "x"}, "counts 64"),
        ({"code": 0, "data": {"total": "64", "pageNo": 1, "by": "x", "items": TWO}}, "counts 64"),
        ({"data": TWO, "meta": {"pagination": {"total": 64}}}, "counts 64"),
        ({"Result": {"TotalCount": 64, "Parts": {"Part": TWO}}}, "counts 64"),
        ((200, TWO, {"Content-Range": "items 0-1/64"}), "counts 64"),
        ((200, TWO, {"X-WP-Total": "64"}), "counts 64"),
        ({"users": TWO, "totalPages": 4}, "counts 4 pages and has given 1"),
        ({"data": TWO, "meta": {"last_page": 4}}, "counts 4 pages"),
        ({"hasMore": True, "users": TWO}, "hasMore is true"),
        ({"content": TWO, "last": False}, "last is false"),
        ({"users": TWO, "nextPageToken": "abc"}, "nextPageToken"),
    ],
)
def test_a_list_that_cannot_be_followed_says_so(shop, upstream, reply, words):
    upstream.reset(lambda request: reply)
    result = shop.call("plain")
    assert result.keys() == {"data", "warnings"} and words in result["warnings"][0]
    assert words in export(shop, "plain")[1]


@pytest.mark.parametrize(
    "reply",
    [
        {"total": 120, "lines": TWO},
        {"id": 7, "total": 120, "items": TWO},
        {"customer": "Ann", "total": 120, "items": TWO},
        {"order": {"id": 7, "totalItems": 9, "items": TWO}},
        {"total": 19.5, "items": TWO},
        {"name": "bolt", "count": 50, "tags": ["m4"]},
        {"count": 57},
        {"users": TWO, "totalPages": 1},
        {"title": "Atlas", "pageCount": 90, "authors": TWO},
        {"count": 2, "next": None, "results": TWO},
        {"total": 4, "open": TWO, "closed": TWO},
        {"hasMore": False, "nextCursor": "abc", "users": TWO},
        {"title": "Part 1", "next": "/chapters/2"},
    ],
)
def test_a_whole_reply_has_no_warning(shop, upstream, reply):
    upstream.reset(lambda request: reply)
    assert shop.call("plain") == {"data": reply}


def test_a_warning_in_the_first_part_comes_again_in_the_last(shop, upstream):
    upstream.reset(lambda request: {"total": 99, "rows": ROWS})
    assert "counts 99 items and has given 65" in follow(shop, "plain")[1]


EMPTY = {"rows": []}
ON, OFF = {"hasMore": True}, {"hasMore": False}
SAME = [*ROWS[:20], *ROWS[:20], *ROWS[40:]]


@pytest.mark.parametrize(
    ("tool", "replies", "rows"),
    [
        ("pages", [page(1) | ON, EMPTY | ON, page(2) | OFF], ROWS[:40]),
        ("pages", [EMPTY | ON, page(1) | OFF], ROWS[:20]),
        ("offsets", [page(1) | ON, EMPTY | ON, page(2) | OFF], ROWS[:40]),
        ("cursors", [page(1, cursor=2), EMPTY | {"cursor": 3}, page(2)], ROWS[:40]),
        ("plain", [page(1, next="?page=2"), EMPTY | {"next": "?page=3"}, page(2)], ROWS[:40]),
        ("pages", [page(1), page(1), page(3), page(4)], SAME),
        ("offsets", [page(1), page(1), page(3), page(4)], SAME),
        ("pages", [page(1, total=40), page(1, total=40)], SAME[:40]),
        ("cursors", [page(1, cursor=2), page(1, cursor=3), page(3, cursor=4), page(4)], SAME),
        ("plain", [page(1, next="?page=2"), page(1)], SAME[:40]),
        ("pages", [page(1), page(2), (404, {})], ROWS[:40]),
        ("pages", [page(1, count=20), page(2, count=20), page(4, count=5)], ROWS[:40] + ROWS[60:]),
        ("pages", [page(1, totalCount=20), page(2, totalCount=20)], ROWS[:40]),
        ("wrong_total", [page(1), page(2), page(3), page(4)], ROWS),
        ("pages", [page(n, totalPages=3) for n in (1, 4, 2)], ROWS[:20] + ROWS[60:] + ROWS[20:40]),
        ("pages", [page(1, code=0, msg="20 found"), {"code": 0, "msg": "0 found"}], ROWS[:20]),
        # As a log does, which gives its last cursor again when nothing is new.
        ("cursors", [page(1, cursor=2), EMPTY | {"cursor": 2}], ROWS[:20]),
        ("cursors", [page(1, cursor=None)], ROWS[:20]),
    ],
)
def test_a_walk_goes_on_to_the_true_end(walk, upstream, tool, replies, rows):
    upstream.reset(scripted(*replies))
    assert walk(tool) == (rows, None)


@pytest.mark.parametrize(
    ("tool", "answer", "count", "reason"),
    [
        ("cursors", scripted(page(1, cursor=2), page(2, cursor=2)), 40, "leads back"),
        (
            "cursors",
            scripted(page(1, cursor=2), page(2, cursor=3), page(3, cursor=2)),
            60,
            "leads back",
        ),
        ("plain", scripted(page(1, next="?page=2"), page(2, next="?page=2")), 40, "leads back"),
        ("plain", lambda request: page(1, next="?page=2"), 20, "leads back"),
        ("plain", lambda request: page(1, total=40, next="?page=2"), 20, "leads back"),
        ("pages", lambda request: page(1, total=40), 20, "repeats a page"),
        ("pages", scripted(page(1), then=page(2)), 40, "repeats a page"),
        ("pages", scripted(page(1) | ON, then=EMPTY | ON), 20, "empty pages"),
        ("pages", scripted(page(1, total=65), (404, {})), 20, "404"),
        ("pages", scripted(page(1), (404, {}), page(3)), 20, "404"),
        ("cursors", scripted(page(1, cursor=2), (404, {})), 20, "404"),
        ("plain", scripted(page(1, next="?page=2"), (404, {})), 20, "404"),
        ("pages", scripted(page(1), LOGIN), 20, "page"),
        ("cursors", scripted(page(1, cursor=2), LOGIN), 20, "page"),
        ("plain", scripted(page(1, next="?page=2"), LOGIN), 20, "page"),
        ("plain", scripted(page(1, next="?page=2"), {"form": "login"}), 20, "no list"),
        ("pages", scripted(page(1), {"error": "expired"}), 20, "as an error"),
        ("pages", scripted(page(1), {"errors": [{"message": "expired"}]}), 20, "as an error"),
        ("offsets", scripted(page(1, code=0), EMPTY | {"code": 401}), 20, "as an error"),
        ("pages", scripted({"rows": TWO}, {"error": "expired"}), 2, "as an error"),
        ("guessed", scripted({"rows": TWO, "code": 0}, EMPTY | {"code": 401}), 2, "as an error"),
        ("wrong_total", scripted(page(1), EMPTY | {"code": 401, "sum": 0}), 20, "as an error"),
        ("pages", scripted(page(1), (404, {}), {"error": "expired"}), 20, "404"),
        ("pages", scripted(page(1, total=65), EMPTY | {"total": 65}), 20, "counts 65"),
        ("plain", scripted(page(1, total=65, next="?page=2"), page(2, total=65)), 40, "counts 65"),
        ("plain", scripted(page(1, next="?page=2"), page(2, next="/x/3")), 40, "not followed"),
        ("cursors", scripted(page(1, cursor=None) | ON), 20, "hasMore is true"),
        ("wrong_next", scripted(page(1, cursor=2)), 20, "`next: nxt` matches nothing"),
    ],
)
def test_a_walk_that_cannot_go_on_says_why(walk, upstream, tool, answer, count, reason):
    upstream.reset(answer)
    rows, incomplete = walk(tool)
    assert rows == ROWS[:count] and reason in incomplete


def test_items_that_match_nothing_are_no_end(walk, upstream):
    upstream.reset(scripted(page(1), page(2)))
    assert "`items: lines` matches nothing" in walk("wrong_items")[1]


def test_items_keyed_by_id_are_no_empty_page(shop, upstream):
    upstream.reset(lambda request: {"users": {"7": {"n": 1}, "8": {"n": 2}}})
    assert "no list" in shop.call("pages")["incomplete"]


def test_an_outage_half_way_is_an_error_and_more_still_works(shop, upstream):
    upstream.reset(scripted(page(1), (500, {})))
    more = shop.call("pages")["more"]
    assert shop.error(more["tool"], more["arguments"])["code"] == "upstream_error"
    upstream.reset(scripted(page(1), page(2)))
    assert shop.data(more["tool"], more["arguments"]) == page(2)


def test_a_longer_list_on_the_last_page_is_not_the_items(shop, upstream):
    fields = [{"name": name} for name in "abcdefgh"]
    upstream.reset(lambda request: {"users": page(number_of(request))["rows"], "fields": fields})
    results = shop.pages("pages", {"size": 20})
    assert [row for result in results for row in result["data"].get("users", [])] == ROWS
    assert "incomplete" not in results[-1]


@pytest.mark.parametrize("tool", ["header_next", "header_total", "header_flag"])
def test_expressions_read_headers(walk, upstream, tool):
    def answer(request):
        number = number_of(request)
        last = {"Rows": "60", "On": "no"}
        headers = last | {"On": "yes", "x-after": str(number + 1)} if number < 3 else last
        return 200, page(number)["rows"], headers

    upstream.reset(answer)
    assert walk(tool) == (ROWS[:60], None)
    assert len(upstream.requests) == 3


def numbered(first, below, *, required=False, rows=ROWS):
    """`below` answers a number under the first."""

    def answer(request):
        if required and "page" not in request.query:
            return 400, {}
        index = int(request.query.get("page", first)) - first
        return {"rows": rows[index * 20 :][:20]} if index >= 0 else below

    return answer


NUMBERINGS = [
    (numbered(0, page(1)), ROWS),
    (numbered(0, page(1), rows=TWO), TWO),
    (numbered(0, (400, {}), required=True), ROWS),
    (numbered(1, (404, {})), ROWS),
    (numbered(1, page(4)), ROWS),
    (numbered(1, page(1), required=True), ROWS),
    (numbered(1, (500, {}), required=True), ROWS),
]


@pytest.mark.parametrize("case", range(len(NUMBERINGS)))
def test_the_service_settles_whether_pages_count_from_0(shop, upstream, case):
    answer, rows = NUMBERINGS[case]
    upstream.reset(answer)
    assert follow(shop, f"unstated{case}") == (rows, None)
    upstream.reset(answer)
    assert export(shop, f"unstated{case}") == (rows, None)
    assert all("page" in request.query for request in upstream.requests)


def test_an_export_settles_it_too(shop, upstream):
    upstream.reset(numbered(0, page(1)))
    assert export(shop, "unstated7") == (ROWS, None)


def test_a_numbering_that_stays_unclear_is_reported(shop, upstream):
    upstream.reset(numbered(1, page(2), required=True))
    first, *_, last = shop.pages("unstated8")
    assert "may count from 0" in first["warnings"][0] and "may count from 0" in last["incomplete"]


def skipping(start_of, size=20):
    return lambda request: {"rows": ROWS[max(start_of(int(request.query["skip"])), 0) :][:size]}


OFFSETS = [
    (skipping(lambda skip: skip), 65, None),
    (skipping(lambda skip: skip // 20 * 20 + (100 if skip > 60 else 0)), 65, None),
    (lambda r: (400, {}) if r.query["skip"] == "1" else skipping(int)(r), 65, None),
    (skipping(lambda skip: skip * 20), 20, "counts pages"),
    (skipping(lambda skip: (skip - 1) * 20), 20, "counts pages"),
    (skipping(lambda skip: skip * 10, size=10), 10, "counts pages"),
    (skipping(lambda skip: skip - 1), 20, "counts from 1"),
]


@pytest.mark.parametrize("case", range(len(OFFSETS)))
def test_a_guessed_offset_skips_no_rows_unnoticed(walk, upstream, case):
    answer, count, reason = OFFSETS[case]
    upstream.reset(answer)
    rows, incomplete = walk(f"skips{case}")
    assert rows == ROWS[:count]
    assert reason in incomplete if reason else incomplete is None


def test_an_offset_is_checked_once_and_changing_items_do_not_fail_it(shop, upstream):
    def signed(request):
        return [row | {"sign": len(upstream.requests)} for row in skipping(int)(request)["rows"]]

    upstream.reset(signed)
    rows, incomplete = follow(shop, "skips7")
    assert [row["n"] for row in rows] == list(range(65)) and incomplete is None
    for skips in (["0", "1"], ["0"]):
        upstream.reset(skipping(int))
        shop.call("skips7")
        assert [request.query["skip"] for request in upstream.requests] == skips


COUNTING = """
@tool(risk="read", arguments={"how": {"type": "string"}})
async def count(call):
    'Counts the rows.'
    if call.arguments["how"] == "all":
        pages = await call.call_tool("pages", {}, every_page=True)
    elif call.arguments["how"] == "by hand":
        pages = [await call.call_tool("pages", {"page": n}) for n in (1, 2, 3, 4)]
    else:
        pages = [await call.call_tool(call.arguments["how"], {})]
    return sum(len(page["rows"]) for page in pages)
"""


def test_an_extra_tool_reads_every_page_or_its_result_says_so(tmp_path, upstream):
    tools = {name: TOOLS[name] for name in ("pages", "plain")}
    folder = build(tmp_path, overlay(tools), {"a.json": SPEC})
    write_files(folder, {"hooks.py": "from _runtime import tool\n" + COUNTING})
    with serve(folder, env={"URL": upstream.url}) as session:
        upstream.reset(lambda request: page(number_of(request), total=65))
        for how in ("all", "by hand"):
            assert session.call("count", {"how": how}) == {"data": 65}
        for how, words in (("pages", "Only one page"), ("plain", "counts 65")):
            result = session.call("count", {"how": how})
            (warning,) = result["warnings"]
            assert result["data"] == 20 and warning.startswith(how) and words in warning
        for second, words in ((page(1), "repeats a page"), ((404, {}), "404")):
            upstream.reset(scripted(page(1, total=65), then=second))
            result = session.call("count", {"how": "all"})
            assert result["data"] == 20 and words in result["warnings"][0]


def test_a_service_that_takes_page_0_for_page_1(shop, upstream):
    upstream.reset(numbered(1, page(1)))
    assert follow(shop, "from_zero") == (ROWS, None)
    assert "Page 1 equals page 0" in shop.pages("from_zero")[1]["warnings"][0]


def test_a_walk_from_the_middle_notices_missing_pages(shop, upstream):
    upstream.reset(scripted(page(1), page(2, total=65), EMPTY | {"total": 65}))
    assert "counts 65 items and has given 40" in follow(shop, "pages", {"page": 2})[1]
    upstream.reset(lambda request: page(number_of(request), total=65))
    assert shop.call("pages", {"page": 4}) == {"data": page(4, total=65)}
    upstream.reset(lambda r: {"rows": ROWS[:30][number_of(r) * 10 - 10 :][:10], "total": 30})
    assert follow(shop, "pages", {"page": 2}) == (ROWS[10:30], None)


def test_a_cursor_in_the_first_format_still_continues(tmp_path, upstream):
    digest = hashlib.sha256(json.dumps(ROWS[:20], separators=(",", ":")).encode()).hexdigest()
    cursor = {"digest": digest, "first": digest, "length": 20, "unsure": False, "position": 2}

    async def store_result():
        store = open_store("", "shop", tmp_path / "state")
        sealed = await Sealer(store, Environment("shop")).seal({"arguments": {}, "cursor": cursor})
        record = {"user": "ann", "tool": "pages", "start": 0, "reserved": 2, "chars": 200}
        await store.put(
            "result", "ann/1", record | {"data": page(1), "next": sealed}, 600, bulky=True
        )
        await store.close()

    folder = build(tmp_path, overlay({"pages": {"paging": NUMBERED}}), {"a.json": SPEC})
    asyncio.run(store_result())
    more = ("get_detailed_result", {"result_id": "1", "offset": 20})
    with serve(folder, env={"URL": upstream.url, "MCPGEN_USER": "ann"}) as session:
        upstream.reset(lambda request: page(number_of(request)))
        assert follow(session, *more) == (ROWS[20:], None)
        upstream.reset(lambda request: page(1))
        assert "repeats a page" in follow(session, *more)[1]


def test_pages_that_a_hook_parses_are_no_text(tmp_path, upstream):
    upstream.reset(lambda r: ",".join(str(row["n"]) for row in page(number_of(r))["rows"]))
    folder = build(tmp_path, overlay({"pages": TOOLS["pages"]}), {"a.json": SPEC})
    hook = "def after_call(call, data): return [{'n': int(n)} for n in data.split(',') if n]"
    write_files(folder, {"hooks.py": hook})
    with serve(folder, env={"URL": upstream.url}) as session:
        assert follow(session, "pages") == (ROWS, None)


def test_a_soap_reply_with_a_larger_total_says_so(tmp_path, upstream):
    parts = "<Parts><Part>a</Part><Part>b</Part></Parts><TotalCount>64</TotalCount>"
    reply = f"""<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
        <t:GetPartsResponse xmlns:t="urn:t">{parts}</t:GetPartsResponse></e:Body></e:Envelope>"""
    upstream.reset(lambda request: (200, reply.encode(), {"Content-Type": "text/xml"}))
    wsdl = small_wsdl(
        "GetParts",
        "",
        """<x:element name="Parts"><x:complexType><x:sequence>
             <x:element name="Part" type="x:string" maxOccurs="unbounded"/>
           </x:sequence></x:complexType></x:element>
           <x:element name="TotalCount" type="x:int"/>""",
    )
    rules = {"name": "s", "sources": {"api": {"wsdl": "a.wsdl", "url": upstream.url}}}
    with serve(build(tmp_path, rules, {"a.wsdl": wsdl})) as session:
        assert "counts 64 items and has given 2" in session.call("s_get_parts")["warnings"][0]


def test_lint_finds_a_path_that_the_reply_lacks(tmp_path):
    reply = {"content": {"application/json": {"schema": {"properties": {"rows": {}}}}}}
    described = operation("pages", query=QUERY) | {"responses": {"200": reply}}
    paging = {**NUMBERED, "items": "row", "total": "headers.total"}
    files = {"a.json": rest_spec({"GET /pages": described})}
    write_files(tmp_path, files | {"a.mcpgen.yaml": overlay({"pages": {"paging": paging}})})
    output = mcpgen("lint", tmp_path / "a.mcpgen.yaml").output
    assert output.count("[unmatched-paging]") == 1 and "did you mean 'rows'" in output


@pytest.mark.parametrize("count", [0, 1, 100, 20_001])
def test_a_pages_digest_is_the_one_that_cursors_store_and_needs_no_copy(count):
    items = [{"n": number, "text": "x" * 100} for number in range(count)]
    stored = hashlib.sha256(json.dumps(items, separators=(",", ":")).encode()).hexdigest()[:12]
    tracemalloc.start()
    try:
        assert digest_of(items) == stored
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()
