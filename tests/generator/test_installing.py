"""mcpgen and its servers in new environments outside the checkout. These need a package index."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from mcp import StdioServerParameters
from uv import find_uv_bin

from tests.support import ROOT, Upstream, connect, mcpgen

pytestmark = pytest.mark.slow

# uv, since pip would take a minute for each environment. It must trust what pip trusts.
ENV = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")}
ENV |= {
    uv: ENV[pip]
    for uv, pip in (("SSL_CERT_FILE", "PIP_CERT"), ("UV_DEFAULT_INDEX", "PIP_INDEX_URL"))
    if pip in ENV
}


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, env=ENV, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def environment_with(folder, requirement):
    run(find_uv_bin(), "venv", "--python", sys.executable, folder)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run(
        find_uv_bin(),
        "pip",
        "install",
        "--python",
        python,
        "-c",
        ROOT / "constraints.txt",
        requirement,
    )
    return python


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("mcpgen", "templates"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def as_wheel(source, folder):
    run(find_uv_bin(), "build", "--wheel", "--python", sys.executable, "-o", folder, source)
    return next(folder.glob("*.whl"))


def as_git_url(source, folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), (*identity, "commit", "-m", "All")):
        run("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_an_installed_mcpgen_builds_what_the_checkout_builds(source, tmp_path, packaged):
    python = environment_with(tmp_path / "venv", packaged(source, tmp_path))
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    assert "erp: " in run(shutil.which("mcpgen", path=python.parent), "build", cwd=tmp_path)
    assert (
        mcpgen("build", tmp_path / "specs", "-o", tmp_path / "generated", "--check").exit_code == 0
    )


def test_a_copied_server_runs_on_its_own_dependencies(tmp_path):
    assert mcpgen("build", ROOT / "specs", "-o", tmp_path / "out").exit_code == 0
    copy = shutil.move(tmp_path / "out" / "erp", tmp_path / "另一个 folder")
    python = environment_with(tmp_path / "venv", copy)
    assert (
        run(python, "-c", "import importlib.util as u; print(u.find_spec('mcpgen'))", cwd=copy)
        == "None\n"
    )
    with Upstream(lambda request: {"success": True, "data": 5}) as upstream:
        env = {
            "MCPGEN_STATE_DIR": str(tmp_path / "state"),
            "STOCK_URL": upstream.url,
            "ORDERS_URL": upstream.url,
        }
        with connect(
            StdioServerParameters(command=str(python), args=[str(copy / "server.py")], env=env)
        ) as erp:
            assert erp.data("erp_customers_get", {"id": 1})["id"] == 1
            assert erp.data("erp_get_stock", {"sku": "SKU-1001"}) == 5
            assert (
                "SO2025001" in erp.dry_run("query_order", {"order_no": "SO2025001"})["data"]["body"]
            )
    needed, ours = (
        tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
        for folder in (copy, ROOT)
    )
    assert set(needed) <= set(ours)
