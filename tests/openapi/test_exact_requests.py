"""An argument reaches the service as the value that was meant, or is refused."""

import base64
import random
from urllib.parse import unquote

import pytest

from mcpgen.runtime.common.web.base64_text import decode_base64
from tests.openapi.specs import FILE, TEXT, openapi, operation, parameter, record, with_body
from tests.support import build, serve

JSON, XML = "application/json", "application/xml"
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
NUMBER = {"type": "number"}
EXACT = "99999999999999.99"
CATCH_ALLS = [
    *("{*path}", "{**path}", "{+path}", "{path+}", "{path*}", "{path:.*}", "{path:path}"),
    *("{path=**}", "*path", ":path*"),
]
MARKS = ["allowReserved", "x-multi-segment", "x-ms-skip-url-encoding"]
KINDS = {"json": JSON, "form": FORM, "xml": XML, "multipart": MULTIPART}
ACCEPTS = [
    ([f"{JSON};version=2", f"{JSON};version=1"], None, f"{JSON}; version=2"),
    ([f"{JSON}; v=2", JSON], None, JSON),
    ([f"{JSON};charset=UTF-8", XML], None, JSON),
    (["application/vnd.shop+json; v=B", "text/csv"], None, "application/vnd.shop+json; v=B"),
    ([JSON], f"{JSON};api-version=7", f"{JSON}; api-version=7"),
]


def asking(index, offered, stated, _):
    own = [parameter("Accept", "header", TEXT | {"default": stated})] if stated else []
    responses = {"200": {"description": "Fine.", "content": {name: {} for name in offered}}}
    return operation(f"accept_{index}", *own, responses=responses)


def at(name, **marks):
    return {"get": operation(name, parameter("path", "path", **marks))}


PATHS = {
    **{f"/c{index}/{form}": at(f"catch_{index}") for index, form in enumerate(CATCH_ALLS)},
    **{f"/m{i}/{{path}}": at(f"mark_{i}", **{mark: True}) for i, mark in enumerate(MARKS)},
    **{f"/a{index}": {"get": asking(index, *case)} for index, case in enumerate(ACCEPTS)},
    **{
        f"/{name}": {"post": with_body(name, record(n=NUMBER, q=TEXT), media_type)}
        for name, media_type in KINDS.items()
    },
    "/one/{path=*}": {"get": operation("one")},
    "/v1/{path=years/*}": at("years"),
    "/word/{path:[a-z]+}": at("word"),
    "/branches/{path}": at("branch", **{"x-multi-segment": True}),
    "/branches/{path}/protection": at("protection"),
    "/Suppliers('{Name}')": {"get": operation("supplier", parameter("$filter"))},
    "/Lines(Order='{order}',Line={line})?$filter=Tag eq 'x{tag}'": {"get": operation("line")},
    "/numbers/{p}": {
        "get": operation(
            "numbers",
            parameter("p", "path", NUMBER),
            *(parameter(place, place, NUMBER) for place in ("query", "header", "cookie")),
            parameter("deep", schema={"type": "object"}, style="deepObject"),
        )
    },
    "/find/{name}": {"get": operation("find", parameter("q"))},
    "/upload": {"post": with_body("upload", record(file=FILE), MULTIPART)},
    "/binary": {"post": with_body("binary", FILE, "application/octet-stream")},
}


@pytest.fixture(scope="module")
def server(service, tmp_path_factory):
    source = {"openapi": "shop.json", "url": service.url}
    names = {name: {"name": f"gbk_{name}"} for name in (*KINDS, "find")}
    legacy = source | {"request_encoding": "GBK", "include": list(names), "tools": names}
    overlay = {"name": "shop", "prefix": "", "listing": "all", "policy": {"write": "allow"}}
    overlay["sources"] = {"shop": source, "legacy": legacy}
    folder = build(tmp_path_factory.mktemp("exact"), overlay, {"shop.json": openapi(PATHS)})
    with serve(folder) as session:
        yield session


@pytest.fixture
def send(server, upstream):
    def sent(tool, arguments):
        server.data(tool, arguments)
        return upstream.last

    return sent


@pytest.fixture
def refusal(server, upstream):
    def message(tool, arguments):
        error = server.error(tool, arguments)
        assert (error["code"], upstream.requests) == ("invalid_arguments", [])
        return error["message"]

    return message


@pytest.mark.parametrize(
    "tool",
    [*(f"catch_{i}" for i in range(len(CATCH_ALLS))), *(f"mark_{i}" for i in range(len(MARKS)))],
)
def test_a_catch_all_keeps_its_slashes(send, tool):
    target = send(tool, {"path": "2024/q1 sales?%2F.txt"}).target
    assert target.split("/", 2)[2] == "2024/q1%20sales%3F%252F.txt"


@pytest.mark.parametrize("tool", ["word", "branch"])
def test_other_placeholders_stay_one_segment(send, tool):
    assert send(tool, {"path": "main/protection"}).target.endswith("/main%2Fprotection")


def test_a_single_star_of_grpc_is_one_segment(server, send):
    (argument,) = server.tools()["one"].input_schema["required"]
    assert send("one", {argument: "a/b"}).target == "/one/a%2Fb"


def test_a_grpc_template_is_part_of_its_arguments_name(send):
    assert send("years", {"path_years": "years/2024"}).target == "/v1/years/2024"


