"""Each reader and writer, with all its checks, beside pandas merely loading or saving the file."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.figure import DATA, Figure
from service.engine.network import fill_network
from service.files.options import ReadOptions
from service.files.read import read_records
from service.files.write import readable, write_table
from service.record.tables import join_estimates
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


def run() -> Iterator[Figure]:
    large = network(20, 27.4, seed=12).astype({"station": str})
    with tempfile.TemporaryDirectory() as folder:
        for name, (file, save, load) in KINDS.items():
            for rows in (365, XLSX_ROWS if name == "xlsx" else len(large)):
                save(large[:rows], path := Path(folder, file))
                yield reading(name, [path], load)
        for name, (pattern, load) in PUBLISHED.items():
            if paths := sorted(DATA.glob(pattern)):
                yield reading(name, paths, load)

        estimates = join_estimates({name: days for name, _, days in fill_network(large)})
        path, table = Path(folder, "out.csv"), readable(estimates)
        ours = milliseconds(lambda: write_table(readable(estimates), path))
        peer = milliseconds(lambda: table.to_csv(path, index=False, float_format="%.3f"))
        yield Figure(f"write CSV, {len(table):,} days", "ms", ours, "pandas", peer)
