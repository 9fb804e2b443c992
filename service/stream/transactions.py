"""Publishing results, records and progress together or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from threading import Thread

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition, errors

from service.stream import clients
from service.stream.connection import Connection
from service.stream.group import Assignment

_TRANSACTION_TIMEOUT_S = 120


@contextmanager
def producer_for(connection: Connection, assignment: Assignment) -> Iterator[KafkaProducer]:
    """A producer for an assignment, once the former owners of its partitions can write no more.

    A worker writes under the id of its first state partition. Each id thus has a new claimant after
    every rebalance, which aborts at once whatever a dead or frozen worker left open. The ids are
    those of format 1, so that this holds for its workers too.
    """

    def claiming(partition: int) -> AbstractContextManager[KafkaProducer]:
        return clients.producer(
            connection,
            transactional_id=f"{assignment.generation.group_id}.home-{partition}",
            transaction_timeout_ms=_TRANSACTION_TIMEOUT_S * 1000,
        )

    first, *others = assignment.state_partitions
    for partition in others:
        with claiming(partition) as producer:
            _bounded(producer.init_transactions)
    with claiming(first) as producer:
        _bounded(producer.init_transactions)
        yield producer


def commit(
    producer: KafkaProducer,
    assignment: Assignment,
    records: Iterable[clients.Outgoing],
    offsets: Mapping[TopicPartition, OffsetAndMetadata],
) -> None:
    """Everything that a worker ever writes is written here."""
    # 1. Begin. Readers see nothing of what follows until step 4.
    producer.begin_transaction()
    # 2. Write. This comes before step 3, so that the partitions' next owner sees what to wait for.
    clients.deliver(producer, records)
    # 3. Add the group's offsets, which the broker refuses if the assignment is over.
    _bounded(lambda: producer.send_offsets_to_transaction(dict(offsets), assignment.generation))
    # 4. Commit.
    _bounded(producer.commit_transaction)


def _bounded(call: Callable[[], None]) -> None:
    """Give up on a call that would otherwise wait for ever for a lost broker."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            call()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()  # a pool's thread would keep the process from exiting
    try:
        outcome.result(clients.TIMEOUT_S)
    except TimeoutError:
        raise errors.KafkaTimeoutError("the transaction's coordinator does not answer") from None