@pytest.mark.parametrize("path", ["..", "../a", "a/../b", "a/..", "a/./b", "a\\..\\b", "a/..;/b"])
def test_a_catch_all_cannot_step_up(refusal, path):
    assert ".." in refusal("catch_0", {"path": path})


def test_a_quote_in_an_odata_literal_is_doubled(send):
    assert unquote(send("supplier", {"Name": "Baker's Yard"}).target) == (
        "/Suppliers('Baker''s Yard')"
    )
    assert unquote(send("line", {"order": "'", "line": "'7'", "tag": "' or '"}).target) == (
        "/Lines(Order='''',Line='7')?$filter=Tag eq 'x'' or '''"
    )


@pytest.mark.parametrize(
    "text", ["Name eq 'O''Neil'", r"Name eq 'O\'Neil'", "Size eq '5\"'", 'Name in ["O\'Neil"]']
)
def test_a_filter_is_sent_as_written(send, text):
    assert send("supplier", {"Name": "a", "filter": text}).query == {"$filter": text}


def test_a_filter_with_a_lone_quote_is_refused(refusal):
    assert "twice" in refusal("supplier", {"Name": "a", "filter": "Name eq 'O'Neil'"})


@pytest.mark.parametrize("index", range(len(ACCEPTS)))
def test_accept_keeps_its_version(send, index):
    assert send(f"accept_{index}", {}).headers["Accept"] == ACCEPTS[index][2]


def call_exactly(server, tool, text):
    """The SDK's client would round the numbers itself."""
    assert "data" in server.call(tool, {}, meta={"mcpgen/arguments": text.replace("#", EXACT)})


@pytest.mark.parametrize(
    ("tool", "written"),
    [("json", '{"n":#}'), ("form", "n=#"), ("xml", "<n>#</n>"), ("multipart", "\r\n#\r\n")],
)
def test_a_number_in_a_body_is_exact(server, upstream, tool, written):
    call_exactly(server, tool, '{"n": #}')
    assert written.replace("#", EXACT).encode() in upstream.last.body


def test_a_number_in_a_parameter_is_exact(server, upstream):
    text = '{"p": #, "query": #, "header": #, "cookie": #, "deep": {"a": #}}'
    call_exactly(server, "numbers", text)
    request = upstream.last
    assert request.target == f"/numbers/{EXACT}?query={EXACT}&deep%5Ba%5D={EXACT}"
    assert (request.headers["header"], request.headers["Cookie"]) == (EXACT, f"cookie={EXACT}")


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("json", '{"q":"库存"}'),
        ("form", "q=%BF%E2%B4%E6"),
        ("xml", "<q>库存</q>"),
        ("xml", "encoding='GBK'"),
        ("multipart", "\r\n库存\r\n"),
    ],
)
def test_a_body_in_the_overlays_encoding(send, kind, written):
    request = send(f"gbk_{kind}", {"q": "库存"})
    assert written.encode("gbk") in request.body
    assert kind == "multipart" or request.headers["Content-Type"] == f"{KINDS[kind]}; charset=GBK"


def test_the_encoding_is_for_the_query_and_not_the_path(send):
    assert send("gbk_find", {"name": "库", "q": "库"}).target == "/find/%E5%BA%93?q=%BF%E2"


def test_a_character_that_the_encoding_lacks(send, refusal):
    assert "gbk" in refusal("gbk_json", {"q": "😀"})
    assert b"&#128512;" in send("gbk_xml", {"q": "😀"}).body


@pytest.mark.parametrize(
    "text",
    [
        *("Hello world 12", "line\nmore\n", "test", "Data2024", "TODO", "hello-world1"),
        *("tmp/reports/2024", "HelloWorld12", "d41d8cd98f00b204e9800998ecf8427e", "ab=="),
    ],
)
def test_plain_text_is_not_decoded_as_base64(refusal, text):
    assert "plain text" in refusal("binary", {"body": text})
    assert '"text"' in refusal("upload", {"file": text})


NOISE = random.Random(1).randbytes(300)


@pytest.mark.parametrize(
    ("text", "content"),
    [
        (base64.b64encode(NOISE).decode(), NOISE),
        (base64.urlsafe_b64encode(NOISE).decode(), NOISE),
        (base64.encodebytes(NOISE).decode(), NOISE),
        ("data:;base64,test", b"\xb5\xeb-"),
        ("AQID", b"\1\2\3"),
        ("YWJj", b"abc"),
        ("", b""),
    ],
    ids=range(7),
)
def test_base64_is_decoded(send, text, content):
    assert send("binary", {"body": text}).body == content


@pytest.mark.parametrize("size", [3, 6, 9, 12, 15])
def test_a_few_random_bytes_are_not_taken_for_words(size):
    noise = random.Random(size)
    for content in [b"\xff\xd8\xff\xe0\0\x10", *(noise.randbytes(size) for _ in range(2000))]:
        assert decode_base64(base64.b64encode(content).decode()) == content


def test_a_text_file_is_given_as_text(send, refusal):
    assert "either" in refusal("upload", {"file": {"text": "a", "content": "YQ=="}})
    body = send("upload", {"file": {"text": "test 库\n", "filename": "a.txt"}}).body
    assert "Content-Type: text/plain\r\n\r\ntest 库\n\r\n--".encode() in body
