"""What every test shares: the real records, seeded Hypothesis, and the rule about skips."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))

pytest_plugins: list[str] = [
    "tests.support.records",
    "tests.support.browser",
    "tests.support.folder",
    "tests.support.kafka",
    "tests.support.postgres",
    "tests.support.prometheus",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real records, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"no real records in {DATA}: set PANFILL_DATA")
    return DATA


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
