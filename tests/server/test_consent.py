"""Risk, policy, role, era, transport and backend, crossed and counted at the upstream."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import count, product

import mcp_types as types
import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from tests.support import ERAS, ROOT, build, connect, operation, rest_spec, serve, serve_http
from tests.support.serving import audit_lines, server_environment

pytestmark = pytest.mark.slow

RISKS = ("read", "write", "danger")
POLICIES = ("allow", "confirm", "approve", "deny")
BACKENDS = ("rest", "soap", "sql")
SERIAL = count(1)
SOAP_REPLY = b"""<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
<QueryOrderResponse xmlns="urn:example:orders"/></e:Body></e:Envelope>"""
FILES = {
    "a.json": rest_spec({"POST /act": operation("act", body={"key": "string"})}),
    "db.sql": "CREATE TABLE acts (key TEXT);",
}


def source_for(backend, risk, policy):
    """Each source has one tool, with the argument `key`, that leaves a trace when it runs."""
    tool = {"name": f"{backend}_{risk}_{policy}", "risk": risk, "policy": policy}
    if backend == "rest":
        return {"openapi": "a.json", "url": "${URL}", "tools": {"act": tool}}
    if backend == "soap":
        tool["params"] = {"orderNo": {"name": "key"}}
        wsdl = str(ROOT / "specs" / "erp" / "orders.wsdl")
        return {
            "wsdl": wsdl,
            "url": "${URL}",
            "include": "QueryOrder",
            "tools": {"QueryOrder": tool},
        }
    sql = "SELECT :key AS key" if risk == "read" else "INSERT INTO acts VALUES (:key)"
    queries = {"act": {"sql": sql, "params": {"key": {"type": "string"}}}}
    return {
        "sql": "db.sql",
        "url": "sqlite:///db.sqlite",
        "include": "act",
        "queries": queries,
        "tools": {"act": tool},
    }


def build_shop(folder, cases, **keys):
    with closing(sqlite3.connect(folder / "db.sqlite")) as database:
        database.execute(FILES["db.sql"])
    sources = {"_".join(case): source_for(*case) for case in cases}
    return build(folder, {"name": "shop", "prefix": "", "sources": sources, **keys}, FILES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    users = {"one": ["staff"], "two": ["staff"], "reader": ["reader"], "nobody": []}
    return build_shop(
        tmp_path_factory.mktemp("consent"),
        product(BACKENDS, RISKS, POLICIES),
        roles={"staff": {"tools": "*"}, "reader": {"tools": "*", "risks": ["read"]}},
        access={
            "tokens": [
                {"token": f"token-of-{user}" * 3, "user": user, "roles": roles}
                for user, roles in users.items()
            ]
        },
    )


@pytest.fixture(autouse=True)
def _answering(upstream):
    xml = {"Content-Type": "text/xml"}
    upstream.reset(lambda request: (200, SOAP_REPLY, xml) if b"Envelope" in request.body else {})


@pytest.fixture(scope="module")
def url(folder, running_upstream):
    with serve_http(folder, env={"URL": running_upstream.url}) as process:
        yield process.url


@contextmanager
def over_http(url, user, era="modern", **options):
    client = create_mcp_http_client({"Authorization": f"Bearer {f'token-of-{user}' * 3}"})
    with connect(streamable_http_client(url, http_client=client), era, **options) as session:
        yield session


class User:
    """Answers the host's questions."""

    def __init__(self, action="accept"):
        self.action = action
        self.questions = []

    async def __call__(self, context, params):
        self.questions.append(params.message)
        return types.ElicitResult(
            action=self.action, content={} if self.action == "accept" else None
        )


def fresh():
    return {"key": f"K{next(SERIAL):07}"}


def arrivals(folder, upstream, arguments, result=None):
    key = arguments["key"]
    with closing(sqlite3.connect(folder.parent.parent / "db.sqlite")) as database:
        (rows,) = database.execute("SELECT count(*) FROM acts WHERE key = ?", [key]).fetchone()
    selected = result == {"data": [arguments]}
    return rows + selected + sum(key.encode() in request.body for request in upstream.requests)


def outcome(result):
    return result["error"]["code"] if "error" in result else "ok"


