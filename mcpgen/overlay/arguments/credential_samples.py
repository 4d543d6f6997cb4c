"""Keeps a spec's sample credentials from the model: they are often real tokens."""

from dataclasses import replace
from functools import cache
from typing import Any

from ...model import Spec
from ...runtime.common.field_names import may_be_credential
from ...runtime.common.schemas import COMBINATORS, resolve

_SAMPLES = ("default", "examples")


def without_credential_samples(spec: Spec) -> Spec:
    is_credential = cache(may_be_credential)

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
        whole = resolve(node, spec.definitions)
        if whole.keys().isdisjoint(_SAMPLES):
            return clean(node)
        return {key: value for key, value in whole.items() if key not in _SAMPLES}

    operations = tuple(replace(each, schema=clean(each.schema)) for each in spec.operations)
    definitions = {name: clean(schema) for name, schema in spec.definitions.items()}
    return replace(spec, operations=operations, definitions=definitions)
