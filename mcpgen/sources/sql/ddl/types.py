"""What a declared type means for a column's values."""

import re

from ....runtime.contract.backends.sql import Column, Dialect, Kind

_NAMES: dict[Kind, str] = {
    "integer": """int integer smallint bigint tinyint mediumint int2 int4 int8 serial bigserial
        smallserial serial2 serial4 serial8 year pls_integer oid unsigned""",
    "decimal": "decimal dec numeric number fixed money smallmoney",
    "float": "float float4 float8 real double binary_float binary_double",
    "boolean": "bool boolean",
    "text": """char character nchar national varchar varchar2 nvarchar nvarchar2 bpchar text ntext
        tinytext mediumtext longtext clob nclob long citext string name sysname enum set""",
    "date": "date",
    "time": "time timetz",
    "datetime": "datetime datetime2 smalldatetime timestamp",
    "zoned": "timestamptz datetimeoffset",
    "uuid": "uuid uniqueidentifier",
    "binary": "blob tinyblob mediumblob longblob bytea binary varbinary raw image rowversion",
    "json": "json jsonb",
    "opaque": """xml xmltype geometry geography sdo_geometry point line lseg box path polygon circle
        linestring multipoint multilinestring multipolygon geometrycollection tsvector vector
        bfile""",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_DIALECT_KINDS: dict[tuple[Dialect, str], Kind] = {
    ("oracle", "date"): "datetime",
    ("oracle", "float"): "decimal",
    ("postgres", "money"): "unknown",
    ("mysql", "bit"): "integer",
    ("tsql", "bit"): "boolean",
    ("tsql", "timestamp"): "binary",
    ("sqlite", "uuid"): "text",
}
_LARGE = {"oracle": {"clob", "nclob", "blob", "long"}, "tsql": {"text", "ntext", "image"}}
_DEFAULT_SCALES: dict[Dialect, dict[str, int]] = {
    "postgres": dict.fromkeys(("time", "timetz", "timestamp", "timestamptz"), 6) | {"money": 2},
    "mysql": dict.fromkeys(("decimal", "dec", "numeric", "time", "datetime", "timestamp"), 0),
    "oracle": {"decimal": 0, "numeric": 0, "date": 0, "timestamp": 6},
    "tsql": {"decimal": 0, "numeric": 0, "money": 4, "smallmoney": 4, "smalldatetime": 0}
    | {"datetime": 3, "datetime2": 7, "datetimeoffset": 7, "time": 7},
    "sqlite": {},
}
_FEW_BITS = r"float\((1?\d|2[0-4])\)"
_SINGLE = {
    "postgres": f"real|float4|{_FEW_BITS}",
    "mysql": rf"float(?!\(\d+\)|8)|{_FEW_BITS}",
    "tsql": f"real|{_FEW_BITS}",
    "oracle": "binary_float",
}
_TSQL_TICKS = {"datetime": 300 * 60, "smalldatetime": 1}


def set_type(column: Column, declared: str, dialect: Dialect) -> None:
    """`declared` is in lower case, such as `numeric(10,2)` or `timestamp with time zone`."""
    name = re.split(r"[ (\[]", declared)[0]
    sizes = re.search(r"\((\d{1,9}|\*)(?: \w+)?(?:,(-?\d{1,4}))?\)", declared)
    column.type = declared
    column.kind = _DIALECT_KINDS.get((dialect, name)) or _KINDS.get(name, "unknown")
    column.large = name in _LARGE.get(dialect, ())
    if column.kind == "datetime" and re.search(r"with (local )?time zone", declared):
        column.kind = "zoned"
    elif declared == "blob sub_type text":
        column.kind = "text"
    elif declared == "long raw":
        column.kind = "binary"
    elif column.kind == "text" and sizes and sizes[1] != "*" and dialect != "sqlite":
        column.length = int(sizes[1])
    elif column.kind == "decimal" and sizes and name != "float" and sizes[0] != "(*)":
        column.scale = int(sizes[2] or 0)
        if dialect == "oracle" and column.scale <= 0:  # Oracle's only way to declare an integer.
            column.kind, column.scale = "integer", column.scale or None
    elif column.kind == "decimal" or name == "money":
        column.scale = _DEFAULT_SCALES[dialect].get(name)
    elif column.kind == "float" and dialect == "mysql" and sizes and sizes[2]:
        column.scale = int(sizes[2])
    if column.kind in ("time", "datetime", "zoned") and dialect != "sqlite":
        stated = sizes and sizes[1].isdigit()
        column.scale = int(sizes[1]) if sizes and stated else _DEFAULT_SCALES[dialect].get(name)
    if declared.endswith(("]", " array")):
        column.item, column.kind, column.length = column.kind, "array", None
    column.single = dialect in _SINGLE and bool(re.match(_SINGLE[dialect], declared))
    column.ticks = _TSQL_TICKS.get(name) if dialect == "tsql" else None
    if "serial" in name and column.kind == "integer":
        column.identity, column.nullable = True, False
    if dialect == "tsql" and name in ("timestamp", "rowversion"):
        column.computed = True
