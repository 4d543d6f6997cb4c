"""Totals on which the databases' own SQL would disagree."""

from contextlib import ExitStack

import pytest

from tests.sql.direct import Direct
from tests.sql.programs import DIALECTS, pytest_generate_tests  # noqa: F401
from tests.support import databases, write_files

DDL = "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(9, 2), weight REAL);"
ROWS = "INSERT INTO t VALUES (1, 10.50, 16777216), (2, 9.00, 1), (3, NULL, 0.5);"


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("totals")
    with ExitStack() as stack:
        if request.param == "sqlite":
            write_files(folder, {"rows.sql": ROWS})
            options = {"seed": "rows.sql"}
        else:
            database = stack.enter_context(getattr(databases, request.param)())
            database.run(DDL + ROWS)
            options = {"url": database.url}
        yield Direct(folder, DDL, dialect=DIALECTS[request.param], **options)


@pytest.mark.parametrize("function", ["sum", "avg", "min", "max"])
def test_a_group_with_no_total_comes_last(shop, function):
    for sign, expected in (("-", [1, 2, 3]), ("", [2, 1, 3])):
        arguments = {function: ["price"], "order_by": [f"{sign}{function}_price"]}
        groups = shop.send("t.count", {"group_by": ["id"], **arguments}).data
        assert [group["id"] for group in groups] == expected


def test_a_sum_of_small_floats_keeps_its_digits(shop):
    assert shop.send("t.count", {"sum": ["weight"]}).data["sum_weight"] == 16777217.5
