"""`mcpgen learn`, against services on loopback that have the habits of old ones."""

import json
import re
import sqlite3
import tempfile
from contextlib import closing
from types import SimpleNamespace
from xml.sax.saxutils import escape

import pytest
import yaml
from typer.testing import CliRunner

from mcpgen.cli import app
from mcpgen.commands.learn.encoding import fitting_encodings
from mcpgen.commands.learn.findings import Proposal
from mcpgen.commands.learn.writing import write_proposals
from mcpgen.diagnostics import InputError
from mcpgen.overlay.loading import load_overlay
from tests.support import Upstream, mcpgen, operation, rest_spec, serve, write_files
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

ROWS = [{"id": number, "name": f"Part {number}"} for number in range(1, 46)]
PERSON = {"id": 7, "mobile": "13812345678", "note": "Write to li.wei@example.com", "status": "open"}
NUMBERED = {"page": "integer", "pageSize": "integer"}
SKIPPING = {"offset": "integer", "limit": "integer"}
KNOWN_ID = {"id": {"type": "integer", "examples": [7]}}
SPEC = rest_spec(
    {
        **{
            f"GET /{name}": operation(f"list_{name}", query=query)
            for name, query in {
                "one": NUMBERED,
                "zero": NUMBERED,
                "stuck": NUMBERED,
                "stated": NUMBERED,
                "skip": SKIPPING,
                "pages": SKIPPING,
                "row": SKIPPING,
                "odata": {"$skip": "integer", "$top": "integer"},
                "cursor": {"cursor": "string"},
                "wrapped": NUMBERED,
                "string": {},
                "broken": {},
            }.items()
        },
        "GET /demanding": operation("list_demanding", query=NUMBERED, required=NUMBERED),
        "GET /person": operation("get_person", query=KNOWN_ID, required=["id"]),
        "GET /order": operation("get_order", query=KNOWN_ID, required=["id"]),
        "GET /parts/{sku}": "get_part",
        "GET /parts/delete": "delete_parts",
        "POST /parts": "create_part",
    }
)
OVERLAY = """
    name: shop # Ours.
    audit: {file: AUDIT}
    sources:
      shop:
        openapi: shop.json
        url: URL
        headers: {X-Key: "${SHOP_KEY}"}
        tools:
          list_one:
            paging: {page: page, size: pageSize, total: headers.n, guessed: true} # From init.
          GET /stated:
            paging: {page: page, first: 5}
"""


def shop(request):
    query, name = request.query, request.path[1:]
    size = int(query.get("pageSize") or query.get("limit") or query.get("$top") or 10)
    page, offset = query.get("page"), int(query.get("offset") or query.get("$skip") or 0)
    if name in ("person", "order") and query["id"] != "7":
        return {"code": 4004, "msg": "Nobody but Li Wei is known", "data": None}
    if name == "cursor":
        start = int(query.get("cursor", "c0")[1:])
        return {"rows": ROWS[start : start + 10], "meta": {"next": f"c{start + 10}" * (start < 40)}}
    from_one, from_zero = (max(int(page or 1), 1) - 1) * size, int(page or 0) * size
    starts = {
        "zero": from_zero,
        "demanding": from_zero,
        "stuck": 0,
        "skip": offset,
        "odata": offset,
    }
    starts |= {"pages": offset * size, "row": max(offset - 1, 0)}
    rows = ROWS[starts.get(name, from_one) :][:size]
    return {
        "person": {"code": 0, "msg": "ok", "data": PERSON},
        "order": {"id": 7, "code": 12, "status": "failed"},
        "wrapped": {"code": 0, "msg": "ok", "data": {"list": rows, "total": 45}},
        "string": {"d": json.dumps(ROWS[:3])},
        "broken": (400, {"message": "Li Wei may not"}),
    }.get(name, rows)


