""".NET's DataSet and DataTable: a schema that the WSDL does not have, then rows in a DiffGram."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from xml.parsers import expat

from ...contract.backends.soap import ANY_TYPE, Tables
from .names import XSD, Node, child, children, local, namespace_of, own_text, qualified

DIFFGRAM = "urn:schemas-microsoft-com:xml-diffgram-v1"
MSDATA = "urn:schemas-microsoft-com:xml-msdata"
STATE_KEY, BEFORE_KEY = "@state", "@before"
GUID = "guid"
_ROWS = qualified(DIFFGRAM, "diffgram")
_HIDDEN_COLUMN = qualified(MSDATA, "hidden")
_SCHEMA = qualified(XSD, "schema")
_ESCAPE = re.compile(r"(?i)_x((?!d[89a-f])[0-9a-f]{4}|000[1-9a-f][0-9a-f]{4})_")
_LIKE_AN_ESCAPE = re.compile(r"(?i)_(?=x([0-9a-f]{4}){1,2}_)")


def read_dataset(
    nodes: list[Node], read: Callable[[Node, str], Any], add_nulls: Callable[[int], None]
) -> dict[str, Any] | None:
    """Each table's rows, or None unless these elements are a DataSet that holds nothing else.

    `add_nulls` is told how many cells a row leaves out, before they are filled in.
    """
    if [node.tag for node in nodes] not in ([_SCHEMA, _ROWS], [_ROWS]):
        return None
    sets = children(nodes[-1])
    # Row errors, earlier versions of rows and columns in attributes have no place in plain rows.
    if len(sets) > 1 or any(namespace_of(each.tag) == DIFFGRAM for each in sets):
        return None
    # Before any cell is read, or each DataSet inside a cell would double the work.
    if not all(_is_plain(row) for each in sets for row in each):
        return None
    tables = declared_tables(child(nodes[0], "element")) if len(nodes) > 1 else {}
    data: dict[str, Any] = {table: [] for table in tables}
    for row in sets[0] if sets else ():
        types = tables.get(table := _name_of(row.tag), {})
        add_nulls(max(0, len(types) - len(row)))
        values = dict.fromkeys(types)  # .NET leaves nulls out.
        for cell in row:
            name = _name_of(cell.tag)
            values[name] = read(cell, types.get(name, ANY_TYPE))
        data.setdefault(table, []).append(values)
    return data


def _is_plain(row: Node) -> bool:
    marks = map(str, row.keys())
    if any("}" not in name or name.startswith(_HIDDEN_COLUMN) for name in marks):
        return False
    return len({_name_of(cell.tag) for cell in row}) == len(row) and not own_text(row).strip()


@lru_cache(maxsize=1024)
def _name_of(tag: str) -> str:
    return _name(local(tag))


def declared_tables(dataset: Node | None) -> Tables:
    """From the DataSet's element in its schema."""
    choice = child(child(dataset, "complexType"), "choice")
    tables: Tables = {}
    for table in [] if choice is None else children(choice, "element"):
        columns = child(child(table, "complexType"), "sequence")
        if columns is not None:
            tables[_name(table.get("name", ""))] = {
                _name(name): _type(column)
                for column in children(columns, "element")
                if (name := column.get("name"))
            }
    return tables


@lru_cache(maxsize=1024)
def escaped_name(name: str) -> str:
    """As .NET spells a name in XML. It skips a cell whose name is escaped in any other way."""
    return "".join(
        char if _is_allowed(char, index) else f"_x{ord(char):0{8 if ord(char) > 0xFFFF else 4}X}_"
        for index, char in enumerate(_LIKE_AN_ESCAPE.sub("_x005F_", name))
    )


def _is_allowed(char: str, index: int) -> bool:
    """Expat, like .NET and unlike lxml, has the name characters of XML's fourth edition."""
    try:
        expat.ParserCreate().Parse(f"<{'a' * bool(index)}{char}a/>", True)
    except (expat.ExpatError, UnicodeError):
        return False
    return char != ":"


def _type(column: Node) -> str:
    limited = child(child(column, "simpleType"), "restriction")
    name = column.get("type") if limited is None else limited.get("base")
    return f"xsd:{name.rpartition(':')[2]}" if name else ANY_TYPE


def _name(xml_name: str) -> str:
    """`Order_x0020_No` is `Order No`."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), xml_name)
