"""`result_fields`, `result_limit` and `parse`."""

import json
from pathlib import Path

import pytest

from tests.support import Upstream, build, operation, rest_spec, serve
from tests.support.serving import wait_until
from tests.support.small_wsdl import small_wsdl

ISSUES = [
    {"id": n, "title": f"t{n}", "body": "x" * 900, "user": {"login": f"u{n}", "phone": f"555-{n}"}}
    for n in range(1, 65)
]
TITLES = [{"title": issue["title"]} for issue in ISSUES]


def record(**fields):
    typed = {name: {"type": own} if isinstance(own, str) else own for name, own in fields.items()}
    return {"type": "object", "properties": typed}


def giving(name, schema, media_type="application/json", **more):
    reply = {"description": "", "content": {media_type: {"schema": schema}}}
    return operation(name, **more) | {"responses": {"200": reply}}


ISSUE = record(id="integer", title="string", user=record(login="string"))
LIST = {"type": "array", "items": ISSUE}
PAGING = {"page": "integer", "size": "integer"}
SPEC = rest_spec(
    {
        "GET /issues": giving("issues", LIST),
        "GET /wrapped": giving("wrapped", record(count="integer", results=LIST)),
        "GET /capped": giving("capped", LIST),
        "GET /slow": giving("slow", LIST),
        "GET /selected": giving("selected", LIST),
        "GET /sized": giving("sized", LIST, query=PAGING),
        "GET /own": giving("own", LIST, query={"result_limit": "string"}),
        "GET /small": giving("small", ISSUE),
        "GET /file": giving("file", {"type": "string", "format": "binary"}, "image/png"),
        "GET /any": "anything",
        "GET /packed": "packed",
        "POST /issues": "create",
    }
)
OVERLAY = """
name: desk
prefix: ""
listing: {listing}
exports: true
mask: {{fields: [phone]}}
sources:
  api:
    openapi: a.json
    url: {url}
    limits: {{retries: 0}}
    tools:
      capped: {{limits: {{max_items: 30}}}}
      slow: {{job: true}}
      selected: {{select: "[].{{name: title, user: user}}"}}
      sized: {{paging: {{page: page, size: size, first: 1}}}}
      packed: {{parse: true, error_when: d.failed}}
  old:
    wsdl: a.wsdl
    url: {url}
    tools:
      GetStock: {{parse: true, select: row}}
"""
WSDL = small_wsdl("GetStock", "", '<x:element name="xml" type="x:string"/>')


def pages_of_issues(request):
    page, size = int(request.query.get("page", 1)), int(request.query.get("size", 10))
    items = ISSUES[(page - 1) * size : page * size]
    link = f"{request.path}?page={page + 1}" if page * size < len(ISSUES) else None
    if request.path == "/wrapped":
        return {"count": len(ISSUES), "page": page, "next": link, "results": items}
    return 200, items, {"Link": f'<{link}>; rel="next"'} if link else {}


def built(folder, url, listing):
    files = {"a.json": SPEC, "a.wsdl": WSDL}
    return build(folder, OVERLAY.format(url=url, listing=listing), files)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Upstream() as api, serve(built(tmp_path_factory.mktemp("desk"), api.url, "all")) as desk:
        yield api, desk


@pytest.fixture
def api(running):
    running[0].reset(pages_of_issues)
    return running[0]


@pytest.fixture
def desk(running, api):
    return running[1]


def finished(desk, started):
    poll = started["data"]["poll"]
    wait_until(lambda: desk.data(poll["tool"], poll["arguments"]).keys() & {"result", "error"})
    return desk.call(poll["tool"], poll["arguments"])


def test_only_reads_that_may_be_large_take_the_arguments(desk):
    tools = desk.tools()
    taking = {name for name in tools if "result_fields" in tools[name].input_schema["properties"]}
    assert taking.isdisjoint({"small", "file", "create"})
    assert taking >= {"issues", "wrapped", "anything", "own", "get_stock"}
    for name in ("issues", "wrapped"):
        assert "result_fields (id, title, user.*) and result_limit." in tools[name].description
    assert "result_fields and result_limit." in tools["selected"].description


def test_one_call_gives_every_title_and_neither_argument_is_sent(desk, api):
    assert desk.call("issues", {"result_fields": ["title"], "result_limit": 100}) == {
        "data": TITLES
    }
    assert [each.query for each in api.requests] == [{}, *({"page": str(n)} for n in range(2, 8))]


def test_a_joined_wrapper_keeps_only_what_holds_for_all_its_pages(desk):
    result = desk.call("wrapped", {"result_fields": ["title"], "result_limit": "100"})
    assert result == {"data": {"count": 64, "results": TITLES}}


