"""SQL that a model wrote. Its text is checked once, and row filters are added to each call."""

import sqlalchemy as sa

from ....model.reply import Reply
from ..plans import Context, OneSelect, Plan
from ..result_columns import query_reply
from ..session import Rows, Select, Session
from ..statements import Binds, Parts, Spliced
from ..tables.access import TableAccess
from .estimates import refuse_if_too_large
from .grouping import fixed_columns
from .rewriting import Reference, Rewritten, rewrite

_LONGEST_KEPT = 8192


def plan_free_query(sql: str, context: Context) -> Plan:
    rewritten, options = known(sql, context) or _rewritten(sql, context), context.options
    parts: Parts = []
    binds = context.engine.new_binds()
    for piece in rewritten.pieces:
        parts += [piece] if isinstance(piece, str) else _subquery(piece, context, binds)
    statement = Spliced(parts)

    def reply_with(rows: Rows) -> Reply:
        return query_reply(rows, rewritten.expected, context)

    select = OneSelect(Select(statement, options.max_rows, stream=True), reply_with)

    def estimate_first(session: Session) -> Reply:
        refuse_if_too_large(statement, session, options.max_examined_rows or 0)
        return select(session)

    return Plan(
        engine=context.engine,
        statement=statement,
        run=estimate_first if options.max_examined_rows else select,
        read_only=True,
        model_written=True,
        only_selects=True,
        runs_no_routine=not any(context.catalog[key].view for key in rewritten.fixed),
    )


def known(sql: str, context: Context) -> Rewritten | None:
    kept: Rewritten | None = context.kept.free_queries.get(sql)
    # Callers with the same roles may differ in their claims, and so in the filters that apply.
    fits = kept and all(fixed_columns(key, context) == names for key, names in kept.fixed.items())
    return kept if fits else None


def _rewritten(sql: str, context: Context) -> Rewritten:
    rewritten = rewrite(sql, context)
    if len(sql) <= _LONGEST_KEPT:
        context.kept.free_queries.keep(sql, rewritten)
    return rewritten


def _subquery(reference: Reference, context: Context, binds: Binds) -> Parts:
    access = TableAccess(reference.key, context, binds)
    body = access.terms.subquery_body
    if not (conditions := access.row_filter()):
        return ["(SELECT ", body, ")"]
    # Were the model's conditions tried on other rows first, their errors could quote those rows.
    opening, closing = context.engine.no_pushdown
    return [f"(SELECT {opening}", body, " WHERE ", sa.and_(*conditions), f"{closing})"]
