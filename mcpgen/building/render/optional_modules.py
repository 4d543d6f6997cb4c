"""The parts of the runtime that a server imports only if its settings call for them.

Each is imported by name or inside a function. Whatever else the runtime imports is always copied,
which covers all that is decided later: `--http`, the `approvals` command, tools in hooks.py,
telemetry and Windows.
"""

from collections.abc import Sequence

from ...model import Server, Tool
from ...runtime.common.sql.address import reachable_dialects
from ...runtime.contract.access import Access
from ...runtime.contract.backends.auth import FormAuth, NtlmAuth, OAuth2Auth, SessionAuth, WsseAuth
from ...runtime.contract.backends.rest import RestBinding
from ...runtime.contract.details import Paging
from ...runtime.contract.settings import Settings
from ...runtime.contract.sources import SoapSource, SqlSource, WebSource
from ...sources.kinds import kind_of


def optional_modules(server: Server, settings: Settings) -> dict[str, bool]:
    """Whether the server needs each module. A package stands for all that is in it."""
    tools = [tool for tool in server.tools if not tool.withheld or tool.is_polled or tool.is_login]
    return {
        **{f"backends.{kind_of(each.config).backend_package}": True for each in server.sources},
        **_features(settings, server.tools),
        **_access(settings.access or Access()),
        **_web(settings, tools),
        **_sql(settings, tools),
    }


def _features(settings: Settings, tools: Sequence[Tool]) -> dict[str, bool]:
    has_jobs, exports = settings.jobs is not None, settings.exports
    return {
        "call.merging": any(tool.merge for tool in tools),
        "features.describing": settings.describe,
        "features.exports": exports is not None,
        "features.exports.reports": exports is not None and exports.reports,
        "features.jobs": has_jobs,
        "features.search": settings.listing == "search",
        "results.parsing": any(tool.reply_rules.parse for tool in tools),
        "results.masking.own_patterns": not all(isinstance(p, str) for p in settings.mask.patterns),
        "serve.long_work": has_jobs,
        "serve.mcp.resources": bool(settings.prompts) or settings.has_resources,
        "serve.mcp.summaries": any(tool.config.summarize for tool in tools),
        "serve.mcp.tasks": has_jobs,
        "state.redis": bool(settings.state),
    }


def _access(access: Access) -> dict[str, bool]:
    return {
        "features.caller_credentials": bool(access.credentials),
        "serve.http.issuer": access.oauth is not None,
        "serve.http.pages": access.authenticates and bool(access.approvers or access.credentials),
    }


def _web(settings: Settings, tools: Sequence[Tool]) -> dict[str, bool]:
    sources = [source for source in settings.sources.values() if isinstance(source, WebSource)]
    auth_types = {
        type(auth)
        for source in sources
        for auth in (*(source.auth or ()), *(source.spec_auth or {}).values())
    }
    bindings = [tool.operation.binding for tool in tools]
    body_kinds = {
        body.kind
        for binding in bindings
        if isinstance(binding, RestBinding)
        for body in (binding.body, binding.query_string)
        if body
    }
    takes_result_arguments = any(tool.reply_rules.arguments for tool in tools)
    paging_rules = [tool.reply_rules.paging for tool in tools]
    return {
        "backends.rest.xml": "xml" in body_kinds,
        "backends.soap.signing": any(
            isinstance(auth, WsseAuth) and auth.cert
            for source in sources
            if isinstance(source, SoapSource)
            for auth in source.auth or ()
        ),
        "backends.web.auth.csrf": any(source.csrf for source in sources),
        "backends.web.auth.form": FormAuth in auth_types,
        "backends.web.auth.ntlm": NtlmAuth in auth_types,
        "backends.web.auth.oauth": OAuth2Auth in auth_types,
        "backends.web.auth.session": SessionAuth in auth_types,
        "results.fields": takes_result_arguments,
        "results.paging.joining": takes_result_arguments,
        "results.paging.numbering": any(isinstance(each, Paging) for each in paging_rules),
    }


def _sql(settings: Settings, tools: Sequence[Tool]) -> dict[str, bool]:
    dialects = {
        dialect
        for source in settings.sources.values()
        if isinstance(source, SqlSource)
        for dialect in (
            source.spec.dialect,
            *reachable_dialects(source.url or source.spec_url or ""),
        )
    }
    requests = [tool.operation.request for tool in tools]
    kinds = {request.kind for request in requests}
    verbs = {request.literals[1] for request in requests if request.kind == "Table"}
    return {
        **{f"backends.sql.engines.{dialect}": True for dialect in dialects},
        "call.role_tools": any(
            isinstance(source, SqlSource) and source.spec.roles
            for source in settings.sources.values()
        ),
        "features.mock.sql": bool(dialects),
        "backends.sql.free_query": "FreeQuery" in kinds,
        "backends.sql.queries": "Query" in kinds,
        "backends.sql.tables.writes": not verbs <= {"list", "get", "count"},
    }
