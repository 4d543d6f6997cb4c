"""One tool's arguments: the overlay's `params` and `paging`, checked and applied."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import jsonschema_rs

from ...config import ParamConfig
from ...diagnostics import did_you_mean
from ...runtime.common.consent_arguments import CONSENT_ARGUMENTS
from ...runtime.common.exact_numbers import parse_number
from ...runtime.common.schemas import Definitions, branches, reachable, types_of
from ...runtime.common.variables import variables_in
from ...runtime.contract.base import Schema
from ...runtime.contract.details import ArgumentRule, Paging
from ..matching import MatchedOperation
from ..reporting import Reporter
from .overrides import (
    Override,
    add_aliases,
    argument_rules,
    fields_of,
    find_path,
    overridden_schema,
    schemas_at,
)
from .paging import paging_of, paging_parameters


@dataclass(frozen=True)
class ToolArguments:
    schema: Schema
    rules: dict[str, ArgumentRule]
    paging: Paging | None
    supplied: tuple[str, ...]
    """The paths that take a session's token."""


class ArgumentBuilder:
    def __init__(
        self, definitions: Definitions, supplied_paths: Sequence[str], reporter: Reporter
    ) -> None:
        self._definitions = definitions
        self._supplied_paths = supplied_paths
        self._reporter = reporter
        self._found: set[tuple[str, str]] = set()
        self._lacking: dict[tuple[str, str], list[str]] = {}

    def build(self, matched: MatchedOperation) -> ToolArguments:
        schema, root = matched.operation.schema, Override()
        for dotted, param in matched.config.params.items():
            origins = [entry.key for entry in matched.entries if dotted in entry.config.params]
            path = find_path(dotted, [schema], self._definitions)
            if path is None:
                known = self._paths_near(dotted, schema)
                self._lacking.update({(key, dotted): known for key in origins})
                continue
            self._found.update((key, dotted) for key in origins)
            keys = ("tools", origins[-1], "params", dotted)
            root.at(path).config = self._checked(param, path, schema, keys)
            self._check_name(root, path, schema, keys)
        supplied = []
        for dotted in self._supplied_paths:
            if path := find_path(dotted, [schema], self._definitions):
                root.at(path).config = ParamConfig(hidden=True)
                supplied.append(dotted)
        paging = self._paging(matched, root)
        add_aliases(root, schema)
        return ToolArguments(
            overridden_schema(schema, root, self._definitions),
            argument_rules(root, [schema], self._definitions),
            paging,
            tuple(supplied),
        )

    def report_unknown(self) -> None:
        """A glob's parameter need only exist on one of the operations that it matches."""
        for (key, dotted), known in self._lacking.items():
            if (key, dotted) not in self._found:
                fix = did_you_mean(dotted, known, f"its parameters are: {', '.join(known[:30])}")
                message = f"{key} has no parameter {dotted!r}"
                self._reporter.not_in_spec(
                    "unknown-parameter", message, fix, "tools", key, "params", dotted
                )

    def _paths_near(self, dotted: str, schema: Schema) -> list[str]:
        parent = find_path(dotted.rpartition(".")[0], [schema], self._definitions) or []
        fields = fields_of(schemas_at(parent, schema, self._definitions), self._definitions)
        return [".".join([*parent, name]) for name in fields]

    def _checked(
        self, param: ParamConfig, path: list[str], schema: Schema, keys: tuple[str, ...]
    ) -> ParamConfig:
        own = {"anyOf": schemas_at(path, schema, self._definitions)}
        samples = param.model_fields_set & {"default", "value", "example", "enum"}
        param = param.model_copy(
            update={key: self._fitted(getattr(param, key), own["anyOf"]) for key in samples}
        )
        try:
            jsonschema_rs.Draft202012Validator({"pattern": param.pattern or ""})
        except ValueError:
            message = f"{param.pattern!r} is not a regular expression"
            self._reporter.error("bad-pattern", message, "correct it", *keys, "pattern")
        for key in param.model_fields_set & {"default", "value"}:
            self._check_value(getattr(param, key), own, (*keys, key))
        parents = branches(schemas_at(path[:-1], schema, self._definitions), self._definitions)
        is_required = any(path[-1] in parent.get("required", ()) for parent in parents)
        is_filled = param.model_fields_set & {"default", "value", "caller"}
        if param.hidden and is_required and not is_filled and param.required is not False:
            message = f"{keys[-1]} is required, and hidden with nothing to send in its place"
            self._reporter.error("hidden-required", message, "give it a `value`", *keys)
        return param

    def _fitted(self, value: Any, schemas: list[Any]) -> Any:
        """A number as text where the spec wants text, or where a double would change it."""
        if isinstance(value, dict):
            fields = fields_of(schemas, self._definitions)
            return {key: self._fitted(item, fields.get(key, [])) for key, item in value.items()}
        if isinstance(value, list):
            items = [option.get("items") for option in branches(schemas, self._definitions)]
            return [self._fitted(item, schemas + items) for item in value]
        if type(value) not in (int, float):
            return value
        text = str(self._reporter.overlay.as_written(value))
        types = set(types_of({"anyOf": schemas}, self._definitions))
        wants_text = "string" in types and not types & {"number", "integer"}
        return text if wants_text or Decimal(text) != Decimal(str(value)) else value

    def _check_value(self, value: Any, schema: Schema, keys: tuple[str, ...]) -> None:
        if variables_in(value):
            if keys[-1] == "default":
                message = "a default is sent as it is written, so its variable is not read"
                self._reporter.warn("bad-parameter-value", message, "make it a `value`", *keys)
            return
        number = parse_number(value) if isinstance(value, str) else None
        if number is not None and "string" not in types_of(schema, self._definitions):
            value = number
        whole = {**schema, "$defs": reachable(schema, self._definitions)}
        validator = jsonschema_rs.Draft202012Validator(whole, validate_formats=False, offline=True)
        if not validator.is_valid(value):
            types = " or ".join(types_of(schema, self._definitions))
            message = f"the spec does not allow {value!r} for {keys[-2]} ({types})"
            self._reporter.warn("bad-parameter-value", message, "check the value", *keys)

    def _check_name(
        self, root: Override, path: list[str], schema: Schema, keys: tuple[str, ...]
    ) -> None:
        parent, name = root.at(path[:-1]), root.at(path).config.name
        siblings = fields_of(schemas_at(path[:-1], schema, self._definitions), self._definitions)
        taken = {
            (parent.fields[other].config.name if other in parent.fields else None) or other
            for other in siblings
            if other != path[-1]
        }
        if name in taken or name in CONSENT_ARGUMENTS:
            message = f"another argument is already named {name!r}"
            self._reporter.error("name-clash", message, "choose another name", *keys, "name")

    def _paging(self, matched: MatchedOperation, root: Override) -> Paging | None:
        stated, schema = matched.config.paging, matched.operation.schema
        if not stated:
            return None
        entry = next(entry for entry in reversed(matched.entries) if entry.config.paging)
        paths = {}
        for key, dotted in paging_parameters(stated).items():
            path = find_path(dotted, [schema], self._definitions)
            if path is None and not entry.exact:
                self._lacking.setdefault((entry.key, dotted), list(schema["properties"]))
                return None
            if path is None:
                fix = did_you_mean(dotted, self._paths_near(dotted, schema), "name a parameter")
                message = f"{entry.key} has no parameter {dotted!r}"
                keys = ("tools", entry.key, "paging", key)
                report = self._reporter.warn if stated.guessed else self._reporter.not_in_spec
                report("unknown-parameter", message, fix, *keys)
                return None
            self._found.add((entry.key, dotted))
            root.at(path).config = root.at(path).config.model_copy(update={"required": False})
            paths[key] = path
        return paging_of(stated, paths, schema, self._definitions)
