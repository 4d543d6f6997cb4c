"""Tables of rows as the schema and DiffGram from which .NET makes a DataSet or a DataTable."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...common.soap.datasets import BEFORE_KEY, DIFFGRAM, GUID, MSDATA, STATE_KEY, escaped_name
from ...common.soap.names import XML, XSD, qualified
from ...common.soap.scalars import to_text
from ...contract.backends.soap import ANY_TYPE, DataSet, Type
from .refusals import invalid, join, naming

_CHANGES = {"added": "inserted", "modified": "modified"}
_Content = dict[str, Any]
"""XML in the form that arguments give to content that no type describes."""


def dataset_content(dataset: DataSet, value: Any, types: dict[str, Type], path: str) -> _Content:
    if not isinstance(value, Mapping):
        raise invalid(path, "must be an object")
    given: dict[str, Any] = {name: [] for name in dataset.tables}
    given |= value
    if given.pop("schema", None):
        raise invalid(join(path, "schema"), "must be left out: it is made from the tables")
    if dataset.is_table and len(given) != 1:
        raise invalid(path, "must hold exactly one table")
    tables = [_Table(dataset, name, rows, types, join(path, name)) for name, rows in given.items()]
    choice = {"@minOccurs": 0, "@maxOccurs": "unbounded", "element": [t.declared() for t in tables]}
    root = {"@name": dataset.name, _attribute(MSDATA, "IsDataSet"): True}
    if dataset.is_table:
        root[_attribute(MSDATA, "MainDataTable")] = tables[0].name
    schema: _Content = {"@id": dataset.name, "element": root | {"complexType": {"choice": choice}}}
    if dataset.namespace:
        schema |= {"@targetNamespace": dataset.namespace, "@elementFormDefault": "qualified"}
    rows = {_key(dataset.namespace, dataset.name): {table.key: table.now for table in tables}}
    if before := {table.key: table.before for table in tables if table.before}:
        rows["before"] = before
    return {qualified(XSD, "schema"): schema, qualified(DIFFGRAM, "diffgram"): rows}


class _Table:
    def __init__(
        self, dataset: DataSet, name: str, table: Any, types: dict[str, Type], path: str
    ) -> None:
        if not name:
            raise invalid(path, "must give each table a name")
        self._namespace, self._types = dataset.namespace, types
        self.name = escaped_name(name)
        self.key = _key(self._namespace, self.name)
        rows = table if isinstance(table, list) else table["rows"]
        stated = {} if isinstance(table, list) else table.get("columns", {})
        stated = {column: f"xsd:{kind}" for column, kind in stated.items()}
        self._columns = dataset.tables.get(name) or _columns(stated, rows, path)
        self.now: list[_Content] = []
        self.before: list[_Content] = []
        for index, row in enumerate(rows):
            self._add(row, index, f"{path}[{index}]")

    def declared(self) -> _Content:
        columns = [_column(name, type_id) for name, type_id in self._columns.items()]
        return {"@name": self.name, "complexType": {"sequence": {"element": columns}}}

    def _add(self, row: Mapping[str, Any], index: int, path: str) -> None:
        state = row.get(STATE_KEY, "added")
        if BEFORE_KEY in row and state != "modified":
            raise invalid(join(path, BEFORE_KEY), f'needs "{STATE_KEY}": "modified"')
        # .NET finds a row's earlier version by this id, which must be unique across the tables.
        marks = {
            _attribute(DIFFGRAM, "id"): f"{self.name}_{index + 1}",
            _attribute(MSDATA, "rowOrder"): index,
        }
        if state in ("modified", "deleted"):
            self.before.append(marks | self._cells({**row, **row.get(BEFORE_KEY, {})}, path))
        if state in _CHANGES:
            marks[_attribute(DIFFGRAM, "hasChanges")] = _CHANGES[state]
        if state != "deleted":
            self.now.append(marks | self._cells(row, path))

    def _cells(self, row: Mapping[str, Any], path: str) -> _Content:
        cells: _Content = {}
        for name, type_id in self._columns.items():
            if row.get(name) is not None:
                with naming(join(path, name)):
                    text = to_text(row[name], self._types.get(type_id, self._types[ANY_TYPE]))
                blank = {_attribute(XML, "space"): "preserve"} if text.isspace() else {}
                cells[_key(self._namespace, escaped_name(name))] = blank | {"#text": text}
        return cells


def _columns(stated: dict[str, str], rows: list[Any], path: str) -> dict[str, str]:
    """The stated columns in their order, then the others, typed by their values."""
    values: dict[str, list[Any]] = {name: [] for name in stated}
    for row in rows:
        for name, value in [*row.items(), *row.get(BEFORE_KEY, {}).items()]:
            if name not in (STATE_KEY, BEFORE_KEY):
                values.setdefault(name, []).extend([] if value is None else [value])
    return {
        name: stated.get(name) or _type_of(found, join(path, name))
        for name, found in values.items()
    }


def _type_of(values: list[Any], path: str) -> str:
    kinds = set(map(type, values))
    if kinds <= {str}:
        return "xsd:string"
    if kinds == {bool}:
        return "xsd:boolean"
    if not kinds <= {int, float, Decimal}:
        raise invalid(path, "holds values of several types, so `columns` must name its type")
    if kinds != {int} or (largest := max(map(abs, values))) >= 2**63:
        return "xsd:decimal"
    return "xsd:int" if largest < 2**31 else "xsd:long"


def _column(name: str, type_id: str) -> _Content:
    column = {"@name": escaped_name(name), "@type": type_id, "@minOccurs": 0}
    if type_id == f"xsd:{GUID}":
        return column | {"@type": "xsd:string", _attribute(MSDATA, "DataType"): "System.Guid"}
    return column


def _key(namespace: str, name: str) -> str:
    """Even an empty namespace is spelt out, or the parent's would be inherited."""
    return f"{{{namespace}}}{name}"


def _attribute(namespace: str, name: str) -> str:
    return "@" + qualified(namespace, name)