def overlay_in(folder, upstream, overlay=OVERLAY, spec=SPEC):
    text = overlay.replace("URL", upstream.url).replace("AUDIT", str(folder / "audit.jsonl"))
    write_files(folder, {"shop.mcpgen.yaml": text, "shop.json": spec})
    return folder / "shop.mcpgen.yaml"


def learn(overlay, *flags, answer=None, **env):
    arguments, env = ["learn", str(overlay), *flags], {"SHOP_KEY": "key-for-tests", **env}
    return CliRunner().invoke(app, arguments, input=answer, env=env, catch_exceptions=False)


def served(overlay):
    built = mcpgen("build", overlay, "-o", overlay.parent / "out")
    assert built.exit_code == 0, built.output
    return serve(overlay.parent / "out" / "shop", env={"SHOP_KEY": "key-for-tests"})


def source_of(overlay):
    return yaml.safe_load(overlay.read_bytes())["sources"]["shop"]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learn")
    with Upstream(shop) as upstream, pytest.MonkeyPatch.context() as patch:
        overlay = overlay_in(folder, upstream)
        before = overlay.read_text()
        (folder / "temp").mkdir()
        patch.setattr(tempfile, "tempdir", str(folder / "temp"))
        places = {f"MCPGEN_{name}_DIR": str(folder / name) for name in ("STATE", "CACHE")}
        result = learn(overlay, "--write", answer="y\n", **places)
        patch.undo()
        assert result.exit_code == 0, result.output
        files = sorted(path.name for path in folder.rglob("*"))
        sent = list(upstream.requests)
        with served(overlay) as server:
            yield SimpleNamespace(
                output=result.output,
                overlay=overlay,
                before=before,
                files=files,
                sent=sent,
                server=server,
                tools=source_of(overlay)["tools"],
            )


@pytest.mark.parametrize(
    ("entry", "paging"),
    [
        ("list_one", {"page": "page", "size": "pageSize", "first": 1, "total": "headers.n"}),
        ("GET /zero", {"page": "page", "size": "pageSize", "first": 0}),
        ("GET /demanding", {"page": "page", "size": "pageSize", "first": 0}),
        ("GET /skip", {"offset": "offset", "size": "limit", "first": 0}),
        ("GET /row", {"offset": "offset", "size": "limit", "first": 1}),
        ("GET /pages", {"page": "offset", "size": "limit", "first": 0}),
        ("GET /odata", {"offset": "$skip", "size": "$top", "first": 0}),
        ("GET /cursor", {"cursor": "cursor", "next": "meta.next"}),
        ("GET /wrapped", {"page": "page", "size": "pageSize", "first": 1}),
    ],
)
def test_the_proposed_paging_gives_the_whole_list(learnt, entry, paging):
    assert learnt.tools[entry]["paging"] == paging
    pages = learnt.server.pages(f"shop_list_{re.split('[/_]', entry)[1]}", {})
    found = re.findall(r"Part (\d+)", json.dumps([page["data"] for page in pages]))
    assert list(map(int, found)) == [*range(1, 46)]
    assert not any("warnings" in page or "incomplete" in page for page in pages)


def test_a_parameter_that_the_service_ignores_is_no_paging(learnt):
    assert "GET /stuck" not in learnt.tools
    assert re.search("GET /stuck +paging is not verified", learnt.output)


def test_a_failure_with_status_200_becomes_an_error(learnt):
    assert "Nobody" in learnt.server.error("shop_get_person", {"id": 8})["message"]
    assert learnt.tools["GET /wrapped"]["error_when"] == "code != `null` && code != `0`"


def test_a_records_own_code_is_no_failure(learnt):
    assert learnt.server.data("shop_get_order", {"id": 7})["code"] == 12


def test_content_is_unwrapped_parsed_and_masked(learnt):
    assert learnt.server.data("shop_list_string") == ROWS[:3]
    masked = PERSON | {"mobile": "[masked]", "note": "Write to [masked]"}
    assert learnt.server.data("shop_get_person", {"id": 7}) == masked


