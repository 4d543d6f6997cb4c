"""Today's commands on the folder and the audit file of 7965e77, and its calls after a rebuild."""

import json

import pytest

from tests.access.team import bearer
from tests.released import shop
from tests.support import mcpgen


def files_in(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name.as_posix() for name in names if not {"__pycache__", "clients"} & {*name.parts}}


def lock_of(folder):
    return json.loads((folder / "mcpgen.lock").read_bytes())


@pytest.fixture(scope="module")
def old(released):
    return released / "generated" / "shop"


@pytest.fixture(scope="module")
def upstream():
    with shop.Shop() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def team(rebuilt, upstream, tmp_path_factory):
    with shop.running(rebuilt, upstream, tmp_path_factory.mktemp("state")) as team:
        yield team


def test_a_rebuild_leaves_none_of_the_old_runtime(old, rebuilt):
    assert (old / "_runtime" / "control").is_dir()
    assert not (rebuilt / "_runtime" / "control").exists()
    assert files_in(rebuilt) - {"hooks.py", "mcpgen.lock"} == lock_of(rebuilt)["files"].keys()


def test_a_rebuild_keeps_the_hooks_and_the_published_names(old, rebuilt):
    assert (rebuilt / "hooks.py").read_bytes() == (old / "hooks.py").read_bytes()
    assert lock_of(old)["names"]["stock: GET /items/{sku}"] == "erp_fetch_item"
    assert lock_of(old)["names"].items() <= lock_of(rebuilt)["names"].items()


def test_diff_finds_nothing_broken_or_loosened(old, rebuilt):
    result = mcpgen("diff", old, rebuilt)
    assert result.exit_code == 0, result.output


def test_register_reads_the_old_folder(old, tmp_path):
    config = tmp_path / "cline.json"
    result = mcpgen("register", old, "--client", "cline", "--write", "--config", config)
    assert result.exit_code == 0, result.output
    entry = json.loads(config.read_bytes())["mcpServers"]["shop"]
    assert str(old / "server.py") in entry["args"]
    assert "erp_fetch_item" in entry["autoApprove"]
    assert "erp_reserve" not in entry["autoApprove"]


def test_doctor_checks_the_old_server(old, upstream):
    env = shop.variables(upstream) | {"MAIL_USER": "box", "MAIL_KEY": "key", "MCPGEN_ROLE": "staff"}
    result = mcpgen("doctor", old, env=env)
    assert result.exit_code == 0, result.output
    assert [name for name in ("stock", "orders", "crm") if name not in result.output] == []


def test_report_reads_the_old_audit_file(released, recorded):
    result = mcpgen("report", released / "sqlite" / "audit.jsonl", "--json")
    # That release counted the start of a job as a failure.
    failures = [row["failures"] - row["statuses"].get("accepted", 0) for row in recorded["report"]]
    assert json.loads(result.stdout) == [
        row | {"failures": count, "failure_rate": count / row["calls"]}
        for row, count in zip(recorded["report"], failures, strict=True)
    ]


@pytest.mark.parametrize("user", ["ann", "guest"])
def test_the_same_tools_take_the_same_arguments(team, recorded, user):
    now = {tool["name"]: tool for tool in team.post(bearer(user)).json()["result"]["tools"]}
    assert now.keys() == {tool["name"] for tool in recorded["tools"][user]}
    for tool in recorded["tools"][user]:
        before, after = tool["inputSchema"], now[tool["name"]]["inputSchema"]
        assert after.get("required") == before.get("required")
        for name, schema in before["properties"].items():
            assert after["properties"][name].get("type") == schema.get("type")
        is_read = tool["annotations"]["readOnlyHint"]
        assert now[tool["name"]]["annotations"]["readOnlyHint"] == is_read


@pytest.mark.parametrize("name", shop.CALLS)
def test_a_call_sends_and_answers_what_it_did(team, upstream, recorded, name):
    assert shop.exchange(team, upstream, *shop.CALLS[name]) == recorded["calls"][name]
