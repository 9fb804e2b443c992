"""Wherever producers put a station's readings, they are learned in the order they were sent."""

import itertools
import time
from collections import defaultdict

import pytest
from confluent_kafka import Producer
from kafka import KafkaProducer

from service.record.messages import encode_readings
from service.stream import clients, feed, topics
from tests.support.kafka import wait_until
from tests.support.stream import (
    assert_promise,
    history,
    pieces,
    produce,
    send,
    stations_of,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka


@pytest.fixture
def table(site):
    with clients.admin(site.connection) as admin:
        topics.ensure(admin, site.connection.topic("readings"), topics.READINGS, 4)
    return history(12, 4)


def produce_like_java(site, messages):
    producer = KafkaProducer(bootstrap_servers=site.connection.bootstrap)
    for key, value in messages:
        producer.send(site.connection.topic("readings"), value, key)
    producer.close()


def unkeyed(table):
    return [(None, value) for _, value in encode_readings(table)]


def assert_scattered(site):
    partitions = defaultdict(set)
    for record in site.records("readings"):
        partitions[record.value.split(b",")[0]].add(record.partition)
    assert max(map(len, partitions.values())) > 1


def test_confluent_kafka_at_its_defaults(site, table):
    produce(site, encode_readings(table))
    site.run("serve", "--until-idle")
    assert_promise(site, table)


@pytest.mark.parametrize("order", [["date"], ["station", "date"]])
def test_a_backlog_without_keys(site, table, order):
    messages = unkeyed(table.sort_values(order))
    produce(site, messages, **{"sticky.partitioning.linger.ms": 0})
    site.run("serve", "--until-idle")
    assert_scattered(site)
    assert_promise(site, table)


def test_two_workers_on_a_backlog_from_three_kinds_of_producer_and_added_partitions(site, table):
    parts = iter(pieces(table, 9))
    for count in (5, 7):
        produce(site, encode_readings(next(parts)))
        produce_like_java(site, encode_readings(next(parts)))
        produce(site, unkeyed(next(parts)))
        send(site, next(parts))
        with clients.admin(site.connection) as admin:
            admin.create_partitions({site.connection.topic("readings"): count})
    produce(site, encode_readings(next(parts)))

    workers = [site.start("serve"), site.start("serve")]
    wait_until(lambda: all(map(stations_of, workers)), "both workers to hold stations")
    wait_until_caught_up(site)
    assert_scattered(site)
    assert_promise(site, table)


def test_partitions_added_under_a_running_worker(site, table):
    before, after = pieces(table, 2)
    site.start("serve").wait_for_log("Holding partitions")
    produce(site, encode_readings(before))
    with clients.admin(site.connection) as admin:
        readings = site.connection.topic("readings")
        admin.create_partitions({readings: 7})
        wait_until(lambda: len(topics.partitions_of(admin, [readings])) == 7, "the partitions")
    produce(site, encode_readings(after))
    wait_until_caught_up(site)
    assert_scattered(site)
    assert_promise(site, table)


def test_clocks_that_stand_still_or_jump_stall_nothing(site, table):
    producer = Producer({"bootstrap.servers": site.connection.bootstrap})
    now_ms = int(time.time() * 1000)
    stamps = itertools.chain([now_ms + 600_000], itertools.repeat(now_ms))
    for (key, value), stamp in zip(encode_readings(table), stamps, strict=False):
        producer.produce(site.connection.topic("readings"), value, key, timestamp=stamp)
    producer.flush()
    site.run("serve", "--until-idle")
    assert_promise(site, table)


def test_every_compression_is_read_and_aborted_readings_are_not(site, table):
    *parts, aborted = pieces(table, 5)
    for codec, part in zip(["gzip", "snappy", "lz4", "zstd"], parts, strict=True):
        produce(site, encode_readings(part), **{"compression.type": codec})
    producer = Producer(
        {"bootstrap.servers": site.connection.bootstrap, "transactional.id": site.connection.prefix}
    )
    producer.init_transactions()
    producer.begin_transaction()
    for key, value in encode_readings(aborted):
        producer.produce(site.connection.topic("readings"), value, key)
    producer.flush()
    producer.abort_transaction()

    site.run("serve", "--until-idle")
    assert_promise(site, table.drop(aborted.index))


@pytest.mark.usefixtures("table")
def test_a_message_without_a_key_waits_for_one_that_was_sent_before_it(site, monkeypatch):
    monkeypatch.setattr(feed, "_UNKEYED_WAIT_MS", 3_600_000)
    readings, now_ms = site.connection.topic("readings"), int(time.time() * 1000)
    producer = Producer({"bootstrap.servers": site.connection.bootstrap})
    with clients.admin(site.connection) as admin, clients.consumer(site.connection) as consumer:
        merged = feed.Feed(admin, consumer, readings, {}, skip_lost=False)
        producer.produce(readings, b"second", partition=0, timestamp=now_ms - 1)
        producer.flush()
        assert merged.take(100) + merged.take(100) == []
        assert not merged.caught_up

        producer.produce(readings, b"first", partition=1, timestamp=now_ms - 2)
        producer.flush()
        monkeypatch.setattr(feed, "_UNKEYED_WAIT_MS", 0)
        taken = wait_until(lambda: merged.take(100), "both")
        assert {record.value for record in taken} == {b"first", b"second"}


def move_station(site, table):
    """One station's readings, first on partition 0 and then on partition 1."""
    table = table[table["station"] == table["station"].iloc[0]]
    for partition, part in enumerate(pieces(table, 2)):
        produce(site, encode_readings(part), partition=partition)
    return table


def test_a_stray_record_from_the_future_reorders_no_other_station(site, table):
    producer = Producer({"bootstrap.servers": site.connection.bootstrap})
    ahead_ms = int(time.time() * 1000) + 600_000
    producer.produce(site.connection.topic("readings"), b"junk", b"x", 0, timestamp=ahead_ms)
    producer.flush()
    sent = move_station(site, table)
    site.run("serve", "--until-idle")
    assert_promise(site, sent)


def test_another_producers_open_transaction_reorders_no_station(site, table):
    readings = site.connection.topic("readings")
    producer = Producer(
        {"bootstrap.servers": site.connection.bootstrap, "transactional.id": site.connection.prefix}
    )
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(readings, b"undecided", b"x", 0)
    producer.flush()
    sent = move_station(site, table)
    with clients.admin(site.connection) as admin, clients.consumer(site.connection) as consumer:
        merged = feed.Feed(admin, consumer, readings, {}, skip_lost=False)
        assert merged.take(10_000) + merged.take(10_000) == []
        assert not merged.caught_up
    producer.abort_transaction()
    site.run("serve", "--until-idle")
    assert_promise(site, sent)


@pytest.mark.usefixtures("table")
def test_a_flood_of_huge_messages_is_taken_a_little_at_a_time(site, monkeypatch):
    monkeypatch.setattr(feed, "_POLL_RECORDS", 5)
    monkeypatch.setattr(feed, "_QUEUE_BYTES", 1_000_000)
    produce(site, [(b"x", b"0" * 100_000)] * 200, **{"compression.type": "zstd"})
    with clients.admin(site.connection) as admin, clients.consumer(site.connection) as consumer:
        merged = feed.Feed(admin, consumer, site.connection.topic("readings"), {}, skip_lost=False)
        sizes = []
        while not merged.caught_up:
            sizes.append(len(merged.take(10_000)))
    assert sum(sizes) == 200
    assert max(sizes) <= 15
