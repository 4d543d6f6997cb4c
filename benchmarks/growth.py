"""The CPU time of `init` and a build, for specs of one size and of ten times that size.

python benchmarks/growth.py [SHAPE...] [--size 100]
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.fuzz.growing_specs import GROWING
from tests.fuzz.spec_targets import init_and_build


def seconds_for(shape: str, size: int) -> float:
    data = GROWING[shape](size).encode()
    started = time.process_time()
    init_and_build(shape, data)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", help=f"of {', '.join(GROWING)}; by default all")
    parser.add_argument("--size", type=int, default=100)
    options = parser.parse_args()
    for shape in options.shapes or GROWING:
        seconds_for(shape, 2)  # Imports.
        small, large = (seconds_for(shape, options.size * factor) for factor in (1, 10))
        print(f"{shape:18} {small:6.2f} s {large:6.2f} s {large / small:5.1f} times", flush=True)


if __name__ == "__main__":
    main()
