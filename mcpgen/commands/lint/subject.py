"""A server under review, and where its overlay says what."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...diagnostics import Diagnostic, Location, Severity
from ...documents import Document
from ...model import Server, Tool


@dataclass(frozen=True)
class Subject:
    server: Server
    documents: Sequence[Document]
    """The overlay and those that it extends."""
    locate: Callable[..., Location]
    """Takes overlay keys, and gives the line of the last one that is written."""
    entry_keys: Callable[[Tool], list[str]]
    """The keys under its source's `tools` that apply to a tool, the strongest first."""

    def place(self, tool: Tool, *keys: str) -> Location:
        """Where the tool's overlay entries give these keys, or else where they should."""
        entries = self.entry_keys(tool)
        tools = self.server.overlay.sources[tool.source].tools
        stating = [entry for entry in entries if keys and keys[0] in tools[entry].model_fields_set]
        return self.locate(
            "sources", tool.source, "tools", *(stating or entries or [""])[:1], *keys
        )

    def finding(
        self, severity: Severity, code: str, tool: Tool, said: str, fix: str, *keys: str
    ) -> Diagnostic:
        message = f"{tool.name} ({tool.operation.key}) {said}"
        return Diagnostic(severity, code, message, self.place(tool, *keys), fix)
