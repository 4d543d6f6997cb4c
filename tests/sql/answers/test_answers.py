"""Totals, filters and guarded changes, against what plain SQL says in each database."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.sql.answers.ledger import ACCOUNTS, ORDERS, PHONE, served
from tests.sql.programs import only, pytest_generate_tests  # noqa: F401
from tests.support.serving import wait_until

EAST = "FROM orders WHERE region = 'east'"
WAITING = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'",
    "mysql": "SELECT id FROM information_schema.processlist "
    "WHERE user = 'app' AND info LIKE '%account%'",
}


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    with served(request.param, tmp_path_factory.mktemp(request.param)) as session:
        yield session


@pytest.fixture
def accounts(shop):
    """Puts the accounts back, and gives a reader of one column."""
    shop.database.run(ACCOUNTS)
    return lambda column: [
        value for (value,) in shop.database.run(f"SELECT {column} FROM account ORDER BY id")
    ]


def all_rows(shop, tool, arguments):
    return [row for page in shop.pages(tool, arguments) for row in page["data"]]


def money(value):
    return None if value is None else f"{Decimal(str(value)):.2f}"


def test_totals_without_groups_are_one_object(shop):
    assert shop.data("orders_count") == shop.data("orders_count", {"limit": 3}) == {"count": 54}
    totals = [Decimal(row[2]) for row in ORDERS if row[2] and row[-1] == "east"]
    ((qty, mean, weight),) = shop.database.run(f"SELECT sum(qty), avg(qty), sum(weight) {EAST}")
    numbers = ["total", "qty", "weight"]
    asked = {"sum": numbers, "avg": numbers, "min": ["placed", "total"], "max": ["due", "city"]}
    assert shop.data("orders_count", asked) == {
        "count": 54,
        "sum_total": str(sum(totals)),
        "sum_qty": int(qty),
        "sum_weight": weight,
        "avg_total": f"{sum(totals) / len(totals):.8f}".rstrip("0"),
        "avg_qty": pytest.approx(float(mean), abs=1e-4),
        "avg_weight": pytest.approx(weight / 54),
        "min_placed": "2025-01-25T23:59:59",
        "min_total": "0.10",
        "max_due": "2026-02-18",
        "max_city": "上海",
    }
    nothing = {"where": {"id": 0}, "sum": ["total"], "avg": ["total"], "max": ["placed"]}
    assert list(shop.data("orders_count", nothing).values()) == [0, None, None, None]
    assert shop.data("orders_count", nothing | {"group_by": ["city"]}) == []


@pytest.mark.parametrize(("period", "length"), [("year", 4), ("month", 7), ("day", 10)])
def test_groups_follow_by_more_and_equal_plain_sql(shop, period, length):
    part = f"substr(CAST(placed AS CHAR(30)), 1, {length})"
    sql = f"SELECT paid, {part}, count(*), sum(total) {EAST} GROUP BY 1, 2 ORDER BY 1, 2"
    asked = {"group_by": ["paid", f"placed:{period}"], "sum": ["total"]}
    assert all_rows(shop, "orders_count", asked) == [
        {"paid": bool(paid), f"placed_{period}": date, "count": n, "sum_total": money(total)}
        for paid, date, n, total in shop.database.run(sql)
    ]


@pytest.mark.parametrize(
    ("order_by", "sql"),
    [
        (["-sum_total"], "round(sum(total), 2) DESC"),
        (["avg_total"], "avg(total)"),
        ("count desc, -max_qty", "count(*) DESC, max(qty) DESC"),
        (["-city"], "city DESC"),
    ],
)
def test_groups_sort_before_the_limit(shop, order_by, sql):
    asked = {"group_by": ["city"], "sum": ["total"], "avg": ["total"], "max": ["qty"], "limit": 3}
    result = shop.call("orders_count", asked | {"order_by": order_by})
    expected = shop.database.run(f"SELECT city {EAST} GROUP BY city ORDER BY {sql}, city LIMIT 3")
    assert [(row["city"],) for row in result.pop("data")] == expected
    assert result == {}


def test_groups_beyond_max_rows_say_that_they_are_cut(shop):
    pages = shop.pages("orders_count", {"group_by": ["id"]})
    assert sum(len(page["data"]) for page in pages) == 30
    assert "more exist" in pages[0]["warnings"][0] and "more exist" in pages[-1]["incomplete"]


@pytest.mark.parametrize(
    ("where", "sql"),
    [
        (
            {"any_of": [{"city": "Lyon"}, {"qty": {"gt": 3}, "paid": True}]},
            "city = 'Lyon' OR qty > 3 AND paid",
        ),
        (
            {"cap": 1, "any_of": [{"any_of": [{"qty": None}]}, {"qty": "5"}]},
            "cap = 1 AND (qty IS NULL OR qty = 5)",
        ),
        ({"any_of": [{"region": "west"}, {"id": 1}]}, "id = 1"),
        ({"any_of": [{}, {"id": 1}]}, "id > 0"),
        ({"city": {"not_in": ["Lyon", "上海"]}}, "city NOT IN ('Lyon', '上海')"),
        ({"qty": {"not_in": [1, None]}}, "qty <> 1"),
        ({"qty": {"not_in": [None]}}, "qty IS NOT NULL"),
        ({"qty": {"not_in": []}}, "id > 0"),
        ({"due": {"not_in": ["2026-02-10"]}}, "due <> '2026-02-10'"),
        ({"city": {"starts_with": "l"}}, "city IN ('Lyon', 'Lille')"),
        ({"city": {"starts_with": "50%_"}}, "city = '50%_off'"),
        ({"any_of": [{"city": {"starts_with": text}} for text in "%_海y上"]}, "city = '上海'"),
        ({"qty": {"gt": {"column": "cap"}}}, "qty > cap"),
        ({"id": {"eq": {"column": "id"}}}, "id > 0"),
        ({"total": {"lte": {"column": "qty"}}}, "total <= qty"),
        ({"placed": {"gt": {"column": "due"}}}, "placed > due"),
    ],
)
def test_filters_equal_plain_sql(shop, where, sql):
    expected = shop.database.run(f"SELECT id {EAST} AND ({sql}) ORDER BY id")
    rows = all_rows(shop, "orders_list", {"where": where, "fields": ["id"]})
    assert expected and [(row["id"],) for row in rows] == expected
    assert shop.data("orders_count", {"where": where}) == {"count": len(expected)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"group_by": ["placed:week"]}, "no period"),
        ({"group_by": ["city:month"]}, "Only dates"),
        ({"sum": ["city"]}, "work on numbers"),
        ({"max": ["paid"]}, "works on numbers, text and times"),
        ({"group_by": ["city"], "order_by": ["total"]}, "only city, count"),
        ({"where": {"any_of": []}}, "one or more"),
        ({"where": {"any_of": [{"any_of": [3]}]}}, "one or more"),
        ({"where": {"any_of": [{"id": 1}] * 101}}, "at most 100"),
        ({"where": {"any_of": [{"id": [1]}]}}, "whole number"),
        ({"where": {"qty": {"starts_with": "1"}}}, "works on text"),
        ({"where": {"qty": {"in": {"column": "cap"}}}}, "another column"),
        ({"where": {"qty": {"gt": {"column": "city"}}}}, "different kinds"),
    ],
)
def test_a_wrong_question_is_told_why(shop, arguments, cause):
    error = shop.error("orders_count", arguments)
    assert error["code"] == "invalid_arguments" and cause in error["message"]


@pytest.mark.parametrize("name", ["pin", "salary"])
def test_a_concealed_column_takes_no_part(shop, accounts, name):
    wheres = [
        {"qty": {"lt": {"column": name}}},
        {"any_of": [{name: {"eq": {"column": "id"}}}]},
        {"any_of": [{name: 1001}, {name.upper(): 1002}]},
        *({"any_of": [{name: {op: "1"}}]} for op in ("gt", "not_in", "starts_with")),
    ]
    calls = [("orders_count", {key: [name]}) for key in ("group_by", "sum", "avg", "min", "max")]
    calls += [("orders_count", {"group_by": ["city"], "order_by": [name]})]
    calls += [("orders_count", {"where": where}) for where in wheres]
    calls += [("account_update", {"id": 1, "stock": 1, "expect": {name: {"gt": 0}}})]
    calls += [("account_update", {"id": 1, name: {"add": 1}})]
    assert {shop.error(*call)["code"] for call in calls} <= {"invalid_arguments", "forbidden"}
    assert accounts("stock")[0] == 10


def test_a_lookup_matches_one_value_in_any_of(shop):
    where = {"any_of": [{"salary": 1001}, {"id": 2}]}
    assert shop.data("orders_count", {"where": where}) == {"count": 2}


def test_arithmetic_does_not_undo_a_pattern(shop, accounts):
    pair = {"where": {"id": {"lt": 3}}}
    for function in ("sum", "avg"):
        assert shop.error("orders_count", pair | {function: ["contact"]})["code"] == "forbidden"
    shown = shop.data("orders_count", pair | {"group_by": ["contact"], "max": ["contact"]})
    assert len(shown) == 2 and str(PHONE) not in str(shown)
    change = {"contact": {"add": -13_000_000_000}}
    assert shop.error("account_update", {"id": 1} | change)["code"] == "forbidden"
    assert accounts("contact")[0] == PHONE


def test_a_real_column_wins_over_a_new_name(shop):
    assert shop.data("odd_count", {"where": {"any_of": 5}}) == {"count": 1}
    assert shop.data("odd_count", {"group_by": ["count"]}) == [{"count": 9, "count_2": 2}]
    assert shop.data("odd_update", {"id": 1, "expect": {"add": 2}})["expect"] == 7


def test_expect_guards_an_update(shop, accounts):
    change = {"id": 1, "state": "closed", "expect": {"state": "open", "stock": {"gte": 10}}}
    assert shop.data("account_update", change)["state"] == "closed"
    error = shop.error("account_update", change | {"state": "lost"})
    assert error["code"] == "conflict" and "Nothing changed" in error["message"]
    assert shop.error("account_update", change | {"id": 3})["code"] == "not_found"
    alone = {"id": 2, "expect": {"state": "open"}}
    assert shop.error("account_update", alone)["code"] == "invalid_arguments"
    assert shop.data("account_update", alone | {"state": "open"})["state"] == "open"
    assert accounts("state") == ["closed", "open", "open"]


def test_add_is_exact(shop, accounts):
    row = shop.data("account_update", {"id": 1, "balance": {"add": 0.2}, "stock": {"add": "-3"}})
    assert (row["balance"], row["stock"]) == ("0.30", 7)
    for wrong in (
        {"id": 1, "balance": {"add": 0.001}},
        {"id": 1, "stock": {"add": 1, "times": 2}},
        {"id": 1, "stock": {}},
        {"id": 1, "stock": {"add": 2**63 - 1}},
        {"id": 2, "stock": {"add": 1}},
    ):
        assert shop.error("account_update", wrong)["code"] in (
            "invalid_arguments",
            "upstream_error",
        )
    assert accounts("stock") == [7, None, 1]


def test_callers_at_once_never_take_more_than_there_is(shop, accounts):
    take = {"id": 1, "stock": {"add": -3}, "expect": {"stock": {"gte": 3}}}
    results = shop.parallel([("account_update", take)] * 8)
    assert sorted(each["data"]["stock"] for each in results if "data" in each) == [1, 4, 7]
    assert [each["error"]["code"] for each in results if "error" in each] == ["conflict"] * 5
    assert accounts("stock")[0] == 1


@only("postgres", "mysql")
def test_expect_sees_what_another_writer_commits_meanwhile(shop, accounts):
    change = {"id": 1, "state": "paid", "expect": {"state": "open"}}
    with ThreadPoolExecutor(1) as pool, shop.database.connect() as other:
        other.cursor().execute("BEGIN")
        other.cursor().execute("UPDATE account SET state = 'void' WHERE id = 1")
        waiting = pool.submit(shop.error, "account_update", change)
        wait_until(lambda: shop.database.run(WAITING[shop.dialect]))
        other.cursor().execute("COMMIT")
        assert waiting.result()["code"] == "conflict"
    assert accounts("state")[0] == "void"


@only("mysql")
def test_expect_holds_without_row_locks(shop):
    shop.database.run("INSERT INTO old_stock VALUES (1, 10)")
    take = {"id": 1, "qty": {"add": -3}, "expect": {"qty": {"gte": 3}}}
    results = shop.parallel([("old_stock_update", take)] * 8)
    assert [each["error"]["code"] for each in results if "error" in each] == ["conflict"] * 5
    assert shop.database.run("SELECT qty FROM old_stock") == [(1,)]


def test_steps_take_effect_together(shop, accounts):
    assert shop.data("transfer", {"source": 2, "target": 3, "amount": 12.5}) == {
        "step_1": {"rows_affected": 1},
        "step_2": {"rows_affected": 1},
        "step_3": [{"balance": "37.50", "pay": "[masked]"}],
    }
    assert list(map(money, accounts("balance"))) == ["0.10", "37.50", "62.50"]
    preview = shop.dry_run("transfer", {"source": 2, "target": 3, "amount": 1})["data"]
    assert str(preview).count("UPDATE account") == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "said"),
    [
        ("transfer", {"source": 2, "target": 3, "amount": 51}, "conflict", "Step 1"),
        ("transfer", {"source": 2, "target": 9, "amount": 1}, "conflict", "Step 2"),
        ("close_and_copy", {"id": 2}, "conflict", "reached 2"),
        ("close_and_copy", {"id": 3}, "upstream_error", "refused"),
    ],
)
def test_a_failed_step_undoes_those_before(shop, accounts, tool, arguments, code, said):
    error = shop.error(tool, arguments)
    assert error["code"] == code and said in error["message"]
    assert list(map(money, accounts("balance"))) == ["0.10", "50.00", "50.00"]
    assert accounts("state") == ["open"] * 3


@only("mysql")
def test_out_parameters_are_keys_of_the_result(shop):
    sql = "SELECT sum(total), count(*) FROM orders WHERE city = 'Lille'"
    ((total, count),) = shop.database.run(sql)
    assert shop.data("city_total", {"city": "Lille", "n": 100}) == {
        "result_1": [{"city": "Lille"}],
        "amount": money(total),
        "latest": "2026-02-18",
        "n": 100 + count,
    }
    assert shop.data("city_total", {"city": "Lille"})["n"] is None
    assert "100" in str(shop.dry_run("city_total", {"city": "Lille", "n": 100})["data"])
