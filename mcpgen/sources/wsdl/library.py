"""Every named definition in a WSDL and in the files that it imports."""

from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

from ...diagnostics import InputError, Location, unusable
from ...documents import MAX_BYTES, is_file
from ...documents.files import too_large
from ...runtime.common.soap.names import (
    ENCODING,
    ENVELOPE,
    XML,
    XSD,
    Node,
    children,
    local,
    namespace_of,
    qualified,
    resolve,
)
from ..context import SourceContext
from .files import imported_file, locate, parse_file

WSDL = "http://schemas.xmlsoap.org/wsdl/"
XSD_VERSIONS = {XSD, "http://www.w3.org/1999/XMLSchema", "http://www.w3.org/2000/10/XMLSchema"}
_BUNDLED = Path(__file__).with_name("well_known.xml")
_NEEDS_NO_FILE = {*XSD_VERSIONS, *ENVELOPE.values(), *ENCODING.values(), WSDL, XML}
_WSDL_PARTS = ("message", "portType", "binding", "service")
_SCHEMA_PARTS = ("element", "attribute", "group", "attributeGroup", "simpleType", "complexType")


@dataclass(frozen=True)
class _Import:
    node: Node
    location: str
    includer: str | None = None
    """The including schema's namespace, which a schema without one takes."""


