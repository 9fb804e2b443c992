"""`panfill compare` as a whole command, and the live comparators per reading."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import DATA, Figure
from service.compare.lineup import Lineup
from service.compare.live import Comparison
from service.model.settings import Settings
from service.record.tables import split_stations
from simulators.synthetic import network

PANFILL = Path(sys.executable).with_name("panfill")


def run() -> Iterator[Figure]:
    [(station, readings)] = split_stations(network(stations=1, years=6))
    Comparison(station, Lineup(("linear",)), Settings()).process(readings)  # loads compiled code
    for names in ("persistence", "anfis,lmann,linear,penman-monteith-fitted"):
        comparison = Comparison(station, Lineup.parse(names), Settings())
        started = time.process_time()
        comparison.process(readings)
        each_ms = 1e3 * (time.process_time() - started) / len(readings.days)
        yield Figure(f"Live comparison of {names}, refits included", "ms CPU a reading", each_ms)

    with tempfile.TemporaryDirectory() as folder:
        for years in (3, 30):
            record = Path(folder, f"{years}.csv")
            network(stations=1, years=years).to_csv(record, index=False)
            yield Figure(f"compare, a station's {years} years of days", "s", _seconds(record))
        if DATA.is_dir():
            turkey = DATA / "turkey" / "monthly.csv"
            yield Figure("compare, 701 months at 3 stations", "s", _seconds(turkey))
            with_report = _seconds(turkey, "--report", Path(folder, "report.html"))
            yield Figure("the same with --report", "s", with_report)


def _seconds(*arguments: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([PANFILL, "compare", *arguments], check=True, capture_output=True)
    return time.perf_counter() - started
