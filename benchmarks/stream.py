"""`serve` beside Quix Streams, on a local Apache Kafka."""

from __future__ import annotations

import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.figure import Figure
from service.record.messages import encode_readings
from service.stream import clients
from simulators.faults import inject
from simulators.synthetic import network
from tests.support.kafka import Broker, Process, Site, wait_until
from tests.support.stream import ends, is_caught_up, send, stations_of, wait_until_caught_up

HERE = Path(__file__).parent
STATIONS, WARM_UP, BACKLOG, LIVE = 50, 2000, 100_000, 300


def run() -> Iterator[Figure]:
    table = inject(network(STATIONS, 6, seed=11), [])
    backlog, live = table.iloc[: WARM_UP + BACKLOG], table.iloc[WARM_UP + BACKLOG :]
    with tempfile.TemporaryDirectory() as name, Broker(folder := Path(name)) as broker:
        broker.start()
        with Site(broker, folder) as site:
            _serve(site, backlog, workers=1)  # warms the broker's JVM up, for every contender
        with Site(broker, folder) as site:
            ours = _serve(site, backlog, workers=1)
            yield from _latency(site, live.iloc[:LIVE])
            yield from _takeover(site, live.iloc[LIVE:])
        for keeping, readings in [("durable", BACKLOG // 4), ("dict", BACKLOG)]:
            with Site(broker, folder) as site:
                peer = _quix(site, backlog.iloc[: WARM_UP + readings], keeping)
            yield Figure("serve, a reading", "µs", ours, f"Quix Streams and River, {keeping}", peer)
        with Site(broker, folder) as site:
            yield Figure(
                "serve with two workers, a reading", "µs", _serve(site, backlog, workers=2)
            )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def drain_us(site: Site, table: pd.DataFrame, is_done: Callable[[], bool]) -> float:
    """Time per reading for running workers to clear a backlog that built up while they slept."""
    running = [process for process in site.processes if process.poll() is None]
    for process in running:
        process.send_signal(signal.SIGSTOP)
    send(site, table)
    for process in running:
        process.send_signal(signal.SIGCONT)
    return seconds(lambda: wait_until(is_done, "the backlog")) / len(table) * 1e6


def _serve(site: Site, table: pd.DataFrame, workers: int) -> float:
    """Until every reading is committed."""
    send(site, table.iloc[:WARM_UP])
    started = [site.start("serve") for _ in range(workers)]
    wait_until(lambda: all(map(stations_of, started)), "every worker to hold stations")
    wait_until_caught_up(site)
    with clients.admin(site.connection) as admin:
        return drain_us(site, table.iloc[WARM_UP:], lambda: is_caught_up(site, admin))


def _quix(site: Site, table: pd.DataFrame, keeping: str) -> float:
    """Until every estimate is sent, which is before Quix has committed."""
    send(site, table.iloc[:WARM_UP])
    where = site.connection.bootstrap, site.connection.prefix, site.folder / keeping
    command = [sys.executable, HERE / "quix_worker.py", *where, keeping]
    site.processes.append(Process(command, site.folder / "quix.log"))
    with clients.admin(site.connection) as admin:

        def has_sent(count: int) -> bool:
            return sum(ends(site, admin, "estimates").values()) >= count

        wait_until(lambda: has_sent(WARM_UP), "Quix to start")
        return drain_us(site, table.iloc[WARM_UP:], lambda: has_sent(len(table)))


class _Probe:
    """A station's producer, and a consumer of committed estimates."""

    def __init__(self, site: Site) -> None:
        self._topic, servers = site.connection.topic, site.connection.bootstrap
        self._producer = Producer({"bootstrap.servers": servers, "linger.ms": 0})
        self._consumer = Consumer({"bootstrap.servers": servers, "group.id": "probe"})
        self._consumer.assign(
            [TopicPartition(self._topic("estimates"), number, OFFSET_END) for number in range(6)]
        )
        self._consumer.poll(1)

    def round_trip(self, table: pd.DataFrame) -> None:
        """Send readings, and wait for the estimate of each."""
        awaited = {f"{row.station}/{row.date:%F}".encode() for row in table.itertuples()}
        for key, value in encode_readings(table):
            self._producer.produce(self._topic("readings"), value, key)
        self._producer.flush()
        while awaited:
            awaited.discard(self._consumer.poll(120).key())

    def close(self) -> None:
        self._consumer.close()


def _latency(site: Site, table: pd.DataFrame) -> Iterator[Figure]:
    probe, waits_ms = _Probe(site), []
    for row in range(len(table)):
        time.sleep(0.02)
        waits_ms.append(1000 * seconds(lambda row=row: probe.round_trip(table.iloc[[row]])))
    probe.close()
    yield Figure("reading to visible estimate, median", "ms", np.median(waits_ms))
    yield Figure("reading to visible estimate, 99th percentile", "ms", np.percentile(waits_ms, 99))


def _takeover(site: Site, table: pd.DataFrame) -> Iterator[Figure]:
    """From stopping one of two workers until every station has had a further estimate."""
    probe = _Probe(site)
    days = (day for _, day in table.groupby("date"))
    for how in (signal.SIGTERM, signal.SIGKILL):
        leaver = site.start("serve")
        leaver.wait_for_log("Holding partitions")
        probe.round_trip(next(days))
        leaver.send_signal(how)
        took_s = seconds(lambda leaver=leaver: (leaver.wait(), probe.round_trip(next(days))))
        yield Figure(f"takeover after {how.name}", "s", took_s)
    probe.close()
