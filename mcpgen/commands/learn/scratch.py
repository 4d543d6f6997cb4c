"""A generated server that offers only the planned reads, in a folder that is then deleted."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from mcp import Client

from ...building.output import write
from ...building.planning import plan_build
from ...cache import Cache
from ...config import Limits, ParamConfig, SourceConfig, ToolConfig
from ...config.guards import Audit
from ...diagnostics import Diagnostics
from ...folder import ServerFolder
from ...model import Server, Source, Tool
from ...overlay.loading import LoadedOverlay
from ...runtime.common.paths import with_path
from ...runtime.contract.details import ArgumentRule
from ..calling import with_client
from .findings import Findings
from .plan import Parameter, Read

T = TypeVar("T")
_UNTRIMMED = {"max_items": 10_000_000, "max_chars": 100_000_000}
_USUAL_SIZE = 20
_LONGEST_WAIT = 65
_TRIES = 3
_OWN_MESSAGES = ("invalid_arguments", "forbidden", "not_configured", "unavailable", "timeout")
"""The server words these itself, unless they come with something that the service said."""


@dataclass(frozen=True)
class Answer:
    """A tool's result."""

    result: dict[str, Any]

    @property
    def data(self) -> Any:
        return self.result.get("data")

    @property
    def error(self) -> dict[str, Any]:
        return self.result.get("error") or {}

    @property
    def more(self) -> dict[str, Any] | None:
        return self.result.get("more")

    def warns(self, words: str) -> bool:
        return any(words in str(warning) for warning in self.result.get("warnings", ()))

    @property
    def failure(self) -> str:
        """The error, without a word of the service's own."""
        error = self.error
        if error.get("status", 0) >= 300:
            return f"{error['code']}: the service answered {error['status']}"
        if error["code"] in _OWN_MESSAGES and not error.keys() & {"body", "fault"}:
            return f"{error['code']}: {error['message']}"
        return f"{error['code']}: `mcpgen call` shows the service's message"


@dataclass
class Trial:
    """Settings to try on top of the overlay."""

    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    parsed: set[str] = field(default_factory=set)
    """The names of tools that get `parse`."""


class Session:
    def __init__(self, client: Client, server: Server, scratch: "Scratch") -> None:
        self._client, self._scratch = client, scratch
        self._tools = {(tool.source, tool.operation.key): tool for tool in server.tools}

    async def read(
        self, read: Read, *, position: Any = None, size: int | None = None, unknown: bool = False
    ) -> Answer:
        tool = self._tools[read.tool.source, read.tool.operation.key]
        arguments = read.arguments | (read.unknown if unknown else {})
        if paging := read.paging:
            if position is None and paging.position.is_required:
                position = {"page": 1, "offset": 0, "cursor": ""}[paging.style]
            if size is None and paging.size and paging.size.is_required:
                size = _USUAL_SIZE
            for parameter, value in ((paging.position, position), (paging.size, size)):
                if parameter and value is not None:
                    given = str(value) if parameter.is_text else value
                    arguments = with_path(arguments, _shown_path(parameter, tool), given)
        self._scratch.show(f"Reading {read.label}")
        return await self.call(tool.name, arguments)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        tries = 0
        while True:
            tries += 1
            self._scratch.findings.calls += 1
            answer = Answer(
                (await self._client.call_tool(tool, arguments)).structured_content or {}
            )
            pause = answer.error.get("retry_after") or 1
            if (
                answer.error.get("code") != "rate_limited"
                or pause > _LONGEST_WAIT
                or tries == _TRIES
            ):
                return answer
            self._scratch.show("Waiting for a rate limit")
            await asyncio.sleep(pause)


@dataclass(frozen=True)
class Scratch:
    overlay: LoadedOverlay
    findings: Findings
    show: Callable[[str], None]

    def run(
        self, reads: Sequence[Read], trial: Trial, work: Callable[[Session], Awaitable[T]]
    ) -> T:
        server = self.findings.server
        sources = {each.name: _source(each, server, reads, trial) for each in server.sources}
        # Nothing may be kept outside the folder: not in Redis, an audit file or an export.
        local = {"state": None, "audit": Audit(), "exports": None, "listing": "all"}
        config = self.overlay.config.model_copy(update=local | {"sources": sources})
        with tempfile.TemporaryDirectory(prefix="mcpgen-learn-") as name:
            build = plan_build(
                replace(self.overlay, config=config),
                Path(name, "server"),
                Diagnostics(),
                lenient=True,
                force=False,
                cache=Cache(enabled=False),
            )
            write(build.output)
            with _variables({"MCPGEN_STATE_DIR": f"{name}/state", "OTEL_SDK_DISABLED": "true"}):
                return with_client(
                    ServerFolder.open(build.output.folder),
                    lambda client: work(Session(client, build.server, self)),
                )


def _source(source: Source, server: Server, reads: Sequence[Read], trial: Trial) -> SourceConfig:
    planned = {read.tool.name: read for read in reads}
    tools = {
        tool.operation.key: (
            _as_sent(planned[tool.name], trial)
            if tool.name in planned
            else ToolConfig(enabled=False, params=tool.config.params)
        )
        for tool in server.tools
        if tool.source == source.name
    }
    return source.config.model_copy(update={"tools": tools, **trial.sources.get(source.name, {})})


def _as_sent(read: Read, trial: Trial) -> ToolConfig:
    """The tool's entry, changed so that a result is one reply of the service's, whole."""
    config = read.tool.config
    changes: dict[str, Any] = {"risk": "read", "summarize": False}
    if read.is_web:
        params = dict(config.params)
        for each in filter(None, (read.paging.position, read.paging.size) if read.paging else ()):
            own = params.get(each.dotted, ParamConfig())
            params[each.dotted] = own.model_copy(update={"hidden": False})
        changes |= {
            "select": None,
            "paging": False if config.paging is False else None,
            "parse": config.parse or read.tool.name in trial.parsed,
            "params": params,
            "limits": Limits(**config.limits.model_dump(exclude_unset=True) | _UNTRIMMED),
        }
    return config.model_copy(update=changes)


def _shown_path(parameter: Parameter, tool: Tool) -> list[str]:
    rules, path = tool.argument_rules, []
    for name in parameter.path:
        rule = rules.get(name) or ArgumentRule()
        path.append(rule.name or name)
        rules = rule.fields
    return path


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    """A server inherits this process's environment."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
