import gc
import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Builds run in this process and make many objects. This halves the time spent collecting them.
gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_folders(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("STATE", "CONFIG", "CACHE"):
            patch.setenv(f"MCPGEN_{name}_DIR", str(home / name.lower()))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With MCPGEN_NO_SKIPS, a missing program fails the run. Only the corpus may be absent."""
    report = yield
    if report.skipped and os.environ.get("MCPGEN_NO_SKIPS") and "corpus" not in report.longrepr[-1]:
        report.outcome, report.longrepr = "failed", f"no skips allowed: {report.longrepr[-1]}"
    return report
