"""A huge reply's long lists are masked in place, unless a later step needs them as they came."""

import pytest

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker
from tests.support import Upstream, build, rest_spec, serve
from tests.support.serving import wait_until

PHONE = "13812345678"
ROWS = [{"phone": PHONE, "note": "x" * 2000}] * 1100


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    def answer(request):
        headers = {"Location": f"/people/{PHONE}"} if request.path == "/people" else {}
        return (200, {"id": 1} if request.path == "/start" else {"rows": ROWS}, headers)

    spec = rest_spec({"GET /people": "people", "GET /start": "start", "GET /state": "state"})
    job = {"poll": "state", "done_when": f"rows[0].phone == '{PHONE}'", "timeout": 1}
    start = {"risk": "read", "job": job}
    with Upstream(answer) as upstream:
        source = {"openapi": "a.json", "url": upstream.url, "tools": {"start": start}}
        overlay = {"name": "shop", "prefix": "", "mask": {"fields": ["phone"]}}
        overlay["sources"] = {"api": source}
        with serve(build(tmp_path_factory.mktemp("uses"), overlay, {"a.json": spec})) as session:
            yield session


def test_the_last_use_keeps_no_second_list():
    rows = list(ROWS)
    shown = Masker(Mask(fields=("phone",)), set()).data(rows, is_huge=True, is_last_use=True)
    assert shown is rows
    assert {row["phone"] for row in shown} == {"[masked]"}


def test_a_header_that_repeats_a_masked_value_is_masked(shop):
    assert shop.call("people")["headers"] == {"location": "/people/[masked]"}


def test_a_poll_is_judged_by_its_unmasked_reply(shop):
    poll = shop.data("start")["poll"]
    wait_until(lambda: "poll" not in shop.data(poll["tool"], poll["arguments"]))
    job = shop.data(poll["tool"], poll["arguments"])
    assert job["status"] == "completed"
    assert PHONE not in str(job)
