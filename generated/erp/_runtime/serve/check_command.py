"""`server.py check`: reaches the store and every upstream, and changes nothing in any."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ..common.errors import ToolError
from .service import Service

_SECONDS = 20


async def run_check(service: Service, as_json: bool) -> None:
    """Exits with 1 if anything fails."""
    probes = {
        f"source {name}": partial(_check_source, service, name)
        for name in service.upstreams.sources
    }
    probes["state"] = partial(_check_store, service)
    try:
        results = await asyncio.gather(*(_outcome(service, *each) for each in probes.items()))
    finally:
        await asyncio.gather(service.upstreams.close(), service.store.close())
    lines = (f"{each['status']:<6} {each['subject']}: {each['message']}" for each in results)
    print(json.dumps(results) if as_json else "\n".join(lines))
    if any(each["status"] != "ok" for each in results):
        sys.exit(1)


async def _check_source(service: Service, name: str) -> str:
    return await (await service.upstreams.backend(name)).check()


async def _check_store(service: Service) -> str:
    await service.store.get("check", "")
    return "the store can be read"


async def _outcome(
    service: Service, subject: str, probe: Callable[[], Awaitable[str]]
) -> dict[str, Any]:
    status = "failed"
    try:
        message, status = await asyncio.wait_for(probe(), _SECONDS), "ok"
    except ToolError as error:
        message = error.message
    except TimeoutError:
        message = f"no answer in {_SECONDS} seconds"
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
    return {"subject": subject, "status": status, "message": service.masker.message(message)}
