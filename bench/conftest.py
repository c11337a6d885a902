"""Prints one table of time, ratio and error, and on request writes it into the docs."""

from collections import defaultdict

import pytest

import report

RACES = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption(
        "--publish", action="store_true", help="rewrite docs/benchmarks.md and its chart"
    )


@pytest.fixture(autouse=True)
def record(benchmark):
    yield
    if benchmark.stats:
        RACES[benchmark.group].append(
            {"time": benchmark.stats.stats.median, **benchmark.extra_info}
        )


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.write_line(report.text_table(RACES))
    if config.getoption("publish"):
        report.publish(RACES)
