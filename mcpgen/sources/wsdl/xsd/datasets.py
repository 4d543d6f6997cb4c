"""The types by which a WSDL means a .NET DataSet or DataTable, and the arguments that they take."""

from ....runtime.common.soap.datasets import (
    BEFORE_KEY,
    DIFFGRAM,
    GUID,
    MSDATA,
    STATE_KEY,
    declared_tables,
)
from ....runtime.common.soap.names import XSD, Node, child, children, local, qualified
from ....runtime.contract.backends.soap import DataSet
from ....runtime.contract.base import Schema
from ..library import Library
from .particles import is_true

_COLUMN_TYPES = [
    "string", "boolean", "unsignedByte", "short", "int", "long", "decimal", "float", "double",
    "dateTime", "duration", "base64Binary", GUID,
]  # fmt: skip
_CELL = {"type": ["string", "number", "boolean", "null"]}
_TABLES = 'each as a list of rows under its name: {"Orders": [{"ID": 7}]}.'
_COLUMNS = (
    " Texts make string columns. To state types, such as for dates and amounts, give a table as "
    '{"columns": {"Due": "dateTime", "Price": "decimal"}, "rows": [...]}.'
)
_STATES = (
    f' Rows count as new unless their "{STATE_KEY}" is unchanged, modified or deleted; '
    f'"{BEFORE_KEY}" holds the earlier values of a modified one.'
)


def find_dataset(node: Node, library: Library) -> DataSet | None:
    """What a complex type stands for, if it has one of the forms that .NET gives these."""
    sequence = child(node, "sequence")
    members = [] if sequence is None else children(sequence, "element", "any", "choice", "group")
    if not 0 < len(members) <= 2 or local(members[-1].tag) != "any":
        return None
    first, last = members[0], members[-1]
    if library.meaning(first, first.get("ref", "")) == qualified(XSD, "schema"):
        return DataSet()
    if (first.get("namespace"), last.get("namespace")) == (XSD, DIFFGRAM):
        return DataSet(is_table=last.get("minOccurs") != "0")
    namespace = last.get("namespace", "#")
    if first is not last or namespace.startswith("#"):
        return None
    for element in library.named("element").values():
        is_dataset = is_true(element, qualified(MSDATA, "IsDataSet"))
        if is_dataset and library.namespace(element) == namespace:
            name, tables = element.get("name", ""), declared_tables(element)
            return DataSet(name=name, namespace=namespace, tables=tables) if tables else None
    return None


def dataset_schema(dataset: DataSet, simple: dict[str, Schema]) -> Schema:
    """`simple` has the JSON Schema of each simple type."""
    written_out: Schema = {r"^(\{|schema$)": {}}
    schema: Schema = {"type": "object", "patternProperties": written_out}
    if dataset.tables:
        tables = {
            name: _rows({c: _cell(simple.get(kind)) for c, kind in columns.items()}, others=False)
            for name, columns in dataset.tables.items()
        }
        note = f"The tables of a .NET DataSet, {_TABLES}{_STATES}"
        return schema | {"properties": tables, "additionalProperties": False, "description": note}
    rows = _rows({}, others=_CELL)
    columns = {"type": "object", "additionalProperties": {"type": "string", "enum": _COLUMN_TYPES}}
    typed = {
        "type": "object",
        "properties": {"columns": columns, "rows": rows},
        "required": ["rows"],
        "additionalProperties": False,
    }
    what = "A .NET DataTable: one table," if dataset.is_table else "The tables of a .NET DataSet,"
    note = f"{what} {_TABLES}{_COLUMNS}{_STATES}"
    return schema | {"additionalProperties": {"anyOf": [rows, typed]}, "description": note}


def _cell(schema: Schema | None) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]} if schema else _CELL


def _rows(cells: dict[str, Schema], *, others: Schema | bool) -> Schema:
    values = {"type": "object", "properties": cells, "additionalProperties": others}
    state = {"type": "string", "enum": ["added", "unchanged", "modified", "deleted"]}
    row = values | {"properties": cells | {STATE_KEY: state, BEFORE_KEY: values}}
    return {"type": "array", "items": row}
