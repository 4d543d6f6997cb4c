"""What the audit file says of results and changes, and finding calls in it."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support import build, mcpgen, serve
from tests.support.serving import audit_lines

pytestmark = pytest.mark.slow

OVERLAY = """
name: shop
prefix: ""
policy: {write: allow, danger: allow}
mask: {fields: [phone], patterns: [email]}
sources:
  db:
    sql: db.sql
    seed: rows.sql
    tables: {people: {hide: [salary]}}
    tools: {people.create: {enabled: true}, people.update: {enabled: true},
            people.delete: {enabled: true}}
"""
FILES = {
    "db.sql": "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, salary INT);",
    "rows.sql": """
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
        INSERT INTO people SELECT i, '客户' || i, '13800138000', 987654 FROM n;
    """,
}


@pytest.fixture
def folder(tmp_path):
    return build(tmp_path, OVERLAY, FILES)


def test_the_summary_says_what_came_back_or_changed(folder, tmp_path):
    with serve(folder) as shop:
        shop.data("people_list")
        shop.data("people_get", {"id": 7})
        shop.data("people_list", {"where": {"id": 99}})
        shop.data("people_update", {"id": 2, "name": "to a@b.example", "phone": "13900139000"})
        shop.data("people_create", {"name": "新"})
        shop.data("people_delete", {"id": 3})
    many, one, none, *changes = (x["summary"] for x in audit_lines(folder) if x["status"] == "ok")
    assert many.startswith("20 items (id 1, 2, 3, 4, 5, …), ") and many.endswith(", more stored")
    assert one.startswith("1 item (id 7), ") and none == "0 items, 11 characters"
    assert changes == [
        'updated id=2: name "客户2" -> "to [masked]", phone "[masked]" -> "[masked]"',
        'created id=31: name="新", phone=null',
        'deleted id=3: name="客户3", phone="[masked]"',
    ]
    text = (tmp_path / "state" / "audit.jsonl").read_text("utf-8")
    assert not [each for each in ("13800138000", "13900139000", "987654", "a@b") if each in text]


def test_a_torn_line_does_not_swallow_the_next(folder, tmp_path):
    path = tmp_path / "state" / "audit.jsonl"
    with serve(folder) as shop:
        shop.data("people_get", {"id": 1})
        with path.open("ab") as file:
            file.write('{"format":1,"time":"2026","user":"客'.encode()[:-1])
        shop.data("people_get", {"id": 2})
    first, _, last = path.read_bytes().splitlines()
    assert [json.loads(line)["arguments"] for line in (first, last)] == [{"id": 1}, {"id": 2}]


def line(time, user, tool, status, risk="read"):
    fields = {"user": user, "tool": tool, "status": status, "risk": risk, "request_id": time}
    record = {"format": 1, "time": f"{time}.000Z", **fields, "duration_ms": 1}
    return json.dumps(record, separators=(",", ":")) + "\n"


NOW = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
LINES = [
    line("2020-03-01T12:00:00", "ann", "crm_list", "ok"),
    line("2020-03-03T12:00:00", "bob", "crm_get", "not_found"),
    '{"format":1,"time":"2020-03-04T',  # As older servers left it, with no line end after it.
    line("2020-03-05T12:00:00", "bob", "erp_hold", "sending", "write"),
    line("2020-03-07T12:00:00", "eve", "erp_hold", "approved", "write"),
    line(NOW, "ann", "erp_get", "ok"),
    '{"format":1,"ti',
]


@pytest.mark.parametrize(
    ("flags", "tools"),
    [
        ("", "crm_list crm_get erp_hold erp_get"),
        ("--user bob", "crm_get erp_hold"),
        ("--user bob --user ann --tool crm_*", "crm_list crm_get"),
        ("--status outcome_unknown", "erp_hold"),
        ("--status approved --user eve", "erp_hold"),
        ("--since 2020-03-02T12:00Z --until 2020-03-03", "crm_get"),
        ("--until 2020-03-03T20:00+08:00", "crm_list"),
        ("--since 7d", "erp_get"),
        ("--user nobody", ""),
    ],
)
def test_the_report_filters(tmp_path, flags, tools):
    path = tmp_path / "audit.jsonl"
    path.write_text("".join(LINES), "utf-8")
    listed = json.loads(mcpgen("report", path, "--calls", "--json", *flags.split()).stdout)
    assert [each["tool"] for each in listed] == tools.split()
    result = mcpgen("report", path, "--json", *flags.split())
    assert {each["tool"] for each in json.loads(result.stdout)} == set(tools.split())
    assert "audit.jsonl:3: warning [damaged-line] 2 lines" in result.stderr.replace("]:", "]")


def test_a_time_that_cannot_be_read_is_named(tmp_path):
    result = mcpgen("report", tmp_path / "audit.jsonl", "--since", "01/02/2024")
    assert result.exit_code == 2 and "'01/02/2024' is no time" in result.output


def test_writers_at_the_same_time_leave_only_whole_lines(folder):
    calls = [("people_create", {"name": "名" * 5000}), ("people_count", {})] * 20
    with serve(folder) as one, serve(folder) as other, ThreadPoolExecutor() as pool:
        list(pool.map(lambda shop: shop.parallel(calls), (one, other)))
    lines = (folder.parents[1] / "state" / "audit.jsonl").read_bytes().splitlines()
    assert sum(json.loads(line)["status"] != "sending" for line in lines) == 80
