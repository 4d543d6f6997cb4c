"""A digest of where a tool's arguments go, to which a confirmation or approval is bound.

It is made from the generated folder before variables are filled in. So it is the same on every
replica, and holds no description, message id or nonce.
"""

import ast
import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec

from ..contract.backends import soap, sql
from ..contract.requests import Http, Query, Soap, Table
from ..contract.sources import SoapSource, SourceSettings, SqlSource, WebSource
from ..model.source import Source
from ..model.tool import Tool


class Destinations:
    def __init__(
        self, sources: Mapping[str, Source], tools: Mapping[str, Tool], hooks_code: bytes
    ) -> None:
        self._sources = sources
        self._tools = tools
        self._hooks_code = hooks_code
        self._digests: dict[str, str] = {}

    def of(self, name: str) -> str:
        """A tool's first takes long enough for a thread."""
        if name not in self._digests:
            tool = self._tools[name]
            where = self._request(tool) if tool.source in self._sources else self._reach_of_hooks()
            parts = msgspec.json.encode([where, ast.unparse(self._hooks)], order="sorted")
            self._digests[name] = hashlib.sha256(parts).hexdigest()
        return self._digests[name]

    def known(self, name: str) -> str | None:
        return self._digests.get(name)

    @cached_property
    def _hooks(self) -> ast.AST:
        tree: ast.AST = _WithoutDescriptions().visit(ast.parse(self._hooks_code))
        return tree

    def _reach_of_hooks(self) -> Any:
        """An extra tool's confirmation covers its own calls, whose tools only its code names."""
        texts = {node.value for node in ast.walk(self._hooks) if isinstance(node, ast.Constant)}
        named = [tool for name, tool in self._tools.items() if name in texts]
        return [
            {name: _address(source.settings) for name, source in self._sources.items()},
            {
                tool.name: self._request(tool)
                for tool in named
                if tool.entry.enabled and tool.source in self._sources
            },
        ]

    def _request(self, tool: Tool) -> Any:
        source, request = self._sources[tool.source], tool.implementation.request({})
        binding = tool.details.binding or {}
        operation: Any
        if isinstance(request, Http):
            operation = [request.method, request.template]
        elif isinstance(request, Soap):
            operation = _envelope(source, request.operation)
        elif isinstance(request, Table):
            operation = [request.verb, _table(source, request.table)]
        elif isinstance(request, Query):
            operation = [request.sql, msgspec.convert(binding, sql.QueryBinding).params]
        else:
            operation = type(request).__name__
        # A backend's own binding has further keys, such as how to read the reply.
        server = binding.get("server")
        parts = [_address(source.settings), server, operation, tool.details.rules]
        if merge := tool.details.merge:  # What it reads is written back.
            read = self._request(self._tools[merge.read])
            parts += [read, merge.arguments, merge.request_path, merge.reply_path]
        return parts


class _WithoutDescriptions(ast.NodeTransformer):
    """Drops docstrings, and the descriptions in the schemas that decorators are given."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        for part in [part for decorator in node.decorator_list for part in ast.walk(decorator)]:
            if isinstance(part, ast.Dict):
                kept = [
                    (key, value)
                    for key, value in zip(part.keys, part.values, strict=True)
                    if not (_text(key) == "description" and _text(value) is not None)
                ]
                part.keys, part.values = [key for key, _ in kept], [value for _, value in kept]
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef


def _text(node: ast.expr | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _address(settings: SourceSettings) -> Any:
    return [
        settings.url or settings.spec_url,
        settings.headers if isinstance(settings, WebSource) else None,
        settings.soap_headers if isinstance(settings, SoapSource) else None,
    ]


def _envelope(source: Source, name: str) -> Any:
    stored = (source.folder / soap.CONTRACT_FILE).read_bytes()
    contract = msgspec.json.decode(stored, type=soap.Contract)
    operation = contract.operations[name]
    types: dict[str, soap.Type] = {}
    pending = [operation.input.type, operation.input.headers]
    while pending:
        if (key := pending.pop()) and key not in types and key in contract.types:
            kind = types[key] = contract.types[key]
            pending += [kind.item, *kind.derived, *(field.type for field in kind.fields.values())]
    return [operation.version, operation.action, operation.url, operation.input, types]


def _table(source: Source, key: str) -> Any:
    assert isinstance(source.settings, SqlSource)
    stored = (source.folder / sql.TABLES_FILE).read_bytes()
    table = msgspec.json.decode(stored, type=sql.Catalog)[key]
    options = source.settings.spec
    # A filter also gives a new row its values.
    by_role = {
        role: limit.where
        for role, limits in options.roles.items()
        if (limit := limits.tables.get(key)) and limit.where
    }
    return [table.schema, table.name, table.key, options.filters.get(key) or {}, by_role]
