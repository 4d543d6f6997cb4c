"""A SQLite column whose times were written in several units."""

import datetime
import sqlite3
from contextlib import closing

import pytest

from tests.support import build, serve


def seconds(year: int, day: int = 40) -> int:
    return ((datetime.date(year, 1, 1) - datetime.date(1970, 1, 1)).days + day) * 86_400


def milliseconds(year: int, day: int = 40) -> int:
    return seconds(year, day) * 1000


def text(year: int, day: int = 40) -> str:
    return f"{datetime.date(year, 1, 1) + datetime.timedelta(day)} 00:00:00"


def julian(year: int, day: int = 40) -> float:
    return seconds(year, day) / 86_400 + 2_440_587.5


def many(form, year):
    """More than the newest values from which a column's form is first judged."""
    return [(form, year, day) for day in range(120)]


# In the order of writing, each a form and a time.
COLUMNS = {
    "earlier": [(seconds, 1997), (milliseconds, 1996), (text, 1998), (milliseconds, 1994)],
    "one_earlier": [(seconds, 2024), (milliseconds, 2023), (seconds, 1999), (milliseconds, 2025)],
    "behind_text": [(seconds, 2025), (milliseconds, 1994), *many(milliseconds, 2023), (text, 2024)],
    "behind_earlier": [(seconds, 2025), *many(milliseconds, 1994), *many(milliseconds, 2023)],
    "days": [(julian, 2024), *many(seconds, 1994)],
    "births": [
        *((milliseconds, year) for year in range(1950, 2010)),
        *((milliseconds, 1970, day) for day in (15, 20)),
    ],
    "open_ended": [(seconds, 2024), (seconds, 9999, 364), (seconds, 1994), (seconds, 2025)],
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    with closing(sqlite3.connect(folder / "times.db")) as database, database:
        for name, values in COLUMNS.items():
            database.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, v DATETIME)")
            rows = [(index, form(*time)) for index, (form, *time) in enumerate(values)]
            database.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)
    overlay = {"name": "times", "prefix": "", "sources": {"times": {"sql": "times.db"}}}
    with serve(build(folder, overlay)) as session:
        yield session


@pytest.mark.parametrize("name", COLUMNS)
def test_times_sort_and_compare_by_their_moment(session, name):
    moments = [seconds(*time) for _, *time in COLUMNS[name]]
    ids = sorted(range(len(moments)), key=moments.__getitem__)
    for order, expected in (("v", ids), ("-v", ids[::-1])):
        rows = session.data(f"{name}_list", {"order_by": order})
        assert [row["id"] for row in rows] == expected[:20]
    count = session.data(f"{name}_count", {"where": {"v": {"gte": "1995-01-01T00:00:00"}}})
    assert count == {"count": sum(moment >= seconds(1995, 0) for moment in moments)}


@pytest.mark.parametrize(("name", "said"), [("earlier", "from its size"), ("births", "all its")])
def test_a_unit_that_is_in_doubt_is_warned_of(session, name, said):
    result = session.call(f"{name}_list", {"order_by": "v"})
    assert said in str(result).lower()
