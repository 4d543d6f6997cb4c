"""An overlay and its specs become a server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from ..diagnostics import did_you_mean
from ..model import Server, Source, Tool
from ..naming import snake_case, tool_name_room
from ..runtime.common.field_names import MaskedNames, may_be_credential
from ..runtime.contract.names import builtin_name
from .assets import Assets
from .jobs import with_polls
from .limits import budgets, source_budgets, tool_limits
from .params import without_credential_samples
from .reporting import Reporter
from .risks import warn_of_carrier, with_raised_risk
from .source_tools import Draft, SourceTools
from .tool_names import NameRequest, assign_names, pin_key, reserved_names

_MOST_TOOLS_LISTED = 60


def prefix_of(name: str, stated: str | None) -> str:
    return snake_case(name) if stated is None else stated


def apply_overlay(sources: Sequence[Source], reporter: Reporter, pins: Mapping[str, str]) -> Server:
    """`pins` are the tool names of the last build, by `pin_key`."""
    overlay, assets = reporter.overlay.config, Assets(reporter)
    prefix = prefix_of(overlay.name, overlay.prefix)
    sources = [_without_credential_samples(source) for source in sources]
    makers = [SourceTools(source, reporter, assets) for source in sources]
    drafts = [(maker, draft) for maker in makers for draft in maker.drafts]
    _check_stated_names(drafts, overlay.name, prefix)
    requests = [
        NameRequest(
            pin_key(maker.source.name, draft.operation.key), draft.operation.name, draft.config.name
        )
        for maker, draft in drafts
    ]
    names = assign_names(requests, server=overlay.name, prefix=prefix, pins=pins)
    describe_tool = builtin_name(prefix, "describe_tool")
    tools = [
        maker.tool(draft, name, describe_tool)
        for (maker, draft), name in zip(drafts, names, strict=True)
    ]
    tools = [
        with_raised_risk(tool, maker, draft, overlay.policy.write, describe_tool)
        for (maker, draft), tool in zip(drafts, with_polls(drafts, tools), strict=True)
    ]
    for (maker, draft), tool in zip(drafts, tools, strict=True):
        warn_of_carrier(tool, maker, draft)
    for maker in makers:
        maker.report_unmatched()
    _check_roles(tools, reporter)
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
        sources=tuple(
            replace(source, budgets=source_budgets(overlay.limits, source.config.limits))
            for source in sources
        ),
        tools=tuple(tools),
        inputs=(
            *(document.path for document in reporter.overlay.documents),
            *(path for source in sources for path in source.spec.inputs),
            *assets.files,
        ),
        readings=assets.readings,
        searchable=overlay.listing == "search"
        or (overlay.listing == "auto" and offered > _MOST_TOOLS_LISTED),
        limits=tool_limits(overlay.limits),
        budgets=budgets(overlay.limits),
        pins={
            request.pin_key: name
            for request, name in zip(requests, names, strict=True)
            if not request.stated
        },
    )


def _spec_titles(sources: Sequence[Source]) -> str:
    return "; ".join(source.spec.title for source in sources if source.spec.title)


def _without_credential_samples(source: Source) -> Source:
    password_like = MaskedNames().covers

    @cache
    def is_credential(name: str) -> bool:
        return password_like(name) or may_be_credential(name)

    spec = source.spec
    operations = tuple(
        replace(
            operation,
            schema=without_credential_samples(operation.schema, is_credential, spec.definitions),
        )
        for operation in spec.operations
    )
    definitions = {
        name: without_credential_samples(schema, is_credential, spec.definitions)
        for name, schema in spec.definitions.items()
    }
    return replace(source, spec=replace(spec, operations=operations, definitions=definitions))


def _check_stated_names(drafts: list[tuple[SourceTools, Draft]], server: str, prefix: str) -> None:
    taken, room = reserved_names(prefix), tool_name_room(server)
    for maker, draft in drafts:
        if name := draft.config.name:
            if name in taken:
                message = f"another tool is already named {name!r}"
                maker.reporter.error("name-clash", message, "choose another", *draft.origin("name"))
            if len(name) > room:
                message = f"{name!r} is too long once a host puts mcp__{server}__ before it"
                fix = f"use at most {room} characters"
                maker.reporter.error("long-name", message, fix, *draft.origin("name"))
            taken.add(name)


def _check_roles(tools: list[Tool], reporter: Reporter) -> None:
    names = [tool.name for tool in tools]
    for role, grant in reporter.overlay.config.roles.items():
        for at, glob in enumerate(grant.tools):
            if not any(fnmatchcase(name, glob) for name in names):
                # Only a warning, since the tool may be one that hooks.py adds.
                fix = did_you_mean(glob, names, "name a tool as hosts see it, with its prefix")
                reporter.warn(
                    "unknown-tool", f"{glob!r} matches no tool", fix, "roles", role, "tools", at
                )
