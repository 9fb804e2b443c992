"""`panfill fill` and `validate` as whole commands, from start-up to the written file.

The records are the real Australian ones with their `x_` columns. The large input has four copies
of them, each a quarter of the way round the world, so that no copy is another's neighbour.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.figure import DATA, Figure

PANFILL = Path(sys.executable).with_name("panfill")
RIVER = "pandas and River", (sys.executable, Path(__file__).with_name("plain_fill.py"))
BOOSTED = sys.executable, Path(__file__).with_name("boosted_fill.py")

# A child's peak memory starts from its parent's, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def measure(*command: object, **variables: str) -> Cost:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)],
        check=True,
        capture_output=True,
        env=os.environ | variables,
    )
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, int(done.stdout) * unit / 1e9)


def best_seconds(*command: object) -> float:
    return min(measure(*command).seconds for _ in range(2))  # the first may compile


def write_copies(folder: Path, n_copies: int, n_rows: int | None = None) -> int:
    """Write `in.csv` and `stations.csv`, and return how many days they have."""
    days = pd.read_csv(DATA / "australia" / "daily.csv", dtype=str)
    days = days[days["pan_mm"].notna().groupby(days["station"]).cummax()] if n_rows else days
    sites = pd.read_csv(DATA / "australia" / "stations.csv")
    copies = range(n_copies)
    days = pd.concat(days[:n_rows].assign(station=days["station"] + f" {n}") for n in copies)
    sites = pd.concat(
        sites.assign(station=sites["station"] + f" {n}", longitude=sites["longitude"] - 90 * n)
        for n in copies
    )
    days.to_csv(folder / "in.csv", index=False)
    sites.to_csv(folder / "stations.csv", index=False)
    return len(days)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, result = folder / "in.csv", folder / "out.csv"
        files = source, "--stations", folder / "stations.csv", "-o", result
        fill, (river, plain_fill) = (PANFILL, "fill", *files), RIVER
        yield Figure("`--help`", "s", best_seconds(PANFILL, "--help"))

        write_copies(folder, 1, 365)
        theirs = best_seconds(*plain_fill, source, result)
        first = measure(*fill, NUMBA_CACHE_DIR=str(folder / "nothing-compiled")).seconds
        yield Figure("the first `fill` after installing, one year", "s", first, river, theirs)

        n_days = write_copies(folder, 1)
        ours = best_seconds(PANFILL, "validate", *files)
        peer = measure(*BOOSTED, "validate", source, result).seconds
        yield Figure(f"`validate`, {n_days:,} days", "s", ours, "pandas and LightGBM", peer)

        write_copies(folder, 1, 365)
        yield Figure("a later `fill`, one year", "s", best_seconds(*fill), river, theirs)

        n_days = write_copies(folder, 4)
        ours, peer = best_seconds(*fill, "--live"), measure(*plain_fill, source, result).seconds
        yield Figure(f"`fill --live`, {n_days:,} days", "s", ours, river, peer)
        cost, peer = measure(*fill), measure(*BOOSTED, "fill", source, result).seconds
        yield Figure(f"`fill`, {n_days:,} days", "s", cost.seconds, "LightGBM, five folds", peer)
        yield Figure("the same, peak memory", "GB", cost.gigabytes)
