import pytest

from tests.support.pans import record, run


@pytest.fixture(scope="session")
def table():
    return record(years=4)


@pytest.fixture(scope="session")
def clean(table):
    return run(table)
