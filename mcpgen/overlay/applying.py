"""An overlay and its specs become a server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..model import Server, Source
from ..naming import snake_case, tool_name_room
from ..runtime.contract.names import builtin_name
from .arguments.credential_samples import without_credential_samples
from .arguments.tables import within_guards
from .assets import Assets
from .limits import budgets, tool_limits
from .reporting import Reporter
from .roles.checks import check_roles
from .roles.grants import with_listed_tables
from .source_tools import ToolBuilder
from .tool_names import NameRequest, assign_names, pin_key, reserved_names

_MOST_TOOLS_LISTED = 60


def prefix_of(name: str, stated: str | None) -> str:
    return snake_case(name) if stated is None else stated


def apply_overlay(sources: Sequence[Source], reporter: Reporter, pins: Mapping[str, str]) -> Server:
    """`pins` are the tool names of the last build, by `pin_key`."""
    overlay, assets = reporter.overlay.config, Assets(reporter)
    prefix = prefix_of(overlay.name, overlay.prefix)
    sources = [replace(each, spec=without_credential_samples(each.spec)) for each in sources]
    sources = list(map(within_guards, sources))
    describe_tool = builtin_name(prefix, "describe_tool")
    builders = [ToolBuilder(source, reporter, assets, describe_tool) for source in sources]
    _check_stated_names(builders, overlay.name, prefix)
    requests = [
        NameRequest(
            pin_key(builder.source.name, each.operation.key), each.operation.name, each.config.name
        )
        for builder in builders
        for each in builder.operations
    ]
    assigned = assign_names(requests, server=overlay.name, prefix=prefix, pins=pins)
    names = {request.pin_key: name for request, name in zip(requests, assigned, strict=True)}
    tools = [tool for builder in builders for tool in builder.build(names)]
    sources = [with_listed_tables(source, tools, overlay.roles) for source in sources]
    check_roles(sources, tools, reporter)
    offered = sum(tool.withheld is None for tool in tools)
    if not offered:
        fix = "see the reasons in the summary, and enable a tool or change a policy"
        reporter.warn("no-tools", "every operation is withheld", fix, "sources")
    icon = assets.icon(overlay.icon, "icon")
    return Server(
        name=overlay.name,
        prefix=prefix,
        description=overlay.description or _spec_titles(sources),
        icon=icon,
        overlay=overlay,
        overlay_folder=reporter.overlay.folder,
        sources=tuple(sources),
        tools=tuple(tools),
        inputs=(
            *(document.path for document in reporter.overlay.documents),
            *(path for source in sources for path in source.spec.inputs),
            *assets.files,
        ),
        texts=assets.texts,
        searchable=overlay.listing == "search"
        or (overlay.listing == "auto" and offered > _MOST_TOOLS_LISTED),
        limits=tool_limits(overlay.limits),
        budgets=budgets(overlay.limits),
        pins={each.pin_key: names[each.pin_key] for each in requests if not each.stated},
    )


def _spec_titles(sources: Sequence[Source]) -> str:
    return "; ".join(source.spec.title for source in sources if source.spec.title)


def _check_stated_names(builders: list[ToolBuilder], server: str, prefix: str) -> None:
    taken, room = reserved_names(prefix), tool_name_room(server)
    for builder in builders:
        for matched in builder.operations:
            if not (name := matched.config.name):
                continue
            at_name = builder.reporter.under(*matched.origin("name"))
            if name in taken:
                message = f"another tool is already named {name!r}"
                at_name.error("name-clash", message, "choose another")
            if len(name) > room:
                message = f"{name!r} is too long once a host puts mcp__{server}__ before it"
                at_name.error("long-name", message, f"use at most {room} characters")
            taken.add(name)