@pytest.mark.parametrize(("limit", "first"), [(None, 10), (3, 3), (25, 25)])
def test_more_keeps_both_and_loses_no_item(desk, limit, first):
    pages = desk.pages("issues", {"result_fields": ["title"], "result_limit": limit})
    assert [item for page in pages for item in page["data"]] == TITLES
    assert len(pages[0]["data"]) == max(len(page["data"]) for page in pages) == first


def test_a_stated_max_items_stays_a_cap(desk):
    pages = desk.pages("capped", {"result_fields": ["id"], "result_limit": 100})
    assert [len(page["data"]) for page in pages] == [30, 30, 4]


def test_max_chars_still_holds_and_stops_the_fetching(desk, api):
    result = desk.raw("issues", {"result_limit": 100})
    assert len(result.content[0].text) <= 7500
    assert ("more" in result.structured_content, len(api.requests)) == (True, 1)


def test_a_limit_asks_the_service_for_larger_pages(desk, api):
    assert desk.data("sized", {"result_fields": ["title"], "result_limit": 500}) == TITLES
    assert {each.query["size"] for each in api.requests} == {"100"}


def test_a_real_parameter_keeps_its_name(desk, api):
    assert desk.data("own", {"result_limit": "2", "result_fields": ["title"]}) == TITLES[:10]
    assert api.last.query == {"result_limit": "2"}


def test_a_failed_later_page_keeps_the_earlier_ones_and_more_goes_on(desk, api):
    api.reset(lambda each: (500, {}) if each.query.get("page") == "3" else pages_of_issues(each))
    result = desk.call("issues", {"result_fields": ["title"], "result_limit": 100})
    assert result["data"] == TITLES[:20]
    assert "could not be read" in result["warnings"][0]
    api.reset(pages_of_issues)
    assert desk.data(result["more"]["tool"], result["more"]["arguments"]) == TITLES[20:]


def test_a_list_that_breaks_off_is_still_incomplete(desk, api):
    api.reset(lambda each: (404, {}) if each.query.get("page") == "3" else pages_of_issues(each))
    result = desk.call("issues", {"result_fields": ["title"], "result_limit": 100})
    assert (result["data"], "more" in result) == (TITLES[:20], False)
    assert "404" in result["incomplete"]


def test_pages_with_their_own_related_records_are_not_joined(desk, api):
    api.reset(lambda each: pages_of_issues(each) | {"users": [{"of": each.target}]})
    pages = desk.pages("wrapped", {"result_fields": ["title"], "result_limit": 100})
    assert len({page["data"]["users"][0]["of"] for page in pages}) == 7
    assert [item for page in pages for item in page["data"]["results"]] == TITLES


ORDER = {"id": 1, "note": None, "items": [{"id": 7, "sku": "A"}]}
PAGE = {"total": 2, "items": [{"total": 5, "sku": "A"}, {"total": 6}]}


@pytest.mark.parametrize(
    ("reply", "names", "kept"),
    [
        (ORDER, ["id"], {"id": 1}),
        (ORDER, ["items.sku", "note.text"], {"note": None, "items": [{"sku": "A"}]}),
        (PAGE, ["total"], {"total": 2, "items": [{"total": 5}, {"total": 6}]}),
        (PAGE, ["sku"], {"total": 2, "items": [{"sku": "A"}, {}]}),
        (PAGE, ["items.sku"], {"items": [{"sku": "A"}, {}]}),
        ({"cars": [{"a": 1, "b": 2}]}, ["a"], {"cars": [{"a": 1}]}),
        ({"cars": []}, ["a"], {"cars": []}),
        ([], ["a"], []),
        ([{"@odata.id": 1, "b": 2}], ["@odata.id"], [{"@odata.id": 1}]),
        ([{"a": {"b": 1, "c": 2}}], ["a.b", "a"], [{"a": {"b": 1, "c": 2}}]),
        ([{"phone": {"area": "1"}}], ["phone.area"], [{"phone": "[masked]"}]),
        (ISSUES[:1], ["user.phone"], [{"user": {"phone": "[masked]"}}]),
    ],
)
def test_names_mean_an_item_or_the_object(desk, api, reply, names, kept):
    api.reset(lambda request: reply)
    assert desk.call("anything", {"result_fields": names}) == {"data": kept}


def test_an_unknown_name_warns_with_those_that_exist_after_select(desk):
    result = desk.call("selected", {"result_fields": ["name", "title", "user.nick"]})
    assert result["data"][0] == {"name": "t1", "user": {}}
    (warning,) = result["warnings"]
    assert "no title, user.nick. Its fields: name, user, user.login, user.phone." in warning


def test_a_text_reply_is_kept_with_a_warning(desk, api):
    api.reset(lambda request: (200, b"plain", {"Content-Type": "text/plain"}))
    result = desk.call("anything", {"result_fields": ["a"], "result_limit": 5})
    assert (result["data"], len(result["warnings"])) == ("plain", 1)