def test_what_a_person_wrote_stays(learnt):
    assert learnt.tools["GET /stated"] == {"paging": {"page": "page", "first": 5}}
    after = iter(learnt.overlay.read_text().splitlines())
    assert all(line in after for line in learnt.before.splitlines() if "guessed" not in line)
    assert "} # From init." in learnt.overlay.read_text()


def test_only_reads_are_sent_and_with_the_sources_credentials(learnt):
    assert not [each for each in learnt.sent if each.path.startswith("/parts")]
    assert {each.headers["X-Key"] for each in learnt.sent} == {"key-for-tests"}
    assert re.search(r"GET /parts/\{sku\} +it needs sku", learnt.output)
    assert re.search("POST /parts +its risk is write", learnt.output)
    assert re.search("GET /broken +upstream_error: the service answered 400", learnt.output)


def test_no_reply_is_stored_or_quoted(learnt):
    assert learnt.files == ["shop.json", "shop.mcpgen.yaml", "temp"]
    assert not re.search(
        "(?i)li.wei|13812345678|Part 1", learnt.output + learnt.overlay.read_text()
    )


@pytest.mark.parametrize(
    ("flags", "answer", "code", "said"),
    [
        ((), "n\n", 1, "GET /one"),
        ((), "", 1, "Aborted"),
        (("--yes",), None, 1, "only inferred"),
        (("--yes", "--only", "POST /parts"), None, 2, "not-a-read"),
        (("--yes", "--only", "GET /parts/delete"), None, 2, "not-a-read"),
        (("--yes", "--only", "GET /on*"), None, 2, "did you mean 'GET /one'"),
    ],
)
def test_nothing_is_sent_without_consent(tmp_path, flags, answer, code, said):
    with Upstream(shop) as upstream:
        result = learn(overlay_in(tmp_path, upstream), *flags, answer=answer)
    assert (result.exit_code, upstream.requests) == (code, [])
    assert said in result.output


def test_yes_sends_the_stated_reads_at_the_sources_rate_and_writes_nothing(tmp_path):
    stated = OVERLAY + "          GET /zero: {risk: read, limits: {rate: 2/second}}\n"
    with Upstream(shop) as upstream:
        overlay = overlay_in(tmp_path, upstream, stated)
        before = overlay.read_bytes()
        result = learn(overlay, "--yes")
    assert "paging: {page: page, size: pageSize, first: 0}" in result.output
    assert {each.path for each in upstream.requests} == {"/zero"}
    assert overlay.read_bytes() == before


def test_yes_does_not_send_what_init_only_proposed_as_a_read(tmp_path):
    write_files(tmp_path, {"shop.json": rest_spec({"POST /find": "searchOrders"})})
    overlay = tmp_path / "shop.mcpgen.yaml"
    with Upstream(lambda _: []) as upstream:
        mcpgen("init", tmp_path / "shop.json", "-o", overlay, "--url", upstream.url)
        assert "only proposed" in learn(overlay, "--yes").output
        assert upstream.requests == []
        overlay.write_text(re.sub(" # Proposed .*", "", overlay.read_text("utf-8")), "utf-8")
        learn(overlay, "--yes")
    assert [each.path for each in upstream.requests] == ["/find"]


def test_a_refused_credential_is_sent_once(tmp_path):
    with Upstream(lambda _: (401, {})) as upstream:
        result = learn(overlay_in(tmp_path, upstream), answer="y\n")
    assert (result.exit_code, len(upstream.requests)) == (1, 1)


@pytest.mark.parametrize(
    ("encoding", "label", "key"),
    [("gbk", "", "reply_encoding"), ("utf-8", "; charset=iso-8859-1", "force_reply_encoding")],
)
def test_garbled_text_gets_an_encoding(tmp_path, encoding, label, key):
    data = {"name": "六角螺丝，库存不足"}
    body = json.dumps(data, ensure_ascii=False).encode(encoding)
    with Upstream(lambda _: (200, body, {"Content-Type": f"application/json{label}"})) as upstream:
        overlay = overlay_in(tmp_path, upstream)
        result = learn(overlay, "--yes", "--only", "list_string", "--write")
        assert source_of(overlay).get(key) == encoding, result.output
        with served(overlay) as server:
            assert server.data("shop_list_string") == data


