"""Work that takes minutes, and results too large for a model."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from .base import JmesPath, Mark, Section


class Jobs(Section):
    timeout: PositiveFloat = 1800
    """Seconds that a job's request may take, unless its tool states a timeout of its own."""
    max_wait: PositiveFloat = 3600
    """Seconds for which a job may be held back unsent. After that it fails."""
    ttl: PositiveFloat = 86400
    """Seconds for which a finished job and its result are kept."""
    lease: float = Field(default=15, ge=1)
    """Seconds after which the jobs of a process that has died are taken over."""
    per_caller: PositiveInt = 50
    """How many unfinished jobs one caller may have."""
    workers: PositiveInt = 64
    """How many jobs one process works on at once, those that wait for a limit included."""


class PolledJob(Section):
    """For an upstream that accepts the work and is then asked whether it is done."""

    poll: str
    """The operation of the same source that tells how the work stands. It must be a read."""
    arguments: dict[str, JmesPath] = {}
    """The poll's parameters, each from `reply`, `arguments`, `headers` or `location_id`."""
    done_when: JmesPath
    """An expression over the poll's reply that is true once the work is done."""
    failed_when: JmesPath | None = None
    """An expression over the poll's reply that is true if the work has failed."""
    every: float = Field(default=5, ge=0.1)
    """The most seconds between two polls."""
    timeout: PositiveFloat | None = None
    """Seconds after which polling ends; by default `jobs.timeout`."""


class Exports(Section):
    folder: Annotated[str | None, Mark.PATH] = None
    """Where files go; by default `exports` in the state directory. It may hold ${VAR}."""
    ttl: PositiveFloat = 7 * 86400
    """Seconds after which a file is removed."""
    max_megabytes: PositiveFloat = 5000
    """The most that all callers' files may take together."""
    page_size: PositiveInt | None = None
    """Items to ask for at once: by default 5000 of a database, 100 of a web service."""
    reports: bool = False
    """Adds the tool with which a model writes a report of its own."""

    @model_validator(mode="after")
    def _folder_is_named(self) -> Self:
        if self.folder is not None and not self.folder.strip():
            raise ValueError("`folder` is empty: name a folder, or leave the key out")
        return self


def _spelled_out(value: Any) -> Any:
    if isinstance(value, bool):
        return {} if value else None
    return {"folder": value} if isinstance(value, str) else value


ExportsSetting = Annotated[
    Exports | None,
    BeforeValidator(_spelled_out, json_schema_input_type=Exports | str | bool | None),
    Mark.PATH,
]
"""The section, or only its folder, or true."""
