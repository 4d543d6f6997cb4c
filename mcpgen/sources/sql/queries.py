"""Named queries: their arguments, their risk and what their results may show."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import asdict
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...config.sql import QueryConfig, QueryParam
from ...diagnostics import Location, did_you_mean, unusable
from ...model import Operation, RequestCode, RiskGuess
from ...runtime.common.sql.lexing import split_at_placeholders
from ...runtime.common.sql.lineage import outputs
from ...runtime.common.sql.read_only import why_not_read_only
from ...runtime.contract.backends.sql import (
    Catalog,
    Column,
    Dialect,
    Kind,
    QueryBinding,
    QueryParameter,
    QueryStatement,
    QueryStep,
)
from ...runtime.contract.base import RISKS, Schema
from ..context import SourceContext
from .ddl.splitter import Statement, Unclosed, split_script
from .operations import object_schema, value_schema
from .parsing import parse_sql
from .query_names import QueryNames
from .table_rules import is_hidden, is_masked

_KINDS: dict[str, Kind] = {
    "string": "text",
    "integer": "integer",
    "number": "decimal",
    "boolean": "boolean",
    "date": "date",
    "datetime": "zoned",
    "cursor": "opaque",
}
_DESTROYS = ("DELETE", "DROP", "TRUNCATE", "ALTER")
_CALLS = ("CALL", "EXEC", "EXECUTE", "BEGIN", "DECLARE", "DO")
_STEP_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "WITH")


class _Analysed(NamedTuple):
    text: str
    guess: RiskGuess
    found: QueryStatement


def query_operations(
    context: SourceContext, catalog: Catalog, dialect: Dialect, skipped: Collection[str] = ()
) -> list[Operation]:
    operations = []
    for name, query in context.config.queries.items():
        _check_parameters(name, query, context, dialect)
        parts = []
        for number, sql in enumerate(query.statements):
            place = ("steps", number) if query.steps else ()
            at = context.locate("queries", name, *place, "sql")
            if statement := _statement(sql, query, at, context, dialect):
                parts.append(_analysed(statement, query, at, context, catalog, dialect, skipped))
        if len(parts) == len(query.statements):
            operations.append(_operation(name, query, parts))
    return operations


def _check_parameters(
    name: str, query: QueryConfig, context: SourceContext, dialect: Dialect
) -> None:
    def refuse(code: str, message: str, fix: str, *keys: str) -> None:
        context.diagnostics.error(code, message, context.locate("queries", name, *keys), fix)

    if name in ("describe_tables", "free_query") or "." in name:
        refuse("bad-query", f"{name!r} could be mistaken for a generated operation", "rename it")
    used = [each for sql in query.statements for each in split_at_placeholders(sql, dialect)[1::2]]
    for declared, param in query.params.items():
        if declared not in used:
            fix = did_you_mean(declared, used, "use it or remove it")
            refuse("unknown-parameter", f"the SQL has no :{declared}", fix, "params", declared)
        if fault := _out_fault(param, query, dialect):
            refuse("bad-query", *fault, "params", declared)


def _out_fault(param: QueryParam, query: QueryConfig, dialect: Dialect) -> tuple[str, str] | None:
    """A message and its fix."""
    if not (_is_out(param) or param.inout):
        return None
    fix = "end the statement with a SELECT, or pass NULL for a PostgreSQL OUT parameter"
    if query.steps:
        return "`steps` take no OUT parameters", "call the procedure in a query of its own"
    if param.type == "cursor" and dialect != "oracle":
        return "only Oracle takes cursor parameters", fix
    if param.inout and dialect != "mysql":
        return "only MySQL takes `inout`", "remove it; PostgreSQL returns INOUT values by itself"
    if dialect not in ("oracle", "mysql"):
        return "only Oracle and MySQL take OUT parameters", fix
    return None


def _statement(
    sql: str, query: QueryConfig, location: Location, context: SourceContext, dialect: Dialect
) -> Statement | None:
    def refuse(code: str, message: str, fix: str) -> None:
        context.diagnostics.error(code, message, location, fix)

    for placeholder in split_at_placeholders(sql, dialect)[1::2]:
        if placeholder not in query.params:
            fix = did_you_mean(placeholder, query.params, "declare it under `params`")
            refuse("unknown-placeholder", f":{placeholder} is not among `params`", fix)
    try:
        statements = list(split_script(sql, dialect))
    except Unclosed as error:
        refuse("bad-query", str(error), "close it")
        return None
    if dialect == "tsql" and len(statements) > 1 and not query.steps:
        return Statement(sql.strip(), 1, "BEGIN ")  # A batch is SQL Server's only kind of block.
    if len(statements) != 1:
        what = "a step" if query.steps else "a query"
        fix = "make each an entry of `steps`"
        refuse("bad-query", f"{what} is one statement, not {len(statements)}", fix)
        return None
    if query.steps and (verb := _verb(statements[0])) not in _STEP_VERBS:
        fix = f"begin each step with one of {', '.join(_STEP_VERBS)}"
        refuse("bad-query", f"{verb} could end the transaction that the steps share", fix)
    return statements[0]


def _verb(statement: Statement) -> str:
    return statement.head.lstrip("( ").partition(" ")[0]


def _analysed(
    statement: Statement,
    query: QueryConfig,
    location: Location,
    context: SourceContext,
    catalog: Catalog,
    dialect: Dialect,
    skipped: Collection[str],
) -> _Analysed:
    verb = _verb(statement)
    tree = None if verb in _CALLS else parse_query(statement.text, dialect)
    guess = _risk(verb, tree, dialect)
    for code, message, fix in QueryNames(tree, catalog, dialect).missing(skipped) if tree else ():
        context.diagnostics.warn(code, message, location, fix)
    found = QueryStatement(
        columns=_result_columns(location, tree, context, catalog),
        shape="call" if verb in _CALLS else "select" if guess.risk == "read" else "other",
        columns_met=_columns_met(tree, query, catalog) if tree and dialect == "sqlite" else {},
    )
    return _Analysed(statement.text, guess, found)


def _operation(name: str, query: QueryConfig, parts: list[_Analysed]) -> Operation:
    offered = {
        key: param
        for key, param in query.params.items()
        if param.value is None and not _is_out(param)
    }
    required = [
        key
        for key, param in offered.items()
        if (param.default is None if param.required is None else param.required)
    ]
    riskiest = max(parts, key=lambda part: (RISKS.index(part.guess.risk), not part.guess.doubtful))
    params = {key: _parameter(param) for key, param in query.params.items()}
    if query.steps:
        sql, steps = _joined(query, parts)
        binding = QueryBinding(params=params, steps=steps, shape=riskiest.found.shape)
        shown = tuple(f"step_{number}" for number, _ in enumerate(steps, 1))
    else:
        sql, binding = parts[0].text, QueryBinding(params=params, **asdict(parts[0].found))
        shown = tuple(column.name for column in binding.columns if not column.hidden)
    return Operation(
        key=name,
        name=name,
        group="queries",
        summary=query.description or f"Runs the query {name}.",
        guess=riskiest.guess,
        schema=object_schema({key: _schema(param) for key, param in offered.items()}, required),
        request=RequestCode("Query", (sql,)),
        binding=binding,
        reply_fields=shown if shown and not {"", "*"} & set(shown) else None,
    )


def _joined(query: QueryConfig, parts: list[_Analysed]) -> tuple[str, list[QueryStep]]:
    """The SQL that the tool's function shows, and where each step stands in it."""
    sql, steps = "", []
    for step, part in zip(query.steps, parts, strict=True):
        sql += ";\n" if sql else ""
        start, sql = len(sql), sql + part.text.strip()
        found = asdict(part.found)
        steps.append(QueryStep(start=start, end=len(sql), expect_rows=step.expect_rows, **found))
    return sql, steps


