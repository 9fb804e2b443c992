"""The promise that `export` equals `fill`, and ways to watch workers keep it."""

import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event, Timer

import numpy as np
import pandas as pd
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.messages import encode_readings
from service.record.tables import join_estimates, records_of
from service.stream import clients, topics
from service.stream.filling import filling
from service.stream.processing import DIRTY
from service.stream.send import Sender
from service.stream.stored import read_live, read_stored
from service.stream.telemetry import Telemetry
from service.stream.worker import Worker
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.kafka import PATIENCE_S, wait_until

ALL_PARTITIONS = r"Holding partitions \[0, 1, 2, 3, 4, 5\]"


def history(stations=12, years=1):
    """Readings in date order. Weekend totals make the model revise what it has published."""
    return inject(network(stations, years), [parse_fault("weekends")])


def pieces(table, count):
    return [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), count)]


def send(site, *tables, partitions=6):
    with closing(Sender(site.connection, partitions)) as sender:
        for table in tables:
            sender.send(encode_readings(table))


def worker_for(site, job=None, settings=None, **options):
    job = job or filling(site.connection, settings or Settings())
    return Worker(site.connection, job, Telemetry(), Event(), 6, 30, **options)


def serve(site, job=None, settings=None, **options):
    """`panfill serve --until-idle` in this process, which spares the time to start another."""
    worker = worker_for(site, job, settings, until_idle=True, **options)
    (patience := Timer(PATIENCE_S, worker.stop.set)).start()
    try:
        worker.run()
    finally:
        patience.cancel()
    assert worker.caught_up
    return worker


@contextmanager
def running(site, job=None):
    """A worker on a thread of this process."""
    worker = worker_for(site, job)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(worker.run)
        try:
            yield worker
        finally:
            worker.stop.set()
            outcome.result()


def reading(station, **fields):
    return station.encode(), json.dumps({"station": station} | fields).encode()


def held(worker):
    return worker.telemetry.registry.get_sample_value("panfill_partitions")


def counted(worker, name):
    return worker.telemetry.registry.get_sample_value(f"panfill_{name}_total")


def produce(site, messages, topic="readings", partition=-1, **settings):
    """Send keys and values with confluent-kafka, at its defaults unless told."""
    producer = Producer({"bootstrap.servers": site.connection.bootstrap, **settings})
    failures = []
    for key, value in messages:
        producer.produce(
            site.connection.topic(topic),
            value,
            key,
            partition,
            on_delivery=lambda error, _: error and failures.append(error),
        )
    assert (producer.flush(PATIENCE_S), failures) == (0, [])


def published(site):
    """The estimates topic, folded into a table."""
    stations = read_stored(site.connection).records
    return join_estimates(read_live(site.connection, stations, lambda _: None))


def live_series(records, settings=None, through=None):
    stations = fill_network(records, settings or Settings(), live=True, through=through)
    return join_estimates({station.name: station.rows for station in stations})


def assert_promise(site, table, settings=None):
    """The stored records are the table's, and the estimates topic holds their live series."""
    records, stored = records_of(table), read_stored(site.connection)
    assert (stored.settings, stored.dirty) == (settings or Settings(), [])
    assert stored.records == records
    pd.testing.assert_frame_equal(published(site), live_series(records, settings), check_exact=True)


def fill_file(site, *arguments):
    """What `panfill fill` writes."""
    site.run("fill", *arguments, "-o", site.folder / "fill.csv")
    return (site.folder / "fill.csv").read_bytes()


def ends(site, admin, name, *, settled=False):
    partitions = topics.partitions_of(admin, [site.connection.topic(name)])
    return topics.ends_of(admin, partitions, settled=settled) if partitions else {}


def is_caught_up(site, admin):
    """Whether the group's offsets, as any lag monitor sees them, are at the end of its inputs."""
    group = site.connection.prefix
    for name in ("readings", "forwarded"):
        last = ends(site, admin, name)
        done = admin.list_group_offsets(group)[group]
        if not last or any(p not in done or done[p].offset < end for p, end in last.items()):
            return False
    return all(offset.metadata != DIRTY for offset in done.values())


def is_in_transaction(site, admin):
    return ends(site, admin, "estimates") != ends(site, admin, "estimates", settled=True)


def wait_until_caught_up(site):
    def wait(admin):
        wait_until(lambda: is_caught_up(site, admin), "the workers to catch up")

    clients.ask(site.connection, wait)


def wait_for_transaction(site, admin):
    """Until a worker is part way through publishing, or else has finished."""
    wait_until(lambda: is_in_transaction(site, admin) or is_caught_up(site, admin), "a transaction")


def address(worker):
    return worker.wait_for_log(r"http://([\d.:]+)")[1]


def get(worker, path):
    """The status and the text of one of a worker's pages."""
    assert worker.poll() is None, f"it has ended:\n{worker.log}"
    try:
        response = urllib.request.urlopen(f"http://{address(worker)}{path}", timeout=PATIENCE_S)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def samples(worker, prefix):
    families = text_string_to_metric_families(get(worker, "/metrics")[1])
    return [s for family in families for s in family.samples if s.name.startswith(prefix)]


def stations_of(worker):
    return {sample.labels["station"] for sample in samples(worker, "panfill_station_")}
