"""`SELECT id, name ... GROUP BY id`, which a database allows where `id` is the primary key.

It cannot know the key of the subquery that takes a table's place. So the columns that the key
determines are added to GROUP BY, which leaves the groups as they were.
"""

from collections.abc import Mapping

from sqlglot import exp

from ....contract.backends.sql import Column, Relation
from ..plans import Context


def group_by_whole_rows(tree: exp.Expr, keys: Mapping[int, str], context: Context) -> None:
    """`keys` has the catalog's key for the `id` of each node that names a table."""
    for select in tree.find_all(exp.Select):
        group = select.args.get("group")
        if not group or any(group.args.get(each) for each in ("rollup", "cube", "grouping_sets")):
            continue
        own = [node for node in select.find_all(exp.Table) if node.parent_select is select]
        tables = [(t, keys[id(t)]) for t in own if id(t) in keys and not t.alias_column_names]
        relations = [context.catalog[key] for _, key in tables]
        grouped = [_meant(item, select, relations) for item in group.expressions]
        for node, key in tables:
            if _holds_key(grouped, node.alias_or_name, key, context):
                alias = node.args["alias"].this if node.alias else node.this
                for column in _used(select, node.alias_or_name, context.catalog[key]):
                    name = str(context.engine.identifier(column.name, column.exact))
                    named = exp.to_identifier(name, quoted=True)
                    group.append("expressions", exp.Column(this=named, table=alias.copy()))


def _meant(item: exp.Expr, select: exp.Select, relations: list[Relation]) -> exp.Expr:
    """What a position or a result column's name stands for."""
    selected = select.expressions
    if item.is_int and not select.is_star and 0 < int(item.to_py()) <= len(selected):
        return selected[int(item.to_py()) - 1].unalias()  # type: ignore[no-any-return]
    is_bare = isinstance(item, exp.Column) and not item.table
    if is_bare and not any(relation.find(item.name) for relation in relations):
        named = (each for each in selected if each.alias.casefold() == item.name.casefold())
        return next(named, item).unalias()
    return item


def fixed_columns(key: str, context: Context) -> set[str]:
    """Those that have one value in all the rows that the caller reaches."""
    conditions, _ = context.rows_of(key)
    return {column.name for column, op, _ in conditions if op == "eq" and not column.nullable}


def _holds_key(grouped: list[exp.Expr], alias: str, key: str, context: Context) -> bool:
    """A filter may fix a part of the key."""
    table, known = context.catalog[key], fixed_columns(key, context)
    named = {
        column.name
        for item in grouped
        if isinstance(item, exp.Column)
        and item.table.casefold() in ("", alias.casefold())
        and (column := table.find(item.name))
        and not column.hidden
    }
    return not named.isdisjoint(table.key) and (named | known).issuperset(table.key)


def _used(select: exp.Select, alias: str, table: Relation) -> list[Column]:
    """Those that the SELECT may mean, and that can be grouped."""
    names = {
        column.name.casefold()
        for column in select.find_all(exp.Column)
        if column.table.casefold() in ("", alias.casefold())
    }
    takes_all = "*" in names or any(isinstance(each, exp.Star) for each in select.expressions)
    return [
        column
        for column in table.visible
        if (takes_all or column.name.casefold() in names)
        and (column.kind not in ("json", "opaque") or column.type == "jsonb")
    ]
