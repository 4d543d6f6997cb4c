"""What a check constraint says about a single column: its values, or its range."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from ....runtime.contract.backends.sql import Dialect, Relation
from ....sources.sql.parsing import parse_sql

_BOUNDS: dict[type, str] = {
    exp.GT: "above",
    exp.GTE: "at least",
    exp.LT: "below",
    exp.LTE: "at most",
}


@dataclass
class Allowed:
    values: list[str] | None = None
    bounds: list[str] = field(default_factory=list)
    """Such as `at least 0`."""


def allowed_by(checks: Iterable[str], table: Relation, dialect: Dialect) -> dict[str, Allowed]:
    """By column. A condition of any other form is passed over."""
    found: dict[str, Allowed] = {}
    for check in checks:
        if (tree := parse_sql(check, dialect)) is None:
            continue
        for condition in _parts(tree, exp.And):
            names = {column.name.casefold() for column in condition.find_all(exp.Column)}
            if len(names) == 1 and (column := table.find(names.pop())):
                _add(condition, found.setdefault(column.name, Allowed()))
    return found


def _add(condition: exp.Expr, allowed: Allowed) -> None:
    choices = [each for each in _parts(condition, exp.Or) if not _is_null_test(each)]
    members = [_members(choice) for choice in choices]
    if members and all(members):
        values = list(dict.fromkeys(value for each in members for value in each))
        earlier = allowed.values
        allowed.values = values if earlier is None else [v for v in earlier if v in values]
    elif len(choices) == 1:
        allowed.bounds += [text for part in _parts(choices[0], exp.And) for text in _bounds(part)]


def _members(choice: exp.Expr) -> list[str]:
    items: list[exp.Expr] = []
    if isinstance(choice, exp.In):
        items = choice.expressions
    elif isinstance(choice, exp.EQ):
        right = choice.expression
        # PostgreSQL stores IN as `= ANY (ARRAY[...])`.
        items = _bare(right.this).expressions if isinstance(right, exp.Any) else [right]
    values = [value for item in items if (value := _constant(item)) is not None]
    return values if values and len(values) == len(items) and _tests_column(choice) else []


def _bounds(condition: exp.Expr) -> list[str]:
    if isinstance(condition, exp.Between):
        limits = [("at least", condition.args["low"]), ("at most", condition.args["high"])]
    elif type(condition) in _BOUNDS:
        limits = [(_BOUNDS[type(condition)], condition.expression)]
    else:
        return []
    found = [(word, _constant(limit)) for word, limit in limits if _tests_column(condition)]
    return [f"{word} {limit}" for word, limit in found if limit is not None]


def _tests_column(condition: exp.Expr) -> bool:
    """PostgreSQL casts a varchar to text. Another cast may change what is compared."""
    left = condition.this.unnest()
    if isinstance(left, exp.Cast) and left.to.is_type("text"):
        left = left.this.unnest()
    return isinstance(left, exp.Column)


def _is_null_test(condition: exp.Expr) -> bool:
    return isinstance(condition, exp.Is) and isinstance(condition.expression, exp.Null)


def _constant(node: exp.Expr) -> str | None:
    node = _bare(node)
    if isinstance(node, exp.Neg) and (number := _constant(node.this)):
        return f"-{number}"
    return node.name if isinstance(node, exp.Literal | exp.National) else None


def _bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Cast | exp.Introducer):
        node = node.expression if isinstance(node, exp.Introducer) else node.this
    return node


def _parts(node: exp.Expr, connector: type[exp.Connector]) -> list[exp.Expr]:
    node = node.unnest()
    if not isinstance(node, connector):
        return [node]
    return [part for each in node.flatten() for part in _parts(each, connector)]
