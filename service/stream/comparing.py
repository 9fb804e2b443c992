"""The job of `panfill serve --compare`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.registry import Collector

from service.compare.lineup import Lineup
from service.compare.live import Comparison
from service.compare.messages import score_message
from service.compare.metrics import comparator_metrics
from service.model.settings import Settings
from service.stream.connection import Connection
from service.stream.job import Job
from service.stream.telemetry import Telemetry


def comparing(connection: Connection, lineup: Lineup, settings: Settings) -> Job:
    """Each lineup has a group and state of its own, so it can neither delay nor change a fill."""
    return Job(
        group=f"{connection.prefix}.compare.{lineup.key}",
        output_topic=connection.topic("scores"),
        rejected_topic=None,
        new=lambda station: Comparison(station, lineup, settings),
        restore=lambda station, data: Comparison.from_bytes(data, station, lineup, settings),
        messages=lambda station, scores: (score_message(station, score) for score in scores),
    )


@dataclass(eq=False)
class Standings(Collector):
    """The comparators' series, for the stations that a worker holds."""

    telemetry: Telemetry

    def collect(self) -> Iterator[Metric]:
        return comparator_metrics(self.telemetry.stations())
