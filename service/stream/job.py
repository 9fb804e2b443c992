"""What a worker does with each station. Filling and comparing differ only in this."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from service.engine.station import Station
from service.model.settings import Settings
from service.record.messages import Message, encode_estimates
from service.record.reading import Readings
from service.stream.connection import Connection


class Processor(Protocol):
    """One station's model. However its readings are batched, it reaches the same state."""

    def process(self, readings: Readings) -> Any:
        """Learn, and return what to publish; or raise `ChannelLimitError` and change nothing."""

    def to_bytes(self) -> bytes: ...

    def status(self) -> Any:
        """An immutable summary, which the metrics server reads on another thread."""


@dataclass(frozen=True)
class Job:
    """A consumer group, its topics, and how it makes, restores and publishes its processors."""

    group: str
    output_topic: str
    rejected_topic: str | None  # one job reports rejections, so that each appears once
    new: Callable[[str], Processor]
    restore: Callable[[str, bytes], Processor]
    messages: Callable[[str, Any], Iterable[Message]]

    @property
    def state_topic(self) -> str:
        return f"{self.group}.state"


def filling(connection: Connection, settings: Settings) -> Job:
    """The job of `panfill serve`."""
    return Job(
        group=connection.prefix,
        output_topic=connection.topic("estimates"),
        rejected_topic=connection.topic("rejected"),
        new=lambda _: Station(settings),
        restore=lambda _, snapshot: Station.from_bytes(snapshot, settings),
        messages=encode_estimates,
    )
