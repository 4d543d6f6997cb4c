"""What an overlay's `roles` may have got wrong."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ...diagnostics import did_you_mean
from ...model import Source, Tool
from ..reporting import Reporter
from .grants import granting_roles, list_tools

_MOST_NAMED = 3


def check_roles(sources: Sequence[Source], tools: Sequence[Tool], reporter: Reporter) -> None:
    roles, names = reporter.overlay.config.roles, [tool.name for tool in tools]
    databases = [source for source in sources if source.spec.settings]
    for role, grant in roles.items():
        at_role = reporter.under("roles", role)
        for at, glob in enumerate(grant.tools):
            if not any(fnmatchcase(name, glob) for name in names):
                # Only a warning, since the tool may be one that hooks.py adds.
                fix = did_you_mean(glob, names, "name a tool as hosts see it, with its prefix")
                at_role.warn("unknown-tool", f"{glob!r} matches no tool", fix, "tools", at)
        for written in grant.tables or ():
            if not any(written.startswith(f"{source.name}.") for source in databases):
                message = f"{written!r} does not start with the name of a SQL source"
                example = f", such as {databases[0].name}.{written}" if databases else ""
                fix = f"write source.table{example}"
                at_role.error("unknown-table", message, fix, "tables", written)
    offered = defaultdict(list)
    for tool in tools:
        if tool.withheld is None:
            offered[tool.source].append(tool)
    for source in databases if roles else ():
        _warn_of_wider_reach(source, offered[source.name], reporter)


def _warn_of_wider_reach(source: Source, offered: list[Tool], reporter: Reporter) -> None:
    roles = reporter.overlay.config.roles
    lists = list_tools(source, offered, roles)
    spanning = {
        tool.name: granting_roles(tool, source, roles)
        for tool in offered
        if tool.operation.request.kind in ("FreeQuery", "DescribeTables")
    }
    for role, grant in roles.items():
        own = [name for name, granting in spanning.items() if role in granting]
        beyond = [table for table, granting in lists.items() if role not in granting]
        if own and beyond and grant.tables is None:
            rest = f" and {len(beyond) - _MOST_NAMED} more" if beyond[_MOST_NAMED:] else ""
            message = (
                f"through {' and '.join(own)}, {role} reaches tables that it may not list: "
                f"{', '.join(beyond[:_MOST_NAMED])}{rest}"
            )
            fix = "to keep it to the tables that it may list, give the role `tables`, even `{}`"
            reporter.warn("wider-reach", message, fix, "roles", role, "tools")
