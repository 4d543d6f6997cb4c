"""The runtime's own source, copied into a server with only the backends that it needs."""

from pathlib import Path

from ...model import Server

BACKEND_OF_KIND = {"openapi": "http", "wsdl": "soap", "sql": "sql"}
_RUNTIME = Path(__file__).parents[2] / "runtime"


def runtime_files(server: Server) -> dict[str, bytes]:
    backends = {BACKEND_OF_KIND[source.spec.kind] for source in server.sources}
    if "http" in backends:
        backends.add("rest")
    if backends - {"sql"}:
        backends.add("web")
    files = {}
    for path in sorted(_RUNTIME.rglob("*")):
        parts = path.relative_to(_RUNTIME).parts
        is_unused = parts[0] == "backends" and len(parts) > 2 and parts[1] not in backends
        if path.suffix in (".py", ".html", ".lua") and not is_unused:
            # A checkout on Windows may have given the source other line ends.
            files["/".join(("_runtime", *parts))] = path.read_bytes().replace(b"\r\n", b"\n")
    return files
