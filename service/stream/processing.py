"""A worker's work between two rebalances: take a batch, merge it, publish, commit."""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from threading import Event

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from service.stream import clients, intake, topics, transactions
from service.stream.clients import Outgoing
from service.stream.group import MAX_STEP_S, Assignment
from service.stream.inputs import Inputs
from service.stream.job import Job, JobTopics
from service.stream.partition import HeldPartition, HeldStation
from service.stream.state import PROGRESS_KEY, state_key
from service.stream.telemetry import Telemetry

log = logging.getLogger(__name__)

DIRTY = "dirty"  # beside a group's offset: its worker has output yet to publish
_MOST_MESSAGES, _MOST_S = 150_000, 10  # of one step's publishing; the other stations stay dirty


def today() -> int:
    """In UTC, in days since 1970-01-01."""
    return int(time.time() // 86_400)


@dataclass
class Processing:
    """After any exception its stations are ahead of Kafka, and must be dropped."""

    job: Job
    topics: JobTopics
    revision: str
    assignment: Assignment
    partitions: dict[int, HeldPartition]
    producer: KafkaProducer
    telemetry: Telemetry
    commits: int = 0
    _today: int = 0
    _pending: dict[str, HeldStation] = field(default_factory=dict)  # to publish, oldest first

    def offsets(self) -> dict[TopicPartition, int]:
        """How far each input has been processed."""
        return {
            place: self._holder(place).progress.offset(place) for place in self.assignment.inputs
        }

    def step(self, inputs: Inputs, stop: Event) -> None:
        """Handle the next batch, and whatever else is due. If stopped, commit none of it."""
        # A batch should dwarf the pieces that are stored for its stations.
        records = inputs.take(min(max(30_000, 20 * len(self.telemetry.statuses)), 60_000))
        if records is None:
            return
        self.telemetry.working(MAX_STEP_S)
        batch = intake.Batch()
        changed, taken = self._merge(records, batch), len(records)
        del records  # the output can use their memory
        self._note_date()
        published, output = self._publish(stop, caught_up=inputs.caught_up)
        if stop.is_set():
            return
        self.telemetry.working(clients.TIMEOUT_S)
        if changed or published or inputs.offsets != self.offsets() or not self.commits:
            for place, offset in inputs.offsets.items():
                done = self._holder(place).progress.offsets
                done.setdefault(place.topic, {})[place.partition] = offset
            output += intake.passed_on(batch, self.topics)
            self.commit(self.partitions, (changed | published).values(), output)
            self.commits += 1
            self._report(batch, taken, published.values())
        self.telemetry.working(clients.TIMEOUT_S)
        self.telemetry.show_lag(inputs.lag)

    def commit(
        self, numbers: Collection[int], stations: Iterable[HeldStation], output: list[Outgoing]
    ) -> None:
        """Write output, these stations and these partitions' progress in one transaction."""
        note = DIRTY if self._pending or not self._today else ""
        offsets = {place: OffsetAndMetadata(at, note) for place, at in self.offsets().items()}
        with self.telemetry.commit_seconds.time():
            records = [*output, *self._state_records(numbers, stations)]
            transactions.commit(self.producer, self.assignment, records, offsets)

    def _holder(self, place: TopicPartition) -> HeldPartition:
        return self.partitions[place.partition % self.topics.state.partitions]

    def _number(self, station: str) -> int:
        return topics.partition_for(station.encode(), self.topics.state.partitions)

    def _merge(self, records: list[ConsumerRecord], batch: intake.Batch) -> dict[str, HeldStation]:
        """The stations whose records these messages change."""
        changed = {}
        for name, accepted in batch.sort_out(records, self.topics, self.partitions.keys()):
            partition = self.partitions[self._number(name)]
            station = partition.stations.get(name) or HeldStation(name, self.job)
            if station.merge(accepted, batch.rejections):
                changed[name] = self._pending[name] = partition.stations[name] = station
        return changed

    def _note_date(self) -> None:
        """At the start and at each midnight, find the stations whose output is behind."""
        if self._today == (date := today()):
            return
        self._today = date
        for partition in self.partitions.values():
            for name, station in partition.stations.items():
                if station.header.dirty or station.through(date) != station.header.through:
                    self._pending[name] = station

    def _publish(
        self, stop: Event, *, caught_up: bool
    ) -> tuple[dict[str, HeldStation], list[Outgoing]]:
        topic, output, handled = self.topics.output, list[Outgoing](), {}
        deadline = time.monotonic() + _MOST_S
        for name, station in list(self._pending.items()):
            if stop.is_set() or len(output) >= _MOST_MESSAGES or time.monotonic() > deadline:
                break
            if not station.is_due(caught_up=caught_up):
                continue
            handled[name] = self._pending.pop(name)
            number = self._number(name) % topic.partitions
            pairs = station.publish(self.revision, self._today)
            output += [(topic.name, value, key, None, number) for key, value in pairs]
        return handled, output

    def _state_records(
        self, numbers: Collection[int], stations: Iterable[HeldStation]
    ) -> Iterator[Outgoing]:
        topic = self.topics.state.name
        for station in stations:
            number = self._number(station.name)
            for part, data in station.unsaved_parts().items():
                yield topic, data, state_key(station.name, part), None, number
        for number in numbers:
            partition = self.partitions[number]
            partition.progress.stations = len(partition.stations)
            yield topic, partition.progress.to_bytes(), PROGRESS_KEY, None, number

    def _report(self, batch: intake.Batch, taken: int, published: Iterable[HeldStation]) -> None:
        telemetry = self.telemetry
        for station in published:
            telemetry.show_station(station.name, station.status, failed=station.header.dirty)
        telemetry.dirty.set(len(self._pending))
        telemetry.messages.inc(taken - len(batch.strays))
        telemetry.forwarded.inc(len(batch.strays))
        if self.job.rejected_topic:
            for reason, count in Counter(each.reason for each in batch.rejections).items():
                telemetry.rejected.labels(reason).inc(count)
                log.warning("Rejected %d as %s: see %s", count, reason, self.job.rejected_topic)
