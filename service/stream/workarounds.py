"""Faults of kafka-python 3.0.13, mended from outside. Each has a test that shows it."""

from __future__ import annotations

from typing import Any

from kafka import KafkaProducer
from kafka.cluster import ClusterMetadata
from kafka.consumer.fetcher import Fetcher
from kafka.coordinator.consumer import ConsumerCoordinator
from kafka.record.default_records import DefaultRecordBatch

_read_strictly = DefaultRecordBatch._read_msg
_wants_to_join = ConsumerCoordinator.need_rejoin


class Producer(KafkaProducer):  # type: ignore[misc]
    """`close` flushes first, and if that times out it leaves the producer running and sending."""

    def flush(self, timeout: float | None = None) -> None:
        if timeout != 0:
            super().flush(timeout)


class _Lenient(bytearray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _Lenient(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _read_leniently(batch: DefaultRecordBatch) -> Any:
    try:
        return _read_strictly(batch)
    except UnicodeDecodeError:
        batch._buffer = _Lenient(batch._buffer)
        return _read_strictly(batch)


def _is_abort_marker(_: object, batch: DefaultRecordBatch) -> bool:
    marker = next(batch, None) if batch.is_control_batch else None
    return marker is not None and bool(marker.abort)


def _needs_to_join(coordinator: ConsumerCoordinator) -> bool:
    return bool(coordinator.rejoining or _wants_to_join(coordinator))


def mend_client() -> None:
    # Brokers accept a header name that is not UTF-8, on which a consumer would fail for ever.
    DefaultRecordBatch._read_msg = _read_leniently
    # Compaction can empty a transaction marker (KAFKA-7467), with the same result.
    Fetcher.PartitionRecords._contains_abort_marker = _is_abort_marker
    # A leader that rejoins because partitions were added never finishes, if a poll ends meanwhile.
    ConsumerCoordinator.need_rejoin = _needs_to_join
    # The setting of this name is ignored, so a deleted topic would come back with unsafe defaults.
    ClusterMetadata.DEFAULT_CONFIG["allow_auto_create_topics"] = False
