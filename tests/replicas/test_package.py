"""`mcpgen package`: what travels, what never does, and whether it runs where it lands."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from mcp import StdioServerParameters

from tests.support import Upstream, build, connect, mcpgen, serve, write_files
from tests.support.specs import operation, rest_spec

MCPB = "@anthropic-ai/mcpb@2.1.2"
SPEC = {"shop.json": rest_spec({"GET /items": operation("items", query={"api_key": "string"})})}
SOURCE = {"openapi": "shop.json", "url": "${SHOP_URL:-http://127.0.0.1:9}"}
OVERLAY = {
    "name": "My_Shop",
    "prefix": "",
    "description": '商店: "orders"',
    "state": "${STATE:-}",
    "roles": {"clerk": {"tools": ["*"]}},
    "access": {"tokens": [{"token": "${ANN}", "user": "ann", "roles": ["clerk"]}]},
    "sources": {"shop": SOURCE | {"auth": {"type": "bearer", "token": "${NO}"}}},
}
STRAYS = {
    ".env": "NO=stray-secret",
    "My_Shop.state.db": "stray-secret",
    "tools/notes.txt": "stray-secret",
    "clients/own.json": "stray-secret",
    "client.pem": "-----BEGIN PRIVATE KEY-----\nstray-secret",
    "forgotten.py": "PASSWORD = 'stray-secret'",
}
HOOKS = {
    "hooks.py": "from signing import after_call",
    "signing.py": "def after_call(call, data):\n    return {'hooked': data}",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("packaged"), OVERLAY, SPEC)
    write_files(folder, STRAYS | HOOKS)
    return folder


def package(server, output, *flags):
    own = ("--include", server / "signing.py", "--require", "gmssl>=3.2")
    return mcpgen("package", server, "-o", output, *own, *flags)


@pytest.fixture(scope="module")
def dist(server):
    result = package(server, server.parents[1] / "dist")
    assert result.exit_code == 0, result.output
    assert re.findall(r"(\w+\.py): warning \[file-left-out", result.stderr) == ["forgotten.py"]
    return server.parents[1] / "dist"


@pytest.fixture(scope="module")
def unpacked(dist):
    with zipfile.ZipFile(dist / "My_Shop.mcpb") as bundle:
        bundle.extractall(dist.parent / "已安装 extension")
    return dist.parent / "已安装 extension"


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def manifests(folder):
    documents = yaml.safe_load_all((folder / "kubernetes.yaml").read_text("utf-8"))
    return {document["kind"]: document["spec"] for document in documents}


def test_nothing_private_travels(server, dist, unpacked):
    for folder in (unpacked, dist / "My_Shop-container" / "app"):
        files = files_in(folder)
        assert not [name for name in files if name.startswith("clients/") or name in STRAYS]
        for private in (b"stray-secret", str(server.parent).encode()):
            assert not [name for name, data in files.items() if private in data]
        assert b"gmssl>=3.2" in files["pyproject.toml"] and b"redis" in files["pyproject.toml"]


def test_the_bundle_is_valid(unpacked):
    npx = shutil.which("npx") or pytest.skip("npx is not installed")
    command = [npx, "--yes", "--prefer-offline", MCPB, "validate", unpacked / "manifest.json"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_bundle_runs_on_what_its_form_asks_for(unpacked, tmp_path):
    manifest = json.loads((unpacked / "manifest.json").read_bytes())
    form = manifest["user_config"]
    assert {name: (field["sensitive"], "required" in field) for name, field in form.items()} == {
        "NO": (True, True),
        "SHOP_URL": (False, False),
        "STATE": (True, False),
        "MCPGEN_ROLE": (False, True),
    }
    with Upstream(lambda request: 5) as upstream:
        entered = {"NO": "t0ken", "SHOP_URL": upstream.url, "MCPGEN_ROLE": "clerk"}
        values = {name: field.get("default") for name, field in form.items()} | entered
        env = {
            name: re.sub(r"\$\{user_config\.(\w+)\}", lambda key: values[key[1]], text)
            for name, text in manifest["server"]["mcp_config"]["env"].items()
        }
        env |= {"MCPGEN_STATE_DIR": str(tmp_path), "MCPGEN_CONFIG_DIR": str(tmp_path)}
        script = ["-B", str(unpacked / manifest["server"]["entry_point"])]
        with connect(StdioServerParameters(command=sys.executable, args=script, env=env)) as shop:
            assert shop.data("items") == {"hooked": 5}
    assert upstream.last.headers["Authorization"] == "Bearer t0ken"


def test_a_choice_of_credentials_demands_none_of_them(tmp_path):
    spec = rest_spec({"GET /items": "items"}) | {"security": [{"basic": []}, {"bearer": []}]}
    schemes = {name: {"type": "http", "scheme": name} for name in ("basic", "bearer")}
    spec["components"]["securitySchemes"] = schemes
    overlay = {"name": "shop", "sources": {"shop": {"openapi": "a.json", "url": "${URL}"}}}
    server = build(tmp_path, overlay, {"a.json": spec})
    assert mcpgen("package", server, "-o", tmp_path / "dist").exit_code == 0
    with zipfile.ZipFile(tmp_path / "dist" / "shop.mcpb") as bundle:
        form = json.loads(bundle.read("manifest.json"))["user_config"]
    assert len(form) == 4
    assert [name for name, field in form.items() if "required" in field] == ["URL"]
    pod = manifests(tmp_path / "dist" / "shop-container")["StatefulSet"]["template"]["spec"]
    keys = [each["valueFrom"]["secretKeyRef"] for each in pod["containers"][0]["env"][1:]]
    assert [key["key"] for key in keys if not key["optional"]] == ["URL"]


def test_a_packaged_server_exports_to_its_state_directory(tmp_path):
    """Its own folder is read-only in a container, and replaced by a bundle's next version."""
    exports = {"folder": "${FILES:-files}", "reports": True}
    overlay = {"name": "shop", "exports": exports, "sources": {"shop": SOURCE}}
    assert mcpgen("package", build(tmp_path, overlay, SPEC), "-o", tmp_path / "dist").exit_code == 0
    with serve(tmp_path / "dist" / "shop-container" / "app") as shop:
        report = shop.data("shop_write_report", {"name": "a.md", "text": "x", "last": True})
    assert Path(report["path"]).parents[1] == tmp_path / "dist" / "state" / "files"


