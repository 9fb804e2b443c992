"""Sending readings tables to the readings topic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pandas as pd

from service.record.messages import encode_readings
from service.stream import clients, topics
from service.stream.connection import Connection
from service.stream.delivery import deliver, is_roomy


def send_readings(
    connection: Connection, tables: Iterable[pd.DataFrame], partitions: int
) -> Iterator[int]:
    """Send each table in turn, and yield its length once the broker has all of it."""
    topic = connection.topic("readings")
    with clients.explaining(connection):
        found = clients.ask(
            connection, lambda admin: topics.ensure(admin, topic, topics.READINGS, partitions)
        )
        count, roomy = found.partitions, [topic] if is_roomy(found) else []
        with clients.producer(connection) as producer:
            for table in tables:
                records = (
                    (topic, topics.partition_for(key, count), key, value, None)
                    for key, value in encode_readings(table)
                )
                deliver(producer, records, roomy)
                yield len(table)
