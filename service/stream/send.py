"""Sending readings and edits to the readings topic."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

from kafka import KafkaProducer, errors

from service.record.edits import Edit
from service.record.messages import Message, encode_edit
from service.stream import clients, topics
from service.stream.connection import PARTITIONS, Connection, StreamError

log = logging.getLogger(__name__)


class Sender:
    """A producer for the readings topic, which it creates if need be."""

    def __init__(
        self,
        connection: Connection,
        partitions: int = PARTITIONS,
        patience_s: float = clients.PATIENCE_S,
    ) -> None:
        self.sent = 0  # messages that the broker has acknowledged
        self._connection, self._patience_s = connection, patience_s
        self._open = ExitStack()
        self._producer: KafkaProducer | None = None
        name = connection.topic("readings")
        with clients.explaining(connection):
            self._topic = clients.ask(
                connection,
                lambda admin: topics.ensure(admin, name, topics.READINGS, partitions),
                patience_s,
            )

    def send(self, messages: Iterable[Message]) -> None:
        """Return once the broker has them all, or raise `StreamError` when patience runs out.

        After a failure they are all sent again, which changes no record.
        """
        name, count = self._topic.name, self._topic.partitions
        records = [(name, v, key, None, topics.partition_for(key, count)) for key, v in messages]
        deadline = None
        with clients.explaining(self._connection):
            while cause := self._attempt(records):
                deadline = deadline or time.monotonic() + self._patience_s
                if time.monotonic() >= deadline:
                    raise StreamError(cause)
                log.warning("Waiting: %s", cause)
                time.sleep(clients.RETRY_S)
        self.sent += len(records)

    def close(self) -> None:
        self._open.close()
        self._producer = None

    def _attempt(self, records: Sequence[clients.Outgoing]) -> str | None:
        """What went wrong, if waiting may mend it."""
        try:
            if not self._producer:
                if cause := clients.unreachable(self._connection):
                    return cause
                self._producer = self._open.enter_context(
                    clients.producer(self._connection, max_block_ms=clients.TIMEOUT_S * 1000)
                )
            clients.deliver(self._producer, records)
        except errors.KafkaError as error:
            self.close()
            if not clients.is_passing(error):
                raise
            return f"Kafka at {self._connection.bootstrap} failed: {error}"
        return None


def send_edits(connection: Connection, edits: Sequence[Edit]) -> None:
    """Send edits for someone who is waiting: one attempt, and `StreamError` if it fails."""
    with closing(Sender(connection, patience_s=0)) as sender:
        sender.send(map(encode_edit, edits))
