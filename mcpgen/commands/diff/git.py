"""`mcpgen diff --git`: builds the specs as they were and as they are, away from the checkout."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...building.output import LOCK
from ...diagnostics import Diagnostics, InputError, Location, unusable
from ..build import BuildOptions, plan_all, write_all


@contextmanager
def built_pair(revision: str, specs: Path, output: Path) -> Iterator[tuple[Path, Path]]:
    """`output` is where the project builds. Only its pinned tool names are read."""
    with tempfile.TemporaryDirectory(prefix="mcpgen-diff-") as name:
        scratch = Path(name)
        new = _build(specs, output, scratch / "new")
        top = Path(_git("rev-parse", "--show-toplevel")).resolve()
        if not specs.resolve().is_relative_to(top):
            message = f"it is outside the repository at {top}"
            raise unusable("git-failed", message, Location(specs), "run this in its repository")
        _export(revision, top, scratch)
        old_specs, old_output = (
            scratch / "tree" / os.path.relpath(path.resolve(), top) for path in (specs, output)
        )
        yield _build_earlier(old_specs, old_output, scratch / "old"), new


def _export(revision: str, top: Path, scratch: Path) -> None:
    """The whole tree, since an overlay may name any file. The checkout's index is not touched."""
    tree = _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    for command in (("read-tree", tree), ("checkout-index", "--all", f"--prefix={scratch}/tree/")):
        _git("-C", str(top), *command, GIT_INDEX_FILE=str(scratch / "index"))


def _git(*arguments: str, **env: str) -> str:
    fix = "run this in a git checkout that has fetched the revision"
    try:
        done = subprocess.run(["git", *arguments], env=os.environ | env, capture_output=True)
    except OSError as error:
        raise unusable("git-failed", f"cannot run git: {error.strerror}", fix=fix) from error
    if done.returncode:
        message = f"git {' '.join(arguments)}: {os.fsdecode(done.stderr).strip()}"
        raise unusable("git-failed", message, fix=fix)
    return os.fsdecode(done.stdout).strip()


def _build_earlier(specs: Path, output: Path, target: Path) -> Path:
    try:
        return _build(specs, output, target)
    except InputError as error:
        if not specs.exists() or [each.code for each in error.findings] == ["no-overlay"]:
            target.mkdir(exist_ok=True)
            return target
        # A change that mends a broken spec is compared with the last output that was committed.
        if any(output.glob(f"*/{LOCK}")):
            return output
        raise


def _build(specs: Path, output: Path, target: Path) -> Path:
    for lock in output.glob(f"*/{LOCK}"):
        (target / lock.parent.name).mkdir(parents=True)
        shutil.copyfile(lock, target / lock.parent.name / LOCK)
    options = BuildOptions(paths=[specs], root=target, lenient=True, force=True)
    try:
        builds = plan_all(options, Diagnostics(), lambda _: None)
    finally:
        # A server whose overlay is gone must not live on through its lock.
        shutil.rmtree(target, ignore_errors=True)
    write_all(builds, force=True)
    return target
