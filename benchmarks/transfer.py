"""`replay` and `export`, as whole commands on real records, beside plain scripts."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.figure import DATA, Figure
from benchmarks.stream import seconds
from tests.support.kafka import Broker, Site
from tests.support.stream import send

PLAIN = "pandas and confluent-kafka"
COPIES = 4  # of the Australian stations, for the largest size


def run() -> Iterator[Figure]:
    real = pd.read_csv(DATA / "australia" / "daily.csv")
    copies = [real.assign(station=real["station"] + f" {copy}") for copy in range(COPIES)]
    with tempfile.TemporaryDirectory() as name, Broker(folder := Path(name)) as broker:
        broker.start()
        list(_transfer(broker, folder, real.head(20_000)))  # warms the broker and the caches up
        for table in (real.head(365), real, pd.concat(copies)):
            yield from _transfer(broker, folder, table)


def _transfer(broker: Broker, folder: Path, table: pd.DataFrame) -> Iterator[Figure]:
    table.to_csv(path := folder / "records.csv", index=False)
    size = f"{len(table):,} days"
    with Site(broker, folder) as site, Site(broker, folder) as other:
        send(site)  # creates the topic
        send(other)
        ours = seconds(lambda: site.run("replay", path))
        yield Figure(f"replay, {size}", "s", ours, PLAIN, _plain(other, "replay", "readings", path))
        site.run("serve", "--until-idle")
        peer = _plain(site, "export", "estimates", folder / "plain.csv")
        yield Figure(f"export, {size}", "s", seconds(site.export), PLAIN, peer)
        live = seconds(lambda: site.export("--live"))
        yield Figure(f"export --live, {size}", "s", live, PLAIN, peer)


def _plain(site: Site, command: str, topic: str, path: Path) -> float:
    where = site.connection.bootstrap, site.connection.topic(topic), path
    script = [sys.executable, Path(__file__).with_name("plain_kafka.py"), command, *where]
    return seconds(lambda: subprocess.run(script, check=True))
