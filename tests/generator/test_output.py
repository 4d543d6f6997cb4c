"""A generated folder: the same every time, checked for drift, and replaced all or not at all."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import black
import pytest

from tests.support import ROOT, build, mcpgen, operation, rest_spec, write_files
from tests.support.serving import wait_until

OVERLAY = "name: shop\ndescription: 商店 café\nsources:\n  api:\n    openapi: a.json\n"
OPERATIONS = {"GET /a": operation("a", tags=["first"]), "GET /b": operation("b", tags=["second"])}


@pytest.fixture
def folder(tmp_path):
    return build(tmp_path, OVERLAY, {"a.json": rest_spec(OPERATIONS)})


def contents(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in files if path.parts[0] != "clients"}


def again(folder, *flags):
    return mcpgen("build", folder.parent.parent, "-o", folder.parent, *flags)


def test_a_build_is_the_same_from_another_path_and_hash_seed(tmp_path):
    outputs = []
    for seed, name in (("1", "plain"), ("2", "données 数据")):
        shutil.copytree(ROOT / "specs", tmp_path / name / "specs")
        env = os.environ | {"PYTHONHASHSEED": seed, "MCPGEN_CACHE_DIR": str(tmp_path / seed)}
        subprocess.run(
            [sys.executable, "-m", "mcpgen", "build"],
            cwd=tmp_path / name,
            env=env,
            check=True,
            capture_output=True,
        )
        outputs.append(contents(tmp_path / name / "generated" / "erp"))
    assert outputs[0] == outputs[1]
    assert not [path for path, data in outputs[0].items() if str(tmp_path).encode() in data]


@pytest.mark.parametrize(
    "saved",
    [
        OVERLAY.encode("utf-8-sig"),
        OVERLAY.encode("utf-16"),
        OVERLAY.replace("\n", "\r\n").encode(),
        f"---\n# A comment\n{OVERLAY}    tools:\n".replace("name: ", "name:\t").encode(),
    ],
)
def test_an_overlay_saved_another_way_gives_the_same_server(folder, saved):
    write_files(folder.parent.parent, {"test.mcpgen.yaml": saved})
    assert again(folder, "--check").exit_code == 0


def test_generated_code_is_black_and_holds_only_its_backends(folder):
    for path in [folder / "server.py", folder / "hooks.py", *(folder / "tools").glob("*.py")]:
        code = path.read_text(encoding="utf-8")
        assert black.format_str(code, mode=black.Mode(line_length=100)) == code
    assert 'return Http("GET", "/a")' in (folder / "tools" / "first.py").read_text()
    assert {path.name for path in (folder / "_runtime" / "backends").iterdir()} == {
        "__init__.py",
        "rest",
        "web",
    }


def test_check_names_each_kind_of_drift_and_writes_nothing(folder):
    write_files(folder.parent.parent, {"a.json": rest_spec({"GET /a": OPERATIONS["GET /a"]})})
    (folder / "server.py").unlink()
    (folder / "pyproject.toml").write_text("edited")
    (folder / "tools" / "stray.py").touch()
    before = contents(folder)
    result = again(folder, "--check")
    found = {
        Path(path).relative_to(folder).as_posix(): state
        for state, path in (line.split(": ") for line in result.stdout.splitlines())
    }
    assert found == {
        **dict.fromkeys(["README.md", "catalog.json", "mcpgen.lock"], "stale"),
        **dict.fromkeys(["tools/second.py", "tools/second.json", "tools/stray.py"], "orphaned"),
        "sources/api/samples.json": "stale",
        "server.py": "missing",
        "pyproject.toml": "edited",
    }
    assert (result.exit_code, contents(folder)) == (1, before)


def test_a_rebuild_prunes_its_own_files_and_keeps_the_users(folder):
    write_files(folder, {"hooks.py": "mine = 1\n", "notes.txt": "mine"})
    write_files(folder.parent.parent, {"a.json": rest_spec({"GET /a": OPERATIONS["GET /a"]})})
    assert again(folder, "--force").exit_code == 0
    assert not (folder / "tools" / "second.py").exists()
    assert [(folder / name).read_text() for name in ("hooks.py", "notes.txt")] == [
        "mine = 1\n",
        "mine",
    ]
    assert again(folder, "--check").exit_code == 0


def test_an_edit_stops_the_build_but_converted_line_ends_do_not(folder):
    for path, data in contents(folder).items():
        (folder / path).write_bytes(data.replace(b"\n", b"\r\n"))
    assert (again(folder, "--check").exit_code, again(folder).exit_code) == (0, 0)
    (folder / "server.py").write_text("edited")
    result = again(folder)
    assert (result.exit_code, "server.py: error [edited-file]" in result.stderr) == (2, True)
    assert (folder / "server.py").read_text() == "edited"
    assert (again(folder, "--force").exit_code, again(folder, "--check").exit_code) == (0, 0)


def test_a_write_that_fails_halfway_is_undone(folder):
    write_files(
        folder.parent.parent, {"a.json": rest_spec({"GET /c": operation("c", tags=["third"])})}
    )
    (folder / "tools" / "third.py").mkdir()
    before = contents(folder)
    result = again(folder)
    assert (result.exit_code, "[cannot-write]" in result.stderr) == (2, True)
    assert contents(folder) == before


def test_a_lock_cannot_name_files_outside_its_folder(folder):
    lock = folder / "mcpgen.lock"
    lock.write_bytes(lock.read_bytes().replace(b'"server.py"', b'"../../a.json"'))
    assert "[damaged-file]" in again(folder).stderr
    assert again(folder, "--force").exit_code == 0
    assert (folder.parent.parent / "a.json").exists()


def test_watch_builds_again_and_outlives_a_mistake(folder, tmp_path):
    command, log = [
        sys.executable,
        "-m",
        "mcpgen",
        "build",
        tmp_path,
        "-o",
        folder.parent,
        "--watch",
    ], tmp_path / "log"
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            wait_until(lambda: b"Watching" in log.read_bytes())
            write_files(tmp_path, {"a.json": "{"})
            wait_until(lambda: b"bad-syntax" in log.read_bytes())
            write_files(tmp_path, {"a.json": rest_spec({"GET /c": operation("c", tags=["third"])})})
            wait_until((folder / "tools" / "third.py").exists)
        finally:
            process.terminate()
    assert b"Traceback" not in log.read_bytes()


def test_the_shell_completes_commands():
    env = os.environ | {
        "_MCPGEN_COMPLETE": "complete_bash",
        "COMP_WORDS": "mcpgen bu",
        "COMP_CWORD": "1",
    }
    assert subprocess.run(
        [sys.executable, "-m", "mcpgen"], env=env, capture_output=True
    ).stdout.split() == [b"build"]
