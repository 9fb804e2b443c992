"""`--database`, beside pandas replacing the same three tables through SQLAlchemy.

Each is given the finished tables of 10 stations of 40 years. pandas's tables have no key.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import sqlalchemy as sql

from benchmarks.figure import Figure
from service.files.database import Database
from service.files.results import days_table, spells_table
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.filled import Filled
from service.network.sums import period_sums
from service.record.tables import records_of
from simulators.synthetic import network
from tests.support import postgres

PEER = "pandas `to_sql`"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(name: str, url: str, stations: list[Filled]) -> Iterator[Figure]:
    def tables(stations: list[Filled]) -> list:
        return [days_table(stations), period_sums(stations), spells_table(stations)]

    def with_pandas() -> None:
        with sql.create_engine(database.url, poolclass=sql.NullPool).begin() as connection:
            for number, table in enumerate(today):
                table.to_sql(f"plain_{number}", connection, if_exists="replace", index=False)

    database = Database(url, postgres.PASSWORD)
    yesterday, today = tables([replace(s, rows=s.rows[:-1]) for s in stations]), tables(stations)
    first, peer = seconds(lambda: database.write(*yesterday)), seconds(with_pandas)
    yield Figure(f"{name}: load {len(today[0]):,} days", "s", first, PEER, peer)
    again = seconds(lambda: database.write(*today))
    yield Figure(f"{name}: the same with a further day", "s", again, PEER, seconds(with_pandas))


def run() -> Iterator[Figure]:
    stations = list(fill_network(records_of(network(10, 40)), Settings(), live=True))
    with tempfile.TemporaryDirectory() as folder:
        yield from measure("SQLite", f"sqlite:///{folder}/pans.db", stations)
    with postgres.running() as new_database:
        yield from measure("PostgreSQL", new_database(), stations)
