"""kafka-python's clients, set up so that they lose nothing."""

from __future__ import annotations

import logging
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord

from service.stream.connection import Connection, StreamError
from service.stream.workarounds import Producer, mend_client

log = logging.getLogger(__name__)

TIMEOUT_S = 15  # for a broker to answer; longer than a cluster takes to replace a leader
RETRY_S = 1
PATIENCE_S = 30  # of work that should not wait for ever
POLL_MS = 200
REFUSALS = (errors.SaslAuthenticationFailedError, errors.AuthorizationError)
ADVICE = "check the cluster, --bootstrap and --security-protocol"
_ATTEMPT_MS = 3000
_STALL_S = 180  # longer than a dead worker's transaction can stay open
_Answer = TypeVar("_Answer")

# Topic, value, key, headers and partition, as `send` takes them. A value of None is a tombstone.
Outgoing = tuple[str, bytes | None, bytes | None, list[tuple[str, bytes]] | None, int]


def admin(connection: Connection) -> KafkaAdminClient:
    return KafkaAdminClient(**_common(connection))


def consumer(connection: Connection, **settings: Any) -> KafkaConsumer:
    """A consumer that sees only committed records, commits nothing, and never skips a gap."""
    safe = {
        "enable_auto_commit": False,
        "isolation_level": "read_committed",
        "auto_offset_reset": "none",
        "metrics_enabled": False,
        "max_poll_records": 1 << 30,  # all that was fetched, unless a poll asks for less
        "max_partition_fetch_bytes": 1 << 17,
        "fetch_max_wait_ms": 25,  # a fetch that waits for news holds up those behind it
        "retry_backoff_ms": 2,  # it also sleeps this long whenever no fetch is under way
    }
    return KafkaConsumer(**_common(connection), **safe | settings)


def poll(client: KafkaConsumer, most: int | None = None) -> list[ConsumerRecord]:
    """What has been fetched, or else what comes in a moment."""
    return [record for records in client.poll(POLL_MS, most).values() for record in records]


def reached(client: KafkaConsumer, ends: Mapping[TopicPartition, int]) -> bool:
    return all((client.position(p, POLL_MS) or 0) >= end for p, end in ends.items())


def rewind(client: KafkaConsumer, partitions: Iterable[TopicPartition]) -> None:
    """Have a consumer read these partitions alone, from their beginnings."""
    client.assign(list(partitions))
    client.seek_to_beginning()


def read_to(
    client: KafkaConsumer, ends: Mapping[TopicPartition, int]
) -> Iterator[list[ConsumerRecord]]:
    """Read on until the partitions have reached `ends`, and perhaps a little further."""
    moved_at = time.monotonic()
    while not reached(client, ends):
        if records := poll(client):
            yield records
            moved_at = time.monotonic()
        elif time.monotonic() > moved_at + _STALL_S:
            raise errors.KafkaTimeoutError(
                f"{min(ends).topic} could not be read for {_STALL_S} s; if the brokers are well, "
                "they have left a transaction hanging, as Kafka 4.3 and 4.4.0 can after a crash: "
                "replay the records under a new --prefix"
            )


def deliver(client: KafkaProducer, records: Iterable[Outgoing]) -> None:
    """Send records, and raise unless the broker has accepted every one."""
    try:
        futures = [client.send(*record) for record in records]
    except ValueError as error:  # its word for a partition that has gone
        raise errors.UnknownTopicOrPartitionError(str(error)) from error
    with suppress(errors.UnknownError):  # its word for a batch that was too large and is split
        client.flush(TIMEOUT_S)
    for future in futures:
        if not future.succeeded():
            future.get(TIMEOUT_S)


@contextmanager
def producer(connection: Connection, **settings: Any) -> Iterator[KafkaProducer]:
    """An idempotent producer of large batches. What is not flushed on leaving is dropped."""
    client = Producer(
        **_common(connection),
        **settings,
        enable_idempotence=True,
        metrics_enabled=False,
        compression_type="zstd",
        batch_size=1 << 18,
        linger_ms=1000,  # callers flush
        max_request_size=1 << 22,
        retry_backoff_ms=10,  # it waits this long whenever a transaction closely follows another
    )
    try:
        yield client
    finally:
        client.close(timeout=0)


