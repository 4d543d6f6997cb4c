"""Fuzzes the readers in tests/fuzz for as long as asked.

    python benchmarks/fuzz.py [TARGET...] [--seconds 60] [--seed N] [--seeds DIR] [--save DIR]
    python benchmarks/fuzz.py TARGET --replay FILE

Saves the smallest input of each kind of fault, with its traceback. Exits 1 if there is any.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.fuzz.runner import CPU_SECONDS, Fault, Target, all_targets, inputs, outcome

MAX_SEED_BYTES = 60_000


def further_seeds(target: Target, folder: Path | None) -> list[bytes]:
    files = sorted(folder.rglob("*")) if folder else []
    return [
        file.read_bytes()
        for file in files
        if file.suffix in target.suffixes and file.stat().st_size <= MAX_SEED_BYTES
    ]


def fuzz(target: Target, options: argparse.Namespace) -> int:
    """The number of kinds of fault."""
    counts: Counter[str] = Counter()
    smallest: dict[str, int] = {}
    end = time.monotonic() + options.seconds
    for data in inputs(target, options.seed, further_seeds(target, options.seeds)):
        # A library's native code may end the process, as when it passes the memory cap.
        (options.save / "last-input").write_bytes(data)
        found = outcome(target, data, options.cpu_seconds)
        counts["fault" if isinstance(found, Fault) else found] += 1
        if isinstance(found, Fault) and len(data) < smallest.get(found.kind, sys.maxsize):
            file = options.save / re.sub(r"\W+", "-", f"{target.name} {found.kind}")
            file.write_bytes(data)
            file.with_suffix(".txt").write_bytes(found.trace.encode(errors="backslashreplace"))
            if found.kind not in smallest:
                print(f"  {found.kind}: {file}", flush=True)
            smallest[found.kind] = len(data)
        if time.monotonic() > end:
            break
    print(
        f"{target.name}: {counts.total()} inputs, {counts['result']} results, "
        f"{counts['refusal']} refusals, {counts['fault']} faults of {len(smallest)} kinds",
        flush=True,
    )
    return len(smallest)


def main() -> int:
    targets = {target.name: target for target in all_targets()}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(targets)}; by default all")
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--cpu-seconds", type=float, default=CPU_SECONDS, help="for each input")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--seeds", type=Path, help="a folder of further files to start from")
    parser.add_argument("--save", type=Path, default=Path(tempfile.gettempdir(), "mcpgen-fuzz"))
    parser.add_argument("--replay", type=Path, help="run only this saved input")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(targets):
        parser.error(f"there is no target {', '.join(sorted(unknown))}")
    chosen = [targets[name] for name in options.targets or targets]
    if options.replay:
        found = outcome(chosen[0], options.replay.read_bytes(), options.cpu_seconds)
        print(found.trace if isinstance(found, Fault) else found)
        return isinstance(found, Fault)
    options.save.mkdir(parents=True, exist_ok=True)
    print(f"seed {options.seed}", flush=True)
    return bool(sum(fuzz(target, options) for target in chosen))


if __name__ == "__main__":
    sys.exit(main())
