"""Applies `params` to an operation's schema, and writes the rules that undo it on each call."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..config import ParamConfig
from ..model import Schema
from ..naming import argument_alias, is_host_safe_argument, unique
from ..runtime.common.consent_arguments import CONSENT_ARGUMENTS
from ..runtime.common.exact_numbers import parse_number
from ..runtime.common.field_names import may_be_credential
from ..runtime.common.schemas import (
    COMBINATORS,
    Definitions,
    branches,
    referenced_name,
    resolve,
    types_of,
)
from ..runtime.common.variables import variables_in

_SAMPLES = ("default", "examples")


@dataclass
class Tuning:
    """What the overlay says of one field, and of the fields inside it."""

    config: ParamConfig = field(default_factory=ParamConfig)
    fields: dict[str, "Tuning"] = field(default_factory=dict)

    def at(self, path: Iterable[str]) -> "Tuning":
        tuning = self
        for name in path:
            tuning = tuning.fields.setdefault(name, Tuning())
        return tuning

    def given(self, key: str) -> bool:
        return key in self.config.model_fields_set

    @property
    def hidden(self) -> bool:
        return self.config.hidden or self.given("value") or self.config.caller is not None


def fields_of(schemas: list[Any], definitions: Definitions) -> dict[str, list[Any]]:
    """Each field of an object, or of a list's objects, with its schema in every alternative."""
    options = branches(schemas, definitions)
    options += branches([option.get("items") for option in options], definitions)
    fields: dict[str, list[Any]] = {}
    for option in options:
        for name, schema in option.get("properties", {}).items():
            fields.setdefault(name, []).append(schema)
    return fields


def find_path(dotted: str, schemas: list[Any], definitions: Definitions) -> list[str] | None:
    """The fields that a dotted path names. A field's own name may hold dots."""
    fields = fields_of(schemas, definitions)
    spellings = {name.casefold(): name for name in fields}
    spellings |= {argument_alias(name): name for name in fields} | {name: name for name in fields}
    parts = dotted.split(".")
    for count in range(len(parts), 0, -1):
        head, rest = ".".join(parts[:count]), ".".join(parts[count:])
        name = spellings.get(head) or spellings.get(head.casefold())
        onward = find_path(rest, fields[name], definitions) if name and rest else []
        if name and onward is not None:
            return [name, *onward]
    return None


def schemas_at(path: list[str], schema: Schema, definitions: Definitions) -> list[Any]:
    schemas = [schema]
    for name in path:
        schemas = fields_of(schemas, definitions)[name]
    return schemas


def add_aliases(root: Tuning, schema: Schema) -> None:
    """Names each argument that hosts would reject, or that the server uses itself."""
    names = list(schema.get("properties", ()))
    taken = {
        *names,
        *CONSENT_ARGUMENTS,
        *(tuning.config.name or "" for tuning in root.fields.values()),
    }
    for name in names:
        if not is_host_safe_argument(name) or name in CONSENT_ARGUMENTS:
            tuning = root.at([name])
            if not tuning.config.name and not tuning.hidden:
                alias = unique(argument_alias(name), taken)
                tuning.config = tuning.config.model_copy(update={"name": alias})
                taken.add(alias)


def tuned_schema(
    schema: Any, tuning: Tuning, definitions: Definitions, seen: frozenset[str | None] = frozenset()
) -> Any:
    if not isinstance(schema, dict) or not tuning.fields:
        return schema
    name = referenced_name(schema)
    if name and (name in seen or fields_of([schema], definitions).keys().isdisjoint(tuning.fields)):
        return schema
    tuned, seen = dict(resolve(schema, definitions)), seen | {name}
    for keyword in (*COMBINATORS, "not", "items"):
        if keyword not in tuned:
            continue
        if _demands_withdrawn_field(tuned[keyword], tuning) and keyword != "allOf":
            del tuned[keyword]
        elif isinstance(tuned[keyword], list):
            tuned[keyword] = [
                tuned_schema(item, tuning, definitions, seen) for item in tuned[keyword]
            ]
        else:
            tuned[keyword] = tuned_schema(tuned[keyword], tuning, definitions, seen)
    return _with_tuned_fields(tuned, tuning, definitions)


def _with_tuned_fields(schema: Schema, tuning: Tuning, definitions: Definitions) -> Schema:
    required = list(schema.get("required", ()))
    properties = {}
    for name, child in schema.get("properties", {}).items():
        own = tuning.fields.get(name)
        if own is None:
            properties[name] = child
            continue
        child = tuned_schema(child, own, definitions)
        if own.config.required and name not in required:
            required.append(name)
        if own.hidden or (own.fields and _is_emptied(child)):
            required = [other for other in required if other != name]
        else:
            properties[own.config.name or name] = _annotated(child, own, definitions)
    if "properties" in schema:
        schema["properties"] = properties
    if required or "required" in schema:
        tunings = [(name, tuning.fields.get(name) or Tuning()) for name in required]
        schema["required"] = [
            own.config.name or name for name, own in tunings if not _optional(own)
        ]
    return schema


