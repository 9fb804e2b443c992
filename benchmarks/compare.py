"""`panfill compare` beside a plain script, and the live comparators for each reading."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.figure import DATA, Figure
from service.compare.lineup import Lineup
from service.compare.live import Comparison
from service.model.settings import Settings
from service.record.tables import records_of
from simulators.synthetic import network

PANFILL = Path(sys.executable).with_name("panfill")
SCRIPT = Path(__file__).with_name("plain_compare.py")
PEER = "scikit-learn, River and anfis-toolbox"
FIVE = ("library-denfis", "lmann", "ls-svr", "boosting", "linear")


def run() -> Iterator[Figure]:
    yield from _live()
    if not DATA.is_dir():
        return
    with tempfile.TemporaryDirectory() as folder:
        days = Path(folder, "days.csv")
        pd.read_csv(DATA / "india" / "daily.csv", nrows=3652).to_csv(days, index=False)
        months = DATA / "turkey" / "monthly.csv"
        _seconds(PANFILL, "compare", days, "--models", "linear")  # compiles, if nothing has yet
        for work, record, models in (
            ("701 months at 3 stations, five models and ANFIS", months, (*FIVE, "anfis")),
            ("701 months at 3 stations, five models", months, FIVE),
            ("a station's 10 years of days, five models", days, FIVE),
        ):
            ours = _seconds(PANFILL, "compare", record, "--models", ",".join(models))
            peer = _seconds(sys.executable, SCRIPT, record, *models)
            yield Figure(f"`compare`, {work}", "s", ours, PEER, peer)


def _live() -> Iterator[Figure]:
    lineup, table = Lineup.parse("lmann,linear,penman-monteith-fitted"), network(1, 40)
    for years in (1, 40):
        growing = [records_of(table.head(365 * years - back)) for back in range(10, -1, -1)]
        [station] = growing[0]
        comparison = Comparison(station, lineup, Settings())
        comparison.update(growing[0][station])
        started = time.process_time()
        for records in growing[1:]:
            comparison.update(records[station])
        each_ms = 1e3 * (time.process_time() - started) / 10
        yield Figure(f"`--compare`, three models, a new day in year {years}", "ms CPU", each_ms)


def _seconds(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started
