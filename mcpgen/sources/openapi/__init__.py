"""Reads OpenAPI 2.0, 3.0, 3.1 and 3.2."""

from ...diagnostics import Diagnostic, InputError, unusable
from ...documents import load_document
from ...model import Operation, Skipped, Spec
from ...naming import variable_name
from ...runtime.contract.backends.web import WebBinding
from ..context import SourceContext
from .conformance import warn_of_repeated_paths, warn_of_violations
from .nodes import Files, Node, Unusable
from .operations import OperationReader
from .schemas.samples import samples_of
from .servers import addresses

_REASONS_SHOWN = 5


def load(context: SourceContext) -> Spec:
    root = _open(context)
    try:
        reader = OperationReader(root, context)
        found = list(reader.read())
    except Unusable as fault:
        raise unusable("broken-reference", str(fault), fault.node.location, fault.fix) from fault
    operations = tuple(item for item in found if isinstance(item, Operation))
    skipped = tuple(item for item in found if isinstance(item, Skipped))
    if not operations:
        raise _nothing_callable(root, skipped)
    warn_of_repeated_paths(root, context.diagnostics)
    warn_of_violations(root, context.diagnostics)
    return Spec(
        title=root["info"].text("title"),
        description=root["info"].text("description"),
        operations=operations,
        skipped=skipped,
        definitions=reader.schemas.reached_from([operation.schema for operation in operations]),
        url=reader.url or _address_without_servers(root, operations, context),
        auth=reader.security.auth if reader.security else None,
        samples=samples_of(root, operations),
        inputs=(*root.files.paths, *(context.folder / name for name in context.config.patches)),
    )


def _open(context: SourceContext) -> Node:
    config = context.config
    document = load_document(context.spec_path, config.encoding)
    for name in config.patches:
        from .patches import patched

        document = patched(document, load_document(context.folder / name), context.diagnostics)
    root = Files(document, config.encoding).root
    if "swaggerVersion" in root:
        fix = "convert it to Swagger 2.0 or OpenAPI 3"
        raise unusable("unsupported-version", "Swagger 1.x is not read", root.location, fix)
    key = "openapi" if "openapi" in root else "swagger"
    if key not in root:
        message = "the file is no OpenAPI document: it has neither `openapi` nor `swagger`"
        fix = "name the spec's main file, which starts with a line such as `openapi: 3.0.3`"
        raise unusable("not-openapi", message, root.location, fix)
    if root.text(key).partition(".")[0] not in ("2", "3"):
        message = f"OpenAPI version {root.text(key)!r} is not read"
        raise unusable("unsupported-version", message, root[key].location, "use 2.0 to 3.2")
    return root


def _nothing_callable(root: Node, skipped: tuple[Skipped, ...]) -> InputError:
    if skipped:
        return InputError(
            *(
                Diagnostic(
                    "error",
                    "nothing-callable",
                    f"no operation can be offered; {item.key}: {item.reason}",
                    item.location,
                    "correct the spec, or patch it with `patches`",
                )
                for item in skipped[:_REASONS_SHOWN]
            )
        )
    message = "the spec has no operation under `paths`"
    if "webhooks" in root:
        message += ": its webhooks are calls that the service makes, not ones that it answers"
    fix = "use a spec that lists the service's own paths"
    return unusable("nothing-callable", message, root["paths"].location, fix)


def _address_without_servers(
    root: Node, operations: tuple[Operation, ...], context: SourceContext
) -> str:
    bindings = (operation.binding for operation in operations)
    servers = [binding.server for binding in bindings if isinstance(binding, WebBinding)]
    if all(servers):
        return str(servers[0])
    variable = variable_name(context.name, "url")
    base_paths = [url for url in addresses(root) if url.startswith("/") and url.strip("/")]
    if base_paths and context.config.url is None:
        context.diagnostics.warn(
            "relative-server",
            f"the spec names no host, only the path {base_paths[0]}",
            root["servers" if "servers" in root else "basePath"].location,
            f"end {variable}, or the source's `url`, with that path",
        )
    return f"${{{variable}}}"
