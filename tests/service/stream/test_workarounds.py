"""Each fault of kafka-python, shown in a process of its own, and then shown to be mended.

When the first half of one of these fails, the client has been fixed and the workaround can go.
"""

import itertools
import subprocess
import sys
import textwrap

import pytest
from kafka import KafkaProducer, errors

from service.stream import clients, topics
from service.stream.workarounds import Producer
from tests.support.kafka import PATIENCE_S, wait_until
from tests.support.stream import ends, produce, send

pytestmark = pytest.mark.kafka


def unmended(site, name, code, **settings):
    """What a plain consumer of one of the site's topics says, to either stream, as it runs code."""
    start = f"""
        import time
        from kafka import KafkaConsumer
        consumer = KafkaConsumer(
            {site.connection.topic(name)!r}, bootstrap_servers={site.connection.bootstrap!r},
            isolation_level="read_committed", auto_offset_reset="earliest",
            allow_auto_create_topics=False, **{settings!r}
        )
    """
    command = [sys.executable, "-c", textwrap.dedent(start) + code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    return done.stdout + done.stderr


class Latin1(str):
    """Text as a client would send it that does not know of UTF-8."""

    def encode(self, *_):
        return super().encode("latin-1")


def test_a_header_whose_name_is_not_utf_8(site):
    send(site, partitions=1)
    with clients.producer(site.connection) as producer:
        headers = [(Latin1("año"), b"")]
        clients.deliver(producer, [(site.connection.topic("readings"), b"value", None, headers, 0)])

    assert "UnicodeDecodeError" in unmended(site, "readings", "next(consumer)")
    assert [record.value for record in site.records("readings")] == [b"value"]


def test_a_transaction_marker_that_compaction_has_emptied(site):
    name = site.connection.topic("state")
    eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "1"}
    with clients.admin(site.connection) as admin:
        topics.ensure(admin, name, topics.RESULTS | eager, 1)
    with clients.producer(site.connection, transactional_id=name) as abandoned:
        abandoned.init_transactions()
        abandoned.begin_transaction()
        clients.deliver(abandoned, [(name, b"open", b"key", None, 0)])
        with clients.producer(site.connection, transactional_id=name) as successor:
            successor.init_transactions()

    def fails():
        produce(site, [(b"key", b"later")], "state")  # a write is what closes a segment
        return "StopIteration raised unpacking" in unmended(site, "state", "next(consumer)")

    wait_until(fails, "the log cleaner to empty the marker")
    assert {record.value for record in site.records("state")} == {b"later"}


def test_a_consumer_that_is_told_not_to_create_topics(site):
    unmended(site, "shown", "consumer.poll(1000)")
    with clients.admin(site.connection) as admin, clients.consumer(site.connection) as consumer:
        consumer.subscribe([site.connection.topic("mended")])
        for _ in range(10):
            consumer.poll(100)
        wait_until(lambda: ends(site, admin, "shown"), "the topic to be created all the same")
        assert site.connection.topic("mended") not in admin.list_topics()


GROWING = """
from kafka import KafkaAdminClient
while not consumer.assignment():
    consumer.poll(200)
(topic,) = consumer.subscription()
count = len(consumer.assignment()) + 1
KafkaAdminClient(bootstrap_servers=consumer.config["bootstrap_servers"]).create_partitions(
    {topic: count}
)
while len(consumer.partitions_for_topic(topic)) < count:
    time.sleep(0.05)
consumer.poll(1)  # starts to rejoin, and is over too soon
time.sleep(1)
for _ in range(POLLS):
    if len(consumer.assignment()) < count:
        consumer.poll(200)
print("complete" if len(consumer.assignment()) == count else "stuck")
"""


def test_a_leader_that_rejoins_for_added_partitions(site):
    send(site, partitions=1)

    def outcome(code, group):
        settings = {"group_id": f"{site.connection.prefix}-{group}", "metadata_max_age_ms": 200}
        return unmended(site, "readings", code, **settings).split()[-1]

    groups = itertools.count()
    wait_until(
        lambda: outcome("POLLS = 10" + GROWING, next(groups)) == "stuck", "the client to stick"
    )
    mending = "from service.stream.workarounds import mend_client; mend_client(); POLLS = 500"
    assert outcome(mending + GROWING, next(groups)) == "complete"


def test_closing_a_producer_with_something_unsent(site):
    send(site, partitions=1)

    def holding_a_record(kind):
        producer = kind(bootstrap_servers=site.connection.bootstrap)
        producer.send(site.connection.topic("readings"), b"value").get(PATIENCE_S)
        producer.send(site.connection.topic("readings"), b"x" * 900_000)
        return producer

    def fails_to_close():
        plain = holding_a_record(KafkaProducer)
        try:
            plain.close(timeout=0)
        except errors.KafkaTimeoutError:
            plain.close()
            return True
        return False

    wait_until(fails_to_close, "a record that is still on its way")
    (mended := holding_a_record(Producer)).close(timeout=0)
    with pytest.raises(errors.IllegalStateError, match="closed"):
        mended.send(site.connection.topic("readings"), b"value")
