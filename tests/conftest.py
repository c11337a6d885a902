import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")
REFERENCE_OUTCOMES = set()


class Reference:
    """Outside data with published answers, which the project may not redistribute."""

    def __init__(self, folder):
        self.folder = folder
        self.expected = json.loads((folder / "expected.json").read_text())

    def table(self, name):
        return np.genfromtxt(
            self.folder / name, delimiter=",", names=True, dtype=None, encoding="utf-8"
        )

    def case(self, name):
        """The case's data, and its published figures as text."""
        entry = self.expected[name]
        return self.table(entry["file"]), entry.get("published")


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("FITLINE_REFERENCE_DATA")
    if not folder:
        pytest.skip("FITLINE_REFERENCE_DATA does not name the folder of reference data")
    return Reference(Path(folder))


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in ("dask", "docs", "holders", "numba", "plot"):
            item.add_marker(pytest.mark.interop)


def pytest_addoption(parser):
    parser.addoption(
        "--require-reference",
        action="store_true",
        help="fail unless tests of the reference data run, and none is skipped",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    report.uses_reference = (
        "reference" in item.fixturenames
    )  # a worker sends this to the controller
    return report


def pytest_runtest_logreport(report):
    if getattr(report, "uses_reference", False) and (report.skipped or report.when == "call"):
        REFERENCE_OUTCOMES.add(report.outcome)


def pytest_sessionfinish(session):
    is_worker = hasattr(session.config, "workerinput")
    required = session.config.getoption("require_reference") and not is_worker
    if required and {"passed"} != REFERENCE_OUTCOMES:
        print("\nFAILED: the tests of the reference data did not all run and pass")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def lidar(reference):
    pytest.importorskip("lazrs")
    import laspy

    return laspy.read(reference.folder / "lidar" / "ahn4_powerline.laz")
