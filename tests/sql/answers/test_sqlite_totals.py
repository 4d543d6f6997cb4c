"""Groups, sums and comparisons over the forms in which programs fill SQLite files."""

import sqlite3
from contextlib import closing

import pytest

from mcpgen.runtime.common.errors import ToolError
from tests.sql.test_sqlite_values import TIMES, rows, stored, table


def counts(source, group):
    return [tuple(row.values()) for row in source.send("t.count", {"group_by": [group]}).data]


def pairs(folder, first, second, values):
    source = table(folder, first, [], f", w {second}")
    with closing(sqlite3.connect(folder / "schema.sql")) as database, database:
        database.executemany("INSERT INTO t (v, w) VALUES (?, ?)", values)
    return source


@pytest.mark.parametrize("form", TIMES)
def test_each_form_of_time_groups_by_its_date(tmp_path, form):
    source = table(tmp_path, "DATETIME", [*TIMES[form], TIMES[form][0], None])
    days = [(None, 1), ("2025-03-01", 2), ("2025-03-05", 1), ("2025-03-09", 1)]
    assert counts(source, "v:day") == days
    assert counts(source, "v:month") == [(None, 1), ("2025-03", 4)]
    first, last = (source.send("t.get", {"id": key}).data["v"] for key in (1, 2))
    reply = source.send("t.count", {"min": ["v"], "max": ["v"]})
    assert (reply.data, reply.warnings) == ({"count": 5, "min_v": first, "max_v": last}, ())


def test_mixed_forms_group_by_the_moment(tmp_path):
    values = ["2025-03-01 12:00:00", "2025-03-01T12:00:00Z", 1740830400, 1767225600000]
    source = table(tmp_path, "DATETIME", [*values, "2025-02-28T23:00:00-05:00", "soon"])
    reply = source.send("t.count", {"group_by": ["v:month"]})
    assert [tuple(row.values()) for row in reply.data] == [
        ("2025-03", 4),
        ("2026-01", 1),
        ("soon", 1),
    ]
    assert "group of its own" in reply.warnings[0] and "UTC" in reply.warnings[1]
    assert [count for _, count in counts(source, "v")] == [1, 3, 1, 1]
    reply = source.send("t.count", {"min": ["v"], "max": ["v"]})
    assert reply.data == {"count": 6, "min_v": "2025-02-28T23:00:00-05:00", "max_v": values[-1]}
    assert "left out" in reply.warnings[0]


@pytest.mark.parametrize(
    ("declared", "values", "group", "expected"),
    [
        (
            "TEXT",
            ["2025-03-01", "2025-04-01", "2025-04-02"],
            "v:month",
            [("2025-03", 1), ("2025-04", 2)],
        ),
        ("TEXT", ["2025-03-01", ""], "v:year", [("", 1), ("2025", 1)]),
        ("BOOLEAN", ["t", 1, "N", 0, 0], "v", [(False, 3), (True, 2)]),
        ("TEXT", ["10.50", "9.00", "9.00"], "v", [("9.00", 2), ("10.50", 1)]),
    ],
)
def test_values_group_by_what_they_stand_for(tmp_path, declared, values, group, expected):
    assert counts(table(tmp_path, declared, values), group) == expected


def test_null_and_empty_text_are_one_group_where_they_are_shown_alike(tmp_path):
    source = table(tmp_path, "TEXT", [None, "", "a"], null_as_empty=True)
    assert counts(source, "v") == [("", 2), ("a", 1)]


@pytest.mark.parametrize(
    ("declared", "values", "expected", "warns"),
    [
        ("DECIMAL(10,2)", [0.1] * 1000, ["100.00", "0.10", "0.10", "0.10"], False),
        (
            "DECIMAL(15,2)",
            [9999999999999.99] * 99 + [0.01],
            ["989999999999999.02", "9899999999999.9902", "0.01", "9999999999999.99"],
            False,
        ),
        ("DECIMAL(10,2)", [0.1, 0.2, "n/a"], ["0.30", "0.15", "0.10", "0.20"], True),
        ("DECIMAL(10,2)", [1, 9e999], ["Infinity", "Infinity", "1.00", "Infinity"], False),
        ("TEXT", ["9.10", "10.20"], ["19.30", "9.65", "9.10", "10.20"], True),
        ("INTEGER", [1, 2, ""], [3, 1.5, 1, 2], True),
        ("INTEGER", [2**53, 1], [str(2**53 + 1), 2**52, 1, str(2**53)], False),
        ("", [1, 2.5, "n/a"], [3.5, 1.75, 1, 2.5], True),
    ],
)
def test_sums_are_exact_and_leave_out_what_is_no_number(
    tmp_path, declared, values, expected, warns
):
    asked = {function: ["v"] for function in ("sum", "avg", "min", "max")}
    reply = table(tmp_path, declared, values).send("t.count", asked)
    assert list(reply.data.values()) == [len(values), *expected]
    assert bool(reply.warnings) == warns


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("DATETIME", "TEXT", [(1741521600000, "2025-03-01"), (1740830400000, "2025-03-09")]),
        (
            "DATETIME",
            "DATETIME",
            [
                ("2025-03-01 13:00:00", "2025-03-01T12:00:00"),
                ("2025-03-01 12:00:00.0", "2025-03-01 12:00:00"),
            ],
        ),
        ("TEXT", "INTEGER", [("10.50", 9), ("2.00", 9)]),
        ("INTEGER", "REAL", [(2, 1.5), ("n/a", 1.5)]),
        ("BOOLEAN", "BOOLEAN", [(1, "f"), ("t", 1)]),
        ("TIME", "TIME", [("10:00:00", "2000-01-01 09:30:00"), ("09:30:00.000", "09:30:00")]),
    ],
)
def test_columns_in_different_forms_compare_by_meaning(tmp_path, first, second, values):
    found = rows(pairs(tmp_path, first, second, values), {"where": {"v": {"gt": {"column": "w"}}}})
    assert [row["id"] for row in found] == [1]


def test_add_stores_the_decimal_that_it_shows(tmp_path):
    source = table(tmp_path, "DECIMAL(20,2)", [0.1, "n/a", 10**16])
    reply = source.send("t.update", {"id": 1, "v": {"add": 0.2}})
    assert (reply.change.before["v"], reply.change.after["v"]) == ("0.10", "0.30")
    for key, cause in ((2, "no number"), (3, "all the digits")):
        with pytest.raises(ToolError, match=cause):
            source.send("t.update", {"id": key, "v": {"add": 0.01}})
    assert stored(tmp_path) == [0.3, "n/a", 10**16]


def test_the_overlays_filter_takes_the_new_operators(tmp_path):
    where = {"v": {"starts_with": "a", "not_in": ["ab"]}}
    source = table(tmp_path, "TEXT", ["ab", "ac", "ba", None], tables={"t": {"where": where}})
    assert counts(source, "v") == [("ac", 1)]


def test_a_row_too_large_to_read_can_still_be_deleted(tmp_path):
    source = table(tmp_path, "TEXT", ["x" * 34_000_000, "small"])
    changes = [source.send("t.delete", {"id": key}).change for key in (1, 2)]
    assert [change.key for change in changes] == [{"id": 1}, {"id": 2}]
    assert (changes[1].before, stored(tmp_path)) == ({"id": 2, "v": "small"}, [])
