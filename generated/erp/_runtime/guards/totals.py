"""Groups show a table's values, so a role's `count` has totals only if the role may list them."""

from dataclasses import replace

import msgspec

from ..contract.backends.sql import BY_GROUP, TOTALS, TOTALS_ORDER
from ..contract.base import Schema
from ..model.tool import Tool


def without_totals(tool: Tool) -> Tool:
    rules = tool.details.rules
    names = {(name in rules and rules[name].name) or name for name in (*TOTALS, *TOTALS_ORDER)}

    def narrowed(schema: Schema) -> Schema:
        properties = {n: each for n, each in schema["properties"].items() if n not in names}
        return {**schema, "properties": properties}

    lines = tool.entry.description.replace(BY_GROUP, "").split("\n")
    entry = msgspec.structs.replace(
        tool.entry,
        description="\n".join(line for line in lines if not line.startswith("Arguments: ")),
        input_schema=narrowed(tool.entry.input_schema),
    )
    implementation = replace(tool.implementation, schema=narrowed(tool.implementation.schema))
    return Tool(entry, lambda: implementation)
