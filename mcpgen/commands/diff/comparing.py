"""What changed between two builds of a server."""

from collections.abc import Iterator
from dataclasses import replace

from ...changes.change import Change
from ...folder import ServerFolder
from .argument_changes import Comparisons
from .builds import offered_tools
from .pairing import addition, paired, removal
from .reply_changes import ReplyFields
from .server_changes import server_changes
from .source_changes import source_changes
from .tool_changes import tool_changes, tool_limit_changes


def compare(old: ServerFolder | None, new: ServerFolder | None) -> list[Change]:
    """One of the two may be None, for a server that came or went."""
    name = next(server.name for server in (new, old) if server)
    changes = (replace(change, server=name) for change in _changes(old, new))
    return list({change.id: change for change in changes}.values())


def _changes(old: ServerFolder | None, new: ServerFolder | None) -> Iterator[Change]:
    if old and new:
        yield from _changes_within(old, new)
    elif old:
        yield Change("server-removed", old.name, f"is gone, with {len(old.offered)} tools")
    elif new:
        yield Change("server-added", new.name, f"is new, with {len(new.offered)} tools")
        yield from (addition(tool, []) for tool in offered_tools(new))


def _changes_within(old: ServerFolder, new: ServerFolder) -> Iterator[Change]:
    pairs, went, came = paired(offered_tools(old), offered_tools(new))
    yield from (removal(tool, new.catalog.tools) for tool in went)
    yield from (addition(tool, old.catalog.tools) for tool in came)
    comparisons, replies = Comparisons(), ReplyFields(old.settings.mask, new.settings.mask)
    for pair in pairs:
        yield from tool_changes(*pair, comparisons)
        yield from replies.changes(*pair)
    yield from tool_limit_changes(pairs)
    yield from server_changes(old.settings, new.settings)
    # A source that was renamed is known by its tools, or by being the only one that came.
    sources, new_sources = old.settings.sources.keys(), new.settings.sources.keys()
    names = {(name, name) for name in sources & new_sources}
    names |= {(before.entry.source, after.entry.source) for before, after in pairs}
    if len(sources - new_sources) == len(new_sources - sources) == 1:
        names |= set(zip(sources - new_sources, new_sources - sources, strict=True))
    for old_name, name in sorted(names):
        yield from source_changes(old, new, old_name, name)
