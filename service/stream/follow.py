"""Following the records and the scores for ever, as the dashboard does."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

import numpy as np
from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord

from service.compare.messages import Score, parse_score
from service.model.settings import Settings
from service.record.record import Record
from service.stream import clients, topics
from service.stream.connection import Connection, StreamError
from service.stream.state import FETCH_BYTES, StoredPartition
from service.stream.stored import settings_of, waiting

log = logging.getLogger(__name__)

_CHECK_S = 1.0  # between looks at where the topics end


@dataclass
class Update:
    """What has changed since the last update, and how things stand.

    Attributes
    ----------
    reset
        The topics, or the whole cluster, have been replaced: forget all that came before.
    records
        Each changed record, whole.
    scores
        A score without `observed_mm` has been withdrawn.
    settings
        The workers'; None until they have stored any.
    waiting
        Messages that no worker has processed yet.
    problem
        Why the records cannot be shown, if they cannot.
    """

    reset: bool = False
    records: dict[str, Record] = field(default_factory=dict)
    scores: dict[str, list[Score]] = field(default_factory=dict)
    settings: Settings | None = None
    waiting: int = 0
    problem: str | None = None
    connected: bool = True
    caught_up: bool = False


def follow(connection: Connection) -> Generator[Update]:
    """Everything from the beginning, through any outage, with several updates a second."""
    follower = _Follower(connection)
    while True:
        try:
            if cause := clients.unreachable(connection):
                log.warning("Waiting: %s", cause)
            else:
                yield from follower.updates()
                continue
        except clients.REFUSALS as error:
            raise clients.refusal(connection, error) from None
        except errors.KafkaError as error:
            log.warning("Reconnecting: %s", error)
            time.sleep(clients.RETRY_S)
        yield Update(connected=False)


class _Follower:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._state, self._scores = connection.topic("state"), connection.topic("scores")
        self._ids: dict[str, str] = {}
        self._offsets: dict[TopicPartition, int] = {}
        self._stored: dict[int, StoredPartition] = {}

    def updates(self) -> Iterator[Update]:
        """Until the topics are no longer the ones that it has been reading."""
        with (
            clients.admin(self._connection) as admin,
            clients.consumer(
                self._connection,
                auto_offset_reset="earliest",
                max_partition_fetch_bytes=FETCH_BYTES,
            ) as consumer,
        ):
            caught_up = False
            while (ends := self._ends(admin)) is not None:
                if set(ends) != consumer.assignment():
                    consumer.assign(list(ends))
                    for partition in ends.keys() & self._offsets.keys():
                        consumer.seek(partition, self._offsets[partition])
                check_at, count = time.monotonic() + _CHECK_S, None
                while time.monotonic() < check_at:
                    update = self._update(clients.poll(consumer))
                    update.caught_up = caught_up = caught_up or clients.reached(consumer, ends)
                    if caught_up and not update.problem and (count is None or update.records):
                        count = waiting(admin, self._connection, self._stored.values())
                    update.waiting = count or 0
                    yield update
        self._ids, self._offsets, self._stored = {}, {}, {}
        yield Update(reset=True)

    def _ends(self, admin: KafkaAdminClient) -> dict[TopicPartition, int] | None:
        """Where the topics end; None if one has been replaced, or has lost what was read."""
        ids = topics.ids_of(admin, [self._state, self._scores])
        if not self._ids.items() <= ids.items():
            return None
        self._ids = ids
        ends = topics.ends_of(admin, topics.partitions_of(admin, ids)) if ids else {}
        return None if any(self._offsets.get(p, 0) > end for p, end in ends.items()) else ends

    def _update(self, records: list[ConsumerRecord]) -> Update:
        scores = defaultdict(list)
        for record in records:
            place = TopicPartition(record.topic, record.partition)
            self._offsets[place] = record.offset + 1
            if record.topic == self._state:
                if record.partition not in self._stored:
                    self._stored[record.partition] = StoredPartition(place)
                self._stored[record.partition].add(record)
            elif found := _score(record):
                scores[found[0]].append(found[1])
        update = Update(scores=dict(scores))
        whole = [partition for partition in self._stored.values() if partition.is_whole]
        try:
            update.settings = settings_of(whole)
            changed = {name: p.open(name)[1] for p in whole for name in p.changed}
        except StreamError as error:
            update.problem = str(error)
            return update
        for partition in whole:
            partition.changed.clear()
        update.records = changed
        return update


def _score(record: ConsumerRecord) -> tuple[str, Score] | None:
    try:
        if record.value is not None:
            return parse_score(record.value)
        station, date, _ = record.key.decode().rsplit("/", 2)
        return station, Score(int(np.datetime64(date, "D").astype(np.int64)), None, {})
    except (ValueError, KeyError, TypeError, AttributeError):
        log.warning(
            "Ignored offset %d of %s[%d]: this version of panfill did not write it",
            *(record.offset, record.topic, record.partition),
        )
        return None
