"""Each path and method of a spec as an Operation."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model import Operation, RequestCode, Skipped
from ...naming import MAX_PATH_CHARS, snake_case
from ...runtime.contract.backends.rest import DeclaredReply, RestBinding
from ..context import SourceContext
from ..risk import http_risk
from .argument_places import ArgumentPlaces, settle_managed_headers
from .nodes import Node, Unusable
from .parameters import Parameter, Unsent, extra_parameters, parameters_of
from .paths import fit_path
from .replies import Replies
from .schemas.converter import Schemas
from .security import Security, stated_security
from .servers import addresses, first_usable

_METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
_METHOD_NAME = re.compile(r"[A-Z][A-Z_-]*")
# One opens a tunnel, and the other's reply repeats the request with its credentials.
_REFUSED_METHODS = ("CONNECT", "TRACE")
_UNINFORMATIVE_SEGMENT = re.compile(r"api|rest|v[0-9.]+|\{.*\}|", re.IGNORECASE)


class _Entry(NamedTuple):
    method: str
    path: str
    items: list[Node]
    """The path's entry and what it refers to. The one that holds the operation is last."""
    node: Node


class OperationReader:
    def __init__(self, root: Node, context: SourceContext) -> None:
        self._supplied = context.config.supplied_parameters()
        self._context = context
        self._replies = Replies(for_merging=context.merges)
        self.url = first_usable(addresses(root))
        self.schemas = Schemas(root, context.diagnostics)
        self._entries = list(_entries(root))
        self._short_names = Counter(
            snake_case(_short_name(entry.method, entry.path, entry.node.text("operationId")))
            for entry in self._entries
            if isinstance(entry, _Entry)
        )
        self._states_security = any(
            option.mapping
            for entry in self._entries
            if isinstance(entry, _Entry)
            for option in stated_security(entry.node).elements()
        )
        self.security = None
        if context.config.auth is None:
            self.security = Security(
                root, context.name, context.diagnostics, is_used=self._states_security
            )
        else:
            self._supplied.add(("header", "authorization"))

    def read(self) -> Iterator[Operation | Skipped]:
        for entry in self._entries:
            if isinstance(entry, Skipped):
                yield entry
                continue
            try:
                yield self._operation(*entry)
            except Unusable as fault:
                yield _skipped(f"{entry.method} {entry.path}", fault)

    def _operation(
        self, method: str, written_path: str, items: list[Node], node: Node
    ) -> Operation:
        if not isinstance(node.value, dict):
            raise Unusable("the operation is not a mapping", node)
        if method in _REFUSED_METHODS or not _METHOD_NAME.fullmatch(method):
            raise Unusable(f"the method {method} is never sent", node)
        if len(written_path) > MAX_PATH_CHARS:
            raise Unusable(f"its path has more than {MAX_PATH_CHARS} characters", node)
        *others, item = items
        unsent: list[Unsent] = []
        declared = parameters_of([item, node], unsent)
        declared += list(extra_parameters(others, declared, unsent))
        path, parameters = fit_path(written_path, declared, node, unsent)
        security, sent = self._security_of(node, parameters)
        places = ArgumentPlaces(self.schemas, unsent)
        places.add_all(method, node, sent)
        reply = self._replies.describe(node)
        server = first_usable(addresses(node) or addresses(item), self.url)
        managed = [found for found in parameters if found.is_managed and not self._fills(found)]
        binding = RestBinding(
            security=None if security is None else tuple(map(tuple, security)),
            server=server if server != self.url else None,
            styles=places.styles,
            renamed=places.renamed,
            query_string=places.query_string,
            body=places.body,
            accept=settle_managed_headers(managed, reply.accept, places.body, unsent),
            reply=reply.declared if reply.declared != DeclaredReply() else None,
        )
        operation_id, tags = node.text("operationId"), node.texts("tags")
        short_name = _short_name(method, written_path, operation_id)
        is_distinct = self._short_names[snake_case(short_name)] == 1
        named = _with_stars(path, written_path)
        description = node.text("description") or item.text("description")
        operation = Operation(
            key=f"{method} {written_path}",
            aliases=(operation_id,) if operation_id else (),
            name=(short_name if is_distinct else operation_id) or _name(method, named),
            group=tags[0] if tags else _group(named),
            summary=node.text("summary") or item.text("summary"),
            description="\n".join(filter(None, [description, reply.legend])),
            guess=http_risk(method, path, operation_id),
            schema=places.signature.schema,
            request=RequestCode("Http", (method, path), places.by_keyword),
            binding=binding,
            reply_fields=reply.fields,
            reply_lists=reply.lists,
            reply_read_only=reply.read_only,
            body=self._replies.describe_body(places.body_schemas),
            tags=tuple(tags),
            method=method,
            path=written_path,
            deprecated=bool(node.flag("deprecated")),
        )
        if unsent and self._context.selects(operation):
            self._warn(operation.key, unsent)
        return operation

    def _warn(self, key: str, unsent: list[Unsent]) -> None:
        for part in unsent:
            message = f"{key} never sends {part.name}: {part.reason}"
            self._context.diagnostics.warn(
                "unsent-parameter", message, part.node.location, part.fix
            )

    def _fills(self, parameter: Parameter) -> bool:
        """Whether the overlay's `auth` or `headers` gives it."""
        return (parameter.place, parameter.name.lower()) in self._supplied

    def _security_of(
        self, node: Node, listed: list[Parameter]
    ) -> tuple[Sequence[Sequence[str]] | None, list[Parameter]]:
        """The sets of schemes that the operation accepts, and the parameters left to arguments."""
        declared = [parameter for parameter in listed if not parameter.is_managed]
        parameters = [parameter for parameter in declared if not self._fills(parameter)]
        if self.security:
            return self.security.requirements(node, parameters)
        # Some editors write `security: []` everywhere, which must not turn `auth` off.
        is_public = self._states_security and stated_security(node).value == []
        return () if is_public and parameters == declared else None, parameters


