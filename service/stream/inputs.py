"""A worker's share of the readings topic and the forwarded topic, a batch at a time."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Mapping

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord

from service.stream import clients, topics
from service.stream.connection import StreamError
from service.stream.group import Assignment, Member

log = logging.getLogger(__name__)

_POLL_RECORDS, _BATCH_BYTES = 500, 1 << 25  # so that a flood of huge messages fits in memory


def go_on_without(lost: str, *, skip_lost: bool) -> None:
    """Stop the worker over messages that it never saw, unless it has been told not to."""
    if not skip_lost:
        raise StreamError(
            f"{lost}. Run once with --skip-lost to go on without them, and send them again if "
            "you can"
        )
    log.warning("Going on although %s", lost)


class Inputs:
    """Reads an assignment's partitions.

    Attributes
    ----------
    offsets
        By partition, the offset of the first record that has not been taken.
    caught_up
        Whether the last batch took all that could be read.
    lag
        By partition number, how many offsets were left after it.
    """

    def __init__(
        self,
        admin: KafkaAdminClient,
        member: Member,
        assignment: Assignment,
        offsets: Mapping[TopicPartition, int],
        *,
        skip_lost: bool,
    ) -> None:
        self._admin, self._member, self._assignment = admin, member, assignment
        self._consumer, self._skip_lost = member.consumer, skip_lost
        self.offsets, self.caught_up, self.lag = dict(offsets), False, Counter[int]()
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset)
        self._consumer.resume(*offsets)

    def take(self, limit: int) -> list[ConsumerRecord] | None:
        """About `limit` records, or those that come soon; None once the assignment is over."""
        batch = records = self._poll()
        # Another producer's open transaction holds up its own partitions and no others.
        ends = topics.ends_of(self._admin, self.offsets, settled=True)
        size = 0
        while self._member.assignment is self._assignment:
            size += sum(record.serialized_value_size for record in records)
            self.caught_up = clients.reached(self._consumer, ends)
            if self.caught_up or not records or len(batch) >= limit or size >= _BATCH_BYTES:
                self._note_positions(ends)
                return batch
            batch += (records := self._poll())
        return None

    def _note_positions(self, ends: Mapping[TopicPartition, int]) -> None:
        self.lag = Counter()
        for partition in self.offsets:
            offset = self._consumer.position(partition, clients.TIMEOUT_S * 1000)
            if offset is None:
                raise errors.KafkaTimeoutError(f"no position in {partition.topic}")
            end = max(ends[partition], self._consumer.highwater(partition) or 0)
            self.offsets[partition] = offset
            self.lag[partition.partition] += max(0, end - offset)

    def _poll(self) -> list[ConsumerRecord]:
        try:
            return clients.poll(self._consumer, _POLL_RECORDS)
        except errors.OffsetOutOfRangeError as error:
            partition, wanted = error.args[0].popitem()
        first = self._consumer.beginning_offsets([partition])[partition]
        place = f"{partition.topic}[{partition.partition}]"
        if wanted < first:
            lost = f"offsets {wanted} to {first - 1} of {place} were deleted unprocessed"
        else:
            lost = f"the cluster has lost writes: {place} now ends before offset {wanted}"
        go_on_without(lost, skip_lost=self._skip_lost)
        self._consumer.seek(partition, first)  # to read a message again changes nothing
        return []
