"""One worker with 10,000 stations, each with five years behind it. Linux only."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from service.stream.delivery import deliver
from service.stream.homes import Home
from service.stream.layout import Layout

from benchmarks.figure import Figure
from benchmarks.stream import drain_us, seconds
from service.engine.network import fill_network
from service.model.settings import Settings
from service.stream import clients, topics
from service.stream.follow import PROGRESS_KEY
from service.stream.job import filling
from simulators.synthetic import network
from tests.support.kafka import Broker, Site
from tests.support.stream import get, is_caught_up

CLIMATES, COPIES, DAYS = 8, 1250, 50


def run() -> Iterator[Figure]:
    table = network(CLIMATES, 5.2, seed=11)
    is_new = table["date"] > table["date"].max() - pd.Timedelta(days=DAYS)
    copies = table[is_new].merge(pd.DataFrame({"copy": range(COPIES)}), how="cross")
    copies["station"] = copies["station"].astype(str) + "." + copies.pop("copy").astype(str)
    with (
        tempfile.TemporaryDirectory() as name,
        Broker(Path(name)) as broker,
        Site(broker, Path(name)) as site,
    ):
        broker.start()
        _plant(site, table[~is_new])
        worker = site.start("serve", "--session-timeout", "120")  # it is paused while they are sent
        restored = worker.wait_for_log(r"restored 10000 stations in ([\d.]+) s")
        yield Figure("restore 10,000 stations", "s", float(restored[1]))
        with clients.admin(site.connection) as admin:
            each_us = drain_us(site, copies.sort_values("date"), lambda: is_caught_up(site, admin))
        yield Figure("serve 10,000 stations, a reading", "µs", each_us)
        yield Figure("scrape 10,000 stations", "s", seconds(lambda: get(worker, "/metrics")))
        peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]
        yield Figure("peak memory with 10,000 stations", "GB", int(peak_kb) * 1024 / 1e9)


def _plant(site: Site, past: pd.DataFrame) -> None:
    """Write the state that serving the past to every copy of each station would have left."""
    job = filling(site.connection, Settings())
    with clients.admin(site.connection) as admin:
        layout = Layout.ensure(admin, site.connection.topic("readings"), job, 6)
    homes = [Home.empty(layout) for _ in range(layout.homes)]
    records = []
    for climate, station, _ in fill_network(past):
        snapshot = station.to_bytes()
        for copy in range(COPIES):
            key = f"{climate}.{copy}".encode()
            number = topics.partition_for(key, layout.homes)
            homes[number].stations[key.decode()] = station
            records.append((job.state_topic, number, key, snapshot, None))
    for number, home in enumerate(homes):
        records.append((job.state_topic, number, PROGRESS_KEY, home.advance({}), None))
    with clients.producer(site.connection) as producer:
        deliver(producer, records)
