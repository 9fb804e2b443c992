"""What a worker derives from each record. Filling and comparing differ only in this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from kafka import KafkaAdminClient

from service.model.settings import Settings
from service.record.messages import Message
from service.record.record import Record
from service.stream import topics
from service.stream.connection import Connection


class Changes(NamedTuple):
    """How a station's output has changed. Days count from 1970-01-01."""

    days: Sequence[int]  # those that are new or differ
    messages: Iterable[Message]  # one for each of them; best lazy, as they may be published already
    gone: Sequence[int] = ()  # those that get a tombstone


class Processor(Protocol):
    """One station's model."""

    def update(self, record: Record, through: int | None) -> Changes:
        """What differs since the last call, with silent days as far as `through`.

        The first call gives every day, even if the processor was started from a cache.
        """

    def cache(self) -> Mapping[str, bytes]:
        """Named pieces, each well under 1 MB, that spare the station's next owner some work."""

    def status(self) -> Any:
        """An immutable summary, which the metrics server reads on another thread."""


class JobTopics(NamedTuple):
    """A job's topics, as they are on the cluster."""

    readings: topics.Topic
    forwarded: topics.Topic
    state: topics.Topic
    output: topics.Topic
    rejected: topics.Topic | None


@dataclass(frozen=True)
class Job:
    """A consumer group, its topics, and its processors.

    Attributes
    ----------
    rejected_topic
        Only one job has it, so that each rejection appears once.
    start
        A processor, from a station's name and its cache, which is empty unless this very version
        and these settings made it.
    key
        The key of a station's day on the output topic.
    threads
        How many stations may be restored at once.
    """

    group: str
    output_topic: str
    rejected_topic: str | None
    settings: Settings
    start: Callable[[str, Mapping[str, bytes]], Processor]
    key: Callable[[str, int], bytes]
    threads: int = 1

    def ensure_topics(
        self, admin: KafkaAdminClient, connection: Connection, partitions: int
    ) -> JobTopics:
        """Create those that are missing."""
        readings = topics.ensure(admin, connection.topic("readings"), topics.READINGS, partitions)
        state = topics.ensure(admin, f"{self.group}.state", topics.STATE, readings.partitions)
        rejected = self.rejected_topic
        return JobTopics(
            readings,
            topics.ensure(admin, f"{self.group}.forwarded", topics.READINGS, state.partitions),
            state,
            topics.ensure(admin, self.output_topic, topics.RESULTS, state.partitions),
            topics.ensure(admin, rejected, topics.REJECTED, 1) if rejected else None,
        )