def unreachable(connection: Connection) -> str | None:
    """Why no broker answers, after trying for a few seconds; None if one does."""
    # The client tells the cause only to its log.
    causes = BufferingHandler(capacity=10_000)
    causes.setLevel(logging.WARNING)
    logging.getLogger("kafka.net.manager").addHandler(causes)
    try:
        # Unlike the other clients, a producer that fails to start leaves no thread behind.
        settings = _common(connection) | {"bootstrap_timeout_ms": _ATTEMPT_MS}
        KafkaProducer(**settings, enable_idempotence=False).close()
    except errors.KafkaError as error:
        return _diagnose(
            connection, [entry.getMessage() for entry in causes.buffer] or [str(error)]
        )
    finally:
        logging.getLogger("kafka.net.manager").removeHandler(causes)
    return None


def _diagnose(connection: Connection, causes: list[str]) -> str:
    for cause in causes:
        if "SaslAuthenticationFailed" in cause or "UnsupportedSaslMechanism" in cause:
            raise refusal(connection, cause) from None
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            raise StreamError(
                f"cannot trust {connection.bootstrap} ({cause}): check --ssl-ca"
            ) from None
    # The client loses a refusal that arrives together with the hang-up after it.
    if "socket disconnected" in causes[0]:
        return f"{connection.bootstrap} hangs up, as for a wrong --security-protocol or password"
    return f"no Kafka broker answers at {connection.bootstrap} ({causes[0]})"


def refusal(connection: Connection, cause: object) -> StreamError:
    return StreamError(
        f"the broker at {connection.bootstrap} refused access ({cause}): check the SASL settings "
        "and this user's ACLs"
    )


def is_passing(error: Exception) -> bool:
    """Whether a failure is of the kind that an outage causes, and not a refusal."""
    return isinstance(error, errors.RetriableError | errors.UnknownBrokerIdError)


def ask(
    connection: Connection,
    question: Callable[[KafkaAdminClient], _Answer],
    patience_s: float = PATIENCE_S,
) -> _Answer:
    """Put a question to the cluster, waiting a while if it is absent or electing leaders."""
    deadline = time.monotonic() + patience_s
    while True:
        try:
            if not (cause := unreachable(connection)):
                with admin(connection) as client:
                    return question(client)
        except errors.KafkaError as error:
            if not is_passing(error):
                raise
            cause = f"Kafka at {connection.bootstrap} is not ready ({error})"
        if time.monotonic() > deadline:
            raise StreamError(f"{cause}: {ADVICE}")
        log.warning("Waiting: %s", cause)
        time.sleep(RETRY_S)


@contextmanager
def explaining(connection: Connection) -> Iterator[None]:
    """For work that cannot wait for ever: turn the client's failures into clear errors."""
    try:
        yield
    except REFUSALS as error:
        raise refusal(connection, error) from None
    except errors.KafkaError as error:
        raise StreamError(f"Kafka at {connection.bootstrap} failed: {error}") from None


def _common(connection: Connection) -> dict[str, Any]:
    mend_client()
    return {
        "bootstrap_servers": connection.addresses,
        "client_id": "panfill",
        "request_timeout_ms": TIMEOUT_S * 1000,
        "reconnect_backoff_max_ms": 1000,
        "security_protocol": str(connection.security_protocol),
        "ssl_context": _tls(connection) if connection.encrypted else None,
        "sasl_mechanism": str(connection.sasl_mechanism),
        "sasl_plain_username": connection.sasl_username,
        "sasl_plain_password": connection.sasl_password,
    }


def _tls(connection: Connection) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=connection.ssl_ca)
        if connection.ssl_cert:
            context.load_cert_chain(connection.ssl_cert, connection.ssl_key, password="")
    except OSError as error:
        raise StreamError(f"the --ssl files must be unencrypted PEM: {error}") from None
    return context
