"""What a generated server must have installed: each package that its runtime files import."""

from collections.abc import Iterable

from ...model import Server
from ...runtime.contract.names import REDIS
from .runtime_imports import imports_of, with_parents

BY_IMPORT = {
    "aiohttp": ("aiohttp>=3.14,<4",),
    "anyio": ("anyio>=4.9,<5",),
    "cryptography": (
        "cryptography>=42",
        # Later versions have no wheel for Intel Macs.
        "cryptography<49; sys_platform == 'darwin' and platform_machine == 'x86_64'",
    ),
    "dotenv": ("python-dotenv>=1.1,<2",),
    "httpx2": ("httpx2>=2.10,<3",),
    "jmespath": ("jmespath>=1.0,<2",),
    "jsonschema_rs": ("jsonschema-rs>=0.66,<1",),
    "jwt": ("PyJWT[crypto]>=2.10.1,<3",),
    "limits": ("limits>=5.8,<6",),
    "lxml": ("lxml>=5.3,<7",),
    "mcp": ("mcp>=2.4.1,<2.5",),
    "mcp_types": ("mcp-types>=2.4.1,<2.5",),
    "msgspec": ("msgspec>=0.20,<1",),
    "multidict": ("multidict>=6,<8",),
    "opentelemetry": ("opentelemetry-api>=1.40,<2",),
    "opentelemetry.exporter": ("opentelemetry-exporter-otlp-proto-http>=1.40,<2",),
    "opentelemetry.sdk": ("opentelemetry-sdk>=1.40,<2",),
    "platformdirs": ("platformdirs>=4.3,<5",),
    "pydantic": ("pydantic>=2.12,<3",),
    "pydantic_core": ("pydantic-core>=2.41,<3",),
    "pywintypes": ("pywin32>=311; sys_platform == 'win32'",),
    "redis": (REDIS,),
    "regex": ("regex>=2024.11.6",),
    "snowballstemmer": ("snowballstemmer>=3,<4",),
    "spnego": ("pyspnego>=0.11,<1",),
    "sqlalchemy": ("sqlalchemy>=2.1,<2.2",),
    "sqlglot": ("sqlglot>=30.41,<31",),
    "sse_starlette": ("sse-starlette>=3,<5",),
    "starlette": ("starlette>=0.51,<2",),
    "truststore": ("truststore>=0.10,<1",),
    # uvicorn parses HTTP faster with httptools.
    "uvicorn": ("uvicorn>=0.31.1,<1", "httptools>=0.6,<1"),
    "uvloop": ("uvloop>=0.21,<1; sys_platform != 'win32'",),
    "xmlsec": ("xmlsec>=1.3.18,<2",),
    "yarl": ("yarl>=1.25.1,<2",),
    "zeep": ("zeep>=5,<6",),
}
"""Database drivers are not here: a source asks for its own dialect's alone."""


def requirements_of(server: Server, runtime_paths: Iterable[str]) -> list[str]:
    imported = {
        name
        for path in runtime_paths
        if path.endswith(".py")
        for each in imports_of(path)
        if not each.is_own
        for name in with_parents(each.name)
    }
    needed = {line for name in imported for line in BY_IMPORT.get(name, ())}
    needed.update(line for source in server.sources for line in source.spec.requirements)
    return sorted(needed, key=str.lower)
