"""catalog.json and settings.json. The server enforces exactly what these two say."""

import os
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from ...config.upstream import UpstreamOptions
from ...folder import FORMAT
from ...model import Server, Source, Tool
from ...runtime.common.roles import roles_with
from ...runtime.common.variables import variables_in
from ...sources.kinds import kind_of
from .tool_modules import ToolModule


def catalog_of(server: Server, modules: list[ToolModule]) -> dict[str, Any]:
    functions = {
        tool.name: f"{module.name}.{function}"
        for module in modules
        for function, tool in module.functions.items()
    }
    rules = server.overlay.model_dump(include={"policy", "mask", "roles"})
    return {
        "format": FORMAT,
        "name": server.name,
        **_given(title=server.overlay.title, description=server.description),
        **rules,
        "limits": server.budgets,
        "sources": {
            source.name: {"kind": source.config.kind, "limits": source.budgets}
            for source in server.sources
        },
        "tools": [_entry(tool, functions.get(tool.name), rules["roles"]) for tool in server.tools],
        "skipped": [
            {"source": source.name, "operation": skipped.key, "reason": skipped.reason}
            for source in server.sources
            for skipped in source.spec.skipped
        ],
    }


def _entry(tool: Tool, function: str | None, roles: dict[str, Any]) -> dict[str, Any]:
    operation, config = tool.operation, tool.config
    granted_as = "read" if tool.is_raised else tool.risk
    return {
        "name": tool.name,
        "source": tool.source,
        "operation": operation.key,
        **_given(aliases=operation.aliases, group=operation.group, function=function),
        **_given(
            table=operation.table, describes_tables=operation.request.kind == "DescribeTables"
        ),
        "risk": tool.risk,
        "enabled": tool.withheld is None,
        **_given(withheld=tool.withheld),
        "policy": tool.policy,
        **({"roles": roles_with(tool.name, granted_as, roles)} if roles else {}),
        "limits": tool.limits,
        **_given(budgets=tool.budgets, scopes=config.scopes, checklist=tool.checklist),
        **({} if tool.job is None else {"job": tool.job or True}),
        **_given(summarize=config.summarize, title=config.title, icon=tool.icon),
        **_given(use_when=config.use_when, avoid_when=config.avoid_when),
        "description": tool.description,
        "inputSchema": tool.listed_schema,
    }


def settings_of(server: Server, target: Path) -> dict[str, Any]:
    overlay = server.overlay
    settings = {
        "format": FORMAT,
        "name": server.name,
        **_given(title=overlay.title, icon=server.icon),
        "description": server.description,
        "prefix": server.prefix,
        "listing": "search" if server.searchable else "all",
        "describe": server.searchable or not all(tool.is_listed_whole for tool in server.offered),
        "tool_limits": server.limits,
        "budgets": server.budgets,
        **overlay.model_dump(exclude=_RENDERED_ELSEWHERE),
        "state": overlay.state or "",
        "sources": {source.name: _source_settings(source) for source in server.sources},
    }
    if overlay.exports or any(tool.job is not None for tool in server.offered):
        settings["jobs"] = overlay.jobs.model_dump()
    if overlay.exports:
        settings["exports"] = overlay.exports.model_dump()
    if (overlay.exports and overlay.exports.folder) or any(
        source.spec.uses_overlay_folder or source.config.tls for source in server.sources
    ):
        settings["overlay_folder"] = _relative(server.overlay_folder, target)
    settings["variables"] = _variables(server, settings)
    for section in ("prompts", "resources"):
        settings[section] = {
            name: reading.model_dump(exclude={"file"}, exclude_none=True)
            | {"text": server.readings[name]}
            for name, reading in getattr(overlay, section).items()
        }
    return settings


_RENDERED_ELSEWHERE = {
    *("version", "extends", "name", "title", "icon", "description", "prefix", "listing"),
    *("limits", "state", "sources", "prompts", "resources", "jobs", "exports"),
}


def _variables(server: Server, settings: dict[str, Any]) -> dict[str, str | None]:
    """Only from what the overlay wrote: in a spec's own text, `${...}` is just text."""
    sources = settings["sources"].values()
    queries = (tool.operation for tool in server.offered if tool.operation.request.kind == "Query")
    return variables_in(
        [
            [settings.get(key) for key in ("access", "audit", "state", "exports")],
            [source | {"spec": source["spec"].get("filters")} for source in sources],
            [tool.argument_rules for tool in server.offered],
            [to_builtins(query.binding).get("params") for query in queries],
        ]
    )


def _source_settings(source: Source) -> dict[str, Any]:
    config, spec = source.config, source.spec
    settings: dict[str, Any] = {
        "backend": kind_of(config).settings_type.__struct_config__.tag,
        "url": config.url,
        "spec_url": None if config.url else spec.url,
        "budgets": source.budgets,
        "breaker": config.breaker.model_dump(),
    }
    if kind_of(config).is_web:
        settings |= config.model_dump(include=set(UpstreamOptions.model_fields))
        if isinstance(settings["auth"], dict):
            settings["auth"] = [settings["auth"]]
        settings["spec_auth"] = to_builtins(spec.auth) if config.auth is None else None
    if config.soap_headers:
        settings["soap_headers"] = config.soap_headers
    return settings | {"spec": to_builtins(spec.settings or {})}


def _given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _relative(folder: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(folder.resolve(), start.resolve())).as_posix()
    except ValueError:  # On Windows, another drive.
        return folder.resolve().as_posix()
