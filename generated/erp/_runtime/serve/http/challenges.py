"""Tells a client how to get a token, or a better one."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from starlette.responses import JSONResponse, Response

from ...common.errors import ToolError
from ...common.web.public_address import Address
from ...contract.base import RISKS
from ...contract.names import call_tool_name
from ...model.caller import Caller
from ...model.context import CallContext
from ...model.tool_call import ToolCall
from ..service import Service
from .identity import Identities

METADATA_ROUTE = "/.well-known/oauth-protected-resource"


def refusal(status: int, error: str, description: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": error, "error_description": description}, status, named)


class Challenges:
    def __init__(self, service: Service, identities: Identities, address: Address) -> None:
        self._service = service
        self._identities = identities
        self._address = address
        tools = service.registry.tools.values()
        self.scopes = identities.scopes.union(*(tool.entry.scopes for tool in tools))
        """A caller who holds all these is never challenged."""
        self._forwarders = {call_tool_name(service.settings.prefix, risk) for risk in RISKS}

    def metadata(self) -> Response | None:
        """RFC 9728. It lists only the scopes to start with: a client asks for all that it lists."""
        if not self._identities.issuer:
            return None
        document: dict[str, Any] = {
            "resource": self._address.url("/mcp"),
            "resource_name": self._service.settings.title or self._service.name,
            "authorization_servers": [self._identities.issuer.url],
            "bearer_methods_supported": ["header"],
        }
        if self._identities.scopes:
            document["scopes_supported"] = sorted(self._identities.scopes)
        return JSONResponse(document)

    def unauthorized(self, *, had_token: bool) -> Response:
        header = self._header("invalid_token" if had_token else None, self._identities.scopes)
        cause = "The token is unknown, expired or for another server." if had_token else None
        description = cause or "Send a token in the header `Authorization: Bearer`."
        return refusal(401, "invalid_token", description, www_authenticate=header)

    def step_up(self, caller: Caller, message: Any, session: str | None) -> Response | None:
        """A 403, if the JSON-RPC message needs scopes that the caller's token lacks."""
        held, needed = caller.scopes or frozenset(), self._identities.scopes
        tool_call = self._call_in(message, CallContext(caller=caller, session=session))
        if tool_call and tool_call.tool:
            needed = needed.union(tool_call.tool.entry.scopes)
        if needed <= held:
            return None
        description = f"The token lacks the scopes {' '.join(sorted(needed - held))}."
        if tool_call:
            self._service.audit.finished(tool_call, "forbidden", description)
        # Those it holds are named too, or a client would trade them for the new ones.
        header = self._header("insufficient_scope", needed | (held & self.scopes))
        return refusal(403, "insufficient_scope", description, www_authenticate=header)

    def _call_in(self, message: Any, call_context: CallContext) -> ToolCall | None:
        match message:
            case {"method": "tools/call", "params": {"name": str(name), **params}}:
                arguments = params.get("arguments")
            case _:
                return None
        if name in self._forwarders and isinstance(arguments, dict):
            name, arguments = str(arguments.get("tool")), arguments.get("arguments")
        tool_call = ToolCall(name, arguments if isinstance(arguments, dict) else {}, call_context)
        try:
            tool_call.tool = self._service.registry.find(name, call_context.caller)
        except ToolError:
            return None  # No scope would help, and the gateway says why.
        return tool_call

    def _header(self, error: str | None, scopes: Iterable[str]) -> str:
        fields = {"realm": self._service.name, "error": error}
        if self._identities.issuer:
            # Under the server's own path, so that a proxy needs no second rule for it.
            fields["resource_metadata"] = self._address.url(f"{METADATA_ROUTE}/mcp")
            fields["scope"] = quote(" ".join(sorted(scopes)), safe=" !#$%&'()*+,/:;<=>?@[]^`{|}")
        return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)
