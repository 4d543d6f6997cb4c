"""Which table columns each column of a query's result is made from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlglot import exp
from sqlglot.errors import OptimizeError

from ...contract.backends.sql import Catalog, Column, find_table, tables_named

Origin = tuple[str, str]
"""A table's key and a column's name. The key is empty for a table that the catalog lacks."""


@dataclass(frozen=True)
class Output:
    name: str
    """Empty where the database makes one up; `*` for the columns of an unknown table."""
    exact: bool = False
    origins: frozenset[Origin] = frozenset()
    column: Column | None = None
    """The table column, if its values pass through unchanged."""


# Nested CTEs can double the work at each level.
_MOST_STEPS = 100_000
_ANY = Output("*")
_Sources = list[tuple[str, list[Output]]]
_Ctes = dict[str, list[Output]]


def outputs(statement: exp.Expr, catalog: Catalog) -> list[Output]:
    """Raises a SqlglotError if the statement is too complex to follow."""
    return _Tracer(catalog).query(statement, {}, [])


class _Tracer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._steps = 0

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise OptimizeError("the query is too complex to follow")

    def query(self, node: exp.Expr, ctes: _Ctes, outer: _Sources) -> list[Output]:
        self._count(1)
        ctes = dict(ctes)
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            # A recursive one may move a value to another column on each round.
            name = cte.alias.casefold()
            recursive = any(t.name.casefold() == name for t in cte.this.find_all(exp.Table))
            found = _renamed(self.query(cte.this, ctes, outer), cte)
            for _ in range(len(found) if recursive else 0):
                again = _renamed(self.query(cte.this, {**ctes, name: found}, outer), cte)
                found, earlier = _merged(found, again), found
                if found == earlier:
                    break
            ctes[name] = found
        if isinstance(node, exp.SetOperation):
            left, right = (self.query(side, ctes, outer) for side in (node.this, node.expression))
            return _merged(left, right)
        if isinstance(node, exp.Subquery | exp.Paren):
            return self.query(node.this, ctes, outer)
        sources: _Sources = []
        if isinstance(node, exp.Select):
            selected = node.expressions
        elif returning := node.args.get("returning"):
            selected = returning.expressions
            self._add(node.this.find(exp.Table), sources, ctes, outer)
        else:
            is_rows = isinstance(node, exp.Values)
            return [Output("*", origins=self._origins(node, outer, ctes))] if is_rows else [_ANY]
        for clause in (node.args.get("from_"), *(node.args.get("joins") or ())):
            if clause:
                self._add(clause.this, sources, ctes, outer)
        result: list[Output] = []
        for item in selected:
            result += (found := self._selected(item, sources, ctes, outer))
            self._count(len(found))
        return result

    def _add(self, node: exp.Expr, sources: _Sources, ctes: _Ctes, outer: _Sources) -> None:
        inner = node.this
        if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):
            self._add(inner, sources, ctes, outer)  # Joins in parentheses.
        elif isinstance(node, exp.Subquery) and not node.alias and inner.args.get("joins"):
            if isinstance(inner, exp.Select):
                sources.append(("", self.query(inner, ctes, outer)))
            else:
                self._add(inner, sources, ctes, outer)
        else:
            if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier):
                found = self._table(node, ctes)
            elif isinstance(inner, exp.Query):
                found = self.query(inner, ctes, sources + outer)
            else:
                found = [Output("*", origins=self._origins(node, sources + outer, ctes))]
            sources.append((node.alias_or_name.casefold(), _renamed(found, node)))
        for pivot in node.args.get("pivots") or ():
            made = Output("*", origins=self._origins(pivot, sources, ctes))
            sources.append(("", [made]))
        for join in node.args.get("joins") or ():
            self._add(join.this, sources, ctes, outer)

    def _table(self, node: exp.Table, ctes: _Ctes) -> list[Output]:
        if not node.db and node.name.casefold() in ctes:
            return ctes[node.name.casefold()]
        key = find_table(self._catalog, node.name, node.db)
        # Where the schema is in doubt, it may be any table of that name.
        found = [
            Output(column.name, column.exact, frozenset({(each, column.name)}), column)
            for each in ([key] if key else tables_named(self._catalog, node.name))
            for column in self._catalog[each].columns
        ]
        return found if key else [*(replace(output, column=None) for output in found), _ANY]

    def _selected(
        self, item: exp.Expr, sources: _Sources, ctes: _Ctes, outer: _Sources
    ) -> list[Output]:
        if isinstance(item, exp.Star):
            return [output for _, found in sources for output in found]
        if isinstance(item, exp.Column) and item.is_star:
            return _resolved(item, sources)
        value = item.unalias().unnest()
        matches = _resolved(value, sources + outer) if isinstance(value, exp.Column) else []
        plain = matches[0].column if matches and matches[0].name == _spelt(value, matches) else None
        label = item.args.get("alias") if isinstance(item, exp.Alias) else None
        if label is None and isinstance(value, exp.Column):
            label = value.this
        return [
            Output(
                label.name if label else "",
                bool(label and label.args.get("quoted")),
                self._origins(value, sources + outer, ctes),
                plain,
            )
        ]

    def _origins(self, value: exp.Expr, sources: _Sources, ctes: _Ctes) -> frozenset[Origin]:
        found: list[Output] = []
        for node in value.walk(prune=lambda node: isinstance(node, exp.Select | exp.Count)):
            if isinstance(node, exp.Select):
                found += self.query(node, ctes, sources)
            elif isinstance(node, exp.Column):
                found += _resolved(node, sources)
            elif isinstance(node, exp.Star) and not isinstance(node.parent, exp.Column):
                found += [output for _, outputs in sources for output in outputs]
            elif isinstance(node, exp.Identifier) and not isinstance(node.parent, exp.Column):
                # sqlglot leaves columns so in UNPIVOT, and in `(SELECT ... FOR XML).value()`.
                name = node.name.casefold()
                found += [o for _, outputs in sources for o in outputs if o.name.casefold() == name]
        return all_origins(found)


def all_origins(found: Iterable[Output]) -> frozenset[Origin]:
    return frozenset().union(*(output.origins for output in found))


def _spelt(column: exp.Expr, matches: list[Output]) -> str | None:
    """The first match's name, unless the reference is to a whole row."""
    name = matches[0].name
    return name if name.casefold() == column.name.casefold() else None


