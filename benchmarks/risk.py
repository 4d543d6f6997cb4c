"""Compares inferred risks with model-labelled ones, for a plain build and for one after `init`.

    python benchmarks/risk.py CORPUS [--labels FILE] [--errors PART]

For each spec, the labels give its part (such as tuning or held-out), and the operations that only
read and that change something, each as the first 8 hex digits of its key's SHA-256. Exits 1 if a
part misses a target after `init`.
"""

import argparse
import hashlib
import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from mcpgen.building.assembling import load_server
from mcpgen.building.inputs import open_input
from mcpgen.commands.init import InitOptions, initialise
from mcpgen.diagnostics import Diagnostics
from mcpgen.model import Tool

URL = "http://127.0.0.1:9"  # Nothing is called.
MOST_CHANGES_MISSED = 0.005
MOST_READS_MISSED = 0.05


@dataclass(frozen=True)
class Outcome:
    spec: str
    tool: Tool
    only_reads: bool

    @property
    def is_wrong(self) -> bool:
        return self.only_reads != (self.tool.risk == "read")


def tools_of(spec: Path, *, after_init: bool) -> tuple[Tool, ...]:
    with tempfile.TemporaryDirectory() as folder:
        if after_init:
            options = InitOptions(spec=str(spec), output=Path(folder, "a.mcpgen.yaml"), url=URL)
            spec = initialise(options, Diagnostics()).overlay
        return load_server(open_input(spec, name="a", url=URL), Diagnostics()).tools


def outcomes_of(spec: Path, labels: dict[str, str], *, after_init: bool) -> list[Outcome]:
    tools = {
        hashlib.sha256(tool.operation.key.encode()).hexdigest()[:8]: tool
        for tool in tools_of(spec, after_init=after_init)
    }
    return [
        Outcome(spec.name, tools[digest], label == "reads")
        for label in ("reads", "changes")
        for digest in labels[label].split()
    ]


def error_rate(outcomes: list[Outcome], *, of_reads: bool) -> tuple[float, str]:
    wrong = [each.is_wrong for each in outcomes if each.only_reads == of_reads]
    rate = sum(wrong) / max(len(wrong), 1)
    return rate, f"{sum(wrong)} of {len(wrong)} ({rate:.2%})"


def main() -> int:
    parser = argparse.ArgumentParser(description="Measures inferred risks against labels.")
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--labels", type=Path, default=Path(__file__).with_name("risk_labels.json"))
    parser.add_argument("--errors", metavar="PART", help="list what `init` gets wrong in this part")
    options = parser.parse_args()
    labelled = json.loads(options.labels.read_bytes())
    if missing := [file for file in labelled if not (options.corpus / file).is_file()]:
        parser.error(f"{options.corpus} lacks {missing[0]}")
    results: dict[tuple[str, bool], list[Outcome]] = defaultdict(list)
    for file, labels in labelled.items():
        for after_init in (False, True):
            outcomes = outcomes_of(options.corpus.resolve() / file, labels, after_init=after_init)
            results[labels["part"], after_init] += outcomes
    missed = False
    print(f"{'':24}{'changes labelled read':26}reads labelled write or danger")
    for (part, after_init), outcomes in sorted(results.items()):
        changes, changes_text = error_rate(outcomes, of_reads=False)
        reads, reads_text = error_rate(outcomes, of_reads=True)
        print(f"{part:12}{'after init' if after_init else 'build':12}{changes_text:26}{reads_text}")
        missed |= after_init and (changes >= MOST_CHANGES_MISSED or reads >= MOST_READS_MISSED)
    print(f"The targets are under {MOST_CHANGES_MISSED:.1%} and under {MOST_READS_MISSED:.0%}.")
    for each in results.get((options.errors, True), ()):
        if each.is_wrong:
            print(each.spec, each.tool.operation.key, each.tool.risk, sep="\t")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