@pytest.mark.parametrize(
    ("text", "encoding", "fitting"),
    [
        ("张三 螺丝 仓库", "gbk", ["gbk"]),
        ("台北市倉庫 訂單", "big5", ["big5"]),
        ("東京都の倉庫です", "cp932", ["cp932"]),
        ("서울 창고의 주문이 접수되었습니다", "cp949", ["cp949"]),
        ("Müller Straße café", "cp1252", ["cp1252"]),
        ("Łódź żółć magazyn", "cp1250", ["cp1250"]),
        ("Иванов Москва склад", "cp1251", ["cp1251"]),
        ("서울 창고", "cp949", ["gbk", "big5", "cp949"]),
    ],
)
def test_an_encoding_is_told_only_if_no_other_fits(text, encoding, fitting):
    assert fitting_encodings(text.encode(encoding)) == fitting


def test_soap_in_gbk_with_pages_of_xml_in_a_string(tmp_path):
    def answer(request):
        page = int(re.search(rb"pageNo>(\d+)", request.body)[1])
        rows = ROWS[(page - 1) * 10 : page * 10]
        cells = "".join(f"<row><id>{row['id']}</id><name>六角螺丝 张</name></row>" for row in rows)
        body = (
            '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>'
            f'<t:GetRowsResponse xmlns:t="urn:t"><return>{escape(f"<rows>{cells}</rows>")}</return>'
            "</t:GetRowsResponse></e:Body></e:Envelope>"
        )
        return 200, body.encode("gbk"), {"Content-Type": "text/xml"}

    takes = '<x:element name="pageNo" type="x:int"/>'
    wsdl = small_wsdl("GetRows", takes, '<x:element name="return" type="x:string"/>')
    write_files(tmp_path, {"shop.wsdl": wsdl})
    with Upstream(answer) as upstream:
        text = "name: shop\nsources:\n  shop:\n    wsdl: shop.wsdl\n    url: URL\n"
        overlay = overlay_in(tmp_path, upstream, text)
        result = learn(overlay, "--write", answer="y\n")
        assert source_of(overlay).get("tools") == {
            "GetRows": {"parse": True, "paging": {"page": "pageNo", "first": 1}}
        }, result.output
        with served(overlay) as server:
            pages = server.pages("shop_get_rows", {})
    assert json.dumps(pages, ensure_ascii=False).count("六角螺丝 张") == 45


def test_a_database_gets_masks_beside_those_that_it_has(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("""
            create table staff (id integer primary key, salary int, email text, c1 text, fax text);
            insert into staff values (1, 5000, 'a@example.com', '11010519491231002X', null);
        """)
    overlay = tmp_path / "shop.mcpgen.yaml"
    text = "name: shop\nmask:\n  fields: email\nsources:\n  shop:\n    sql: shop.db\n"
    overlay.write_text(text)
    result = learn(overlay, "--write", answer="y\n")
    mask = yaml.safe_load(overlay.read_text())["mask"]
    assert mask == {"fields": ["email", "salary"], "patterns": ["id_card"]}, result.output
    assert "1 in c1 of staff.list" in result.output


def test_an_overlay_that_would_not_build_is_not_written(tmp_path):
    overlay = overlay_in(tmp_path, SimpleNamespace(url="http://127.0.0.1:9"))
    before = overlay.read_bytes()
    keys = ("sources", "shop", "tools", "GET /zero", "paging")
    with pytest.raises(InputError, match=r"would not build.*no parameter 'nope'"):
        write_proposals(load_overlay(overlay), [Proposal("", keys, {"page": "nope"}, "")])
    assert overlay.read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 2