@pytest.mark.parametrize("bad", [{"result_limit": 0}, {"result_fields": [{"a": 1}]}])
def test_a_bad_value_is_refused_unsent(desk, api, bad):
    assert (desk.error("issues", bad)["code"], api.requests) == ("invalid_arguments", [])


def test_a_job_takes_both(desk):
    started = desk.call("slow", {"result_fields": ["title"], "result_limit": 100})
    assert finished(desk, started)["data"]["result"] == TITLES


@pytest.mark.parametrize("limit", [25, 64])
def test_an_export_takes_both_and_says_if_the_limit_ended_it(desk, limit):
    arguments = {"result_fields": ["title"], "result_limit": limit}
    asked = {"tool": "wrapped", "arguments": arguments, "format": "jsonl", "name": f"n{limit}"}
    result = finished(desk, desk.call("export_result", asked))
    lines = Path(result["data"]["result"]["path"]).read_text().splitlines()
    assert list(map(json.loads, lines)) == TITLES[:limit]
    assert ("incomplete" in result) == (limit < 64)


def test_search_mode_passes_both_on(api, tmp_path):
    with serve(built(tmp_path, api.url, "search")) as desk:
        arguments = {"result_fields": ["title"], "result_limit": 40}
        pages = desk.pages("call_read_tool", {"tool": "issues", "arguments": arguments})
    assert [page["data"] for page in pages] == [TITLES[:40], TITLES[40:]]


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (
            '{"n": 12345678901234567890, "phone": "5"}',
            {"n": "12345678901234567890", "phone": "[masked]"},
        ),
        ('<?xml version="1.0" encoding="gb2312"?><r><a>轴承</a></r>', {"a": "轴承"}),
        ("[draft] not JSON", "[draft] not JSON"),
        ("<b>bold</b>", "<b>bold</b>"),
        ("42", "42"),
    ],
)
def test_parse_turns_only_whole_documents_into_data(desk, api, text, data):
    api.reset(lambda request: {"d": text})
    assert desk.call("packed") == {"data": {"d": data}}


def test_error_when_sees_what_is_parsed_and_other_tools_do_not_parse(desk, api):
    api.reset(lambda request: {"d": '{"failed": true}'})
    assert desk.error("packed")["code"] == "upstream_error"
    assert desk.data("anything") == {"d": '{"failed": true}'}


def soap_reply(text):
    body = f'<t:GetStockResponse xmlns:t="urn:t"><xml><![CDATA[{text}]]></xml></t:GetStockResponse>'
    envelope = f'<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>{body}</Body>'
    return 200, f"{envelope}</Envelope>".encode(), {"Content-Type": "text/xml"}


def test_a_soap_string_is_parsed_then_selected_then_narrowed(desk, api):
    rows = "<row><sku>A</sku><n>1</n></row><row><sku>B</sku><n>2</n></row>"
    api.reset(lambda request: soap_reply(f"<rows>{rows}</rows>"))
    assert desk.data("get_stock", {"result_fields": ["sku"]}) == [{"sku": "A"}, {"sku": "B"}]
    assert b"result_fields" not in api.last.body


def test_a_reply_that_is_a_broken_document_says_so(desk, api):
    api.reset(lambda request: soap_reply("<rows><row>"))
    assert "stays text" in desk.call("get_stock")["warnings"][0]


@pytest.mark.parametrize("root", ["phone", 'c:phone xmlns:c="urn:c"'])
def test_parse_does_not_drop_the_name_that_masks_a_document(desk, api, root):
    api.reset(lambda request: {"d": f"<{root}><home>555-0101</home></{root.split()[0]}>"})
    assert "555-0101" not in json.dumps(desk.call("packed"))


@pytest.mark.parametrize(
    ("name", "usual", "raised"),
    [("incomplete_results", False, True), ("error", None, "A shard is down"), ("failed", 0, 2)],
)
def test_joining_keeps_what_one_page_says_of_itself(desk, api, name, usual, raised):
    api.reset(
        lambda r: pages_of_issues(r) | {name: raised if r.query.get("page") == "2" else usual}
    )
    pages = desk.pages("wrapped", {"result_fields": ["title"], "result_limit": 100})
    assert [page["data"].get(name) for page in pages] == [usual, raised, usual]
    assert [item for page in pages for item in page["data"]["results"]] == TITLES


def test_signs_of_a_pages_place_do_not_stop_the_joining(desk, api):
    def answer(request):
        page = pages_of_issues(request)
        return page | {"hasMore": bool(page["next"]), "offset": page["page"] * 10 - 10}

    api.reset(answer)
    result = desk.call("wrapped", {"result_fields": ["title"], "result_limit": 100})
    assert result == {"data": {"count": 64, "results": TITLES}}
