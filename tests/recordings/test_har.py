"""From a HAR file to a spec."""

import base64
import json
import re
from pathlib import Path

import pytest

from tests.authoring.steps import succeed, written
from tests.recordings.recorded import (
    SHOP,
    body_fields,
    entry,
    har,
    init,
    parameters,
    reply_schema,
    routes,
)
from tests.support import mcpgen, serve
from tests.support.upstream import Upstream

pytestmark = pytest.mark.usefixtures("project")
PATHS = {
    "/api/v2/orders/17": "/api/v2/orders/{id}",
    "/api/v2/orders/SO-2025-1": "/api/v2/orders/{id}",
    "/api/v2/orders/17/lines/2": "/api/v2/orders/{order_id}/lines/{line_id}",
    "/api/v2/orders/export": "/api/v2/orders/export",
    "/rest/api/2/issue/AB-1": "/rest/api/2/issue/{id}",
    "/files/0b9c6f1e-aaaa-4bbb-8ccc-ddddeeeeffff.json": "/files/{id}.json",
    "/share/xKqPzRtLmWvBnHsD": "/share/{id}",
    "/mail/ann%40corp.example": "/mail/{id}",
    "/staff/%E5%BC%A0%E4%B8%89": "/staff/{id}",
    "/users/ann": "/users/{id}",
    "/users/me": "/users/me",
    "/users/purge": "/users/purge",
    "/oauth2/keys;jsessionid=A1B2C3": "/oauth2/keys",
    "/odata/Orders(7)/Lines": "/odata/Orders({id})/Lines",
    "/odata/Customers('ALFKI')": "/odata/Customers('{id}')",
    "/api.php?action=list&id=1": "/api.php?action=list",
    "/api.php?action=delete&id=1": "/api.php?action=delete",
}


def test_calls_to_one_route_merge_and_ids_become_parameters():
    spec, _ = init(har(*map(entry, PATHS)))
    assert set(spec["paths"]) == set(PATHS.values())
    risks = dict(re.findall(r'api.php\?action=(\w+)": # (\w+)', written()))
    assert risks == {"list": "read", "delete": "danger"}


def test_a_word_is_an_id_if_a_reply_says_so():
    listed = entry("/projects", [{"slug": "apollo"}, {"slug": "gemini"}])
    menu = entry("/menu", [{"name": "projects"}, {"name": "board"}])
    spec, _ = init(har(listed, menu, entry("/projects/apollo/board")))
    assert set(spec["paths"]) == {"/projects", "/menu", "/projects/{id}/board"}


def test_an_id_that_one_reply_shows_is_one_on_every_route():
    cards = entry("/boards/apollo/cards", [{"board": {"slug": "apollo"}}])
    spec, _ = init(har(cards, entry("/boards/apollo/labels", body={"limit": 1})))
    assert set(spec["paths"]) == {"/boards/{id}/cards", "/boards/{id}/labels"}
    assert body_fields(spec["paths"]["/boards/{id}/labels"]["get"])[1] == {"limit": "integer"}


def test_a_recorded_login_lets_the_server_sign_in(project):
    account = {"username": "ann", "password": "old-pass"}
    with Upstream(lambda request: {"token": "fresh-token"}) as service:
        login = entry(f"{service.url}/login", {"token": "old-token"}, method="POST", body=account)
        read = entry(f"{service.url}/orders", headers={"Authorization": "Token old-token"})
        init(har(login, read), "--login")
        succeed("build")
        env = {"SHOP_USERNAME": "bo", "SHOP_PASSWORD": "new-pass"}
        with serve(project / "generated" / "shop", env=env) as shop:
            shop.data("shop_get_orders")
    assert service.requests[0].json == {"username": "bo", "password": "new-pass"}
    assert service.last.headers["Authorization"] == "Token fresh-token"


