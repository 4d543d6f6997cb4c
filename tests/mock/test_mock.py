"""`--mock`, on one server with a REST, a SOAP and a PostgreSQL source."""

import contextlib
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mock.shop import PAGES, SECRETS, build_shop
from tests.support import Upstream, build, connect, mcpgen, serve, serve_http
from tests.support.serving import server_environment

MOCK = ["--mock"]


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as service:
        yield service


@pytest.fixture(scope="module")
def shop(tmp_path_factory, upstream):
    return build_shop(tmp_path_factory.mktemp("mock"), upstream.url)


@pytest.fixture(scope="module")
def mock(shop, upstream):
    env = {"SHOP_REDIS": "redis://127.0.0.1:9", "MCPGEN_USER": "ann"}
    with serve(shop, env=env, flags=MOCK) as session:
        yield session
    assert upstream.requests == []


def confirmed(session, tool, arguments):
    token = session.error(tool, arguments)["confirm_token"]
    return session.call(tool, arguments | {"confirm_token": token})


def finished(session, started):
    assert started["mock"] is True
    return session.call("get_job", {"job_id": started["data"]["job_id"], "wait": 20})


def test_a_reply_follows_the_schema_the_call_and_the_masks(mock):
    order = {"id": 40, "state": "open", "placed": "2025-01-01", "phone": "[masked]"}
    assert mock.call("coded") == {"mock": True, "data": order}
    assert confirmed(mock, "place", {"state": "held"})["data"] == order | {"state": "held"}
    assert mock.data("order", {"orderId": "7"})["id"] == 7
    assert mock.data("get_parcels", {"town": "RIO"})[1] == {
        "city": "RIO",
        "price": "20.50",
        "size": "L",
    }
    assert [each["city"] for each in mock.data("get_parcels")] == ["OSL09", "OSL10", "OSL11"]
    assert mock.data("amend", {"orderId": "7", "state": "held"}) == order | {
        "id": 7,
        "state": "held",
    }
    assert mock.data("both") == ["1", order | {"id": 5}]
    assert "no sample" in mock.call("vague")["warnings"][0]


def test_errors_dry_runs_and_jobs_say_mock(mock):
    assert mock.call("order", {}).keys() == {"mock", "error"}
    assert mock.dry_run("order", {"orderId": "7"})["data"]["url"] == "http://mock.invalid/orders/7"
    done = finished(mock, mock.call("report"))
    assert done["mock"] is True and done["data"]["status"] == "completed"


@pytest.mark.parametrize("tool", PAGES)
def test_a_list_ends_whole(mock, tool):
    pages = mock.pages(tool)
    rows = [*pages[0]["data"]["rows"]]
    for data in (page["data"] for page in pages[1:]):
        rows += data["rows"] if isinstance(data, dict) else data
    assert [row["id"] for row in rows] == [40, 41, 42]
    assert tool != "by_size" or len(pages) == 2
    assert all(page["mock"] and "incomplete" not in page for page in pages)


def test_the_folder_holds_no_credential_and_no_withheld_reply(shop, mock):
    stored = (shop / "sources" / "api" / "samples.json").read_text("utf-8")
    assert [word for word in (*SECRETS, "neverOffered") if word in stored] == []
    assert mock.data("account")["name"] == "Ann"


def test_rows_respect_types_codes_filters_and_references(mock):
    rows = [row for page in mock.pages("customers_list") for row in page["data"]]
    assert [row["id"] for row in rows] == list(range(1, 11))
    assert {(row["level"], row["kind"]) for row in rows} == {("gold", 7), ("tin", 9)}
    assert all(len(row["name"]) <= 4 and "pin" not in row for row in rows)
    assert (rows[0]["spend"], rows[0]["tags"], rows[0]["owner"]) == ("101.00", [], "ann")
    sql = "SELECT count(*) AS n FROM customers c JOIN tenants t ON t.id = c.tenant"
    assert mock.data("free_query", {"sql": sql}) == [{"n": 10}]
    assert mock.data("names", {"id": 2}) == [{"name": rows[1]["name"]}]


