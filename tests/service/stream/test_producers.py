"""Whoever sends the readings, wherever they land and in whatever order, the result is the same."""

import json
import random
import time
from collections import Counter, defaultdict

import pandas as pd
import pytest
from confluent_kafka import Producer
from kafka import KafkaProducer

from service.record.messages import encode_readings
from service.stream import clients, inputs, partition, topics
from service.stream.connection import StreamError
from service.stream.stored import read_stored
from tests.support.kafka import wait_until
from tests.support.stream import (
    assert_promise,
    counted,
    held,
    history,
    pieces,
    produce,
    published,
    reading,
    running,
    send,
    serve,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka


@pytest.fixture
def table(site):
    send(site, partitions=4)
    return history(8, 1)


def produce_like_java(site, messages):
    producer = KafkaProducer(bootstrap_servers=site.connection.bootstrap)
    for key, value in messages:
        producer.send(site.connection.topic("readings"), value, key)
    producer.close()


def unkeyed(table):
    return [(None, value) for _, value in encode_readings(table)]


def in_transaction(site):
    producer = Producer(
        {"bootstrap.servers": site.connection.bootstrap, "transactional.id": site.connection.prefix}
    )
    producer.init_transactions()
    producer.begin_transaction()
    return producer


def test_two_workers_share_three_kinds_of_producer_and_added_partitions(site, table):
    parts = iter(random.Random(0).sample(pieces(table, 9), 9))
    with running(site) as first, running(site) as second:
        wait_until(lambda: held(first) == held(second) == 2, "the partitions to be shared")
        for count in (5, 7):
            produce(site, encode_readings(next(parts)))
            produce_like_java(site, encode_readings(next(parts)))
            produce(site, unkeyed(next(parts)), **{"sticky.partitioning.linger.ms": 0})
            send(site, next(parts))
            with clients.admin(site.connection) as admin:
                readings = site.connection.topic("readings")
                admin.create_partitions({readings: count})
                admin.wait_for_topics([readings])
        produce(site, encode_readings(next(parts)))
        wait_until_caught_up(site)

    assert_promise(site, table)
    assert counted(first, "messages") + counted(second, "messages") == len(table)
    forwarded = site.records("forwarded")
    assert 0 < len(forwarded) == counted(first, "forwarded") + counted(second, "forwarded")
    assert len(forwarded) < len(table) / 2


def test_of_two_values_the_later_sent_wins_although_the_earlier_was_forwarded(site):
    send(site, partitions=2)
    names, now_ms = ["Mildura", "Darwin", "Cairns", "Woomera"], int(time.time() * 1000)
    producer = Producer({"bootstrap.servers": site.connection.bootstrap})
    with running(site) as first, running(site) as second:
        wait_until(lambda: held(first) == held(second) == 1, "the partitions to be shared")
        for name in names:
            own = topics.partition_for(name.encode(), 2)
            for pan_mm, number, stamp in [(6.0, own, now_ms), (5.0, 1 - own, now_ms - 1000)]:
                key, value = reading(name, date="2020-01-01", pan_mm=pan_mm)
                topic = site.connection.topic("readings")
                producer.produce(topic, value, key, number, timestamp=stamp)
        producer.flush()
        wait_until_caught_up(site)

    assert len(site.records("forwarded")) == len(names)
    assert published(site)[["observed_mm", "replaced_mm"]].to_numpy().tolist() == [[6, 5]] * 4


def test_every_compression_is_read_and_aborted_readings_are_not(site, table):
    *parts, aborted = pieces(table, 5)
    for codec, part in zip(["gzip", "snappy", "lz4", "zstd"], parts, strict=True):
        produce(site, encode_readings(part), **{"compression.type": codec})
    producer = in_transaction(site)
    for key, value in encode_readings(aborted):
        producer.produce(site.connection.topic("readings"), value, key)
    producer.flush()
    producer.abort_transaction()

    serve(site)
    assert_promise(site, table.drop(aborted.index))


def test_an_open_transaction_holds_up_its_own_partition_and_no_other(site, table):
    producer = in_transaction(site)
    producer.produce(site.connection.topic("readings"), b"undecided", b"x", 0)
    producer.flush()
    send(site, table)
    elsewhere = table[[topics.partition_for(name.encode(), 4) > 0 for name in table["station"]]]
    assert 0 < len(elsewhere) < len(table)
    with running(site) as worker:
        wait_until(lambda: counted(worker, "messages") == len(elsewhere), "the other partitions")
        assert_promise(site, elsewhere)
        assert read_stored(site.connection).waiting > len(table) - len(elsewhere)
        producer.abort_transaction()
        wait_until_caught_up(site)
    assert_promise(site, table)


def test_a_newest_first_archive_is_published_about_once(site, monkeypatch):
    monkeypatch.setattr(inputs, "_BATCH_BYTES", 1)  # a batch is then one poll
    table = history(1, 40)
    send(site, table.iloc[::-1])
    serve(site)
    assert_promise(site, table)
    times = Counter(record.key for record in site.records("estimates"))
    assert max(times.values()) == 2  # the first batch's days
    assert times.total() < 1.1 * len(times)


def test_an_archive_that_trickles_in_is_republished_once_it_has_stopped(site, monkeypatch):
    table = history(1, 5)
    send(site, table.iloc[-700:])
    monkeypatch.setattr(partition, "_QUIET_S", 3600)
    monkeypatch.setattr(partition, "_LONGEST_WAIT_S", 3600)
    with running(site) as worker:
        wait_until_caught_up(site)
        for part in pieces(table.iloc[:-700], 5)[::-1]:
            done = counted(worker, "messages") + len(part)
            produce(site, encode_readings(part))
            wait_until(lambda done=done: counted(worker, "messages") >= done, "a commit")
        assert read_stored(site.connection).dirty == ["synthetic-arid-1"]
        monkeypatch.setattr(partition, "_QUIET_S", 0)
        wait_until_caught_up(site)
    assert_promise(site, table)
    assert max(Counter(record.key for record in site.records("estimates")).values()) == 2


def test_a_flood_of_huge_messages_is_taken_a_little_at_a_time(site, monkeypatch):
    monkeypatch.setattr(inputs, "_POLL_RECORDS", 5)
    monkeypatch.setattr(inputs, "_BATCH_BYTES", 1_000_000)
    send(site)
    produce(site, [(b"x", b"0" * 100_000)] * 90, **{"compression.type": "zstd"})
    worker = serve(site)
    assert counted(worker, "messages") == 90
    assert worker.telemetry.registry.get_sample_value("panfill_commit_seconds_count") >= 6


def test_replay_sends_each_stations_days_once_and_in_order(site):
    table = history(3)
    table.to_csv(path := site.folder / "records.csv", index=False)
    site.run("replay", path, "--speed", "1000")
    dates = defaultdict(list)
    for record in site.records("readings"):
        dates[record.key.decode()].append(pd.Timestamp(json.loads(record.value)["date"]))
    assert dates == {name: list(days) for name, days in table.groupby("station")["date"]}


def test_a_station_on_two_partitions_of_the_estimates_is_not_exported_in_part(site):
    send(site, history(1))
    serve(site)
    last = site.records("estimates")[-1]
    produce(site, [(last.key, last.value)], "estimates", (last.partition + 1) % 6)
    with pytest.raises(StreamError, match="on two partitions"):
        published(site)


def test_six_messages_a_century_apart_publish_six_rows(site):
    dates = [f"{year}-01-0{day}" for year in (1926, 2024) for day in (1, 2, 3)]
    send(site, pd.DataFrame({"station": "A", "date": pd.to_datetime(dates), "pan_mm": 4.0}))
    serve(site)
    assert len(site.records("estimates")) == 6
