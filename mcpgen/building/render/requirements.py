"""What a generated server must have installed."""

from ...model import Server
from ...runtime.contract.names import REDIS

EVERY_SERVER = (
    # The MCP SDK needs it, and later versions have no wheel for Intel Macs.
    "cryptography<49; sys_platform == 'darwin' and platform_machine == 'x86_64'",
    "httptools>=0.6,<1",
    "jmespath>=1.0,<2",
    "jsonschema-rs>=0.66,<1",
    "limits>=5.8,<6",
    "mcp>=2.4.1,<2.5",
    "msgspec>=0.20,<1",
    "opentelemetry-exporter-otlp-proto-http>=1.40,<2",
    "opentelemetry-sdk>=1.40,<2",
    "platformdirs>=4.3,<5",
    "python-dotenv>=1.1,<2",
    "uvloop>=0.21,<1; sys_platform != 'win32'",
)
_WEB = ("aiohttp>=3.14,<4", "lxml>=5.3,<7", "truststore>=0.10,<1")
BY_KIND = {"openapi": _WEB, "wsdl": _WEB, "sql": ("sqlalchemy>=2.1,<2.2", "sqlglot>=30.41,<31")}


def requirements_of(server: Server) -> list[str]:
    needed = set(EVERY_SERVER)
    if server.overlay.state:
        needed.add(REDIS)
    if server.searchable:
        needed.add("snowballstemmer>=3,<4")
    for source in server.sources:
        needed.update(BY_KIND[source.spec.kind], source.spec.requirements)
    return sorted(needed, key=str.lower)
