import asyncio

import msgspec
import pytest
from multidict import CIMultiDict

from mcpgen.config.upstream import UpstreamOptions
from mcpgen.runtime.backends.web.messages import WebRequest
from mcpgen.runtime.backends.web.transport import Transport
from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.contract.backends.web import WebBinding
from mcpgen.runtime.contract.sources import RestSource
from mcpgen.runtime.model.backend import Call
from mcpgen.runtime.model.caller import Caller
from mcpgen.runtime.model.source import Source
from mcpgen.runtime.system.environment import Environment
from tests.support import Upstream

UNUSED_HERE = {"budgets": {}, "breaker": {"failures": 5, "cooldown": 30}}


class Client:
    """A transport driven from ordinary test code. `call` is the last call it made."""

    def __init__(self, run, source):
        self.run = run
        self.transport = Transport(source)
        self.secrets = source.environment.secrets

    def start(self, path="/x", method="GET", *, body=None, own_headers=(), binding=(), **fields):
        defaults = {"risk": "read" if method == "GET" else "write"}
        self.call = Call(
            tool="t", caller=Caller("u"), arguments={}, max_items=20, **defaults | fields
        )
        url = self.transport.base_url().rstrip("/") + path
        self.request = WebRequest(method, url, CIMultiDict(own_headers), body)
        return self.transport.send(
            self.request, self.call, msgspec.convert(dict(binding), WebBinding)
        )

    def send(self, *arguments, **options):
        return self.run(self.start(*arguments, **options))

    def error(self, *arguments, **options):
        with pytest.raises(ToolError) as caught:
            self.send(*arguments, **options)
        return caught.value

    def together(self, count):
        async def gather():
            calls = [self.start() for _ in range(count)]
            return await asyncio.gather(*calls, return_exceptions=True)

        return self.run(gather())


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture
def other():
    """A second origin."""
    with Upstream() as server:
        yield server


@pytest.fixture
def client(upstream, tmp_path, monkeypatch):
    """Makes a client from a source's overlay keys."""
    monkeypatch.setenv("MCPGEN_CONFIG_DIR", str(tmp_path))
    clients = []

    def make(url=upstream.url, spec_url=None, spec_auth=None, **keys):
        if isinstance(keys.get("auth"), dict):
            keys["auth"] = [keys["auth"]]
        settings = UpstreamOptions.model_validate(keys).model_dump(mode="json")
        settings |= {"url": url, "spec_url": spec_url, "spec_auth": spec_auth}
        source = Source(
            name="shop",
            settings=msgspec.convert(settings | UNUSED_HERE, RestSource),
            folder=tmp_path,
            overlay_folder=tmp_path,
            state_folder=tmp_path,
            environment=Environment("shop"),
            concurrency=4,
            request_for=None,
            masks_field=lambda name: False,
        )
        clients.append(Client(runner.run, source))
        return clients[-1]

    with asyncio.Runner() as runner:
        yield make
        for made in clients:
            runner.run(made.transport.close())
