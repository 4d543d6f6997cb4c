"""A short run of every fuzz target, on the same inputs each time."""

import itertools
import socket
import sys
from collections import Counter

import pytest

from tests.fuzz.runner import MEMORY_BYTES, Fault, Target, all_targets, inputs, outcome


@pytest.mark.parametrize("target", all_targets(), ids=lambda target: target.name)
def test_every_input_ends_in_a_result_or_a_refusal(target):
    outcomes = Counter()
    for data in itertools.islice(inputs(target, seed=0), target.quick_runs):
        found = outcome(target, data)
        assert not isinstance(found, Fault), f"{found.trace}\nfrom {data[:2000]!r}"
        outcomes[found] += 1
    assert outcomes["result"], "no input got past the reader's first checks"


def spin(_):
    while True:
        pass


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (lambda _: socket.create_connection(("127.0.0.1", 9)), "use the network"),
        (lambda _: {}["key"], "KeyError"),
        pytest.param(spin, "CPU time", marks=linux_only),
        pytest.param(lambda _: bytes(2 * MEMORY_BYTES), "MemoryError", marks=linux_only),
    ],
)
def test_the_runner_notices_a_fault(read, cause):
    seconds = 0.05 if read is spin else 10
    assert cause in outcome(Target("faulty", read, list, (OSError,)), b"", seconds).trace