def test_types_come_from_all_samples():
    query = "agent=007&n=1&ratio=2&open=true&tag=a&tag=b&big=12345678901234567890&zip=10115&_=17"
    rows = [{"id": 1, "code": "007", "note": None, "qty": 1}, {"id": 2, "note": "x", "qty": 1.5}]
    spec, _ = init(
        har(
            entry(f"/rows/007?{query}", {"rows": rows}),
            entry("/rows/8?agent=8&ratio=0.5", {"rows": [], "day": "2025-01-31"}),
            entry("/rows/8", method="PUT", body={"code": "007", "price": 10, "note": "x"}),
            entry("/rows/9", method="PUT", body={"code": "8", "price": 11}),
        )
    )
    read, write = spec["paths"]["/rows/{id}"].values()
    assert parameters(read) == {
        **dict.fromkeys(("id", "agent", "big", "zip"), "string"),
        "n": "integer",
        "ratio": "number",
        "open": "boolean",
        "tag": "array",
    }
    fields = reply_schema(read)["properties"]
    assert fields["day"] == {"type": "string", "format": "date"}
    assert {name: each["type"] for name, each in fields["rows"]["items"]["properties"].items()} == {
        "id": "integer",
        "code": "string",
        "note": ["string", "null"],
        "qty": "number",
    }
    assert body_fields(write)[1] == {"code": "string", "price": "number", "note": "string"}
    schema = write["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["code", "price"]


def test_what_is_no_call_to_the_service_is_counted():
    spec, output = init(
        har(
            entry("/api/orders", '{"rows": []}', media="text/html"),
            entry("/api/stock"),
            entry("/", "<!doctype html><html></html>", media="text/html"),
            entry("/avatar/7", "", media="image/png"),
            entry("/app.js", "", media="text/plain"),
            entry("data:image/png;base64,AAAA"),
            entry("https://www.google-analytics.com/g/collect", method="POST"),
            entry("/matomo.php?idsite=1"),
            entry("/api/orders", method="OPTIONS"),
            entry("/api/gone", status=404),
            entry("http://127.0.0.1:10/chat", headers={"X-Chat-Key": "k"}),
        )
    )
    assert (routes(spec), spec["servers"]) == (
        {"GET /api/orders", "GET /api/stock"},
        [{"url": SHOP}],
    )
    for count in ("fonts: 2", "trackers: 2", "pages: 1", "redirected calls: 1", "other hosts: 1"):
        assert count in output
    assert "components" not in spec
    assert "no-credentials" in output


def test_the_pages_own_site_outranks_a_busier_one():
    page = entry("https://www.shop.example/", "<html></html>", media="text/html")
    chat = [entry(f"https://chat.example/{name}") for name in ("rooms", "agents")]
    advert = entry("https://ads.example/seen", "ok", media="text/plain")
    spec, output = init(har(page, *chat, advert, entry("https://api.shop.example/orders")))
    assert spec["servers"] == [{"url": "https://api.shop.example"}]
    assert "trackers: 1" in output
    assert "https://chat.example" in output


def test_url_chooses_the_host_and_the_base_path():
    other = "http://127.0.0.1:10"
    calls = har(entry("/a"), entry("/b"), entry("/c"), *map(entry, (f"{other}/v1/d", f"{other}/e")))
    spec, _ = init(calls, "--url", f"{other}/v1")
    assert (routes(spec), spec["servers"]) == ({"GET /d"}, [{"url": f"{other}/v1"}])


def test_no_recorded_value_is_written():
    basic = base64.b64encode(b"quentin:hunter-two").decode()
    person = {"login": "zelda", "email": "zelda@corp.example", "phone": "13812345678"}
    reply = {
        "owner": person,
        "seats": {"yorick@corp.example": 1, "13900001111": 2},
        "rights": {"xavier": {"read": True}, "wanda": {"read": False}},
        "hours_by_user": {"victor": 3},
        "scores": {"zelda": 3, "Ursula Vance": 4},
        "sessions": {"plainsecretword": True},
    }
    headers = {
        "Cookie": "sid=plainsecretword; _ga=GA1.2.555",
        "X-Tenant": "tenantnorth",
        "Referer": "http://127.0.0.1:9/people/tobias",
    }
    calls = [
        entry("/report?q=Samantha&yorick@corp.example&f[zelda]=1", reply, headers=headers),
        entry("/boards/zelda/cards?access_token=querysecret", headers=headers),
        entry("/home/quentin", headers=headers | {"Authorization": f"Basic {basic}"}),
        entry("/feed/plainsecretword", headers=headers | {"Authorization": "rawsecret tail"}),
        entry("http://rupert:urlsecret@127.0.0.1:9/x?action=zelda", headers=headers),
        entry("/login", method="POST", body={"password": "bodysecret"}, headers=headers),
        entry("/pool", headers=headers | {"Cookie": "Idp.LastAuthUser=zelda; Idp.zelda.idToken=1"}),
    ]
    spec, output = init(har(*calls))
    values = (
        "zelda corp.example 1381234 1390000 yorick xavier wanda victor ursula secret tenantnorth "
        f"tobias samantha quentin hunter rupert ga1.2 {basic.lower()}"
    )
    files = "".join(path.read_text("utf-8") for path in Path("specs").glob("shop.*")).lower()
    assert [value for value in values.split() if value in files + output.lower()] == []
    owner = reply_schema(spec["paths"]["/report"]["get"])["properties"]["owner"]
    assert owner["properties"].keys() == person.keys()
    assert "field names that look like values" in output
    assert "x-tenant: ${SHOP_X_TENANT}" in written()


@pytest.mark.parametrize(
    ("recorded", "variables", "sent"),
    [
        ({"Authorization": "Bearer old"}, {"TOKEN": "new-1"}, {"Authorization": "Bearer new-1"}),
        (
            {"authorization": "Token old", "Cookie": "sid=1"},
            {"AUTHORIZATION": "new-1"},
            {"Authorization": "Token new-1", "Cookie": None},
        ),
        (
            {"Cookie": "_ga=1; lang=en; JSESSIONID=old", "X-Requested-With": "XMLHttpRequest"},
            {"API_KEY": "new-1"},
            {"Cookie": "JSESSIONID=new-1", "X-Requested-With": "XMLHttpRequest"},
        ),
        ({"Cookie": "a=1; b=2; c=3; d=4"}, {"API_KEY": "a=5; b=6"}, {"Cookie": "a=5; b=6"}),
    ],
)
def test_the_server_sends_the_credential_from_a_variable(project, recorded, variables, sent):
    with Upstream() as service:
        target = f"{service.url}/odata/Customers('A')?format=json&agent=007"
        _, output = init(har(entry(target, headers=recorded)))
        succeed("build")
        env = {f"SHOP_{name}": value for name, value in variables.items()}
        assert all(name in output for name in env)
        with serve(project / "generated" / "shop", env=env) as shop:
            shop.data("shop_get_odata_customers_by_id_format_json", {"id": "B", "agent": "007"})
    assert service.last.target == "/odata/Customers('B')?format=json&agent=007"
    assert {name: service.last.headers[name] for name in sent} == sent


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_with_a_base64_reply(encoding):
    call = entry("/rows", base64.b64encode(json.dumps({"名称": "x"}).encode()).decode())
    call["response"]["content"]["encoding"] = "base64"
    spec, _ = init(f"\n{har(call)}\n\n".replace("\n", "\r\n").encode(encoding))
    assert list(reply_schema(spec["paths"]["/rows"]["get"])["properties"]) == ["名称"]


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (har(entry("/a"))[:-20], (), ("bad.txt:", "not valid JSON")),
        (har(entry("/a"), {"request": {"method": "GET"}}), (), ("bad.txt:20", "field `url`")),
        (har(entry("http://[x/a")), (), ("bad.txt:8", "URL of entry 1")),
        (har(entry("/a.png")), (), ("bad.txt", "no call", "fonts: 1")),
        (har(entry("/a")), ("--environment", "bad.txt"), ("goes with a Postman collection",)),
        ('{"values": []}', (), ("bad.txt:1", "--environment")),
        ('{"requests": [], "order": []}', (), ("bad.txt:1", "v2.1")),
        ('{"item": [\n{"request": 7}]}', (), ("bad.txt:2", "item[0].request")),
        ('{"item": []}', ("--environment", "bad.txt"), ("bad.txt:1", "not a Postman environment")),
        ("curl http://127.0.0.1:9/a\n\ncurl 'http://127", (), ("bad.txt:3", "never closed")),
        ("curl 'http://ann:hunter#2@127.0.0.1:9/a'", (), ("bad.txt:1", "lacks a URL")),
        ("curl -H 'A: b'", (), ("bad.txt:1", "lacks a URL")),
        ("curl http://127.0.0.1:9/a\n -H 'A: b'", (), ("bad.txt:2", "no curl command")),
    ],
)
def test_bad_input_names_the_place_and_writes_nothing(text, flags, expected):
    Path("bad.txt").write_text(text, "utf-8")
    result = mcpgen("init", "bad.txt", *flags)
    assert result.exit_code == 2, result.output
    assert [each for each in expected if each not in result.output] == [], result.output
    assert not Path("specs").exists()


def test_a_build_reads_only_the_spec_and_init_keeps_an_existing_one():
    init(har(entry("/a")))
    assert "mcpgen init" in mcpgen("build", "shop.txt").output
    Path("specs/shop.mcpgen.yaml").rename("specs/kept.mcpgen.yaml")
    assert "never overwrites" in mcpgen("init", "shop.txt").output
    Path("shop.txt").unlink()
    succeed("build", "--strict")
