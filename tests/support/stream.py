"""The promise that `export` equals `fill`, and ways to watch workers keep it."""

import urllib.error
import urllib.request
from collections import defaultdict
from itertools import zip_longest

import numpy as np
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from service.engine.history import History
from service.engine.network import fill_network
from service.files.write import estimates_csv
from service.model.settings import Settings
from service.record.tables import join_estimates
from service.stream import clients, topics
from service.stream.follow import read_estimates
from service.stream.send import send_readings
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.kafka import PATIENCE_S, wait_until

ALL_HOMES = r"Holding partitions \[0, 1, 2, 3, 4, 5\]"


def history(stations=12, years=1):
    """Readings in date order. Weekend totals make the engine revise what it has published."""
    return inject(network(stations, years), [parse_fault("weekends")])


def pieces(table, count):
    return [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), count)]


def send(site, *tables, partitions=6):
    list(send_readings(site.connection, tables, partitions))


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


def filled(table, settings=None):
    stations = fill_network(table, settings or Settings())
    return estimates_csv(join_estimates({name: rows for name, _, rows in stations}))


def exported(site):
    histories = defaultdict(History)
    for batch in read_estimates(site.connection):
        for station, rows in batch.items():
            histories[station].add(rows)
    return estimates_csv(join_estimates({s: histories[s].days() for s in sorted(histories)}))


def assert_promise(site, table, settings=None):
    lines = zip_longest(exported(site).split(b"\n"), filled(table, settings).split(b"\n"))
    for live, fill in lines:
        assert live == fill, f"export has {live} where fill has {fill}"


def ends(site, admin, name, *, settled=False):
    partitions = topics.partitions_of(admin, [site.connection.topic(name)])
    return topics.ends_of(admin, partitions, settled=settled)


def is_caught_up(site, admin):
    """Whether the group's offsets, as any lag monitor sees them, are at the end of the readings."""
    group = site.connection.prefix
    done = {p: at.offset for p, at in admin.list_group_offsets(group)[group].items()}
    return all(done.get(p, 0) == end for p, end in ends(site, admin, "readings").items())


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
