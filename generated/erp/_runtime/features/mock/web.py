"""Stands in for a REST or SOAP service. Requests are built as ever, and none is sent."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ...common.errors import ToolError
from ...common.values import json_safe, json_text
from ...common.web.paging_names import POSITIONS, SIZES, folded
from ...contract.backends.rest import RestBinding
from ...contract.catalog import PolledJob
from ...contract.samples import SAMPLES_FILE, Sample, Samples
from ...contract.sources import SoapSource
from ...model.backend import Admitted, Backend, Call, Prepared
from ...model.reply import Attachment, Reply
from ...model.source import Source
from ...model.tool import Tool
from ...results.paging.signs import as_count
from .conditions import holds, with_outcome
from .lists import as_only_page
from .values import value_of

_FILE = Attachment("text/plain", b"This file is from a mock.\n", "mock.txt")
_ETAG = '"1"'
_NO_CONTENT = (202, 204, 205)
_UNDESCRIBED = "The spec does not say what this reply holds, so the mock has no sample of it."
_LAST_PARAMETER = re.compile(r"\{([^{}]+)\}/?$")
_WRAPPERS = ("data", "result", "item", "d")


class SampleBackend:
    linger = 0.0

    def __init__(self, source: Source, tools: Iterable[Tool]) -> None:
        package = "soap" if isinstance(source.settings, SoapSource) else "rest"
        real: Backend = import_module(f"...backends.{package}", __package__).open_backend(source)
        # Only these are kept, so that nothing here can send.
        self._prepare, self._close, self.binding_type = real.prepare, real.close, real.binding_type
        self._file = source.folder / SAMPLES_FILE
        self._tools = {tool.name: tool for tool in tools}
        jobs = {name: tool.entry.job for name, tool in self._tools.items()}
        self._polled = {name: job for name, job in jobs.items() if isinstance(job, PolledJob)}

    async def prepare(self, request: Any, binding: Any, call: Call) -> Prepared:
        return await self._prepare(request, binding, call)

    async def send(self, admitted: Admitted[Any]) -> Reply:
        call, samples = admitted.call, _samples(self._file)
        sample, rules = (
            samples.operations.get(call.operation, Sample()),
            self._tools[call.tool].details.reply,
        )
        reply = Reply({"status": sample.status}, sample.status)
        if sample.is_file:
            reply.data = {
                "media_type": _FILE.media_type,
                "bytes": len(_FILE.content),
                "name": _FILE.name,
            }
            reply.attachments = (_FILE,)
        elif sample.shape is not None:
            reply.data = _echoing(value_of(sample.shape, samples), _given_values(call))
            reply.data = as_only_page(reply.data, rules.paging, call.arguments)
        elif sample.status not in _NO_CONTENT:
            reply.warnings = (_UNDESCRIBED,)
        conditions = [(rules.error_when, False)]
        for job in self._polled.values():
            if job.poll == call.tool:
                conditions += [(job.done_when, True), (job.failed_when, False)]
        reply.data = _meeting(reply.data, {text: wanted for text, wanted in conditions if text})
        # Parsed anew, since hooks may change it and the samples are shared.
        reply.json_text = json_text(reply.data)
        reply.data = msgspec.json.decode(reply.json_text)
        if call.tool in self._polled:
            reply.headers = {"location": "/1"}
        binding = admitted.prepared.binding
        if isinstance(binding, RestBinding) and binding.gives_etag:
            reply.etag = _ETAG
        call.sent = True
        return reply

    async def check(self, probe: Admitted[None] | None = None) -> str:
        return f"a mock, with samples for {len(_samples(self._file).operations)} operations"

    async def close(self) -> None:
        await self._close()


@cache
def _samples(file: Path) -> Samples:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Samples)
    except (OSError, msgspec.DecodeError) as error:
        message = f"Cannot read {file}: {error}. Ask the user to build the server again."
        raise ToolError("not_configured", message) from error


def _meeting(data: Any, conditions: dict[str, bool]) -> Any:
    for expression, wanted in conditions.items():
        data = with_outcome(data, expression, wanted)
    for expression, wanted in conditions.items():
        if holds(data, expression) is not wanted:
            message = f"The mock cannot make a reply for which {expression} is {json_text(wanted)}."
            advice = "Tell the user; an example of this reply in the spec would serve."
            raise ToolError("not_configured", f"{message} {advice}")
    return data


def _given_values(call: Call) -> dict[str, Any]:
    """The call's plain values by their folded names. A path's last one is the record's id."""
    holders = [
        *(each for each in call.arguments.values() if isinstance(each, dict)),
        call.arguments,
    ]
    given = {
        folded(name): json_safe(value)
        for holder in holders
        for name, value in holder.items()
        if not isinstance(value, dict | list | None) and folded(name) not in POSITIONS | SIZES
    }
    last = _LAST_PARAMETER.search(call.operation)
    if last and (name := folded(last[1])) in given and name.endswith("id"):
        given["id"] = given[name]
    return given


def _echoing(data: Any, given: dict[str, Any]) -> Any:
    """A reply is about what was asked for, as the next step of a task expects."""
    if isinstance(data, list):
        shared = {name: value for name, value in given.items() if name != "id"}
        return [_echoing(item, shared) if isinstance(item, dict) else item for item in data]
    if not isinstance(data, dict):
        return data
    echoed, is_wrapper = {}, "id" not in map(folded, data)
    for name, sample in data.items():
        value = given.get(folded(name))
        if isinstance(sample, dict | list):
            holds_records = isinstance(sample, list) or len(data) == 1 or name.lower() in _WRAPPERS
            sample = _echoing(sample, given) if is_wrapper and holds_records else sample
        elif type(value) is type(sample) or (type(value), type(sample)) == (int, float):
            sample = value
        elif isinstance(sample, str) and type(value) in (int, float):
            sample = str(value)
        elif type(sample) is int and isinstance(value, str) and (as_count(value) is not None):
            sample = int(value)
        echoed[name] = sample
    return echoed