def _optional(tuning: Tuning) -> bool:
    return tuning.hidden or tuning.given("default") or tuning.config.required is False


def _is_emptied(schema: Any) -> bool:
    is_closed = isinstance(schema, dict) and schema.get("additionalProperties") is False
    return is_closed and schema.get("properties") == {}


def _demands_withdrawn_field(constraint: Any, tuning: Tuning) -> bool:
    """Whether a rule such as "one of these is required" names a field that may now be absent."""
    if isinstance(constraint, list):
        return any(_demands_withdrawn_field(item, tuning) for item in constraint)
    if not isinstance(constraint, dict) or "properties" in constraint:
        return False
    named = (tuning.fields.get(name) for name in constraint.get("required", ()))
    inner = [constraint.get(keyword) for keyword in (*COMBINATORS, "not")]
    return any(own and _optional(own) for own in named) or _demands_withdrawn_field(inner, tuning)


def _annotated(schema: Any, tuning: Tuning, definitions: Definitions) -> Schema:
    config = tuning.config
    annotated = dict(schema) if isinstance(schema, dict) else {}
    if config.description is not None:
        annotated["description"] = config.description
    if tuning.given("example"):
        annotated["examples"] = [config.example]
    if tuning.given("default"):
        annotated["default"] = config.default
    narrowing = config.model_dump(include={"pattern", "enum"}, exclude_none=True)
    if narrowing and types_of(schema, definitions)[:1] == ["array"]:
        annotated = resolve(annotated, definitions)
        return annotated | {"items": resolve(annotated.get("items"), definitions) | narrowing}
    return annotated | narrowing


def argument_rules(tuning: Tuning, schemas: list[Any], definitions: Definitions) -> dict[str, Any]:
    """In the form that runtime/control/arguments.py reads."""
    fields = fields_of(schemas, definitions) if tuning.fields else {}
    rules = {
        name: _rule(name, own, fields[name], definitions) for name, own in tuning.fields.items()
    }
    # A field that differs from a hidden one only in letter case is still the model's to give.
    hidden = {name.casefold() for name, own in tuning.fields.items() if own.hidden}
    twins: dict[str, Any] = {name: {} for name in fields if name.casefold() in hidden}
    return twins | {name: rule for name, rule in rules.items() if rule}


def _rule(
    name: str, tuning: Tuning, schemas: list[Any], definitions: Definitions
) -> dict[str, Any]:
    config = tuning.config
    rule = config.model_dump(include={"default", "value"}, exclude_unset=True)
    texts = [own for own in rule.values() if isinstance(own, str)]
    if config.name and config.name != name and not tuning.hidden:
        rule["name"] = config.name
    if tuning.hidden:
        rule["hidden"] = True
    if config.caller:
        rule["caller"] = config.caller
    types = types_of({"anyOf": schemas}, definitions)
    variables = variables_in(config.value)
    is_number_as_text = any(parse_number(own) is not None for own in texts)
    if (variables or config.caller or is_number_as_text) and types:
        rule["type"] = "string" if "string" in types else types[0].replace("integer", "number")
    if "value" in rule and any(map(may_be_credential, (name, *variables))):
        rule["secret"] = True
    if inner := argument_rules(tuning, schemas, definitions):
        rule["fields"] = inner
        if "array" not in types and _must_be_created(inner, schemas, definitions):
            rule["create"] = True
    return rule


def _must_be_created(
    rules: Mapping[str, Any], schemas: list[Any], definitions: Definitions
) -> bool:
    """Leaving an object out must not shed a fixed value. Defaults come if they make it whole."""
    if any(rule.keys() & {"value", "caller", "create"} for rule in rules.values()):
        return True
    defaults = {name for name, rule in rules.items() if "default" in rule}
    required = {
        name for option in branches(schemas, definitions) for name in option.get("required", ())
    }
    return bool(defaults) and required <= defaults


def without_credential_samples(
    schema: Any, is_credential: Callable[[str], bool], definitions: Definitions
) -> Any:
    """Specs often hold a real token as a default or an example."""

    def clean(node: Any) -> Any:
        if isinstance(node, list):
            return [clean(item) for item in node]
        if not isinstance(node, dict):
            return node
        cleaned = dict(node)
        for keyword in node.keys() & {*COMBINATORS, "items", "additionalProperties"}:
            cleaned[keyword] = clean(node[keyword])
        if "properties" in node:
            cleaned["properties"] = {
                name: clean_field(name, child) for name, child in node["properties"].items()
            }
        return cleaned

    def clean_field(name: str, node: Any) -> Any:
        if not isinstance(node, dict) or not is_credential(name):
            return clean(node)
        whole = resolve(node, definitions)
        if whole.keys().isdisjoint(_SAMPLES):
            return clean(node)
        return {key: value for key, value in whole.items() if key not in _SAMPLES}

    return clean(schema)