def approvals(folder, *arguments):
    command = [sys.executable, folder / "server.py", "approvals", *arguments]
    env = os.environ | server_environment(folder)
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(("name", "role"), [("one", "staff"), ("reader", "reader"), ("nobody", "")])
def test_only_what_is_allowed_reaches_the_upstream(
    folder, url, upstream, transport, era, name, role
):
    user = User()
    if transport == "stdio":
        opened = serve(
            folder, era, {"URL": upstream.url, "MCPGEN_ROLE": role}, elicitation_callback=user
        )
    else:
        opened = over_http(url, name, era, elicitation_callback=user)
    with opened as shop:
        listed = shop.tools()
        for backend, risk, policy, action in product(
            BACKENDS, RISKS, POLICIES, ("accept", "decline")
        ):
            tool, arguments, user.action = f"{backend}_{risk}_{policy}", fresh(), action
            visible = policy != "deny" and (role == "staff" or (role, risk) == ("reader", "read"))
            gates = {
                "confirm": "ok" if action == "accept" else "declined",
                "approve": "approval_required",
            }
            expected = gates.get(policy, "ok") if visible else "forbidden"
            result = shop.call(tool, arguments)
            assert (tool, outcome(result), tool in listed) == (tool, expected, visible)
            assert arrivals(folder, upstream, arguments, result) == (expected == "ok"), tool
            asked = [question for question in user.questions if arguments["key"] in question]
            assert len(asked) == (visible and policy == "confirm")
            if visible:
                hints = listed[tool].annotations
                assert (hints.read_only_hint, hints.destructive_hint) == (
                    risk == "read",
                    risk != "read",
                )
                assert (listed[tool].meta or {}).get("mcpgen/risk", "read") == risk


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_token_works_once_for_its_own_caller_tool_and_arguments(
    folder, url, upstream, era, backend
):
    tool, arguments, other = f"{backend}_write_confirm", fresh(), fresh()
    with over_http(url, "one", era) as one, over_http(url, "two", era) as two:
        asked = one.error(tool, arguments)
        assert arguments["key"] in json.dumps(asked["preview"])
        token = {"confirm_token": asked["confirm_token"]}
        misuses = [
            one.call(tool, other | token),
            one.call(f"{backend}_danger_confirm", arguments | token),
            one.call(tool, arguments | {"confirm_token": "0" * 32}),
            two.call(tool, arguments | token),
        ]
        assert list(map(outcome, misuses)) == ["confirmation_required"] * 4
        assert arrivals(folder, upstream, arguments) + arrivals(folder, upstream, other) == 0
        at_once = one.parallel([(tool, arguments | token)] * 8)
        assert sorted(map(outcome, at_once)) == ["confirmation_required"] * 7 + ["ok"]
        assert outcome(one.call(tool, arguments | token)) == "confirmation_required"
    assert arrivals(folder, upstream, arguments) == 1


def test_a_modern_answer_counts_only_for_the_question_that_was_asked(folder, url, upstream):
    tool, arguments = "rest_write_confirm", fresh()

    def call(shop, arguments, state=None, action=None):
        answers = {"confirm": types.ElicitResult(action=action)} if action else None
        options = {"input_responses": answers, "request_state": state, "allow_input_required": True}
        result = shop.run(shop.client.session.call_tool, tool, arguments, **options)
        asks = isinstance(result, types.InputRequiredResult)
        return result.request_state if asks else outcome(result.structured_content)

    with ExitStack() as stack:
        one, two = (
            stack.enter_context(over_http(url, name, elicitation_callback=User()))
            for name in ("one", "two")
        )
        mute = stack.enter_context(over_http(url, "one"))
        state = call(one, arguments, action="accept")
        assert len(state) == 32, "an answer that nobody asked for only gets the question"
        assert call(one, arguments, "made-up", "accept") == "declined"
        assert call(one, fresh(), state, "accept") == "declined"
        assert call(two, arguments, state, "accept") == "declined"
        assert (
            outcome(mute.call(tool, arguments | {"confirm_token": state}))
            == "confirmation_required"
        )
        assert not upstream.requests
        assert [call(one, arguments, state, "accept") for _ in range(2)] == ["ok", "declined"]
        state = call(one, arguments)
        assert [call(one, arguments, state, action) for action in ("decline", "accept")] == [
            "declined"
        ] * 2
    assert len(upstream.requests) == 1