class Library:
    def __init__(self, context: SourceContext) -> None:
        self._context = context
        self.files: list[Path] = []
        self.policies: dict[str, Node] = {}
        self._definitions: dict[str, dict[str, Node]] = defaultdict(dict)
        self._by_local_name: dict[tuple[str, str], list[Node]] = defaultdict(list)
        self._redefined: dict[Node, Node] = {}
        self._paths: dict[Node, Path] = {}
        self._namespaces: dict[Node, str] = {}
        self._seen: set[tuple[Path, str | None]] = set()
        self._pending: deque[_Import] = deque()
        self._bytes = 0
        self.root = self._open(context.spec_path)
        self._check_root()
        self._add(self.root, None)
        self._follow_imports()

    def named(self, part: str) -> dict[str, Node]:
        """The definitions of one kind, such as `binding` or `type`, in the order read."""
        return self._definitions[part]

    def find(self, part: str, node: Node, reference: str) -> Node | None:
        """A reference with a wrong or missing prefix still counts, if one definition fits it."""
        found = self.named(part).get(self.meaning(node, reference))
        if found is None:
            candidates = self._by_local_name[part, reference.strip().rpartition(":")[2]]
            found = candidates[0] if len(candidates) == 1 else None
        if found in self._redefined and found in node.iterancestors():
            return self._redefined[found]
        return found

    def meaning(self, node: Node, reference: str) -> str:
        name = resolve(node, reference)
        scope = self.scope(node)
        if not namespace_of(name) and scope.get("targetNamespace") is None:
            return qualified(self._namespaces[scope], name)
        return name

    def scope(self, node: Node) -> Node:
        """The schema or the WSDL document in which a node stands."""
        return next(outer for outer in node.iterancestors() if outer in self._namespaces)

    def namespace(self, node: Node) -> str:
        return self._namespaces[self.scope(node)]

    def name_of(self, node: Node) -> str:
        return qualified(self.namespace(node), node.get("name", "").strip())

    def locate(self, node: Node) -> Location:
        return locate(self._paths[node.getroottree().getroot()], node)

    def _open(self, path: Path) -> Node:
        root = parse_file(path, self._context.config.encoding)
        self._bytes += path.stat().st_size
        if self._bytes > MAX_BYTES:
            raise too_large(Location(path))
        self._paths[root] = path
        self._seen.add((path.resolve(), None))
        if path not in self.files:
            self.files.append(path)
        return root

    def _check_root(self) -> None:
        name, location = local(self.root.tag), self.locate(self.root)
        if name == "description":
            fix = "use the service's WSDL 1.1, which is usually at ?wsdl rather than ?wsdl2"
            raise unusable("wsdl-2", "this is WSDL 2.0, and mcpgen reads WSDL 1.1", location, fix)
        if name != "definitions":
            message = f"this is no WSDL: its root is <{name}>, not <definitions>"
            raise unusable("not-wsdl", message, location, "save the service's ?wsdl document")
        if namespace_of(self.root.tag) != WSDL:
            message = "the elements are not in the WSDL namespace, and are read as if they were"
            fix = f'add xmlns="{WSDL}" to <definitions>'
            self._context.diagnostics.warn("wsdl-namespace", message, location, fix)

    def _add(self, root: Node, includer: str | None) -> None:
        self._namespaces[root] = root.get("targetNamespace", includer or "")
        if local(root.tag) == "schema":
            self._add_schema(root)
            return
        for node in children(root, *_WSDL_PARTS):
            self._define(local(node.tag), node)
        for node in children(root, "import"):
            self._queue(node, node.get("location"))
        for holder in children(root, "types"):
            for schema in children(holder, "schema"):
                self._add(schema, None)
            for node in children(holder, "import"):
                self._queue(node, node.get("schemaLocation"))
        for policy in root.iter("{*}Policy"):
            for attribute, value in policy.items():
                if local(str(attribute)) in ("Id", "id", "Name"):
                    self.policies[str(value)] = policy

    def _add_schema(self, schema: Node) -> None:
        for holder in [*children(schema, "redefine"), schema]:
            for node in children(holder, *_SCHEMA_PARTS):
                self._define("type" if node.tag.endswith("Type") else local(node.tag), node)
        for node in children(schema, "import", "include", "redefine"):
            includer = None if local(node.tag) == "import" else self._namespaces[schema]
            self._queue(node, node.get("schemaLocation"), includer)

    def _define(self, part: str, node: Node) -> None:
        first = self.named(part).setdefault(self.name_of(node), node)
        if first is node:
            self._by_local_name[part, node.get("name", "").strip()].append(node)
        elif next(first.iterancestors("{*}redefine"), None) is not None:
            self._redefined.setdefault(first, node)

    def _queue(self, node: Node, location: str | None, includer: str | None = None) -> None:
        if location or node.get("namespace") in self._context.config.imports:
            self._pending.append(_Import(node, location or "", includer))

    def _follow_imports(self) -> None:
        missing = []
        while self._pending:
            wanted = self._pending.popleft()
            path = self._file_for(wanted)
            if path is None:
                missing.append(wanted)
            elif not is_file(path) or (path.resolve(), wanted.includer) not in self._seen:
                root = self._open(path)
                self._seen.add((path.resolve(), wanted.includer))
                if local(root.tag) not in ("schema", "definitions"):
                    message = f"this import is no schema or WSDL: its root is <{local(root.tag)}>"
                    raise unusable("bad-import", message, self.locate(root), "save it again")
                self._add(root, wanted.includer)
        self._add_bundled()
        schemas = (node for node in self._namespaces if local(node.tag) == "schema")
        known = _NEEDS_NO_FILE | {
            self._namespaces[schema] for schema in schemas if children(schema, *_SCHEMA_PARTS)
        }
        errors = [
            finding
            for wanted in missing
            if wanted.node.get("location") or wanted.node.get("namespace") not in known
            for finding in self._missing(wanted).findings
        ]
        if errors:
            raise InputError(*errors)

    def _add_bundled(self) -> None:
        root = parse_file(_BUNDLED, None)
        self._paths[root] = _BUNDLED
        for schema in root:
            self._add(schema, None)

    def _file_for(self, wanted: _Import) -> Path | None:
        mapped = self._context.config.imports
        name = mapped.get(wanted.location) or mapped.get(wanted.node.get("namespace", ""))
        if name:
            return self._context.folder / name
        return imported_file(self.locate(wanted.node).file, wanted.location)

    def _missing(self, wanted: _Import) -> InputError:
        return unusable(
            "missing-import",
            f"cannot find the imported {wanted.location}, and a build uses no network",
            self.locate(wanted.node),
            "save it and name the file under the source's `imports:`, "
            "or run `mcpgen init` on the WSDL's address, which saves every import",
        )
