"""Feeds mutated inputs to a reader, under caps on CPU time and memory and with no network.

A module `tests/fuzz/*_targets.py` lists its readers in `TARGETS`. test_fuzz.py gives each a short
run with a fixed seed, and benchmarks/fuzz.py a long one.
"""

import importlib
import itertools
import random
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from tests.fuzz.mutations import TEXT, Mutation

CPU_SECONDS = 10
MEMORY_BYTES = 1024**3
MAX_INPUT_BYTES = 1024**2
_PRODUCT = str(Path(__file__).parents[2] / "mcpgen")


@dataclass(frozen=True)
class Target:
    name: str
    read: Callable[[bytes], object]
    """Runs the product on one input, and asserts what must hold of the result."""
    seeds: Callable[[], Sequence[bytes]]
    refusals: tuple[type[Exception], ...] = ()
    """The errors that name a cause to the user. Any other is a fault."""
    mutations: Sequence[Mutation] = TEXT
    suffixes: tuple[str, ...] = ()
    """Of the further seed files that a long run takes from a folder."""
    quick_runs: int = 100


@dataclass(frozen=True)
class Fault:
    kind: str
    """The error's type and the product's last line, which inputs with one cause share."""
    trace: str


class CapExceeded(BaseException):
    """No Exception, so that the product cannot catch it."""


def all_targets() -> list[Target]:
    modules = sorted(Path(__file__).parent.glob("*_targets.py"))
    return [
        target
        for module in modules
        for target in importlib.import_module(f"tests.fuzz.{module.stem}").TARGETS
    ]


def inputs(target: Target, seed: int, more_seeds: Sequence[bytes] = ()) -> Iterator[bytes]:
    """Without end, and the same for the same arguments."""
    seeds = [*target.seeds(), *more_seeds]
    for number in itertools.count():
        chance = random.Random(f"{target.name} {seed} {number}")
        data = chance.choice(seeds)
        for _ in range(chance.choice((1, 1, 1, 2, 2, 3, 5))):
            mutated = chance.choice(target.mutations)(data, chance, seeds)
            data = mutated if len(mutated) <= MAX_INPUT_BYTES else data
        yield data


def outcome(target: Target, data: bytes, cpu_seconds: float = CPU_SECONDS) -> Fault | str:
    """A fault, "result" or "refusal"."""
    try:
        with capped(cpu_seconds):
            target.read(data)
    except target.refusals:
        return "refusal"
    except (Exception, CapExceeded) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([each for each in frames if each.filename.startswith(_PRODUCT)] or frames)[-1]
        kind = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
        return Fault(kind, "".join(traceback.format_exception(error, limit=-25, chain=False)))
    return "result"


@contextmanager
def capped(cpu_seconds: float = CPU_SECONDS) -> Iterator[None]:
    with _no_network(), _memory_cap(), _cpu_cap(cpu_seconds):
        yield


@contextmanager
def _no_network() -> Iterator[None]:
    """Seeds name real hosts, and no reader has a reason to look one up or to connect."""

    def refuse(*arguments: object, **_: object) -> None:
        raise CapExceeded(f"the reader tried to use the network: {arguments}")

    with ExitStack() as patches:
        for name in ("connect", "connect_ex", "sendto"):
            patches.enter_context(mock.patch.object(socket.socket, name, refuse))
        for name in ("getaddrinfo", "gethostbyname"):
            patches.enter_context(mock.patch.object(socket, name, refuse))
        yield


@contextmanager
def _cpu_cap(seconds: float) -> Iterator[None]:
    if sys.platform == "win32":  # It has no timer of CPU time.
        yield
        return

    def stop(*_: object) -> None:
        raise CapExceeded(f"more than {seconds} s of CPU time")

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@contextmanager
def _memory_cap() -> Iterator[None]:
    if sys.platform != "linux":  # No other system enforces the limit.
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap if soft < 0 else min(cap, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
