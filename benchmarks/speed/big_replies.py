"""Replies of 31 MB: the server's memory, how long small calls wait, and how the time grows."""

import asyncio
import gzip
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tests.support import Upstream, operation, rest_spec
from tests.support.small_wsdl import small_wsdl
from tests.support.upstream import Received

from .bench import Bench, report
from .client import Client, Contender, connected

BYTES = 31 * 2**20
AT_ONCE = 4
_SENTENCE = "The bearing for 旺财 left the depot on time, and the driver has signed for it. "
_COLUMNS = ("id", "name", "status", "phone", "note")
_ENVELOPE = (
    '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>'
    '<t:GetRowsResponse xmlns:t="urn:t">{}</t:GetRowsResponse></e:Body></e:Envelope>'
)
_WSDL = small_wsdl(
    "GetRows",
    '<x:element name="size" type="x:string"/>',
    '<x:element name="row" maxOccurs="unbounded"><x:complexType><x:sequence>'
    + "".join(f'<x:element name="{name}" type="x:string"/>' for name in _COLUMNS)
    + "</x:sequence></x:complexType></x:element>",
)


def _record(number: int) -> dict[str, Any]:
    """Each has a masked field, and one in a hundred a match for a pattern."""
    note = _SENTENCE[:60] if number % 100 else f"Write to user{number}@example.com about it."
    values = (number, f"Customer {number}", "open", f"138{number:08}", note)
    return dict(zip(_COLUMNS, values, strict=True))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _element(number: int) -> str:
    return f"<row>{''.join(f'<{k}>{v}</{k}>' for k, v in _record(number).items())}</row>"


def _line(number: int) -> str:
    return ",".join(str(value).replace(",", "") for value in _record(number).values())


@dataclass(frozen=True)
class Shape:
    media_type: str
    frame: str
    """The text around the items, which take the place of `{}`."""
    item: Callable[[int], str]
    separator: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those of the tool in the overlay."""
    charset: str = "utf-8"
    is_gzipped: bool = False

    def answer(self, size: int) -> tuple[int, bytes, dict[str, str]]:
        items, length = list[str](), 0
        while length < size:
            items.append(self.item(len(items)))
            length += len(items[-1].encode(self.charset)) + len(self.separator)
        body = self.frame.replace("{}", self.separator.join(items)).encode(self.charset)
        headers = {"Content-Type": f"{self.media_type}; charset={self.charset}"}
        if self.is_gzipped:
            return 200, gzip.compress(body, 1), headers | {"Content-Encoding": "gzip"}
        return 200, body, headers


_in_json = partial(Shape, "application/json", item=lambda n: _json(_record(n)), separator=",")
SHAPES = {
    "small records": _in_json('{"rows":[{}]}'),
    "long texts": _in_json("[{}]", item=lambda n: _json({"id": n, "text": _SENTENCE * 6000})),
    "one text": Shape("text/plain", "{}", lambda n: _SENTENCE * 100),
    "CSV": Shape("text/csv", f"{','.join(_COLUMNS)}\n{{}}", _line, "\n"),
    "XML": Shape("application/xml", "<rows>{}</rows>", _element),
    "SOAP": Shape("text/xml", _ENVELOPE, _element),
    "gzip, GBK, select": _in_json(
        '{"rows":[{}]}', options={"select": "rows[].{n: name}"}, charset="gbk", is_gzipped=True
    ),
    "parse": Shape(
        "application/json",
        '{"d":"[{}]"}',
        lambda n: _json(_json(_record(n)))[1:-1],
        ",",
        {"parse": True},
    ),
}


class _Service:
    """A server and its upstream. The argument `size` names the reply to give."""

    def __init__(self, bench: Bench, shape: Shape, upstream: Upstream) -> None:
        sizes = {"tenth": BYTES // 10, "whole": BYTES}
        self._answers = {name: shape.answer(size) for name, size in sizes.items()}
        self._answers["small"] = _small_answer(shape)
        upstream.reset(self._answer)
        spec = rest_spec({"GET /rows": operation("get_rows", query={"size": "string"})})
        kind, text = ("wsdl", _WSDL) if shape.frame == _ENVELOPE else ("openapi", _json(spec))
        path = bench.scratch / f"rows.{'wsdl' if kind == 'wsdl' else 'json'}"
        path.write_text(text, "utf-8")
        tools = {"get_rows": shape.options} if shape.options else {}
        source = {kind: str(path), "url": upstream.url, "tools": tools}
        self.contender = bench.mcpgen(f"big_{kind}", source, "get_rows")

    def _answer(self, request: Received) -> Any:
        said = request.target.encode() + request.body
        return next(answer for name, answer in self._answers.items() if name.encode() in said)


def _small_answer(shape: Shape) -> Any:
    return shape.answer(1) if len(shape.item(0)) < 1000 else {"name": "旺财"}


async def _seconds(client: Client, size: str) -> float:
    started = time.perf_counter()
    result = await client.call("get_rows", {"size": size})
    if size != "small" and "more" not in result["structuredContent"]:
        raise RuntimeError(f"The reply was not stored: {result}")
    return time.perf_counter() - started


async def at_once(contender: Contender) -> list[float]:
    async with connected(contender) as client:
        await _seconds(client, "small")
        big = asyncio.gather(*(_seconds(client, "whole") for _ in range(AT_ONCE)))
        waits, sizes = [0.0], [0]

        async def watch_memory() -> None:
            while not big.done():
                sizes.append(client.process.memory_info().rss)
                await asyncio.sleep(0.005)

        watching = asyncio.create_task(watch_memory())
        while not big.done():
            waits.append(await _seconds(client, "small"))
            await asyncio.sleep(0.02)
        await watching
        return [max(sizes) / 2**20, max(waits), max(await big)]


async def _processor_seconds(client: Client, size: str) -> float:
    before = sum(client.process.cpu_times()[:2])
    await _seconds(client, size)
    return float(sum(client.process.cpu_times()[:2]) - before)


async def growth(contender: Contender) -> list[float]:
    async with connected(contender) as client:
        await _seconds(client, "tenth")  # Loads the code, and opens the state file.
        tenth = sum([await _processor_seconds(client, "tenth") for _ in range(10)]) / 10
        whole = await _processor_seconds(client, "whole")
        return [tenth, whole, whole / tenth]


async def big_replies(bench: Bench) -> None:
    loads, times = {}, {}
    with Upstream() as upstream:
        for name, shape in SHAPES.items():
            contenders = [_Service(bench, shape, upstream).contender]
            (loads[name],) = (await bench.medians(contenders, at_once)).values()
            (times[name],) = (await bench.medians(contenders, growth)).values()
    heading = ["peak MB", "longest small call, s", "all four, s"]
    report("Four replies of 31 MB at once", heading, loads)
    report(
        "The server's processor time for ten times the items",
        ["3.1 MB, s", "31 MB, s", "times as long"],
        times,
    )
