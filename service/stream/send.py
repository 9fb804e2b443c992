"""Sending readings and edits to the readings topic."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import TYPE_CHECKING

from kafka import KafkaProducer, errors

from service.stream import clients, topics
from service.stream.connection import PARTITIONS, Connection, StreamError

if TYPE_CHECKING:
    from service.record.edits import Edit
    from service.record.messages import Message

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
        self._connection, self._partitions, self._patience_s = connection, partitions, patience_s
        self._open = ExitStack()
        self._ready: tuple[KafkaProducer, topics.Topic] | None = None
        self.send([])  # to connect

    def send(self, messages: Iterable[Message]) -> None:
        """Return once the broker has them all, or raise `StreamError` when patience runs out.

        After a failure they are all sent again, which changes no record.
        """
        batch, deadline = list(messages), None
        with clients.explaining(self._connection):
            while cause := self._attempt(batch):
                deadline = deadline or time.monotonic() + self._patience_s
                if time.monotonic() >= deadline:
                    raise StreamError(f"{cause}: {clients.ADVICE}")
                log.warning("Waiting: %s", cause)
                time.sleep(clients.RETRY_S)
        self.sent += len(batch)

    def close(self) -> None:
        self._open.close()
        self._ready = None

    def _attempt(self, batch: list[Message]) -> str | None:
        """What went wrong, if waiting may mend it."""
        try:
            if not self._ready and (cause := clients.unreachable(self._connection)):
                return cause
            producer, (name, _, count, *_) = self._ready = self._ready or self._connect()
            place = cache(partial(topics.partition_for, partitions=count))
            clients.deliver(
                producer, [(name, value, key, None, place(key)) for key, value in batch]
            )
        except errors.KafkaError as error:
            self.close()
            if not clients.is_passing(error):
                raise
            return f"Kafka at {self._connection.bootstrap} failed ({error})"
        return None

    def _connect(self) -> tuple[KafkaProducer, topics.Topic]:
        with clients.admin(self._connection) as admin:
            name = self._connection.topic("readings")
            topic = topics.ensure(admin, name, topics.READINGS, self._partitions)
        producer = clients.producer(self._connection, max_block_ms=clients.TIMEOUT_S * 1000)
        return self._open.enter_context(producer), topic


def send_edits(connection: Connection, edits: Sequence[Edit]) -> None:
    """Send edits for someone who is waiting: one attempt, and `StreamError` if it fails."""
    from service.record.messages import encode_edit  # a sending process is spared NumPy

    with closing(Sender(connection, patience_s=0)) as sender:
        sender.send(map(encode_edit, edits))
