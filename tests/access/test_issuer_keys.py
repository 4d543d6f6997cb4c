"""The issuer's keys over time, with the clock moved by hand."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.contract.access import OAuth
from mcpgen.runtime.serve.http import issuer as module
from mcpgen.runtime.system.environment import Environment

from .issuer import Issuer

AUDIENCE = "api://shop"


def checker(url, **options):
    oauth = OAuth(
        issuer=url, audience=(AUDIENCE,), user_claim="sub", roles_claim="roles", **options
    )
    return module.Issuer(oauth, Environment("keys"), "http://127.0.0.1/mcp")


def test_known_keys_outlast_an_outage_and_a_withdrawn_one_stops_working(monkeypatch):
    now = [0]
    monkeypatch.setattr(module, "time", SimpleNamespace(time=time.time, monotonic=lambda: now[0]))

    async def story(issuer):
        keys, token, working = checker(issuer.issuer + "/"), issuer.token(AUDIENCE), issuer.answer
        for is_up, seconds, outcome in [
            (False, 0, "unavailable"),
            (True, 10, "olga"),
            (False, 3600, "olga"),
            (False, 86400, "unavailable"),
            (True, 10, "olga"),
        ]:
            issuer.answer = working if is_up else lambda _: (503, b"down")
            now[0] += seconds
            try:
                assert (await keys.claims(token))["sub"] == outcome
            except ToolError as error:
                assert error.code == outcome
        issuer.add_key("second")
        del issuer.keys["first"]
        now[0] += 301
        assert await keys.claims(token) is None

    with Issuer() as issuer:
        asyncio.run(story(issuer))


def test_keys_can_be_named_directly(issuer):
    keys = checker("https://id.test", jwks_url=f"{issuer.issuer}/keys")
    assert asyncio.run(keys.claims(issuer.token(AUDIENCE, iss="https://id.test")))["sub"] == "olga"


def test_an_issuer_without_tls_is_refused():
    with pytest.raises(ToolError, match="https"):
        checker("http://id.test")