def test_a_write_changes_the_rows_and_keys_hold(mock):
    assert "data" in confirmed(mock, "add_note", {"customer": 3, "text": "hi"})
    assert mock.data("public_notes_get", {"id": 11})["text"] == "hi"
    refused = confirmed(mock, "add_note", {"customer": 99})
    assert "FOREIGN KEY" in refused["error"]["message"]
    assert mock.data("old_notes_list")[0]["id"].endswith("-000000000001")


@pytest.mark.parametrize("tool", ["months", "close_year"])
def test_what_sqlite_cannot_run_says_so(mock, tool):
    assert mock.error(tool)["message"].startswith("The mock's SQLite cannot run")


def test_audit_and_exports_stay_in_the_mocks_folder(shop, mock):
    home = shop.parent.parent
    done = finished(mock, mock.call("export_result", {"tool": "by_page", "name": "orders"}))
    assert Path(done["data"]["result"]["path"]).is_relative_to(home / "state" / "mock")
    assert "by_page" in (home / "state" / "mock" / "audit.jsonl").read_text("utf-8")
    assert not (home / "real-exports").exists()


def test_a_mocks_consent_admits_no_real_call(shop, mock, upstream):
    token = mock.error("place", {"state": "open"})["confirm_token"]
    approval = mock.error("refund")["approval_id"]
    command = [sys.executable, shop / "server.py", *MOCK, "approvals", "approve", approval]
    subprocess.run(command, env=server_environment(shop, {"MCPGEN_USER": "bob"}), check=True)
    assert not (shop.parent.parent / "real-audit.jsonl").exists()
    with serve(shop, env={"MCPGEN_USER": "ann"}) as real:
        refused = real.call("place", {"state": "open", "confirm_token": token})
        assert refused["error"]["code"] == "confirmation_required" and "mock" not in refused
        assert "error" in real.call("refund", {"approval_id": approval})
    assert upstream.requests == []
    assert mock.data("refund", {"approval_id": approval}) == {"id": 1}


def test_over_http_and_from_the_command_line(shop):
    with serve_http(shop, *MOCK) as server, connect(server.url, "legacy") as session:
        assert session.call("tenants_get", {"id": 1}) == {"mock": True, "data": {"id": 1}}
    result = mcpgen("call", shop, "place", "--mock", "--yes", env=server_environment(shop))
    assert result.exit_code == 0 and json.loads(result.stdout)["mock"] is True


def test_a_roles_rows_exist_and_the_real_file_is_left_alone(tmp_path):
    script = "CREATE TABLE sites (id INTEGER PRIMARY KEY, region TEXT, cost REAL);"
    with contextlib.closing(sqlite3.connect(tmp_path / "real.db")) as real:
        real.executescript(f"{script} INSERT INTO sites VALUES (1, 'real', 1);")
    before = (tmp_path / "real.db").read_bytes()
    limits = {"db.sites": {"where": {"region": {"in": ["east", "north"]}}, "hide": ["cost"]}}
    overlay = {
        "name": "shop",
        "prefix": "",
        "roles": {"sales": {"tools": ["*"], "risks": ["read", "write"], "tables": limits}},
        "sources": {"db": {"sql": "real.db", "tools": {"sites.create": {"enabled": True}}}},
    }
    with serve(build(tmp_path, overlay), env={"MCPGEN_ROLE": "sales"}, flags=MOCK) as session:
        assert session.data("sites_list")[:2] == [
            {"id": 1, "region": "east"},
            {"id": 2, "region": "north"},
        ]
        assert "data" in confirmed(session, "sites_create", {"region": "east"})
        assert session.data("sites_count") == {"count": 11}
    assert (tmp_path / "real.db").read_bytes() == before
