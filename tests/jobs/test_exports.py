"""Exports, reports and their removal."""

import asyncio
import csv
import json
import os
from pathlib import Path

import pytest

from benchmarks.export import measure
from mcpgen.runtime.features.exports.names import folder_name
from tests.jobs.depot import SPEC, ended, overlay, replica, status, until
from tests.support import build

pytestmark = pytest.mark.slow

TABLES = """
    CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, balance DECIMAL(9, 2));
    CREATE TABLE events (note TEXT);
    CREATE TABLE carts (id INTEGER PRIMARY KEY, lines JSON);
"""
ROWS = """
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 45)
    INSERT INTO people SELECT n, '张三' || n, '138', -n * 1.5 FROM numbers;
    INSERT INTO events SELECT name FROM people;
    INSERT INTO carts VALUES (7, '[{"n": 1}]');
"""
ONE = [{"n": 1}]
TOOLS = {
    "listPages": {
        "paging": {"page": "page", "size": "size", "items": "rows"},
        "limits": {"rate": "3/second"},
    },
    "scan": {"paging": {"cursor": "key", "next": "next"}},
    "rare": {"policy": "confirm"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, depot):
    exports = {"folder": "files", "page_size": 10, "max_megabytes": 0.2, "reports": True}
    rules = overlay(depot, TOOLS, exports=exports, mask={"fields": "phone", "patterns": ["email"]})
    rules["sources"]["crm"] = {"sql": "crm.sql", "seed": "rows.sql", "max_rows": 30}
    files = {"depot.json": SPEC, "crm.sql": TABLES, "rows.sql": ROWS}
    return build(tmp_path_factory.mktemp("exports"), rules, files)


@pytest.fixture(scope="module")
def session(folder):
    with replica(folder, MCPGEN_USER="ann") as session:
        yield session


@pytest.fixture
def own(folder):
    """The caller's folder."""
    return folder.parents[1] / "files" / folder_name("ann")


def export(session, tool, arguments=None, **options):
    job = session.data("export_result", {"tool": tool, "arguments": arguments or {}, **options})
    return ended(session, job)


def file_of(result):
    return Path(result["data"]["result"]["path"])


def csv_rows(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.reader(lines))


def json_rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_a_table_is_exported_whole_and_masked(session, own):
    result = export(session, "people_list", name="客户")
    assert (file_of(result), result["data"]["result"]["rows"]) == (own / "客户.csv", 45)
    start = "\ufeffid,name,phone,balance\r\n1,张三1,[masked],-1.50\r\n"
    assert file_of(result).read_bytes().startswith(start.encode())
    assert [row[0] for row in csv_rows(file_of(result))[1:]] == [str(n) for n in range(1, 46)]


def test_an_export_keeps_filters_and_replaces_no_file(session):
    arguments = {"where": {"id": {"gt": 20}}, "fields": ["id"], "limit": 15}
    first, second = (export(session, "people_list", arguments, name="some.jsonl") for _ in "12")
    assert json_rows(file_of(first)) == [{"id": n} for n in range(21, 36)]
    assert file_of(second).name == "some-2.jsonl"


def test_pages_are_followed_through_a_rate_limit_and_a_fault(session, depot):
    faults = [(429, {}), (500, {})]

    def page(request):
        number, size = int(request.query["page"]), int(request.query["size"])
        if number == 2 and faults:
            return faults.pop()
        rows = [{"n": n} | ({"late": [n]} if n == 31 else {}) for n in range(32)]
        return {"rows": rows[(number - 1) * size :][:size], "links": [{}, {}, {}]}

    depot.answers["paged"] = page
    rows = csv_rows(file_of(export(session, "list_pages", {"key": "paged"})))
    assert rows == [["n", "late"], *([str(n), ""] for n in range(31)), ["31", "[31]"]]


def test_formulas_stay_text_and_numbers_stay_numbers(session, depot):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"]
    others = {"-12.50": "-12.50", -3: "-3", 'a,"b"\nc': 'a,"b"\nc', None: "", True: "true"}
    depot.answers["cells"] = [{"=head": value} for value in [*formulas, *others]]
    rows = csv_rows(file_of(export(session, "list_items", {"key": "cells"})))
    assert [cell for (cell,) in rows] == [
        "'=head",
        *(f"'{formula}" for formula in formulas),
        *others.values(),
    ]


def test_the_rows_of_a_wrapped_reply(session, depot):
    lines = [{"n": 1}, {"n": 2}]
    depot.answers |= {"one": {"no": 7, "明细": lines}, "two": {"a": lines, "b": [{"m": 3}]}}
    one = export(session, "list_items", {"key": "one"}, format="jsonl")
    assert json_rows(file_of(one)) == lines
    assert "other fields are left out" in one["warnings"][0]
    whole = export(session, "list_items", {"key": "two"}, format="jsonl")
    assert json_rows(file_of(whole)) == [depot.answers["two"]]
    chosen = export(session, "list_items", {"key": "two"}, format="jsonl", rows="b")
    assert json_rows(file_of(chosen)) == [{"m": 3}]


def test_a_rows_other_columns_are_not_left_out_silently(session):
    assert "left out" in export(session, "carts_get", {"id": 7})["warnings"][0]
    whole = export(session, "carts_get", {"id": 7}, format="jsonl", rows="@")
    assert json_rows(file_of(whole)) == [{"id": 7, "lines": ONE}]


@pytest.mark.parametrize(
    ("tool", "reply", "rows"),
    [
        ("scan", {"links": [{"rel": "self"}, {"rel": "up"}], "items": ONE}, ONE),
        ("scan", {"columns": ["n", "m"], "data": {"rows": []}}, []),
        ("list_pages", {"rows": None, "links": [{"rel": "self"}]}, []),
        ("list_items", {"items": ONE, "errors": []}, ONE),
        ("list_items", {"items": [], "total": 0}, []),
    ],
)
def test_other_lists_are_not_taken_for_the_rows(session, depot, tool, reply, rows):
    depot.answers["shape"] = reply
    assert json_rows(file_of(export(session, tool, {"key": "shape"}, format="jsonl"))) == rows


@pytest.mark.parametrize("answer", [ONE, (404, {})])
def test_a_file_that_takes_the_name_meanwhile_is_kept(session, depot, own, answer):
    key = f"overtaken-{len(answer)}"
    gate, depot.answers[key] = depot.hold(key), answer
    call = {"tool": "list_items", "arguments": {"key": key}, "name": f"{key}.csv"}
    job, file = session.data("export_result", call), own / call["name"]
    until(lambda: depot.arrivals(key))
    file.write_bytes(b"mine")
    gate.set()
    assert ended(session, job)["data"]["status"] == "failed"
    assert list(own.rglob(file.name)) == [file]
    assert file.read_bytes() == b"mine"
    file.unlink()


def test_an_export_starts_anew_on_a_replica_with_a_folder_of_its_own(tmp_path, depot):
    folder = build(tmp_path, overlay(depot, {}, exports="${FILES}"), {"depot.json": SPEC})
    earlier, moved = ({"tool": "list_items", "arguments": {"key": key}} for key in "ab")
    gate = depot.hold("b")
    with replica(folder, FILES="one") as one, replica(folder, FILES="two") as two:
        job = two.data("export_result", moved | {"name": "same.csv"})
        until(lambda: depot.arrivals("b"))
        (draft,) = tmp_path.glob("*/*/.*/same.csv")
        holder, other = (one, two) if draft.is_relative_to(tmp_path / "one") else (two, one)
        kept = file_of(export(other, **earlier, name="same.csv"))
        holder.process.terminate()
        holder.process.wait(30)
        gate.set()
        resumed = file_of(ended(other, job))
    assert (csv_rows(kept), csv_rows(resumed)) == ([["key"], ["a"]], [["key"], ["b"]])


def test_a_snapshot_that_was_cut_gives_no_file(session, own):
    job = export(session, "events_list", name="cut")["data"]
    assert job["status"] == "failed"
    assert "would not be whole" in job["error"]["message"]
    assert not list(own.rglob("cut*"))


def test_a_missing_list_is_no_empty_export(session, depot):
    depot.answers["missing"] = (404, {})
    assert export(session, "list_pages", {"key": "missing"})["data"]["error"]["code"] == "not_found"


def test_storage_is_bounded(session, depot, own):
    depot.answers["huge"] = ["x" * 1000] * 300
    job = export(session, "list_items", {"key": "huge"}, name="huge")["data"]
    assert "limited to 0.2 MB" in job["error"]["message"]
    assert not list(own.rglob("huge*"))


def test_a_running_export_is_spared_until_it_is_cancelled(session, depot, own):
    gate = depot.hold("endless")
    call = {"tool": "list_items", "arguments": {"key": "endless"}, "name": "endless.csv"}
    job = session.data("export_result", call)
    until(lambda: depot.arrivals("endless"))
    assert not (own / "endless.csv").exists()
    assert (
        "still being"
        in session.error("clean_up", {"what": "files", "name": "endless.csv"})["message"]
    )
    session.data("cancel_job", {"job_id": job["job_id"]})
    until(lambda: not list(own.glob("*/endless*")))
    gate.set()
    assert status(session, job)["status"] == "cancelled"


def test_an_export_passes_its_tools_guards(session, depot):
    assert session.error("export_result", {"tool": "post"})["code"] == "invalid_arguments"
    wrong = {"tool": "people_list", "arguments": {"limit": "many"}}
    assert session.error("export_result", wrong)["code"] == "invalid_arguments"
    call = {"tool": "rare", "arguments": {"key": "gated"}}
    call["confirm_token"] = session.error("export_result", call)["confirm_token"]
    assert not depot.arrivals("gated")
    assert ended(session, session.data("export_result", call))["data"]["result"]["rows"] == 1
    assert session.error("export_result", call)["code"] == "confirmation_required"


@pytest.mark.parametrize(
    "name",
    [
        *("../a.md", "..\\a.md", "/a.md", "C:a.md", "a.md:stream.md", ".md", "a.md.", "a.md "),
        *("NUL.md", "com1 .x.md", "COM¹.md", "a\0.md", "a\u202e.md", "长" * 80 + ".md", "a.bat"),
    ],
)
def test_a_name_stays_a_plain_file_in_the_folder(session, name):
    error = session.error("write_report", {"name": name, "text": "x", "last": True})
    assert error["code"] == "invalid_arguments"


def test_a_reports_chunks_are_written_once(session, own):
    def write(chunk, text, last=False):
        arguments = {"name": "总结.md", "chunk": chunk, "text": text, "last": last}
        return session.call("write_report", arguments)

    assert write(1, "# 总结\n") == write(1, "# 总结\n")
    assert "chunk 2" in write(3, "gap")["error"]["message"]
    assert "chunk 2" in write(1, "changed")["error"]["message"]
    assert not (own / "总结.md").exists()
    assert write(2, "Ask a@example.com", True) == write(2, "Ask a@example.com", True)
    assert "already a file" in write(3, "more")["error"]["message"]
    assert (own / "总结.md").read_bytes().decode() == "# 总结\nAsk [masked]"


@pytest.mark.parametrize("text", ["first", "second"])
def test_a_report_that_was_moved_away_frees_its_name(session, own, text):
    report = {"name": f"{text}.md", "last": True}
    Path(session.data("write_report", report | {"text": "first"})["path"]).unlink()
    assert Path(session.data("write_report", report | {"text": text})["path"]).read_text() == text


def test_a_file_that_cannot_be_removed_is_named_and_the_rest_go(folder):
    with replica(folder, MCPGEN_USER="cy") as session:
        reports = [{"name": f"{name}.md", "text": "x", "last": True} for name in "abc"]
        files = [Path(session.data("write_report", report)["path"]) for report in reports]
        # On any system a folder resists, as a file that is open in Excel does on Windows.
        files[1].unlink()
        files[1].mkdir()
        result = session.call("clean_up", {"what": "files"})
    assert result["data"]["files_removed"] == 2
    assert "b.md" in result["warnings"][0]
    assert [file.exists() for file in files] == [False, True, False]


def test_a_csv_report_holds_no_formula(session):
    session.data("write_report", {"name": "sums.csv", "text": 'a,b\n-1.5,"', "last": False})
    last = {"name": "sums.csv", "chunk": 2, "text": '=A1,B1"\n', "last": True}
    file = Path(session.data("write_report", last)["path"])
    assert file.read_bytes().decode() == '\ufeffa,b\r\n-1.5,"\'=A1,B1"\r\n'


def test_only_a_callers_own_and_expired_things_are_removed(session, folder, own):
    def report(writer, name):
        return Path(writer.data("write_report", {"name": name, "text": "x", "last": True})["path"])

    fresh, old, by_hand = report(session, "fresh.md"), report(session, "old.md"), own / "mine.md"
    by_hand.write_bytes(b"mine")
    for path in (by_hand, *own.rglob("old.md"), *own.glob("*/old.md/*")):
        os.utime(path, (0, 0))
    taken = session.error("write_report", {"name": "mine.md", "text": "x", "last": True})
    assert "already a file" in taken["message"]
    more = session.call("people_list")["more"]
    with replica(folder, MCPGEN_USER="Ann") as other:
        report(other, "fresh.md")
        removed = other.data("clean_up", {"what": "all"})
        assert removed == {"results_removed": 0, "files_removed": 1}
        until(lambda: not old.exists())
    assert fresh.exists()
    assert session.data("clean_up", {"what": "all"})["results_removed"] == 1
    assert session.error(more["tool"], more["arguments"])["code"] == "not_found"
    assert [path for path in own.rglob("*") if path.is_file()] == [by_hand]


def test_a_killed_export_resumes_and_holds_every_row_once(tmp_path):
    # The rate holds the export at its half, where it is killed.
    options = {"exports": {"page_size": 100}, "limits": {"rate": "10/10seconds"}}
    outcome = asyncio.run(measure(tmp_path, 1950, "csv", **options))
    assert outcome.killed_after == outcome.resumed_from == 1000
    assert outcome.is_each_row_once
