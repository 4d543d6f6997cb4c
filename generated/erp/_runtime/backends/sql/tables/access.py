"""One table in one call: its columns as expressions, and the conditions on its rows."""

from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import checked, invalid
from ....contract.backends.sql import OPERATORS, Column, spelling, suggestion
from ..expressions.fields import Field
from ..plans import Context
from ..statements import Binds, Expression, Refilled

_MAX_LIST = 1000  # Oracle's limit.


class TableAccess:
    def __init__(self, key: str, context: Context, binds: Binds | None = None) -> None:
        self.key = key
        self.context = context
        self.engine = context.engine
        self.relation = context.catalog[key]
        self.binds = binds or self.engine.new_binds()
        self.terms = context.terms_of(key)
        self.table = self.terms.table
        self._filter, self._alternatives = context.rows_of(key)

    def __getitem__(self, column: Column) -> sa.ColumnClause[Any]:
        return self.terms.columns[column.name]

    def field(self, column: Column) -> Field:
        return self.engine.field_class(column)(
            column=column,
            stored=self[column],
            relation=self.relation,
            catalog=self.context.catalog,
            engine=self.engine,
            binds=self.binds,
            warnings=self.context.warnings,
            connection=self.context.ask_for_connection,
        )

    def select(self, columns: Iterable[Column], *extra: Expression) -> sa.Select[Any]:
        return self.terms.select(columns, *extra)

    def column(self, name: str, among: Iterable[Column], use: str) -> Column:
        """A hidden column gets the same answer as one that does not exist."""
        allowed = {column.name: column for column in among}
        if found := spelling(name, allowed):
            return allowed[found]
        raise invalid(f"{self.key} has no column {name!r} to {use}.{suggestion(name, allowed)}")

    @property
    def fixed_values(self) -> dict[str, Any]:
        """What the overlay's filter says of every row."""
        return {column.name: operand for column, op, operand in self._filter if op == "eq"}

    @property
    def filters_beyond_fixed_values(self) -> bool:
        """Whether a row that has those values may still lie outside the filter."""
        return bool(self._alternatives) or any(op != "eq" for _, op, _ in self._filter)

    def row_filter(self) -> list[Expression]:
        """The overlay's conditions."""
        try:
            either = [sa.and_(*starmap(self.condition, one)) for one in self._alternatives]
            return [*starmap(self.condition, self._filter), *([sa.or_(*either)] if either else [])]
        except ToolError:
            message = f"The row filter on {self.key} has a value that its column cannot hold."
            raise ToolError("forbidden", f"{message} Tell the user; do not try again.") from None

    def one_row(self, values: Mapping[str, Any]) -> list[Expression]:
        """The row with this key. The overlay's filter may supply a part of the key."""
        fixed = self.fixed_values
        keys = [column for column in self.terms.key_columns if column.name not in fixed]
        return self.row_filter() + [self.condition(c, "eq", values[c.name]) for c in keys]

    def select_by_key(self, values: Mapping[str, Any]) -> sa.ClauseElement:
        """Every engine binds an integer as it is, so a statement that has only those is kept."""
        terms = self.terms
        key = [values.get(column.name) for column in terms.key_columns if column.kind == "integer"]
        is_plain = len(key) == len(terms.key_columns) and all(map(_is_integer, key))
        if self._filter or self._alternatives or not is_plain:
            return terms.select_visible.where(*self.one_row(values))
        if not terms.by_key:
            terms.by_key = terms.select_visible.where(*self.one_row(values)), self.binds.names
        statement, names = terms.by_key
        return Refilled(statement, dict(zip(names, key, strict=True)))

    def not_found(self) -> ToolError:
        return ToolError("not_found", f"{self.key} has no row with that key. List it to find one.")

    def condition(self, column: Column, op: str, operand: Any) -> Expression:
        if op not in OPERATORS:
            raise invalid(f"{op!r} is no operator. Use one of: {', '.join(OPERATORS)}.")
        if op == "in":
            return self._among(column, operand)
        if op == "not_in":
            return self._not_among(column, operand)
        if operand == "" and column.kind == "text" and op in ("eq", "ne"):
            return self._empty(column) if op == "eq" else sa.not_(self._empty(column))
        if operand is None and op in ("eq", "ne"):
            return self[column].is_(None) if op == "eq" else self[column].is_not(None)
        if operand is None:
            raise invalid(f"{column.name}: {op} needs a value, not null.")
        if op in ("contains", "starts_with"):
            return self._contains(column, op, operand)
        return self.field(column).compare(op, operand)

    def _empty(self, column: Column) -> Expression:
        if self.engine.empty_text_is_null:
            return self[column].is_(None)
        empty = self.field(column).compare("eq", "")
        shown_alike = self.context.options.null_as_empty
        return sa.or_(empty, self[column].is_(None)) if shown_alike else empty

    def _among(self, column: Column, values: Any) -> Expression:
        listed, blanks = _split_blanks(column, values)
        among = [self.field(column).among(listed)] if listed else []
        return sa.or_(sa.false(), *among, *(self.condition(column, "eq", b) for b in blanks))

    def _not_among(self, column: Column, values: Any) -> Expression:
        """`ne` for each value. In SQL's own NOT IN, one NULL would leave no row at all."""
        listed, blanks = _split_blanks(column, values)
        others = [sa.not_(self.field(column).among(listed))] if listed else []
        return sa.and_(sa.true(), *others, *(self.condition(column, "ne", b) for b in blanks))

    def _contains(self, column: Column, op: str, text: Any) -> Expression:
        if column.kind not in ("text", "unknown"):
            raise invalid(f"`{op}` works on text, and {column.name} is {column.type}.")
        return self.field(column).contains(str(checked(text, column)), op == "starts_with")


def _is_integer(value: Any) -> bool:
    return type(value) is int and value.bit_length() < 64


def _split_blanks(column: Column, values: Any) -> tuple[list[Any], list[str | None]]:
    values = values if isinstance(values, list) else [values]
    if len(values) > _MAX_LIST:
        raise invalid(f"{column.name}: a list takes at most {_MAX_LIST} values.")
    blanks = [blank for blank in (None, "") if blank in values]
    return [value for value in values if value not in blanks], blanks