def test_an_approval_is_decided_elsewhere_and_outlives_the_process(folder, url, upstream):
    tool, wanted, unwanted = "rest_write_approve", fresh(), fresh()
    env = {"URL": upstream.url, "MCPGEN_ROLE": "staff", "MCPGEN_USER": "one"}
    with serve(folder, env=env) as shop:
        yes, no = (
            {"approval_id": shop.error(tool, each)["approval_id"]} for each in (wanted, unwanted)
        )
        assert shop.error(tool, wanted | yes)["approval_id"] == yes["approval_id"]
    pending = {each["id"]: each for each in json.loads(approvals(folder, "list", "--json").stdout)}
    shown = pending[yes["approval_id"]]
    assert (shown["user"], shown["tool"], shown["preview"]["body"]) == ("one", tool, wanted)
    assert approvals(folder, "approve", yes["approval_id"]).returncode == 0
    assert approvals(folder, "reject", no["approval_id"]).returncode == 0
    assert "already rejected" in approvals(folder, "approve", no["approval_id"]).stderr
    with over_http(url, "one") as one, over_http(url, "two") as two:
        assert "already approved" in one.error(tool, wanted)["message"]
        assert outcome(one.call(tool, unwanted | no)) == "declined"
        assert outcome(one.call(tool, fresh() | yes)) == "approval_required"
        assert outcome(two.call(tool, wanted | yes)) == "approval_required"
        assert sorted(map(outcome, one.parallel([(tool, wanted | yes)] * 4))) == [
            "approval_required"
        ] * 3 + ["ok"]
    assert [request.json for request in upstream.requests] == [wanted]
    assert [line["status"] for line in audit_lines(folder) if "(shell)" in line["user"]] == [
        "approved",
        "rejected",
    ]


@pytest.mark.parametrize("era", ERAS)
def test_no_answer_in_time_means_declined(tmp_path, upstream, era):
    async def late(context, params):
        await asyncio.sleep(0.6)
        return types.ElicitResult(action="accept", content={})

    folder = build_shop(tmp_path, [("rest", "write", "confirm")], policy={"confirm_timeout": 0.1})
    with serve(folder, era, {"URL": upstream.url}, elicitation_callback=late) as shop:
        assert outcome(shop.call("rest_write_confirm", fresh())) == "declined"
    assert not upstream.requests


def test_the_question_spells_out_marks_that_would_reorder_its_text(url):
    user = User("decline")
    with over_http(url, "one", elicitation_callback=user) as one:
        one.error("rest_write_confirm", {"key": "库\u202e001"})
    assert '- key: "库\\u202e001"' in user.questions[0]


def test_a_token_survives_a_refusal_by_a_limit_but_not_its_expiry(tmp_path, upstream):
    keys = {"policy": {"confirm_timeout": 3}, "limits": {"rate": "1/second"}}
    folder = build_shop(tmp_path, [("rest", "write", "confirm")], **keys)
    tool = "rest_write_confirm"
    with serve(folder, env={"URL": upstream.url}) as shop:
        first, second, third = (
            each | {"confirm_token": shop.error(tool, each)["confirm_token"]}
            for each in (fresh(), fresh(), fresh())
        )
        results = shop.parallel([(tool, first), (tool, second)])
        assert sorted(map(outcome, results)) == ["ok", "rate_limited"]
        time.sleep(1.05)
        assert outcome(shop.call(tool, first if "error" in results[0] else second)) == "ok"
        time.sleep(2)
        assert "expired" in shop.error(tool, third)["message"]
    assert len(upstream.requests) == 2


@pytest.mark.parametrize(("fallback", "expected"), [("host", "ok"), ("deny", "forbidden")])
def test_the_fallback_decides_for_a_host_that_cannot_ask(tmp_path, upstream, fallback, expected):
    folder = build_shop(tmp_path, [("rest", "write", "confirm")], policy={"fallback": fallback})
    with serve(folder, "legacy", {"URL": upstream.url}) as shop:
        assert outcome(shop.call("rest_write_confirm", fresh())) == expected
    assert len(upstream.requests) == (expected == "ok")
