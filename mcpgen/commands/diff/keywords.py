"""What one alternative of a schema refuses that another allowed, leaving nested values aside."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from ...phrases import shown
from .shapes import Shape


class Loss(NamedTuple):
    kind: Literal["removed", "required", "narrowed"]
    field: str | None = None
    """The field that it concerns, if not the value itself."""
    rule: str = ""
    old: Any = None
    new: Any = None

    @property
    def detail(self) -> str:
        if self.rule == "values":
            return f"no longer takes {shown(self.old)}"
        return f"{self.rule} was {shown(self.old)}, is {shown(self.new)}"


_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
# These are only known to be no stricter if they are unchanged.
_LITERAL_RULES = {
    "string": ("pattern",),
    "array": ("uniqueItems", "contains", "minContains", "maxContains"),
    "object": ("dependentRequired", "dependentSchemas", "propertyNames"),
}
_NARROW_FORMATS = {
    "string": {"date", "time", "date-time", "duration", "email", "uuid", "uri", "ipv4", "ipv6"},
    "integer": {"int32"},
}


def losses(old: Shape, new: Shape, kind: str) -> Iterator[Loss]:
    """For values of one JSON type, which both allow."""
    if new.values is not None and kind != "null":
        if kind != "boolean":
            yield Loss("narrowed", None, "enum", None, new.values)
        elif not (new.allows(True) and new.allows(False)):
            yield Loss("narrowed", None, "values", [new.allows(False)])
    if kind in ("number", "integer"):
        yield from _number_losses(old, new, kind)
    if size := _SIZES.get(kind):
        yield from _size_losses(old, new, size)
    for keyword in (*_LITERAL_RULES.get(kind, ()), "if", "then", "else"):
        had = old.stated(keyword)
        for rule in new.stated(keyword):
            if rule and rule not in had:
                yield Loss("narrowed", None, keyword, next(iter(had), None), rule)
    for name in new.stated("format"):
        if name in _NARROW_FORMATS.get(kind, ()) and name not in old.stated("format"):
            yield Loss("narrowed", None, "format", next(iter(old.stated("format")), None), name)
    for rule in (*new.stated("not"), *new.unexpanded):
        if not _excluded_fields(rule) and rule not in (*old.stated("not"), *old.unexpanded):
            yield Loss("narrowed", None, "a further rule", None, rule)
    if kind == "object":
        yield from _field_losses(old, new)


def _size_losses(old: Shape, new: Shape, size: str) -> Iterator[Loss]:
    least, new_least = (max(shape.stated(f"min{size}"), default=0) for shape in (old, new))
    if new_least > least:
        yield Loss("narrowed", None, f"min{size}", least or None, new_least)
    most, new_most = (min(shape.stated(f"max{size}"), default=None) for shape in (old, new))
    if new_most is not None and (most is None or new_most < most):
        yield Loss("narrowed", None, f"max{size}", most, new_most)


def _number_losses(old: Shape, new: Shape, kind: str) -> Iterator[Loss]:
    for keyword, sign in (("minimum", 1), ("maximum", -1)):
        before, after = (_bound(shape, keyword, sign, kind) for shape in (old, new))
        if after and (not before or after > before):
            texts = (
                each and (f"{sign * each[0]} (exclusive)" if each[1] else sign * each[0])
                for each in (before, after)
            )
            yield Loss("narrowed", None, keyword, *texts)
    steps = [*old.stated("multipleOf"), *([1] if kind == "integer" else [])]
    for step in new.stated("multipleOf"):
        if all(Decimal(str(each)) % Decimal(str(step)) for each in steps):
            yield Loss("narrowed", None, "multipleOf", next(iter(steps), None), step)


def _bound(shape: Shape, keyword: str, sign: int, kind: str) -> tuple[Any, bool] | None:
    """The tightest one, and whether it is exclusive. A greater pair is a stricter bound."""
    bounds = [(sign * value, False) for value in shape.stated(keyword)]
    for value in shape.stated(f"exclusive{keyword.title()}"):
        bounds.append((sign * value // 1 + 1, False) if kind == "integer" else (sign * value, True))
    return max(bounds, default=None)


def _field_losses(old: Shape, new: Shape) -> Iterator[Loss]:
    fields, new_fields = old.children("properties"), new.children("properties")
    yield from (Loss("removed", name) for name in fields if name not in new_fields)
    required = {name for names in old.stated("required") for name in names}
    for name in dict.fromkeys(name for names in new.stated("required") for name in names):
        if name not in required:
            yield Loss("required", name)
    excluded = {name for rule in old.stated("not") for name in _excluded_fields(rule)}
    for rule in new.stated("not"):
        for name in _excluded_fields(rule):
            if name in fields and name not in excluded:
                yield Loss("narrowed", name, "part of a choice", False, True)
    is_closed, closes = (False in shape.stated("additionalProperties") for shape in (old, new))
    if closes and not is_closed:
        yield Loss("narrowed", None, "additionalProperties", True, False)


def _excluded_fields(rule: Any) -> list[str]:
    """The fields that a `not` forbids, if that is all it does, as in an XSD choice."""
    options = rule.get("anyOf", [rule]) if isinstance(rule, dict) else []
    names = [
        option["required"][0]
        for option in options
        if isinstance(option, dict)
        and list(option) == ["required"]
        and len(option["required"]) == 1
    ]
    return names if len(names) == len(options) else []
