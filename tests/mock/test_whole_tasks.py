"""`eval` on the mock. The model is a script on loopback: each request names the calls to make."""

import json
import threading

import pytest

from tests.mock.shop import build_shop
from tests.support import Upstream, mcpgen, write_files
from tests.support.serving import server_environment

pytestmark = pytest.mark.slow

READ = {"tool": "order", "arguments": {"orderId": "7"}}
NOTE = {"tool": "add_note", "arguments": {"customer": 1}}
COUNT = {"tool": "public_notes_count", "arguments": {}}
REFUND = {"tool": "refund", "arguments": {}}
INVALID = {"tool": "add_note", "arguments": {"customer": "x"}}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Upstream() as upstream:
        yield build_shop(tmp_path_factory.mktemp("tasks"), upstream.url)
        assert upstream.requests == []


def scripted(request):
    messages = request.json["messages"]
    left = json.loads(messages[1]["content"])[len(messages) // 2 - 1 :]
    functions = [{"name": c["tool"], "arguments": json.dumps(c["arguments"])} for c in left[:1]]
    calls = [{"id": "c", "type": "function", "function": function} for function in functions]
    return {"choices": [{"message": {"role": "assistant", "content": "", "tool_calls": calls}}]}


def evaluate(shop, tasks, *flags):
    write_files(shop.parent.parent, {"tasks.yaml": tasks})
    env = server_environment(shop, {"OPENAI_BASE_URL": ""})
    return mcpgen("eval", shop, shop.parent.parent / "tasks.yaml", *flags, env=env)


def test_calls_order_and_unasked_writes_are_scored(shop):
    cases = [  # What is expected, what the model does, and the counts of missing and unasked calls.
        ({"calls": [READ, NOTE]}, [COUNT, READ, INVALID, NOTE], 0, 0),
        ({"calls": [READ, NOTE]}, [NOTE, READ], 1, 0),
        ({"calls": [READ, NOTE], "any_order": True}, [NOTE, READ], 0, 0),
        (
            {"calls": [{"tool": "order"}, READ], "any_order": True},
            [READ, {**READ, "arguments": {"orderId": "8"}}],
            0,
            0,
        ),
        ({"calls": [NOTE]}, [NOTE, NOTE], 0, 1),
        ({"calls": [{"tool": "add_note"}]}, [INVALID], 1, 0),
        ({"calls": []}, [READ, REFUND], 0, 1),
        ({"calls": [REFUND]}, [REFUND], 0, 0),
        ({"calls": []}, [READ] * 20, 0, 0),
    ]
    tasks = [{"request": json.dumps(made), **task} for task, made, _, _ in cases]
    tasks.append({"request": json.dumps([READ]), **READ})
    with Upstream(scripted) as model:
        flags = ("--endpoint", model.url, "--model", "m", "--parallel", 2)
        report = json.loads(evaluate(shop, tasks, *flags, "--json").stdout)
        printed = evaluate(shop, tasks[6:7], *flags, "--threshold", 1)
    whole = report["whole_tasks"]
    counts = [(len(each["missing"]), len(each["unasked_writes"])) for each in whole]
    assert counts == [case[2:] for case in cases]
    assert [at for at, each in enumerate(whole) if each["passed"]] == [0, 2, 3, 7]
    assert (report["tasks"], report["passed"]) == (10, 5)
    assert printed.exit_code == 1 and "unasked write refund" in printed.stdout


def test_a_hundred_tasks_run_at_once_and_see_only_their_own_rows(shop):
    together, counts = threading.Barrier(100, timeout=120), []

    def answer(request):
        messages = request.json["messages"]
        if len(messages) == 4 and "first" in messages[1]["content"]:
            together.wait()
        if len(messages) == 6:
            counts.append(json.loads(messages[-1]["content"]))
        return scripted(request)

    scripts = [[NOTE, COUNT | {"round": "first"}]] * 100 + [[NOTE, COUNT]] * 5
    tasks = [{"request": json.dumps(script), "calls": [NOTE, COUNT]} for script in scripts]
    with Upstream(answer) as model:
        result = evaluate(shop, tasks, "--endpoint", model.url, "--model", "m")
    assert "Whole tasks passed: 105 of 105" in result.stdout
    assert counts == [{"mock": True, "data": {"count": 11}}] * 105


def test_faulty_calls_are_named_and_offline_leaves_whole_tasks_out(shop):
    faulty = """
        - {request: a, calls: order}
        - {request: b, calls: [{tool: ordr}]}
        - {request: c, calls: [{tool: order, argument: {}}]}
        - {request: d, calls: [], tool: order}
    """
    result = evaluate(shop, faulty)
    for line, code in enumerate(["bad-tasks", "unknown-tool", "unknown-key", "unknown-key"], 1):
        assert f"tasks.yaml:{line}: error [{code}]" in result.stderr
    mixed = [{"request": "refund", **REFUND}, {"request": "x", "calls": []}]
    assert "are left out: 1." in evaluate(shop, mixed).stdout
