"""The work of `init` and a build grows in step with the spec."""

import cProfile

import pytest

from tests.fuzz.growing_specs import GROWING
from tests.fuzz.spec_targets import init_and_build

STEP = 32


def calls_for(name, count):
    data = GROWING[name](count).encode()
    with cProfile.Profile() as profile:
        init_and_build(name, data)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", GROWING)
def test_each_further_part_costs_what_the_one_before_did(name):
    init_and_build(name, GROWING[name](3 * STEP).encode())  # Imports, and fills the caches.
    small, medium, large = (calls_for(name, steps * STEP) for steps in (1, 2, 3))
    print(name, round((large - medium) / (medium - small), 3))
    assert large - medium < 1.05 * (medium - small)
