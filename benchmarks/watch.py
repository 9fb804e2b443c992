"""`panfill watch` on a folder of 200 stations of 40 years, beside running `panfill fill` again.

They stand in districts of 25, about 50 km apart and with nearly the same weather, so that a new row
also refills those that borrow from its station. Set BENCHMARK_STATIONS for fewer.
"""

from __future__ import annotations

import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.figure import Figure
from simulators.synthetic import network

PANFILL = Path(sys.executable).with_name("panfill")
STATIONS, YEARS = int(os.environ.get("BENCHMARK_STATIONS", "200")), 40
TRIALS, IDLE_S = 3, 15
PEER = "`fill` of the folder again"


def write_folder(folder: Path) -> dict[str, bytes]:
    """A file for each station, without its last row. Returns those rows."""
    last_rows, random = {}, np.random.default_rng(0)
    districts = [own for _, own in network(math.ceil(STATIONS / 25), YEARS).groupby("station")]
    for number in range(STATIONS):
        district, (row, column) = number // 25, divmod(number % 25, 5)
        name, own = f"station-{number:03}", districts[district].copy()
        noise = random.normal(size=(2, len(own)))
        own["pan_mm"] = (own["pan_mm"] * (1 + 0.1 * noise[0])).round(1)
        own["tmax_c"] = (own["tmax_c"] + 0.5 * noise[1]).round(1)
        own["latitude"] += 0.45 * row
        own = own.assign(
            station=name, date=own["date"].dt.date, longitude=10 * district + column / 2
        )
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.Table.from_pandas(own, preserve_index=False), text)
        *rows, last_rows[name] = text.getvalue().to_pybytes().splitlines(keepends=True)
        (folder / f"{name}.csv").write_bytes(b"".join(rows))
    return last_rows


def seconds_until(condition: Callable[[], object], started_s: float) -> float:
    while not condition():
        time.sleep(0.05)
    return time.perf_counter() - started_s


def run() -> Iterator[Figure]:
    def get(path: str) -> str:
        try:
            with urllib.request.urlopen(url + path) as response:
                return response.read().decode()
        except urllib.error.HTTPError:
            return ""

    def metric(name: str) -> float:
        return float(re.findall(rf"^{name} (.+)", get("/metrics"), re.MULTILINE)[0])

    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "records")).mkdir()
        last_rows, output = write_folder(folder), Path(scratch, "filled.csv")
        fill = [PANFILL, "fill", "-o", Path(scratch, "again.csv")]
        few = sorted(folder.iterdir())[:2]  # so that compiling is not timed
        subprocess.run([*fill, *few], check=True, stdout=subprocess.DEVNULL)
        started_s = time.perf_counter()
        subprocess.run([*fill, folder], check=True, stdout=subprocess.DEVNULL)
        fill_s, started_s = time.perf_counter() - started_s, time.perf_counter()

        command = [PANFILL, "watch", folder, "--port=0", "-o", output]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, **pipes) as watch:
            try:
                url = re.findall(r"http://\S+", watch.stdout.readline())[0]
                size = f"{STATIONS} stations of {YEARS} years"
                start_s = seconds_until(output.exists, started_s)
                yield Figure(f"watch: start on {size}, and write `-o`", "s", start_s, PEER, fill_s)

                page_s, file_s = [], []
                for name in list(last_rows)[12 :: STATIONS // TRIALS][:TRIALS]:
                    written_ns, started_s = output.stat().st_mtime_ns, time.perf_counter()
                    with (folder / f"{name}.csv").open("ab") as file:
                        file.write(last_rows[name])
                    api = f"/api/days?station={name}&from=2024-12-31"
                    page_s += [seconds_until(lambda api=api: "2024-12-31," in get(api), started_s)]
                    is_new = lambda old=written_ns: output.stat().st_mtime_ns != old  # noqa: E731
                    file_s += [seconds_until(is_new, started_s)]
                yield Figure("watch: a new row, until it is served", "s", max(page_s), PEER, fill_s)
                written_s = statistics.median(file_s)
                yield Figure("watch: a new row, until it is in `-o`", "s", written_s, PEER, fill_s)

                cpu_s = metric("process_cpu_seconds_total")
                time.sleep(IDLE_S)
                share = (metric("process_cpu_seconds_total") - cpu_s) / IDLE_S
                yield Figure("watch: idle, with a scrape every 15 s", "% of a core", 100 * share)
                yield Figure("watch: memory", "GB", metric("process_resident_memory_bytes") / 1e9)
            finally:
                watch.kill()
