"""The manual says what the code does, and its examples run."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from mcpgen.cli import app
from mcpgen.config import Overlay
from mcpgen.documents.yaml12 import parse_yaml
from tests.docs.references import PAGES, current
from tests.support import ROOT, mcpgen, serve
from tests.support.serving import free_port, wait_for_port

DOCS = ROOT / "docs"
ALL_PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = get_command(app).commands
each_page = pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)


def blocks(page, language="[a-z]*"):
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def command_lines(text):
    return [shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()]


@pytest.fixture(scope="module")
def backend():
    port = free_port()
    command = [sys.executable, ROOT / "specs" / "erp" / "backend.py", "--port", str(port)]
    with subprocess.Popen(command) as process:
        try:
            wait_for_port(port, process)
            yield f"127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    output = tmp_path_factory.mktemp("example") / "out"
    assert mcpgen("build", ROOT / "specs", "-o", output).exit_code == 0
    return output / "erp"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_reference_page_is_current(page):
    assert page.read_text("utf-8") == current(page), "run python -m tests.docs.references"
    assert re.findall(r"(?m)^.*\|  \|$", current(page)) == [], "each row needs a meaning"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"docs/([\w-]+\.md)", ALL_PAGES[0].read_text("utf-8")))
    assert linked == {page.name for page in ALL_PAGES[1:]}


@each_page
def test_overlay_examples_are_valid(page):
    for _, text in blocks(page, "yaml"):
        data = parse_yaml(text, page, unique_keys=True)
        if isinstance(data, dict) and data.keys() & Overlay.model_fields and "extends" not in data:
            Overlay.model_validate({"name": "a", "sources": {"a": {"openapi": "a"}}, **data})


@each_page
def test_commands_have_the_options_that_examples_give_them(page):
    for _, text in blocks(page, "sh"):
        for words in command_lines(text):
            if words[:1] == ["mcpgen"]:
                known = {flag for each in COMMANDS[words[1]].params for flag in each.opts}
                assert {word for word in words if word.startswith("-")} <= known


def test_each_security_promise_names_a_test():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (DOCS / "security.md").read_text("utf-8"))
    assert named
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_the_readmes_example_is_real_output(tmp_path, backend, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    shown = dict(blocks(ROOT / "README.md"))
    overlay = shown["yaml"].replace("127.0.0.1:8801", backend)
    (tmp_path / "stock.mcpgen.yaml").write_text(overlay, "utf-8")
    built, called = (mcpgen(*words[1:]) for words in command_lines(shown["sh"]))
    assert built.exit_code == 0, built.output
    assert shown["python"] in (tmp_path / "generated/stock/tools/stock.py").read_text("utf-8")
    assert called.stdout == shown["json"]


@pytest.mark.parametrize("name", ["architecture.md", "extending.md"])
def test_the_files_and_names_in_a_page_about_the_code_exist(name, example):
    text = (DOCS / name).read_text("utf-8")
    starts = (ROOT, ROOT / "mcpgen", ROOT / "mcpgen" / "runtime", example)
    paths = re.findall(r"`([\w./]+(?:/|\.(?:py|json|lock|txt)))`", text)
    assert paths
    assert [path for path in paths if not any((start / path).exists() for start in starts)] == []
    files = [*(ROOT / "mcpgen").rglob("*.py"), *(ROOT / "tests" / "fuzz").glob("*.py")]
    code = "".join(path.read_text("utf-8") for path in files)
    names = set(re.findall(r"`(\w+)`", text))
    assert names - set(re.findall(r"\w+", code)) == set()
    classes = {name for name in names - {"None"} if re.fullmatch(r"([A-Z][a-z]+)+", name)}
    assert classes - set(re.findall(r"class (\w+)", code)) == set()


def test_the_tutorial_runs(tmp_path, backend, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    env, results = {"CLINE_MCP_SETTINGS_PATH": str(tmp_path / "cline.json")}, []
    # The first block starts from a recording, and tests/live/test_recording.py runs it.
    for language, written in blocks(DOCS / "tutorial.md")[1:]:
        text = written.replace("127.0.0.1:8801", backend)
        if language == "yaml":
            (tmp_path / "stock.mcpgen.yaml").write_text(text, "utf-8")
        for program, *words in command_lines(text) if language == "sh" else ():
            if program == "export":
                env.update([words[0].split("=")])
                continue
            result = mcpgen(*words, env=env)
            assert result.exit_code == 0, result.output
            results += [json.loads(result.stdout)["data"]] if words[0] == "call" else []
    dry_run, wrapped, found, reserved = results
    assert (dry_run["method"], wrapped["data"]["sku"], reserved["sku"]) == (
        "GET",
        "SKU-1001",
        "SKU-1001",
    )
    assert "轴承" in found["rows"][0]["name"]
    approved = json.loads((tmp_path / "cline.json").read_bytes())["mcpServers"]["stock"][
        "autoApprove"
    ]
    assert "stock_search_stock" in approved
    assert "stock_reserve_stock" not in approved


def test_the_hooks_example_runs(tmp_path, backend):
    assert mcpgen("build", ROOT / "specs", "-o", tmp_path / "out").exit_code == 0
    folder = tmp_path / "out" / "erp"
    (folder / "hooks.py").write_text(blocks(DOCS / "hooks.md", "python")[0][1], "utf-8")
    with serve(
        folder, env={"ORDERS_URL": f"http://{backend}/soap", "STOCK_URL": f"http://{backend}/api"}
    ) as erp:
        assert erp.data("shortages", {"order_no": "SO2025001"}) == {"SKU-1002": 15}
        too_many = {"sku": "SKU-1001", "quantity": 101, "orderNo": "SO2025001"}
        assert erp.error("erp_reserve_stock", too_many)["code"] == "forbidden"
