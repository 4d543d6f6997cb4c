"""Makes mixed calls to one HTTP server for a long time, and checks that nothing grows.

    python benchmarks/soak.py [--minutes 30] [--rate 10] [--seed N] [--keep FOLDER]

It starts everything itself, on loopback, and needs the test extra. It exits with 1 if an answer is
wrong, a write arrives twice, the upstream's cap is passed, or a figure does not stay flat.

The first third of the run is left for caches, pools and stored records to fill. A leak raises a
figure's floor, while calls under way only add peaks. So a figure is flat if its lower quartile in
the last third passes that of the middle third by no more than its allowance, and a slower leak goes
unseen. The server keeps finished streams for five minutes, so a run of under 15 minutes is still
warming up when it is judged.
"""

import argparse
import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from soak_shop import CALLERS, CAP, Shop, build_server
from soak_traffic import Traffic

from tests.support.serving import free_port, log_file, serve_http

SAMPLE_SECONDS = 2


class Allowance(NamedTuple):
    """The larger of the two applies."""

    amount: float
    share: float = 0


ALLOWANCES = {
    "RSS, MB": Allowance(0, 0.03),
    "file handles": Allowance(3),
    "threads": Allowance(2),
    "state file and its log, MB": Allowance(0.5, 0.1),
    "export folder, kB": Allowance(5, 0.25),
}


def size_of(files: Iterable[Path]) -> int:
    size = 0
    for file in files:
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_size if file.is_file() else 0
    return size


def sample(server: psutil.Process, home: Path) -> list[float]:
    """In the order of ALLOWANCES."""
    return [
        server.memory_info().rss / 1e6,
        server.num_handles() if sys.platform == "win32" else server.num_fds(),
        server.num_threads(),
        size_of((home / "state").glob("*.state.db*")) / 1e6,
        size_of((home / "exports").rglob("*")) / 1e3,
    ]


def is_flat(samples: list[list[float]]) -> bool:
    """Also prints the table."""
    third, verdicts = len(samples) // 3, []
    columns = "".join(f"{name:>9}" for name in ("first", "middle", "last", "allowed", "peak"))
    print(f"{'lower quartile, by third':28}{columns}")
    for (name, allowance), values in zip(
        ALLOWANCES.items(), zip(*samples, strict=True), strict=True
    ):
        parts = (values[:third], values[third:-third], values[-third:])
        first, middle, last = (statistics.quantiles(part)[0] for part in parts)
        allowed = middle + max(allowance.amount, allowance.share * middle)
        verdicts.append(last <= allowed)
        figures = "".join(f"{each:9.1f}" for each in (first, middle, last, allowed, max(values)))
        print(f"{name:28}{figures}  {'flat' if verdicts[-1] else 'GROWS'}")
    return all(verdicts)


async def soak(home: Path, seconds: float, rate: float, seed: int) -> bool:
    shop, port, samples = Shop(), free_port(), []
    folder = build_server(home, f"http://127.0.0.1:{port}")
    tokens = {name.upper(): token for name, token in CALLERS.items()}
    async with shop.serving(port):
        with serve_http(folder, env=tokens) as process:
            server, traffic = psutil.Process(process.pid), Traffic(process.url, seed)
            calling = asyncio.create_task(traffic.run(seconds, rate))
            started, cpu_before = time.monotonic(), sum(server.cpu_times()[:2])
            while not (await asyncio.wait([calling], timeout=SAMPLE_SECONDS))[0]:
                samples.append(sample(server, home))
            await calling
            taken = time.monotonic() - started
            cpu = (sum(server.cpu_times()[:2]) - cpu_before) / taken
    (home / "samples.txt").write_text("".join(f"{each}\n" for each in samples), "utf-8")
    print(
        f"{traffic.calls} calls in {traffic.errands} errands and {traffic.sessions} sessions, in "
        f"{taken / 60:.1f} min; the server used {cpu:.0%} of a core"
    )
    flat = is_flat(samples)
    log = log_file(folder).read_text("utf-8").splitlines()
    faults = {
        "wrong answers": traffic.wrong,
        "writes that arrived twice": [ticket for ticket in shop.writes if shop.writes[ticket] > 1],
        "writes lost or unconfirmed": sorted(traffic.written ^ shop.writes.keys()),
        f"requests at once above the cap of {CAP}": list(range(CAP + 1, shop.peak + 1)),
        "tracebacks in the server's log": [line for line in log if line.startswith("Traceback")],
    }
    for name, cases in faults.items():
        print(f"{name}: {len(cases)}", *cases[:5], sep="\n  ")
    return flat and not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=10, help="errands a second")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the log and the samples")
    options = parser.parse_args()
    if options.minutes < 0.5 or options.rate < 1:
        parser.error("give at least half a minute, and one errand a second")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(tempfile.mkdtemp(prefix="run-", dir=options.keep or scratch)).absolute()
        passed = asyncio.run(soak(home, options.minutes * 60, options.rate, options.seed))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