def test_the_manifests_hold_secrets_by_reference(dist):
    folder = dist / "My_Shop-container"
    replicas = manifests(folder)["StatefulSet"]
    pod = replicas["template"]["spec"]
    (container,) = pod["containers"]
    references = [entry["valueFrom"]["secretKeyRef"] for entry in container["env"][1:]]
    assert {reference["key"]: reference["optional"] for reference in references} == {
        **dict.fromkeys(["ANN", "NO", "STATE", "MCPGEN_SECRET_KEY"], False),
        "SHOP_URL": True,
    }
    assert replicas["replicas"] == 3 and replicas["serviceName"] == "mcp-my-shop"
    assert container["readinessProbe"]["httpGet"]["path"] == "/readyz?store=once"
    dockerfile = (folder / "Dockerfile").read_text("utf-8")
    assert f"USER {pod['securityContext']['runAsUser']}:" in dockerfile
    assert "--stateless" in dockerfile and "--behind-gateway" not in dockerfile


def test_a_package_changes_only_with_its_server_and_keeps_edits(server, dist, tmp_path):
    def image():
        (container,) = manifests(folder)["StatefulSet"]["template"]["spec"]["containers"]
        return container["image"]

    folder = tmp_path / "My_Shop-container"
    assert package(server, tmp_path).exit_code == 0
    assert files_in(tmp_path) == files_in(dist)
    earlier = image()
    assert package(server, tmp_path, "--require", "tzdata").exit_code == 0
    assert image() != earlier
    (folder / "Dockerfile").write_text("FROM mine")
    assert "edited-file" in package(server, tmp_path).stderr
    assert (folder / "Dockerfile").read_text() == "FROM mine"
    flags = ("--force", "--image", "registry.example:5000/shop", "--release", "1.2.0")
    assert package(server, tmp_path, *flags).exit_code == 0
    assert image() == "registry.example:5000/shop:1.2.0"


@pytest.mark.parametrize("name", [".env", "My_Shop.state.db", "clients/own.json", "client.pem"])
def test_private_files_cannot_be_included(server, tmp_path, name):
    result = package(server, tmp_path, "--include", server / name)
    assert result.exit_code == 2 and "bad-include" in result.stderr
    assert not files_in(tmp_path)


@pytest.mark.parametrize(
    "flags",
    [("--release", "one"), ("--image", "A b"), ("--require", "-e ."), ("--public-url", "shop")],
)
def test_bad_options_are_named(server, tmp_path, flags):
    result = package(server, tmp_path, *flags)
    assert result.exit_code == 2 and flags[0] in result.stderr


def test_written_credentials_stop_the_package(tmp_path):
    source = {
        "url": "https://shop.example",
        "auth": {"type": "bearer", "token": "${TOKEN:-hunter2}"},
        "tools": {"items": {"params": {"api_key": {"value": "hunter2"}}}},
    }
    overlay = {"name": "shop", "state": "redis://:hunter2@127.0.0.1"}
    server = build(tmp_path, overlay | {"sources": {"shop": SOURCE | source}}, SPEC)
    result = mcpgen("package", server, "-o", tmp_path / "dist")
    assert result.exit_code == 2 and "hunter2" not in result.output
    places = re.findall(r"(\S+) holds a credential", result.stderr)
    assert places == ["sources.shop.auth.0.token", "state", "api_key"]
    assert not (tmp_path / "dist").exists()


def test_a_file_beside_the_overlay_is_missed_until_it_is_included(tmp_path):
    overlay = {"name": "shop", "sources": {"shop": SOURCE | {"tls": {"ca": "certs/ca.pem"}}}}
    server = build(tmp_path, overlay, SPEC | {"certs/ca.pem": "public"})
    command = ("package", server, "-o", tmp_path / "dist", "--only", "container")
    warnings = mcpgen(*command).stderr
    assert "needs the file certs/ca.pem" in warnings and "no-access" in warnings
    assert not mcpgen(*command, "--behind-gateway", "--include", tmp_path / "certs/ca.pem").stderr
    (folder,) = (tmp_path / "dist").iterdir()
    files = files_in(folder / "app")
    assert files["certs/ca.pem"] == b"public" and b"overlay_folder" not in files["settings.json"]
    assert manifests(folder)["StatefulSet"]["replicas"] == 1
