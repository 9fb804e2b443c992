"""Each reader and writer, with all its checks, beside pandas merely loading or saving the file."""

from __future__ import annotations

import csv
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import time as clock_time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figure import DATA, Figure
from service.files.options import Layout, ReadOptions
from service.files.read import read_records
from service.files.results import days_table
from service.files.write import write_table
from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.tables import records_of
from simulators.synthetic import network

XLSX_ROWS = 20_000  # writing the workbook takes longer than all the rest

EUROPEAN = {"sep": ";", "decimal": ","}
DAY_FIRST = {"date_format": "%d/%m/%Y"}
# A file's name, then how pandas writes it and reads it.
KINDS: dict[str, tuple[str, Callable[..., object], Callable[..., object]]] = {
    "CSV": (
        "a.csv",
        partial(pd.DataFrame.to_csv, index=False),
        partial(pd.read_csv, parse_dates=["date"]),
    ),
    "gzipped CSV": (
        "a.csv.gz",
        partial(
            pd.DataFrame.to_csv, index=False, compression={"method": "gzip", "compresslevel": 1}
        ),
        partial(pd.read_csv, parse_dates=["date"]),
    ),
    "CSV with decimal commas, day first": (
        "b.csv",
        partial(pd.DataFrame.to_csv, index=False, **EUROPEAN, **DAY_FIRST),
        partial(pd.read_csv, parse_dates=["date"], **EUROPEAN, **DAY_FIRST),
    ),
    "CSV with a footer": (
        "c.csv",
        lambda table, path: path.write_text(table.to_csv(index=False) + "End of record\n"),
        partial(pd.read_csv, parse_dates=["date"]),
    ),
    "Parquet": ("a.parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    "JSON Lines": (
        "a.jsonl",
        partial(pd.DataFrame.to_json, orient="records", lines=True, date_format="iso"),
        partial(pd.read_json, lines=True),
    ),
    "xlsx": ("a.xlsx", partial(pd.DataFrame.to_excel, index=False), pd.read_excel),
}
DLY_WIDTHS = [11, 4, 2, 4, *[5, 1, 1, 1] * 31]
PUBLISHED: dict[str, tuple[str, Callable[..., object]]] = {
    "Daily Weather Observations": (
        "native/bom/*.csv",
        partial(pd.read_csv, skiprows=5, encoding="latin-1"),
    ),
    "weatherAUS": ("australia/weatherAUS.csv", partial(pd.read_csv, parse_dates=["Date"])),
    "GHCN `.dly`": ("native/ghcn/*.dly", partial(pd.read_fwf, widths=DLY_WIDTHS, header=None)),
}


def milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return 1000 * min(once() for _ in range(2))


def reading(name: str, paths: list[Path], load: Callable[..., object]) -> Figure:
    ours = partial(read_records, paths, ReadOptions(trust_units=True))
    work = f"read {name}, {len(ours().table):,} days"
    peer = milliseconds(lambda: [load(path) for path in paths])
    return Figure(work, "ms", milliseconds(ours), "pandas, unchecked", peer)


def write_toa5(path: Path, days: int) -> None:
    """A logger's file of ten-minute rows."""
    times = pd.date_range("2010-01-01 00:10", periods=144 * days, freq="10min")
    rng, count = np.random.default_rng(0), len(times)
    sun = -np.cos(2 * np.pi * np.arange(count) / 144)
    columns = {
        "RECORD": np.arange(count),
        "AirTC_Avg": (20 + 8 * sun + rng.normal(0, 1, count)).round(2),
        "RH": (60 - 20 * sun + rng.normal(0, 3, count)).round(1),
        "WS_ms_Avg": rng.gamma(4, 0.6, count).round(3),
        "SlrW_Avg": (700 * sun.clip(0) * rng.uniform(0.5, 1, count)).round(1),
        "Rain_mm_Tot": 0.2 * (rng.random(count) < 0.02),
    }
    head = [
        '"TOA5","Mill Flat","CR1000X","1","Std","CPU:a.CR1X","2","Min10"',
        ",".join(f'"{name}"' for name in ("TIMESTAMP", *columns)),
        '"TS","RN","Deg C","%","meters/second","W/m^2","mm"',
        '"","","Avg","Smp","Avg","Avg","Tot"',
    ]
    rows = pd.DataFrame(columns, times.astype(str)).to_csv(
        header=False, quoting=csv.QUOTE_NONNUMERIC
    )
    path.write_text("\n".join([*head, rows]), newline="\r\n")


def resample_toa5(path: Path) -> pd.DataFrame:
    """What a user would write: `read_csv`, `resample`, and no value for a day under 90 % full."""
    rows = pd.read_csv(
        path, skiprows=[0, 2, 3], index_col=0, parse_dates=True, na_values=["NAN", -7999]
    )
    days = rows.resample("24h", offset="9h", closed="right")
    spread = ["max", "min", "mean"]
    table = days.agg(
        {"AirTC_Avg": spread, "RH": spread}
        | {"WS_ms_Avg": ["mean"], "SlrW_Avg": ["mean"], "Rain_mm_Tot": ["sum"]}
    )
    enough = days.count() >= 0.9 * 144
    return table.where(enough[table.columns.get_level_values(0)].to_numpy()).dropna(how="all")


def logged(path: Path, days: int) -> Figure:
    write_toa5(path, days)
    ours = partial(read_records, [path], ReadOptions(Layout(day_ends=clock_time(9))))
    table, theirs = ours().table, resample_toa5(path)
    np.testing.assert_allclose(table.tmean_c, theirs["AirTC_Avg", "mean"], atol=1e-5)
    work = f"make days of {144 * days:,} ten-minute TOA5 rows"
    peer = milliseconds(partial(resample_toa5, path))
    return Figure(work, "ms", milliseconds(ours), "pandas read_csv and resample", peer)


def run() -> Iterator[Figure]:
    large = network(20, 27.4, seed=12).astype({"station": str})
    with tempfile.TemporaryDirectory() as folder:
        for name, (file, save, load) in KINDS.items():
            for rows in (365, XLSX_ROWS if name == "xlsx" else len(large)):
                save(large[:rows], path := Path(folder, file))
                yield reading(name, [path], load)
        for days in (30, 3653):
            yield logged(Path(folder, "logger.dat"), days)
        for name, (pattern, load) in PUBLISHED.items():
            if paths := sorted(DATA.glob(pattern)):
                yield reading(name, paths, load)

        table = days_table(fill_network(records_of(large), Settings(), live=True))
        path = Path(folder, "out.csv")
        ours = milliseconds(lambda: write_table(table, path))
        peer = milliseconds(lambda: table.to_csv(path, index=False, float_format="%.3f"))
        yield Figure(f"write CSV, {len(table):,} days", "ms", ours, "pandas", peer)
