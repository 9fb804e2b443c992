"""State on the state topic: restoring it, refusing it, backfilling and rebuilding."""

import signal
import zlib

import pytest
from kafka import TopicPartition

from service.model.settings import Settings
from service.stream import clients, topics
from service.stream.follow import PROGRESS_KEY
from tests.support.kafka import Site, wait_until
from tests.support.stream import (
    assert_promise,
    exported,
    history,
    pieces,
    produce,
    samples,
    send,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka

TO_THE_END = ("serve", "--until-idle")


def test_a_restart_restores_the_metrics_and_reads_only_what_is_new(site):
    table = history()
    old, new = pieces(table, 2)
    send(site, old)
    first = site.start("serve")
    wait_until(lambda: samples(first, "panfill_messages_total")[0].value == len(old), "metrics")
    before = sorted(map(repr, samples(first, "panfill_station_")))
    first.stop(signal.SIGTERM)

    second = site.start("serve")
    second.wait_for_log("restored 12 stations")
    assert sorted(map(repr, samples(second, "panfill_station_"))) == before
    send(site, new)
    wait_until(lambda: samples(second, "panfill_messages_total")[0].value >= len(new), "metrics")
    second.stop(signal.SIGTERM)

    assert f"Stopped after {len(new)} messages" in second.log
    assert_promise(site, table)


def test_compacted_topics_restore_and_export_the_same(site):
    table = history(12, 2)
    first, second, third, last = pieces(table, 4)
    worker = site.start("serve")
    for piece in (first, second):
        send(site, piece)
        wait_until_caught_up(site)

    superseded = {}
    for name in ("state", "estimates"):
        records = site.records(name)
        latest = {(r.partition, r.key): r.offset for r in records}
        superseded[name] = {
            (r.partition, r.offset) for r in records if r.offset < latest[r.partition, r.key]
        }
        assert superseded[name]
        site.configure(name, {"segment.ms": "1", "min.cleanable.dirty.ratio": "0"})

    def is_compacted(name):
        return not superseded[name] & {(r.partition, r.offset) for r in site.records(name)}

    for piece in pieces(third, 3):  # a write is what closes a segment
        send(site, piece)
        wait_until_caught_up(site)
    worker.stop(signal.SIGTERM)
    wait_until(lambda: all(map(is_compacted, superseded)), "the log cleaner")
    send(site, last)
    assert f"Stopped after {len(last)} messages" in site.run(*TO_THE_END)
    assert_promise(site, table)


def test_replaying_the_same_history_again_changes_nothing(site):
    table = history()
    send(site, table, table)
    assert f"Stopped after {2 * len(table)} messages" in site.run(*TO_THE_END)
    assert_promise(site, table)


def test_backfilling_decades_and_going_on_live(site):
    table = history(2, 30)
    archive, live = table.iloc[:-10], table.iloc[-10:]
    send(site, archive)
    site.start("serve")
    for reading in pieces(live, len(live)):
        wait_until_caught_up(site)
        send(site, reading)
    wait_until_caught_up(site)
    assert_promise(site, table)


def test_other_settings_are_refused_and_a_new_prefix_rebuilds(site, broker, tmp_path):
    table = history()
    send(site, table)
    site.run(*TO_THE_END)
    before = exported(site)
    refusal = site.run(*TO_THE_END, "--max-rules", "1", fails=True)
    assert "settings" in refusal
    assert "new --prefix" in refusal

    corrected = table.assign(pan_mm=table["pan_mm"] * 0.9)
    with Site(broker, tmp_path) as rebuilt:
        send(rebuilt, corrected)
        rebuilt.run(*TO_THE_END, "--max-rules", "1")
        assert_promise(rebuilt, corrected, Settings(max_rules=1))
    assert exported(site) == before


def test_deleting_state_and_estimates_relearns_from_the_readings(site):
    table = history(3)
    send(site, table)
    site.run(*TO_THE_END)
    with clients.admin(site.connection) as admin:
        learned = [site.connection.topic(name) for name in ("state", "estimates")]
        admin.delete_topics(learned)
        wait_until(lambda: not topics.partitions_of(admin, learned), "the topics to go")
    assert "no state yet" in site.run(*TO_THE_END, "--max-rules", "1")
    assert_promise(site, table, Settings(max_rules=1))


def test_state_that_cannot_be_trusted_stops_the_worker_until_it_is_mended(site):
    table = history(3)
    early, late = pieces(table, 2)
    send(site, early, partitions=1)
    site.run(*TO_THE_END)
    good = {record.key: record.value for record in site.records("state")}
    station = b"synthetic-arid-1"
    progress = zlib.decompress(good[PROGRESS_KEY])
    damage = [
        (station, good[station][:-9] + b"\0" + good[station][-9:], "station 'synthetic-arid-1'"),
        (station, b"PANFILL\xff" + good[station][8:], "upgrade panfill"),
        (station, None, "station 'synthetic-arid-1'"),
        (PROGRESS_KEY, good[PROGRESS_KEY][:-1], "progress record"),
        (PROGRESS_KEY, zlib.compress(progress.replace(b'"version":1', b'"version":2')), "newer"),
        (PROGRESS_KEY, None, "holds 3 snapshots but should hold 0"),
    ]
    send(site, late)
    for key, value, complaint in damage:
        produce(site, [*good.items(), (key, value)], "state")
        refusal = site.run(*TO_THE_END, fails=True)
        assert complaint in refusal
        assert "new --prefix" in refusal or "upgrade" in refusal

    produce(site, good.items(), "state")
    site.run(*TO_THE_END)
    assert_promise(site, table)


def test_a_replaced_readings_topic_or_a_resized_state_topic_stops_the_worker(site):
    table = history(3)
    send(site, table, partitions=1)
    site.run(*TO_THE_END)
    with clients.admin(site.connection) as admin:
        readings = site.connection.topic("readings")
        admin.delete_topics([readings])
        wait_until(lambda: readings not in admin.list_topics(), "the topic to go")
        send(site, table, table, partitions=1)
        assert "a readings topic that is gone" in site.run(*TO_THE_END, fails=True)
        admin.create_partitions({site.connection.topic("state"): 2})
        assert "had 1 partitions and now has 2" in site.run(*TO_THE_END, fails=True)


def test_deleted_estimates_stop_the_worker_until_the_state_goes_too(site):
    table = history(2)
    send(site, table, partitions=1)
    site.run(*TO_THE_END)
    with clients.admin(site.connection) as admin:
        admin.delete_topics([site.connection.topic("estimates")])
        assert "estimates was deleted" in site.run(*TO_THE_END, fails=True)
        admin.delete_topics([site.connection.topic("state")])
    site.run(*TO_THE_END)
    assert_promise(site, table)


def test_readings_deleted_before_they_were_processed_stop_the_worker(site):
    table = history(3)
    send(site, table.iloc[:300], partitions=1)
    site.run(*TO_THE_END)
    send(site, table.iloc[300:])
    with clients.admin(site.connection) as admin:
        admin.delete_records({TopicPartition(site.connection.topic("readings"), 0): 330})

    refusal = site.run(*TO_THE_END, fails=True)
    assert "offsets 300 to 329" in refusal
    assert "--skip-lost" in refusal
    assert "Going on although offsets 300 to 329" in site.run(*TO_THE_END, "--skip-lost")
    assert_promise(site, table.drop(table.index[300:330]))