def parse_query(sql: str, dialect: Dialect) -> exp.Expr | None:
    parts = split_at_placeholders(sql, dialect)
    # A NULL parses wherever a value may stand. Its comment says which placeholder it was.
    parts[1::2] = [f"(NULL /*{n} {name}*/)" for n, name in enumerate(parts[1::2])]
    tree = parse_sql("".join(parts), dialect)
    return None if isinstance(tree, exp.Command) else tree


def _columns_met(
    tree: exp.Expr, query: QueryConfig, catalog: Catalog
) -> dict[str, tuple[str, str]]:
    names, met = QueryNames(tree, catalog, "sqlite"), {}
    for null in tree.find_all(exp.Null):
        number, _, name = "".join(null.comments or ()).partition(" ")
        param = query.params.get(name)
        if param and _kind(param) != "integer" and (at := names.column_met(null)):
            met[number] = at
    return met


def _risk(verb: str, tree: exp.Expr | None, dialect: Dialect) -> RiskGuess:
    if verb in _DESTROYS or (tree and tree.find(exp.Delete)):
        return RiskGuess("danger", "its SQL can destroy data", raised_by_name=True)
    if tree is None:
        cause = "calls a procedure" if verb in _CALLS else "could not be analysed"
        return RiskGuess("write", f"its SQL {cause}", doubtful=True)
    if tree.find(exp.Insert, exp.Update, exp.Merge):
        return RiskGuess("write", "its SQL changes rows", raised_by_name=True)
    if doubt := why_not_read_only(tree, dialect):
        return RiskGuess("write", f"its SQL {doubt}", doubtful=True)
    return RiskGuess("read", "its SQL only reads")


def _result_columns(
    location: Location, tree: exp.Expr | None, context: SourceContext, catalog: Catalog
) -> list[Column]:
    if tree is None:
        return []
    try:
        traced = outputs(tree, catalog)
    except (SqlglotError, RecursionError):
        message = "the query is too complex to tell which columns its result is made from"
        raise unusable("bad-query", message, location, "simplify it, or split it") from None
    columns = []
    for output in traced:
        source = output.column or Column(name="")
        hidden = is_hidden(output.origins, catalog)
        masked = is_masked(output.origins, catalog, context)
        columns.append(
            Column(
                name=output.name, kind=source.kind, scale=source.scale, hidden=hidden, masked=masked
            )
        )
        if hidden and not any(item.is_star for item in tree.find_all(exp.Select)):
            message = f"{output.name or 'a value'} comes from a hidden column, so it is left out"
            context.diagnostics.warn("hidden-column", message, location, "do not select it")
    return columns


def _is_out(param: QueryParam) -> bool:
    return (param.out and not param.inout) or param.type == "cursor"


def _kind(param: QueryParam) -> Kind:
    return _KINDS[param.items if param.type == "array" else param.type]


def _parameter(param: QueryParam) -> QueryParameter:
    return QueryParameter(
        kind=_kind(param),
        default=param.default,
        value=param.value,
        out=_is_out(param) or param.inout,
    )


def _schema(param: QueryParam) -> Schema:
    limits = param.model_dump(include={"enum", "pattern", "minimum", "maximum"}, exclude_none=True)
    schema = value_schema(_kind(param)) | limits
    if param.type == "array":
        schema = {"type": "array", "items": schema, "minItems": 1, "maxItems": 1000}
    if param.example is not None:
        schema["examples"] = [param.example]
    return schema | param.model_dump(include={"description", "default"}, exclude_none=True)
