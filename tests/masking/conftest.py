import pytest

from tests.support import Upstream


@pytest.fixture(scope="module")
def running_upstream():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture
def upstream(running_upstream):
    running_upstream.reset()
    return running_upstream
