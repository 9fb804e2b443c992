"""The state topic: restoring it, refusing it, and going on when other topics have gone."""

import signal
import zlib

import pytest
from kafka import TopicPartition

from service.model.settings import Settings
from service.stream import clients, restore, topics
from service.stream.connection import StreamError
from service.stream.state import PROGRESS_KEY, Header
from service.stream.stored import read_stored
from tests.support.kafka import wait_until
from tests.support.stream import (
    assert_promise,
    counted,
    history,
    pieces,
    produce,
    running,
    samples,
    send,
    serve,
    wait_until_caught_up,
)

pytestmark = pytest.mark.kafka


def delete(site, *names):
    with clients.admin(site.connection) as admin:
        admin.delete_topics(gone := [site.connection.topic(name) for name in names])
        wait_until(lambda: not topics.partitions_of(admin, gone), "the topics to go")


def test_a_header_knows_the_published_days():
    header = Header(3, "revision", False, 20)
    header.mark([10, 12], published=True)
    header.mark([-5, 15], published=True)
    header.mark([12], published=False)
    assert header.published_days() == {-5, 10, 15}
    assert Header.from_bytes(header.to_bytes()) == header


def test_a_restart_restores_the_metrics_and_reads_and_publishes_only_what_is_new(site):
    table = history().dropna(subset="pan_mm").assign(pan_days=1.0)  # so that no day is revised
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
    keys = [record.key for record in site.records("estimates")]
    assert len(keys) == len(set(keys))


def test_compacted_topics_restore_and_export_the_same(site):
    table = history(12, 2)
    first, second, third, last = pieces(table, 4)
    with running(site):
        for piece in (second, first):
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

        for piece in pieces(third, 3):  # a write is what closes a segment
            send(site, piece)
            wait_until_caught_up(site)

    def is_compacted(name):
        return not superseded[name] & {(r.partition, r.offset) for r in site.records(name)}

    wait_until(lambda: all(map(is_compacted, superseded)), "the log cleaner")
    send(site, last)
    assert counted(serve(site), "messages") == len(last)
    assert_promise(site, table)


def test_replaying_the_same_history_again_writes_nothing(site):
    table = history(3)
    send(site, table)
    serve(site)
    before = len(site.records("estimates")), len(stations_parts(site))
    send(site, table)
    assert counted(serve(site), "messages") == len(table)
    assert (len(site.records("estimates")), len(stations_parts(site))) == before


def stations_parts(site):
    return [record for record in site.records("state") if record.key != PROGRESS_KEY]


def test_other_settings_are_refused_until_they_are_asked_for_and_then_need_no_readings(site):
    table, linear = history(3), Settings(max_rules=1)
    send(site, table)
    serve(site)
    with clients.admin(site.connection) as admin:
        places = topics.partitions_of(admin, [site.connection.topic("readings")])
        admin.delete_records(topics.ends_of(admin, places))

    refusal = site.run("serve", "--until-idle", "--max-rules", "1", fails=True)
    assert "run with --max-rules 32 --dthr 0.1" in refusal
    assert "--new-settings" in refusal
    assert_promise(site, table)
    site.run("serve", "--until-idle", "--max-rules", "1", "--new-settings")
    assert_promise(site, table, linear)


def test_another_version_of_the_model_publishes_every_day_again(site, monkeypatch):
    send(site, history(2), partitions=1)
    serve(site)
    days = len(site.records("estimates"))
    monkeypatch.setattr(restore, "_MODEL_CODE", {"service": ("physics",)})
    serve(site)
    serve(site)
    assert len(site.records("estimates")) == 2 * days


@pytest.mark.parametrize("names", [["estimates"], ["state"], ["state", "estimates", "forwarded"]])
def test_a_deleted_topic_that_can_be_derived_is_made_again(site, names):
    table = history(3)
    send(site, table, partitions=2)
    with running(site):
        wait_until_caught_up(site)
        delete(site, *names)
        wait_until(lambda: exists(site, names) and site.records(names[0]), "the topics")
    serve(site)
    assert_promise(site, table)


def exists(site, names):
    with clients.admin(site.connection) as admin:
        return all(topics.partitions_of(admin, [site.connection.topic(name)]) for name in names)


def test_state_that_cannot_be_trusted_stops_workers_and_exports_until_it_is_mended(site):
    table = history(3)
    early, late = pieces(table, 2)
    send(site, early, partitions=1)
    serve(site)
    good = {record.key: record.value for record in site.records("state")}
    station, piece = b"synthetic-arid-1", b"synthetic-arid-1\0record/2024"
    progress = zlib.decompress(good[PROGRESS_KEY])
    damage = [
        (piece, good[piece][:-9] + b"\0" + good[piece][-9:], "'synthetic-arid-1'.*new --prefix"),
        (piece, b"PANFILL\xff" + good[piece][8:], "upgrade panfill"),
        (piece, None, "'synthetic-arid-1': it has 0 pieces and should have 1"),
        (station, None, "'synthetic-arid-1'"),
        (PROGRESS_KEY, good[PROGRESS_KEY][:-1], "progress record"),
        (PROGRESS_KEY, zlib.compress(progress.replace(b'"version":2', b'"version":3')), "newer"),
        (PROGRESS_KEY, None, "holds 3 stations but should hold 0"),
    ]
    send(site, late)
    for key, value, complaint in damage:
        produce(site, [*good.items(), (key, value)], "state")
        with pytest.raises(StreamError, match=complaint):
            serve(site)
        with pytest.raises(StreamError, match=complaint):
            read_stored(site.connection)

    produce(site, good.items(), "state")
    serve(site)
    assert_promise(site, table)


def test_a_replaced_readings_topic_or_a_resized_state_topic_stops_the_worker(site):
    table = history(3)
    early, late = pieces(table, 2)
    send(site, early, partitions=1)
    serve(site)
    delete(site, "readings")
    send(site, late, late, partitions=1)
    with pytest.raises(StreamError, match=r"readings was deleted.*--skip-lost"):
        serve(site)
    serve(site, skip_lost=True)
    assert_promise(site, table)

    with clients.admin(site.connection) as admin:
        admin.create_partitions({site.connection.topic("state"): 2})
    with pytest.raises(StreamError, match="had 1 partitions and now has 2"):
        wait_until(lambda: not serve(site), "the new partition")


def test_readings_deleted_before_they_were_processed_stop_the_worker(site):
    table = history(3)
    send(site, table.iloc[:300], partitions=1)
    serve(site)
    send(site, table.iloc[300:])
    with clients.admin(site.connection) as admin:
        admin.delete_records({TopicPartition(site.connection.topic("readings"), 0): 330})

    refusal = site.run("serve", "--until-idle", fails=True)
    assert "offsets 300 to 329" in refusal
    assert "--skip-lost" in refusal
    assert "although offsets 300 to 329" in site.run("serve", "--until-idle", "--skip-lost")
    assert_promise(site, table.drop(table.index[300:330]))
