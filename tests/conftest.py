import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# Before NumPy is imported. With a worker on each core, its threads only spin while they wait for each other.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(20_000)  # As the command line does.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, phases=["explicit", "generate"])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("MDR_REFERENCE_DATA")
    if not folder:
        pytest.skip("MDR_REFERENCE_DATA does not name a folder of public data with known answers")
    return Path(folder).resolve()


@pytest.fixture
def describe_once(monkeypatch):
    """Call it before many runs of one cohort and method. Describing the models costs more than a small search."""
    from mdr_plugin.analysis.finishing import Finisher

    described, known = Finisher.described, []

    def remembered(finisher, result):
        if not known or known[0] != result:
            known[:] = result, described(finisher, result)
        return known[1]

    return lambda: monkeypatch.setattr(Finisher, "described", remembered)


def pytest_collection_finish():
    """The modules and the tests last to the end, so the search for garbage can pass them over."""
    gc.freeze()


def pytest_collection_modifyitems(items):
    """An idle worker takes tests from the end of another's queue, and would repeat the runs that these share."""
    items.sort(key=lambda item: item.path.parent.name != "pipeline")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, a skipped test is a fault."""
    report = yield
    if report.skipped and os.environ.get("MDR_REQUIRE_ALL_TESTS"):
        report.outcome, report.longrepr = "failed", f"skipped, but MDR_REQUIRE_ALL_TESTS is set: {report.longrepr}"
    return report
