"""A named query for each stored procedure and function, for a person to uncomment."""

import re
from typing import Any

from ....naming import UniqueNames, python_name
from ....runtime.contract.backends.sql import Dialect, Kind
from ....sources.sql.ddl.routines import Parameter, Routine
from ..starting_point import RoutineEntry

_TYPES: dict[Kind, str] = {
    "integer": "integer",
    "decimal": "number",
    "float": "number",
    "boolean": "boolean",
    "date": "date",
    "datetime": "datetime",
    "zoned": "datetime",
}
_OPEN_TYPE = re.compile(
    r'(?i)"?(any(element|array|enum|\w*range|nonarray|compatible\w*)?|internal)"?'
)


def routine_entries(routines: list[Routine], dialect: Dialect) -> list[RoutineEntry]:
    entries = []
    free = UniqueNames(["describe_tables", "free_query"])
    for routine in routines:
        name = free.take(python_name(routine.name))
        obstacle = _obstacle(routine, dialect)
        entries.append(RoutineEntry(name, None if obstacle else _query(routine, dialect), obstacle))
    return entries


def _obstacle(routine: Routine, dialect: Dialect) -> str | None:
    modes = {parameter.mode for parameter in routine.parameters}
    if "VARIADIC" in modes or any(_OPEN_TYPE.fullmatch(each.type) for each in routine.parameters):
        return "its parameters have no fixed number or type"
    if dialect == "postgres":
        is_shapeless = routine.returns == "RECORD" and modes <= {"IN"}
        return "it does not declare its result's columns" if is_shapeless else None
    if "INOUT" in modes and dialect != "mysql":
        return "it has a parameter that goes both in and out"
    if routine.is_function and "OUT" in modes:
        return "a SELECT cannot call a function with an OUT parameter"
    if any(each.kind == "binary" for each in routine.parameters):
        return "it has a binary parameter"
    if dialect == "tsql" and any(each.kind == "unknown" for each in routine.parameters):
        return "it has a parameter of a type that is not known"
    return None


def _query(routine: Routine, dialect: Dialect) -> dict[str, Any]:
    named: dict[str, Parameter] = {}
    free = UniqueNames()
    for number, parameter in enumerate(routine.parameters, 1):
        named[free.take(python_name(parameter.name or f"argument {number}"))] = parameter
    write = {"postgres": _postgres_call, "tsql": _tsql_call}.get(dialect)
    sql = write(routine, named) if write else _plain_call(routine, named, dialect)
    params = {
        name: _param(parameter, dialect)
        for name, parameter in named.items()
        if parameter.mode != "OUT" or not write
    }
    what = "function" if routine.is_function else "procedure"
    description = routine.comment or f"Calls the {what} {routine.name}."
    return {"description": description, "sql": sql} | ({"params": params} if params else {})


def _param(parameter: Parameter, dialect: Dialect) -> dict[str, Any]:
    if dialect == "oracle" and parameter.type.lower() == "sys_refcursor":
        return {"type": "cursor"}
    param: dict[str, Any] = {"type": _TYPES.get(parameter.kind, "string")}
    if parameter.mode == "OUT":
        param["out"] = True
    elif parameter.mode == "INOUT" and dialect == "mysql":
        param["inout"] = True
    elif parameter.kind not in (*_TYPES, "text"):
        param["description"] = f"A value of type {parameter.type}, as SQL writes it in quotes."
    return param


def _plain_call(routine: Routine, named: dict[str, Parameter], dialect: Dialect) -> str:
    call = f"{routine.spelling}({', '.join(f':{name}' for name in named)})"
    if routine.is_function:
        return f"SELECT {call} AS result" + (" FROM dual" if dialect == "oracle" else "")
    return f"BEGIN {call}; END;" if dialect == "oracle" else f"CALL {call}"


def _postgres_call(routine: Routine, named: dict[str, Parameter]) -> str:
    """The casts choose among routines of one name."""
    arguments = ", ".join(
        f"CAST({'NULL' if each.mode == 'OUT' else f':{name}'} AS {_unsized(each.type)})"
        for name, each in named.items()
        if each.mode != "OUT" or not routine.is_function
    )
    return f"{'SELECT * FROM' if routine.is_function else 'CALL'} {routine.spelling}({arguments})"


def _unsized(declared: str) -> str:
    """A routine ignores its parameters' sizes, but a cast cuts to them, and `char` to one."""
    bare = re.sub(r"\s*\([\d\s,]+\)", "", declared)
    bare = re.sub(r"(?i)^bit(?=\[|$)", "varbit", bare)
    return re.sub(r"(?i)^char(acter)?(?=\[|$)", "bpchar", bare)


def _tsql_call(routine: Routine, named: dict[str, Parameter]) -> str:
    if routine.is_function:
        arguments = ", ".join(f":{name}" for name in named)
        call = f"{'' if routine.schema else 'dbo.'}{routine.spelling}({arguments})"
        return f"SELECT * FROM {call}" if routine.returns == "TABLE" else f"SELECT {call} AS result"
    outs = {name: each for name, each in named.items() if each.mode == "OUT"}
    arguments = ", ".join(f"@{name} OUTPUT" if name in outs else f":{name}" for name in named)
    call = f"EXEC {routine.spelling} {arguments}".rstrip()
    if not outs:
        return call
    declared = ", ".join(f"@{name} {each.type}" for name, each in outs.items())
    return f"DECLARE {declared}; {call}; SELECT {', '.join(f'@{n} AS [{n}]' for n in outs)}"
