"""One worker with 1,000 stations of 40 years, and with 10,000 of five. Linux only."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.figure import Figure
from benchmarks.stream import drain_us, seconds
from service.model.settings import Settings
from service.record.messages import encode_readings, parse_message
from service.stream import clients, topics
from service.stream.filling import filling
from service.stream.partition import HeldStation
from service.stream.processing import today
from service.stream.restore import Restorer
from service.stream.state import PROGRESS_KEY, Progress, state_key
from simulators.synthetic import network
from tests.support.kafka import Broker, Site
from tests.support.stream import get, is_caught_up

CLIMATES, PARTITIONS, NEW_READINGS = 8, 6, 100_000


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        broker.start()
        for stations, years in [(1000, 40), (10_000, 5)]:
            with Site(broker, Path(name)) as site:
                yield from _measure(site, stations, years)


def _measure(site: Site, stations: int, years: int) -> Iterator[Figure]:
    table, copies = network(CLIMATES, years, seed=11), stations // CLIMATES
    is_new = table["date"] > table["date"].max() - pd.Timedelta(days=NEW_READINGS // stations)
    new = table[is_new].merge(pd.DataFrame({"copy": range(copies)}), how="cross")
    new["station"] = new["station"].astype(str) + "." + new.pop("copy").astype(str)
    _plant(site, table[~is_new], copies)

    size = f"{stations:,} stations of {years} years"
    worker = site.start("serve", "--session-timeout", "120")  # it is paused while they are sent
    restored = worker.wait_for_log(rf"restored {stations} stations in ([\d.]+) s")
    yield Figure(f"restore {size}", "s", float(restored[1]))
    with clients.admin(site.connection) as admin:
        each_us = drain_us(site, new.sort_values("date"), lambda: is_caught_up(site, admin))
    yield Figure(f"serve {size}, a reading", "µs", each_us)
    yield Figure(f"scrape {size}", "s", seconds(lambda: get(worker, "/metrics")))
    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]
    yield Figure(f"peak memory with {size}", "GB", int(peak_kb) * 1024 / 1e9)


def _plant(site: Site, past: pd.DataFrame, copies: int) -> None:
    """Write the state that serving the past to every copy of each station would have left."""
    job, counts = filling(site.connection, Settings()), Counter[int]()
    with clients.admin(site.connection) as admin, clients.producer(site.connection) as producer:
        found = job.ensure_topics(admin, site.connection, PARTITIONS)
        revision = Restorer(site.connection, admin, job, found, False, False).revision
        for climate, table in past.groupby("station", observed=True):
            station, values = HeldStation(climate, job), (v for _, v in encode_readings(table))
            station.record.add(
                [(parse_message(v), (10**12 + n * 86_400_123, 0, n)) for n, v in enumerate(values)]
            )
            station.pack()
            station.publish(revision, today())
            parts, records = station.unsaved_parts(), []
            for name in (f"{climate}.{copy}" for copy in range(copies)):
                number = topics.partition_for(name.encode(), PARTITIONS)
                counts[number] += 1
                records += [
                    (found.state.name, data, state_key(name, part), None, number)
                    for part, data in parts.items()
                ]
            clients.deliver(producer, records)
        for number, count in counts.items():
            progress = Progress(settings=job.settings, partitions=PARTITIONS, stations=count)
            record = found.state.name, progress.to_bytes(), PROGRESS_KEY, None, number
            clients.deliver(producer, [record])
