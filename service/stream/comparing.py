"""The job of `panfill serve --compare`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.registry import Collector

from service.compare.lineup import Lineup
from service.compare.live import Comparison
from service.compare.messages import DENFIS, score_key, score_message
from service.compare.metrics import Standing, comparator_metrics
from service.model.settings import Settings
from service.record.record import Record
from service.stream.connection import Connection
from service.stream.job import Changes, Job
from service.stream.telemetry import Telemetry


def comparing(connection: Connection, lineup: Lineup, settings: Settings) -> Job:
    """Each lineup has a group and state of its own, so it can neither delay nor change a fill."""
    return Job(
        group=f"{connection.prefix}.compare.{lineup.key}",
        output_topic=connection.topic("scores"),
        rejected_topic=None,
        settings=settings,
        start=lambda station, cache: _Scoring(Comparison(station, lineup, settings, cache)),
        key=lambda station, day: score_key(station, day, (DENFIS, *lineup.names)),
    )


@dataclass(frozen=True)
class _Scoring:
    """A comparison as the worker's processor. Silent days have no reading, and so no score."""

    comparison: Comparison

    def update(self, record: Record, through: int | None) -> Changes:
        changed = self.comparison.update(record)
        scores = [score for score in changed if score.observed_mm is not None]
        return Changes(
            days=[score.day for score in scores],
            messages=(score_message(self.comparison.station, score) for score in scores),
            gone=[score.day for score in changed if score.observed_mm is None],
        )

    def cache(self) -> Mapping[str, bytes]:
        return self.comparison.cache()

    def status(self) -> tuple[Standing, ...]:
        return self.comparison.status()


@dataclass(eq=False)
class Standings(Collector):
    """The comparators' series, for the stations that a worker holds."""

    telemetry: Telemetry

    def collect(self) -> Iterator[Metric]:
        return comparator_metrics(self.telemetry.stations())
