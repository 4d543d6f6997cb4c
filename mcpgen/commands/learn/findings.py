"""What `learn` found. Texts hold counts, field names and status codes, and no other value."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...documents.editing import one_line
from ...model import Server, Tool
from ...overlay.matching import entries_for, keys_of, known_keys


class Remark(NamedTuple):
    subject: str
    text: str


@dataclass(frozen=True)
class Proposal:
    subject: str
    keys: tuple[str, ...]
    """Its place in the overlay."""
    value: Any
    """A list is added to the one that is there."""
    evidence: str

    @property
    def line(self) -> str:
        return f"{self.keys[-1]}: {one_line(self.value)}"


@dataclass
class Findings:
    server: Server
    proposals: list[Proposal] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    failed: list[Remark] = field(default_factory=list)
    answered: int = 0
    calls: int = 0

    def note(self, tool: Tool, text: str) -> None:
        self.notes.append(Remark(label_of(tool, self.server), text))

    def propose(self, tool: Tool, key: str, value: Any, evidence: str) -> None:
        keys = ("sources", tool.source, "tools", self._entry_of(tool), key)
        self.proposals.append(Proposal(label_of(tool, self.server), keys, value, evidence))

    def _entry_of(self, tool: Tool) -> str:
        """The key under `tools` that has the last word on this operation, and on no other."""
        source = next(each for each in self.server.sources if each.name == tool.source)
        operations = source.spec.operations
        entries = entries_for(tool.operation, source.config, known_keys(operations))
        others = {
            key for each in operations if each.key != tool.operation.key for key in keys_of(each)
        }
        own = [entry.key for entry in entries if entry.exact and entry.key not in others]
        return own[-1] if own else tool.operation.key


def label_of(tool: Tool, server: Server) -> str:
    key = tool.operation.key
    return f"{tool.source}: {key}" if len(server.sources) > 1 else key
