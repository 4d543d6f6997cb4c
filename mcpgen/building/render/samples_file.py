"""samples.json: what the mock needs for the tools that a server can call."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...model import Tool
from ...runtime.common.web.paging_names import folded
from ...runtime.contract.samples import Samples
from .encoders import json_file


def samples_file(samples: Samples, tools: Sequence[Tool]) -> bytes:
    """A mock makes no login, so that reply's example stays out."""
    tools = [tool for tool in tools if not tool.is_login]
    kept = samples.only(tool.operation.key for tool in tools)
    return json_file(replace(kept, texts=_patterned_texts(tools)), depth=2)


def _patterned_texts(tools: Sequence[Tool]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for tool in tools:
        spec_names = {rule.name: name for name, rule in tool.argument_rules.items()}
        for name, schema in tool.schema["properties"].items():
            if isinstance(schema, dict) and "pattern" in schema:
                for example in schema.get("examples", ()):
                    if isinstance(example, str):
                        texts.setdefault(folded(spec_names.get(name, name)), example)
    return texts
