"""A named query's `steps`, which take effect together or not at all."""

from ....common.errors import ToolError
from ....contract.backends.sql import QueryBinding, QueryStep
from ....contract.requests import Query
from ....model.reply import Reply
from ..plans import Context, Plan
from ..result_columns import query_reply
from ..rows import together
from ..session import Session
from ..statements import Spliced, script
from .placeholders import bound_statement


def plan_steps(request: Query, binding: QueryBinding, context: Context) -> Plan:
    binds = context.engine.new_binds()
    texts = [request.sql[step.start : step.end] for step in binding.steps]
    statements = [
        bound_statement(Query(text, request.arguments), binding.params, step, context, binds)[0]
        for text, step in zip(texts, binding.steps, strict=True)
    ]

    def run(session: Session) -> Reply:
        replies = {}
        for number, (statement, step) in enumerate(zip(statements, binding.steps, strict=True), 1):
            replies[f"step_{number}"], count = _run_step(statement, step, session, context)
            if step.expect_rows not in (None, count):
                raise _conflict(number, step, count)
        return together(replies)

    return Plan(
        engine=context.engine,
        statement=script(statements),
        run=run,
        read_only=context.call.risk == "read",
        may_keep_locks=binding.shape != "select",
    )


def _run_step(
    statement: Spliced, step: QueryStep, session: Session, context: Context
) -> tuple[Reply, int | None]:
    """With the number of rows that it returned or changed; None if there are too many to fetch."""
    engine, limit = context.engine, context.options.max_rows
    if step.shape == "select":
        sets = [session.select(statement, limit, stream=True)]
    else:
        cursor = session.execute(statement, suffix=engine.row_count_query)
        changed = cursor.rowcount
        sets = [session.fetch(each, limit) for each in engine.result_sets(cursor)]
        if engine.row_count_query:
            changed = sets.pop().values[0][0]
        if not sets:
            changed = engine.changed_rows(session.connection, cursor) if changed < 0 else changed
            return Reply({"rows_affected": changed}), changed
    rows = sets[-1]
    return query_reply(rows, step.columns, context), None if rows.cut else len(rows.values)


def _conflict(number: int, step: QueryStep, count: int | None) -> ToolError:
    found = "too many" if count is None else count
    message = f"Step {number} must reach {step.expect_rows} row(s), and reached {found}."
    return ToolError("conflict", f"{message} Check the arguments against the present rows.")
