"""Search mode: a few tools through which a model finds and calls the many."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ..call.builtin import Builtin
from ..call.gateway import Gateway
from ..call.registry import ToolRegistry
from ..common.abbreviation import abbreviate
from ..common.search.cards import card
from ..common.search.language import languages_of
from ..common.search.ranking import Index, merged
from ..common.values import json_text
from ..contract.names import builtin_name, call_tool_name
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from .forwarding import call_tools

_PAGE = 8
_LIKELY = 3
_PROPERTIES = {
    "query": {
        "type": "string",
        "maxLength": 500,
        "description": "The action and its object, such as: cancel order. No ids or values.",
    },
    "queries": {
        "type": "array",
        "items": {"type": "string", "maxLength": 200},
        "maxItems": _PAGE,
        "description": "Several at once: one for each step of a task, or other wordings.",
    },
    "group": {"type": "string", "maxLength": 200, "description": "Only this group's tools."},
    "offset": {"type": "integer", "minimum": 0, "description": "The number of results to skip."},
}
_MORE_SHARE = 0.6
_TOO_LONG = "More tools match. To page through them, give fewer or shorter queries."
# In UTF-8 bytes, which follow a text's cost in tokens more closely than its characters do.
_ABOUT_BYTES = 300
_GROUPS_BYTES = 500


def search_tools(settings: Settings, registry: ToolRegistry, gateway: Gateway) -> list[Builtin]:
    operations = (tool for tool in registry.tools.values() if not isinstance(tool, Builtin))
    offered = [tool for tool in operations if tool.entry.enabled]
    return [_Search(settings, offered, registry), *call_tools(settings, offered, registry, gateway)]


class _Search(Builtin):
    def __init__(self, settings: Settings, offered: list[Tool], registry: ToolRegistry) -> None:
        self._prefix = settings.prefix
        self._registry = registry
        description = _description(settings, offered)
        super().__init__(settings, "search_tools", description, _PROPERTIES, self._search)

    async def _search(self, arguments: Arguments, tool_call: ToolCall) -> Result:
        own = self._registry.operations(tool_call.context.caller)
        given = [arguments.get("query", ""), *arguments.get("queries", ())]
        queries = [query for query in map(str.strip, given) if query]
        group = arguments.get("group", "").casefold()
        found = [tool for tool in own if not group or _group(tool).casefold() == group]
        if queries:
            found = await asyncio.to_thread(self._ranked, own, found, queries)
        if found and (queries or group):
            return self._page(found, arguments)
        missed = "Nothing matches. Try other words, in the service's own language, or a group."
        note = missed if queries or group else "Give a query, a group or both."
        groups = _fitting(_groups(own), self.entry.limits.max_chars // 2)
        return Result({"data": {"tools": [], "note": note, "groups": groups}})

    def _ranked(self, own: list[Tool], wanted: list[Tool], queries: list[str]) -> list[Tool]:
        index, by_name = _index(tuple(own), self._prefix), {tool.name: tool for tool in wanted}
        rankings = (filter(by_name.__contains__, index.rank(query)) for query in queries)
        return [by_name[name] for name in merged(rankings)]

    def _page(self, found: list[Tool], arguments: Arguments) -> Result:
        start, room = arguments.get("offset", 0), self.entry.limits.max_chars
        # `more` repeats the queries, which must leave room for a tool.
        has_room = len(json_text(arguments)) <= room * _MORE_SHARE

        def result(cards: list[Any]) -> Result:
            end = start + len(cards)
            more = {"tool": self.name, "arguments": {**arguments, "offset": end}}
            rest = {"more": more} if has_room else {"incomplete": _TOO_LONG}
            return Result({"data": {"tools": cards}, **(rest if found[end:] else {})})

        cards = [
            card(tool.entry, call_tool_name(self._prefix, tool.risk), is_likely=at < _LIKELY)
            for at, tool in enumerate(found[start : start + _PAGE])
        ]
        while len(cards) > 1 and len(result(cards).text) > room:
            cards.pop()
        if len(result(cards).text) > room:
            name = {"name": cards[0]["name"]}
            short = abbreviate(cards[0], room - len(result([name]).text)) | name
            cards = [short if len(result([short]).text) <= room else name]
        return result(cards)


@lru_cache(maxsize=16)
def _index(tools: tuple[Tool, ...], prefix: str) -> Index:
    """One for each view of the tools, so that a column which a role hides finds nothing."""
    return Index([tool.entry for tool in tools], prefix)


def _description(settings: Settings, offered: Sequence[Tool]) -> str:
    about = " ".join(settings.description.split()).encode()[:_ABOUT_BYTES]
    languages = " and ".join(languages_of([tool.entry for tool in offered]))
    lines = [
        f"Finds the tools of {settings.name}, which are not listed. Search first, read the "
        f"arguments with {builtin_name(settings.prefix, 'describe_tool')}, then call the tool "
        "through its `call_with`. Without arguments, it lists the groups of tools.",
        languages and f"The tools are described in {languages}: translate your query to match.",
        about and f"The service: {about.decode(errors='ignore')}",
    ]
    # One description serves every caller, so it must not name what a role hides.
    if not settings.roles:
        groups = _groups(offered)
        shown = _fitting(groups, _GROUPS_BYTES)
        rest = f" and {len(groups) - len(shown)} more" if len(shown) < len(groups) else ""
        lines.append(f"Its {len(offered)} tools cover: {', '.join(shown)}{rest}.")
    return "\n".join(line for line in lines if line)


def _group(tool: Tool) -> str:
    return tool.entry.group or tool.source


def _groups(tools: Iterable[Tool]) -> list[str]:
    """The largest first."""
    return [group for group, _ in Counter(map(_group, tools)).most_common()]


def _fitting(names: Iterable[str], room: int) -> list[str]:
    kept = []
    for name in names:
        if (size := len(json_text(name).encode()) + 1) <= room:
            kept.append(name)
            room -= size
    return kept