def _resolved(column: exp.Column, sources: _Sources) -> list[Output]:
    name, qualifier = column.name.casefold(), column.table.casefold()
    named = [source for source in sources if source[0] == qualifier] or sources
    reachable = [output for _, found in named for output in found]
    if column.is_star:
        return reachable
    if matches := [output for output in reachable if output.name.casefold() == name]:
        return matches
    if whole_row := [output for alias, found in sources if alias == name for output in found]:
        return whole_row
    unknown = [output.origins for output in reachable if output.name in ("*", "")]
    return [Output(column.name, origins=frozenset({("", column.name)}).union(*unknown))]


def _renamed(found: list[Output], node: exp.Expr) -> list[Output]:
    names = node.alias_column_names
    if names and any(output.name == "*" for output in found):
        return [Output(name, origins=all_origins(found)) for name in names]
    renamed = [replace(output, name=name) for output, name in zip(found, names, strict=False)]
    return renamed + found[len(names) :]


def _merged(left: list[Output], right: list[Output]) -> list[Output]:
    if len(left) != len(right) or any(output.name == "*" for output in left + right):
        right = [Output("*", origins=all_origins(right))] * len(left)
    return [
        replace(
            one,
            origins=one.origins | other.origins,
            column=one.column if _type(one) == _type(other) else None,
        )
        for one, other in zip(left, right, strict=True)
    ]


def _type(output: Output) -> object:
    return output.column and (output.column.kind, output.column.scale)
