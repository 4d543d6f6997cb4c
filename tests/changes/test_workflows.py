"""Runs the steps of the GitHub Action, the GitLab job and the hooks in a real git checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, Upstream, mcpgen, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("git") and shutil.which("bash")), reason="needs git and bash"
    ),
]
EXAMPLES = ROOT / "examples" / "ci"
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
OVERLAY = "name: shop\nsources: {api: {openapi: ../api.json, tools: {getB: {description: B.}}}}\n"
UNTUNED = "name: shop\nsources: {api: {openapi: ../api.json}}\n"


def spec(*names):
    ok = {"responses": {"200": {"description": "ok"}}}
    paths = {f"/{name}": {"get": {"operationId": f"get{name}", **ok}} for name in names}
    return {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths}


def git(*arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
    return done.stdout.decode().strip()


def bash(script, env):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, env=os.environ | env | {"PATH": path}).returncode


@pytest.fixture
def base(tmp_path, monkeypatch):
    """Enters a shallow clone of a branch whose spec has lost getB. Gives the commit before."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    origin = tmp_path / "origin"
    write_files(origin, {"api.json": spec("A", "B"), "specs/shop.mcpgen.yaml": OVERLAY})
    monkeypatch.chdir(origin)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the spec")
    git("switch", "-c", "topic")
    write_files(origin, {"api.json": spec("A")})
    git("commit", "-am", "Drop an operation")
    commit = git("rev-parse", "main")
    git("clone", "--depth=1", origin.as_uri(), tmp_path / "my checkout")
    monkeypatch.chdir(tmp_path / "my checkout")
    return commit


def run_action(temp, context):
    """As a runner would, but with the installed mcpgen. Gives each step's exit code."""
    context = {f"inputs.{k}": each["default"] for k, each in ACTION["inputs"].items()} | context

    def evaluate(expression):
        terms = (term.strip() for term in expression[1].split("||"))
        return next(filter(None, (t[1:-1] if t[0] == "'" else context.get(t) for t in terms)), "")

    codes, files = [], {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
    for step in (step for step in ACTION["runs"]["steps"] if "if" not in step):
        env = {key: re.sub(r"\$\{\{(.*)\}\}", evaluate, text) for key, text in step["env"].items()}
        files["GITHUB_OUTPUT"].write_text("")
        codes.append(bash(step["run"], {**env, **files, "RUNNER_TEMP": temp}))
        for line in files["GITHUB_OUTPUT"].read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
        if codes[-1]:
            break
    return codes


def test_the_action_reports_and_regenerates_but_fails_until_the_change_is_accepted(base, tmp_path):
    write_files(Path(), {"specs/shop.mcpgen.yaml": UNTUNED})
    assert run_action(tmp_path, {"github.base_ref": "main"}) == [0, 0, 1]
    assert Path("generated/shop/server.py").exists()
    accepted = re.search(r"^shop:tool-removed:.*", (tmp_path / "summary").read_text(), re.M)
    write_files(Path(), {"mcpgen.accept": accepted[0]})
    first_push = {"github.event.before": "0" * 40, "github.event.repository.default_branch": "main"}
    assert run_action(tmp_path, first_push | {"inputs.check": "true"}) == [0, 0, 0]


def test_gitlab_publishes_the_report_though_the_overlay_tunes_a_lost_operation(base):
    job = yaml.safe_load((EXAMPLES / "gitlab.yml").read_bytes())["mcp-servers"]
    assert bash("\n".join(job["script"]), {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}) == 2
    assert "GET /B is gone" in Path(job["artifacts"]["paths"][0]).read_text()


def test_the_nightly_jobs_fail_when_the_service_has_changed(base):
    (gitlab,) = yaml.safe_load((EXAMPLES / "gitlab.yml").read_bytes())["mcp-specs"]["script"]
    github = yaml.safe_load((EXAMPLES / "github-nightly.yml").read_bytes())["jobs"]["refresh"]
    assert github["steps"][-1]["run"] == gitlab
    with Upstream(lambda _: spec("A", "C")) as service:
        overlay = UNTUNED.replace("api.json", f"api.json, origin: '{service.url}'")
        write_files(Path(), {"specs/shop.mcpgen.yaml": overlay})
        assert bash(f"{gitlab} > report", {}) == 1
    assert "shop_get_c" in Path("report").read_text()


def test_the_hooks(base):
    hooks = {h["id"]: h for h in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())}
    (repo,) = yaml.safe_load((EXAMPLES / "pre-commit-config.yaml").read_bytes())["repos"]
    write_files(Path(), {"api.json": spec("C"), "specs/shop.mcpgen.yaml": UNTUNED})
    write_files(Path(), {"mcpgen.accept": ""})
    git("add", ".")
    staged = git("status", "--short")
    diff, build = (hooks[hook["id"]] | hook for hook in repo["hooks"])
    result = mcpgen(*shlex.split(diff["entry"])[1:], *diff["args"])
    assert (result.exit_code, "GET /A is gone" in result.stdout) == (1, True)
    assert git("status", "--short") == staged
    assert mcpgen(*shlex.split(build["entry"])[1:]).exit_code == 0
    assert "shop_get_c" in Path("generated/shop/catalog.json").read_text()


def test_a_revision_without_specs_with_broken_specs_or_that_is_unknown(base):
    write_files(Path(), {"more/shop.mcpgen.yaml": UNTUNED, "specs/shop.mcpgen.yaml": "name: ["})
    assert "shop: is new" in mcpgen("diff", "--git", "HEAD", "more").stdout
    mcpgen("build", "more")
    git("add", ".")
    git("commit", "-m", "Break the overlay")
    write_files(Path(), {"specs/shop.mcpgen.yaml": UNTUNED})
    assert mcpgen("diff", "--git", "HEAD", "specs").stdout == "No changes.\n"
    result = mcpgen("diff", "--git", "nowhere", "specs")
    assert (result.exit_code, "git-failed" in result.stderr) == (2, True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint(tmp_path):
    """It reads only workflows, so the action's steps are also given to it as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    example = (
        (EXAMPLES / "github.yml").read_text().replace("uses: your-org/mcpgen@main", "uses: ./")
    )
    files = {"steps.yml": yaml.safe_dump(steps), "example.yml": example}
    files["nightly.yml"] = (EXAMPLES / "github-nightly.yml").read_text()
    write_files(tmp_path / ".github" / "workflows", files)
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
