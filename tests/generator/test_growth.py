"""The work of `init` and a build grows in step with the spec. benchmarks/growth.py has more."""

import cProfile

import pytest

from tests.fuzz.growing_specs import GROWING
from tests.fuzz.spec_targets import init_and_build

STEPS = {
    "tables.sql": 6,
    "computed.sql": 12,
    "views.sql": 10,
    "routines.sql": 10,
    "mapping.json": 15,
    "broken.json": 31,
    "same-name.wsdl": 30,
    "choice.wsdl": 60,
}


def calls_for(name, count):
    data = GROWING[name](count).encode()
    with cProfile.Profile() as profile:
        init_and_build(name, data)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(("name", "step"), STEPS.items())
def test_further_parts_cost_what_those_before_did(name, step):
    init_and_build(name, GROWING[name](3 * step).encode())  # Imports, and fills the caches.
    small, medium, large = (calls_for(name, steps * step) for steps in (1, 2, 3))
    assert (large - medium) / (medium - small) < 1.02
