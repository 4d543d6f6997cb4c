"""Begins each call's walk, and remembers what services have shown of their numbering."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ...model.tool import Tool
from .cursor import Cursor
from .options import Options
from .walk import Walk


class Pager:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        sources = settings["sources"].items()
        self._web_sources = {name for name, source in sources if source["backend"] != "sql"}
        self._options: dict[str, Options] = {}

    def walk(self, tool: Tool, stored: Any) -> Walk | None:
        """None where there are no pages to follow, or the backend follows them itself."""
        stated = tool.implementation.reply.get("paging")
        if tool.risk != "read" or not (stated or tool.source in self._web_sources):
            return None
        if stated and tool.name not in self._options:
            self._options[tool.name] = msgspec.convert(stated, Options)
        return Walk(
            self._options.get(tool.name),
            None if stored is None else Cursor.from_json(stored),
            follows_links=stated is not False,
            max_items=tool.limits["max_items"],
        )

    def trust_offset(self, tool: Tool) -> None:
        options = self._options[tool.name]
        self._options[tool.name] = msgspec.structs.replace(options, offset_is_checked=True)

    def learn_first_page(self, tool: Tool, number: int) -> None:
        options = self._options[tool.name]
        settled = msgspec.structs.replace(options, first=number, first_is_assumed=False)
        self._options[tool.name] = settled
