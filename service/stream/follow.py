"""Reading what the workers publish: up to now for `export`, or for ever for the dashboard."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from kafka import KafkaConsumer, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord
from numpy.typing import NDArray

from service.compare.messages import Score, parse_score
from service.record.estimate import ESTIMATE
from service.record.messages import decode_estimate
from service.stream import clients, topics
from service.stream.connection import Connection, StreamError

log = logging.getLogger(__name__)

PROGRESS_KEY = b"\0progress"  # on a state topic, beside the stations; no name has a NUL
_POLL_MS = 200
_CHECK_S = 1.0  # between looks at where the topics end
_STALL_S = 180  # longer than a dead worker's transaction can stay open


@dataclass
class Update:
    """What has been published since the last update, by station."""

    estimates: dict[str, NDArray[np.void]] = field(default_factory=dict)  # for `History.add`
    snapshots: dict[str, bytes] = field(default_factory=dict)  # the latest of each
    scores: dict[str, list[Score]] = field(default_factory=dict)
    connected: bool = True
    caught_up: bool = False


def read_to(
    consumer: KafkaConsumer, ends: Mapping[TopicPartition, int]
) -> Iterator[list[ConsumerRecord]]:
    """Read partitions from their beginnings until they have reached `ends`."""
    consumer.assign(list(ends))
    consumer.seek_to_beginning()
    moved_at = time.monotonic()
    while not reached(consumer, ends):
        if records := _poll(consumer):
            moved_at = time.monotonic()
            yield records
        elif time.monotonic() > moved_at + _STALL_S:
            raise errors.KafkaTimeoutError(
                f"{min(ends).topic} could not be read for {_STALL_S} s; if the brokers are well, "
                "they have left a transaction hanging, as Kafka 4.3 and 4.4.0 can after a crash: "
                "replay the records under a new --prefix"
            )


def reached(consumer: KafkaConsumer, ends: Mapping[TopicPartition, int]) -> bool:
    return all((consumer.position(p, _POLL_MS) or 0) >= end for p, end in ends.items())


def read_estimates(connection: Connection) -> Iterator[dict[str, NDArray[np.void]]]:
    """Every estimate published so far, a batch at a time and by station."""
    topic = connection.topic("estimates")
    with clients.explaining(connection):
        ends = clients.ask(
            connection, lambda admin: topics.ends_of(admin, topics.partitions_of(admin, [topic]))
        )
        if not ends:
            raise StreamError(f"there is no topic {topic}: check --prefix, or run `panfill serve`")
        with clients.consumer(connection) as consumer:
            for records in read_to(consumer, ends):
                yield _update(connection, records).estimates


def follow(connection: Connection) -> Generator[Update]:
    """Estimates, snapshots and scores from the beginning and for ever, through any outage."""
    offsets: dict[TopicPartition, int] = {}
    while True:
        try:
            if cause := clients.unreachable(connection):
                log.warning("Waiting: %s", cause)
            else:
                yield from _follow_from(connection, offsets)
        except clients.REFUSALS as error:
            raise clients.refusal(connection, error) from None
        except errors.KafkaError as error:
            log.warning("Reconnecting: %s", error)
            time.sleep(clients.RETRY_S)
        yield Update(connected=False)


def _follow_from(connection: Connection, offsets: dict[TopicPartition, int]) -> Iterator[Update]:
    names = [connection.topic(name) for name in ("estimates", "state", "scores")]
    with (
        clients.admin(connection) as admin,
        clients.consumer(connection, auto_offset_reset="earliest") as consumer,
    ):
        caught_up = False
        while True:
            ends = topics.ends_of(admin, topics.partitions_of(admin, names))
            if set(ends) != consumer.assignment():
                consumer.assign(list(ends))
                for partition in ends.keys() & offsets.keys():
                    consumer.seek(partition, offsets[partition])
            check_at = time.monotonic() + _CHECK_S
            while time.monotonic() < check_at:
                records = _poll(consumer)
                for record in records:
                    offsets[TopicPartition(record.topic, record.partition)] = record.offset + 1
                update = _update(connection, records)
                update.caught_up = caught_up = caught_up or reached(consumer, ends)
                yield update


def _poll(consumer: KafkaConsumer) -> list[ConsumerRecord]:
    return [record for records in consumer.poll(_POLL_MS).values() for record in records]


def _update(connection: Connection, records: list[ConsumerRecord]) -> Update:
    by_topic = defaultdict(list)
    for record in records:
        if record.value and record.key not in (None, PROGRESS_KEY):
            by_topic[record.topic].append(record)
    rows = _by_station(by_topic[connection.topic("estimates")], decode_estimate)
    return Update(
        estimates={station: np.array(days, ESTIMATE) for station, days in rows.items()},
        snapshots={
            record.key.decode(errors="replace"): record.value
            for record in by_topic[connection.topic("state")]
        },
        scores=_by_station(by_topic[connection.topic("scores")], parse_score),
    )


def _by_station(
    records: list[ConsumerRecord], decode: Callable[[bytes], tuple[str, Any]]
) -> dict[str, list[Any]]:
    decoded = defaultdict(list)
    for record in records:
        try:
            station, item = decode(record.value)
        except (ValueError, KeyError, TypeError):
            log.warning(
                "Ignored offset %d of %s[%d]: this version of panfill did not write it",
                *(record.offset, record.topic, record.partition),
            )
        else:
            decoded[station].append(item)
    return dict(decoded)
