"""MCP's methods for prompts and resources."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import mcp_types as types
from mcp.server import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ...common.errors import ToolError
from ...features.resources import PromptsAndResources
from ...model.context import CallContext
from ..service import Service
from .host import Context

_LEGACY_RESOURCE_NOT_FOUND = -32002


def serve_resources(
    sdk: Server[Any], service: Service, context_of: Callable[[Context], CallContext]
) -> None:
    """Declares each capability only if the server has something for it."""
    settings = service.settings
    handlers = _Handlers(
        PromptsAndResources(settings, service.steps, service.reporter),
        context_of,
    )
    listing = types.PaginatedRequestParams
    if settings.prompts:
        sdk.add_request_handler("prompts/list", listing, handlers.list_prompts)
        sdk.add_request_handler("prompts/get", types.GetPromptRequestParams, handlers.get_prompt)
    if settings.has_resources:
        sdk.add_request_handler("resources/list", listing, handlers.list_resources)
        sdk.add_request_handler("resources/templates/list", listing, handlers.list_templates)
        sdk.add_request_handler("resources/read", types.ReadResourceRequestParams, handlers.read)


@contextlib.contextmanager
def _as_protocol_error(not_found: int, data: Any = None) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        codes = {"not_found": not_found, "invalid_arguments": types.INVALID_PARAMS}
        raise MCPError(codes.get(error.code, types.INTERNAL_ERROR), error.message, data) from None


class _Handlers:
    def __init__(
        self, offered: PromptsAndResources, context_of: Callable[[Context], CallContext]
    ) -> None:
        self._offered = offered
        self._context_of = context_of

    async def list_prompts(self, context: Context, _: object) -> types.ListPromptsResult:
        prompts = [
            types.Prompt(
                name=name,
                title=prompt.title,
                description=prompt.description or prompt.title or name,
                arguments=[
                    types.PromptArgument(name=argument, description=description, required=True)
                    for argument, description in prompt.arguments.items()
                ],
            )
            for name, prompt in self._offered.prompts(self._context_of(context).caller).items()
        ]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        caller = self._context_of(context).caller
        with _as_protocol_error(types.INVALID_PARAMS):
            text = self._offered.prompt_text(params.name, params.arguments or {}, caller)
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(messages=[message])

    async def list_resources(self, context: Context, _: object) -> types.ListResourcesResult:
        resources = [
            types.Resource(
                uri=resource.uri,
                name=resource.name,
                title=resource.title,
                description=resource.description,
                mime_type=resource.media_type,
            )
            for resource in self._offered.resources(self._context_of(context).caller)
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_templates(
        self, context: Context, _: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        not_found = types.INVALID_PARAMS if is_modern else _LEGACY_RESOURCE_NOT_FOUND
        with _as_protocol_error(not_found, {"uri": params.uri}):
            resource, text = await self._offered.read(params.uri, self._context_of(context))
        contents = types.TextResourceContents(
            uri=resource.uri, mime_type=resource.media_type, text=text
        )
        return types.ReadResourceResult(contents=[contents])
