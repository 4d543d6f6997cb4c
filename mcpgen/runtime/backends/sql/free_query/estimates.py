"""How many rows the database's planner expects a statement to handle."""

from collections import defaultdict
from collections.abc import Callable

from ....common.errors import ToolError
from ....contract.backends.sql import Dialect
from ..session import Rows, Session
from ..statements import Spliced

_COST_OF_A_ROW = 0.01
"""PostgreSQL's `cpu_tuple_cost`, as it is by default."""
_MOST_STEPS = 10_000


def refuse_if_too_large(statement: Spliced, session: Session, limit: int) -> None:
    estimate = _ESTIMATES.get(session.engine.name)
    # The estimate itself is not told, since it comes from all rows, also those out of reach.
    if estimate and estimate(statement, session) > limit:
        raise ToolError(
            "forbidden",
            f"The database expects this query to handle more than {limit:,} rows, so it was not "
            "run. Check that each join has its condition, or filter by a key or a period.",
        )


def _postgres(statement: Spliced, session: Session) -> float:
    """From the cost: a step's `Plan Rows` are those that it gives, not those that it reads."""
    explained = _explained("EXPLAIN (FORMAT JSON) ", statement, session)
    return float(explained.values[0][0][0]["Plan"]["Total Cost"]) / _COST_OF_A_ROW


def _mysql(statement: Spliced, session: Session) -> float:
    """Each step of a join reads its `rows` once for every row that the steps before it keep."""
    explain = "EXPLAIN EXTENDED " if _is_mariadb(session) else "EXPLAIN FORMAT=TRADITIONAL "
    explained = _explained(explain, statement, session)
    handled: defaultdict[object, float] = defaultdict(float)
    kept: dict[object, float] = {}
    repeated = set()
    steps = [dict(zip(explained.names, values, strict=True)) for values in explained.values]
    hashes = any("hash join" in (step["Extra"] or "") for step in steps)
    hashes_by_equality = hashes and not _joins_all_pairs(statement, session)
    for step in steps:
        select, rows = step["id"], max(float(step["rows"] or 1), 1)
        earlier, share = kept.get(select, 1), float(step["filtered"] or 100) / 100
        if hashes_by_equality and "hash join" in (step["Extra"] or ""):
            # It reads the table once. The plan does not say how many pairs will match.
            handled[select] += earlier + rows
            kept[select] = max(earlier, rows)
        else:
            handled[select] += earlier * rows
            kept[select] = earlier * max(rows * share, 1)
        if step["select_type"].startswith(("DEPENDENT", "UNCACHEABLE")):
            repeated.add(select)
    # The plan does not say which SELECT a dependent one belongs to, so the largest is taken.
    outer = max((rows for select, rows in kept.items() if select not in repeated), default=1)
    return sum(rows * (outer if select in repeated else 1) for select, rows in handled.items())


def _joins_all_pairs(statement: Spliced, session: Session) -> bool:
    """MySQL also calls a join without an equality a hash join. Only its tree tells them apart."""
    return "(no condition)" in _explained("EXPLAIN FORMAT=TREE ", statement, session).values[0][0]


def _explained(explain: str, statement: Spliced, session: Session) -> Rows:
    rows = session.select(Spliced([explain, *statement.parts]), _MOST_STEPS)
    session.close_cursors()  # Its notes are no warnings about the query's result.
    return rows


def _is_mariadb(session: Session) -> bool:
    return "MariaDB" in session.connection.server_version


_ESTIMATES: dict[Dialect, Callable[[Spliced, Session], float]] = {
    "postgres": _postgres,
    "mysql": _mysql,
}
