"""JSON Schemas that fit samples, and hold none of their values."""

import re
from typing import Any

from ...naming import snake_case
from .privacy import PEOPLE, PrivateValues

Schema = dict[str, Any]
_DEEPEST = 12
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
# Only what reads back as the same text is a number: not 007, 1.10, or more than a double holds.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9]")
_ALWAYS_TEXT = re.compile(
    r"(?!page_)(.*_)?(q|query|search|keywords?|term|text|name|code|zip|postcode|phone|mobile|sku"
    r"|no|number|password|pin|token|cursor|version|filter)"
)
_MEASURE = re.compile(r"(.*_)?(price|amount|cost|rate|weight|balance|value|lat|lng|lon)(_.*)?")
_FORMATS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "date-time": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"),
}
_KEYED_BY_DATA = re.compile(rf"{PEOPLE.pattern}|(.*_)?(by|per)_[a-z]+")


def text_schema(name: str, texts: list[str]) -> Schema:
    """For a parameter or a form field, whose values are all written as text."""
    texts = [text for text in texts if text and not text.startswith("{{")]
    if not texts or _ALWAYS_TEXT.fullmatch(snake_case(name)):
        return {"type": "string"}
    if all(_INTEGER.fullmatch(text) or text == "<integer>" for text in texts):
        return {"type": _whole_number(name)}
    if all(_INTEGER.fullmatch(text) or _DECIMAL.fullmatch(text) for text in texts):
        return {"type": "number"}
    if set(texts) <= {"true", "false", "<boolean>"}:
        return {"type": "boolean"}
    return {"type": "string", **_format(texts)}


class Shapes:
    def __init__(self, private: PrivateValues, *, is_reply: bool) -> None:
        self._private = private
        self._is_reply = is_reply

    def of(self, samples: list[Any], name: str = "", depth: int = 0) -> Schema:
        present = [each for each in samples if each is not None]
        types = {_TYPES.get(type(each), "object") for each in present}
        if not types or depth > _DEEPEST:
            return {}
        if "integer" in types:
            types = types - {"integer"} | {"number" if "number" in types else _whole_number(name)}
        listed = sorted(types) + ["null"] * (len(present) < len(samples))
        schema: Schema = {"type": listed if len(listed) > 1 else listed[0]}
        if types == {"string"}:
            schema |= _format(present)
            if depth == 1 and not self._is_reply:
                schema |= self._private.examples(name, present)
        if "array" in types:
            items = [item for each in present if isinstance(each, list) for item in each]
            schema["items"] = self.of(items, name, depth + 1)
        if "object" in types:
            schema |= self._object([e for e in present if isinstance(e, dict)], name, depth + 1)
        return schema

    def _object(self, samples: list[dict[str, Any]], name: str, depth: int) -> Schema:
        fields: dict[str, list[Any]] = {}
        for sample in samples:
            for key, value in sample.items():
                fields.setdefault(key, []).append(value)
        names = [key for key in fields if self._private.is_name(key)]
        if 2 * len(names) < len(fields) or self._is_map(fields, name):
            names = []
        known = set(names)
        schema: Schema = {}
        if names:
            schema["properties"] = {key: self.of(fields[key], key, depth) for key in names}
        if others := [value for key in fields if key not in known for value in fields[key]]:
            schema["additionalProperties"] = bool(names) or self.of(others, "", depth) or True
        return schema

    def _is_map(self, fields: dict[str, list[Any]], name: str) -> bool:
        """Whether its keys are data, though they look like names: `{"ann": {...}, "bo": {...}}`."""
        values = [samples[0] for samples in fields.values()]
        records = [each for each in values if isinstance(each, dict) and each]
        if len(records) == len(values):
            is_repeated = any(
                key in record.values() for key, record in zip(fields, records, strict=True)
            )
            is_uniform = len(records) > 1 and len(set(map(frozenset, records))) == 1
            # A request's `billing` and `shipping` are alike too, and a caller needs their names.
            if is_repeated or (is_uniform and self._is_reply):
                return True
        is_one_type = len(set(map(type, values))) == 1
        is_record = any(key.lower() in ("id", "name") for key in fields)
        return is_one_type and not is_record and bool(_KEYED_BY_DATA.fullmatch(snake_case(name)))


def _whole_number(name: str) -> str:
    """A price of 10 does not show that 10.5 is refused."""
    return "number" if _MEASURE.fullmatch(snake_case(name)) else "integer"


def _format(texts: list[str]) -> Schema:
    fitting = (name for name, form in _FORMATS.items() if all(map(form.fullmatch, texts)))
    return {"format": name} if (name := next(fitting, None)) else {}
