"""What the workers have stored and published so far, as `export` reads it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from kafka import KafkaAdminClient, TopicPartition, errors
from numpy.typing import NDArray

from service.model.settings import Settings
from service.record.estimate_messages import decode_estimates
from service.record.record import Record
from service.stream import clients, topics
from service.stream.connection import Connection, StreamError
from service.stream.state import FETCH_BYTES, StoredPartition, as_options, read_state


class Stored(NamedTuple):
    records: dict[str, Record]
    settings: Settings
    waiting: int  # messages that no worker has processed yet
    dirty: list[str]  # the stations whose live series is behind their record


def read_stored(connection: Connection) -> Stored:
    """Every record, as of the workers' last commits."""
    topic = connection.topic("state")

    def read(admin: KafkaAdminClient) -> Stored:
        if not (places := topics.partitions_of(admin, [topic])):
            raise StreamError(f"there is no topic {topic}: check --prefix, or run `panfill serve`")
        with clients.consumer(connection, max_partition_fetch_bytes=FETCH_BYTES) as consumer:
            partitions = read_state(admin, consumer, places).values()
        settings = settings_of(partitions) or Settings()
        opened = {name: each.open(name) for each in partitions for name in each.parts}
        return Stored(
            {name: opened[name][1] for name in sorted(opened)},
            settings,
            waiting(admin, connection, partitions),
            sorted(name for name, (header, _) in opened.items() if header.dirty),
        )

    with clients.explaining(connection):
        return clients.ask(connection, read)


def settings_of(partitions: Iterable[StoredPartition]) -> Settings | None:
    """The workers' settings, if any worker has committed."""
    found = set()
    for partition in partitions:
        if partition.is_format_1:
            raise StreamError(
                f"{partition.place} has yet to be upgraded: stop the old workers, and run this "
                "version's `panfill serve`"
            )
        if progress := partition.progress():
            found.add(progress.settings)
    if len(found) > 1:
        options = " and ".join(sorted(map(as_options, found)))
        raise StreamError(f"the workers disagree about their settings: {options}")
    return found.pop() if found else None


def waiting(
    admin: KafkaAdminClient, connection: Connection, partitions: Iterable[StoredPartition]
) -> int:
    """About how many messages have yet to be processed; 0 for a user who may not know."""
    done = [progress for partition in partitions if (progress := partition.progress())]
    with suppress(errors.TopicAuthorizationFailedError):
        places = topics.partitions_of(admin, map(connection.topic, ("readings", "forwarded")))
        ends = topics.ends_of(admin, places) if places else {}
        return sum(
            max(0, end - max((progress.offset(place) for progress in done), default=0))
            for place, end in ends.items()
        )
    return 0


def read_live(
    connection: Connection, stations: Collection[str], advance: Callable[[int], None]
) -> dict[str, NDArray[np.void]]:
    """These stations' `ESTIMATE` rows by date, from each day's latest message."""
    topic, wanted = connection.topic("estimates"), {station.encode() for station in stations}
    found: dict[str, NDArray[np.void]] = {}

    def find_ends(admin: KafkaAdminClient) -> dict[TopicPartition, int]:
        if not (places := topics.partitions_of(admin, [topic])):
            raise StreamError(f"there is no topic {topic}: `panfill serve` will publish it again")
        return topics.ends_of(admin, places)

    with clients.explaining(connection):
        ends = clients.ask(connection, find_ends)
        with clients.consumer(connection, max_partition_fetch_bytes=FETCH_BYTES) as consumer:
            for place, end in ends.items():  # one at a time, since messages take far more room
                latest: dict[bytes, bytes | None] = {}
                clients.rewind(consumer, [place])
                for records in clients.read_to(consumer, {place: end}):
                    latest |= {record.key or b"": record.value for record in records}
                    advance(len(records))
                here = _decoded(latest, wanted)
                if moved := sorted(found.keys() & here.keys()):
                    raise StreamError(
                        f"{topic} has the estimates of {moved[0]} on two partitions, as after "
                        "partitions are added: delete the topic, and `panfill serve` will publish "
                        "it again"
                    )
                found |= here
    return found


def _decoded(latest: dict[bytes, bytes | None], wanted: set[bytes]) -> dict[str, NDArray[np.void]]:
    by_station = defaultdict(list)
    for key in sorted(latest):
        if value := latest[key]:
            by_station[key.rpartition(b"/")[0]].append(value)
    found = {}
    for station in by_station.keys() & wanted:
        try:
            found[station.decode()] = decode_estimates(by_station[station])
        except ValueError:
            raise StreamError(
                f"some estimates of {station.decode()} are not from this version of panfill: wait "
                "for `panfill serve` to publish them again, or leave out --live"
            ) from None
    return found
