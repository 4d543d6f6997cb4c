"""Applies `params` to an operation's schema, and writes the rules that undo it on each call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET

from ...config import ParamConfig
from ...naming import UniqueNames, argument_alias, is_host_safe_argument
from ...runtime.common.consent_arguments import CONSENT_ARGUMENTS
from ...runtime.common.exact_numbers import parse_number
from ...runtime.common.field_names import may_be_credential
from ...runtime.common.schemas import (
    COMBINATORS,
    Definitions,
    branches,
    referenced_name,
    resolve,
    types_of,
)
from ...runtime.common.variables import variables_in
from ...runtime.contract.base import Schema
from ...runtime.contract.details import ArgumentRule


@dataclass
class Override:
    """What the overlay says of one field, and of the fields inside it."""

    config: ParamConfig = field(default_factory=ParamConfig)
    fields: dict[str, "Override"] = field(default_factory=dict)

    def at(self, path: Iterable[str]) -> "Override":
        override = self
        for name in path:
            override = override.fields.setdefault(name, Override())
        return override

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
    most = 1 + max((name.count(".") for name in fields), default=0)
    for count in range(min(len(parts), most), 0, -1):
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


def add_aliases(root: Override, schema: Schema) -> None:
    """Names each argument that hosts would reject, or that the server uses itself."""
    names = list(schema.get("properties", ()))
    stated = (override.config.name or "" for override in root.fields.values())
    free = UniqueNames([*names, *CONSENT_ARGUMENTS, *stated])
    for name in names:
        if not is_host_safe_argument(name) or name in CONSENT_ARGUMENTS:
            override = root.at([name])
            if not override.config.name and not override.hidden:
                alias = free.take(argument_alias(name))
                override.config = override.config.model_copy(update={"name": alias})


def overridden_schema(
    schema: Any,
    override: Override,
    definitions: Definitions,
    seen: frozenset[str | None] = frozenset(),
) -> Any:
    if not isinstance(schema, dict) or not override.fields:
        return schema
    name = referenced_name(schema)
    if name and (
        name in seen or fields_of([schema], definitions).keys().isdisjoint(override.fields)
    ):
        return schema
    changed, seen = dict(resolve(schema, definitions)), seen | {name}
    for keyword in (*COMBINATORS, "not", "items"):
        if keyword not in changed:
            continue
        if _demands_withdrawn_field(changed[keyword], override) and keyword != "allOf":
            del changed[keyword]
        elif isinstance(changed[keyword], list):
            changed[keyword] = [
                overridden_schema(item, override, definitions, seen) for item in changed[keyword]
            ]
        else:
            changed[keyword] = overridden_schema(changed[keyword], override, definitions, seen)
    return _with_overridden_fields(changed, override, definitions)


def _with_overridden_fields(schema: Schema, override: Override, definitions: Definitions) -> Schema:
    required = list(schema.get("required", ()))
    properties = {}
    for name, child in schema.get("properties", {}).items():
        own = override.fields.get(name)
        if own is None:
            properties[name] = child
            continue
        child = overridden_schema(child, own, definitions)
        if own.config.required and name not in required:
            required.append(name)
        if own.hidden or (own.fields and _is_emptied(child)):
            required = [other for other in required if other != name]
        else:
            properties[own.config.name or name] = _annotated(child, own, definitions)
    if "properties" in schema:
        schema["properties"] = properties
    if required or "required" in schema:
        overrides = [(name, override.fields.get(name) or Override()) for name in required]
        schema["required"] = [
            own.config.name or name for name, own in overrides if not _optional(own)
        ]
    return schema


def _optional(override: Override) -> bool:
    return override.hidden or override.given("default") or override.config.required is False


def _is_emptied(schema: Any) -> bool:
    is_closed = isinstance(schema, dict) and schema.get("additionalProperties") is False
    return is_closed and schema.get("properties") == {}


def _demands_withdrawn_field(constraint: Any, override: Override) -> bool:
    """Whether a rule such as "one of these is required" names a field that may now be absent."""
    if isinstance(constraint, list):
        return any(_demands_withdrawn_field(item, override) for item in constraint)
    if not isinstance(constraint, dict) or "properties" in constraint:
        return False
    named = (override.fields.get(name) for name in constraint.get("required", ()))
    inner = [constraint.get(keyword) for keyword in (*COMBINATORS, "not")]
    return any(own and _optional(own) for own in named) or _demands_withdrawn_field(inner, override)


def _annotated(schema: Any, override: Override, definitions: Definitions) -> Schema:
    config = override.config
    annotated = dict(schema) if isinstance(schema, dict) else {}
    if config.description is not None:
        annotated["description"] = config.description
    if override.given("example"):
        annotated["examples"] = [config.example]
    if override.given("default"):
        annotated["default"] = config.default
    narrowing = config.model_dump(include={"pattern", "enum"}, exclude_none=True)
    if narrowing and types_of(schema, definitions)[:1] == ["array"]:
        annotated = resolve(annotated, definitions)
        return annotated | {"items": resolve(annotated.get("items"), definitions) | narrowing}
    return annotated | narrowing


def argument_rules(
    override: Override, schemas: list[Any], definitions: Definitions
) -> dict[str, ArgumentRule]:
    fields = fields_of(schemas, definitions) if override.fields else {}
    rules = {
        name: _rule(name, own, fields[name], definitions) for name, own in override.fields.items()
    }
    # A field that differs from a hidden one only in letter case is still the model's to give.
    hidden = {name.casefold() for name, own in override.fields.items() if own.hidden}
    twins = {name: ArgumentRule() for name in fields if name.casefold() in hidden}
    return twins | {name: rule for name, rule in rules.items() if rule != ArgumentRule()}


def _rule(
    name: str, override: Override, schemas: list[Any], definitions: Definitions
) -> ArgumentRule:
    config = override.config
    types = types_of({"anyOf": schemas}, definitions)
    variables = variables_in(config.value)
    texts = [own for own in (config.default, config.value) if isinstance(own, str)]
    is_number_as_text = any(parse_number(text) is not None for text in texts)
    converted_to = None
    if (variables or config.caller or is_number_as_text) and types:
        converted_to = "string" if "string" in types else types[0].replace("integer", "number")
    inner = argument_rules(override, schemas, definitions)
    return ArgumentRule(
        name=None if override.hidden or config.name == name else config.name,
        hidden=override.hidden,
        default=config.default if override.given("default") else UNSET,
        value=config.value if override.given("value") else UNSET,
        caller=config.caller,
        type=converted_to,
        secret=override.given("value") and any(map(may_be_credential, (name, *variables))),
        fields=inner,
        create="array" not in types and _must_be_created(inner, schemas, definitions),
    )


def _must_be_created(
    rules: Mapping[str, ArgumentRule], schemas: list[Any], definitions: Definitions
) -> bool:
    """Leaving an object out must not shed a fixed value. Defaults come if they make it whole."""
    if any(rule.value is not UNSET or rule.caller or rule.create for rule in rules.values()):
        return True
    defaults = {name for name, rule in rules.items() if rule.default is not UNSET}
    required = {
        name for option in branches(schemas, definitions) for name in option.get("required", ())
    }
    return bool(defaults) and required <= defaults
