"""An operation's arguments as they are collected."""

from dataclasses import dataclass, field

from ...runtime.contract.base import Schema


@dataclass
class Signature:
    properties: dict[str, Schema] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)

    def add(self, name: str, place: str, schema: Schema, *, required: bool) -> str:
        """Returns the argument's name, which has its place in front if the plain one is taken."""
        while name in self.properties:
            name = f"{place}_{name}"
        self.properties[name] = schema
        if required:
            self.required.append(name)
        return name

    @property
    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": self.properties,
            "required": self.required,
            "additionalProperties": False,
        }
