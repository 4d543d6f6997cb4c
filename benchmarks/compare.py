"""Measures mcpgen beside its peers: same spec, same upstream on loopback, same client.

    python benchmarks/compare.py CORPUS [--only NAME ...] [--runs 5]

CORPUS holds openapi/swagger-petstore-3.0.yaml, github.json and stripe.yaml. Peers are installed
into the user's cache folder. `sql` stands for `postgres mysql sqlite`. They need PostgreSQL,
the MySQL that .ci/programs/mysql installs, and Node.js 22 on PATH.
"""

import argparse
import asyncio
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

# For the test suite's databases.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from speed import big_replies, calls, scale, sql
from speed.bench import HERE, ROOT, Bench
from speed.client import free_port, wait_for_port

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(calls.stdio, calls.http, calls.soap, calls.memory),
        *(sql.postgres, sql.mysql, sql.sqlite),
        big_replies.big_replies,
        *(scale.github, scale.stripe, scale.build, scale.pages, scale.walks, scale.operations),
    )
}
GROUPS = {"sql": ["postgres", "mysql", "sqlite"]}


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*MEASURES, *GROUPS], default=list(MEASURES))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}, {machine}, medians of {options.runs}")
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "mcpgen"], check=True)
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen([sys.executable, HERE / "upstream.py", str(port)]) as upstream,
    ):
        try:
            await wait_for_port(port)
            bench = Bench(
                options.corpus.resolve(), Path(scratch), f"http://127.0.0.1:{port}", options.runs
            )
            for name in options.only:
                for each in GROUPS.get(name, [name]):
                    await MEASURES[each](bench)
        finally:
            upstream.kill()


if __name__ == "__main__":
    asyncio.run(main())
