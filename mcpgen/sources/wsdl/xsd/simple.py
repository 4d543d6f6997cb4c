"""XSD's built-in types and facets as JSON Schema."""

from decimal import Decimal
from math import inf, nextafter
from typing import Any

from ....runtime.common.soap.names import Node, child, children, local
from ....runtime.common.soap.scalars import from_text
from ....runtime.contract.backends.soap import Kind
from ....runtime.contract.base import Schema

_ZONE = r"(Z|[+-]\d\d:\d\d)?"
_MONTH, _DAY = "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_BOUNDS = {
    "minInclusive": "minimum",
    "maxInclusive": "maximum",
    "minExclusive": "exclusiveMinimum",
    "maxExclusive": "exclusiveMaximum",
}
_LENGTHS = {"length": ("min", "max"), "minLength": ("min",), "maxLength": ("max",)}
_WORDED = {"totalDigits": "At most {} digits.", "fractionDigits": "At most {} decimal places."}


def _integer(least: int | None = None, most: int | None = None) -> tuple[Kind, Schema]:
    bounds = {"minimum": least, "maximum": most}
    return "integer", {"type": "integer"} | {k: v for k, v in bounds.items() if v is not None}


def _text(kind: Kind, **keywords: str) -> tuple[Kind, Schema]:
    return kind, {"type": "string", **keywords}


_SIZES = {"byte": 8, "short": 16, "int": 32, "long": 64}
_TOKENS = "token language Name NCName NMTOKEN NMTOKENS ID IDREF IDREFS ENTITY ENTITIES NOTATION"
BUILT_IN: dict[str, tuple[Kind, Schema]] = {
    "anyType": ("any", {}),
    "anySimpleType": ("string", {"type": ["string", "number", "boolean"]}),
    "string": _text("string"),
    "normalizedString": _text("string"),
    **{name: _text("token") for name in [*_TOKENS.split(), "anyURI"]},
    "QName": _text("QName", description="A name as {namespace}name."),
    "boolean": ("boolean", {"type": "boolean"}),
    "decimal": ("decimal", {"type": "number"}),
    "float": ("float", {"type": "number"}),
    "double": ("float", {"type": "number"}),
    "integer": _integer(),
    "positiveInteger": _integer(1),
    "nonNegativeInteger": _integer(0),
    "negativeInteger": _integer(most=-1),
    "nonPositiveInteger": _integer(most=0),
    **{name: _integer(-(2 ** (n - 1)), 2 ** (n - 1) - 1) for name, n in _SIZES.items()},
    **{f"unsigned{name.title()}": _integer(0, 2**n - 1) for name, n in _SIZES.items()},
    "date": _text("date", format="date"),
    "dateTime": _text("dateTime", format="date-time"),
    "time": _text("time", format="time"),
    "duration": _text("duration", format="duration"),
    "gYear": _text("token", pattern=rf"^-?\d{{4}}{_ZONE}$"),
    "gYearMonth": _text("token", pattern=rf"^-?\d{{4}}-{_MONTH}{_ZONE}$"),
    "gMonth": _text("token", pattern=f"^--{_MONTH}{_ZONE}$"),
    "gMonthDay": _text("token", pattern=f"^--{_MONTH}-{_DAY}{_ZONE}$"),
    "gDay": _text("token", pattern=f"^---{_DAY}{_ZONE}$"),
    "base64Binary": _text("base64Binary", contentEncoding="base64"),
    "hexBinary": _text("token", contentEncoding="base16", pattern="^([0-9A-Fa-f]{2})*$"),
}


def documentation(node: Node | None) -> str:
    """The text of a WSDL or XSD node's own documentation."""
    holder = child(node, "annotation")
    holder = node if holder is None else holder
    notes = [] if holder is None else children(holder, "documentation")
    return " ".join(
        word for note in notes for text in note.itertext() for word in str(text).split()
    )


def described(schema: Schema, *texts: str) -> Schema:
    """The schema with these texts before its own description."""
    parts = dict.fromkeys(filter(None, [*texts, schema.get("description")]))
    return schema | {"description": " ".join(parts)} if parts else schema


def json_value(text: str, kind: Kind) -> Any:
    """A value that a schema spells out, such as an enumeration's, as a caller would give it."""
    try:
        value = from_text(text, kind)
    except ValueError:
        return text
    if kind in ("integer", "decimal", "float") and (exact := Decimal(text)).is_finite():
        if exact.adjusted() > 300:
            return text
        return int(exact) if exact == exact.to_integral_value() else float(exact)
    return value


def restricted(base: Schema, kind: Kind, restriction: Node) -> Schema:
    """A schema narrowed by a restriction's facets, patterns aside."""
    schema, notes = dict(base), []
    for facet in children(restriction):
        name, text = local(facet.tag), facet.get("value", "").strip()
        if name in _BOUNDS:
            if type(bound := json_value(text, kind)) in (int, float):
                if Decimal(str(bound)) != Decimal(text):
                    # A double holds no 99999999999999.99, and no allowed value may be refused.
                    bound = nextafter(bound, inf if name.startswith("max") else -inf)
                schema[_BOUNDS[name]] = bound
            else:
                notes.append(f"{name}: {text}.")
        elif name in _WORDED and text.isdecimal():
            notes.append(_WORDED[name].format(text))
        elif name in _LENGTHS and text.isdecimal() and len(text) < 16:
            schema.update(_length(name, int(text), base))
    if values := children(restriction, "enumeration"):
        schema["enum"] = list(dict.fromkeys(_enumerated(value, kind) for value in values))
        if kind == "list":
            schema["enum"] = [text.split() for text in schema["enum"]]
        elif "anyOf" in schema:  # A union's values are given as they are spelt.
            schema = {"type": "string", "enum": schema["enum"]}
        meanings = ((value.get("value"), documentation(value)) for value in values)
        notes += [f"{value}: {meaning}" for value, meaning in meanings if meaning]
    return described(schema, *notes)


def digit_limit(restriction: Node, facet: str, inherited: int | None) -> int | None:
    node = child(restriction, facet)
    text = "" if node is None else node.get("value", "").strip()
    return int(text) if text.isdecimal() and len(text) < 10 else inherited


def _enumerated(facet: Node, kind: Kind) -> Any:
    return json_value(facet.get("value", ""), kind)


def _length(facet: str, length: int, base: Schema) -> Schema:
    """XSD counts a list's items and a binary value's bytes."""
    if base.get("contentEncoding") == "base64":
        length = (length + 2) // 3 * 4
    elif base.get("contentEncoding") == "base16":
        length *= 2
    unit = "Items" if base.get("type") == "array" else "Length"
    return {end + unit: length for end in _LENGTHS[facet]}