def _entries(root: Node) -> Iterator[_Entry | Skipped]:
    for path, written in root["x-ms-paths"].entries():
        yield Skipped(path, "it stands under `x-ms-paths`, not `paths`", written.location)
    for path, written in root["paths"].follow().entries():
        if path.startswith("x-"):
            continue
        try:
            items = [written.follow(), written] if written.reference else [written]
        except Unusable as fault:
            yield _skipped(path, fault)
            continue
        found = {method: (item, node) for item in items for method, node in _methods(item)}
        for method, (item, node) in found.items():
            try:
                owners = [*(other for other in items if other is not item), item]
                yield _Entry(method, path, owners, node.follow())
            except Unusable as fault:
                yield _skipped(f"{method} {path}", fault)


def _skipped(key: str, fault: Unusable) -> Skipped:
    return Skipped(key, str(fault), fault.node.location)


def _methods(item: Node) -> Iterator[tuple[str, Node]]:
    for key, node in item.entries():
        if key.lower() in _METHODS:
            yield key.upper(), node
    for key, node in item["additionalOperations"].entries():
        yield key.upper(), node


def _short_name(method: str, path: str, operation_id: str) -> str:
    """FastAPI ends an id in its path and method: `get_pet_pets__id__get` gives `get_pet`."""
    ending = re.sub(r"\W", "_", path) + f"_{method.lower()}"
    name = operation_id.removesuffix(ending)
    return name if snake_case(name) else operation_id


def _with_stars(path: str, written: str) -> str:
    """In a tool's name, `/*rest` counts as a word and not as a placeholder."""
    for stars, name in re.findall(r"/(\*+)(\w+)", written):
        path = path.replace(f"/{{{name}}}", f"/{stars}{name}")
    return path


def _name(method: str, path: str) -> str:
    """`GET /pets/{id}` gives `get pets by id`."""
    return f"{method.lower()} " + re.sub(r"\{([^}]*)\}", r" by \1 ", path)


def _group(path: str) -> str:
    segments = path.partition("?")[0].split("/")
    return next((part for part in segments if not _UNINFORMATIVE_SEGMENT.fullmatch(part)), "api")
