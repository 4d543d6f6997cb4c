"""Builds, starts and dry-runs every spec in a folder with a manifest.tsv.

    python benchmarks/corpus.py DIR [--only TEXT] [--keep FOLDER]

The manifest's columns are file, kind, flavour, count (of operations or tables) and notes. Exits 1
if a file misses a check, or if fewer than 99% of all operations pass their dry runs.
"""

import argparse
import asyncio
import csv
import json
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from dry_runs import Findings, exercise

from mcpgen.folder import ServerFolder
from mcpgen.runtime.contract.catalog import ToolCatalog

TARGET = 0.99
SHOWN_PER_FILE = 5
MCPGEN = [sys.executable, "-m", "mcpgen"]
DATABASE_SCHEMES = {"postgres": "postgresql", "mysql": "mysql", "oracle": "oracle", "tsql": "mssql"}
VIEW = re.compile(r"CREATE\s+(?:[^\s;]+\s+){0,6}?VIEW\s+((?:\"[^\"]+\"|\[[^]]+]|[^\s(])+)", re.I)

Row = dict[str, str]


def check_file(corpus: Path, work: Path, row: Row) -> Findings:
    started = time.monotonic()
    spec, folder = corpus / row["file"], work / re.sub(r"\W", "_", row["file"])
    folder.mkdir(parents=True, exist_ok=True)
    findings = Findings(row["file"])
    # The upstream is a socket that nobody serves: a dry run must not even connect.
    with socket.create_server(("127.0.0.1", 0)) as upstream:
        built = build(folder, source_for(row, spec, upstream.getsockname()[1], folder))
        if built.returncode == 0:
            server = built_server(folder)
            findings.misses += accounting_misses(row, spec, server.catalog)
            asyncio.run(exercise(server, spec if row["kind"] == "wsdl" else None, findings))
        elif built.returncode == 2 and may_be_refused(row) and "Traceback" not in built.stderr:
            findings.refusal = " ".join(built.stderr.replace(f"{corpus}{os.sep}", "").split())
        else:
            findings.misses.append(f"the build failed: {built.stderr.strip()[-500:]}")
            findings.operations = int(row["count"])
        if select.select([upstream], [], [], 0)[0]:
            findings.misses.append("something connected to the upstream")
    findings.seconds = time.monotonic() - started
    return findings


def source_for(row: Row, spec: Path, port: int, folder: Path) -> dict[str, Any]:
    source = {row["kind"]: str(spec), "url": f"http://127.0.0.1:{port}"}
    if row["flavour"] == "sqlite":
        (folder / "empty.db").touch()
        source["url"] = "sqlite:///empty.db"
    elif row["kind"] == "sql":
        source["url"] = f"{DATABASE_SCHEMES[row['flavour']]}://nobody@127.0.0.1:{port}/corpus"
    return source


def build(folder: Path, source: dict[str, Any]) -> subprocess.CompletedProcess[str]:
    overlay = {
        "name": "corpus",
        "listing": "all",
        "policy": {"write": "confirm", "danger": "confirm"},
        "limits": {"max_chars": 4_000_000},
        "mask": {"reveal": ["*"]},  # A masked value would not fit its XSD type.
        "sources": {"spec": {**source, "limits": {"rate": "1000000/second"}}},
    }
    path = folder / "corpus.mcpgen.yaml"
    path.write_text(json.dumps(overlay, ensure_ascii=False, indent=1), encoding="utf-8")
    command = [*MCPGEN, "build", str(path), "-o", str(folder / "out")]
    environment = {**os.environ, "PYTHONUTF8": "1"}
    built = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if built.returncode or "sql" not in source or "tools" in source:
        return built
    # A SQL write is enabled only by its exact key, which the first build tells.
    off = [tool.operation for tool in built_server(folder).catalog.tools if not tool.enabled]
    return build(folder, {**source, "tools": {key: {"enabled": True} for key in off}})


def built_server(folder: Path) -> ServerFolder:
    return ServerFolder.open(folder / "out" / "corpus")


def may_be_refused(row: Row) -> bool:
    return row["count"] == "0" or row["flavour"] == "wsdl2.0" or "malformed" in row["notes"]


def accounting_misses(row: Row, spec: Path, catalog: ToolCatalog) -> list[str]:
    keys = [entry.operation for entry in (*catalog.tools, *catalog.skipped)]
    if row["kind"] == "wsdl":
        # The manifest counts names; overloads and namesakes in other services are told apart.
        names = {key.rpartition(".")[2] for key in keys}
        keys = [name for name in names if not (name[-1].isdigit() and name[:-2] in names)]
    elif row["kind"] == "sql":
        views = {_bare(name) for name in VIEW.findall(spec.read_text("utf-8", "replace"))}
        tables = [key.removesuffix(".list") for key in keys if key.endswith(".list")]
        tables += [entry.operation for entry in catalog.skipped]
        keys = [table for table in tables if _bare(table) not in views]
    if len(keys) == int(row["count"]):
        return []
    return [f"{len(keys)} operations or tables are accounted for, the manifest has {row['count']}"]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(".")[2]).lower()


def report(findings: Findings) -> None:
    passed = f"{findings.passed}/{findings.operations}"
    print(f"{findings.file:60} {passed:>9} {findings.seconds:5.1f} s", flush=True)
    if findings.refusal:
        print(f"    refused: {findings.refusal}")
    for label, lines in (("MISS", findings.misses), ("failed", findings.failures)):
        for line in lines[:SHOWN_PER_FILE]:
            print(f"    {label}: {line[:400]}")
        if len(lines) > SHOWN_PER_FILE:
            print(f"    and {len(lines) - SHOWN_PER_FILE} more")


def main() -> int:
    parser = argparse.ArgumentParser(description="Builds and dry-runs a folder of specs.")
    parser.add_argument("corpus", type=Path, metavar="DIR")
    parser.add_argument("--only", default="", help="only the files whose path holds this text")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the servers")
    options = parser.parse_args()
    corpus = options.corpus.resolve()
    try:
        with (corpus / "manifest.tsv").open(encoding="utf-8-sig", newline="") as manifest:
            listed = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    except OSError as error:
        parser.error(f"cannot read the manifest: {error}")
    rows = [row for row in listed if options.only in row["file"]]
    if not rows:
        parser.error("the manifest lists no such file")
    results = []
    workers = min(os.cpu_count() or 1, 4)
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor(workers) as pool:
        work = (options.keep or Path(temporary)).resolve()
        for findings in pool.map(partial(check_file, corpus, work), rows):
            report(findings)
            results.append(findings)
    operations, passed = sum(r.operations for r in results), sum(r.passed for r in results)
    missed = sum(bool(r.misses) for r in results)
    share = passed / operations if operations else 1.0
    print(
        f"\n{len(results)} files, {sum(bool(r.refusal) for r in results)} refused by name, "
        f"{missed} with a miss.\n{passed} of {operations} operations pass ({share:.2%}; the target "
        f"is {TARGET:.0%}). {sum(r.envelopes for r in results)} envelopes met their XSD."
    )
    return 1 if missed or share < TARGET else 0


if __name__ == "__main__":
    sys.exit(main())
