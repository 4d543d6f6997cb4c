"""catalog.json and settings.json. The server enforces exactly what these two say."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from ...config.texts import TextConfig
from ...documents import relative_path
from ...model import Server, Source, Tool
from ...overlay.roles.grants import granting_roles
from ...runtime.common.variables import variables_in
from ...runtime.contract.access import Access
from ...runtime.contract.base import FORMAT
from ...runtime.contract.catalog import SkippedOperation, ToolCatalog, ToolEntry
from ...runtime.contract.limits import NO_BUDGETS
from ...runtime.contract.settings import (
    AuditSettings,
    ExportSettings,
    JobSettings,
    Mask,
    Policies,
    Prompt,
    Resource,
    Role,
    Settings,
)
from ...sources.kinds import kind_of
from .tool_modules import ToolModule

Text = TypeVar("Text", bound=Prompt | Resource)


def catalog_of(server: Server, modules: list[ToolModule]) -> ToolCatalog:
    functions = {
        tool.name: f"{module.name}.{function}"
        for module in modules
        for function, tool in module.functions.items()
    }
    sources = {source.name: source for source in server.sources}
    return ToolCatalog(
        format=FORMAT,
        name=server.name,
        tools=tuple(
            _entry(tool, functions.get(tool.name), sources[tool.source], server)
            for tool in server.tools
        ),
        skipped=tuple(
            SkippedOperation(source=source.name, operation=skipped.key, reason=skipped.reason)
            for source in server.sources
            for skipped in source.spec.skipped
        ),
    )


def _entry(tool: Tool, function: str | None, source: Source, server: Server) -> ToolEntry:
    operation, config, roles = tool.operation, tool.config, server.overlay.roles
    spans_tables = operation.request.kind in ("FreeQuery", "DescribeTables")
    return ToolEntry(
        name=tool.name,
        source=tool.source,
        operation=operation.key,
        aliases=operation.aliases,
        group=operation.group,
        function=function,
        table=operation.table,
        describes_tables=operation.request.kind == "DescribeTables",
        always_listed=server.searchable and spans_tables and source.config.free_query,
        risk=tool.risk,
        enabled=tool.withheld is None,
        withheld=tool.withheld,
        policy=tool.policy,
        roles=granting_roles(tool, source, roles) if roles else None,
        limits=tool.limits,
        # msgspec omits a default only if it is that very object.
        budgets=NO_BUDGETS if tool.budgets == NO_BUDGETS else tool.budgets,
        scopes=tuple(config.scopes),
        checklist=tool.checklist or None,
        job=tool.job,
        summarize=config.summarize,
        title=config.title or None,
        icon=tool.icon or None,
        use_when=tuple(config.use_when),
        avoid_when=tuple(config.avoid_when),
        description=tool.description,
        input_schema=tool.listed_schema,
    )


def settings_of(server: Server, target: Path) -> Settings:
    overlay = server.overlay
    access = overlay.access.as_record(Access) if overlay.access else None
    audit = overlay.audit.as_record(AuditSettings)
    exports = overlay.exports.as_record(ExportSettings) if overlay.exports else None
    sources = {each.name: kind_of(each.config).settings(each) for each in server.sources}
    has_jobs = exports or any(tool.job for tool in server.offered)
    has_paths = (exports and exports.folder) or any(
        source.spec.uses_overlay_folder or source.config.tls or source.config.signs()
        for source in server.sources
    )
    return Settings(
        format=FORMAT,
        name=server.name,
        title=overlay.title or None,
        icon=server.icon or None,
        description=server.description,
        prefix=server.prefix,
        listing="search" if server.searchable else "all",
        describe=server.searchable or not all(tool.is_listed_whole for tool in server.offered),
        tool_limits=server.limits,
        budgets=server.budgets,
        policy=overlay.policy.as_record(Policies),
        mask=overlay.mask.as_record(Mask),
        roles={name: role.as_record(Role) for name, role in overlay.roles.items()},
        access=access,
        audit=audit,
        result_ttl=overlay.result_ttl,
        state=overlay.state or "",
        sources=sources,
        jobs=overlay.jobs.as_record(JobSettings) if has_jobs else None,
        exports=exports,
        overlay_folder=relative_path(server.overlay_folder, target) if has_paths else None,
        variables=variables_in([access, audit, overlay.state, exports, sources, *_values(server)]),
        prompts=_texts(server, overlay.prompts, Prompt),
        resources=_texts(server, overlay.resources, Resource),
    )


def _values(server: Server) -> list[object]:
    """What the overlay fixes for single tools. In a spec's own text, `${...}` is just text."""
    kinds = {source.name: kind_of(source.config) for source in server.sources}
    return [
        [tool.argument_rules for tool in server.offered],
        [kinds[tool.source].overlay_values(tool.operation) for tool in server.offered],
    ]


def _texts(
    server: Server, stated: Mapping[str, TextConfig], record_type: type[Text]
) -> dict[str, Text]:
    return {
        name: each.as_record(record_type, text=server.texts[name]) for name, each in stated.items()
    }
